"""The real MLflow UI, in a real browser, on a study that has been moved."""

import os
import re
import urllib.error
import urllib.request
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from kwsnas.storage import write_whole
from kwsnas.tracking import Tracker
from kwsnas.tracking.wording import search_name
from tests.browser import is_outside, open_front, open_page, plotted, running_ui
from tests.tracking.samples import AWKWARD_FOLDER, AWKWARD_TEXTS, awkward_view, point, ui_command

STUDY = awkward_view()
NAMES = {each.trial: each.name for each in STUDY.points}

# Loaded into the server as sitecustomize: logs where it listens, and refuses to reach out.
WATCHER = """
import os, sys

def watch(event, arguments):
    reaching = event in ("socket.connect", "socket.sendto", "socket.gethostbyaddr")
    if reaching or event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        note(f"{event} {arguments}")
        raise OSError("refused by the test")
    if event == "socket.bind":
        note(f"bind {arguments[1][0]}")

def note(line):
    with open(os.environ["SOCKET_LOG"], "a") as log:
        print(line, file=log)

sys.addaudithook(watch)
"""


@pytest.fixture(scope="module")
def ui(tool, tmp_path_factory):
    root = tmp_path_factory.mktemp("ui")
    write_whole(root / "first/designs/4.html", b"<h1>Four</h1>")
    Tracker(root / "first").sync(STUDY)
    folder = (root / "first").rename(root / AWKWARD_FOLDER)
    (root / "sitecustomize.py").write_text(WATCHER)
    (home := root / "home").mkdir()
    # Nothing here says "test" or "CI", which would turn MLflow's telemetry off for us.
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "PYTHONPATH": os.pathsep.join([str(root), str(Path(__file__).parents[2])]),
        "SOCKET_LOG": str(root / "sockets"),
        "MLFLOW_TRACKING_URI": f"sqlite:///{home}/other.db",
        "MLFLOW_SERVER_DISABLE_SECURITY_MIDDLEWARE": "true",
        "MLFLOW_ENABLE_WORKSPACES": "true",
    }
    with (
        running_ui(ui_command(folder), env=environment, cwd=home) as address,
        open_page(tool("chromium"), width=1600) as page,
    ):
        origin = address.partition("/#")[0]
        yield SimpleNamespace(folder=folder, address=address, origin=origin, page=page)
    # urllib3 binds ::1 for a moment, to learn whether there is IPv6.
    assert set((root / "sockets").read_text().splitlines()) - {"bind ::1"} == {"bind 127.0.0.1"}
    assert list(home.iterdir()) == []


def expect_listed(page, trials):
    names = page.locator(".ag-row [col-id*='Run Name'] a")
    for trial in trials:
        expect(names.filter(has_text=NAMES[trial]).first).to_be_attached()
    expect(names).to_have_count(1 + len(trials))
    assert set(names.all_inner_texts()) == {search_name(STUDY), *(NAMES[trial] for trial in trials)}


def test_the_address_opens_on_the_front(ui):
    frame = open_front(ui.page, ui.address)
    assert plotted(frame) == [(1, 90), (3, 94), (2.5, 88)]
    expect(frame.locator("#warning")).to_be_in_viewport()
    expect(frame.locator("#plot")).to_be_in_viewport(ratio=1)
    expect(ui.page.get_by_text("Welcome to MLflow Assistant")).to_have_count(0)
    frame.locator("#front tbody tr").last.click()
    expect(frame.locator("#chosen-command")).to_contain_text("--pick 5 ")
    frame.locator("[data-metric=power_mw] [type=number]").fill("2")
    assert plotted(frame) == [(1, 90)]
    frame.get_by_role("button", name="What holds me back?").click()
    expect(frame.locator("#binding")).to_be_in_viewport()

    ui.page.get_by_text("front.csv", exact=True).click()
    expect(ui.page.get_by_text("4 temporal 4x48 16kHz")).to_be_attached()


