"""Studies whose records say what a test needs."""

import numpy as np

from benchmarks.designs import random_model
from kwsnas.cost.costs import Target, estimate
from kwsnas.data import scan
from kwsnas.evaluate.quality import Quality
from kwsnas.search.request import Request
from kwsnas.space.candidate import Candidate
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import load_profile
from kwsnas.study import store
from kwsnas.study.records import Record
from kwsnas.study.store import Study

CANDIDATE = Candidate.load("causal-48").adapted(classes=6)
MODEL = random_model(CANDIDATE.graph, np.random.default_rng(0))


def settings(named=None, **limits):
    profile = load_profile("stm32l072")
    target = Target(profile=profile, limits=resolve_limits(profile, **limits))
    return Request(None, target, objectives=named).settings(scan([], None))


def record(trial, accuracy, flash=20_000, cycles=4e6, delay_ms=0, **fields):
    usage = estimate(CANDIDATE.graph, settings().target).costs.usage
    quality = Quality(
        accuracy=accuracy,
        clips=100,
        confusion=(),
        miss_rate=1 - accuracy,
        keyword_clips=70,
        miss_rate_by_keyword=(),
        delay_ms=delay_ms,
        other_words_fired=0,
        false_accepts=0,
        talk_hours=1,
        det_curve=(),
    )
    values = {
        "trial": trial,
        "candidate": CANDIDATE,
        "detector": MODEL.detector,
        "style": {},
        "block_hops": 1,
        "usage_basis": "emulated",
        "usage": usage.model_copy(update={"flash_bytes": flash, "cycles_per_second": int(cycles)}),
        "quality": quality,
        "miss_rate_in_noise": 0.1,
        "float_accuracy": accuracy,
        "clipped_share": 0,
        "losses": (1, 0.5),
        "training_steps": 2,
        "is_finalist": False,
        "given_by_hand": False,
    }
    return Record(**(values | fields))


def study_of(folder, records, chosen=None):
    with store.writing(folder, chosen or settings()) as study:
        for each in records:
            study.save(each, MODEL.parameters)
    return Study(folder)
