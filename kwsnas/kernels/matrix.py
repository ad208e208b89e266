"""What the dense and the sparse kernels make of a convolution."""

import copy
from collections.abc import Iterator
from typing import Self

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters, Taps
from kwsnas.kernels.call import Call
from kwsnas.kernels.layout import WORD, Window, pitch, width, words
from kwsnas.kernels.packing import Weights, padded

_VECTOR_BYTES = 16
_ONE_TAP = Taps()


class Matrix:
    """A convolution as a matrix that multiplies one run of words for each position."""

    def __init__(self, layer: Layer) -> None:
        source, time, frequency = layer.source, layer.operator.time, layer.operator.frequency
        several = source.positions > 1 and (time.count > 1 or source.channels == 1)
        self.layer = layer
        # Whether patches must be copied out of the window to lie in such runs.
        self.gathered = several or frequency != _ONE_TAP
        self._channels = width(source) if self.gathered else WORD * words(source.channels)
        # Fours of codes, each of which takes two words where the codes are wide.
        self.input_words = self.step_words = words(time.count * frequency.count * self._channels)
        self.first_word = 0
        self.positions, self.outputs = layer.output.positions, width(layer.output)

    def slabs(self, most_words: int) -> Iterator[Self]:
        """Matrices for one stretch of the inputs each."""
        for first in range(0, self.input_words, most_words):
            slab = copy.copy(self)
            slab.first_word, slab.input_words = first, min(most_words, self.input_words - first)
            yield slab

    def weights(self, parameters: Parameters) -> Weights:
        """[outputs, input words, 4]"""
        weights = padded(parameters["weights"], {0: self.outputs, 3: self._channels})
        rows = padded(weights.reshape(self.outputs, -1), {1: WORD * self.step_words})
        return rows.reshape(self.outputs, -1, WORD)[:, self.first_word :][:, : self.input_words]

    def preparation(self) -> tuple[Call, ...]:
        if not self.gathered:
            return ()
        window, positions = Window.of(self.layer), self.layer.output.positions
        run_bytes = window.frequency.count * pitch(window.frame)
        patch_words = self.input_words * window.frame.bits // 8
        fields = {
            "positions": positions,
            "start_bytes": window.start_bytes,
            "step_bytes": window.frequency.stride * pitch(window.frame),
            "taps": window.time.count,
            "row_bytes": WORD * window.row_words,
            "run_bytes": run_bytes,
            "patch_words": patch_words,
        }
        columns, chunks = positions * run_bytes, positions * -(-run_bytes // _VECTOR_BYTES)
        work = {
            "calls": 1,
            "positions": positions,
            "columns": columns,
            "bytes": columns * window.time.count,
            "chunk_columns": chunks,
            "chunks": chunks * window.time.count,
        }
        written = positions * patch_words
        return (Call("kws_gather", "kws_gather.c", "kws_gather_t", fields, work, written),)
