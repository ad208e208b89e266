"""Kernels that treat each channel alone: the depthwise convolution, the mean and the spread."""

from __future__ import annotations  # or each call evaluates those of its inner functions

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import SIGNED_ZERO, Parameters
from kwsnas.graph.operators import Depthwise, Mean, Spread
from kwsnas.kernels.call import Call, Table, function_name
from kwsnas.kernels.layout import WORD, Window, pitch, width, words
from kwsnas.kernels.packing import Weights, as_bytes, padded

_VECTOR_GROUPS = 4
_MOST_TAPS_IN_16_BITS = 18


def depthwise(layer: Layer, function: str) -> tuple[Call, ...] | None:
    if not isinstance(layer.operator, Depthwise) or layer.bits != (8, 8):
        return None
    return (_depthwise(layer, function),)


def depthwise_mixed(layer: Layer) -> tuple[Call, ...] | None:
    if not isinstance(layer.operator, Depthwise) or layer.bits == (8, 8):
        return None
    return (_depthwise(layer, function_name("depthwise", layer)),)


def depthwise_vector(layer: Layer) -> tuple[Call, ...] | None:
    if not isinstance(layer.operator, Depthwise):
        return None
    blocks = words(layer.source.channels) // _VECTOR_GROUPS
    if layer.bits == (8, 8):
        call = _depthwise(layer, "kws_depthwise_vector", blocks)
        return (replace(call, code_offset=SIGNED_ZERO),)
    taps = layer.operator.time.count * layer.operator.frequency.count
    if layer.bits != (8, 4) or taps > _MOST_TAPS_IN_16_BITS:
        return None

    def halves_interleaved(block: Weights) -> Weights:
        return block.reshape(taps, 2, -1).transpose(0, 2, 1)

    return (_depthwise(layer, "kws_depthwise4_vector", blocks, halves_interleaved),)


def _depthwise(
    layer: Layer,
    function: str,
    blocks: int = 0,
    ordered: Callable[[Weights], Weights] = np.asarray,
) -> Call:
    """The first channels go in `blocks` of 16, the rest in fours; `ordered` takes each by tap."""
    window, positions, (_, bits) = Window.of(layer), layer.output.positions, layer.bits
    groups, taps = words(layer.source.channels), window.time.count * window.frequency.count
    single, position_words = groups - _VECTOR_GROUPS * blocks, words(pitch(layer.source))
    unit, unit_bits = (np.uint16, 16) if bits == 4 else (np.uint32, 32)

    def weights(parameters: Parameters) -> NDArray[Any]:
        channels = padded(parameters["weights"], {0: WORD * groups})
        widths = [WORD * _VECTOR_GROUPS] * blocks + [WORD] * single
        parts = np.split(channels.reshape(-1, taps), np.cumsum(widths)[:-1])
        in_order = np.concatenate([ordered(part.T) for part in parts], None)
        return as_bytes(in_order, bits).view(f"<u{unit_bits // 8}")

    def offsets(_: Parameters) -> NDArray[np.int64]:
        rows = np.arange(window.time.count, dtype=np.int64) * window.row_words
        return np.add.outer(rows, np.arange(window.frequency.count) * position_words)

    fields: dict[str, int | Table] = {
        "weights": Table(unit, WORD * groups * taps * bits // unit_bits, weights),
        "offsets": Table(np.uint32, taps, offsets),
        "positions": positions,
        "start_words": window.start_bytes // WORD,
        "step_words": window.frequency.stride * position_words,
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
    return Call(function, f"{function}.c", "kws_depthwise_t", fields, work, sums)


def total(layer: Layer) -> tuple[Call, ...] | None:
    if not isinstance(layer.operator, Mean):
        return None
    rows, groups = layer.operator.time.count * layer.source.positions, words(layer.source.channels)
    fields = {"rows": rows, "groups": groups}
    work = {"calls": 1, "groups": groups, "words": rows * groups}
    function = function_name("total", layer)
    return (Call(function, f"{function}.c", "kws_total_t", fields, work, WORD * groups),)


def spread(layer: Layer) -> tuple[Call, ...] | None:
    if not isinstance(layer.operator, Spread):
        return None
    positions, channels = layer.output.positions, width(layer.output)
    fields = {"positions": positions, "channels": channels, "bits": layer.source.bits}
    work = {"calls": 1, f"codes{layer.source.bits}": channels, "sums": positions * channels}
    return (Call("kws_spread", "kws_spread.c", "kws_spread_t", fields, work, positions * channels),)
