import copy
import math

import numpy as np
import pytest
import torch

from benchmarks.families import DESIGNS
from kwsnas.data import load, scan
from kwsnas.families import FAMILIES
from kwsnas.features.pool import make_pool
from kwsnas.graph.scaling import check_integers
from kwsnas.space.candidate import Candidate
from kwsnas.train import loop_shortcut
from kwsnas.train.inheritance import inherited
from kwsnas.train.loop import Course, train
from kwsnas.train.narrowing import narrowed
from kwsnas.train.network import Network
from tests.kernels.cases import BANDS, FRONT_END, design_of


@pytest.fixture(scope="module")
def pool():
    return make_pool(load(scan([], None), [8000], ["train"])[8000], FRONT_END, -55, 120, math.inf)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_inherits_and_is_narrowed_and_pruned(family, pool):
    choices = {"sparsity": {"share": 0.3, "channels": 0.3}, "classes": 6}
    design, donor = design_of(family, 4, **choices), design_of(family, 1, classes=6).graph
    first = design.plain.graph
    floats = inherited(Network(donor).floats(), donor, first, seed=0)
    trained = train(
        Course(design.graph, first.widths, floats), pool, 20, math.inf, 0, lambda _: None
    )
    for layer, parameters in zip(design.graph.layers, trained.parameters, strict=True):
        check_integers(layer, parameters)
        if layer.name in design.graph.kept_blocks:
            assert np.mean(parameters["weights"] == 0) > 0.2
    assert trained.in_floats.graph.widths == design.graph.widths != first.widths


@pytest.mark.parametrize("name", DESIGNS)
def test_the_shipped_design_of_each_family_learns(name, pool):
    design = Candidate.load(name).model_copy(update={"front_end": FRONT_END})
    graph = design.for_data(scan([], None).labels).graph
    losses = train(Course(graph), pool, 80, math.inf, 0, lambda _: None).losses
    assert np.mean(losses[-4:]) < 0.6 * np.mean(losses[:4])


@pytest.mark.parametrize("family", FAMILIES)
def test_putting_channels_in_order_changes_no_output(family):
    torch.manual_seed(0)
    network = Network(design_of(family, 4).graph).eval()
    codes = torch.randint(0, 256, (2, 40, BANDS))
    ordered = narrowed(network, network.graph, [(codes, torch.sum)]).eval()
    torch.testing.assert_close(ordered(codes), network(codes), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("is_quantized", [False, True])
@pytest.mark.parametrize("family", ["lstm", "gru"])
def test_the_c_of_a_loop_gives_torchs_outputs_and_gradients(family, is_quantized, monkeypatch):
    torch.manual_seed(0)
    network = {"family": family, "blocks": [{"channels": 13}]}
    wide = {"activations": "int16"}  # or one rounding the other way would spread
    quick = Network(Candidate(front_end=FRONT_END, network=network, quantization=wide).graph)
    codes = torch.randint(64, 192, (7, 20, BANDS))
    if is_quantized:
        quick.quantize(codes)
    plain, aims = copy.deepcopy(quick), torch.randn(7, 20, 13)
    results = []
    for each in (quick, plain):
        *inner, outputs = each.tensors(codes)[:4]
        (outputs[:, :, 0] * aims).sum().backward()
        matrices = [each.faces[0], each.faces[2]]
        results.append([*inner, outputs, *(x.weight.grad for x in matrices), matrices[1].bias.grad])
        monkeypatch.setattr(loop_shortcut, "applies_to", lambda *_: False)
    for ours, torchs in zip(*results, strict=True):
        assert (ours - torchs).abs().max() <= (3e-3 if is_quantized else 1e-4) * torchs.abs().max()


def _gru(depth):
    return {"family": "gru", "convolutions": [{"channels": 8}] * depth, "blocks": [{"channels": 8}]}


def _conformer(heads):
    blocks = [{"feed_forward": 8, "heads": heads}]
    return {"family": "conformer", "convolutions": [{"channels": 8}], "blocks": blocks}


@pytest.mark.parametrize(
    ("donor", "heir", "afresh"),
    [
        ({"network": _gru(1)}, {"network": _gru(1), "ctc": True}, "classifier"),
        ({"network": _gru(1)}, {"network": _gru(0)}, "block1_input"),
        ({"network": _conformer(2)}, {"network": _conformer(4)}, "block1_attention_in"),
    ],
)
def test_weights_that_would_mean_something_else_are_not_inherited(donor, heir, afresh):
    donor, heir = (Candidate(front_end=FRONT_END, **each).graph for each in (donor, heir))
    marked = {name: np.full_like(each, 7) for name, each in Network(donor).floats().items()}
    floats = inherited(marked, donor, heir, seed=0)
    assert [name for name in heir.widths if floats[f"{name}.bias"][0] != 7] == [afresh]
