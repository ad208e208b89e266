"""From kwsnas's multipliers and biases to TFLite's, which adds the bias before it scales."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters
from kwsnas.graph.scaling import weight_rows

_LARGEST_WEIGHT = 127
_LARGEST_BIAS = 2**30
_GAIN_OF_A_CONSTANT = 2.0**-8

_COMMON_CODES = 32
_LARGEST_TILTED_GAIN = 1 / 64
# In steps of the sum: at a common code, and at every code. The least change comes first.
_TILTS = np.array(sorted(range(-12, 13), key=abs)) / 8
_NUDGES = np.array([0, -1, 1, -2])

_Floats = NDArray[np.float64]


class Affine(NamedTuple):
    """By channel, `gains * sum + offsets + skip_gain * skip`, with every code less its zero."""

    gains: _Floats
    offsets: _Floats
    skip_gain: float

    @classmethod
    def of(cls, layer: Layer, parameters: Parameters) -> "Affine":
        """Undoes `integer_parameters`."""
        unit, channels = 2.0 ** parameters["shift"].item(), layer.output.channels
        gains = np.broadcast_to(parameters["multipliers"] / unit, channels)
        zeros = gains * weight_rows(layer, parameters).sum(axis=1) * layer.source.zero
        offsets = parameters["biases"] / unit + zeros - layer.output.zero - 0.5
        if not layer.added:
            return cls(gains, offsets, 0.0)
        # TFLite has no scale of zero.
        skip_gain = max(parameters["skip_multiplier"].item(), 2.0**-8) / unit
        offsets[: layer.added.channels] += skip_gain * layer.added.zero
        return cls(gains, offsets, skip_gain)


class Filter(NamedTuple):
    weights: NDArray[np.int8]
    """[outputs, time taps, frequency taps, inputs]"""
    biases: NDArray[np.int32]
    gains: _Floats
    """Output steps for a sum of 1."""


def filter_of(layer: Layer, parameters: Parameters, affine: Affine) -> Filter:
    """A mean is a depthwise filter of equal weights.

    A bias is a whole number of the sum's steps. To make those fine, each channel's weights are
    multiplied by the largest whole number that int8 has room for.
    """
    time, frequency = layer.operator.time, layer.operator.frequency
    ones = np.ones((layer.output.channels, time.count, frequency.count, 1))
    weights = parameters.get("weights", ones) * (affine.gains > 0).reshape(-1, 1, 1, 1)
    largest = np.abs(weights.astype(np.int64)).max(axis=(1, 2, 3))
    gains = np.where(largest > 0, affine.gains, _GAIN_OF_A_CONSTANT)
    room = _LARGEST_BIAS * gains // np.maximum(np.abs(affine.offsets), 1)
    factors = np.minimum(_LARGEST_WEIGHT // np.maximum(largest, 1), room).clip(min=1)
    gains = gains / factors
    biases = np.rint(affine.offsets / gains)
    if not layer.added:  # a skip's branch has steps of its own
        codes = np.arange(1, layer.output.highest + 1) - layer.output.zero
        fits = (_fitted(codes, *channel) for channel in zip(gains, affine.offsets, strict=True))
        gains, biases = np.array(list(fits)).T
    scaled = weights * factors.reshape(-1, 1, 1, 1)
    return Filter(scaled.astype(np.int8), biases.astype(np.int32), gains)


def _fitted(codes: NDArray[np.int64], gain: float, offset: float) -> tuple[float, float]:
    """The nearby gain and bias with which TFLite's kernels reach each code at our own sums.

    They round twice: to a finer step, then away from zero. Codes near zero, the commonest, count
    most. One code that differs changes many in the layers after it.
    """
    gains = gain * (1 + _TILTS[:, None] * min(gain, _LARGEST_TILTED_GAIN) / _COMMON_CODES)
    _, exponents = np.frexp(gains)
    early = np.sign(codes - 0.5) * np.ldexp(0.5, exponents) * (exponents < 0)
    gaps = np.ceil((codes - 0.5 - early) / gains) - np.ceil((codes - 0.5 - offset) / gain)
    biases = np.rint(offset / gain) + _NUDGES
    rarities = 1 + np.square(codes / _COMMON_CODES)
    # In whole numbers, so that every machine picks the same.
    misses = np.abs(gaps - biases[:, None, None]) @ np.ceil(1024 / np.square(rarities))
    nudge, tilt = np.unravel_index(misses.argmin(), misses.shape)
    return gains[tilt].item(), biases[nudge].item()
