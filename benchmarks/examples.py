"""A product of docs/examples.md: its hand-made system, then a search at half of those cycles.

    python -m benchmarks.examples DATA coin-cell crossover --out results

Studies that the folder holds already are not made again. The test split is scored once for each.
"""

import argparse
import json
import re
import shlex
from pathlib import Path

from benchmarks.tasks import kwsnas
from kwsnas.study.picking import pick
from kwsnas.study.store import Study

PAGE = Path(__file__).parents[1] / "docs/examples.md"
COMMANDS = {
    name: shlex.split(options)
    for name, options in re.findall(r"kwsnas search --space (\S+) (.*) --out", PAGE.read_text())
}
# Two cores cannot train these at full size.
STAND_INS = {"earbud": "earbud-small", "phone": "phone-small"}
TITLES = (
    "Product",
    "Design",
    "Validation",
    "Test",
    "Misses, false accepts",
    "SRAM, KiB",
    "Flash, KiB",
    "M cycles a second",
    "ms",
    "mW",
)


def as_a_listener(test: dict) -> str:
    """At its own threshold, and at the best with one false accept, which is fair to compare."""
    if "det_curve" not in test:
        return ""
    quiet = (
        x for x in test["det_curve"] if x["false_accepts_per_hour"] * test["speech_hours"] < 1.5
    )
    least = min((point["miss_rate"] for point in quiet), default=1)
    return f"{test['miss_rate']:.1%}, {test['false_accepts']} ({least:.1%})"


def row(name: str, folder: Path, scoring: list[object]) -> str:
    study = Study(folder / "study")
    record, export = pick(study, "best"), folder / "fw"
    kwsnas("export", study.folder, "--ignore-limits", "--out", export)
    figures = study.metrics(record)
    test = json.loads(kwsnas("evaluate", export, *scoring, "--json"))
    design = "by hand" if record.given_by_hand else record.candidate.summary()
    cells = [name, design, f"{figures['accuracy']:.1%}", f"{test['accuracy']:.1%}"]
    cells.append(as_a_listener(test))
    cells += [f"{figures[size] / 1024:.1f}" for size in ("sram_bytes", "flash_bytes")]
    cells += [f"{figures['cycles_per_second'] / 1e6:.2f}", f"{figures['latency_ms']:.0f}"]
    return f"| {' | '.join(cells)} | {figures['power_mw']:.3g} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("products", nargs="+", choices=COMMANDS)
    parser.add_argument("--time", default="5m", help="Of each search.")
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    folders = {"words": given.data / "speech_commands", "talk": given.data / "speech"}
    print(f"| {' | '.join(TITLES)} |\n{'|---' * len(TITLES)}|")
    for name in given.products:
        options = [folders.get(word, word) for word in COMMANDS[name]]
        by_hand, searched = given.out / name / "by hand", given.out / name / "searched"
        if not any(by_hand.glob("study/trials/*")):
            kwsnas("train", STAND_INS.get(name, name), *options, "--out", by_hand / "study")
        made = Study(by_hand / "study")
        half = pick(made, "best").usage.cycles_per_second // 2
        if not any(searched.glob("study/trials/*")):
            options += ["--space", name, "--time", given.time]
            if half < made.settings.target.profile.top_clock_hz:
                options += ["--max-cycles", half]
            kwsnas("search", *options, "--out", searched / "study")
        scoring = [
            "--data",
            folders["words"],
            *["--speech", folders["talk"]] * ("talk" in COMMANDS[name]),
        ]
        print(row(name, by_hand, scoring), row(name, searched, scoring), sep="\n", flush=True)


if __name__ == "__main__":
    main()
