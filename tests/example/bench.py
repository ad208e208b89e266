"""Builds and runs an export's example, and reads what it prints."""

import os
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks.designs import chip_of
from kwsnas import folders, storage
from kwsnas.codegen.board import image_files
from kwsnas.codegen.example import example_files
from kwsnas.export.folder import Export

ZIG_CC = f"{sys.executable} -m ziglang cc"
STRICT = ["-std=c99", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]


def run(*command, status=0, **options):
    zig = {"PYTHON": sys.executable, "ZIG_GLOBAL_CACHE_DIR": str(folders.cache("zig"))}
    environment = os.environ | zig | {"MAKEFLAGS": "", "PWD": str(options.get("cwd", Path.cwd()))}
    done = subprocess.run(
        list(map(str, command)), capture_output=True, env=environment, timeout=300, **options
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stdout[-2000:] + done.stderr
    assert "warning" not in done.stderr
    return done


def make(export_folder, *arguments, **options):
    return run("make", "-s", "-C", export_folder / "example", *arguments, **options)


def write_untrained(folder, library):
    profile = chip_of(library.plan.core)
    files = image_files(library, profile) | example_files(library, profile)
    storage.write_folder(folder, {path: text.encode() for path, text in files.items()})


def events_in(log):
    found = re.findall(r"^\d+\.\d\d s  sample=(\d+)  score=(\d+)  keyword=(.*)$", log, re.MULTILINE)
    return [(int(sample), int(score), label) for sample, score, label in found]


def drops_in(log):
    """Where each began, and the samples of all."""
    starts = [int(sample) for sample in re.findall(r"sample=(\d+)  dropped audio", log)]
    return starts, int(re.search(r"dropped=(\d+)", log)[1])


@dataclass
class Bench:
    export: Export
    rate: int
    block: int
    pcm: np.ndarray
    wav: Path
    events: list

    @property
    def folder(self):
        return self.export.folder

    @cached_property
    def played(self):
        """With the silence that follows a file."""
        return np.concatenate([self.pcm, np.zeros(self.rate // 2, np.int16)])

    @cached_property
    def spotter(self):
        return self.export.spotter()

    def events_with_a_drop(self, start, end):
        """Those of a spotter that starts afresh after the gap."""
        self.spotter.reset()
        labels, (_, later) = self.export.model.labels, self.spotter.push(self.played[end:])
        before = [event for event in self.events if event[0] <= start]
        return before + [(end + each.sample, each.score, labels[each.label]) for each in later]

    def in_qemu(self, board, *arguments, **options):
        wav = f"WAV={self.wav.name}"
        done = make(
            self.folder, "run", f"BOARD={board}", wav, *arguments, cwd=self.wav.parent, **options
        )
        return done.stdout

    def compiled(self, gcc, program, *sources_and_flags):
        """With the library, for this machine."""
        example = self.folder / "example"
        includes = [
            f"-I{path}" for path in (self.folder / "include", example / "app", example / "ports")
        ]
        library = sorted((self.folder / "src").glob("*.c"))
        run(gcc, "-O1", *includes, *sources_and_flags, *library, "-o", program)
        return program
