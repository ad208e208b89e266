"""Keeps one MLflow in agreement with a study: the study's own, or a tracking server."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from kwsnas.tracking.environment import private_settings, server_settings
from kwsnas.tracking.layout import REPORT, TABLE
from kwsnas.tracking.remote import Remote
from kwsnas.tracking.report import write_report
from kwsnas.tracking.view import StudyView

if TYPE_CHECKING:
    from kwsnas.tracking.run_store import RunStore
    from kwsnas.tracking.runs import SearchRuns

Report = Callable[[float], None]


class Tracker:
    """The one writer of these runs. It loads MLflow late, and changes `os.environ` as it works."""

    def __init__(self, study_folder: Path, remote: Remote | None = None) -> None:
        self._folder, self._remote = study_folder.resolve(), remote
        self._runs: SearchRuns | None = None

    def sync(self, view: StudyView, report: Report = lambda done: None) -> None:
        """If MLflow fails, with a JobError, the report is still made."""
        write_report(self._folder, view)
        self.write_runs(view, report)

    def write_runs(self, view: StudyView, report: Report) -> None:
        """Writes what changed. `report` gets 0 once MLflow is loaded, then the points done."""
        paths = (self._folder / name for name in (REPORT, TABLE))
        files = {path.name: path.read_bytes() for path in paths if path.is_file()}
        # What a failed or interrupted sync remembers cannot be trusted by the next one.
        runs, self._runs = self._runs, None
        with self._using_mlflow() as open_store:
            from kwsnas.tracking.runs import SearchRuns

            report(0)
            if runs is None or runs.identifier != view.identifier:
                runs = SearchRuns(open_store(), view, self._folder)
            runs.update(view, files, report)
        self._runs = runs

    @contextmanager
    def _using_mlflow(self) -> Iterator[Callable[[], "RunStore"]]:
        if remote := self._remote:
            with server_settings(), remote.explained_failures():
                from kwsnas.tracking.remote_store import RemoteStore

                yield lambda: RemoteStore(remote)
        else:
            with private_settings():
                from kwsnas.tracking.store import Store, explained_failures

                with explained_failures(self._folder):
                    yield lambda: Store(self._folder)
