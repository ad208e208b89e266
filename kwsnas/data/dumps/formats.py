"""Audio that is read in another format than it has.

Sound changes little from one sample to the next. A misreading makes it rougher, so the reading
that is clearly smoothest is the right one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwsnas.data.audio import Pcm
from kwsnas.data.dumps.dump import Finding

UNIT = 12
"""Samples that hold whole frames of every layout here."""

_CLEARLY_BITS = 1.0
_FEWEST_SAMPLES = 48
_NEARLY_ALL = 0.99
_NOISE_RMS = 8000
_ONE_CHANNEL = "Set the peripheral to mono, or pass on only one sample of each frame."
_TOP_BITS = "Read each slot as 32 bits, and shift it down to 16."


class Misreading(NamedTuple):
    finding: Finding
    mended: Pcm


def misreadings(pcm: Pcm) -> list[Misreading]:
    """Each is found in what the one before has mended."""
    found: list[Misreading] = []
    checks = list(_CHECKS)
    while len(pcm) >= _FEWEST_SAMPLES:
        if not (hit := next(((check, one) for check in checks if (one := check(pcm))), None)):
            break
        checks.remove(hit[0])
        found.append(hit[1])
        pcm = hit[1].mended
    return found


def is_noise(pcm: Pcm) -> bool:
    """White and near full scale, as bits are that are no samples."""
    values = pcm.astype(np.float32)
    return bool(values.std() > _NOISE_RMS and np.diff(values).std() > 1.25 * values.std())


def _bits(steps: NDArray[Any]) -> float:
    return float(np.log2(1 + np.abs(steps), dtype=np.float32).mean())


def _roughness(samples: NDArray[Any]) -> float:
    return _bits(np.diff(samples.astype(np.float64)))


def _is_still(pcm: Pcm) -> bool:
    return bool((pcm[1:] == pcm[:-1]).mean() > _NEARLY_ALL)


def _found(kind: str, text: str, remedy: str, mended: NDArray[Any]) -> Misreading:
    finding = Finding(kind=kind, text=text, remedy=remedy)
    return Misreading(finding, np.ascontiguousarray(mended).astype(np.int16))


def _frames(pcm: Pcm, width: int) -> Pcm:
    return pcm[: len(pcm) // width * width].reshape(-1, width)


def _dead_channel_of_slots(pcm: Pcm) -> Misreading | None:
    left, right = np.hsplit(_frames(pcm, 4), 2)
    for live, dead in ((left, right), (right, left)):
        if all(map(_is_still, dead.T)) and (live[1:] != live[:-1]).any(axis=1).mean() > 0.1:
            text = "Every other 32-bit slot is constant: it is stereo with a dead channel."
            return _found("dead_channel", text, _ONE_CHANNEL, live.reshape(-1))
    return None


def _dead_channel(pcm: Pcm) -> Misreading | None:
    even, odd = _frames(pcm, 2).T
    for live, dead in ((even, odd), (odd, even)):
        if _is_still(dead) and (live[1:] != live[:-1]).mean() > 0.1:
            text = (
                "Every other sample is constant: it is stereo with a dead channel, or 16 bits in "
                "a 32-bit slot."
            )
            return _found("dead_channel", text, _ONE_CHANNEL, live)
    return None


def _doubled_channel(pcm: Pcm) -> Misreading | None:
    """Of 16-bit samples or 32-bit slots, with a frame starting at either."""
    for width in (1, 2):
        first, second = np.hsplit(_frames(pcm, 2 * width), 2)
        within, across = (
            np.count_nonzero(first != second),
            np.count_nonzero(first[1:] != second[:-1]),
        )
        if min(within, across) * 20 < max(within, across) > _FEWEST_SAMPLES:
            text = "Every sample comes twice: it is stereo with a doubled channel."
            return _found("doubled_channel", text, _ONE_CHANNEL, first.reshape(-1))
    return None


def _wide_slots(pcm: Pcm) -> Misreading | None:
    even, odd = _frames(pcm, 2).T
    for low, high in ((even, odd), (odd, even)):
        if _roughness(high) > _roughness(low) - _CLEARLY_BITS / 2:
            continue
        if is_noise(low) or (high == low >> 15).mean() > 0.75:
            whole = high.astype(np.int64) << 16 | low.astype(np.uint16)
            largest, is_padded = int(np.abs(whole).max()), not (low & 0xFF).any()
            shift = 0 if largest <= 2**15 else 16 if is_padded or largest > 2**23 else 8
            text = "The samples are the two halves of 24-bit or 32-bit slots."
            return _found("wide_slots", text, _TOP_BITS, whole >> shift)
    return None


def _two_channels(pcm: Pcm) -> Misreading | None:
    """Two microphones side by side are more like each other than like their next samples."""
    stretches = _frames(pcm, _FEWEST_SAMPLES).astype(np.int32)
    spread = stretches.std(axis=1)
    steps = np.diff(stretches[spread >= np.quantile(spread, 0.9)])
    is_uneven = steps.size > 500 and abs(_bits(steps[:, ::2]) - _bits(steps[:, 1::2])) > 0.5
    left, right = _frames(pcm, 2).T
    if is_uneven or abs(_roughness(left) - _roughness(right)) > _CLEARLY_BITS / 2:
        text = "Even and odd samples differ in kind: it is stereo."
        return _found("stereo", text, _ONE_CHANNEL, max(left, right, key=np.std))
    return None


def _packed(pcm: Pcm) -> Misreading | None:
    triples = _frames(pcm, 3).view(np.uint8).reshape(-1)
    tops = [
        triples[start:-3:3] | triples[start + 1 : -2 : 3].astype(np.int16) << 8
        for start in (0, 1, 2)
    ]
    best = min(tops, key=_roughness)
    if _roughness(best) < min(_roughness(pcm), _roughness(pcm.byteswap())) - 2 * _CLEARLY_BITS:
        text = "The samples are packed in three bytes each."
        return _found("packed_24_bits", text, "Pass on the top two bytes of each.", best)
    return None


def _swapped(pcm: Pcm) -> Misreading | None:
    swapped = pcm.byteswap()
    has_eight_bits = not (pcm & 0xFF).any()
    # Steps that wrap at 16 bits are the same for signed and unsigned samples.
    as_is, turned = (_bits(np.diff(each).astype(np.int32)) for each in (pcm, swapped))
    if not has_eight_bits and turned < as_is - _CLEARLY_BITS:
        return _found(
            "swapped_bytes",
            "The two bytes of each sample are swapped, or the stream is out of step by one byte.",
            "The spotter takes little-endian samples: swap them, as with __REV16.",
            swapped,
        )
    return None


def _unsigned(pcm: Pcm) -> Misreading | None:
    # Clipped audio is near full scale too, but what it has below that is spread out.
    size = np.abs(pcm.astype(np.int32))
    inside = size[size < 32767]
    if np.median(size) > 24576 and len(inside) and np.median(inside) > 24576:
        text = "The samples are unsigned, with silence at 32768."
        return _found("unsigned", text, "Subtract 32768, or XOR with 0x8000.", pcm ^ -32768)
    return None


def _narrow(pcm: Pcm) -> Misreading | None:
    bits = int(pcm.max()).bit_length()
    if pcm.min() < 0 or bits < 8:
        return None
    raised = pcm << (16 - bits)
    if _roughness(raised >> (16 - bits)) < _roughness(pcm) - _CLEARLY_BITS / 4:
        text = f"The samples have {bits} bits, whose sign was not extended."
        return _found("sign_not_extended", text, f"Shift them left by {16 - bits}.", raised)
    middle, bits = float(pcm.mean()), bits + bits % 2
    if bits in (10, 12, 14) and abs(middle / 2 ** (bits - 1) - 1) < 0.25:
        return _found(
            "unsigned",
            f"The samples lie around {middle:.0f}, as those of an unsigned {bits}-bit ADC do.",
            f"Subtract {2 ** (bits - 1)}, and shift them left by {16 - bits}.",
            ((pcm - round(middle)).astype(np.int32) << (16 - bits)).clip(-32768, 32767),
        )
    return None


_CHECKS: tuple[Callable[[Pcm], Misreading | None], ...] = (
    _doubled_channel,
    _dead_channel_of_slots,
    _dead_channel,
    _wide_slots,
    _two_channels,
    _packed,
    _swapped,
    _unsigned,
    _narrow,
)
