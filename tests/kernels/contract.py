"""The checks that hold an operator's four faces together."""

from collections import Counter

import numpy as np
import pytest
import torch

from benchmarks.designs import files_of
from kwsnas.codegen.selftest import known_audio
from kwsnas.device.emulators import board_for
from kwsnas.device.measure import measure
from kwsnas.graph.network_reference import stage_reference
from kwsnas.kernels.prices import prices
from kwsnas.plan import routines
from kwsnas.train import pruning
from kwsnas.train.network import Network
from tests.kernels.cases import BANDS, FRONT_END

AUDIO = known_audio(48 * FRONT_END.hop_samples)


def check_face(graph):
    """Each stage is given the same codes on both sides, so errors add up only within a loop."""
    torch.manual_seed(0)
    network = Network(graph)
    features = torch.randint(0, 256, (1, graph.replay.count if graph.replay else 120, BANDS))
    for face in network.weighted.values():
        face.bias.data.normal_(std=0.3)
    pruning.prune(network, graph.kept_blocks, 1)
    network(features)  # moves the statistics of the batch norms
    network.quantize(features)
    codes = [features.numpy().reshape(-1, graph.features.positions, graph.features.channels)]
    for face, values in zip(network.faces, network.tensors(features), strict=True):
        output = face.layer.output
        codes.append(
            ((values[0] / face.step).round() + output.zero).detach().numpy().astype(output.dtype)
        )
    parameters = network.integers()
    for stage in graph.stages:
        outputs = stage_reference(graph, parameters, stage, codes)
        for face, found, expected in zip(
            network.faces[stage], codes[1:][stage], outputs, strict=True
        ):
            layer, errors = face.layer, np.abs(found.astype(int) - expected)
            assert expected.shape == found.shape
            assert np.ptp(expected) > 2, layer.name
            if len(outputs) > 1:  # a gate that rounds the other way is fed back
                gate_step = 1 / 16 if layer.output.bits == 8 else 1 / 256
                assert errors.max() * face.step <= 1.01 * gate_step, layer.name
                assert errors.mean() * face.step <= gate_step / 8, layer.name
                continue
            if layer.output.bits == 16:  # a multiplier has 15 bits at best
                errors //= 16
            assert errors.max() <= 1, layer.name
            assert np.count_nonzero(errors) <= 0.2 * errors.size + 1, layer.name
    return parameters


def check_layers(model, plan):
    expected = model.reference(AUDIO).layers
    _, *found = board_for(files_of(model, plan), plan.core, model.graph, trace=True).trace(AUDIO)
    for layer, ours, theirs in zip(model.graph.layers, found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs, layer.name)


def check_prices(model, plan):
    graph, core = model.graph, plan.core
    measured = measure(board_for(files_of(model, plan), core, graph), model, seconds=0.5)
    assert measured.mismatch is None
    priced = Counter()
    for work in routines.work_of(plan):
        times = measured.steps * graph.step_hops / work.every_hops
        priced[work.function] += times * prices(core)[work.function].cycles_of(work.counts)
    for function in {call.function for call in plan.calls}:
        emulated = measured.cycles_by_function[function]
        assert priced[function] == pytest.approx(emulated, rel=0.1), function
