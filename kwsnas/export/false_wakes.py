"""Recordings that woke a device in the field, cut down to the moments that fooled it."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soxr

from kwsnas.data import Pcm, augment, read_folder, write_wav
from kwsnas.device.spotter import Spotter
from kwsnas.evaluate.clips import surroundings
from kwsnas.graph.detector import Event, Scores

_HELD_OUT_OF = 5
_AFTER_EVENT_SECONDS = 0.1


@dataclass(frozen=True)
class FalseWakes:
    """By digest. One in five is held out by that, so that more recordings move none."""

    trained_on: dict[str, Pcm] = field(default_factory=dict)
    held_out: dict[str, Pcm] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path, rate_hz: int) -> "FalseWakes":
        found = {hashlib.sha256(pcm.data).hexdigest(): pcm for pcm in read_folder(folder, rate_hz)}
        held = {key: pcm for key, pcm in found.items() if int(key, 16) % _HELD_OUT_OF == 0}
        rest = {key: pcm for key, pcm in found.items() if key not in held}
        return cls(rest, held) if rest else cls(held)

    def write_clips(self, spotter: Spotter, seconds: float, out: Path, out_rate_hz: int) -> None:
        """As a data folder, with `seconds` of audio up to each moment."""
        rate_hz = spotter.graph.front_end.sample_rate_hz
        for digest, pcm in self.trained_on.items():
            folder = out / "false-wake" / digest
            for number, moment in enumerate(_moments(spotter, pcm)):
                length = round(seconds * rate_hz)
                end = np.clip(moment + round(_AFTER_EVENT_SECONDS * rate_hz), length, None)
                clip = soxr.resample(pcm[:end][-length:].astype(np.float32), rate_hz, out_rate_hz)
                write_wav(folder / f"{number}.wav", augment.quantized(clip), out_rate_hz)


def fires(spotter: Spotter, pcm: Pcm) -> bool:
    return bool(_played(spotter, pcm)[1])


def _moments(spotter: Spotter, pcm: Pcm) -> Iterator[int]:
    """Where it fires. Without what came before it on the device, it may only come close."""
    (scores, events, start), graph = _played(spotter, pcm), spotter.graph
    yield from (event.sample - start for event in events)
    if not events:
        yield graph.sample_of_step(int(scores[:, :-2].max(axis=1).argmax())) - start


def _played(spotter: Spotter, pcm: Pcm) -> tuple[Scores, list[Event], int]:
    before, after = surroundings(spotter.graph)
    spotter.reset()
    return *spotter.push(np.concatenate([before, pcm, after])), len(before)
