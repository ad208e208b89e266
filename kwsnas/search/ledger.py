"""Books each result: in the study first, which is the truth, and then in MLflow."""

import logging

from kwsnas.errors import JobError
from kwsnas.search.job import Outcome
from kwsnas.spec.units import format_bytes, format_power
from kwsnas.study.records import Record
from kwsnas.study.store import Study
from kwsnas.tracking import Tracker
from kwsnas.tracking.of_study import view_of

_log = logging.getLogger(__name__)


class Ledger:
    def __init__(self, study: Study) -> None:
        self._study, self._tracker = study, Tracker(study.folder)

    def enter(self, outcome: Outcome, planned_steps: int) -> None:
        """Training in full replaces a brief look, unless it came out worse."""
        (record, parameters, floats), study = outcome, self._study
        _log.info("%s", self._described(record, planned_steps))
        earlier = study.records.get(record.trial)
        if earlier and self._standing(earlier) < self._standing(record):
            record = earlier.model_copy(update={"is_finalist": record.is_finalist})
            parameters, floats = study.model(earlier).parameters, study.floats(earlier)
        study.save(record, parameters, floats)

    def publish(self, running: bool) -> None:
        try:
            self._tracker.sync(view_of(self._study, running))
        except JobError as error:
            _log.warning("%s The study is unharmed.", error)

    def _standing(self, record: Record) -> tuple[bool, bool, float]:
        """The less, the better. Cross-validated figures are surer than any others."""
        error = record.error(self._study.settings.objectives[0])
        return bool(self._study.breaches(record)), not record.by_speaker, error

    def _described(self, record: Record, planned_steps: int) -> str:
        metrics = self._study.metrics(record)
        quality = f"{metrics['accuracy']:.1%} accuracy"
        if self._study.settings.objectives[0] == "miss_rate":
            quality = f"{metrics['miss_rate']:.1%} missed"
        figures = [
            quality,
            format_power(metrics["power_mw"]),
            f"{format_bytes(metrics['flash_bytes'])} Flash",
        ]
        effort = ", in full" if record.is_finalist else ""
        if record.training_steps < planned_steps:
            effort = f", {record.training_steps} of {planned_steps} steps for lack of time"
        if record.parent is not None:
            effort += f", from trial {record.parent}"
        breaches = "".join(f" It fails on {breach}." for breach in self._study.breaches(record))
        design = f"{record.candidate.summary()}{effort}"
        return f"Trial {record.trial} ({design}): {', '.join(figures)}.{breaches}"
