"""The figures of merit of one spotter on one set of audio."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np
import scipy
from numpy.typing import NDArray

from kwsnas.data import Clips, Pcm
from kwsnas.device.spotter import Spotter
from kwsnas.evaluate import listening
from kwsnas.evaluate.clips import Condition, Hearing, answers, hear, peaks
from kwsnas.graph.detector import SCORE_MAX, Event, Scores
from kwsnas.graph.graph import Graph
from kwsnas.spec.model import Value

_DET_THRESHOLDS = np.ceil(SCORE_MAX / (1 + np.exp(-np.arange(-2, 9.5, 0.5)))).astype(int)


class TradeOff(Value):
    """A point of the DET curve: all keywords at one threshold."""

    threshold: int
    miss_rate: float
    false_accepts_per_hour: float


class Quality(Value):
    """A figure is None where the audio held nothing to take it from."""

    accuracy: float
    clips: int
    confusion: tuple[tuple[int, ...], ...]
    """Counts by true label, then by answer."""
    miss_rate: float
    keyword_clips: int
    miss_rate_by_keyword: tuple[float | None, ...]
    delay_ms: float | None
    """The median, from a word's end to the sample of its event."""
    other_words_fired: float | None
    false_accepts: int
    talk_hours: float
    det_curve: tuple[TradeOff, ...]


@dataclass(frozen=True)
class Heard:
    """All that a spotter made of some clips, which hold at least one keyword, and of talk."""

    graph: Graph
    clips: Clips
    of_clips: list[Hearing]
    of_other_words: list[Hearing]
    talk_scores: Scores
    talk_events: list[Event]
    talk_hours: float

    @classmethod
    def by(
        cls,
        spotter: Spotter,
        clips: Clips,
        other_words: Clips | None = None,
        talk: Sequence[Pcm] = (),
        condition: Condition | None = None,
    ) -> "Heard":
        of_clips = hear(spotter, clips, condition)
        of_others = hear(spotter, other_words, condition) if other_words else []
        hours = listening.hours(talk, spotter.graph.front_end.sample_rate_hz)
        return cls(
            spotter.graph, clips, of_clips, of_others, *listening.listen(spotter, talk), hours
        )

    @property
    def keywords(self) -> int:
        return self.graph.labels - 2

    def delays(self) -> list[int | None]:
        return listening.delays(self.of_clips, self.clips, self.keywords)

    def own_peaks(self, label: int) -> NDArray[np.int64]:
        """A keyword's highest score on each of its clips."""
        own: NDArray[np.int64] = peaks(self.of_clips)[self.clips.labels == label, label]
        return own

    def talk_peaks(self, labels: slice) -> NDArray[np.int64]:
        """The highest scores of those labels in talk, at least a second apart, highest first."""
        scores = np.pad(self.talk_scores[:, labels].max(axis=1).astype(np.int64), 1)
        places, _ = scipy.signal.find_peaks(scores, distance=max(1000 // self.graph.step_ms, 1))
        highest: NDArray[np.int64] = np.sort(scores[places])[::-1]
        return highest

    def quality(self) -> Quality:
        rate_hz, labels = self.graph.front_end.sample_rate_hz, self.graph.labels
        delays = self.delays()
        hits = [delay for delay in delays if delay is not None]
        missed = np.array([delay is None for delay in delays])
        spoken = self.clips.labels[self.clips.labels < self.keywords]
        fired = [bool(hearing.events) for hearing in self.of_other_words]
        confusion = np.zeros((labels, labels), np.int64)
        np.add.at(confusion, (self.clips.labels, answers(self.of_clips)), 1)
        return Quality(
            accuracy=float(confusion.trace() / len(self.clips)),
            clips=len(self.clips),
            confusion=confusion.tolist(),
            miss_rate=(len(delays) - len(hits)) / len(delays),
            keyword_clips=len(delays),
            miss_rate_by_keyword=tuple(
                float(np.mean(missed[spoken == label])) if label in spoken else None
                for label in range(self.keywords)
            ),
            delay_ms=1000 * median(hits) / rate_hz if hits else None,
            other_words_fired=float(np.mean(fired)) if fired else None,
            false_accepts=listening.distinct(self.talk_events, rate_hz),
            talk_hours=self.talk_hours,
            det_curve=self._det_curve() if self.talk_hours else (),
        )

    def _det_curve(self) -> tuple[TradeOff, ...]:
        own = np.concatenate([self.own_peaks(label) for label in range(self.keywords)])
        false = self.talk_peaks(slice(self.keywords))
        return tuple(
            TradeOff(
                threshold=threshold,
                miss_rate=float(np.mean(own < threshold)),
                false_accepts_per_hour=int(np.sum(false >= threshold)) / self.talk_hours,
            )
            for threshold in _DET_THRESHOLDS.tolist()
        )
