"""The C around the model: the front end, the state and the detector."""

import subprocess
from dataclasses import replace

import numpy as np
import pytest

from kwsnas.codegen.selftest import known_audio
from kwsnas.storage import write_folder
from kwsnas.tflite import micro
from kwsnas.tflite.conversion import Conversion
from tests.tflite.models import DESIGNS, graph_of, model_of


class Reciter:
    """Takes the interpreter's place, and gives the reference's logits, so that all is exact."""

    def __init__(self, logits):
        self.logits, self.inputs = (logits ^ 0x80).view(np.int8), []

    def set_input(self, values, index):
        if not index:
            self.inputs.append([])
        self.inputs[-1].append(values.copy())

    def invoke(self):
        pass

    def get_output(self, index):
        return (
            self.inputs[-1][index] + np.int8(index) if index else self.logits[len(self.inputs) - 1]
        )


@pytest.mark.parametrize("design", ["temporal", "gated", "ctc", "window", "windows apart"])
def test_inputs_scores_and_events_are_exactly_the_references(design, monkeypatch):
    model = model_of(graph_of(DESIGNS[design]))
    thresholds = (1,) * len(model.detector.thresholds)
    model = replace(model, detector=model.detector.model_copy(update={"thresholds": thresholds}))
    graph, conversion = model.graph, Conversion.of(model)
    pcm = np.concatenate([known_audio(9000), np.zeros(30000, np.int16), known_audio(9000)])
    trace = model.reference(pcm)
    reciter = Reciter(trace.layers[-1])
    monkeypatch.setattr(micro, "interpreter", lambda *_: reciter)
    spotter = micro.MicroSpotter(conversion)
    spotter.push(pcm[:7777])
    spotter.reset()
    reciter.inputs.clear()

    pieces = np.split(pcm, np.sort(np.random.default_rng(0).integers(len(pcm), size=40)))
    scores, events = zip(*map(spotter.push, pieces), strict=True)
    np.testing.assert_array_equal(np.concatenate(scores), trace.scores)
    assert [event for some in events for event in some] == trace.events != []
    assert len(reciter.inputs) == len(trace.step_samples)
    assert (len(reciter.inputs) < len(trace.grid) - 10) == graph.energy_gate
    for step, (features, *states) in enumerate(reciter.inputs):
        expected = trace.features[step * graph.step_hops :][: graph.frames_per_step[0]]
        np.testing.assert_array_equal(features.ravel(), expected.ravel().astype(int) - 128)
        for index, (state, tensor) in enumerate(
            zip(states, conversion.network.states, strict=True), 1
        ):
            assert (state.view(np.uint8) == (tensor.zero_point + step * index) % 256).all()


@pytest.mark.parametrize(("design", "core"), [("ctc", "cortex-m0plus"), ("gated", "cortex-m4")])
def test_it_links_for_a_bare_chip_with_no_warning_and_no_library(design, core, tmp_path, tool):
    conversion = Conversion.of(model_of(graph_of(DESIGNS[design])))
    texts = conversion.surroundings() | conversion.embedded()
    write_folder(tmp_path, {path: text.encode() for path, text in texts.items()})
    flags = f"-mcpu={core} -mthumb -std=c99 -O2 -Wall -Wextra -Wconversion -Werror -Iinclude"
    linking = "-nostdlib -Wl,--entry=kws_tflite_feed -o image"
    sources = [path for path in texts if path.endswith(".c")]
    command = [tool("arm-none-eabi-gcc"), *flags.split(), *linking.split(), *sources]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "image").read_bytes().index(conversion.flatbuffer) % 16 == 0
