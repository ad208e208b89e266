"""Chooses the trained network whose weights a new one inherits."""

from collections.abc import Iterable

import numpy as np

from kwsnas.search.standings import Design, Standing, log_error
from kwsnas.space.candidate import Candidate

# In the logarithm of the donor's error.
_PRICE_OF_DISTANCE = 0.08
_WORTH_OF_TWICE_THE_TRAINING = 0.05


def best_donor(design: Design, standings: Iterable[Standing]) -> Standing | None:
    """One that errs little, has been trained for long, and is much like the design."""
    kind = _kind(design.candidate)
    donors = [
        each for each in standings if each.has_floats and _kind(each.design.candidate) == kind
    ]
    if not donors:
        return None
    errors = [log_error(min(each.errors.values())) for each in donors]
    distances = np.linalg.norm([each.design.traits for each in donors] - design.traits, axis=1)
    training = np.log2([1 + each.steps + each.inherited_steps for each in donors])
    prices = errors + _PRICE_OF_DISTANCE * distances - _WORTH_OF_TWICE_THE_TRAINING * training
    return donors[int(prices.argmin())]


def _kind(candidate: Candidate) -> str:
    return candidate.network.family
