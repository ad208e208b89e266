import math
import random
import shutil
import time
from pathlib import Path

import pytest

from kwsnas.cost.costs import Target, estimate
from kwsnas.data import scan
from kwsnas.errors import InputError, JobError
from kwsnas.search import starts
from kwsnas.search.budget import Budget
from kwsnas.search.fitting import Fitter
from kwsnas.search.ladder import Ladder
from kwsnas.search.neighbours import neighbour
from kwsnas.search.proposer import Proposer
from kwsnas.search.request import Request
from kwsnas.search.scout import Scout
from kwsnas.space.candidate import Candidate
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec import files
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import load_profile
from tests.data.conftest import Studio

LABELS = ("yes", "no", "stop", "go", "unknown", "silence")
TWO_DESIGNS = {
    "front_end": {"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 20, "bands": 16},
    "network": {"family": "temporal", "stem": {"channels": [8, 16]}, "blocks": [{"channels": 8}]},
}


def target(**limits):
    profile = load_profile("stm32l072")
    return Target(profile=profile, limits=resolve_limits(profile, **limits))


def asked(space, chip, count, seed=0):
    fitter, chance = Fitter(space, chip, LABELS), random.Random(seed)
    proposer = Proposer(fitter, fitter.any_fit(chance), ("accuracy", "power_mw"), chance)
    scout = Scout(proposer, Ladder.for_clips(1000))
    return [(design := scout.pick([], [])) and design.candidate for _ in range(count)]


def test_only_new_candidates_that_fit_are_offered_where_few_do():
    chip, space = target(flash_bytes=9000, sram_bytes=2600), SearchSpace.load("default")
    fitter, chance = Fitter(space, chip, LABELS), random.Random(1)
    draws = [fitter.draw(lambda _, options: chance.randrange(len(options))) for _ in range(200)]
    assert sum(not fitter.excess(draw) for draw in draws) <= 2

    candidates = asked(space, chip, 6)
    assert len(set(candidates)) == 6
    for candidate in candidates:
        usage = estimate(candidate.graph, chip, LABELS).costs.usage
        assert usage.flash_bytes <= 9000
        assert usage.sram_bytes <= 2600


def test_a_search_begins_with_the_known_designs_that_its_space_holds():
    known = files.read_yaml(Path(starts.__file__).with_suffix(".yaml"))
    first = asked(SearchSpace.load("default"), target(), len(known))
    assert {each.identity for each in first} == {
        Candidate.model_validate(each).adapted(len(LABELS)).identity for each in known
    }


def test_a_space_of_other_families_begins_with_a_known_design_of_each():
    fitter = Fitter(SearchSpace.load("families"), target(), LABELS)
    begun = [draw.candidate.network.family for draw in starts.starts(fitter)]
    assert begun == ["fsmn", "gru", "lstm", "conformer", "bc_resnet"]


def test_a_space_runs_out():
    *found, last = asked(SearchSpace(TWO_DESIGNS, "two"), target(), 3)
    assert {candidate.network.stem.channels for candidate in found} == {8, 16}
    assert last is None


def test_the_need_of_the_smallest_candidate_is_a_limit_that_can_be_met():
    space = SearchSpace(TWO_DESIGNS, "two")
    needed = Fitter(space, target(), LABELS).at({}).costs.usage.flash_bytes
    assert Fitter(space, target(flash_bytes=needed), LABELS).any_fit(random.Random(0)).candidate
    with pytest.raises(JobError, match=f"it needs {needed:,}, and the limit is {needed - 1:,}"):
        Fitter(space, target(flash_bytes=needed - 1), LABELS).any_fit(random.Random(0))


def test_a_space_whose_choices_always_clash_is_bad_input():
    tree = TWO_DESIGNS | {"front_end": TWO_DESIGNS["front_end"] | {"mfcc": [20, 30]}}
    with pytest.raises(InputError, match="more than the 16 bands"):
        Fitter(SearchSpace(tree, "clash"), target(), LABELS).any_fit(random.Random(0))


def test_a_networks_reach_follows_the_phrase():
    draw = Fitter(SearchSpace(TWO_DESIGNS, "two"), target(), LABELS, least_reach_ms=2200).at({})
    assert (draw.candidate.graph.reach_hops - 1) * 20 + 32 >= 2200 - 20


def test_no_rate_is_above_the_recordings_or_outside_the_profile(tmp_path):
    request, catalogue = Request(tmp_path, target()), scan([], None)
    assert request.usable_rates([8000, 12000, 16000, 32000], catalogue, "mine") == [8000, 16000]
    with pytest.raises(InputError, match="mine samples at 32 kHz"):
        request.usable_rates([32000], catalogue, "mine")


@pytest.mark.parametrize("by_manifest", [False, True])
def test_a_study_keeps_no_path_of_this_machine(tmp_path, by_manifest):
    data = words = Studio(tmp_path).words("my words", "yes", "no")
    shutil.copy(words / "yes/s0_nohash_0.wav", words / "yes/s0_nohash_1.wav")
    if by_manifest:
        (data := tmp_path / "lists/clips.csv").parent.mkdir()
        data.write_text(
            "path,label\n" + "".join(f"{p},{p.parent.name}\n" for p in words.glob("*/*"))
        )
    copy = shutil.copytree(words, tmp_path / "zz copy")  # none of whose files is used
    request = Request(tmp_path, target(), [data, copy])
    kept = request.settings(request.catalogue()).model_dump_json()
    assert "zz copy/no/" in kept
    assert str(tmp_path) not in kept


def test_a_rate_may_be_written_as_any_whole_number():
    tree = TWO_DESIGNS | {"front_end": TWO_DESIGNS["front_end"] | {"sample_rate_hz": "8000.0"}}
    assert SearchSpace(tree, "quoted").within([8000]).rates_hz == [8000]


def test_a_budget_limits_the_time_or_the_trials():
    def after(seconds):
        return Budget.of(None, 900, time.monotonic() - seconds)

    assert not after(895).has_time_for_a_trial
    assert after(870).seconds_for_a_look < 30
    by_trials = Budget.of(8, None, time.monotonic())
    assert by_trials.seconds_for_a_look == math.inf
    assert (by_trials.allows_another(7), by_trials.allows_another(8)) == (True, False)


def test_a_neighbour_changes_the_front_end_the_network_or_the_compression_alone():
    draw, chance = Fitter(SearchSpace.load("default"), target(), LABELS).at({}), random.Random(0)
    moves = [
        {name for name, index in draw.indices.items() if moved[name] != index}
        for moved in (neighbour(draw, draw.indices, chance) for _ in range(300))
    ]
    assert {name for name in draw.indices if name.endswith(".weights")} in moves
    parts = ("front_end", ("quantization", "sparsity", "layers"))
    for move in moves:
        assert len({tuple(map(name.startswith, parts)) for name in move}) <= 1
