"""Trains an export's design again, on more recordings, and compares the two."""

import logging
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from kwsnas.data import SPLITS, Catalogue, Clips, load
from kwsnas.data.provenance import Provenance
from kwsnas.device.spotter import Spotter
from kwsnas.errors import InputError
from kwsnas.export.comparison import Change, compare
from kwsnas.export.false_wakes import FalseWakes
from kwsnas.export.folder import Export
from kwsnas.search.budget import Budget
from kwsnas.search.by_hand import train_by_hand
from kwsnas.search.request import Request
from kwsnas.study.emulation import library_of
from kwsnas.study.records import DataSummary
from kwsnas.study.store import Study

_TRAININGS_SHARE_OF_TIME = 0.85
_FALSE_WAKES = "false wakes"
_FEWEST_FILES_KEPT = 0.9
_FEWEST_WITHOUT_TEST_SPLIT = 0.6  # before format 4, its files cannot be recognised
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Retraining:
    study: Study
    trial: int
    changes: list[Change]


def retrain(
    export: Export, request: Request, budget: Budget, false_wakes: Path | None = None
) -> Retraining:
    earlier, design = export.manifest.data, export.manifest.record.candidate
    keywords, rate = earlier.labels[:-2], design.front_end.sample_rate_hz
    if request.keywords and tuple(request.keywords) != keywords:
        raise InputError(
            f"{export.folder} spots {', '.join(keywords)}, and --from keeps those. Leave "
            "--keywords out, or train the design without --from."
        )
    if not request.data:
        raise InputError("Give --data: the recordings that it was trained on, and the new ones.")
    request = replace(request, keywords=keywords, earlier=earlier.provenance)
    old, catalogue = export.spotter(), request.catalogue()
    wakes = FalseWakes.read(false_wakes, rate) if false_wakes else FalseWakes()
    _warn_of_what_is_missing(earlier, catalogue, bool(false_wakes))
    with tempfile.TemporaryDirectory() as scratch:
        if wakes.trained_on:
            folder, seconds = Path(scratch, _FALSE_WAKES), design.network.reach_ms / 1000
            # At the rate of the other clips, or a scan would remark on them.
            wakes.write_clips(old, seconds, folder, catalogue.max_rate_hz)
            request = replace(request, false_wakes=folder)
            catalogue = request.catalogue()
        seconds = _TRAININGS_SHARE_OF_TIME * budget.seconds
        study = train_by_hand(request, catalogue, design, replace(budget, seconds=seconds))
        dataset = load(catalogue, [rate], ["validation"], quietly=True)[rate]
    record = study.records[max(study.records)]
    new = Spotter(library_of(study, record).files, record.candidate.graph)
    recent = _new_keywords(catalogue, earlier.provenance, rate)
    return Retraining(study, record.trial, compare(old, new, dataset, recent, wakes))


def _new_keywords(catalogue: Catalogue, earlier: Provenance, rate_hz: int) -> Clips | None:
    old = {clip.digest for clip in earlier.files_in(catalogue.clips, *SPLITS)}
    spoken = (
        c for c in catalogue.clips if c.split == "validation" and c.label in catalogue.keywords
    )
    if not (new := tuple(clip for clip in spoken if clip.digest not in old)):
        return None
    alone = replace(catalogue, clips=new, speech=(), noise=(), partial=True)
    return load(alone, [rate_hz], ["validation"], quietly=True)[rate_hz].clips("validation")


def _warn_of_what_is_missing(earlier: DataSummary, catalogue: Catalogue, has_wakes: bool) -> None:
    """Training starts afresh, so what is left out is forgotten."""
    sources = [source for source in earlier.sources if source.name != _FALSE_WAKES]
    if len(sources) < len(earlier.sources) and not has_wakes:
        _log.warning("The export learned from --false-wakes, and this has none.")
    if any(source.role == "noise" for source in sources) and not catalogue.noise:
        _log.warning("The export learned from --noise, and this has none.")
    least = _FEWEST_FILES_KEPT if earlier.provenance.test else _FEWEST_WITHOUT_TEST_SPLIT
    for role, files in (("words", catalogue.clips), ("speech", catalogue.speech)):
        own = [source for source in sources if source.role == role]
        known = len({file.digest for file in earlier.provenance.files_in(files, *SPLITS)})
        if known < least * (had := sum(source.clips for source in own)):
            _log.warning(
                "Of the export's %d files of %s, in %s, %d are here. Training starts afresh, so "
                "give the others too.",
                had,
                role,
                " and ".join(source.name for source in own),
                known,
            )
