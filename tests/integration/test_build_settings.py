"""Every kernel, under the settings of other people's builds."""

import os
from functools import cache
from itertools import product

import numpy as np
import pytest

from benchmarks.designs import files_of, random_model
from kwsnas.device import qemu, toolchain
from kwsnas.device.emulator import Machine
from kwsnas.device.firmware import link
from kwsnas.device.image import Image
from kwsnas.device.processors import PROCESSORS
from kwsnas.device.toolchain import Compiler
from kwsnas.space.candidate import Candidate
from kwsnas.spec.cores import Core
from tests.cores import ONE_OF_EACH_KIND, require
from tests.kernels.cases import GRAPHS, OF_FAMILIES, design_of, every_plan

SETTINGS = {
    "-O0": ["-O0", "-fno-omit-frame-pointer"],
    "-Os": ["-Os"],
    "LTO": ["-flto"],
}
BUILDS = [
    (Core.M0_PLUS, Compiler.GCC, "-O0"),
    (Core.M4, Compiler.GCC, "-Os"),
    (Core.M55, Compiler.GCC, "LTO"),
    (Core.A55, Compiler.CLANG, "LTO"),
]
if os.environ.get("KWSNAS_TEST_ALL_BUILDS"):  # takes minutes
    BUILDS = list(product(ONE_OF_EACH_KIND, Compiler, SETTINGS))


def every_stage():
    plain = design_of("temporal").model_dump()
    plain["front_end"] |= {"mfcc": 8, "high_pass": True, "level_tracking": True}
    return Candidate.model_validate(plain | {"energy_gate": True}).graph


@cache
def covering_files(core):
    """Few spotters that between them call every kernel of the core."""
    graphs = [*GRAPHS.values(), *OF_FAMILIES.values()]
    plans = [plan for graph in graphs for plan in every_plan(graph, core)]
    chosen = every_plan(every_stage(), core)[:1]
    calls = [{call.function for call in plan.calls} for plan in plans]
    wanted = set().union(*calls) - {call.function for call in chosen[0].calls}
    while wanted:
        best = max(range(len(plans)), key=lambda index: len(calls[index] & wanted))
        chosen.append(plans[best])
        wanted -= calls[best]
    return [files_of(random_model(plan.graph, np.random.default_rng(1)), plan) for plan in chosen]


@pytest.mark.parametrize(("core", "compiler", "setting"), BUILDS)
def test_every_kernel_stays_exact(core, compiler, setting, tool, monkeypatch):
    require(tool, core, compiler)
    flags = [*toolchain.compile_flags(compiler, core), *SETTINGS[setting]]
    monkeypatch.setattr(toolchain, "compile_flags", lambda *_: flags)
    for files in covering_files(core):
        elf = link(files if core in PROCESSORS else qemu.relocated(files, core), core, compiler)
        assert ("kws_frontend_feed" not in Image(elf).symbols) == (setting == "LTO")
        if core in PROCESSORS:
            assert Machine(Image(elf), core).run_from_reset()[0] == 0
        else:
            assert qemu.run(elf, core)[0] == 0
