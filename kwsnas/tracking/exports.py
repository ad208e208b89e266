"""From an MLflow run to its trial, and from an export back to that run."""

import functools
import hashlib
import io
import logging
import re
import shlex
import sqlite3
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from kwsnas.cost.costs import Costs
from kwsnas.errors import InputError, JobError
from kwsnas.export.folder import MANIFEST, Export
from kwsnas.storage import write_whole
from kwsnas.study.store import Study, identifier_of, settings_in
from kwsnas.tracking import database
from kwsnas.tracking.environment import server_settings
from kwsnas.tracking.export_log import Entries, ExportLog, LoggedExport
from kwsnas.tracking.layout import DATABASE, PARENT_TAG, STEPS, STUDY_TAG, TRIAL_TAG
from kwsnas.tracking.remote import Remote

_LONGEST_TARGET_NAME = 40
_log = logging.getLogger(__name__)

# A study's identifier, and the trial; the search's own run has none.
_Identity = tuple[str, int | None]
_EntriesAt = Callable[[float], Entries]


def trial_of_run(folder: Path, run_id: str) -> int | None:
    """None unless the run is one of this study's, in its own store or on the user's server."""
    found = None
    with suppress(sqlite3.Error), database.opened(folder) as own:
        found = _identity(run_id, own.tags)
    if not found and (remote := Remote.from_environment(folder)):
        found = _identity_on(remote, run_id)
    if not found or found[0] != identifier_of(folder):
        return None
    if found[1] is None:
        raise InputError(
            f"Run {run_id} is the search in {folder} as a whole. Give the ID of one of its child "
            "runs, or the folder with --pick."
        )
    return found[1]


def log_export(study: Study, export: Export, costs: Costs) -> None:
    """Keeps it in the study, and adds it to the trial's run. A failure is only a warning."""
    log, trial = ExportLog(study.folder), export.manifest.record.trial
    archive = _zipped(export)
    try:
        log.add(_described(study, export, costs, archive), archive)
    except OSError as error:
        _log.warning("The export is not logged in %s: %s.", study.folder, error.strerror)
        return

    def entries_at(steps: float) -> Entries:
        """A search may have trained the trial further meanwhile, so its run says the steps."""
        return log.entries(log.by_trial().get(trial, ()), steps)

    later = f"To add it: kwsnas sync {shlex.quote(str(study.folder))}"
    try:
        _add_to_own_run(study, trial, entries_at)
    except (sqlite3.Error, OSError) as error:
        _log.warning("The export is not yet in %s: %s. %s", study.folder / DATABASE, error, later)
    if remote := Remote.from_environment(study.folder):
        try:
            _add_on(remote, study, trial, entries_at)
        except JobError as error:
            _log.warning("%s The export is kept in the study. %s", error, later)


def _identity(run_id: str, tags_of: Callable[[str], Mapping[str, str]]) -> _Identity | None:
    tags = tags_of(run_id)
    if STUDY_TAG in tags:
        return tags[STUDY_TAG], None
    if PARENT_TAG not in tags or not tags.get(TRIAL_TAG, "").isdecimal():
        return None
    identifier = tags_of(tags[PARENT_TAG]).get(STUDY_TAG)
    return (identifier, int(tags[TRIAL_TAG])) if identifier else None


@functools.lru_cache(1)
def _identity_on(remote: Remote, run_id: str) -> _Identity | None:
    """Asked once for many folders. A failure only warns: the next folder may know the run."""
    try:
        with server_settings(), remote.explained_failures("look the run up on"):
            from kwsnas.tracking.remote_store import tags_on

            return _identity(run_id, functools.partial(tags_on, remote))
    except JobError as error:
        _log.warning("%s", error)
        return None


def _zipped(export: Export) -> bytes:
    """Of the files that kwsnas wrote, with no date or owner: the same export, the same bytes."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in sorted({MANIFEST, *export.manifest.digests}):
            entry = zipfile.ZipInfo(path)
            entry.create_system, entry.external_attr = 3, 0o100644 << 16
            archive.writestr(entry, export.read(path), zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def _described(study: Study, export: Export, costs: Costs, archive: bytes) -> LoggedExport:
    record, profile = export.manifest.record, export.manifest.target.profile
    target = re.sub(r"[^A-Za-z0-9_-]+", "_", profile.name)[:_LONGEST_TARGET_NAME]
    # `study` may be a view of it on the export's target.
    searched_for = (settings_in(study.folder) or study.settings).target.profile
    digest = hashlib.sha256(archive).hexdigest()[:8]
    return LoggedExport(
        name=f"trial-{record.trial}-{target}-{digest}.zip",
        trial=record.trial,
        training_steps=record.training_steps,
        target=target,
        is_for_another_target=profile != searched_for,
        prefix=export.prefix.name,
        figures=costs.figures(),
        basis=costs.basis(),
        time=datetime.now(UTC),
    )


def _add_to_own_run(study: Study, trial: int, entries_at: _EntriesAt) -> None:
    """Where the run is yet to be made, whoever makes it reads the export from the study."""
    if not (study.folder / DATABASE).exists():
        return
    with database.opened(study.folder, "rw") as own:
        if run := own.trial_run(study.identifier, trial):
            entries = entries_at(own.metrics(run.run_id).get(STEPS, 0))
            for name, content in entries.files.items():
                write_whole(run.artifacts / name, content)
            own.put(run.run_id, entries.tags, entries.metrics)


def _add_on(remote: Remote, study: Study, trial: int, entries_at: _EntriesAt) -> None:
    with server_settings(), remote.explained_failures("log the export on"):
        from kwsnas.tracking.remote_store import RemoteStore

        store = RemoteStore(remote)
        run = store.trial_run(study.identifier, trial)
        if not run:
            raise JobError(f"trial {trial} has no run in its experiment")
        store.add(run, entries_at(run.data.metrics.get(STEPS, 0)))
