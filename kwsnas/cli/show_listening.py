"""Prints what an export made of recordings."""

import logging
from collections.abc import Iterable

from kwsnas.api.exports import Detection
from kwsnas.cli import output
from kwsnas.evaluate import bounds, wording
from kwsnas.export.folder import Manifest
from kwsnas.export.scoring import Evaluation
from kwsnas.study.records import SYNTHETIC_WARNING, DataSummary

_log = logging.getLogger(__name__)


def evaluation(found: Evaluation, manifest: Manifest, as_json: bool) -> None:
    quality, labels = found.quality, manifest.data.labels
    asked = manifest.target.limits.false_accepts_per_hour
    warning = SYNTHETIC_WARNING if found.synthetic else None
    if as_json:
        output.as_json(_as_values(found, labels, asked), warning)
        return
    print(f"By the exported C, from PCM: {found.audio}.")
    output.lines(wording.clip_lines(quality, labels))
    if quality.talk_hours:
        print(wording.false_accepts(quality, asked, real_speech=True))
        print("\nDET curve, with every keyword at one threshold:")
        points = (
            [str(point.threshold), f"{point.miss_rate:.1%}", f"{point.false_accepts_per_hour:.2f}"]
            for point in quality.det_curve
        )
        output.table(["threshold", "misses", "false accepts an hour"], points)
    print("\nConfusion, with the truth in rows:")
    counts = zip(labels, quality.confusion, strict=True)
    output.table(["", *labels], ([label, *map(str, row)] for label, row in counts if any(row)))
    print(f"\nRobustness, on {found.robustness[0].clips:,} clips, with {found.noise}:")
    rows = ([r.condition, f"{r.accuracy:.1%}", f"{r.miss_rate:.1%}"] for r in found.robustness)
    output.table(["condition", "accuracy", "misses"], rows)
    output.lines([warning])


def _as_values(found: Evaluation, labels: tuple[str, ...], asked: float) -> dict[str, object]:
    quality, hours = found.quality, found.quality.talk_hours
    values = quality.model_dump(exclude={"talk_hours", "false_accepts", "det_curve"}) | {
        "labels": labels,
        "accuracy_bounds": bounds.share_between(quality.accuracy, quality.clips),
        "miss_rate_bounds": bounds.share_between(quality.miss_rate, quality.keyword_clips),
        "robustness": [row.model_dump() for row in found.robustness],
        "synthetic": found.synthetic,
    }
    if not hours:
        return values
    return values | {
        "false_accepts": quality.false_accepts,
        "speech_hours": hours,
        "most_false_accepts_per_hour": bounds.most_per_hour(quality.false_accepts, hours),
        "speech_is_too_short": hours < bounds.hours_to_show(asked),
        "det_curve": [point.model_dump() for point in quality.det_curve],
    }


def events(heard: Iterable[Detection], data: DataSummary, as_json: bool) -> None:
    if as_json:
        output.as_json([each._asdict() for each in heard])
    else:
        for each in heard:
            print(f"{each.file}\t{each.seconds:.2f} s\t{each.label}\t{each.score}", flush=True)
    if data.warning:
        _log.warning("%s", data.warning)
