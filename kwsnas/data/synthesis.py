"""A data folder of synthetic takes of a phrase, and of its near misses."""

import logging
import random
import re
import unicodedata
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from kwsnas import progress
from kwsnas.data.audio import write_wav
from kwsnas.data.catalogue import SILENCE, SYNTHETIC_MARKER, UNKNOWN, stable_hash
from kwsnas.data.files import plain
from kwsnas.data.near_misses import near_misses
from kwsnas.data.voices import RATE_HZ, Voice
from kwsnas.errors import InputError
from kwsnas.storage import is_vacant

MARKER_TEXT = """\
These recordings are synthetic. While this file is here, kwsnas only trains on them beside real
recordings of a keyword, and marks results from them alone as a walk-through, not fit to ship.
"""

_LONGEST_BYTES = 100
_ACCENTS_HEARD = 8
_log = logging.getLogger(__name__)


class Made(NamedTuple):
    keyword: str
    clips: int
    near_misses: list[str]
    near_miss_clips: int


def synthesise(phrase: str, out: Path, voices: Sequence[Voice], clips: int, seed: int = 0) -> Made:
    """Writes `clips` takes and as many near misses. Another phrase or seed adds to the folder."""
    phrase = unicodedata.normalize("NFC", " ".join(phrase.split()))
    keyword = _folder_name(phrase)
    _check_folder(out)
    accents = [voice.phonemes for voice in {voice.accent: voice for voice in voices}.values()]
    if not accents[0](phrase).strip():
        raise InputError(f"The voices cannot pronounce '{phrase}'. Choose its --language.")
    chance = random.Random(stable_hash(phrase, seed))
    misses = near_misses(phrase, accents[:_ACCENTS_HEARD], chance)
    if not misses:
        _log.warning("Found no near miss that sounds different from '%s'.", phrase)

    takes = [(phrase, out / keyword)] * clips
    takes += [(text, out / UNKNOWN / text) for text in islice(cycle(misses), clips)]
    speakers: list[Voice] = []
    while len(speakers) < len(takes):
        speakers += chance.sample(voices, len(voices))
    out.mkdir(parents=True, exist_ok=True)
    (out / SYNTHETIC_MARKER).write_text(MARKER_TEXT, encoding="utf-8")
    with progress.task("Speaking", len(takes)) as report:
        for number, ((text, folder), voice) in enumerate(zip(takes, speakers, strict=False)):
            report(number)
            path = folder / f"{voice.name}_nohash_{seed}-{number}.wav"
            write_wav(path, voice.speak(text, chance), RATE_HZ)
    return Made(keyword, clips, misses[:clips], len(takes) - clips)


def _folder_name(phrase: str) -> str:
    """Without what would make it a path, hide it, or split it in --keywords."""
    name = " ".join(re.sub(r"[/\\,\N{FULLWIDTH COMMA}\x00-\x1f]", " ", phrase).split()).strip(". ")
    if not any(sign.isalnum() for sign in name):
        raise InputError("The phrase has no word in it. Give one such as 'hey nano'.")
    if len(name.encode(errors="replace")) > _LONGEST_BYTES:
        raise InputError("The phrase is too long: a keyword lasts up to 2 s.")
    if plain(name).strip("_") in (UNKNOWN, SILENCE, "background_noise"):
        raise InputError(f"'{name}' cannot be a keyword: every model has that class anyway.")
    return name


def _check_folder(out: Path) -> None:
    if not (is_vacant(out) or (out / SYNTHETIC_MARKER).is_file()):
        raise InputError(
            f"{out} holds other files, which would all be marked as synthetic. "
            "Give a new folder, and then both folders as --data."
        )
