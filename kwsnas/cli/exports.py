"""The commands that run an export: verify, evaluate and detect."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from kwsnas import api
from kwsnas.cli import options
from kwsnas.errors import JobError


def verify(
    export: options.ExportFolder,
    compiler: Annotated[
        str,
        typer.Option(
            metavar="clang|gcc|COMMAND",
            help="The bundled clang, the cross gcc, or your own: 'arm-none-eabi-gcc -Os'.",
        ),
    ] = "clang",
    as_json: options.Json = False,
) -> None:
    """Check an export's results and costs in the emulator."""
    from kwsnas.cli import show_costs
    from kwsnas.cost.wording import breaches
    from kwsnas.device.emulators import missing_emulator
    from kwsnas.export.folder import Export

    result, opened = api.verify(export, compiler=compiler), Export(export)
    core = opened.manifest.target.profile.core
    show_costs.verification(opened.manifest, result, compiler, as_json)
    if result.mismatch:
        raise JobError(f"{export} does not match the integer reference: {result.mismatch}.")
    if not result.emulated:
        raise JobError(
            f"Checked: {export} links for the {core}, and its plain C is bit-exact on this "
            "machine. Not checked: the tuned code, the cycles and the stack. "
            f"{missing_emulator(core)}"
        )
    if broken := breaches(result.emulated, opened.manifest.target.limits):
        raise JobError(f"{export} fails on {'; and on '.join(broken)}.")


def evaluate(
    export: options.ExportFolder,
    *,
    data: options.Data = None,
    split: Annotated[
        Literal["validation", "test", "all"], typer.Option(help="The clips to score.")
    ] = "test",
    speech: options.Speech = None,
    noise: options.Noise = None,
    snr: Annotated[
        float | None, typer.Option(metavar="DB", help="Of the clips against --noise. Default: 10.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Score an export's C on recordings."""
    from kwsnas.cli import show_listening
    from kwsnas.export.folder import Export

    found = api.evaluate(export, data=data, split=split, speech=speech, noise=noise, snr=snr)
    show_listening.evaluation(found, Export(export).manifest, as_json)


def detect(
    export: options.ExportFolder,
    audio: Annotated[
        list[Path],
        typer.Argument(
            metavar="AUDIO...", help="Files or folders; - reads 16-bit mono at the export's rate."
        ),
    ],
    as_json: options.Json = False,
) -> None:
    """List the keywords that an export hears in audio."""
    from kwsnas.cli import show_listening
    from kwsnas.export.folder import Export

    show_listening.events(api.detect(export, *audio), Export(export).manifest.data, as_json)
