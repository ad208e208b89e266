"""Finds the candidates of a space that fit a target, by arithmetic alone."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from kwsnas.cost import wording
from kwsnas.cost.costs import Costs, Target, estimate
from kwsnas.errors import JobError
from kwsnas.space.candidate import Candidate
from kwsnas.space.choices import Choose
from kwsnas.space.ctc import UnspellableError
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec import files

_RANDOM_DRAWS = 100
_DESCENTS = 3


@dataclass(frozen=True)
class Draw:
    """A point of the space. Where its choices clash there is no candidate."""

    indices: dict[str, int]
    options: dict[str, Sequence[Any]]
    candidate: Candidate | None = None
    costs: Costs | None = None


Badness = Callable[[Draw], float]


@dataclass(frozen=True)
class Fitter:
    space: SearchSpace
    target: Target
    labels: tuple[str, ...]
    least_reach_ms: float = 0
    """Raises a network's reach to cover the keywords."""

    def draw(self, choose: Choose) -> Draw:
        draw, design = self._chosen(choose)
        try:
            candidate = Candidate.model_validate(design).for_data(self.labels, self.least_reach_ms)
        except (ValidationError, UnspellableError):
            return draw
        costs = estimate(candidate.graph, self.target, self.labels).costs
        return replace(draw, candidate=candidate, costs=costs)

    def at(self, indices: Mapping[str, int]) -> Draw:
        return self.draw(partial(_given, indices))

    def at_random(self, chance: random.Random) -> Draw:
        return self.draw(lambda _, options: chance.randrange(len(options)))

    def unpriced(self, indices: Mapping[str, int]) -> Draw:
        """Only its choices, which is much quicker."""
        return self._chosen(partial(_given, indices))[0]

    def _chosen(self, choose: Choose) -> tuple[Draw, dict[str, Any]]:
        draw = Draw({}, {})

        def recorded(name: str, options: Sequence[Any]) -> int:
            draw.indices[name], draw.options[name] = choose(name, options), options
            return draw.indices[name]

        return draw, self.space.draw(recorded)

    def excess(self, draw: Draw) -> float:
        return draw.costs.excess(self.target.limits) if draw.costs else math.inf

    def descend(self, start: Draw, badness: Badness, chance: random.Random) -> Draw:
        """Changes one choice at a time, until the badness is zero or no change lowers it."""
        best, least, improved = start, badness(start), True
        while improved and least > 0:
            improved = False
            moves = [(name, i) for name, each in best.options.items() for i in range(len(each))]
            chance.shuffle(moves)
            for name, index in moves:
                if least > 0 and best.indices.get(name, index) != index:
                    other = self.at(best.indices | {name: index})
                    if (score := badness(other)) < least:
                        best, least, improved = other, score, True
        return best

    def unspellable(self) -> set[str]:
        """Why some of the space's CTC heads are never drawn. A mistake in one is raised."""
        reasons = set()
        for ctc in self.space.ctc_heads:
            try:
                ctc.for_keywords(self.labels[:-2])
            except UnspellableError as error:
                reasons.add(str(error))
        return reasons

    def any_fit(self, chance: random.Random) -> Draw:
        """One draw that fits, or an error that says which limits bind."""
        draws = []
        for _ in range(_RANDOM_DRAWS):
            draws.append(self.at_random(chance))
            if not self.excess(draws[-1]):
                return draws[-1]
        draws.sort(key=self.excess)
        ends = (self.descend(draw, self.excess, chance) for draw in draws[:_DESCENTS])
        closest = min(ends, key=self.excess)
        if not closest.costs:
            first = files.validate(Candidate, self.space.draw(lambda *_: 0), self.space.source)
            first.for_data(self.labels, self.least_reach_ms)
        if self.excess(closest):
            raise JobError(self._why_nothing_fits(closest, chance))
        return closest

    def _why_nothing_fits(self, closest: Draw, chance: random.Random) -> str:
        assert closest.costs
        limits = self.target.limits
        binding = [name for name, load in closest.costs.loads(limits).items() if load > 1]
        lines = []
        for name in binding:

            def load(draw: Draw, name: str = name) -> float:
                return draw.costs.loads(limits)[name] if draw.costs else math.inf

            smallest = self.descend(closest, load, chance)
            alone = load(smallest) > 1
            shown = smallest if alone else closest
            assert shown.candidate
            assert shown.costs
            which = "The smallest candidate" if alone else "Within the other limits, the smallest"
            need = wording.need(name, shown.costs, limits)
            lines.append(f"{which} found ({shown.candidate.summary()}) fails on {need}.")
        names = " and ".join(map(wording.limit_name, binding))
        heading = (
            f"Nothing in {self.space.source} fits {self.target.profile.name}. What binds: {names}."
        )
        return "\n".join([heading, *lines])


def is_ordered(options: Sequence[Any]) -> bool:
    return all(type(option) in (int, float) for option in options)


def _given(indices: Mapping[str, int], name: str, options: Sequence[Any]) -> int:
    return min(indices.get(name, 0), len(options) - 1)
