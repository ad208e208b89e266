"""Gathers what a job's training needs: features, a teacher's answers, a parent's weights."""

import time
from typing import TYPE_CHECKING

from kwsnas.data import Dataset
from kwsnas.evaluate.conditions import board_level_dbfs
from kwsnas.features.pool import Pool, make_pool
from kwsnas.graph.frontend import FrontEnd
from kwsnas.search.allotment import Allotter
from kwsnas.search.job import Job, Report
from kwsnas.space.candidate import Candidate

if TYPE_CHECKING:
    from kwsnas.train.loop import Trained


def train_candidate(
    job: Job, dataset: Dataset, deadline: float, report: Report
) -> tuple[Candidate, "Trained"]:
    """The candidate that comes back names where its sparsity went."""
    # Only workers pay for importing torch.
    from kwsnas.train import loop, teacher
    from kwsnas.train.teaching import Teaching

    candidate, board_dbfs = job.candidate, board_level_dbfs(job.target.profile)

    def pool_for(front_end: FrontEnd, count: int) -> Pool:
        seconds = loop.SHARE_FOR_FEATURES * (deadline - time.monotonic())
        return make_pool(dataset, front_end, board_dbfs, count, seconds)

    pool, teaching = pool_for(candidate.front_end, loop.STREAMS_A_STEP * job.steps), None
    if job.teacher and candidate.distillation.weight:
        graph = job.teacher.schooling.design.graph
        answers = teacher.answers(
            graph, job.teacher.floats, pool_for(graph.front_end, len(pool.features))
        )
        teaching = Teaching(answers, **dict(candidate.distillation))
    allotter = Allotter(candidate, job.target)
    course = loop.Course(
        candidate.graph,
        first_widths=candidate.plain.graph.widths,
        floats=job.parent.floats if job.parent else None,
        teaching=teaching,
        allotment=loop.Allotment(allotter.options, allotter.choose) if allotter.options else None,
    )
    seconds = max(deadline - time.monotonic(), loop.LEAST_SECONDS)
    trained = loop.train(course, pool, job.own_steps, seconds, job.seed, report)
    return allotter.candidate, trained
