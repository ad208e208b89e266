"""Two exports as libraries of Arduino, PlatformIO, Zephyr and ESP-IDF."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from tests.integration.exports import passes_in_qemu, project_with, run

QUIET = {
    "PLATFORMIO_SETTING_ENABLE_TELEMETRY": "no",
    "PLATFORMIO_DISABLE_UPGRADE_CHECK": "true",
    "IDF_COMPONENT_CHECK_NEW_VERSION": 0,
}


@pytest.fixture
def project(first, second, tmp_path):
    project = project_with(tmp_path, first=first, second=second)
    for name, folder in (("kws", "my first"), ("wake", "my second")):
        shutil.copytree(project / folder, project / "libraries" / name)
    for source in project.glob("*.c"):
        shutil.copy(source, project / "sketch")
    return project


@pytest.fixture
def offline(tool, project):
    """Runs another maker's tool where there is no network."""
    unshare = [tool("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        pytest.skip("needs network namespaces")

    def run_tool(name, *arguments, cwd=project, **options):
        return run(*unshare, tool(name), *arguments, cwd=cwd, HOME=project, **QUIET, **options)

    return run_tool


def test_arduinos_builder_finds_both_libraries(project, offline, cross_gcc):
    (project / "build").mkdir()
    folders = ["-hardware", "/usr/share/arduino-builder", "-hardware", project / "hardware"]
    folders += ["-tools", project / "hardware", "-libraries", project / "libraries"]
    folders += ["-build-path", project / "build"]
    printed = offline("arduino-builder", *folders, "-fqbn", "test:arm:qemu", "sketch/sketch.ino")
    assert "warning" not in printed.lower()
    assert passes_in_qemu(project / "build" / "firmware.elf") == 2
    built = {path.stem for path in project.glob("build/libraries/**/*.o")}
    assert built == {path.name for path in project.glob("libraries/*/src/*.c")}


def test_platformio_builds_both_libraries_at_their_own_level(project, offline, cross_gcc):
    lines = offline("pio", "run", "--verbose").splitlines()
    assert passes_in_qemu(project / ".pio" / "build" / "qemu" / "program") == 2
    compiled = [line for line in lines if " -c " in line and " libraries/" in line]
    assert len(compiled) == len(list(project.glob("libraries/*/src/*.c")))
    assert all(line.rindex(" -O2 ") > line.rindex(" -Os ") for line in compiled)


def test_the_manifests_pass_their_makers_checks(project, offline):
    export = project / "libraries" / "wake"
    assert "wake-1.0.0" in offline("pio", "pkg", "pack", export)
    offline("compote", "component", "pack", "--name", "wake", cwd=export)
    with (export / "idf_component.yml").open("a") as manifest:
        manifest.write("targets: 7\n")
    offline("compote", "component", "pack", "--name", "wake", cwd=export, fails=True)


@pytest.fixture
def built_with_stand_ins(project, tool, cross_gcc):
    def build(sdk):
        options = [f"-DSDK={sdk}", f"-DCMAKE_C_COMPILER={cross_gcc}"]
        options += ["-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
        run(tool("cmake"), "-S", "stand_ins", "-B", "build", *options, cwd=project)
        run(tool("cmake"), "--build", "build", cwd=project)
        for entry in json.loads((project / "build" / "compile_commands.json").read_text()):
            assert ("/src/" in entry["file"]) == (" -O2 " in entry["command"].rpartition("-Og")[2])
        return passes_in_qemu(project / "build" / "firmware")

    return build


def test_the_zephyr_modules_are_on_by_default_and_build(project, offline, built_with_stand_ins):
    folders = [project / "my first", project / "my second"]
    modules = [yaml.safe_load((each / "zephyr" / "module.yml").read_text()) for each in folders]
    assert [module["name"] for module in modules] == ["kws", "wake"]
    kconfigs = [each / m["build"]["kconfig"] for each, m in zip(folders, modules, strict=True)]
    (project / "Kconfig").write_text("".join(f'source "{path}"\n' for path in kconfigs))
    assert "warning" not in offline("alldefconfig", KCONFIG_STRICT="y")
    chosen = [line.split("=") for line in (project / ".config").read_text().split()]
    (project / "config.cmake").write_text("".join(f"set({name} {on})\n" for name, on in chosen))
    assert built_with_stand_ins("zephyr") == 2


def test_the_esp_idf_component_registers_and_builds(project, tool, built_with_stand_ins):
    script = ["-P", "stand_ins/requirements.cmake"]
    component = f"-DCOMPONENT_DIR={project / 'my first'}"
    assert run(tool("cmake"), component, *script, cwd=project) == "registered\n"
    assert built_with_stand_ins("esp-idf") == 2
