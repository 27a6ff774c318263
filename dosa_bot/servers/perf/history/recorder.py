"""Records each server whose lease this process holds."""

import asyncio
import logging
import secrets
import time
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, suppress

import anyio

from dosa_bot.inventory import Inventory
from dosa_bot.servers.perf.connections import Fleet
from dosa_bot.servers.perf.diagnosis.diagnose import Diagnostician
from dosa_bot.servers.perf.history.journal import Journal
from dosa_bot.servers.perf.history.watcher import Watcher
from dosa_bot.store.failover import REDIS_FAILURES
from dosa_bot.store.history import HistoryStore

log = logging.getLogger(__name__)

_DIAGNOSES_AT_ONCE = 4
_LEASE_INTERVALS = 3
_SHORTEST_LEASE_SECONDS = 5
_CANCEL_AGAIN_SECONDS = 2


def recorded_servers(inventory: Inventory) -> list[str]:
    return [name for name, server in inventory.servers.items() if server.url and server.record]


class Recorder:
    def __init__(
        self,
        fleet: Fleet,
        diagnostician: Diagnostician,
        store: HistoryStore,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self._fleet, self._diagnostician, self._store, self._clock = fleet, diagnostician, store, clock
        self._interval = fleet.inventory.history.interval
        self._servers = recorded_servers(fleet.inventory)
        self._replica = secrets.token_hex(8)
        self._diagnosing = asyncio.Semaphore(_DIAGNOSES_AT_ONCE)
        self.watches: dict[str, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        leasing = asyncio.create_task(self._keep_leases())
        try:
            yield
        finally:
            with anyio.CancelScope(shield=True):
                await _stop([leasing])  # First, or it could start a watch that nobody stops.
                await _stop(list(self.watches.values()))
                with suppress(*REDIS_FAILURES):  # Another replica can take over at once.
                    await self._store.release(self._servers, self._replica)

    @asynccontextmanager
    async def watcher(self, server: str) -> AsyncIterator[Watcher]:
        journal = Journal(server, self._store, self._interval, self._clock())
        async with (
            self._fleet.watch(server) as database,
            aclosing(
                Watcher(self._fleet, database, journal, self._diagnostician, self._diagnosing, self._clock)
            ) as watcher,
        ):
            yield watcher

    async def _keep_leases(self) -> None:
        seconds = max(self._interval * _LEASE_INTERVALS, _SHORTEST_LEASE_SECONDS)
        is_away = False
        while True:
            try:
                held = await self._store.claim(self._servers, self._replica, seconds)
            except REDIS_FAILURES as error:
                # No other replica can take a lease meanwhile, and if one does, a reader merges the two.
                if not is_away:
                    log.warning("Redis is away (%s); history is held in memory.", type(error).__name__)
                is_away = True
            else:
                is_away = False
                await _stop([self.watches.pop(name) for name in self.watches.keys() - held])
                new = sorted(held - self.watches.keys())
                for place, name in enumerate(new):
                    delay = (
                        self._interval * place / len(new)
                    )  # Spread out, so that no question waits for them
                    self.watches[name] = asyncio.create_task(self._watch(name, delay))
            await asyncio.sleep(self._interval)

    async def _watch(self, server: str, delay: float) -> None:
        await asyncio.sleep(delay)
        async with self.watcher(server) as watcher:
            while True:
                began = time.monotonic()
                try:
                    rest = await watcher.sample()
                except Exception:
                    log.exception("Recording %s failed", server)
                    rest = 60
                await asyncio.sleep(max(rest - (time.monotonic() - began), rest / 2))


async def _stop(tasks: list[asyncio.Task[None]]) -> None:
    """On Python 3.11 redis-py can swallow a cancellation, so one that has had no effect is repeated."""
    left = set(tasks)
    while left:
        for task in left:
            task.cancel()
        _, left = await asyncio.wait(left, timeout=_CANCEL_AGAIN_SECONDS)
    await asyncio.gather(*tasks, return_exceptions=True)
