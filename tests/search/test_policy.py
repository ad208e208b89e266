"""Whole searches, with workers that make their results up."""

import math
from collections import Counter

import pytest

from benchmarks.made_up_study import add, empty_study
from benchmarks.simulation import (
    LADDER,
    SimulatedBudget,
    SimulatedWorkers,
    made_up_error,
    simulate,
)
from kwsnas.errors import DIVERGED, JobError
from kwsnas.search.ledger import Ledger
from kwsnas.search.optuna_log import OptunaLog
from kwsnas.search.workers import Failure
from kwsnas.space.search_space import SearchSpace
from kwsnas.study.front import front
from kwsnas.study.store import Study

FOUR_DESIGNS = SearchSpace(
    {
        "front_end": {"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 20, "bands": 16},
        "network": {
            "family": "temporal",
            "stem": {"channels": [8, 16, 24, 32]},
            "blocks": [{"channels": 16}],
        },
    },
    "four",
)


def searched(folder, trials=None, seconds=math.inf, seed=0, space=None, folds=(), **workers):
    study = Study(folder) if (folder / "study.json").exists() else empty_study(folder)
    pool = SimulatedWorkers(**workers)
    ledger, budget = (
        Ledger(study, OptunaLog(study), lambda: None),
        SimulatedBudget(trials, seconds, 0, pool),
    )
    simulate(ledger, space or SearchSpace.load("default"), budget, seed, folds=folds)
    return study, pool


def jobs(pool):
    return [finished.job for _, finished in pool.finished]


@pytest.fixture(scope="module")
def ten_minutes(tmp_path_factory):
    return searched(tmp_path_factory.mktemp("study"), seconds=600)


def test_the_front_is_trained_in_full_within_the_time_and_no_worker_idles(ten_minutes):
    study, pool = ten_minutes
    assert len(front(study)) > 3
    assert all(record.is_finalist for record in front(study))
    assert pool.now <= 600
    assert sum(finished.seconds for _, finished in pool.finished) > 0.93 * 2 * 600


def test_no_design_and_no_step_is_trained_twice(ten_minutes):
    study, pool = ten_minutes
    assert len({record.candidate.identity for record in study.records.values()}) > 20
    assert len({record.candidate.identity for record in study.records.values()}) == len(
        study.records
    )
    done = Counter()
    for _, finished in pool.finished:
        assert finished.job.start.done_steps == done[finished.job.trial]
        done[finished.job.trial] = finished.result.record.training_steps


def test_most_designs_get_only_a_look_and_begin_from_anothers_weights(ten_minutes):
    records, winners = ten_minutes[0].records.values(), front(ten_minutes[0])
    beaten = [record for record in records if record not in winners]
    assert sum(len(record.curve) == 1 for record in beaten) > len(beaten) / 2
    assert sum(record.parent is not None for record in records) > 0.8 * len(records)


def test_the_search_learns_what_the_data_favours_against_its_first_beliefs(tmp_path):
    def favouring(smoothing_steps):
        def learner(job, steps):
            is_favoured = job.candidate.smoothing_steps == smoothing_steps
            return made_up_error(job, steps) * (0.6 if is_favoured else 1)

        study, _ = searched(tmp_path / str(smoothing_steps), trials=40, learner=learner)
        late = list(study.records.values())[20:]
        return sum(record.candidate.smoothing_steps == 2 for record in late)

    assert favouring(2) >= favouring(1) + 8


def test_the_seed_decides_the_search(tmp_path):
    first, again, other = (
        searched(tmp_path / name, trials=16, seed=seed, slots=1)[0].records
        for name, seed in zip("abc", (1, 1, 2), strict=True)
    )
    assert first == again != other


def test_a_continued_search_takes_up_the_training_where_it_stopped(tmp_path):
    before = dict(searched(tmp_path, seconds=60)[0].records)
    study, pool = searched(tmp_path, trials=len(before))
    assert jobs(pool)
    assert all(job.start.done_steps >= before[job.trial].training_steps for job in jobs(pool))
    assert all(record.is_finalist for record in front(study))
    assert not jobs(searched(tmp_path, trials=len(before))[1])


def test_a_diverged_design_is_never_tried_again_not_even_by_the_next_run(tmp_path):
    def learner(job, steps):
        diverges = job.candidate.network.stem.channels == 16
        return Failure(DIVERGED) if diverges else made_up_error(job, steps)

    runs = [searched(tmp_path, trials=9, space=FOUR_DESIGNS, learner=learner) for _ in range(2)]
    tried = [job.candidate.network.stem.channels for _, pool in runs for job in jobs(pool)]
    assert tried.count(16) == 1
    assert len(runs[-1][0].records) == 3


@pytest.mark.parametrize(("losses", "trained"), [(2, 4), (99, 3)])
def test_a_job_that_loses_its_worker_begins_again_but_not_for_ever(tmp_path, losses, trained):
    attempts = Counter()

    def learner(job, steps):
        attempts[job.trial] += 1
        is_lost = job.trial == 1 and attempts[1] <= losses
        return Failure("its worker died", is_lost=True) if is_lost else made_up_error(job, steps)

    study, _ = searched(tmp_path, trials=4, space=FOUR_DESIGNS, learner=learner)
    assert len(study.records) == trained
    assert attempts[1] >= 3


def test_longer_training_that_diverges_keeps_the_brief_result_and_is_not_repeated(tmp_path):
    def learner(job, steps):
        return Failure(DIVERGED) if job.trial == 0 and job.start.done_steps else 0.1 * job.trial

    runs = [searched(tmp_path, 4, space=FOUR_DESIGNS, learner=learner, slots=1) for _ in range(2)]
    assert runs[-1][0].records[0].training_steps == LADDER.steps[0]
    assert [job.trial for _, pool in runs for job in jobs(pool)].count(0) == 2


def test_a_continued_search_first_finishes_the_front_and_then_looks_for_more(tmp_path):
    """The earlier trials have no curves, as in format 1."""
    study = empty_study(tmp_path)
    for trial in range(24):
        add(study, trial, steps=LADDER.steps[0])
    owed = [record.trial for record in front(study)]
    study, pool = searched(tmp_path, trials=27, slots=1)
    assert jobs(pool)[0].trial == owed[0]
    assert jobs(pool)[0].in_full
    assert sum(len(study.records[trial].curve) > 1 for trial in range(24)) < 16


@pytest.mark.parametrize(
    ("objectives", "slots"),
    [(["accuracy"], 1), (["accuracy", "cycles"], 1), (["misses", "sram", "flash", "power"], 16)],
)
def test_the_front_is_finished_with_any_objectives_and_workers(tmp_path, objectives, slots):
    empty_study(tmp_path, objectives)
    study, _ = searched(tmp_path, seconds=900 if slots == 1 else 200, slots=slots)
    assert front(study)
    assert all(record.is_finalist for record in front(study))


def test_with_few_speakers_the_front_is_cross_validated_and_inherits_nothing(tmp_path):
    empty_study(tmp_path, ["misses", "power"])
    study, pool = searched(tmp_path, trials=12, folds=(("a",), ("b",)))
    assert all(record.by_speaker for record in front(study))
    assert all(record.parent is None for record in study.records.values())
    assert all(bool(job.folds) == job.in_full for job in jobs(pool))


def test_a_search_in_which_everything_fails_ends_with_the_cause(tmp_path):
    with pytest.raises(JobError, match=r"3 trials in a row failed\. The last: no compiler"):
        searched(tmp_path, trials=9, learner=lambda *_: Failure("no compiler"))
