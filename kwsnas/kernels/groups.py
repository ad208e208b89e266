"""Weights that are scaled by group: any dense kernel sums each group, and a fold adds them up."""

from __future__ import annotations  # or each call evaluates those of its inner functions

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.operator import Parameters
from kwsnas.kernels.call import Call, Table
from kwsnas.kernels.layout import WORD
from kwsnas.kernels.matrix import Matrix
from kwsnas.kernels.packing import padded


def in_groups(
    kernel: Callable[[Matrix], tuple[Call, ...] | None], matrix: Matrix
) -> tuple[Call, ...] | None:
    assert matrix.layer.group_size
    calls: list[Call] = []
    for slab in matrix.slabs(matrix.layer.group_size // WORD):
        if not (made := kernel(slab)):
            return None
        [call] = made
        calls.append(replace(call, reads_from=slab.first_word, is_further_part=bool(calls)))

    def scales(parameters: Parameters) -> NDArray[np.uint8]:
        by_output = padded(parameters["group_scales"], {0: matrix.outputs})
        return by_output.reshape(-1, WORD, len(calls)).transpose(0, 2, 1)

    fields: dict[str, int | Table] = {
        "scales": Table(np.uint8, matrix.outputs * len(calls), scales),
        "positions": matrix.positions,
        "outputs": matrix.outputs,
        "slabs": len(calls),
        "slab_words": calls[0].writes_words,
    }
    sums = matrix.positions * matrix.outputs
    work = {"calls": 1, "positions": matrix.positions, "sums": sums, "parts": sums * len(calls)}
    offset = calls[0].code_offset
    return (*calls, Call("kws_fold", "kws_fold.c", "kws_fold_t", fields, work, sums, offset))
