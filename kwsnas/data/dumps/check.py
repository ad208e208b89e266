"""All the checks of a dump, and the files to listen to."""

from pathlib import Path
from typing import NamedTuple

from kwsnas.data.audio import Pcm, write_wav
from kwsnas.data.dumps import formats, timing
from kwsnas.data.dumps.dump import Dump, Finding
from kwsnas.data.dumps.levels import Levels, level_findings, levels_of, stuck_line
from kwsnas.data.streams import quietest_dbfs
from kwsnas.spec.model import Value

USUAL_BOARD_DBFS = -55.0
"""A voice at arm's length, through a digital microphone of the usual sensitivity and no gain."""


class Report(Value):
    samples: int
    pieces: int
    rate_hz: int
    true_rate_hz: float | None
    """By the board's own clock."""
    levels: Levels
    """After mending the format, where that is wrong."""
    findings: tuple[Finding, ...]


class Checked(NamedTuple):
    report: Report
    heard: Pcm
    mended: Pcm | None


def check(
    dump: Dump, wanted_hz: int | None = None, board_dbfs: float = USUAL_BOARD_DBFS
) -> Checked:
    whole = dump.joined()
    stuck = stuck_line(whole)
    misreadings = [] if stuck else formats.misreadings(dump.joined(formats.UNIT))
    pcm = misreadings[-1].mended if misreadings else whole
    levels = levels_of(pcm, dump.rate_hz)
    findings = [stuck, *(each.finding for each in misreadings)]
    findings += timing.clock_findings(dump, wanted_hz or dump.rate_hz)
    if not stuck:
        broken = timing.repeats(pcm) or timing.holes(pcm, dump.rate_hz)
        if not (broken or misreadings):
            broken = timing.splices(dump.pieces, dump.block_samples)
        findings += [broken, *level_findings(pcm, levels, quietest_dbfs(board_dbfs))]
    rate = timing.true_rate(dump)
    report = Report(
        samples=len(whole),
        pieces=len(dump.pieces),
        rate_hz=dump.rate_hz,
        true_rate_hz=rate.hertz if rate else None,
        levels=levels,
        findings=tuple(each for each in (*findings, *dump.findings) if each),
    )
    return Checked(report, dump.with_pauses(), pcm if misreadings else None)


def write_for_listening(checked: Checked, folder: Path) -> list[Path]:
    sounds = {folder / "heard.wav": checked.heard, folder / "mended.wav": checked.mended}
    for path, pcm in sounds.items():
        if pcm is not None:
            write_wav(path, pcm, checked.report.rate_hz)
    return [path for path, pcm in sounds.items() if pcm is not None]
