"""The lengths of training that a candidate may climb through, each four times the one before."""

from dataclasses import dataclass

_EPOCHS_IN_FULL = 40
_SOUNDS_A_STEP = 96
_STEPS_IN_FULL = (600, 8000)
_FEWEST_STEPS = 250
_GROWTH = 4


@dataclass(frozen=True)
class Ladder:
    steps: tuple[int, ...]
    """By stage, counted from the start of a candidate's training."""
    full: int
    """The stage that every point of a finished front has reached."""

    @classmethod
    def for_clips(cls, clips: int) -> "Ladder":
        steps = [full := steps_in_full(clips)]
        while steps[0] > 2 * _FEWEST_STEPS:
            steps.insert(0, max(steps[0] // _GROWTH, _FEWEST_STEPS))
        # A few clips would be learned by heart in longer training.
        beyond = [_GROWTH * full] if full > _STEPS_IN_FULL[0] else []
        return cls((*steps, *beyond), len(steps) - 1)

    @property
    def last(self) -> int:
        return len(self.steps) - 1

    def ending_in_full(self) -> "Ladder":
        return Ladder(self.steps[: self.full + 1], self.full)

    def stage_of(self, steps: int) -> int:
        """The last stage that so many steps are at least half of."""
        return sum(2 * steps >= each for each in self.steps[1:])


def steps_in_full(clips: int) -> int:
    fewest, most = _STEPS_IN_FULL
    return min(max(_EPOCHS_IN_FULL * clips // _SOUNDS_A_STEP, fewest), most)
