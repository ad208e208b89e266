"""Runs trials in this process, one at a time, without Ray."""

import logging
import time
import traceback
from bdb import BdbQuit
from collections.abc import Mapping

from kwsnas.data import Dataset
from kwsnas.errors import InputError, JobError
from kwsnas.search.job import Job, Outcome
from kwsnas.search.workers.base import Failure, Finished, RunTrial, Workers

_log = logging.getLogger(__name__)


class InDriver(Workers):
    def __init__(self, run_trial: RunTrial) -> None:
        self._run_trial = run_trial
        self._datasets: Mapping[int, Dataset] = {}
        self._jobs: list[Job] = []

    def provide(self, datasets: Mapping[int, Dataset]) -> None:
        self._datasets = datasets

    @property
    def slots(self) -> int:
        return 1

    @property
    def jobs(self) -> list[Job]:
        return list(self._jobs)

    def start(self, job: Job) -> None:
        self._jobs.append(job)

    def wait(self, seconds: float) -> Finished | None:
        """Runs a whole job, however long that takes."""
        if not self._jobs:
            return None
        job, started = self._jobs[0], time.monotonic()
        result = self._run(job)
        del self._jobs[0]
        return Finished(job, time.monotonic() - started, result)

    def _run(self, job: Job) -> Outcome | Failure:
        try:
            return self._run_trial(job, self._datasets[job.candidate.front_end.sample_rate_hz])
        except (InputError, JobError) as error:
            return Failure.of(error)
        except BdbQuit:
            raise KeyboardInterrupt from None  # `quit` in a debugger ends the search
        except Exception as error:
            _log.warning("%s", traceback.format_exc().rstrip())
            return Failure.of(error)
