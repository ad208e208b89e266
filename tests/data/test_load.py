import os
import pickle
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from kwsnas.data import SPLITS, load, packs, scan
from kwsnas.errors import InputError, JobError

pytestmark = pytest.mark.usefixtures("own_cache")


def loaded(*arguments, **options):
    return load(scan(*arguments, **options), [16_000])[16_000]


def audio(dataset, splits=SPLITS):
    every = [dataset.clips(split) for split in splits]
    return [(c.names[i], c.pcm(i).tobytes()) for c in every for i in range(len(c))]


def packs_in(cache):
    return {path.name: path.stat().st_ino for path in cache.glob("*.pcm")}


def test_each_clip_has_its_own_samples_label_speaker_and_span(studio):
    data = studio.words("data", "yes", "no", "cat", "silence")
    datasets = load(scan([data], ["yes", "no"]), [8000, 16_000])
    for split in SPLITS:
        slow, clips = datasets[8000].clips(split), datasets[16_000].clips(split)
        assert list(slow.names) == list(clips.names)
        for index, name in enumerate(clips.names):
            word = clips.words[index]
            assert name == f"{word}/{clips.speakers[index]}_nohash_0.wav"
            assert clips.labels[index] == ["yes", "no", "cat", "silence"].index(word)
            assert np.array_equal(clips.pcm(index), studio.word(f"data/{name}"))
            assert np.abs(slow.pcm(index) - clips.pcm(index)[::2])[1000:2000].max() < 50
            expected = [0, 0.4] if word == "silence" else [0.1, 0.3]
            assert clips.spans[index] / 16_000 == pytest.approx(expected, abs=0.015)
            assert slow.spans[index] / 8000 == pytest.approx(expected, abs=0.015)
            assert clips.spans[index, 1] < len(clips.pcm(index))


def test_other_words_are_capped_at_a_third_and_evenly(studio):
    studio.words("data", "yes", speakers=3, takes=18)
    studio.words("data", "cat", "dog", speakers=3, takes=12)
    dataset = loaded([studio.words("data", "rare", speakers=3)], ["yes"])
    assert Counter(dataset.clips("train").words) == {"yes": 18, "cat": 12, "dog": 12, "rare": 1}
    for split in "validation", "test":
        assert Counter(dataset.clips(split).words) == {"yes": 18, "cat": 4, "dog": 4, "rare": 1}
        assert Counter(dataset.others(split).words) == {"cat": 12, "dog": 12, "rare": 1}


@pytest.mark.parametrize(("real", "unknown", "silence"), [(0, 6, 6), (5, 6, 6), (6, 6, 0)])
def test_under_a_fifth_is_filled_up_to_a_third(studio, real, unknown, silence):
    studio.words("data", "cat", speakers=3, takes=real)
    dataset = loaded([studio.words("data", "yes", speakers=3, takes=24)], ["yes"])
    assert np.bincount(dataset.clips("test").labels, minlength=3).tolist() == [24, unknown, silence]
    assert len(dataset.others("test")) == real
    assert len(dataset.clips("train")) == 24 + real


def test_made_clips_come_from_their_own_split_and_match_across_rates(studio):
    for split in SPLITS:
        studio.wav(f"talk/{split}/a.wav", studio.word(split, end=3, seconds=3))
    data = studio.words("data", "yes", speakers=3, takes=32)
    datasets = load(scan([data], None, speech=studio.root / "talk"), [8000, 16_000])
    clips, slow = datasets[16_000].clips("test"), datasets[8000].clips("test")
    backwards = {clips.pcm(i)[::-1].tobytes() for i in np.flatnonzero(clips.labels == 0)}
    talk = datasets[16_000].speech("test")[0].tobytes()
    unknown = [clips.pcm(i).tobytes() for i in np.flatnonzero(clips.labels == 1)]
    kinds = {(pcm in backwards, pcm in talk) for pcm in unknown}
    assert kinds == {(True, False), (False, True)}
    rooms = np.flatnonzero(clips.labels == 2)
    levels = [20 * np.log10(clips.pcm(i).std() / 32768) for i in rooms]
    assert min(levels) < -75
    assert -45 < max(levels) < -30
    assert all(np.corrcoef(slow.pcm(i), clips.pcm(i)[::2])[0, 1] > 0.6 for i in rooms)
    both = audio(datasets[16_000], ["validation", "test"])
    assert len({pcm for _, pcm in both}) == len(both)


def test_one_long_file_of_speech_is_split_by_time_and_noise_is_whole(studio):
    talk, hum, fan = (studio.word(seed, seconds=10) for seed in range(3))
    studio.wav("data/_background_noise_/hum.wav", hum)
    studio.wav("noise/fan.wav", fan)
    speech = studio.wav("talk/radio.wav", talk).parent
    dataset = loaded([studio.words("data", "yes")], None, speech, studio.root / "noise")
    pieces = [piece for split in SPLITS for piece in dataset.speech(split)]
    assert [len(piece) / 16_000 for piece in pieces] == [7, 1.5, 1.5]
    assert np.array_equal(np.concatenate(pieces), talk)
    assert np.array_equal(dataset.noise(), [fan, hum])


def test_a_test_clip_saved_again_as_flac_is_not_trained_on(studio, caplog):
    data = studio.words("data", "yes")
    clips = scan([data], None).clips
    test, train = (next(c for c in clips if c.split == split) for split in ("test", "train"))
    copy = f"yes/{train.speaker}_nohash_1.flac"
    studio.encoded(f"data/{copy}", studio.word(f"data/{test.name}"), "flac")
    dataset = load(scan([data], None), [8000], ["train"])[8000]
    assert set(dataset.clips("train").names) == {c.name for c in clips if c.split == "train"}
    assert copy in caplog.text
    with pytest.raises(ValueError, match="test split was not loaded"):
        dataset.clips("test")


