"""Runs a conversion on this machine: its own C, around the interpreter of `tflite-micro`."""

import ctypes
from importlib import metadata
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwsnas.device.host import load_library
from kwsnas.device.spotter import Spotter
from kwsnas.errors import JobError
from kwsnas.graph.detector import Event, Scores
from kwsnas.tflite.conversion import Conversion

_SIZE = '#include "kws_tflite.h"\nconst size_t kws_tflite_bytes = sizeof(kws_tflite_t);\n'


def installed_version() -> str | None:
    try:
        return metadata.version("tflite-micro")
    except metadata.PackageNotFoundError:
        return None


def interpreter(flatbuffer: bytes, arena_bytes: int) -> Any:
    try:
        from tflite_micro import runtime

        return runtime.Interpreter.from_bytes(flatbuffer, arena_size=arena_bytes)
    except (ImportError, RuntimeError) as error:
        raise JobError(f"tflite-micro does not load the model: {error}") from None


class MicroSpotter(Spotter):
    """Is heard as a Spotter is. All its state lies in the C's memory, as the snapshots need."""

    def __init__(self, conversion: Conversion) -> None:
        self.graph, network = conversion.model.graph, conversion.network
        self._interpreter = interpreter(conversion.flatbuffer, conversion.arena.reference_bytes)
        self._library = library = load_library(conversion.surroundings() | {"size.c": _SIZE})
        pointer, size = ctypes.c_void_p, ctypes.c_size_t
        library.kws_tflite_feed.argtypes = [pointer, pointer, size]
        library.kws_tflite_feed.restype = size
        # One word more, for the count of samples.
        self._memory = np.zeros(size.in_dll(library, "kws_tflite_bytes").value // 8 + 2, np.uint64)
        self._kws = pointer(self._memory.ctypes.data)
        self._scores = self._memory.view(np.int16)[: self.graph.labels]

        def view(place: Any, index: int, shape: tuple[int, ...]) -> NDArray[np.int8]:
            place.argtypes, place.restype = [pointer, size], ctypes.POINTER(ctypes.c_int8)
            return np.ctypeslib.as_array(place(self._kws, index), shape)

        self.inputs, self.outputs = (
            [view(place, index, tensor.shape) for index, tensor in enumerate(tensors)]
            for place, tensors in (
                (library.kws_tflite_input, network.inputs),
                (library.kws_tflite_output, network.outputs),
            )
        )
        self.reset()

    def reset(self) -> None:
        self._library.kws_tflite_init(self._kws)
        self._memory[-1], self._until_step = 0, self.graph.sample_of_step(0)

    def push(self, pcm: NDArray[np.int16]) -> tuple[Scores, list[Event]]:
        pcm = np.ascontiguousarray(pcm, np.int16)
        start, before, step_samples = (
            pcm.ctypes.data,
            int(self._memory[-1]),
            self.graph.step_samples,
        )
        scores, events, done = [], [], 0
        while done < len(pcm):
            offered = min(len(pcm) - done, self._until_step)
            taken = self._library.kws_tflite_feed(self._kws, start + pcm.itemsize * done, offered)
            done += taken
            self._until_step -= taken
            if self._library.kws_tflite_is_due(self._kws) and (label := self._decided()) >= 0:
                events.append(Event(label, int(self._scores[label]), before + done))
            if not self._until_step:
                scores.append(self._scores.copy())
                self._until_step = step_samples
        self._memory[-1] = before + done
        return np.array(scores, np.int16).reshape(-1, len(self._scores)), events

    def _decided(self) -> int:
        for index, values in enumerate(self.inputs):
            self._interpreter.set_input(values, index)
        self._interpreter.invoke()
        for index, values in enumerate(self.outputs):
            values[...] = self._interpreter.get_output(index)
        return int(self._library.kws_tflite_decide(self._kws))
