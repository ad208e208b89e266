import random

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import ValidationError

from kwsnas.errors import InputError
from kwsnas.folders import shipped
from kwsnas.space.candidate import Candidate
from kwsnas.space.search_space import SearchSpace

DEFAULT = SearchSpace.load("default")


def drawn(space, seed):
    chance = random.Random(seed)
    return space.draw(lambda _, options: chance.randrange(len(options)))


def edited(tmp_path, old, new):
    text = (shipped("search_spaces") / "default.yaml").read_text()
    assert old in text
    (tmp_path / "mine.yaml").write_text(text.replace(old, new, 1))
    return str(tmp_path / "mine.yaml")


@given(st.integers(0, 10_000))
def test_a_candidate_round_trips_as_yaml_and_is_a_space_of_one(seed):
    try:
        candidate = Candidate.model_validate(drawn(DEFAULT, seed))
    except ValidationError as error:
        assert {problem["type"] for problem in error.errors()} == {"value_error"}  # noqa: PT017
        return
    tree = yaml.safe_load(candidate.to_yaml())
    assert Candidate.model_validate(tree) == candidate
    assert Candidate.model_validate(SearchSpace(tree, "one").draw(pytest.fail)) == candidate


def test_the_default_space_covers_all_five_axes():
    designs = [drawn(DEFAULT, seed) for seed in range(200)]
    networks = {
        (d["network"]["family"], bool(d["network"].get("window_every_ms"))) for d in designs
    }
    assert networks == {("temporal", False), ("ds_cnn", False), ("ds_cnn", True)}
    assert any(len({block["channels"] for block in d["network"]["blocks"]}) > 1 for d in designs)
    assert {bool(d["front_end"]["mfcc"]) for d in designs} == {False, True}
    assert {d["front_end"]["sample_rate_hz"] for d in designs} == {8000, 16000}
    assert {d["quantization"]["granularity"] for d in designs} == {"per_tensor", "per_channel"}
    assert {bool(d["sparsity"]["share"]) for d in designs} == {False, True}
    assert {d["layers"]["block2_mix"]["weights"] for d in designs} == {"int4", "int8"}


def test_one_name_always_has_the_same_options():
    seen, chance = {}, random.Random(0)

    def choose(name, options):
        assert seen.setdefault(name, options) == options
        return chance.randrange(len(options))

    for _ in range(100):
        DEFAULT.draw(choose)
    assert "network[0].blocks.2.channels" in seen


def test_a_space_narrows_to_the_rates_allowed():
    narrowed = DEFAULT.within([8000, 48000])
    assert narrowed.rates_hz == [8000]
    assert {drawn(narrowed, seed)["front_end"]["sample_rate_hz"] for seed in range(20)} == {8000}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  bands:", "  bnads:", "Did you mean 'bands'"),
        ("per_tensor]", "per_tenser]", "per_tensor"),
        ("family: ds_cnn", "family: dscnn", "ds_cnn"),
        (
            "      band_stride: [1, 2]",
            "      band_stride: [1, 9]",
            r"network\[1\].blocks.band_stride: ",
        ),
        ("[8000, 16000]", "[]", "sample_rate_hz is an empty list"),
        ("      depth: [", "      depth: [0, ", "number of blocks"),
        ("      depth: [", "      depth: [[], ", "empty list"),
        ("      depth:", "      dpeth:", r"network\[0\].blocks: .* Did you mean 'depth'"),
        ("[25, 30, 32]", "25, 30, 32", r"window_ms: .* write choices like \[16, 32\]"),
        ("[25, 30, 32]", "[25, 30 Hz]", r"window_ms\[1\]: '30 Hz' is not a short time"),
        ("[16, 20, 25, 32]", "40", "its choices give no design: hop_ms 40 is longer"),
    ],
)
def test_a_mistake_in_any_branch_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message) as refusal:
        SearchSpace.load(edited(tmp_path, old, new))
    assert "mine.yaml" in str(refusal.value)


def test_a_clash_does_not_take_the_blame_for_a_mistake():
    front_end = {"sample_rate_hz": 8000, "window_ms": 25, "hop_ms": [40, 20], "bands": 16}
    with pytest.raises(InputError, match=r"mine: smoothing_steps: .* not 99"):
        SearchSpace(DEFAULT.tree | {"front_end": front_end, "smoothing_steps": [99, 1]}, "mine")


def places_in(node):
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    for key in keys:
        yield node, key
        yield from places_in(node[key])


ODD_VALUES = [None, True, -1, 0, 1.5, 1e300, "", "a", "7", [], {}, [[]], [{}], [None, [1]], {1: 2}]


@settings(max_examples=150)
@given(st.sampled_from(["default", "families", "compression", "earbud"]), st.randoms())
def test_any_value_in_any_place_is_read_or_refused(tmp_path_factory, name, chance):
    tree = yaml.safe_load((shipped("search_spaces") / f"{name}.yaml").read_text())
    if chance.random() < 0.5:
        tree = drawn(SearchSpace(tree, name), chance.randrange(9))
    node, key = chance.choice([*places_in(tree)])
    node[key] = chance.choice([*ODD_VALUES, [node[key]], {"depth": 1, "a": node[key]}])
    (path := tmp_path_factory.getbasetemp() / "odd.yaml").write_text(yaml.safe_dump(tree))
    for kind in (SearchSpace, Candidate):
        try:
            kind.load(str(path))
        except InputError as error:
            assert str(error).startswith(f"{path}: ")  # noqa: PT017
