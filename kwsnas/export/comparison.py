"""Two spotters on the same validation audio, mistake by mistake."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy
from numpy.typing import NDArray

from kwsnas.data import Clips, Dataset
from kwsnas.device.spotter import Spotter
from kwsnas.evaluate import listening
from kwsnas.evaluate.clips import answers
from kwsnas.evaluate.quality import Heard
from kwsnas.export.false_wakes import FalseWakes, fires

_BY_CHANCE = 0.05

Verdict = Literal["better", "worse", "no clear change"]


@dataclass(frozen=True)
class Change:
    """Counts of one kind of mistake."""

    mistake: str
    among: str
    old: int
    new: int
    verdict: Verdict


def compare(
    old: Spotter, new: Spotter, dataset: Dataset, recent: Clips | None, wakes: FalseWakes
) -> list[Change]:
    """`recent` are the keywords among those that the old one's search did not have."""
    clips, others = dataset.clips("validation"), dataset.others("validation")
    talk = dataset.speech("validation")

    def mistakes(spotter: Spotter) -> tuple[dict[tuple[str, str], NDArray[np.bool_]], int]:
        heard = Heard.by(spotter, clips, others, talk)
        of_recent = Heard.by(spotter, recent).delays() if recent else []
        made = {
            ("wrong answers", "clips"): answers(heard.of_clips) != clips.labels,
            ("misses", "keywords"): _missed(heard.delays()),
            ("misses", "newly recorded keywords"): _missed(of_recent),
            ("fired", "other words"): np.array([bool(h.events) for h in heard.of_other_words]),
        }
        for kind, own in (("held out", wakes.held_out), ("trained on", wakes.trained_on)):
            fired = [fires(spotter, pcm) for pcm in own.values()]
            made["fired", f"false wakes, {kind}"] = np.array(fired)
        return made, listening.distinct(heard.talk_events, dataset.rate_hz)

    (before, false_before), (after, false_after) = mistakes(old), mistakes(new)
    changes = []
    for (mistake, among), then in before.items():
        if len(now := after[mistake, among]):
            verdict = _verdict(int(np.sum(then & ~now)), int(np.sum(now & ~then)))
            counts = int(then.sum()), int(now.sum())
            changes.append(Change(mistake, f"{len(now):,} {among}", *counts, verdict))
    if talk:
        among = f"{listening.hours(talk, dataset.rate_hz):.2f} h of speech"
        verdict = _verdict(false_before, false_after)
        changes.append(Change("false accepts", among, false_before, false_after, verdict))
    return changes


def _missed(delays: list[int | None]) -> NDArray[np.bool_]:
    return np.array([delay is None for delay in delays], bool)


def _verdict(only_old: int, only_new: int) -> Verdict:
    """By a sign test on the mistakes that only one of them makes."""
    if only_old == only_new:
        return "no clear change"
    if scipy.stats.binomtest(only_new, only_old + only_new).pvalue > _BY_CHANCE:
        return "no clear change"
    return "better" if only_new < only_old else "worse"
