import json
import pickle
import re
from pathlib import Path

import pytest

from kwsnas import folders
from kwsnas.errors import InputError
from kwsnas.spec.cores import Core
from kwsnas.spec.limits import SELF_TEST_SRAM_BYTES, resolve_limits
from kwsnas.spec.profile import HardwareProfile, load_profile
from kwsnas.spec.sources import FIGURES

SHIPPED = folders.shipped("hardware_profiles")
PARTS = {
    "stm32l051": (Core.M0_PLUS, 8, 64, 32),
    "stm32l072": (Core.M0_PLUS, 20, 192, 32),
    "stm32u083": (Core.M0_PLUS, 40, 256, 56),
    "stm32l4r5": (Core.M4, 640, 2048, 120),
    "nrf52840": (Core.M4, 256, 1024, 64),
    "rp2040": (Core.M0_PLUS, 264, 2048, 133),
    "stm32u575": (Core.M33, 768, 2048, 160),
    "stm32h743": (Core.M7, 992, 2048, 480),
    "imxrt1064": (Core.M7, 1024, 4096, 600),
    "bes2800": (Core.M55, 512, 8192, 300),
    "cortex-a55": (Core.A55, 4096, 16_384, 1800),
}
OPTIONAL = {"sram_origin", "sram_banks", "sram_banks.stall", "flash_reads", "wake_on_sound"}


@pytest.fixture
def edited(tmp_path):
    """Loads a copy of a profile in which the first match of a pattern is replaced."""

    def load(pattern, replacement, name="stm32l072"):
        original = (SHIPPED / f"{name}.yaml").read_text()
        text, count = re.subn(pattern, replacement, original, count=1)
        assert count
        (tmp_path / "mine.yaml").write_text(text)
        return load_profile(str(tmp_path / "mine.yaml"))

    return load


@pytest.mark.parametrize("name", PARTS)
def test_parts(name):
    profile = load_profile(name)
    core, sram_kib, flash_kib, megahertz = PARTS[name]
    assert (profile.core, profile.top_clock_hz) == (core, megahertz * 10**6)
    assert (profile.sram_bytes, profile.flash_bytes) == (sram_kib * 1024, flash_kib * 1024)
    assert profile.sample_rates_hz == (8000, 16_000)
    assert (profile.capture.pdm_cycles_per_sample > 0) == (
        core == Core.M0_PLUS or name == "imxrt1064"
    )


@pytest.mark.parametrize("name", sorted(path.stem for path in SHIPPED.glob("*.yaml")))
def test_a_shipped_profile_accounts_for_every_figure_and_can_be_stored(name, tmp_path):
    profile = load_profile(name)
    assert profile.name == name
    unsourced = [
        key for key in FIGURES if not {key, key.partition(".")[0]} & profile.sources.keys()
    ]
    assert set(unsourced) <= OPTIONAL
    assert not {key.partition(".")[0] for key in unsourced} & profile.model_fields_set
    (tmp_path / "stored.json").write_text(json.dumps(profile.model_dump(mode="json")))
    copies = {
        HardwareProfile.model_validate(profile.model_dump(mode="json")),
        HardwareProfile.model_validate_json(profile.model_dump_json()),
        pickle.loads(pickle.dumps(profile)),
        load_profile(str(tmp_path / "stored.json")),
    }
    assert copies == {profile}


def test_a_regulator_and_limits_can_be_stored(edited):
    profile = edited(
        "kind: none",
        "kind: buck\n  output: 1800 mV\n  efficiency: 0.9\n  quiescent: 360 nA\n"
        "limits: {sram: 10k, cycles: 4M, power: 500 µW, latency: 0.2 s, false_accepts: 1/day}",
    )
    buck = profile.regulator
    assert (buck.output_volts, buck.efficiency_percent, buck.quiescent_ua) == (1.8, 90, 0.36)
    assert list(dict(profile.limits).values()) == [10_240, None, 4e6, 0.5, 200, None, 1 / 24]
    assert HardwareProfile.model_validate(profile.model_dump(mode="json")) == profile


def test_a_current_is_whole_or_by_the_megahertz(edited):
    assert load_profile("stm32l072").clocks[0].run_ua == 155 * 2.1
    assert edited("run: 155 uA/MHz", "run: 0.4 mA").clocks[0].run_ua == 400


def test_plain_numbers_are_read_as_datasheets_and_people_write_them(edited):
    assert edited("0x20000000", "0x2000 0000") == load_profile("stm32l072")
    assert edited("sound_share: 10%", "cycle_factor: 1,05").cycle_factor == 1.05


