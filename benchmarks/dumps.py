"""How often `kwsnas data --dump` finds a fault in sound audio, and how often it names a made one.

python -m benchmarks.dumps DATA
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.mishaps import BLOCK, MISHAPS
from kwsnas.data import Pcm, augment, read_whole
from kwsnas.data.dumps.check import USUAL_BOARD_DBFS, check
from kwsnas.data.dumps.dump import Dump, Piece
from kwsnas.data.dumps.levels import levels_of

_SECONDS = 5
_MICROPHONE_NOISE_RMS = 1.3  # -88 dBFS
_FILES = {
    "speech/validation/**/*.opus": 80,
    "wake_word/computer/*.opus": 80,
    "speech_commands/[a-z]*/*.opus": 230,
    "noise/*.opus": 11,
}
_SPOILT = 10  # of each of the first two kinds


def through_a_board(pcm: Pcm, rate_hz: int, random: np.random.Generator) -> Pcm:
    gain = augment.amplitude(USUAL_BOARD_DBFS - levels_of(pcm, rate_hz).loudest_dbfs)
    return augment.quantized(gain * pcm + random.normal(0, _MICROPHONE_NOISE_RMS, len(pcm)))


def faults(pcm: Pcm, rate_hz: int, block: int | None = None) -> list[str]:
    dump = Dump((Piece(0, np.ascontiguousarray(pcm)),), rate_hz, block)
    return [finding.kind for finding in check(dump).report.findings if finding.is_fault]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, random = parser.parse_args().data, np.random.default_rng(1)
    to_spoil: dict[str, list[Pcm]] = {"as recorded": [], "through a board": []}
    for number, (pattern, count) in enumerate(_FILES.items()):
        paths = sorted(data.glob(pattern))
        found: Counter[str] = Counter()
        for index, drawn in enumerate(random.permutation(len(paths))[:count]):
            rate_hz = 8000 if index % 2 else 16_000
            pcm = read_whole(paths[drawn], rate_hz)[: _SECONDS * rate_hz]
            for way, heard in zip(
                to_spoil, (pcm, through_a_board(pcm, rate_hz, random)), strict=True
            ):
                if kinds := faults(heard, rate_hz):
                    found[way] += 1
                    print(f"  {paths[drawn].relative_to(data)}, {way}, {rate_hz} Hz: {kinds}")
                if number < 2 and index < 2 * _SPOILT and rate_hz == 16_000:
                    to_spoil[way].append(heard)
        print(f"{pattern}: of {count}, with a fault: {dict(found)}")
    for way, sounds in to_spoil.items():
        named: Counter[str] = Counter()
        for name, (kinds, mishap) in MISHAPS.items():
            named[name] = sum(
                set(kinds) <= set(faults(mishap(pcm), 16_000, BLOCK)) for pcm in sounds
            )
        missed = {name: len(sounds) - count for name, count in named.items() if count < len(sounds)}
        print(f"{way}: named {named.total()} of {len(MISHAPS) * len(sounds)}; missed {missed}")


if __name__ == "__main__":
    main()
