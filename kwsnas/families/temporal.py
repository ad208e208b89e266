"""Causal networks along time, which treat the features of a frame as channels."""

from typing import ClassVar, Literal

from pydantic import Field

from kwsnas.families.family import (
    MAX_BLOCKS,
    Channels,
    Family,
    KernelSize,
    Stem,
    Stride,
    along_time,
    widths,
)
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Taps
from kwsnas.graph.operators import Convolution, Depthwise
from kwsnas.spec.model import Value


class Block(Value):
    """A depthwise convolution along time, then a 1x1 convolution."""

    channels: Channels
    """Of its output."""
    kernel: KernelSize = 7
    """Taps along time."""
    stride: Stride = 1
    """Frames in for each frame out."""
    dilation: int = Field(1, ge=1, le=16, strict=True)
    """The frames from one tap to the next."""
    residual: bool = True
    """Adds the block's input to the channels that both have."""


class Temporal(Family):
    small_space: ClassVar = {
        "stem": {"channels": [5, 18], "stride": [1, 2]},
        "blocks": {"depth": [1, 3], "channels": [7, 20], "stride": [1, 2], "dilation": [1, 3]},
    }

    family: Literal["temporal"]
    """Causal convolutions along time, with a frame's features as channels."""
    stem: Stem
    """A full convolution along time."""
    blocks: tuple[Block, ...] = Field(min_length=1, max_length=MAX_BLOCKS)
    """Each is a depthwise convolution along time, then a 1x1 convolution."""

    def body(self, front_end: FrontEnd) -> Graph:
        graph = along_time(front_end, [self.stem])
        for number, block in enumerate(self.blocks, 1):
            skip = len(graph.layers) if block.residual else None
            time = Taps.causal(block.kernel, block.stride, block.dilation)
            graph = graph.then(f"block{number}_depthwise", Depthwise(time=time, relu=False))
            graph = graph.then(f"block{number}_mix", Convolution(channels=block.channels), skip)
        return graph

    def summary(self) -> str:
        return f"temporal {widths([block.channels for block in self.blocks])}"
