"""The front end's constants and integer tables, shared by its reference and its C.

They are part of the stored format: a change here changes what every trained network hears.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

Integers = NDArray[np.int64]

UNIT_BITS = 14
"""Fraction bits of the window and of the twiddles."""
LARGEST_SCALED_PEAK = 4 * 23_000
"""A frame is scaled up to this, and windowing divides by 4. Two samples of 23,000 make a complex
number that stays inside int16 at any rotation, with room for rounding."""
LARGEST_EXPONENT = 14

LOWEST_HZ = 60
WEIGHT_BITS = 7

LEVEL_BITS = 8
"""A level is a code with this many fraction bits."""
CODES_PER_OCTAVE = 6
"""For a doubling of power, so a code is 0.502 dB."""
CODE_OF_UNIT_POWER = 63
"""The code of a band that holds a mean square of 1 LSB squared."""

BACKGROUND_CODE = 96
"""Where level tracking puts steady sound: speech rises much further above it than it dips below."""
RISE_SECONDS = 0.6
FALL_SECONDS = 0.15
RATE_BITS = 14

DCT_BITS = 13
DCT_LEVEL_BITS = 4


def _rounded(values: ArrayLike) -> Integers:
    """Halves go away from zero, even if this platform's cosine or logarithm is a few bits off."""
    values = np.asarray(values, np.float64)
    table: Integers = np.asarray(np.copysign(np.floor(abs(values) + 0.500001), values), np.int64)
    table.flags.writeable = False
    return table


@cache
def window(samples: int) -> Integers:
    """The periodic Hann window."""
    return _rounded(np.sin(np.pi * np.arange(samples) / samples) ** 2 * 2**UNIT_BITS)


@cache
def bit_reversed(count: int) -> Integers:
    """Which bin the FFT leaves at each place, and also at which place it leaves each bin."""
    return _rounded(np.arange(count).reshape((2,) * (count.bit_length() - 1)).T.ravel())


@cache
def twiddles(count: int, power: int) -> Integers:
    """[count, 2]: real and imaginary parts of u ** power, for u on a quarter circle.

    In bit-reversed order, so that each pass of the FFT reads a leading part of one table.
    """
    angles = -np.pi / 2 * power * bit_reversed(count) / count
    return _rounded(np.stack([np.cos(angles), np.sin(angles)], axis=1) * 2**UNIT_BITS)


@dataclass(frozen=True)
class MelBank:
    """Triangles on the mel scale. Segment s is the rise of band s and the fall of band s - 1."""

    bins: Integers
    """The FFT bins that any band uses, ascending."""
    rising: Integers
    """The share of each that goes to the rising band; the falling band takes the rest."""
    segment_bins: Integers
    """How many of the bins each of the bands + 1 segments holds."""
    has_empty_band: bool


def _mel(hertz: ArrayLike) -> NDArray[np.float64]:
    return np.log1p(np.asarray(hertz, np.float64) / 700)


def band_centres(sample_rate_hz: int, bands: int) -> NDArray[np.float64]:
    """On the mel scale."""
    lowest, highest = _mel([LOWEST_HZ, sample_rate_hz / 2])
    return np.linspace(lowest, highest, bands + 2)[1:-1]


@cache
def mel_bank(sample_rate_hz: int, fft_size: int, bands: int) -> MelBank:
    whole = 1 << WEIGHT_BITS
    bins = np.arange(LOWEST_HZ * fft_size // sample_rate_hz + 1, fft_size // 2)
    lowest, highest = _mel([LOWEST_HZ, sample_rate_hz / 2])
    places = (_mel(bins * sample_rate_hz / fft_size) - lowest) / (highest - lowest) * (bands + 1)
    segments, rising = np.divmod(
        np.minimum(_rounded(places * whole), (bands + 1) * whole - 1), whole
    )
    rises = np.bincount(segments, rising, bands + 1)
    falls = np.bincount(segments, whole - rising, bands + 1)
    # With under a quarter of one bin, a band would hold mostly rounding error.
    has_empty_band = bool((rises[:-1] + falls[1:]).min() < whole / 4)
    return MelBank(bins, rising, np.bincount(segments, minlength=bands + 1), has_empty_band)


def level_offset(window_samples: int, fft_size: int) -> int:
    """The level of a band energy of 1 at exponent 0. It cancels the gains of window and FFT."""
    energy_of_unit_power = 3 / 16 * window_samples / fft_size
    code = CODE_OF_UNIT_POWER - CODES_PER_OCTAVE * math.log2(energy_of_unit_power)
    return int(_rounded(code * 2**LEVEL_BITS))


def tracking_rates(hop_samples: int, sample_rate_hz: int) -> tuple[int, int]:
    """The share of its distance that the background rises, and falls, in one frame."""
    hop_seconds = hop_samples / sample_rate_hz
    shares = -np.expm1(-hop_seconds / np.array([RISE_SECONDS, FALL_SECONDS]))
    rise, fall = np.maximum(1, _rounded(shares * 2**RATE_BITS))
    return int(rise), int(fall)


@cache
def dct(coefficients: int, bands: int) -> Integers:
    """[coefficients, bands]: a DCT-II whose first row is the mean.

    The other rows give the amplitude of a ripple across the bands, times a gain that grows with
    the row as the ripples of speech shrink.
    """
    rows = np.arange(coefficients)[:, None]
    gains = np.where(rows == 0, 1, 1.5 * np.minimum(1 + rows, 20))
    cosines = np.cos(np.pi * rows * (np.arange(bands) + 0.5) / bands)
    return _rounded(gains / bands * cosines * 2**DCT_BITS)
