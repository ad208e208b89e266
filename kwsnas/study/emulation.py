"""What the C of a trained candidate uses on its chip."""

from kwsnas.codegen.board import image_files
from kwsnas.codegen.library import Library
from kwsnas.cost.costs import Basis
from kwsnas.cost.usage import Bill, Usage
from kwsnas.device.emulators import board_for, missing_emulator
from kwsnas.device.firmware import link
from kwsnas.device.measure import measure
from kwsnas.errors import JobError
from kwsnas.plan import make_plan, routines
from kwsnas.spec.profile import HardwareProfile
from kwsnas.study.records import Record
from kwsnas.study.store import Study


def library_of(study: Study, record: Record) -> Library:
    settings, model = study.settings, study.model(record)
    plan = make_plan(model.graph, settings.target.profile.core, record.style)
    return Library(model, plan, record.block_hops, settings.data.warning)


def usage_of(library: Library, profile: HardwareProfile) -> tuple[Usage, Basis]:
    """It is always linked, and estimated only where the core's emulator is missing."""
    model, plan, core = library.model, library.plan, profile.core
    files = image_files(library, profile, oversized=True)
    if missing_emulator(core):
        link(files, core)
        return Bill(plan, model.labels).usage(library.block_hops), "estimated"
    measured = measure(board_for(files, core, model.graph), model, routines.network_functions(plan))
    if measured.mismatch:
        raise JobError(f"its C is not bit-exact on the {core}: {measured.mismatch}")
    return measured.usage, "emulated"
