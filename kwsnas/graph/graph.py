"""A Graph is a chain of operators behind a front end, with its timing."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from kwsnas.graph import gate
from kwsnas.graph.frontend import FrontEnd
from kwsnas.graph.operator import Frame, Operator, Taps
from kwsnas.graph.operators import Convolution, Weighted
from kwsnas.graph.recurrence import Recall
from kwsnas.graph.spelling import Spelling

_LEAST_SETTLING_MS = 1000
_LAYERS_IN_A_LOOP = 3


@dataclass(frozen=True)
class Layer:
    name: str
    operator: Operator
    source: Frame
    skip: int | None = None
    """The earlier layer whose input is added to this one's output, as far as both have channels."""
    skip_source: Frame | None = None

    @cached_property
    def output(self) -> Frame:
        return self.operator.output(self.source)

    @property
    def added(self) -> Frame | None:
        """The skip, unless the operator computes with it."""
        return self.skip_source if self.operator.adds_skip else None

    @property
    def weights(self) -> int:
        """Their count, pruned ones included."""
        return math.prod(self.operator.weight_shape(self.source) or (0,))

    @cached_property
    def weight_bits(self) -> int:
        return self.operator.weight_bits if isinstance(self.operator, Weighted) else 0

    @cached_property
    def bits(self) -> tuple[int, int]:
        """Of the codes that it reads, and of its weights; 0 if it has none."""
        return self.source.bits, self.weight_bits

    @cached_property
    def group_size(self) -> int | None:
        return self.operator.group_size if isinstance(self.operator, Convolution) else None

    @cached_property
    def is_wide(self) -> bool:
        """Whether anything in it has 16 bits, which takes a longer product to rescale."""
        skip_bits = self.added and self.added.bits
        return 16 in (self.source.bits, self.weight_bits, self.output.bits, skip_bits)


