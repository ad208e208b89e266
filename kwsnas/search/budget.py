"""The trials and the time that a search has."""

import math
import time
from dataclasses import dataclass

from kwsnas.errors import JobError

DEFAULT_SECONDS = 15 * 60

_LOOKS_A_WORKER = 20
_SHORTEST_TRIAL_SECONDS = 12
_UNHURRIED_SECONDS = 30
_CLOSING_SECONDS = 4


@dataclass(frozen=True)
class Budget:
    trials: int | None
    """In the study, those of earlier runs included."""
    seconds: float
    """For this run; infinite where only the trials are limited."""
    started: float
    """On the monotonic clock."""

    @classmethod
    def of(cls, trials: int | None, seconds: float | None, started: float) -> "Budget":
        return cls(trials, seconds or (math.inf if trials else DEFAULT_SECONDS), started)

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self.started

    @property
    def left(self) -> float:
        """For trials; Ray and MLflow need a moment after them."""
        return self.seconds - _CLOSING_SECONDS - self.elapsed

    @property
    def has_time_for_a_trial(self) -> bool:
        return self.left >= _SHORTEST_TRIAL_SECONDS

    def check_time_for_a_trial(self) -> None:
        if not self.has_time_for_a_trial:
            raise JobError(
                "The time ran out before any training could begin. Give a longer --time."
            )

    @property
    def seconds_for_a_look(self) -> float:
        """At most. It keeps a few slow candidates from taking the whole search."""
        looks = min(self.trials or _LOOKS_A_WORKER, _LOOKS_A_WORKER)
        return min(max(self.seconds / looks, _UNHURRIED_SECONDS), self.left)

    def allows_another(self, trained: int) -> bool:
        return self.trials is None or trained < self.trials
