"""A search, from the user's request to the study."""

import logging
import random
from collections.abc import Callable
from dataclasses import replace
from statistics import median

from kwsnas import progress
from kwsnas.data import Dataset
from kwsnas.errors import JobError
from kwsnas.search.budget import Budget, training_steps
from kwsnas.search.finalists import next_finalist
from kwsnas.search.fitting import Draw, Fitter
from kwsnas.search.folds import speaker_folds
from kwsnas.search.head_start import teacher_for, with_parent
from kwsnas.search.job import Job
from kwsnas.search.ledger import Ledger
from kwsnas.search.request import Request, announce, least_reach_ms, loaded
from kwsnas.search.sampler import Sampler
from kwsnas.search.workers import Failure, Finished, Workers, workers
from kwsnas.space.candidate import Candidate
from kwsnas.space.search_space import SearchSpace
from kwsnas.study import store
from kwsnas.study.records import Record
from kwsnas.study.store import Study
from kwsnas.study.teacher import Teacher

_MOST_FAILURES_IN_A_ROW = 3
_POLL_SECONDS = 0.5
_log = logging.getLogger(__name__)


def search(
    request: Request,
    space: SearchSpace,
    budget: Budget,
    address: str | None = None,
    worker_count: int | None = None,
) -> Study:
    catalogue = request.catalogue()
    earlier = store.settings_in(request.out)
    if earlier and earlier.shipped_space and earlier.shipped_space == space.shipped_name:
        space = SearchSpace(earlier.space, space.source, space.shipped_name)
    settings = request.settings(catalogue, space)
    store.check_can_hold(request.out, settings)
    rates = request.usable_rates(space.rates_hz, catalogue, space.source)
    announce(settings)
    # Before any decoding, so that impossible limits are refused within seconds.
    fitter = Fitter(space.within(rates), request.target, catalogue.labels)
    known_fit = fitter.any_fit(random.Random(request.seed))

    with workers(address, worker_count) as pool:
        datasets = loaded(catalogue, rates, budget.left)
        dataset = datasets[rates[-1]]
        fitter = replace(fitter, least_reach_ms=least_reach_ms(dataset))
        known_fit = fitter.at(known_fit.indices)
        if fitter.excess(known_fit):
            known_fit = fitter.any_fit(random.Random(request.seed))
        budget.check_time_for_a_trial()
        pool.provide(datasets)
        with store.writing(request.out, settings) as study:
            teacher = teacher_for(study, datasets, budget, request.seed) if space.distils else None
            driver = _Driver(study, pool, fitter, known_fit, budget, request.seed, dataset, teacher)
            with progress.task("Searching", 1) as report:
                driver.run(report)
    if not study.records:
        raise JobError("The time ran out before any candidate was trained. Give a longer --time.")
    return study


class _Driver:
    """Keeps the workers busy. It alone talks to Optuna and MLflow."""

    def __init__(
        self,
        study: Study,
        pool: Workers,
        fitter: Fitter,
        known_fit: Draw,
        budget: Budget,
        seed: int,
        dataset: Dataset,
        teacher: Teacher | None,
    ) -> None:
        self._study, self._pool, self._budget, self._seed = study, pool, budget, seed
        self._fitter, self._known_fit, self._teacher = fitter, known_fit, teacher
        self._folds = speaker_folds(dataset, study.settings.objectives[0])
        clips = len(dataset.clips("train"))
        self._steps = {in_full: training_steps(clips, in_full) for in_full in (False, True)}
        self._sampler, self._ledger = Sampler(study, seed), Ledger(study)
        self._look_seconds: list[float] = []
        self._begun_in_full: set[int] = set()
        self._failures_in_a_row = 0
        self._space_is_exhausted = False

    def run(self, report: Callable[[float], None]) -> None:
        pool, budget = self._pool, self._budget
        if not budget.allows_another(len(self._searched)):
            _log.info("The study has its %d trials. Raise --trials for more.", budget.trials)
        unpublished = True
        try:
            while budget.left > -_POLL_SECONDS:
                while pool.has_room and budget.has_time_for_a_trial and (job := self._next_job()):
                    pool.start(job)
                if not pool.jobs:
                    break
                if unpublished:
                    self._ledger.publish(running=True)
                if finished := pool.wait(_POLL_SECONDS):
                    self._book(finished)
                unpublished = finished is not None
                by_trials = 0.8 * len(self._study.records) / budget.trials if budget.trials else 0
                report(max(budget.elapsed / budget.seconds, by_trials))
            for job in pool.jobs:
                _log.warning("Trial %d was still training when the time ran out.", job.trial)
        finally:
            self._sampler.settle()
            self._ledger.publish(running=False)

    @property
    def _searched(self) -> list[Record]:
        return [record for record in self._study.records.values() if not record.given_by_hand]

    def _next_job(self) -> Job | None:
        looking = [job for job in self._pool.jobs if not job.in_full]
        may_look = not self._space_is_exhausted and self._budget.allows_another(
            len(self._searched) + len(looking)
        )
        seconds_in_full = median(self._look_seconds or [0]) * self._steps[True] / self._steps[False]
        if may_look and not self._budget.is_time_to_finish(seconds_in_full):
            return self._new_look() or self._next_job()
        if not may_look and looking:
            return None  # the last looks may yet change the front
        return self._next_in_full() or (self._new_look() if may_look else None)

    def _new_look(self) -> Job | None:
        if asked := self._sampler.ask(self._fitter, self._known_fit):
            return self._job(*asked, in_full=False)
        _log.info("No candidate that fits is left to try.")
        self._space_is_exhausted = True
        return None

    def _next_in_full(self) -> Job | None:
        chosen = [r for r in self._searched if r.is_finalist or r.trial in self._begun_in_full]
        # In little more time than a look takes, a second training could not be the better one.
        worthwhile = self._budget.left > 1.5 * median(self._look_seconds or [0])
        if not worthwhile or not self._budget.allows_another_in_full(len(chosen)):
            return None
        record = next_finalist(self._study, chosen)
        if not record:
            return None
        self._begun_in_full.add(record.trial)
        return self._job(record.trial, record.as_asked, in_full=True)

    def _job(self, trial: int, candidate: Candidate, in_full: bool) -> Job:
        seconds = self._budget.left if in_full else self._budget.seconds_for_a_look
        target, steps = self._study.settings.target, self._steps[in_full]
        folds = self._folds if in_full else ()
        teacher = self._teacher if candidate.distillation.weight else None
        job = Job(trial, candidate, target, self._seed + trial, steps, seconds, in_full)
        return with_parent(replace(job, folds=folds, teacher=teacher), self._study)

    def _book(self, finished: Finished) -> None:
        job, result = finished.job, finished.result
        if isinstance(result, Failure):
            _log.warning(
                "Trial %d (%s) failed: %s", job.trial, job.candidate.summary(), result.reason
            )
            self._failures_in_a_row += 1
            if self._failures_in_a_row == _MOST_FAILURES_IN_A_ROW:
                raise JobError(
                    f"{_MOST_FAILURES_IN_A_ROW} trials in a row failed. The last: {result.reason}"
                )
        else:
            self._failures_in_a_row = 0
            self._ledger.enter(result, job.own_steps)
        if not job.in_full:
            self._look_seconds.append(finished.seconds * job.steps / job.own_steps)
            self._sampler.tell(job.trial)
