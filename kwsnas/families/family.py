"""What the families share: the base class, the bounds of choices, stems and the head."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, get_args

from pydantic import Field

from kwsnas.graph.frontend import FEATURE_ZERO, FrontEnd
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Frame, Taps
from kwsnas.graph.operators import FIXED_OUTPUT, Convolution, Mean
from kwsnas.spec.model import Value

MAX_BLOCKS = 16

Channels = Annotated[int, Field(ge=2, le=512, strict=True)]
KernelSize = Annotated[int, Field(ge=1, le=32, strict=True)]
Stride = Annotated[int, Field(ge=1, le=4, strict=True)]


class Stem(Value):
    """A full convolution along time."""

    channels: Channels
    """Of its output."""
    kernel: KernelSize = 3
    """Taps along time."""
    stride: Stride = 2
    """Frames in for each frame out."""


class Family(Value):
    small_space: ClassVar[dict[str, Any]]
    """Odd little networks, as in a search space, on which the family is tested and priced."""

    family: str
    reach_ms: float = Field(1000, ge=200, le=3000)
    """The audio that one set of scores rests on, at least."""

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return get_args(cls.model_fields["family"].annotation)

    @abstractmethod
    def body(self, front_end: FrontEnd) -> Graph:
        """All but the head."""

    @abstractmethod
    def summary(self) -> str:
        """A few words for a table or a run's name."""

    def reach_hops(self, front_end: FrontEnd) -> int:
        return max(int((self.reach_ms - front_end.window_ms) // front_end.hop_ms) + 1, 1)

    def with_head(self, body: Graph, outputs: int, spells: bool = False) -> Graph:
        """Averages over frequency, then over what the body leaves of the reach, and classifies.

        A head that `spells` takes no mean over time, which would blur the order of the units.
        """
        graph = body
        if graph.output.positions > 1:
            graph = graph.then("band_mean", Mean(frequency=Taps(graph.output.positions)))
        if graph.replay:
            frames = graph.frames_per_step[-1]
            time = Taps(frames, stride=frames)
        else:
            lacking = self.reach_hops(graph.front_end) - graph.reach_hops
            time = Taps.causal(1 + max(-(-lacking // graph.step_hops), 0))
        if time.count > 1 and not spells:
            graph = graph.then("time_mean", Mean(time=time))
        return graph.then(
            "classifier", Convolution(channels=outputs, relu=False, fixed=FIXED_OUTPUT)
        )


def along_time(
    front_end: FrontEnd, stems: Sequence[Stem], fixed: frozenset[str] = frozenset()
) -> Graph:
    """Takes the features of a frame as channels. `fixed` is for the last of the stems."""
    graph = Graph(front_end, Frame(1, front_end.features, FEATURE_ZERO))
    for number, stem in enumerate(stems, 1):
        convolution = Convolution(
            channels=stem.channels,
            time=Taps.causal(stem.kernel, stem.stride),
            fixed=fixed if number == len(stems) else frozenset(),
        )
        graph = graph.then("stem" if number == 1 else f"stem{number}", convolution)
    return graph


def widths(channels: list[int]) -> str:
    low, high = min(channels), max(channels)
    return f"{len(channels)}x{low}" + (f"-{high}" if high > low else "")
