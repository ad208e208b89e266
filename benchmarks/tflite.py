"""How closely the .tflite form of each export agrees with its C, and what memory it takes.

    python -m benchmarks.tflite DATA/speech_commands EXPORT...

`benchmarks.families` and `benchmarks.examples` make the exports that docs/tflite.md lists.
"""

import argparse
import os
from bisect import bisect_left
from multiprocessing import get_context
from pathlib import Path

from kwsnas.errors import InputError
from kwsnas.export.folder import Export
from kwsnas.tflite.agreement import agreement, validation_clips
from kwsnas.tflite.conversion import Conversion
from kwsnas.tflite.micro import interpreter
from kwsnas.tflite.writer import percent

TITLES = (
    "Export",
    "Design",
    "Clips",
    "Answers",
    "Steps",
    "Events",
    "Accuracy: C, TFLite",
    "File, KiB",
    "Arena, KiB: least, estimated",
)


def load_quietly(flatbuffer: bytes, arena_bytes: int) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    interpreter(flatbuffer, arena_bytes)


def least_arena_bytes(conversion: Conversion) -> int:
    def fits(size: int) -> bool:
        """In a process of its own: at some sizes that are too small, TFLite Micro crashes."""
        trial = get_context("fork").Process(target=load_quietly, args=(conversion.flatbuffer, size))
        trial.start()
        trial.join()
        return trial.exitcode == 0

    estimate = conversion.arena.reference_bytes
    sizes = range(estimate // 2, 2 * estimate, 16)
    return sizes[bisect_left(sizes, True, key=fits)]


def cells(export: Export, data: Path) -> list[str]:
    try:
        conversion = Conversion.of(export.model)
    except InputError:
        return ["refused"]
    found = agreement(conversion, validation_clips(export.model, [data]))
    arenas = least_arena_bytes(conversion), conversion.arena.reference_bytes
    return [
        f"{found.clips:,}",
        *map(percent, (found.by_clip, found.by_step, found.same_events)),
        f"{found.accuracy_of_export:.1%}, {found.accuracy:.1%}",
        f"{len(conversion.flatbuffer) / 1024:.1f}",
        ", ".join(f"{size / 1024:.1f}" for size in arenas),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("exports", type=Path, nargs="+")
    given = parser.parse_args()
    print(f"| {' | '.join(TITLES)} |\n{'|---' * len(TITLES)}|")
    for folder in given.exports:
        export = Export(folder)
        row = [str(folder), export.manifest.record.candidate.summary(), *cells(export, given.data)]
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
