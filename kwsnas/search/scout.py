"""Picks the next design to train: of those proposed, the one likely to lead the front by most."""

from collections.abc import Collection, Sequence

import moocore
import numpy as np

from kwsnas.search.ladder import Ladder
from kwsnas.search.promotion import hopeless_from
from kwsnas.search.proposer import Proposer
from kwsnas.search.standings import Design, Points, Standing, leads, log_error
from kwsnas.search.surrogate import Surrogate

# These two bound the time that a pick takes, however many trials there are.
_SHORTLIST = 120
_REMEMBERED = 150

_BEST_EVERY = 3
_OPTIMISM = 1.0
"""In standard deviations of the surrogate."""
# In the lead that a design must promise besides.
_PRICE_OF_SLOWNESS = 0.03  # if it trains half as fast
_PRICE_OF_NEW_FEATURES = 0.02


class Scout:
    def __init__(self, proposer: Proposer, ladder: Ladder) -> None:
        self._proposer, self._ladder = proposer, ladder
        self._shortlist: list[Design] = []
        self._leaders: set[int] = set()
        self._picks = 0

    def pick(self, standings: Collection[Standing], pending: Sequence[Design]) -> Design | None:
        """None once no new design that fits can be found. `pending` are being trained."""
        proposer = self._proposer
        design = proposer.next_start() or self._most_promising(standings, pending)
        if design := design or proposer.any_at_all():
            proposer.rule_out(design.candidate)
        return design

    def _most_promising(
        self, standings: Collection[Standing], pending: Sequence[Design]
    ) -> Design | None:
        known = self._remembered(standings)
        if not known:
            return next(iter(self._proposer.some(pending, [])), None)
        surrogate = Surrogate(known, self._ladder)
        points, _ = _foreseen(surrogate, [each.design for each in known])
        fits = np.array([each.fits for each in known])
        hopeless = log_error(hopeless_from(np.exp(points[fits, 0].min(initial=0))))
        is_useful = fits & (points[:, 0] < hopeless)
        is_leader = is_useful & moocore.is_nondominated(np.where(is_useful[:, None], points, 99))
        order = np.lexsort([points[:, 0], ~is_leader])
        self._leaders = {known[index].trial for index in np.flatnonzero(is_leader)}

        rated = [(known[index].design, points[index].tolist()) for index in order]
        parents = [design for design, _ in rated[: len(self._leaders)]]
        proposed = (*self._shortlist, *self._proposer.some(parents, rated))
        options = list({x.identity: x for x in proposed}.values())
        options = list(filter(self._proposer.is_new, options))
        if not options:
            return None

        hoped, spreads = _foreseen(surrogate, options)
        is_hopeless = hoped[:, 0] > hopeless
        hoped[:, 0] -= _OPTIMISM * spreads
        rivals = np.vstack([points[is_leader], *(_foreseen(surrogate, [x])[0] for x in pending)])
        prices = _prices(options, known) + is_hopeless
        by_lead = np.argsort(prices - leads(hoped, rivals), kind="stable")
        self._shortlist = [options[index] for index in by_lead[:_SHORTLIST]]
        self._picks += 1
        is_for_quality = self._picks % _BEST_EVERY == 0
        return options[int(np.argmin(hoped[:, 0] + prices)) if is_for_quality else by_lead[0]]

    def _remembered(self, standings: Collection[Standing]) -> list[Standing]:
        """The leaders, those that were trained longest, and the latest."""
        latest = sorted(standings, key=lambda each: -each.trial)
        earlier = latest[_REMEMBERED // 3 :]
        earlier.sort(key=lambda each: (each.trial not in self._leaders, -each.stage))
        return (latest[: _REMEMBERED // 3] + earlier)[:_REMEMBERED]


def _foreseen(surrogate: Surrogate, designs: Sequence[Design]) -> tuple[Points, np.ndarray]:
    errors, spreads = surrogate.foreseen(designs)
    return np.column_stack([errors, [design.costs for design in designs]]), spreads


def _prices(options: Sequence[Design], known: Sequence[Standing]) -> np.ndarray:
    cached = {each.design.front_end for each in known}
    is_new = np.array([design.front_end not in cached for design in options])
    slowness = np.log2([design.weight for design in options])
    prices: np.ndarray = _PRICE_OF_SLOWNESS * slowness + _PRICE_OF_NEW_FEATURES * is_new
    return prices
