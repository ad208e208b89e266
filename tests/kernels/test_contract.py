"""Holds the four faces of every operator together: torch, the reference, the C and the price."""

import math
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.designs import files_of, random_model
from kwsnas.device.measure import first_wrong_layer
from kwsnas.graph.graph import Graph
from kwsnas.graph.model import Model
from kwsnas.graph.operator import Taps
from kwsnas.graph.operators import Convolution, Depthwise
from kwsnas.graph.scaling import integer_parameters, largest_weight_total
from kwsnas.kernels.catalogue import KERNELS
from kwsnas.plan import make_plan
from kwsnas.spec.cores import Core
from kwsnas.train.faces import FACES
from tests.cores import ONE_OF_EACH_KIND, require
from tests.kernels.cases import (
    ALONG_TIME,
    BANDS,
    FRONT_END,
    GRAPHS,
    IMAGE,
    OF_FAMILIES,
    every_plan,
    model_of,
)
from tests.kernels.contract import AUDIO, check_face, check_layers, check_prices

LAYERS = [layer for graph in (*GRAPHS.values(), *OF_FAMILIES.values()) for layer in graph.layers]


def test_the_cases_use_every_operator_and_kernel():
    assert {type(layer.operator) for layer in LAYERS} == set(FACES)
    for core in Core:
        assert all(any(map(kernel, LAYERS)) for kernel in KERNELS[core])


@pytest.mark.parametrize("core", ONE_OF_EACH_KIND)
@pytest.mark.parametrize("name", GRAPHS)
def test_the_faces_agree(name, core, tool):
    require(tool, core)
    graph = GRAPHS[name]
    check_face(graph)
    model = model_of(name)
    for plan in every_plan(graph, core):
        check_layers(model, plan)
        check_prices(model, plan)


@pytest.mark.parametrize("name", OF_FAMILIES)
def test_a_familys_torch_faces_agree_with_its_reference(name):
    check_face(OF_FAMILIES[name])


@pytest.mark.parametrize("core", ONE_OF_EACH_KIND)
@pytest.mark.parametrize("name", OF_FAMILIES)
def test_a_familys_c_is_exact_and_priced(name, core, tool):
    require(tool, core)
    graph = OF_FAMILIES[name]
    model = random_model(graph, np.random.default_rng(0), extreme=name.endswith("compressed"))
    check_layers(model, make_plan(graph, core))
    check_prices(model, make_plan(graph, core))


