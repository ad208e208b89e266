"""Decoded audio at one sample rate, mapped from the cache."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from kwsnas.data.audio import Pcm
from kwsnas.data.catalogue import Findings, Split, stable_hash
from kwsnas.data.files import plain
from kwsnas.errors import JobError


class Store:
    """The samples of many recordings, in a file. It pickles as its path."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __reduce__(self) -> tuple[type["Store"], tuple[Path]]:
        return Store, (self.path,)

    @cached_property
    def samples(self) -> Pcm:
        try:
            os.utime(self.path)  # tells the cache that it is still in use
            return np.asarray(np.memmap(self.path, np.int16, mode="r"))
        except FileNotFoundError as error:
            raise JobError(
                f"{self.path} was removed from the cache. Run the command again."
            ) from error


class Excerpt(NamedTuple):
    store: Store
    start: int
    stop: int

    @property
    def pcm(self) -> Pcm:
        return self.store.samples[self.start : self.stop]


class Clip(NamedTuple):
    excerpt: Excerpt
    label: int
    span: tuple[int, int]
    word: str
    speaker: str
    name: str
    synthetic: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class Clips:
    """Labelled clips, as arrays with a row for each."""

    labels: NDArray[np.int64]  # indices into Dataset.labels
    spans: NDArray[np.int64]  # first and last sample of the word; all of a clip with no word
    words: NDArray[np.object_]
    speakers: NDArray[np.object_]  # empty where unknown
    names: NDArray[np.object_]
    synthetic: NDArray[np.bool_]
    _stores: tuple[Store, ...]
    _places: NDArray[np.int64]  # store, start, stop

    @classmethod
    def of(cls, clips: Sequence[Clip]) -> Self:
        stores = tuple(dict.fromkeys(clip.excerpt.store for clip in clips))
        places = [(stores.index(store), start, stop) for (store, start, stop), *_ in clips]
        return cls(
            np.array([clip.label for clip in clips], np.int64),
            np.array([clip.span for clip in clips], np.int64).reshape(-1, 2),
            np.array([clip.word for clip in clips], object),
            np.array([clip.speaker for clip in clips], object),
            np.array([clip.name for clip in clips], object),
            np.array([clip.synthetic for clip in clips], bool),
            stores,
            np.array(places, np.int64).reshape(-1, 3),
        )

    def __len__(self) -> int:
        return len(self.labels)

    def pcm(self, index: int) -> Pcm:
        """A read-only view of the clip's samples."""
        store, start, stop = self._places[index].tolist()
        samples: Pcm = self._stores[store].samples[start:stop]
        return samples

    def subset(self, which: ArrayLike) -> Self:
        """The clips that a mask, or a list of indices, picks."""
        picked = np.asarray(which)
        rows = picked if picked.size else np.zeros(0, np.int64)
        return replace(self, **{name: column[rows] for name, column in self._columns().items()})

    def joined(self, other: Self) -> Self:
        stores = tuple(dict.fromkeys(self._stores + other._stores))
        places = other._places.copy()
        places[:, 0] = np.array([stores.index(store) for store in other._stores])[places[:, 0]]
        theirs = other._columns() | {"_places": places}
        both: dict[str, Any] = {
            name: np.concatenate([own, theirs[name]]) for name, own in self._columns().items()
        }
        return replace(self, _stores=stores, **both)

    def _columns(self) -> dict[str, Any]:
        return {name: column for name, column in vars(self).items() if name != "_stores"}

    def moved(self, move: Callable[[Store], Store]) -> Self:
        return replace(self, _stores=tuple(map(move, self._stores)))

    def excerpts(self) -> list[Excerpt]:
        places = self._places.tolist()
        return [Excerpt(self._stores[store], start, stop) for store, start, stop in places]


