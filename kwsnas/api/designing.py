"""What starts from a space or a design."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from kwsnas.api.options import (
    LimitOptions,
    Location,
    StudyOptions,
    budget_of,
    check_names,
    optional_path,
    request_of,
    target_of,
)

if TYPE_CHECKING:
    from kwsnas.cost.costs import Costs, Target
    from kwsnas.cost.usage import Share
    from kwsnas.search.retraining import Retraining
    from kwsnas.study.points import Front

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Priced:
    target: "Target"
    costs: "Costs"
    breakdown: "tuple[Share, ...]"
    breaches: list[str]
    """The limits that it breaks, in words."""


def search(
    *,
    target: Location,
    out: Location,
    space: Location = "default",
    trials: int | None = None,
    workers: int | None = None,
    address: str | None = None,
    **options: Unpack[StudyOptions],
) -> "Front":
    """Finds the Pareto front of spotters that fit a chip, or continues the search in `out`."""
    budget = budget_of(trials, options)
    from kwsnas.search import driver
    from kwsnas.space.search_space import SearchSpace
    from kwsnas.study.points import Front

    request, choices = request_of(out, target, options), SearchSpace.load(os.fspath(space))
    return Front(driver.search(request, choices, budget, address, workers))


def estimate(candidate: Location, *, target: Location, **options: Unpack[LimitOptions]) -> Priced:
    """Prices one design on a chip, without training it."""
    from kwsnas.cost import costs, wording
    from kwsnas.space.candidate import Candidate

    check_names(options, LimitOptions.__annotations__)
    chip, design = target_of(target, options), Candidate.load(os.fspath(candidate))
    for wish in design.unmet_wishes():
        _log.warning("%s", wish)
    found = costs.estimate(design.graph, chip)
    return Priced(chip, found.costs, found.breakdown, wording.breaches(found.costs, chip.limits))


def train(
    candidate: Location, *, target: Location, out: Location, **options: Unpack[StudyOptions]
) -> "Front":
    """Trains one design into a study. One that breaks the limits is kept, off the front."""
    budget = budget_of(1, options)
    from kwsnas.search.by_hand import train_by_hand
    from kwsnas.space.candidate import Candidate
    from kwsnas.study.points import Front

    request, design = request_of(out, target, options), Candidate.load(os.fspath(candidate))
    return Front(train_by_hand(request, request.catalogue(), design, budget))


def retrain(
    export: Location,
    *,
    out: Location,
    false_wakes: Location | None = None,
    target: Location | None = None,
    **options: Unpack[StudyOptions],
) -> "Retraining":
    """As `kwsnas train --from`: the export's design on more recordings, beside the export."""
    budget = budget_of(1, options)
    from kwsnas.export.folder import Export
    from kwsnas.search import retraining

    opened = Export(Path(export))
    request = request_of(out, target, options, opened.manifest.target)
    return retraining.retrain(opened, request, budget, optional_path(false_wakes))
