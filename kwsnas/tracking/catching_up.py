"""Brings the mirror of a study that no search is writing up to date."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kwsnas import progress
from kwsnas.errors import InputError, JobError
from kwsnas.tracking.database import opened
from kwsnas.tracking.export_log import ExportLog
from kwsnas.tracking.layout import DATABASE, EDITION, LATEST_TAG, REPORT, STUDY_TAG, TABLE
from kwsnas.tracking.lock import MirrorLock
from kwsnas.tracking.remote import Remote
from kwsnas.tracking.tracker import Tracker
from kwsnas.tracking.view import StudyView

_HEAD_BYTES = 1000
_log = logging.getLogger(__name__)


def catch_up(folder: Path) -> Iterator[str]:
    """Checks every run, and yields each place as it comes to agree with the study."""
    failures = []
    with _view_alone(folder) as view:
        if view is None:
            raise InputError(f"A search or a sync in {folder} is already writing its runs.")
        remote = Remote.from_environment(folder)
        for place in [None, remote] if remote else [None]:
            try:
                _write(folder, place, view)
            except JobError as error:
                failures.append(str(error))
            else:
                yield str(place or folder / DATABASE)
    if failures:
        raise JobError("\n".join(failures))


def prepare_for_browsing(folder: Path) -> None:
    """Mends the study's own mirror if it looks out of date. Nothing is sent to a server."""
    if _looks_current(folder):
        return
    try:
        with _view_alone(folder) as view:
            if view:
                _write(folder, None, view)
    except (InputError, OSError) as error:
        # A study that is read-only, or of a later format, can still be browsed as it is.
        if not (folder / DATABASE).is_file():
            raise
        _log.warning("The runs may be out of date: %s", error)


@contextmanager
def _view_alone(folder: Path) -> Iterator[StudyView | None]:
    """None if another process has the lock. The study is read under it, so it is not stale.

    The pages of its designs are brought up to date, since a view does not hold them.
    """
    from kwsnas.study.store import Study, settings_in
    from kwsnas.tracking.design_page import DesignPages
    from kwsnas.tracking.of_study import view_of

    if not settings_in(folder):
        Study(folder)  # refuses it, before a lock file is left there
    lock = MirrorLock(folder)
    try:
        view = None
        if lock.acquire():
            view = view_of(study := Study(folder), running=False)
            DesignPages(folder).write(study, view)
        yield view
    finally:
        lock.release()


def _write(folder: Path, remote: Remote | None, view: StudyView) -> None:
    description = f"Writing the runs to {remote or DATABASE}"
    with progress.task(description, max(len(view.points), 1)) as report:
        Tracker(folder, remote).sync(view, report)


def _looks_current(folder: Path) -> bool:
    """A guess that takes no time: the search's run is finished, and its report is recent.

    That run is written last, so its report is older than the study if a kill came before it.
    """
    try:
        with opened(folder) as own:
            [identifier] = own.values_of_tag(STUDY_TAG)
            search, shown = own.search_run(identifier), own.values_of_tag(LATEST_TAG)
        assert search
        report = search.artifacts / REPORT
        with report.open("rb") as file:
            if EDITION.encode() not in file.read(_HEAD_BYTES):
                return False
        is_recent = all(p.stat().st_mtime <= report.stat().st_mtime for p in _study_files(folder))
    except (OSError, ValueError, sqlite3.Error):
        return False
    is_whole = all((folder / name).exists() for name in (REPORT, TABLE))
    exported = {exports[-1].name for exports in ExportLog(folder).by_trial().values()}
    return is_recent and is_whole and search.status == "FINISHED" and shown == exported


def _study_files(folder: Path) -> list[Path]:
    return [folder / "study.json", *folder.glob("trials/*.safetensors")]
