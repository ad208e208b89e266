"""Prints what a design costs, estimated or emulated."""

from kwsnas.api.designing import Priced
from kwsnas.cli import output
from kwsnas.cost import wording
from kwsnas.cost.costs import Costs
from kwsnas.device.toolchain import Compiler
from kwsnas.export.folder import Manifest
from kwsnas.export.verification import Verification
from kwsnas.study.wording import assumptions, limits_of_figures

_VERIFIED = {
    "sram_bytes": "SRAM bytes, with stack and audio buffers",
    "flash_bytes": "Flash bytes",
    "cycles_per_second": "Cycles a second",
    "network_cycles_per_step": "Network cycles a step",
    "worst_block_cycles": "Cycles in the worst block",
}


def spelled(costs: Costs) -> dict[str, str]:
    return {title: spell(costs.figures()[name]) for name, (title, spell) in wording.FIGURES.items()}


def in_a_line(costs: Costs) -> str:
    return ", ".join(f"{title} {value}" for title, value in spelled(costs).items())


def estimate(estimated: Priced, as_json: bool) -> None:
    costs, target, breaches = estimated.costs, estimated.target, estimated.breaches
    if as_json:
        details = {
            "basis": "estimated",
            "fits": not breaches,
            "breakdown": [share.model_dump() for share in estimated.breakdown],
            "operating_point": costs.operating_point.model_dump(),
            "placement": costs.placement.model_dump(),
            "assumptions": target.profile.assumptions,
        }
        output.as_json(costs.usage.model_dump() | costs.figures() | details)
        return
    rows = (
        [f"{share.stage}: {share.part}" + (f" ({share.kernel})" if share.kernel else "")]
        + [f"{count:,}" for count in (share.sram_bytes, share.flash_bytes, share.cycles_per_second)]
        for share in estimated.breakdown
    )
    output.table(["part", "SRAM bytes", "Flash bytes", "cycles a second"], rows)
    print(f"Estimated on {target.profile.name}: {in_a_line(costs)}.")
    output.lines(wording.battery_lines(costs))
    output.lines([f"It fails on {breach}." for breach in breaches] or ["It fits."])
    output.lines(assumptions(target))


def verification(manifest: Manifest, result: Verification, compiler: str, as_json: bool) -> None:
    core, estimated = manifest.target.profile.core, result.estimated.usage.model_dump()
    emulated = result.emulated.usage.model_dump() if result.emulated else None
    if as_json:
        whole = {
            "bit_exact": False if result.mismatch else emulated and True,
            "estimated": estimated,
            "emulated": emulated,
            "compiler": compiler,
            "cycles_are_approximate": core.timing_caveat is not None,
            "synthetic": manifest.data.synthetic,
        }
        output.as_json(whole, manifest.data.warning)
        return
    if not emulated:
        return
    errors = {name: estimated[name] / max(emulated[name], 1) - 1 for name in _VERIFIED}
    rows = (
        [title, f"{estimated[name]:,}", f"{emulated[name]:,}", f"{errors[name]:+.1%}"]
        for name, title in _VERIFIED.items()
    )
    output.table(["", "estimated", "emulated", "error"], rows)
    verdict = "NOT bit-exact" if result.mismatch else "Bit-exact"
    print(f"{verdict} with the integer reference on an emulated {core}, at zero wait states.")
    if compiler != Compiler.CLANG:
        print(f"Built by {compiler}; the estimates are of the bundled clang's build.")
    output.lines([*limits_of_figures(manifest.target.profile), manifest.data.warning])
