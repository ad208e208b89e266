"""The little of a trained candidate that a comparison with another needs."""

import sys
from collections.abc import Mapping
from typing import NamedTuple

from kwsnas.evaluate.bounds import difference_between, share_between
from kwsnas.space.candidate import Candidate
from kwsnas.study.demands import demands
from kwsnas.study.findings import Difference
from kwsnas.study.intervals import interval
from kwsnas.study.records import Record
from kwsnas.study.store import Study

CHOICES = ("sample rate", "features", "bit width", "sparsity")
# The ratios within which two trainings are alike. Stages of a search are four times apart.
_LIKE_STEPS, _LIKE_STEPS_WITH_INHERITED = 1.5, 2


class Score(NamedTuple):
    """Validation quality after a stage of training."""

    steps: int
    inherited_steps: int
    is_cross_validated: bool
    error: float
    low: float
    high: float

    def is_like(self, other: "Score") -> bool:
        totals = (each.steps + each.inherited_steps for each in (self, other))
        return (
            self.is_cross_validated == other.is_cross_validated
            and ratio(self.steps, other.steps) <= _LIKE_STEPS
            and ratio(*totals) <= _LIKE_STEPS_WITH_INHERITED
        )

    def over(self, other: "Score") -> Difference:
        theirs, own = ((each.error, each.low, each.high) for each in (other, self))
        return Difference(other.error - self.error, *difference_between(theirs, own))


class Seen(NamedTuple):
    trial: int
    scores: tuple[Score, ...]
    """The latest first, which is that of its stored weights."""
    is_brief: bool
    demands: Mapping[str, float]
    objectives: tuple[float, ...]
    """The costs among them."""
    choices: tuple[str, ...]
    """Its value of each of CHOICES."""
    kind: str
    """Whatever else two designs must share to be compared."""
    weights: int
    """Before any pruning."""
    features: int
    step_ms: float
    hop_ms: float


def seen(study: Study, record: Record) -> Seen:
    candidate, graph = record.candidate, record.candidate.graph
    quality, *costs = study.settings.objectives
    traits = candidate.ctc, graph.energy_gate, candidate.distillation.weight, graph.replay
    return Seen(
        trial=record.trial,
        scores=_scores(record, quality),
        is_brief=record.is_brief,
        demands=demands(record, study.costs(record), study.settings.target),
        objectives=tuple(study.metrics(record)[name] for name in costs),
        choices=tuple(map(sys.intern, _choices(candidate))),
        kind=sys.intern(f"{candidate.network.family} {[bool(each) for each in traits]}"),
        weights=sum(layer.weights for layer in candidate.plain.graph.layers),
        features=graph.front_end.features,
        step_ms=graph.step_ms,
        hop_ms=graph.front_end.hop_ms,
    )


def like_scores(one: Seen, other: Seen) -> tuple[Score, Score] | None:
    """After the longest training that both have had."""
    return next(((a, b) for a in one.scores for b in other.scores if a.is_like(b)), None)


def ratio(one: float, other: float) -> float:
    """The larger over the smaller; of a count of nothing, as if it were one."""
    return max(one, other, 1) / max(min(one, other), 1)


def _scores(record: Record, quality: str) -> tuple[Score, ...]:
    """A curve of misses counts noisy clips too, so only one of accuracy gives earlier scores."""
    steps, inherited = record.training_steps, record.inherited_steps
    if quality == "miss_rate":
        ends = interval(record, quality)
        return (Score(steps, inherited, bool(record.by_speaker), record.miss_rate, *ends),)
    earlier = [stage for stage in record.curve if stage[0] < steps]
    return tuple(
        Score(after, inherited, False, error, *share_between(error, record.quality.clips))
        for after, error in [(steps, record.error(quality)), *reversed(earlier)]
    )


def _choices(candidate: Candidate) -> tuple[str, ...]:
    front_end, graph = candidate.front_end, candidate.graph
    bits = "/".join(f"int{n}" for n in sorted({layer.weight_bits for layer in graph.layers} - {0}))
    is_wide = any(layer.output.bits == 16 for layer in graph.layers)
    pruning = {"sparse": graph.kept_blocks, "narrowed": candidate.is_narrowed}
    return (
        f"{front_end.sample_rate_hz / 1000:g} kHz",
        f"{front_end.features} {'MFCC' if front_end.mfcc else 'mel'}",
        f"{bits} wide" if is_wide else bits,
        " and ".join(name for name, applies in pruning.items() if applies) or "dense",
    )
