"""The commands that start from a space or a design: demo, search, estimate and train."""

from pathlib import Path
from typing import Annotated

import typer

from kwsnas import api
from kwsnas.cli import exports, options, studies
from kwsnas.cli.groups import LimitOptions, StudyOptions
from kwsnas.errors import InputError, JobError


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets study/ and fw/.")] = Path(
        "kwsnas-demo"
    ),
    target: options.TargetName = "stm32l072",
) -> None:
    """Search bundled synthetic voices, export and verify."""
    study = StudyOptions(out=out / "study", time="150s")
    search(study, target, LimitOptions(), space="demo", trials=8)
    studies.export(study.out, out=out / "fw", limits=LimitOptions())
    exports.verify(out / "fw")


def search(
    study: StudyOptions,
    target: options.TargetName,
    limits: LimitOptions,
    space: Annotated[str, typer.Option(metavar="NAME|FILE", help="A search space.")] = "default",
    trials: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Trained candidates in the study.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Trials at once; 0 for no Ray. Default: one a core."),
    ] = None,
    address: Annotated[
        str | None, typer.Option(metavar="RAY", help="HOST:PORT of a Ray cluster to join.")
    ] = None,
) -> None:
    """Find the Pareto front of spotters that fit a chip.

    Without --trials or --time it takes 15 minutes.
    """
    given = vars(study) | vars(limits)
    front = api.search(
        target=target, space=space, trials=trials, workers=workers, address=address, **given
    )
    from kwsnas.cli import show_study

    show_study.front(front.study)
    if not front:
        raise JobError("No trained candidate meets the limits. Loosen them, or search for longer.")
    show_study.next_steps(study.out)


def estimate(
    candidate: options.CandidateFile,
    target: options.TargetName,
    limits: LimitOptions,
    as_json: options.Json = False,
) -> None:
    """Price one design on a chip, without training it."""
    from kwsnas.cli import show_costs

    show_costs.estimate(api.estimate(candidate, target=target, **vars(limits)), as_json)


def train(
    candidate: Annotated[str | None, options.CANDIDATE] = None,
    *,
    earlier: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="EXPORT",
            help="Train an export's design again, with its keywords, target and splits.",
        ),
    ] = None,
    false_wakes: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="With --from: recordings that woke it by mistake."),
    ] = None,
    study: StudyOptions,
    target: Annotated[
        str | None,
        typer.Option(metavar="NAME|FILE", help="A hardware profile. With --from, the export's."),
    ] = None,
    limits: LimitOptions,
) -> None:
    """Train one design into a study, or an export's design again.

    One that breaks the limits is kept, marked as a baseline.
    """
    given = vars(study) | vars(limits)
    if earlier:
        if candidate:
            raise InputError("Give a CANDIDATE or --from, not both.")
        done = api.retrain(earlier, false_wakes=false_wakes, target=target, **given)
        from kwsnas.cli import show_study

        show_study.retrained(done, earlier)
        return
    if not candidate:
        raise InputError("Give a CANDIDATE to train, or --from and an export.")
    if false_wakes:
        raise InputError("--false-wakes needs --from, the export that they woke.")
    if not target:
        raise InputError("Give --target, a hardware profile. `kwsnas targets` lists them.")
    trained = api.train(candidate, target=target, **given).study
    from kwsnas.cli import show_study

    show_study.front(trained)
    show_study.next_steps(study.out)
