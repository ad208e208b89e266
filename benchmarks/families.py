"""One design of each family on the eight commands, trained, exported and scored as a user would.

    python -m benchmarks.families DATA --out results

Designs that the folder holds already are not trained again.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from benchmarks.tasks import COMMANDS, kwsnas
from kwsnas.data import load, scan
from kwsnas.evaluate.clips import answer, staged
from kwsnas.export.folder import Export

DESIGNS = (
    "bc-resnet-16",
    "conformer-32",
    "lstm-48",
    "gru-48",
    "fsmn-64",
    "ctc-48",
    "ds-cnn-32",
    "causal-48",
)
SPLITS = ("train", "validation", "test")
LAST_MS = 10_000
TITLES = (
    "Design",
    "Validation",
    "After hours",
    "Test",
    "SRAM, KiB",
    "Flash, KiB",
    "M cycles a second",
)


def after_hours_of_speech(export: Export, data: Path) -> str:
    """Validation accuracy, and how many answers differ from those after the last seconds alone."""
    graph, rate_hz = export.graph, export.graph.front_end.sample_rate_hz
    catalogue = scan([data / "speech_commands"], COMMANDS.split(","), data / "speech")
    dataset = load(catalogue, [rate_hz], SPLITS)[rate_hz]
    spotter, clips = export.spotter(), dataset.clips("validation")
    talk = np.concatenate([each for split in SPLITS for each in dataset.speech(split)])

    def answers_after(steps: int) -> NDArray[np.int64]:
        spotter.reset()
        spotter.push(talk[-steps * graph.step_samples :])
        weary, given = spotter.snapshot(), []
        for pcm, scored in staged(clips, graph):
            spotter.restore(weary)
            scores = spotter.push(pcm)[0][-graph.steps_within(len(pcm)) :]
            given.append(
                answer(scores[graph.steps_within(scored.start) : graph.steps_within(scored.stop)])
            )
        return np.array(given)

    late = answers_after(len(talk) // graph.step_samples)
    soon = answers_after(round(LAST_MS / graph.step_ms))
    return f"{np.mean(late == clips.labels):.1%} ({np.sum(late != soon)})"


def row(design: str, data: Path, out: Path, scores_test: bool) -> str:
    study, export = out / design / "study", out / design / "fw"
    words = ["--data", data / "speech_commands"]
    if not any(study.glob("trials/*")):
        kwsnas(
            "train", design, *words, "--keywords", COMMANDS, "--target", "stm32l4r5", "--out", study
        )
    kwsnas("export", study, "--pick", 0, "--out", export)
    record, test = Export(export).manifest.record, ""
    if scores_test:
        test = f"{json.loads(kwsnas('evaluate', export, *words, '--json'))['accuracy']:.1%}"
    usage, later = record.usage, after_hours_of_speech(Export(export), data)
    cells = [f"`{design}`", f"{record.quality.accuracy:.1%}", later, test]
    cells += [f"{size / 1024:.1f}" for size in (usage.sram_bytes, usage.flash_bytes)]
    return f"| {' | '.join(cells)} | {usage.cycles_per_second / 1e6:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("designs", nargs="*", default=DESIGNS)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--no-test", action="store_true", help="While designs are being chosen.")
    given = parser.parse_args()
    print(f"| {' | '.join(TITLES)} |\n{'|---' * len(TITLES)}|")
    with ProcessPoolExecutor() as pool:
        one = partial(row, data=given.data, out=given.out, scores_test=not given.no_test)
        for line in pool.map(one, given.designs):
            print(line, flush=True)


if __name__ == "__main__":
    main()
