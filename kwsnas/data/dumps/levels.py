"""How loud a dump is, and what is wrong with that."""

from collections.abc import Iterator

import numpy as np

from kwsnas.data.audio import Pcm
from kwsnas.data.augment import FULL_SCALE
from kwsnas.data.dumps.dump import Finding
from kwsnas.data.dumps.formats import is_noise
from kwsnas.spec.model import Value

_FRAME_SECONDS = 0.1
_FAINTEST_RMS = 0.3  # that of rounding to whole numbers
_SPEECH_RANGE_DB = 10
_LOUD_RANGE_DB = 20
_CLIPPED_SHARE = 0.01
_LOWEST_CEILING = 1000
_WRAPPED_SHARE = 0.002
_LARGEST_OFFSET = 0.05
_DB_A_BIT = 6.02


class Levels(Value):
    loudest_dbfs: float
    """The RMS of the loudest tenth of a second, without DC."""
    background_dbfs: float
    peak_dbfs: float
    offset: float
    """A share of full scale."""
    clipped: float
    """A share of the samples in loud parts."""
    wrapped: float


def stuck_line(pcm: Pcm) -> Finding | None:
    values = np.unique(pcm)
    if len(values) > 2 or (len(values) == 2 and values.tolist() != [-1, 0]):
        return None
    if not values.any():
        return Finding(
            kind="silent",
            text="Every sample is 0.",
            remedy="Check the microphone's supply and clock, its left/right pin against the "
            "channel that is read, and that the DMA can reach the buffer.",
        )
    return Finding(
        kind="stuck",
        text=f"Every sample is {' or '.join(map(str, values))}: the data line is stuck or floats.",
        remedy="Check the data pin and its function, the microphone's clock, and the clock edge.",
    )


def levels_of(pcm: Pcm, rate_hz: int) -> Levels:
    size = min(round(_FRAME_SECONDS * rate_hz), len(pcm))
    frames = pcm[: len(pcm) // size * size].reshape(-1, size).astype(np.float32)
    dbfs = 20 * np.log10(np.maximum(frames.std(axis=1), _FAINTEST_RMS) / FULL_SCALE)
    loud, middle = frames[dbfs > dbfs.max() - _LOUD_RANGE_DB], float(frames.mean())
    # An amplifier or a filter may clip below full scale.
    ceilings = [end for end in (loud.min(), loud.max()) if abs(end - middle) > _LOWEST_CEILING]
    clipped = max(np.isin(loud, ceilings).sum() - len(ceilings), 0) / loud.size
    return Levels(
        loudest_dbfs=dbfs.max(),
        background_dbfs=np.quantile(dbfs, 0.1),
        peak_dbfs=20 * np.log10(max(np.abs(frames).max(), 1) / FULL_SCALE),
        offset=middle / FULL_SCALE,
        clipped=clipped,
        wrapped=(np.abs(np.diff(loud)) > 1.7 * FULL_SCALE).mean(),
    )


def level_findings(pcm: Pcm, levels: Levels, quietest_dbfs: float) -> Iterator[Finding]:
    """`quietest_dbfs` is the level of the faintest words in training."""
    loudest = levels.loudest_dbfs
    is_steady = loudest - levels.background_dbfs < _SPEECH_RANGE_DB
    if is_steady and is_noise(pcm):
        yield Finding(
            kind="noise",
            text="It is noise at full scale, not sound.",
            remedy="It may be undecimated PDM, floats, or the low half of wider samples. Check the "
            "peripheral's format and its clock edge.",
        )
    elif levels.clipped > _CLIPPED_SHARE:
        yield Finding(
            kind="clipped",
            text=f"In its loud parts, {levels.clipped:.0%} of the samples are clipped.",
            remedy="Lower the gain, 6 dB at a time.",
        )
    elif levels.wrapped > _WRAPPED_SHARE:
        yield Finding(
            kind="wrapped",
            text="Loud samples wrap round from one end of the range to the other.",
            remedy="Shift them further down before cutting them to 16 bits, or saturate.",
        )
    if abs(levels.offset) > _LARGEST_OFFSET:
        yield Finding(
            kind="dc_offset",
            text=f"It has a DC offset of {levels.offset:+.0%} of full scale.",
            remedy="The front end removes it, but it takes up headroom. Turn on the peripheral's "
            "high-pass filter, or subtract it before any gain.",
        )
    shortfall = quietest_dbfs - loudest
    if shortfall > 0:
        bits = int(np.ceil(shortfall / _DB_A_BIT)) + 2
        gain = f"aise the gain by {6 * bits} dB, or shift wider samples down by {bits} bits fewer."
        yield Finding(
            kind="no_speech" if is_steady else "too_quiet",
            text=f"The loudest sound is at {loudest:.0f} dBFS. The faintest words in training are "
            f"at {quietest_dbfs:.0f} dBFS.",
            remedy=f"Speak during the dump. If you did, r{gain}" if is_steady else f"R{gain}",
            is_fault=not is_steady,
        )
