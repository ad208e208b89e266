"""Banks, and tables in Flash or SRAM: what is chosen, and that the linked image agrees."""

import subprocess

import numpy as np
import pytest

from benchmarks.designs import files_of, random_model
from benchmarks.made_up_study import CANDIDATE
from kwsnas.cli import show_costs
from kwsnas.codegen.board import image_files
from kwsnas.codegen.library import Library
from kwsnas.cost.costs import Target, estimate
from kwsnas.cost.placement import Placer
from kwsnas.cost.usage import Bill, stack_bytes
from kwsnas.cost.wording import battery_lines
from kwsnas.data import scan
from kwsnas.device.emulator import Machine
from kwsnas.device.emulators import board_for, missing_emulator
from kwsnas.device.firmware import link
from kwsnas.device.image import Image
from kwsnas.device.toolchain import Compiler, compile_flags, gcc_for, link_flags
from kwsnas.export.folder import Export
from kwsnas.export.writer import write_export
from kwsnas.kernels import frontend
from kwsnas.plan import FRONT_END, Style, make_plan
from kwsnas.search.request import Request
from kwsnas.space.candidate import Candidate
from kwsnas.spec.cores import Core
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import HardwareProfile, load_profile
from kwsnas.study.wording import limits_of_figures
from tests.kernels.cases import model_of
from tests.study.samples import record, study_of

TABLES = ("kws_frontend_tables", "kws_network_tables")
CAUSAL, REFERENCE = (Candidate.load(name).graph for name in ("causal-48", "reference-ds-cnn"))


def changed(name, **sections):
    return HardwareProfile.model_validate(load_profile(name).model_dump() | sections)


def on(profile, graph=CAUSAL, **limits):
    profile = load_profile(profile) if isinstance(profile, str) else profile
    target = Target(profile=profile, limits=resolve_limits(profile, **limits))
    estimated = estimate(graph, target)
    return estimated.plan, estimated.costs, estimated.costs.excess(target.limits)


def in_sram(model, core, every=1):
    names = tuple(layer.name for layer in model.graph.layers[::every])
    return make_plan(model.graph, core, Style(in_sram=(FRONT_END, *names)))


def bytes_read_a_step(graph, core, cache):
    profile = changed("stm32l4r5", flash_reads={"line": "4 B", "cache": cache})
    placement = Placer(Bill(make_plan(graph, core)), profile).placement(graph.step_hops)
    lines = placement.worst_block_flash_lines
    assert placement.flash_lines_per_second == pytest.approx(lines * 1000 / graph.step_ms)
    return 4 * lines


def test_a_cache_saves_the_reading_of_what_it_holds():
    plan, front_end = make_plan(REFERENCE, Core.M0_PLUS), frontend.table_bytes(REFERENCE.front_end)
    sizes = [layer.table_bytes for layer in plan.layers]
    once_a_frame = np.dot(sizes, REFERENCE.frames_per_step[1:])
    positions = [layer.output.positions for layer in REFERENCE.layers]
    every_time = np.dot(np.multiply(sizes, positions), REFERENCE.frames_per_step[1:])
    assert every_time > REFERENCE.multiplies_per_step
    expected = {
        None: every_time + REFERENCE.step_hops * front_end,
        "8 KiB": once_a_frame + front_end,
        sum(sizes): sum(sizes) + front_end,
        "64 KiB": 0,
    }
    assert {
        cache: bytes_read_a_step(REFERENCE, Core.M0_PLUS, cache) for cache in expected
    } == expected


def test_tables_stay_in_flash_where_little_waits_for_them():
    for name in ("stm32l4r5", "stm32u575", "nrf52840", "cortex-a55"):
        assert on(name)[0].style == Style()


