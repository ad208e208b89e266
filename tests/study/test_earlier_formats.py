"""A study and an export of each earlier format, as it was written, with `front --json`."""

import json
import tarfile
from pathlib import Path

import pytest

from kwsnas.space.search_space import SearchSpace
from kwsnas.study.store import Study
from tests.commands import contents, kwsnas, kwsnas_json

SPARSE_TRIAL = 1
SPARSE_KERNELS = {1: "kws_sparse(", 2: "kws_blocks4(", 3: "kws_blocks("}


@pytest.fixture(params=SPARSE_KERNELS)
def version(request):
    return request.param


@pytest.fixture
def old(tmp_path, version):
    with tarfile.open(Path(__file__).with_name(f"format_{version}.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path


def test_its_front_is_unchanged_and_reading_writes_nothing(old):
    before = contents(old)
    then, now = json.loads((old / "front.json").read_text()), kwsnas_json("front", old / "study")
    assert len(then) == len(now) > 0
    for was, point in zip(then, now, strict=True):
        for name in ("trial", "accuracy", "sram_bytes", "flash_bytes", "cycles_per_second"):
            assert point[name] == was[name]
        assert point["power_mw"] == pytest.approx(was["power_mw"], rel=1e-3)
        assert point["candidate"]["network"] == was["candidate"]["network"]
    assert contents(old) == before


def test_its_export_verifies_and_a_new_one_of_the_same_trial_scores_the_same(old, version):
    then = kwsnas_json("verify", old / "fw")
    assert then["bit_exact"]
    weights = (old / "fw/model/weights.safetensors").read_bytes()
    kwsnas("export", old / "study", "--pick", SPARSE_TRIAL, "--out", old / "fw")
    assert (old / "fw/model/weights.safetensors").read_bytes() == weights
    assert SPARSE_KERNELS[version] in (old / "fw/src/kws_network.c").read_text()
    now = kwsnas_json("verify", old / "fw")
    assert now["bit_exact"]
    for name in ("sram_bytes", "flash_bytes", "cycles_per_second"):
        assert now["emulated"][name] == pytest.approx(then["emulated"][name], rel=0.005)


def test_its_search_continues_in_the_default_space_that_it_began_with(old, version):
    before = Study(old / "study")
    assert version > 1 or before.settings.space != SearchSpace.load("default").tree
    kwsnas("search", "--target", "stm32l072", "--trials", 2, "--out", old / "study")
    after = Study(old / "study")
    learned = {"data": {"provenance": {"test"}}}
    assert after.settings.model_dump(exclude=learned) == before.settings.model_dump(exclude=learned)
    assert after.settings.data.provenance.test != before.settings.data.provenance.test == ""
    assert len(after.records) == len(before.records) + 1
    assert len({record.as_asked.identity for record in after.records.values()}) == 3
    assert after.records.items() >= before.records.items()
