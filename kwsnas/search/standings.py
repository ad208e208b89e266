"""Designs as a search compares them.

Errors and costs count by their logarithms, so halving either is worth the same anywhere.
"""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Graph
from kwsnas.search.fitting import Draw
from kwsnas.search.traits import traits
from kwsnas.space.candidate import Candidate

_ERROR_FLOOR = 0.01
# Training time, in steps of the smallest network: the share of multiplies, and of scoring.
_MULTIPLIES_THAT_DOUBLE_IT = 4e5
_SCORING_STEPS = 500
_SLOT_SECONDS = 1.2

Points = NDArray[np.float64]
"""[designs, objectives], the error first."""


@dataclass(frozen=True, eq=False)
class Design:
    """A search holds one for every trial, so it keeps its candidate as text."""

    text: str
    identity: int
    family: str
    front_end: FrontEnd
    indices: Mapping[str, int]
    """Its choices in the space."""
    costs: tuple[float, ...]
    """The logarithms of those that are objectives."""
    traits: NDArray[np.float64]
    weight: float

    @classmethod
    def of(
        cls,
        candidate: Candidate,
        indices: Mapping[str, int],
        figures: Mapping[str, float],
        objectives: Sequence[str],
    ) -> "Design":
        return cls(
            candidate.model_dump_json(),
            hash(candidate.identity),
            candidate.network.family,
            candidate.front_end,
            {sys.intern(name): index for name, index in indices.items()},
            tuple(math.log(figures[name]) for name in objectives[1:]),
            traits(candidate),
            weight_of(candidate.graph),
        )

    @classmethod
    def drawn(cls, draw: Draw, objectives: Sequence[str]) -> "Design":
        assert draw.candidate
        assert draw.costs
        return cls.of(draw.candidate, draw.indices, draw.costs.figures(), objectives)

    @property
    def candidate(self) -> Candidate:
        return Candidate.model_validate_json(self.text)

    def effort(self, steps: int) -> float:
        """In proportion to the time of a trial, on any machine."""
        return self.weight * (steps + _SCORING_STEPS)


class Standing(NamedTuple):
    """A design that has been trained."""

    trial: int
    design: Design
    errors: Mapping[int, float]
    """By the stages that it was scored at."""
    stage: int
    """The last of the ladder, if its training cannot go on."""
    steps: int
    """That its stored weights have had."""
    inherited_steps: int
    fits: bool
    may_fit: bool
    """Its costs do, and its events may come sooner after longer training."""
    has_floats: bool

    def point(self, stage: int) -> tuple[float, ...]:
        return log_error(self.errors[stage]), *self.design.costs


def weight_of(graph: Graph) -> float:
    """How long a step of its training takes, where the smallest network's takes 1."""
    steps_a_second = 1 / _SLOT_SECONDS if graph.replay else 1000 / graph.step_ms
    return 1 + graph.multiplies_per_step * steps_a_second / _MULTIPLIES_THAT_DOUBLE_IT


def log_error(error: float) -> float:
    return math.log(error + _ERROR_FLOOR)


def leads(points: Points, rivals: Points) -> NDArray[np.float64]:
    """How much worse each point could be in every objective, and still no rival beat it.

    Below zero, a rival beats it already.
    """
    ahead = (rivals[None] - points[:, None]).max(axis=2)
    least: NDArray[np.float64] = ahead.min(axis=1, initial=np.inf)
    return least
