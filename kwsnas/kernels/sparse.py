"""The kernel for convolutions that are pruned in blocks."""

from __future__ import annotations  # or each call evaluates those of its inner functions

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters
from kwsnas.graph.operators import Convolution
from kwsnas.kernels.call import Call, Table, as_words
from kwsnas.kernels.matrix import Matrix

_MOST_INDEXED_WORDS = 256


def sparse(layer: Layer, dsp: bool) -> tuple[Call, ...] | None:
    matrix, positions = Matrix(layer), layer.output.positions
    if not isinstance(layer.operator, Convolution) or matrix.input_words > _MOST_INDEXED_WORDS:
        return None
    kept = layer.operator.kept_blocks
    if kept is None or layer.operator.pattern != "input_blocks" or layer.group_size:
        return None
    if not layer.source.bits == layer.weight_bits == 8:
        return None

    def indices(parameters: Parameters) -> NDArray[np.intp]:
        used = matrix.weights(parameters).any(axis=2)
        if used.sum(axis=1).max() > kept:
            raise ValueError(f"{layer.name} has more than {kept} blocks for an output")
        return np.sort(np.argsort(~used, axis=1, kind="stable")[:, :kept], axis=1)

    def weights(parameters: Parameters) -> NDArray[np.uint32]:
        chosen = indices(parameters)[..., None]
        return as_words(np.take_along_axis(matrix.weights(parameters), chosen, axis=1))

    fields: dict[str, int | Table] = {
        "weights": Table(np.uint32, matrix.outputs * kept, weights),
        "indices": Table(np.uint8, matrix.outputs * kept, indices),
        "positions": positions,
        "input_words": matrix.input_words,
        "outputs": matrix.outputs,
        "kept": kept,
    }
    outputs = positions * matrix.outputs
    work = {
        "calls": 1,
        "positions": positions,
        "outputs": outputs,
        "block_pairs": outputs * (kept // 2),
        "lone_blocks": outputs * (kept == 1),
        "odd_blocks": outputs * (kept % 2),
    }
    function = "kws_sparse_dsp" if dsp else "kws_sparse"
    call = Call(function, f"{function}.c", "kws_sparse_t", fields, work, outputs)
    return (*matrix.preparation(), call)
