"""The flatbuffer, run by TFLite Micro, against the integer reference."""

import re
from dataclasses import replace

import numpy as np
import pytest
import tflite

from benchmarks.designs import random_candidate, random_model, small_network
from kwsnas.errors import InputError, JobError
from kwsnas.graph.network_reference import stage_reference
from kwsnas.graph.operators import Spread
from kwsnas.space.search_space import SearchSpace
from kwsnas.tflite.conversion import Conversion
from kwsnas.tflite.flatbuffer import serialized
from kwsnas.tflite.micro import interpreter
from tests.tflite.models import BC_RESNET, DESIGNS, TEMPORAL, graph_of, model_of


def tensors_of(conversion, runtime, steps):
    """The codes that enter each layer, and the logits, for random features."""
    network, graph = conversion.network, conversion.model.graph
    keeping = runtime.InterpreterConfig.kPreserveAllTensors
    micro = runtime.Interpreter.from_bytes(conversion.flatbuffer, None, 1 << 21, keeping)
    numbers = {tensor.name: number for number, tensor in enumerate(network.tensors)}
    names = ["features", *(layer.name for layer in graph.layers[:-1]), "logits"]
    states = [np.full(each.shape, each.zero_point, np.int8) for each in network.states]
    random, seen = np.random.default_rng(0), []
    for _ in range(steps):
        features = random.integers(-128, 128, network.inputs[0].shape, np.int8)
        for index, values in enumerate([features, *states]):
            micro.set_input(values, index)
        micro.invoke()
        states = [micro.get_output(index).copy() for index in range(1, len(network.outputs))]
        seen.append([micro.GetTensor(numbers[name], 0)["tensor_data"][0].copy() for name in names])
    return [(np.concatenate(own).view(np.uint8) ^ 0x80) for own in zip(*seen, strict=True)]


