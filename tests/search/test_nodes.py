"""Searches with --address, on Ray nodes of this machine that each have a cache of their own."""

import itertools
import json
import os
import re
import signal
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest

from kwsnas import folders
from kwsnas.search.private_folder import private_folder
from tests.commands import KWSNAS, kwsnas_json
from tests.search.scripts import (
    STAND_INS,
    ask,
    command,
    descendants,
    eventually,
    heard,
    processes,
    small_search,
    started,
)

HOST = """
from pathlib import Path
from kwsnas.search.cluster import guarded

home, caches = map(Path, sys.argv[1:])
nodes = {}

def add(name, cpus, **options):
    os.environ[folders.CACHE_VARIABLE] = str(caches / name)
    nodes[name] = rays.add_node(num_cpus=cpus, resources={"TPU": 0}, **options)

def kill(name, program):
    nodes[name].all_processes[program][0].process.kill()

with guarded(home):
    os.environ["RAY_TMPDIR"] = str(home)  # where it notes the address
    (home / "ray").mkdir()
    from ray.cluster_utils import Cluster
    rays = Cluster()
    quick = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 200}
    add("head", 1, temp_dir=str(home), include_dashboard=False, _system_config=quick)
    say(address=rays.address)
    answer()
"""

GUEST = """
import hashlib, logging.handlers
import numpy as np
from kwsnas.data import parcels
from kwsnas.data.dataset import Excerpt, Store
from kwsnas.search import cards
from kwsnas.search.workers import editions, on_ray

without_torch()
parcels.PIECE_BYTES = 200_000
log = logging.handlers.BufferingHandler(1000)
logging.basicConfig(handlers=[log], level=logging.INFO)

pack = folders.cache("audio") / "hum.8000.pcm"
np.random.default_rng(0).integers(-9999, 9999, 500_000, np.int16).tofile(pack)
audio = Dataset((), 8000, "", {}, [Excerpt(Store(pack), 0, 500_000)])

def listen(dataset):
    [excerpt] = dataset.excerpts()
    return excerpt.store.path.parts[-3], hashlib.sha256(excerpt.pcm).hexdigest()

def stay(_):
    here = folders.cache("")
    (here / f"busy-{os.getpid()}").touch()
    while not (here / "go").exists():
        time.sleep(0.05)
    return here.name

def ended():
    result = pool.wait(120).result
    return getattr(result, "__dict__", result)

def roomy_cards():
    return [16_000_000_000 for _ in os.environ["CUDA_VISIBLE_DEVICES"].split(",")]

def card(_):
    return os.environ["CUDA_VISIBLE_DEVICES"]

exec(sys.argv[3])
try:
    with workers(sys.argv[1], json.loads(sys.argv[2]), act) as pool:
        pool.provide({8000: audio})
        answer()
except JobError as error:
    say(value=str(error))
"""


def kill_all(host):
    """Left to itself, a node waits half a minute for a head that has died."""
    for pid in [host.pid, *descendants(host.pid)]:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)


@pytest.fixture
def nodes(tmp_path):
    """A cluster whose head has one CPU."""
    with ExitStack() as stack:
        home = stack.enter_context(private_folder())
        host = stack.enter_context(started(command(HOST, str(home), str(tmp_path))))
        stack.callback(kill_all, host)
        address = heard(host)["address"]
        token = {"RAY_AUTH_TOKEN_PATH": str(home / ".ray" / "auth_token")}

        def join(workers=None, first=""):
            arguments = command(STAND_INS + GUEST, address, json.dumps(workers), first)
            cache = str(tmp_path / "driver")
            return stack.enter_context(started(arguments, KWSNAS_CACHE=cache, **token))

        yield SimpleNamespace(host=host, address=address, token=token, join=join)


def logged(guest, beginning):
    messages = ask(guest, "[record.getMessage() for record in log.buffer]")
    return [message for message in messages if message.startswith(beginning)]


def workers_of(host):
    return {pid for pid, line in descendants(host.pid).items() if line.startswith(b"ray::Quick")}


