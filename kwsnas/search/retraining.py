"""Trains an export's design again, on more recordings, and compares the two."""

import logging
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from kwsnas.data import SPLITS, Catalogue, Clips, load
from kwsnas.data.catalogue import Recording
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
    old = export.spotter()
    wakes = FalseWakes.read(false_wakes, rate) if false_wakes else FalseWakes()
    with tempfile.TemporaryDirectory() as scratch:
        if wakes.trained_on:
            request = replace(request, false_wakes=Path(scratch, _FALSE_WAKES))
            wakes.write_clips(old, design.network.reach_ms / 1000, Path(scratch, _FALSE_WAKES))
        catalogue = request.catalogue()
        known = earlier.provenance.files_in(catalogue.clips, *SPLITS)
        _warn_of_what_is_missing(earlier, catalogue, len(known))
        seconds = _TRAININGS_SHARE_OF_TIME * budget.seconds
        study = train_by_hand(request, catalogue, design, replace(budget, seconds=seconds))
        dataset = load(catalogue, [rate], ["validation"], quietly=True)[rate]
    record = study.records[max(study.records)]
    new = Spotter(library_of(study, record).files, record.candidate.graph)
    recent = _new_keywords(catalogue, known, rate)
    return Retraining(study, record.trial, compare(old, new, dataset, recent, wakes))


def _new_keywords(catalogue: Catalogue, known: list[Recording], rate_hz: int) -> Clips | None:
    old = {clip.digest for clip in known}
    spoken = (
        c for c in catalogue.clips if c.split == "validation" and c.label in catalogue.keywords
    )
    if not (new := tuple(clip for clip in spoken if clip.digest not in old)):
        return None
    alone = replace(catalogue, clips=new, speech=(), noise=(), partial=True)
    return load(alone, [rate_hz], ["validation"], quietly=True)[rate_hz].clips("validation")


def _warn_of_what_is_missing(earlier: DataSummary, catalogue: Catalogue, known: int) -> None:
    """Training starts afresh, so what is left out is forgotten."""
    roles = {source.role for source in catalogue.sources}
    names = {source.name for source in catalogue.sources}
    words = [s for s in earlier.sources if s.role == "words" and s.name != _FALSE_WAKES]
    had = sum(source.clips for source in words)
    if not earlier.provenance.test:
        had = round(0.75 * had)  # its test split cannot be recognised
    if known < _FEWEST_FILES_KEPT * had:
        _log.warning(
            "Only %d of the recordings are the export's own. Training starts afresh, so also give "
            "%s as --data.",
            known,
            " and ".join(source.name for source in words),
        )
    for source in earlier.sources:
        if source.role not in roles:
            _log.warning("The export had --%s %s, and this has none.", source.role, source.name)
        elif source.name == _FALSE_WAKES and _FALSE_WAKES not in names:
            _log.warning("The export learned from --false-wakes, and this has none.")
