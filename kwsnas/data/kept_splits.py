"""Puts recordings back into the splits that they had in an earlier training."""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kwsnas.data.catalogue import SPLITS, Catalogue, Recording, Split, stable_hash
from kwsnas.data.files import some
from kwsnas.data.provenance import Provenance
from kwsnas.data.splits import split_speech
from kwsnas.data.synthetic import is_aside


def with_kept_splits(
    catalogue: Catalogue, earlier: Provenance, training_only: Path | None = None
) -> Catalogue:
    """New clips follow their speaker, and those in the folder `training_only` all train."""
    homes = _homes(catalogue.clips, earlier)
    clips = tuple(
        replace(clip, split="train" if clip.folder == training_only or is_aside(clip) else home)
        for clip, home in zip(catalogue.clips, homes, strict=True)
    )
    speech = tuple(_speech(catalogue.speech, earlier))
    before, after = _places(catalogue.clips + catalogue.speech), _places(clips + speech)
    if after == before:
        return catalogue
    fingerprint, notes = stable_hash(catalogue.fingerprint, after), copy.copy(catalogue.findings)
    places = Counter(name for name, _ in {(c.speaker, c.split) for c in clips if c.speaker})
    if spread := sorted(name for name, count in places.items() if count > 1):
        notes.append(
            f"The clips of {some(spread)} stay split by file, as in the earlier training. So they "
            "are both trained and tested on, and the figures may flatter."
        )
    return replace(catalogue, clips=clips, speech=speech, fingerprint=fingerprint, findings=notes)


def _homes(clips: Sequence[Recording], earlier: Provenance) -> list[Split]:
    of_files: dict[str, Split] = {}
    of_speakers: dict[str, Split] = {}
    # A speaker whom several splits have heard stays in the first, where that flatters no score.
    for split in reversed(SPLITS):
        of_files |= {clip.digest: split for clip in earlier.files_in(clips, split)}
        # By their files too, so that a speaker is known under a new name.
        of_speakers |= {c.speaker: split for c in earlier.heard(clips, [split]) if c.speaker}
    return [of_files.get(c.digest) or of_speakers.get(c.speaker, c.split) for c in clips]


def _speech(files: Sequence[Recording], earlier: Provenance) -> Iterator[Recording]:
    known = {split: {f.digest for f in earlier.files_in(files, split)} for split in SPLITS}
    for file in files:
        homes = [split for split in SPLITS if file.digest in known[split]]
        if not homes:
            yield file
        elif file.portion[0] == 0:
            whole = replace(file, split=homes[0], portion=(0, 1), listed=len(homes) == 1)
            yield from split_speech([whole])  # by time, if it was in several


def _places(files: Sequence[Recording]) -> list[tuple[str, Split]]:
    return sorted((file.digest, file.split) for file in files)
