"""Turns a Model into TFLite's int8 operations. Time is their height, and frequency their width."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike
from tflite import ActivationFunctionType, Padding

from kwsnas.graph.graph import Graph, Layer
from kwsnas.graph.model import Model
from kwsnas.graph.operator import Frame, Taps
from kwsnas.graph.operators import Convolution, Spread
from kwsnas.graph.scaling import check_integers
from kwsnas.graph.softmax import LOGIT_STEP
from kwsnas.tflite import network
from kwsnas.tflite.network import CODE_OFFSET, Kind, Network, Operation, Tensor
from kwsnas.tflite.rescaling import Affine, Filter, filter_of
from kwsnas.tflite.support import check_convertible

_TIME, _CHANNELS = 1, 3


def lowered(model: Model) -> Network:
    check_convertible(model)
    graph, steps = model.graph, _Steps()
    for layer, parameters in zip(graph.layers, model.parameters, strict=True):
        check_integers(layer, parameters)
    affines = list(map(Affine.of, graph.layers, model.parameters))
    names = ["features", *(layer.name for layer in graph.layers[:-1]), "logits"]
    frames = [graph.features, *(layer.output for layer in graph.layers)]
    # Tensor i enters layer i.
    tensors = list(map(_activation, names, frames, graph.frames_per_step, _scales(graph, affines)))

    for index, (layer, affine) in enumerate(zip(graph.layers, affines, strict=True)):
        branch, output = tensors[index : index + 2]
        if not isinstance(layer.operator, Spread):
            source = branch if graph.replay else steps.with_history(layer, branch)
            branch = _before_the_skip(layer, affine, output) if layer.added else output
            own = filter_of(layer, model.parameters[index], affine)
            steps.convolve(layer, own, source, branch, output_step=output.scales[0])
        if layer.skip is not None:
            skip = steps.fitted(tensors[layer.skip], output)
            steps.add(network.ADD, (skip, branch), output, **_clamp(output))
    return Network(
        (tensors[0], *steps.states), (tensors[-1], *steps.states.values()), tuple(steps.operations)
    )


def _scales(graph: Graph, affines: Sequence[Affine]) -> list[float]:
    """A model holds only their ratios. So each is 1, but where an ADD or the softmax fixes it."""
    scales = [1.0] * len(graph.layers) + [LOGIT_STEP]
    for index, (layer, affine) in enumerate(zip(graph.layers, affines, strict=True)):
        if layer.skip is not None:
            scales[index + 1] = scales[layer.skip] / affine.skip_gain
        if isinstance(layer.operator, Spread):
            scales[index] = scales[index + 1] * float(affine.gains[0])
    return scales


def _activation(name: str, frame: Frame, frames: int, scale: float) -> Tensor:
    shape = (1, frames, frame.positions, frame.channels)
    return Tensor(name, shape, (scale,), frame.zero - CODE_OFFSET)


def _before_the_skip(layer: Layer, affine: Affine, output: Tensor) -> Tensor:
    """Its range holds just the values that some skip could bring into the output's range."""
    assert layer.added
    widening = 1 + affine.skip_gain
    below_zero = layer.output.zero + affine.skip_gain * (layer.added.highest - layer.added.zero)
    zero_point = round(below_zero / widening) - CODE_OFFSET
    return Tensor(f"{layer.name}_branch", output.shape, (output.scales[0] * widening,), zero_point)


def _clamp(output: Tensor) -> dict[str, int]:
    is_relu = output.zero_point == -CODE_OFFSET
    function = ActivationFunctionType.RELU if is_relu else ActivationFunctionType.NONE
    return {"FusedActivationFunction": function}


def _indices(name: str, values: ArrayLike) -> Tensor:
    array = np.array(values, np.int32)
    return Tensor(name, array.shape, values=array)


def _resized(tensor: Tensor, name: str, axis: int, length: int) -> Tensor:
    shape = (*tensor.shape[:axis], length, *tensor.shape[axis + 1 :])
    return replace(tensor, name=name, shape=shape)


