"""LSTMs and GRUs, behind any number of convolutions."""

import math
from typing import ClassVar, Literal

from pydantic import Field

from kwsnas.families.family import MAX_BLOCKS, Channels, Family, Stem, along_time, widths
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.graph import Graph
from kwsnas.graph.operators import FIXED_WIDTH, Convolution
from kwsnas.graph.recurrence import GATE_LIMIT, Cell, Gru, Lstm, Recall
from kwsnas.spec.model import Value

_CELLS: dict[str, type[Cell]] = {"lstm": Lstm, "gru": Gru}


class Block(Value):
    channels: Channels
    """Its units."""


class Recurrent(Family):
    small_space: ClassVar = {
        "convolutions": {"depth": [0, 1, 2], "channels": [6, 21], "stride": [1, 2]},
        "blocks": {"depth": [1, 2], "channels": [3, 8, 13, 22, 40]},
    }

    family: Literal["lstm", "gru"]
    """Recurrent layers, behind any number of convolutions."""
    convolutions: tuple[Stem, ...] = Field((), max_length=MAX_BLOCKS)
    """Full convolutions along time, in front of the blocks."""
    blocks: tuple[Block, ...] = Field(min_length=1, max_length=MAX_BLOCKS)
    """Each is one recurrent layer."""

    def body(self, front_end: FrontEnd) -> Graph:
        graph, kind = along_time(front_end, self.convolutions), _CELLS[self.family]
        steps = self.reach_hops(front_end) / graph.step_hops
        cell = kind(leak_bits=max(math.floor(math.log2(steps)), 1))
        for number, block in enumerate(self.blocks, 1):
            gates = Convolution(
                channels=kind.gates * block.channels,
                relu=False,
                output_limit=GATE_LIMIT,
                fixed=FIXED_WIDTH,
            )
            graph = graph.then(f"block{number}_input", gates)
            own_share, recall = len(graph.layers), Recall(units=block.channels, states=kind.states)
            graph = graph.then(f"block{number}_recall", recall)
            graph = graph.then(f"block{number}_recurrent", gates)
            graph = graph.then(f"block{number}_cell", cell, skip=own_share)
        return graph

    def summary(self) -> str:
        return f"{self.family} {widths([block.channels for block in self.blocks])}"
