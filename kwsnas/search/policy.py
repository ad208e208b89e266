"""Decides what to train next. It sees validation errors and costs, and nothing of Ray or files."""

import heapq
import logging
import math
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Collection
from statistics import median
from typing import NamedTuple

from kwsnas.search.budget import Budget
from kwsnas.search.donors import best_donor
from kwsnas.search.ladder import Ladder
from kwsnas.search.promotion import next_to_promote
from kwsnas.search.proposer import Proposer
from kwsnas.search.scout import Scout
from kwsnas.search.standings import Design, Standing

_ONE_IN = 3
"""Of those scored at a stage, the share that goes on."""
_ONE_IN_BEYOND_FULL = 4
_TIMINGS_KEPT = 8
_CLOSING_MARGIN = 1.2
_MOST_CLOSING_SHARE = 0.5
_TIGHTEST_SQUEEZE = 0.6
_log = logging.getLogger(__name__)


class Order(NamedTuple):
    design: Design
    stage: int
    earlier: Standing | None = None
    """Where the design has been trained before."""
    seconds: float = math.inf
    """At most. Its training is squeezed into them."""
    began: float = 0
    """Once it runs, the seconds that had elapsed at its start."""


class Policy(ABC):
    """The caller keeps its tables up to date."""

    def __init__(self, proposer: Proposer, ladder: Ladder, budget: Budget) -> None:
        self.proposer, self.ladder, self.budget = proposer, ladder, budget
        self.standings: dict[int, Standing] = {}
        """By trial."""
        self.by_hand: dict[int, Standing] = {}
        """Those that the user chose. They serve only as donors."""
        self.running: dict[int, Order] = {}
        """By trial."""

    @abstractmethod
    def next_order(self, front: Collection[int], slots: int) -> Order | None:
        """None if nothing is worth starting now. `front` are the trials on it, the best first."""

    def donor_for(self, design: Design) -> Standing | None:
        """Whose weights a new design starts from."""
        return None

    def timed(self, order: Order, steps: int, seconds: float) -> None:  # noqa: B027
        """Says how long an order took."""


