"""The two failures that users see as a message instead of a traceback."""


class InputError(Exception):
    """Something the user gave is wrong. The message names it, and the command exits with 2."""


class JobError(Exception):
    """The input was sound but the job cannot be done. The command exits with 1."""


DIVERGED = "its training diverged"
"""Why a trial failed, if its design is to blame, and so is not tried again."""
