"""What the driver asks of whatever runs its trials."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Self

from kwsnas.data import Dataset
from kwsnas.search.job import Job, Outcome

RunTrial = Callable[[Job, Dataset], Outcome]


@dataclass(frozen=True)
class Failure:
    reason: str
    is_lost: bool = False
    """Its worker or node died, so the job itself may be sound."""

    @classmethod
    def of(cls, error: BaseException) -> Self:
        return cls(str(error) or type(error).__name__)


@dataclass(frozen=True)
class Finished:
    job: Job
    seconds: float
    result: Outcome | Failure


class Workers(ABC):
    @abstractmethod
    def provide(self, datasets: Mapping[int, Dataset]) -> None:
        """The audio by sample rate. Call it once, before the first `start`."""

    @property
    @abstractmethod
    def slots(self) -> int:
        """Trials that can run at once right now; at least 1."""

    @property
    @abstractmethod
    def jobs(self) -> list[Job]:
        """Those started, and not yet returned by `wait`."""

    @property
    def has_room(self) -> bool:
        """Always true while there are no jobs."""
        return len(self.jobs) < self.slots

    @abstractmethod
    def start(self, job: Job) -> None: ...

    @abstractmethod
    def wait(self, seconds: float) -> Finished | None:
        """A job that has ended, or None if none ends in that time."""
