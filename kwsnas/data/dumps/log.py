"""Finds the lines of firmware/example/app/app_dump.c in whatever a terminal saved."""

import binascii
import re
from collections.abc import Iterator

import numpy as np

from kwsnas.data.audio import Pcm
from kwsnas.data.dumps.dump import Dump, Finding, Piece, Tick
from kwsnas.data.files import counted

# Matched without white space, since a terminal may have broken a line anywhere.
_LINE = re.compile(
    rb"(?P<checked>pcm1:(?P<number>\d{1,10}):(?:"
    rb"clock:(?P<rate>[1-9]\d{3,5}):(?P<block>[1-9]\d{0,5}):"
    rb"(?P<reached>\d{1,15}):(?P<microseconds>\d{1,10}):(?P<missed>\d{1,10})"
    rb"|audio:(?P<position>\d{1,15}):(?P<base64>(?:[A-Za-z0-9+/]{8}){0,99}"
    rb"(?:[A-Za-z0-9+/]{3}){0,2})"
    rb")):(?P<crc>[0-9a-f]{4})"
)
_IGNORED = bytes([*range(0x21), *range(0x7F, 0x100)])  # also a UART's noise, and UTF-16's zeros

Line = re.Match[bytes]


def has_marks(log: bytes) -> bool:
    return re.search(rb"pcm1:\d+:(clock|audio):", log.translate(None, _IGNORED)) is not None


def last_dump(log: bytes, rate_hz: int | None) -> Dump | None:
    """The last with audio, if there is one. `rate_hz` serves if no clock line has survived."""
    dumps = [lines for lines in _dumps(log) if any(line["base64"] for line in lines)]
    if not dumps:
        return None
    lines = dumps[-1]
    clocks = [line for line in lines if line["rate"]]
    if not (stated_hz := int(clocks[0]["rate"]) if clocks else rate_hz):
        return None
    findings = []
    if len(dumps) > 1:
        text = f"The log holds {len(dumps)} dumps, and only the last was checked."
        remedy = "To check another, save it alone."
        findings.append(Finding(kind="several_dumps", text=text, remedy=remedy, is_fault=False))
    if lost := int(lines[-1]["number"]) + 1 - len(lines):
        text = f"The log lost or garbled {counted(lost, 'line')} of {lost + len(lines):,}."
        remedy = "That is no fault of the microphone. Try a lower baud rate, or flow control."
        findings.append(Finding(kind="lost_lines", text=text, remedy=remedy, is_fault=False))
    return Dump(
        pieces=_pieces([line for line in lines if line["base64"]]),
        rate_hz=stated_hz,
        block_samples=int(clocks[0]["block"]) if clocks else None,
        ticks=tuple(
            Tick(*map(int, line.group("reached", "microseconds", "missed"))) for line in clocks
        ),
        findings=tuple(findings),
    )


def _dumps(log: bytes) -> Iterator[list[Line]]:
    lines: list[Line] = []
    for line in _LINE.finditer(log.translate(None, _IGNORED)):
        is_echo = lines and line[0] == lines[-1][0]
        if is_echo or binascii.crc_hqx(line["checked"], 0) != int(line["crc"], 16):
            continue
        if lines and int(line["number"]) <= int(lines[-1]["number"]):
            yield lines
            lines = []
        lines.append(line)
    yield lines


def _pieces(lines: list[Line]) -> tuple[Piece, ...]:
    runs: list[tuple[int, list[Pcm]]] = []
    end = None
    for line in lines:
        position = int(line["position"])
        pcm = np.frombuffer(binascii.a2b_base64(line["base64"] + b"=="), "<i2")
        if position != end:
            runs.append((position, []))
        runs[-1][1].append(pcm)
        end = position + len(pcm)
    return tuple(Piece(position, np.concatenate(parts)) for position, parts in runs)
