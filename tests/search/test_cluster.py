import ipaddress
import os
import re
import signal
import site
import socket
import subprocess
import uuid
from pathlib import Path
from types import SimpleNamespace

import pytest

from kwsnas.errors import InputError
from kwsnas.search.cluster import cluster
from tests.commands import KWSNAS
from tests.search.scripts import (
    command,
    descendants,
    eventually,
    heard,
    processes,
    run,
    small_search,
    started,
)

TWO_SEARCHES = """
def look_around():
    return {
        "home": os.environ["HOME"],
        "threads": os.environ["OPENBLAS_NUM_THREADS"],
        "cache": str(folders.cache("features")),
        "user_site": site.getusersitepackages(),
    }

before = dict(os.environ), signal.getsignal(signal.SIGTERM)
with cluster(workers=1) as slots:
    import ray
    home_inside = os.environ["HOME"]
    worker = ray.get(ray.remote(look_around).remote())
    ray.get(ray.remote(lambda: print("chatter")).remote())
    try:
        ray.get(ray.remote(max_retries=0)(lambda: os._exit(1)).remote())
    except ray.exceptions.WorkerCrashedError:
        pass

os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
try:
    with cluster() as slots_on_one_core:
        square = ray.get(ray.remote(lambda x: x * x).remote(12))
        raise ZeroDivisionError
except ZeroDivisionError:
    pass
say(
    slots=slots, worker=worker, home_inside=home_inside, square=square,
    slots_on_one_core=slots_on_one_core, cache=str(folders.cache("features")),
    restored=before == (dict(os.environ), signal.getsignal(signal.SIGTERM)),
    starts_by_itself=ray._private.auto_init_hook.enable_auto_connect,
)
"""

HOST = """
def start_a_program():
    program = subprocess.Popen(["sleep", "600"], start_new_session=True)
    return os.environ["HOME"], program.pid

with cluster(workers=3):
    import ray
    home, program = ray.get(ray.remote(start_a_program).remote())
    say(address=ray.get_runtime_context().gcs_address, home=home, program=program)
    time.sleep(600)
"""

INTERRUPTED = """
signal.signal(signal.SIGTERM, signal.default_int_handler)
try:
    with cluster(workers=1):
        time.sleep(600)
except KeyboardInterrupt:
    say()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    time.sleep(600)
"""

GUEST = """
for address in sys.argv[1:]:
    try:
        with cluster(address) as slots:
            import ray
            say(slots=slots, home=ray.get(ray.remote(lambda: os.environ["HOME"]).remote()))
    except InputError as error:
        say(error=str(error))
"""


