"""The commands of docs/examples.md, up to where training would begin."""

import re

import numpy as np
import pytest

from benchmarks.designs import files_of, random_model
from benchmarks.examples import COMMANDS
from kwsnas.cost.costs import Target, estimate
from kwsnas.device.emulators import board_for
from kwsnas.device.measure import measure
from kwsnas.space.candidate import Candidate
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import load_profile
from tests.commands import kwsnas
from tests.cores import require

LIMITS = {name: options[: options.index("--data")] for name, options in COMMANDS.items()}


@pytest.mark.parametrize("name", LIMITS)
def test_each_command_finds_a_design_that_fits(name, tmp_path):
    options = ["--space", name, *LIMITS[name], "--time", "1s", "--workers", 0]
    refusal = kwsnas("search", *options, "--out", tmp_path / "study", status=1).stderr
    assert "--time" in refusal
    assert "What binds" not in refusal


def test_two_years_on_a_coin_cell_are_refused_with_the_cause(tmp_path):
    options = ["--space", "coin-cell", "--target", "coin-cell", "--min-battery-life", "2y"]
    refusal = kwsnas("search", *options, "--out", tmp_path / "study", status=1).stderr
    assert "What binds: battery life" in refusal
    assert re.search(r"wake-on-sound \w+ alone", refusal)


@pytest.mark.parametrize(
    ("name", "weights"),
    [("wall-node", 42_000), ("coin-cell", 1_500), ("eight-kilobytes", 12_300), ("phone", 750_000)],
)
def test_a_hand_made_system_has_the_weights_of_its_account(name, weights):
    shapes = (x.operator.weight_shape(x.source) for x in Candidate.load(name).graph.layers)
    assert sum(map(np.prod, filter(None, shapes))) == pytest.approx(weights, rel=0.02)


@pytest.mark.parametrize("name", ["crossover", "earbud", "phone"])
def test_the_largest_are_exact_and_priced_at_full_size(name, tool):
    profile, graph = load_profile(LIMITS[name][1]), Candidate.load(name).graph
    require(tool, profile.core)
    estimated = estimate(graph, Target(profile=profile, limits=resolve_limits(profile)))
    model = random_model(graph, np.random.default_rng(0))
    files = files_of(model, estimated.plan, estimated.costs.block_hops)
    measured = measure(board_for(files, profile.core, graph), model, seconds=0.1)
    assert measured.mismatch is None
    for figure in ("sram_bytes", "flash_bytes", "cycles_per_second"):
        expected = getattr(measured.usage, figure)
        assert getattr(estimated.costs.usage, figure) == pytest.approx(expected, rel=0.05), figure
