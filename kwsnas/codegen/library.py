"""The part of an export that goes into a user's firmware: include/ and src/."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from kwsnas.codegen.frontend import front_end_files
from kwsnas.codegen.network import network_source
from kwsnas.codegen.templates import firmware_file, render
from kwsnas.cost.usage import stack_bytes
from kwsnas.graph.model import Model
from kwsnas.plan import FRONT_END, Plan

PUBLIC_SYMBOLS = ("kws_init", "kws_push", "kws_scores", "kws_set_threshold", "kws_labels")

_INCLUDE = re.compile(r'#include "(kws_\w+\.h)"')
_ALWAYS = (
    "kws.c",
    "kws_compiler.h",
    "kws_detector.c",
    "kws_detector.h",
    "kws_kernels.h",
    "kws_network.h",
    "kws_softmax.h",
)


@dataclass(frozen=True)
class Library:
    model: Model
    plan: Plan
    block_hops: int
    warning: str | None = None
    """Printed at the top of the header."""

    @property
    def block_samples(self) -> int:
        return self.block_hops * self.model.graph.front_end.hop_samples

    @cached_property
    def model_id(self) -> str:
        return hashlib.sha256("".join(self._sources.values()).encode()).hexdigest()[:12]

    @cached_property
    def _sources(self) -> dict[str, str]:
        model, plan, front_end = self.model, self.plan, self.model.graph.front_end
        kernels = _with_headers(call.source for call in plan.calls)
        if model.graph.spelling:
            kernels.add("kws_spell.c")
        sources = {name: firmware_file(f"runtime/{name}") for name in sorted({*_ALWAYS, *kernels})}
        sources |= front_end_files(front_end, model.gate, FRONT_END in plan.style.in_sram)
        sources["kws_network.c"] = network_source(plan, model.parameters)
        sources["kws_settings.c"] = render(
            "kws_settings.c", plan=plan, labels=model.labels, detector=model.detector
        )
        return sources

    @cached_property
    def files(self) -> dict[str, str]:
        """Text by path."""
        model, plan, sources = self.model, self.plan, self._sources
        header = render(
            "kws.h",
            plan=plan,
            labels=model.labels,
            warning=self.warning,
            model_id=self.model_id,
            sample_rate_hz=model.graph.front_end.sample_rate_hz,
            block_samples=self.block_samples,
            stack_bytes=stack_bytes(plan, any_compiler=True),
            front_end_words=plan.front_end_words,
        )
        return {"include/kws.h": header} | {f"src/{name}": text for name, text in sources.items()}


def _with_headers(names: Iterable[str]) -> set[str]:
    own = set(names)
    included = (_with_headers(_INCLUDE.findall(firmware_file(f"runtime/{name}"))) for name in own)
    return own.union(*included)
