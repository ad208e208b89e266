"""The commands that read a study: front, ui, sync and export."""

from pathlib import Path
from typing import Annotated

import typer

from kwsnas import api
from kwsnas.cli import options
from kwsnas.cli.groups import LimitOptions


def front(
    study: options.StudyFolder,
    *,
    target: options.OtherTarget = None,
    limits: LimitOptions,
    as_json: options.Json = False,
) -> None:
    """List a study's Pareto front.

    Another target or other limits reprice it without training, and change nothing in the study.
    """
    from kwsnas.cli import output, show_study
    from kwsnas.study import hindrances

    shown = api.front(study, target=target, **vars(limits)).study
    show_study.front(shown, as_json)
    if not as_json:
        output.lines(hindrances.lines(shown))


def ui(
    study: options.StudyFolder,
    port: Annotated[
        int | None, typer.Option(metavar="N", help="Default: 5000, or a free one.")
    ] = None,
) -> None:
    """Browse a study in the MLflow UI, on this machine only."""
    from kwsnas.tracking import serve
    from kwsnas.tracking.catching_up import prepare_for_browsing

    prepare_for_browsing(study)
    serve(study, port, lambda address: print(f"{address}\nCtrl-C stops it.", flush=True))


def sync(study: options.StudyFolder) -> None:
    """Bring a study's MLflow runs up to date, and send them to MLFLOW_TRACKING_URI."""
    from kwsnas.tracking.catching_up import catch_up

    for destination in catch_up(study):
        print(f"Up to date: {destination}")


def export(
    study: Annotated[
        Path,
        typer.Argument(
            metavar="STUDY", help="The --out folder of a search, or the ID of an MLflow run."
        ),
    ],
    *,
    pick: Annotated[
        str,
        typer.Option(
            metavar="RULE|TRIAL|RUN",
            help="best, smallest (Flash), lowest-power, a rule such as 'lowest-power above 93%', "
            "a trial's number or an MLflow run ID.",
        ),
    ] = "best",
    prefix: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="In place of kws in every name, for a second model."),
    ] = None,
    ignore_limits: Annotated[
        bool, typer.Option("--ignore-limits", help="Export a baseline that does not fit.")
    ] = False,
    out: Annotated[
        Path, typer.Option(metavar="EXPORT", help="A new folder, or an export to replace.")
    ],
    target: options.OtherTarget = None,
    limits: LimitOptions,
) -> None:
    """Write one design as a C project, checked in the emulator."""
    from kwsnas.cli import show_study

    done = api.export(
        study,
        out=out,
        pick=pick,
        prefix=prefix,
        ignore_limits=ignore_limits,
        target=target,
        **vars(limits),
    )
    show_study.exported(done.study, done.study.records[done.trial], done.costs, out)
