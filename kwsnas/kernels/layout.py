"""How frames and windows of frames lie in memory."""

from dataclasses import dataclass

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Frame, Taps
from kwsnas.graph.operators import LANES

WORD = 4


def words(byte_count: int) -> int:
    return -(-byte_count // WORD)


def width(frame: Frame) -> int:
    """Codes from one position to the next: whole fours, except for a one-channel image."""
    return 1 if frame.channels == 1 else frame.channels + -frame.channels % LANES


def pitch(frame: Frame) -> int:
    """The same in bytes."""
    return width(frame) * frame.bits // 8


def frame_words(frame: Frame) -> int:
    return words(frame.positions * pitch(frame))


@dataclass(frozen=True)
class Window:
    """The rows that a layer reads, one a time tap, each a border and a frame. A border follows."""

    frame: Frame
    time: Taps
    frequency: Taps

    @classmethod
    def of(cls, layer: Layer) -> "Window":
        return cls(layer.source, layer.operator.time, layer.operator.frequency)

    @property
    def is_just_the_frame(self) -> bool:
        return self.time == Taps() and not (self.frequency.before or self.frequency.after)

    @property
    def border_words(self) -> int:
        """One serves both the row before it and the row after."""
        return words(max(self.frequency.before, self.frequency.after) * pitch(self.frame))

    @property
    def start_bytes(self) -> int:
        """Where the first patch starts: the border may be wider than the patch needs."""
        return WORD * self.border_words - self.frequency.before * pitch(self.frame)

    @property
    def row_words(self) -> int:
        return self.border_words + frame_words(self.frame)
