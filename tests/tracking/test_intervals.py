import csv
import io
import json

import pytest
from scipy.stats import binomtest

from benchmarks.made_up_study import CLIPS, KEYWORD_CLIPS, add, empty_study
from kwsnas.cli import show_study
from kwsnas.study.records import SpeakerMisses
from kwsnas.tracking.of_study import view_of
from kwsnas.tracking.table import render_table


def exact(count, total):
    return pytest.approx(tuple(binomtest(count, total).proportion_ci()))


def listed(study, capsys):
    show_study.front(study, as_json=True)
    return json.loads(capsys.readouterr().out)


def test_the_runs_and_the_csv_hold_both_intervals(study):
    view = view_of(study, running=False)
    [row] = csv.DictReader(io.StringIO(render_table(view).decode("utf-8-sig")))
    for figures in (view.points[0].metrics, row):
        accuracy, misses = (
            (float(figures[f"{name}_low"]), float(figures[f"{name}_high"]))
            for name in ("accuracy", "miss_rate")
        )
        assert (accuracy, misses) == (exact(900, CLIPS), exact(70, KEYWORD_CLIPS))


def test_the_front_marks_what_cannot_be_told_from_the_best(study, capsys):
    add(study, 2, accuracy=0.88, flash_bytes=15_000)
    add(study, 3, accuracy=0.86, flash_bytes=10_000)
    points = listed(study, capsys)
    assert [point["indistinguishable_from_best"] for point in points] == [True, True, False]
    assert (points[1]["accuracy_low"], points[1]["accuracy_high"]) == exact(880, CLIPS)
    assert "miss_rate_low" not in points[0]

    show_study.front(study)
    printed = capsys.readouterr().out
    rows = [line.split()[:5] for line in printed.splitlines()[3:6]]
    assert [row[1] for row in rows] == ["90.0%", "~88.0%", "86.0%"]
    assert rows[1][2:] == ["85.8%", "to", "89.9%"]
    assert "~ Its accuracy cannot be told from the best's" in printed


def test_a_cross_validated_miss_rate_counts_all_speakers(tmp_path, capsys):
    study = empty_study(tmp_path, ("misses", "flash"))
    add(study, 0, by_speaker=[SpeakerMisses(speaker=name, misses=3, clips=20) for name in "ab"])
    [point] = listed(study, capsys)
    assert (point["miss_rate_low"], point["miss_rate_high"]) == exact(6, 40)


def test_a_trial_without_a_float_accuracy_has_no_such_metric(study):
    study.records[0] = study.records[0].model_copy(update={"float_accuracy": None})
    points = view_of(study, running=False).points
    assert ["float_accuracy" in point.metrics for point in points] == [False, True]


def test_points_that_are_only_briefly_trained_are_named(study, capsys):
    add(study, 2, accuracy=0.88, flash_bytes=15_000, is_finalist=True)
    assert [point["trained_in_full"] for point in listed(study, capsys)] == [False, True]
    show_study.front(study)
    assert "Only briefly trained: 0." in capsys.readouterr().out
