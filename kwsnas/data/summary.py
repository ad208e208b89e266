"""What a set of recordings holds, and what is wrong with it."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kwsnas.data import checks
from kwsnas.data.audio import write_wav
from kwsnas.data.catalogue import SILENCE, SPLITS, Catalogue, Split
from kwsnas.data.dataset import Clips, Dataset
from kwsnas.data.files import counted, some
from kwsnas.data.loader import load
from kwsnas.data.microphones import microphone_warnings
from kwsnas.data.scanner import scan
from kwsnas.errors import InputError
from kwsnas.spec.model import Value
from kwsnas.storage import is_vacant

_RATE_HZ = 16_000
_FULL_SCALE = 32_440  # 99%, since lossy coding and resampling round the flat tops off
_CLIPPED_SHARE = 0.005
_QUIET_DBFS = -55
_LONGEST_SECONDS = 2.2
_ODD_LENGTH_RATIO = 2.5
_COMMON_SHARE = 0.05
_ADVISED_CLIPS = 100


class Range(Value):
    """The 5th, 50th and 95th percentile."""

    low: float
    median: float
    high: float


class LabelSummary(Value):
    label: str
    clips: dict[Split, int]
    speakers: dict[Split, int]
    synthetic: int
    clip_seconds: Range
    word_seconds: Range
    level_dbfs: Range  # RMS of the word
    rates_hz: list[int]  # in a sample of the files
    clipped: list[str]
    quiet: list[str]
    odd_length: list[str]


class Summary(Value):
    labels: list[LabelSummary]
    speech_hours: dict[Split, float]
    noise_seconds: float
    max_rate_hz: int
    synthetic: bool
    damaged: dict[str, str]
    duplicates: dict[str, str]
    repeats: dict[str, int]
    microphones: list[str]
    problems: list[str]  # all of them, as sentences
    refusal: str | None  # why a search would not start


class Inspection(NamedTuple):
    summary: Summary
    dataset: Dataset


def inspect(
    data: Sequence[Path],
    keywords: Sequence[str] | None,
    speech: Path | None = None,
    noise: Path | None = None,
) -> Inspection:
    """A set with too few clips for a search is summarised all the same."""

    def read(partial: bool) -> tuple[Catalogue, Dataset]:
        catalogue = scan(data, keywords, speech, noise, partial=partial)
        rate_hz = min(_RATE_HZ, catalogue.max_rate_hz)
        return catalogue, load(catalogue, [rate_hz], quietly=True)[rate_hz]

    try:
        return _inspection(*read(partial=False), refusal=None)
    except checks.TooFewError as error:
        return _inspection(*read(partial=True), refusal=str(error))


def write_for_listening(dataset: Dataset, folder: Path) -> int:
    """Each keyword clip and each repeat, cut to the word as it was found. Returns how many."""
    written: Counter[str] = Counter()
    for split in SPLITS:
        clips = _recorded(dataset, split)
        for index, (first, last) in enumerate(clips.spans):
            cut = re.search(r"#\d+$", clips.names[index])
            if cut or clips.labels[index] < len(dataset.labels) - 2:
                word = _file_name(clips.words[index])
                name = clips.names[index].removeprefix(f"{clips.words[index]}/")
                stem = f"{word}/{_file_name(name)}"
                written[stem.casefold()] += 1
                stem += f" ({count})" if (count := written[stem.casefold()]) > 1 else ""
                pcm = clips.pcm(index)[first : last + 1]
                write_wav(folder / f"{stem}.wav", pcm, dataset.rate_hz)
    return written.total()


def check_listening_folder(folder: Path, inputs: Sequence[Path]) -> None:
    for path in inputs:
        if folder.resolve().is_relative_to(path.resolve()):
            raise InputError(f"{folder} is inside {path}, and would become data. Give another.")
    if not is_vacant(folder):
        raise InputError(f"{folder} is not empty. Give a new folder for the clips to listen to.")


def _file_name(text: str) -> str:
    safe = re.sub(r'[/\\:*?"<>|\x00-\x1f]', "_", text).strip(". ")
    return safe.encode(errors="replace")[-200:].decode(errors="ignore") or "_"


def _recorded(dataset: Dataset, split: Split) -> Clips:
    """Without the cap on other words, or the clips that are made to fill it."""
    clips = dataset.clips(split)
    return clips.subset(clips.labels < len(dataset.labels) - 2).joined(dataset.others(split))


def _inspection(catalogue: Catalogue, dataset: Dataset, refusal: str | None) -> Inspection:
    recorded = {split: _recorded(dataset, split) for split in SPLITS}
    labels = []
    for number, label in enumerate(dataset.labels):
        own = {split: clips.subset(clips.labels == number) for split, clips in recorded.items()}
        if any(own.values()):
            labels.append(_label(label, own, catalogue, dataset.rate_hz))
    microphones = microphone_warnings(dataset)
    scanned, decoded = catalogue.findings, dataset.findings
    problems = [note for one in labels for note in _problems(one, one.label in catalogue.keywords)]
    hour = 3600 * dataset.rate_hz
    summary = Summary(
        labels=labels,
        speech_hours={split: sum(map(len, dataset.speech(split))) / hour for split in SPLITS},
        noise_seconds=sum(map(len, dataset.noise())) / dataset.rate_hz,
        max_rate_hz=catalogue.max_rate_hz,
        synthetic=catalogue.synthetic,
        damaged=scanned.damaged | decoded.damaged,
        duplicates=scanned.duplicates | decoded.duplicates,
        repeats=decoded.repeats,
        microphones=microphones,
        problems=[*microphones, *scanned, *decoded, *problems],
        refusal=refusal,
    )
    return Inspection(summary, dataset)


def _label(
    label: str, by_split: dict[Split, Clips], catalogue: Catalogue, rate_hz: int
) -> LabelSummary:
    clips = by_split["train"].joined(by_split["validation"]).joined(by_split["test"])
    measures = []
    for index, (first, last) in enumerate(clips.spans):
        pcm = clips.pcm(index)
        word = pcm[first : last + 1].astype(np.float32)
        measures.append((len(pcm), len(word), word.std(), np.mean(np.abs(word) >= _FULL_SCALE)))
    lengths, word_lengths, levels, clipped = np.array(measures, float).T
    seconds, levels_dbfs = word_lengths / rate_hz, 20 * np.log10(np.maximum(levels, 0.1) / 32768)
    ratios = seconds / np.median(seconds)
    odd = (seconds > _LONGEST_SECONDS) | (np.maximum(ratios, 1 / ratios) > _ODD_LENGTH_RATIO)
    files = [file for file in catalogue.clips if file.label == label]
    return LabelSummary(
        label=label,
        clips={split: len(own) for split, own in by_split.items()},
        speakers={split: len(set(own.speakers) - {""}) for split, own in by_split.items()},
        synthetic=int(clips.synthetic.sum()),
        clip_seconds=_range(lengths / rate_hz),
        word_seconds=_range(seconds),
        level_dbfs=_range(levels_dbfs),
        rates_hz=sorted({header.rate_hz for _, header in checks.survey(files).headers}),
        clipped=list(clips.names[clipped > _CLIPPED_SHARE]),
        quiet=list(clips.names[(levels_dbfs < _QUIET_DBFS) & (label != SILENCE)]),
        odd_length=list(clips.names[odd & (label in catalogue.keywords)]),
    )


def _range(values: np.ndarray) -> Range:
    low, median, high = np.percentile(values, [5, 50, 95]).round(2).tolist()
    return Range(low=low, median=median, high=high)


def _problems(label: LabelSummary, is_keyword: bool) -> list[str]:
    total = sum(label.clips.values())
    faults = (
        (label.clipped, "Clipped, from too much gain"),
        (label.quiet, f"Under {_QUIET_DBFS} dBFS, so perhaps without the word"),
        (label.odd_length, "The word is oddly long or short (hear it with --listen)"),
    )
    problems = [
        f"{fault}: {counted(len(names), 'clip')} of '{label.label}': {some(names)}."
        for names, fault in faults
        if names and (is_keyword or len(names) > _COMMON_SHARE * total)
    ]
    if is_keyword and 0 < (real := total - label.synthetic) < _ADVISED_CLIPS:
        problems.append(
            f"'{label.label}' has {counted(real, 'real clip')}; a good model needs "
            f"{_ADVISED_CLIPS} or more."
        )
    return problems
