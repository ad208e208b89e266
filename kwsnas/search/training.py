"""Gathers what a job's training needs: features, a teacher's answers, a parent's weights."""

import math
import time
from typing import TYPE_CHECKING

from kwsnas.cost.costs import estimate
from kwsnas.data import Dataset
from kwsnas.evaluate.conditions import board_level_dbfs
from kwsnas.features.pool import Pool, make_pool
from kwsnas.graph.frontend import FrontEnd
from kwsnas.search.allotment import Allotter
from kwsnas.search.job import Job, Report
from kwsnas.space.candidate import Candidate

if TYPE_CHECKING:
    from kwsnas.train.loop import Trained

_UNHURRIED_MS = 140
"""Left to itself, a network mostly fires within this of a word's end."""
_POOL_FOR = 4
"""Inherited weights know the first streams already, so a run gets a pool for up to so many runs."""


def train_candidate(
    job: Job, dataset: Dataset, deadline: float, report: Report
) -> tuple[Candidate, "Trained"]:
    """The candidate that comes back names where its sparsity went."""
    # Only workers pay for importing torch.
    from kwsnas.train import loop, teacher
    from kwsnas.train.inheritance import inherited
    from kwsnas.train.teaching import Teaching

    candidate, board_dbfs = job.candidate, board_level_dbfs(job.target.profile)

    def pool_for(front_end: FrontEnd, count: int) -> Pool:
        seconds = loop.SHARE_FOR_FEATURES * (deadline - time.monotonic())
        return make_pool(dataset, front_end, board_dbfs, count, seconds)

    start, teaching = job.start, None
    experience = start.inherited_steps + start.done_steps
    streams = loop.streams_for(min(job.total_steps + start.inherited_steps, _POOL_FOR * job.steps))
    pool = pool_for(candidate.front_end, streams)
    if job.teacher and candidate.distillation.weight:
        graph = job.teacher.schooling.design.graph
        answers = teacher.answers(
            graph, job.teacher.floats, pool_for(graph.front_end, len(pool.features))
        )
        teaching = Teaching(answers, **dict(candidate.distillation))
    allotter = Allotter(candidate, job.target)
    first, floats, schedule = candidate.plain.graph, None, loop.AFRESH
    if start.done_steps:
        first, floats, schedule = candidate.graph, start.floats, loop.CONTINUED
    elif start.graph:
        floats, schedule = inherited(start.floats, start.graph, first, job.seed), loop.FROM_FLOATS
    course = loop.Course(
        candidate.graph,
        first_widths=first.widths,
        floats=floats,
        experience=experience,
        schedule=schedule,
        teaching=teaching,
        allotment=loop.Allotment(allotter.options, allotter.choose) if allotter.options else None,
        latest_ms=_latest_ms(job),
    )
    seconds = max(deadline - time.monotonic(), loop.LEAST_SECONDS)
    trained = loop.train(course, pool, job.steps, seconds, job.seed, report)
    return allotter.candidate, trained


def _latest_ms(job: Job) -> float:
    """What a tight latency limit leaves the network, after the audio block and the compute."""
    graph, limit_ms = job.candidate.graph, job.target.limits.latency_ms
    if not limit_ms:
        return math.inf
    left_ms = limit_ms - estimate(graph, job.target).costs.latency_ms + graph.waiting_ms
    return left_ms if 0 < left_ms < _UNHURRIED_MS else math.inf
