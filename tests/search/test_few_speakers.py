import math
from collections import Counter

from benchmarks.tasks import linked
from kwsnas.cost.costs import Target
from kwsnas.data import DEMO_FOLDER, load, scan
from kwsnas.search.folds import speaker_folds
from kwsnas.search.job import Job
from kwsnas.search.trial import run_trial
from kwsnas.space.candidate import Candidate
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import load_profile

DESIGN = {
    "front_end": {"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 20, "bands": 16},
    "network": {"family": "temporal", "stem": {"channels": 16}, "blocks": [{"channels": 16}]},
    "classes": 3,
}


def dataset_of(folder, speakers):
    """Without the marker file, the bundled voices pass for people."""
    voices = sorted({path.name.split("_nohash_")[0] for path in (DEMO_FOLDER / "yes").iterdir()})
    for word in ("yes", "no"):
        paths = (DEMO_FOLDER / word).iterdir()
        linked(
            folder / word, [p for p in paths if p.name.split("_nohash_")[0] in voices[:speakers]]
        )
    return load(scan([folder], ["yes"]), [8000], ["train", "validation"])[8000]


def test_many_speakers_need_no_folds(tmp_path):
    assert speaker_folds(dataset_of(tmp_path, 60), "miss_rate") == ()


def test_a_finalist_gives_misses_for_each_of_a_dozen_speakers(tmp_path):
    dataset, profile = dataset_of(tmp_path, 12), load_profile("stm32l072")
    target = Target(profile=profile, limits=resolve_limits(profile))
    folds = speaker_folds(dataset, "miss_rate")
    job = Job(0, Candidate.model_validate(DESIGN), target, 0, 60, math.inf, True, folds=folds)
    record, *_ = run_trial(job, dataset)

    spoken = Counter()
    for split in ("train", "validation"):
        clips = dataset.clips(split)
        spoken.update(clips.speakers[clips.labels == 0].tolist())
    assert {each.speaker: each.clips for each in record.by_speaker} == spoken
    assert record.miss_rate == sum(each.misses for each in record.by_speaker) / spoken.total()
