"""What each design choice went with, from pairs of candidates that are otherwise alike."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import scipy

from kwsnas.study import demands
from kwsnas.study.evidence import CHOICES, Seen, like_scores, ratio
from kwsnas.study.findings import ChoiceFinding, Difference

LIKE_SIZE = 1.5
_FEWEST_PAIRS = 3
# Of one value in a group, the longest trained. It bounds the work in a large study.
_MOST_COMPARED = 24
_COSTS = ("power_mw", "flash_bytes", "sram_bytes")


class _Pair(NamedTuple):
    one: Seen
    usual: Seen
    steps: int
    difference: Difference


def choice_findings(
    everything: Sequence[Seen], on_front: Collection[int]
) -> Iterator[tuple[str, tuple[ChoiceFinding, ...]]]:
    by_training = sorted(everything, key=lambda each: -each.scores[0].steps)
    for place, title in enumerate(CHOICES):
        counts = Counter(each.choices[place] for each in everything)
        chosen = Counter(each.choices[place] for each in everything if each.trial in on_front)
        groups: dict[object, dict[str, list[Seen]]] = defaultdict(lambda: defaultdict(list))
        for each in by_training:
            groups[_all_but(each, place)][each.choices[place]].append(each)
        usual, *others = (value for value, _ in counts.most_common())
        findings = [ChoiceFinding(usual, counts[usual], chosen[usual])]
        for value in others:
            pairs = [x for group in groups.values() for x in _pairs(group[value], group[usual])]
            findings.append(_explained(ChoiceFinding(value, counts[value], chosen[value]), pairs))
        yield title, tuple(findings)


def _all_but(each: Seen, place: int) -> tuple[str, ...]:
    """A higher rate tends to come with more bands, so its pairs share only the kind of features."""
    rate, features, *rest = each.choices
    choices = [rate, features.split()[-1] if place == 0 else features, *rest]
    return each.kind, *choices[:place], *choices[place + 1 :]


def _pairs(these: Sequence[Seen], usual: Sequence[Seen]) -> Iterator[_Pair]:
    """The longest trained first, then the closest, and no candidate twice."""
    options = []
    for one in these[:_MOST_COMPARED]:
        for other in usual[:_MOST_COMPARED]:
            if ratio(one.weights, other.weights) <= LIKE_SIZE and (both := like_scores(one, other)):
                order = (
                    -round(math.log(both[0].steps + 1, 4)),
                    _distance(one, other),
                    one.trial,
                    other.trial,
                )
                options.append((order, one, other, both))
    taken: set[int] = set()
    for _, one, other, (score, usual_score) in sorted(options, key=lambda option: option[0]):
        if taken.isdisjoint(trials := (one.trial, other.trial)):
            taken.update(trials)
            yield _Pair(one, other, score.steps, score.over(usual_score))


def _distance(one: Seen, other: Seen) -> float:
    sizes = ((each.weights, each.features, each.step_ms, each.hop_ms) for each in (one, other))
    return sum(map(math.log, map(ratio, *sizes)))


def _explained(finding: ChoiceFinding, pairs: Sequence[_Pair]) -> ChoiceFinding:
    if not pairs:
        return finding._replace(quality="no like pair to compare")
    difference = _mean([pair.difference for pair in pairs])
    steps = sorted({min(x.steps for x in pairs), max(x.steps for x in pairs)})
    count = f"{len(pairs)} pair{'s' * (len(pairs) > 1)}"
    among = f"{count} after {' to '.join(f'{each:,}' for each in steps)} steps"
    quality = f"{difference.in_words()} in {among}"
    if len(pairs) < _FEWEST_PAIRS:
        quality = f"{difference.size()} in only {among}, too few to tell"
    changes = {
        name: statistics.median(x.one.demands[name] / x.usual.demands[name] for x in pairs) - 1
        for name in _COSTS
    }
    return finding._replace(
        pairs=tuple((pair.one.trial, pair.usual.trial) for pair in pairs),
        difference=difference if len(pairs) >= _FEWEST_PAIRS else None,
        quality=quality,
        costs=", ".join(f"{demands.title(name)} {x:+z.0%}" for name, x in changes.items()),
    )


def _mean(differences: Sequence[Difference]) -> Difference:
    """Student's interval from how the pairs scatter, but no narrower than their clips allow."""
    count, gains = len(differences), [each.gain for each in differences]
    reach = math.hypot(*((each.high - each.low) / 2 for each in differences)) / count
    if count > 1:
        quantile = float(scipy.special.stdtrit(count - 1, 0.975))
        reach = max(reach, quantile * statistics.stdev(gains) / math.sqrt(count))
    mean = statistics.fmean(gains)
    return Difference(mean, mean - reach, mean + reach)