def test_damage_that_only_decoding_shows(studio, caplog):
    data = studio.words("data", "yes")
    studio.wav("data/yes/s0_nohash_1.wav", np.zeros(4000, np.int16))
    studio.wav("data/yes/s0_nohash_2.wav", np.ones(5, np.int16))
    studio.wav("data/silence/s0_nohash_0.wav", np.zeros(5000, np.int16))
    names = [name for name, _ in audio(loaded([data], None)) if "(made)" not in name]
    assert Counter(name.split("/")[0] for name in names) == {"yes": 12, "silence": 1}
    assert "Skipped 2 unreadable files" in caplog.text
    assert "s0_nohash_1.wav (all its samples are zero)" in caplog.text
    for take in 3, 4:
        studio.wav(f"data/yes/s0_nohash_{take}.wav", np.zeros(1000 + take, np.int16))
    with pytest.raises(InputError, match="4 of 16 files of 'yes' cannot be read"):
        loaded([data], None)


def test_pickles_are_small_and_say_when_their_cache_is_gone(studio, own_cache):
    talk, hum = studio.wav("talk.wav"), studio.wav("hum.wav")
    dataset = loaded([studio.words("data", "yes", "no", takes=2)], None, talk, hum)

    def everything(dataset):
        long = [*dataset.speech("train"), *dataset.speech("validation"), *dataset.noise()]
        return audio(dataset, SPLITS[:2]), [pcm.tobytes() for pcm in long]

    expected = everything(dataset)
    light = pickle.dumps(dataset)
    assert len(light) < 12_800  # one clip
    assert everything(pickle.loads(light)) == expected
    shutil.rmtree(own_cache)
    with pytest.raises(JobError, match="removed from the cache"):
        pickle.loads(light).noise()


def test_the_cache_serves_a_moved_folder_and_notices_a_changed_file(studio, own_cache):
    data = studio.words("data", "yes", "no", "cat")
    loaded([data], ["yes", "no"])
    first = packs_in(own_cache)
    data = data.rename(studio.root / "moved")
    loaded([data], ["no"])
    assert packs_in(own_cache) == first
    before = (data / "yes/s0_nohash_0.wav").stat()
    path = studio.wav("moved/yes/s0_nohash_0.wav", studio.word("again"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    now = dict(audio(loaded([data], ["yes", "no"])))
    assert now["yes/s0_nohash_0.wav"] == studio.word("again").tobytes()


def test_a_file_that_changes_after_the_scan_is_not_cached(studio):
    data = studio.words("data", "yes")
    catalogue = scan([data], None)
    studio.wav("data/yes/s0_nohash_0.wav", studio.word("again"))
    with pytest.raises(InputError, match=r"s0_nohash_0\.wav changed"):
        load(catalogue, [16_000])


@pytest.mark.parametrize("pattern", ["*.pcm", "*.json"])
def test_a_torn_cache_is_made_again(studio, own_cache, pattern):
    data = studio.words("data", "yes")
    expected = audio(loaded([data], None))
    for path in own_cache.glob(pattern):
        os.truncate(path, 10)
    assert audio(loaded([data], None)) == expected


def test_the_cache_drops_the_longest_unused_but_nothing_in_use(studio, own_cache, monkeypatch):
    sets = {}
    for day, name in enumerate(["old", "newer", "present"]):
        loaded([studio.words(name, "yes", "cat")], ["yes"])
        sets[name] = packs_in(own_cache).keys() - set().union(*sets.values())
        for pack in sets[name]:
            os.utime(own_cache / pack, (day * 86_400, day * 86_400))
    total = sum(path.stat().st_size for path in own_cache.iterdir())
    monkeypatch.setattr(packs, "MAX_BYTES", total - 24 * 12_800)
    loaded([studio.root / "present"], ["yes"])
    assert packs_in(own_cache).keys() == sets["newer"] | sets["present"]
    monkeypatch.setattr(packs, "MAX_BYTES", 0)
    loaded([studio.root / "present"], ["yes"])
    assert packs_in(own_cache).keys() == sets["present"]


def test_a_cache_that_cannot_be_written_says_what_to_do(studio, monkeypatch):
    monkeypatch.setenv("KWSNAS_CACHE", str(studio.wav("a file")))
    with pytest.raises(JobError, match="KWSNAS_CACHE"):
        loaded([studio.words("data", "yes")], None)


def test_two_processes_with_workers_fill_one_cache(studio, own_cache):
    sounds = {f"yes/{n}.wav": studio.word(n, seconds=6) for n in range(30)}
    for name, pcm in sounds.items():
        studio.wav(f"data/{name}", pcm)
    script = studio.place("unguarded.py")
    script.write_text(
        "from pathlib import Path\nfrom kwsnas.data import load, scan\n"
        "print(len(load(scan([Path('data')], None), [16000])[16000].clips('train')))"
    )
    command = [sys.executable, script]
    runs = [subprocess.Popen(command, cwd=studio.root, stdout=subprocess.PIPE) for _ in range(2)]
    answers = [int(run.communicate()[0]) for run in runs]
    made = packs_in(own_cache)
    dataset = loaded([studio.root / "data"], None)
    assert packs_in(own_cache) == made
    assert answers == [len(dataset.clips("train"))] * 2
    assert {name: pcm.tobytes() for name, pcm in sounds.items()}.items() <= set(audio(dataset))
