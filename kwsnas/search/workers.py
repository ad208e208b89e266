"""Runs trials as Ray tasks. They take plain data, and return plain data."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from kwsnas.data import Dataset
from kwsnas.search.cluster import cluster
from kwsnas.search.job import Job, Outcome
from kwsnas.search.trial import run_trial


@dataclass(frozen=True)
class Finished:
    job: Job
    seconds: float
    result: Outcome | str
    """Text says why the trial failed."""


class Workers:
    def __init__(self, slots: int, datasets: Mapping[int, Dataset]) -> None:
        import ray

        self._ray: Any = ray
        self._slots = slots
        self._datasets = {rate: ray.put(dataset) for rate, dataset in datasets.items()}
        self._task = self._ray.remote(num_cpus=1, max_retries=0)(run_trial)
        self._running: dict[object, tuple[Job, float]] = {}

    @property
    def jobs(self) -> list[Job]:
        return [job for job, _ in self._running.values()]

    @property
    def has_room(self) -> bool:
        return len(self._running) < self._slots

    def start(self, job: Job) -> None:
        dataset = self._datasets[job.candidate.front_end.sample_rate_hz]
        self._running[self._task.remote(job, dataset)] = job, time.monotonic()

    def wait(self, seconds: float) -> Finished | None:
        ready, _ = self._ray.wait(list(self._running), timeout=seconds)
        if not ready:
            return None
        job, started = self._running.pop(ready[0])
        try:
            result: Outcome | str = self._ray.get(ready[0])
        except self._ray.exceptions.RayTaskError as error:
            result = str(error.cause) or type(error.cause).__name__
        except self._ray.exceptions.RayError as error:
            result = f"its worker died ({type(error).__name__})"
        return Finished(job, time.monotonic() - started, result)


@contextmanager
def workers(
    datasets: Mapping[int, Dataset], address: str | None, count: int | None
) -> Iterator[Workers]:
    with cluster(address, count) as slots:
        if address:
            datasets = {rate: dataset.detached() for rate, dataset in datasets.items()}
        yield Workers(slots, datasets)
