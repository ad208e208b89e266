"""A study's results in words, and what a reader should know before trusting them."""

from kwsnas.cost.costs import Target
from kwsnas.cost.wording import wake_notes
from kwsnas.evaluate import wording
from kwsnas.spec.limits import PDM_FLASH_BYTES, PDM_SRAM_BYTES, describe_limits
from kwsnas.spec.profile import HardwareProfile
from kwsnas.spec.units import format_bytes
from kwsnas.study.records import DataSummary, Record


def limits_of_figures(profile: HardwareProfile) -> list[str]:
    """What estimated and emulated figures alike only approximate, or leave out."""
    notes = [profile.core.timing_caveat] if profile.core.timing_caveat else []
    reads = profile.flash_reads
    if profile.sram_banks or (reads and reads.cache_bytes):
        notes.append(
            f"The caches of {profile.name} are not emulated. Power, latency and real time add "
            "waits for memory by an approximate model."
        )
    if cycles := profile.capture.pdm_cycles_per_sample:
        notes.append(
            f"PDM decimation counts in power, latency and real time, at {cycles} cycles a sample, "
            f"but in no other figure: leave {format_bytes(PDM_FLASH_BYTES)} of Flash and "
            f"{format_bytes(PDM_SRAM_BYTES)} of SRAM for kws_pdm.c, and a buffer for its bits."
        )
    return notes


def assumptions(target: Target) -> list[str]:
    profile = target.profile
    notes = limits_of_figures(profile)
    if assumed := ", ".join(profile.assumptions):
        notes.append(f"Power and latency rest on assumed figures for {profile.name}: {assumed}.")
    return notes


def caveats(target: Target, data: DataSummary) -> list[str]:
    notes = [describe_limits(target.limits, target.profile), *assumptions(target), *data.notes]
    notes += wake_notes(target.profile.wake_ms)
    if not data.has_speech:
        notes.append(
            "Without --speech, little is known of false accepts in real talk, so the thresholds "
            "are set high, at the cost of misses."
        )
    return notes


def quality_lines(record: Record, target: Target, data: DataSummary) -> list[str]:
    """On validation audio."""
    asked = target.limits.false_accepts_per_hour
    lines = wording.clip_lines(record.quality, data.labels)
    lines.append(wording.false_accepts(record.quality, asked, data.has_speech))
    if record.is_brief:
        lines.append(
            f"It has had only {record.training_steps:,} steps of training. "
            "`kwsnas train` gives its design a full one."
        )
    if record.by_speaker:
        clips = sum(speaker.clips for speaker in record.by_speaker)
        each = ", ".join(f"{s.speaker} {s.misses}/{s.clips}" for s in record.by_speaker)
        misses = wording.share(record.miss_rate, clips, "keywords")
        lines.append(f"Misses, cross-validated by speaker: {misses}. By speaker: {each}.")
    return lines