class Halving(Policy):
    """Many brief looks, of which a third go on to each longer stage, without waiting for the rest.

    It ends by training in full whatever is still on the front.
    """

    def __init__(self, proposer: Proposer, ladder: Ladder, budget: Budget) -> None:
        super().__init__(proposer, ladder, budget)
        self._scout = Scout(proposer, ladder)
        self._ordered: dict[int, int] = {}
        """By trial, the last stage ordered."""
        self._paces: dict[bool, deque[float]] = {
            x: deque(maxlen=_TIMINGS_KEPT) for x in (False, True)
        }
        self._pace = 0.0
        """Seconds a unit of effort; 0 until something has been timed."""
        self._owed: set[Design] | None = None
        """The points that an earlier run left unfinished."""
        self._is_closing = self._space_is_exhausted = False

    def donor_for(self, design: Design) -> Standing | None:
        return best_donor(design, [*self.standings.values(), *self.by_hand.values()])

    def timed(self, order: Order, steps: int, seconds: float) -> None:
        self._paces[order.stage > 0].append(seconds / order.design.effort(steps))
        self._pace = median(self._paces[True] or self._paces[False])

    def next_order(self, front: Collection[int], slots: int) -> Order | None:
        unfinished = self._unfinished(front)
        if self._owed is None:
            self._owed = {order.design for order in unfinished}
        spare = self.budget.left - self._seconds_to_close(unfinished, slots)
        self._is_closing = self._is_closing or spare <= 0
        if self._is_closing:
            order = self._finishing(unfinished, slots) or self._promotion(math.inf)
        else:
            owed = [order for order in unfinished if order.design in self._owed]
            order = self._finishing(owed, slots) or self._promotion(spare * slots) or self._look()
            # The trials that are still brief may yet change the front.
            if not order and all(x.stage >= self.ladder.full for x in self.running.values()):
                order = self._finishing(unfinished, slots)
        if order and order.earlier:
            self._ordered[order.earlier.trial] = order.stage
        return order

    def _look(self) -> Order | None:
        pending = [order.design for order in self.running.values() if order.earlier is None]
        begun = len(self.standings) + len(pending)
        if self._space_is_exhausted or not self.budget.allows_another(begun):
            return None
        if design := self._scout.pick(self.standings.values(), pending):
            return Order(design, stage=0)
        _log.info("No candidate that fits is left to try.")
        self._space_is_exhausted = True
        return None

    def _promotion(self, spare_seconds: float) -> Order | None:
        """While closing, at least to the full stage, so that no brief point joins the front."""
        full = self.ladder.full
        for stage in reversed(range(self.ladder.last)):
            scored = [each for each in self.standings.values() if stage in each.errors]
            promoted = {each.trial for each in scored if self._stage_ordered(each) > stage}
            # Rounding up sends the first design all the way, for the others to inherit from.
            share = len(scored) / _ONE_IN if stage < full else len(scored) // _ONE_IN_BEYOND_FULL
            if len(promoted) >= share and not self._is_closing:
                continue
            goal = max(stage + 1, full) if self._is_closing else stage + 1
            seconds = min(self.budget.left, spare_seconds if goal > full else math.inf)
            if goal > full and not self._pace and math.isfinite(seconds):
                continue

            def has_time(each: Standing, goal: int = goal, seconds: float = seconds) -> bool:
                return self._seconds(Order(each.design, goal, each)) <= seconds

            if chosen := next_to_promote(scored, stage, promoted, has_time):
                return Order(chosen.design, goal, chosen)
        return None

    def _stage_ordered(self, standing: Standing) -> int:
        return max(standing.stage, self._ordered.get(standing.trial, 0))

    def _unfinished(self, front: Collection[int]) -> list[Order]:
        """With an empty front, the best of all: longer training may bring it within the limits."""
        points = [self.standings[trial] for trial in front if trial in self.standings]
        if not front:
            hopeful = (each for each in self.standings.values() if each.may_fit)
            points = heapq.nsmallest(1, hopeful, key=lambda each: min(each.errors.values()))
        return [
            Order(each.design, self.ladder.full, each)
            for each in points
            if self._stage_ordered(each) < self.ladder.full and each.trial not in self.running
        ]

    def _finishing(self, unfinished: list[Order], slots: int) -> Order | None:
        """Where time is short for all, each is squeezed alike. It should double what it has had."""
        left = self.budget.left
        free = left * slots - sum(map(self._seconds_to_go, self.running.values()))
        needed = _CLOSING_MARGIN * sum(map(self._seconds, unfinished))
        for order in unfinished:
            assert order.earlier
            if self._seconds_for(order, order.earlier.steps) > left:
                continue
            if not needed or free >= needed:
                return order
            share = max(free / needed, _TIGHTEST_SQUEEZE)
            return order._replace(seconds=share * self._seconds(order))
        return None

    def _seconds_to_close(self, unfinished: list[Order], slots: int) -> float:
        # What is running may add points of its own.
        needs = [
            self._seconds_to_go(order._replace(stage=max(order.stage, self.ladder.full)))
            for order in self.running.values()
        ]
        needs += map(self._seconds, unfinished)
        longest = max(needs, default=0)
        needed = _CLOSING_MARGIN * max(sum(needs) / slots + longest / 2, longest)
        return min(needed, _MOST_CLOSING_SHARE * self.budget.seconds)

    def _seconds_to_go(self, order: Order) -> float:
        spent = self.budget.elapsed - order.began
        return max(min(self._seconds(order), order.seconds) - spent, 0)

    def _seconds(self, order: Order) -> float:
        done = order.earlier.steps if order.earlier else 0
        return self._seconds_for(order, self.ladder.steps[order.stage] - done)

    def _seconds_for(self, order: Order, steps: int) -> float:
        return self._pace * order.design.effort(steps)
