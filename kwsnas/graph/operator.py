"""What every operator is: frames of unsigned codes in, frames of unsigned codes out."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

SIGNED_ZERO = 128
HIGHEST_CODE = {8: 255, 16: 32767}
"""By bits. A wide code leaves its top bit clear, since the DSP instructions read it as signed."""
WIDE_PRODUCT_SHIFT = 16

Codes = NDArray[np.uint8 | np.uint16]
Sums = NDArray[np.int64]
Parameters = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Frame:
    """One time step of a tensor: `positions` along frequency, each with `channels` codes."""

    positions: int
    channels: int
    zero: int
    """The code that stands for 0.0, and so for padding."""
    bits: int = 8

    @classmethod
    def signed(cls, positions: int, channels: int, bits: int) -> "Frame":
        return cls(positions, channels, (HIGHEST_CODE[bits] + 1) // 2, bits)

    @property
    def highest(self) -> int:
        return HIGHEST_CODE[self.bits]

    @property
    def dtype(self) -> type[np.uint8 | np.uint16]:
        return np.uint8 if self.bits == 8 else np.uint16

    def widened(self, codes: Codes) -> Sums:
        """With 15 bits, whether they had 8 or 15."""
        return codes.astype(np.int64) << (7 if self.bits == 8 else 0)


@dataclass(frozen=True)
class Taps:
    """Which inputs along one axis make an output. `before` and `after` count padding."""

    count: int = 1
    stride: int = 1
    dilation: int = 1
    before: int = 0
    after: int = 0

    @classmethod
    def causal(cls, count: int, stride: int = 1, dilation: int = 1) -> "Taps":
        """An output after every `stride` inputs, from the latest ones."""
        return cls(count, stride, dilation, before=(count - 1) * dilation + 1 - stride)

    @classmethod
    def same(cls, count: int, stride: int, length: int) -> "Taps":
        """Padded at both ends, so that `length` inputs give `length / stride` outputs."""
        padding = max((-(-length // stride) - 1) * stride + count - length, 0)
        return cls(count, stride, before=padding // 2, after=padding - padding // 2)

    @property
    def extent(self) -> int:
        return (self.count - 1) * self.dilation + 1

    @property
    def first(self) -> int:
        """How many inputs the first output needs."""
        return self.extent - self.before

    def outputs(self, inputs: int) -> int:
        return max((inputs + self.after - self.first) // self.stride + 1, 0)

    def gather(self, codes: Codes, axis: int, zero: int) -> Codes:
        """Replaces `axis` with two: the outputs, and the taps of each."""
        length = codes.shape[axis]
        starts = np.arange(self.outputs(length)) * self.stride - self.before
        indices = starts[:, None] + np.arange(self.count) * self.dilation
        widths = [(0, int(each == axis)) for each in range(codes.ndim)]
        padded = np.pad(codes, widths, constant_values=zero)
        return padded.take(np.where((indices >= 0) & (indices < length), indices, length), axis)


@dataclass(frozen=True, kw_only=True)
class Operator(ABC):
    """Makes a sum for each output, then scales it back to a code."""

    sum_limit: ClassVar[int | None] = None
    """Of either sign, where its sums are no weighted total of codes. 0 then stands for 0.0."""
    adds_skip: ClassVar[bool] = True
    """Or else it computes with it."""

    time: Taps = Taps()
    frequency: Taps = Taps()
    output_limit: float | None = None
    """The real value at either end of its signed codes, unless training is to choose it."""

    @abstractmethod
    def output(self, source: Frame) -> Frame: ...

    def weight_shape(self, source: Frame) -> tuple[int, int, int, int] | None:
        """Outputs, time taps, frequency taps and inputs; None if there are no weights."""
        return None

    @property
    def reach(self) -> int:
        """How many frames an output rests on."""
        return self.time.extent

    @property
    def look_ahead(self) -> int:
        """How many of those come after the frame that the output stands for."""
        return 0

    def largest_product(self, source: Frame, parameters: Parameters) -> int:
        """On the way to its sums, of those that depend on training."""
        return 0

    def rescaled(
        self, sums: Sums, source: Frame, parameters: Parameters, skip: Codes | None = None
    ) -> Codes:
        scaled = sums * parameters["multipliers"]
        if "lift" in parameters:  # a wide layer's products have 48 bits, of which the top 32 stay
            scaled = (scaled << parameters["lift"]) >> WIDE_PRODUCT_SHIFT
        scaled = scaled + parameters["biases"]
        if skip is not None:
            shared = min(skip.shape[-1], scaled.shape[-1])
            added = skip[..., :shared].astype(np.int64) * parameters["skip_multiplier"]
            scaled[..., :shared] += added
        output = self.output(source)
        result: Codes = (scaled >> parameters["shift"]).clip(0, output.highest).astype(output.dtype)
        return result


@dataclass(frozen=True, kw_only=True)
class FeedForward(Operator):
    """Its outputs follow from its inputs alone."""

    @abstractmethod
    def sums(self, codes: Codes, source: Frame, parameters: Parameters) -> Sums:
        """Defines the operator, on a whole stream of [frames, positions, channels]."""

    def patches(self, codes: Codes, source: Frame) -> Sums:
        """[frames, time taps, positions, frequency taps, channels]"""
        along_frequency = self.frequency.gather(codes, 1, source.zero)
        return self.time.gather(along_frequency, 0, source.zero).astype(np.int64)

    def reference(
        self, codes: Codes, source: Frame, parameters: Parameters, skip: Codes | None = None
    ) -> Codes:
        return self.rescaled(self.sums(codes, source, parameters), source, parameters, skip)
