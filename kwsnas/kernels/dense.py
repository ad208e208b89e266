"""The kernels for dense convolutions. Each stores the weights in the order that it reads them."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import wraps

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import SIGNED_ZERO
from kwsnas.graph.operators import Convolution
from kwsnas.kernels.call import Call, Kernel, Table, function_name
from kwsnas.kernels.groups import in_groups
from kwsnas.kernels.layout import WORD
from kwsnas.kernels.matrix import Matrix
from kwsnas.kernels.packing import NIBBLE_OFFSET, Weights, as_words, padded, summed_pairs

_MOST_PAIRED_WORDS = 64
_CHUNK_WORDS = 4
_SLAB_WORDS = 16
_NIBBLES = 8
_EVEN_THEN_ODD = [0, 2, 1, 3]

_OnMatrix = Callable[[Matrix], tuple[Call, ...] | None]


def _for(*widths: tuple[int, int]) -> Callable[[_OnMatrix], Kernel]:
    """`widths` are the bits of the codes and of the weights that a kernel takes."""

    def on_layers(kernel: _OnMatrix) -> Kernel:
        @wraps(kernel)
        def on_layer(layer: Layer) -> tuple[Call, ...] | None:
            if not isinstance(layer.operator, Convolution) or layer.bits not in widths:
                return None
            matrix = Matrix(layer)
            calls = in_groups(kernel, matrix) if layer.group_size else kernel(matrix)
            return calls and (*matrix.preparation(), *calls)

        return on_layer

    return on_layers


@_for((8, 8))
def dense(matrix: Matrix) -> tuple[Call, ...]:
    def ordered(weights: Weights) -> NDArray[np.uint32]:
        return as_words(_by_group(weights).transpose(0, 2, 3, 1) ^ np.int8(-128))  # plus 128

    return (_call(matrix, "kws_dense", ordered, _work_by_group(matrix)),)


@_for((8, 4))
def dense4(matrix: Matrix) -> tuple[Call, ...]:
    outputs = matrix.outputs + -matrix.outputs % _NIBBLES
    eights, words = matrix.positions * outputs // _NIBBLES, matrix.input_words

    def ordered(weights: Weights) -> NDArray[np.uint32]:
        pairs = padded(weights, {0: outputs}).reshape(-1, _NIBBLES // 2, 2, WORD * words)
        return as_words(pairs.transpose(0, 3, 2, 1) + NIBBLE_OFFSET, 4)

    work = {
        "calls": 1,
        "positions": matrix.positions,
        "input_words": matrix.positions * words,
        "eights": eights,
        "chunks": eights * -(-words // _CHUNK_WORDS),
        "tiles": eights * words,
    }
    call = _call(matrix, "kws_dense4", ordered, work, outputs * words)
    return (replace(call, writes_words=call.writes_words + outputs - matrix.outputs),)


@_for((8, 8))
def dense_dsp(matrix: Matrix) -> tuple[Call, ...]:
    def ordered(weights: Weights) -> NDArray[np.uint32]:
        return as_words(_by_group(weights).transpose(0, 2, 1, 3))

    return (_call(matrix, "kws_dense_dsp", ordered, _work_by_group(matrix)),)


@_for((8, 4))
def dense4_dsp(matrix: Matrix) -> tuple[Call, ...]:
    def ordered(weights: Weights) -> NDArray[np.uint32]:
        nibbles = _by_group(weights)[..., _EVEN_THEN_ODD].transpose(0, 2, 3, 1)
        return as_words(nibbles + NIBBLE_OFFSET * np.array([1, 1, 1, 0]), 4)

    return (_call(matrix, "kws_dense4_dsp", ordered, _work_by_group(matrix)),)


@_for((8, 8))
def dense_pairs(matrix: Matrix) -> tuple[Call, ...] | None:
    if matrix.input_words > _MOST_PAIRED_WORDS:
        return None
    return (_call(matrix, "kws_dense_pairs", _paired, _work_by_group(matrix)),)


@_for((8, 8))
def dense_tiles(matrix: Matrix) -> tuple[Call, ...] | None:
    positions, words, pairs = matrix.positions, matrix.input_words, matrix.outputs // 2
    if positions < 2 or words > _MOST_PAIRED_WORDS or matrix.layer.group_size:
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
    return widen, replace(_call(matrix, "kws_dense_tiles", _paired, work), source=source)


@_for((8, 8), (8, 4))
def dense_vector(matrix: Matrix) -> tuple[Call, ...]:
    positions, groups = matrix.positions, matrix.outputs // WORD
    later_slabs, first_words = divmod(matrix.input_words - 1, _SLAB_WORDS)
    first_words += 1
    first_chunks = -(-first_words // _CHUNK_WORDS)
    padding = -first_words % _CHUNK_WORDS

    def ordered(weights: Weights) -> NDArray[np.uint32]:
        rows = summed_pairs(weights, 4) if matrix.layer.weight_bits == 4 else weights
        first, *later = np.split(rows, range(first_words, matrix.input_words, _SLAB_WORDS), 1)
        return as_words(np.concatenate([padded(first, {1: first_words + padding}), *later], None))

    work = {
        "calls": 1,
        "positions": positions,
        "chunks": positions * first_chunks,
        "groups": positions * groups,
        "tiles": positions * groups * first_chunks,
        "later_slabs": positions * later_slabs,
        "later_groups": positions * groups * later_slabs,
    }
    if matrix.layer.weight_bits == 4:  # on the M55, four chunks cost more than the others suggest
        work["full_groups"] = positions * groups * (first_chunks == _SLAB_WORDS // _CHUNK_WORDS)
    function = function_name("dense", matrix.layer) + "_vector"
    call = _call(matrix, function, ordered, work, matrix.outputs * (matrix.input_words + padding))
    return (replace(call, code_offset=SIGNED_ZERO),)


@_for((8, 16), (16, 4), (16, 8), (16, 16))
def dense_wide(matrix: Matrix) -> tuple[Call, ...]:
    code_bits, bits = matrix.layer.bits

    def ordered(weights: Weights) -> NDArray[np.uint32]:
        inputs = weights[..., _EVEN_THEN_ODD] if code_bits == 8 else weights
        # Groups, words, outputs in a halfword, pairs of inputs, halves.
        parts = inputs.reshape(matrix.outputs // WORD, bits // 4, 16 // bits, -1, 2)
        return as_words(parts.transpose(0, 3, 1, 4, 2) + NIBBLE_OFFSET * (bits == 4), bits)

    return (_call(matrix, function_name("dense", matrix.layer), ordered, _work_by_group(matrix)),)


def _call(
    matrix: Matrix,
    function: str,
    ordered: Callable[[Weights], NDArray[np.uint32]],
    work: Mapping[str, float],
    fours: int | None = None,
) -> Call:
    """`fours` counts the stored weights, where the kernel pads them."""
    count = (fours or matrix.outputs * matrix.input_words) * matrix.layer.bits[1] // 8
    fields: dict[str, int | Table] = {
        "weights": Table(np.uint32, count, lambda values: ordered(matrix.weights(values))),
        "positions": matrix.positions,
        "input_words": matrix.input_words,
        "step_words": matrix.step_words,
        "groups": matrix.outputs // WORD,
    }
    sums = matrix.positions * matrix.outputs
    return Call(function, f"{function}.c", "kws_dense_t", fields, work, sums)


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


def _by_group(weights: Weights) -> Weights:
    return weights.reshape(-1, WORD, *weights.shape[1:])


def _paired(weights: Weights) -> NDArray[np.uint32]:
    """By pair of outputs and word of inputs: halfwords for inputs 0 and 2, then for 1 and 3."""
    return as_words(summed_pairs(weights, 8)[..., _EVEN_THEN_ODD], 16)
