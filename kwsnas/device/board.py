"""Drives the library inside a linked image on an emulated core, as a user's firmware would."""

import struct
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kwsnas.data import Pcm
from kwsnas.device.emulator import Machine, Run
from kwsnas.device.image import Image
from kwsnas.graph.detector import Event, Scores
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Codes, Frame
from kwsnas.kernels.layout import pitch, width
from kwsnas.spec.cores import Core

EVENT = struct.Struct("<iiQ")


@dataclass
class Session:
    """What a spotter did from `kws_init` on, with an entry for each block that was pushed."""

    scores: list[Scores] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    stack_bytes: int = 0

    def cycles_by_function(self, blocks: slice) -> Counter[str]:
        return sum((Counter(run.cycles_by_function) for run in self.runs[blocks]), Counter())

    def instructions_by_function(self, blocks: slice) -> Counter[str]:
        return sum((Counter(run.instructions_by_function) for run in self.runs[blocks]), Counter())


class Board:
    def __init__(self, image: Image, core: Core, graph: Graph) -> None:
        self.image, self.core, self._graph = image, core, graph
        self.block_samples = image.symbols["audio"].size // 4

    @cached_property
    def machine(self) -> Machine:
        return Machine(self.image, self.core)

    def passes_self_test(self) -> bool:
        return Machine(self.image, self.core).run_from_reset()[0] == 0

    def listen(self, pcm: Pcm, thresholds: Sequence[int] = ()) -> Session:
        machine, session = self.machine, Session()
        spotter, audio = machine.address_of("spotter"), machine.address_of("audio")

        def on_keyword(_: int, event: int, *__: int) -> None:
            session.events.append(Event(*EVENT.unpack(machine.read(event, EVENT.size))))

        start = machine.call("kws_init", spotter, machine.callback(on_keyword), 0)
        for label, threshold in enumerate(thresholds):
            machine.call("kws_set_threshold", spotter, label, threshold)
        scores = machine.call("kws_scores", spotter).result
        for block in pcm.reshape(-1, self.block_samples):
            machine.write(audio, block.astype("<i2").tobytes())
            session.runs.append(machine.call("kws_push", spotter, audio, len(block)))
            latest = machine.read(scores, 2 * self._graph.labels)
            session.scores.append(np.frombuffer(latest, "<i2"))
        session.stack_bytes = max(run.stack_bytes for run in (start, *session.runs))
        return session

    def trace(self, pcm: Pcm) -> list[Codes]:
        """The frames of the front end and of each layer. The image must be linked with `trace`."""
        return list(map(_unpadded, self._frames(pcm), self._shapes))

    @property
    def _shapes(self) -> list[Frame]:
        return [self._graph.features, *(layer.output for layer in self._graph.layers)]

    @property
    def _frame_bytes(self) -> list[int]:
        return [shape.positions * pitch(shape) for shape in self._shapes]

    def _frames(self, pcm: Pcm) -> list[bytes]:
        sizes = self._frame_bytes
        written: list[list[bytes]] = [[] for _ in sizes]

        def on_frame(layer: int, address: int, *_: int) -> None:
            index = (layer + 1) % 2**32
            written[index].append(self.machine.read(address, sizes[index]))

        self.machine.watch("kws_trace", on_frame)
        self.listen(pcm)
        return list(map(b"".join, written))


def _unpadded(data: bytes, frame: Frame) -> Codes:
    codes: Codes = np.frombuffer(data, np.dtype(frame.dtype))
    return codes.reshape(-1, frame.positions, width(frame))[..., : frame.channels]
