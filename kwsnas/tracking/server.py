"""Starts and stops the MLflow UI of a study."""

import json
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kwsnas.errors import InputError, JobError
from kwsnas.tracking.layout import DATABASE


def serve(study_folder: Path, port: int | None, on_ready: Callable[[str], None]) -> None:
    """Serves on 127.0.0.1 until Ctrl-C or SIGTERM. `on_ready` gets the address of the report.

    With no port, it takes 5000 or else a free one. Call it from the main thread.
    """
    if port is not None and not 1 <= port <= 65535:
        raise InputError(f"Port {port} does not exist: choose one from 1 to 65535.")
    if not (study_folder / DATABASE).is_file():
        raise InputError(f"{study_folder} has no {DATABASE}: name the --out folder of a search.")
    # MLflow's server keeps its store in module variables, so it gets a process of its own.
    request = json.dumps({"folder": str(study_folder.resolve()), "port": port})
    command = [sys.executable, "-P", "-m", "kwsnas.tracking.server_process", request]
    with (
        suppress(KeyboardInterrupt),
        _interrupted_by_sigterm(),
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
    ):
        try:
            assert process.stdout is not None
            if reply := process.stdout.readline():
                on_ready(_address(reply))
            raise JobError(f"The MLflow UI stopped by itself, with status {process.wait()}.")
        finally:
            process.kill()
            process.wait()


def _address(reply: bytes) -> str:
    kind, text = json.loads(reply)
    if kind == "ready":
        return str(text)
    raise (InputError if kind == InputError.__name__ else JobError)(text)


@contextmanager
def _interrupted_by_sigterm() -> Iterator[None]:
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
