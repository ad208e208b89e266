"""A dump in memory, and a finding about it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kwsnas.data.audio import Pcm
from kwsnas.spec.model import Value

MOST_SAMPLES = 2**22
"""Over four minutes at 16 kHz. What follows is not read."""

_LONGEST_PAUSE_SECONDS = 0.5


class Finding(Value):
    kind: str
    text: str
    remedy: str
    is_fault: bool = True


class Piece(NamedTuple):
    """Samples that follow each other."""

    position: int
    pcm: Pcm


class Tick(NamedTuple):
    """The board's clock when its audio had reached a position."""

    position: int
    microseconds: int
    missed_interrupts: int


@dataclass(frozen=True)
class Dump:
    pieces: tuple[Piece, ...]
    rate_hz: int
    """As stated, which need not be true."""
    block_samples: int | None = None
    ticks: tuple[Tick, ...] = ()
    findings: tuple[Finding, ...] = ()
    """Those that came up in reading it."""

    def joined(self, unit: int = 1) -> Pcm:
        """Each piece is cut to whole units, so that channels and slots keep their turns."""
        parts = (piece.pcm[-piece.position % unit :] for piece in self.pieces)
        return np.concatenate([part[: len(part) // unit * unit] for part in parts])

    def with_pauses(self) -> Pcm:
        """For listening: a gap lasts as long as it did, up to a limit."""
        rest, longest = np.median(self.joined()), round(_LONGEST_PAUSE_SECONDS * self.rate_hz)
        longest = min(longest, 4 * MOST_SAMPLES // len(self.pieces))
        parts, end = [], self.pieces[0].position
        for position, pcm in self.pieces:
            parts += [np.full(min(max(position - end, 0), longest), rest, np.int16), pcm]
            end = position + len(pcm)
        return np.concatenate(parts)
