"""Runs a whole task as a user would: search, export, verify, and then score the test split once.

    python -m benchmarks.tasks DATA commands --out results --target stm32l051 --max-power 5mW

DATA holds speech_commands, speech, noise and wake_word, as docs/benchmarks.md describes.
Options that are not listed here go to the search.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import psutil

KWSNAS = [sys.executable, "-m", "kwsnas"]
COMMANDS = "yes,no,up,down,left,right,stop,go"


def kwsnas(*arguments: object) -> str:
    return subprocess.check_output([*KWSNAS, *map(str, arguments)], text=True)


def linked(folder: Path, paths: list[Path]) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        with suppress(FileExistsError):
            (folder / path.name).symlink_to(path.resolve())
    return folder


def training_takes(words: Path, word: str) -> list[list[Path]]:
    """The clips of each training speaker, those with the most clips first."""
    lists = [(words / f"{split}_list.txt").read_text() for split in ("validation", "testing")]
    held_out = {Path(line).name.split("_")[0] for line in "\n".join(lists).split()}
    by_speaker = defaultdict(list)
    for path in sorted((words / word).iterdir()):
        by_speaker[path.name.split("_")[0]].append(path)
    takes = [clips for speaker, clips in by_speaker.items() if speaker not in held_out]
    return sorted(takes, key=len, reverse=True)


def with_only(words: Path, word: str, clips: list[Path], folder: Path) -> list[Path]:
    """Data folders in which `word` has only these clips, and the other words all of theirs."""
    others = [path for path in words.iterdir() if path.name != word]
    few = linked(folder / f"{len(clips)} clips" / word, clips).parent
    return [few, linked(folder / "other words", others)]


def task(name: str, data: Path, out: Path) -> tuple[list[object], list[object]]:
    """The options for searching, and those for scoring."""
    words, speech = ["--data", data / "speech_commands"], ["--speech", data / "speech"]
    if name == "commands":
        return [*words, "--keywords", COMMANDS], words
    if name == "wake":
        return [*words, *speech, "--keywords", "happy"], [*words, *speech]
    if name == "computer":
        both = ["--data", data / "wake_word", *words, *speech]
        return [*both, "--keywords", "computer"], both
    clips = [clip for own in training_takes(data / "speech_commands", "happy")[:12] for clip in own]
    few, others = with_only(data / "speech_commands", "happy", clips, out)
    return ["--data", few, "--data", others, *speech, "--keywords", "happy"], [*words, *speech]


def watched_search(options: list[object]) -> dict[str, float]:
    """Its wall time, and the peak of the memory of all its processes, shared pages counted once."""
    started, peak = time.monotonic(), 0
    search = psutil.Popen([*KWSNAS, "search", *map(str, options)], stdout=sys.stderr)
    while search.poll() is None:
        with suppress(psutil.Error):
            family = [search, *search.children(recursive=True)]
            peak = max(peak, sum(process.memory_full_info().pss for process in family))
        with suppress(psutil.TimeoutExpired):
            search.wait(5)
    if search.returncode:
        sys.exit("The search failed, so there is nothing to score.")
    return {"seconds": round(time.monotonic() - started), "peak_memory_gb": round(peak / 1e9, 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("task", choices=["commands", "wake", "computer", "twelve"])
    parser.add_argument("--time", default="30m")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--target", default="stm32l072")
    given, limits = parser.parse_known_args()
    study, export = given.out / "study", given.out / "fw"
    searching, scoring = task(given.task, given.data, given.out)

    search = [*searching, *limits, "--target", given.target, "--time", given.time, "--out", study]
    results: dict[str, object] = {"search": watched_search(search)}
    print(kwsnas("export", study, "--pick", "best", "--out", export), file=sys.stderr)
    results["front"] = json.loads(kwsnas("front", study, "--json"))
    results["verify"] = json.loads(kwsnas("verify", export, "--json"))
    for name, noise in (("test", []), ("test in noise", ["--noise", given.data / "noise"])):
        results[name] = json.loads(kwsnas("evaluate", export, *scoring, *noise, "--json"))
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
