"""Finds new candidates that fit: known designs, neighbours of good ones, and TPE's suggestions."""

import random
from collections.abc import Iterable, Sequence

from kwsnas.search import tpe
from kwsnas.search.fitting import Draw, Fitter
from kwsnas.search.neighbours import neighbour
from kwsnas.search.standings import Design
from kwsnas.search.starts import starts
from kwsnas.space.candidate import Candidate

_FEWEST_STARTS = 4
_NEIGHBOURS, _AT_RANDOM, _FROM_TPE = 16, 2, 4
_TPE_EVERY, _SEEN_BY_TPE = 6, 40
_MOST_DESCENTS = 30
_ALREADY_TRIED = 1e-6

Rated = Sequence[tuple[Design, Sequence[float]]]
"""Designs that have been trained, with their objectives; the most promising first."""


class Proposer:
    def __init__(
        self, fitter: Fitter, known_fit: Draw, objectives: Sequence[str], chance: random.Random
    ) -> None:
        self.fitter, self._known_fit, self._objectives = fitter, known_fit, objectives
        self._chance = chance
        self._tried: set[int] = set()
        """Hashes of identities: each of those holds a whole Graph."""
        self._starts = starts(fitter)
        self._rounds = 0

    def rule_out(self, candidate: Candidate) -> None:
        self._tried.add(hash(candidate.identity))

    def is_new(self, design: Design) -> bool:
        return design.identity not in self._tried

    def next_start(self) -> Design | None:
        """Those that do not fit are shrunk until they do, unless enough others have been tried."""
        self._starts.sort(key=self.fitter.excess)
        while self._starts:
            start = self._starts.pop(0)
            if self.fitter.excess(start) and len(self._tried) < _FEWEST_STARTS:
                start = self.fitter.descend(start, self._badness, self._chance)
            if usable := self._usable([start]):
                return usable[0]
        return None

    def some(self, parents: Sequence[Design], rated: Rated) -> list[Design]:
        """`parents` has the best first, which has more than its share of neighbours."""
        fitter, chance = self.fitter, self._chance
        draws = [fitter.at_random(chance) for _ in range(_AT_RANDOM)]
        if parents:
            for parent in (parents[0], *chance.choices(parents, k=3)):
                draw, other = fitter.unpriced(parent.indices), chance.choice(parents).indices
                moves = (neighbour(draw, other, chance) for _ in range(_NEIGHBOURS // 4))
                draws += [fitter.at(each) for each in moves if each != draw.indices]
        self._rounds += 1
        if rated and self._rounds % _TPE_EVERY == 0:
            seen = [(fitter.unpriced(x.indices), values) for x, values in rated[:_SEEN_BY_TPE]]
            draws += tpe.suggestions(fitter, seen, _FROM_TPE, chance.getrandbits(32))
        return self._usable(draws)

    def any_at_all(self) -> Design | None:
        """Where few fit: changes one choice after another until the limits are met."""
        for attempt in range(_MOST_DESCENTS):
            start = self._known_fit if attempt % 3 == 2 else self.fitter.at_random(self._chance)
            if usable := self._usable([self.fitter.descend(start, self._badness, self._chance)]):
                return usable[0]
        return None

    def _usable(self, draws: Iterable[Draw]) -> list[Design]:
        return [Design.drawn(draw, self._objectives) for draw in draws if not self._badness(draw)]

    def _badness(self, draw: Draw) -> float:
        was_tried = draw.candidate is not None and hash(draw.candidate.identity) in self._tried
        return self.fitter.excess(draw) + _ALREADY_TRIED * was_tried
