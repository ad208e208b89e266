import pickle
from collections import Counter

import numpy as np
import pytest

from kwsnas.data import SPLITS, load, scan


@pytest.fixture
def dataset(studio):
    data = studio.words("data", "yes", "cat", "dog", takes=2)
    return load(scan([data], ["yes"]), [16_000])[16_000]


def rows(clips):
    return {
        name: (clips.labels[n], clips.speakers[n], clips.pcm(n).tobytes(), *clips.spans[n])
        for n, name in enumerate(clips.names)
    }


def test_a_subset_by_mask_or_by_index(dataset):
    clips = dataset.clips("train")
    cats = {name: row for name, row in rows(clips).items() if name.startswith("cat/")}
    assert rows(clips.subset(clips.words == "cat")) == cats
    assert list(clips.subset([3, 1]).names) == [clips.names[3], clips.names[1]]
    assert len(clips.subset([])) == 0


def test_a_fold_holds_out_all_words_of_its_speakers(dataset):
    train, validation = dataset.clips("train"), dataset.clips("validation")
    held = {train.speakers[0], validation.speakers[0]}
    fold = pickle.loads(pickle.dumps(dataset.holding_out(held)))
    pool = rows(train) | rows(validation.subset(validation.labels == 0))
    assert rows(fold.clips("train")) == {n: r for n, r in pool.items() if r[1] not in held}
    assert rows(fold.clips("validation")) == {
        **{name: row for name, row in pool.items() if row[1] in held and row[0] == 0},
        **rows(validation.subset(validation.labels > 0)),
    }
    assert held.isdisjoint(fold.others("train").speakers)
    assert rows(fold.others("validation")) == rows(dataset.others("validation"))
    assert rows(fold.clips("test")) == rows(dataset.clips("test"))
    other = dataset.holding_out([train.speakers[0]])
    assert len({dataset.fingerprint, fold.fingerprint, other.fingerprint}) == 3
    with pytest.raises(ValueError, match="outside the test split"):
        dataset.holding_out([dataset.clips("test").speakers[0]])


def test_words_leave_training_only(dataset):
    fewer = dataset.without_words(["Cat"])
    assert set(fewer.clips("train").words) == {"yes", "dog"}
    assert set(fewer.others("train").words) == {"dog"}
    assert rows(fewer.clips("validation")) == rows(dataset.clips("validation"))
    prints = {one.fingerprint for one in (dataset, fewer, dataset.without_words(["dog"]))}
    assert len(prints) == 3


@pytest.mark.parametrize("folder", ["others", "mine"])
@pytest.mark.parametrize("lists", [None, (18, 19), (0, 19)])
def test_a_dozen_speakers_of_a_keyword_leak_through_no_other_word(studio, folder, lists):
    others = studio.words("others", "cat", speakers=20)
    mine = studio.words(folder, "happy", speakers=12)
    for name, speaker in zip(("validation", "testing"), lists or (), strict=False):
        lines = [f"{word}/s{speaker}_nohash_0.wav" for word in ("cat", "happy")]
        (others / f"{name}_list.txt").write_text("\n".join(lines))
    clips = scan([mine, others], ["happy"]).clips
    counts = Counter(clip.split for clip in clips if clip.label == "happy")
    assert counts.total() == 12
    assert min(counts["validation"], counts["test"]) >= (1 if lists == (0, 19) else 2)
    assert counts["train"] >= 6
    speakers = [{clip.speaker for clip in clips if clip.split == split} for split in SPLITS]
    assert sum(map(len, speakers)) == len(set().union(*speakers))


def test_a_folder_without_speakers_joins_one_with_lists(real_speech):
    folders = [real_speech / "wake_word", real_speech / "speech_commands"]
    dataset = load(scan(folders, ["computer"]), [16_000])[16_000]
    keywords = [np.sum(dataset.clips(split).labels == 0) for split in SPLITS]
    assert keywords == [272, 77, 62]
    assert [len(dataset.others(split)) for split in SPLITS[1:]] == [2040, 2033]
    assert dataset.findings.repeats == {}
