"""One trial: train a candidate, score its C on validation audio, then link and emulate it."""

import time
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from kwsnas.codegen.library import Library
from kwsnas.cost.costs import estimate
from kwsnas.data import Dataset, Pcm
from kwsnas.device.spotter import Spotter
from kwsnas.evaluate import listening, robustness, tuning
from kwsnas.evaluate.quality import Heard
from kwsnas.graph.graph import Graph
from kwsnas.graph.model import Model
from kwsnas.search.job import Job, Outcome, Report, Start
from kwsnas.search.training import train_candidate
from kwsnas.space.candidate import Candidate
from kwsnas.study.emulation import usage_of
from kwsnas.study.records import Record, SpeakerMisses

if TYPE_CHECKING:
    from kwsnas.train.loop import Trained

_FOLD_EFFORT = 1 / 3


def run_trial(job: Job, dataset: Dataset, report: Report = lambda _: None) -> Outcome:
    deadline = time.monotonic() + job.seconds
    # Only workers pay for importing torch.
    from kwsnas.train.in_floats import float_accuracy

    own_share = 1 / (1 + _FOLD_EFFORT * len(job.folds))
    seconds = own_share * (deadline - time.monotonic())
    talk = listening.talk(dataset, "validation")
    candidate, trained, library = _learn(
        job, dataset, talk, seconds, lambda x: report(own_share * x)
    )
    graph, clips = library.model.graph, dataset.clips("validation")
    usage, basis = usage_of(library, job.target.profile)
    spotter = Spotter(library.files, graph)
    noise = robustness.made_noise(dataset.noise(), dataset.speech("validation"), dataset.rate_hz)
    record = Record(
        trial=job.trial,
        candidate=candidate,
        detector=library.model.detector,
        block_hops=library.block_hops,
        style=library.plan.style,
        usage=usage,
        usage_basis=basis,
        quality=_validation(spotter, dataset, talk).quality(),
        miss_rate_in_noise=robustness.miss_rate_in_noise(spotter, clips, noise),
        float_accuracy=float_accuracy(trained.in_floats, clips) if job.in_full else None,
        clipped_share=trained.clipped_share,
        losses=trained.losses,
        training_steps=(steps := job.start.done_steps + trained.steps),
        is_finalist=job.in_full and 2 * steps >= job.total_steps,
        given_by_hand=job.by_hand,
        by_speaker=_cross_validated(job, dataset, deadline),
        asked=None if candidate == job.candidate else job.candidate,
        parent=job.start.parent,
        inherited_steps=job.start.inherited_steps,
    )
    return Outcome(record, trained.parameters, trained.in_floats.floats())


def _learn(
    job: Job, dataset: Dataset, talk: list[Pcm], seconds: float, report: Report
) -> tuple[Candidate, "Trained", Library]:
    """Trains the network and tunes its detector."""
    learning = seconds - _seconds_to_score(job.candidate.graph, dataset)
    # A look may overrun, since the search goes on after it.
    deadline = time.monotonic() + (learning if job.in_full else max(learning, seconds / 2))
    candidate, trained = train_candidate(job, dataset, deadline, report)

    graph, target = candidate.graph, job.target
    estimated = estimate(graph, target, dataset.labels)
    model = Model(graph, trained.parameters, dataset.labels, tuning.untuned(graph))
    library = Library(model, estimated.plan, estimated.costs.block_hops)
    heard = _validation(Spotter(library.files, graph), dataset, talk)
    real_speech = bool(dataset.speech("validation"))
    detector = tuning.tuned(heard, target.limits.false_accepts_per_hour, real_speech)
    return candidate, trained, replace(library, model=replace(model, detector=detector))


def _validation(spotter: Spotter, dataset: Dataset, talk: list[Pcm]) -> Heard:
    clips, others = dataset.clips("validation"), dataset.others("validation")
    return Heard.by(spotter, clips, others, talk)


def _cross_validated(job: Job, dataset: Dataset, deadline: float) -> tuple[SpeakerMisses, ...]:
    heard_clips: Counter[str] = Counter()
    misses: Counter[str] = Counter()
    # Earlier weights and a teacher have heard the speakers that a fold leaves out.
    steps = int(_FOLD_EFFORT * (job.total_steps + job.start.inherited_steps))
    afresh = replace(job, steps=steps, start=Start(), teacher=None)
    for done, speakers in enumerate(job.folds):
        fold, seconds = dataset.holding_out(speakers), deadline - time.monotonic()
        talk = listening.talk(fold, "validation")
        *_, library = _learn(afresh, fold, talk, seconds / (len(job.folds) - done), lambda _: None)
        heard = Heard.by(Spotter(library.files, library.model.graph), fold.clips("validation"))
        own = heard.clips.speakers[heard.clips.labels < heard.keywords].tolist()
        heard_clips.update(own)
        misses.update(
            name for name, delay in zip(own, heard.delays(), strict=True) if delay is None
        )
    return tuple(
        SpeakerMisses(speaker=name, misses=misses[name], clips=count)
        for name, count in sorted(heard_clips.items())
    )


def _seconds_to_score(graph: Graph, dataset: Dataset) -> float:
    """An allowance for what follows training. It is generous: a late trial is lost."""
    clips = len(dataset.clips("validation")) + len(dataset.others("validation"))
    talk_seconds = 3600 * listening.hours(dataset.speech("validation"), dataset.rate_hz)
    multiplies = graph.multiplies_per_step * 1000 / graph.step_ms
    return 4 + (6 * clips + 2 * talk_seconds) * (3e-4 + multiplies / 2e9)
