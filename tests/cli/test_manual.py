"""Runs what the README and the docs show, page by page, on short budgets."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from kwsnas.data import DEMO_FOLDER, DEMO_KEYWORDS, read_whole, write_wav
from kwsnas.export.folder import Export
from tests.calibrate.lines import line
from tests.data.conftest import Studio
from tests.data.test_dumps import log_of

ROOT = Path(__file__).parents[2]
PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
RATE = 16_000
# By pattern, what cannot run here, and why.
NOT_RUN = {
    r"^make (demo|test)\b|\bpip install|\bvenv\b": "CI itself installs, and runs the demo",
    r"python -m benchmarks": "takes minutes to hours",
    r"^ray start|--address": "a cluster has tests of its own",
    r"://|speech-commands|librispeech|--piper": "would reach another host",
    r"^arecord": "needs a microphone",
}
# What a command may begin with, and the programs that it needs.
PROGRAMS = {
    r"kwsnas synth": ["espeak-ng"],
    r"kwsnas |cd |fw/": [],
    r"cc ": ["cc"],
    r"make\b": ["make", "gcc", "arm-none-eabi-gcc", "qemu-system-arm"],
}


def blocks(page, language):
    found = re.findall(r"^ *```(\w*)\n(.*?)^ *```", PAGES[page].read_text(), re.S | re.M)
    return [text for kind, text in found if kind == language]


def commands(page):
    lines = (x.strip() for text in blocks(page, "sh") for x in text.replace("\\\n", "").split("\n"))
    return [x for x in lines if x and not any(re.search(why, x) for why in NOT_RUN)]


def said(words, rate):
    yes = np.pad(read_whole(min((words / "yes").iterdir()), rate) // 4, rate)
    return yes + np.random.default_rng(0).integers(-20, 21, len(yes), np.int16)


@pytest.fixture(scope="session")
def belongings(made_once, searched):
    """What the pages take the reader to have."""

    def make(folder):
        words = shutil.copytree(DEMO_FOLDER, folder / "words")
        for word, new in (
            ("go", "words/hey nano"),
            ("stop", "words/happy"),
            ("no", "new-words/no"),
        ):
            (folder / new).mkdir(parents=True, exist_ok=True)
            for path in sorted((words / word).glob("*_1.*")):
                path.rename(folder / new / f"{path.stem}_more{path.suffix}")
        shutil.copy(words / "SYNTHETIC.txt", folder / "new-words")
        others = [x for x in sorted(words.glob("[b-d]*/*")) if x.parent.name not in DEMO_KEYWORDS]
        clips = [read_whole(path, RATE) for path in others]
        for number in range(3):
            write_wav(folder / f"talk/{number}.wav", np.concatenate(clips[number::3]), RATE)
            write_wav(folder / f"woke/{number}.wav", clips[number][::-1], RATE)
        hiss = np.random.default_rng(0).integers(-3000, 3000, 5 * RATE, np.int16)
        write_wav(folder / "noises/hiss.wav", hiss, RATE)
        Studio(folder).encoded("meeting.m4a", said(words, RATE), "aac")
        own_rate = Export(searched / "fw").graph.front_end.sample_rate_hz
        write_wav(folder / "speech.wav", said(words, own_rate), own_rate)
        said(words, own_rate).tofile(folder / "capture.raw")
        (folder / "board.log").write_text("\n".join(log_of(said(words, RATE))))
        (folder / "16mhz.log").write_text(line(1.1, flash="0/4/0"))
        (folder / "32mhz.log").write_text(line(1.3, ws=1, hz=32_000_000, flash="0/4/0"))

    return made_once("belongings", make)


@pytest.fixture
def run(page, belongings, searched, tmp_path):
    """Beside the belongings lie a study and an export, unless the page makes its own."""
    home, text = tmp_path / "home", PAGES[page].read_text()
    shutil.copytree(belongings, home, copy_function=os.link)
    for name in ("study", "fw"):
        if not re.search(rf'--out {name}\s|out="{name}"', text):
            shutil.copytree(searched / name, home / name)
    hurried = shlex.join([sys.executable, "-m", "tests.cli.hurried"])
    (tmp_path / "kwsnas").write_text(f'#!/bin/sh\nexec {hurried} "$@"\n')
    (tmp_path / "kwsnas").chmod(0o755)
    path = os.pathsep.join([str(tmp_path), str(Path(sys.executable).parent), os.environ["PATH"]])

    def run(*command):
        environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
        done = subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-4000:]

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_of_a_page_run(page, run, tool):
    for command in commands(page):
        needs = [programs for start, programs in PROGRAMS.items() if re.match(start, command)]
        assert needs, f"List it in PROGRAMS, or in NOT_RUN: {command}"
        for program in needs[0]:
            tool(program)
    run("sh", "-exc", "\n".join(commands(page)))


@pytest.mark.parametrize("page", ["python"])
def test_the_python_example_runs(page, run):
    [example] = blocks(page, "python")
    run(sys.executable, "-c", f"from tests.cli.hurried import hurry\nhurry()\n{example}")


@pytest.mark.parametrize("page", PAGES)
def test_no_command_stands_where_it_would_not_be_run(page):
    assert [text for text in blocks(page, "") if re.search(r"^kwsnas ", text, re.M)] == []


def anchors(path):
    titles = re.findall(r"^#+ (.*)", path.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists()
        assert not anchor or anchor in anchors(path), f"{target}#{anchor}"


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\(docs/([\w-]+)\.md", PAGES["README"].read_text()))
    assert listed == PAGES.keys() - {"README"}
