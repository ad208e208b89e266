import csv
import html
import io
import math
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kwsnas.tracking.descriptions import describe_point, describe_search
from kwsnas.tracking.metrics import display, front
from kwsnas.tracking.table import render_table
from kwsnas.tracking.wording import search_name
from tests.tracking.samples import POINTS, WARNING, point, view


def rows(study):
    return list(csv.DictReader(io.StringIO(render_table(study).decode("utf-8-sig"), newline="")))


@pytest.mark.parametrize(
    ("metric", "value", "text"),
    [
        ("accuracy", 0.9237, "92.4%"),
        ("flash_bytes", 147456, "144 KiB"),
        ("sram_bytes", 6656, "6.5 KiB"),
        ("cycles_per_second", 1_234_000, "1.23 M/s"),
        ("power_mw", 0.04567, "0.0457 mW"),
        ("battery_life_hours", 48000, "2,000 days"),
        ("battery_life_hours", math.inf, "n/a"),
        ("anything_else", 7, "7"),
    ],
)
def test_figures_are_written_in_their_units(metric, value, text):
    assert display(metric).text(value) == text


def test_the_front_is_listed_best_first():
    tie = point(9, 0.94, 2.9, 50, True)
    assert [each.trial for each in front(view(points=(*POINTS, tie)))] == [9, 4, 1, 5]
    missing = tuple(replace(p, metrics={**p.metrics, "miss_rate": 1 / p.trial}) for p in POINTS)
    by_misses = view(points=missing, objectives=("miss_rate", "power_mw"))
    assert [each.trial for each in front(by_misses)] == [5, 4, 1]


def test_the_csv_holds_the_front_in_stored_units():
    table = rows(view())
    assert [row["trial"] for row in table] == ["4", "1", "5"]
    assert {key: float(table[0][key]) for key in POINTS[2].metrics} == POINTS[2].metrics
    assert table[0]["basis.accuracy"] == "validation clips, integer C"
    assert table[0]["network.width"] == "32"
    assert "warning" not in table[0]
    assert rows(view(points=())) == []


def test_the_warning_starts_every_row():
    firsts = [next(iter(row.items())) for row in rows(view(warning=WARNING))]
    assert firsts == [("warning", WARNING)] * 3


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+A1", "@SUM(A1)", "\t=1", "\r=1", " =1"])
def test_no_cell_is_a_formula(text):
    odd = replace(POINTS[0], name=text, parameters={text: text})
    [row] = rows(view(points=(odd,), keywords=(text,), target=text, warning=text))
    assert {row[key] for key in ("name", "keywords", "target", "warning", f"'{text}")} == {
        f"'{text}"
    }


@given(st.text(alphabet='a小",;\n\r =', min_size=1))
def test_names_survive_the_csv(name):
    [row] = rows(view(points=(replace(POINTS[0], name=name),)))
    assert row["name"].removeprefix("'") == name


@given(st.text(alphabet="a1 .&#;<>*_`[]()|\\\n", min_size=1).filter(str.strip))
def test_escaped_markdown_reads_as_the_text(warning):
    heading = describe_point(POINTS[0], warning, "a" * 32).partition("\n")[0].removeprefix("### ⚠ ")
    assert html.unescape(heading) == " ".join(warning.split())
    assert not set(heading) & set("<>*_`[]|\\")


def test_a_search_is_named_by_what_it_is_for_within_mlflows_length():
    assert search_name(view(keywords=("yes",) * 20)) == "kitchen: yes +19 on stm32l072"
    assert len(search_name(view(name="a" * 255, keywords=("b" * 255,), target="c" * 64))) <= 250


def test_a_long_front_is_cut_at_a_line_to_fit_in_a_tag():
    points = tuple(point(trial, 0.5 + trial / 1000, 1 + trial, 10, True) for trial in range(200))
    text = describe_search(view(points=points), "a" * 32, dict.fromkeys(range(200), "b" * 32))
    shown = text.count("temporal")
    assert 7000 < len(text) <= 8000
    assert "[199 temporal" in text
    assert f"The report has {200 - shown} more." in text
    assert text.endswith("- A quarter of the chip is left free.")
