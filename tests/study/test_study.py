import gc
import tracemalloc

import pytest

from benchmarks.made_up_study import MODEL
from kwsnas.errors import InputError, JobError
from kwsnas.study import objectives
from kwsnas.study.front import front
from kwsnas.study.migration import upgraded
from kwsnas.study.picking import pick
from kwsnas.study.records import SpeakerMisses
from kwsnas.study.store import Study
from kwsnas.tracking.of_study import Viewer
from tests.study.samples import record, settings, study_of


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


def test_objectives_start_with_one_quality():
    assert objectives.resolve(None, "accuracy") == ("accuracy", "power_mw", "flash_bytes")
    assert objectives.resolve(["SRAM", "misses"], "accuracy") == ("miss_rate", "sram_bytes")
    with pytest.raises(InputError, match="not both"):
        objectives.resolve(["accuracy", "misses"], "accuracy")


def test_a_study_holds_little_for_each_trial(tmp_path):
    study, viewer, held = study_of(tmp_path, []), Viewer(), []
    tracemalloc.start()
    for trials in (range(40), range(40, 80)):
        for trial in trials:
            study.save(record(trial, 0.9), MODEL.parameters)
        viewer.view(study, running=True)
        gc.collect()
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert (held[1] - held[0]) / 40 < 12_000


@pytest.mark.parametrize("above", ["/home/ann lee/data/", "/", "C:\\Users\\ann\\"])
def test_notes_of_an_earlier_format_lose_their_machine_paths(above):
    note = (
        "Left out 2 duplicates: {0}words/a.wav (the same as {0}talk/words/b.wav), {0}words/c.wav."
    )
    data = {"sources": [{"name": "words"}, {"name": "talk"}], "notes": [note.format(above)]}
    assert upgraded({"data": data}, 3)["data"]["notes"] == [note.format("")]
