"""What a trial may learn from besides the data: an earlier trial's weights, and a teacher."""

import logging
from collections.abc import Mapping
from dataclasses import replace

from kwsnas import progress
from kwsnas.data import Dataset
from kwsnas.evaluate.conditions import board_level_dbfs
from kwsnas.search.budget import Budget
from kwsnas.search.job import Job, Start
from kwsnas.search.ladder import steps_in_full
from kwsnas.search.request import least_reach_ms
from kwsnas.space.candidate import Candidate
from kwsnas.study.records import Record
from kwsnas.study.store import Study
from kwsnas.study.teacher import Schooling, Teacher, teacher_in

_INHERITED_SHARE = 0.5
_TEACHERS_SHARE_OF_TIME = 0.35
_log = logging.getLogger(__name__)


def continued(study: Study, record: Record) -> Start:
    """From where its training ended; afresh if it has no float weights, as in format 1."""
    if not (floats := study.floats(record)):
        return Start()
    graph = record.candidate.graph
    return Start(graph, floats, record.parent, record.inherited_steps, record.training_steps)


def inheriting(study: Study, donor: Record) -> Start:
    if not (floats := study.floats(donor)):
        return Start()
    worth = int(_INHERITED_SHARE * (donor.inherited_steps + donor.training_steps))
    return Start(donor.candidate.graph, floats, donor.trial, worth)


def with_parent(job: Job, study: Study) -> Job:
    """A variant needs only half of the steps.

    Its parent has the same network, whole, and was trained afresh for about as long.
    It has had no treatment that the job lacks, or a baseline would depend on what came before it.
    """
    candidate, plain = job.candidate, job.candidate.plain

    def may_be_parent(record: Record) -> bool:
        return (
            record.parent is None
            and job.steps / 2 <= record.training_steps <= 2 * job.steps
            and record.candidate.plain == plain
            and not record.candidate.is_narrowed
            and record.as_asked.identity != candidate.identity
            and _treatments(record.candidate) <= _treatments(candidate)
        )

    def unsuitability(record: Record) -> tuple[bool, float]:
        return bool(record.candidate.graph.kept_blocks), record.error(study.settings.objectives[0])

    for record in sorted(filter(may_be_parent, study.records.values()), key=unsuitability):
        if (start := inheriting(study, record)).floats:
            return as_variant(job, start)
    return job


def as_variant(job: Job, start: Start) -> Job:
    return replace(job, start=start, steps=job.steps // 2)


def _treatments(candidate: Candidate) -> set[str]:
    """Those that leave their mark on the float weights."""
    had = {
        "pruning": candidate.graph.kept_blocks,
        "int4": any(layer.weight_bits == 4 for layer in candidate.graph.layers),
        "distillation": candidate.distillation.weight,
    }
    return {name for name, applies in had.items() if applies}


def teacher_for(
    study: Study, datasets: Mapping[int, Dataset], budget: Budget, seed: int
) -> Teacher:
    """The study's own, unless that never heard these sample rates, or can now do much better."""
    seconds = _TEACHERS_SHARE_OF_TIME * budget.left
    if teacher := teacher_in(study.folder):
        hurried = teacher.schooling.hurried_seconds
        if set(datasets) <= set(teacher.schooling.rates_hz) and not (
            hurried and 2 * hurried < seconds
        ):
            return teacher
    from kwsnas.train.teacher import teacher_design, train_teacher

    dataset = datasets[max(datasets)]
    design = teacher_design(dataset.rate_hz).adapted(len(dataset.labels), least_reach_ms(dataset))
    steps = steps_in_full(len(dataset.clips("train")))
    board_dbfs = board_level_dbfs(study.settings.target.profile)
    with progress.task("Training the teacher", 1) as report:
        trained = train_teacher(design, datasets.values(), board_dbfs, steps, seconds, seed, report)
    is_hurried = 2 * trained.steps < steps
    if is_hurried:
        _log.warning(
            "The teacher had time for %d of its %d steps, and may teach badly. A longer --time "
            "trains it again.",
            trained.steps,
            steps,
        )
    schooling = Schooling(
        design=design, rates_hz=tuple(datasets), hurried_seconds=seconds if is_hurried else None
    )
    teacher = Teacher(schooling, trained.in_floats.floats())
    teacher.save(study.folder)
    return teacher
