"""Writes an export as a folder for TFLite Micro. Nothing is touched until its check has passed."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kwsnas.codegen.templates import firmware_file, render
from kwsnas.data import DEMO_FOLDER
from kwsnas.errors import InputError, JobError
from kwsnas.export.folder import Export
from kwsnas.export.replacing import check_destination, replace_files
from kwsnas.tflite import micro
from kwsnas.tflite.agreement import Agreement, agreement, validation_clips
from kwsnas.tflite.conversion import Conversion
from kwsnas.tflite.network import Tensor

MODEL = "model.tflite"
INDEX = "tflite.json"
FIGURES_WARNING = (
    "kwsnas's SRAM, Flash, cycle and power figures are of its own C, not of this runtime. "
    "Measure your build."
)

_LEAST_AGREEMENT = 0.99
_LEAST_ON_STRANGE_VOICES = 0.9  # a model of real speech finds many of the bundled clips close calls


@dataclass(frozen=True)
class Converted:
    model_bytes: int
    arena_bytes: int
    """Estimated, for the reference kernels."""
    operators: tuple[str, ...]
    notes: tuple[str, ...]
    agreement: Agreement | None
    """None if it was not checked."""
    checked_with: str | None
    """The version of tflite-micro."""
    checked_on_own_data: bool
    """Or else on the bundled voices, though the model was trained on others."""


def write_tflite(
    export: Export, out: Path, data: Sequence[Path] = (), check: bool = True
) -> Converted:
    """Where `tflite-micro` is installed, first checks it on the validation clips of `data`."""
    if data and not check:
        raise InputError("--data is only for the check, which --no-check turns off.")
    if out.resolve() == export.folder.resolve():
        raise InputError(f"{out} is the export itself. Give a new or empty folder as --out.")
    check_destination(out, INDEX)
    conversion = Conversion.of(export.model, export.manifest.data.warning)

    version, found = micro.installed_version() if check else None, None
    trained_on = export.manifest.data
    is_own_data = bool(data) or (
        trained_on.synthetic and any(each.name == DEMO_FOLDER.name for each in trained_on.sources)
    )
    if version:
        found = agreement(conversion, validation_clips(export.model, data))
        _refuse(found, _LEAST_AGREEMENT if is_own_data else _LEAST_ON_STRANGE_VOICES)

    texts = conversion.surroundings() | conversion.embedded()
    texts |= {"README.md": _readme(export, conversion), "LICENSE": firmware_file("LICENSE")}
    contents = {path: text.encode() for path, text in texts.items()}
    replace_files(
        out,
        contents | {MODEL: conversion.flatbuffer},
        INDEX,
        lambda digests: json.dumps(_index(conversion) | {"digests": digests}, indent=1) + "\n",
    )
    return Converted(
        model_bytes=len(conversion.flatbuffer),
        arena_bytes=conversion.arena.reference_bytes,
        operators=tuple(kind.name for kind in conversion.network.kinds),
        notes=tuple(conversion.notes),
        agreement=found,
        checked_with=version,
        checked_on_own_data=bool(found) and is_own_data,
    )


def percent(share: float) -> str:
    """Rounded down, so that a miss never reads as the bar."""
    return f"{math.floor(round(10_000 * share, 6)) / 100:.2f}%"


def _refuse(found: Agreement, least: float) -> None:
    if found.by_clip < least:
        raise JobError(
            f"TFLite Micro gives the export's answer for only {percent(found.by_clip)} of "
            f"{found.clips:,} clips; {least:.0%} must agree. Nothing was written. The two round "
            "differently, which tips close calls: a better trained model has fewer. "
            "--no-check writes it all the same."
        )


def _readme(export: Export, conversion: Conversion) -> str:
    return render(
        "tflite/README.md",
        record=export.manifest.record,
        warning=conversion.warning,
        figures_warning=FIGURES_WARNING,
        notes=conversion.notes,
        graph=export.graph,
        network=conversion.network,
        arena=conversion.arena,
    )


def _index(conversion: Conversion) -> dict[str, object]:
    model, network = conversion.model, conversion.network

    def described(tensor: Tensor) -> dict[str, object]:
        return {"name": tensor.name, "shape": tensor.shape, "zero_point": tensor.zero_point}

    return {
        "labels": model.labels,
        "thresholds": model.detector.thresholds,
        "sample_rate_hz": model.graph.front_end.sample_rate_hz,
        "step_samples": model.graph.step_samples,
        "inputs": list(map(described, network.inputs)),
        "outputs": list(map(described, network.outputs)),
        "operators": [kind.name for kind in network.kinds],
        "arena_bytes": conversion.arena.reference_bytes,
    }
