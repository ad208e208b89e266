"""The things a spotter must tell apart: keywords, other words, talk, and made near-misses."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import cycle
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kwsnas.data import augment
from kwsnas.data.audio import Samples
from kwsnas.data.catalogue import Split
from kwsnas.data.dataset import Dataset

_MARGIN_SECONDS = 0.9
_FADE_SECONDS = 0.01
_SYLLABLE_SECONDS = (0.1, 0.35)
_BABBLE_EDGE_SECONDS = 0.2
_BABBLE_RMS = 1500


class Sound(NamedTuple):
    samples: Samples
    label: int
    start: int
    end: int
    """Of the word within the samples."""
    is_talk: bool = False

    @property
    def word(self) -> Samples:
        return self.samples[self.start : self.end]


class Sounds:
    """Draws from one split. Every clip of a word is drawn before any is drawn again."""

    def __init__(self, dataset: Dataset, split: Split, random: np.random.Generator) -> None:
        self._clips, self._random, self._rate_hz = dataset.clips(split), random, dataset.rate_hz
        self.unknown, self.silence = len(dataset.labels) - 2, len(dataset.labels) - 1
        self._speech = dataset.speech(split)
        self._speech_ends = np.cumsum([len(recording) for recording in self._speech])
        labels = self._clips.labels
        self.has_other_words = bool((labels == self.unknown).any())
        self.has_speech = bool(self._speech)
        self._keywords = self._draws(np.flatnonzero(labels < self.unknown), self._shuffled)
        self._others = self._draws(np.flatnonzero(labels == self.unknown), self._shuffled)

    def in_turn(self, keywords: bool, phase: float) -> Callable[[], Sound]:
        """Keywords, or other words. Each word's clips come in one order, begun at this phase.

        So draws with evenly spread phases hear every clip between them before any repeats.
        """

        def from_phase(indices: NDArray[np.intp]) -> Iterator[int]:
            order = np.random.default_rng(0).permutation(indices)
            return cycle(np.roll(order, -int(phase * len(order))).tolist())

        labels = self._clips.labels
        chosen = labels < self.unknown if keywords else labels == self.unknown
        draws = self._draws(np.flatnonzero(chosen), from_phase)
        return lambda: self._clip(next(draws))

    def keyword(self) -> Sound:
        return self._clip(next(self._keywords))

    def other_word(self) -> Sound:
        return self._clip(next(self._others))

    def near_miss(self) -> Sound:
        """A keyword backwards, half of one, that half twice, or a half joined to other speech."""
        word, kind = self.keyword().word, self._random.random()
        # Most of a short word is still that word; most of a phrase is not.
        most = np.interp(len(word) / self._rate_hz, (0.6, 1.2), (0.5, 0.65))
        cut = int(len(word) * self._random.uniform(0.3, most))
        first_half = self._random.random() < 0.5
        half = word[:cut] if first_half else word[len(word) - cut :]
        if kind < 0.15:
            pieces = [word[::-1]]
        elif kind < 0.35:
            pieces = [half]
        elif kind < 0.5 or not (self.has_other_words or self.has_speech):
            pieces = [half, half]
        else:
            other = self._as_loud(self._foreign_scrap(len(word) - cut, not first_half), word)
            pieces = [half, other] if first_half else [other, half]
        return self._made(pieces)

    def scrap_of_talk(self) -> Sound:
        """As long as a keyword: a stand-in for the words that nobody recorded."""
        word = self.keyword().word
        return self._made([self.talk(int(len(word) * self._random.uniform(0.6, 1.3)) + 1).samples])

    def clatter(self) -> Sound:
        samples = augment.clatter(self._rate_hz, self._random)
        return Sound(samples, self.unknown, 0, len(samples))

    def talk(self, length: int) -> Sound:
        """Continuous speech: the user's if there is any, else scraps of words run together."""
        if self.has_speech:
            place = self._random.integers(self._speech_ends[-1])
            recording = self._speech[np.searchsorted(self._speech_ends, place, side="right")]
            samples = augment.excerpt(recording, length, self._random)
        else:
            samples = self._babble(length)
        return Sound(samples, self.unknown, 0, length, is_talk=True)

    def _foreign_scrap(self, length: int, from_start: bool) -> Samples:
        if self.has_speech and not (self.has_other_words and self._random.random() < 0.5):
            return self.talk(length).samples
        word = self.other_word().word
        return word[: len(word) // 2 + 1] if from_start else word[len(word) // 2 :]

    def _made(self, pieces: list[Samples]) -> Sound:
        joined = np.concatenate([self._faded(piece) for piece in pieces])
        return Sound(joined, self.unknown, 0, len(joined))

    def _babble(self, length: int) -> Samples:
        """Syllables at the pace of talk, each running into the next.

        Talk is full of sounds like the keywords, so here they come too, hemmed in on both sides
        as no command ever is. At the ends of the babble they would pass for the real thing.
        """
        babble, edge = np.zeros(length, np.float32), int(_BABBLE_EDGE_SECONDS * self._rate_hz)
        start, overlap = 0, int(2 * _FADE_SECONDS * self._rate_hz)
        while start < length:
            other = self.has_other_words and self._random.random() < 0.4
            word = (self.other_word() if other else self.keyword()).word
            size = int(self._random.uniform(*_SYLLABLE_SECONDS) * self._rate_hz)
            if not other and not edge <= start <= length - edge - size:
                word = word[::-1]
            scrap = self._faded(augment.excerpt(word, min(size, len(word)), self._random))
            gain = _BABBLE_RMS * augment.amplitude(self._random.uniform(-4, 4))
            place = babble[start : start + len(scrap)]
            place += scrap[: len(place)] * np.float32(gain / max(augment.rms(word), 1))
            start += max(len(scrap) - overlap, 1)
        return babble

    def _clip(self, index: int) -> Sound:
        start, end = self._clips.spans[index].tolist()
        margin = int(_MARGIN_SECONDS * self._rate_hz)
        first = max(start - margin, 0)
        samples = self._clips.pcm(index)[first : end + margin].astype(np.float32)
        return Sound(samples, int(self._clips.labels[index]), start - first, end + 1 - first)

    def _draws(
        self, indices: NDArray[np.intp], ordered: Callable[[NDArray[np.intp]], Iterator[int]]
    ) -> Iterator[int]:
        """A word comes up as the root of its count, so that rare ones are heard too.

        Its synthetic clips, however many, come up as often as its real ones.
        """
        words, synthetic = self._clips.words[indices], self._clips.synthetic[indices]
        shuffles: list[Iterator[int]] = []
        weights = []
        for word, count in Counter(words.tolist()).items():
            kinds = [
                own
                for made in (False, True)
                if len(own := indices[(words == word) & (synthetic == made)])
            ]
            shuffles += map(ordered, kinds)
            weights += [np.sqrt(count) / len(kinds)] * len(kinds)
        while True:
            for group in self._random.choice(len(weights), 256, p=weights / np.sum(weights)):
                yield next(shuffles[group])

    def _shuffled(self, indices: NDArray[np.intp]) -> Iterator[int]:
        while True:
            yield from self._random.permutation(indices).tolist()

    def _faded(self, piece: Samples) -> Samples:
        """A click at the cut would give a made sound away."""
        ramp = np.arange(len(piece), dtype=np.float32) / np.float32(_FADE_SECONDS * self._rate_hz)
        faded: Samples = piece * np.minimum(np.minimum(ramp, ramp[::-1]), 1)
        return faded

    @staticmethod
    def _as_loud(sound: Samples, model: Samples) -> Samples:
        return sound * np.float32(augment.rms(model) / max(augment.rms(sound), 1))
