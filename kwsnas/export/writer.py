"""Writes one trained candidate as a C project. Nothing is touched until all of it has passed."""

import logging
from pathlib import Path

from kwsnas.codegen.board import image_files
from kwsnas.codegen.example import example_files
from kwsnas.codegen.packaging import packaging_files
from kwsnas.codegen.prefix import UNCHANGED, Prefix
from kwsnas.codegen.templates import firmware_file
from kwsnas.cost import wording
from kwsnas.cost.costs import estimated_costs
from kwsnas.cost.usage import Bill
from kwsnas.device.firmware import link
from kwsnas.errors import JobError
from kwsnas.export.benchmark import DOES_NOT_FIT, benchmark_files, link_benchmark
from kwsnas.export.card import model_card
from kwsnas.export.folder import BENCHMARK_IMAGE, IMAGE, MANIFEST, WEIGHTS, Manifest, read_manifest
from kwsnas.export.makefile import makefile
from kwsnas.export.replacing import check_destination, replace_files
from kwsnas.export.verification import Verification, check_sources
from kwsnas.plan import routines
from kwsnas.spec.units import format_hertz
from kwsnas.study import weights
from kwsnas.study.emulation import library_of
from kwsnas.study.records import Record
from kwsnas.study.store import Study

_log = logging.getLogger(__name__)


def write_export(
    study: Study, record: Record, out: Path, ignore_limits: bool = False, prefix: str | None = None
) -> Verification:
    """`prefix` stands in for `kws` in every name. Without one, an export in `out` keeps its own."""
    asked = None if prefix is None else Prefix.parse(prefix)
    check_destination(out, MANIFEST)  # before the long work
    earlier = read_manifest(out)
    names = asked or _prefix_kept(out, earlier)
    settings, library = study.settings, library_of(study, record)
    target, core = settings.target, settings.target.profile.core
    _refuse(record, study.breaches(record), ignore_limits)

    model, plan = library.model, library.plan
    bill, block_hops = Bill(plan, model.labels), record.block_hops
    texts = image_files(library, target.profile, oversized=ignore_limits)
    linked = names.files(texts)
    images = {IMAGE: link(linked, core)}
    manifest = Manifest(
        target=target,
        data=settings.data,
        record=record,
        estimated=estimated_costs(bill, target, block_hops),
        breakdown=bill.breakdown(block_hops),
        network_functions=routines.network_functions(plan),
        digests={},
    )
    verification = check_sources(linked, manifest, model)
    if verification.mismatch:
        raise JobError(
            f"Trial {record.trial} is not bit-exact on the {core}: {verification.mismatch}."
        )
    _refuse(record, wording.breaches(verification.costs, target.limits), ignore_limits)

    if not core.is_64_bit:
        texts |= benchmark_files(library, target.profile, linked)
        if benchmark := link_benchmark(names.files(texts), core):
            images[BENCHMARK_IMAGE] = benchmark
        else:
            _log.warning(DOES_NOT_FIT)

    texts["Makefile"] = makefile(core, list(texts))
    texts |= packaging_files(library, list(texts)) | example_files(library, target.profile)
    paths = [*texts, *images]
    texts["README.md"] = model_card(manifest, verification, library, study.breaches(record), paths)
    texts["LICENSE"] = firmware_file("LICENSE")
    contents = {path: text.encode() for path, text in names.files(texts).items()}
    contents |= {WEIGHTS: weights.packed(model.graph, model.parameters), **images}
    replace_files(
        out,
        contents,
        MANIFEST,
        lambda digests: weights.stamped(manifest.model_copy(update={"digests": digests})),
    )
    if earlier and (changes := _changes(earlier, manifest)):
        _log.warning("Check the firmware that uses %s. Changed: %s.", out, "; ".join(changes))
    return verification


def _changes(old: Manifest, new: Manifest) -> list[str]:
    """Of what the firmware around an export relies on."""

    def facts(manifest: Manifest) -> dict[str, str]:
        return {
            "target": manifest.target.profile.name,
            "keywords": ", ".join(manifest.data.labels[:-2]),
            "sample rate": format_hertz(manifest.record.candidate.front_end.sample_rate_hz),
            "block": f"{manifest.record.block_samples} samples",
        }

    then, now = facts(old), facts(new)
    return [f"{name}, from {then[name]} to {now[name]}" for name in now if then[name] != now[name]]


def _prefix_kept(out: Path, earlier: Manifest | None) -> Prefix:
    if not earlier or earlier.prefix == UNCHANGED:
        return UNCHANGED
    _log.info("Keeping the prefix %s of %s. --prefix kws drops it.", earlier.prefix.name, out)
    return earlier.prefix


def _refuse(record: Record, breaches: list[str], ignore_limits: bool) -> None:
    if breaches and not ignore_limits:
        raise JobError(
            f"Trial {record.trial} fails on {'; and on '.join(breaches)}. Nothing was written. "
            "--ignore-limits exports it all the same, for study."
        )
