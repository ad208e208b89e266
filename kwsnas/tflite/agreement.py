"""How often a conversion, run by TFLite Micro, answers as kwsnas's own C does."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from kwsnas import progress
from kwsnas.codegen.library import Library
from kwsnas.data import DEMO_FOLDER, Clips, Pcm, load, scan
from kwsnas.device.spotter import Spotter
from kwsnas.errors import InputError
from kwsnas.evaluate.clips import Hearing, answers, hear
from kwsnas.graph.model import Model
from kwsnas.tflite.conversion import Conversion
from kwsnas.tflite.micro import MicroSpotter

_LEAST_HEARINGS = 2000
_LONGEST_DELAY_SECONDS = 0.16
_CLIPS_BETWEEN_REPORTS = 100


@dataclass(frozen=True)
class Agreement:
    clips: int
    hearings: int
    """Few clips are each heard at several delays, or one close call would be a whole percent."""
    steps: int
    by_clip: float
    """The share of hearings with the same answer, as accuracy takes it."""
    by_step: float
    """The share of their steps at which the same label scores highest."""
    same_events: float
    """The share of hearings in which the same keywords fire."""
    accuracy: float
    accuracy_of_export: float


def validation_clips(model: Model, data: Sequence[Path]) -> Clips:
    """Without `data`, those of the bundled voices, whatever their words."""
    rate_hz, keywords = model.graph.front_end.sample_rate_hz, model.labels[:-2]
    is_foreign = not data and not any((DEMO_FOLDER / word).is_dir() for word in keywords)
    catalogue = scan(data, None if is_foreign else keywords, partial=True)
    clips = load(catalogue, [rate_hz], ["validation"], quietly=True)[rate_hz].clips("validation")
    if is_foreign:
        is_silence = clips.labels > len(catalogue.keywords)
        return replace(clips, labels=len(keywords) + is_silence.astype(np.int64))
    if not (clips.labels < len(keywords)).any():
        raise InputError(
            "The validation split of --data holds no recording of a keyword to check the model on."
        )
    return clips


def agreement(conversion: Conversion, clips: Clips) -> Agreement:
    model, graph = conversion.model, conversion.model.graph
    # Not the export's src/, which may have been edited since.
    own = Spotter(Library(model, conversion.plan, 1).files, graph)
    micro = MicroSpotter(conversion)
    rounds = -(-_LEAST_HEARINGS // len(clips))
    longest = _LONGEST_DELAY_SECONDS * graph.front_end.sample_rate_hz
    ours: list[Hearing] = []
    theirs: list[Hearing] = []
    with progress.task("Checking in TFLite Micro", rounds * len(clips)) as report:
        for delay in np.linspace(0, longest, rounds, endpoint=False, dtype=int).tolist():
            condition = partial(_delayed, delay) if delay else None
            for first in range(0, len(clips), _CLIPS_BETWEEN_REPORTS):
                some = clips.subset(range(len(clips))[first : first + _CLIPS_BETWEEN_REPORTS])
                ours += hear(own, some, condition)
                theirs += hear(micro, some, condition)
                report(len(ours))
    return _compared(ours, theirs, clips)


def _delayed(samples: int, staged: Pcm, _: Pcm) -> Pcm:
    """What comes round from its end is the same quiet as its start."""
    return np.roll(staged, samples)


def _compared(ours: list[Hearing], theirs: list[Hearing], clips: Clips) -> Agreement:
    own_tops, tops = (
        np.concatenate([each.scores[each.scored_steps].argmax(axis=1) for each in hearings])
        for hearings in (ours, theirs)
    )
    same_events = [
        [event.label for event in one.events] == [event.label for event in other.events]
        for one, other in zip(ours, theirs, strict=True)
    ]
    own_answers, given, labels = answers(ours), answers(theirs), np.resize(clips.labels, len(ours))
    return Agreement(
        clips=len(clips),
        hearings=len(ours),
        steps=len(tops),
        by_clip=float(np.mean(own_answers == given)),
        by_step=float(np.mean(own_tops == tops)),
        same_events=float(np.mean(same_events)),
        accuracy=float(np.mean(given == labels)),
        accuracy_of_export=float(np.mean(own_answers == labels)),
    )
