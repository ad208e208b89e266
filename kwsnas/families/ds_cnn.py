"""The two-dimensional depthwise-separable CNN, streamed or run on a window."""

from typing import Any, ClassVar, Literal

from pydantic import Field

from kwsnas.families.family import MAX_BLOCKS, Channels, Family, KernelSize, Stride, widths
from kwsnas.graph.frontend import FEATURE_ZERO, FrontEnd
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Frame, Taps
from kwsnas.graph.operators import Convolution, Depthwise
from kwsnas.spec.model import Value


class Stage(Value):
    channels: Channels
    """Of its output."""
    time_kernel: KernelSize = 3
    """Taps along time."""
    band_kernel: KernelSize = 3
    """Taps along frequency."""
    time_stride: Stride = 1
    """Frames in for each frame out."""
    band_stride: Stride = 1
    """Bands in for each band out."""

    def taps(self, graph: Graph) -> dict[str, Any]:
        if graph.replay:
            time = Taps.same(self.time_kernel, self.time_stride, graph.frames_per_step[-1])
        else:
            time = Taps.causal(self.time_kernel, self.time_stride)
        frequency = Taps.same(self.band_kernel, self.band_stride, graph.output.positions)
        return {"time": time, "frequency": frequency}


class DsCnn(Family):
    small_space: ClassVar = {
        "stem": {"channels": [5, 12], "time_stride": 2, "band_stride": [2, 3]},
        "blocks": {"depth": [1, 2], "channels": [7, 16], "band_stride": [1, 2]},
    }

    family: Literal["ds_cnn"]
    """Convolutions over time and frequency."""
    window_every_ms: float | None = Field(None, ge=10, le=1000)
    """How often the whole reach is computed afresh; None streams, computing each frame once."""
    stem: Stage
    """A full convolution."""
    blocks: tuple[Stage, ...] = Field(min_length=1, max_length=MAX_BLOCKS)
    """Each is a depthwise convolution, then a 1x1 convolution."""

    def body(self, front_end: FrontEnd) -> Graph:
        replay = None
        if self.window_every_ms:
            every = max(round(self.window_every_ms / front_end.hop_ms), 1)
            replay = Taps(self.reach_hops(front_end), stride=every)
        graph = Graph(front_end, Frame(front_end.features, 1, FEATURE_ZERO), replay=replay)
        stem = Convolution(channels=self.stem.channels, **self.stem.taps(graph))
        graph = graph.then("stem", stem)
        for number, block in enumerate(self.blocks, 1):
            graph = graph.then(f"block{number}_depthwise", Depthwise(**block.taps(graph)))
            graph = graph.then(f"block{number}_mix", Convolution(channels=block.channels))
        return graph

    def summary(self) -> str:
        mode = "window" if self.window_every_ms else "streamed"
        return f"ds_cnn {mode} {widths([block.channels for block in self.blocks])}"
