import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kwsnas.data import augment
from kwsnas.data.dataset import Clip, Clips, Excerpt, Store
from kwsnas.evaluate import bounds, conditions, listening, tuning, wording
from kwsnas.evaluate.clips import Hearing, answer, staged
from kwsnas.evaluate.quality import Heard
from kwsnas.graph.detector import Event
from kwsnas.space.candidate import Candidate

GRAPH = Candidate.load("causal-48").adapted(classes=4).graph
RATE = 16000


def clips_of(labels, pcm=None):
    store = Store(None)
    store.samples = np.zeros(RATE, np.int16) if pcm is None else pcm
    return Clips.of([Clip(Excerpt(store, 0, RATE), n, (1000, 8000), "", "", "") for n in labels])


def hearing(first=0, second=0, events=()):
    return Hearing(np.array([[first, second, 0, 0]], np.int16), list(events), slice(0, 1), RATE)


def heard(clips=None, others=(), talk=(), hours=1.0, events=()):
    scores = np.zeros((20 * len(talk) + 1, 4), np.int16)
    for place, (label, score) in enumerate(talk):
        scores[20 * place, label] = score
    labels, hearings = zip(*(clips or [(0, hearing(30000))]), strict=True)
    return Heard(GRAPH, clips_of(labels), list(hearings), list(others), scores, list(events), hours)


@pytest.mark.parametrize(
    ("run", "label"),
    [
        ([[17000, 0, 0, 0], [0, 20000, 0, 0]], 1),
        ([[16384, 0, 0, 0], [0, 0, 32000, 0]], 0),
        ([[16383, 0, 0, 16383], [0, 0, 0, 32000]], 2),
        ([[9000, 0, 0, 20000], [0, 0, 0, 32000]], 3),
    ],
)
def test_the_rule_for_a_clips_answer(run, label):
    assert answer(np.array(run)) == label


def test_a_clip_is_staged_in_noise_at_minus_70_dbfs():
    [(pcm, scored)] = staged(clips_of([0], np.full(RATE, 1000, np.int16)), GRAPH)
    assert (scored.start, scored.stop, len(pcm)) == (16000, 36800, 40000)
    assert (pcm[16000:32000] == 1000).all()
    assert 20 * np.log10(augment.rms(pcm[:16000]) / 32768) == pytest.approx(-70, abs=0.1)


def test_a_hit_needs_the_right_keyword_after_the_clip_starts():
    clips = [
        (0, hearing(30000, events=[Event(0, 30000, RATE + 9600)])),
        (0, hearing(0, 30000, events=[Event(1, 30000, RATE + 9600)])),
        (1, hearing(0, 30000, events=[Event(1, 30000, RATE - 1)])),
        (2, hearing(30000)),
    ]
    quality = heard(clips, others=[hearing(), hearing(events=[Event(0, 1, 1)])]).quality()
    assert (quality.miss_rate, quality.keyword_clips, quality.delay_ms) == (2 / 3, 3, 100)
    assert (quality.accuracy, quality.other_words_fired) == (0.5, 0.5)
    assert quality.confusion == ((1, 1, 0, 0), (0, 1, 0, 0), (1, 0, 0, 0), (0, 0, 0, 0))


def test_events_less_than_a_second_apart_count_once():
    events = [Event(0, 1, sample) for sample in (0, 15999, 16000, 40000)]
    assert listening.distinct(events, RATE) == 3


def test_no_event_in_ten_minutes_shows_only_under_18_an_hour():
    text = wording.false_accepts(heard(hours=1 / 6).quality(), 1, real_speech=True)
    assert "under 18.0 at 95%" in text
    assert "too short to support 1 an hour, which takes 3.0 h" in text
    assert "too short" not in wording.false_accepts(heard(hours=4).quality(), 1, real_speech=True)


def test_the_bounds_of_a_share():
    assert bounds.share_between(0, 10) == pytest.approx((0, 1 - 0.025**0.1))
    assert bounds.share_between(0.5, 100) == pytest.approx((0.3983, 0.6017), abs=1e-4)


def test_the_det_curve_trades_misses_for_false_accepts():
    clips = [(0, hearing(20000)), (0, hearing(32000))]
    curve = heard(clips, talk=[(0, 25000), (1, 17000)], hours=2).quality().det_curve
    points = dict.fromkeys((point.miss_rate, point.false_accepts_per_hour) for point in curve)
    assert list(points) == [(0, 1), (0.5, 0.5), (0.5, 0), (1, 0)]


