"""What runs an export."""

import io
import logging
import math
import sys
import wave
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from kwsnas.api.options import Location, optional_path, paths
from kwsnas.errors import InputError

if TYPE_CHECKING:
    from kwsnas.data import Pcm
    from kwsnas.export.scoring import Evaluation
    from kwsnas.export.verification import Verification
    from kwsnas.tflite import Converted

_SPLITS = ("validation", "test", "all")
_log = logging.getLogger(__name__)


class Detection(NamedTuple):
    file: str
    seconds: float
    label: str
    score: int
    sample: int


def verify(export: Location, *, compiler: str = "clang") -> "Verification":
    """Checks an export's results and costs in the emulator. `mismatch` is None if it is exact."""
    from kwsnas.device.toolchain import compiler_named
    from kwsnas.export import verification
    from kwsnas.export.folder import Export

    opened = Export(Path(export))
    core = opened.manifest.target.profile.core
    return verification.verify(opened, compiler_named(compiler, core))


def evaluate(
    export: Location,
    *,
    data: Location | Sequence[Location] | None = None,
    split: Literal["validation", "test", "all"] = "test",
    speech: Location | None = None,
    noise: Location | None = None,
    snr: float | None = None,
) -> "Evaluation":
    """Scores an export's C on recordings."""
    from kwsnas.export import scoring
    from kwsnas.export.folder import Export

    if split not in _SPLITS:
        raise InputError(f"--split must be one of {', '.join(_SPLITS)}, not {split!r}.")
    if snr is not None and not noise:
        raise InputError("--snr needs --noise, the folder of noise to mix in.")
    if snr is not None and not (math.isfinite(snr) and abs(snr) <= 100):
        raise InputError(f"--snr must be from -100 to 100 dB, not {snr:g}.")
    opened = Export(Path(export))
    if not data and not opened.manifest.data.synthetic:
        raise InputError("Give --data, the folder of recordings to score.")
    sounds = optional_path(speech), optional_path(noise)
    return scoring.evaluate(opened, paths(data), split, *sounds, 10 if snr is None else snr)


def detect(export: Location, *audio: Location) -> Iterator[Detection]:
    """The keywords that an export hears, as they come. `-` is raw PCM on standard input."""
    from kwsnas.data.audio import read_audio, read_header
    from kwsnas.data.files import find_audio
    from kwsnas.export import scoring
    from kwsnas.export.folder import Export

    opened, files = Export(Path(export)), list[Path]()
    for path in paths(audio):
        files += [each.path for each in find_audio(path)] if path.is_dir() else [path]
    rate, spotter = opened.graph.front_end.sample_rate_hz, opened.spotter()
    labels = opened.manifest.data.labels
    for path in files:
        if str(path) != "-":
            read_header(path)
    return (
        Detection(str(path), event.sample / rate, labels[event.label], event.score, event.sample)
        for path in files
        for event in scoring.detect(
            spotter, _piped(rate) if str(path) == "-" else read_audio(path, rate)
        )
    )


def tflite(
    export: Location,
    *,
    out: Location,
    data: Location | Sequence[Location] | None = None,
    no_check: bool = False,
) -> "Converted":
    """Converts an export for TFLite Micro. `agreement` is None if it was not checked there."""
    from kwsnas.export.folder import Export
    from kwsnas.tflite import write_tflite

    return write_tflite(Export(Path(export)), Path(out), paths(data), check=not no_check)


def _piped(rate_hz: int) -> Iterator["Pcm"]:
    import numpy as np

    pipe, wanted = cast(io.BufferedReader, sys.stdin.buffer), f"16-bit mono at {rate_hz:,} Hz"
    if pipe.peek().startswith(b"RIFF"):
        try:
            with wave.open(pipe) as header:  # which leaves the pipe open, at the first sample
                is_right = header.getparams()[:3] == (1, 2, rate_hz)
        except (wave.Error, EOFError):
            is_right = False
        if not is_right:
            raise InputError(f"A piped WAV must be {wanted}. A file given by name is converted.")
    else:
        _log.info("Reading raw PCM as %s.", wanted)
    while block := pipe.read(1024):
        yield np.frombuffer(block, "<i2", len(block) // 2)
