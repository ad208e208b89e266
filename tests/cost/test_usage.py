"""Estimates against linked, emulated images. A failure may only mean that prices need a refit."""

import numpy as np
import pytest

from benchmarks.cost_errors import FIGURES, compared
from benchmarks.designs import CHIPS, files_of, random_candidate, random_model
from benchmarks.speed import Build
from kwsnas.codegen.linker import linker_script
from kwsnas.cost.costs import Target, estimate
from kwsnas.cost.usage import Bill, stack_bytes
from kwsnas.device.emulator import Machine
from kwsnas.device.firmware import LINKER_SCRIPT, link
from kwsnas.device.image import Image
from kwsnas.device.toolchain import Compiler
from kwsnas.errors import JobError
from kwsnas.families import FAMILIES
from kwsnas.graph.operators import Convolution
from kwsnas.plan import Style, make_plan
from kwsnas.space.candidate import Candidate
from kwsnas.spec.cores import Core
from kwsnas.spec.limits import SELF_TEST_FLASH_BYTES, SELF_TEST_SRAM_BYTES, resolve_limits
from kwsnas.spec.profile import load_profile
from tests.cores import require
from tests.kernels.cases import ALONG_TIME, FRONT_END, GRAPHS, model_of


@pytest.fixture(params=[Core.M0_PLUS, Core.M4])
def core(request):
    return request.param


def by_hand(network, **rest):
    return Candidate.model_validate({"front_end": FRONT_END, "network": network, **rest})


UNSEEN = {
    **{f"random {seed}": random_candidate(np.random.default_rng(seed)) for seed in (101, 102, 103)},
    **{name: random_candidate(np.random.default_rng(104), name) for name in FAMILIES},
    "deepest": by_hand(
        {"family": "temporal", "stem": {"channels": 9}, "blocks": [{"channels": 20}] * 16},
        classes=40,
    ),
    "many offsets": by_hand(
        {
            "family": "temporal",
            "reach_ms": 600,
            "stem": {"channels": 13, "kernel": 5},
            "blocks": [
                {"channels": 11, "kernel": 3},
                {"channels": 23, "kernel": 9, "stride": 2, "residual": False},
                {"channels": 59, "kernel": 5, "stride": 2, "dilation": 3},
                {"channels": 22, "kernel": 3, "residual": False},
                {"channels": 15, "kernel": 5, "dilation": 3, "residual": False},
                {"channels": 53, "kernel": 3, "residual": False},
            ],
        },
        front_end={"sample_rate_hz": 8000, "window_ms": 40, "hop_ms": 25, "bands": 23},
        quantization={"granularity": "per_tensor"},
        smoothing_steps=3,
        energy_gate=True,
        classes=3,
    ),
    "deepest window": by_hand(
        {
            "family": "ds_cnn",
            "reach_ms": 200,
            "window_every_ms": 400,
            "stem": {"channels": 4, "band_stride": 4},
            "blocks": [{"channels": 6}] * 16,
        }
    ),
    "long rows of int4": by_hand(
        {
            "family": "temporal",
            "stem": {"channels": 140, "kernel": 9},
            "blocks": [{"channels": 96}],
        },
        quantization={"weights": "int4"},
    ),
    "smallest": by_hand(
        {"family": "temporal", "stem": {"channels": 2}, "blocks": [{"channels": 2, "kernel": 1}]},
        front_end=FRONT_END.model_copy(update={"mfcc": 1}),
        classes=3,
    ),
}


@pytest.mark.parametrize("core", Core)
@pytest.mark.parametrize("name", UNSEEN)
def test_estimates_hold_for_designs_that_the_fit_never_saw(name, core, tool):
    require(tool, core)
    graph = UNSEEN[name].graph
    found = compared(graph, core, block_hops=graph.step_hops if name == "deepest" else 1)
    assert found.static_sram_error == 0
    assert 0 <= found.stack_error <= max(0.02 * found.emulated.sram_bytes, 40)
    assert {figure: found.error(figure) for figure in FIGURES.values()} == pytest.approx(
        dict.fromkeys(FIGURES.values(), 0), abs=0.03
    )


@pytest.mark.parametrize("compiler", Compiler)
@pytest.mark.parametrize("core", Core)
def test_the_stack_has_room_for_a_decoder(core, compiler, tool):
    require(tool, core, compiler)
    network = {"family": "gru", "blocks": [{"channels": 22}]}
    graph = by_hand(network, ctc=True, classes=20, quantization={"activations": "int16"}).graph
    plan = make_plan(graph, core)
    image = Image(
        link(files_of(random_model(graph, np.random.default_rng(0)), plan), core, compiler)
    )
    allowed = stack_bytes(plan, any_compiler=compiler != Compiler.CLANG)
    assert image.worst_stack_bytes("kws_push") <= allowed


