"""The commands that read a study: front, ui, sync and export."""

from pathlib import Path
from typing import Annotated

import typer

from kwsnas.cli import options


def front(study: options.StudyFolder, as_json: options.Json = False) -> None:
    """List a study's Pareto front."""
    from kwsnas.cli import show_study
    from kwsnas.study.store import Study

    show_study.front(Study(study), as_json)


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
    study: options.StudyFolder,
    *,
    pick: Annotated[
        str, typer.Option(metavar="best|smallest|lowest-power|TRIAL", help="Smallest is by Flash.")
    ] = "best",
    ignore_limits: Annotated[
        bool, typer.Option("--ignore-limits", help="Export a baseline that does not fit.")
    ] = False,
    out: Annotated[
        Path, typer.Option(metavar="EXPORT", help="A new folder, or an export to replace.")
    ],
) -> None:
    """Write one design as a C project, checked in the emulator."""
    from kwsnas.cli import show_study
    from kwsnas.export.writer import write_export
    from kwsnas.study import front as choosing
    from kwsnas.study.store import Study

    opened = Study(study)
    record = choosing.pick(opened, pick)
    verification = write_export(opened, record, out, ignore_limits)
    show_study.exported(opened, record, verification.costs, out)
