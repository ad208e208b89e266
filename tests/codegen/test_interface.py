"""The generated C as a user's own compiler builds it."""

import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from benchmarks.designs import random_model
from kwsnas.codegen.library import Library
from kwsnas.codegen.selftest import known_audio
from kwsnas.device.spotter import Spotter
from kwsnas.errors import JobError
from kwsnas.graph.detector import Detector
from kwsnas.graph.operators import Convolution
from kwsnas.plan import make_plan
from kwsnas.spec.cores import Core
from tests.cores import ONE_OF_EACH_KIND
from tests.kernels.cases import ALONG_TIME, GRAPHS, every_plan, model_of

DRIVER = Path(__file__).with_name("driver.c")
AUDIO = known_audio(20_001)
STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Iinclude"]
C99 = ["-std=c99", "-Wmissing-prototypes", "-Wshadow", *STRICT]
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def eager(model):
    keywords = len(model.labels) - 2
    thresholds = model.reference(AUDIO).scores[:, :keywords].mean(axis=0).clip(min=1).astype(int)
    detector = Detector(thresholds=thresholds.tolist(), hold_off_steps=1, warm_up_steps=1)
    return replace(model, detector=detector)


def run(folder, *command, given=None):
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b""), done.stderr.decode()
    return done.stdout


def write(folder, model, plan):
    for path, text in Library(model, plan, 1).files.items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    return sorted(folder.glob("src/*.c"))


def check_driver(folder, model):
    *labels, results = run(folder, "./a.out", given=AUDIO.tobytes()).decode().split("\0")
    trace = model.reference(AUDIO)
    assert trace.events
    events = "".join(f"{label} {score} {sample};" for label, score, sample in trace.events)
    assert results.splitlines() == [events + "".join(f"{n}," for n in trace.scores[-1])] * 4
    assert tuple(labels) == model.labels


@pytest.mark.parametrize(("name", "core"), [*zip(GRAPHS, ONE_OF_EACH_KIND, strict=False)])
def test_any_blocks_resets_and_a_second_instance_under_the_sanitizers(name, core, tool, tmp_path):
    model = eager(model_of(name))
    sources = write(tmp_path, model, every_plan(model.graph, core)[-1])
    run(tmp_path, tool("gcc"), *C99, *SANITIZERS, *sources, DRIVER)
    check_driver(tmp_path, model)


def test_awkward_labels_reach_cpp_in_order(tool, tmp_path):
    labels = (
        'hey "x"',
        "42",
        "*/",
        "héllo",
        "小云",
        "a\\",
        "??/",
        "é1",
        "%s\n",
        "unknown",
        "silence",
    )
    graph = ALONG_TIME.then("classifier", Convolution(channels=len(labels), relu=False))
    model = eager(replace(random_model(graph, np.random.default_rng(0)), labels=labels))
    sources = write(tmp_path, model, make_plan(graph, Core.M4))
    run(tmp_path, tool("cc"), *C99, "-c", *sources)
    run(tmp_path, tool("g++"), *STRICT, *tmp_path.glob("*.o"), "-x", "c++", DRIVER)
    check_driver(tmp_path, model)


def test_nothing_fires_while_warming_up():
    model = model_of("image")
    model = replace(
        model, detector=Detector(thresholds=(1,) * 3, hold_off_steps=0, warm_up_steps=9)
    )
    spotter = Spotter(Library(model, make_plan(model.graph, Core.M4), 1).files, model.graph)
    for _ in range(2):
        scores, events = spotter.push(AUDIO)
        assert scores[:9, :3].any()
        assert events[0].sample == model.graph.sample_of_step(9)
        spotter.reset()


def test_parameters_that_could_overflow_are_refused():
    model = model_of("image")
    *body, last = model.parameters
    last = {**last, "biases": np.full_like(last["biases"], 2**31 - 1)}
    library = Library(replace(model, parameters=(*body, last)), make_plan(model.graph, Core.M4), 1)
    with pytest.raises(JobError, match="classifier could overflow"):
        _ = library.files


def test_a_weight_of_minus_128_is_refused():
    model = model_of("image")
    *body, last = model.parameters
    last = {
        **last,
        "weights": np.full_like(last["weights"], -128),
        "multipliers": 0 * last["multipliers"],
    }
    library = Library(replace(model, parameters=(*body, last)), make_plan(model.graph, Core.M4), 1)
    with pytest.raises(JobError, match="classifier has a weight outside -127 to 127"):
        _ = library.files
