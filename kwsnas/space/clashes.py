"""Finds the options of a space that clash with every choice of the rest, and so are never tried.

A space is too large to go through. Each option gets seeded draws that lean to small numbers, since
most limits, such as those on the step and the look-ahead, are on sums and products of them.
"""

import json
import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel, ValidationError

from kwsnas.graph.frontend import FrontEnd
from kwsnas.space.candidate import Candidate
from kwsnas.space.choices import Choose, choices_in, drawn
from kwsnas.spec.keys import Steps, dotted
from kwsnas.spec.mistakes import likeliest

Option = tuple[int, int]
"""The identity of a list in the tree, and an index into it."""

# Of each attempt, the share of numbers that are drawn as the smallest.
_LEANINGS = (1, 0.9, 0.7, 0.3) * 12
_FRONT_ENDS_AN_ATTEMPT = 40
_FRONT_END_LEANING = 0.6


class Clashes:
    def __init__(self, tree: dict[str, Any], draw: Callable[[Choose], dict[str, Any]]) -> None:
        self._tree, self._draw = tree, draw
        self._chance = random.Random(0)
        self._sound: set[Option] = set()

    def of_everything(self) -> str | None:
        """Why the space holds no design at all, if so."""
        return self._why_never({}, None)

    def of_options(self) -> list[str]:
        """A sentence for each option that no design has, but none for those inside it."""
        lists = dict(choices_in(self._tree))
        lost: dict[Steps, str] = {}
        for path, options in lists.items():
            # What layers choose never clashes.
            if _is_within(path, lost) or path[0] == "layers":
                continue
            above = {id(lists[path[:n]]): path[n] for n in range(len(path)) if path[:n] in lists}
            for index, option in enumerate(options):
                if (wanted := (id(options), index)) in self._sound:
                    continue
                if reason := self._why_never(above, wanted):
                    lost[*path, index] = f"{_named(path, index, option)} is never tried: {reason}"
        return list(lost.values())

    def _why_never(self, branches: dict[int, Any], wanted: Option | None) -> str | None:
        """The commonest clash, unless a design in those branches has the wanted option."""
        reasons: Counter[str] = Counter()
        for leaning in _LEANINGS:
            taken, design = self._attempt(branches, wanted, leaning)
            if wanted and wanted not in taken:
                continue
            if not (reason := _clash(Candidate, design)):
                self._sound |= taken
                return None
            reasons[reason] += 1
        return reasons.most_common(1)[0][0] if reasons else None

    def _attempt(
        self, branches: dict[int, Any], wanted: Option | None, leaning: float
    ) -> tuple[set[Option], dict[str, Any]]:
        """The front end is drawn first, and again if it clashes, since that check is quick."""
        by_name: dict[str, Option] = {}

        def choose(name: str, options: Sequence[Any]) -> int:
            if name not in by_name:
                # One block with the option is enough, and all of them may be too many.
                if wanted and wanted[0] == id(options) and wanted not in by_name.values():
                    by_name[name] = wanted
                elif id(options) in branches:
                    by_name[name] = id(options), branches[id(options)]
                else:
                    share = _FRONT_END_LEANING if name.startswith("front_end") else leaning
                    by_name[name] = id(options), self._leaning(options, share)
            return by_name[name][1]

        for _ in range(_FRONT_ENDS_AN_ATTEMPT):
            by_name.clear()
            if not _clash(FrontEnd, drawn(self._tree["front_end"], "front_end", choose)):
                break
        design = self._draw(choose)
        return set(by_name.values()), design

    def _leaning(self, options: Sequence[Any], share: float) -> int:
        are_numbers = all(isinstance(each, int | float | None) for each in options)
        if are_numbers and self._chance.random() < share:
            return min(range(len(options)), key=lambda index: options[index] or 0)
        return self._chance.randrange(len(options))


def _clash(model: type[BaseModel], data: object) -> str | None:
    try:
        model.model_validate(data)
    except ValidationError as error:
        return likeliest(error.errors(), model, data).problem
    return None


def _is_within(path: Steps, others: dict[Steps, str]) -> bool:
    return any(path[: len(other)] == other for other in others)


def _named(path: Steps, index: int, option: object) -> str:
    if isinstance(option, dict | list):
        return dotted((*path, index))
    return f"{dotted(path)}: {json.dumps(option, ensure_ascii=False)}"
