"""The command that turns an export into a .tflite model."""

import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kwsnas import api
from kwsnas.cli import options

if TYPE_CHECKING:
    from kwsnas.tflite import Converted

_log = logging.getLogger(__name__)


def tflite(
    export: options.ExportFolder,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new folder, or one that this command wrote.")
    ],
    data: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DIR",
            help="The search's recordings, to check on. Default: bundled synthetic voices.",
        ),
    ] = None,
    no_check: Annotated[
        bool, typer.Option("--no-check", help="Write it without running it in TFLite Micro.")
    ] = False,
    as_json: options.Json = False,
) -> None:
    """Convert an export for TFLite Micro, with its front end as C."""
    from kwsnas.cli import output
    from kwsnas.export.folder import Export
    from kwsnas.tflite.writer import FIGURES_WARNING, MODEL

    written, opened = api.tflite(export, out=out, data=data, no_check=no_check), Export(export)
    if as_json:
        output.as_json(asdict(written))
    else:
        output.lines(
            [
                f"Wrote {out / MODEL} ({written.model_bytes:,} bytes), and the C around it. "
                f"{out / 'README.md'} shows their use.",
                f"Operators: {', '.join(written.operators)}.",
                f"Arena: {written.arena_bytes:,} bytes, estimated for the reference kernels.",
                *written.notes,
                _agreement(written),
            ]
        )
    for warning in (_gap(written, no_check), FIGURES_WARNING, opened.manifest.data.warning):
        if warning:
            _log.warning("%s", warning)


def _agreement(written: "Converted") -> str | None:
    from kwsnas.tflite.writer import percent

    if not (found := written.agreement):
        return None
    rounds = found.hearings // found.clips
    delays = f", each heard at {rounds} delays" if rounds > 1 else ""
    return (
        f"Checked in tflite-micro {written.checked_with}, on {found.clips:,} validation "
        f"clips{delays}: {percent(found.by_clip)} of the answers are the export's, and "
        f"{percent(found.by_step)} of the steps' top labels."
    )


def _gap(written: "Converted", no_check: bool) -> str | None:
    if no_check:
        return "Not checked, as --no-check asks."
    if not written.agreement:
        return (
            "Not checked: tflite-micro is not installed. On x86-64 Linux, "
            "kwsnas's extra [tflite] adds it."
        )
    if not written.checked_on_own_data:
        return (
            "Those clips are the bundled synthetic voices, which this model was not trained for. "
            "Give --data to hold it to 99% on your own recordings."
        )
    return None
