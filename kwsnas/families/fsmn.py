"""The compact feedforward sequential memory network (Zhang and others, 2016)."""

from typing import ClassVar, Literal

from pydantic import Field

from kwsnas.families.family import MAX_BLOCKS, Channels, Family, Stem, along_time, widths
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Taps
from kwsnas.graph.operators import Convolution, Depthwise
from kwsnas.spec.model import Value


class Block(Value):
    """Projects its input, filters each channel along time, and widens the result again."""

    channels: Channels
    """Of its output."""
    projection: Channels
    """The channels that it filters along time."""
    taps: int = Field(8, ge=0, le=32, strict=True)
    """Taps into the past, besides the frame itself."""
    look_ahead: int = Field(0, ge=0, le=8, strict=True)
    """Taps into the future."""
    dilation: int = Field(1, ge=1, le=16, strict=True)
    """The frames from one tap to the next."""


class Fsmn(Family):
    small_space: ClassVar = {
        "convolutions": {"depth": 1, "channels": [9, 24], "stride": [1, 2]},
        "blocks": {
            "depth": [1, 3],
            "channels": [10, 33, 150],
            "projection": [5, 16, 70],
            "taps": [0, 4, 11],
            "look_ahead": [0, 1],
        },
    }

    family: Literal["fsmn"]
    """The compact feedforward sequential memory network."""
    convolutions: tuple[Stem, ...] = Field((), max_length=MAX_BLOCKS)
    """Full convolutions along time, in front of the blocks."""
    blocks: tuple[Block, ...] = Field(min_length=1, max_length=MAX_BLOCKS)
    """Each projects its input, filters it along time, and widens it again."""

    def body(self, front_end: FrontEnd) -> Graph:
        graph = along_time(front_end, self.convolutions)
        for number, block in enumerate(self.blocks, 1):
            projection = Convolution(channels=block.projection, relu=False)
            time = Taps.causal(block.taps + 1 + block.look_ahead, dilation=block.dilation)
            memory = Depthwise(time=time, relu=False, own_tap=block.look_ahead)
            graph = graph.then(f"block{number}_projection", projection)
            graph = graph.then(f"block{number}_memory", memory)
            graph = graph.then(f"block{number}_mix", Convolution(channels=block.channels))
        return graph

    def summary(self) -> str:
        return f"fsmn {widths([block.channels for block in self.blocks])}"
