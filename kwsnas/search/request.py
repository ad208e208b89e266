"""What `search` and `train` have in common: the data, the target and the study they make."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kwsnas import progress
from kwsnas.cost.costs import Target
from kwsnas.data import Catalogue, Dataset, load, microphone_warnings, scan
from kwsnas.data.kept_splits import with_kept_splits
from kwsnas.data.provenance import Provenance
from kwsnas.data.streams import longest_keyword_seconds
from kwsnas.device.emulators import missing_emulator
from kwsnas.errors import InputError
from kwsnas.space.candidate import MAX_CLASSES
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec.units import format_hertz
from kwsnas.study import objectives
from kwsnas.study.records import DataSummary, Settings
from kwsnas.study.wording import caveats

_MOST_WAKE_WORDS = 2
_REACH_BEYOND_WORD_MS = 100
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    out: Path
    target: Target
    data: Sequence[Path] = ()
    keywords: Sequence[str] | None = None
    speech: Path | None = None
    noise: Path | None = None
    objectives: Sequence[str] | None = None
    seed: int = 0
    earlier: Provenance | None = None
    """Of a training whose splits are kept."""
    false_wakes: Path | None = None
    """With `earlier`: a further data folder, all of which trains."""

    def catalogue(self) -> Catalogue:
        data = [*self.data, self.false_wakes] if self.false_wakes else self.data
        catalogue = scan(data, self.keywords, self.speech, self.noise)
        if self.earlier:
            catalogue = with_kept_splits(catalogue, self.earlier, self.false_wakes)
        if len(catalogue.labels) > MAX_CLASSES:
            raise InputError(
                f"There are {len(catalogue.keywords)} keywords; the most is {MAX_CLASSES - 2}."
            )
        if self.speech and not any(file.split == "validation" for file in catalogue.speech):
            raise InputError(
                f"{self.speech} holds no validation speech, on which thresholds are tuned. Give it "
                "a validation folder, or no train, validation and test folders at all."
            )
        return catalogue

    def settings(self, catalogue: Catalogue, space: SearchSpace | None = None) -> Settings:
        data = DataSummary(
            fingerprint=catalogue.fingerprint,
            labels=catalogue.labels,
            sources=catalogue.sources,
            synthetic=catalogue.synthetic,
            notes=catalogue.notes_to_pass_on([*self.data, self.speech, self.noise]),
            provenance=Provenance.of(catalogue),
        )
        is_wake_word = self.speech or len(catalogue.keywords) <= _MOST_WAKE_WORDS
        chosen = objectives.resolve(self.objectives, "miss_rate" if is_wake_word else "accuracy")
        return Settings(
            target=self.target,
            data=data,
            objectives=chosen,
            space=space and space.tree,
            shipped_space=space.shipped_name if space else None,
        )

    def usable_rates(self, wanted: Sequence[int], catalogue: Catalogue, source: str) -> list[int]:
        profile = self.target.profile
        usable = [r for r in wanted if r in profile.sample_rates_hz and r <= catalogue.max_rate_hz]
        if not usable:
            raise InputError(
                f"{source} samples at {_listed(wanted)}, but {profile.name} allows "
                f"{_listed(profile.sample_rates_hz)} and the recordings hold no more than "
                f"{format_hertz(catalogue.max_rate_hz)}."
            )
        return usable


def announce(settings: Settings) -> None:
    if settings.data.warning:
        _log.warning("%s", settings.data.warning)
    if missing := missing_emulator(settings.target.profile.core):
        _log.warning("%s Until then, costs are only estimated.", missing)
    for note in caveats(settings.target, settings.data):
        _log.info("%s", note)


def loaded(catalogue: Catalogue, rates: Sequence[int], seconds: float) -> dict[int, Dataset]:
    """The training and validation audio. No search sees the test split."""
    with progress.within(seconds):
        datasets = load(catalogue, rates, ["train", "validation"])
    if not len(datasets[rates[-1]].others("train")):
        _log.warning(
            "The data holds nothing but keywords, so the network will hear no other word and may "
            "take any for a keyword. Add folders of other words, such as --data speech-commands."
        )
    for warning in microphone_warnings(datasets[rates[-1]]):
        _log.warning("%s", warning)
    return datasets


def least_reach_ms(dataset: Dataset) -> float:
    """What a network must hear at once to take in a whole keyword."""
    return min(round(1000 * longest_keyword_seconds(dataset) + _REACH_BEYOND_WORD_MS, -2), 3000)


def _listed(rates: Sequence[int]) -> str:
    return " and ".join(map(format_hertz, rates))
