"""Runs a whole Cortex-M image on one of QEMU's boards."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib import resources
from pathlib import Path

from kwsnas.codegen.example import BOARDS
from kwsnas.codegen.linker import linker_script
from kwsnas.device.firmware import LINKER_SCRIPT
from kwsnas.device.host import built_library
from kwsnas.device.image import Image
from kwsnas.errors import JobError
from kwsnas.spec.cores import Core

PROGRAM = "qemu-system-arm"
_MIB = 2**20
_STACK_BYTES = 4096
_LONGEST_SECONDS = 300


# By core, its board's name among BOARDS, and QEMU's options for that.
_MACHINES = {
    Core.M0_PLUS: (
        "microbit-large",
        f"microbit -global nrf51-soc.flash-size={4 * _MIB} -global nrf51-soc.sram-size={4 * _MIB}",
    ),
    Core.M4: ("mps2-an386",) * 2,
    Core.M33: ("mps2-an505",) * 2,
    Core.M7: ("mps2-an500",) * 2,
    # Its large Flash is not where it boots, so it gets a copy of the vector table there.
    Core.M55: ("mps3-an547", "mps3-an547 -device loader,file=vectors,addr=0"),
}


def is_installed() -> bool:
    return shutil.which(PROGRAM) is not None


def version() -> str:
    printed = subprocess.check_output([PROGRAM, "-version"], text=True)
    return found[1] if (found := re.search(r"version (\d[\d.]*)", printed)) else "0"


def relocated(files: Mapping[str, str], core: Core) -> dict[str, str]:
    """An export's files, with the memory of QEMU's board in place of the chip's."""
    board = BOARDS[_MACHINES[core][0]]
    memories = board.flash_origin, board.flash_bytes, board.sram_origin, board.sram_bytes
    return {**files, LINKER_SCRIPT: linker_script(*memories, _STACK_BYTES)}


@contextmanager
def folder_with(elf: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "image.elf").write_bytes(elf)
        (Path(name) / "vectors").write_bytes(Image(elf).loadable[:64])
        yield Path(name)


def run_in(folder: Path, core: Core, options: Sequence[str] = ()) -> tuple[int, str]:
    """The image's exit status, and all that it and QEMU printed."""
    command = [PROGRAM, "-machine", *_MACHINES[core][1].split(), "-nodefaults"]
    command += ["-display", "none", "-semihosting", "-kernel", "image.elf", *options]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            timeout=_LONGEST_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise JobError(f"The firmware still ran in QEMU after {_LONGEST_SECONDS} s.") from None
    return done.returncode, re.sub(r".*: warning: nic .*\n", "", done.stdout)


def run(elf: bytes, core: Core, options: Sequence[str] = ()) -> tuple[int, str]:
    with folder_with(elf) as folder:
        return run_in(folder, core, options)


@cache
def block_plugin() -> bytes:
    # QEMU 9 refuses plugins that name the first version of its interface; the calls are the same.
    interface = 2 if int(version().partition(".")[0]) >= 9 else 1
    source = resources.files("kwsnas.device").joinpath("qemu_plugin.c").read_text(encoding="utf-8")
    with built_library({"qemu_plugin.c": source}, [f"-DPLUGIN_VERSION={interface}"]) as path:
        return path.read_bytes()
