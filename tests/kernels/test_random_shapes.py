"""Every kernel against the reference, on random odd shapes with extreme weights and codes."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest

from benchmarks.designs import files_of, random_candidate, random_model
from kwsnas.codegen.selftest import known_audio
from kwsnas.device.emulators import board_for
from kwsnas.device.toolchain import Compiler
from kwsnas.families import FAMILIES
from kwsnas.graph.graph import Graph
from kwsnas.graph.operator import Taps
from kwsnas.graph.operators import BLOCK_SHAPES, Convolution, Depthwise, Mean
from kwsnas.plan import make_plan
from kwsnas.spec.cores import Core
from tests.cores import ONE_OF_EACH_KIND, require
from tests.kernels.cases import ALONG_TIME, FRONT_END, IMAGE, every_plan

AUDIO = known_audio(10 * FRONT_END.hop_samples)
BLOCKS = 16


def odd_graph(random, along_time):
    """Many layers, so that one build tries many shapes."""

    def up_to(most):
        return int(random.integers(1, most + 1))

    def pick(*options):
        return options[random.integers(len(options))]

    def storage():
        return {
            "granularity": pick("per_tensor", "per_channel"),
            "weight_bits": pick(4, 4, 8, 8, 8, 16),
            "output_bits": pick(8, 8, 8, 16),
        }

    def convolution(graph, **shape):
        made = Convolution(
            channels=1 + up_to(widest), pattern=pick(*BLOCK_SHAPES), **shape, **storage()
        )
        may_have_groups = (
            graph.output.bits == 8 and made.weight_bits <= 8 and graph.output.channels > 3
        )
        if random.random() < 0.3 and may_have_groups:
            return replace(made, granularity=pick("group_32", "group_32", "group_64"))
        return replace(made, kept_blocks=pick(None, up_to(made.blocks(graph.output))))

    def taps(graph, most):
        positions = graph.output.positions
        frequency = Taps.same(up_to(4), 1, positions) if positions > 1 else Taps()
        return {"time": Taps.causal(up_to(most), 1, up_to(2)), "frequency": frequency}

    graph, widest = (ALONG_TIME, 100) if along_time else (Graph(FRONT_END, IMAGE), 40)
    graph = graph.then("stem", convolution(graph, **taps(graph, 7)))
    for block in range(BLOCKS):
        skip = len(graph.layers) if random.random() < 0.6 else None
        graph = graph.then(
            f"depthwise{block}", Depthwise(relu=False, **storage(), **taps(graph, 5))
        )
        time = Taps.causal(up_to(4) if along_time else 1)
        graph = graph.then(f"mix{block}", convolution(graph, time=time), skip)
        if graph.output.positions > 2:
            graph = graph.then(f"narrow{block}", Depthwise(frequency=Taps(1 + up_to(2))))
    mean = Mean(time=Taps.causal(up_to(300)), frequency=Taps(graph.output.positions))
    return graph.then("mean", mean).then("classifier", Convolution(channels=4, relu=False))


def case(seed):
    random = np.random.default_rng(seed)
    return random_model(odd_graph(random, along_time=seed % 2), random, extreme=True)


@pytest.mark.parametrize("compiler", Compiler)
@pytest.mark.parametrize("along_time", [0, 1])
@pytest.mark.parametrize("core", Core)
def test_each_core_matches_the_reference(core, along_time, compiler, tool):
    require(tool, core, compiler)
    model = case(4 * list(Core).index(core) + 2 * (compiler == Compiler.GCC) + along_time)
    expected = model.reference(AUDIO).layers
    assert {0, 255} <= set(np.concatenate(expected, None))
    for plan in every_plan(model.graph, core):
        board = board_for(files_of(model, plan), core, model.graph, compiler, trace=True)
        _, *found = board.trace(AUDIO)
        for planned, ours, theirs in zip(plan.layers, found, expected, strict=True):
            np.testing.assert_array_equal(ours, theirs, str(planned))


@pytest.mark.parametrize("along_time", [0, 1])
@pytest.mark.parametrize("core", ONE_OF_EACH_KIND)
def test_the_plain_c_of_each_kernel_under_the_sanitizers(core, along_time, tool, tmp_path):
    model = case(100 + along_time)
    for plan in every_plan(model.graph, core):
        check_under_the_sanitizers(model, plan, tool, tmp_path)


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_under_the_sanitizers_and_by_gcc(family, tool, tmp_path):
    random, core = np.random.default_rng(1), ONE_OF_EACH_KIND[list(FAMILIES).index(family) % 2]
    require(tool, core, Compiler.GCC)
    model = random_model(random_candidate(random, family).graph, random, extreme=True)
    plan = make_plan(model.graph, core)
    check_under_the_sanitizers(model, plan, tool, tmp_path)
    assert board_for(files_of(model, plan), core, model.graph, Compiler.GCC).passes_self_test()


def check_under_the_sanitizers(model, plan, tool, tmp_path):
    files = files_of(model, plan)
    files["board/startup.c"] = (
        "#include <stdio.h>\nvoid board_print(const char *text) { fputs(text, stdout); }\n"
    )
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text)
    sources = [path for path in files if path.startswith("src/") and path.endswith(".c")]
    flags = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-Iinclude"]
    build = [tool("gcc"), *flags, *sources, "board/startup.c", "board/selftest.c"]
    subprocess.run(build, cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "a.out").endswith(b"passed\n")
