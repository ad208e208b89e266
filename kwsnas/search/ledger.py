"""Books each result: in the study first, which is the truth, and then in Optuna and MLflow."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from kwsnas.errors import JobError
from kwsnas.search import interrupts
from kwsnas.search.job import Job, Outcome
from kwsnas.search.optuna_log import OptunaLog
from kwsnas.spec.units import format_bytes, format_power
from kwsnas.study.records import Record
from kwsnas.study.store import Study
from kwsnas.tracking.mirror import mirrored

_log = logging.getLogger(__name__)


@contextmanager
def keeping_books(study: Study, seconds_left: Callable[[], float]) -> Iterator["Ledger"]:
    with mirrored(study, seconds_left) as mirror:
        trials = OptunaLog(study)
        try:
            yield Ledger(study, trials, mirror.update)
        finally:
            with suppress(JobError):  # the next run settles them
                trials.settle()


class Ledger:
    def __init__(self, study: Study, trials: OptunaLog, changed: Callable[[], None]) -> None:
        self.study, self.trials, self._changed = study, trials, changed

    def enter(self, job: Job, outcome: Outcome) -> None:
        record, parameters, floats = outcome
        study, described = self.study, self._described(job, record)
        earlier = study.records.get(record.trial)
        quality = study.settings.objectives[0]
        curve = (earlier.errors(quality) if earlier else ()) + record.errors(quality)
        is_finalist = record.is_finalist or bool(earlier and earlier.is_finalist)
        if earlier and self._was_better(earlier, record):
            record, described = earlier, f"{described} Its earlier weights were better, and stay."
            parameters, floats = study.model(earlier).parameters, study.floats(earlier)
        record = record.model_copy(update={"curve": curve, "is_finalist": is_finalist})
        with interrupts.held_back():
            study.save(record, parameters, floats)
            _log.info("%s", described)
            self.trials.enter(record.trial)
            self._changed()

    def enter_failure(self, trial: int, diverged: bool) -> None:
        study = self.study
        if diverged and (record := study.records.get(trial)):
            marked = record.model_copy(update={"has_diverged": True})
            study.save(marked, study.model(record).parameters, study.floats(record))
        self.trials.enter(trial, diverged)

    def _was_better(self, earlier: Record, later: Record) -> bool:
        """By over two standard errors: to keep the luckier of two equals is to choose noise.

        Cross-validated figures are surer than any others.
        """
        standings = [(bool(self.study.breaches(x)), not x.by_speaker) for x in (earlier, later)]
        if standings[0] != standings[1]:
            return standings[0] < standings[1]
        quality = self.study.settings.objectives[0]
        clips = earlier.quality.clips if quality == "accuracy" else earlier.quality.keyword_clips
        old, new = earlier.error(quality), later.error(quality)
        between = (old + new) / 2
        return new - old > 2 * max(math.sqrt(between * (1 - between) / clips), 1 / clips)

    def _described(self, job: Job, record: Record) -> str:
        metrics = self.study.metrics(record)
        quality = f"{metrics['accuracy']:.1%} accuracy"
        if self.study.settings.objectives[0] == "miss_rate":
            quality = f"{metrics['miss_rate']:.1%} missed"
        figures = [
            quality,
            format_power(metrics["power_mw"]),
            f"{format_bytes(metrics['flash_bytes'])} Flash",
        ]
        effort = f"{record.training_steps} steps"
        if record.training_steps < job.total_steps:
            effort = f"{record.training_steps} of {job.total_steps} steps for lack of time"
        if record.parent is not None:
            effort += f", from trial {record.parent}"
        breaches = "".join(f" It fails on {breach}." for breach in self.study.breaches(record))
        design = f"{record.candidate.summary()}, {effort}"
        return f"Trial {record.trial} ({design}): {', '.join(figures)}.{breaches}"
