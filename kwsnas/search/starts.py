"""Where a search begins: a few dozen trials are too few to find good designs by chance."""

import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from kwsnas.search.fitting import Draw, Fitter
from kwsnas.space.candidate import Candidate
from kwsnas.spec import files

_OF_OTHER_FAMILIES = ("fsmn-64", "gru-48", "lstm-48", "conformer-32", "bc-resnet-16")


def starts(fitter: Fitter) -> list[Draw]:
    """For each known design, the nearest point of the space. It may not fit."""
    designs = files.read_yaml(Path(__file__).with_name("starts.yaml"))
    assert isinstance(designs, list)
    known = [*map(Candidate.model_validate, designs), *map(Candidate.load, _OF_OTHER_FAMILIES)]
    pairs = [(design.network.family, nearest(fitter, design)) for design in known]
    # In another family, a design's shape says little.
    own = [d for family, d in pairs if not d.candidate or d.candidate.network.family == family]
    return own if any(d.candidate for d in own) else [d for _, d in pairs[: len(designs)]]


def nearest(fitter: Fitter, design: Candidate) -> Draw:
    return fitter.draw(partial(_nearest, _spelled_out(design)))


def _spelled_out(design: Candidate) -> dict[str, Any]:
    layers = {layer.name: design.wishes(layer) for layer in design.graph.layers}
    return design.model_dump(mode="json") | {"layers": layers}


def _nearest(design: Any, name: str, options: Sequence[Any]) -> int:
    wanted = design
    for key in re.sub(r"\[\w+\]", "", name).split("."):
        if isinstance(wanted, list):
            wanted = len(wanted) if key == "depth" else (wanted[: int(key)] or [None])[-1]
        elif isinstance(wanted, dict):
            wanted = wanted.get(key)
    return min(range(len(options)), key=lambda index: _distance(options[index], wanted))


def _distance(option: Any, wanted: Any) -> float:
    if isinstance(option, list):
        return min(_distance(each, wanted) for each in option)
    if isinstance(option, dict) and isinstance(wanted, dict):
        return sum(
            _distance(value, wanted.get(key)) * (100 if key == "family" else 1)
            for key, value in option.items()
        )
    if isinstance(option, bool):
        return float(option != bool(wanted))
    if type(option) in (int, float) and type(wanted) in (int, float):
        return float(abs(option - wanted) / (abs(option) + abs(wanted) + 1))
    return float(option != wanted)