def test_m_for_months_is_not_taken_for_a_battery_life_of_minutes(edited):
    with pytest.raises(InputError, match=r"only 6 min.* 6mo"):
        resolve_limits(edited("sound_share: 10%", "limits: {battery_life: 6m}"))


def test_a_figure_is_assumed_until_it_has_a_source(edited):
    assumptions = load_profile("stm32l072").assumptions
    assert {"run current", "microphone current", "a single-cycle multiplier"} <= set(assumptions)
    assert not {"SRAM size", "battery capacity"} & set(assumptions)
    assert "run current" not in load_profile("stm32l4r5").assumptions
    assert "run current" not in edited("clocks.run: .*", "clocks.run: my meter").assumptions
    assert "SRAM size" in edited("  sram: STM32.*\n", "").assumptions
    gated = edited("(?s)sources:.*", "wake_on_sound: {current: 65 uA, wake_time: 25 ms}")
    assert gated.assumptions == [words for key, words in FIGURES.items() if "banks" not in key]
    assert FIGURES["wake_on_sound"] not in assumptions


def test_a_pinned_clock_keeps_every_point_at_that_frequency():
    profile = load_profile("stm32l072")
    assert profile.with_options(None, None) == profile
    pinned = profile.with_options(16_000_000, 12.5)
    assert pinned.clocks == tuple(c for c in profile.clocks if c.frequency_hz == 16_000_000)
    assert (len(pinned.clocks), pinned.base_ua) == (2, 12.5)
    assert pinned.assumptions == profile.assumptions
    assert pinned.with_options(None, 0).base_ua == 0
    assert HardwareProfile.model_validate_json(pinned.model_dump_json()) == pinned


def test_a_clock_between_two_points_is_scaled_from_the_faster():
    pinned = load_profile("stm32l072").with_options(4_000_000, None)
    (clock,) = pinned.clocks
    assert (clock.frequency_hz, clock.run_ua, clock.sleep_ua) == pytest.approx((4e6, 620, 140))
    assert "currents at 4 MHz scaled from 4.2 MHz" in pinned.assumptions


@pytest.mark.parametrize(
    ("name", "hertz", "problem"),
    [
        ("stm32l072", 48_000_000, "cannot run at 48 MHz, only at 2.1 MHz to 32 MHz"),
        ("stm32l072", 16, "cannot run at 16 Hz"),
        ("nrf52840", 32_000_000, r"only at 64 MHz\."),
    ],
)
def test_a_clock_out_of_range(name, hertz, problem):
    with pytest.raises(InputError, match=problem):
        load_profile(name).with_options(hertz, None)


