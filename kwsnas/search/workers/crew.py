"""Keeps a worker on each free CPU of the cluster as nodes come and go, and hands out the jobs.

Jobs wait here, never in Ray's queue, so each goes to the first worker that is ready for it.
"""

import asyncio
import itertools
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from typing import Any

from kwsnas.data.parcels import Shipment
from kwsnas.errors import JobError
from kwsnas.search.job import Job
from kwsnas.search.workers.base import Failure, Finished, RunTrial
from kwsnas.search.workers.node import Node

_LOOK_EVERY_SECONDS = 1
_MOST_FAILED_STARTS = 3
_log = logging.getLogger(__name__)


class Crew:
    """It lives in one event loop. Other threads may only read its numbers."""

    def __init__(
        self,
        most_workers: int | None,
        is_private: bool,
        run_trial: RunTrial,
        on_finished: Callable[[Finished], None],
    ) -> None:
        import ray

        self._ray: Any = ray
        self._most_workers, self._is_private = most_workers, is_private
        self._run_trial, self._on_finished = run_trial, on_finished
        self.ready_workers = 0
        self.looks = 0
        """At the cluster. They stop when it does not answer."""
        self._nodes: dict[str, Node] = {}
        self._seated: dict[tuple[Node, int], asyncio.Task[None]] = {}
        self._demand: list[Any] = []
        self._jobs: asyncio.PriorityQueue[tuple[int, Job]] = asyncio.PriorityQueue()
        self._order = itertools.count()
        self._provided = asyncio.Event()

    def provide(self, shipment: Shipment) -> None:
        self._shipment = shipment
        self._provided.set()

    def add(self, job: Job) -> None:
        self._jobs.put_nowait((next(self._order), job))

    async def run(self) -> None:
        """Until it is cancelled, or fails with a JobError."""
        try:
            while True:
                was_waiting = self.looks and not self._seated
                self._follow_nodes()
                self._fill_seats()
                if not self._is_private:
                    self._ask_for_more()
                if not (self._seated or was_waiting or self._is_private):
                    _log.info("Waiting for a free CPU in the cluster.")
                self.looks += 1
                await asyncio.sleep(_LOOK_EVERY_SECONDS)
        finally:
            for task in self._seated.values():
                task.cancel()
            await asyncio.gather(*self._seated.values(), return_exceptions=True)

    def _follow_nodes(self) -> None:
        alive = {facts["NodeID"]: facts for facts in self._ray.nodes() if facts["Alive"]}
        if self._ray.get_runtime_context().get_node_id() not in alive:
            raise JobError(
                "Ray has stopped on this machine. The same command continues the search."
            )
        for gone in self._nodes.keys() - alive.keys():
            _log.warning("The cluster has lost %s.", self._nodes.pop(gone).name)
        for key, facts in alive.items():
            if key not in self._nodes and facts["Resources"].get("CPU", 0) >= 1:
                self._nodes[key] = Node(self._ray, facts, self._most_workers, self._is_private)
        for (node, seat), task in list(self._seated.items()):
            if task.done():
                del self._seated[node, seat]
                if node.id in alive:
                    task.result()
            elif node.id not in alive and not task.cancelling():
                task.cancel()

    def _fill_seats(self) -> None:
        """Cards first. What other jobs hold is left alone."""
        by_id = self._ray._private.state.available_resources_per_node()
        free = {node: by_id.get(node.id, {}) for node in self._nodes.values()}
        for node in sorted(free, key=lambda node: -free[node].get("GPU", 0)):
            room = int(free[node].get("CPU", 0)) - len(node.unplaced)
            if self._most_workers:
                room = min(room, self._most_workers - len(self._seated))
            empty = [seat for seat in node.seats if (node, seat) not in self._seated]
            for seat in empty[: max(room, 0)]:
                node.unplaced.add(seat)
                serving = self._serve(node, seat, int(free[node].get("GPU", 0)))
                self._seated[node, seat] = asyncio.create_task(serving)

    def _ask_for_more(self) -> None:
        """An autoscaler adds nodes for tasks that wait. Unlike a request, they end with us."""
        ray, short = self._ray, (self._most_workers or 1) - len(self._seated)
        _, waiting = ray.wait(self._demand, num_returns=len(self._demand) or 1, timeout=0)
        while len(waiting) > max(short, 0):
            ray.cancel(waiting.pop())
        self._demand = waiting + [self._idle_task.remote() for _ in range(short - len(waiting))]

    @cached_property
    def _idle_task(self) -> Any:
        return self._ray.remote(num_cpus=1)(lambda: None)

    async def _serve(self, node: Node, seat: int, free_cards: int) -> None:
        """The life of one worker. When it ends, the next look fills its seat again."""
        errors, worker = self._ray.exceptions, None
        try:
            worker = await node.new_worker(seat, free_cards, self._run_trial)
            await worker.answer.remote()
            node.unplaced.discard(seat)
            await self._prepare(node, worker)
            node.failed_starts = 0
            with suppress(errors.RayError):
                await self._work(node, worker)
        except errors.RayTaskError as error:
            raise JobError(
                f"A worker cannot start on {node.name}: {Failure.of(error.cause).reason}"
            ) from error
        except errors.RayError as error:
            node.failed_starts += 1
            # Counted for each seat, since one accident may take all of them.
            if node.failed_starts >= _MOST_FAILED_STARTS * len(node.seats):
                raise JobError(
                    f"Workers keep dying as they start on {node.name} ({type(error).__name__}). "
                    "To see why, search there with --workers 0."
                ) from error
        finally:
            node.unplaced.discard(seat)

    async def _prepare(self, node: Node, worker: Any) -> None:
        await worker.warm_up.remote()
        await self._provided.wait()
        await node.receive(self._shipment, worker)
        # No `ray.put`: Ray ends a driver without a word if its node dies with such an object.
        await worker.take.remote(self._shipment.datasets, self._shipment.parcels)

    async def _work(self, node: Node, worker: Any) -> None:
        self.ready_workers += 1
        try:
            while True:
                place, job = await self._jobs.get()
                try:
                    await worker.answer.remote()
                except BaseException:
                    self._jobs.put_nowait((place, job))  # it died while idle, and loses no job
                    raise
                await self._run(node, worker, job)
        finally:
            self.ready_workers -= 1

    async def _run(self, node: Node, worker: Any, job: Job) -> None:
        started = time.monotonic()
        try:
            seconds, result = await worker.run.remote(job)
        except self._ray.exceptions.RayTaskError as error:
            seconds, result = time.monotonic() - started, Failure.of(error.cause)
        except (self._ray.exceptions.RayError, asyncio.CancelledError) as error:
            where = "" if self._is_private else f" on {node.name}"
            starved = isinstance(error, self._ray.exceptions.OutOfMemoryError)
            reason = f"its worker{where} {'ran out of memory' if starved else 'died'}"
            lost = Failure(reason, is_lost=True)
            self._on_finished(Finished(job, time.monotonic() - started, lost))
            raise
        # Or its arrays would hold their place in the object store as long as the driver keeps them.
        self._on_finished(Finished(job, seconds, deepcopy(result)))