def test_nodes_come_and_go_and_the_audio_crosses_once_to_each(nodes, tmp_path):
    guest = nodes.join()
    _, digest = ask(guest, "listen(audio)")
    assert ask(guest, "results(pool, listen, card)") == [["head", digest], ""]
    assert ask(guest, "pool.slots") == 1

    ask(nodes.host, "add('second', 2)")
    eventually(lambda: ask(guest, "pool.slots") == 3)
    heard_on = sorted(ask(guest, "together(pool, 3, listen)"))
    assert heard_on == [["head", digest], ["second", digest], ["second", digest]]
    assert len(logged(guest, "Sent")) == len(logged(guest, "Sent 1.0 MB of audio")) == 2

    ask(guest, "[pool.start(job(stay)) for _ in range(3)]")
    eventually(lambda: len(list(tmp_path.glob("*/busy-*"))) == 3)
    ask(nodes.host, "kill('second', 'raylet')")
    for lost in ask(guest, "ended(), ended()"):
        assert lost["is_lost"]
        assert re.fullmatch("its worker on node .* died", lost["reason"])
    eventually(lambda: logged(guest, "The cluster has lost"))
    assert ask(guest, "pool.slots, pool.has_room") == [1, False]

    [still_busy] = workers_of(nodes.host)
    guest.kill()
    eventually(lambda: still_busy not in processes())
    later = nodes.join()
    assert ask(later, "results(pool, listen)") == [["head", digest]]
    assert logged(later, "Sent") == []


def test_workers_share_the_cards_first_and_are_no_more_than_asked_for(nodes):
    ask(nodes.host, "os.environ.update(CUDA_VISIBLE_DEVICES='3,5'), add('second', 3, num_gpus=2)")
    guest = nodes.join(workers=3, first="cards.free_bytes = roomy_cards")
    assert sorted(ask(guest, "together(pool, 3, card)")) in (["3", "3", "5"], ["3", "5", "5"])
    assert ask(guest, "pool.slots") == len(workers_of(nodes.host)) == 3


def test_a_node_with_other_code_is_refused(nodes):
    guest = nodes.join(first="editions.edition = lambda: 'kwsnas 0.0'")
    error = ask(guest, "results(pool, listen)")
    assert re.search("has kwsnas .*code.*, but this machine has kwsnas 0.0", error)


@pytest.mark.parametrize(
    ("program", "how"), [("raylet", "on this machine"), ("gcs_server", "answering")]
)
def test_the_death_of_the_head_is_an_error_and_no_hang(nodes, program, how):
    guest = nodes.join()
    ask(guest, "results(pool, listen)")
    ask(nodes.host, f"kill('head', {program!r})")
    if program == "gcs_server":
        ask(guest, "setattr(on_ray, '_LONGEST_SILENCE_SECONDS', 1)")
    error = ask(guest, "pool.wait(120)")
    assert re.match(f"Ray has stopped {how}. The same command continues", error)


def test_a_search_outlives_a_node_and_caches_features_on_each(nodes, tmp_path):
    def has_features(name):
        assert search.poll() is None, search.stderr.read()
        return any((tmp_path / name / "features").glob("*.safetensors"))

    ask(nodes.host, "os.environ.update(CUDA_VISIBLE_DEVICES='99'), add('second', 1, num_gpus=1)")
    for name, compiled in itertools.product(["head", "second"], ["objects", "zig"]):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / compiled).symlink_to(folders.cache(compiled))  # only to save time
    arguments = [*KWSNAS, *small_search(tmp_path), "--trials", "2", "--address", nodes.address]
    with started(arguments, **nodes.token) as search:
        eventually(lambda: has_features("second"), seconds=240)
        ask(nodes.host, "kill('second', 'raylet')")
        _, messages = search.communicate(timeout=600)
    assert search.returncode == 0, messages
    assert "0 of 1 workers on node" in messages  # torch cannot use its card
    assert "The cluster has lost" in messages
    assert any((tmp_path / "head" / "features").glob("*.safetensors"))
    assert kwsnas_json("front", tmp_path / "study")
