"""Runs a Graph's layers over a whole stream, as their operators define them."""

from collections.abc import Sequence

import numpy as np

from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.operator import Codes, FeedForward, Parameters
from kwsnas.graph.recurrence import GATE_ZERO, Cell


def network_reference(
    graph: Graph, parameters: tuple[Parameters, ...], features: Codes
) -> list[Codes]:
    frames = features.reshape(len(features), graph.features.positions, graph.features.channels)
    if not graph.replay:
        return _stream(graph, parameters, frames)
    windows = graph.replay.gather(frames, 0, graph.features.zero)
    passes = [_stream(graph, parameters, window) for window in windows]
    nothing = [_empty(layer, frames=0) for layer in graph.layers]
    return [np.concatenate(frames) for frames in zip(nothing, *passes, strict=True)]


def stage_reference(
    graph: Graph, parameters: tuple[Parameters, ...], stage: slice, inputs: Sequence[Codes]
) -> list[Codes]:
    """The outputs of one of `Graph.stages`, given the input of each layer up to it."""
    index = stage.start
    layer, skip = graph.layers[index], None
    if not isinstance(layer.operator, FeedForward):
        return _loop(graph.layers[stage], parameters[stage], inputs[index])
    if layer.skip is not None:
        stride = graph.stride_between(layer.skip, index)
        skip = inputs[layer.skip][stride - 1 :: stride]
    return [layer.operator.reference(inputs[index], layer.source, parameters[index], skip)]


def _stream(graph: Graph, parameters: tuple[Parameters, ...], frames: Codes) -> list[Codes]:
    tensors = [frames]
    for stage in graph.stages:
        tensors += stage_reference(graph, parameters, stage, tensors)
    return tensors[1:]


def _loop(layers: Sequence[Layer], parameters: Sequence[Parameters], own: Codes) -> list[Codes]:
    recall, matrix, cell = layers
    assert isinstance(matrix.operator, FeedForward)
    assert isinstance(cell.operator, Cell)
    recalled, shares, outputs = (_empty(layer, len(own)) for layer in layers)
    state = np.zeros((cell.operator.states, cell.output.channels), np.int64)
    for at in range(len(own)):
        recalled[at] = recall.operator.rescaled(state[0], recall.source, parameters[0])
        shares[at] = matrix.operator.reference(recalled[at, None], matrix.source, parameters[1])
        both = recall.source.widened(own[at]), cell.source.widened(shares[at])
        gates = (each.reshape(-1, cell.operator.gates).T - GATE_ZERO for each in both)
        state = cell.operator.advanced(state, *gates)
        outputs[at] = cell.operator.rescaled(state[0], cell.source, parameters[2])
    return [recalled, shares, outputs]


def _empty(layer: Layer, frames: int) -> Codes:
    output = layer.output
    codes: Codes = np.empty((frames, output.positions, output.channels), output.dtype)
    return codes
