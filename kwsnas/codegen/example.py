"""The example application of an export: its ordinary files, and a linker script for each board."""

from typing import NamedTuple

from kwsnas.codegen.library import Library
from kwsnas.codegen.linker import linker_script
from kwsnas.codegen.templates import firmware_file
from kwsnas.cost.usage import Bill, stack_bytes
from kwsnas.folders import shipped
from kwsnas.spec.cores import Core
from kwsnas.spec.profile import HardwareProfile

_KIB, _MIB = 2**10, 2**20
_SOURCE_SUFFIXES = (".c", ".h", ".def", ".md", ".txt", "")
_VECTOR_BYTES = 256
# The application, its guard, an interrupt on top, and the library built for another core.
_OWN_STACK_BYTES = 1536
# Beside that stack, by either compiler.
_OWN_SRAM_BYTES, _OWN_FLASH_BYTES = 512, 8 * _KIB


class _Board(NamedTuple):
    core: Core
    boots_at: int
    flash_origin: int
    flash_bytes: int
    sram_origin: int = 0x2000_0000
    sram_bytes: int = 4 * _MIB


BOARDS = {
    "microbit": _Board(Core.M0_PLUS, 0, 0, 256 * _KIB, sram_bytes=16 * _KIB),
    "microbit-large": _Board(Core.M0_PLUS, 0, 0, 4 * _MIB),
    "mps2-an386": _Board(Core.M4, 0, 0, 4 * _MIB),
    "mps2-an500": _Board(Core.M7, 0, 0, 4 * _MIB),
    "mps2-an505": _Board(Core.M33, 0x1000_0000, 0x1000_0000, 4 * _MIB, 0x3800_0000),
    "mps3-an547": _Board(Core.M55, 0, 0x2800_0000, 8 * _MIB, 0x2100_0000),
}


def example_files(library: Library, profile: HardwareProfile) -> dict[str, str]:
    stack = -(-(stack_bytes(library.plan, any_compiler=True) + _OWN_STACK_BYTES) // 8) * 8
    firmware = shipped("firmware")
    paths = sorted(
        path.relative_to(firmware).as_posix()
        for path in (firmware / "example").rglob("[!.]*")
        if path.is_file() and path.suffix in _SOURCE_SUFFIXES
    )
    board = _default_board(library, profile.core, stack)
    names = ", ".join(f"`{name}`" for name in BOARDS)
    files = {
        path: firmware_file(path).replace("@BOARD@", board).replace("@BOARDS@", names)
        for path in paths
    }
    # A copy, since the start-up code in the board/ of a 64-bit export is for Linux.
    for name in ("board.h", "startup.c"):
        files[f"example/ports/qemu/{name}"] = firmware_file(f"board/{name}")
    return files | {
        f"example/ports/qemu/{name}.ld": _script(BOARDS[name], stack) for name in BOARDS
    }


def _default_board(library: Library, core: Core, stack: int) -> str:
    """The first with that core and room for the design, or else the one with most Flash."""
    usage = Bill(library.plan).usage(library.block_hops)
    fitting = (
        name
        for name, board in BOARDS.items()
        if board.core == core
        and usage.sram_bytes + stack + _OWN_SRAM_BYTES <= board.sram_bytes
        and usage.flash_bytes + _OWN_FLASH_BYTES <= board.flash_bytes
    )
    return next(fitting, max(BOARDS, key=lambda name: BOARDS[name].flash_bytes))


def _script(board: _Board, stack: int) -> str:
    origin, length = board.flash_origin + _VECTOR_BYTES, board.flash_bytes - _VECTOR_BYTES
    return (
        "/* The example's own vector table goes where the board boots. */\n"
        f"MEMORY {{ BOOT (rx) : ORIGIN = {board.boots_at:#010x}, LENGTH = {_VECTOR_BYTES} }}\n"
        "SECTIONS { .machine_vectors : { KEEP(*(.machine_vectors)) } > BOOT }\n\n"
        + linker_script(origin, length, board.sram_origin, board.sram_bytes, stack)
        + "\nlink_stack_limit = link_stack_top - link_stack_bytes;\n"
    )
