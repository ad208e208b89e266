"""Studies made so that the true answer to "what holds me back?" is known."""

import random

import pytest

from benchmarks.made_up_study import CANDIDATE, made_up
from kwsnas.space.compression import Quantization, Sparsity
from kwsnas.study import hindrances
from kwsnas.study.binding import broken_limits
from kwsnas.study.demands import allowances
from kwsnas.study.evidence import seen
from kwsnas.study.front import trials_on_front
from kwsnas.study.intervals import can_tell_apart
from kwsnas.study.records import SpeakerMisses
from tests.study.samples import settings, study_of

KIB = 1024
INT4 = CANDIDATE.model_copy(update={"quantization": Quantization(weights="int4")})


def trained(trial, accuracy, kib=20, steps=6000, cycles=2e6, **fields):
    return made_up(trial, steps, accuracy, kib * KIB, cycles, is_finalist=steps > 1000, **fields)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """made(records, ...) gives a study in memory, with 40 KiB of Flash unless told."""
    empty = {}

    def make(records, objectives=None, **limits):
        key = objectives, *limits.items()
        if key not in empty:
            chosen = settings(objectives, **{"flash_bytes": 40 * KIB} | limits)
            empty[key] = study_of(tmp_path_factory.mktemp("study"), [], chosen)
        return empty[key].supposing(empty[key].settings.target, records)

    return make


def found(study):
    everything = {trial: seen(study, record) for trial, record in study.records.items()}
    return hindrances.findings(study, everything, trials_on_front(study))


def flash(study):
    return next(each for each in found(study).limits if each.title == "Flash")


def choice(study, title):
    return {each.value: each for each in dict(found(study).choices)[title]}


@pytest.mark.parametrize(
    ("others", "verdict", "evidence"),
    [
        ([], "may bind", "Nothing beyond it was trained. No candidate with a third less"),
        ([(0.85, 20)], "may bind", "trial 1 (20 KiB): 85.0% against 90.0%"),
        ([(0.899, 20)], "is tight", "0.1 points worse (-2."),
        ([(0.899, 20, 400)], "may bind", "no trend is known"),
        ([(0.96, 60)], "binds", "Relaxing it to 60 KiB admits trial 1: 96.0% against 90.0%"),
        ([(0.91, 60)], "may bind", "so it may be chance"),
        ([(0.96, 60, 400)], "binds", "unlike training (400 steps; 6,000 steps)"),
        ([(0.96, 60, 24_000)], "may bind", "unlike training (24,000 steps; 6,000 steps)"),
        ([(0.8, 60), (0.899, 20)], "is tight", "10.0 points worse"),
    ],
)
def test_the_verdict_on_a_limit_follows_the_evidence(made, others, verdict, evidence):
    rest = (trained(trial, *figures) for trial, figures in enumerate(others, 1))
    finding = flash(made([trained(0, 0.9, 38), *rest]))
    assert (finding.verdict, finding.load) == (verdict, 0.95)
    assert evidence in " ".join(finding.evidence)


def test_longer_training_is_not_taken_for_the_gain_of_a_looser_limit(made):
    curve = ((6000, 0.11), (24_000, 0.04))
    finding = flash(made([trained(0, 0.9), trained(1, 0.96, 60, 24_000, curve=curve)]))
    assert finding.verdict == "has room"
    assert "89.0% against 90.0% after about 6,000 steps each" in finding.evidence[0]
    assert "1 would extend the front" in finding.evidence[0]


def test_a_candidate_that_breaks_two_limits_names_both(made):
    records = [trained(0, 0.9), trained(1, 0.97, 60, cycles=5e6)]
    findings = found(made(records, cycles_per_second=4e6))
    assert [each.verdict for each in findings.limits[:3]] == ["binds", "binds", "has room"]
    assert "Relaxing it to 60 KiB and cycles a second to 5 M admits trial 1" in findings.headline
    assert "would extend" not in findings.limits[0].evidence[0]


def test_fewer_misses_are_a_gain_and_cross_validated_ones_are_unlike_others(made):
    objectives = ("misses", "flash")
    study = made([trained(0, 0.9), trained(1, 0.98, 60)], objectives)
    assert "10.0% misses. The limit on Flash binds." in found(study).headline
    assert "8.0 points better" in found(study).headline
    speakers = [SpeakerMisses(speaker="a", misses=70, clips=700)]
    study = made([trained(0, 0.9, by_speaker=speakers), trained(1, 0.98, 60)], objectives)
    assert flash(study).verdict == "may bind"
    assert "cross-validated" in flash(study).evidence[0]


