import re
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter

from kwsnas.errors import InputError
from kwsnas.spec import quantities, units
from kwsnas.spec.dimension import Dimension

SPELLINGS = [
    (units.parse_bytes, 20_480, "20KB|20 KiB|20k|20kb|20K| 20 kB |20 kbytes|20480|20,480|20480 B"),
    (units.parse_bytes, 1536, "1.5k|1,5 KiB|1_536 bytes|1.5\N{NO-BREAK SPACE}KB"),
    (units.parse_bytes, 2**20, "1M|1 MiB|1MB|1024k|1,048,576"),
    (units.parse_bytes, 10_035, "9.8 KB"),
    (units.parse_cycles, 4e6, "4M|4e6|4 MHz|4mhz|4000k|4,000,000|4M/s|4 M cycles/s|4 Mcycles"),
    (units.parse_power_mw, 5, "5mW|5 mW|5mw|0.005W|5000uW|5 milliwatts|5e0mW"),
    (units.parse_power_mw, 0.5, "500uW|500µW|500 \N{GREEK SMALL LETTER MU}W|.5mW|0,5 mW|0,500mW"),
    (units.parse_milliseconds, 200, "200ms|200 ms|0.2s|200 msec|200000us"),
    (units.parse_seconds, 900, "15m|15min|15 minutes|15 mins|900s|0.25h"),
    (units.parse_seconds, 5400, "1h30m|1h 30min|1.5 hours|1h29m60s"),
    (units.parse_seconds, 2 * 365.25 * 86_400, "2y|2 years|24 months|730.5d"),
    (units.parse_bytes, 20_480, "0x5000|0X0000 5000|20 480|20'480|20 kibibytes|20 KiBytes"),
    (units.parse_cycles, 4e6, "4 000 000|4 million|4 M cps|4M cycles a second|4 megahertz"),
    (units.parse_hertz, 4_200_000, "4.2MHz|4,2 mhz|4.2M|4200k|4 200 000 Hz"),
    (units.parse_current_ua, 1500, "1.5mA|1500 µA|1500 uA|1,5 milliamps|1500000 nA"),
    (units.parse_current_ua, 0, "0|0uA"),
    (units.parse_seconds, 1_209_600, "2w|2 weeks|1w 7d"),
    (units.parse_per_hour, 0.1, "1/10h|1 per 10 hours|0.1 FA/h|0.1 an hour|2.4 a day"),
    (units.VOLTAGE.parse, 3.3, "3.3V|3V3|3,3 volts|3300 mV"),
    (units.CHARGE.parse, 225, "225mAh|225 mA h|225 mA·h|0.225 Ah"),
    (units.CURRENT_PER_MEGAHERTZ.parse, 75, "75 uA/MHz|75 µA / Mhz|0.075 mA per MHz"),
    (units.SHARE.parse, 90, "90%|90 %|0.9|0,9|90 percent"),
    (units.LEVEL.parse, -26, "-26|-26 dBFS|\N{MINUS SIGN}26 dB"),
    (units.parse_per_hour, 0.5, "0.5/hour|0.5/h|0.5 / hr|12/day|12 per day"),
]
PARSERS = list(dict.fromkeys(parse for parse, _, _ in SPELLINGS))
DIMENSIONS = {name: each for name, each in vars(units).items() if isinstance(each, Dimension)}


@pytest.mark.parametrize(("parse", "amount", "spellings"), SPELLINGS)
def test_spellings(parse, amount, spellings):
    texts = spellings.split("|")
    assert {text: parse(text) for text in texts} == dict.fromkeys(texts, amount)


