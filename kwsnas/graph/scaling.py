"""Turns real-valued scales into the integers of `Operator.reference`, proven not to overflow."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from kwsnas.errors import JobError
from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import WIDE_PRODUCT_SHIFT, Parameters
from kwsnas.graph.operators import GROUP_SCALE_SHIFT, Convolution, Weighted

_UINT16_MAX = 2**16 - 1
_INT16_MAX = 2**15 - 1
_INT32_MAX = 2**31 - 1
_LONGEST_SHIFT = 23

_Floats = NDArray[np.float64]


def integer_parameters(
    layer: Layer, weights: Parameters, gains: _Floats, offsets: _Floats, skip_gain: float = 0.0
) -> Parameters:
    """The most precise integers for `gains * sum + offsets + skip_gain * skip`, in output steps.

    `weights` holds the integers that its sums are made with. Zero points are folded into the
    biases, so that kernels work on raw codes.
    """
    rows, given = weight_rows(layer, weights), dict(weights)
    if layer.is_wide:
        room = _INT32_MAX / max(np.abs(_sum_bounds(layer, rows)).max(), 1)
        given["lift"] = np.array([np.clip(np.log2(room), 0, _LONGEST_SHIFT)], np.uint8)
    worth = _worth_of_a_multiplier(given)
    skip_zero = layer.added.zero if layer.added else 0
    source_zero = 0 if layer.operator.sum_limit else layer.source.zero
    for shift in range(_LONGEST_SHIFT, 0, -1):
        unit = 2.0**shift
        multipliers, skip_multiplier = np.rint(gains * unit / worth), np.rint(skip_gain * unit)
        zeros = multipliers * worth * rows.sum(axis=1) * source_zero
        biases = np.rint((offsets + layer.output.zero + 0.5) * unit - zeros)
        scales = {"multipliers": multipliers, "biases": biases - skip_multiplier * skip_zero}
        if fits_32_bits(layer, given | scales | {"skip_multiplier": np.array([skip_multiplier])}):
            return given | {
                "multipliers": multipliers.astype(np.uint16),
                "biases": scales["biases"].astype(np.int32),
                "shift": np.array([shift], np.uint8),
                "skip_multiplier": np.array([skip_multiplier], np.int32),
            }
    raise JobError(f"layer {layer.name} cannot be scaled within 32 bits")


def fits_32_bits(layer: Layer, parameters: Parameters) -> bool:
    """Whether every value that is shifted, or taken as signed, is an int32 for every input."""
    multipliers, biases = (parameters[name].astype(float) for name in ("multipliers", "biases"))
    rows = weight_rows(layer, parameters)
    sums = _sum_bounds(layer, rows)
    totals = sums * multipliers * _worth_of_a_multiplier(parameters) + biases
    if layer.added:
        totals[1] += layer.added.highest * float(parameters["skip_multiplier"].item())
    product = layer.operator.largest_product(layer.source, parameters)
    values: list[NDArray[Any]] = [totals, biases, np.array(product)]
    if layer.is_wide:
        values.append(sums * 2.0 ** parameters["lift"].item())
    if layer.group_size:
        values.append(_one_sided_totals(rows) * _INT32_MAX / largest_weight_total(layer))
    in_range = multipliers.max() <= (_INT16_MAX if layer.is_wide else _UINT16_MAX)
    return bool(in_range and max(np.abs(each).max() for each in values) <= _INT32_MAX)


def largest_weight_total(layer: Layer) -> int:
    """Of an output's positive weights, or its negative ones, for its sum to fit 32 bits."""
    return _INT32_MAX // (layer.source.highest + 1) >> (
        GROUP_SCALE_SHIFT if layer.group_size else 0
    )


def check_integers(layer: Layer, parameters: Parameters) -> None:
    """What the kernels rely on."""
    if not fits_32_bits(layer, parameters):
        raise JobError(f"The sums of layer {layer.name} could overflow 32 bits.")
    if isinstance(layer.operator, Weighted):
        largest = layer.operator.largest_weight
        if np.abs(parameters["weights"].astype(np.int64)).max() > largest:
            raise JobError(f"Layer {layer.name} has a weight outside -{largest} to {largest}.")


def _worth_of_a_multiplier(parameters: Parameters) -> float:
    if "lift" not in parameters:
        return 1.0
    return float(2.0 ** (parameters["lift"].item() - WIDE_PRODUCT_SHIFT))


def weight_rows(layer: Layer, parameters: Parameters) -> _Floats:
    """What each input adds to each sum."""
    operator = layer.operator
    if not isinstance(operator, Weighted):
        return np.ones((1, operator.time.count * operator.frequency.count))
    weights = parameters["weights"].astype(np.float64)
    if isinstance(operator, Convolution) and operator.group_size:
        weights = operator.scaled_weights(parameters) / 2.0**GROUP_SCALE_SHIFT
    return weights.reshape(len(weights), -1)


def _one_sided_totals(rows: _Floats) -> _Floats:
    return np.stack([rows.clip(max=0).sum(axis=1), rows.clip(min=0).sum(axis=1)])


def _sum_bounds(layer: Layer, rows: _Floats) -> _Floats:
    """The lowest and the highest, for each output."""
    if limit := layer.operator.sum_limit:
        return np.array([[-limit], [limit]], np.float64)
    bounds = layer.source.highest * _one_sided_totals(rows)
    return np.floor(bounds)