def test_tables_leave_a_serial_flash_as_far_as_the_limit_allows():
    profile = changed("imxrt1064", flash_reads={"line": "32 B", "extra_cycles": 350})
    whole, free, _ = on(profile, REFERENCE)
    assert len(whole.style.in_sram) == 1 + len(REFERENCE.layers)
    assert not free.placement.flash_lines_per_second
    assert "weights and tables" in " ".join(battery_lines(free))
    least = Bill(make_plan(REFERENCE, Core.M7)).sram_bytes(REFERENCE.step_hops)
    powers = [free.operating_point.power_mw]
    for limit in (least + 8_000, least):
        plan, costs, _ = on(profile, REFERENCE, sram_bytes=limit)
        assert costs.usage.sram_bytes <= limit
        assert costs.usage.flash_bytes == free.usage.flash_bytes
        assert 0 < plan.sram_table_bytes < whole.sram_table_bytes
        powers.append(costs.operating_point.power_mw)
    assert powers[0] < powers[1] < powers[2]


def test_tables_move_to_meet_a_deadline_though_that_saves_no_power():
    # A core that draws the same asleep, so that only the deadline is at stake.
    def at(hertz, **limits):
        clock = {"frequency": f"{hertz} Hz", "run": "1 mA", "sleep": "1 mA"}
        return on(changed("rp2040", clocks=[clock]), latency_ms=1000, **limits)

    plan, costs, excess = at(100_000_000)
    assert (plan.style.in_sram, excess) == ((), 0)
    bill = Bill(plan)
    tight = round(1.04 * (bill.usage(1).cycles_per_second + 128 * 16_000) / 0.75)
    plan, costs, excess = at(tight)
    assert plan.style.in_sram
    assert not excess
    assert at(tight, sram_bytes=bill.sram_bytes(costs.block_hops))[2]


@pytest.mark.parametrize(("fast", "name"), [(1, "slow"), (8, "fast")])
def test_the_image_lies_in_the_bank_that_the_figures_assume(fast, name):
    banks = [
        {"name": "slow", "origin": 0x2400_0000, "size": "64 KiB", "stall": "20%"},
        {"name": "fast", "origin": 0x2000_0000, "size": f"{fast} KiB"},
    ]
    profile = changed("stm32h743", sram=f"{64 + fast} KiB", sram_banks=banks)
    model = model_of("along time")
    plan, costs, _ = on(profile, model.graph)
    bank = costs.placement.bank
    assert bank.name == name
    assert f"in {name}, at 0x{bank.origin:x}" in " ".join(battery_lines(costs))
    image = Image(link(image_files(Library(model, plan, costs.block_hops), profile), profile.core))
    assert image.sram == range(bank.origin, bank.origin + bank.size_bytes)


def test_tables_do_not_push_a_spotter_out_of_its_quick_bank():
    banks = [
        {"name": "fast", "origin": 0x2000_0000, "size": "32 KiB"},
        {"name": "slow", "origin": 0x2400_0000, "size": "64 KiB", "stall": "100%"},
    ]
    profile = changed(
        "imxrt1064",
        sram="96 KiB",
        sram_banks=banks,
        flash_reads={"line": "32 B", "extra_cycles": 100},
    )
    plan, costs, _ = on(profile, REFERENCE)
    assert costs.placement.bank.name == "fast"
    assert 0 < len(plan.style.in_sram) < len(REFERENCE.layers)


@pytest.mark.parametrize("core", [core for core in Core if not core.is_64_bit])
def test_tables_in_sram_are_exact_and_counted_exactly(core, tool):
    if missing_emulator(core):
        tool("qemu-system-arm")
    model = model_of("image")
    plan = in_sram(model, core, every=2)
    board = board_for(files_of(model, plan), core, model.graph)
    image, usage = board.image, Bill(plan, model.labels).usage(1)
    assert board.passes_self_test()
    assert all(image.address_of(tables) in image.sram for tables in TABLES)
    assert usage.sram_bytes == image.static_sram_bytes + stack_bytes(plan)
    assert usage.flash_bytes == pytest.approx(image.library_flash_bytes, rel=0.01)


