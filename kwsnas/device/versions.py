"""The compiler and the emulator that figures come from, in words."""

import re
from importlib.metadata import version

from kwsnas.device import qemu
from kwsnas.device.processors import PROCESSORS
from kwsnas.device.workspace import bundled_clang, workspace
from kwsnas.spec.cores import Core


def compiler_version() -> str:
    with workspace({}) as folder:
        printed = folder.run([*bundled_clang(), "--version"])
    clang = re.search(r"clang version ([\d.]+)", printed)
    return f"clang {clang[1] if clang else ''} (ziglang {version('ziglang')})"


def emulator_version(core: Core) -> str | None:
    """None if the core's emulator is missing."""
    if core in PROCESSORS:
        return f"unicorn {version('unicorn')}"
    return f"QEMU {qemu.version()}" if qemu.is_installed() else None
