"""Runs an export's own C on recordings."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np

from kwsnas import progress
from kwsnas.data import Catalogue, Pcm, Split, load, read_folder, scan
from kwsnas.data.catalogue import Recording
from kwsnas.data.kept_splits import with_kept_splits
from kwsnas.data.provenance import Provenance
from kwsnas.device.spotter import Spotter
from kwsnas.errors import InputError
from kwsnas.evaluate.conditions import board_level_dbfs, in_noise
from kwsnas.evaluate.quality import Heard, Quality
from kwsnas.evaluate.robustness import Robustness, made_noise, robustness
from kwsnas.export.folder import Export
from kwsnas.graph.detector import Event

_CLOSING_SILENCE_SECONDS = 0.5
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Evaluation:
    quality: Quality
    robustness: list[Robustness]
    audio: str
    noise: str
    """What was heard, and which noise the robustness table used, in words."""
    synthetic: bool


def evaluate(
    export: Export,
    data: Sequence[Path],
    split: Split | Literal["all"],
    speech: Path | None = None,
    noise: Path | None = None,
    snr_db: float = 10,
) -> Evaluation:
    labels, rate = export.manifest.data.labels, export.graph.front_end.sample_rate_hz
    catalogue = scan(data, labels[:-2], speech, partial=True)
    for note in catalogue.notes:
        _log.info("%s", note)
    noises = read_folder(noise, rate) if noise else made_noise((), (), rate)
    audio = "all clips" if split == "all" else f"the {split} split"
    catalogue = _unheard(catalogue, export.manifest.data.provenance, split)
    split = "test" if split == "all" else split
    dataset = load(catalogue, [rate], [split])[rate]
    clips, talk = dataset.clips(split), dataset.speech(split)
    if not (clips.labels < len(labels) - 2).any():
        raise InputError(f"The {split} split holds no new recording of a keyword. Try --split all.")
    if speech and not talk:
        raise InputError(f"{speech} holds no audio for the {split} split.")
    spotter, condition = export.spotter(), in_noise(noises, snr_db) if noise else None
    level = board_level_dbfs(export.manifest.target.profile)
    with progress.task("Scoring", 1) as report:
        quality = Heard.by(spotter, clips, dataset.others(split), talk, condition).quality()
        rows = robustness(spotter, clips, noises, level, report)
    if noise:
        audio += f", in noise at {snr_db:g} dB" + (", but the speech as recorded" if talk else "")
    return Evaluation(
        quality,
        rows,
        audio=audio,
        noise=f"the noise in {noise}" if noise else "made noise, of a kind that training uses",
        synthetic=export.manifest.data.synthetic or catalogue.synthetic,
    )


def detect(spotter: Spotter, blocks: Iterable[Pcm]) -> Iterator[Event]:
    """From a reset. Silence follows the audio, so that a word at its very end still fires."""
    rate = spotter.graph.front_end.sample_rate_hz
    spotter.reset()
    for pcm in chain(blocks, [np.zeros(round(_CLOSING_SILENCE_SECONDS * rate), np.int16)]):
        yield from spotter.push(pcm)[1]


def _unheard(
    catalogue: Catalogue, provenance: Provenance, split: Split | Literal["all"]
) -> Catalogue:
    """Puts what is to be scored in `split`, "all" in the test split.

    Splits are made afresh from the files at hand, so after a rename or with a part of the data, a
    file or speaker that the search learned from may land in the test split. It is put back.
    """
    clips, speech = catalogue.clips, catalogue.speech
    if split == "all":
        if heard := provenance.heard((*clips, *speech), ["train", "validation"]):
            _log.warning(
                "The search heard %d of these files or their speakers, which flatters it.",
                len(heard),
            )
        return replace(catalogue, clips=_moved(clips, "test"), speech=_moved(speech, "test"))
    # Speech that is new, and that the user has not split, needs no split.
    if not provenance.heard(speech, ["train", "validation"]) and not any(f.listed for f in speech):
        catalogue = replace(catalogue, speech=_moved(speech, split))
    kept = with_kept_splits(catalogue, provenance)
    unheard = {f.digest for f in (*kept.clips, *kept.speech) if f.split in (split, "test")}
    files = (*catalogue.clips, *catalogue.speech)
    if heard := [f for f in files if f.split == split and f.digest not in unheard]:
        _log.warning(
            "Leaving out %d files, such as %s: the search heard them or their speakers.",
            len(heard),
            heard[0].path,
        )
    return kept


def _moved(recordings: Sequence[Recording], split: Split) -> tuple[Recording, ...]:
    return tuple(replace(recording, split=split) for recording in recordings)
