"""The sources outside their folders, and on machines that they are not for."""

import shutil

import pytest

from kwsnas.device.workspace import bundled_clang
from tests.integration.exports import run


@pytest.mark.parametrize(
    ("target", "refusal"),
    [
        ("avr-freestanding", "needs a 32-bit int"),
        ("msp430-freestanding", "needs a 32-bit int"),
        ("thumbeb-freestanding-eabi", "needs a little-endian machine"),
        ("powerpc-freestanding", "needs a little-endian machine"),
        ("riscv32-freestanding", None),
    ],
)
def test_a_machine_that_would_give_wrong_results_is_refused(first, target, refusal, tmp_path):
    command = [
        *bundled_clang(),
        "-target",
        target,
        "-ffreestanding",
        "-c",
        "-o",
        tmp_path / "kws.o",
    ]
    caches = {"ZIG_GLOBAL_CACHE_DIR": tmp_path, "ZIG_LOCAL_CACHE_DIR": tmp_path}
    printed = run(*command, "src/kws.c", cwd=first.export, fails=bool(refusal), **caches)
    assert refusal in printed if refusal else printed == ""


def test_sources_and_headers_may_be_copied_to_folders_of_other_names(first, tool, tmp_path):
    shutil.copytree(first.export / "src", tmp_path / "Src")
    shutil.copytree(first.export / "include", tmp_path / "Inc")
    assert run(tool("gcc"), "-Wall", "-fsyntax-only", "-IInc", "Src/kws.c", cwd=tmp_path) == ""
