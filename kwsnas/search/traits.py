"""What the surrogate knows of a design, and what it believes of that before any trial."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwsnas.graph.attention import Attention
from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operator import Operator
from kwsnas.graph.operators import Convolution, Mean, Spread, Weighted
from kwsnas.graph.recurrence import Gru, Lstm
from kwsnas.space.candidate import Candidate


class _Trait(NamedTuple):
    of: Callable[[Graph], float]
    """One unit is a notable change."""
    slope: float
    """Of the logarithm of the error, as usual on spoken commands."""


def _share_of_weights(graph: Graph, part: Callable[[Layer], float]) -> float:
    return sum(x.weights * part(x) for x in graph.layers) / sum(x.weights for x in graph.layers)


def _pruned(layer: Layer) -> float:
    operator = layer.operator
    if isinstance(operator, Convolution) and operator.kept_blocks:
        return 1 - operator.kept_blocks / operator.blocks(layer.source)
    return 0


def _has_one_scale(layer: Layer) -> bool:
    return isinstance(layer.operator, Weighted) and layer.operator.granularity == "per_tensor"


def _has(kind: type[Operator], graph: Graph) -> bool:
    return any(isinstance(layer.operator, kind) for layer in graph.layers)


def _averaged_seconds(graph: Graph) -> float:
    """The part of the reach in which the order of sounds is lost."""
    means = (x.operator for x in graph.layers if isinstance(x.operator, Mean))
    return 0 if graph.replay else sum(x.time.count - 1 for x in means) * graph.step_ms / 1000


_TRAITS = (
    _Trait(lambda g: math.log2(g.multiplies_per_step / g.step_ms), -0.08),
    _Trait(lambda g: math.log2(sum(x.weights for x in g.layers)), -0.08),
    _Trait(lambda g: math.log2(min(x.output.channels for x in g.layers[:-1])), -0.03),
    _Trait(lambda g: len(g.widths) / 2, -0.03),
    _Trait(lambda g: math.log2(g.step_ms), 0.08),
    _Trait(lambda g: 2 * _averaged_seconds(g), 0.05),
    _Trait(lambda g: 4 * sum(x.skip is not None for x in g.layers) / len(g.widths), 0.03),
    _Trait(lambda g: 2 * (g.features.positions > 1), 0.15),
    _Trait(lambda g: g.replay is not None, 0),
    _Trait(lambda g: g.spelling is not None, 0.1),
    *(_Trait(partial(_has, kind), 0.05) for kind in (Lstm, Gru, Attention, Spread)),
    _Trait(lambda g: _share_of_weights(g, lambda x: x.weight_bits == 4), 0.08),
    _Trait(lambda g: 2 * _share_of_weights(g, _pruned), 0.12),
    _Trait(lambda g: _share_of_weights(g, _has_one_scale), 0.04),
    _Trait(lambda g: math.log2(g.smoothing_steps), 0),
    _Trait(lambda g: g.energy_gate, 0.02),
    _Trait(lambda g: math.log2(g.front_end.sample_rate_hz), -0.2),
    _Trait(lambda g: 2 * math.log2(g.front_end.hop_ms), 0.05),
    _Trait(lambda g: math.log2(g.front_end.window_ms), 0),
    _Trait(lambda g: math.log2(g.front_end.bands), -0.05),
    _Trait(lambda g: g.front_end.mfcc is not None, 0.1),
    _Trait(lambda g: g.front_end.high_pass, -0.03),
    _Trait(lambda g: g.front_end.level_tracking, 0),
)
# A Graph does not show that it was cut from a wider one, which ends worse than training it afresh.
_NARROWED_SLOPE = 0.15
USUAL_SLOPES = np.array([*(trait.slope for trait in _TRAITS), _NARROWED_SLOPE])


def traits(candidate: Candidate) -> NDArray[np.float64]:
    graph = candidate.graph
    return np.array([*(trait.of(graph) for trait in _TRAITS), candidate.is_narrowed], np.float64)
