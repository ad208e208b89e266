"""The broadcast-residual network (Kim and others, 2021), made causal.

It has ReLUs for swishes, and no sub-spectral norm: the last filter's weights tell the bands apart.
"""

from typing import ClassVar, Literal

from pydantic import Field

from kwsnas.families.ds_cnn import Stage
from kwsnas.families.family import MAX_BLOCKS, Channels, Family, KernelSize, Stride, widths
from kwsnas.graph.frontend import FEATURE_ZERO, FrontEnd
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Frame, Taps
from kwsnas.graph.operators import FIXED_WIDTH, Convolution, Depthwise, Mean, Spread
from kwsnas.spec.model import Value

_BAND_TAPS = 3


class Block(Value):
    """Filters along frequency. Their mean goes through time, and is added back to every band."""

    channels: Channels
    """Of its output."""
    kernel: KernelSize = 3
    """Taps along time."""
    dilation: int = Field(1, ge=1, le=16, strict=True)
    """The frames from one tap to the next."""
    band_stride: Stride = 1
    """Bands in for each band out."""

    def after(self, graph: Graph, name: str) -> Graph:
        mix = Convolution(channels=self.channels, relu=False, fixed=FIXED_WIDTH)
        if len(graph.layers) == 1 or graph.output.channels != self.channels:
            transition = Convolution(channels=self.channels, fixed=FIXED_WIDTH)
            graph = graph.then(f"{name}_transition", transition)
        bands = Taps.same(_BAND_TAPS, self.band_stride, graph.output.positions)
        # Its own tap is the block's identity shortcut.
        graph = graph.then(f"{name}_bands", Depthwise(frequency=bands, relu=False, own_tap=0))
        skip, positions = len(graph.layers), graph.output.positions
        time = Taps.causal(self.kernel, dilation=self.dilation)
        graph = graph.then(f"{name}_mean", Mean(frequency=Taps(positions)))
        graph = graph.then(f"{name}_depthwise", Depthwise(time=time)).then(f"{name}_mix", mix)
        return graph.then(f"{name}_spread", Spread(positions=positions), skip)


class BcResnet(Family):
    small_space: ClassVar = {
        "stem": {"channels": [5, 8], "time_stride": 2, "band_stride": [1, 2, 3]},
        "blocks": {
            "depth": [1, 2, 3],
            "channels": [6, 6, 13, 20],
            "dilation": [1, 2],
            "band_stride": [1, 2],
        },
        "head_channels": [7, 16],
    }

    family: Literal["bc_resnet"]
    """The broadcast-residual network, made causal."""
    stem: Stage
    """A full convolution over time and frequency."""
    blocks: tuple[Block, ...] = Field(min_length=1, max_length=MAX_BLOCKS)
    """Each filters along frequency, and the mean of the bands along time."""
    head_channels: Channels = 32
    """Of the last convolution."""

    def body(self, front_end: FrontEnd) -> Graph:
        graph = Graph(front_end, Frame(front_end.features, 1, FEATURE_ZERO))
        graph = graph.then(
            "stem", Convolution(channels=self.stem.channels, **self.stem.taps(graph))
        )
        for number, block in enumerate(self.blocks, 1):
            graph = block.after(graph, f"block{number}")
        all_bands = Depthwise(frequency=Taps(graph.output.positions), relu=False)
        graph = graph.then("head_bands", all_bands)
        return graph.then("head_mix", Convolution(channels=self.head_channels))

    def summary(self) -> str:
        return f"bc_resnet {widths([block.channels for block in self.blocks])}"