def test_an_allowed_false_accept_goes_where_it_saves_the_most_misses():
    clips = [(0, hearing(32000))] * 8 + [(1, hearing(0, 25000)), (1, hearing(0, 26000))]
    found = heard(clips, talk=[(0, 31000), (1, 30000), (1, 22000)])
    assert tuning.tuned(found, 1.9, real_speech=True).thresholds[1] == 30001
    first, second = tuning.tuned(found, 2, real_speech=True).thresholds
    assert (31000 < first <= 32000, second) == (True, 22001)


def test_one_sound_in_the_talk_does_not_deafen_a_keyword_if_the_rate_allows_for_it():
    found = heard([(0, hearing(32700))] * 4, talk=[(0, 32767), (0, 31000)])
    assert tuning.tuned(found, 1, real_speech=True).thresholds[0] == 31001
    assert tuning.tuned(found, 0.9, real_speech=True).thresholds[0] == 32768


def test_a_margin_above_talk_is_taken_only_where_it_is_cheap_and_the_talk_is_short():
    talk = [(0, 24576), (0, 17000)]  # the first at odds of 3 to 1
    sure, unsure = (heard([(0, hearing(score))], talk=talk) for score in (32700, 20000))
    assert tuning.tuned(sure, 0.5, real_speech=True).thresholds[0] == pytest.approx(
        32767 * 6 / 7, abs=1
    )
    assert tuning.tuned(unsure, 0.5, real_speech=True).thresholds[0] == 24577
    assert tuning.tuned(sure, 1, real_speech=True).thresholds[0] == 24577


def test_new_talk_fires_at_the_rate_asked_for():
    random, fired = np.random.default_rng(0), []
    for _ in range(300):
        old, new = random.integers(17000, 32000, (2, 40))
        found = heard([(0, hearing(32700))], talk=[(0, score) for score in old])
        fired.append(np.sum(new >= tuning.tuned(found, 3, real_speech=True).thresholds[0]))
    assert np.mean(fired) == pytest.approx(3, abs=0.4)


@pytest.mark.parametrize(
    ("score", "least", "most"),
    [(32750, 32600, 32749), (32400, 32200, 32200), (30000, 30000, 30000)],
)
def test_without_real_speech_a_threshold_is_as_high_as_the_keyword_bears(score, least, most):
    found = heard([(0, hearing(score))] * 2)
    assert least <= tuning.tuned(found, 1, real_speech=False).thresholds[0] <= most


def test_a_keyword_that_is_mostly_missed_is_named():
    clips = [(0, hearing(events=[Event(0, 1, RATE)])), (1, hearing())]
    text = " ".join(wording.clip_lines(heard(clips).quality(), ["on", "off"]))
    assert "By keyword: on 0%, off 100%. It misses most takes of off." in text


SCORES = st.integers(0, 32767)


@given(
    st.lists(st.tuples(st.integers(0, 1), SCORES)),
    st.lists(st.tuples(SCORES, SCORES)),
    st.floats(0.1, 9),
)
def test_tuned_thresholds_keep_to_the_rate_and_reject_other_words(talk, others, rate):
    found = heard(others=[hearing(*scores) for scores in others], talk=talk)
    thresholds = tuning.tuned(found, rate, real_speech=True).thresholds
    assert min(thresholds) >= 16384
    assert sum(score >= thresholds[label] for label, score in talk) <= rate
    assert sum(a >= thresholds[0] or b >= thresholds[1] for a, b in others) <= 0.01 * len(others)


def test_conditions_have_the_levels_that_they_state():
    random = np.random.default_rng(0)
    clip, noise = (augment.quantized(level * random.standard_normal(RATE)) for level in (3000, 50))
    added = conditions.in_noise([noise], 10)(clip, clip) - clip.astype(float)
    assert augment.rms(added) == pytest.approx(3000 / 10**0.5, rel=0.02)
    assert augment.rms(conditions.with_gain(-12)(clip, clip)) == pytest.approx(754, rel=0.02)
    assert augment.rms(conditions.at_level(-55)(clip, clip)) == pytest.approx(58.3, rel=0.03)
    assert conditions.with_offset(0.1)(clip, clip).mean() == pytest.approx(3277, abs=80)
    assert len(conditions.with_clock_error(0.02)(clip, clip)) == 16320
