"""The one place that imports and starts Ray.

Left to itself, Ray listens on the machine's routable address and asks cloud metadata services
where it runs, even with usage statistics off. A local search talks to nothing but loopback.
Ray reads its settings when it is first imported, so import it only inside a `cluster` block.
"""

import logging
import os
import secrets
import site
import socket
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from kwsnas import folders
from kwsnas.errors import InputError, JobError
from kwsnas.search import interrupts, lean_ray
from kwsnas.search.private_folder import private_folder

_GUARD = {
    # Linux reads this too. Off, every listener binds to loopback.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # Or a call to Ray outside the block would start a cluster without this guard.
    "RAY_ENABLE_AUTO_CONNECT": "0",
    # Or, under `uv run`, Ray would package the current folder.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # At Ray's own 15, any other busy program would starve a search that has a time limit.
    "RAY_worker_niceness": "0",
    # Or a SIGTERM while Ray starts would print a C++ stack.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
}
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_CONNECT_SECONDS = 5
# By default Ray spends minutes on an address that is not a cluster, or not this machine's.
_GIVE_UP_SOON = {
    "RAY_gcs_server_port_wait_time_s": "1",
    "RAY_py_gcs_connect_timeout_s": "2",
    "RAY_gcs_server_request_timeout_seconds": "10",
}
_QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": logging.CRITICAL}

_BYTES_A_PROCESS = 1_500_000_000
_OBJECT_STORE_BYTES = 256 * 2**20


class _MisuseError(RuntimeError):
    """The calling code is at fault, not Ray or this machine."""


@contextmanager
def cluster(address: str | None = None, workers: int | None = None) -> Iterator[int]:
    """Runs Ray for the block, and yields the number of trials that can run at once.

    Without `address` the cluster is private, and nothing of it outlives the block. With one,
    HOST:PORT or `auto`, this process joins a cluster of which this machine is a node.
    """
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    with _private(workers) if address is None else _joined(address, workers) as slots:
        yield slots


def check_alive() -> None:
    """Fails if the private Ray has died. It asks Ray nothing, so it cannot hang."""
    from ray._private import worker

    node: Any = worker._global_node
    for name, process in node.dead_processes():
        if name in ("gcs_server", "raylet"):
            raise JobError(
                f"Ray has died: its {name} ended with status {process.returncode}. The same "
                "command continues the search; with --workers 0 it does so without Ray."
            )


@contextmanager
def guarded(home: Path) -> Iterator[None]:
    """Imports Ray. A node that is started in this block stays on loopback, and is lean."""
    # Settings meant for some other cluster could redirect this one, or open it up.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    for_workers = {
        "HOME": str(home),
        "USERPROFILE": str(home),
        # These two would move with the home.
        folders.CACHE_VARIABLE: str(folders.cache("")),
        "PYTHONUSERBASE": site.getuserbase(),
    }
    with _environment(inherited | _GUARD | lean_ray.SETTINGS):
        _import_ray()
    _furnish(home)
    with (
        _environment(inherited | _GUARD | lean_ray.SETTINGS | _ONE_THREAD | for_workers),
        lean_ray.without_extras(),
    ):
        yield


@contextmanager
def _private(workers: int | None) -> Iterator[int]:
    with ExitStack() as stack:
        try:
            with interrupts.never_lost():
                home = stack.enter_context(private_folder())
                stack.callback(_stop, home)
                slots = _start(home, workers)
            yield slots
        finally:
            with interrupts.held_back():
                stack.close()


def _start(home: Path, workers: int | None) -> int:
    try:
        with guarded(home), _standard_error_silenced():
            import ray

            slots = workers or _usable_workers()
            ray.init(
                address="local",
                include_dashboard=False,
                num_cpus=slots,
                # Ray asks a metadata service about anything in /dev that might be a TPU.
                resources={"TPU": 0},
                object_store_memory=_OBJECT_STORE_BYTES,
                _temp_dir=str(home),
                **_QUIET,
            )
    except _MisuseError:
        raise
    except Exception as error:  # Ray raises the bare class too
        raise JobError(
            f"Ray did not start: {_last_line(error)}. --workers 0 searches without it."
        ) from error
    return slots


