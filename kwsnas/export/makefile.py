"""The Makefile of an export, which builds its images as kwsnas does."""

from kwsnas.codegen.benchmark import BENCHMARK_PREFIX
from kwsnas.codegen.library import PUBLIC_SYMBOLS
from kwsnas.codegen.templates import render
from kwsnas.device.toolchain import Compiler, compile_flags, gcc_for, link_flags
from kwsnas.spec.cores import Core


def makefile(core: Core, paths: list[str]) -> str:
    """`paths` are those of the library's and the board's files."""
    flags = {
        compiler.value: {
            "compile": compile_flags(compiler, core),
            "link": link_flags(compiler, core, helpers=False),
        }
        for compiler in Compiler
    }
    sources = sorted(path for path in paths if path.endswith(".c"))
    benchmark = [path for path in sources if path.startswith(BENCHMARK_PREFIX)]
    return render(
        "Makefile",
        gcc=gcc_for(core),
        flags=flags,
        sources=[path for path in sources if path not in benchmark],
        benchmark=benchmark,
        keep=PUBLIC_SYMBOLS,
    )
