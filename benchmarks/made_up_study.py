"""A study of made-up records, for measuring and testing what reads one."""

import functools
import random
from pathlib import Path

import numpy as np

from benchmarks.designs import random_model
from kwsnas.cost.costs import Target, estimate
from kwsnas.data import scan
from kwsnas.evaluate.quality import Quality, TradeOff
from kwsnas.search.job import Job, Outcome
from kwsnas.search.request import Request
from kwsnas.space.candidate import Candidate
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import load_profile
from kwsnas.study import store
from kwsnas.study.records import Record, SpeakerMisses

CLIPS, KEYWORD_CLIPS = 1000, 700

CANDIDATE = Candidate.load("causal-48").adapted(classes=6)
MODEL = random_model(CANDIDATE.graph, np.random.default_rng(0))


def _target(chip="stm32l072") -> Target:
    profile = load_profile(chip)
    return Target(profile=profile, limits=resolve_limits(profile))


@functools.cache
def _usage():
    return estimate(CANDIDATE.graph, _target()).costs.usage


def empty_study(folder: Path, objectives=None, chip="stm32l072") -> store.Study:
    settings = Request(folder, _target(chip), objectives=objectives).settings(scan([], None))
    with store.writing(folder, settings) as study:
        return study


def add(study, *given, **fields) -> Record:
    record = made_up(*given, **fields)
    study.save(record, MODEL.parameters)
    return record


def outcome_of(job: Job, steps: int, error: float) -> Outcome:
    """As if the job had been trained for so many steps. Its costs are the true estimates."""
    graph, start = job.candidate.graph, job.start
    estimated = estimate(graph, job.target)
    model = random_model(graph, np.random.default_rng(0))
    record = made_up(
        job.trial,
        start.done_steps + steps,
        1 - error,
        candidate=job.candidate,
        detector=model.detector,
        style=estimated.plan.style,
        block_hops=estimated.costs.block_hops,
        usage=estimated.costs.usage,
        is_finalist=job.in_full and 2 * (start.done_steps + steps) >= job.total_steps,
        by_speaker=[
            SpeakerMisses(speaker=fold[0], misses=round(100 * error), clips=100)
            for fold in job.folds
        ],
        parent=start.parent,
        inherited_steps=start.inherited_steps,
    )
    return Outcome(record, model.parameters, {"stem.weight": np.zeros(1, np.float32)})


def made_up(
    trial, steps=250, accuracy=None, flash_bytes=None, cycles=4e6, heard=None, **fields
) -> Record:
    """What is not given is drawn, the same for the same trial and steps.

    `heard` holds fields of its quality.
    """
    draw = random.Random(f"{trial} {steps}")
    accuracy = accuracy or draw.randint(800, 950) / CLIPS
    quality = Quality(
        accuracy=accuracy,
        clips=CLIPS,
        confusion=(),
        miss_rate=round((1 - accuracy) * KEYWORD_CLIPS) / KEYWORD_CLIPS,
        keyword_clips=KEYWORD_CLIPS,
        miss_rate_by_keyword=(),
        delay_ms=0,
        other_words_fired=0,
        false_accepts=0,
        talk_hours=1,
        det_curve=[
            TradeOff(threshold=n, miss_rate=n / 23, false_accepts_per_hour=23 - n)
            for n in range(23)
        ],
    )
    sizes = {
        "flash_bytes": flash_bytes or draw.randint(10_000, 60_000),
        "cycles_per_second": int(cycles) if flash_bytes else draw.randint(1_000_000, 5_000_000),
    }
    values = {
        "trial": trial,
        "candidate": CANDIDATE,
        "detector": MODEL.detector,
        "style": {},
        "block_hops": 1,
        "usage": _usage().model_copy(update=sizes),
        "usage_basis": "emulated",
        "quality": quality.model_copy(update=heard),
        "miss_rate_in_noise": 0.1,
        "float_accuracy": accuracy,
        "clipped_share": 0,
        "losses": [draw.random() for _ in range(30)],
        "training_steps": steps,
        "is_finalist": False,
        "given_by_hand": False,
    }
    return Record(**values | fields)