@pytest.mark.parametrize("core", Core)
def test_every_function_and_count_has_a_price(core):
    random = np.random.default_rng(2)
    drawn = (random_candidate(random, family).graph for family in [*[None] * 6, *FAMILIES] * 10)
    for graph in [*GRAPHS.values(), *drawn]:
        usage = Bill(make_plan(graph, core)).usage(graph.step_hops)
        assert usage.worst_block_cycles > usage.network_cycles_per_step > 0


def test_sparsity_is_credited_with_what_the_binary_saves(core):
    dense = by_hand({"family": "temporal", "stem": {"channels": 64}, "blocks": [{"channels": 64}]})
    slight, heavy = (
        dense.model_copy(update={"layers": dense.layers.with_shares({"mix": share})})
        for share in (0.1, 0.8)
    )
    before, after = (compared(each.graph, core) for each in (dense, heavy))
    assert Bill(make_plan(slight.graph, core)).usage(1) == Bill(make_plan(dense.graph, core)).usage(
        1
    )
    for figure in ("flash_bytes", "network_cycles_per_step"):
        promised, saved = (
            getattr(old, figure) - getattr(new, figure)
            for old, new in ((before.estimated, after.estimated), (before.emulated, after.emulated))
        )
        assert saved > 0
        assert promised == pytest.approx(saved, rel=0.03)


def test_a_compact_plan_saves_in_the_binary_what_it_promises():
    graph = Candidate.load("reference-ds-cnn").graph
    quick, compact = (compared(graph, Core.M4, compact=each) for each in (False, True))
    for figure in ("sram_bytes", "flash_bytes"):
        promised = getattr(quick.estimated, figure) - getattr(compact.estimated, figure)
        saved = getattr(quick.emulated, figure) - getattr(compact.emulated, figure)
        assert saved > 0
        assert promised == pytest.approx(saved, rel=0.1)


def test_an_image_runs_in_exactly_the_reported_memory(core):
    model = model_of("along time")
    plan = make_plan(model.graph, core)
    files = files_of(model, plan)
    image, stack = Image(link(files, core)), stack_bytes(plan)
    assert Bill(plan).usage(1).sram_bytes == image.static_sram_bytes + stack

    def linked(flash_bytes, sram_bytes):
        script = linker_script(0x0800_0000, flash_bytes, 0x2000_0000, sram_bytes, stack)
        return Image(link(files | {LINKER_SCRIPT: script}, core))

    flash, sram = len(image.loadable), image.static_sram_bytes + stack
    sram += -sram % 8  # the stack starts on a multiple of 8
    exact = linked(flash, sram)
    assert exact.worst_stack_bytes("kws_push") <= stack
    assert Machine(linked(flash, sram + SELF_TEST_SRAM_BYTES), core).run_from_reset()[0] == 0
    for short in [(flash - 1, sram), (flash, sram - 1)]:
        with pytest.raises(JobError, match="overflow"):
            linked(*short)


@pytest.mark.parametrize("figure", ["sram_bytes", "flash_bytes"])
def test_a_limit_makes_the_plan_compact_and_one_byte_less_is_infeasible(figure):
    core = Core.M4
    profile, graph = load_profile(CHIPS[core]), Candidate.load("reference-ds-cnn").graph
    plans = (make_plan(graph, core, Style(compact=compact)) for compact in (False, True))
    quick, compact = (getattr(Bill(plan).usage(1), figure) for plan in plans)

    def within(limit):
        # With time to spare, so that the smallest audio block will do.
        limits = resolve_limits(profile, **{figure: limit}).model_copy(update={"time_share": 9})
        found = estimate(graph, Target(profile=profile, limits=limits))
        return found.plan.style.compact, getattr(found.costs.usage, figure) <= limit

    assert within(quick) == (False, True)
    assert within(compact) == (True, True)
    assert not within(compact - 1)[1]


@pytest.mark.parametrize("labels", [12, 34])
def test_the_self_test_fits_the_flash_set_aside_for_it(labels, core):
    graph = ALONG_TIME.then("classifier", Convolution(channels=labels, relu=False))
    model = random_model(graph, np.random.default_rng(0))
    image = Image(link(files_of(model, make_plan(graph, core)), core))
    assert len(image.loadable) - image.library_flash_bytes <= SELF_TEST_FLASH_BYTES


@pytest.mark.parametrize(
    ("core", "unit", "most"),
    [(Core.M0_PLUS, "cycles", 17e6), (Core.M4, "cycles", 5.1e6), (Core.M55, "instructions", 1e6)],
)
def test_the_reference_network_stays_within_its_budget(core, unit, most, tool):
    require(tool, core)
    build = Build.of(Candidate.load("reference-ds-cnn"), core, Compiler.CLANG)
    assert build.spent("network")[unit] <= most
    assert build.working_bytes <= 10 * 1024
