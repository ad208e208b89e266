"""What each kind of compression does to causal-48 on the eight commands, over three seeds.

    python -m benchmarks.compression DATA targets --out results/compression
    python -m benchmarks.compression DATA choices --out results/compression

`targets` scores the test split. `choices`, on which the default space rests, never does. Each
training is kept in --out, so the two share theirs, and an interrupted run goes on.
"""

import argparse
import math
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.designs import chip_of, files_of, parameter_bytes
from benchmarks.tasks import COMMANDS
from kwsnas.codegen.library import Library
from kwsnas.cost.costs import Target
from kwsnas.data import Dataset, Split, load, scan
from kwsnas.device.emulators import board_for
from kwsnas.device.measure import measure
from kwsnas.device.spotter import Spotter
from kwsnas.evaluate.clips import answers, hear
from kwsnas.plan import make_plan, routines
from kwsnas.search.budget import Budget
from kwsnas.search.head_start import as_variant, inheriting, teacher_for
from kwsnas.search.job import Job
from kwsnas.search.ladder import steps_in_full
from kwsnas.search.request import Request
from kwsnas.search.trial import run_trial
from kwsnas.space.candidate import Candidate
from kwsnas.spec.cores import Core
from kwsnas.spec.limits import resolve_limits
from kwsnas.study import store
from kwsnas.study.store import Study
from kwsnas.study.teacher import teacher_in
from kwsnas.train.in_floats import float_answers
from kwsnas.train.network import Network

SEEDS = range(3)
RATE_HZ = 16_000
CORES = (Core.M0_PLUS, Core.M4, Core.M55)
RESAMPLINGS = 4000
TARGET = Target(profile=chip_of(Core.M0_PLUS), limits=resolve_limits(chip_of(Core.M0_PLUS)))


@dataclass(frozen=True)
class Row:
    choices: dict[str, Any] = field(default_factory=dict)
    is_variant: bool = True
    """It starts from the float weights of int8, with the same seed."""
    effort: float = 1


def of_width(channels: int) -> dict[str, Any]:
    network = Candidate.load("causal-48").network.model_dump()
    for part in (network["stem"], *network["blocks"]):
        part["channels"] = channels
    return {"network": network}


def quantized(**choices: str) -> Row:
    return Row({"quantization": choices})


def sparse(pattern: str, share: float = 0.55, **rest: Any) -> Row:
    return Row({"sparsity": {"share": share, "pattern": pattern}, **rest})


INT8, TRAINED_ON = "int8", "int8, trained on"
SHARES = {"stem": 0.58, "block1_mix": 0.67, "block2_mix": 0.33, "block3_mix": 0.33}
BY_LAYER: dict[str, Any] = {"layers": {name: {"share": x} for name, x in SHARES.items()}}
DISTILLED = {"distillation": {"weight": 0.5}}
SHARED = {
    INT8: Row(is_variant=False),
    TRAINED_ON: Row(),
    "int4": quantized(weights="int4"),
    "`output_blocks`, 55%": sparse("output_blocks"),
    "25% of channels pruned": Row({"sparsity": {"channels": 0.25}}),
}
TARGETS = SHARED | {
    "`output_blocks`, by layer": Row(BY_LAYER),
    "`output_blocks`, by layer, distilled": Row(BY_LAYER | DISTILLED),
    "36 channels, dense": Row(of_width(36), is_variant=False, effort=1.5),
    "distilled": Row(DISTILLED, is_variant=False),
    "int8, four times as long": Row(is_variant=False, effort=4),
}
CHOICES = SHARED | {
    "int8, per tensor": quantized(granularity="per_tensor"),
    "int4, per tensor": quantized(weights="int4", granularity="per_tensor"),
    "int4, groups of 32": quantized(weights="int4", granularity="group_32"),
    "int16 weights": quantized(weights="int16"),
    "int16 activations": quantized(activations="int16"),
    "`input_blocks`, 55%": sparse("input_blocks"),
    "`singles`, 80%": sparse("singles", 0.8),
    "`output_blocks`, 75%": sparse("output_blocks", 0.75),
    "int4 `output_blocks`, 55%": sparse("output_blocks", quantization={"weights": "int4"}),
}
ROWS = TARGETS | CHOICES


@cache
def dataset_in(data: Path) -> Dataset:
    return load(scan([data / "speech_commands"], COMMANDS.split(",")), [RATE_HZ])[RATE_HZ]


