"""Which emulator runs a core: unicorn, which pip installs, or else QEMU."""

from collections.abc import Mapping

from kwsnas.codegen.prefix import Prefix
from kwsnas.device import qemu
from kwsnas.device.board import Board
from kwsnas.device.firmware import link
from kwsnas.device.image import Image
from kwsnas.device.processors import PROCESSORS
from kwsnas.device.qemu_board import QemuBoard
from kwsnas.device.toolchain import AnyCompiler, Compiler
from kwsnas.errors import JobError
from kwsnas.graph.graph import Graph
from kwsnas.spec.cores import Core


def missing_emulator(core: Core) -> str | None:
    """What to install, in a sentence."""
    if core in PROCESSORS or qemu.is_installed():
        return None
    return f"Only QEMU emulates the {core}: install {qemu.PROGRAM}, version 6.2 or later."


def board_for(
    files: Mapping[str, str],
    core: Core,
    graph: Graph,
    compiler: AnyCompiler = Compiler.CLANG,
    trace: bool = False,
) -> Board:
    """Links an export's files, ready to run."""
    if core in PROCESSORS:
        return Board(Image(link(files, core, compiler, trace), Prefix.of(files)), core, graph)
    if missing := missing_emulator(core):
        raise JobError(missing)
    return QemuBoard(files, core, graph, compiler, trace)
