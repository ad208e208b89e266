"""A Board for the core that unicorn lacks: QEMU runs it, and lists the blocks that it executed."""

import io
import struct
from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from kwsnas.codegen.prefix import Prefix
from kwsnas.codegen.templates import firmware_file
from kwsnas.data import Pcm
from kwsnas.device import qemu
from kwsnas.device.board import EVENT, Board, Session
from kwsnas.device.emulator import Run
from kwsnas.device.firmware import link
from kwsnas.device.image import Image
from kwsnas.device.timing import TIMINGS
from kwsnas.device.toolchain import AnyCompiler
from kwsnas.errors import JobError
from kwsnas.graph.detector import Event
from kwsnas.graph.graph import Graph
from kwsnas.spec.cores import Core

_SCORES, _EVENT = -2, -3  # kinds of result; the others are layers, from -1 for the front end


class QemuBoard(Board):
    def __init__(
        self, files: Mapping[str, str], core: Core, graph: Graph, compiler: AnyCompiler, trace: bool
    ) -> None:
        self._graph = graph
        self._files, self._compiler = qemu.relocated(files, core), compiler
        driver = f"#define FRAME_BYTES {', '.join(map(str, self._frame_bytes))}\n"
        prefix = Prefix.of(files)
        driver += prefix.source(firmware_file("host/kws_qemu_driver.c"))
        self._elf = link(self._files | {"board/selftest.c": driver}, core, compiler, trace)
        super().__init__(Image(self._elf, prefix), core, graph)

    def passes_self_test(self) -> bool:
        return qemu.run(link(self._files, self.core, self._compiler), self.core)[0] == 0

    def listen(self, pcm: Pcm, thresholds: Sequence[int] = ()) -> Session:
        results, blocks = self._run(pcm, thresholds)
        return Session(
            scores=[np.frombuffer(scores, "<i2") for scores in results[_SCORES]],
            runs=self._runs(blocks),
            events=[Event(*EVENT.unpack(event)) for event in results[_EVENT]],
            stack_bytes=max(map(self.image.worst_stack_bytes, ("kws_init", "kws_push"))),
        )

    def _frames(self, pcm: Pcm) -> list[bytes]:
        results, _ = self._run(pcm, ())
        return [b"".join(results[layer]) for layer in range(-1, len(self._graph.layers))]

    def _run(
        self, pcm: Pcm, thresholds: Sequence[int]
    ) -> tuple[dict[int, list[bytes]], NDArray[np.uint32]]:
        with qemu.folder_with(self._elf) as folder:
            head = np.array([len(thresholds), *thresholds], "<i4")
            (folder / "job").write_bytes(head.tobytes() + pcm.astype("<i2").tobytes())
            (folder / "plugin.so").write_bytes(qemu.block_plugin())
            status, printed = qemu.run_in(folder, self.core, ["-plugin", "./plugin.so"])
            if status:
                raise JobError(f"The firmware failed in QEMU: {printed.strip()}")
            written = io.BytesIO((folder / "results").read_bytes())
            blocks = np.fromfile(folder / "blocks", np.uint32).reshape(-1, 2)
        sizes = dict(enumerate(self._frame_bytes, -1))
        sizes |= {_SCORES: 2 * self._graph.labels, _EVENT: EVENT.size}
        results = defaultdict(list)
        while mark := written.read(4):
            [kind] = struct.unpack("<i", mark)
            results[kind].append(written.read(sizes[kind]))
        return results, blocks

    def _runs(self, blocks: NDArray[np.uint32]) -> list[Run]:
        """One for each kws_push, from the first and last address of each block."""
        image, code = self.image, self.image.instructions
        cycles, if_it_jumps = np.array(TIMINGS[self.core].prices(code)).T
        names, owners = np.unique([image.function_at(at)[0] for at in code], return_inverse=True)
        addresses = np.fromiter(code, np.uint32)
        first, last = np.searchsorted(addresses, blocks.T)
        running_total = np.concatenate([[0], cycles.cumsum()])
        spent = running_total[last + 1] - running_total[first]
        spent[:-1] += if_it_jumps[last[:-1]] * (first[1:] != last[:-1] + 1)
        # The driver's own code lies before the library's.
        in_library = blocks[:, 0] >= image.library_start
        starts = np.flatnonzero(blocks[:, 0] == image.address_of("kws_push"))
        runs = []
        for start, stop in zip(starts, [*starts[1:], len(blocks)], strict=True):
            own = start + np.flatnonzero(in_library[start:stop])
            totals = np.bincount(owners[first[own]], spent[own])
            by_function = {str(names[i]): int(totals[i]) for i in np.flatnonzero(totals)}
            counts = np.bincount(owners[first[own]], last[own] - first[own] + 1)
            executed = {str(names[i]): int(counts[i]) for i in np.flatnonzero(counts)}
            runs.append(Run(0, by_function, executed, stack_bytes=0))
        return runs
