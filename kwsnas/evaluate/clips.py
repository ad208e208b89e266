"""Scores clips as a stream: quiet noise, the clip, and a little more of that noise."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwsnas.data import Clips, Pcm, augment
from kwsnas.device.spotter import Spotter
from kwsnas.graph.detector import HALF_SCORE, Event, Scores
from kwsnas.graph.graph import Graph

_LEAD_IN_SECONDS = 1.0
_SCORED_TAIL_SECONDS = 0.3
_TAIL_SECONDS = 0.5
_NOISE_DBFS = -70

Condition = Callable[[Pcm, Pcm], Pcm]
"""Given a clip in its surroundings, and the clip alone, what the microphone hears instead."""


@dataclass(frozen=True)
class Hearing:
    """What a spotter made of one clip. Samples count from its reset."""

    scores: Scores
    events: list[Event]
    scored_steps: slice
    """From the clip's start to 0.3 s after its end: what `answer` reads."""
    clip_start: int


def surroundings(graph: Graph) -> tuple[Pcm, Pcm]:
    """The quiet before a clip, and after it."""
    rate_hz = graph.front_end.sample_rate_hz
    # An energy gate starts open. It must have shut, or no clip would have to open it.
    start = graph.opening_samples + round(_LEAD_IN_SECONDS * rate_hz)
    tail = round(_TAIL_SECONDS * rate_hz)
    noise = np.random.default_rng(0).standard_normal(start + tail, np.float32)
    quiet = augment.quantized(noise * augment.FULL_SCALE * augment.amplitude(_NOISE_DBFS))
    return quiet[:start], quiet[start:]


def staged(clips: Clips, graph: Graph) -> Iterator[tuple[Pcm, slice]]:
    """Each clip in its surroundings, and the samples that its answer is read from."""
    before, after = surroundings(graph)
    scored_tail = round(_SCORED_TAIL_SECONDS * graph.front_end.sample_rate_hz)
    for index in range(len(clips)):
        clip = clips.pcm(index)
        scored = slice(len(before), len(before) + len(clip) + scored_tail)
        yield np.concatenate([before, clip, after]), scored


def hear(spotter: Spotter, clips: Clips, condition: Condition | None = None) -> list[Hearing]:
    graph, hearings = spotter.graph, []
    for index, (pcm, scored) in enumerate(staged(clips, graph)):
        if condition:
            pcm = condition(pcm, clips.pcm(index))
        # Unaltered, every clip has the same lead-in, so the state after it can be used again.
        if condition or not index:
            spotter.reset()
            scores_before, events_before = spotter.push(pcm[: scored.start])
            ready = spotter.snapshot()
        spotter.restore(ready)
        scores, events = spotter.push(pcm[scored.start :])
        steps = slice(len(scores_before), graph.steps_within(scored.stop))
        scores = np.concatenate([scores_before, scores])
        hearings.append(Hearing(scores, events_before + events, steps, scored.start))
    return hearings


def answer(scores: NDArray[Any]) -> int:
    """The keyword with the highest score, if that reaches one half.

    Failing that, `silence` if its score never falls below one half, and otherwise `unknown`.
    """
    keywords: int = scores.shape[1] - 2
    highest = scores[:, :keywords].max(axis=0, initial=0)
    if highest.max() >= HALF_SCORE:
        return int(highest.argmax())
    return keywords + int((scores[:, -1] >= HALF_SCORE).all())


def answers(hearings: list[Hearing]) -> NDArray[np.int64]:
    return np.array(
        [answer(hearing.scores[hearing.scored_steps]) for hearing in hearings], np.int64
    )


def peaks(hearings: list[Hearing]) -> NDArray[np.int64]:
    """[clips, labels]: the highest scores from each clip's start on."""
    tops = [each.scores[each.scored_steps.start :].max(axis=0, initial=0) for each in hearings]
    return np.array(tops, np.int64)
