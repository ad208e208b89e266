"""front.html as a plain file, in a real browser."""

import math
import random
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from benchmarks.made_up_study import made_up
from kwsnas.study.front import trials_on_front
from kwsnas.study.records import SpeakerMisses
from kwsnas.tracking.of_study import view_of
from kwsnas.tracking.report import render_report
from tests.browser import open_page, plotted
from tests.study.samples import record, settings, study_of
from tests.tracking.samples import AWKWARD_TEXTS, POINTS, awkward_view, page_of, view


@pytest.fixture(scope="module")
def page(tool):
    with open_page(tool("chromium"), width=1000, height=700) as page:
        yield page


@pytest.fixture
def show(page, tmp_path):
    errors = []

    def note(error):
        errors.append(error)

    def show(study, folder=tmp_path):
        (folder / "front.html").write_bytes(b"".join(render_report(study)))
        page.goto((folder / "front.html").as_uri())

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


def listed(page):
    rows = page.locator("#front tbody tr")
    return rows.evaluate_all("rows => rows.map((row) => Number(row.dataset.trial))")


def slider(page, metric, kind="range"):
    return page.locator(f"[data-metric={metric}] [type={kind}]")


def test_the_plot_shows_every_candidate_and_the_limits_on_any_axes(page, show):
    show(view())
    assert plotted(page) == [(1, 90), (3, 94), (2.5, 88)]
    assert plotted(page, "Steps") == [(1, 90), (3, 94)]
    assert plotted(page, "Others") == [(2, 85)]
    assert plotted(page, "Does not fit") == plotted(page, "Baseline") == [(6, 96)]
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
    expect(page.locator("#chosen-command")).to_have_text(
        "kwsnas export STUDY --pick 7 --ignore-limits --out fw"
    )
    expect(page.locator("#chosen-standing")).to_contain_text("does not fit: power 6 mW over 5 mW")
    assert page.text_content("#chosen-design") == POINTS[4].candidate_yaml

    rows = page.locator("#front tbody tr")
    assert [row.locator("td").all_inner_texts()[:4] for row in rows.all()] == [
        ["7 temporal 4x48 16kHz\noutside the limit on Power", "96.0%", "6 mW", "90 KiB"],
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


def test_sliders_tighten_and_relax_the_limits_and_the_front_follows(page, show):
    show(view())
    tally, reset = page.locator("#counts"), page.locator("#reset")
    expect(tally).to_have_text("4 fit, 3 on the front.")
    expect(reset).to_be_hidden()

    slider(page, "power_mw").press("ArrowRight")
    expect(slider(page, "power_mw", "number")).to_have_value("6")
    assert (plotted(page)[-1], plotted(page, "Does not fit")) == ((6, 96), [])
    expect(tally).to_have_text("5 fit (1 newly), 4 on the front.")
    expect(page.locator("#chosen-standing")).to_contain_text("With the sliders: on the front")
    expect(page.locator(".shape-label-text")).to_have_text(["limit 5 mW", "6 mW"])

    for _ in range(3):
        slider(page, "power_mw").press("ArrowLeft")
    assert plotted(page) == [(1, 90), (2.5, 88)]
    expect(page.locator("#chosen-command")).to_contain_text("--pick 1 ")
    slider(page, "sram_bytes").press("End")
    expect(tally).to_have_text("3 fit, 2 on the front. None trained past the SRAM limit.")
    slider(page, "flash_bytes", "number").fill("1")
    assert (plotted(page), listed(page)) == ([], [7])

    reset.click()
    assert plotted(page) == [(1, 90), (3, 94), (2.5, 88)]
    slider(page, "accuracy", "number").fill("94")
    assert plotted(page) == [(3, 94)], "a figure that equals its limit is within it"


@pytest.mark.parametrize("quality", ["accuracy", "misses"])
def test_the_sliders_front_is_that_of_a_study_with_those_limits(page, show, tmp_path, quality):
    draw, records = random.Random(0), []
    for trial in range(24):
        figures = draw.randint(80, 90) / 100, 1024 * draw.randint(10, 20), draw.choice([2e6, 4e6])
        speakers = [SpeakerMisses(speaker="a", misses=draw.randint(0, 5), clips=50)]
        is_sure = figures[1] > 12 * 1024 and trial % 2
        late = {"delay_ms": draw.choice([0, 250]), "by_speaker": speakers if is_sure else ()}
        records.append(record(trial, *figures, **late))

    def limited(kib, latency_ms):
        chosen = settings(
            (quality, "cycles", "flash"), flash_bytes=1024 * kib, latency_ms=latency_ms
        )
        return study_of(tmp_path / f"{kib} {latency_ms}", records, chosen)

    show(view_of(limited(15, 300), running=False))
    fronts = set()
    for kib, latency_ms in [(15, 300), (20, 300), (12, 300), (17, 200)]:
        slider(page, "flash_bytes", "number").fill(str(kib))
        slider(page, "latency_ms", "number").fill(str(latency_ms))
        assert set(listed(page)) == set(trials_on_front(limited(kib, latency_ms)))
        fronts.add(frozenset(listed(page)))
    assert len(fronts) > 2


def test_every_stop_of_a_slider_admits_another_candidate(page, show):
    odd = [replace(p, metrics={**p.metrics, "power_mw": p.trial / 3}) for p in POINTS]
    show(view(points=tuple(odd), limits={}))
    slider(page, "power_mw").press("Home")
    for count in range(1, 6):
        expect(page.locator("#counts")).to_contain_text(f"{count} fit")
        slider(page, "power_mw").press("ArrowRight")
    expect(slider(page, "power_mw", "number")).to_have_value("")


def test_the_table_sorts_by_any_column_either_way(page, show):
    show(view())
    assert listed(page) == [7, 4, 1, 5]
    page.locator("#front th", has_text="Flash").click()
    assert listed(page) == [5, 1, 4, 7]
    page.check("#everything")
    assert listed(page) == [5, 1, 2, 4, 7]
    page.locator("#front th").get_by_role("button", name="Flash").press("Enter")
    assert listed(page) == [7, 4, 2, 1, 5]
    expect(page.locator("[aria-sort=descending]")).to_contain_text("Flash")
    page.locator("#front th", has_text="Battery").click()
    assert listed(page) == [1, 2, 5, 4, 7], "the best comes first"
    page.locator("#front th", has_text="Candidate").click()
    assert listed(page) == [1, 2, 4, 5, 7]
    expect(page.locator("#front .over")).to_have_text(["6 mW"])


def test_the_report_leads_to_a_designs_page_which_shows_users_text_as_text(page, show, tmp_path):
    chosen = settings()
    data = chosen.data.model_copy(update={"labels": AWKWARD_TEXTS})
    confusion = tuple(tuple(range(10 * said, 10 * said + 6)) for said in range(6))
    trained = made_up(0, heard={"confusion": confusion, "miss_rate_by_keyword": (0.1,) * 4})
    study = study_of(tmp_path / "study", [trained], chosen.model_copy(update={"data": data}))
    path = page_of(study, 0)
    show(view_of(study, running=False), study.folder)
    page.locator("#chosen-page").click()
    expect(page).to_have_url(path.as_uri())
    assert page.locator("#confusion tbody th").all_text_contents() == list(AWKWARD_TEXTS)
    row = page.locator("#confusion tbody tr").nth(2)
    assert row.locator("td").all_inner_texts() == ["20", "21", "22", "23", "24", "25"]
    assert page.locator("b, img, script").count() == 0
    for section in ("network", "memory", "cycles", "power"):
        expect(page.locator(f"#{section} h2")).to_contain_text("estimated")
    expect(page.locator("#cycles")).to_contain_text("The whole, emulated, is ")
    expect(page.locator("#learning polyline, #det polyline")).to_have_count(2)
    expect(page.locator("#warning")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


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
    assert page.inner_text("#summary") == f"{text} What holds me back?"
    assert page.text_content("#hindrances").count(text) == 9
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
