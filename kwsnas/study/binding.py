"""Which limits keep a study's best candidate from being better, as far as its trials can say."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, get_args

from kwsnas.study import demands
from kwsnas.study.evidence import Score, Seen, like_scores
from kwsnas.study.findings import Difference, LimitFinding, Verdict

# The next wider network costs about a third more, so above this load it would not fit.
_TIGHT = 0.75
_SLIGHT_LOSS = 0.005
_A_THIRD_LESS = 2 / 3


class _Match(NamedTuple):
    """A candidate beside the best, after like training if both have had any."""

    rival: Seen
    score: Score
    of_the_best: Score

    @property
    def is_fair(self) -> bool:
        return self.score.is_like(self.of_the_best)

    @property
    def difference(self) -> Difference:
        return self.score.over(self.of_the_best)


class Binding:
    def __init__(
        self,
        everything: Sequence[Seen],
        front: Sequence[Seen],
        allowances: Mapping[str, float],
        quality: str,
    ) -> None:
        """`front` is not empty, and has the best first."""
        self._front, self._best = front, front[0]
        self._allowances, self._quality = allowances, quality
        self._broken = {each.trial: broken_limits(each, allowances) for each in everything}
        self._matches = [
            _Match(each, *like_scores(each, self._best) or (each.scores[0], self._best.scores[0]))
            for each in everything
        ]

    def findings(self) -> list[LimitFinding]:
        found = map(self._finding, self._allowances)
        return sorted(found, key=lambda x: (get_args(Verdict).index(x.verdict), -x.load))

    def _finding(self, limit: str) -> LimitFinding:
        load = self._load(self._best, limit)
        beyond = [match for match in self._matches if limit in self._broken[match.rival.trial]]
        rival = max(beyond, key=self._promise, default=None)
        cheaper = self._best_with_a_third_less(limit)
        verdict, gist = self._judged(limit, rival, cheaper)
        evidence = (
            self._beyond(limit, beyond, rival) if rival else "Nothing beyond it was trained.",
            *([self._trend(limit, cheaper)] if cheaper or verdict != "has room" else []),
        )
        return LimitFinding(demands.title(limit), verdict, load, self._use(limit), gist, evidence)

    def _judged(
        self, limit: str, rival: _Match | None, cheaper: _Match | None
    ) -> tuple[Verdict, str]:
        if rival and self._hints_at_a_gain(rival):
            gist = f"{self._admission(limit, rival)}, {rival.difference.size()}"
            if self._shows_a_gain(rival):
                return "binds", f"{gist}."
            return "may bind", f"{gist}, though that may be chance or training."
        load = self._load(self._best, limit)
        use = f"The best uses {load:.0%} of it"
        if load < _TIGHT:
            return "has room", f"{use}."
        if not cheaper:
            return "may bind", f"{use}."
        doubt = "" if cheaper.difference.is_sure else ", perhaps by chance"
        gist = f"{use}, and the best with {_less(limit)} is {cheaper.difference.size()}{doubt}."
        is_flat = cheaper.difference.high > 0 and cheaper.difference.gain > -_SLIGHT_LOSS
        return "is tight" if is_flat else "may bind", gist

    def _load(self, each: Seen, limit: str) -> float:
        return demands.load(limit, each.demands[limit], self._allowances[limit])

    def _shows_a_gain(self, match: _Match) -> bool:
        """Neither a lead that was lost in later training, nor one that longer training gave."""
        mine, bests = match.score, match.of_the_best
        is_handicapped = (
            mine.steps < bests.steps and mine.is_cross_validated == bests.is_cross_validated
        )
        is_ahead = match.rival.scores[0].error < self._best.scores[0].error
        return match.difference.low > 0 and is_ahead and (match.is_fair or is_handicapped)

    def _hints_at_a_gain(self, match: _Match) -> bool:
        is_ahead = match.rival.scores[0].error < self._best.scores[0].error
        return match.difference.low > 0 or (match.difference.gain > 0 and is_ahead)

    def _promise(self, match: _Match) -> tuple[bool, bool, int, float]:
        limits = len(self._broken[match.rival.trial])
        gain = match.difference.gain
        return self._shows_a_gain(match), self._hints_at_a_gain(match), -limits, gain

    def _best_with_a_third_less(self, limit: str) -> _Match | None:
        """Of those that share the longest training with the best."""
        most = _A_THIRD_LESS * self._load(self._best, limit)
        cheaper = [
            match
            for match in self._matches
            if match.is_fair
            and not self._broken[match.rival.trial]
            and self._load(match.rival, limit) <= most
        ]
        return max(cheaper, key=lambda x: (x.of_the_best.steps, x.difference.gain), default=None)

    def _use(self, limit: str) -> str:
        used, allowed = self._need(self._best, limit), self._allowances[limit]
        if limit == demands.BATTERY_LIFE:
            return f"lasts {used}, and must last {demands.spelled(limit, allowed)}"
        if limit == demands.REAL_TIME:
            return f"takes {used} of a block's time at the fastest clock, of {allowed:.0%} allowed"
        measure = ", counting the delay of its events" * (limit == "latency_ms")
        return f"needs {used} of {demands.spelled(limit, allowed)}{measure}"

    def _need(self, each: Seen, limit: str) -> str:
        return demands.spelled(limit, each.demands[limit])

    def _admission(self, limit: str, match: _Match) -> str:
        rival = match.rival
        others = (x for x in self._broken[rival.trial] if x != limit)
        also = "".join(f" and {demands.title(x)} to {self._need(rival, x)}" for x in others)
        return f"Relaxing it to {self._need(rival, limit)}{also} admits trial {rival.trial}"

    def _beyond(self, limit: str, beyond: Sequence[_Match], match: _Match) -> str:
        count = "1 candidate breaks" if len(beyond) == 1 else f"{len(beyond)} candidates break"
        text = f"{count} it. {self._admission(limit, match)}: {self._compared(match)}."
        alone = (x.rival for x in beyond if self._broken[x.rival.trial] == [limit])
        if unbeaten := sum(map(self._is_unbeaten, alone)):
            text += f" Of those that break no other, {unbeaten} would extend the front."
        return text

    def _is_unbeaten(self, rival: Seen) -> bool:
        if self._best.scores[0].is_cross_validated and not rival.scores[0].is_cross_validated:
            return False
        own = (rival.scores[0].error, *rival.objectives)
        others = ((each.scores[0].error, *each.objectives) for each in self._front)
        return not any(all(a <= b for a, b in zip(other, own, strict=True)) for other in others)

    def _trend(self, limit: str, match: _Match | None) -> str:
        if not match:
            return f"No candidate with {_less(limit)} had like training, so no trend is known."
        rival = f"trial {match.rival.trial} ({self._need(match.rival, limit)})"
        return f"The best with {_less(limit)} is {rival}: {self._compared(match)}."

    def _compared(self, match: _Match) -> str:
        mine, bests = match.score, match.of_the_best
        shares = (quality_text(each, self._quality) for each in (mine, bests))
        training = f"after about {bests.steps:,} steps each"
        if not match.is_fair:
            training = f"but after unlike training ({_training(mine)}; {_training(bests)})"
        return f"{' against '.join(shares)} {training}, {match.difference.in_words()}"


def broken_limits(each: Seen, allowances: Mapping[str, float]) -> list[str]:
    return [x for x, most in allowances.items() if demands.load(x, each.demands[x], most) > 1]


def quality_text(score: Score, quality: str) -> str:
    return f"{1 - score.error if quality == 'accuracy' else score.error:.1%}"


def _less(limit: str) -> str:
    return "a third less current" if limit == demands.BATTERY_LIFE else "a third less"


def _training(score: Score) -> str:
    inherited = f" and {score.inherited_steps:,} inherited" if score.inherited_steps else ""
    return f"{score.steps:,} steps{inherited}" + ", cross-validated" * score.is_cross_validated
