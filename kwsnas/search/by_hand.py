"""Trains one design that the user wrote, whether or not it fits."""

import logging

from kwsnas import progress
from kwsnas.cost import wording
from kwsnas.cost.costs import estimate
from kwsnas.data import Catalogue
from kwsnas.search.budget import Budget
from kwsnas.search.folds import speaker_folds
from kwsnas.search.head_start import teacher_for, with_parent
from kwsnas.search.job import Job
from kwsnas.search.ladder import steps_in_full
from kwsnas.search.ledger import keeping_books
from kwsnas.search.request import Request, announce, least_reach_ms, loaded
from kwsnas.search.trial import run_trial
from kwsnas.space.candidate import Candidate
from kwsnas.study import store
from kwsnas.study.store import Study

_log = logging.getLogger(__name__)


def train_by_hand(
    request: Request, catalogue: Catalogue, candidate: Candidate, budget: Budget
) -> Study:
    settings = request.settings(catalogue)
    store.check_is_free(request.out, settings)
    [rate] = request.usable_rates([candidate.front_end.sample_rate_hz], catalogue, "The candidate")
    if candidate.ctc:
        candidate.ctc.for_keywords(catalogue.keywords)  # a mistake is named before any decoding
    announce(settings)
    dataset = loaded(catalogue, [rate], budget.left)[rate]
    if (reach_ms := least_reach_ms(dataset)) > candidate.network.reach_ms:
        _log.info("Its reach is raised to %.0f ms, to take in a whole keyword.", reach_ms)
    candidate = candidate.for_data(catalogue.labels, reach_ms)
    for wish in candidate.unmet_wishes():
        _log.warning("%s", wish)
    costs = estimate(candidate.graph, request.target, catalogue.labels).costs
    for breach in wording.breaches(costs, request.target.limits):
        _log.warning("Training it as a baseline only. It fails on %s.", breach)

    budget.check_time_for_a_trial()
    with (
        store.writing(request.out, settings) as study,
        keeping_books(study, lambda: budget.seconds - budget.elapsed) as ledger,
    ):
        distils = candidate.distillation.weight
        teacher = teacher_for(study, {rate: dataset}, budget, request.seed) if distils else None
        job = Job(
            ledger.trials.begin(candidate),
            candidate,
            request.target,
            request.seed,
            steps_in_full(len(dataset.clips("train"))),
            budget.left,
            in_full=True,
            by_hand=True,
            folds=speaker_folds(dataset, settings.objectives[0]),
            teacher=teacher,
        )
        job = with_parent(job, study)
        with progress.task("Training", 1) as report:
            ledger.enter(job, run_trial(job, dataset, report))
    return study
