"""The real driver with workers that train nothing, on a clock of their own."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

from benchmarks.made_up_study import outcome_of
from kwsnas.search.budget import Budget
from kwsnas.search.dispatcher import Dispatcher
from kwsnas.search.fitting import Fitter
from kwsnas.search.job import Job
from kwsnas.search.ladder import Ladder
from kwsnas.search.ledger import Ledger
from kwsnas.search.policy import Halving
from kwsnas.search.proposer import Proposer
from kwsnas.search.standings import weight_of
from kwsnas.search.workers import Failure, Finished, Workers
from kwsnas.space.search_space import SearchSpace

LADDER = Ladder.for_clips(15_000)

Learner = Callable[[Job, int], float | Failure]
"""The error of a job's candidate after so many steps in all."""


def made_up_error(job: Job, steps: int) -> float:
    """Larger networks and longer training err less, and each design has its luck."""
    graph = job.candidate.graph
    size = graph.multiplies_per_step / graph.step_ms
    luck = random.Random(job.candidate.to_yaml()).lognormvariate(0, 0.1)
    return min(luck * (0.04 + 0.6 * size**-0.5) * (1 + 15 * steps**-0.5), 0.9)


def made_up_seconds(job: Job, steps: int) -> float:
    """About as on one core of the benchmarks' machine."""
    return 0.004 * weight_of(job.candidate.graph) * (steps + 600)


class SimulatedWorkers(Workers):
    def __init__(self, slots: int = 2, learner: Learner = made_up_error, timer=made_up_seconds):
        self._slots, self._learner, self._timer = slots, learner, timer
        self._running: list[tuple[float, Job, float, int]] = []
        self.now = 0.0
        self.finished: list[tuple[float, Finished]] = []

    def provide(self, datasets) -> None:
        pass

    @property
    def slots(self) -> int:
        return self._slots

    @property
    def jobs(self) -> list[Job]:
        return [job for _, job, _, _ in self._running]

    def start(self, job: Job) -> None:
        wanted = self._timer(job, job.steps)
        seconds = min(wanted, job.seconds)
        self._running.append((self.now + seconds, job, seconds, int(job.steps * seconds / wanted)))

    def wait(self, seconds: float) -> Finished:
        self._running.sort(key=lambda each: each[0])
        self.now, job, taken, steps = self._running.pop(0)
        error = self._learner(job, job.start.done_steps + steps)
        result = error if isinstance(error, Failure) else outcome_of(job, steps, error)
        self.finished.append((self.now, Finished(job, taken, result)))
        return self.finished[-1][1]


@dataclass(frozen=True)
class SimulatedBudget(Budget):
    pool: SimulatedWorkers = field(default_factory=SimulatedWorkers)

    @property
    def elapsed(self) -> float:
        return self.pool.now


def simulate(
    ledger: Ledger,
    space: SearchSpace,
    budget: SimulatedBudget,
    seed: int = 0,
    policy_for=Halving,
    report: Callable[[float], None] = lambda _: None,
    folds: tuple[tuple[str, ...], ...] = (),
) -> None:
    settings, chance = ledger.study.settings, random.Random(seed)
    fitter = Fitter(space, settings.target, settings.data.labels)
    proposer = Proposer(fitter, fitter.any_fit(chance), settings.objectives, chance)
    policy = policy_for(proposer, LADDER.ending_in_full() if folds else LADDER, budget)
    Dispatcher(policy, budget.pool, ledger, seed, folds).run(report)
