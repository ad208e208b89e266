"""The operators that a Conformer needs besides convolutions. Their frames have one position."""

import math
from dataclasses import dataclass

import numpy as np

from kwsnas.graph.operator import SIGNED_ZERO, Codes, FeedForward, Frame, Parameters, Sums, Taps
from kwsnas.graph.softmax import softmax

NORM_SUM_STEP = 2.0**-11
"""In standard deviations."""
ATTENTION_SUM_STEP = 2.0**-8
"""In steps of its input."""

_LEAST_VARIANCE = 16  # that of a quarter of a byte code, and more than the shifts drop
_LARGEST_SCORE_PRODUCT = 2**30


@dataclass(frozen=True, kw_only=True)
class LayerNorm(FeedForward):
    """Over up to 512 channels. The weights after it take the place of a gain and an offset."""

    sum_limit = 2**16

    def output(self, source: Frame) -> Frame:
        return Frame.signed(1, source.channels, source.bits)

    def sums(self, codes: Codes, source: Frame, parameters: Parameters) -> Sums:
        values, count = source.widened(codes), source.channels
        centred = values - values.sum(axis=-1, keepdims=True) // count
        variance = 8 * (centred**2 >> 9).sum(axis=-1, keepdims=True) // count + _LEAST_VARIANCE
        two_deviations = np.sqrt(variance << 8).astype(np.int64)
        sums: Sums = centred * (2**26 // two_deviations) >> 14
        return sums


@dataclass(frozen=True, kw_only=True)
class Attention(FeedForward):
    """Over the latest `context` frames, with a learned bias for each head and age.

    Its input has byte codes: for each head a query, a key and a value. Before the first frame,
    keys and values are zero.
    """

    sum_limit = 2**15

    heads: int
    context: int

    @property
    def reach(self) -> int:
        return self.context

    def head_size(self, source: Frame) -> int:
        return source.channels // (3 * self.heads)

    def output(self, source: Frame) -> Frame:
        return Frame.signed(1, source.channels // 3, source.bits)

    def score_scale(self, source: Frame, gain: float) -> Parameters:
        """The most precise integers for a `gain` from the product of codes to logits."""
        most = min(_LARGEST_SCORE_PRODUCT // self._largest_score(source), 2**16 - 1)
        shift = int(np.clip(math.log2(most / gain), 1, 30))
        multiplier = min(round(gain * 2**shift), most)
        return {
            "score_multiplier": np.array([multiplier], np.uint16),
            "score_shift": np.array([shift], np.uint8),
        }

    def largest_product(self, source: Frame, parameters: Parameters) -> int:
        product = self._largest_score(source) * int(parameters["score_multiplier"].item())
        return product + (1 << int(parameters["score_shift"].item()) - 1)

    def sums(self, codes: Codes, source: Frame, parameters: Parameters) -> Sums:
        recent = Taps.causal(self.context).gather(codes, 0, SIGNED_ZERO).astype(np.int64)
        shape = len(codes), self.context, self.heads, 3, self.head_size(source)
        queries, keys, values = np.moveaxis(recent.reshape(shape) - SIGNED_ZERO, 3, 0)
        scores = np.einsum("nhd,nthd->nht", queries[:, -1], keys) * parameters["score_multiplier"]
        shift = parameters["score_shift"].item()
        shares = softmax((scores + (1 << shift - 1) >> shift) + parameters["age_biases"])
        sums: Sums = np.einsum("nht,nthd->nhd", shares, values) >> 7
        return sums.reshape(len(codes), 1, source.channels // 3)

    def _largest_score(self, source: Frame) -> int:
        return SIGNED_ZERO**2 * self.head_size(source)
