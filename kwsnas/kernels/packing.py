"""Weights as the words that the kernels read. Words are little-endian, and so are nibbles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

NIBBLE_OFFSET = 8
"""Makes a 4-bit weight unsigned."""

Weights = NDArray[np.signedinteger[Any]]


def as_bytes(values: NDArray[Any], bits: int) -> NDArray[np.uint8]:
    """The low `bits` of each value, in order."""
    flat = values.ravel()
    if bits == 4:
        flat = flat[0::2] & 15 | flat[1::2].astype(np.int64) << 4
    return flat.astype("<u2" if bits == 16 else np.uint8).view(np.uint8)


def as_words(values: NDArray[Any], bits: int = 8) -> NDArray[np.uint32]:
    return as_bytes(values, bits).view("<u4")


def summed_pairs(weights: Weights, bits: int) -> NDArray[np.int64]:
    """Every two outputs as one signed number, which holds the second times 2 to the `bits`.

    Its low bits, read as signed, are the first. The whole of it needs no unpacking.
    """
    return weights[0::2] + (weights[1::2].astype(np.int64) << bits)


def padded(values: NDArray[Any], lengths: dict[int, int]) -> NDArray[Any]:
    """Fills the given axes with zeros, up to the given lengths."""
    extra = [(0, lengths.get(axis, size) - size) for axis, size in enumerate(values.shape)]
    return np.pad(values, extra)
