"""Recurrent layers. A loop has three: a Recall, a convolution of what that gives, and a Cell.

The cell also reads the Recall's input, which is the frame's own share of the gates. So both
matrices are plain convolutions, with every kernel, bit width and sparsity that those have.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kwsnas.graph.operator import Frame, Operator, Sums

GATE_LIMIT = 8.0
"""Of each share of a gate, which makes a wide code Q11."""
GATE_ZERO = 16384
MEMORY_LIMIT = 8.0
"""Of an LSTM's memory, which is Q12."""
OUTPUT_SUM_STEP = 2.0**-15
KEEPING_BIAS = 1.0
"""Added to the gate that keeps the state, so that an untrained cell remembers."""

_ONE = 32768
_SEGMENT_BITS = 8
SIGMOID_TABLE = np.rint(_ONE / (1 + np.exp(-np.linspace(0, GATE_LIMIT, 65)))).astype(np.int64)


def sigmoid(values: Sums) -> Sums:
    """Q11 to Q15, along straight lines between the table's entries."""
    segments, within = np.divmod(np.abs(values).clip(max=GATE_ZERO - 1), 1 << _SEGMENT_BITS)
    low, high = SIGMOID_TABLE[segments], SIGMOID_TABLE[segments + 1]
    upper = low + ((high - low) * within >> _SEGMENT_BITS)
    shares: Sums = np.where(values < 0, _ONE - upper, upper)
    return shares


def tanh_of_half(values: Sums) -> Sums:
    return 2 * sigmoid(values) - _ONE


def shrunk(values: Sums, bits: int = 15) -> Sums:
    """Rounds towards zero: what decays then reaches its goal, where rounding would stall."""
    result: Sums = np.sign(values) * (np.abs(values) >> bits)
    return result


@dataclass(frozen=True, kw_only=True)
class Recall(Operator):
    """The output that the Cell after it gave one frame ago. It owns the loop's state."""

    sum_limit = _ONE

    units: int
    states: int
    """Halfwords for each unit, of which the output is the first."""
    output_limit: float | None = 1.0

    def output(self, source: Frame) -> Frame:
        return Frame.signed(1, self.units, source.bits)


@dataclass(frozen=True, kw_only=True)
class Cell(Operator):
    """The gates of each unit lie together."""

    sum_limit = _ONE
    adds_skip = False
    gates: ClassVar[int]
    states: ClassVar[int]

    leak_bits: int
    """At each frame it loses at least 2 to the minus this of its state, so that none piles up."""

    @property
    def reach(self) -> int:
        return 1 << self.leak_bits

    def output(self, source: Frame) -> Frame:
        return Frame.signed(1, source.channels // self.gates, source.bits)

    @abstractmethod
    def advanced(self, state: Sums, own: Sums, recalled: Sums) -> Sums:
        """The next [states, units], from the two shares of [gates, units] in Q11."""

    def _kept(self, gate: Sums) -> Sums:
        share = sigmoid(gate + int(KEEPING_BIAS / GATE_LIMIT * GATE_ZERO))
        return share - (share >> self.leak_bits)


@dataclass(frozen=True, kw_only=True)
class Lstm(Cell):
    gates, states = 4, 2

    def advanced(self, state: Sums, own: Sums, recalled: Sums) -> Sums:
        keep, admit, news, show = own + recalled
        memory = shrunk(self._kept(keep) * state[1])
        memory += shrunk(sigmoid(admit) * tanh_of_half(2 * news), 18)
        memory = memory.clip(1 - _ONE, _ONE - 1)
        return np.stack([shrunk(sigmoid(show) * tanh_of_half(memory)), memory])


@dataclass(frozen=True, kw_only=True)
class Gru(Cell):
    gates, states = 3, 1

    def advanced(self, state: Sums, own: Sums, recalled: Sums) -> Sums:
        keep, heed, _ = own + recalled
        news = tanh_of_half(2 * (own[2] + shrunk(sigmoid(heed) * recalled[2])))
        result: Sums = news + shrunk(self._kept(keep) * (state - news))
        return result
