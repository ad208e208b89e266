import math
from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
import torch

from kwsnas.data import augment, load, scan
from kwsnas.data.streams import slot_samples, streams
from kwsnas.errors import JobError
from kwsnas.features.extract import extract
from kwsnas.features.pool import make_pool
from kwsnas.graph.network_reference import network_reference
from kwsnas.graph.scaling import check_integers
from kwsnas.graph.softmax import LOGIT_STEP
from kwsnas.space.candidate import Candidate
from kwsnas.train import optimizer, teacher
from kwsnas.train.lessons import Lessons, StreamLessons
from kwsnas.train.loop import FROM_FLOATS, Course, train
from kwsnas.train.teaching import Teaching

BOARD_DBFS = -55
CANDIDATE = Candidate(
    front_end={"sample_rate_hz": 8000, "window_ms": 32, "hop_ms": 20, "bands": 16},
    network={
        "family": "temporal",
        "stem": {"channels": 24},
        "blocks": [{"channels": 24, "stride": 2}] * 2,
    },
    sparsity={"share": 0.5, "pattern": "input_blocks"},
    classes=6,
)


@pytest.fixture(scope="module")
def dataset():
    return load(scan([], None), [8000], ["train", "validation"])[8000]


@pytest.fixture(scope="module")
def pool(dataset):
    return make_pool(dataset, CANDIDATE.front_end, BOARD_DBFS, 240, math.inf)


def trained(pool, steps, seconds=math.inf, seed=0, candidate=CANDIDATE, **aids):
    course = Course(candidate.graph, candidate.plain.graph.widths, **aids)
    return train(course, pool, steps, seconds, seed, lambda _: None)


def test_streams_hold_every_label_from_a_boards_level_to_a_phones(dataset):
    made = list(islice(streams(dataset, BOARD_DBFS, seed=0), 150))
    assert set(np.concatenate([stream.labels for stream in made])) == set(range(6))
    levels = [
        20 * np.log10(augment.rms(stream.pcm[start:end]) / 32768)
        for stream in made
        for label, start, end in zip(*stream[1:4], strict=True)
        if label < 4
    ]
    assert np.quantile(levels, 0.02) < BOARD_DBFS < -20 < np.quantile(levels, 0.95)
    ends = np.concatenate([stream.word_ends[stream.labels < 4] for stream in made])
    assert np.ptp(ends % slot_samples(dataset)) > CANDIDATE.graph.step_samples * 0.9


def test_a_pool_holds_the_c_front_ends_features_cached_or_not(dataset, pool):
    first = next(streams(dataset, BOARD_DBFS, seed=0))
    assert np.array_equal(pool.features[0], extract(CANDIDATE.front_end, first.pcm))
    again = make_pool(dataset, CANDIDATE.front_end, BOARD_DBFS, 240, math.inf)
    assert np.array_equal(again.features, pool.features)
    louder = make_pool(dataset, CANDIDATE.front_end, BOARD_DBFS + 20, 1, math.inf)
    assert not np.array_equal(louder.features[0], pool.features[0])


def test_training_learns_prunes_and_ends_in_integers_near_the_floats(pool):
    result = trained(pool, 150)
    assert result.losses[-1] < 0.75 * result.losses[0]
    for layer, parameters in zip(CANDIDATE.graph.layers, result.parameters, strict=True):
        if kept := getattr(layer.operator, "kept_blocks", None):
            blocks = parameters["weights"].reshape(24, -1, 4).any(axis=2)
            assert blocks.sum(axis=1).max() == kept == blocks.shape[1] // 2
    codes = network_reference(CANDIDATE.graph, result.parameters, pool.features[0])[-1][:, 0]
    with torch.no_grad():
        floats = result.in_floats(torch.from_numpy(pool.features[:1]))[0].numpy()
    assert np.abs((codes - 128.0) * LOGIT_STEP - floats).mean() < 0.2


@pytest.fixture(scope="module")
def parent(pool):
    return trained(pool, 200, candidate=CANDIDATE.plain)


def integer_loss(candidate, result, pool):
    """Of the integer reference, on a few batches."""

    def logits(codes):
        graph, features = candidate.graph, codes.numpy().round().astype(np.uint8)
        made = [network_reference(graph, result.parameters, each)[-1][:, 0] for each in features]
        return torch.from_numpy((np.stack(made) - 128.0) * LOGIT_STEP)

    lessons = Lessons.kind_for(candidate.graph)(candidate.graph, pool, np.random.default_rng(9))
    return np.mean([judge(logits(codes)).item() for codes, judge in islice(lessons, 4)])


