"""Prints the cost table of docs/mlflow.md, in about seven minutes, most of them asleep.

python -m benchmarks.tracking
"""

import sqlite3
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.made_up_study import add, empty_study
from kwsnas.study.store import Study
from kwsnas.tracking.mirror import Mirror, mirrored

SECONDS_A_TRIAL, TRIALS_MEASURED = 2.5, 48


def wait_for_the_runs(study: Study) -> None:
    query = "SELECT value FROM latest_metrics WHERE key = 'trained'"
    address = f"{(study.folder / 'mlflow.db').as_uri()}?mode=ro"
    while True:
        time.sleep(1)
        with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as connection:
            if connection.execute(query).fetchall() == [(len(study.records),)]:
                return


def background_seconds(writer: psutil.Process) -> np.ndarray:
    """Of the driver's other threads, and of the process that writes the runs."""
    return np.array([time.process_time() - time.thread_time(), sum(writer.cpu_times()[:2])])


def row(study: Study, mirror: Mirror, trials: int) -> list[str]:
    for trial in range(len(study.records), trials):
        add(study, trial)
    mirror.update()
    wait_for_the_runs(study)
    [writer] = psutil.Process().children()
    before, in_update = background_seconds(writer), 0.0
    for trial in range(trials, trials + TRIALS_MEASURED):
        # Each pushes the one before it off the front.
        add(study, trial, accuracy=0.96, flash_bytes=9000 - trial)
        started = time.thread_time()
        mirror.update()
        in_update += time.thread_time() - started
        time.sleep(SECONDS_A_TRIAL)
    wait_for_the_runs(study)
    seconds = [in_update, *(background_seconds(writer) - before)]
    files = [path for path in study.folder.rglob("*") if path.suffix != ".safetensors"]
    sizes = [process.memory_info().rss for process in (psutil.Process(), writer)]
    sizes.append(sum(path.stat().st_size for path in files if path.is_file()))
    return [
        f"{trials:,}",
        *(f"{1000 * each / TRIALS_MEASURED:.2g} ms" for each in seconds),
        *(f"{size / 1e6:.0f} MB" for size in sizes),
    ]


def main() -> None:
    print("| Trials | Search loop | Thread | Writer | Driver's memory | Writer's memory | Disk |")
    with tempfile.TemporaryDirectory() as folder:
        study = empty_study(Path(folder, "study"))
        with mirrored(study) as mirror:
            for trials in (100, 1000):
                print(f"| {' | '.join(row(study, mirror, trials))} |", flush=True)


if __name__ == "__main__":
    main()
