"""The commands that start from a space or a design: demo, search, estimate and train."""

import logging
import time
from pathlib import Path
from typing import Annotated

import typer

from kwsnas.cli import exports, options, studies
from kwsnas.cli.groups import StudyOptions, TargetOptions
from kwsnas.errors import JobError

# --time counts from here, before the heavy imports.
_STARTED = time.monotonic()
_log = logging.getLogger(__name__)


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets study/ and fw/.")] = Path(
        "kwsnas-demo"
    ),
    target: options.TargetName = "stm32l072",
) -> None:
    """Search bundled synthetic voices, export and verify."""
    study = StudyOptions(out=out / "study", seconds=150)
    search(study, TargetOptions(target=target), space="demo", trials=8)
    studies.export(study.out, out=out / "fw")
    exports.verify(out / "fw")


def search(
    study: StudyOptions,
    chip: TargetOptions,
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
    from kwsnas.cli import show_study
    from kwsnas.search import driver
    from kwsnas.search.budget import Budget
    from kwsnas.space.search_space import SearchSpace
    from kwsnas.study.front import front

    budget = Budget.of(trials, study.seconds, _STARTED)
    searched = driver.search(study.request(chip), SearchSpace.load(space), budget, address, workers)
    show_study.front(searched)
    if not front(searched):
        raise JobError("No trained candidate meets the limits. Loosen them, or search for longer.")
    show_study.next_steps(study.out)


def estimate(
    candidate: options.CandidateFile, chip: TargetOptions, as_json: options.Json = False
) -> None:
    """Price one design on a chip, without training it."""
    from kwsnas.cli import show_costs
    from kwsnas.cost import costs
    from kwsnas.space.candidate import Candidate

    target, design = chip.resolved(), Candidate.load(candidate)
    for wish in design.unmet_wishes():
        _log.warning("%s", wish)
    show_costs.estimate(costs.estimate(design.graph, target), target, as_json)


def train(candidate: options.CandidateFile, study: StudyOptions, chip: TargetOptions) -> None:
    """Train one design into a study.

    One that breaks the limits is kept, marked as a baseline.
    """
    from kwsnas.cli import show_study
    from kwsnas.search.budget import Budget
    from kwsnas.search.by_hand import train_by_hand
    from kwsnas.space.candidate import Candidate

    budget = Budget.of(1, study.seconds, _STARTED)
    show_study.front(train_by_hand(study.request(chip), Candidate.load(candidate), budget))
    show_study.next_steps(study.out)
