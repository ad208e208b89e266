"""A phrase of two real words with a CTC head, from recordings to the exported C."""

import wave

import numpy as np

from kwsnas.data import load, scan
from kwsnas.export.folder import Export
from kwsnas.graph.detector import HALF_SCORE
from tests.commands import kwsnas, kwsnas_json

RATE_HZ, SPEAKERS, HELD_OUT = 8000, 360, 60
DESIGN = """
front_end: {sample_rate_hz: 8000, window_ms: 32, hop_ms: 20, bands: 20, high_pass: true}
network:
  family: fsmn
  convolutions: [{channels: 32}]
  blocks: [{channels: 32, projection: 24, taps: 6}, {channels: 32, projection: 24, taps: 6}]
ctc: {spellings: {happy cat: ha ppy cat}}
"""


def words_by_speaker(real_speech, folder):
    """One "happy", "cat" and "bed" of each, cut to the word."""
    takes = [
        {
            path.name.split("_")[0]: path
            for path in sorted((real_speech / "speech_commands" / word).iterdir())
        }
        for word in ("happy", "cat", "bed")
    ]
    for speaker in sorted(set.intersection(*map(set, takes)))[:SPEAKERS]:
        for path in (each[speaker] for each in takes):
            (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
            (folder / path.parent.name / path.name).symlink_to(path)
    splits, found = ["train", "validation", "test"], {}
    dataset = load(scan([folder], ["happy"]), [RATE_HZ], splits)[RATE_HZ]
    for clips in map(dataset.clips, splits):
        for index, (start, end) in enumerate(clips.spans):
            found.setdefault(clips.speakers[index], {})[clips.words[index]] = clips.pcm(index)[
                start:end
            ]
    return {speaker: words for speaker, words in sorted(found.items()) if len(words) == 3}


def said(words, text):
    pause = np.random.default_rng(0).integers(-8, 8, RATE_HZ // 2, np.int16)
    return np.concatenate([pause, *(words[each] for each in text.split()), pause])


def test_a_phrase_fires_but_neither_its_words_alone_nor_reversed(real_speech, tmp_path):
    speakers = [*words_by_speaker(real_speech, tmp_path / "words").items()]
    for text in ("happy cat", "happy", "cat", "bed"):
        (folder := tmp_path / "data" / text).mkdir(parents=True)
        for speaker, words in speakers[HELD_OUT:]:
            with wave.open(str(folder / f"{speaker}_nohash_0.wav"), "wb") as file:
                file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
                file.writeframes(said(words, text).tobytes())
    (tmp_path / "design.yaml").write_text(DESIGN)
    options = ["--data", "data", "--keywords", "happy cat", "--target", "stm32l072"]
    kwsnas("train", "design.yaml", *options, "--out", "study", cwd=tmp_path)
    kwsnas("export", "study", "--out", "fw", cwd=tmp_path)
    assert kwsnas_json("verify", tmp_path / "fw")["bit_exact"]

    spotter = Export(tmp_path / "fw").spotter()

    def heard(text):
        """How many unheard speakers fire it, and how many would at the lowest threshold."""
        found = []
        for _, words in speakers[:HELD_OUT]:
            spotter.reset()
            scores, events = spotter.push(said(words, text))
            found.append([len(events), scores[:, 0].max() >= HALF_SCORE])
        return np.sum(found, axis=0).tolist()

    counts = {text: heard(text) for text in ("happy cat", "cat happy", "happy", "cat")}
    fired, likely = counts.pop("happy cat")
    assert fired >= HELD_OUT / 2  # without --speech, thresholds are high
    assert likely >= 0.85 * HELD_OUT
    assert all(fired == 0 and likely <= 1 for fired, likely in counts.values()), counts
