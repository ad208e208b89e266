"""The kernels for dense convolutions. Each stores the weights in the order that it reads them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import SIGNED_ZERO
from kwsnas.graph.operators import Convolution
from kwsnas.kernels.call import Call, Kernel, Table, as_words, padded
from kwsnas.kernels.layout import WORD
from kwsnas.kernels.matrix import Matrix

_MOST_PAIRED_WORDS = 64
_CHUNK_WORDS = 4
_SLAB_WORDS = 16

_Weights = NDArray[np.int8]
"""[outputs, input words, 4]"""


def _on_matrix(kernel: Callable[[Matrix], tuple[Call, ...] | None]) -> Kernel:
    @wraps(kernel)
    def on_layer(layer: Layer) -> tuple[Call, ...] | None:
        if not isinstance(layer.operator, Convolution) or layer.group_size:
            return None
        if layer.source.bits == layer.weight_bits == 8 and (
            calls := kernel(matrix := Matrix(layer))
        ):
            return (*matrix.preparation(), *calls)
        return None

    return on_layer


@_on_matrix
def dense(matrix: Matrix) -> tuple[Call, ...]:
    def ordered(weights: _Weights) -> _Weights:
        return _by_group(weights).transpose(0, 2, 3, 1) ^ np.int8(-128)  # plus 128, unsigned

    return (_call(matrix, "kws_dense", ordered, _work_by_group(matrix)),)


@_on_matrix
def dense_dsp(matrix: Matrix) -> tuple[Call, ...]:
    def ordered(weights: _Weights) -> _Weights:
        return _by_group(weights).transpose(0, 2, 1, 3)

    return (_call(matrix, "kws_dense_dsp", ordered, _work_by_group(matrix)),)


@_on_matrix
def dense_pairs(matrix: Matrix) -> tuple[Call, ...] | None:
    if matrix.input_words > _MOST_PAIRED_WORDS:
        return None
    return (_call(matrix, "kws_dense_pairs", _paired, _work_by_group(matrix)),)


@_on_matrix
def dense_tiles(matrix: Matrix) -> tuple[Call, ...] | None:
    positions, words, pairs = matrix.positions, matrix.input_words, matrix.outputs // 2
    if positions < 2 or words > _MOST_PAIRED_WORDS:
        return None
    twos = -positions % 3
    threes = (positions - 2 * twos) // 3
    passes = (twos + threes) * pairs
    work = {
        "calls": 1,
        "tiles": twos + threes,
        "pairs_of_two": twos * pairs,
        "pairs_of_three": threes * pairs,
        "words_of_two": twos * pairs * words,
        "words_of_three": threes * pairs * words,
        "rounds": passes * -(-words // 4),
        "late_entries": passes * (0, 1, 3, 2)[words % 4],
    }
    count, source = positions * words, "kws_dense_pairs.c"
    widening = {"calls": 1, "words": count}
    widen = Call("kws_widen", source, "kws_widen_t", {"words": count}, widening, 2 * count)
    return widen, _call(matrix, "kws_dense_tiles", _paired, work, source=source)


@_on_matrix
def dense_vector(matrix: Matrix) -> tuple[Call, ...]:
    positions, groups = matrix.positions, matrix.outputs // WORD
    later_slabs, first_words = divmod(matrix.input_words - 1, _SLAB_WORDS)
    first_words += 1
    first_chunks = -(-first_words // _CHUNK_WORDS)
    padding = -first_words % _CHUNK_WORDS

    def ordered(weights: _Weights) -> _Weights:
        first, *later = np.split(weights, range(first_words, matrix.input_words, _SLAB_WORDS), 1)
        return np.concatenate([padded(first, {1: first_words + padding}), *later], None)

    work = {
        "calls": 1,
        "positions": positions,
        "chunks": positions * first_chunks,
        "groups": positions * groups,
        "tiles": positions * groups * first_chunks,
        "later_slabs": positions * later_slabs,
        "later_groups": positions * groups * later_slabs,
    }
    call = _call(matrix, "kws_dense_vector", ordered, work, matrix.input_words + padding)
    return (replace(call, code_offset=SIGNED_ZERO),)


def _call(
    matrix: Matrix,
    function: str,
    ordered: Callable[[_Weights], _Weights],
    work: Mapping[str, float],
    row_words: int | None = None,
    source: str | None = None,
) -> Call:
    count = matrix.outputs * (row_words or matrix.input_words)
    fields: dict[str, int | Table] = {
        "weights": Table(np.uint32, count, lambda p: as_words(ordered(matrix.weights(p)))),
        "positions": matrix.positions,
        "input_words": matrix.input_words,
        "groups": matrix.outputs // WORD,
    }
    sums = matrix.positions * matrix.outputs
    return Call(function, source or f"{function}.c", "kws_dense_t", fields, work, sums)


def _work_by_group(matrix: Matrix) -> dict[str, float]:
    positions, words, groups = matrix.positions, matrix.input_words, matrix.outputs // WORD
    return {
        "calls": 1,
        "positions": positions,
        "input_words": positions * words,
        "groups": positions * groups,
        "odd_groups": positions * groups * (words % 2),
        "tiles": positions * groups * words,
    }


def _by_group(weights: _Weights) -> _Weights:
    return weights.reshape(-1, WORD, *weights.shape[1:])


def _paired(weights: _Weights) -> _Weights:
    """By pair of outputs and word of inputs: halfwords for inputs 0 and 2, then for 1 and 3."""
    halfwords = weights[0::2].astype("<i2") + 256 * weights[1::2].astype("<i2")
    return np.ascontiguousarray(halfwords[..., [0, 2, 1, 3]]).view(np.int8)
