import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.designs import chip_of
from kwsnas.cost.costs import Target, estimate
from kwsnas.search.allotment import Allotter
from kwsnas.space.candidate import Candidate
from kwsnas.spec.cores import Core
from kwsnas.spec.limits import resolve_limits

BASE = Candidate.load("causal-48").model_dump()


def allotted(sensitivities, core=Core.M0_PLUS, **choices):
    asked = Candidate.model_validate(BASE | choices)
    target = Target(profile=chip_of(core), limits=resolve_limits(chip_of(core)))
    allotter = Allotter(asked, target)
    damage = {
        name: {kept: sensitivity / kept for kept in counts}
        for (name, counts), sensitivity in zip(
            allotter.options.items(), sensitivities, strict=False
        )
    }
    assert allotter.choose(damage) == allotter.candidate.graph
    return asked, allotter.candidate, target


def test_a_sensitive_layer_keeps_more_and_the_others_pay_for_it():
    asked, chosen, _ = allotted([1, 1, 100, 1, 1], sparsity={"share": 0.6})
    before, after = asked.graph.kept_blocks, chosen.graph.kept_blocks
    assert after["block2_mix"] > 1.4 * before["block2_mix"]
    assert sum(after.values()) <= sum(before.values())


def test_a_share_that_the_user_gave_a_layer_stays():
    layers = {"block2": {"share": 0.6}, "stem": {"weights": "int4"}}
    asked, chosen, _ = allotted([100, 1, 1, 1], sparsity={"share": 0.6}, layers=layers)
    assert chosen != asked
    assert chosen.graph.kept_blocks["block2_mix"] == asked.graph.kept_blocks["block2_mix"]
    assert chosen.graph.layers[0].weight_bits == 4


@given(
    st.lists(st.floats(-3, 3).map(math.exp) | st.just(0), min_size=5, max_size=5),
    st.sampled_from(Core),
    st.sampled_from([0.1, 0.33, 0.7, 0.95]),
    st.sampled_from(["output_blocks", "input_blocks", "singles"]),
)
def test_the_estimate_before_training_stays_an_upper_bound(sensitivities, core, share, pattern):
    asked, chosen, target = allotted(
        sensitivities, core, sparsity={"share": share, "pattern": pattern}
    )
    promised, found = (estimate(each.graph, target).costs.figures() for each in (asked, chosen))
    assert {name: max(found[name], promised[name]) for name in found} == pytest.approx(promised)
