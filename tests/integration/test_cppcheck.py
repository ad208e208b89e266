"""cppcheck on the whole runtime and on generated sources, as each core sees them."""

import shutil

import numpy as np
import pytest

from benchmarks.designs import files_of, random_model
from kwsnas import folders
from kwsnas.codegen.pdm import pdm_files
from kwsnas.device.toolchain import Compiler, compile_flags, gcc_for
from kwsnas.plan import make_plan
from kwsnas.spec.cores import Core
from tests.cores import ONE_OF_EACH_KIND
from tests.integration.exports import run
from tests.kernels.cases import GRAPHS, design_of

CHECKS = ["--enable=warning,style,performance,portability", "--std=c99", "--quiet", "-Iinclude"]
OF_THE_MACHINE = ("__ARM_", "__thumb", "__aarch64__", "__GNUC__")
GRAPH_FOR = {
    Core.M0_PLUS: design_of("temporal", ctc=True, energy_gate=True).graph,
    Core.M4: GRAPHS["window"],
    Core.M55: GRAPHS["narrow"],
    Core.A55: GRAPHS["wide"],
}


@pytest.mark.parametrize("core", ONE_OF_EACH_KIND)
def test_nothing_is_found_with_a_cores_macros(core, tool, tmp_path):
    graph = GRAPH_FOR[core]
    shutil.copytree(folders.shipped("firmware") / "runtime", tmp_path / "src")
    files = files_of(random_model(graph, np.random.default_rng(0)), make_plan(graph, core))
    for path, text in (files | pdm_files()).items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    gcc = [tool(gcc_for(core)), *compile_flags(Compiler.GCC, core)]
    lines = run(*gcc, "-dM", "-E", "-x", "c", "/dev/null").splitlines()
    macros = [line.split()[1] for line in lines if line.split()[1].startswith(OF_THE_MACHINE)]
    command = [tool("cppcheck"), *CHECKS, f"--platform=unix{8 * core.pointer_bytes}"]
    command += [f"-D{name}" for name in macros]

    # A flaw behind the same headers shows that cppcheck reads them to the end.
    (tmp_path / "src" / "flawed.c").write_text(
        '#include "kws_kernels.h"\nint flawed(void) { int never_set; return never_set; }'
    )
    found = run(*command, "--template={file}: {id}", "src", "board", cwd=tmp_path).splitlines()
    assert {line.partition(":")[0] for line in found} == {"src/flawed.c"}, found


def test_nothing_is_found_in_an_export_without_any_macros(second, tool):
    """Then cppcheck tries every configuration, the plain C among them."""
    assert run(tool("cppcheck"), *CHECKS, "--force", "src", "board", cwd=second.export) == ""
