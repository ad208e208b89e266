"""A search, from the user's request to the study."""

import logging
import random
from collections.abc import Callable
from dataclasses import replace

from kwsnas import progress
from kwsnas.errors import JobError
from kwsnas.search.budget import Budget
from kwsnas.search.dispatcher import Dispatcher
from kwsnas.search.fitting import Fitter
from kwsnas.search.folds import speaker_folds
from kwsnas.search.head_start import teacher_for
from kwsnas.search.ladder import Ladder
from kwsnas.search.ledger import keeping_books
from kwsnas.search.policy import Halving, Policy
from kwsnas.search.proposer import Proposer
from kwsnas.search.request import Request, announce, least_reach_ms, loaded
from kwsnas.search.workers import workers
from kwsnas.space.search_space import SearchSpace
from kwsnas.study import store
from kwsnas.study.store import Study

_log = logging.getLogger(__name__)


def search(
    request: Request,
    space: SearchSpace,
    budget: Budget,
    address: str | None = None,
    worker_count: int | None = None,
    policy_for: Callable[[Proposer, Ladder, Budget], Policy] = Halving,
) -> Study:
    catalogue = request.catalogue()
    earlier = store.settings_in(request.out)
    if earlier and earlier.shipped_space and earlier.shipped_space == space.shipped_name:
        space = SearchSpace(earlier.space, space.source, space.shipped_name)
    settings = request.settings(catalogue, space)
    store.check_is_free(request.out, settings)
    rates = request.usable_rates(space.rates_hz, catalogue, space.source)
    announce(settings)
    # Before any decoding, so that impossible limits are refused within seconds.
    fitter = Fitter(space.within(rates), request.target, catalogue.labels)
    known_fit = fitter.any_fit(random.Random(request.seed))
    for reason in fitter.unspellable():
        _log.warning("%s Until then, such designs are skipped.", reason)

    with workers(address, worker_count) as pool:
        datasets = loaded(catalogue, rates, budget.left)
        dataset = datasets[rates[-1]]
        fitter = replace(fitter, least_reach_ms=least_reach_ms(dataset))
        known_fit = fitter.at(known_fit.indices)
        if fitter.excess(known_fit):
            known_fit = fitter.any_fit(random.Random(request.seed))
        budget.check_time_for_a_trial()
        pool.provide(datasets)
        folds = speaker_folds(dataset, settings.objectives[0])
        ladder = Ladder.for_clips(len(dataset.clips("train")))
        with (
            store.writing(request.out, settings) as study,
            keeping_books(study, lambda: budget.seconds - budget.elapsed) as ledger,
        ):
            teacher = teacher_for(study, datasets, budget, request.seed) if space.distils else None
            # With the first run's seed, a continued search would draw the same points again.
            chance = random.Random(f"{request.seed} {len(ledger.trials.choices)}")
            proposer = Proposer(fitter, known_fit, settings.objectives, chance)
            policy = policy_for(proposer, ladder.ending_in_full() if folds else ladder, budget)
            dispatcher = Dispatcher(policy, pool, ledger, request.seed, folds, teacher)
            if not budget.allows_another(len(policy.standings)):
                _log.info("The study has its %d trials. Raise --trials for more.", budget.trials)
            with progress.task("Searching", 1) as report:
                dispatcher.run(report)
    if not study.records:
        raise JobError("The time ran out before any candidate was trained. Give a longer --time.")
    return study
