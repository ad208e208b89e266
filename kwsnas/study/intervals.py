"""How far a candidate's validation quality can be trusted, at 95%."""

from kwsnas.evaluate.bounds import difference_between, share_between
from kwsnas.study.records import Record


def interval(record: Record, quality: str) -> tuple[float, float]:
    """`quality` is accuracy or miss_rate."""
    return share_between(*_share_and_clips(record, quality))


def can_tell_apart(one: Record, other: Record, quality: str) -> bool:
    """A study keeps no answers by clip, so the two are taken as independent: it errs towards no."""
    shares = (_share_and_clips(record, quality) for record in (one, other))
    first, second = ((share, *share_between(share, clips)) for share, clips in shares)
    low, high = difference_between(first, second)
    return not low <= 0 <= high


def _share_and_clips(record: Record, quality: str) -> tuple[float, int]:
    if quality == "accuracy":
        return record.quality.accuracy, record.quality.clips
    if record.by_speaker and record.quality.miss_rate < 1:
        return record.miss_rate, sum(speaker.clips for speaker in record.by_speaker)
    return record.miss_rate, record.quality.keyword_clips
