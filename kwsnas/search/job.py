"""What a trial is given, and what it gives back: plain data, which Ray can carry."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from kwsnas.cost.costs import Target
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Parameters
from kwsnas.space.candidate import Candidate
from kwsnas.study.records import Record
from kwsnas.study.teacher import Teacher

Report = Callable[[float], None]


class Outcome(NamedTuple):
    record: Record
    parameters: tuple[Parameters, ...]
    floats: Parameters


@dataclass(frozen=True)
class Start:
    """The weights that training begins with, and where they come from; by default, none."""

    graph: Graph | None = None
    floats: Parameters = field(default_factory=dict)
    parent: int | None = None
    inherited_steps: int = 0
    done_steps: int = 0
    """Of this very trial, if it is being continued."""


@dataclass(frozen=True)
class Job:
    trial: int
    candidate: Candidate
    target: Target
    seed: int
    steps: int
    """Besides any that the start has had."""
    seconds: float
    """For the whole trial. Training is squeezed into what the rest leaves."""
    in_full: bool
    by_hand: bool = False
    folds: tuple[tuple[str, ...], ...] = ()
    """The speakers that cross-validation leaves out in turn."""
    start: Start = field(default_factory=Start)
    teacher: Teacher | None = None

    @property
    def total_steps(self) -> int:
        return self.start.done_steps + self.steps
