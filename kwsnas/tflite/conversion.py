"""A model in TFLite's form, with the C that goes around it."""

from dataclasses import dataclass
from functools import cached_property

from kwsnas.codegen.frontend import front_end_files
from kwsnas.codegen.templates import firmware_file, render
from kwsnas.graph.model import Model
from kwsnas.kernels.frontend import scratch_bytes
from kwsnas.kernels.layout import words
from kwsnas.plan import Plan, make_plan
from kwsnas.spec.cores import Core
from kwsnas.tflite.arena import Arena, estimated_arena
from kwsnas.tflite.flatbuffer import ALIGNMENT, serialized
from kwsnas.tflite.lowering import lowered
from kwsnas.tflite.network import Network

_DETECTOR = ("kws_detector.c", "kws_detector.h", "kws_softmax.h")


@dataclass(frozen=True)
class Conversion:
    model: Model
    network: Network
    flatbuffer: bytes
    arena: Arena
    warning: str | None
    """Printed at the top of the header."""

    @classmethod
    def of(cls, model: Model, warning: str | None = None) -> "Conversion":
        network = lowered(model)
        return cls(model, network, serialized(network), estimated_arena(network), warning)

    @cached_property
    def plan(self) -> Plan:
        """Its front end, its detector and its results are the same on every core."""
        return make_plan(self.model.graph, Core.M4)

    def surroundings(self) -> dict[str, str]:
        """The front end and the detector, as text by path."""
        model, graph = self.model, self.model.graph
        values = {"model": model, "graph": graph, "network": self.network}
        names = (*_DETECTOR, "kws_spell.c") if graph.spelling else _DETECTOR
        sources = {name: firmware_file(f"runtime/{name}") for name in names}
        sources |= front_end_files(graph.front_end, model.gate)
        sources["kws_tflite.c"] = firmware_file("tflite/kws_tflite.c")
        sources["kws_tflite_settings.h"] = render("tflite/kws_tflite_settings.h", **values)
        header = render(
            "tflite/kws_tflite.h",
            warning=self.warning,
            plan=self.plan,
            scratch_words=words(max(scratch_bytes(graph.front_end), graph.output.channels)),
            **values,
        )
        return {"include/kws_tflite.h": header} | {f"src/{x}": text for x, text in sources.items()}

    def embedded(self) -> dict[str, str]:
        """The flatbuffer as a C array, as text by path."""
        return {
            "include/kws_tflite_model.h": render(
                "tflite/kws_tflite_model.h",
                model_bytes=len(self.flatbuffer),
                arena=self.arena,
                network=self.network,
            ),
            "src/kws_tflite_model.c": render(
                "tflite/kws_tflite_model.c", content=self.flatbuffer, alignment=ALIGNMENT
            ),
        }

    @property
    def notes(self) -> list[str]:
        """What has become of the design's choices."""
        graph = self.model.graph
        is_int4 = any(layer.weight_bits == 4 for layer in graph.layers)
        notes = {
            "Its int4 weights are stored as int8.": is_int4,
            "Its pruned weights are stored, and multiplied, as zeros.": graph.kept_blocks,
            "The energy gate is in the C front end: in quiet, no step is due.": graph.energy_gate,
            "The model scores CTC units, and the C decodes them.": graph.spelling,
        }
        return [note for note, applies in notes.items() if applies]
