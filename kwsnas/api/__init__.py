"""The commands as functions, which return what the commands print.

Options have the commands' names and take the same text: `max_power="5mW"`. Bad input raises
InputError, and a job that cannot be done JobError. Heavy imports wait for the first call.
"""

from kwsnas.api.designing import estimate, retrain, search, train
from kwsnas.api.exports import detect, evaluate, tflite, verify
from kwsnas.api.inputs import check_dump, copy, data, spaces, targets
from kwsnas.api.studies import export, front
from kwsnas.errors import InputError, JobError

__all__ = [
    "InputError",
    "JobError",
    "check_dump",
    "copy",
    "data",
    "detect",
    "estimate",
    "evaluate",
    "export",
    "front",
    "retrain",
    "search",
    "spaces",
    "targets",
    "tflite",
    "train",
    "verify",
]
