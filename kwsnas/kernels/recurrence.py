"""The kernels of recurrent cells."""

import numpy as np

from kwsnas.graph.graph import Layer
from kwsnas.graph.recurrence import SIGMOID_TABLE, Cell, Recall
from kwsnas.kernels.call import Call, Table
from kwsnas.kernels.layout import width, words


def recall(layer: Layer) -> tuple[Call, ...] | None:
    if not isinstance(operator := layer.operator, Recall):
        return None
    return (_outputs(layer, state_words=words(2 * operator.states * operator.units)),)


def cell(layer: Layer) -> tuple[Call, ...] | None:
    if not isinstance(operator := layer.operator, Cell):
        return None
    assert layer.skip_source
    units, own_bits, recalled_bits = layer.output.channels, layer.skip_source.bits, layer.bits[0]
    fields: dict[str, int | Table] = {
        "sigmoid": Table(np.uint16, len(SIGMOID_TABLE), lambda _: SIGMOID_TABLE),
        "units": units,
        "leak_bits": operator.leak_bits,
        "own_bits": own_bits,
        "recalled_bits": recalled_bits,
    }
    work = {"calls": 1, f"units{own_bits}_{recalled_bits}": units}
    name = f"kws_{type(operator).__name__.lower()}"
    advance = Call(
        name, f"{name}.c", "kws_cell_t", fields, work, 0, arguments=("skip", "input", "state")
    )
    return advance, _outputs(layer)


def _outputs(layer: Layer, state_words: int = 0) -> Call:
    units = layer.output.channels
    return Call(
        "kws_recall",
        "kws_recall.c",
        "kws_recall_t",
        {"units": units},
        {"calls": 1, "units": units},
        width(layer.output),
        arguments=("state", "output"),
        state_words=state_words,
    )
