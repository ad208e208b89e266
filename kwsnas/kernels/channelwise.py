"""Kernels that treat each channel alone: the depthwise convolution, and the mean."""

from __future__ import annotations  # or each call evaluates those of its inner functions

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import SIGNED_ZERO, Parameters
from kwsnas.graph.operators import Depthwise, Mean
from kwsnas.kernels.call import Call, Table, as_words, padded
from kwsnas.kernels.layout import WORD, Window, words

_VECTOR_GROUPS = 4


def depthwise(layer: Layer, function: str) -> tuple[Call, ...] | None:
    if not isinstance(layer.operator, Depthwise) or not layer.source.bits == layer.weight_bits == 8:
        return None
    window, positions = Window.of(layer), layer.output.positions
    groups, taps = words(layer.source.channels), window.time.count * window.frequency.count
    is_vector = function == "kws_depthwise_vector"
    blocks = is_vector * groups // _VECTOR_GROUPS
    single = groups - _VECTOR_GROUPS * blocks

    def weights(parameters: Parameters) -> NDArray[np.uint32]:
        channels = padded(parameters["weights"], {0: WORD * groups})
        widths = [WORD * _VECTOR_GROUPS] * blocks + [WORD] * single
        parts = np.split(channels.reshape(-1, taps), np.cumsum(widths)[:-1])
        return as_words(np.concatenate([part.T for part in parts], None))

    def offsets(_: Parameters) -> NDArray[np.int64]:
        rows = np.arange(window.time.count, dtype=np.int64) * window.row_words
        return np.add.outer(rows, np.arange(window.frequency.count) * groups)

    fields: dict[str, int | Table] = {
        "weights": Table(np.uint32, groups * taps, weights),
        "offsets": Table(np.uint32, taps, offsets),
        "positions": positions,
        "start_words": window.start_bytes // WORD,
        "step_words": window.frequency.stride * groups,
        "groups": groups,
        "taps": taps,
    }
    work = {
        "calls": 1,
        "positions": positions,
        "groups": positions * single,
        "even_groups": positions * single * (1 - taps % 2),
        "one_tap_groups": positions * single * (taps == 1),
        "taps": positions * single * taps,
        "blocks": positions * blocks,
        "even_blocks": positions * blocks * (1 - taps % 2),
        "one_tap_blocks": positions * blocks * (taps == 1),
        "block_taps": positions * blocks * taps,
    }
    sums = positions * groups * WORD
    return (
        Call(
            function,
            f"{function}.c",
            "kws_depthwise_t",
            fields,
            work,
            sums,
            is_vector * SIGNED_ZERO,
        ),
    )


def total(layer: Layer) -> tuple[Call, ...] | None:
    if not isinstance(layer.operator, Mean) or layer.source.bits != 8:
        return None
    rows, groups = layer.operator.time.count * layer.source.positions, words(layer.source.channels)
    fields = {"rows": rows, "groups": groups}
    work = {"calls": 1, "groups": groups, "words": rows * groups}
    return (Call("kws_total", "kws_total.c", "kws_total_t", fields, work, WORD * groups),)
