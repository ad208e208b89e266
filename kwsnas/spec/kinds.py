"""The three kinds of file that users write, and where the shipped ones of each lie."""

import os
from pathlib import Path
from typing import Literal

from kwsnas import folders
from kwsnas.errors import InputError
from kwsnas.spec import files

Kind = Literal["profile", "space", "design"]

WORDS: dict[Kind, str] = {
    "profile": "hardware profile",
    "space": "search space",
    "design": "design",
}
TAKEN_BY = {"profile": "--target", "space": "--space", "design": "`estimate` and `train`"}


def folder(kind: Kind) -> Path:
    spaces = folders.shipped("search_spaces")
    profiles = folders.shipped("hardware_profiles")
    return {"profile": profiles, "space": spaces, "design": spaces / "candidates"}[kind]


def names(kind: Kind) -> list[str]:
    return sorted(path.stem for path in folder(kind).glob("*.yaml"))


def read(kind: Kind, name_or_path: str) -> tuple[Path, object]:
    """A shipped file by its name, or else the user's own, and what it holds."""
    name = name_or_path.strip().lower()
    others = [each for each in WORDS if name in names(each)]
    if others and kind not in others and not os.path.lexists(name_or_path):
        raise InputError(
            f"{name!r} is a {WORDS[others[0]]}, for {TAKEN_BY[others[0]]}. Give the path of a "
            f"{WORDS[kind]}, or one of: {', '.join(names(kind))}."
        )
    path = files.find(name_or_path, folder(kind), WORDS[kind])
    data = files.read_yaml(path)
    foreign = {"front_end", "network"} if kind == "profile" else {"core", "clocks"}
    if isinstance(data, dict) and foreign <= data.keys():
        found = "a design or a search space" if kind == "profile" else f"a {WORDS['profile']}"
        raise InputError(f"{path} is {found}, not a {WORDS[kind]}.")
    return path, data
