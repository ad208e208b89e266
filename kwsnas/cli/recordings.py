"""The commands that prepare recordings: data and synth."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kwsnas.cli import options, output
from kwsnas.errors import InputError, JobError

if TYPE_CHECKING:
    from kwsnas.data.dumps.check import Report
    from kwsnas.data.summary import Summary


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
    from kwsnas.data.summary import check_listening_folder, inspect, write_for_listening

    if listen:
        check_listening_folder(listen, [path for path in (*(data or ()), speech, noise) if path])
    summary, dataset = inspect(data or (), options.listed(keywords, "--keywords"), speech, noise)
    if as_json:
        output.as_json(summary.model_dump())
    else:
        _print(summary)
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
    from kwsnas.data.dumps import check
    from kwsnas.data.dumps.reading import read_dump
    from kwsnas.data.files import counted
    from kwsnas.data.summary import check_listening_folder

    if export and rate:
        raise InputError("The export has its own rate. Give --export or --rate, not both.")
    if listen:
        check_listening_folder(listen, ())
    rate_hz = _sample_rate(rate) if rate else None
    block_samples, board_dbfs = None, check.USUAL_BOARD_DBFS
    if export:
        from kwsnas.evaluate.conditions import board_level_dbfs
        from kwsnas.export.folder import Export

        opened = Export(export)
        rate_hz = opened.graph.front_end.sample_rate_hz
        block_samples = opened.manifest.record.block_hops * opened.graph.front_end.hop_samples
        board_dbfs = board_level_dbfs(opened.manifest.target.profile)
    checked = check.check(read_dump(path, rate_hz, block_samples), rate_hz, board_dbfs)
    if as_json:
        output.as_json(checked.report.model_dump())
    else:
        _print_dump(checked.report, is_mended=checked.mended is not None)
    for written in check.write_for_listening(checked, listen) if listen else ():
        progress.console.print(f"Wrote {written}.")
    if faults := sum(finding.is_fault for finding in checked.report.findings):
        raise JobError(f"The dump shows {counted(faults, 'fault')}.")


def _sample_rate(text: str) -> int:
    from kwsnas.spec.units import parse_hertz

    try:
        rate_hz = int(text) if text.isdecimal() else parse_hertz(text)
    except InputError as error:
        raise InputError(f"--rate: {error}") from None
    if not 1000 <= rate_hz <= 384_000:
        raise InputError(f"--rate must be from 1 to 384 kHz, not {rate_hz:,} Hz.")
    return rate_hz


def _print_dump(report: "Report", is_mended: bool) -> None:
    levels = report.levels
    pieces = f", in {report.pieces:,} pieces" if report.pieces > 1 else ""
    print(f"{report.samples / report.rate_hz:.2f} s at {report.rate_hz:,} Hz{pieces}.")
    if report.true_rate_hz:
        print(f"Measured by the board's clock: {report.true_rate_hz:,.0f} Hz.")
    else:
        print("It has no clock, so its true rate is not checked.")
    print(
        f"Levels{', with the format mended' if is_mended else ''}: "
        f"loudest {levels.loudest_dbfs:.0f} dBFS, background {levels.background_dbfs:.0f} dBFS, "
        f"peak {levels.peak_dbfs:.0f} dBFS, DC {levels.offset:+.1%}."
    )
    for finding in report.findings:
        print(f"\n{'Fault' if finding.is_fault else 'Note'}: {finding.text}\n  {finding.remedy}")
    if not any(finding.is_fault for finding in report.findings):
        print("\nFound no faults.")


def _print(summary: "Summary") -> None:
    titles = ["clips", "speakers", "synthetic", "clip s", "word s", "dBFS", "clipped", "kHz"]
    rows = (
        [
            label.label,
            "/".join(map(str, label.clips.values())),
            "/".join(map(str, label.speakers.values())) if any(label.speakers.values()) else "-",
            str(label.synthetic),
            f"{label.clip_seconds.median:.1f}",
            f"{label.word_seconds.low:.2f} to {label.word_seconds.high:.2f}",
            f"{label.level_dbfs.low:.0f} to {label.level_dbfs.high:.0f}",
            str(len(label.clipped)),
            ", ".join(f"{rate / 1000:g}" for rate in label.rates_hz),
        ]
        for label in summary.labels
    )
    output.table(["label", *titles], rows)
    print("Counts are train/validation/test. Ranges hold nine clips in ten.")
    minutes = "/".join(f"{60 * hours:.0f}" for hours in summary.speech_hours.values())
    speech = f"{minutes} min" if any(summary.speech_hours.values()) else "none"
    noise = f"{summary.noise_seconds:.0f} s" if summary.noise_seconds else "none"
    print(f"Speech: {speech}. Noise: {noise}. Highest sample rate: {summary.max_rate_hz:,} Hz.")
    print("\nTo look at:" if summary.problems else "\nFound no problems.")
    for problem in summary.problems:
        print(f"- {problem}")
