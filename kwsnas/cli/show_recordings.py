"""Prints what a set of recordings holds, and what a microphone's dump shows."""

from kwsnas.cli import output
from kwsnas.data.dumps.check import Report
from kwsnas.data.summary import Summary


def dump(report: Report, is_mended: bool) -> None:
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


def summary(found: Summary) -> None:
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
        for label in found.labels
    )
    output.table(["label", *titles], rows)
    print("Counts are train/validation/test. Ranges hold nine clips in ten.")
    minutes = "/".join(f"{60 * hours:.0f}" for hours in found.speech_hours.values())
    speech = f"{minutes} min" if any(found.speech_hours.values()) else "none"
    noise = f"{found.noise_seconds:.0f} s" if found.noise_seconds else "none"
    print(f"Speech: {speech}. Noise: {noise}. Highest sample rate: {found.max_rate_hz:,} Hz.")
    print("\nTo look at:" if found.problems else "\nFound no problems.")
    for problem in found.problems:
        print(f"- {problem}")
