"""What the study's own MLflow and a tracking server share. Import it inside MLflow's settings."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import mlflow
from mlflow.entities import LifecycleStage, Metric, Param, Run, RunTag, ViewType

from kwsnas.tracking.layout import BASIS_PREFIX, with_legal_keys

CURVE = "loss"


@dataclass(frozen=True)
class Contents:
    """What a run should hold."""

    name: str
    parameters: Mapping[str, str]
    # None removes a tag. Tags that are not named here, such as the user's own, are left alone.
    tags: Mapping[str, str | None]
    files: Mapping[str, bytes]
    metrics: Mapping[str, float]
    curve: tuple[float, ...] = ()
    running: bool = False


class RunStore(ABC):
    """One experiment."""

    def __init__(self, client: mlflow.MlflowClient, experiment: str) -> None:
        self._client, self.experiment = client, experiment

    @abstractmethod
    def open_experiment(self, study_name: str) -> None:
        """Comes before each round of writing."""

    def runs(self, query: str = "") -> Iterator[Run]:
        """Newest first, deleted ones too."""
        token = None
        while True:
            page = self._client.search_runs(
                [self.experiment], query, ViewType.ALL, max_results=200, page_token=token
            )
            yield from page
            if not (token := page.token):
                return

    def create(self, name: str, tags: Mapping[str, str]) -> str:
        """The tags are written with the run, so it can be found again whenever we are killed."""
        run = self._client.create_run(self.experiment, tags=dict(tags), run_name=name)
        return str(run.info.run_id)

    def get(self, run_id: str) -> Run:
        return self._client.get_run(run_id)

    def delete(self, run_id: str) -> None:
        """MLflow only hides it."""
        if is_deleted(run := self.get(run_id)):
            return
        if run.info.status == "RUNNING":
            self._client.set_terminated(run_id, "KILLED")
        self._client.delete_run(run_id)

    def can_hold(self, run: Run, parameters: Mapping[str, str]) -> bool:
        return True

    def update(self, run: Run, contents: Contents) -> None:
        """Writes what differs from the stored run, so it also completes an interrupted update."""
        if is_deleted(run):
            self._client.restore_run(run.info.run_id)
        contents = replace(
            contents,
            parameters=with_legal_keys(contents.parameters),
            metrics=with_legal_keys(contents.metrics),
        )
        self._update_files(run, contents.files)
        metrics, parameters = self._missing_values(run, contents)
        self._log(run, metrics, parameters, with_legal_keys(contents.tags))
        # Last, so that a finished run is a whole one.
        self._update_state(run, contents)

    @abstractmethod
    def _update_files(self, run: Run, files: Mapping[str, bytes]) -> None: ...

    @abstractmethod
    def _missing_values(self, run: Run, contents: Contents) -> tuple[list[Metric], list[Param]]:
        """What to log, having made room for it where that is possible."""

    def _stored_curve(self, run: Run) -> tuple[float, ...]:
        if CURVE not in run.data.metrics:
            return ()
        history = self._client.get_metric_history(run.info.run_id, CURVE)
        return tuple({e.step: e.value for e in sorted(history, key=lambda e: e.step)}.values())

    def _log(
        self,
        run: Run,
        metrics: list[Metric],
        parameters: list[Param],
        tags: Mapping[str, str | None],
    ) -> None:
        stored = run.data.tags
        tags = {key: None for key in stored if key.startswith(BASIS_PREFIX)} | dict(tags)
        changed = differing(tags, stored)
        new_tags = [RunTag(key, text) for key in changed if (text := tags[key]) is not None]
        self._client.log_batch(run.info.run_id, metrics, parameters, new_tags, synchronous=True)
        for key in changed:
            if tags[key] is None:
                self._client.delete_tag(run.info.run_id, key)

    def _update_state(self, run: Run, contents: Contents) -> None:
        run_id, status = run.info.run_id, "RUNNING" if contents.running else "FINISHED"
        if run.info.run_name != contents.name:
            self._client.update_run(run_id, name=contents.name)
        if run.info.status == status:
            return
        if contents.running:
            self._client.update_run(run_id, status)
        else:
            self._client.set_terminated(run_id, status)


def is_deleted(run: Run) -> bool:
    return bool(run.info.lifecycle_stage == LifecycleStage.DELETED)


def metric_entries(key: str, values: Iterable[float], first_step: int = 0) -> list[Metric]:
    now = time.time_ns() // 1_000_000
    return [Metric(key, float(value), now, step) for step, value in enumerate(values, first_step)]


def differing(these: Mapping[str, object], those: Mapping[str, object]) -> list[str]:
    return [key for key, value in these.items() if value != those.get(key)]
