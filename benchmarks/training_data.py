"""What the training data does to a wake word: synthetic voices added, and words left out.

    python -m benchmarks.training_data DATA --out results

Each row is one short training of causal-48 on "happy", scored on the test split.
"""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.tasks import kwsnas, training_takes, with_only
from kwsnas.codegen.library import Library
from kwsnas.cost.costs import Target
from kwsnas.data import Dataset, load, scan
from kwsnas.device.spotter import Spotter
from kwsnas.evaluate.quality import Heard
from kwsnas.graph.model import Model
from kwsnas.plan import make_plan
from kwsnas.search.job import Job
from kwsnas.search.trial import run_trial
from kwsnas.space.candidate import Candidate
from kwsnas.spec.limits import resolve_limits
from kwsnas.spec.profile import load_profile

RATE_HZ = 16_000
STEPS = 1500
LEFT_OUT = ("bed", "cat", "left", "stop")


def row(title: str, training: Dataset, whole: Dataset) -> str:
    candidate, profile = Candidate.load("causal-48").adapted(classes=3), load_profile("stm32l072")
    target = Target(profile=profile, limits=resolve_limits(profile))
    record, parameters, _ = run_trial(
        Job(0, candidate, target, 0, STEPS, math.inf, False), training
    )
    graph = candidate.graph
    model = Model(graph, parameters, training.labels, record.detector)
    spotter = Spotter(Library(model, make_plan(graph, profile.core), 1).files, graph)
    others = whole.others("test")
    others = others.subset(np.isin(others.words, LEFT_OUT))
    found = Heard.by(spotter, whole.clips("test"), others, whole.speech("test")).quality()
    figures = f"{found.miss_rate:.1%} | {found.false_accepts} | {found.other_words_fired:.1%}"
    return f"| {title} | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    words, synthetic = given.data / "speech_commands", given.out / "synthetic"

    def dataset(*folders: Path) -> Dataset:
        return load(scan(folders, ["happy"], given.data / "speech"), [RATE_HZ])[RATE_HZ]

    kwsnas("synth", "happy", "--out", synthetic)
    whole, takes = dataset(words), training_takes(words, "happy")
    trainings = {f"all, never hearing {', '.join(LEFT_OUT)}": whole.without_words(LEFT_OUT)}
    for count in (20, 100):
        few = with_only(words, "happy", [own[0] for own in takes[:count]], given.out)
        trainings[f"{count} real"] = dataset(*few)
        trainings[f"{count} real, and synthetic"] = dataset(*few, synthetic)
    print(f"| Recordings | Misses | False accepts | {', '.join(LEFT_OUT)} that fire |")
    with ProcessPoolExecutor() as pool:
        for line in pool.map(row, trainings, trainings.values(), [whole] * len(trainings)):
            print(line, flush=True)


if __name__ == "__main__":
    main()
