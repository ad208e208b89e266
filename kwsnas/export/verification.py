"""Runs an export's image in the emulator, beside the integer reference and the estimate."""

import logging
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from kwsnas.codegen.selftest import known_audio
from kwsnas.cost.costs import Costs, costs_of
from kwsnas.device.board import Board
from kwsnas.device.emulators import board_for, missing_emulator
from kwsnas.device.firmware import link
from kwsnas.device.image import Image
from kwsnas.device.measure import first_wrong_layer, measure
from kwsnas.device.processors import PROCESSORS
from kwsnas.device.spotter import Spotter
from kwsnas.device.toolchain import AnyCompiler, Compiler
from kwsnas.export.folder import IMAGE, Export, Manifest
from kwsnas.export.replacing import edited_files
from kwsnas.graph.model import Model

_HOST_SECONDS = 3
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Verification:
    estimated: Costs
    emulated: Costs | None
    """None without the core's emulator. Then only the plain C has been run, on this machine."""
    mismatch: str | None
    stack_bytes: int = 0

    @property
    def costs(self) -> Costs:
        return self.emulated or self.estimated


def verify(export: Export, compiler: AnyCompiler = Compiler.CLANG) -> Verification:
    """Checks the sources as they stand, and the shipped image if they no longer build that."""
    manifest, model, core = export.manifest, export.model, export.manifest.target.profile.core
    sources, prefix = export.sources("include/", "src/", "board/"), export.prefix
    macro = prefix.renamed("KWS_STACK_BYTES")
    result = check_sources(sources, manifest, model, compiler)
    stated = re.search(rf"{macro} (\d+)", sources[prefix.renamed("include/kws.h")])
    if stated and result.stack_bytes > int(stated[1]):
        _log.warning(
            "This build takes %d bytes of stack, but %s is %s.",
            result.stack_bytes,
            macro,
            stated[1],
        )
    if result.mismatch and result.emulated:
        layer = first_wrong_layer(sources, core, model, compiler)
        where = f"; the first to go wrong is {layer}" if layer else ""
        if edited := edited_files(export.folder, {p: manifest.digests[p] for p in sources}):
            where += f". Edited since the export: {', '.join(edited)}"
        return replace(result, mismatch=result.mismatch + where)
    # A firmware's repository may well ignore images.
    if compiler != Compiler.CLANG or not (export.folder / IMAGE).exists():
        return result
    shipped = Image(export.read(IMAGE), prefix)
    if Image(link(sources, core)).loadable == shipped.loadable:
        return result
    stale = f"{IMAGE} is not built from these sources, and"
    if core not in PROCESSORS:
        _log.warning("%s was not run.", stale)
    elif mismatch := _checked(Board(shipped, core, model.graph), manifest, model).mismatch:
        return replace(result, mismatch=f"{stale} {mismatch}")
    return result


def check_sources(
    files: Mapping[str, str],
    manifest: Manifest,
    model: Model,
    compiler: AnyCompiler = Compiler.CLANG,
) -> Verification:
    core = manifest.target.profile.core
    if not missing_emulator(core):
        return _checked(board_for(files, core, model.graph, compiler), manifest, model)
    link(files, core, compiler)
    library = {path: text for path, text in files.items() if not path.startswith("board/")}
    pcm = known_audio(_HOST_SECONDS * model.graph.front_end.sample_rate_hz)
    scores, _ = Spotter(library, model.graph).push(pcm)
    agrees = np.array_equal(scores, model.reference(pcm).scores)
    return Verification(manifest.estimated, None, None if agrees else "its scores differ")


def _checked(board: Board, manifest: Manifest, model: Model) -> Verification:
    measured = measure(board, model, manifest.network_functions)
    hops, placement = manifest.record.block_hops, manifest.estimated.placement
    emulated = costs_of(model.graph, manifest.target, hops, measured.usage, "emulated", placement)
    mismatch = measured.mismatch or (None if board.passes_self_test() else "its self-test fails")
    stack = measured.usage.sram_bytes - board.image.static_sram_bytes
    return Verification(manifest.estimated, emulated, mismatch, stack)