def extreme(layer, values):
    """The largest weights, on codes that the layer before has driven to their highest."""
    operator, given = layer.operator, {}
    shape = operator.weight_shape(layer.source)
    largest = min(operator.largest_weight, largest_weight_total(layer) // math.prod(shape[1:]))
    weights = np.full(shape, largest, operator.weight_dtype)
    weights[1::2] *= -1
    if getattr(operator, "kept_blocks", None) and operator.pattern == "input_blocks":
        weights[..., 4 * operator.kept_blocks :] = 0
    if layer.group_size:
        given["group_scales"] = np.full_like(values["group_scales"], 32)
    spread = layer.output.highest / layer.source.highest
    gains = np.full(shape[0], 0.9 * spread / weights[0].astype(int).sum())
    offsets = np.arange(shape[0]) % 2 * layer.output.highest * 250 / 255
    return integer_parameters(layer, given | {"weights": weights}, gains, offsets)


@pytest.mark.parametrize("core", ONE_OF_EACH_KIND)
@pytest.mark.parametrize("width", [256, 512])  # the longest row of paired weights, and a longer
def test_ties_and_the_worst_weights_are_exact(core, width, tool):
    require(tool, core)
    graph = (
        Graph(FRONT_END, replace(IMAGE, positions=1, channels=BANDS))
        .then("halves", Convolution(channels=BANDS, relu=False))
        .then("saturated", Convolution(channels=width))
        .then("worst", Convolution(channels=6, kept_blocks=width // 4 - 1))
        .then("classifier", Convolution(channels=3, relu=False))
    )
    model = random_model(graph, np.random.default_rng(0))
    halves, saturated, worst, _ = graph.layers
    signs = np.diag(np.resize([1, -1], BANDS)).astype(np.int8).reshape(BANDS, 1, 1, BANDS)
    nothing = np.zeros((width, 1, 1, BANDS), np.int8)
    parameters = (
        integer_parameters(halves, {"weights": signs}, np.full(BANDS, 0.5), np.zeros(BANDS)),
        integer_parameters(
            saturated, {"weights": nothing}, np.full(width, 0.01), np.full(width, 300.0)
        ),
        extreme(worst, {}),
        model.parameters[-1],
    )
    model = replace(model, parameters=parameters)
    trace = model.reference(AUDIO)
    centred = (trace.features.astype(int) - 128) * np.resize([1, -1], BANDS)
    assert {-1, 1} <= set(np.sign(centred[centred % 2 == 1]))
    np.testing.assert_array_equal(trace.layers[0][:, 0], 128 + (centred + 1) // 2)
    np.testing.assert_allclose(trace.layers[2][0, 0, :2], [229.5, 20.5], atol=1.5)
    for plan in every_plan(graph, core):
        check_layers(model, plan)


WORST = [
    (inputs, storage)
    for inputs in (256, 1024)
    for storage in (
        {"weight_bits": 4},
        {"weight_bits": 16},
        {"weight_bits": 4, "granularity": "group_256"},
        {"granularity": "group_128"},
        {"pattern": "output_blocks", "kept_blocks": inputs},
        {"pattern": "output_blocks", "kept_blocks": inputs, "weight_bits": 4},
        {"pattern": "singles", "kept_blocks": inputs},
    )
]


@pytest.mark.parametrize("core", ONE_OF_EACH_KIND)
@pytest.mark.parametrize("bits", [8, 16])
def test_every_format_is_exact_at_the_largest_sums_that_the_proof_allows(core, bits, tool):
    require(tool, core)
    graph, random = ALONG_TIME, np.random.default_rng(0)
    for number, (inputs, storage) in enumerate(WORST):
        if bits == 16:
            storage = {"weight_bits": storage.get("weight_bits", 8)}
        full = Convolution(channels=256, output_bits=bits)
        taps = Depthwise(
            time=Taps.causal(18), weight_bits=storage.get("weight_bits", 8), output_bits=bits
        )
        worst = Convolution(channels=8, time=Taps.causal(inputs // 256), **storage)
        graph = graph.then(f"full{number}", full).then(f"worst{number}", worst)
        if number < 3:
            graph = graph.then(f"filled{number}", replace(full, channels=20)).then(
                f"taps{number}", taps
            )
    model = random_model(graph.then("classifier", Convolution(channels=3, relu=False)), random)

    def chosen(layer, values):
        if layer.name.startswith("f"):
            nothing = {"weights": np.zeros_like(values["weights"])}
            return integer_parameters(
                layer,
                nothing,
                np.full(1, 1e-3).repeat(layer.output.channels),
                np.full(layer.output.channels, 1.1 * layer.output.highest),
            )
        return extreme(layer, values) if layer.name != "classifier" else values

    model = replace(model, parameters=tuple(map(chosen, model.graph.layers, model.parameters)))
    for layer, codes in zip(model.graph.layers, model.reference(AUDIO).layers, strict=True):
        if layer.name.startswith(("worst", "taps")):
            shares = codes[-1, 0, :2] / layer.output.highest
            np.testing.assert_allclose(shares, [0.9, 0.08], atol=0.1, err_msg=layer.name)
    for plan in every_plan(model.graph, core):
        check_layers(model, plan)


def test_one_cell_lands_where_it_should_and_swapped_axes_are_named():
    graph = (
        Graph(FRONT_END, IMAGE)
        .then("copy", Convolution(channels=2, relu=False))
        .then("moved", Convolution(channels=3, time=Taps.causal(3), frequency=Taps(3)))
        .then("classifier", Convolution(channels=3, frequency=Taps(BANDS - 2), relu=False))
    )
    model = random_model(graph, np.random.default_rng(0))
    moved = graph.layers[1]
    weights = np.zeros((3, 3, 3, 2), np.int8)
    weights[2, 0, 1, 1] = 1

    def with_weights(weights):
        parameters = integer_parameters(moved, {"weights": weights}, np.ones(3), np.zeros(3))
        first, _, last = model.parameters
        return Model(graph, (first, parameters, last), model.labels, model.detector)

    right, swapped = with_weights(weights), with_weights(weights.transpose(0, 2, 1, 3))
    cell = np.full((9, BANDS, 2), 128, np.uint8)
    cell[4, 7, 1] = 178
    output = moved.operator.reference(cell, moved.source, right.parameters[1])
    assert np.argwhere(output).tolist() == [[6, 6, 2]]
    assert output.max() == 50
    plan = make_plan(graph, Core.M4)
    assert first_wrong_layer(files_of(right, plan), Core.M4, right) is None
    assert first_wrong_layer(files_of(swapped, plan), Core.M4, right) == "layer moved"
