"""The commands that list, show, check and copy profiles, spaces and designs: targets and spaces."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kwsnas.cli import options, output
from kwsnas.errors import InputError
from kwsnas.spec.units import format_bytes, format_hertz

if TYPE_CHECKING:
    from kwsnas.spec.kinds import Kind

Name = Annotated[
    str | None,
    typer.Argument(metavar="[NAME|FILE]", help="A shipped one to show, or your own to check."),
]
Out = Annotated[
    Path | None,
    typer.Option(metavar="FILE.yaml", help="Copy NAME to this new file, with a schema beside it."),
]
WantsSchema = Annotated[bool, typer.Option("--schema", help="Print the JSON Schema, for editors.")]

_log = logging.getLogger(__name__)


def targets(
    name: Name = None, out: Out = None, schema: WantsSchema = False, as_json: options.Json = False
) -> None:
    """List, show or copy the shipped hardware profiles."""
    _run(["profile"], name, out, schema, as_json)


def spaces(
    name: Name = None,
    design: Annotated[
        bool, typer.Option("--design", help="Single designs only, where a space has the name too.")
    ] = False,
    out: Out = None,
    schema: WantsSchema = False,
    as_json: options.Json = False,
) -> None:
    """List, show or copy the shipped search spaces and designs."""
    _run(["design"] if design else ["space", "design"], name, out, schema, as_json)


def _run(
    kinds: list["Kind"], name: str | None, out: Path | None, schema: bool, as_json: bool
) -> None:
    from kwsnas.space.schemas import json_schema

    if out and (schema or name is None):
        raise InputError("--out copies a shipped file. Give its NAME, and no --schema.")
    if name is None and not schema:
        _list(kinds, as_json)
        return
    kind = kinds[0] if name is None else _kind_of(name, kinds)
    if name is None or schema:
        output.as_json(json_schema(kind))
    elif out:
        _copy(kind, name, out, as_json)
    else:
        _show(kind, name, as_json)


def _kind_of(name: str, among: list["Kind"]) -> "Kind":
    """The first that ships the name. A mistyped name goes to the one that has the nearest."""
    from kwsnas.spec import kinds
    from kwsnas.spec.mistakes import nearest

    names = {kind: kinds.names(kind) for kind in among}
    meant = name.strip().lower()
    if not os.path.lexists(name):
        meant = nearest(meant, [each for kind in among for each in names[kind]]) or meant
    found = [kind for kind in among if meant in names[kind]]
    if len(found) > 1 and meant == name:
        _log.info("This is the space %s. For the design of that name, add --design.", meant)
    return (found or among)[0]


def _list(kinds: list["Kind"], as_json: bool) -> None:
    from kwsnas.space.shipped import facts_of, shipped_files

    listed = {
        kind: [
            facts_of(kind, each.name) | {"description": each.description}
            for each in shipped_files(kind)
        ]
        for kind in kinds
    }
    if as_json:
        output.as_json([facts for kind in kinds for facts in listed[kind]])
        return
    for kind in kinds:
        _table(listed[kind])
        output.lines([""])
    command = "targets" if kinds == ["profile"] else "spaces"
    output.lines([f"To edit one: kwsnas {command} NAME --out FILE.yaml"])


def _show(kind: "Kind", name: str, as_json: bool) -> None:
    from kwsnas.space.shipped import facts_of, shipped_file
    from kwsnas.spec import kinds

    facts = facts_of(kind, name)
    shipped = shipped_file(kind, name) if name.strip().lower() in kinds.names(kind) else None
    if as_json:
        described = {"description": shipped.description} if shipped else {}
        output.as_json(facts | described | {"content": kinds.read(kind, name)[1]})
    elif shipped:
        output.lines(shipped.text.splitlines())
    else:
        _table([facts])
        output.lines(["", f"kwsnas can use this {kinds.WORDS[kind]}."])


def _copy(kind: "Kind", name: str, out: Path, as_json: bool) -> None:
    from kwsnas.space.shipped import copy_shipped
    from kwsnas.spec.kinds import TAKEN_BY

    path = copy_shipped(kind, name, out)
    if as_json:
        output.as_json({"kind": kind, "path": str(path)})
    else:
        output.lines([f"Wrote {path}, for {TAKEN_BY[kind]}. Editors find its schema beside it."])


def _table(listed: list[dict[str, Any]]) -> None:
    columns: dict[str, tuple[str, Any]] = {
        "name": (listed[0]["kind"].title(), str),
        "core": ("Core", str),
        "top_clock_hz": ("Top clock", format_hertz),
        "sram_bytes": ("SRAM", format_bytes),
        "flash_bytes": ("Flash", format_bytes),
        "decimates_in_software": ("PDM in software", lambda does: "yes" if does else "no"),
        "battery_mah": ("Battery", "{:,g} mAh".format),
        "families": ("Families", " ".join),
    }
    if "core" not in listed[0]:  # beside a profile's figures, it would not fit a terminal
        columns["description"] = ("About", str)
    shown = {key: column for key, column in columns.items() if key in listed[0]}
    rows = [[spelled(facts[key]) for key, (_, spelled) in shown.items()] for facts in listed]
    text_column = len(shown) - 1 if "description" in shown else 0
    output.table([title for title, _ in shown.values()], rows, text_column)
