"""The Conformer (Gulati and others, 2020), causal and with a bounded context.

ReLUs take the place of its swishes and gated units.
"""

from typing import ClassVar, Literal

from pydantic import Field

from kwsnas.families.family import MAX_BLOCKS, Family, KernelSize, Stem, along_time
from kwsnas.graph.attention import Attention, LayerNorm
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Operator, Taps
from kwsnas.graph.operators import FIXED_OUTPUT, FIXED_WIDTH, Convolution, Depthwise
from kwsnas.spec.model import Value


class Block(Value):
    feed_forward: int = Field(ge=2, le=2048, strict=True)
    """The width inside each of its two feed-forward modules."""
    heads: int = Field(4, ge=1, le=16, strict=True)
    """Of attention."""
    context: int = Field(16, ge=2, le=128, strict=True)
    """The frames that attention sees, the present one included."""
    kernel: KernelSize = 7
    """The taps of its convolution module."""

    def modules(self, width: int) -> dict[str, dict[str, Operator]]:
        """Each is added to its input. Its norm and its last convolution are left out."""
        size = -(-width // self.heads)
        feed_forward: dict[str, Operator] = {"in": Convolution(channels=self.feed_forward)}
        return {
            "first": feed_forward,
            "attention": {
                "in": Convolution(channels=3 * self.heads * size, relu=False, fixed=FIXED_OUTPUT),
                "heads": Attention(heads=self.heads, context=self.context),
            },
            "convolution": {
                "in": Convolution(channels=width),
                "depthwise": Depthwise(time=Taps.causal(self.kernel)),
            },
            "second": feed_forward,
        }


class Conformer(Family):
    small_space: ClassVar = {
        "convolutions": {"depth": [1, 2], "channels": [6, 13, 24, 40], "stride": 2},
        "blocks": {
            "depth": [1, 1, 2],
            "feed_forward": [9, 32],
            "heads": [1, 2, 3, 5],
            "context": [2, 7, 12, 20],
            "kernel": [3, 6],
        },
    }

    family: Literal["conformer"]
    """The Conformer, causal and with a bounded context."""
    convolutions: tuple[Stem, ...] = Field(min_length=1, max_length=MAX_BLOCKS)
    """The channels of the last are the width of every block."""
    blocks: tuple[Block, ...] = Field(min_length=1, max_length=MAX_BLOCKS)
    """Each has four modules: feed-forward, attention, convolution and feed-forward."""

    def body(self, front_end: FrontEnd) -> Graph:
        graph = along_time(front_end, self.convolutions, FIXED_WIDTH).then("norm", LayerNorm())
        width = graph.output.channels
        back = Convolution(channels=width, relu=False, fixed=FIXED_WIDTH)
        for number, block in enumerate(self.blocks, 1):
            for index, (module, operators) in enumerate(block.modules(width).items()):
                name, skip = f"block{number}_{module}", len(graph.layers)
                if index:  # the first comes straight after a norm
                    graph = graph.then(f"{name}_norm", LayerNorm())
                for part, operator in operators.items():
                    graph = graph.then(f"{name}_{part}", operator)
                graph = graph.then(f"{name}_out", back, skip)
            graph = graph.then(f"block{number}_norm", LayerNorm())
        return graph

    def summary(self) -> str:
        return f"conformer {len(self.blocks)}x{self.convolutions[-1].channels}"
