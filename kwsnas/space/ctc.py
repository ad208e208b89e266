"""The choices of a CTC head, and how keywords are spelled for it."""

import re
import string
import unicodedata
from collections.abc import Sequence
from itertools import cycle, islice, permutations
from typing import Annotated, Self

from pydantic import BeforeValidator, ConfigDict, Field, RootModel, StringConstraints

from kwsnas.errors import InputError
from kwsnas.graph.detector import SCORE_MAX
from kwsnas.graph.spelling import Spelling
from kwsnas.spec.mistakes import suggestion
from kwsnas.spec.model import Value

_MOST_UNITS = 254
_LONGEST_SPELLING = 64
_TYPICAL_LETTERS = 5

Units = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class UnspellableError(InputError, ValueError):
    """By this design. Another of its space may do, so to pydantic it is a clash like any other."""


class Spellings(RootModel[dict[str, Units]]):
    """By keyword, its units with spaces between them. The order is that of the labels."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spellings) and [*self.root.items()] == [*other.root.items()]

    def __hash__(self) -> int:
        return hash(tuple(self.root.items()))


class Ctc(Value):
    spellings: Spellings = Spellings({})
    """By keyword, its units with spaces between them. The others are spelled by their letters."""
    alphabet: str = ""
    """Letters that get an output even where no keyword has them."""
    unit_threshold: float = Field(0.02, gt=0, lt=1)
    """Below this score, a unit counts as not heard."""
    window_ms: float | None = Field(None, ge=100, le=5000)
    """From a keyword's first unit to its last, at most. None is the network's reach."""

    def for_keywords(self, keywords: Sequence[str]) -> Self:
        given = {_plain(keyword): units for keyword, units in self.spellings.root.items()}
        for keyword, units in self.spellings.root.items():
            # One that training added for other data has nothing to lose.
            if _plain(keyword) not in map(_plain, keywords) and units != _letters(keyword):
                advice = suggestion(keyword, keywords) or f" They are: {', '.join(keywords)}."
                raise InputError(f"ctc.spellings: {keyword!r} is not a keyword.{advice}")
        spelled = {each: given.get(_plain(each)) or _letters(each) for each in keywords}
        _check_can_be_told_apart(spelled)
        return self.model_copy(update={"spellings": Spellings(spelled)})

    def spelling(self, keywords: int, window_steps: int) -> Spelling:
        """Keywords that are not known yet are taken to have five letters, and few in common."""
        spelled = [_units(each) for each in self.spellings.root.values()]
        letters = cycle(string.ascii_lowercase)
        spelled += [[*islice(letters, _TYPICAL_LETTERS)] for _ in range(keywords - len(spelled))]
        units = sorted({*"".join(self.alphabet.split()), *(x for each in spelled for x in each)})
        if len(units) > _MOST_UNITS or max(map(len, spelled)) > _LONGEST_SPELLING:
            raise UnspellableError(
                f"ctc takes up to {_MOST_UNITS} units, and {_LONGEST_SPELLING} in a keyword."
            )
        return Spelling(
            max(len(units), len(spelled)),  # the self-test reads a logit for each label
            tuple(tuple(map(units.index, each)) for each in spelled),
            unit_threshold=max(round(self.unit_threshold * SCORE_MAX), 1),
            window_steps=window_steps,
        )


def _from_a_switch(given: object) -> object:
    return ({} if given else None) if isinstance(given, bool) else given


OptionalCtc = Annotated[
    Ctc | None, BeforeValidator(_from_a_switch, json_schema_input_type=bool | Ctc | None)
]


def _plain(text: str) -> str:
    return " ".join(re.sub("[_-]", " ", unicodedata.normalize("NFC", text).casefold()).split())


def _letters(keyword: str) -> str:
    signs = (sign for sign in _plain(keyword) if unicodedata.category(sign)[0] in "LMN")
    return " ".join(signs) or keyword


def _units(spelled: str) -> list[str]:
    return unicodedata.normalize("NFC", spelled).split()


def _check_can_be_told_apart(spelled: dict[str, str]) -> None:
    spaced = {keyword: f" {' '.join(_units(units))} " for keyword, units in spelled.items()}
    for part, whole in permutations(spaced, 2):
        if spaced[part] in spaced[whole]:
            raise UnspellableError(
                f"With a CTC head, {whole!r} would also fire {part!r}, whose spelling "
                f"({spaced[part].strip()}) it holds. Give one of them other units under "
                "ctc.spellings, or leave ctc out."
            )
