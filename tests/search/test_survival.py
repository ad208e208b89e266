"""Real searches that are killed, or run out of disk, and are then given the same command."""

import itertools
import shutil

import optuna

from kwsnas.study.store import Study
from tests.commands import kwsnas, kwsnas_json
from tests.search import scripts
from tests.tracking.samples import assert_agrees

KILLS = 24

# Trials that take no time, so that the kills fall where the books are kept. Each search is a
# fork, so that they do not fall in its imports either.
QUICK_SEARCHES = """
import logging, random, resource
from functools import partial
from pathlib import Path
from benchmarks.made_up_study import outcome_of
from benchmarks.simulation import made_up_error
from kwsnas import cli
from kwsnas.cli import app, show_study
from kwsnas.search import driver
from kwsnas.study.store import Study

def made_up_trial(job, dataset):
    return outcome_of(job, job.steps, made_up_error(job, job.total_steps))

driver.workers = partial(driver.workers, run=made_up_trial)
folder = Path(sys.argv[1])
command = ["search", "--target", "stm32l072", "--workers", "0", "--out", str(folder), "--trials"]

def searching(trials, before=lambda: None):
    '''Its process, and what it prints.'''
    reading, writing = os.pipe()
    if child := os.fork():
        os.close(writing)
        return child, os.fdopen(reading)
    os.dup2(writing, 1), os.dup2(writing, 2)
    sys.argv[1:] = [*command, str(trials)]
    before()
    cli.main()

def ended(child, printed):
    text = printed.read()
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), text

def stages():
    if not (folder / "study.json").exists():
        return {}
    return {trial: len(record.curve) for trial, record in Study(folder).records.items()}
"""

KILLED = """
chance = random.Random(0)
for kill in range(int(sys.argv[2])):
    child, printed = searching(10_000)
    # The first kills fall as the study is made; the last ones let MLflow's writer get going.
    awaited = "The voices" if kill < 8 else "Trial"
    next(line for line in printed if line.startswith(awaited))
    time.sleep(chance.uniform(0, 0.5 if kill < 21 else 6))
    os.kill(child, signal.SIGKILL)
    status, text = ended(child, printed)
    say(status=status, printed=text, stages=stages())
status, text = ended(*searching(len(stages()) + 2))
say(status=status, printed=text, stages=stages())
"""

# A limit on the size of files fails the same writes as a full disk does, and needs no mount.
OUT_OF_ROOM = """
for size in (resource.RLIM_INFINITY, 0, 2_000, 20_000, 100_000, resource.RLIM_INFINITY):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    status, text = ended(*searching(len(stages()) + 2, limit))
    say(status=status, printed=text, stages=stages())
"""


def assert_nothing_was_lost(runs, folder):
    for earlier, later in itertools.pairwise(runs):
        assert all(later["stages"][trial] >= count for trial, count in earlier["stages"].items())
    for run in runs:
        assert "Traceback" not in run["printed"]
        for words in map(str.split, run["printed"].splitlines()):
            if words[:1] == ["Trial"] and words[1].isdecimal() and words[2].startswith("("):
                assert words[1] in run["stages"]

    study = Study(folder)
    assert len({x.candidate.identity for x in study.records.values()}) == len(study.records)
    trials = optuna.load_study(study_name="kwsnas", storage=f"sqlite:///{folder}/optuna.db").trials
    assert {x.number: x.values for x in trials if x.state.name != "FAIL"} == {
        trial: [study.metrics(record)[name] for name in study.settings.objectives]
        for trial, record in study.records.items()
    }
    assert_agrees(folder, study)
    assert not list(folder.rglob("*.part"))


def test_kills_at_random_moments_lose_nothing(tmp_path):
    runs = scripts.run(scripts.command(QUICK_SEARCHES + KILLED, tmp_path / "study", str(KILLS)))
    assert [run["status"] for run in runs] == [-9] * KILLS + [0]
    assert len(runs[-1]["stages"]) > KILLS
    assert_nothing_was_lost(runs, tmp_path / "study")


def test_a_full_disk_stops_a_search_with_its_cause_and_loses_nothing(tmp_path):
    runs = scripts.run(scripts.command(QUICK_SEARCHES + OUT_OF_ROOM, tmp_path / "study"))
    assert [run["status"] for run in runs] == [0, 1, 1, 1, 1, 0]
    assert all(str(tmp_path / "study") in run["printed"].splitlines()[-1] for run in runs[1:-1])
    assert_nothing_was_lost(runs, tmp_path / "study")


def test_a_seed_gives_the_same_front_on_ray_and_without_it_whatever_is_cached(tmp_path):
    search, fronts = scripts.small_search(tmp_path), []
    for workers in (0, 1):
        kwsnas(*search, "--trials", 3, "--seed", 5, "--workers", workers)
        fronts.append((kwsnas_json("front", tmp_path / "study"), Study(tmp_path / "study").records))
        shutil.rmtree(tmp_path / "study")
    assert fronts[0] == fronts[1]
