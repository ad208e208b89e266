"""The commands that prepare recordings: data and synth."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from kwsnas import api
from kwsnas.api.options import listed
from kwsnas.cli import options, output
from kwsnas.errors import InputError, JobError


def data(
    *,
    data: options.Data = None,
    keywords: options.Keywords = None,
    speech: options.Speech = None,
    noise: options.Noise = None,
    listen: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            help="A new folder for WAV files: each keyword as it was cut, or the dump.",
        ),
    ] = None,
    dump: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="In place of recordings, check what a board's microphone hears: a log of "
            "app_dump, WAV or raw 16-bit PCM. - is standard input.",
        ),
    ] = None,
    export: Annotated[
        Path | None, typer.Option("--export", metavar="EXPORT", help="That the dump is meant for.")
    ] = None,
    rate: Annotated[
        str | None, options.quantity("16kHz", "That the dump should have, without --export.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Summarise a set of recordings and its problems, or check a dump of a microphone."""
    if dump:
        if data or keywords or speech or noise:
            raise InputError(
                "--dump is checked alone: leave out --data, --keywords, --speech and --noise."
            )
        _check_dump(dump, export, rate, listen, as_json)
        return
    if export or rate:
        raise InputError("--export and --rate are for a --dump, and none was given.")

    from kwsnas import progress
    from kwsnas.cli import show_recordings
    from kwsnas.data.summary import check_listening_folder, inspect, write_for_listening

    if listen:
        check_listening_folder(listen, [path for path in (*(data or ()), speech, noise) if path])
    summary, dataset = inspect(data or (), listed(keywords, "--keywords"), speech, noise)
    if as_json:
        output.as_json(summary.model_dump())
    else:
        show_recordings.summary(summary)
    if listen:
        progress.console.print(f"Wrote {write_for_listening(dataset, listen):,} clips to {listen}.")
    if summary.refusal:
        raise InputError(summary.refusal)


def synth(
    phrase: Annotated[str, typer.Argument(metavar="PHRASE", help="Such as 'hey nano'.")],
    *,
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="A new folder, or one that synth made before.")
    ],
    clips: Annotated[
        int,
        typer.Option(min=1, max=50_000, metavar="N", help="Of the phrase; as many near misses."),
    ] = 300,
    language: Annotated[
        str | None, typer.Option(metavar="en", help="For espeak-ng. Default: English accents.")
    ] = None,
    piper: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME|PATH",
            help="Piper voices in place of espeak-ng: a model, a folder of them, or a name to "
            "download, such as en_US-ljspeech-medium. May be repeated.",
        ),
    ] = None,
    seed: Annotated[
        int, typer.Option(min=0, metavar="N", help="Another seed adds other takes.")
    ] = 0,
) -> None:
    """Make synthetic takes of a phrase and its near misses."""
    from kwsnas.data.synthesis import synthesise
    from kwsnas.data.voices import espeak_voices, piper_voices

    if piper and language:
        raise InputError("--language is for espeak-ng; a Piper voice has its own. Give only one.")
    voices = piper_voices(piper) if piper else espeak_voices(language or "en")
    made = synthesise(phrase, out, voices, clips, seed)
    print(f"Wrote {made.clips:,} takes and {made.near_miss_clips:,} near misses to {out}.")
    if made.near_misses:
        print(f"Near misses: {', '.join(made.near_misses)}.")
    addition = shlex.join(["--data", str(out), f"--keywords={made.keyword}"])
    print(f"Search with your own recordings as --data, and: {addition}")


def _check_dump(
    path: Path, export: Path | None, rate: str | None, listen: Path | None, as_json: bool
) -> None:
    from kwsnas import progress
    from kwsnas.cli import show_recordings
    from kwsnas.data.dumps.check import write_for_listening
    from kwsnas.data.files import counted
    from kwsnas.data.summary import check_listening_folder

    if listen:
        check_listening_folder(listen, ())
    checked = api.check_dump(path, export=export, rate=rate)
    if as_json:
        output.as_json(checked.report.model_dump())
    else:
        show_recordings.dump(checked.report, is_mended=checked.mended is not None)
    for written in write_for_listening(checked, listen) if listen else ():
        progress.console.print(f"Wrote {written}.")
    if faults := sum(finding.is_fault for finding in checked.report.findings):
        raise JobError(f"The dump shows {counted(faults, 'fault')}.")
