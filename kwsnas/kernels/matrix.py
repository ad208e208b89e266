"""What the dense and the sparse kernels make of a convolution."""

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters, Taps
from kwsnas.kernels.call import Call, padded
from kwsnas.kernels.layout import WORD, Window, pitch, width, words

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
        self.input_words = words(time.count * frequency.count * self._channels)
        self.positions, self.outputs = layer.output.positions, width(layer.output)

    def weights(self, parameters: Parameters) -> NDArray[np.int8]:
        """[outputs, input words, 4]"""
        weights = padded(parameters["weights"], {0: self.outputs, 3: self._channels})
        rows = padded(weights.reshape(self.outputs, -1), {1: WORD * self.input_words})
        return rows.reshape(self.outputs, -1, WORD)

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
