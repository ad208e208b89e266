"""Links a spotter with its self-test."""

from collections.abc import Mapping

from kwsnas.codegen.library import PUBLIC_SYMBOLS
from kwsnas.codegen.prefix import Prefix
from kwsnas.device.toolchain import AnyCompiler, Compiler, build
from kwsnas.spec.cores import Core

LINKER_SCRIPT = "board/link.ld"


def link(
    files: Mapping[str, str],
    core: Core,
    compiler: AnyCompiler = Compiler.CLANG,
    trace: bool = False,
) -> bytes:
    """The ELF of an export's files."""
    sources = {path: text for path, text in files.items() if path.endswith((".c", ".h"))}
    prefix = Prefix.of(files)
    defines = [prefix.renamed("KWS_TRACE")] if trace else []
    keep = [prefix.renamed(symbol) for symbol in PUBLIC_SYMBOLS]
    return build(sources, files[LINKER_SCRIPT], core, compiler, defines, keep)
