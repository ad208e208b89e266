"""How a spotter holds up when the room or the hardware differs from the recordings."""

from collections.abc import Callable, Sequence

import numpy as np

from kwsnas.data import Clips, Pcm, augment
from kwsnas.device.spotter import Spotter
from kwsnas.evaluate import conditions
from kwsnas.evaluate.clips import Condition
from kwsnas.evaluate.quality import Heard
from kwsnas.spec.model import Value

_MOST_CLIPS = 700
_FEWEST_STRESSED = 400
_MADE_NOISES = 24
_MADE_NOISE_SECONDS = 4


class Robustness(Value):
    condition: str
    accuracy: float
    miss_rate: float
    clips: int


def made_noise(noises: Sequence[Pcm], speech: Sequence[Pcm], rate_hz: int) -> list[Pcm]:
    """Of the kinds that training uses, so kinder than noise that a network never met."""
    random, length = np.random.default_rng(0), _MADE_NOISE_SECONDS * rate_hz
    sounds = (augment.background(noises, speech, length, random) for _ in range(_MADE_NOISES))
    return [augment.quantized(1000 * sound) for sound in sounds]


def robustness(
    spotter: Spotter,
    clips: Clips,
    noise: Sequence[Pcm],
    board_dbfs: float,
    report: Callable[[float], None],
) -> list[Robustness]:
    """On an even sample of the clips, if there are many."""
    by_label = np.argsort(clips.labels, kind="stable")
    clips = clips.subset(by_label[:: -(-len(clips) // _MOST_CLIPS)])
    tried: dict[str, Condition | None] = {
        "as recorded": None,
        **{f"noise at {snr} dB": conditions.in_noise(noise, snr) for snr in (20, 10, 5)},
        **{f"gain {gain:+} dB": conditions.with_gain(gain) for gain in (-30, -12, 12)},
        f"board's level, {board_dbfs:.0f} dBFS": conditions.at_level(board_dbfs),
        "DC offset 10%": conditions.with_offset(0.1),
        **{f"clock {error:+.0%}": conditions.with_clock_error(error) for error in (-0.02, 0.02)},
    }
    rows = []
    for name, condition in tried.items():
        found = Heard.by(spotter, clips, condition=condition).quality()
        rows.append(
            Robustness(
                condition=name, accuracy=found.accuracy, miss_rate=found.miss_rate, clips=len(clips)
            )
        )
        report(len(rows) / len(tried))
    return rows


def miss_rate_in_noise(spotter: Spotter, clips: Clips, noise: Sequence[Pcm]) -> float:
    """At 10 dB. Few keywords are each heard many times, in different noise."""
    keywords = np.flatnonzero(clips.labels < spotter.graph.labels - 2)
    repeated = clips.subset(np.tile(keywords, -(-_FEWEST_STRESSED // len(keywords))))
    return Heard.by(spotter, repeated, condition=conditions.in_noise(noise, 10)).quality().miss_rate
