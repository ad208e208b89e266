"""One run of training: floats, gradual pruning, then quantization in the loop."""

import copy
import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import islice

import numpy as np
import torch

from kwsnas.errors import DIVERGED, JobError
from kwsnas.features.pool import Pool
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Parameters
from kwsnas.train import hardware, pruning
from kwsnas.train.lessons import Lessons
from kwsnas.train.narrowing import narrowed
from kwsnas.train.network import Network
from kwsnas.train.optimizer import Optimizer
from kwsnas.train.teaching import Teaching

SHARE_FOR_FEATURES = 0.35
"""Of the time, at most, to make the pool."""
LEAST_SECONDS = 1.0

# Without dropout, a network learns a few dozen takes by heart, and misses other voices.
_DROPOUT_BY_SCARCITY = ((0.5, 1), (0, 0.12))
_VARIETY_BY_STEPS = ((1500, 6000, 24000), (0, 1, 1.3))
_STREAMS_BY_STEPS = ((0, 1500, 6000, 32000), (0, 3000, 6000, 16000))
_WARM_UP = 0.04
_STEPS_BETWEEN_PRUNINGS = 10
_NARROWINGS = 6
_SAMPLE_BATCHES = 4
_CURVE_POINTS = 40


@dataclass(frozen=True)
class Schedule:
    """When each thing happens, in shares of the run."""

    pruning: tuple[float, float]
    rounding: float
    """From here, 4-bit weights are rounded."""
    folding: float
    """From here, batch norm is folded in and everything is rounded."""
    rate: float
    """The peak, as a share of the optimizer's."""


AFRESH = Schedule(pruning=(0.15, 0.55), rounding=0.55, folding=0.92, rate=1)
FROM_FLOATS = Schedule(pruning=(0, 0.4), rounding=0.4, folding=0.85, rate=0.25)
CONTINUED = Schedule(pruning=(0, 0.4), rounding=0.55, folding=0.92, rate=0.5)


@dataclass(frozen=True)
class Allotment:
    """How pruning may be moved between layers."""

    options: Mapping[str, list[int]]
    """By layer, the numbers of blocks that it might keep."""
    choose: Callable[[pruning.Damage], Graph]


@dataclass(frozen=True)
class Course:
    graph: Graph
    first_widths: Mapping[str, int] = field(default_factory=dict)
    """The channels that layers begin with, where some are to be pruned."""
    floats: Parameters | None = None
    """To start from, instead of from nothing."""
    experience: int = 0
    """The steps of training that those are worth."""
    schedule: Schedule = AFRESH
    teaching: Teaching | None = None
    allotment: Allotment | None = None
    latest_ms: float = math.inf
    """After a word's end. A streamed network's score earns nothing if it comes later."""


@dataclass(frozen=True)
class Trained:
    parameters: tuple[Parameters, ...]
    in_floats: Network
    """As it was before batch norm was folded in. Only 4-bit weights are rounded."""
    clipped_share: float
    losses: tuple[float, ...]
    steps: int


def streams_for(steps: int) -> int:
    """The size of pool that so much training wants."""
    return int(np.interp(steps, *_STREAMS_BY_STEPS))


def train(
    course: Course,
    pool: Pool,
    steps: int,
    seconds: float,
    seed: int,
    report: Callable[[float], None],
) -> Trained:
    """Runs the whole schedule in `steps`, or squeezed into `seconds` if that ends sooner."""
    hardware.prepare()
    torch.manual_seed(seed)
    run = _Run(course, pool, steps, seconds, seed, report)
    begin, end = run.schedule.pruning
    run.until(begin)
    if run.network.graph != course.graph:
        begin = (begin + end) / 2 if course.graph.kept_blocks else end
        run.narrow(begin)
    if course.graph.kept_blocks:
        run.prune(begin, end)
    run.until(run.schedule.rounding)
    if run.network.round_narrow_weights():
        run.optimizer = Optimizer(run.network)
    run.until(run.schedule.folding)

    in_floats = copy.deepcopy(run.network).cpu().eval()
    run.network.quantize(run.sample(_SAMPLE_BATCHES))
    run.optimizer = Optimizer(run.network)
    run.until(1)

    parts = np.array_split(run.losses, min(max(len(run.losses), 1), _CURVE_POINTS))
    curve = tuple(float(part.mean()) for part in parts if len(part))
    clipped = run.network.clipped_share(run.sample(1))
    return Trained(run.network.integers(), in_floats, clipped, curve, len(run.losses))


class _Run:
    def __init__(
        self,
        course: Course,
        pool: Pool,
        steps: int,
        seconds: float,
        seed: int,
        report: Callable[[float], None],
    ) -> None:
        self._course, self._steps, self._seconds, self._report = course, steps, seconds, report
        dropout = float(np.interp(pool.scarcity, *_DROPOUT_BY_SCARCITY))
        self.network = Network(course.graph.with_widths(course.first_widths), dropout)
        self.schedule = course.schedule
        if course.floats:
            self.network.load(course.floats)
        self.optimizer = Optimizer(self.network.to(hardware.device()))
        random = np.random.default_rng(seed)
        variety = float(np.interp(course.experience + steps, *_VARIETY_BY_STEPS))
        kind = Lessons.kind_for(course.graph)
        lessons = kind(course.graph, pool, random, course.teaching, variety, course.latest_ms)
        self._lessons = iter(lessons)
        self.losses: list[float] = []
        self._started = time.monotonic()

    @property
    def progress(self) -> float:
        by_time = (time.monotonic() - self._started) / self._seconds
        return max(len(self.losses) / self._steps, by_time)

    def sample(self, batches: int) -> torch.Tensor:
        return torch.cat([codes for codes, _ in islice(self._lessons, batches)])

    def until(self, progress: float) -> None:
        while self.progress < progress:
            self._learn()

    def narrow(self, end: float) -> None:
        first, last, begin = self.network.graph.widths, self._course.graph.widths, self.progress
        for done in np.linspace(0, 1, _NARROWINGS + 1)[1:]:
            widths = {name: round(first[name] + done * (last[name] - first[name])) for name in last}
            graph = self._course.graph.with_widths(widths)
            self.network = narrowed(self.network, graph, islice(self._lessons, _SAMPLE_BATCHES))
            self.optimizer = Optimizer(self.network)
            self.until(min(begin + done * (end - begin), end))

    def prune(self, begin: float, end: float) -> None:
        graph = self._course.graph
        if allotment := self._course.allotment:
            graph = allotment.choose(
                pruning.damage(self.network, allotment.options, self.sample(2))
            )
        while (now := self.progress) < end:
            if len(self.losses) % _STEPS_BETWEEN_PRUNINGS == 0:
                pruning.prune(self.network, graph.kept_blocks, np.interp(now, (begin, end), (0, 1)))
            self._learn()
        pruning.prune(self.network, graph.kept_blocks, 1)

    def _learn(self) -> None:
        codes, judge = next(self._lessons)
        loss = judge(self.network(codes))
        self.losses.append(loss.item())
        if not math.isfinite(self.losses[-1]):
            raise JobError(DIVERGED)
        torch.autograd.backward(loss)
        self.optimizer.step(self._rate())
        self._report(self.progress)

    def _rate(self) -> float:
        progress, folding = min(self.progress, 1), self.schedule.folding
        if self.network.is_quantized:
            return 0.02 * (1 - progress) / (1 - folding)
        done = min(progress / folding, 1)
        return self.schedule.rate * min(0.05 + done / _WARM_UP, 1, 0.02 + (1 - done) / 0.7)
