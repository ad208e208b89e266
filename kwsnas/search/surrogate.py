"""Foresees a design's error after full training, from the errors of others at any stage.

It is a Gaussian process. Its settings are fixed, so that it needs no fitting and few trials.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kwsnas.search.ladder import Ladder
from kwsnas.search.standings import Design, Standing, log_error
from kwsnas.search.traits import USUAL_SLOPES

# Spreads, in the logarithm of the error.
_LEVEL, _SLOPES, _CURVATURE, _NOISE = 1.0, 0.06, 0.15, 0.06
_LENGTH = 2.5
"""Designs whose traits are this far apart are only loosely alike."""
_USUAL_BREVITY_SLOPE = 0.2
_BREVITY_MATTERS = 0.08
"""The variance that a unit of brevity adds, as a share: brief training ranks designs otherwise."""

Values = NDArray[np.float64]


class Surrogate:
    def __init__(self, standings: Sequence[Standing], ladder: Ladder) -> None:
        seen = [(each, stage) for each in standings for stage in each.errors]
        traits = np.array([each.design.traits for each, _ in seen])
        self._centre = traits.mean(axis=0)
        self._traits = traits - self._centre
        steps = np.array([each.inherited_steps + ladder.steps[stage] for each, stage in seen])
        self._brevity = (steps / ladder.steps[ladder.full]) ** -0.5 - 1

        errors = np.array([log_error(each.errors[stage]) for each, stage in seen])
        unusual = errors - self._traits @ USUAL_SLOPES - _USUAL_BREVITY_SLOPE * self._brevity
        self._level = float(np.median(unusual))
        covariance = _covariance(self._traits, self._traits)
        covariance *= 1 + _BREVITY_MATTERS * np.outer(self._brevity, self._brevity)
        self._inverse = np.linalg.inv(covariance + _NOISE**2 * np.eye(len(seen)))
        self._weights = self._inverse @ (unusual - self._level)

    def foreseen(self, designs: Sequence[Design]) -> tuple[Values, Values]:
        """The logarithm of each one's error, and its standard deviation."""
        traits = np.array([design.traits for design in designs]) - self._centre
        shared = _covariance(traits, self._traits)
        prior = _LEVEL**2 + _SLOPES**2 * (traits**2).sum(axis=1) + _CURVATURE**2
        variances = prior - ((shared @ self._inverse) * shared).sum(axis=1)
        means = self._level + traits @ USUAL_SLOPES + shared @ self._weights
        return means, np.sqrt(variances.clip(min=0))


def _covariance(some: Values, others: Values) -> Values:
    products = some @ others.T
    squared_distances = (some**2).sum(axis=1)[:, None] + (others**2).sum(axis=1) - 2 * products
    nearness = np.exp(-squared_distances / (2 * _LENGTH**2))
    covariance: Values = _LEVEL**2 + _SLOPES**2 * products + _CURVATURE**2 * nearness
    return covariance
