"""The teacher of distillation, as a study keeps it."""

from pathlib import Path
from typing import NamedTuple

from kwsnas import storage
from kwsnas.graph.operator import Parameters
from kwsnas.space.candidate import Candidate
from kwsnas.spec.model import Value
from kwsnas.study import weights

_FILE = "teacher.safetensors"


class Schooling(Value):
    design: Candidate
    rates_hz: tuple[int, ...]
    """Of the audio that it learned from, and so may answer for."""
    hurried_seconds: float | None
    """The time that it was given, if that cut its training short."""


class Teacher(NamedTuple):
    schooling: Schooling
    floats: Parameters

    def save(self, study: Path) -> None:
        content = weights.packed_floats(self.floats, self.schooling)
        storage.write_whole(study / _FILE, content, is_lasting=True)


def teacher_in(study: Path) -> Teacher | None:
    path = study / _FILE
    if not path.is_file():
        return None
    return Teacher(weights.read_description(Schooling, path), weights.read_floats(path))
