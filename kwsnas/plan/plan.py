"""A Plan says which C functions run, and where their data lies. Offsets and sizes count words."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from kwsnas.graph.graph import Graph, Layer
from kwsnas.kernels import frontend, gate
from kwsnas.kernels.call import Call
from kwsnas.kernels.layout import words
from kwsnas.plan.tables import SRAM_ALIGNMENT, table_bytes
from kwsnas.spec.cores import Core
from kwsnas.spec.model import Value

FRONT_END = "front end"


class Style(Value):
    """How a Plan trades speed against memory. A study stores it, so that its export is the same."""

    compact: bool = False
    """Kernels are chosen for the least Flash and scratch."""
    in_sram: tuple[str, ...] = ()
    """Layers, or FRONT_END, whose tables are initialised data, which start-up code copies."""


@dataclass(frozen=True)
class Placed:
    call: Call
    region: Literal["state", "scratch"]
    offset: int
    """Of what the call writes. State lasts; scratch lasts one frame, and the front end uses it."""


@dataclass(frozen=True)
class LayerPlan:
    layer: Layer
    history: Placed | None
    sums: tuple[Placed, ...]
    rescale: Placed
    skip_offset: int | None
    state_offset: int | None
    """For the calls that take one."""

    @property
    def steps(self) -> tuple[Placed, ...]:
        return (*([self.history] if self.history else []), *self.sums, self.rescale)

    @property
    def sums_and_sources(self) -> Iterator[tuple[Placed, Placed | None]]:
        """With the step whose output each reads; None for the layer's input."""
        source = latest = None
        for step in self.sums:
            if not step.call.is_further_part:
                source, latest = latest, step
            yield step, source

    @property
    def state_words(self) -> int:
        own = sum(step.call.state_words for step in self.sums)
        return own + sum(step.call.writes_words for step in self.steps if step.region == "state")

    @cached_property
    def tables(self) -> list[tuple[Call, int]]:
        """Each call that has any, with their bytes."""
        return [(s.call, size) for s in (*self.sums, self.rescale) if (size := table_bytes(s.call))]

    @property
    def table_bytes(self) -> int:
        return sum(size for _, size in self.tables)


@dataclass(frozen=True)
class Plan:
    graph: Graph
    core: Core
    style: Style
    replay: Placed | None
    layers: tuple[LayerPlan, ...]
    state_words: int
    scratch_words: int

    @cached_property
    def calls(self) -> tuple[Call, ...]:
        steps = [self.replay, *(step for layer in self.layers for step in layer.steps)]
        return tuple(step.call for step in steps if step)

    @property
    def histories(self) -> tuple[Placed, ...]:
        """Those of the layers; the replay buffer is not among them."""
        return tuple(layer.history for layer in self.layers if layer.history)

    @property
    def flushes(self) -> tuple[tuple[int, int], ...]:
        """The layers that a window model feeds with padding after the last frame, and how often."""
        counts = (layer.operator.time.after for layer in self.graph.layers)
        return tuple((index, count) for index, count in enumerate(counts) if count)

    @cached_property
    def sram_table_bytes(self) -> int:
        """With the padding after them."""
        size = sum(
            each.table_bytes for each in self.layers if each.layer.name in self.style.in_sram
        )
        if FRONT_END in self.style.in_sram:
            size += frontend.sram_table_bytes(self.graph.front_end)
        return size + -size % SRAM_ALIGNMENT

    @property
    def gate_bytes(self) -> int:
        return gate.state_bytes(self.graph.front_end) if self.graph.energy_gate else 0

    @property
    def front_end_words(self) -> int:
        """The energy gate's state lies within the front end's."""
        return words(frontend.state_bytes(self.graph.front_end) + self.gate_bytes)

    @property
    def detector_halfwords(self) -> int:
        """Two counters, then the earlier scores that are smoothed over, or a decoder's state."""
        if spelling := self.graph.spelling:
            return 2 + self.graph.output.channels + 2 * spelling.places
        return 2 + (self.graph.smoothing_steps - 1) * self.graph.output.channels