@pytest.mark.parametrize(
    "choices",
    [
        {"quantization": {"weights": "int4", "granularity": "group_32"}},
        {"quantization": {"weights": "int4", "granularity": "per_tensor"}},
        {"quantization": {"weights": "int16", "activations": "int16"}},
        {"quantization": {"weights": "int4"}, "sparsity": {"share": 0.3, "channels": 0.2}},
        {"sparsity": {"share": 0.5, "pattern": "singles"}},
    ],
    ids=str,
)
def test_a_variant_learns_sooner_from_float_weights_than_from_nothing(pool, parent, choices):
    variant = Candidate.model_validate(CANDIDATE.plain.model_dump() | choices)
    floats = parent.in_floats.floats()
    warm = trained(pool, 40, candidate=variant, floats=floats, schedule=FROM_FLOATS)
    cold = trained(pool, 40, candidate=variant)
    for layer, parameters in zip(variant.graph.layers, warm.parameters, strict=True):
        check_integers(layer, parameters)
        if layer.weight_bits:
            assert parameters["weights"].shape == layer.operator.weight_shape(layer.source)
            assert np.abs(parameters["weights"]).max() > 2 ** (min(layer.weight_bits, 12) - 2)
    loss = integer_loss(variant, warm, pool)
    assert loss < 0.85 * integer_loss(variant, cold, pool)
    assert loss < 1.5 * integer_loss(CANDIDATE.plain, parent, pool)


def test_a_student_follows_its_teacher_even_into_error(pool, parent):
    taught = teacher.answers(CANDIDATE.plain.graph, parent.in_floats.floats(), pool)
    truth = pool.labels.clip(max=4)
    assert np.mean(taught.argmax(axis=-1) == truth) > 0.6
    swapped = taught[..., [1, 0, 2, 3, 4]]
    student = trained(pool, 200, candidate=CANDIDATE.plain, teaching=Teaching(swapped, 1, 2))
    given = teacher.answers(CANDIDATE.plain.graph, student.in_floats.floats(), pool).argmax(axis=-1)
    assert np.sum(given[truth == 0] == 1) > 3 * np.sum(given[truth == 0] == 0)


def test_a_teacher_at_a_higher_rate_hears_its_students_streams(dataset, pool):
    own = make_pool(dataset, teacher.teacher_design(16000).front_end, BOARD_DBFS, 1, math.inf)
    count = len(own.labels)
    assert np.array_equal(own.labels, pool.labels[:count])
    assert np.array_equal(own.word_ends, 2 * pool.word_ends[:count])
    assert own.slot_samples == 2 * pool.slot_samples
    theirs, ours = own.features[0, ::2, 5:25].mean(axis=1), pool.features[0].mean(axis=1)
    assert np.corrcoef(theirs[: len(ours)], ours)[0, 1] > 0.9


def test_the_seed_decides_the_weights(pool):
    first, again, other = (trained(pool, 12, seed=s).parameters[0]["weights"] for s in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_deadline_squeezes_the_whole_schedule(pool):
    result = trained(pool, 10**9, seconds=0.5)
    assert result.steps < 10**4
    assert (result.parameters[0]["weights"] == 0).mean() >= 0.5


def test_divergence_is_a_failure_not_a_model(pool, monkeypatch):
    monkeypatch.setattr(optimizer, "_OTHER_RATE", 1e30)
    with pytest.raises(JobError, match="diverged"):
        trained(pool, 30)


def test_mining_returns_to_a_stream_that_fools_the_network_but_not_for_ever(pool):
    lessons = Lessons.kind_for(CANDIDATE.graph)(CANDIDATE.graph, pool, np.random.default_rng(0))
    fooling = np.flatnonzero(pool.is_talk.any(axis=1))[0]
    made, visits = lessons._lesson, []

    def watched(rows, codes):
        codes, loss = made(rows, codes)
        logits = torch.zeros(len(rows), codes.shape[1] // CANDIDATE.graph.step_hops, 6)
        logits[..., 4] = 20
        logits[torch.from_numpy(rows == fooling), :, 0] = 40
        loss(logits)
        visits.append(int((rows == fooling).sum()))
        return codes, loss

    lessons._lesson = watched
    list(islice(lessons, 400))
    assert sum(visits[:60]) == 3
    assert sum(visits[60:80]) >= 8
    assert sum(visits[200:]) <= 12


@pytest.mark.parametrize(("scarcity", "drops"), [(0.5, False), (1, True)])
def test_only_scarce_recordings_bring_dropout_and_only_while_training(pool, scarcity, drops):
    network = trained(replace(pool, scarcity=scarcity), 5).in_floats
    codes = torch.from_numpy(pool.features[:2, :64])
    assert torch.equal(network(codes), network(codes))
    network.train()
    assert torch.equal(network(codes), network(codes)) != drops


@pytest.mark.parametrize(
    ("fires_ms", "latest_ms", "counts"),
    [(240, math.inf, True), (240, 40, False), (0, 40, True), (-60, -500, True)],
)
def test_under_a_tight_latency_limit_only_a_prompt_score_counts(pool, fires_ms, latest_ms, counts):
    graph, rows = CANDIDATE.graph, np.arange(12)
    lessons = StreamLessons(graph, pool, np.random.default_rng(0), latest_ms=latest_ms)
    streams, slots = np.nonzero(pool.labels[rows] < 4)
    labels, samples = pool.labels[streams, slots], pool.word_ends[streams, slots] + 8 * fires_ms

    def firing(codes):
        logits = torch.zeros(len(rows), codes.shape[1] // graph.step_hops, 6)
        steps = np.array([graph.steps_within(each) - 1 for each in samples])
        for step in (steps, steps + 1):
            logits[streams, step.clip(max=logits.shape[1] - 1), labels] = 10
        return logits

    answered = lessons.answers(rows, firing).argmax(dim=-1).numpy()[streams, slots]
    assert np.mean(answered == labels) == pytest.approx(float(counts), abs=0.05)
