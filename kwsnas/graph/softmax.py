"""The integer softmax, which the detector and attention share."""

import math

import numpy as np
from numpy.typing import NDArray

CODES_PER_DOUBLING = 8
LOGIT_STEP = math.log(2) / CODES_PER_DOUBLING
"""The fixed scale of logits: with it, a table of only eight entries is needed."""

_HALVINGS = np.array([32768, 30048, 27554, 25268, 23170, 21247, 19484, 17867])
_FURTHEST_BELOW = 255


def softmax(logits: NDArray[np.int64]) -> NDArray[np.int64]:
    """Along the last axis, from 0 to 32767."""
    below_top = np.minimum(logits.max(axis=-1, keepdims=True) - logits, _FURTHEST_BELOW)
    powers = _HALVINGS[below_top % CODES_PER_DOUBLING] >> (below_top // CODES_PER_DOUBLING)
    reciprocals = (2**31 - 1) // powers.sum(axis=-1, keepdims=True)
    shares: NDArray[np.int64] = (powers * reciprocals) >> 16
    return shares
