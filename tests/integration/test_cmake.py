import json
import shlex

import pytest

from kwsnas.device.image import Image
from kwsnas.export.folder import IMAGE
from tests.integration.exports import HARD_FLOAT, SOFT_FLOAT, passes_in_qemu, project_with, run


@pytest.fixture
def project(first, second, tmp_path):
    return project_with(tmp_path, first=first, second=second)


@pytest.fixture
def configure(project, tool, cross_gcc):
    """Gives the compiler's command for each of the libraries' sources."""

    def commands(flags, flags_on, *options):
        options += (f"-DMACHINE_FLAGS={';'.join(flags)}", f"-DFLAGS_ON={flags_on}")
        options += (f"-DCMAKE_C_COMPILER={cross_gcc}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON")
        options += ("-DCMAKE_BUILD_TYPE=Debug", "-DCMAKE_C_FLAGS_DEBUG=-g -O0")
        assert "Warning" not in run(tool("cmake"), "-B", "build", *options, cwd=project)
        entries = json.loads((project / "build" / "compile_commands.json").read_text())
        own = [entry for entry in entries if "firmware.dir" not in entry["command"]]
        own = [entry for entry in own if "another_core" not in entry["command"]]
        assert {entry["file"] for entry in own} == set(map(str, project.glob("my */src/*.c")))
        return [shlex.split(entry["command"]) for entry in own]

    return commands


def last(command, start):
    return next((word for word in reversed(command) if word.startswith(start)), None)


@pytest.mark.parametrize(
    ("flags", "flags_on"), [(HARD_FLOAT, "executable"), (SOFT_FLOAT, "toolchain")]
)
def test_a_debug_build_runs_two_optimised_models(project, configure, tool, flags, flags_on):
    toolchain = [f"-DCMAKE_C_FLAGS={' '.join(flags)}"] * (flags_on == "toolchain")
    configure(flags, flags_on, *toolchain)
    assert "warning" not in run(tool("cmake"), "--build", "build", cwd=project)
    image = project / "build" / "firmware"
    assert passes_in_qemu(image) == 2
    attributes = run(tool("arm-none-eabi-readelf"), "-A", project / "build/my first/libkws.a")
    assert ("VFP registers" in attributes) == (flags is HARD_FLOAT)
    stacks = [Image(path.read_bytes()) for path in (image, project / "my first" / IMAGE)]
    assert stacks[0].worst_stack_bytes("kws_push") <= stacks[1].address_of("link_stack_bytes")


def test_the_flags_are_found_wherever_a_project_keeps_them(configure):
    for flags_on in ("interface", "late variable"):
        for command in configure(HARD_FLOAT, flags_on):
            assert set(HARD_FLOAT) <= set(command)
            assert last(command, "-O") == "-O2"


def test_no_flags_are_guessed_for_two_programs_that_differ_and_the_level_can_be_set(configure):
    for command in configure(HARD_FLOAT, "one of two executables", "-DWAKE_OPTIMIZATION=-Os"):
        assert last(command, "-m") is None
        assert last(command, "-O") == ("-Os" if "my second" in command[-1] else "-O2")
