import html
import re

import pytest

from benchmarks.made_up_study import add, empty_study, made_up
from kwsnas.cost.costs import estimate
from kwsnas.folders import shipped
from kwsnas.space.candidate import Candidate
from kwsnas.spec.units import format_bytes, format_cycles, format_power
from kwsnas.tracking.design_page import DesignPages
from kwsnas.tracking.of_study import Viewer
from tests.tracking.samples import page_of

SHIPPED = sorted(path.stem for path in (shipped("search_spaces") / "candidates").glob("*.yaml"))


def rows(page, identifier):
    """Of the first table after that element, by their first cell."""
    table = page.partition(f'id="{identifier}"')[2].partition("</table>")[0]
    cells = (re.findall(r"<td[^>]*>(.*?)</td>", row) for row in table.split("<tr>"))
    texts = ([html.unescape(re.sub("<.*?>", "", cell)) for cell in row] for row in cells if row)
    return {name: rest for name, *rest in texts}


@pytest.fixture(scope="module")
def roomy(tmp_path_factory):
    return empty_study(tmp_path_factory.mktemp("study"), chip="nrf52840")


@pytest.mark.parametrize("name", SHIPPED)
def test_a_page_accounts_for_every_layer_byte_cycle_and_consumer(roomy, name):
    labels = roomy.settings.data.labels
    candidate = Candidate.load(name).for_data(labels)
    estimated = estimate(candidate.graph, roomy.settings.target, labels)
    costs, style = estimated.costs, estimated.plan.style
    plan = {"usage": costs.usage, "style": style, "block_hops": costs.block_hops}
    roomy.records[0] = made_up(0, candidate=candidate, given_by_hand=True, **plan)
    page = page_of(roomy, 0).read_text("utf-8")

    network, cycles = rows(page, "network"), rows(page, "cycles")
    layers = candidate.graph.layers
    assert list(network)[-len(layers) :] == [layer.name for layer in layers]
    for share in estimated.breakdown:
        if share.kernel:
            sizes = map(format_bytes, (share.sram_bytes, share.flash_bytes))
            assert network[share.part][-3:] == [share.kernel, *sizes]
        if share.cycles_per_second:
            assert cycles[share.part][1] == format_cycles(share.cycles_per_second)
    for memory in ("sram_bytes", "flash_bytes"):
        parts = (row[1].replace(",", "").split() for row in rows(page, memory).values())
        total = sum(float(number) * (1024 if unit == "KiB" else 1) for number, unit in parts)
        assert total == pytest.approx(getattr(costs.usage, memory), abs=40)
    consumers = costs.operating_point.power_by_consumer_mw.items()
    shown = {consumer: row[1] for consumer, row in rows(page, "power").items()}
    assert shown == {consumer: format_power(mw) for consumer, mw in consumers if mw}


def test_only_the_front_and_the_baselines_have_a_page_and_it_is_made_once(study):
    def written():
        pages.write(study, viewer.view(study, running=True))
        return {path.stem: path.read_text("utf-8") for path in folder.iterdir()}

    viewer, pages, folder = Viewer(), DesignPages(study.folder), study.folder / "designs"
    add(study, 2, accuracy=0.5, flash_bytes=190_000, given_by_hand=True)
    first = written()
    assert first.keys() == {"0", "2"}
    assert "<h1>2 baseline " in first["2"]
    assert "A baseline that does not fit: Flash" in first["2"]
    for name in ("2.html", "mine.html", ".0.html.1.part"):
        (folder / name).write_text("left alone")
    add(study, 0, steps=1000, accuracy=0.93, flash_bytes=20_000)
    assert "93.0%" in written()["0"]
    add(study, 1, steps=1000, accuracy=0.95, flash_bytes=10_000)
    last = written()
    assert last.keys() == {"1", "2", "mine"}
    assert last["2"] == "left alone"
