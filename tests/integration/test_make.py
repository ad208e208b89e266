import shutil

from tests.integration.exports import (
    AWKWARD_LABELS,
    HARD_FLOAT,
    SOFT_FLOAT,
    passes_in_qemu,
    project_with,
    run,
)


def test_a_makefile_includes_two_models_and_builds_anew_for_other_flags(
    first, second, tool, cross_gcc, tmp_path
):
    project = project_with(tmp_path, first=first, second=second)

    def make(flags, *options):
        flags = f"CFLAGS={' '.join(flags)} -O0 -flto -Wall -Wextra -Werror"
        tools = [f"CC={cross_gcc}", f"AR={cross_gcc}-ar"]
        return run(tool("make"), *tools, flags, *options, cwd=project)

    assert " -O2 " in make(HARD_FLOAT)
    assert passes_in_qemu(project / "firmware.elf") == 2
    assert " -c " not in make(HARD_FLOAT)
    assert "-mfloat-abi=soft" in make(SOFT_FLOAT, "build/kws/kws.o")


def test_make_library_takes_another_compiler_and_cpp_links_it(second, tool, tmp_path):
    export = shutil.copytree(second.export, tmp_path / "my export")
    run(tool("make"), "-C", export, "library", f"CC={tool('gcc')}", "CFLAGS=-Wall -Werror")
    library = export / "build" / "libwake.a"
    listed = run(tool("nm"), "--extern-only", "--portability", library).splitlines()
    names = [line.split()[0] for line in listed if "libwake.a[" not in line]
    assert "wake_pdm_decimate" in names
    assert [name for name in names if not name.startswith("wake_")] == []

    (tmp_path / "main.cpp").write_text(
        '#include <cstdio>\n#include "wake.h"\n#include "wake_pdm.h"\n'
        "static wake_t spotter; static wake_pdm_t pdm;\n"
        "int main() { wake_pdm_init(&pdm); wake_init(&spotter, nullptr, nullptr);\n"
        "    for (int label = 0; label != WAKE_NUM_KEYWORDS; ++label) puts(wake_labels[label]); }"
    )
    strict = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", f"-I{export}/include"]
    run(tool("g++"), *strict, "main.cpp", library, cwd=tmp_path)
    assert tuple(run(tmp_path / "a.out").splitlines()) == AWKWARD_LABELS
