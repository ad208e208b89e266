"""The kernels for pruned convolutions, one for each pattern. An index is one byte."""

from __future__ import annotations  # or each call evaluates those of its inner functions

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Parameters
from kwsnas.graph.operators import BLOCK_SHAPES, KEPT_IN_STEPS_OF, Convolution, Pattern
from kwsnas.kernels.call import Call, Table
from kwsnas.kernels.layout import WORD
from kwsnas.kernels.matrix import Matrix
from kwsnas.kernels.packing import NIBBLE_OFFSET, Weights, as_words, summed_pairs


class _Kept:
    """The blocks of a matrix that are stored, `count` for each output."""

    def __init__(self, matrix: Matrix, pattern: Pattern, count: int) -> None:
        self.matrix, self.count = matrix, count
        self._outputs, self._inputs = BLOCK_SHAPES[pattern]
        self.rows = matrix.outputs // self._outputs

    @staticmethod
    def of(layer: Layer, pattern: Pattern, weight_bits: int) -> _Kept | None:
        """None where the layer is not of this kind."""
        operator = layer.operator
        if not isinstance(operator, Convolution) or not operator.kept_blocks:
            return None
        is_of_this_kind = (operator.pattern, operator.weight_bits) == (pattern, weight_bits)
        if not is_of_this_kind or not operator.has_sparse_form(layer.source):
            return None
        padding = -operator.kept_blocks % KEPT_IN_STEPS_OF[pattern]
        return _Kept(Matrix(layer), pattern, operator.kept_blocks + padding)

    def indices(self, parameters: Parameters) -> NDArray[np.intp]:
        """[rows, count]"""
        used = self._blocks(parameters).any(axis=(1, 3))
        if used.sum(axis=1).max() > self.count:
            name = self.matrix.layer.name
            raise ValueError(f"{name} has more than {self.count} blocks for an output")
        return np.sort(np.argsort(~used, axis=1, kind="stable")[:, : self.count], axis=1)

    def weights(self, parameters: Parameters) -> Weights:
        """[outputs, count, inputs of a block]"""
        chosen = self.indices(parameters)[:, None, :, None]
        kept = np.take_along_axis(self._blocks(parameters), chosen, axis=2)
        return kept.reshape(self.matrix.outputs, self.count, self._inputs)

    def with_indices(self, weights: Table) -> dict[str, Table]:
        return {
            "weights": weights,
            "indices": Table(np.uint8, self.rows * self.count, self.indices),
        }

    def calls(
        self, function: str, struct: str, tables: Mapping[str, Table], each: Mapping[str, int]
    ) -> tuple[Call, ...]:
        """`each` is the work for one row."""
        matrix = self.matrix
        fields = {
            "positions": matrix.positions,
            "input_words": matrix.input_words,
            "outputs": matrix.outputs,
            "kept": self.count,
        }
        work = {name: matrix.positions * self.rows * count for name, count in each.items()}
        work |= {"calls": 1, "positions": matrix.positions}
        sums = matrix.positions * matrix.outputs
        call = Call(function, f"{function}.c", struct, {**tables, **fields}, work, sums)
        return (*matrix.preparation(), call)

    def _blocks(self, parameters: Parameters) -> Weights:
        return self.matrix.weights(parameters).reshape(self.rows, self._outputs, -1, self._inputs)


def input_blocks(layer: Layer, dsp: bool) -> tuple[Call, ...] | None:
    if not (kept := _Kept.of(layer, "input_blocks", 8)):
        return None
    count = kept.count
    weights = Table(np.uint32, kept.rows * count, lambda values: as_words(kept.weights(values)))
    work = {"block_pairs": count // 2, "lone_blocks": count == 1, "odd_blocks": count % 2}
    function = "kws_sparse_dsp" if dsp else "kws_sparse"
    return kept.calls(function, "kws_sparse_t", kept.with_indices(weights), work | {"outputs": 1})


def output_blocks(layer: Layer) -> tuple[Call, ...] | None:
    if not (kept := _Kept.of(layer, "output_blocks", 8)):
        return None

    def weights(parameters: Parameters) -> NDArray[np.uint32]:
        halfwords = summed_pairs(kept.weights(parameters), 8).reshape(kept.rows, 2, -1, 2)
        return as_words(halfwords.transpose(0, 2, 1, 3), 16)

    tables = kept.with_indices(Table(np.uint32, kept.rows * kept.count, weights))
    return kept.calls("kws_blocks", "kws_sparse_t", tables, _in_twos(kept.count))


def output_blocks4(layer: Layer, dsp: bool) -> tuple[Call, ...] | None:
    if not (kept := _Kept.of(layer, "output_blocks", 4)):
        return None
    function, offset = ("kws_blocks4_dsp", 0) if dsp else ("kws_blocks4", NIBBLE_OFFSET)

    def weights(parameters: Parameters) -> NDArray[np.uint32]:
        by_block = kept.weights(parameters).reshape(kept.rows, WORD, -1).transpose(0, 2, 1)
        return as_words(by_block + offset, 4)

    tables = kept.with_indices(Table(np.uint32, kept.rows * kept.count // 2, weights))
    return kept.calls(function, "kws_sparse_t", tables, _in_twos(kept.count))


def singles(layer: Layer) -> tuple[Call, ...] | None:
    if not (kept := _Kept.of(layer, "singles", 8)):
        return None

    def entries(parameters: Parameters) -> NDArray[np.uint32]:
        indices, weights = (x(parameters).reshape(-1, 2) for x in (kept.indices, kept.weights))
        return as_words(np.stack([indices, weights[:, ::-1]], axis=-1))

    tables = {"entries": Table(np.uint32, kept.rows * kept.count // 2, entries)}
    return kept.calls("kws_singles", "kws_singles_t", tables, _in_twos(kept.count))


def _in_twos(count: int) -> dict[str, int]:
    return {"rows": 1, "fours": count // 4, "odd_twos": count // 2 % 2}