@pytest.mark.parametrize(("bands", "mfcc"), [(12, 3), (13, 5), (14, None)])
def test_front_end_tables_of_odd_sizes_are_counted_exactly(bands, mfcc):
    graph = Candidate(
        front_end={
            "sample_rate_hz": 8000,
            "window_ms": 16,
            "hop_ms": 16,
            "bands": bands,
            "mfcc": mfcc,
        },
        network={"family": "temporal", "stem": {"channels": 4}, "blocks": [{"channels": 4}]},
    ).graph
    model = random_model(graph, np.random.default_rng(0))
    plan = make_plan(graph, Core.M0_PLUS, Style(in_sram=(FRONT_END,)))
    board = board_for(files_of(model, plan), Core.M0_PLUS, graph)
    assert board.passes_self_test()
    assert board.image.symbols[TABLES[0]].size == frontend.sram_table_bytes(graph.front_end)
    assert Bill(plan).sram_bytes(1) == board.image.static_sram_bytes + stack_bytes(plan)


def test_gcc_keeps_them_in_sram_even_when_it_sees_the_whole_program(tool, tmp_path):
    model, core = model_of("along time"), Core.M4
    files = files_of(model, in_sram(model, core))
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    command = [tool(gcc_for(core)), *compile_flags(Compiler.GCC, core), "-flto", "-Iinclude"]
    command += [path for path in files if path.endswith(".c")]
    command += ["-T", "board/link.ld", *link_flags(Compiler.GCC, core)]
    subprocess.run(command, cwd=tmp_path, check=True)
    image = Image((tmp_path / "a.out").read_bytes())
    assert all(image.address_of(tables) in image.sram for tables in TABLES)
    assert Machine(image, core).run_from_reset()[0] == 0


@pytest.mark.parametrize("name", ["rp2040", "imxrt1064"])
def test_a_chip_with_serial_flash_links_at_its_addresses_with_a_decimator(name):
    profile, model = load_profile(name), model_of("along time")
    plan, costs, _ = on(profile, model.graph)
    files = image_files(Library(model, plan, costs.block_hops), profile)
    board = board_for(files, profile.core, model.graph)
    assert board.passes_self_test()
    assert board.image.flash.start == profile.flash_origin
    assert {"include/kws_pdm.h", "src/kws_pdm.c"} <= files.keys()
    assert "kws_pdm_decimate" not in board.image.symbols
    notes = " ".join(limits_of_figures(profile))
    assert f"caches of {name} are not emulated" in notes
    assert "9.5 KiB of Flash" in notes


def test_a_chip_with_a_pdm_filter_and_no_cache_needs_no_note_or_decimator():
    model = model_of("along time")
    profile = load_profile("nrf52840")
    assert not limits_of_figures(profile)
    files = image_files(Library(model, make_plan(model.graph, Core.M4), 1), profile)
    assert not [path for path in files if "pdm" in path]


def test_a_study_and_its_export_agree_on_where_the_tables_are(tmp_path, capsys):
    profile = load_profile("rp2040")
    target = Target(profile=profile, limits=resolve_limits(profile))
    settings = Request(None, target).settings(scan([], None))
    estimated = estimate(CANDIDATE.graph, target, settings.data.labels)
    costs = estimated.costs
    fields = {"style": estimated.plan.style, "block_hops": costs.block_hops, "usage": costs.usage}
    study = study_of(
        tmp_path / "study", [record(0, 0.9, usage_basis="estimated", **fields)], settings
    )
    assert costs.placement.sram_table_bytes
    assert study.costs(study.records[0]) == costs

    result = write_export(study, study.records[0], tmp_path / "export")
    assert result.estimated == costs
    assert result.emulated.placement == costs.placement
    assert result.emulated.figures() == pytest.approx(costs.figures(), rel=0.01)
    assert (tmp_path / "export" / "src" / "kws_pdm.c").exists()
    show_costs.verification(Export(tmp_path / "export").manifest, result, "clang", as_json=False)
    printed = " ".join(capsys.readouterr().out.split())
    assert all(note in printed for note in limits_of_figures(profile))