def test_real_time_is_judged_at_the_fastest_clock_not_the_most_frugal(made):
    study = made([trained(0, 0.9)])
    point = study.costs(study.records[0]).operating_point
    [finding] = [each for each in found(study).limits if each.title == "real time"]
    slowdown = study.settings.target.profile.top_clock_hz / point.clock_hz
    assert slowdown > 1
    assert finding.load == pytest.approx(point.load / slowdown, rel=0.3)


def test_demands_break_a_limit_just_where_the_study_says_so(made):
    draw, records = random.Random(0), []
    for trial in range(60):
        heard = {"delay_ms": draw.choice([None, 0, 150, 400])}
        record = trained(
            trial, 0.9, draw.randint(20, 50), 6000, draw.uniform(1e6, 6e6), heard=heard
        )
        usage = record.usage.model_copy(
            update={"worst_block_cycles": draw.randint(10**5, 6 * 10**5)}
        )
        records.append(record.model_copy(update={"usage": usage}))
    study = made(records, battery_life_hours=70, latency_ms=250)
    limits, broken = allowances(study.settings.target.limits), set()
    for record in records:
        own = broken_limits(seen(study, record), limits)
        assert len(own) == len(study.breaches(record))
        broken.update(own)
    assert broken == {"flash_bytes", "latency_ms", "battery_life_hours", "time_share"}


def test_a_difference_is_sure_just_where_the_front_can_tell_two_apart(made):
    study = made([trained(n, 0.9 - n / 200) for n in range(12)])
    best, *others = study.records.values()
    sure = [seen(study, best).scores[0].over(seen(study, x).scores[0]).is_sure for x in others]
    assert sure == [can_tell_apart(best, other, "accuracy") for other in others]
    assert set(sure) == {False, True}


def test_a_choices_effect_is_found_although_training_hides_it(made):
    """int4 costs 3 points, but most of its trials were trained longer, which gains 10."""
    stages = [(CANDIDATE, 400, 0.8)] * 12 + [(CANDIDATE, 6000, 0.9)] * 3
    stages += [(INT4, 400, 0.77)] * 2 + [(INT4, 6000, 0.87)] * 8
    records = [
        trained(trial, accuracy, 15 if design is INT4 else 20, steps, candidate=design)
        for trial, (design, steps, accuracy) in enumerate(stages)
    ]
    int4 = choice(made(records), "bit width")["int4"]
    assert (int4.trained, len(int4.pairs), len({t for x in int4.pairs for t in x})) == (10, 5, 10)
    assert int4.difference.gain == pytest.approx(-0.03)
    assert -0.05 < int4.difference.low < int4.difference.high < -0.01
    assert "Flash -25%" in int4.costs


def test_a_choice_without_effect_is_seldom_said_to_have_one(made):
    draw, sure = random.Random(0), 0
    for _ in range(20):
        records = [
            trained(n, round(draw.gauss(0.85, 0.03), 3), candidate=(CANDIDATE, INT4)[n % 2])
            for n in range(8)
        ]
        sure += choice(made(records), "bit width")["int4"].difference.is_sure
    assert sure <= 3


def test_candidates_that_differ_in_more_than_one_thing_are_no_pair(made):
    both = INT4.model_copy(update={"sparsity": Sparsity(share=0.5)})
    gated = INT4.model_copy(update={"energy_gate": True})
    records = [trained(trial, 0.9) for trial in range(4)]
    records += [trained(4, 0.9, candidate=both), trained(5, 0.9, candidate=gated)]
    records.append(trained(6, 0.9, candidate=INT4, inherited_steps=20_000))
    assert choice(made(records), "bit width")["int4"].quality == "no like pair to compare"
    records[6] = trained(6, 0.8, candidate=INT4)
    int4 = choice(made(records), "bit width")["int4"]
    assert int4.difference is None
    assert int4.quality.endswith("too few to tell")


def test_the_lines_for_no_trial_no_fit_and_no_pressure(made):
    assert hindrances.lines(made([])) == []
    headline, *_ = hindrances.lines(made([trained(0, 0.9, 90), trained(1, 0.8, 50)]))
    assert headline.endswith("The nearest is trial 1: relax Flash to 50 KiB.")
    headline, room, choices, caveat = hindrances.lines(made([trained(0, 0.9, 10, 400)]))
    assert "after brief training. No limit is seen to bind" in headline
    assert "Flash 25%" in room
    assert "bit width (all int8)" in choices
    assert "association among the candidates" in caveat
