"""The profiles, spaces and designs that kwsnas ships: listing them, and copying one to edit."""

import json
import os
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from kwsnas.errors import InputError
from kwsnas.space.candidate import Candidate
from kwsnas.space.schemas import json_schema
from kwsnas.space.search_space import SearchSpace
from kwsnas.spec import kinds
from kwsnas.spec.kinds import WORDS, Kind
from kwsnas.spec.mistakes import suggestion
from kwsnas.spec.profile import load_profile

_ENDINGS = (".yaml", ".yml")


@dataclass(frozen=True)
class ShippedFile:
    kind: Kind
    name: str
    text: str
    """Its YAML, with the comments."""

    @property
    def description(self) -> str:
        return self.text.partition("\n")[0].removeprefix("# ")


def shipped_files(kind: Kind) -> list[ShippedFile]:
    """Every "profile", "space" or "design", in the order of their names."""
    return [shipped_file(kind, name) for name in kinds.names(kind)]


def shipped_file(kind: Kind, name: str) -> ShippedFile:
    known, wanted = kinds.names(kind), name.strip().lower()
    if wanted not in known:
        raise InputError(
            f"kwsnas ships no {WORDS[kind]} named {name!r}.{suggestion(Path(name).stem, known)} "
            f"It has: {', '.join(known)}."
        )
    return ShippedFile(kind, wanted, (kinds.folder(kind) / f"{wanted}.yaml").read_text("utf-8"))


def facts_of(kind: Kind, name: str) -> dict[str, Any]:
    """What a list shows of a shipped file, or of a user's, which is checked on the way."""
    facts: dict[str, Any] = {"kind": kind, "name": name}
    if kind == "space":
        space = SearchSpace.load(name)
        return facts | {"families": space.families, "sample_rates_hz": space.rates_hz}
    if kind == "design":
        design = Candidate.load(name)
        rate = design.front_end.sample_rate_hz
        return facts | {"families": [design.network.family], "sample_rates_hz": [rate]}
    profile = load_profile(name)
    return facts | {
        "core": profile.core,
        "top_clock_hz": profile.top_clock_hz,
        "sram_bytes": profile.sram_bytes,
        "flash_bytes": profile.flash_bytes,
        "sample_rates_hz": profile.sample_rates_hz,
        "decimates_in_software": profile.capture.pdm_cycles_per_sample > 0,
        "battery_mah": profile.battery.capacity_mah,
        "assumptions": profile.assumptions,
    }


def copy_shipped(kind: Kind, name: str, out: str | Path) -> Path:
    """Writes it as a new YAML file, or into a folder, with its schema beside it for editors.

    Gives the path of the copy. No file is ever replaced.
    """
    shipped, path = shipped_file(kind, name), Path(os.path.expanduser(out))  # noqa: PTH111
    if path.is_dir():
        path /= f"{shipped.name}.yaml"
    # A copy called just `default` would never be read: a shipped name comes first.
    if path.suffix.lower() not in _ENDINGS:
        raise InputError(f"{path} should end in .yaml, or be a folder that exists.")
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and was left as it is. Give another name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    schema = _schema_in(path.parent, kind)
    _create(path, f"# yaml-language-server: $schema=./{schema.name}\n{shipped.text}".encode())
    return path


def _schema_in(folder: Path, kind: Kind) -> Path:
    """Copies share one. One that differs, as another version's may, stays for those that use it."""
    content = f"{json.dumps(json_schema(kind), indent=1)}\n".encode()
    for number in count(1):
        path = folder / f"kwsnas-{kind}{f'-{number}' if number > 1 else ''}.schema.json"
        if not os.path.lexists(path):
            _create(path, content)
        # Git may have changed the ends of its lines.
        if path.is_file() and path.read_bytes().splitlines() == content.splitlines():
            break
    return path


def _create(path: Path, content: bytes) -> None:
    """Fails rather than replace a file, and leaves no half of one."""
    file = path.open("xb")
    try:
        with file:
            file.write(content)
    except OSError:
        path.unlink()
        raise