def _furnish(home: Path) -> None:
    # With this file in its home, Ray does not ask metadata services which cloud it is in.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    # Ray would make its own token, or mend its permissions, and say so on standard error.
    token = home / ".ray" / "auth_token"
    token.parent.mkdir(mode=0o700)
    token.touch(mode=0o600)
    token.write_text(secrets.token_hex())


@contextmanager
def _joined(address: str, workers: int | None) -> Iterator[int]:
    environment = _GIVE_UP_SOON | dict(os.environ) | _GUARD
    with interrupts.never_lost(), _environment(environment):
        _import_ray()
    import ray

    try:
        try:
            with interrupts.never_lost(), _environment(environment), _standard_error_silenced():
                ray.init(address=_reachable(address), **_QUIET)
        except (OSError, RuntimeError, ray.exceptions.AuthenticationError) as error:
            raise InputError(
                f"Cannot join a Ray cluster at {address!r}: {_last_line(error)}. "
                "This machine must be a node of the cluster. To search locally, give no address."
            ) from None
        yield workers or max(int(ray.cluster_resources().get("CPU", 0)), 1)
    finally:
        with interrupts.held_back():
            ray.shutdown()


def _last_line(error: Exception) -> str:
    return str(error.__cause__ or error).strip().rpartition("\n")[2].rstrip(".")


def _reachable(address: str) -> str:
    """HOST:PORT, where something listens. Given `local`, Ray would start a cluster instead."""
    from ray._private.services import get_ray_address_from_environment

    if address == "auto":
        address = str(get_ray_address_from_environment(address, None))
    try:
        parts = urlsplit(f"//{address}")
        if parts.netloc != address or not parts.hostname or not parts.port:
            raise ValueError(address)
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError:
        raise InputError(
            f"{address!r} is not the address of a Ray cluster. Write HOST:PORT, or auto."
        ) from None
    return address


def _import_ray() -> None:
    import ray
    from ray._private import ray_constants, worker
    from ray._raylet import AuthenticationTokenLoader  # type: ignore[attr-defined]

    if ray_constants.ENABLE_RAY_CLUSTER:
        raise _MisuseError(
            "Ray was imported before kwsnas could keep it on loopback. "
            "Import it only inside a `with cluster()` block."
        )
    if ray.is_initialized():
        raise _MisuseError("Ray is already running in this process.")
    # Each private cluster has its own token, and Ray would keep the last one's.
    AuthenticationTokenLoader.instance().reset_cache()
    # Whatever `log_to_driver` says, Ray would print a worker's death on standard output.
    worker._worker_logs_enabled = False


def _usable_workers() -> int:
    """One a core, as far as memory goes once the driver has its share."""
    from ray._common.utils import get_system_memory
    from ray._private.utils import get_num_cpus

    # Ray's counts heed a container's limits, but not the cores that this process may run on.
    cores = int(get_num_cpus(override_docker_cpu_warning=True, truncate=False))
    if hasattr(os, "sched_getaffinity"):
        cores = min(cores, len(os.sched_getaffinity(0)))
    return max(min(cores, int(get_system_memory()) // _BYTES_A_PROCESS - 1), 1)


def _stop(home: Path) -> None:
    """Ray's shutdown misses what tasks have started, and a cluster that was still starting."""
    if "ray._private.worker" not in sys.modules:
        return
    import psutil  # type: ignore[import-untyped]  # Ray brings its own copy.
    import ray

    processes = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if any(str(home) in argument for argument in child.cmdline()):
                processes += [child, *child.children(recursive=True)]
    try:
        ray.shutdown()
    finally:
        for process in processes:
            with suppress(psutil.Error):
                process.kill()
        psutil.wait_procs(processes, timeout=1)


@contextmanager
def _standard_error_silenced() -> Iterator[None]:
    """Until it is connected, Ray's C++ logs straight to the file descriptor."""
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Ray's processes inherit the driver's environment, so it has to be changed for a moment."""
    before = dict(os.environ)
    _replace_environment(variables)
    try:
        yield
    finally:
        _replace_environment(before)


def _replace_environment(variables: Mapping[str, str]) -> None:
    for name in os.environ.keys() - variables.keys():
        del os.environ[name]
    os.environ.update(variables)
