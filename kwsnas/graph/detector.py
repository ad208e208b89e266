"""From the network's last codes to scores and events."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from kwsnas.graph.operator import Codes
from kwsnas.graph.softmax import softmax
from kwsnas.spec.model import Value

SCORE_MAX = 32767
HALF_SCORE = 16384

Scores = NDArray[np.int16]


class Event(NamedTuple):
    label: int
    score: int
    sample: int


class Detector(Value):
    """What is tuned after training. Times count steps of the network."""

    thresholds: tuple[Annotated[int, Field(ge=1, le=SCORE_MAX + 1)], ...]
    """One a keyword. Keywords come first among the labels; other labels never fire."""
    hold_off_steps: int
    warm_up_steps: int


def scores(logits: Codes, smoothing_steps: int) -> Scores:
    """[steps, labels]: a softmax, then a moving mean."""
    totals = np.cumsum(softmax(logits.astype(np.int64)), axis=0)
    totals[smoothing_steps:] -= totals[:-smoothing_steps].copy()
    smoothed: Scores = ((totals * (2**16 // smoothing_steps)) >> 16).astype(np.int16)
    return smoothed


def firings(run: Scores, detector: Detector) -> list[tuple[int, int]]:
    """The steps at which a keyword fires, each with its label.

    The best keyword at or over its threshold fires, except while warming up or holding off. The
    keyword that fired last must first fall below half its threshold: one word, one event.
    """
    thresholds = np.array(detector.thresholds)
    keywords = run[:, : len(thresholds)].astype(np.int64)
    passing = keywords >= thresholds
    falls = np.cumsum(2 * keywords < thresholds, axis=0)
    fired: list[tuple[int, int]] = []
    ready = detector.warm_up_steps
    for step in np.flatnonzero(passing.any(axis=1)).tolist():
        if step < ready:
            continue
        eligible = np.where(passing[step], keywords[step], 0)
        if fired:
            last_step, last_label = fired[-1]
            if falls[step, last_label] == falls[last_step, last_label]:
                eligible[last_label] = 0
        if eligible.any():
            fired.append((step, int(eligible.argmax())))
            ready = step + 1 + detector.hold_off_steps
    return fired
