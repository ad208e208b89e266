"""Reads a dump from a terminal's log, an audio file or raw PCM."""

import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from kwsnas.data.audio import EXTENSIONS, decode_unmixed
from kwsnas.data.dumps import log
from kwsnas.data.dumps.dump import MOST_SAMPLES, Dump, Finding, Piece
from kwsnas.errors import InputError

_MOST_BYTES = 64 * 2**20
_FEWEST_SAMPLES = 256
_AUDIO_FILE = re.compile(rb"RIFF....WAVE|fLaC|OggS|FORM....AIF", re.DOTALL)
_TEXT_SUFFIXES = (".log", ".txt", ".csv")
_PRINTABLE = bytes(range(0x20, 0x7F)) + b"\t\r\n\x1b"
_HOW_TO_DUMP = "Save what app_dump prints, the lines that start with 'pcm1:', as plain text."


def read_dump(path: Path, rate_hz: int | None, block_samples: int | None) -> Dump:
    """`-` is standard input. The rate and the block serve where the file does not state them."""
    is_piped = str(path) == "-"
    name = "Standard input" if is_piped else str(path)
    with sys.stdin.buffer if is_piped else path.open("rb") as file:
        content = file.read(_MOST_BYTES)
    suffix = path.suffix.lower()
    if log.has_marks(content):
        if not (dump := log.last_dump(content, rate_hz)):
            raise InputError(
                f"{name} has no whole dump: its lines are cut short, garbled or missing. "
                f"Check the terminal's baud rate and line length. {_HOW_TO_DUMP}"
            )
    elif _AUDIO_FILE.match(content) or suffix[1:] in EXTENSIONS:
        if is_piped:
            raise InputError("Standard input may be a log or raw PCM. Give an audio file by name.")
        dump = _from_audio_file(path)
    elif suffix in _TEXT_SUFFIXES or _is_text(content):
        raise InputError(f"{name} holds no dump. {_HOW_TO_DUMP} WAV and raw PCM also do.")
    elif rate_hz is None:
        raise InputError(f"{name} seems to be raw PCM. Give its rate, by --rate or --export.")
    else:
        dump = Dump((Piece(0, np.frombuffer(content, "<i2", len(content) // 2)),), rate_hz)
    if (count := sum(len(piece.pcm) for piece in dump.pieces)) < _FEWEST_SAMPLES:
        raise InputError(f"{name} holds {count} samples, too few to judge. Dump a few seconds.")
    return _shortened(replace(dump, block_samples=dump.block_samples or block_samples))


def _is_text(content: bytes) -> bool:
    is_utf_16 = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content[:4096].replace(b"\0", b"") if is_utf_16 else content[:4096]
    return b"\n" in text and len(text.translate(None, _PRINTABLE)) < 0.05 * len(text)


def _from_audio_file(path: Path) -> Dump:
    blocks = decode_unmixed(path)
    first, rate_hz = next(blocks)
    parts, count = [first], first.shape[1]
    for block, own_rate_hz in blocks:
        if count > MOST_SAMPLES or (len(block), own_rate_hz) != (len(first), rate_hz):
            break
        parts.append(block)
        count += block.shape[1]
    channels = np.concatenate(parts, axis=1)
    loudest = int(channels.std(axis=1, dtype=np.float32).argmax())
    dump = Dump((Piece(0, channels[loudest]),), rate_hz)
    if len(channels) == 1:
        return dump
    kind, detail = "stereo", ""
    if (channels == channels[0]).all():
        kind, detail = "doubled_channel", ", all the same"
    elif len(dead := np.flatnonzero((channels == channels[:, :1]).all(axis=1))):
        kind, detail = "dead_channel", f", of which number {dead[0] + 1} is dead"
    finding = Finding(
        kind=kind,
        text=f"The file has {len(channels)} channels{detail}. The spotter takes one.",
        remedy=f"Give it only channel {loudest + 1}, which is the one that was checked.",
    )
    return replace(dump, findings=(finding,))


def _shortened(dump: Dump) -> Dump:
    pieces, room = [], MOST_SAMPLES
    for position, pcm in dump.pieces:
        if room > 0:
            pieces.append(Piece(position, pcm[:room]))
        room -= len(pcm)
    if room >= 0:
        return dump
    finding = Finding(
        kind="long",
        text=f"Only the first {MOST_SAMPLES / dump.rate_hz:.0f} s were checked.",
        remedy="Some seconds of speech and quiet are enough.",
        is_fault=False,
    )
    return replace(dump, pieces=tuple(pieces), findings=(*dump.findings, finding))
