"""Studies whose records say what a test needs."""

from benchmarks.made_up_study import MODEL, made_up
from kwsnas.cost.costs import Target
from kwsnas.data import scan
from kwsnas.search.request import Request
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import load_profile
from kwsnas.study import store
from kwsnas.study.store import Study


def settings(named=None, **limits):
    profile = load_profile("stm32l072")
    target = Target(profile=profile, limits=resolve_limits(profile, **limits))
    return Request(None, target, objectives=named).settings(scan([], None))


def record(trial, accuracy, flash=20_000, cycles=4e6, delay_ms=0, **fields):
    heard = {"clips": 100, "keyword_clips": 70, "miss_rate": 1 - accuracy, "delay_ms": delay_ms}
    return made_up(trial, 2, accuracy, flash, cycles, heard, **fields)


def study_of(folder, records, chosen=None):
    with store.writing(folder, chosen or settings()) as study:
        for each in records:
            study.save(each, MODEL.parameters)
    return Study(folder)