class Part(NamedTuple):
    """One split."""

    clips: Clips
    others: Clips
    speech: list[Excerpt]


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """It pickles without its audio, which each process on this machine maps for itself."""

    labels: tuple[str, ...]
    rate_hz: int
    fingerprint: str  # the catalogue's, whatever the rate
    _parts: Mapping[Split, Part]
    _noise: list[Excerpt]
    findings: Findings = field(default_factory=Findings)  # of decoding

    def clips(self, split: Split) -> Clips:
        """All recorded clips for training; for the other splits, the clips that are scored."""
        return self._part(split).clips

    def others(self, split: Split) -> Clips:
        """Every real clip that is not a keyword, scored or not."""
        return self._part(split).others

    def speech(self, split: Split) -> list[Pcm]:
        """Long audio without keywords."""
        return [excerpt.pcm for excerpt in self._part(split).speech]

    def noise(self) -> list[Pcm]:
        """Background noise for training."""
        return [excerpt.pcm for excerpt in self._noise]

    def holding_out(self, speakers: Collection[str]) -> Self:
        """A fold: these speakers' keywords validate, and everybody else's train.

        The test split and the validation negatives stay as they are.
        """
        train, validation = self._part("train"), self._part("validation")
        is_keyword = validation.clips.labels < len(self.labels) - 2
        pool = train.clips.joined(validation.clips.subset(is_keyword))
        held = _among(pool.speakers, speakers)
        spoken = pool.labels < len(self.labels) - 2
        if not validation.clips.synthetic.any():
            spoken &= ~pool.synthetic
        if not (held & spoken).any():
            raise ValueError(f"None of {sorted(speakers)} says a keyword outside the test split.")
        others = train.others.subset(~_among(train.others.speakers, speakers))
        scored = pool.subset(held & spoken).joined(validation.clips.subset(~is_keyword))
        parts: dict[Split, Part] = {
            "train": Part(pool.subset(~held), others, train.speech),
            "validation": Part(scored, validation.others, validation.speech),
        }
        return self._changed(parts, "holding out", sorted(set(speakers)))

    def without_words(self, words: Collection[str]) -> Self:
        """Training never hears these words. The other splits keep them."""
        keys = {plain(word) for word in words}
        train = self._part("train")
        gone = {word for word in set(train.clips.words) if plain(word) in keys}
        clips, others = (
            own.subset(~_among(own.words, gone)) for own in (train.clips, train.others)
        )
        return self._changed({"train": Part(clips, others, train.speech)}, "without", sorted(keys))

    def for_trials(self) -> Self:
        """Without the test split, and without the findings, which name this machine's files."""
        parts: dict[Split, Part] = {s: part for s, part in self._parts.items() if s != "test"}
        return replace(self, _parts=parts, findings=Findings())

    def excerpts(self) -> list[Excerpt]:
        """All of its audio. They may overlap."""
        found = list(self._noise)
        for part in self._parts.values():
            found += [*part.clips.excerpts(), *part.others.excerpts(), *part.speech]
        return found

    def moved(self, move: Callable[[Store], Store]) -> Self:
        """The same audio, read from other stores."""
        once = cache(move)

        def moved(excerpts: list[Excerpt]) -> list[Excerpt]:
            return [excerpt._replace(store=once(excerpt.store)) for excerpt in excerpts]

        parts: dict[Split, Part] = {
            split: Part(part.clips.moved(once), part.others.moved(once), moved(part.speech))
            for split, part in self._parts.items()
        }
        return replace(self, _parts=parts, _noise=moved(self._noise))

    def _changed(self, parts: Mapping[Split, Part], *change: object) -> Self:
        fingerprint = stable_hash(self.fingerprint, *change)
        return replace(self, fingerprint=fingerprint, _parts={**self._parts, **parts})

    def _part(self, split: Split) -> Part:
        if split not in self._parts:
            raise ValueError(f"The {split} split was not loaded.")
        return self._parts[split]


def _among(names: NDArray[np.object_], chosen: Collection[str]) -> NDArray[np.bool_]:
    wanted = set(chosen)
    return np.array([name in wanted for name in names], bool)
