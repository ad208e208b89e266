"""front.html as a plain file, in a real browser."""

import math
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from kwsnas.tracking.report import render_report
from tests.browser import open_page, plotted
from tests.tracking.samples import AWKWARD_TEXTS, POINTS, awkward_view, view


@pytest.fixture(scope="module")
def page(tool):
    with open_page(tool("chromium"), width=1000, height=700) as page:
        yield page


@pytest.fixture
def show(page, tmp_path):
    errors = []

    def note(error):
        errors.append(error)

    def show(study):
        (tmp_path / "front.html").write_bytes(b"".join(render_report(study)))
        page.goto((tmp_path / "front.html").as_uri())

    page.on("pageerror", note)
    yield show
    page.remove_listener("pageerror", note)
    assert errors == []


def point_at(page, trace, index):
    """Moves the mouse there, and waits for the label."""
    script = """(plot, [name, index]) => {
        const marker = [...plot.querySelectorAll(".scatterlayer .trace")]
            .find((group) => group.__data__[0].trace.name === name)
            .querySelectorAll(".point")[index].getBoundingClientRect();
        return [marker.x + marker.width / 2, marker.y + marker.height / 2];
    }"""
    page.mouse.move(*page.locator("#plot").evaluate(script, [trace, index]))
    expect(page.locator(".hovertext")).to_be_visible()


def test_the_plot_shows_every_candidate_and_the_limits_on_any_axes(page, show):
    show(view())
    assert plotted(page) == [(1, 90), (3, 94), (2.5, 88)]
    assert plotted(page, "Steps") == [(1, 90), (3, 94)]
    assert plotted(page, "Others") == [(2, 85)]
    assert plotted(page, "Does not fit") == [(6, 96)]
    expect(page.locator(".shape-label-text")).to_have_text(["limit 5 mW"])
    expect(page.locator("#warning")).to_have_count(0)

    page.select_option("#x-metric", label="Flash")
    page.select_option("#y-metric", label="SRAM")
    assert plotted(page) == [(20, 4.5), (40, 6), (10, 6.5)]
    assert plotted(page, "Steps") == [(10, 6.5), (20, 4.5)]
    expect(page.locator(".xtitle")).to_have_text("Flash (KiB)")
    expect(page.locator(".shape-label-text")).to_have_text(["limit 15 KiB"])


@pytest.mark.parametrize("logarithmic", [False, True])
def test_a_limit_is_drawn_at_its_value(page, show, logarithmic):
    show(view(limits={"power_mw": 3}))
    page.set_checked("#logarithmic", logarithmic)
    line = page.locator(".shapelayer path").first.bounding_box()
    ring = page.locator(".scatterlayer .trace").last.locator(".point").bounding_box()
    assert plotted(page, "Chosen") == [(3, 94)]
    assert line["x"] + line["width"] / 2 == pytest.approx(ring["x"] + ring["width"] / 2, abs=1)


def test_hover_gives_the_figures_and_a_click_gives_the_design(page, show):
    show(view())
    expect(page.locator("#chosen-command")).to_have_text("kwsnas export STUDY --pick 4 --out fw")
    point_at(page, "Does not fit", 0)
    label = page.locator(".hovertext")
    expect(label).to_contain_text("Accuracy 96.0% (validation clips, integer C)")
    expect(label).to_contain_text("Flash 90 KiB (estimated)")
    page.mouse.down()
    page.mouse.up()
    expect(page.locator("#chosen-command")).to_have_text("kwsnas export STUDY --pick 7 --out fw")
    expect(page.locator("#chosen-standing")).to_contain_text("does not fit: power 6 mW over 5 mW")
    assert page.text_content("#chosen-design") == POINTS[4].candidate_yaml

    rows = page.locator("#front tbody tr")
    assert [row.locator("td").all_inner_texts()[:4] for row in rows.all()] == [
        ["4 temporal 4x48 16kHz", "94.0%", "3 mW", "40 KiB"],
        ["1 temporal 4x48 16kHz", "90.0%", "1 mW", "20 KiB"],
        ["5 temporal 4x48 16kHz", "88.0%", "2.5 mW", "10 KiB"],
    ]
    rows.last.click()
    expect(page.locator("#chosen-command")).to_contain_text("--pick 5 ")


def test_an_interval_is_a_bar_on_either_axis_and_a_range_in_the_table(page, show):
    ends = {"accuracy_low": 0.75, "accuracy_high": 0.95}
    show(view(points=(replace(POINTS[0], metrics=POINTS[0].metrics | ends), *POINTS[1:])))
    expect(page.locator("#front [data-trial='1'] small")).to_have_text("75.0% to 95.0%")
    assert not any("_low" in name for name in page.locator("option").all_inner_texts())
    script = "plot => plot.data.find((each) => each.name === 'Front').error_y"
    bars = page.locator("#plot").evaluate(script)
    assert (bars["arrayminus"], bars["array"]) == ([15, 0, 0], [5, 0, 0])
    assert page.locator("#plot").evaluate("plot => plot.layout.yaxis.range[0]") < 75
    expect(page.locator(".xerror")).to_have_count(0)
    page.select_option("#x-metric", label="Accuracy")
    expect(page.locator(".xerror").first).to_be_attached()
    page.locator("#front [data-trial='1']").click()
    expect(page.locator("#chosen-figures")).to_contain_text("75.0% to 95.0%")


def test_users_text_stays_text(page, show):
    study = awkward_view()
    show(study)
    text = study.points[0].name
    assert page.inner_text("#warning") == study.warning
    assert page.inner_text("h1") == f"{', '.join(AWKWARD_TEXTS)} on {text}"
    assert page.locator("#notes li").all_inner_texts()[2:] == list(study.notes)
    point_at(page, "Front", 0)
    lines = page.locator(".hovertext .line").all_text_contents()
    assert (lines[0], lines[2]) == (text, f"Accuracy 90.0% ({text})")
    page.get_by_role("button", name=text).click()
    assert page.inner_text("#chosen-name") == page.inner_text("#chosen-design") == text
    assert page.locator("b, img").count() == 0


def test_no_point_one_point_and_no_front(page, show):
    show(view(points=(), running=True))
    expect(page.locator("#empty")).to_be_visible()
    expect(page.locator("#progress")).to_have_text("0 trained, 0 on the front, still searching")

    endless = replace(POINTS[0], metrics={**POINTS[0].metrics, "battery_life_hours": math.inf})
    show(view(points=(endless,), objectives=("accuracy",), limits={}))
    assert plotted(page) == [(1, 90)]
    point_at(page, "Front", 0)
    expect(page.locator(".hovertext")).to_contain_text("Battery life n/a")
    page.select_option("#x-metric", label="Battery life")
    assert plotted(page) == [(None, 90)]

    show(view(points=POINTS[4:]))
    assert (plotted(page), plotted(page, "Does not fit")) == ([], [(6, 96)])
    expect(page.locator("#chosen-command")).to_contain_text("--pick 7 ")
