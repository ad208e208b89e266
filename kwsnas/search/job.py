"""What a trial is given, and what it gives back: plain data, which Ray can carry."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from kwsnas.cost.costs import Target
from kwsnas.graph.operator import Parameters
from kwsnas.space.candidate import Candidate
from kwsnas.study.records import Record
from kwsnas.study.teacher import Teacher

_VARIANT_EFFORT = 1 / 2

Report = Callable[[float], None]


class Outcome(NamedTuple):
    record: Record
    parameters: tuple[Parameters, ...]
    floats: Parameters


class Parent(NamedTuple):
    trial: int
    floats: Parameters


@dataclass(frozen=True)
class Job:
    trial: int
    candidate: Candidate
    target: Target
    seed: int
    steps: int
    seconds: float
    """For the whole trial. Training is squeezed into what the rest leaves."""
    in_full: bool
    by_hand: bool = False
    folds: tuple[tuple[str, ...], ...] = ()
    """The speakers that cross-validation leaves out in turn."""
    parent: Parent | None = None
    teacher: Teacher | None = None

    @property
    def own_steps(self) -> int:
        """A variant needs fewer."""
        return int(_VARIANT_EFFORT * self.steps) if self.parent else self.steps
