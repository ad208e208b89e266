"""Training audio as a device hears it: one sound after another, in a room, at any level."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwsnas.data import augment
from kwsnas.data.audio import Pcm, Samples
from kwsnas.data.dataset import Dataset
from kwsnas.data.sounds import Sound, Sounds

SLOTS = 8
"""Sounds in a stream, each in a slot of the same length."""

_AFTER_WORD_SECONDS = (0.25, 0.42)
_SLOT_SECONDS = (1.2, 3.2)
# Voices are varied more, the fewer recordings there are.
_FEW_AND_MANY_CLIPS = (40, 1000)
_SPEED_SPREAD = (0.35, 0.15)
_PACE_SPREAD = 0.25
_COLOUR_DB = 9
_REVERBERANT_SHARE = 0.2
_NOISY_SHARE = 0.7
_SNR_DB = (5, 35)
_NEAR_MISS_SHARE = 0.15
_SPEECH_SHARE = 0.3
_BABBLE_SHARE = 0.1
_SCRAP_SHARE = 0.05
# The RMS of a word. Recordings made with a phone lie near the usual level.
_USUAL_DBFS, _LOUDEST_DBFS = -24.0, -10.0
_BELOW_BOARD_DB = 12
_GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread evenly, however many are taken


class Stream(NamedTuple):
    pcm: Pcm
    labels: NDArray[np.int64]
    word_starts: NDArray[np.int64]
    word_ends: NDArray[np.int64]
    """For each slot, in samples from the start of the stream."""
    is_talk: NDArray[np.bool_]


def longest_keyword_seconds(dataset: Dataset) -> float:
    """How long the longest keyword lasts when spoken slowly."""
    clips = dataset.clips("train")
    lengths = np.diff(clips.spans, axis=1)[:, 0] / dataset.rate_hz
    keywords = range(len(dataset.labels) - 2)
    return 1.25 * max(
        float(np.quantile(lengths[clips.labels == label], 0.75)) for label in keywords
    )


def slot_samples(dataset: Dataset) -> int:
    seconds = np.clip(round(longest_keyword_seconds(dataset) + 0.35, 1), *_SLOT_SECONDS)
    return round(float(seconds) * dataset.rate_hz)


def quietest_dbfs(board_dbfs: float) -> float:
    """The level of the faintest words that a network is trained on."""
    return min(board_dbfs, _USUAL_DBFS) - _BELOW_BOARD_DB


def streams(dataset: Dataset, board_dbfs: float, seed: int) -> Iterator[Stream]:
    """Endless, and the same for the same seed. `board_dbfs` is speech as the board hears it."""
    random = np.random.default_rng(seed)
    sounds, length = Sounds(dataset, "train", random), slot_samples(dataset)
    room, scarcity = _Room(dataset, board_dbfs, random), scarcity_of(dataset)
    kinds, shares = zip(*_mix(sounds, length, seed * _GOLDEN_RATIO % 1), strict=True)
    while True:
        voice = np.zeros((SLOTS, length), np.float32)
        drawn = [kinds[i]() for i in random.choice(len(kinds), SLOTS, p=shares / np.sum(shares))]
        spans = [
            _place(
                _varied(sound, scarcity, dataset.rate_hz, random),
                sounds.unknown,
                slot,
                dataset.rate_hz,
                random,
            )
            for sound, slot in zip(drawn, voice, strict=True)
        ]
        starts, ends = np.transpose(spans) + length * np.arange(SLOTS)
        labels = np.array([sound.label for sound in drawn])
        is_talk = np.array([sound.is_talk for sound in drawn])
        yield Stream(room.heard(voice.reshape(-1)), labels, starts, ends, is_talk)


def _mix(sounds: Sounds, length: int, phase: float) -> list[tuple[Callable[[], Sound], float]]:
    """Each kind of sound, with its weight."""
    return [
        (sounds.in_turn(keywords=True, phase=phase), min(0.25 + 0.05 * sounds.unknown, 0.65)),
        (sounds.in_turn(keywords=False, phase=phase), 0.2 * sounds.has_other_words),
        # Several keywords are near misses for each other already.
        (sounds.near_miss, _NEAR_MISS_SHARE / sounds.unknown),
        (lambda: sounds.talk(length), _SPEECH_SHARE if sounds.has_speech else _BABBLE_SHARE),
        (sounds.scrap_of_talk, _SCRAP_SHARE * sounds.has_speech),
        (sounds.clatter, 0.025),
        (lambda: Sound(np.zeros(0, np.float32), sounds.silence, 0, 0), 0.04),
    ]


def scarcity_of(dataset: Dataset) -> float:
    """From 0, where each keyword has many real recordings, to 1, where one has few."""
    clips = dataset.clips("train")
    real = clips.labels if clips.synthetic.all() else clips.labels[~clips.synthetic]
    fewest = np.bincount(real, minlength=len(dataset.labels))[:-2].min()
    return float(np.interp(np.log(max(fewest, 1)), np.log(_FEW_AND_MANY_CLIPS), (1, 0)))


def _varied(sound: Sound, scarcity: float, rate_hz: int, random: np.random.Generator) -> Sound:
    """As someone else might say it. All sounds get this, so no trace of it tells the label."""
    if not len(sound.samples):
        return sound
    spread = np.interp(scarcity, (0, 1), _SPEED_SPREAD[::-1])
    speed = np.exp(random.uniform(-spread, spread))
    samples, span = (
        augment.at_speed(sound.samples, speed),
        np.array([sound.start, sound.end]) / speed,
    )
    if random.random() < 0.7 * scarcity:
        samples, places = augment.retimed(samples, rate_hz, _PACE_SPREAD, random)
        span = np.interp(span, places, np.linspace(0, len(samples), len(places), endpoint=False))
    if random.random() < 0.8 * scarcity:
        samples = augment.recoloured(samples, _COLOUR_DB, random)
    return sound._replace(samples=samples, start=int(span[0]), end=int(span[1]))


def _place(
    sound: Sound, keywords: int, slot: Samples, rate_hz: int, random: np.random.Generator
) -> tuple[int, int]:
    """Writes the sound into the slot, with its word at an RMS near 1. Returns where the word is."""
    end = len(slot) - int(random.uniform(*_AFTER_WORD_SECONDS) * rate_hz)
    if not len(sound.samples):
        return end, end
    room = len(slot) - int(_AFTER_WORD_SECONDS[0] * rate_hz)
    if sound.label < keywords and sound.end - sound.start > room:
        # Cut short, a keyword would teach the network to fire on a part of it.
        speed = (sound.end - sound.start) / room
        start, last = int(sound.start / speed), int(sound.end / speed)
        sound = Sound(augment.at_speed(sound.samples, speed), sound.label, start, last)
    gain = augment.amplitude(random.uniform(-5, 5)) / max(augment.rms(sound.word), 1)
    samples, length = sound.samples * np.float32(gain), sound.end - sound.start
    end = min(max(end, length), len(slot))
    shift = end - sound.end
    placed = samples[max(-shift, 0) : len(slot) - shift]
    slot[max(shift, 0) :][: len(placed)] = placed
    return max(end - length, 0), end


class _Room:
    def __init__(self, dataset: Dataset, board_dbfs: float, random: np.random.Generator) -> None:
        self._rate_hz, self._random = dataset.rate_hz, random
        self._noises, self._speech = dataset.noise(), dataset.speech("train")
        self._quietest_dbfs = quietest_dbfs(board_dbfs)

    def heard(self, voice: Samples) -> Pcm:
        random = self._random
        if random.random() < _REVERBERANT_SHARE:
            voice = augment.reverberant(voice, self._rate_hz, random)
        if random.random() < 0.5:
            voice = augment.tilted(voice, random)
        if random.random() < _NOISY_SHARE:
            noise = augment.background(self._noises, self._speech, len(voice), random)
            voice += augment.amplitude(-random.uniform(*_SNR_DB)) * noise
        level = random.triangular(self._quietest_dbfs, _USUAL_DBFS, _LOUDEST_DBFS)
        voice *= augment.FULL_SCALE * augment.amplitude(level)
        floor = min(random.uniform(-100, -65), level - 25)
        voice += augment.FULL_SCALE * augment.amplitude(floor) * augment.hiss(len(voice), random)
        return augment.quantized(voice)
