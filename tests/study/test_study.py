import numpy as np
import pytest

from benchmarks.designs import random_model
from kwsnas.cost.costs import Target, estimate
from kwsnas.data import scan
from kwsnas.errors import InputError, JobError
from kwsnas.evaluate.quality import Quality
from kwsnas.search.finalists import next_finalist
from kwsnas.search.head_start import with_parent
from kwsnas.search.job import Job
from kwsnas.search.ledger import Ledger
from kwsnas.search.request import Request
from kwsnas.search.sampler import Sampler
from kwsnas.space.candidate import Candidate
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import load_profile
from kwsnas.study import objectives, store
from kwsnas.study.front import front, pick
from kwsnas.study.records import Record, SpeakerMisses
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


def trials(records):
    return [each.trial for each in records]


MIXED = [
    (0, 0.95, 30_000, 4e6),
    (1, 0.95, 40_000, 3e6),
    (2, 0.94, 30_000, 4e6),  # beaten by 0
    (3, 0.80, 10_000, 5e6),
    (4, 0.70, 20_000, 1e6),
    (5, 0.99, 190_000, 4e6),  # too large
]


def test_the_front_and_the_rules_that_pick_from_it(tmp_path):
    study = study_of(tmp_path, [record(*row) for row in MIXED])
    assert trials(front(study)) == [1, 0, 3, 4]
    assert trials(pick(study, rule) for rule in ("best", "smallest", "lowest-power", "2")) == [
        1,
        3,
        4,
        2,
    ]


def test_tighter_limits_only_refilter(tmp_path):
    study_of(tmp_path, [record(*row) for row in MIXED])
    study = study_of(tmp_path, [], settings(flash_bytes=35_000))
    assert trials(front(study)) == [0, 3, 4]
    assert len(study.records) == len(MIXED)


def test_events_that_come_late_break_the_latency_limit(tmp_path):
    study = study_of(tmp_path, [record(0, 0.99, delay_ms=400), record(1, 0.9, delay_ms=100)])
    assert trials(front(study)) == [1]
    assert "its events come" in study.breaches(study.records[0])[0]


def test_cross_validated_misses_replace_those_of_a_few_speakers(tmp_path):
    speakers = [SpeakerMisses(speaker=name, misses=n, clips=10) for name, n in (("a", 1), ("b", 3))]
    study = study_of(
        tmp_path, [record(0, 1.0), record(1, 1.0, by_speaker=speakers)], settings(["misses"])
    )
    assert trials(front(study)) == [1]
    assert study.metrics(study.records[1])["miss_rate"] == 0.2


def test_a_record_and_its_weights_come_back_whole(tmp_path):
    study = study_of(tmp_path, [record(7, 0.9)])
    assert study.records == {7: record(7, 0.9)}
    for stored, own in zip(study.model(study.records[7]).parameters, MODEL.parameters, strict=True):
        assert {name: (a.dtype, a.tolist()) for name, a in stored.items()} == {
            name: (a.dtype, a.tolist()) for name, a in own.items()
        }


def test_a_damaged_trial_is_named(tmp_path):
    study_of(tmp_path, [record(7, 0.9)])
    [path] = (tmp_path / "trials").iterdir()
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match=r"00007\.safetensors is damaged"):
        Study(tmp_path)


def test_an_empty_study_has_nothing_to_pick(tmp_path):
    with pytest.raises(JobError, match="no trained candidate"):
        pick(study_of(tmp_path, []), "best")


def test_training_in_full_never_makes_a_candidate_worse(tmp_path):
    study = study_of(tmp_path, [record(0, 0.9), record(1, 0.9)])
    for trial, accuracy in enumerate((0.85, 0.95)):
        Ledger(study).enter((record(trial, accuracy, is_finalist=True), MODEL.parameters, {}), 2)
    kept = Study(tmp_path).records.values()
    assert [(each.quality.accuracy, each.is_finalist) for each in kept] == [
        (0.9, True),
        (0.95, True),
    ]


def test_a_cross_validated_training_that_breaks_a_limit_replaces_nothing(tmp_path):
    study = study_of(tmp_path, [record(0, 0.9)], settings(["misses"]))
    late = record(0, 1, delay_ms=900, by_speaker=[SpeakerMisses(speaker="a", misses=0, clips=9)])
    Ledger(study).enter((late, MODEL.parameters, {}), 2)
    assert front(Study(tmp_path)) == [record(0, 0.9)]


def test_a_lost_optuna_database_overwrites_no_trial(tmp_path):
    study = study_of(tmp_path, [record(0, 0.9), record(4, 0.9)])
    (tmp_path / "optuna.db").write_text("torn" * 100)
    with pytest.raises(InputError, match="It may be deleted"):
        Sampler(study, 0)
    (tmp_path / "optuna.db").unlink()
    assert Sampler(study, 0).reserve() == 5


def test_finalists_are_the_best_and_then_those_that_widen_the_front(tmp_path):
    study, chosen = study_of(tmp_path, [record(*row) for row in MIXED]), []
    while finalist := next_finalist(study, chosen):
        chosen.append(finalist)
    assert trials(chosen)[:2] == [1, 0]
    assert trials(chosen)[4:] == [2]


def test_objectives_start_with_one_quality():
    assert objectives.resolve(None, "accuracy") == ("accuracy", "power_mw", "flash_bytes")
    assert objectives.resolve(["SRAM", "misses"], "accuracy") == ("miss_rate", "sram_bytes")
    with pytest.raises(InputError, match="not both"):
        objectives.resolve(["accuracy", "misses"], "accuracy")


def test_a_variant_starts_from_the_best_whole_network_that_was_trained_afresh(tmp_path):
    def variant(**choices):
        return Candidate.model_validate(CANDIDATE.model_dump() | choices)

    with store.writing(tmp_path, settings()) as study:
        for trial, accuracy, fields in [
            (0, 0.90, {}),
            (1, 0.92, {"candidate": variant(energy_gate=True)}),
            (2, 0.99, {"candidate": variant(sparsity={"share": 0.5})}),
            (3, 0.99, {"candidate": variant(sparsity={"channels": 0.5})}),
            (4, 0.99, {"parent": 0}),
            (9, 0.99, {"candidate": variant(quantization={"weights": "int4"}, energy_gate=True)}),
            (10, 0.99, {"candidate": variant(distillation={"weight": 1})}),
            (5, 0.99, {"training_steps": 49}),
            (6, 0.99, {"candidate": CANDIDATE.adapted(classes=7)}),
        ]:
            made = record(trial, accuracy, **{"training_steps": 100} | fields)
            study.save(made, MODEL.parameters, {"stem.weight": np.full(2, trial, np.float32)})
        study.save(record(7, 0.99, training_steps=100), MODEL.parameters)  # as in format 1

    def parent(candidate, steps=100):
        job = with_parent(Job(8, candidate, study.settings.target, 0, steps, 9, True), study)
        return job.parent and (job.parent.trial, job.parent.floats["stem.weight"][0], job.own_steps)

    assert parent(variant(sparsity={"share": 0.7})) == (1, 1, 50)
    assert parent(variant(quantization={"weights": "int4"})) == (9, 9, 50)
    # Never from an earlier run of itself, however that was spelled.
    assert parent(variant(energy_gate=True, sparsity={"pattern": "singles"})) == (0, 0, 50)
    for steps in (24, 201):
        assert parent(variant(sparsity={"share": 0.7}), steps) is None
