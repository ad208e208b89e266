"""How far estimates lie from the emulator, on random designs that the fit never saw.

python -m benchmarks.cost_errors [--designs N] [--families] [CORE...]
"""

import argparse
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice

import numpy as np

from benchmarks.designs import chip_of, files_of, random_candidate, random_model
from kwsnas.cost.costs import Target, estimate
from kwsnas.cost.usage import Bill, Usage, stack_bytes
from kwsnas.device.emulators import board_for
from kwsnas.device.measure import measure
from kwsnas.families import FAMILIES
from kwsnas.graph.graph import Graph
from kwsnas.plan import Style, make_plan, routines
from kwsnas.space.candidate import Candidate
from kwsnas.spec.cores import Core
from kwsnas.spec.limits import resolve_limits

DESIGNS = 200
SEED = 1  # the fit uses 0
FIGURES = {
    "Flash": "flash_bytes",
    "Cycles a second": "cycles_per_second",
    "Network cycles": "network_cycles_per_step",
    "Worst block": "worst_block_cycles",
}


@dataclass(frozen=True)
class Comparison:
    estimated: Usage
    emulated: Usage
    static_sram_error: int
    stack_error: int
    """In bytes; a minus is an estimate that is too low."""

    def error(self, figure: str) -> float:
        return getattr(self.estimated, figure) / getattr(self.emulated, figure) - 1


def compared(graph: Graph, core: Core, block_hops: int = 1, compact: bool = False) -> Comparison:
    model = random_model(graph, np.random.default_rng(SEED))
    plan = make_plan(graph, core, Style(compact=compact))
    board = board_for(files_of(model, plan, block_hops), core, graph)
    measured = measure(board, model, routines.network_functions(plan), seconds=0.5)
    if measured.mismatch:
        raise AssertionError(f"{graph} on {core}: {measured.mismatch}")
    usage = Bill(plan, model.labels).usage(block_hops)
    static_error = usage.sram_bytes - stack_bytes(plan) - board.image.static_sram_bytes
    stack_error = usage.sram_bytes - measured.usage.sram_bytes - static_error
    return Comparison(usage, measured.usage, static_error, stack_error)


def milliseconds_an_estimate(graphs: list[Graph], core: Core) -> list[float]:
    target = Target(profile=chip_of(core), limits=resolve_limits(chip_of(core)))
    estimate(Candidate.load("causal-48").graph, target)  # reads the prices
    return [
        1000 * timeit.timeit(partial(estimate, graph, target), number=1, timer=time.process_time)
        for graph in graphs
    ]


def row(core: Core, designs: int, of_all_families: bool) -> str:
    random, families = np.random.default_rng(SEED), cycle(FAMILIES if of_all_families else [None])
    graphs = [random_candidate(random, each).graph for each in islice(families, designs)]
    took = milliseconds_an_estimate(graphs, core)
    found = [compared(graph, core) for graph in graphs]
    cells = [core.value, str(max(abs(each.static_sram_error) for each in found))]
    stack_errors = [each.stack_error for each in found]
    cells.append(f"{min(stack_errors):+} to {max(stack_errors):+}")
    for figure in FIGURES.values():
        errors = np.abs([each.error(figure) for each in found])
        cells.append(f"{np.median(errors):.2%}, {errors.max():.2%}")
    cells.append(f"{np.median(took):.1f}, {max(took):.1f}")
    return f"| {' | '.join(cells)} |"


def print_table(cores: list[Core], designs: int, of_all_families: bool) -> None:
    titles = ["Core", "Static SRAM, B", "Stack, B", *FIGURES, "ms an estimate"]
    print(f"| {' | '.join(titles)} |\n{'|---' * len(titles)}|")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(partial(row, designs=designs, of_all_families=of_all_families), cores):
            print(line, flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cores", type=Core, nargs="*", default=list(Core))
    parser.add_argument("--designs", type=int, default=DESIGNS)
    parser.add_argument("--families", action="store_true", help="Draws from each in turn.")
    given = parser.parse_args()
    print_table(given.cores, given.designs, given.families)
