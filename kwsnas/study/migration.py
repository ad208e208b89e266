"""Brings what an earlier format stored up to the present one, as it is read."""

import hashlib
import json
import re
from typing import Any

FORMAT = 4
"""Of studies and exports, the integer arithmetic included."""

_DEFAULT_SPACE_OF_FORMAT_1 = "5ff29f57def77101"


def upgraded(content: dict[str, Any], version: int) -> dict[str, Any]:
    """`content` is a study's header, a trial's record or an export's manifest."""
    if version < 2:
        _from_format_1(content)
    if version < 4 and (data := content.get("settings", content).get("data")):
        _without_machine_paths(data)
    return content


def _from_format_1(content: dict[str, Any]) -> None:
    if candidate := content.get("record", content).get("candidate"):
        candidate["sparsity"]["pattern"] = "input_blocks"  # then the only one
    if settings := content.get("settings"):
        space = json.dumps(settings["space"], sort_keys=True).encode()
        if hashlib.sha256(space).hexdigest().startswith(_DEFAULT_SPACE_OF_FORMAT_1):
            settings["shipped_space"] = "default"


def _without_machine_paths(data: dict[str, Any]) -> None:
    names = "|".join(re.escape(source["name"]) for source in data["sources"])
    above_a_source = re.compile(rf"(?<= )(?:[A-Z]:)?[/\\](?:[^,(]*?[/\\])??(?=(?:{names})[/\\])")
    data["notes"] = [above_a_source.sub("", note) for note in data["notes"]]