class _Steps:
    def __init__(self) -> None:
        self.operations: list[Operation] = []
        self.states: dict[Tensor, Tensor] = {}
        """Each as it comes in, and as it goes out."""

    def add(self, kind: Kind, inputs: Sequence[Tensor], output: Tensor, **options: int) -> Tensor:
        self.operations.append(Operation(kind, tuple(inputs), output, options))
        return output

    def with_history(self, layer: Layer, new: Tensor) -> Tensor:
        """The frames that this step's outputs rest on."""
        kept, count = layer.operator.time.before, new.shape[_TIME]
        if kept < 0:  # its stride is longer than its kernel
            return self.sliced(new, f"{layer.name}_taps", first=-kept)
        if kept == 0:
            return new
        state = _resized(new, f"{layer.name}_state", _TIME, kept)
        taps = _resized(new, f"{layer.name}_taps", _TIME, kept + count)
        self.add(network.CONCATENATION, (state, new), taps, Axis=_TIME)
        self.states[state] = self.sliced(taps, f"{layer.name}_next_state", first=count)
        return taps

    def sliced(
        self, source: Tensor, name: str, first: int, stride: int = 1, channels: int | None = None
    ) -> Tensor:
        ends = (*source.shape[:_CHANNELS], channels or source.shape[_CHANNELS])
        bounds = {"begin": (0, first, 0, 0), "end": ends, "strides": (1, stride, 1, 1)}
        frames = len(range(first, source.shape[_TIME], stride))
        return self.add(
            network.STRIDED_SLICE,
            (source, *(_indices(f"{name}_{key}", values) for key, values in bounds.items())),
            _resized(replace(source, shape=ends), name, _TIME, frames),
        )

    def padded(self, source: Tensor, name: str, widths: Sequence[tuple[int, int]]) -> Tensor:
        """With its zero point. `widths` are of frames, positions and channels."""
        every = np.array([(0, 0), *widths])
        if not every.any():
            return source
        shape = tuple((source.shape + every.sum(axis=1)).tolist())
        inputs = (source, _indices(f"{name}_widths", every))
        return self.add(network.PAD, inputs, replace(source, name=name, shape=shape))

    def fitted(self, skip: Tensor, output: Tensor) -> Tensor:
        """A skip's frames that line up with the output's, with as many channels."""
        stride = skip.shape[_TIME] // output.shape[_TIME]
        shared = min(skip.shape[_CHANNELS], output.shape[_CHANNELS])
        if stride > 1 or shared < skip.shape[_CHANNELS]:
            skip = self.sliced(skip, f"{output.name}_skip", stride - 1, stride, shared)
        widths = [(0, 0), (0, 0), (0, output.shape[_CHANNELS] - shared)]
        return self.padded(skip, f"{output.name}_wide_skip", widths)

    def convolve(
        self, layer: Layer, own: Filter, source: Tensor, output: Tensor, output_step: float
    ) -> None:
        time, frequency = layer.operator.time, layer.operator.frequency
        frames, positions = source.shape[_TIME:_CHANNELS]
        if time.extent + (output.shape[_TIME] - 1) * time.stride <= frames:
            time = replace(time, before=0, after=0)  # its history stands in for the padding
        widths = [(taps.before, taps.after) for taps in (time, frequency)]
        is_same = all(
            taps == Taps.same(taps.count, taps.stride, length)
            for taps, length in ((time, frames), (frequency, positions))
        )
        options = {
            "Padding": Padding.SAME if is_same and np.any(widths) else Padding.VALID,
            "StrideH": time.stride,
            "StrideW": frequency.stride,
            "DilationHFactor": time.dilation,
            "DilationWFactor": frequency.dilation,
            **_clamp(output),
        }
        if not is_same:
            source = self.padded(source, f"{layer.name}_padded", [*widths, (0, 0)])

        kind, weights, axis = network.CONV_2D, own.weights, 0
        if not isinstance(layer.operator, Convolution):
            kind, weights, axis = network.DEPTHWISE_CONV_2D, weights.swapaxes(0, 3), 3
            options["DepthMultiplier"] = 1
        of_sums = own.gains * output_step
        of_weights = of_sums / source.scales[0]
        constants = (
            Tensor(f"{layer.name}_weights", weights.shape, tuple(of_weights), 0, axis, weights),
            Tensor(f"{layer.name}_biases", own.biases.shape, tuple(of_sums), values=own.biases),
        )
        self.add(kind, (source, *constants), output, **options)
