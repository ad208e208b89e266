"""How far a candidate's validation quality can be trusted, at 95%."""

import math

from kwsnas.evaluate.bounds import share_between
from kwsnas.study.records import Record


def interval(record: Record, quality: str) -> tuple[float, float]:
    """`quality` is accuracy or miss_rate."""
    return share_between(*_share_and_clips(record, quality))


def can_tell_apart(one: Record, other: Record, quality: str) -> bool:
    """By Newcombe's interval for a difference.

    A study keeps no answers by clip, so the two are taken as independent, which errs towards no.
    """
    lower, higher = sorted(_share_and_clips(record, quality) for record in (one, other))
    reach_up = share_between(*lower)[1] - lower[0]
    reach_down = higher[0] - share_between(*higher)[0]
    return higher[0] - lower[0] > math.hypot(reach_up, reach_down)


def _share_and_clips(record: Record, quality: str) -> tuple[float, int]:
    if quality == "accuracy":
        return record.quality.accuracy, record.quality.clips
    if record.by_speaker and record.quality.miss_rate < 1:
        return record.miss_rate, sum(speaker.clips for speaker in record.by_speaker)
    return record.miss_rate, record.quality.keyword_clips
