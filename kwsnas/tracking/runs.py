"""A search as MLflow runs: one parent, and one child a trained candidate."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from kwsnas.tracking.descriptions import describe_point, describe_search
from kwsnas.tracking.export_log import Entries, ExportLog, LoggedExport
from kwsnas.tracking.layout import (
    BASIS_PREFIX,
    DESIGN_PAGE,
    FRONT_TAG,
    PARENT_TAG,
    STEPS,
    STUDY_TAG,
    TRIAL_TAG,
    design_path,
)
from kwsnas.tracking.metrics import front
from kwsnas.tracking.run_store import Contents, RunStore, is_deleted
from kwsnas.tracking.view import Point, StudyView
from kwsnas.tracking.wording import search_name

_DESCRIPTION_TAG = "mlflow.note.content"


class SearchRuns:
    """Finds the runs that a search already has, and keeps them up to date."""

    def __init__(self, store: RunStore, view: StudyView, study_folder: Path) -> None:
        self.identifier = view.identifier
        self._store, self._folder, self._exports = store, study_folder, ExportLog(study_folder)
        store.open_experiment(view.name)
        found = self._one_run_each(f"tags.{STUDY_TAG} LIKE '%'", STUDY_TAG, view.identifier.__eq__)
        identity = {STUDY_TAG: view.identifier}
        self._parent = found.get(view.identifier) or store.create(search_name(view), identity)
        query = f"tags.`{PARENT_TAG}` = '{self._parent}'"
        children = self._one_run_each(query, TRIAL_TAG, str.isdecimal)
        self._children = {int(trial): run_id for trial, run_id in children.items()}
        # What this process has written, by trial: an unchanged point costs no query.
        self._written: dict[int, tuple[Point, str | None, tuple[LoggedExport, ...]]] = {}

    def update(
        self, view: StudyView, files: Mapping[str, bytes], report: Callable[[float], None]
    ) -> None:
        """`report` is told, after each run that was written, how many points are up to date."""
        store = self._store
        # Each time, because the UI can delete it in mid-search.
        store.open_experiment(view.name)
        for trial in self._children.keys() - {point.trial for point in view.points}:
            # The same run comes back if its trial does.
            store.delete(self._children[trial])
            self._written.pop(trial, None)
        exports = self._exports.by_trial()
        due = [
            point
            for point in view.points
            if self._written.get(point.trial) != (point, view.warning, exports.get(point.trial, ()))
        ]
        # Those without a run go first, so that even syncs that are cut short get somewhere.
        due.sort(key=lambda point: point.trial in self._children)
        for done, point in enumerate(due, len(view.points) - len(due) + 1):
            self._update_child(point, view.warning)
            report(done)
        tags = {
            _DESCRIPTION_TAG: describe_search(view, self._parent, self._children, store.experiment),
            "warning": view.warning,
        }
        totals = _totals(view)
        name = search_name(view)
        contents = Contents(name, view.parameters, tags, files, totals, running=view.running)
        store.update(store.get(self._parent), contents)

    def _one_run_each(self, query: str, tag: str, is_ours: Callable[[str], bool]) -> dict[str, str]:
        """By the tag's value. A server may act on a request long after we gave up and asked again.

        Of such twins, the oldest that is not deleted stays.
        """
        twins = defaultdict(list)
        for run in self._store.runs(query):
            if is_ours(value := run.data.tags.get(tag, "")):
                twins[value].append((is_deleted(run), run.info.start_time, run.info.run_id))
        for runs in twins.values():
            for deleted, _, run_id in sorted(runs)[1:]:
                if not deleted:
                    self._store.delete(run_id)
        return {value: min(runs)[-1] for value, runs in twins.items()}

    def _update_child(self, point: Point, warning: str | None) -> None:
        # Read again, since `kwsnas export` may have added to this run during a long round.
        exports = self._exports.by_trial().get(point.trial, ())
        exported = self._exports.entries(exports, point.metrics.get(STEPS, 0))
        store = self._store
        run = store.get(self._children[point.trial]) if point.trial in self._children else None
        if run and not store.can_hold(run, point.parameters):
            store.delete(run.info.run_id)
            run = None
        if not run:
            identity = {PARENT_TAG: self._parent, TRIAL_TAG: str(point.trial)}
            self._children[point.trial] = store.create(point.name, identity)
            run = store.get(self._children[point.trial])
        description = describe_point(point, warning, run.info.run_id, store.experiment)
        page = self._page(point)
        store.update(run, _contents(point, description, warning, exported, page))
        # A page that could not be written, as on a full disk, is looked for again.
        self._written.pop(point.trial, None)
        if page or not point.has_page:
            self._written[point.trial] = (point, warning, exports)

    def _page(self, point: Point) -> dict[str, bytes]:
        with suppress(OSError):
            if point.has_page:
                return {DESIGN_PAGE: (self._folder / design_path(point.trial)).read_bytes()}
        return {}


def _contents(
    point: Point,
    description: str,
    warning: str | None,
    exported: Entries,
    page: Mapping[str, bytes],
) -> Contents:
    tags = {
        _DESCRIPTION_TAG: description,
        "warning": warning,
        FRONT_TAG: str(point.on_front).lower(),
        "fits": str(not point.broken_limits).lower(),
        "baseline": str(point.is_baseline).lower(),
        "broken_limits": "; ".join(point.broken_limits) or None,
        **{BASIS_PREFIX + metric: point.basis.get(metric) for metric in point.metrics},
        **exported.tags,
    }
    texts = {"candidate.yaml": point.candidate_yaml, **point.artifacts}
    files = {name: text.encode() for name, text in texts.items()} | {**exported.files, **page}
    metrics = {**point.metrics, **exported.metrics}
    return Contents(point.name, point.parameters, tags, files, metrics, point.losses)


def _totals(view: StudyView) -> dict[str, float]:
    """Named apart from the candidates' metrics, so the parent stays out of their charts."""
    points, quality = front(view), view.objectives[0]
    best = {f"best_{quality}": points[0].metrics[quality]} if points else {}
    return {"trained": len(view.points), "on_front": len(points), **best}
