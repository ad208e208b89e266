"""The README of an export: what it is, what it costs, and where it came from."""

import re
from collections.abc import Collection
from importlib.metadata import version

from kwsnas.codegen.library import Library
from kwsnas.codegen.templates import render
from kwsnas.cost.wording import FIGURES, battery_lines
from kwsnas.device.toolchain import Compiler, compile_flags
from kwsnas.device.versions import compiler_version, emulator_version
from kwsnas.evaluate import bounds
from kwsnas.evaluate.quality import Quality
from kwsnas.export.benchmark import DOES_NOT_FIT
from kwsnas.export.folder import BENCHMARK_IMAGE, Manifest
from kwsnas.export.verification import Verification
from kwsnas.spec.units import format_milliseconds
from kwsnas.study.demands import event_delay_ms
from kwsnas.study.migration import FORMAT
from kwsnas.study.wording import caveats, quality_lines


def model_card(
    manifest: Manifest,
    verification: Verification,
    library: Library,
    breaches: list[str],
    paths: Collection[str],
) -> str:
    """`paths` are those of the export's other files."""
    costs, core, data = verification.costs, library.plan.core, manifest.data
    figures = [
        (name, title, spelled(costs.figures()[name]), costs.basis()[name])
        for name, (title, spelled) in FIGURES.items()
    ]
    if (delay := event_delay_ms(manifest.record, costs)) is not None:
        obtained = "heard on validation audio; computing is estimated"
        figures.append(("delay", "delay of events", format_milliseconds(delay), obtained))
    battery = battery_lines(costs)
    return render(
        "README.md",
        data=data,
        profile=manifest.target.profile,
        record=manifest.record,
        library=library,
        paths=paths,
        figures=figures,
        battery=battery,
        quality=quality_lines(manifest.record, manifest.target, data),
        thresholds=_threshold_rows(manifest.record.quality),
        breaches=breaches,
        benchmark_note=None if BENCHMARK_IMAGE in paths else DOES_NOT_FIT,
        notes=[n for n in caveats(manifest.target, data) if n not in (*data.notes, *battery)],
        target_flags=[f for f in compile_flags(Compiler.GCC, core) if f.startswith("-m")],
        versions={
            "kwsnas": version("kwsnas"),
            "Stored format": FORMAT,
            "Compiler": compiler_version(),
            "Emulator": emulator_version(core) or "none was installed for this core",
        },
        text=_as_text,
    )


def _threshold_rows(quality: Quality) -> list[tuple[int, float, float, float]]:
    """A threshold, its misses, its false accepts an hour, and the bound of those."""
    hours = quality.talk_hours
    return [
        (
            point.threshold,
            point.miss_rate,
            point.false_accepts_per_hour,
            bounds.most_per_hour(round(point.false_accepts_per_hour * hours), hours),
        )
        for point in quality.det_curve
    ]


def _as_text(words: str) -> str:
    """Keeps a user's words from being read as Markdown or HTML."""
    return re.sub(r"[\\`*_\[\]<>|&#~$]", r"\\\g<0>", " ".join(words.split()))
