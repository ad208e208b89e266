"""A linked firmware image: its memory, its symbols and its code."""

import bisect
import io
from functools import cached_property
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from kwsnas.codegen.prefix import UNCHANGED, Prefix
from kwsnas.device.decoding import decode_aarch64, decode_thumb
from kwsnas.device.instruction import Instruction
from kwsnas.device.stack import StackAnalysis
from kwsnas.errors import InputError

_LARGEST_MEMORY_BYTES = 2**28
_DECODERS = {"EM_ARM": decode_thumb, "EM_AARCH64": decode_aarch64}


class Symbol(NamedTuple):
    address: int  # of a function, without the Thumb bit
    size: int


class Section(NamedTuple):
    name: str
    address: int
    load_address: int
    size: int
    content: bytes  # empty for .bss


class Image:
    """An ELF file that was linked with kwsnas's linker script.

    The library's symbols go by their `kws_` names, whatever `prefix` they have in the file.
    """

    def __init__(self, elf: bytes, prefix: Prefix = UNCHANGED) -> None:
        self.symbols: dict[str, Symbol] = {}
        self._functions: dict[int, tuple[str, int]] = {}  # static ones may share a name
        self._is_code_from: dict[int, bool] = {}
        try:
            file = ELFFile(io.BytesIO(elf))
            machine = file["e_machine"]
            if machine not in _DECODERS or file["e_type"] != "ET_EXEC" or not file.little_endian:
                raise InputError("The firmware image is not a linked program for an Arm core.")
            self._decode = _DECODERS[machine]
            self.sections = _read_sections(file)
            self._read_symbols(file, prefix)
        # pyelftools lets these out, too, when a table holds nonsense.
        except (ELFError, ArithmeticError, AssertionError, LookupError, ValueError) as error:
            raise InputError(f"The firmware image is damaged, or no ELF file: {error}") from error
        self._function_starts = sorted(self._functions)
        self.flash = self._region("flash")
        self.sram = self._region("sram")
        self._check_placement()

    @property
    def library_flash_bytes(self) -> int:
        """Code, constants and initial data, less what startup.c and selftest.c bring."""
        return sum(
            len(part.content) for part in self.sections if not part.name.startswith(".board")
        )

    @property
    def library_start(self) -> int:
        return next(part.address for part in self.sections if part.name == ".text")

    @property
    def static_sram_bytes(self) -> int:
        """All of .data and .bss, with any padding between them."""
        ends = [part.address + part.size for part in self.sections if part.address in self.sram]
        return max(ends, default=self.sram.start) - self.sram.start

    @cached_property
    def loadable(self) -> bytes:
        """What is programmed into Flash, from its origin on."""
        flash = bytearray()
        for part in sorted(self.sections, key=lambda part: part.load_address):
            if part.content:
                flash = flash.ljust(part.load_address - self.flash.start, b"\0") + part.content
        return bytes(flash)

    @cached_property
    def instructions(self) -> dict[int, Instruction]:
        """All code, by address. The symbols $t, $x and $d tell it from the constants among it."""
        origin = self.flash.start
        starts = sorted(self._is_code_from)
        found = {}
        for part in self.sections:
            end = part.address + part.size
            # No symbol marks the constants that follow a section's last function.
            if inside := [start for start in self._function_starts if part.address <= start < end]:
                end = min(end, self.function_at(inside[-1])[1].stop)
            marks = [start for start in starts if part.address <= start < end]
            for start, stop in zip(marks, [*marks[1:], end], strict=False):
                if self._is_code_from[start] and start in self.flash:
                    for instruction in self._decode(
                        self.loadable[start - origin : stop - origin], start
                    ):
                        found[instruction.address] = instruction
        return found

    def address_of(self, symbol: str) -> int:
        if symbol not in self.symbols:
            raise InputError(f"The firmware image has no symbol {symbol!r}.")
        return self.symbols[symbol].address

    def function_at(self, address: int) -> tuple[str, range]:
        """The name and extent of the function that holds an address."""
        index = bisect.bisect_right(self._function_starts, address)
        if index > 0:
            start = self._function_starts[index - 1]
            name, size = self._functions[start]
            # Helper routines in assembly may give no size.
            following = self._function_starts[index : index + 1] or [self.flash.stop]
            extent = range(start, start + size if size else following[0])
            if address in extent:
                return name, extent
        return "(no function)", range(address, address + 1)

    def word_at(self, address: int) -> int:
        return int.from_bytes(self.loadable[address - self.flash.start :][:4], "little")

    def frame_bytes(self, function: str) -> int:
        """The stack that a function takes itself, saved registers included."""
        return StackAnalysis(self).frame_bytes(self.address_of(function))

    def worst_stack_bytes(self, function: str) -> int:
        """The stack on the deepest path of direct calls. A call by pointer counts as nothing."""
        return StackAnalysis(self).worst_bytes(self.address_of(function))

    def _read_symbols(self, file: ELFFile, prefix: Prefix) -> None:
        # Locals come first in the table, so a global wins a name that they share.
        for table in file.iter_sections("SHT_SYMTAB"):
            assert isinstance(table, SymbolTableSection)
            for symbol in table.iter_symbols():
                address, size, kind = symbol["st_value"], symbol["st_size"], symbol["st_info"].type
                if not symbol.name or kind == "STT_FILE" or symbol["st_shndx"] == "SHN_UNDEF":
                    continue
                if symbol.name.partition(".")[0] in {"$t", "$x", "$d"}:
                    is_code = not symbol.name.startswith("$d")
                    self._is_code_from[address] = is_code or self._is_code_from.get(address, False)
                    continue
                name = prefix.original(symbol.name)
                if kind == "STT_FUNC":
                    address &= ~1
                    if size >= self._functions.get(address, ("", 0))[1]:
                        # A compiler's copy of a function, such as f.constprop.0, counts as it.
                        self._functions[address] = (name.partition(".")[0], size)
                self.symbols[name] = Symbol(address, size)

    def _region(self, name: str) -> range:
        start, end = self.symbols.get(f"link_{name}_start"), self.symbols.get(f"link_{name}_end")
        if not start or not end or not 0 < end.address - start.address <= _LARGEST_MEMORY_BYTES:
            raise InputError(
                "The firmware image was not linked with kwsnas's linker script, or was stripped."
            )
        return range(start.address, end.address)

    def _check_placement(self) -> None:
        for part in self.sections:
            placed = _holds(self.flash, part.address, part.size) or _holds(
                self.sram, part.address, part.size
            )
            stored = not part.content or _holds(self.flash, part.load_address, part.size)
            if not (placed and stored):
                raise InputError(f"The firmware image has {part.name} outside Flash and SRAM.")


def _holds(region: range, address: int, size: int) -> bool:
    return region.start <= address <= region.stop - size


def _read_sections(file: ELFFile) -> list[Section]:
    segments = list(file.iter_segments("PT_LOAD"))
    sections = []
    for section in file.iter_sections():
        address, size, offset = section["sh_addr"], section["sh_size"], section["sh_offset"]
        if not (section["sh_flags"] & SH_FLAGS.SHF_ALLOC and size):
            continue
        if section["sh_type"] == "SHT_NOBITS":
            sections.append(Section(section.name, address, address, size, b""))
            continue
        load_addresses = [
            segment["p_paddr"] + offset - segment["p_offset"]
            for segment in segments
            if 0 <= offset - segment["p_offset"] <= segment["p_filesz"] - size
        ]
        if not load_addresses or len(content := section.data()) != size:
            raise ELFError(f"{section.name} is incomplete")
        sections.append(Section(section.name, address, load_addresses[0], size, content))
    return sections
