"""The Pareto front of a study."""

from itertools import compress

import moocore

from kwsnas.study.figures import Verdict
from kwsnas.study.objectives import losses
from kwsnas.study.records import Record
from kwsnas.study.store import Study


def front(study: Study) -> list[Record]:
    return [study.records[trial] for trial in trials_on_front(study)]


def contenders(study: Study) -> dict[int, Verdict]:
    """By trial, those that may be on the front."""
    fitting = {trial: each for trial, each in study.verdicts().items() if each.fits}
    if study.settings.objectives[0] == "miss_rate":
        # A few validation speakers flatter by luck; such figures cannot stand beside surer ones.
        return {trial: x for trial, x in fitting.items() if x.is_cross_validated} or fitting
    return fitting


def trials_on_front(study: Study) -> list[int]:
    """Those that fit and that none beats in every objective, the best first."""
    if not (fitting := contenders(study)):
        return []
    points = {t: losses(each.metrics, study.settings.objectives) for t, each in fitting.items()}
    on_front = compress(points, moocore.is_nondominated(list(points.values()), keep_weakly=True))
    return sorted(on_front, key=lambda t: (points[t][0], fitting[t].metrics["power_mw"]))
