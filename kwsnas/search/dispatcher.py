"""Keeps the workers busy with what the policy orders, and books what they return."""

import logging
from collections import Counter
from dataclasses import replace

from kwsnas.errors import DIVERGED, JobError
from kwsnas.search.head_start import continued, inheriting
from kwsnas.search.job import Job, Report, Start
from kwsnas.search.ledger import Ledger
from kwsnas.search.policy import Order, Policy
from kwsnas.search.standings import Design, Standing
from kwsnas.search.starts import nearest
from kwsnas.search.workers import Failure, Finished, Workers
from kwsnas.study.front import trials_on_front
from kwsnas.study.records import Record
from kwsnas.study.teacher import Teacher

_MOST_FAILURES_IN_A_ROW = 3
_MOST_LOSSES = 3
_POLL_SECONDS = 0.5
_log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(
        self,
        policy: Policy,
        pool: Workers,
        ledger: Ledger,
        seed: int,
        folds: tuple[tuple[str, ...], ...] = (),
        teacher: Teacher | None = None,
    ) -> None:
        self._policy, self._pool, self._ledger, self._seed = policy, pool, ledger, seed
        self._study, self._budget = ledger.study, policy.budget
        self._folds, self._teacher = folds, teacher
        self._losses: Counter[int] = Counter()
        self._failures_in_a_row = 0
        for candidate in ledger.trials.diverged:
            policy.proposer.rule_out(candidate)
        for record in self._study.records.values():
            self._recall(record)

    def run(self, report: Report) -> None:
        pool, budget = self._pool, self._budget
        may_order = True
        while budget.left > -_POLL_SECONDS:
            while may_order and pool.has_room and budget.has_time_for_a_trial:
                if order := self._policy.next_order(trials_on_front(self._study), pool.slots):
                    self._start(order)
                may_order = order is not None
            if not pool.jobs:
                break
            if finished := pool.wait(_POLL_SECONDS):
                self._book(finished)
                may_order = True
            by_trials = 0.8 * len(self._study.records) / budget.trials if budget.trials else 0
            report(max(budget.elapsed / budget.seconds, by_trials))
        for job in pool.jobs:
            _log.warning("Trial %d was still training when the time ran out.", job.trial)

    def _recall(self, record: Record) -> None:
        proposer = self._policy.proposer
        proposer.rule_out(record.as_asked)
        indices = self._ledger.trials.choices.get(record.trial)
        indices = indices or nearest(proposer.fitter, record.as_asked).indices
        figures, objectives = self._study.metrics(record), self._study.settings.objectives
        self._rate(record, Design.of(record.as_asked, indices, figures, objectives))

    def _rate(self, record: Record, design: Design) -> None:
        policy, study = self._policy, self._study
        quality, ladder = study.settings.objectives[0], policy.ladder
        errors = {ladder.stage_of(steps): error for steps, error in record.errors(quality)}
        stage = max(*errors, ladder.full if record.is_finalist else 0)
        standing = Standing(
            record.trial,
            design,
            errors,
            stage=ladder.last if record.has_diverged else stage,
            steps=record.training_steps,
            inherited_steps=record.inherited_steps,
            fits=not study.breaches(record),
            may_fit=not study.costs(record).excess(study.settings.target.limits),
            has_floats=bool(record.curve or study.floats(record)),
        )
        (policy.by_hand if record.given_by_hand else policy.standings)[record.trial] = standing

    def _start(self, order: Order) -> None:
        policy, study, candidate = self._policy, self._study, order.design.candidate
        if order.earlier:
            trial = order.earlier.trial
            start = continued(study, study.records[trial])
        else:
            draw = policy.proposer.fitter.unpriced(order.design.indices)
            trial = self._ledger.trials.begin(candidate, draw.indices, draw.options)
            # Cross-validation judges a design trained afresh, and few clips bear little training.
            donor = None if self._folds else policy.donor_for(order.design)
            start = inheriting(study, study.records[donor.trial]) if donor else Start()
        in_full = order.stage >= policy.ladder.full
        job = Job(
            trial,
            candidate,
            study.settings.target,
            seed=self._seed + trial + start.done_steps,
            steps=policy.ladder.steps[order.stage] - start.done_steps,
            seconds=self._seconds_for(order),
            in_full=in_full,
            folds=self._folds if in_full else (),
            start=start,
            teacher=self._teacher if candidate.distillation.weight else None,
        )
        policy.running[trial] = order._replace(began=self._budget.elapsed)
        self._pool.start(job)

    def _seconds_for(self, order: Order) -> float:
        budget = self._budget
        return min(order.seconds, budget.left if order.stage else budget.seconds_for_a_look)

    def _book(self, finished: Finished) -> None:
        job, result = finished.job, finished.result
        if isinstance(result, Failure) and self._starts_again(job, result):
            return
        order = self._policy.running.pop(job.trial)
        del self._losses[job.trial]
        if isinstance(result, Failure):
            self._fail(job, result)
            return
        self._failures_in_a_row = 0
        self._ledger.enter(job, result)
        steps = result.record.training_steps - job.start.done_steps
        self._policy.timed(order, steps, finished.seconds)
        self._rate(self._study.records[job.trial], order.design)

    def _starts_again(self, job: Job, failure: Failure) -> bool:
        """A job that keeps losing its worker may be the cause, as by taking all the memory."""
        if not failure.is_lost or not self._budget.has_time_for_a_trial:
            return False
        self._losses[job.trial] += 1
        if self._losses[job.trial] >= _MOST_LOSSES:
            return False
        _log.warning("Trial %d begins again: %s", job.trial, failure.reason)
        self._pool.start(replace(job, seconds=self._seconds_for(self._policy.running[job.trial])))
        return True

    def _fail(self, job: Job, failure: Failure) -> None:
        _log.warning("Trial %d (%s) failed: %s", job.trial, job.candidate.summary(), failure.reason)
        self._ledger.enter_failure(job.trial, diverged=failure.reason == DIVERGED)
        standings = self._policy.standings
        if standing := standings.get(job.trial):
            standings[job.trial] = standing._replace(stage=self._policy.ladder.last)
        self._failures_in_a_row += 1
        if self._failures_in_a_row == _MOST_FAILURES_IN_A_ROW:
            raise JobError(
                f"{_MOST_FAILURES_IN_A_ROW} trials in a row failed. The last: {failure.reason}"
            )
