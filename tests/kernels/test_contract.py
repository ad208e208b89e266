"""Holds the four faces of every operator together: torch, the reference, the C and the price."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks.designs import files_of, random_model
from kwsnas.codegen.selftest import known_audio
from kwsnas.device.emulators import board_for
from kwsnas.device.measure import first_wrong_layer, measure
from kwsnas.graph.graph import Graph
from kwsnas.graph.model import Model
from kwsnas.graph.operator import Taps
from kwsnas.graph.operators import Convolution, Depthwise
from kwsnas.graph.scaling import integer_parameters, largest_weight_total
from kwsnas.kernels.catalogue import KERNELS
from kwsnas.kernels.prices import prices
from kwsnas.plan import make_plan, routines
from kwsnas.spec.cores import Core
from kwsnas.train import pruning
from kwsnas.train.faces import FACES, WeightedFace
from kwsnas.train.network import Network
from tests.cores import ONE_OF_EACH_KIND, require
from tests.kernels.cases import ALONG_TIME, BANDS, FRONT_END, GRAPHS, IMAGE, every_plan, model_of

LAYERS = [layer for graph in GRAPHS.values() for layer in graph.layers]
AUDIO = known_audio(48 * FRONT_END.hop_samples)


def test_the_cases_use_every_operator_and_kernel():
    assert {type(layer.operator) for layer in LAYERS} == set(FACES)
    for core in Core:
        assert all(any(map(kernel, LAYERS)) for kernel in KERNELS[core])


def check_face(graph):
    """Each layer is given the same codes on both sides, so that errors cannot add up."""
    torch.manual_seed(0)
    network = Network(graph)
    features = torch.randint(0, 256, (1, graph.replay.count if graph.replay else 120, BANDS))
    for face in network.faces:
        if isinstance(face, WeightedFace):
            face.bias.data.normal_(std=0.3)
    pruning.prune(network, graph.kept_blocks, 1)
    network(features)  # moves the statistics of the batch norms
    network.quantize(features)
    codes = [features.numpy().reshape(-1, graph.features.positions, graph.features.channels)]
    for face, values in zip(network.faces, network.tensors(features), strict=True):
        codes.append((values[0] / face.step).round().detach().numpy() + face.layer.output.zero)
    parameters = network.integers()
    for index, layer in enumerate(graph.layers):
        skip = None
        if layer.skip is not None:
            stride = graph.stride_between(layer.skip, index)
            skip = codes[layer.skip][stride - 1 :: stride]
        given = codes[index].astype(layer.source.dtype)
        expected = layer.operator.reference(given, layer.source, parameters[index], skip)
        assert expected.shape == codes[index + 1].shape
        assert np.ptp(expected) > 2, layer.name
        errors = codes[index + 1] - expected
        if layer.output.bits == 16:  # a multiplier has 15 bits at best
            errors = np.trunc(errors / 16)
        assert np.abs(errors).max() <= 1, layer.name
        assert np.count_nonzero(errors) <= 0.2 * errors.size + 1, layer.name
    return parameters


def check_layers(model, plan):
    expected = model.reference(AUDIO).layers
    _, *found = board_for(files_of(model, plan), plan.core, model.graph, trace=True).trace(AUDIO)
    for layer, ours, theirs in zip(model.graph.layers, found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, layer.name)


@pytest.mark.parametrize("core", ONE_OF_EACH_KIND)
@pytest.mark.parametrize("name", GRAPHS)
def test_the_faces_agree(name, core, tool):
    require(tool, core)
    graph = GRAPHS[name]
    check_face(graph)
    model = model_of(name)
    for plan in every_plan(graph, core):
        check_layers(model, plan)
        measured = measure(board_for(files_of(model, plan), core, graph), model, seconds=0.5)
        assert measured.mismatch is None
        priced = Counter()
        for work in routines.work_of(plan):
            times = measured.steps * graph.step_hops / work.every_hops
            priced[work.function] += times * prices(core)[work.function].cycles_of(work.counts)
        for function in {call.function for call in plan.calls}:
            emulated = measured.cycles_by_function[function]
            assert priced[function] == pytest.approx(emulated, rel=0.1), function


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
