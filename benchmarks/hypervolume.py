"""How soon a search finds a good front, beside random search and plain TPE.

    python -m benchmarks.hypervolume DATA kwsnas random tpe --out results

Each run has a process and a cache of its own, with nothing in it but the decoded audio.
Runs that the folder holds already are not repeated.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from itertools import takewhile
from pathlib import Path
from statistics import mean

from benchmarks.tasks import COMMANDS

LEAST_ACCURACY, MOST_CYCLES = 0.8, 10e6
POLL_SECONDS = 0.25

Curve = list[tuple[float, float]]
"""Seconds since the launch, and the hypervolume from then on."""


def hypervolume(points: list[tuple[float, float]]) -> float:
    """Of accuracies and cycles a second: in accuracy (0 to 1) times decades of cycles."""
    import moocore

    losses = [(-accuracy, math.log10(cycles)) for accuracy, cycles in points]
    reference = (-LEAST_ACCURACY, math.log10(MOST_CYCLES))
    return float(moocore.hypervolume(losses, ref=reference)) if points else 0.0


def search(data: str, policy: str, seed: int, seconds: float, started: float, out: str) -> None:
    """As `kwsnas search` does it, but for the policy."""
    import logging

    from benchmarks.rivals import OBJECTIVES, POLICIES
    from kwsnas.cost.costs import Target
    from kwsnas.search import driver
    from kwsnas.search.budget import Budget
    from kwsnas.search.request import Request
    from kwsnas.space.search_space import SearchSpace
    from kwsnas.spec.limits import resolve_limits
    from kwsnas.spec.profile import load_profile

    logging.basicConfig(format="%(relativeCreated)7d ms  %(message)s")
    logging.getLogger("kwsnas").setLevel(logging.INFO)
    profile = load_profile("stm32l4r5")
    target = Target(profile=profile, limits=resolve_limits(profile))
    request = Request(
        Path(out), target, [Path(data)], COMMANDS.split(","), objectives=OBJECTIVES, seed=seed
    )
    if policy == "decode":
        from kwsnas.search.request import loaded

        loaded(request.catalogue(), [8000, 16000], math.inf)
        return
    budget, policy_for = Budget(None, seconds, started), partial(POLICIES[policy], seed=seed)
    driver.search(request, SearchSpace.load("default"), budget, policy_for=policy_for)


def launched(cache: Path, *arguments: object) -> subprocess.Popen:
    script = f"from benchmarks.hypervolume import search; search(*{arguments!r})"
    environment = os.environ | {"KWSNAS_CACHE": str(cache), "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.Popen([sys.executable, "-c", script], env=environment)


def watched(data: Path, policy: str, seed: int, seconds: float, folder: Path) -> Curve:
    """Links each trial's file as it appears, and reads them only when the search is over."""
    shutil.rmtree(folder, ignore_errors=True)
    cache, study, history = folder / "cache", folder / "study", folder / "history"
    shutil.copytree(folder.parent / "decoded", cache, copy_function=os.link)
    history.mkdir()
    started, seen = time.monotonic(), {}
    process = launched(cache, str(data), policy, seed, seconds, started, str(study))
    while process.poll() is None:
        for path in study.glob("trials/*.safetensors"):
            if (inode := path.stat().st_ino) not in seen:
                seen[inode] = (time.monotonic() - started, history / f"{len(seen)}.safetensors")
                os.link(path, seen[inode][1])
        time.sleep(POLL_SECONDS)
    if process.returncode:
        sys.exit(f"The search by {policy} failed.")
    curve = curve_of(study, [*seen.values()])
    for each in (cache, history):
        shutil.rmtree(each)
    return curve


def curve_of(folder: Path, history: list[tuple[float, Path]]) -> Curve:
    from kwsnas.study import weights
    from kwsnas.study.front import front
    from kwsnas.study.records import Record
    from kwsnas.study.store import Study

    study, curve = Study(folder), []
    study.records.clear()
    for seconds, path in history:
        record = weights.read_description(Record, path)
        study.records[record.trial] = record
        figures = map(study.metrics, front(study))
        curve.append(
            (seconds, hypervolume([(x["accuracy"], x["cycles_per_second"]) for x in figures]))
        )
    return curve


def at(curve: Curve, seconds: float) -> float:
    return next((value for when, value in reversed(curve) if when <= seconds), 0.0)


def reaches(curve: Curve, goal: float) -> str:
    """For good: longer training may replace a luckier look."""
    above = list(takewhile(lambda point: point[1] >= goal, reversed(curve)))
    return f"{above[-1][0]:.0f}" if above else "never"


def report(curves: dict[str, list[Curve]], seconds: float) -> None:
    finals = [mean(at(x, seconds) for x in curves[n]) for n in ("random", "tpe") if n in curves]
    goal = max(finals, default=math.inf)
    print(f"| Search | At {seconds / 4:.0f} s | At {seconds:.0f} s | Seconds to {goal:.3f} |")
    print("|---|---|---|---|")
    for policy, runs in curves.items():
        cells = []
        for moment in (seconds / 4, seconds):
            values = [at(curve, moment) for curve in runs]
            cells.append(f"{mean(values):.3f} ({min(values):.3f} to {max(values):.3f})")
        cells.append(", ".join(reaches(curve, goal) for curve in runs))
        print(f"| {policy} | {' | '.join(cells)} |")


def main() -> None:
    from benchmarks.rivals import POLICIES

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("policies", nargs="+", choices=POLICIES)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    data, out = given.data.resolve() / "speech_commands", given.out.resolve()
    launched(out / "decoded", str(data), "decode", 0, 0, 0, "").wait()
    curves: dict[str, list[Curve]] = {policy: [] for policy in given.policies}
    for seed in range(given.seeds):
        for policy, runs in curves.items():
            name = f"{policy}-{given.seconds:g}s-{seed}"
            if not (saved := out / f"{name}.json").exists():
                saved.write_text(json.dumps(watched(data, policy, seed, given.seconds, out / name)))
            runs.append(json.loads(saved.read_text()))
    report(curves, given.seconds)


if __name__ == "__main__":
    main()