@pytest.mark.parametrize(
    ("parse", "text", "problem"),
    [
        (units.parse_bytes, "20 mW", "is not a size"),
        (units.parse_bytes, "20 kbit", "is not a size"),
        (units.parse_bytes, "20 48", "is not a size"),
        (units.parse_bytes, "", "is not a size"),
        (units.parse_bytes, "16.384", "not a whole number of bytes"),
        (units.parse_bytes, "0.0001k", "less than a byte"),
        (units.parse_bytes, "1,024 KiB", "could mean 1024 or 1.024"),
        (units.parse_bytes, "-20k", "is negative"),
        (units.parse_bytes, "0", "more than zero"),
        (units.parse_cycles, "nan", "is not a number of cycles"),
        (units.parse_cycles, "inf", "is not a number of cycles"),
        (units.parse_cycles, "1e999", "too large"),
        (units.parse_cycles, "1e999999999", "is not a number of cycles"),
        (units.parse_power_mw, "5", "needs a unit"),
        (units.parse_power_mw, "5mA", "is not a power"),
        (units.parse_power_mw, "1e-999mW", "more than zero"),
        (units.parse_milliseconds, "200", "needs a unit"),
        (units.parse_milliseconds, "200m", "is not a short time"),
        (units.parse_seconds, "15", "needs a unit"),
        (units.parse_seconds, "1h30", "needs a unit"),
        (units.parse_seconds, "1:30", "is not a duration"),
        (units.parse_seconds, "1h-30m", "is not a duration"),
        (units.parse_per_hour, "1 Hz", "is not a rate"),
        (units.parse_per_hour, "1/0h", "is not a rate"),
        (units.parse_hertz, "1/h", "is not a frequency"),
        (units.parse_hertz, "16", "needs a unit"),
        (units.parse_current_ua, "16", "needs a unit"),
        (units.parse_current_ua, "20 uAs", "is not a current"),
        (units.parse_power_mw, "5 mWs", "is not a power"),
        (units.parse_per_hour, "1", "needs a unit"),
        (units.parse_per_hour, "1h", "is not a rate"),
    ],
)
def test_refusals_give_the_text_the_cause_and_an_example(parse, text, problem):
    with pytest.raises(InputError) as refusal:
        parse(text)
    for part in (repr(text), problem, "Write it like"):
        assert part in str(refusal.value)


@pytest.mark.parametrize("name", DIMENSIONS)
def test_an_editor_takes_the_units_that_are_read_and_no_others(name):
    dimension, pattern = DIMENSIONS[name], re.compile(DIMENSIONS[name].pattern)
    for text in [text for _, _, texts in SPELLINGS for text in texts.split("|")]:
        try:
            dimension.parse(text)
        except InputError as error:
            is_wrong_unit = re.search(f"is not {dimension.what}|needs a unit", str(error))
            assert not (is_wrong_unit and pattern.search(text)), text
        else:
            assert pattern.search(text), text


PIECES = [*"0159.,_-+e/% ", "per", "k", "m", "b", "h", "s", "w", "hz", "nan", "inf", "in", "db"]
MAY_BE_ZERO = [units.parse_current_ua, *(each.parse for each in DIMENSIONS.values() if each.zero)]


@settings(max_examples=300)
@given(st.text(max_size=8) | st.lists(st.sampled_from(PIECES), max_size=5).map("".join))
def test_any_text_is_an_amount_or_a_refusal(text):
    for parse in PARSERS:
        for written in (text, "1" + text):
            with suppress(InputError):
                assert abs(amount := parse(written)) <= 1e15
                assert amount > 0 or parse in MAY_BE_ZERO


@given(st.floats(1e-9, 1e12))
def test_fields_come_back_exactly_from_json(amount):
    for name in ("Microamperes", "Volts", "Milliwatts", "PerHour", "Percent", "Decibels"):
        field = TypeAdapter(getattr(quantities, name))
        assert field.validate_json(field.dump_json(amount)) == amount


def test_formats():
    sizes = [units.format_bytes(count) for count in (0, 512, 10_240, 10_035, 2**21)]
    assert sizes == ["0 B", "512 B", "10 KiB", "9.8 KiB", "2,048 KiB"]
    assert units.format_cycles(4_256_000) == "4.26 M"
    assert units.format_hertz(22_050) == "22.05 kHz"
    assert units.format_power(0.5) == "500 µW"
    assert units.format_current(1570) == "1.57 mA"
    assert units.format_milliseconds(1200) == "1,200 ms"
    assert units.format_seconds(291 * 3600) == "12.1 days"
    assert units.format_seconds(units.parse_seconds("1y")) == "1 year"


def test_importing_units_is_light():
    script = "import sys, kwsnas.spec.units; print({'pint', 'pydantic'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
