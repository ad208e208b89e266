"""An export's C, running on this machine."""

import ctypes
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from kwsnas.codegen.prefix import Prefix
from kwsnas.codegen.templates import firmware_file
from kwsnas.device.host import load_library
from kwsnas.graph.detector import Event, Scores
from kwsnas.graph.graph import Graph

Snapshot = tuple[NDArray[np.uint64], int]


class Spotter:
    """`files` are an export's include/ and src/."""

    def __init__(self, files: Mapping[str, str], graph: Graph) -> None:
        self.graph = graph
        runner = Prefix.of(files).source(firmware_file("host/kws_run.c"))
        self._library = load_library({**files, "kws_run.c": runner})
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        self._library.spotter_runner_bytes.restype = size
        self._library.spotter_runner_reset.argtypes = [pointer]
        self._library.spotter_runner_push.restype = size
        self._library.spotter_runner_push.argtypes = [
            pointer,
            pointer,
            size,
            size,
            size,
            pointer,
            pointer,
        ]
        self._memory = np.zeros(-(-self._library.spotter_runner_bytes() // 8), np.uint64)
        self._first_step, self._step = graph.sample_of_step(0), graph.step_samples
        self.reset()

    def reset(self) -> None:
        self._library.spotter_runner_reset(self._memory.ctypes.data)
        self._until_step = self._first_step

    def push(self, pcm: NDArray[np.int16]) -> tuple[Scores, list[Event]]:
        """The latest scores at each `Graph.sample_of_step` that this audio reaches; its events."""
        pcm = np.ascontiguousarray(pcm, np.int16)
        steps = max((len(pcm) - self._until_step) // self._step + 1, 0)
        scores = np.empty((steps, self.graph.labels), np.int16)
        events = np.empty((steps + 1, len(Event._fields)), np.int64)
        count = self._library.spotter_runner_push(
            self._memory.ctypes.data,
            pcm.ctypes.data,
            len(pcm),
            self._until_step,
            self._step,
            scores.ctypes.data,
            events.ctypes.data,
        )
        self._until_step += steps * self._step - len(pcm)
        return scores, [Event(*row) for row in events[:count].tolist()]

    def snapshot(self) -> Snapshot:
        return self._memory.copy(), self._until_step

    def restore(self, snapshot: Snapshot) -> None:
        self._memory[:], self._until_step = snapshot
