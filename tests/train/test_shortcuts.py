import copy

import pytest
import torch

from kwsnas.space.candidate import Candidate
from kwsnas.train import shortcuts
from kwsnas.train.network import Network

FRONT_END = {"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 20, "bands": 13}
NETWORKS = {
    "temporal": {
        "family": "temporal",
        "stem": {"channels": 9, "stride": 2},
        "blocks": [
            {"channels": 9, "kernel": 5, "dilation": 2},
            {"channels": 23, "kernel": 7, "stride": 2},
            {"channels": 8},
        ],
    },
    **{
        name: {
            "family": "ds_cnn",
            "window_every_ms": every,
            "stem": {"channels": 12, "time_stride": 2, "band_stride": 2},
            "blocks": [{"channels": 17, "time_stride": 2, "band_stride": 2}, {"channels": 16}],
        }
        for name, every in (("streaming", None), ("window", 200))
    },
}


def step(network, codes):
    logits = network(codes)
    (logits * torch.arange(logits.numel()).sin().view(logits.shape)).sum().backward()
    gradients = {name: x.grad for name, x in network.named_parameters() if x.grad is not None}
    moments = {name: x for name, x in network.named_buffers() if "running" in name}
    return {"logits": logits} | gradients | moments


@pytest.mark.parametrize("name", NETWORKS)
def test_the_c_gives_torchs_outputs_gradients_and_moments(name, monkeypatch):
    torch.manual_seed(0)
    graph = Candidate(front_end=FRONT_END, network=NETWORKS[name], classes=5).graph
    frames = graph.replay.count if graph.replay else 19 * graph.step_hops
    codes = torch.randint(256, (3, frames, 13))
    network = Network(graph)
    twin = copy.deepcopy(network)
    quick = step(network, codes)
    monkeypatch.setattr(shortcuts, "apply_to", lambda _: False)
    plain = step(twin, codes)

    assert quick.keys() == plain.keys()
    assert not torch.equal(quick["logits"], plain["logits"])
    for key, values in plain.items():
        tolerance = 1e-3 * max(values.abs().max().item(), 0.1)
        torch.testing.assert_close(quick[key], values, rtol=0, atol=tolerance, msg=key)