@dataclass(frozen=True)
class Bench:
    data: Path
    out: Path

    def number(self, name: str, seed: int) -> int:
        return list(ROWS).index(name) * len(SEEDS) + seed

    def train(self, name: str, seed: int) -> None:
        study, row, dataset = Study(self.out), ROWS[name], dataset_in(self.data)
        if (trial := self.number(name, seed)) in study.records:
            return
        candidate = Candidate.model_validate(Candidate.load("causal-48").model_dump() | row.choices)
        steps = int(row.effort * steps_in_full(len(dataset.clips("train"))))
        teacher = teacher_in(self.out)
        job = Job(trial, candidate, TARGET, seed, steps, math.inf, in_full=True, teacher=teacher)
        if row.is_variant:
            job = as_variant(job, inheriting(study, study.records[self.number(INT8, seed)]))
        started = time.process_time()
        study.save(*run_trial(job, dataset))
        print(f"{name}, seed {seed}: {time.process_time() - started:.0f} s", flush=True)

    def train_teacher(self) -> None:
        started, unlimited = time.process_time(), Budget(None, math.inf, 0)
        teacher_for(Study(self.out), {RATE_HZ: dataset_in(self.data)}, unlimited, seed=0)
        print(f"The teacher: {time.process_time() - started:.0f} s", flush=True)

    def right(self, name: str, split: Split, in_floats: bool = False) -> NDArray[np.bool_]:
        """[seeds, clips]"""
        study, clips, given = Study(self.out), dataset_in(self.data).clips(split), []
        for record in (study.records[self.number(name, seed)] for seed in SEEDS):
            model = study.model(record)
            if in_floats:
                network = Network(model.graph).eval()
                network.load(study.floats(record))
                given.append(float_answers(network, clips))
            else:
                files = Library(model, make_plan(model.graph, Core.M0_PLUS), 1).files
                given.append(answers(hear(Spotter(files, model.graph), clips)))
        return np.array(given) == clips.labels

    def costs(self, name: str, core: Core) -> NDArray[np.float64]:
        """Parameter bytes, Flash and network cycles: the most of any seed, linked and emulated."""
        study, found = Study(self.out), []
        for seed in SEEDS:
            model = study.model(study.records[self.number(name, seed)])
            plan = make_plan(model.graph, core)
            board = board_for(files_of(model, plan), core, model.graph)
            measured = measure(board, model, routines.network_functions(plan), seconds=0.5)
            if measured.mismatch:
                raise SystemExit(f"{name} on {core}: {measured.mismatch}")
            size = parameter_bytes(board.image, (layer.name for layer in model.graph.layers))
            found.append([size, measured.usage.flash_bytes, measured.usage.network_cycles_per_step])
        return np.max(found, axis=0)


def paired(ours: NDArray[np.bool_], theirs: NDArray[np.bool_], speakers: NDArray[Any]) -> str:
    """The difference in points, and its 95% interval from resampling both seeds and speakers."""
    differences, random = 100 * (ours.astype(float) - theirs), np.random.default_rng(0)
    names, owners = np.unique(speakers, return_inverse=True)
    by_seed, by_speaker = (
        random.multinomial(count, np.full(count, 1 / count), RESAMPLINGS)
        for count in (len(SEEDS), len(names))
    )
    by_clip = by_speaker[:, owners]
    means = (by_seed @ differences * by_clip).sum(axis=1) / by_clip.sum(axis=1) / len(SEEDS)
    low, high = np.quantile(means, [0.025, 0.975])
    return f"{differences.mean():+.2f} ({low:+.2f} to {high:+.2f})"


def print_targets(bench: Bench) -> None:
    speakers = dataset_in(bench.data).clips("test").speakers
    right = {"float": bench.right(INT8, "test", in_floats=True)}
    right |= {name: bench.right(name, "test") for name in TARGETS}
    print(f"| | Accuracy | Against {INT8} | Against {TRAINED_ON} | Parameter bytes | Cycles |")
    plain = bench.costs(INT8, Core.M0_PLUS)
    for name, own in right.items():
        cells = [f"{own.mean():.2%}"]
        cells += [paired(own, right[other], speakers) for other in (INT8, TRAINED_ON)]
        if name in TARGETS:
            costs = bench.costs(name, Core.M0_PLUS)
            cells += [f"{costs[at]:,} ({costs[at] / plain[at]:.1%})" for at in (0, 2)]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


def print_choices(bench: Bench) -> None:
    speakers = dataset_in(bench.data).clips("validation").speakers
    right = {name: bench.right(name, "validation") for name in CHOICES}
    print(f"| | Against {TRAINED_ON} | {' | '.join(f'Flash, cycles: {x}' for x in CORES)} |")
    plain = {core: bench.costs(INT8, core) for core in CORES}
    for name, own in right.items():
        changes = (bench.costs(name, core) / plain[core] - 1 for core in CORES)
        cells = [f"{flash:+.0%}, {cycles:+.0%}" for _, flash, cycles in changes]
        difference = paired(own, right[TRAINED_ON], speakers)
        print(f"| {name} | {difference} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("table", choices=["targets", "choices"])
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    bench, rows = Bench(given.data, given.out), TARGETS if given.table == "targets" else CHOICES
    request = Request(given.out, TARGET, [given.data / "speech_commands"], COMMANDS.split(","))
    with (
        store.writing(given.out, request.settings(request.catalogue())),
        ProcessPoolExecutor() as pool,
    ):
        first = [bench.train_teacher] if rows is TARGETS else []
        first += [partial(bench.train, INT8, seed) for seed in SEEDS]
        for jobs in (first, [partial(bench.train, name, seed) for name in rows for seed in SEEDS]):
            for running in [pool.submit(job) for job in jobs]:
                running.result()
    (print_targets if rows is TARGETS else print_choices)(bench)


if __name__ == "__main__":
    main()
