"""Blocks that come twice or not at all, and a sample rate that is not the stated one."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from kwsnas.data.audio import Pcm
from kwsnas.data.dumps.dump import Dump, Finding, Piece
from kwsnas.data.files import counted

RATE_TOLERANCE = 0.02
"""Exports are scored with a clock that is this far off."""

_WINDOW = 32
_FURTHEST_REPEAT = 16384
_HOLE_EDGE_STEP = 4
_LONGEST_HOLE_SECONDS = 0.25
_PREDICTOR_ORDER = 12
_CLICK_RATIO = 4
_FEWEST_CLICKS = 5
_LOG_CHANCE = math.log(1e-9)
_USUAL_BLOCKS = (80, 100, 128, 160, 200, 256, 320, 400, 480, 512, 640, 800, 1024)
_CLOCK_STEPS_US = (10_000, 1000, 100)
_SHORTEST_CLOCK_STEP_US = 50  # an interrupt's latency
_KEEP_UP = (
    "Let the DMA run in circular mode, give its interrupt a high priority, and mask interrupts "
    "for less than a block."
)


class Rate(NamedTuple):
    hertz: float
    doubt: float
    """As a share of it, from the steps of the clock."""


def true_rate(dump: Dump) -> Rate | None:
    """By the board's own clock, where the dump has one."""
    if len(dump.ticks) < 2 or not dump.block_samples:
        return None
    samples, microseconds, missed = np.diff(dump.ticks, axis=0).T
    microseconds, missed = microseconds % 2**32, missed % 2**32
    if _is_always_late(
        missed
    ):  # then the board's count of missed blocks is a guess at a wrong rate
        samples = samples - missed * dump.block_samples
    if not microseconds.sum() or samples.sum() <= 0:
        return None
    steps = (step for step in _CLOCK_STEPS_US if not (microseconds % step).any())
    step_us = next(steps, _SHORTEST_CLOCK_STEP_US)
    return Rate(1e6 * samples.sum() / microseconds.sum(), step_us / microseconds.sum())


def clock_findings(dump: Dump, wanted_hz: int) -> Iterator[Finding]:
    rate = true_rate(dump)
    if dump.rate_hz != wanted_hz:
        yield Finding(
            kind="other_rate",
            text=f"It says that it is at {dump.rate_hz:,} Hz, and the spotter takes {wanted_hz:,}.",
            remedy="Capture at the spotter's rate, and build the firmware from the same export.",
        )
    if rate and abs(rate.hertz / dump.rate_hz - 1) > RATE_TOLERANCE + rate.doubt:
        ratio = rate.hertz / dump.rate_hz
        is_multiple = any(abs(ratio / times - 1) < 0.05 for times in (2, 4))
        yield Finding(
            kind="wrong_rate",
            text=f"By the board's clock, {rate.hertz:,.0f} samples come a second, not "
            f"{dump.rate_hz:,}: {ratio - 1:+.1%}.",
            remedy=("Look for a second channel or for 32-bit slots. " if is_multiple else "")
            + "Check the audio clock's dividers and the decimation, and that clock_us is right.",
        )
    missed = np.diff([tick.missed_interrupts for tick in dump.ticks]) % 2**32
    if missed.any() and not (rate and rate.hertz < dump.rate_hz / 2):
        text = f"The interrupts of {counted(int(missed.sum()), 'block')} never came."
        remedy = f"Report each half, and the right one, to app_audio_filled. {_KEEP_UP}"
        yield Finding(kind="dropped_blocks", text=text, remedy=remedy)


def _is_always_late(missed: NDArray[np.int64]) -> bool:
    return len(missed) > 1 and bool(missed.all())


def repeats(pcm: Pcm) -> Finding | None:
    """A microphone's noise never comes again exactly."""
    if len(pcm) < 2 * _WINDOW:
        return None
    weights = np.random.default_rng(0).integers(2**63, size=_WINDOW, dtype=np.uint64)
    digests = sliding_window_view(pcm.astype(np.uint64), _WINDOW) @ weights
    changes = np.concatenate([[0], np.cumsum(pcm[1:] != pcm[:-1])])
    lively = np.flatnonzero(changes[_WINDOW - 1 :] - changes[: 1 - _WINDOW] > 0.6 * _WINDOW)
    order = lively[np.argsort(digests[lively], kind="stable")]
    lags = np.diff(order)[digests[order[1:]] == digests[order[:-1]]]
    counts = np.bincount(lags[(lags >= _WINDOW) & (lags <= _FURTHEST_REPEAT)], minlength=1)
    if counts.max() < _WINDOW:
        return None
    return Finding(
        kind="repeated_blocks",
        text=f"{counts.sum() / len(lively):.1%} of it is an exact copy of what came "
        f"{counts.argmax():,} samples before.",
        remedy="A half was read that the DMA had not filled again. Check its length, the half that "
        "its interrupt reports, and that a data cache is invalidated.",
    )


