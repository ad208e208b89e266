"""The kernels that come before and after the sums of any layer."""

from __future__ import annotations  # or each call evaluates those of its inner functions

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters
from kwsnas.graph.operators import Weighted
from kwsnas.graph.scaling import weight_rows
from kwsnas.kernels.call import Call, Table, Trained
from kwsnas.kernels.layout import WORD, Window, frame_words, pitch, width
from kwsnas.kernels.packing import padded

_HISTORY_HEADER_WORDS = 2
_BURST_WORDS = 4
_MULTIPLIERS_READ_AT_ONCE = 8


def remember(window: Window) -> Call:
    time, frame_bytes = window.time, window.frame.positions * pitch(window.frame)
    fields = {
        "taps": time.count,
        "phases": time.dilation,
        "stride": time.stride,
        "first": time.first,
        "row_words": window.row_words,
        "border_words": window.border_words,
        "frame_bytes": frame_bytes,
        "zero": window.frame.zero * (0x0101 if window.frame.bits == 8 else 1),
    }
    copies = ((time.count - 1) * window.row_words, frame_bytes // WORD)
    work = {
        "calls": 1,
        "bursts": sum(count // _BURST_WORDS for count in copies),
        "single_words": sum(count % _BURST_WORDS for count in copies),
        "bytes_copied": frame_bytes % WORD,
    }
    state_words = _HISTORY_HEADER_WORDS + time.dilation * time.count * window.row_words
    state_words += window.border_words
    return Call("kws_remember", "kws_history.c", "kws_history_t", fields, work, state_words)


def rescale(layer: Layer, code_offset: int) -> Call:
    """`code_offset` is what the kernel before it took from each code."""
    operator, output, skip = layer.operator, layer.output, layer.added
    channels = width(output)
    per_channel = isinstance(operator, Weighted) and operator.granularity != "per_tensor"
    count = channels if per_channel else _MULTIPLIERS_READ_AT_ONCE

    def multipliers(parameters: Parameters) -> NDArray[np.uint16]:
        given = parameters["multipliers"]
        return padded(given, {0: count}) if per_channel else given.repeat(count)

    def biases(parameters: Parameters) -> NDArray[np.int32]:
        values = parameters["biases"].astype(np.int64)
        if code_offset:
            totals = np.rint(code_offset * weight_rows(layer, parameters).sum(axis=1))
            values += totals.astype(np.int64) * parameters["multipliers"]
        return padded(values.astype(np.int32), {0: channels})  # modulo 2^32, as the sums are

    skip_channels = min(skip.channels, output.channels) if skip else 0
    fields: dict[str, int | Table | Trained] = {
        "biases": Table(np.int32, channels, biases),
        "multipliers": Table(np.uint16, count, multipliers),
        "skip_multiplier": Trained("skip_multiplier", size=4),
        "positions": output.positions,
        "channels": channels,
        "multiplier_step": int(per_channel),
        "skip_channels": skip_channels,
        "skip_words": pitch(skip) // WORD if skip else 0,
        "shift": Trained("shift", size=2),
    }
    if layer.is_wide:
        return _wide_rescale(layer, fields, skip_channels)
    work = {
        "calls": 1,
        "positions": output.positions,
        "skip_positions": output.positions if skip else 0,
        "plain_codes": output.positions * (channels - skip_channels),
        "skip_codes": output.positions * skip_channels,
        "odd_words": output.positions * ((channels - skip_channels) // WORD % 2),
        "codes_to_a_word": output.positions * (-skip_channels % WORD),
    }
    return Call("kws_rescale", "kws_rescale.c", "kws_rescale_t", fields, work, frame_words(output))


def _wide_rescale(layer: Layer, fields: dict[str, int | Table | Trained], added: int) -> Call:
    output, positions = layer.output, layer.output.positions
    skip_bits = layer.added.bits if layer.added else 0
    fields |= {"lift": Trained("lift", size=2), "skip_bits": skip_bits, "output_bits": output.bits}
    work = {
        "calls": 1,
        "positions": positions,
        "skip_positions": positions * bool(added),
        "bytes_added": positions * added * (skip_bits == 8),
        "halfwords_added": positions * added * (skip_bits == 16),
        "bytes": positions * width(output) * (output.bits == 8),
        "halfwords": positions * width(output) * (output.bits == 16),
    }
    name = "kws_rescale_wide"
    return Call(name, f"{name}.c", f"{name}_t", fields, work, frame_words(output))
