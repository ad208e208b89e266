"""The memory and cycles of a Plan, by arithmetic alone."""

import copy
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

from kwsnas.kernels import frontend, gate
from kwsnas.kernels.layout import WORD, words
from kwsnas.kernels.prices import prices
from kwsnas.plan import Plan, routines
from kwsnas.spec.model import Value

_TYPICAL_LABEL_BYTES = 7
_DETECTOR_TABLE_BYTES = 32  # kws_detector_t, and the table of the softmax
_SPELLING_BYTES = 8  # kws_spelling_t, but for its pointer
_SAMPLE_COUNT_BYTES = 8
_SAMPLE_BYTES = 2
_AARCH64_FUNCTION_ALIGNMENT = 16


class Usage(Value):
    """Cycles are at zero wait states, and with the energy gate open."""

    sram_bytes: int
    flash_bytes: int
    cycles_per_second: int
    network_cycles_per_step: int
    worst_block_cycles: int
    quiet_cycles_per_second: int | None = None
    """With the energy gate shut; None without one."""


class Share(Value):
    """One row of a breakdown."""

    stage: str
    part: str
    kernel: str | None = None
    sram_bytes: int = 0
    flash_bytes: int = 0
    cycles_per_second: int = 0


def stack_bytes(plan: Plan, *, any_compiler: bool = False) -> int:
    price = prices(plan.core)
    chains = routines.call_chains(plan)
    # With a decoder to call, kws_push holds more pointers than its price allows for.
    held = plan.core.pointer_bytes if plan.graph.spelling else 0
    if any_compiler:
        return 4 * held + max(sum(price[x].roomy_frame_bytes for x in chain) for chain in chains)
    return 2 * held + max(sum(price[x].frame_bytes for x in chain) for chain in chains)


