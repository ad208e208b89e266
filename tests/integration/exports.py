"""Exports of random weights, and firmware of a user's that links them."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.designs import chip_of, random_model
from kwsnas.cost.costs import Target, estimate
from kwsnas.device import qemu
from kwsnas.export.writer import write_export
from kwsnas.spec.cores import Core
from kwsnas.spec.limits import resolve_limits
from kwsnas.study import store
from tests.study.samples import record, settings

PROJECT = Path(__file__).with_name("project")
AWKWARD_LABELS = ("kws_init", "`kws` KWS_H", '" /* kws.h')
M4 = ["-mcpu=cortex-m4", "-mthumb"]
HARD_FLOAT = [*M4, "-mfloat-abi=hard", "-mfpu=fpv4-sp-d16"]
SOFT_FLOAT = [*M4, "-mfloat-abi=soft"]


@dataclass(frozen=True)
class Made:
    """A study of one trial, and its export."""

    folder: Path

    @property
    def export(self):
        return self.folder / "fw"

    def write(self, out, prefix=None):
        study = store.Study(self.folder / "study")
        return write_export(study, study.records[0], out, prefix=prefix)


def make(folder, candidate, labels, prefix=None, core=Core.M4, **changes):
    profile = chip_of(core).model_copy(update=changes)
    target = Target(profile=profile, limits=resolve_limits(profile))
    model = random_model(candidate.graph, np.random.default_rng(0))
    found, chosen = estimate(model.graph, target), settings()
    data = chosen.data.model_copy(update={"labels": (*labels, "unknown", "silence")})
    fields = {"usage": found.costs.usage, "block_hops": found.costs.block_hops}
    fields |= {"style": found.plan.style, "candidate": candidate, "detector": model.detector}
    chosen = chosen.model_copy(update={"target": target, "data": data})
    with store.writing(folder / "study", chosen) as study:
        study.save(record(0, 0.9, **fields), model.parameters)
    Made(folder).write(folder / "fw", prefix)


def run(*command, cwd=None, fails=False, **variables):
    """All that it printed."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=os.environ | {"MAKEFLAGS": ""} | {name: str(v) for name, v in variables.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert (done.returncode != 0) == fails, done.stdout
    return done.stdout


def project_with(folder, **exports):
    """A copy of project/ in a folder with a space in its name, with exports in `my NAME`."""
    project = shutil.copytree(PROJECT, folder / "my project")
    for name, made in exports.items():
        shutil.copytree(made.export, project / f"my {name}")
    return project


def passes_in_qemu(image):
    """How many self-tests pass in it. None may fail."""
    status, printed = qemu.run(image.read_bytes(), Core.M4)
    assert status == 0, printed
    return printed.count("passed")
