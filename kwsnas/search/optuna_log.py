"""The study's optuna.db: it numbers the trials, and holds their choices and latest objectives."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

import optuna
import sqlalchemy
from optuna.exceptions import StorageInternalError
from optuna.storages import RDBStorage
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial, TrialState
from sqlalchemy.exc import DatabaseError, OperationalError

from kwsnas.errors import InputError, JobError
from kwsnas.search.tpe import distributions
from kwsnas.space.candidate import Candidate
from kwsnas.study.records import Record
from kwsnas.study.store import Study

_NAME = "kwsnas"
# Optuna has no call that changes a finished trial, and longer training does.
_SET_VALUE = "UPDATE trial_values SET value = :value WHERE trial_id = :id AND objective = :index"


class OptunaLog:
    """The study's records are the truth. Opening brings the log into line with them."""

    def __init__(self, study: Study) -> None:
        self._study, self._path = study, study.folder.resolve() / "optuna.db"
        with self._explained():
            if not self._path.exists():
                self._create()
            self._storage = _opened(self._path)
            self._id = self._storage.get_study_id_from_name(_NAME)
            trials = self._storage.get_all_trials(self._id, deepcopy=False)
        self._open = {each.number for each in trials if each.state == TrialState.RUNNING}
        self.choices: dict[int, Mapping[str, int]] = {x.number: x.params for x in trials}
        """Of the trials before this run; empty where the user chose the candidate."""
        self.diverged = [
            Candidate.model_validate(each.user_attrs["candidate"])
            for each in trials
            if each.user_attrs.get("diverged")
        ]
        # Were optuna.db lost, its numbers would begin again, and overwrite trained candidates.
        for number in range(len(trials), max(study.records, default=-1) + 1):
            self.begin(record.as_asked if (record := study.records.get(number)) else None)
        for trial in trials:
            record = study.records.get(trial.number)
            if record and trial.values != self._values(record):
                self.enter(trial.number)
        self.settle()

    def begin(
        self,
        candidate: Candidate | None,
        indices: Mapping[str, int] | None = None,
        options: Mapping[str, Sequence[Any]] | None = None,
    ) -> int:
        """The new trial's number."""
        trial: FrozenTrial = optuna.create_trial(
            state=TrialState.RUNNING,
            params=dict(indices or {}),
            distributions=distributions(options or {}),
            user_attrs={"candidate": candidate.model_dump(mode="json")} if candidate else {},
        )
        trial.datetime_start = datetime.now()
        with self._explained():
            identifier = self._storage.create_new_trial(self._id, trial)
            number = self._storage.get_trial_number_from_id(identifier)
        self._open.add(number)
        return number

    def enter(self, number: int, diverged: bool = False) -> None:
        """The study's record of the trial; without one, that it failed."""
        storage, record = self._storage, self._study.records.get(number)
        with self._explained():
            identifier = storage.get_trial_id_from_study_id_trial_number(self._id, number)
            if number in self._open and record:
                storage.set_trial_state_values(
                    identifier, TrialState.COMPLETE, self._values(record)
                )
            elif number in self._open:
                if diverged:
                    storage.set_trial_user_attr(identifier, "diverged", True)
                storage.set_trial_state_values(identifier, TrialState.FAIL)
            elif record:
                rows = [
                    {"id": identifier, "index": index, "value": value}
                    for index, value in enumerate(self._values(record))
                ]
                with storage.engine.begin() as connection:
                    connection.execute(sqlalchemy.text(_SET_VALUE), rows)
        self._open.discard(number)

    def settle(self) -> None:
        """Closes the trials that a stop or a kill left open."""
        for number in sorted(self._open):
            self.enter(number)

    def _values(self, record: Record) -> list[float]:
        metrics = self._study.metrics(record)
        return [float(metrics[name]) for name in self._study.settings.objectives]

    def _create(self) -> None:
        """Aside, since a kill would leave some tables missing."""
        partial = self._path.with_name(f".{self._path.name}.part")
        for stale in (
            partial,
            partial.with_name(f"{partial.name}-journal"),
            self._path.with_name(f"{self._path.name}-journal"),
        ):
            stale.unlink(missing_ok=True)
        storage = _opened(partial)
        objectives = self._study.settings.objectives
        directions = [
            StudyDirection.MAXIMIZE if name == "accuracy" else StudyDirection.MINIMIZE
            for name in objectives
        ]
        optuna.create_study(storage=storage, study_name=_NAME, directions=directions)
        storage.engine.dispose()
        partial.replace(self._path)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (DatabaseError, StorageInternalError) as error:
            cause = error.__cause__ if isinstance(error, StorageInternalError) else error
            reason = getattr(cause, "orig", cause)
            if isinstance(cause, OperationalError):
                raise JobError(f"Cannot write {self._path}: {reason}.") from None
            raise InputError(
                f"Cannot use {self._path}: {reason}. It may be deleted: the trained candidates "
                "are kept apart from it."
            ) from None


def _opened(path: Path) -> RDBStorage:
    return RDBStorage(sqlalchemy.URL.create("sqlite", database=str(path)).render_as_string())
