"""A network as TFLite describes it: tensors, and the operations between them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

CODE_OFFSET = 128
"""An int8 value is a code less this."""


class Kind(NamedTuple):
    """A built-in operator, by the names of TFLite's schema and of TFLite Micro's op resolver."""

    name: str
    version: int
    """The first that takes int8."""
    options: str
    resolver_method: str


ADD = Kind("ADD", 2, "AddOptions", "AddAdd")
CONCATENATION = Kind("CONCATENATION", 2, "ConcatenationOptions", "AddConcatenation")
CONV_2D = Kind("CONV_2D", 3, "Conv2DOptions", "AddConv2D")
DEPTHWISE_CONV_2D = Kind("DEPTHWISE_CONV_2D", 3, "DepthwiseConv2DOptions", "AddDepthwiseConv2D")
PAD = Kind("PAD", 2, "PadOptions", "AddPad")
STRIDED_SLICE = Kind("STRIDED_SLICE", 2, "StridedSliceOptions", "AddStridedSlice")


@dataclass(frozen=True, eq=False)
class Tensor:
    """Without `values`, it is an int8 activation of [1, frames, positions, channels]."""

    name: str
    shape: tuple[int, ...]
    scales: tuple[float, ...] = ()
    """One, or one for each index of `scaled_axis`. A list of indices has none."""
    zero_point: int = 0
    scaled_axis: int = 0
    values: NDArray[Any] | None = None

    @property
    def size(self) -> int:
        return int(np.prod(self.shape))


@dataclass(frozen=True)
class Operation:
    kind: Kind
    inputs: tuple[Tensor, ...]
    output: Tensor
    options: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Network:
    """One step. Every output but the first is the same input's value at the next step."""

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    operations: tuple[Operation, ...]

    @property
    def states(self) -> tuple[Tensor, ...]:
        return self.inputs[1:]

    @property
    def tensors(self) -> list[Tensor]:
        used = (each for step in self.operations for each in (*step.inputs, step.output))
        return list(dict.fromkeys((*self.inputs, *used)))

    @property
    def kinds(self) -> list[Kind]:
        return sorted({operation.kind for operation in self.operations})
