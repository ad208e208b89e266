"""Sets a detector's thresholds from validation audio."""

import math

import numpy as np
from numpy.typing import NDArray

from kwsnas.evaluate.clips import peaks
from kwsnas.evaluate.quality import Heard
from kwsnas.graph.detector import HALF_SCORE, SCORE_MAX, Detector
from kwsnas.graph.graph import Graph

_HOLD_OFF_MS = 700
_WARM_UP_MS = 300
_OTHER_WORDS_FIRING = 0.005
_MISSES_FOR_CAUTION = 0.25
# Where the talk is too short for the rate, this margin is taken as far as it costs few misses.
_MARGIN_ODDS = 2
_MISSES_FOR_MARGIN = 0.015
# Real talk scores far higher than babble does: at this score, about once an hour for a keyword.
_WARY_SCORE = 32200
_MOST_MISSES_FOR_WARINESS = 0.3

Thresholds = NDArray[np.int64]


def untuned(graph: Graph) -> Detector:
    return Detector(
        thresholds=(HALF_SCORE,) * (graph.labels - 2),
        hold_off_steps=math.ceil(_HOLD_OFF_MS / graph.step_ms) - 1,
        warm_up_steps=graph.steps_within(_WARM_UP_MS * graph.front_end.sample_rate_hz // 1000),
    )


def tuned(heard: Heard, false_accepts_per_hour: float, real_speech: bool) -> Detector:
    """Thresholds, from one half up, at which talk and other words seldom fire."""
    # A threshold that k of the peaks heard reach is reached by k + 1 in as much new talk.
    allowed = int(false_accepts_per_hour * heard.talk_hours) - 1
    thresholds = _above_talk(heard, max(allowed, 0))
    # One sound in the talk may be the keyword itself. The rate is still met with that one firing.
    at_the_rate = _above_talk(heard, allowed + 1)
    if _missed(heard, thresholds) > _missed(heard, at_the_rate) + _MISSES_FOR_CAUTION:
        thresholds = at_the_rate
    if heard.of_other_words:
        thresholds = _above_other_words(
            thresholds, peaks(heard.of_other_words)[:, : heard.keywords]
        )
    for label, least in enumerate(thresholds.tolist()):
        own = np.sort(heard.own_peaks(label))
        if len(own) and not real_speech:
            thresholds[label] = max(least, _wary(own))
        elif len(own) and allowed < 0:
            thresholds[label] = max(least, _with_margin(heard, label, own, least))
    return untuned(heard.graph).model_copy(update={"thresholds": tuple(thresholds.tolist())})


def _above_talk(heard: Heard, allowed: int) -> Thresholds:
    """Spends each allowed false accept on the keyword that gains the most hits by it."""
    keywords = heard.keywords
    allowed = min(allowed, len(heard.talk_scores))
    options, hits = np.full((keywords, allowed + 2), HALF_SCORE), []
    for label in range(keywords):
        highest = heard.talk_peaks(slice(label, label + 1))[: allowed + 2]
        options[label, : len(highest)] = np.maximum(highest + 1, HALF_SCORE)
        hits.append((heard.own_peaks(label)[:, None] >= options[label]).sum(axis=0))
    spent, labels = np.zeros(keywords, np.int64), np.arange(keywords)
    gains = np.diff(hits, axis=1)
    for _ in range(allowed):
        # Among equal gains, the highest threshold is the one that most needs lowering.
        spent[np.lexsort((options[labels, spent], gains[labels, spent]))[-1]] += 1
    thresholds: Thresholds = options[labels, spent]
    return thresholds


def _missed(heard: Heard, thresholds: Thresholds) -> float:
    below = [heard.own_peaks(label) < least for label, least in enumerate(thresholds)]
    return float(np.concatenate(below).mean())


def _above_other_words(thresholds: Thresholds, highest: NDArray[np.int64]) -> Thresholds:
    """Raises only the keywords that other words set off, and no further than it must."""
    firing = np.where(highest >= thresholds, highest, 0)
    order = np.argsort(firing.max(axis=1))
    silenced = order[: len(order) - int(_OTHER_WORDS_FIRING * len(order))]
    raised: Thresholds = np.maximum(thresholds, firing[silenced].max(axis=0) + 1)
    return raised


def _with_margin(heard: Heard, label: int, own: NDArray[np.int64], least: int) -> int:
    """Moves towards a margin above the highest peak in the talk."""
    above = int(heard.talk_peaks(slice(label, label + 1)).max(initial=0))
    misses = int(np.sum(own < least)) + int(_MISSES_FOR_MARGIN * len(own))
    # Never right up against a keyword's score: the next take will be a little worse.
    affordable = _times_odds(int(own[min(misses, len(own) - 1)]), 1 / _MARGIN_ODDS)
    return min(_times_odds(above, _MARGIN_ODDS), affordable)


def _wary(own: NDArray[np.int64]) -> int:
    """With no real talk to go by, as high as the keyword's own scores bear."""
    below_nearly_all = _times_odds(int(own[len(own) // 20]), 1 / _MARGIN_ODDS**2)
    return min(
        max(_WARY_SCORE, below_nearly_all), int(own[int(_MOST_MISSES_FOR_WARINESS * len(own))])
    )


def _times_odds(score: int, factor: float) -> int:
    return math.ceil(SCORE_MAX * factor * score / (factor * score + SCORE_MAX + 1 - score))
