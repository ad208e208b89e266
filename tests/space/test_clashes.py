import logging
import random
import re
from contextlib import suppress
from itertools import product

import pytest
import yaml
from pydantic import ValidationError

from kwsnas.space.candidate import Candidate
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec import kinds

FRONT_END = {"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 20, "bands": 16}
TEMPORAL = {"family": "temporal", "stem": {"channels": 8}, "blocks": [{"channels": 8}]}


def never_tried(**keys):
    space = SearchSpace({"front_end": FRONT_END, "network": TEMPORAL} | keys, "mine")
    return [sentence.partition(" is never tried: ")[0] for sentence in space.never_tried]


@pytest.mark.parametrize("name", kinds.names("space"))
def test_every_option_of_a_shipped_space_can_be_tried(name):
    assert SearchSpace.load(name).never_tried == []


@pytest.mark.parametrize("seed", range(12))
def test_it_finds_what_going_through_every_design_finds(seed):
    chance = random.Random(seed)
    pools = {
        "sample_rate_hz": [8000, 16000, 22050],
        "window_ms": [10, 20, 25, 32, 80],
        "hop_ms": [10, 20, 32, 80],
        "bands": [12, 20, 40, 100],
        "mfcc": [None, 13, 30],
        "stride": [1, 2, 3, 4],
    }
    lists = {key: chance.sample(pool, chance.choice([2, 3])) for key, pool in pools.items()}

    def design(stride, **front_end):
        blocks = [{"channels": 8, "stride": 4}, {"channels": 8, "stride": stride}]
        return {"front_end": front_end, "network": TEMPORAL | {"blocks": blocks}}

    unused = {(key, option) for key, options in lists.items() for option in options}
    for values in product(*lists.values()):
        with suppress(ValidationError):
            Candidate.model_validate(design(**dict(zip(lists, values, strict=True))))
            unused -= set(zip(lists, values, strict=True))
    found = [re.fullmatch(r".*\.(\w+): (.*)", each) for each in never_tried(**design(**lists))]
    assert {(each[1], yaml.safe_load(each[2])) for each in found} == unused


def test_an_option_that_only_one_block_of_many_can_have_is_tried():
    blocks = {"depth": [12, 16], "channels": 8, "stride": [4, 3, 1]}
    assert never_tried(network=TEMPORAL | {"blocks": blocks}) == []
    blocks = {"depth": [2, 5], "channels": 8, "stride": [2, 3]}
    assert never_tried(network=TEMPORAL | {"blocks": blocks}) == ["network.blocks.depth: 5"]


def test_a_branch_that_is_never_tried_is_named_once():
    stage = {"channels": [8, 16]}
    window = {"family": "ds_cnn", "window_every_ms": 200, "stem": stage, "blocks": [stage]}
    assert never_tried(network=[TEMPORAL, window], ctc=True) == ["network[1]"]
    assert never_tried(network=window, ctc=[False, True]) == ["ctc: true"]
    assert never_tried(network=[TEMPORAL, window], ctc=[False, True]) == []


def test_what_the_usable_rates_rule_out_is_said(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("kwsnas"), "propagate", True)
    caplog.set_level(logging.INFO, "kwsnas")
    front_end = FRONT_END | {"sample_rate_hz": [8000, 16000], "window_ms": [32, 100]}
    space = SearchSpace({"front_end": front_end, "network": TEMPORAL}, "mine")
    space.within([8000, 16000])
    assert caplog.text == ""
    space.within([16000])
    assert "rule out 8 kHz" in caplog.text
    assert "window_ms: 100 is never tried: window_ms 100 is 1600 samples" in caplog.text
