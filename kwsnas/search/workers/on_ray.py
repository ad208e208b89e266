"""Runs trials as Ray tasks. They take plain data, and return plain data."""

import time
from collections.abc import Mapping
from typing import Any

from kwsnas.data import Dataset
from kwsnas.search.job import Job, Outcome
from kwsnas.search.trial import run_trial
from kwsnas.search.workers.base import Failure, Finished, Workers


class OnRay(Workers):
    def __init__(self, slots: int, is_private: bool) -> None:
        import ray

        self._ray: Any = ray
        self._slots, self._is_private = slots, is_private
        self._datasets: dict[int, object] = {}
        self._task = self._ray.remote(num_cpus=1, max_retries=0)(run_trial)
        self._running: dict[object, tuple[Job, float]] = {}

    def provide(self, datasets: Mapping[int, Dataset]) -> None:
        for rate, dataset in datasets.items():
            self._datasets[rate] = self._ray.put(
                dataset if self._is_private else dataset.detached()
            )

    @property
    def slots(self) -> int:
        return self._slots

    @property
    def jobs(self) -> list[Job]:
        return [job for job, _ in self._running.values()]

    def start(self, job: Job) -> None:
        dataset = self._datasets[job.candidate.front_end.sample_rate_hz]
        self._running[self._task.remote(job, dataset)] = job, time.monotonic()

    def wait(self, seconds: float) -> Finished | None:
        ready, _ = self._ray.wait(list(self._running), timeout=seconds)
        if not ready:
            return None
        job, started = self._running.pop(ready[0])
        try:
            result: Outcome | Failure = self._ray.get(ready[0])
        except self._ray.exceptions.RayTaskError as error:
            result = Failure.of(error.cause)
        except self._ray.exceptions.RayError as error:
            result = Failure(f"its worker died ({type(error).__name__})", is_lost=True)
        return Finished(job, time.monotonic() - started, result)
