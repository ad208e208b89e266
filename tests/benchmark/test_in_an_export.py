import os
import shutil
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.designs import chip_of, random_model
from kwsnas.calibrate.records import records_in
from kwsnas.cost.costs import Target
from kwsnas.data import scan
from kwsnas.device import qemu
from kwsnas.device.image import Image
from kwsnas.export import benchmark
from kwsnas.export.folder import BENCHMARK_IMAGE, IMAGE, Export
from kwsnas.export.verification import verify
from kwsnas.export.writer import write_export
from kwsnas.search.request import Request
from kwsnas.space.candidate import Candidate
from kwsnas.spec.cores import Core
from kwsnas.spec.limits import SELF_TEST_FLASH_BYTES, resolve_limits
from kwsnas.spec.profile import load_profile
from kwsnas.study import store
from tests.benchmark.cases import built, gated, library_of
from tests.commands import kwsnas
from tests.study.samples import record

CANDIDATE = Candidate.model_validate(
    {
        "front_end": {"sample_rate_hz": 8000, "window_ms": 16, "hop_ms": 16, "bands": 8},
        "network": {
            "family": "temporal",
            "stem": {"channels": 8, "kernel": 3, "stride": 2},
            "blocks": [{"channels": 8, "kernel": 3}],
        },
        "classes": 6,
    }
)
MODEL = random_model(CANDIDATE.graph, np.random.default_rng(0))


def exported(folder, profile):
    limits = resolve_limits(profile, flash_bytes=profile.flash_bytes)
    settings = Request(None, Target(profile=profile, limits=limits)).settings(scan([], None))
    trial = record(0, 0.9, flash=1000, cycles=1e6, candidate=CANDIDATE, detector=MODEL.detector)
    with store.writing(folder / "study", settings) as study:
        study.save(trial, MODEL.parameters)
    write_export(store.Study(folder / "study"), trial, folder / "fw")
    return folder / "fw"


@pytest.fixture(scope="module")
def export(made_once):
    profile = chip_of(Core.M4).model_copy(update={"flash_origin": 0})  # as on QEMU's board
    return made_once("benchmark", lambda folder: exported(folder, profile)) / "fw"


def test_the_image_runs_and_verify_leaves_it_out(export, tool, caplog):
    result = verify(Export(export))
    assert (result.mismatch, caplog.text) == (None, "")
    selftest = Image((export / IMAGE).read_bytes())
    assert result.emulated.usage.flash_bytes == selftest.library_flash_bytes
    assert not [name for name in selftest.symbols if "benchmark" in name]
    assert "never on silicon" in (export / "README.md").read_text()

    tool(qemu.PROGRAM)
    status, printed = qemu.run((export / BENCHMARK_IMAGE).read_bytes(), Core.M4)
    [found] = records_in(printed.encode(), "QEMU")
    assert (status, found.clock_hz) == (0, None)
    assert found.emulated_worst_cycles == pytest.approx(result.costs.usage.worst_block_cycles, 0.03)


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_the_makefile_builds_both_images(export, tool, compiler, tmp_path):
    if compiler == "gcc":
        tool("arm-none-eabi-gcc")
    folder = shutil.copytree(export, tmp_path / "fw")
    command = [tool("make"), "-s", f"COMPILER={compiler}", f"PYTHON={sys.executable}"]
    command += ["benchmark", "build/selftest.elf"]
    environment = os.environ | {"ZIG_GLOBAL_CACHE_DIR": str(tmp_path / "zig"), "MAKEFLAGS": ""}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    tool(qemu.PROGRAM)
    for name, words in ((IMAGE, "passed"), (BENCHMARK_IMAGE, f"cc={compiler}")):
        status, printed = qemu.run((folder / "build" / name).read_bytes(), Core.M4)
        assert (status, words in printed) == (0, True)


def test_a_design_that_fills_the_chip_is_exported_without_the_image(export, tmp_path, caplog):
    used = Image((export / IMAGE).read_bytes()).library_flash_bytes
    full = chip_of(Core.M4).model_copy(update={"flash_bytes": used + SELF_TEST_FLASH_BYTES})
    folder = exported(tmp_path, full)
    assert (folder / "board" / "benchmark.c").exists()
    assert not (folder / BENCHMARK_IMAGE).exists()
    assert benchmark.DOES_NOT_FIT in caplog.text
    assert benchmark.DOES_NOT_FIT in (folder / "README.md").read_text()


def test_without_an_emulator_the_record_holds_no_emulated_cycles(monkeypatch):
    files = built(gated(), Core.M4)[0]
    monkeypatch.setattr(benchmark, "missing_emulator", lambda _: "Install it.")
    header = benchmark.benchmark_files(library_of(gated(), Core.M4), chip_of(Core.M4), files)
    assert 'EMULATED_TOTAL "0"' in header["board/benchmark_model.h"]


def test_a_core_that_runs_linux_gets_no_benchmark(tmp_path):
    folder = exported(tmp_path, chip_of(Core.A55))
    assert not list(folder.rglob("benchmark*"))
    assert "benchmark" not in (folder / "Makefile").read_text() + (folder / "README.md").read_text()


def test_calibrate_takes_qemus_record_only_when_told_to(export, tool, tmp_path):
    tool(qemu.PROGRAM)
    _, printed = qemu.run((export / BENCHMARK_IMAGE).read_bytes(), Core.M4, ["-icount", "shift=6"])
    log, out = tmp_path / "qemu.log", tmp_path / "out.yaml"
    log.write_text(printed)
    command = ["calibrate", log, "--target", "stm32l4r5", "--out", out]
    assert "emulator" in kwsnas(*command, status=2).stderr
    assert not out.exists()
    kwsnas(*command, "--allow-emulator")
    assert load_profile(str(out)).sources["cycle_factor"].startswith("assumed")
