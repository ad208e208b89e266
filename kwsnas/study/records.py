"""The values that a study stores."""

from typing import Any

from kwsnas.cost.costs import Basis, Target
from kwsnas.cost.usage import Usage
from kwsnas.data import Source
from kwsnas.data.provenance import Provenance
from kwsnas.evaluate.quality import Quality
from kwsnas.graph.detector import Detector
from kwsnas.plan import Style
from kwsnas.space.candidate import Candidate
from kwsnas.spec.model import Value

SYNTHETIC_WARNING = "A walk-through on synthetic voices: not fit to ship."


class DataSummary(Value):
    fingerprint: str
    labels: tuple[str, ...]
    sources: tuple[Source, ...]
    synthetic: bool
    notes: tuple[str, ...]
    provenance: Provenance

    @property
    def warning(self) -> str | None:
        return SYNTHETIC_WARNING if self.synthetic else None

    @property
    def has_speech(self) -> bool:
        return any(source.role == "speech" for source in self.sources)


class Settings(Value):
    """What a study is a search for. Only the limits may change once it has begun."""

    target: Target
    data: DataSummary
    objectives: tuple[str, ...]
    """The quality first: accuracy or miss_rate."""
    space: Any = None
    """The tree of the search space; None while the study holds only designs given by hand."""
    shipped_space: str | None = None
    """Its name, by which the study keeps this tree when a later kwsnas ships another."""


class SpeakerMisses(Value):
    speaker: str
    misses: int
    clips: int


class Record(Value):
    """A trained candidate. Its weights are stored with it."""

    trial: int
    candidate: Candidate
    detector: Detector
    style: Style
    block_hops: int
    usage: Usage
    usage_basis: Basis
    """Estimated only where the core's emulator was missing."""
    quality: Quality
    """On validation audio."""
    miss_rate_in_noise: float
    by_speaker: tuple[SpeakerMisses, ...] = ()
    """From cross-validation: each speaker, heard by a training that left them out."""
    float_accuracy: float | None
    """Only of training in full."""
    clipped_share: float
    losses: tuple[float, ...]
    training_steps: int
    is_finalist: bool
    """It has had half of a full training or more. If that was worse, this is an earlier stage."""
    curve: tuple[tuple[int, float], ...] = ()
    """After each stage of its training: the steps so far, and the `error` then."""
    has_diverged: bool = False
    """In longer training than this."""
    given_by_hand: bool
    asked: Candidate | None = None
    """If training moved sparsity between its layers, the candidate before that."""
    parent: int | None = None
    """The trial whose float weights it started from."""
    inherited_steps: int = 0
    """The training that those are reckoned to be worth."""

    @property
    def as_asked(self) -> Candidate:
        return self.asked or self.candidate

    @property
    def block_samples(self) -> int:
        return self.block_hops * self.candidate.front_end.hop_samples

    @property
    def is_brief(self) -> bool:
        return not (self.is_finalist or self.given_by_hand)

    @property
    def miss_rate(self) -> float:
        """Over all speakers where they were cross-validated, unless this very model is deaf."""
        if not self.by_speaker or self.quality.miss_rate == 1:
            return self.quality.miss_rate
        return sum(s.misses for s in self.by_speaker) / sum(s.clips for s in self.by_speaker)

    def error(self, quality: str) -> float:
        """For comparing trainings. Clean misses are few and often tie, so noise counts too."""
        if quality == "accuracy":
            return 1 - self.quality.accuracy
        return (self.miss_rate + self.miss_rate_in_noise) / 2

    def errors(self, quality: str) -> tuple[tuple[int, float], ...]:
        """The curve; of a record that has none, its one point."""
        return self.curve or ((self.training_steps, self.error(quality)),)
