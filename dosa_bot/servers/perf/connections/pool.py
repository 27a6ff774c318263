"""At most three working connections a server, across its databases: opened late and closed when idle.

The drivers' pools serve one database each and keep connections warm, so neither can hold that limit.
"""

import asyncio
from collections.abc import AsyncIterator, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from dosa_bot.inventory import Address, Engine, Inventory, Server
from dosa_bot.servers.perf import failures
from dosa_bot.servers.perf.connections.statements import (
    STATEMENT_SECONDS,
    Connection,
    Outcome,
    Release,
    Rows,
    Statement,
)

MAX_CONNECTIONS = 3
IDLE_SECONDS = 60.0
# The server's own time-out should come first, since it leaves the connection usable.
_GRACE_SECONDS = 0.2


@dataclass(slots=True)
class _Parked:
    database: str | None
    expiry: asyncio.TimerHandle


class Pool:
    def __init__(self, address: Address) -> None:
        self.release: Release | None = None
        self._address = address
        # Only an engine in the inventory has its driver imported.
        self._driver = import_module(f"{__package__}.{address.engine}")
        self._slots = asyncio.Semaphore(MAX_CONNECTIONS)
        # Slow work never takes the last slot: that one is for finding the blocker.
        self._slow_slots = asyncio.Semaphore(MAX_CONNECTIONS - 1)
        self._spare = asyncio.Lock()  # The one more connection that cancelling may take
        self._parked: dict[Connection, _Parked] = {}
        self._working: set[Connection] = set()
        self._opening = 0
        self._given_back = asyncio.Event()
        self._chores: set[asyncio.Task[None]] = set()

    async def run(
        self, database: str | None, statements: Sequence[Statement], seconds: float, is_urgent: bool
    ) -> list[Outcome]:
        outcomes: list[Outcome] = []
        failure: failures.DatabaseFailure = failures.Busy()
        losses = 0
        try:
            async with asyncio.timeout(seconds + _GRACE_SECONDS):
                while True:
                    try:
                        async with self._lease(database, is_urgent) as (connection, was_parked):
                            failure = failures.TimedOut(seconds=seconds)
                            if statements:
                                await connection.run(statements[len(outcomes) :], seconds, outcomes.append)
                    except failures.ConnectionLost:
                        # One that died while parked, in a restart say, is no reason to fail.
                        losses += 1
                        if not was_parked or losses > MAX_CONNECTIONS:
                            raise
                    if len(outcomes) == len(statements):
                        return outcomes
        except TimeoutError:
            pass
        except failures.DatabaseFailure as raised:
            failure = raised
        if not outcomes:
            raise failure
        return outcomes + [failure] * (len(statements) - len(outcomes))

    @asynccontextmanager
    async def _lease(self, database: str | None, is_urgent: bool) -> AsyncIterator[tuple[Connection, bool]]:
        async with AsyncExitStack() as slots:
            if not is_urgent:
                await slots.enter_async_context(self._slow_slots)
            await slots.enter_async_context(self._slots)
            connection, was_parked = await self._take(database)
            self._working.add(connection)
            try:
                yield connection, was_parked
            finally:
                if connection.is_idle:
                    self._park(connection, database)
                else:
                    # In a task of its own: a cancelled caller could not await it, and a late one should not.
                    self._start(self._abort(connection, slots.pop_all()))

    async def _take(self, database: str | None) -> tuple[Connection, bool]:
        while True:
            for connection, parked in reversed(self._parked.items()):
                if parked.database == database:
                    return self._unpark(connection), True
            self._opening += 1
            try:
                if len(self._parked) + len(self._working) + self._opening > MAX_CONNECTIONS:
                    await self._unpark(next(iter(self._parked))).close()
                opened: Connection = await self._driver.connect(self._address, database)
            except failures.ConnectionsFull:
                # On a full server, a connection that we already have is the only way in.
                if any(parked.database == database for parked in self._parked.values()):
                    continue
                if not self._working:
                    raise
            else:
                self.release = opened.release
                return opened, False
            finally:
                self._opening -= 1
            self._given_back.clear()
            await self._given_back.wait()

    def _park(self, connection: Connection, database: str | None) -> None:
        expiry = asyncio.get_running_loop().call_later(
            IDLE_SECONDS, lambda: self._start(self._unpark(connection).close())
        )
        self._parked[connection] = _Parked(database, expiry)
        self._working.remove(connection)
        self._given_back.set()

    def _unpark(self, connection: Connection) -> Connection:
        self._parked.pop(connection).expiry.cancel()
        return connection

    async def _abort(self, connection: Connection, slots: AsyncExitStack) -> None:
        async with slots:
            try:
                await connection.abort(self._spare)
            finally:
                self._working.remove(connection)
                self._given_back.set()

    def _start(self, chore: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    async def close(self) -> None:
        for connection in list(self._parked):
            self._start(self._unpark(connection).close())
        if self._chores:
            await asyncio.wait(self._chores)


@dataclass(frozen=True, slots=True)
class Database:
    """One database on one server. Making one connects to nothing."""

    server: Server
    engine: Engine
    name: str | None
    _pool: Pool

    async def release(self) -> Release:
        if self._pool.release is None:
            await self.run([], is_urgent=True)
        assert self._pool.release is not None
        return self._pool.release

    async def run(
        self, statements: Sequence[Statement], *, seconds: float = STATEMENT_SECONDS, is_urgent: bool = False
    ) -> list[Outcome]:
        """One outcome a statement, all within `seconds`. One that fails does not stop the rest.

        Raises `DatabaseFailure` when none could be run. Nothing here checks the SQL: a user's goes through
        the guard first.
        """
        return await self._pool.run(self.name, statements, seconds, is_urgent)

    async def fetch(self, statement: Statement | str) -> Rows:
        [outcome] = await self.run([Statement(statement) if isinstance(statement, str) else statement])
        if isinstance(outcome, failures.DatabaseFailure):
            raise outcome
        return outcome


class Fleet:
    def __init__(self, inventory: Inventory) -> None:
        self.inventory = inventory
        self._pools = {name: Pool(server.url) for name, server in inventory.servers.items() if server.url}

    def database(self, nickname: str, name: str | None = None) -> Database:
        """`name` defaults to the database in the server's URL."""
        server = self.inventory.server(nickname)
        if server.url is None:
            raise failures.NoAddress
        return Database(server, server.url.engine, name or server.url.database, self._pools[server.name])

    async def close(self) -> None:
        await asyncio.gather(*(pool.close() for pool in self._pools.values()))
