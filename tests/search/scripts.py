"""Runs scripts in processes of their own, since Ray reads its settings once, at import."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

PRELUDE = """
import json, os, signal, site, subprocess, sys, time
from kwsnas import folders
from kwsnas.errors import InputError
from kwsnas.search.cluster import cluster

# A test run in the background would hand down a Ctrl-C that is ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)

def say(**facts):
    print(json.dumps(facts), flush=True)

def answer():
    for line in sys.stdin:
        say(value=eval(line, globals()))
"""

# Jobs that are functions to call, on workers that are quick to start.
STAND_INS = """
from types import SimpleNamespace as Plain
from kwsnas.data import Dataset
from kwsnas.errors import JobError
from kwsnas.search.workers import node, workers

NO_AUDIO = {8000: Dataset((), 8000, "", {}, [])}

def job(action):
    return Plain(candidate=Plain(front_end=Plain(sample_rate_hz=8000)), action=action)

def act(job, dataset):
    return job.action(dataset)

def results(pool, *actions):
    jobs = [job(action) for action in actions]
    for each in jobs:
        pool.start(each)
    finished = [pool.wait(120) for _ in jobs]
    return [next(f.result for f in finished if f.job is each) for each in jobs]

def together(pool, count, action):
    '''Runs the action once on each of that many workers.'''
    import tempfile
    with tempfile.TemporaryDirectory() as folder:
        def meet(dataset):
            open(f"{folder}/{os.getpid()}", "w").close()
            while len(os.listdir(folder)) < count:
                time.sleep(0.02)
            return action(dataset)
        return results(pool, *[meet] * count)

def without_torch():
    class Quick(node.Worker):
        def warm_up(self):
            pass
    node.Worker = Quick
"""


def command(script, *arguments):
    return [sys.executable, "-c", PRELUDE + script, *arguments]


def run(arguments, **variables):
    """What the script said, a value a line. Any other output fails."""
    done = subprocess.run(
        arguments, env=os.environ | variables, capture_output=True, text=True, timeout=240
    )
    assert (done.returncode, done.stderr) == (0, "")
    return [json.loads(line) for line in done.stdout.splitlines()]


def processes():
    """The command line and parent of each living process, by id."""
    found = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            state, parent = (folder / "stat").read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                found[int(folder.name)] = ((folder / "cmdline").read_bytes(), int(parent))
        except OSError:
            continue
    return found


def descendants(pid):
    table = processes()
    family = {pid}
    while more := {each for each, (_, parent) in table.items() if parent in family} - family:
        family |= more
    return {each: table[each][0] for each in family - {pid}}


@contextmanager
def started(arguments, **variables):
    """A process that leads its own group, as in a terminal. It does not outlive the block."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    environment = os.environ | variables
    with subprocess.Popen(
        arguments, text=True, process_group=0, env=environment, **pipes
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def heard(process):
    line = process.stdout.readline()
    assert line, process.stderr.read()
    return json.loads(line)


def ask(process, expression):
    """For a script that is in `answer()`."""
    print(expression, file=process.stdin, flush=True)
    return heard(process)["value"]


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return value


def small_search(folder):
    """The arguments of a search that is as quick as any, with its files in the folder."""
    (folder / "space.yaml").write_text(
        "front_end: {sample_rate_hz: 8000, window_ms: 32, hop_ms: 32, bands: 12, mfcc: null}\n"
        "network:\n"
        "  family: temporal\n"
        "  stem: {channels: [4, 8, 12]}\n"
        "  blocks: [{channels: [4, 8, 12], kernel: 7, stride: 2}]\n"
    )
    files = ["--space", folder / "space.yaml", "--out", folder / "study"]
    return ["search", "--target", "stm32l4r5", *map(str, files)]
