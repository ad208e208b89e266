"""Reads a quantity as people write it, such as 20KB, 1,5 mW, 1h30m or 1 per 10 hours.

Case never matters, since nothing here is measured in megawatts or millihertz. For memory, K, KB
and KiB all mean 1,024 bytes.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from kwsnas.errors import InputError

if TYPE_CHECKING:
    import pint

# These load in milliseconds, and pint's own in half a second. Hertz are not 1/s, so that a clock
# and a rate of events cannot stand for each other. mAs and the like would pass for plurals.
_DEFINITIONS = """
s = [time] = _ = sec = second
us = s / 1000000 = _ = usec = microsecond
ms = s / 1000 = _ = msec = millisecond
min = 60 s = _ = minute
h = 60 min = _ = hr = hour
d = 24 h = _ = day
week = 7 d = _ = wk
y = 365.25 d = _ = yr = year
month = y / 12 = _ = mo
hz = [frequency] = _ = hertz
khz = 1000 hz = _ = kilohertz
mhz = 1000 khz = _ = megahertz
ghz = 1000 mhz = _ = gigahertz
b = [memory] = _ = byte
kb = 1024 b = _ = kib = ki = kbyte = kibyte = kilobyte = kibibyte
mb = 1024 kb = _ = mib = mi = mbyte = mibyte = megabyte = mebibyte
gb = 1024 mb = _ = gib = gbyte = gigabyte
a = [current] = _ = amp = ampere
ma = a / 1000 = _ = milliamp = milliampere
ua = ma / 1000 = _ = microamp = microampere
na = ua / 1000 = _ = nanoamp = nanoampere
ah = a * h
mah = ma * h
uah = ua * h
mas = ma * s
uas = ua * s
nas = na * s
v = [voltage] = _ = volt
mv = v / 1000 = _ = millivolt
w = v * a = _ = watt
mw = w / 1000 = _ = milliwatt
uw = mw / 1000 = _ = microwatt
nw = uw / 1000 = _ = nanowatt
mws = mw * s
uws = uw * s
nws = nw * s
db = [level] = _ = dbfs
whole = [share]
percent = whole / 100
"""

# In this order, on text in small letters.
_RESPELLINGS = {
    "\N{GREEK SMALL LETTER MU}": "u",
    "\N{MINUS SIGN}": "-",
    r"[\s\N{MIDDLE DOT}]+": " ",
    r"^ | $": "",
    r" ?/ ?| per | an? (?=second|minute|hour|day|week|month|year)": "/",
    r"(?<=[0-9])[ '\N{RIGHT SINGLE QUOTATION MARK}](?=[0-9]{3}(?![0-9]))": "",  # 4 000 000
    r"^([0-9]+)v([0-9]+)$": r"\1.\2v",  # 3V3
}
_HEXADECIMAL = re.compile(r"0x[0-9a-f]{1,16}(?:[_ ][0-9a-f]{4}){0,3}")
_TERM = re.compile(
    r"(?P<number>[+-]?[0-9.][0-9.,_]*(?:e[+-]?[0-9]{1,3})?) ?"
    r"(?P<unit>%|[a-z]*(?: ?[a-z]+)?)(?:/(?:(?P<count>[1-9][0-9]*) ?)?(?P<per>[a-z]+))? ?"
)
_THOUSANDS = re.compile(r"\+?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_LONGEST_TEXT = 60
_LARGEST = 10**15


@dataclass(frozen=True)
class Dimension:
    """One kind of quantity, and how it is written."""

    what: str
    unit: str
    examples: str
    # What a short unit means for this kind alone. With an entry for "", a bare number is taken.
    shorthand: Mapping[str, str] = field(default_factory=dict)
    zero: bool = False
    negative: bool = False
    adds_up: bool = False

    def parse(self, written: object) -> float:
        """The amount in `self.unit`."""
        text = _respelled(str(written))
        terms = list(_TERM.finditer(text[:_LONGEST_TEXT]))
        if not terms or "".join(term[0] for term in terms) != text:
            raise self._refusal(written, f"is not {self.what}")
        if len(terms) > 1 and (not self.adds_up or "-" in text):
            raise self._refusal(written, f"is not {self.what}")
        amount = sum((self._convert(term, written) for term in terms), Fraction())
        if amount < 0 and not self.negative:
            raise self._refusal(written, "is negative")
        if abs(amount) > _LARGEST:
            raise self._refusal(written, "is too large")
        if abs(amount) * _LARGEST < 1 and not self.zero:
            raise self._refusal(written, "must be more than zero")
        return float(amount)

    @cached_property
    def pattern(self) -> str:
        """A regular expression, for Python or JavaScript, that tells its units from others."""
        above, _, below = self.unit.casefold().partition("/")
        per = r"(\s*/\s*|\s+(per|an?)\s+)"
        units = any_of([] if above == "1" else _names_like(above))
        if below:
            units += rf"{per}([0-9]+\s*)?{any_of(_names_like(below))}"
        if self.shorthand:
            units = f"({units}|{any_of(self.shorthand).replace('/', per)})"
        if self.unit == "V":
            units += "[0-9]*"
        number = r"[-+\u2212]?[0-9.]([0-9.,_'\u2019]|\s[0-9])*([eE][-+]?[0-9]+)?"
        forms = [rf"({number}\s*{units}\s*)" + "+" * self.adds_up]
        forms += ["0[xX][0-9a-fA-F_ ]+"] * ("" in self.shorthand) + ["0"] * self.zero
        return rf"^\s*({'|'.join(forms)})$"

    def _convert(self, term: re.Match[str], written: object) -> Fraction:
        import pint

        number, unit = term["number"], term["unit"] + (f"/{term['per']}" if term["per"] else "")
        unit = self.shorthand.get(unit, unit)
        if not unit and self.zero and term[0] == "0":
            return Fraction()
        if not unit:
            raise self._refusal(written, "needs a unit")
        # Bytes and hertz come whole, so there a comma before three digits can only group them.
        whole = unit in ("b", "hz")
        if _THOUSANDS.fullmatch(number):
            if not whole and number.count(",") == 1 and "." not in number:
                choices = f"{number.replace(',', '')} or {number.replace(',', '.')}"
                raise self._refusal(written, f"has a comma that could mean {choices}")
            number = number.replace(",", "")
        try:
            magnitude = Fraction(number.replace(",", ".")) / int(term["count"] or 1)
            # A space would be a product to pint.
            unit = re.sub(r"^/", "1/", unit.replace(" ", "_"))
            amount = _registry().Quantity(magnitude, unit).m_as(self.unit.casefold())
        except (pint.PintError, ValueError):
            raise self._refusal(written, f"is not {self.what}") from None
        if unit == "b" and magnitude.denominator != 1:
            raise self._refusal(written, "is not a whole number of bytes")
        return Fraction(amount)

    def _refusal(self, written: object, problem: str) -> InputError:
        shown = str(written)[:_LONGEST_TEXT]
        return InputError(f"{shown!r} {problem}. Write it like {self.examples}.")


def _respelled(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold()
    if _HEXADECIMAL.fullmatch(text.strip()):
        return str(int(text.replace(" ", ""), 16))
    for spelling, plain in _RESPELLINGS.items():
        text = re.sub(spelling, plain, text)
    return text


def _names_like(unit: str) -> list[str]:
    """Of every unit of the same dimension, with the plurals that pint takes."""
    registry = _registry()
    names = [each for name in registry for each in (name, f"{name}s") if each in registry]
    dimension = registry.get_dimensionality(unit)
    return [name for name in names if registry.get_dimensionality(name) == dimension]


def any_of(names: Iterable[str]) -> str:
    """A regular expression that ignores case, for which a JSON Schema has no flag."""
    signs = {"u": r"[uU\u00b5\u03bc]", " ": r"[\s\u00b7]", "%": "%", "/": "/"}
    spelled = (
        "".join(signs.get(sign, f"[{sign}{sign.upper()}]") for sign in name)
        for name in sorted(set(names))
    )
    return f"({'|'.join(spelled)})"


@cache
def _registry() -> "pint.UnitRegistry[Any]":
    import pint

    # Fractions keep 500 uW at exactly 0.5 mW.
    return pint.UnitRegistry(_DEFINITIONS.splitlines(), non_int_type=Fraction)
