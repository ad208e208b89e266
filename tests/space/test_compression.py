import random

import pytest
import yaml

from kwsnas.errors import InputError
from kwsnas.plan import make_plan
from kwsnas.space.candidate import Candidate
from kwsnas.space.compression import Sparsity
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec.cores import Core

BASE = Candidate.load("causal-48").model_dump(mode="json")


def layers_of(**changed):
    return {layer.name: layer for layer in Candidate.model_validate(BASE | changed).graph.layers}


def test_a_name_beats_a_block_which_beats_a_kind_which_beats_the_whole():
    layers = layers_of(
        quantization={"weights": "int16"},
        layers={
            "block2_mix": {"weights": "int16"},
            "block2": {"weights": "int8"},
            "block3": {"weights": "int8"},
            "mix": {"weights": "int4"},
        },
    )
    bits = [
        layers[f"block{n}_{kind}"].weight_bits for n in (1, 2, 3) for kind in ("depthwise", "mix")
    ]
    assert bits == [16, 4, 8, 16, 8, 8]


def test_wide_codes_reach_the_layers_that_read_them_but_never_the_logits():
    layers = layers_of(layers={"stem": {"activations": "int16"}})
    assert [name for name, layer in layers.items() if layer.is_wide] == [
        "stem",
        "block1_depthwise",
        "block1_mix",
    ]
    layers = layers_of(quantization={"activations": "int16"})
    assert (layers["classifier"].source.bits, layers["classifier"].output.bits) == (16, 8)


@pytest.mark.parametrize(
    ("quantization", "grouped"),
    [
        ({"granularity": "group_32"}, 6),
        ({"granularity": "group_64"}, 1),  # only the stem has more than 64 inputs
        ({"granularity": "group_128"}, 0),
        ({"granularity": "group_32", "weights": "int16"}, 0),
        ({"granularity": "group_32", "activations": "int16"}, 1),  # the features are bytes
    ],
)
def test_groups_are_made_only_where_a_layer_can_have_several(quantization, grouped):
    assert sum(bool(x.group_size) for x in layers_of(quantization=quantization).values()) == grouped


def test_pruned_channels_leave_the_graph_in_whole_fours():
    layers = layers_of(sparsity={"channels": 0.3}, layers={"block4": {"channels": 0}})
    assert [x.output.channels for x in layers.values()] == [32] * 8 + [48, 10]


@pytest.mark.parametrize(
    "quantization",
    [{"weights": "int16"}, {"weights": "int4"}, {"granularity": "group_32"}],
    ids=str,
)
def test_nothing_is_pruned_that_no_kernel_could_store_and_the_user_is_told(quantization):
    dense = Candidate.model_validate(BASE | {"quantization": quantization})
    asked = dense.model_copy(update={"sparsity": Sparsity(share=0.8, pattern="singles")})
    assert asked.identity == dense.identity
    assert "sparse" not in asked.summary()
    assert list(dense.unmet_wishes()) == []
    [warning] = asked.unmet_wishes()
    assert warning.endswith("stem, block1_mix, block2_mix, block3_mix, block4_mix.")


def test_groups_that_no_layer_can_have_are_reported():
    asked = Candidate.model_validate(BASE | {"layers": {"depthwise": {"granularity": "group_32"}}})
    assert "per channel" in next(asked.unmet_wishes())


def test_a_row_too_long_for_its_indices_is_pruned_in_blocks_of_inputs():
    network = BASE["network"] | {"stem": {"channels": 48, "kernel": 9}}
    graph = Candidate.model_validate(BASE | {"network": network, "sparsity": {"share": 0.7}}).graph
    stem, _, mix, *_ = (
        each.sums[-1].call.function for each in make_plan(graph, Core.M0_PLUS).layers
    )
    assert (stem, mix) == ("kws_sparse", "kws_blocks")


@pytest.mark.parametrize("kind", [Candidate, SearchSpace])
@pytest.mark.parametrize(
    ("given", "message"), [({"temperature": 4}, "give a `weight`"), ({"weight": True}, "a number")]
)
def test_distillation_that_would_not_do_what_it_says_is_refused(tmp_path, kind, given, message):
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(BASE | {"distillation": given}))
    with pytest.raises(InputError, match=message):
        kind.load(str(tmp_path / "mine.yaml"))


def test_the_compression_space_reaches_every_kernel_for_bytes_and_halfwords():
    space, chance, used = SearchSpace.load("compression"), random.Random(0), set()
    for _ in range(150):
        graph = Candidate.model_validate(space.draw(lambda _, x: chance.randrange(len(x)))).graph
        used |= {call.function for call in make_plan(graph, Core.M0_PLUS).calls}
    assert used >= {"kws_blocks", "kws_blocks4", "kws_singles", "kws_sparse", "kws_fold"}
    assert used >= {f"kws_dense{bits}{codes}" for bits in (4, "", 16) for codes in ("", "_wide")}


def test_the_classifier_is_pruned_only_by_name():
    assert not layers_of(sparsity={"share": 0.5})["classifier"].operator.kept_blocks
    assert layers_of(layers={"classifier": {"share": 0.5}})["classifier"].operator.kept_blocks == 24


@pytest.mark.parametrize("kind", [Candidate, SearchSpace])
@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ({"block5": {"weights": "int4"}}, "no layer with weights is called 'block5'"),
        ({"depthwize": {"weights": "int4"}}, "Did you mean 'depthwise'"),
        ({"time_mean": {"weights": "int4"}}, "no layer with weights"),
        ({"depthwise": {"share": 0.5}}, "layers.depthwise: share does not apply"),
        ({"classifier": {"activations": "int16"}}, "activations does not apply"),
        (
            {"stem": {"weigths": "int4"}},
            "layers.stem: unknown key 'weigths'. Did you mean 'weights'",
        ),
        ({"stem": {"weights": 4}}, "layers.stem.weights: 4 is not one of 'int4'"),
        ({"blocks": {"weights": "int4"}}, "no layer with weights is called 'blocks'"),
        ({"weights": "int4"}, "layers: should have layers as its keys"),
        ({"stem": {"channels": 32}}, "layers.stem.channels: should be the share of channels"),
        ({"stem": "int4"}, "layers.stem: should be `key: value` lines"),
    ],
)
def test_a_choice_that_would_do_nothing_is_refused(tmp_path, kind, layers, message):
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(BASE | {"layers": layers}))
    with pytest.raises(InputError, match=message):
        kind.load(str(tmp_path / "mine.yaml"))


def test_in_a_space_each_named_layer_chooses_for_itself_at_any_depth():
    network = BASE["network"] | {"blocks": {"depth": [1, 3], "channels": 16}}
    layers = {
        "mix": {"weights": ["int8", "int4"]},
        "block3": {"share": [0.5, 0.7], "weights": "int8"},
    }
    space, chance = (
        SearchSpace(BASE | {"network": network, "layers": layers}, "mine"),
        random.Random(0),
    )
    seen = set()
    for _ in range(60):
        drawn = Candidate.model_validate(space.draw(lambda _, x: chance.randrange(len(x))))
        seen.add(tuple(x.weight_bits for x in drawn.graph.layers if x.name.endswith("mix")))
        assert Candidate.model_validate(yaml.safe_load(drawn.to_yaml())) == drawn
        assert list(drawn.graph.kept_blocks) in ([], ["block3_mix"])
    assert seen == {(4,), (8,), *((a, b, 8) for a in (4, 8) for b in (4, 8))}
