"""Chooses who goes on to longer training."""

from collections.abc import Callable, Collection

import moocore
import numpy as np

from kwsnas.search.standings import Standing, leads

_BEST_EVERY = 3
_HOPELESS_FACTOR, _HOPELESS_MARGIN = 2, 0.05


def next_to_promote(
    scored: Collection[Standing],
    stage: int,
    promoted: Collection[int],
    is_possible: Callable[[Standing], bool],
) -> Standing | None:
    """Of those scored at a stage: by Pareto rank, then by the lead over those promoted before.

    The first, and every third, is the one of the best quality.
    """
    fitting = [each for each in scored if each.fits]
    is_open = np.array([x.trial not in promoted and is_possible(x) for x in fitting], bool)
    if not is_open.any():
        return None
    points = np.array([each.point(stage) for each in fitting])
    best = np.flatnonzero(is_open)
    if len(promoted) % _BEST_EVERY:
        errors = np.array([each.errors[stage] for each in fitting])
        for key in (errors > hopeless_from(errors.min()), _ranks(points)):
            best = best[key[best] == key[best].min()]
        # Only now, for the few that are left: it compares each with every rival.
        ahead = leads(points[best], points[[each.trial in promoted for each in fitting]])
        best = best[ahead == ahead.max()]
    return fitting[int(best[points[best, 0].argmin()])]


def hopeless_from(least_error: float) -> float:
    """A design that errs more than this is of no use, however cheap it is."""
    return _HOPELESS_FACTOR * least_error + _HOPELESS_MARGIN


def _ranks(points: np.ndarray) -> np.ndarray:
    return moocore.pareto_rank(points) if points.shape[1] > 1 else points[:, 0]
