"""The operators whose sums are weighted totals of codes."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.operator import Codes, FeedForward, Frame, Parameters, Sums

Granularity = Literal["per_tensor", "per_channel", "group_32", "group_64", "group_128", "group_256"]
Pattern = Literal["input_blocks", "output_blocks", "singles"]

GROUP_SIZES = {"group_32": 32, "group_64": 64, "group_128": 128, "group_256": 256}
GROUP_SCALE_SHIFT = 5
"""A group's scale is a whole number of 32nds of its channel's, from 1 to 32."""
LANES = 4
"""Channels are handled, and so padded, in fours: one word of byte codes."""
BLOCK_SHAPES = {"input_blocks": (1, LANES), "output_blocks": (LANES, 1), "singles": (1, 1)}
"""The outputs and inputs that are pruned together."""
KEPT_IN_STEPS_OF = {"input_blocks": 1, "output_blocks": 2, "singles": 2}
"""A kernel reads this many blocks at once, and would pad any other count."""
FIXED_WIDTH = frozenset({"channels"})
FIXED_OUTPUT = frozenset({"channels", "activations"})
_MOST_INDICES = 256


@dataclass(frozen=True, kw_only=True)
class Weighted(FeedForward):
    relu: bool = True
    granularity: Granularity = "per_channel"
    """Groups are for convolutions on byte codes, with weights of up to 8 bits."""
    weight_bits: int = 8
    output_bits: int = 8
    fixed: frozenset[str] = frozenset()
    """What the layers after it rely on, so that compression leaves it: channels, activations."""

    @property
    def largest_weight(self) -> int:
        """Of either sign: kernels rely on the lowest value, such as -128, not occurring."""
        return (1 << self.weight_bits - 1) - 1

    @property
    def weight_dtype(self) -> type[np.int8 | np.int16]:
        return np.int8 if self.weight_bits <= 8 else np.int16

    def _output(self, source: Frame, channels: int) -> Frame:
        signed = Frame.signed(self.frequency.outputs(source.positions), channels, self.output_bits)
        # Codes cannot go below 0, so a ReLU is only a choice of zero.
        return replace(signed, zero=0) if self.relu else signed


@dataclass(frozen=True, kw_only=True)
class Convolution(Weighted):
    channels: int
    pattern: Pattern = "input_blocks"
    kept_blocks: int | None = None
    """How many of its `blocks` each output keeps; None is dense."""

    def output(self, source: Frame) -> Frame:
        return self._output(source, self.channels)

    def weight_shape(self, source: Frame) -> tuple[int, int, int, int]:
        return self.channels, self.time.count, self.frequency.count, source.channels

    def blocks(self, source: Frame) -> int:
        _, inputs = BLOCK_SHAPES[self.pattern]
        return self.time.count * self.frequency.count * -(-source.channels // inputs)

    def has_sparse_form(self, source: Frame) -> bool:
        """Whether its kept blocks can be stored alone, each with an index of one byte."""
        inputs = (
            self.time.count * self.frequency.count * (source.channels + -source.channels % LANES)
        )
        return (
            source.bits == 8
            and source.channels >= LANES
            and self.weight_bits in ((4, 8) if self.pattern == "output_blocks" else (8,))
            and not self.group_size
            and inputs <= _MOST_INDICES * BLOCK_SHAPES[self.pattern][1]
        )

    @property
    def group_size(self) -> int | None:
        return GROUP_SIZES.get(self.granularity)

    def groups(self, channels: int) -> NDArray[np.intp]:
        """[time taps, frequency taps, channels]: each weight's group. Padding fills groups too."""
        assert self.group_size
        taps = np.arange(self.time.count * self.frequency.count).reshape(self.time.count, -1, 1)
        return (taps * (channels + -channels % LANES) + np.arange(channels)) // self.group_size

    def scaled_weights(self, parameters: Parameters) -> Sums:
        """Each times its group's scale, if there are groups."""
        weights = parameters["weights"].astype(np.int64)
        if self.group_size:
            weights *= parameters["group_scales"][:, self.groups(weights.shape[-1])]
        return weights

    def sums(self, codes: Codes, source: Frame, parameters: Parameters) -> Sums:
        patches = self.patches(codes, source)
        sums = np.tensordot(patches, self.scaled_weights(parameters), axes=((1, 3, 4), (1, 2, 3)))
        return sums >> GROUP_SCALE_SHIFT if self.group_size else sums


@dataclass(frozen=True, kw_only=True)
class Depthwise(Weighted):
    own_tap: int | None = None
    """Training starts by passing on the input that lies this many taps before the latest."""

    @property
    def look_ahead(self) -> int:
        return (self.own_tap or 0) * self.time.dilation

    def output(self, source: Frame) -> Frame:
        return self._output(source, source.channels)

    def weight_shape(self, source: Frame) -> tuple[int, int, int, int]:
        return source.channels, self.time.count, self.frequency.count, 1

    def sums(self, codes: Codes, source: Frame, parameters: Parameters) -> Sums:
        weights = parameters["weights"][..., 0].astype(np.int64)
        sums: Sums = np.einsum("ntpfc,ctf->npc", self.patches(codes, source), weights)
        return sums


@dataclass(frozen=True, kw_only=True)
class Mean(FeedForward):
    """Over its time taps and all positions: `frequency` must span the whole frame."""

    def output(self, source: Frame) -> Frame:
        return Frame(1, source.channels, source.zero, source.bits)

    def sums(self, codes: Codes, source: Frame, parameters: Parameters) -> Sums:
        sums: Sums = self.patches(codes, source).sum(axis=(1, 3))
        return sums


@dataclass(frozen=True, kw_only=True)
class Spread(FeedForward):
    """Repeats one position along frequency, to be added to a skip. It ends in a ReLU."""

    positions: int

    def output(self, source: Frame) -> Frame:
        return Frame(self.positions, source.channels, 0, source.bits)

    def sums(self, codes: Codes, source: Frame, parameters: Parameters) -> Sums:
        return codes.astype(np.int64).repeat(self.positions, axis=1)
