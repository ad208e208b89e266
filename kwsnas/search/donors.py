"""Chooses the trained network whose weights a new one inherits."""

from collections.abc import Iterable

import numpy as np

from kwsnas.search.standings import Design, Standing, log_error

# In the logarithm of the donor's error.
_PRICE_OF_DISTANCE = 0.08
_WORTH_OF_TWICE_THE_TRAINING = 0.05


def best_donor(design: Design, standings: Iterable[Standing]) -> Standing | None:
    """One that errs little, has been trained for long, and is much like the design."""
    donors = [x for x in standings if x.has_floats and x.design.family == design.family]
    if not donors:
        return None
    errors = [log_error(min(each.errors.values())) for each in donors]
    distances = np.linalg.norm([each.design.traits for each in donors] - design.traits, axis=1)
    training = np.log2([1 + each.steps + each.inherited_steps for each in donors])
    prices = errors + _PRICE_OF_DISTANCE * distances - _WORTH_OF_TWICE_THE_TRAINING * training
    return donors[int(prices.argmin())]
