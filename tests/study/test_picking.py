import pytest

from kwsnas.errors import InputError, JobError
from kwsnas.study.picking import pick
from tests.study.samples import record, settings, study_of


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    records = [
        record(0, 0.96, flash=40_000, cycles=8e6),
        record(1, 0.94, flash=30_000, cycles=2e6),
        record(2, 0.93, flash=12_000, cycles=3e6),
        record(3, 0.80, flash=10_000, cycles=1e6),
        record(4, 0.99, flash=900_000, cycles=1e6),  # does not fit
    ]
    return study_of(tmp_path_factory.mktemp("rules") / "study", records)


@pytest.mark.parametrize(
    ("rule", "trial"),
    [
        ("lowest-power", 3),
        ("lowest-power,accuracy>=93%", 1),
        ("The lowest power above 93 %", 1),
        ("lowest_power where accuracy at least 0.95", 0),
        ("smallest, accuracy ≥ 93%", 2),
        ("smallest with accuracy > 93%", 1),
        ("smallest, accuracy over 93,5%", 1),
        ("smallest below 5%", 0),
        ("best, flash < 30,500", 1),
        ("best, flash<=20KB and cycles under 2M", 3),
        ("best, flash_bytes<20k, cycles<4M", 2),
        ("lowest-cycles above 90%", 1),
    ],
)
def test_a_rule_is_read_as_people_write_it(study, rule, trial):
    assert pick(study, rule).trial == trial


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("lowest-pwer", "Did you mean 'lowest-power'"),
        ("", "Cannot pick ''"),
        ("lowest-power,accuracy", "in quotes"),  # what a shell leaves of an unquoted >
        ("best, acuracy > 93%", "Did you mean 'accuracy'"),
        ("best under 2mW", "names no figure"),
        ("best, flash < 2mW", "is not a size"),
        ("smallest, accuracy > 93", "Write it like 93%"),
    ],
)
def test_a_bad_rule_is_explained(study, rule, message):
    with pytest.raises(InputError, match=message):
        pick(study, rule)


def test_a_rule_that_none_meets_names_the_closest_that_fits(study):
    with pytest.raises(JobError, match=r"Trial 0 comes closest, with 96\.00%"):
        pick(study, "smallest above 98%")
    with pytest.raises(JobError, match=r"above 90% and flash < 11kb\. Trial 2 .* 11\.72 KiB"):
        pick(study, "best above 90%, flash < 11KB")


def test_a_condition_looks_off_the_front(tmp_path):
    records = [record(0, 0.96, flash=40_000, cycles=1e6), record(1, 0.9, flash=9_000, cycles=2e6)]
    study = study_of(tmp_path / "study", records, settings(["power"]))
    assert pick(study, "best, flash < 10KB").trial == 1


def test_latency_counts_the_delay_of_events_as_a_limit_does(tmp_path):
    records = [record(0, 0.96, delay_ms=220), record(1, 0.9, flash=9_000, delay_ms=0)]
    study = study_of(tmp_path / "study", records)
    assert study.metrics(records[0])["latency_ms"] < 200
    assert pick(study, "best, latency < 200ms").trial == pick(study, "lowest-latency").trial == 1
