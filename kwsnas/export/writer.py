"""Writes one trained candidate as a C project. Nothing is touched until all of it has passed."""

import logging
from pathlib import Path

from kwsnas.codegen.benchmark import BENCHMARK_PREFIX
from kwsnas.codegen.board import image_files
from kwsnas.codegen.example import example_files
from kwsnas.codegen.library import PUBLIC_SYMBOLS, Library
from kwsnas.codegen.templates import firmware_file, render
from kwsnas.cost import wording
from kwsnas.cost.costs import estimated_costs
from kwsnas.cost.usage import Bill
from kwsnas.device.firmware import link
from kwsnas.device.toolchain import Compiler, compile_flags, gcc_for, link_flags
from kwsnas.errors import JobError
from kwsnas.export.benchmark import DOES_NOT_FIT, benchmark_files, link_benchmark
from kwsnas.export.card import model_card
from kwsnas.export.folder import BENCHMARK_IMAGE, IMAGE, MANIFEST, WEIGHTS, Export, Manifest
from kwsnas.export.replacing import check_destination, replace_files
from kwsnas.export.verification import Verification, check_sources
from kwsnas.plan import make_plan, routines
from kwsnas.study import weights
from kwsnas.study.records import Record
from kwsnas.study.store import Study

_log = logging.getLogger(__name__)


def write_export(
    study: Study, record: Record, out: Path, ignore_limits: bool = False, prefix: str | None = None
) -> Verification:
    check_destination(out, MANIFEST)
    if (out / MANIFEST).exists():
        Export(out)
    settings, model = study.settings, study.model(record)
    target, core = settings.target, settings.target.profile.core
    _refuse(record, study.breaches(record), ignore_limits)

    plan = make_plan(model.graph, core, record.style)
    bill, block_hops = Bill(plan, model.labels), record.block_hops
    library = Library(model, plan, block_hops, settings.data.warning)
    texts = image_files(library, target.profile, oversized=ignore_limits)
    elf = link(texts, core)
    manifest = Manifest(
        target=target,
        data=settings.data,
        record=record,
        estimated=estimated_costs(bill, target, block_hops),
        breakdown=bill.breakdown(block_hops),
        network_functions=routines.network_functions(plan),
        digests={},
    )
    verification = check_sources(texts, manifest, model)
    if verification.mismatch:
        raise JobError(
            f"Trial {record.trial} is not bit-exact on the {core}: {verification.mismatch}."
        )
    _refuse(record, wording.breaches(verification.costs, target.limits), ignore_limits)

    images = {IMAGE: elf}
    if not core.is_64_bit:
        texts |= benchmark_files(library, target.profile, texts)
        if benchmark := link_benchmark(texts, core):
            images[BENCHMARK_IMAGE] = benchmark
        else:
            _log.warning(DOES_NOT_FIT)

    texts |= _build_files(library, sorted(path for path in texts if path.endswith(".c")))
    texts["README.md"] = model_card(manifest, verification, library, study.breaches(record), images)
    texts |= example_files(library, target.profile)
    texts["LICENSE"] = firmware_file("LICENSE")
    contents = {path: text.encode() for path, text in texts.items()}
    contents |= {WEIGHTS: weights.packed(model.graph, model.parameters), **images}
    replace_files(
        out,
        contents,
        MANIFEST,
        lambda digests: weights.stamped(manifest.model_copy(update={"digests": digests})),
    )
    return verification


def _refuse(record: Record, breaches: list[str], ignore_limits: bool) -> None:
    if breaches and not ignore_limits:
        raise JobError(
            f"Trial {record.trial} fails on {'; and on '.join(breaches)}. Nothing was written. "
            "--ignore-limits exports it all the same, for study."
        )


def _build_files(library: Library, sources: list[str]) -> dict[str, str]:
    core = library.plan.core
    flags = {
        compiler.value: {
            "compile": compile_flags(compiler, core),
            "link": link_flags(compiler, core, helpers=False),
        }
        for compiler in Compiler
    }
    benchmark = [path for path in sources if path.startswith(BENCHMARK_PREFIX)]
    return {
        "Makefile": render(
            "Makefile",
            gcc=gcc_for(core),
            flags=flags,
            sources=[path for path in sources if path not in benchmark],
            benchmark=benchmark,
            keep=PUBLIC_SYMBOLS,
        ),
        "CMakeLists.txt": render("CMakeLists.txt", sources=sources),
    }
