"""Exports for other cores and by other compilers, of random weights."""

import os
import shutil

import numpy as np
import pytest

from benchmarks.designs import chip_of, random_model
from benchmarks.made_up_study import CANDIDATE
from kwsnas.cost.costs import Target, estimate
from kwsnas.spec.cores import Core
from kwsnas.spec.limits import resolve_limits
from kwsnas.study import store
from tests.commands import kwsnas, kwsnas_json
from tests.cores import require
from tests.study.samples import record, settings


def exported(folder, core, **options):
    target = Target(profile=chip_of(core), limits=resolve_limits(chip_of(core)))
    model = random_model(CANDIDATE.graph, np.random.default_rng(0))
    found = estimate(model.graph, target)
    fields = {"usage": found.costs.usage, "block_hops": found.costs.block_hops}
    with store.writing(folder / "study", settings().model_copy(update={"target": target})) as study:
        study.save(record(0, 0.9, style=found.plan.style, **fields), model.parameters)
    return kwsnas("export", folder / "study", "--out", folder / "fw", **options).stdout


@pytest.mark.parametrize("core", [Core.M55, Core.A55])
def test_a_vector_core_is_exact_and_its_cycles_are_called_approximate(core, tool, tmp_path):
    require(tool, core)
    assert "are approximate" in exported(tmp_path, core)
    assert "are approximate" in (tmp_path / "fw" / "README.md").read_text()
    found = kwsnas_json("verify", tmp_path / "fw")
    assert (found["bit_exact"], found["cycles_are_approximate"]) == (True, True)
    # The M55's chip has serial Flash, so its weights go to SRAM.
    assert (found["emulated"]["sram_bytes"] > 16_000) == (core == Core.M55)
    assert found["estimated"]["sram_bytes"] == pytest.approx(
        found["emulated"]["sram_bytes"], rel=0.02
    )


def test_without_qemu_verify_says_what_it_checked_and_what_to_install(tmp_path):
    bare = {"env": os.environ | {"PATH": str(tmp_path)}}
    assert "cycles are estimated" in exported(tmp_path, Core.M55, **bare)
    done = kwsnas("verify", tmp_path / "fw", "--json", status=1, **bare)
    assert '"bit_exact": null' in done.stdout
    for words in ("plain C is bit-exact", "Not checked", "install qemu-system-arm"):
        assert words in done.stderr


def test_an_export_is_measured_as_the_users_compiler_builds_it(tool, tmp_path):
    exported(tmp_path, Core.M4)
    command = f"{tool('arm-none-eabi-gcc')} -Os -mfloat-abi=hard -mfpu=fpv4-sp-d16"
    bundled, own = (
        kwsnas_json("verify", tmp_path / "fw", "--compiler", each) for each in ("clang", command)
    )
    assert own["bit_exact"]
    assert own["estimated"] == bundled["estimated"]
    assert own["emulated"]["flash_bytes"] != bundled["emulated"]["flash_bytes"]
    unoptimised = kwsnas("verify", tmp_path / "fw", "--compiler", "gcc -O0 -fPIC")
    assert "but KWS_STACK_BYTES is" in unoptimised.stderr
    for wrong, cause in (
        ("no-such-cc", "not on PATH"),
        (shutil.which("cat"), "neither gcc nor"),
        (tool("aarch64-linux-gnu-gcc"), "does not build for"),
    ):
        assert cause in kwsnas("verify", tmp_path / "fw", "--compiler", wrong, status=2).stderr