@pytest.fixture(scope="module")
def traced(tool):
    """traced(file) begins a command: its only network is loopback, and its calls go to the file."""
    unshare = [tool("unshare"), "-n" if os.geteuid() == 0 else "-rn"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        tool("permission to make a network namespace")
    loopback_up = ["sh", "-c", '"$0" link set lo up && exec "$@"', tool("ip")]
    calls = "--trace=bind,connect,sendto,sendmsg,sendmmsg"
    strace = [tool("strace"), "-fqq", "--seccomp-bpf", calls, "--signal=none"]
    return lambda file: [*unshare, *loopback_up, *strace, "-o", file]


@pytest.fixture(scope="module")
def isolated(traced, tmp_path_factory):
    """Two clusters in a row, traced."""
    folder = tmp_path_factory.mktemp("isolated")
    home, long_temporary, trace = folder / "home", folder / ("long" * 30), folder / "trace"
    home.mkdir()
    long_temporary.mkdir()
    [facts] = run(
        [*traced(trace), *command(TWO_SEARCHES)],
        HOME=str(home),
        PYTHONUSERBASE=site.getuserbase(),
        TMPDIR=str(long_temporary),
        KWSNAS_CACHE="",
        XDG_CACHE_HOME="",
        RAY_ADDRESS="127.0.0.1:9",
    )
    return SimpleNamespace(**facts, home=home, trace=trace.read_text())


def check_loopback_only(trace):
    calls = re.findall(r'(\w+)\(.*?sin6?_port=htons\((\d+)\).*?"([0-9a-f.:]+)"', trace)
    assert {"bind", "connect"} <= {call for call, _, _ in calls}
    for call, port, host in calls:
        assert ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback, (call, host)
        # Neither a name server, asked for a metadata service, nor the one in RAY_ADDRESS.
        assert port not in ("53", "9"), (call, host)


def test_every_listener_and_connection_is_on_loopback(isolated):
    check_loopback_only(isolated.trace)


def test_a_whole_search_stays_on_loopback(traced, tmp_path):
    search = [*KWSNAS, *small_search(tmp_path), "--trials", "1", "--workers", "1"]
    done = subprocess.run([*traced(tmp_path / "trace"), *search], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "study" / "mlflow.db").exists()
    check_loopback_only((tmp_path / "trace").read_text())


def test_tasks_run_in_one_cluster_after_another(isolated):
    assert (isolated.slots, isolated.square) == (1, 144)


def test_workers_default_to_the_cores_that_the_process_may_use(isolated):
    assert isolated.slots_on_one_core == 1


def test_a_worker_has_one_thread_and_the_users_cache_and_packages(isolated):
    assert isolated.worker["threads"] == "1"
    assert isolated.worker["cache"] == isolated.cache
    assert Path(isolated.cache).is_relative_to(isolated.home)
    assert isolated.worker["user_site"] == site.getusersitepackages()


def test_the_caller_and_their_home_are_left_as_they_were(isolated):
    assert isolated.home_inside == str(isolated.home)
    assert isolated.restored
    assert not isolated.starts_by_itself
    assert not (isolated.home / ".ray").exists()
    assert not Path(isolated.worker["home"]).exists()


def test_another_process_joins_by_address_and_ctrl_c_then_leaves_nothing():
    with started(command(HOST)) as host:
        facts = heard(host)
        token = f"{facts['home']}/.ray/auth_token"
        joined = run(
            command(GUEST, facts["address"], "auto"),
            RAY_AUTH_TOKEN_PATH=token,
            RAY_ADDRESS=facts["address"],
        )
        assert joined == [{"slots": 3, "home": facts["home"]}] * 2
        [refused] = run(command(GUEST, facts["address"]), RAY_AUTH_TOKEN=uuid.uuid4().hex)
        assert "token" in refused["error"]

        family = descendants(host.pid)
        assert facts["program"] in family
        host.send_signal(signal.SIGINT)
        assert host.wait(timeout=60) == -signal.SIGINT
    assert not family.keys() & processes().keys()
    assert not Path(facts["home"]).exists()


@pytest.mark.parametrize(
    ("number", "program"), [(signal.SIGINT, b"gcs_server"), (signal.SIGTERM, b"raylet")]
)
def test_a_signal_during_start_up_leaves_nothing(number, program):
    def home():
        lines = b"".join(descendants(driver.pid).values())
        return re.search(program + rb"\0.*?--log_dir=([^\0]+)/session_", lines)

    with started(command(INTERRUPTED)) as driver:
        folder = Path(os.fsdecode(eventually(home)[1]))
        driver.send_signal(number)
        assert heard(driver) == {}
        assert descendants(driver.pid) == {}
        assert not folder.exists()


def test_a_ray_that_cannot_start_points_to_the_way_without_it():
    script = """
from kwsnas.errors import JobError
from kwsnas.search import cluster as module
module._OBJECT_STORE_BYTES = 1
try:
    with cluster(workers=1):
        pass
except JobError as error:
    import psutil
    say(error=str(error), children=len(psutil.Process().children()))
"""
    [said] = run(command(script))
    assert re.match("Ray did not start: .*object store.*--workers 0", said["error"])
    assert said["children"] == 0


def test_an_address_with_no_cluster_is_bad_input():
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        addresses = [f"127.0.0.1:{each.getsockname()[1]}" for each in (closed, silent)]
        malformed = ["", "6379", "127.0.0.1:port", "127.0.0.1:70000", f"ray://{addresses[0]}"]
        said = run(command(GUEST, *addresses, *malformed), RAY_AUTH_TOKEN=uuid.uuid4().hex)
    errors = [each["error"] for each in said]
    assert f"Cannot join a Ray cluster at '{addresses[0]}'" in errors[0]
    assert "refused" in errors[0]
    assert f"Cannot join a Ray cluster at '{addresses[1]}'" in errors[1]
    assert ["Write HOST:PORT" in error for error in errors[2:]] == [True] * len(malformed)


def test_ray_imported_too_early_is_refused():
    script = """
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "1"
import ray
ray.init = None
try:
    with cluster():
        pass
except RuntimeError as error:
    say(error=str(error))
"""
    [said] = run(command(script))
    assert "imported before" in said["error"]


def test_no_workers_is_bad_input():
    with pytest.raises(InputError, match="at least 1, not 0"), cluster(workers=0):
        pass
