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
from typing import NamedTuple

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


class _Board(NamedTuple):
    options: str
    flash_origin: int
    flash_bytes: int
    sram_origin: int


_BOARDS = {
    Core.M0_PLUS: _Board(
        f"microbit -global nrf51-soc.flash-size={4 * _MIB} -global nrf51-soc.sram-size={4 * _MIB}",
        *(0, 4 * _MIB, 0x2000_0000),
    ),
    Core.M4: _Board("mps2-an386", 0, 4 * _MIB, 0x2000_0000),
    Core.M33: _Board("mps2-an505", 0x1000_0000, 4 * _MIB, 0x3800_0000),
    Core.M7: _Board("mps2-an500", 0, 4 * _MIB, 0x2000_0000),
    # Its large Flash is not where it boots, so it gets a copy of the vector table there.
    Core.M55: _Board(
        "mps3-an547 -device loader,file=vectors,addr=0", 0x2800_0000, 8 * _MIB, 0x2100_0000
    ),
}


def is_installed() -> bool:
    return shutil.which(PROGRAM) is not None


def version() -> str:
    printed = subprocess.check_output([PROGRAM, "-version"], text=True)
    return found[1] if (found := re.search(r"version (\d[\d.]*)", printed)) else "0"


def relocated(files: Mapping[str, str], core: Core) -> dict[str, str]:
    """An export's files, with the memory of QEMU's board in place of the chip's."""
    _, flash_origin, flash_bytes, sram_origin = _BOARDS[core]
    script = linker_script(flash_origin, flash_bytes, sram_origin, 4 * _MIB, _STACK_BYTES)
    return {**files, LINKER_SCRIPT: script}


@contextmanager
def folder_with(elf: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as name:
        (Path(name) / "image.elf").write_bytes(elf)
        (Path(name) / "vectors").write_bytes(Image(elf).loadable[:64])
        yield Path(name)


def run_in(folder: Path, core: Core, options: Sequence[str] = ()) -> tuple[int, str]:
    """The image's exit status, and all that it and QEMU printed."""
    command = [PROGRAM, "-machine", *_BOARDS[core].options.split(), "-nodefaults"]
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
