import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from kwsnas.graph.graph import Layer
from kwsnas.graph.operator import Frame
from kwsnas.graph.operators import BLOCK_SHAPES, Convolution
from kwsnas.graph.scaling import check_integers, integer_parameters
from kwsnas.space.candidate import Candidate
from kwsnas.train import pruning
from kwsnas.train.narrowing import narrowed
from kwsnas.train.network import Network
from kwsnas.train.rounding import WeightRounding
from kwsnas.train.teaching import Teaching

FRONT_END = {"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 20, "bands": 16}
CODES = torch.randint(64, 192, (4, 64, 16), generator=torch.Generator().manual_seed(0))


def graph_of(widths=(16, 16, 16), **choices):
    stem, *blocks = ({"channels": each} for each in widths)
    network = {"family": "temporal", "stem": stem, "blocks": blocks}
    return Candidate(front_end=FRONT_END, network=network, **choices).graph


def layer_of(inputs, input_bits=8, **storage):
    return Layer("mix", Convolution(channels=8, **storage), Frame(1, inputs, 0, input_bits))


def rounding_error(weight, **storage):
    rounding = WeightRounding(layer_of(weight.shape[-1], **storage), weight)
    return ((rounding(weight) - weight).norm() / weight.norm()).item()


def test_finer_scales_and_more_bits_round_better():
    torch.manual_seed(0)
    sizes = torch.logspace(-1, 0, 8).view(8, 1, 1, 1) * torch.logspace(-1, 0, 256)
    weight = torch.randn(8, 1, 1, 256) * sizes
    kinds = ["per_tensor", "per_channel", "group_128", "group_32"]
    errors = [rounding_error(weight, weight_bits=4, granularity=each) for each in kinds]
    errors += [rounding_error(weight, weight_bits=bits) for bits in (8, 16)]
    assert errors == sorted(errors, reverse=True)
    assert errors[3] < 0.15
    assert errors[5] < 1e-4


@pytest.mark.parametrize("granularity", ["per_tensor", "per_channel", "group_32"])
def test_a_step_that_is_far_too_coarse_is_learned_back(granularity):
    torch.manual_seed(0)
    weight = torch.randn(8, 1, 1, 64)
    rounding = WeightRounding(layer_of(64, weight_bits=4, granularity=granularity), weight)
    best = (rounding(weight) - weight).norm().item()
    rounding.log_ratio.data += math.log(3)
    optimizer = torch.optim.Adam(rounding.parameters(), 0.03)
    errors = []
    for _ in range(100):
        errors.append((rounding(weight) - weight).norm())
        optimizer.zero_grad()
        errors[-1].backward()
        optimizer.step()
    assert errors[0] > 2 * best
    assert errors[-1] < 1.15 * best


@given(
    st.integers(1, 4096),
    st.sampled_from([(8, 16), (16, 4), (16, 8), (16, 16)]),
    st.sampled_from(["per_tensor", "per_channel"]),
)
def test_weights_of_one_sign_are_rounded_so_that_no_sum_overflows(inputs, bits, granularity):
    layer = layer_of(inputs, bits[0], weight_bits=bits[1], granularity=granularity)
    weight = torch.ones(8, 1, 1, inputs) * torch.tensor([1, -1, 1, 0] * 2).view(8, 1, 1, 1)
    with torch.no_grad():
        weights, steps = WeightRounding(layer, weight).integers(weight)
    gains = steps.double().numpy() * 255 / inputs / layer.source.highest
    parameters = integer_parameters(layer, weights, gains, np.zeros(8))
    check_integers(layer, parameters)
    codes = np.full((1, 1, inputs), layer.source.highest, layer.source.dtype)
    found = layer.operator.reference(codes, layer.source, parameters)[0, 0, :4]
    np.testing.assert_allclose(found, [255, 0, 255, 0], atol=12)


@pytest.mark.parametrize("pattern", BLOCK_SHAPES)
def test_pruning_is_gradual_keeps_the_strongest_and_ends_in_whole_blocks(pattern):
    graph = graph_of((18, 14, 16), sparsity={"share": 0.7, "pattern": pattern})
    network, left = Network(graph), []
    face = network.weighted["block1_mix"]
    face.weight.data[..., 5] = 9
    for progress in (0, 0.1, 0.3, 1):
        pruning.prune(network, graph.kept_blocks, progress)
        left.append(int(face.kept_weight().count_nonzero()))
    assert face.weight.numel() == left[0] > left[1] > left[2] > left[3]
    assert face.kept_weight()[..., 5].all()
    outputs, inputs = BLOCK_SHAPES[pattern]
    mask = torch.nn.functional.pad(face.mask.flatten(1), (0, 2, 0, 2))
    blocks = mask.view(16 // outputs, outputs, -1, inputs).amax(dim=(1, 3))
    assert set(blocks.sum(dim=1).tolist()) - {0} == {graph.kept_blocks["block1_mix"]}


def test_damage_is_nil_where_the_pruned_weights_were_nil_and_grows_beyond():
    torch.manual_seed(0)
    network = Network(graph_of(sparsity={"share": 0.5}))
    network.weighted["block1_mix"].weight.data[..., 8:] = 0
    before = network.floats()
    found = pruning.damage(network, {"block1_mix": [8, 4, 2], "block2_mix": [8]}, CODES)
    assert found["block1_mix"][8] == pytest.approx(0, abs=1e-6)
    assert 1e-4 < found["block1_mix"][4] < found["block1_mix"][2]
    assert found["block2_mix"][8] > 1e-4
    np.testing.assert_equal(network.floats(), before)


@pytest.mark.parametrize("widths", [(16, 16, 16), (16, 24, 16)])
def test_narrowing_removes_channels_that_do_nothing_and_changes_no_score(widths):
    torch.manual_seed(0)
    network = Network(graph_of(widths))
    network(CODES)
    dead = [1, 4, 5, 14]
    for name, face in network.weighted.items():
        if face.norm:
            face.norm.weight.data[dead] = face.norm.bias.data[dead] = 0
        if name.endswith("mix"):
            face.weight.data[..., dead] = 0
    network.eval()
    narrow_widths = {name: 12 if n == 16 else n for name, n in network.graph.widths.items()}
    graph = network.graph.with_widths(narrow_widths)
    narrow = narrowed(network, graph, [(CODES, lambda logits: logits.square().mean())]).eval()
    assert narrow.weighted["stem"].weight.shape[0] == 12
    torch.testing.assert_close(narrow(CODES), network(CODES))


def test_a_teachers_weight_and_temperature_shape_the_loss_of_the_streams_that_it_knows():
    taught = np.array([[[2, 0, -1]]], np.float32)
    answers, own = torch.zeros(2, 1, 3), torch.full((2, 1), 5.0)

    def losses(weight, temperature):
        teaching = Teaching(taught, weight, temperature)
        return teaching.blended(own, answers, np.arange(2), np.ones((2, 1), bool))[:, 0]

    soft = np.exp([1, 0, -0.5]) / np.exp([1, 0, -0.5]).sum()
    distance = 4 * float(soft @ np.log(3 * soft))
    assert losses(1, 2).tolist() == pytest.approx([distance, 5])
    assert losses(0.25, 2).tolist() == pytest.approx([0.25 * distance + 3.75, 5])
