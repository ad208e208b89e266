"""Answers "what holds me back?" from the candidates that a study has trained."""

from collections.abc import Iterator, Mapping, Sequence

from kwsnas.study import demands
from kwsnas.study.binding import Binding, broken_limits, quality_text
from kwsnas.study.choices import LIKE_SIZE, choice_findings
from kwsnas.study.evidence import Seen, seen
from kwsnas.study.findings import ChoiceFinding, Findings, LimitFinding
from kwsnas.study.front import trials_on_front
from kwsnas.study.store import Study

_ASSOCIATION = (
    "This is association among the candidates that were trained, on validation clips, not an "
    "experiment. Ranges are 95% intervals; the best of many is also the luckiest."
)
_UNTRIED = (
    "A search trains only designs that are estimated to fit. To learn what more room buys, "
    "continue it with a looser limit, or search for a larger chip."
)
_PAIRS = (
    "A pair differs in one of the four choices, has had like training, and has networks of one "
    f"family within {LIKE_SIZE:g} times in size. Other settings may differ, and with the sample "
    "rate, the number of bands. Changes of cost are medians; that of power is estimated."
)


def lines(study: Study) -> list[str]:
    """For a terminal; none while nothing has been trained."""
    everything = {trial: seen(study, record) for trial, record in study.records.items()}
    found = findings(study, everything, trials_on_front(study))
    if not found:
        return []
    details = [*_limit_lines(found.limits), *_choice_lines(found.choices), found.caveats[0]]
    return [f"What holds it back? {found.headline}", *(f"  {line}" for line in details)]


def findings(study: Study, everything: Mapping[int, Seen], front: Sequence[int]) -> Findings | None:
    """`everything` is by trial, and `front` has the best first."""
    if not everything:
        return None
    candidates, quality = list(everything.values()), study.settings.objectives[0]
    allowances = demands.allowances(study.settings.target.limits)
    choices = tuple(choice_findings(candidates, set(front)))
    if not front:
        return Findings(_nothing_fits(candidates, allowances), (), choices, (_ASSOCIATION, _PAIRS))
    best = everything[front[0]]
    limits = Binding(candidates, [everything[x] for x in front], allowances, quality).findings()
    name = "accuracy" if quality == "accuracy" else "misses"
    headline = (
        f"The best that fits is trial {best.trial}, with {quality_text(best.scores[0], quality)} "
        f"{name}{', after brief training' * best.is_brief}. {_verdict(limits)}"
    )
    return Findings(headline, tuple(limits), choices, (_ASSOCIATION, _UNTRIED, _PAIRS))


def _verdict(limits: Sequence[LimitFinding]) -> str:
    first = limits[0]
    if first.verdict == "has room":
        return "No limit is seen to bind: it has room under each."
    others = [each.title for each in limits[1:] if each.verdict == first.verdict]
    also = f" (like {' and '.join(others)})" if others else ""
    verdict = first.verdict + ", with little to gain" * (first.verdict == "is tight")
    return f"The limit on {first.title}{also} {verdict}. {first.gist}"


def _nothing_fits(candidates: Sequence[Seen], allowances: Mapping[str, float]) -> str:
    def worst_load(each: Seen) -> float:
        return max(demands.load(name, each.demands[name], x) for name, x in allowances.items())

    nearest = min(candidates, key=worst_load)
    needs = (
        f"{demands.title(limit)} to {demands.spelled(limit, nearest.demands[limit])}"
        for limit in broken_limits(nearest, allowances)
    )
    return (
        f"Nothing that was trained fits. The nearest is trial {nearest.trial}: "
        f"relax {' and '.join(needs)}."
    )


def _limit_lines(limits: Sequence[LimitFinding]) -> Iterator[str]:
    for each in limits:
        if each.verdict != "has room":
            head = f"{_capital(each.title)} {each.verdict}: the best {each.use}."
            yield " ".join([head, *each.evidence])
    if any(each.verdict == "may bind" for each in limits):
        yield _UNTRIED
    if roomy := [f"{x.title} {x.load:.0%}" for x in limits if x.verdict == "has room"]:
        yield f"Limits with room, and the share that the best uses: {', '.join(roomy)}."


def _choice_lines(choices: Sequence[tuple[str, Sequence[ChoiceFinding]]]) -> Iterator[str]:
    unknown = []
    for title, (usual, *others) in choices:
        for each in others:
            if each.pairs:
                yield (
                    f"{_capital(title)}, {each.value} against {usual.value}: "
                    f"{each.quality}; {each.costs}."
                )
        if not any(each.pairs for each in others):
            unknown.append(f"{title} ({'no like pair' if others else f'all {usual.value}'})")
    if unknown:
        yield f"Nothing to compare for {', '.join(unknown)}."


def _capital(text: str) -> str:
    return text[0].upper() + text[1:]
