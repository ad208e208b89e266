"""Fits kwsnas/kernels/fitted/ to the emulator. Run it after any change to the C.

    python -m benchmarks.fit_costs [CORE...] [--only FUNCTION...]

Needs QEMU, and each core's gcc, whose stack frames go into KWS_STACK_BYTES.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from unittest import mock

import numpy as np
from scipy.optimize import nnls

from benchmarks.designs import files_of, is_sparse, plan_preferring, random_candidate, random_model
from kwsnas.device.emulators import board_for
from kwsnas.device.firmware import link
from kwsnas.device.image import Image
from kwsnas.device.measure import measure
from kwsnas.device.toolchain import Compiler
from kwsnas.families import FAMILIES
from kwsnas.graph.model import Model
from kwsnas.kernels.catalogue import KERNELS
from kwsnas.kernels.prices import PRICE_LIST, Price, prices, prices_file
from kwsnas.plan import Plan, routines
from kwsnas.space.candidate import Candidate
from kwsnas.spec.cores import Core

DESIGNS, DESIGNS_LOOKED_AT = 200, 1500
FEWEST_SIGHTINGS = 16
DESIGNS_OF_EACH_FAMILY = 60
# Generated code is compiled anew for each design, and a rare one spills more than is usual.
GENERATED = ("kws_network_reset", "kws_network_step", "kws_network_advance")
SPILL_BYTES, USUAL_SHARE = 8, 0.95
Observation = tuple[Mapping[str, float], float]


@dataclass
class Observed:
    cycles: list[Observation] = field(default_factory=list)
    code_bytes: list[Observation] = field(default_factory=list)
    frames: list[int] = field(default_factory=list)
    frames_by_gcc: list[int] = field(default_factory=list)


class Unpriced(dict[str, Price]):
    """Stands in for the old prices, which may lack a new kernel: every count costs one cycle."""

    def __missing__(self, _: str) -> Price:
        ones: dict[str, float] = defaultdict(lambda: 1.0)
        return Price.model_construct(
            cycles=ones, code_bytes=ones, frame_bytes=0, roomy_frame_bytes=0
        )


def candidates(random: np.random.Generator, families_only: bool) -> Iterator[Candidate]:
    if not families_only:
        yield from (random_candidate(random) for _ in range(DESIGNS_LOOKED_AT))
    for _ in range(DESIGNS_OF_EACH_FAMILY):
        yield from (random_candidate(random, family) for family in FAMILIES)


def plans_to_fit(core: Core, only: Collection[str]) -> Iterator[tuple[Model, Plan]]:
    """Random designs; and then more, but only those with a count that has been rare so far."""
    random, shuffling = np.random.default_rng(0), np.random.default_rng(0)
    seen: Counter[tuple[str, str]] = Counter()
    for number, candidate in enumerate(candidates(random, families_only=bool(only))):
        model = random_model(candidate.graph, random)
        # Not the quickest kernels, or the others would be seen too rarely.
        kernels = [KERNELS[core][index] for index in shuffling.permutation(len(KERNELS[core]))]
        if shuffling.random() < 0.7:
            kernels.sort(key=is_sparse, reverse=True)
        plan = plan_preferring(kernels, model.graph, core)
        counts = {
            (work.function, name)
            for work in routines.work_of(plan)
            for name, count in work.counts.items()
            if count and (not only or work.function in only)
        }
        is_needed = number < DESIGNS and not only
        if is_needed or any(seen[each] < FEWEST_SIGHTINGS for each in counts):
            seen.update(counts)
            yield model, plan


def observe(core: Core, only: Collection[str]) -> dict[str, Observed]:
    observed: dict[str, Observed] = defaultdict(Observed)
    for model, plan in plans_to_fit(core, only):
        files = files_of(model, plan)
        board = board_for(files, core, model.graph)
        measured = measure(board, model, seconds=0.5)
        if measured.mismatch:
            raise SystemExit(f"{model.graph} on {core}: {measured.mismatch}")
        in_a_step: dict[str, Counter[str]] = defaultdict(Counter)
        for work in routines.work_of(plan):
            times = model.graph.step_hops // work.every_hops
            in_a_step[work.function].update({name: n * times for name, n in work.counts.items()})
        if unplanned := measured.cycles_by_function.keys() - in_a_step.keys():
            raise SystemExit(f"The Plan does not know of {unplanned} on {core}")
        for name, counts in in_a_step.items():
            cycles = measured.cycles_by_function[name] / measured.steps
            observed[name].cycles.append((counts, cycles))
        by_gcc = Image(link(files, core, Compiler.GCC))
        for name, text in routines.texts(plan).items():
            observed[name].code_bytes.append((text, -(-board.image.symbols[name].size // 4) * 4))
            observed[name].frames.append(board.image.frame_bytes(name))
            observed[name].frames_by_gcc.append(by_gcc.frame_bytes(name))
    return observed


def fit(observations: list[Observation]) -> dict[str, float]:
    """Non-negative coefficients with the least relative error."""
    if not observations:
        return {}
    names = sorted({name for counts, _ in observations for name in counts})
    rows = [[counts.get(name, 0) / seen for name in names] for counts, seen in observations]
    coefficients, _ = nnls(np.array(rows), np.ones(len(rows)))
    return {name: round(float(value), 3) for name, value in zip(names, coefficients, strict=True)}


def price_of(function: str, seen: Observed) -> Price:
    spare = SPILL_BYTES if function in GENERATED else 0
    usual = int(np.quantile(seen.frames, USUAL_SHARE, method="higher"))
    return Price(
        cycles=fit(seen.cycles),
        code_bytes=fit(seen.code_bytes),
        frame_bytes=max(usual + spare, *seen.frames),
        roomy_frame_bytes=max(seen.frames + seen.frames_by_gcc) + spare,
    )


def refit(core: Core, only: Collection[str]) -> None:
    with mock.patch("kwsnas.cost.usage.prices", return_value=Unpriced()):
        observed = observe(core, only)
    if unseen := set(only) - observed.keys():
        raise SystemExit(f"No family's small space calls {unseen}. Fit all, without --only.")
    fitted = dict(prices(core)) if only else {}
    fitted |= {name: price_of(name, observed[name]) for name in only or observed}
    content = PRICE_LIST.dump_json(dict(sorted(fitted.items())), indent=1)
    prices_file(core).write_bytes(content + b"\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cores", type=Core, nargs="*", default=list(Core))
    parser.add_argument("--only", nargs="+", default=[], help="Keeps the other prices.")
    given = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(refit, only=given.only), given.cores))
