from dataclasses import replace
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from kwsnas.data import scan
from kwsnas.data.catalogue import Catalogue, Findings, Recording, stable_hash
from kwsnas.data.kept_splits import with_kept_splits
from kwsnas.data.provenance import Provenance
from kwsnas.data.splits import split_clips, split_speech
from kwsnas.export.scoring import _unheard

FOLDER, WAKES = Path("words"), Path("false wakes")


def file(name, speaker="", folder=FOLDER):
    return Recording(folder, name, 1, "yes", "yes", speaker, stable_hash(name))


def catalogue(clips=(), speech=()):
    clips = split_clips([replace(c) for c in clips], ["yes"], {FOLDER: set(), WAKES: set()}, [])
    speech = tuple(split_speech(speech))
    return Catalogue(("yes",), tuple(clips), speech, (), 16000, False, "", (), Findings())


def takes(speakers, count=2, name=str):
    return [file(f"yes/{s}/{n}.wav", name(s)) for s in speakers for n in range(count)]


def places(files):
    return {(each.name, each.portion): each.split for each in files}


@given(st.sets(st.integers(0, 99), min_size=3, max_size=8), st.sets(st.integers(100, 199)))
def test_with_more_speakers_and_new_names_nobody_moves(first, more):
    old = catalogue(takes(first))
    now = catalogue(takes(first, 3, lambda s: f"renamed {s}") + takes(more))
    kept = with_kept_splits(now, Provenance.of(old))
    assert places(kept.clips).items() >= places(old.clips).items()
    assert len({(c.speaker, c.split) for c in kept.clips}) == len(first) + len(more)
    assert (kept.fingerprint == now.fingerprint) == (places(kept.clips) == places(now.clips))


def test_a_speaker_keeps_their_split_with_none_of_their_old_files():
    old = catalogue(takes(range(3)))
    again = [file(f"yes/{s}/later.wav", str(s)) for s in range(30)]
    kept = with_kept_splits(catalogue(again), Provenance.of(old))
    assert {(c.speaker, c.split) for c in kept.clips} >= {(c.speaker, c.split) for c in old.clips}


def test_speech_that_was_split_by_time_stays_so_among_more_files_and_the_reverse():
    few, many = (catalogue(speech=[file(f"{n}.wav") for n in range(count)]) for count in (1, 9))
    grown = with_kept_splits(many, Provenance.of(few))
    assert places(grown.speech).items() >= places(few.speech).items()
    assert len(grown.speech) == 8 + 3
    shrunk = with_kept_splits(few, Provenance.of(many))
    assert places(shrunk.speech).items() <= places(many.speech).items()
    assert len(shrunk.speech) == 1


def test_false_wakes_all_train():
    wakes = [file(f"false-wake/{n}/0.wav", f"wake {n}", WAKES) for n in range(30)]
    old = catalogue(takes(range(5)))
    kept = with_kept_splits(catalogue(takes(range(5)) + wakes), Provenance.of(old), WAKES)
    assert {c.split for c in kept.clips if c.folder == WAKES} == {"train"}


def test_speakers_who_stay_split_by_file_are_named():
    old = catalogue(takes(range(2), 12))
    kept = with_kept_splits(catalogue(takes(range(10), 12)), Provenance.of(old))
    assert len({clip.split for clip in kept.clips if clip.speaker == "0"}) > 1
    assert "may flatter" in kept.notes[-1]


def test_made_up_voices_are_scored_no_longer_once_there_are_real_ones(studio):
    made_up, real = (studio.words(name, "yes", "no") for name in ("made up", "real"))
    (made_up / "SYNTHETIC.txt").touch()
    earlier = Provenance.of(scan([made_up], None))
    assert with_kept_splits(scan([made_up], None), earlier).synthetic
    assert not with_kept_splits(scan([made_up, real], None), earlier).synthetic


def test_evaluate_scores_no_part_of_speech_that_trained_whole(caplog):
    searched = catalogue(speech=[file(f"{n}.wav") for n in range(9)])
    name = next(each.name for each in searched.speech if each.split == "train")
    scored = _unheard(catalogue(speech=[file(name)]), Provenance.of(searched), "test")
    assert [each.split for each in scored.speech] == ["train"]
    assert "Leaving out 1 files" in caplog.text
