"""Which models TFLite's int8 operators can hold."""

import numpy as np

from kwsnas.errors import InputError
from kwsnas.graph.graph import Layer
from kwsnas.graph.model import Model
from kwsnas.graph.operators import Convolution, Depthwise, Mean, Spread
from kwsnas.tflite.rescaling import Affine

_NEGLIGIBLE_STEPS = 0.01


def check_convertible(model: Model) -> None:
    """Names the first layer with each kind of obstacle, so that one new search clears them all."""
    first: dict[str, str] = {}
    for index, layer in enumerate(model.graph.layers):
        obstacles = _obstacles(layer)
        if isinstance(layer.operator, Spread) and not obstacles and not _is_a_sum(model, index):
            obstacles = {"the family temporal": "is more than a sum of two tensors"}
        for cure, what in obstacles.items():
            first.setdefault(cure, f"layer {layer.name} {what}")
    if first:
        raise InputError(
            f"This network has no .tflite form: {'; '.join(first.values())}. "
            f"Search with {'; and with '.join(first)}. Every design of --space default converts."
        )


def _obstacles(layer: Layer) -> dict[str, str]:
    """What is wrong with it, by the choice that avoids that."""
    found = {}
    if type(layer.operator) not in (Convolution, Depthwise, Mean, Spread):
        kind = type(layer.operator).__name__
        found["the family temporal, ds_cnn, bc_resnet or fsmn"] = f"is no convolution ({kind})"
    if layer.weight_bits > 8:
        found["weights: int8 or int4"] = "has int16 weights"
    if layer.output.bits > 8:
        found["activations: int8"] = "has int16 activations"
    if layer.group_size:
        found["granularity: per_channel or per_tensor"] = "has scales by group"
    return found


def _is_a_sum(model: Model, index: int) -> bool:
    """An ADD has no bias, and takes its gains from the scales of its inputs."""
    before, layer = model.graph.layers[index - 1], model.graph.layers[index]
    if layer.is_wide:
        return True  # refused where its wide codes are made
    affine = Affine.of(layer, model.parameters[index])
    is_unbiased = np.abs(affine.offsets).max() < _NEGLIGIBLE_STEPS
    return bool(layer.added and not before.added and is_unbiased and affine.gains.all())
