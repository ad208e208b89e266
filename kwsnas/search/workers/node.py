"""One machine of the cluster, as the driver sees it: it starts workers, and receives the audio."""

import asyncio
import logging
from collections import deque
from collections.abc import Mapping
from typing import Any

from kwsnas.data.parcels import Shipment
from kwsnas.errors import JobError
from kwsnas.search import cards
from kwsnas.search.workers import editions
from kwsnas.search.workers.base import RunTrial
from kwsnas.search.workers.worker import Worker

# Enough to keep the network busy, and few enough for the smallest object store.
_PIECES_IN_FLIGHT = 3
_POLL_SECONDS = 0.05
_log = logging.getLogger(__name__)


class Node:
    def __init__(
        self, ray: Any, facts: Mapping[str, Any], most_workers: int | None, is_private: bool
    ) -> None:
        self._ray, self._is_private = ray, is_private
        self.id: str = facts["NodeID"]
        address = facts["NodeManagerAddress"]
        self.name = "this machine" if is_private else f"node {address} ({self.id[:6]})"
        cpus = int(facts["Resources"]["CPU"])
        self.seats = range(min(cpus, most_workers or cpus))
        """A worker's seat settles its share of a card."""
        self.unplaced: set[int] = set()
        """Seats whose workers Ray has yet to start."""
        self.failed_starts = 0
        self._shares: list[float] = []
        self._surveying, self._receiving = asyncio.Lock(), asyncio.Lock()
        self._here = ray.util.scheduling_strategies.NodeAffinitySchedulingStrategy(self.id, False)

    async def new_worker(self, seat: int, free_cards: int, run_trial: RunTrial) -> Any:
        async with self._surveying:
            if not self._shares:
                if not self._is_private:
                    await self._check_edition()
                self._shares = await self._share_out(free_cards)
        share = self._shares[seat]
        # Placed in any other order, unequal shares would leave gaps that none of them fits.
        while share and any(self._shares[other] > share for other in self.unplaced):
            await asyncio.sleep(_POLL_SECONDS)
        actor = self._ray.remote(num_cpus=1, num_gpus=share, scheduling_strategy=self._here)(Worker)
        return actor.remote(run_trial, share > 0)

    async def receive(self, shipment: Shipment, worker: Any) -> None:
        """The first worker puts the audio into the node's cache, where the others find it."""
        async with self._receiving:
            sent_bytes = 0
            for parcel in await worker.lacking.remote(shipment.parcels):
                in_flight = deque([worker.begin_parcel.remote(parcel)])
                for piece in shipment.pieces(parcel):
                    in_flight.append(worker.add_piece.remote(piece))
                    sent_bytes += sum(len(content) for _, content in piece)
                    if len(in_flight) == _PIECES_IN_FLIGHT:
                        await in_flight.popleft()
                await asyncio.gather(*in_flight)
                await worker.finish_parcel.remote()
            if sent_bytes:
                _log.info("Sent %.1f MB of audio to %s.", sent_bytes / 1e6, self.name)

    async def _check_edition(self) -> None:
        task = self._ray.remote(num_cpus=0, scheduling_strategy=self._here)(editions.question())
        if (found := await task.remote()) != editions.edition():
            raise JobError(
                f"The cluster's {self.name} has {found}, but this machine has "
                f"{editions.edition()}. Install the same kwsnas on every node."
            )

    async def _share_out(self, free_cards: int) -> list[float]:
        if not free_cards:
            return [0.0] * len(self.seats)
        options = {"num_cpus": 0, "num_gpus": free_cards, "scheduling_strategy": self._here}
        room = await self._ray.remote(max_calls=1, **options)(cards.free_bytes).remote()
        shares = cards.shares(len(self.seats), len(room), min(room, default=0))
        on_cards = sum(share > 0 for share in shares)
        _log.info("%d of %d workers on %s can use a GPU.", on_cards, len(shares), self.name)
        return shares