@dataclass(frozen=True)
class Graph:
    front_end: FrontEnd
    features: Frame
    layers: tuple[Layer, ...] = ()
    replay: Taps | None = None
    """A window model buffers these frames, and replays them through freshly reset layers."""
    smoothing_steps: int = 1
    energy_gate: bool = False
    """Skips frames in quiet, and delays the rest. Steps are counted here as if it did neither."""
    spelling: Spelling | None = None
    """With a CTC head, the last layer scores units instead of keywords."""

    def then(self, name: str, operator: Operator, skip: int | None = None) -> "Graph":
        if skip is not None and self.replay:
            raise ValueError("a window model cannot have skip connections")
        layers = (*self.layers, Layer(name, operator, self.output))
        if skip is not None:
            last = replace(layers[-1], skip=skip, skip_source=layers[skip].source)
            layers = (*self.layers, last)
        return replace(self, layers=layers)

    def with_operators(self, change: Callable[[Layer], Operator]) -> "Graph":
        """`change` sees each layer with the input that the changes before it have left."""
        layers: list[Layer] = []
        for old in self.layers:
            sources = [
                *(each.source for each in layers),
                layers[-1].output if layers else old.source,
            ]
            added = None if old.skip is None else sources[old.skip]
            layer = Layer(old.name, old.operator, sources[-1], old.skip, added)
            layers.append(replace(layer, operator=change(layer)))
        return replace(self, layers=tuple(layers))

    def with_widths(self, widths: Mapping[str, int]) -> "Graph":
        def resized(layer: Layer) -> Operator:
            if isinstance(layer.operator, Convolution) and layer.name in widths:
                return replace(layer.operator, channels=widths[layer.name])
            return layer.operator

        return self.with_operators(resized)

    @property
    def convolutions(self) -> dict[str, Convolution]:
        return {x.name: x.operator for x in self.layers if isinstance(x.operator, Convolution)}

    @property
    def widths(self) -> dict[str, int]:
        return {name: each.channels for name, each in self.convolutions.items()}

    @property
    def kept_blocks(self) -> dict[str, int]:
        """Of the layers that are pruned."""
        return {name: x.kept_blocks for name, x in self.convolutions.items() if x.kept_blocks}

    @property
    def output(self) -> Frame:
        return self.layers[-1].output if self.layers else self.features

    @property
    def labels(self) -> int:
        """The keywords, `unknown` and `silence`."""
        return len(self.spelling.keywords) + 2 if self.spelling else self.output.channels

    @cached_property
    def stages(self) -> tuple[slice, ...]:
        """Its layers one by one, but those of a recurrent loop together."""
        stages = [slice(0, 0)]
        while (start := stages[-1].stop) < len(self.layers):
            loops = isinstance(self.layers[start].operator, Recall)
            stages.append(slice(start, start + (_LAYERS_IN_A_LOOP if loops else 1)))
        return tuple(stages[1:])

    def stride_between(self, first: int, last: int) -> int:
        """Inputs of layer `first` for each output of layer `last`."""
        return math.prod(layer.operator.time.stride for layer in self.layers[first : last + 1])

    @cached_property
    def step_hops(self) -> int:
        """Front-end frames from one set of scores to the next."""
        return self.replay.stride if self.replay else self.stride_between(0, len(self.layers))

    @property
    def first_step_hops(self) -> int:
        return self.replay.first if self.replay else self.step_hops

    @property
    def reach_hops(self) -> int:
        """How many front-end frames one set of scores depends on."""
        if self.replay:
            return self.replay.count
        return 1 + self._in_hops(lambda operator: operator.reach - 1)

    @cached_property
    def look_ahead_ms(self) -> float:
        """How much audio the scores wait for, after the moment that they stand for."""
        return self._in_hops(lambda operator: operator.look_ahead) * self.front_end.hop_ms

    def _in_hops(self, frames: Callable[[Operator], int]) -> int:
        hops, stride = 0, 1
        for layer in self.layers:
            hops += frames(layer.operator) * stride
            stride *= layer.operator.time.stride
        return hops

    @property
    def waiting_ms(self) -> float:
        """From a sound to the step whose scores hold all of it, at worst."""
        return self.smoothing_steps * self.step_ms + self.look_ahead_ms

    @property
    def step_samples(self) -> int:
        return self.step_hops * self.front_end.hop_samples

    @property
    def delay_samples(self) -> int:
        """How long the energy gate holds each frame back."""
        hops = gate.delay_hops(self.front_end) if self.energy_gate else 0
        return hops * self.front_end.hop_samples

    @property
    def settling_hops(self) -> int:
        """After this many frames of background, no score depends on what came before."""
        least = self.front_end.frames(_LEAST_SETTLING_MS * self.front_end.sample_rate_hz // 1000)
        steps = self.smoothing_steps + (self.spelling.window_steps if self.spelling else 0)
        return max(self.reach_hops, least) + steps * self.step_hops

    @property
    def opening_samples(self) -> int:
        """How long the energy gate is open from a reset, unless the warm-up is longer."""
        if not self.energy_gate:
            return 0
        hops = self.settling_hops * self.front_end.hop_samples
        return self.front_end.window_samples + hops + self.delay_samples

    def sample_of_step(self, step: int) -> int:
        """How many samples after a reset the scores of `step` are made."""
        hops = self.first_step_hops - 1 + step * self.step_hops
        return self.front_end.window_samples + hops * self.front_end.hop_samples

    def steps_within(self, samples: int) -> int:
        return max((samples - self.sample_of_step(0)) // self.step_samples + 1, 0)

    @property
    def step_ms(self) -> float:
        return 1000 * self.step_samples / self.front_end.sample_rate_hz

    @cached_property
    def frames_per_step(self) -> tuple[int, ...]:
        """How many frames enter each layer in a step, and lastly how many leave the graph."""
        counts = [self.replay.count if self.replay else self.step_hops]
        for layer in self.layers:
            counts.append(layer.operator.time.outputs(counts[-1]))
        return tuple(counts)

    @property
    def multiplies_per_step(self) -> int:
        """Counting pruned weights too, as training computes them."""
        return sum(
            layer.weights * layer.output.positions * frames
            for layer, frames in zip(self.layers, self.frames_per_step[1:], strict=True)
        )
