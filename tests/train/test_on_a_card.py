import math

import numpy as np
import pytest
import torch

from kwsnas.data import load, scan
from kwsnas.graph.scaling import check_integers
from kwsnas.search.job import Job, Start
from kwsnas.search.training import train_candidate
from kwsnas.space.candidate import Candidate
from kwsnas.study.teacher import Schooling, Teacher
from kwsnas.train import hardware
from kwsnas.train.in_floats import float_answers
from kwsnas.train.network import Network
from tests.study.samples import settings
from tests.train.card import CARD, PretendCard

FRONT_END = {"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 32, "bands": 12}
TEMPORAL = {"family": "temporal", "stem": {"channels": 16}, "blocks": [{"channels": 16}] * 2}
WINDOW = {
    "family": "ds_cnn",
    "window_every_ms": 256,
    "stem": {"channels": 8, "time_stride": 2, "band_stride": 2},
    "blocks": [{"channels": 8}],
}
EVERYTHING = {
    "quantization": {"weights": "int4", "granularity": "group_32"},
    "sparsity": {"share": 0.4, "channels": 0.25},
    "distillation": {"weight": 0.5},
}


CONFORMER = {
    "family": "conformer",
    "convolutions": [{"channels": 8}],
    "blocks": [{"feed_forward": 8}],
}
GRU = {"family": "gru", "convolutions": [{"channels": 8, "stride": 4}], "blocks": [{"channels": 8}]}
CHOICES = [
    {"network": TEMPORAL} | EVERYTHING,
    {"network": WINDOW},
    {"network": CONFORMER, "ctc": True},
    {"network": GRU},
]


@pytest.mark.parametrize("choices", CHOICES)
def test_training_keeps_to_a_cards_rules_and_ends_on_the_cpu(choices, monkeypatch):
    dataset = load(scan([], None), [8000], ["train", "validation"])[8000]
    candidate = Candidate(front_end=FRONT_END, **choices).for_data(dataset.labels)
    other = Candidate(front_end=FRONT_END, network=TEMPORAL, classes=6)
    floats = Network(other.graph).floats()
    teacher = Teacher(Schooling(design=other, rates_hz=[8000], hurried_seconds=None), floats)
    start = Start(other.graph, floats) if choices["network"] is TEMPORAL else Start()
    steps = 3 if choices["network"] is GRU else 30
    job = Job(
        0, candidate, settings().target, 0, steps, math.inf, True, start=start, teacher=teacher
    )

    monkeypatch.setattr(hardware, "device", lambda: CARD)
    with PretendCard() as card:
        candidate, trained = train_candidate(job, dataset, math.inf, lambda _: None)
        float_answers(trained.in_floats, dataset.clips("validation").subset([0]))
    assert card.calls_on_card > 1000
    for layer, parameters in zip(candidate.graph.layers, trained.parameters, strict=True):
        check_integers(layer, parameters)


def test_the_pretend_card_refuses_what_a_real_one_does():
    with PretendCard():
        there = torch.as_tensor(np.ones(3), device=CARD) * 2
        with pytest.raises(AssertionError, match="mixes"):
            there + torch.ones(3)
        with pytest.raises(AssertionError, match="on the card"):
            there.numpy()
        assert (there.cpu() + torch.ones(3)).numpy().tolist() == [3, 3, 3]