def holes(pcm: Pcm, rate_hz: int) -> Finding | None:
    """Constant stretches that cut into sound. A noise gate or an edit fades to them instead."""
    steps = np.abs(np.diff(pcm.astype(np.int32)))
    edges = np.flatnonzero(np.diff(steps == 0, prepend=False, append=False)).reshape(-1, 2)

    def is_sound(start: int) -> bool:
        near = steps[max(start, 0) : start + _WINDOW // 2]
        return len(near) == _WINDOW // 2 and bool(np.median(near) >= _HOLE_EDGE_STEP)

    cut = [(a, b) for a, b in edges[np.diff(edges)[:, 0] >= _WINDOW] if is_sound(a - _WINDOW // 2)]
    longest, ceilings = _LONGEST_HOLE_SECONDS * rate_hz, (pcm.min(), pcm.max())
    short = [
        b - a + 1 for a, b in cut if b - a < longest and is_sound(b) and pcm[a] not in ceilings
    ]
    if len(short) > 1:
        text = f"It stands still {len(short):,} times, for about {np.median(short):.0f} samples."
        remedy = f"Check that the DMA's length is in the right unit. {_KEEP_UP}"
        return Finding(kind="dropped_blocks", text=text, remedy=remedy)
    if cut and cut[-1][1] == len(steps) and len(steps) - cut[-1][0] > 4 * longest:
        return Finding(
            kind="stops",
            text=f"It stops after {cut[-1][0] / rate_hz:.1f} s, and stays at {pcm[-1]}.",
            remedy="Check that the microphone's clock and supply stay on, also in sleep.",
        )
    return None


def splices(pieces: Sequence[Piece], block_samples: int | None) -> Finding | None:
    """Audio lost between blocks leaves clicks, all at one place in the block."""
    clicks = np.concatenate([piece.position + _clicks(piece.pcm) for piece in pieces])
    if len(clicks) < _FEWEST_CLICKS:
        return None
    found = []
    for block in [block_samples] if block_samples else _USUAL_BLOCKS:
        second, most = np.sort(np.bincount(clicks % block, minlength=2))[-2:]
        # A bound on the chance that so many of the clicks fall on one place by accident.
        chance = math.log(math.comb(len(clicks), most)) - (most - 1) * math.log(block)
        if most >= _FEWEST_CLICKS and most > 2 * second and chance < _LOG_CHANCE:
            found.append((chance, most, block))
    if not found:
        return None
    _, count, block = min(found)
    text = f"It jumps {count:,} times at the edge of a block of {block:,} samples."
    remedy = f"Samples are lost there, or the halves are mixed up. {_KEEP_UP}"
    return Finding(kind="dropped_blocks", text=text, remedy=remedy)


def _clicks(pcm: Pcm) -> NDArray[np.int64]:
    """Where a sample first departs far from what those before it predict."""
    sound, order = pcm - pcm.mean(), _PREDICTOR_ORDER
    if len(sound) < 4 * _WINDOW:
        return np.zeros(0, np.int64)
    likeness = np.array([sound[lag:] @ sound[: len(sound) - lag] for lag in range(order + 1)])
    likeness[0] += len(sound) / 12  # rounding's noise, which keeps the equations solvable
    lags = np.abs(np.subtract.outer(np.arange(order), np.arange(order)))
    predictor = np.linalg.solve(likeness[lags], likeness[1:])
    error = np.abs(np.convolve(sound, [1, *-predictor])[: len(sound)])
    usual = np.convolve(error, np.full(_WINDOW, 1 / _WINDOW))[: len(sound)]
    is_far = error[1:] > _CLICK_RATIO * (usual[:-1] + 1)
    far = np.flatnonzero(is_far) + 1
    firsts: NDArray[np.int64] = far[(np.diff(far, prepend=0) > order) & (far > _WINDOW)]
    return firsts