class Bill:
    """Prices a Plan once, for any size of audio block."""

    def __init__(self, plan: Plan, labels: Sequence[str] | None = None) -> None:
        self.plan = plan
        self._labels = labels
        price = prices(plan.core)
        work = list(routines.work_of(plan))
        self._cycles = [(each, price[each.function].cycles_of(each.counts)) for each in work]
        self._cycles_by_period: dict[int, float] = defaultdict(float)
        network = quiet = 0.0
        for each, cycles in self._cycles:
            self._cycles_by_period[each.every_hops] += cycles
            network += cycles / each.every_hops * (each.stage == "network")
            quiet += cycles * each.in_quiet
        self._network_cycles_per_step = round(network * plan.graph.step_hops)
        self._quiet_cycles_per_second = round(quiet * 1000 / plan.graph.front_end.hop_ms)
        self._shares = self._itemised(work)
        self._sram_bytes = sum(share.sram_bytes for share in self._shares)
        self.flash_bytes = sum(share.flash_bytes for share in self._shares)
        self._cycles_per_second = sum(share.cycles_per_second for share in self._shares)

    def with_tables_in_sram(self, parts: tuple[str, ...]) -> Self:
        """They keep their Flash, from which they are copied."""
        other = copy.copy(self)
        other.plan = replace(self.plan, style=self.plan.style.model_copy(update={"in_sram": parts}))
        return other

    def sram_bytes(self, block_hops: int) -> int:
        return self._sram_bytes + self.plan.sram_table_bytes + self._audio_bytes(block_hops)

    def usage(self, block_hops: int) -> Usage:
        worst = sum(c * -(-block_hops // hops) for hops, c in self._cycles_by_period.items())
        is_gated = self.plan.graph.energy_gate
        return Usage(
            sram_bytes=self.sram_bytes(block_hops),
            flash_bytes=self.flash_bytes,
            cycles_per_second=self._cycles_per_second,
            network_cycles_per_step=self._network_cycles_per_step,
            worst_block_cycles=round(worst),
            quiet_cycles_per_second=self._quiet_cycles_per_second if is_gated else None,
        )

    def breakdown(self, block_hops: int) -> tuple[Share, ...]:
        more = {"tables in SRAM": self.plan.sram_table_bytes}
        more["audio double buffer"] = self._audio_bytes(block_hops)
        rows = (Share(stage="runtime", part=p, sram_bytes=size) for p, size in more.items() if size)
        return (*self._shares, *rows)

    def _audio_bytes(self, block_hops: int) -> int:
        return 2 * _SAMPLE_BYTES * block_hops * self.plan.graph.front_end.hop_samples

    def _itemised(self, work: Sequence[routines.Work]) -> tuple[Share, ...]:
        plan, front_end = self.plan, self.plan.graph.front_end
        price, pointer, is_64_bit = prices(plan.core), plan.core.pointer_bytes, plan.core.is_64_bit
        per_second: dict[str, float] = defaultdict(float)
        for each, cycles in self._cycles:
            per_second[each.part] += cycles / each.every_hops * 1000 / front_end.hop_ms
        code: dict[str, float] = defaultdict(float)
        texts = routines.texts(plan)
        stages = routines.stages_of(texts, work)
        for name, text in texts.items():
            group = "energy gate" if name == "kws_gate" else stages[name]
            size = price[name].code_bytes_of(text)
            code[group] += size + -size % _AARCH64_FUNCTION_ALIGNMENT if is_64_bit else size

        def share(
            stage: str, part: str, sram: int, flash: float, kernel: str | None = None
        ) -> Share:
            return Share(
                stage=stage,
                part=part,
                kernel=kernel,
                sram_bytes=sram,
                flash_bytes=round(flash),
                cycles_per_second=round(per_second[part]),
            )

        front_end_flash = code["front end"] + frontend.table_bytes(front_end)
        shares = [share("front end", "front end", frontend.state_bytes(front_end), front_end_flash)]
        if plan.graph.energy_gate:
            gate_flash = code["energy gate"] + gate.TABLE_BYTES
            shares.append(share("front end", "energy gate", plan.gate_bytes, gate_flash))
        if plan.replay:
            call = plan.replay.call
            shares.append(
                share("network", "window", WORD * call.writes_words, call.flash_bytes(pointer))
            )
        for layer in plan.layers:
            flash = sum(step.call.flash_bytes(pointer) for step in layer.steps)
            kernel = layer.sums[-1 if layer.layer.weight_bits else 0].call.function
            sram = WORD * layer.state_words
            shares.append(share("network", layer.layer.name, sram, flash, kernel))
        shares.append(share("network", "code", 0, code["network"]))
        shares.append(share("runtime", "scratch", WORD * plan.scratch_words, 0))
        shares.append(share("runtime", "stack", stack_bytes(plan), 0))
        rest = self._instance_bytes() - sum(each.sram_bytes for each in shares[:-1])
        shares.append(share("runtime", "detector", rest, code["runtime"] + self._settings_bytes()))
        return tuple(shares)

    def _instance_bytes(self) -> int:
        """sizeof(kws_t)."""
        plan, labels = self.plan, self.plan.graph.labels
        halfwords = labels + (labels - 2) + plan.detector_halfwords
        arrays = words(2 * halfwords) + plan.state_words + plan.scratch_words
        size = (
            _SAMPLE_COUNT_BYTES
            + 2 * plan.core.pointer_bytes
            + WORD * (arrays + plan.front_end_words)
        )
        return -(-size // 8) * 8

    def _settings_bytes(self) -> int:
        count = self.plan.graph.labels
        text = count * _TYPICAL_LABEL_BYTES
        if self._labels:
            text = sum(len(label.encode()) + 1 for label in self._labels)
        pointer = self.plan.core.pointer_bytes
        size = _DETECTOR_TABLE_BYTES + pointer * count + text + 2 * (count - 2)
        if spelling := self.plan.graph.spelling:
            size += _SPELLING_BYTES + pointer + sum(1 + len(path) for path in spelling.paths)
        return size
