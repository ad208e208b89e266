"""Runs trials on Ray.

A thread of its own talks to Ray. So workers get ready while the driver is busy, and neither
Ctrl-C nor the news that Ray has died waits for a call that hangs.
"""

import asyncio
import queue
import threading
import time
from collections.abc import Mapping
from contextlib import suppress

from kwsnas.data import Dataset
from kwsnas.data.parcels import Shipment
from kwsnas.errors import JobError
from kwsnas.search import cluster
from kwsnas.search.job import Job
from kwsnas.search.workers.base import Finished, RunTrial, Workers
from kwsnas.search.workers.crew import Crew

_POLL_SECONDS = 0.25
# After 60 s without its GCS, Ray ends this process itself.
_LONGEST_SILENCE_SECONDS = 40
_CLOSE_SECONDS = 1


class OnRay(Workers):
    def __init__(self, count: int | None, is_private: bool, run_trial: RunTrial) -> None:
        self._fixed_slots = count if is_private else None
        self._jobs: list[Job] = []
        self._finished: queue.SimpleQueue[Finished] = queue.SimpleQueue()
        self._crew = Crew(count, is_private, run_trial, self._finished.put)
        self._looks, self._silent_seconds = 0, 0.0
        self._loop = asyncio.new_event_loop()
        self._running = self._loop.create_task(self._crew.run())
        self._thread = threading.Thread(target=self._run_crew, name="kwsnas-crew", daemon=True)
        self._thread.start()

    def provide(self, datasets: Mapping[int, Dataset]) -> None:
        self._loop.call_soon_threadsafe(self._crew.provide, Shipment(datasets))

    @property
    def slots(self) -> int:
        return self._fixed_slots or max(self._crew.ready_workers, 1)

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs)

    def start(self, job: Job) -> None:
        self._jobs.append(job)
        self._loop.call_soon_threadsafe(self._crew.add, job)

    def wait(self, seconds: float) -> Finished | None:
        deadline = time.monotonic() + seconds
        while True:
            pause = min(max(deadline - time.monotonic(), 0), _POLL_SECONDS)
            with suppress(queue.Empty):
                finished = self._finished.get(timeout=pause)
                # By identity, since jobs hold arrays.
                del self._jobs[[id(job) for job in self._jobs].index(id(finished.job))]
                return finished
            self._check_ray(pause)
            if time.monotonic() >= deadline:
                return None

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._running.cancel)
        self._thread.join(_CLOSE_SECONDS)
        if not self._thread.is_alive():
            self._loop.close()

    def _run_crew(self) -> None:
        with suppress(Exception, asyncio.CancelledError):  # `wait` raises it
            self._loop.run_until_complete(self._running)

    def _check_ray(self, waited_seconds: float) -> None:
        cluster.check_alive()
        if self._running.done():
            self._running.result()
        # Not by the clock, which also runs while this process is suspended.
        looks = self._crew.looks
        self._silent_seconds = self._silent_seconds + waited_seconds if looks == self._looks else 0
        self._looks = looks
        if self._silent_seconds > _LONGEST_SILENCE_SECONDS:
            raise JobError("Ray has stopped answering. The same command continues the search.")