def assert_each_layer_only_rounds_differently(model, runtime):
    """Given the inputs that it had in TFLite Micro, so that no difference is carried on."""
    graph, conversion = model.graph, Conversion.of(model)
    tensors = tensors_of(conversion, runtime, 1 if graph.replay else 60)
    for index, (layer, own) in enumerate(zip(graph.layers, model.parameters, strict=True)):
        unit, sums = (
            2.0 ** own["shift"].item(),
            layer.operator.sums(tensors[index], layer.source, own),
        )
        unrounded = (sums * own["multipliers"] + own["biases"]) / unit - 0.5
        # Its bias is whole steps of the sum, it rounds twice, and its gain is tilted to suit.
        largest = np.abs(own["weights"]).max(axis=(1, 2, 3)) if "weights" in own else 1
        step = own["multipliers"] / unit / (127 // np.maximum(largest, 1))
        slack = 0.01 + 3.5 * step + 12 * np.minimum(step, 1 / 64)
        if layer.added:
            stride, gain = graph.stride_between(layer.skip, index), own["skip_multiplier"] / unit
            skip = tensors[layer.skip][stride - 1 :: stride, :, : layer.output.channels]
            unrounded[..., : skip.shape[-1]] += gain * skip
            slack = (
                0.01 if isinstance(layer.operator, Spread) else 0.01 + 1.5 * step + (1 + gain) / 2
            )
        assert tensors[index + 1].shape == unrounded.shape
        assert (np.abs(tensors[index + 1] - unrounded.clip(0, 255)) <= 0.5 + slack).all(), (
            layer.name
        )
    interpreter(conversion.flatbuffer, conversion.arena.reference_bytes).invoke()


@pytest.mark.parametrize("extreme", [False, True])
@pytest.mark.parametrize("design", DESIGNS)
def test_each_option_is_mapped(design, extreme, tflite_micro):
    model = model_of(graph_of(DESIGNS[design]), extreme=extreme)
    assert_each_layer_only_rounds_differently(model, tflite_micro)


@pytest.mark.parametrize("family", [None, "bc_resnet", "fsmn"])
def test_odd_shapes_are_mapped(family, tflite_micro):
    random = np.random.default_rng(1)
    for seed in range(6 if family else 25):
        candidate = random_candidate(random, family).model_dump() | {"layers": {}}
        assert_each_layer_only_rounds_differently(model_of(graph_of(candidate), seed), tflite_micro)


def test_every_design_of_the_default_space_converts(tflite_micro):
    space, random = SearchSpace.load("default"), np.random.default_rng(0)
    converted = 0
    for seed in range(20):
        try:
            graph = graph_of(space.draw(lambda _, options: int(random.integers(len(options)))))
        except ValueError:  # choices that clash, which a search skips
            continue
        assert_each_layer_only_rounds_differently(model_of(graph, seed), tflite_micro)
        converted += 1
    assert converted >= 10


def test_dead_and_faint_channels_keep_their_biases(tflite_micro):
    model = model_of(graph_of(DESIGNS["int4"]))
    stem = {name: values.copy() for name, values in model.parameters[0].items()}
    stem["weights"][0], stem["weights"][2] = 0, np.sign(stem["weights"][2])
    stem["multipliers"][:3] = 60000, 0, 1
    stem["biases"][:3] = np.array([77, 150, 200]) << stem["shift"].item()
    changed = replace(model, parameters=(stem, *model.parameters[1:]))
    assert_each_layer_only_rounds_differently(changed, tflite_micro)


def test_few_codes_differ_at_all(tflite_micro):
    model = model_of(graph_of(DESIGNS["fsmn"]))
    graph, tensors = model.graph, tensors_of(Conversion.of(model), tflite_micro, 3000)
    differing = [
        (stage_reference(graph, model.parameters, stage, tensors)[0] != tensors[stage.stop]).mean()
        for stage in graph.stages
    ]
    assert np.mean(differing) < 0.0016  # the nearest biases alone leave 0.002


def test_what_does_not_load_is_an_error(tflite_micro):
    conversion = Conversion.of(model_of(graph_of(DESIGNS["window"])))
    first, *rest = conversion.network.operations
    wrong = replace(first, output=replace(first.output, values=np.zeros(1, np.int32)))
    flatbuffer = serialized(replace(conversion.network, operations=(wrong, *rest)))
    with pytest.raises(JobError, match="does not load"):
        interpreter(flatbuffer, 1 << 20)


@pytest.mark.parametrize("design", ["temporal", "int4", "streamed", "bc_resnet"])
def test_the_file_keeps_the_rules_of_int8_tflite(design):
    """Which other kernels check, or silently rely on."""
    content = Conversion.of(model_of(graph_of(DESIGNS[design]))).flatbuffer
    assert tflite.Model.ModelBufferHasIdentifier(content, 0)
    model = tflite.Model.GetRootAs(content)
    subgraph, start = model.Subgraphs(0), np.frombuffer(content, np.uint8).ctypes.data
    for index in range(1, model.BuffersLength()):
        assert (model.Buffers(index).DataAsNumpy().ctypes.data - start) % 16 == 0

    def scaling(tensor):
        return tensor.Quantization().ScaleAsNumpy(), tensor.Quantization().ZeroPointAsNumpy()

    for operator in map(subgraph.Operators, range(subgraph.OperatorsLength())):
        name = tflite.opcode2name(model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode())
        inputs = list(map(subgraph.Tensors, operator.InputsAsNumpy().tolist()))
        scale, zero_point = scaling(subgraph.Tensors(operator.Outputs(0)))
        assert 0 < scale.item() < np.inf
        assert -128 <= zero_point.item() <= 127
        if name.endswith("CONV_2D"):
            (source, _), (weights, zeros), (biases, bias_zeros) = map(scaling, inputs)
            axis = inputs[1].Quantization().QuantizedDimension()
            assert (axis, inputs[1].Shape(axis)) == (0 if name == "CONV_2D" else 3, len(weights))
            assert weights.min() > 0
            assert not np.any([zeros, bias_zeros])
            np.testing.assert_allclose(biases, source * weights, rtol=1e-6)
            assert model.Buffers(inputs[1].Buffer()).DataAsNumpy().view(np.int8).min() >= -127
        elif name != "ADD":
            moved = (each for each in inputs if each.Type() == tflite.TensorType.INT8)
            assert {np.concatenate(scaling(each)).tobytes() for each in moved} == {
                np.concatenate([scale, zero_point]).tobytes()
            }


def refusal(graph):
    with pytest.raises(InputError) as raised:
        Conversion.of(random_model(graph, np.random.default_rng(0)))
    return str(raised.value)


@pytest.mark.parametrize("family", ["lstm", "gru", "conformer"])
def test_other_families_are_refused(family):
    message = refusal(graph_of({"network": small_network(family, np.random.default_rng(0))}))
    assert re.search(r"layer (block1_\w+|norm) is no convolution", message)
    assert "Search with the family temporal, ds_cnn, bc_resnet or fsmn" in message


def test_a_refusal_names_each_obstacle_and_its_cure():
    layers = {
        "stem": {"granularity": "group_32"},
        "block2_mix": {"weights": "int16"},
        "block3_depthwise": {"activations": "int16"},
    }
    assert refusal(graph_of({"network": TEMPORAL, "layers": layers})) == (
        "This network has no .tflite form: layer stem has scales by group; layer block2_mix has "
        "int16 weights; layer block3_depthwise has int16 activations. Search with granularity: "
        "per_channel or per_tensor; and with weights: int8 or int4; and with activations: int8. "
        "Every design of --space default converts."
    )


def test_a_bias_that_an_add_would_drop_is_refused():
    assert "layer block1_spread is more than a sum" in refusal(graph_of({"network": BC_RESNET}))