def test_candidates_are_listed_and_the_tag_filters_them(ui):
    ui.page.goto(f"{ui.origin}/#/experiments/0/runs")
    expect_listed(ui.page, [1, 2, 4, 5, 7])
    expect(ui.page.get_by_role("gridcell", name="0.94", exact=True)).to_be_visible()
    search = ui.page.get_by_placeholder(re.compile("metrics.rmse"))
    search.fill("tags.front = 'false'")
    search.press("Enter")
    expect_listed(ui.page, [2, 7])
    expect(ui.page.locator(".ag-row [col-id*='Run Name']").first).to_have_css("width", "400px")


def test_runs_are_filtered_by_design_and_figures_and_then_compared(ui):
    ui.page.goto(f"{ui.origin}/#/experiments/0/runs")
    search = ui.page.get_by_placeholder(re.compile("metrics.rmse"))
    search.fill("tags.fits = 'true' and params.`network.width` != '8' and metrics.accuracy > 0.87")
    search.press("Enter")
    expect_listed(ui.page, [4, 5])
    for trial in (4, 5):
        ui.page.locator(".ag-row", has_text=NAMES[trial]).get_by_role("checkbox").check()
    ui.page.get_by_role("button", name="Compare").click()
    expect(ui.page.get_by_text("Comparing 2 Runs").first).to_be_visible()
    widths = ui.page.get_by_role("row", name=re.compile("^network.width ")).locator("td")
    expect(widths).to_have_count(2)
    assert set(widths.all_inner_texts()) == {"32", "40"}
    for accuracy in ("0.94", "0.88"):
        expect(ui.page.get_by_text(accuracy, exact=True).first).to_be_attached()


def test_the_description_shows_users_text_as_text_and_its_links_work(ui):
    ui.page.goto(ui.address.partition("/artifacts")[0])
    ui.page.get_by_text("Show more").click()
    heading = ui.page.get_by_role("heading", name="⚠")
    assert heading.inner_text() == f"⚠ {STUDY.warning}"
    description = heading.locator("..")
    assert description.locator("strong").all_inner_texts() == [
        ", ".join(AWKWARD_TEXTS),
        STUDY.target,
    ]
    assert description.locator("li").all_inner_texts() == [
        f"94.0% · 3 mW · 40 KiB: {NAMES[4]}",
        f"90.0% · 1 mW · 20 KiB: {NAMES[1]}",
        f"88.0% · 2.5 mW · 10 KiB: {NAMES[5]}",
        *STUDY.notes,
    ]
    assert description.locator("img, b, em, code, del, ol").count() == 0

    child, listing = (
        description.get_by_role("link", name=name).get_attribute("href")
        for name in (NAMES[4], "Runs on the front")
    )
    ui.page.goto(f"{ui.origin}/{child}")
    expect(ui.page.get_by_text("kwsnas export STUDY --pick 4 --out fw")).to_be_attached()
    expect(ui.page.get_by_text(f"kwsnas export {child[-32:]} --out fw")).to_be_attached()
    design = ui.page.get_by_role("link", name="Its network").get_attribute("href")
    ui.page.goto(f"{ui.origin}/{design}")
    expect(ui.page.frame_locator("iframe.mlflow-html-iframe").locator("h1")).to_have_text("Four")
    ui.page.goto(f"{ui.origin}/{listing}")
    expect_listed(ui.page, [1, 4, 5])


def test_a_reload_shows_what_a_running_search_has_added(ui):
    tracker = Tracker(ui.folder)
    ui.page.goto("about:blank")
    try:
        tracker.sync(replace(STUDY, points=(*STUDY.points, point(9, 0.5, 0.5, 5, True))))
        with ui.page.expect_response(re.compile(r"mlflow-artifacts/.*/front\.html")) as reply:
            assert (0.5, 50) in plotted(open_front(ui.page, ui.address))
        assert reply.value.headers["cache-control"] == "no-cache"
    finally:
        tracker.sync(STUDY)


def test_only_this_machines_pages_may_use_the_server(ui):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(ui.origin) as reply:
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'self' ")
    renamed = urllib.request.Request(ui.origin, headers={"Host": "other.invalid"})
    with pytest.raises(urllib.error.HTTPError, match="403"):
        opener.open(renamed)


def test_the_browser_helper_knows_what_is_outside():
    assert is_outside("https://other.invalid/127.0.0.1")
    assert is_outside("http://127.0.0.1.invalid/")
    assert not is_outside("http://127.0.0.1:5000/")
