import random

import numpy as np
import pytest
import torch

from kwsnas.cost.costs import Target
from kwsnas.search.fitting import Fitter
from kwsnas.space.candidate import Candidate
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import load_profile
from kwsnas.train.inheritance import inherited
from kwsnas.train.network import Network


def graph_of(channels=24, kernel=7, depth=2, bands=24):
    return Candidate(
        front_end={"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 20, "bands": bands},
        network={
            "family": "temporal",
            "stem": {"channels": channels},
            "blocks": [{"channels": channels, "kernel": kernel}] * depth,
        },
        classes=6,
    ).graph


def heir_of(donor, graph):
    heir = Network(graph).eval()
    heir.load(inherited(donor.floats(), donor.graph, graph, seed=1))
    return heir


def sweeps(bands):
    """Smooth across the bands, as speech mostly is."""
    moments, places = torch.arange(120.0)[:, None], torch.linspace(0, 1, bands + 2)[1:-1]
    return (128 + 60 * torch.sin(moments / 5 + 4 * places))[None]


@pytest.mark.parametrize("change", [{}, {"channels": 32}, {"kernel": 9}, {"bands": 32}], ids=str)
def test_a_larger_heir_begins_near_where_its_donor_ended(change):
    torch.manual_seed(0)
    donor, graph = Network(graph_of()).eval(), graph_of(**change)
    codes = sweeps(graph.front_end.bands)
    wanted = donor(sweeps(24))
    near, far = (
        (each(codes) - wanted).abs().mean() for each in (heir_of(donor, graph), Network(graph))
    )
    assert near < far / 3


def test_any_design_of_the_default_space_can_inherit_from_any_other_of_its_family():
    profile, chance, latest = load_profile("stm32l4r5"), random.Random(0), {}
    target = Target(profile=profile, limits=resolve_limits(profile))
    fitter = Fitter(SearchSpace.load("default"), target, ("yes", "unknown", "silence"))
    for design in filter(None, (fitter.at_random(chance).candidate for _ in range(40))):
        donor = latest.setdefault(design.network.family, Network(design.graph))
        latest[design.network.family] = heir = heir_of(donor, design.graph)
        assert all(np.isfinite(values).all() for values in heir.floats().values())
    assert len(latest) == 2