@pytest.mark.parametrize(
    ("pattern", "replacement", "problem"),
    [
        ("sram: 20 KiB", "sram: 20", "sram: 20 bytes is too little .* Did you mean 20 KiB"),
        ("sram: 20 KiB", "sram: 20 mA", "sram: '20 mA' is not a size"),
        ("sram: 20 KiB", "sram_bytes: 20480", "unknown key 'sram_bytes'. Did you mean 'sram'"),
        ("name: stm32l072", "name: a */ b", "name: use up to 64 letters"),
        ("cortex-m0plus", "Cortex-M0+", "core: .* Did you mean 'cortex-m0plus'"),
        ("cortex-m0plus", "M4", "core: .* Did you mean 'cortex-m4'"),
        ("0x20000000", "20000000", "sram_origin: .* like 0x20000000"),
        ("0x20000000", "0x08001000", "sram and flash overlap"),
        ("0x20000000", "0xfffff000", "beyond the last 32-bit address"),
        (r"\[8 kHz, 16 kHz\]", "[8, 16]", "sample_rates: 8 Hz is not between"),
        (r"\[8 kHz, 16 kHz\]", "[96 kHz]", "96 kHz, but none of microphone.modes"),
        ("frequency: 6 MHz", "frequency: 6", r"clocks\[2\].frequency: '6' needs a unit"),
        ("frequency: 6 MHz", "frequency: 6 Hz", "between 100 kHz and 10 GHz"),
        ("wait_states: 1", "wait_states: true", "should be a number, not true"),
        ("run: 155 uA/MHz", "run: 155", r"clocks\[0\].run: '155' needs a unit"),
        ("run: 155 uA/MHz", "run: 155 uW/MHz", "is not a current"),
        ("run: 155 uA/MHz", "run: 0 uA", "more than zero"),
        ("sleep: 35 uA/MHz", "sleep: 35 mA", "more asleep than running"),
        ("15%", "15", "stall_per_wait_state: should be from 0% to 100%"),
        ("0x20000000", "0x84fff000", "sram reaches into 0x80000000 to 0x85000000"),
        ("sram_origin: 0x20000000", "", "give sram_origin, or else sram_banks"),
        ("sound_share: 10%", "cycle_factor: 0", "cycle_factor: .*0.1"),
        ("sound_share: 10%", "cycle_factor: true", "cycle_factor: "),
        ("cortex-m0plus", "cortex-a55", "Linux program.* Leave out flash_reads"),
        ("line: 4 B", "line: 4 KiB", "flash_reads.line: .* 1 to 1,024 bytes"),
        ("line: 4 B", "cache: 4 KiB", "flash_reads: the key 'line' is missing"),
        ("kind: none", "kind: ldo", "regulator.kind: 'ldo' is not one of 'none', 'linear', 'buck'"),
        ("kind: none", "kind: buck\n  output: 1.8 V", "regulator: the key 'efficiency' is missing"),
        ("kind: none", "{kind: buck, output: 2 V, efficiency: 90}", "from 1% to 100%"),
        ("kind: none", "{kind: linear, output: 3.3 V}", "cannot make 3.3 V .* from 3 V"),
        ("sound_share: 10%", "sound_share: 10", "sound_share: should be from 0% to 100%"),
        ("sound_share: 10%", "on_per_day: 25 h", "on_per_day: a day has only 24 h"),
        ("sound_share: 10%", "on_per_day: 12", "on_per_day: '12' needs a unit"),
        ("sound_share: 10%", "base_current: -1 uA", "base_current: .* is negative"),
        ("sound_share: 10%", "wake_on_sound: {current: 65 uA}", "'wake_time' is missing"),
        ("sound_share: 10%", "wake_on_sound: {current: 0 uA, wake_time: 1 ms}", "more than zero"),
        ("225 mAh", "225 mA", "battery.capacity: '225 mA' is not a charge"),
        ("clocks.run:", "clock.run:", "sources: .* Did you mean 'clocks.run'"),
    ],
)
def test_mistakes(edited, pattern, replacement, problem):
    with pytest.raises(InputError, match=f"mine.yaml: .*{problem}"):
        edited(pattern, replacement)


@pytest.mark.parametrize(
    ("pattern", "replacement", "problem"),
    [
        ("sram: 992 KiB", "sram: 1 MiB", "sram is 1,024 KiB, but sram_banks add up to 992 KiB"),
        ("flash_origin", "sram_origin: 0x20000000\nflash_origin", "but not both"),
        ("0x24000000", "0x20010000", "DTCM and AXI SRAM overlap"),
        ("0x38000000", "0x08100000", "SRAM4 and flash overlap"),
        ("0x38000000", "38000000", r"sram_banks\[3\].origin: .* like 0x20000000"),
        ("stall: 10%", "stall: 10", r"sram_banks\[1\].stall: should be from 0% to 100%"),
    ],
)
def test_mistakes_in_banks(edited, pattern, replacement, problem):
    with pytest.raises(InputError, match=f"mine.yaml: .*{problem}"):
        edited(pattern, replacement, "stm32h743")


def test_one_bank_bounds_the_limit():
    profile = load_profile("stm32h743")
    assert resolve_limits(profile).sram_bytes == 384 * 1024
    most = resolve_limits(profile, sram_bytes=900 * 1024).sram_bytes
    assert most == 512 * 1024 - SELF_TEST_SRAM_BYTES


def test_a_mistyped_name_gets_a_suggestion():
    with pytest.raises(InputError, match=r"Did you mean 'stm32l072'\? .* nrf52840"):
        load_profile("stm32I072")


def test_the_manuals_example_loads(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "profiles.md").read_text(encoding="utf-8")
    (tmp_path / "example.yaml").write_text(re.search(r"```yaml\n(.*?)```", manual, re.S)[1])
    profile = load_profile(str(tmp_path / "example.yaml"))
    assert profile.model_fields_set == HardwareProfile.model_fields.keys() - {"sram_banks"}
    assert [clock.run_ua for clock in profile.clocks] == [1480, 7000]


@pytest.mark.parametrize("core", ["cortex-m0", "Cortex-M3", "m23"])
def test_a_lesser_core_is_pointed_to_the_one_whose_code_it_runs(tmp_path, core):
    text = (folders.shipped("hardware_profiles") / "stm32l072.yaml").read_text()
    (tmp_path / "mine.yaml").write_text(text.replace("core: cortex-m0plus", f"core: {core}"))
    with pytest.raises(InputError, match="Write cortex-m0plus"):
        load_profile(str(tmp_path / "mine.yaml"))
