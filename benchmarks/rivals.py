"""Policies to compare the search with: two baselines, and itself with a part taken out."""

import random

import moocore
import optuna
from optuna.trial import TrialState

from kwsnas.search import tpe
from kwsnas.search.fitting import Draw
from kwsnas.search.policy import Halving, Order, Policy
from kwsnas.search.scout import Scout
from kwsnas.search.standings import Design

OBJECTIVES = ("accuracy", "cycles_per_second")


class AtRandom(Policy):
    """Trains in full whatever it draws that fits and is new."""

    def __init__(self, proposer, ladder, budget, seed: int) -> None:
        super().__init__(proposer, ladder, budget)
        self._chance = random.Random(seed)

    def next_order(self, front, slots) -> Order:
        while not (design := self._usable(self._draw())):
            pass
        self.proposer.rule_out(design.candidate)
        return Order(design, self.ladder.full)

    def _draw(self) -> Draw:
        return self.proposer.fitter.at_random(self._chance)

    def _usable(self, draw: Draw) -> Design | None:
        if self.proposer.fitter.excess(draw):
            return None
        design = Design.drawn(draw, OBJECTIVES)
        return design if self.proposer.is_new(design) else None


class PlainTpe(AtRandom):
    """Optuna's defaults. What does not fit is pruned."""

    def __init__(self, proposer, ladder, budget, seed: int) -> None:
        super().__init__(proposer, ladder, budget, seed)
        sampler = optuna.samplers.TPESampler(seed=seed)
        self._study = optuna.create_study(directions=["minimize"] * 2, sampler=sampler)
        self._asked: dict[Design, optuna.Trial] = {}

    def _draw(self) -> Draw:
        for each in self.standings.values():
            if trial := self._asked.pop(each.design, None):
                self._study.tell(trial, [min(each.errors.values()), *each.design.costs])
        self._latest = self._study.ask()
        return tpe.suggested(self.proposer.fitter, self._latest)

    def _usable(self, draw: Draw) -> Design | None:
        if design := super()._usable(draw):
            self._asked[design] = self._latest
        else:
            self._study.tell(self._latest, state=TrialState.PRUNED)
        return design


class Own(Halving):
    def __init__(self, proposer, ladder, budget, seed: int) -> None:
        super().__init__(proposer, ladder, budget)


class WithoutInheritance(Own):
    def donor_for(self, design) -> None:
        return None


class WithoutStarts(Own):
    def __init__(self, proposer, ladder, budget, seed: int) -> None:
        super().__init__(proposer, ladder, budget, seed)
        while proposer.next_start():
            pass


class WithoutSurrogate(Own):
    def __init__(self, proposer, ladder, budget, seed: int) -> None:
        super().__init__(proposer, ladder, budget, seed)
        self._scout = _BlindScout(proposer, ladder)


class _BlindScout(Scout):
    """Takes any of the same proposals, made around the front as it stands."""

    def _most_promising(self, standings, pending) -> Design | None:
        rated = sorted(
            ((x.design, x.point(max(x.errors))) for x in standings if x.fits), key=lambda x: x[1]
        )
        leads = moocore.is_nondominated([point for _, point in rated]) if rated else []
        parents = [design for (design, _), leading in zip(rated, leads, strict=True) if leading]
        options = self._proposer.some(parents, rated)
        return random.Random(len(standings)).choice(options) if options else None


POLICIES = {
    "kwsnas": Own,
    "random": AtRandom,
    "tpe": PlainTpe,
    "no-inheritance": WithoutInheritance,
    "no-starts": WithoutStarts,
    "no-surrogate": WithoutSurrogate,
}
