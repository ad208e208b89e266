import optuna
import pytest

from benchmarks.made_up_study import CANDIDATE, MODEL
from kwsnas.errors import InputError
from kwsnas.search.job import Job, Outcome
from kwsnas.search.ledger import Ledger
from kwsnas.search.optuna_log import OptunaLog
from kwsnas.study.front import front
from kwsnas.study.records import SpeakerMisses
from kwsnas.study.store import Study
from tests.study.samples import record, settings, study_of


def enter(study, *records):
    ledger = Ledger(study, OptunaLog(study), lambda: None)
    for each in records:
        job = Job(each.trial, CANDIDATE, study.settings.target, 0, each.training_steps, 9, True)
        ledger.enter(job, Outcome(each, MODEL.parameters, {}))
    return Study(study.folder)


def in_optuna(folder):
    trials = optuna.load_study(study_name="kwsnas", storage=f"sqlite:///{folder}/optuna.db").trials
    return [(trial.state.name, trial.values and trial.values[0]) for trial in trials]


def test_longer_training_replaces_the_earlier_unless_it_is_clearly_worse(tmp_path):
    study = study_of(tmp_path, [record(n, 0.9, curve=[(2, 0.1)]) for n in range(3)])
    longer = [
        record(trial, accuracy, training_steps=8, is_finalist=True)
        for trial, accuracy in enumerate((0.8, 0.88, 0.95))
    ]
    kept = enter(study, *longer).records.values()
    assert [(each.quality.accuracy, each.training_steps) for each in kept] == [
        (0.9, 2),
        (0.88, 8),
        (0.95, 8),
    ]
    assert all(each.is_finalist for each in kept)
    assert [each.curve[1] for each in kept] == [(8, 1 - x.quality.accuracy) for x in longer]
    assert in_optuna(tmp_path) == [("COMPLETE", 0.9), ("COMPLETE", 0.88), ("COMPLETE", 0.95)]


def test_one_miss_does_not_displace_a_full_training(tmp_path):
    study = study_of(tmp_path, [record(0, 1, miss_rate_in_noise=0)], settings(["misses"]))
    longer = record(0, 1 - 1 / 70, miss_rate_in_noise=0, training_steps=8)
    assert enter(study, longer).records[0].training_steps == 8


def test_a_cross_validated_training_that_breaks_a_limit_replaces_nothing(tmp_path):
    study = study_of(tmp_path, [record(0, 0.9)], settings(["misses"]))
    late = record(0, 1, delay_ms=900, by_speaker=[SpeakerMisses(speaker="a", misses=0, clips=9)])
    [kept] = front(enter(study, late))
    assert (kept.quality.accuracy, kept.by_speaker) == (0.9, ())


def test_optuna_catches_up_with_what_a_kill_kept_from_it(tmp_path):
    study = study_of(tmp_path, [record(0, 0.8)])
    log = OptunaLog(study)
    saved, unsaved = log.begin(CANDIDATE), log.begin(CANDIDATE)
    study = study_of(tmp_path, [record(0, 0.9), record(saved, 0.7)])
    assert OptunaLog(study).begin(CANDIDATE) == unsaved + 1
    assert in_optuna(tmp_path)[:3] == [("COMPLETE", 0.9), ("COMPLETE", 0.7), ("FAIL", None)]


def test_a_lost_optuna_database_overwrites_no_trial(tmp_path):
    study = study_of(tmp_path, [record(0, 0.9), record(4, 0.8)])
    (tmp_path / "optuna.db").write_text("torn" * 100)
    with pytest.raises(InputError, match="It may be deleted"):
        OptunaLog(study)
    (tmp_path / "optuna.db").unlink()
    assert OptunaLog(study).begin(CANDIDATE) == 5
    assert [value for _, value in in_optuna(tmp_path)] == [0.9, None, None, None, 0.8, None]
