"""At most three working connections a server, across its databases: opened late and closed when idle.

The drivers' pools serve one database each and keep connections warm, so neither can hold that limit.
A server that is being recorded has one more, which is kept, so that Dosa can see it when it is full.
"""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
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
_STALE_WITHIN_SECONDS = 0.5
# A slow server may have no room for a new kept connection, so a late answer on it is waited out.
_KEPT_PATIENCE_SECONDS = 30.0


@dataclass(slots=True)
class _Parked:
    database: str | None
    expiry: asyncio.TimerHandle


class _Kept:
    """The connection for watching. It is never cancelled: the server's own time limit ends its statements."""

    def __init__(self, connect: Callable[[], Awaitable[Connection]]) -> None:
        self.turn = asyncio.Lock()
        self._connect = connect
        self._connection: Connection | None = None
        self._work: asyncio.Task[None] | None = None

    @property
    def is_open(self) -> bool:
        return self._connection is not None

    async def run(self, statements: Sequence[Statement], seconds: float, outcomes: list[Outcome]) -> None:
        await self.turn.acquire()
        self._work = asyncio.create_task(self._run(statements, seconds, outcomes))
        self._work.add_done_callback(self._end_turn)
        await asyncio.shield(self._work)

    def _end_turn(self, work: asyncio.Task[None]) -> None:
        self.turn.release()
        if not work.cancelled():
            work.exception()  # Its caller may have stopped waiting.

    async def _run(self, statements: Sequence[Statement], seconds: float, outcomes: list[Outcome]) -> None:
        while True:
            was_open = self.is_open
            connection = self._connection = self._connection or await self._connect()
            try:
                if left := statements[len(outcomes) :]:
                    async with asyncio.timeout(_KEPT_PATIENCE_SECONDS):
                        await connection.run(left, seconds, outcomes.append)
            except failures.ConnectionLost:
                if not was_open:
                    raise
            finally:
                if not connection.is_idle:
                    await self.drop()
            if len(outcomes) == len(statements):
                return

    async def drop(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            await connection.close()

    async def close(self) -> None:
        if self._work and self._work.cancel():
            await asyncio.wait([self._work])
        await self.drop()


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
        self.kept = _Kept(partial(self._connect, address.database))
        self._parked: dict[Connection, _Parked] = {}
        self._working: set[Connection] = set()
        self._opening = 0
        self._is_closed = False
        self._given_back = asyncio.Event()
        self._chores: set[asyncio.Task[None]] = set()

    async def run(
        self,
        database: str | None,
        statements: Sequence[Statement],
        seconds: float,
        is_urgent: bool,
        is_watching: bool = False,
    ) -> list[Outcome]:
        outcomes: list[Outcome] = []
        failure: failures.DatabaseFailure = failures.Busy()
        clock = asyncio.get_running_loop().time
        deadline, may_retry, was_parked = clock() + seconds, True, False
        try:
            async with asyncio.timeout_at(deadline + _GRACE_SECONDS):
                while True:
                    if is_watching:
                        failure = failures.TimedOut(seconds=seconds)
                        await self.kept.run(statements, seconds, outcomes)
                        return outcomes
                    try:
                        async with self._lease(database, is_urgent) as (connection, was_parked):
                            sent_at = clock()
                            failure = failures.TimedOut(seconds=max(deadline - sent_at, _GRACE_SECONDS))
                            if statements:
                                await connection.run(statements[len(outcomes) :], seconds, outcomes.append)
                    except failures.ConnectionsFull:
                        # Only to find who fills the server: slow work would keep the recorder from looking.
                        is_watching = is_urgent and self.kept.is_open and database == self._address.database
                        if not is_watching:
                            raise
                        continue
                    except failures.ConnectionLost:
                        # One that died while parked, in a restart say, fails at once and is no reason to
                        # give up. A statement that somebody ended must stay ended.
                        if not (may_retry and was_parked and clock() - sent_at < _STALE_WITHIN_SECONDS):
                            raise
                        may_retry = False
                        self._close_parked()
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
            try:
                async with self._counted_as_opening():
                    return await self._connect(database), False
            except failures.ConnectionsFull:
                # On a full server, a connection that we already have is the only way in.
                if any(parked.database == database for parked in self._parked.values()):
                    continue
                if not self._working:
                    raise
            self._given_back.clear()
            await self._given_back.wait()

    async def _connect(self, database: str | None) -> Connection:
        opened: Connection = await self._driver.connect(self._address, database)
        self.release = opened.release
        return opened

    def _park(self, connection: Connection, database: str | None) -> None:
        expiry = asyncio.get_running_loop().call_later(
            0 if self._is_closed else IDLE_SECONDS, lambda: self._start(self._unpark(connection).close())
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
                async with self._room_to_cancel():
                    await connection.abort(self._spare)
            finally:
                self._working.remove(connection)
                self._given_back.set()

    @asynccontextmanager
    async def _room_to_cancel(self) -> AsyncIterator[None]:
        """MySQL cancels from a session of its own. That takes a free working place, or else the kept one."""
        if self._address.engine != "mysql":
            yield
        elif self.kept.is_open and not self._slots.locked():
            async with self._slots, self._counted_as_opening():
                yield
        else:
            async with self.kept.turn:
                await self.kept.drop()
                yield

    @asynccontextmanager
    async def _counted_as_opening(self) -> AsyncIterator[None]:
        self._opening += 1
        try:
            if len(self._parked) + len(self._working) + self._opening > MAX_CONNECTIONS:
                await self._unpark(next(iter(self._parked))).close()
            yield
        finally:
            self._opening -= 1

    def _start(self, chore: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)

    def _close_parked(self) -> None:
        for connection in list(self._parked):
            self._start(self._unpark(connection).close())

    async def close(self) -> None:
        self._is_closed = True
        await self.kept.close()
        self._close_parked()
        if self._chores:
            await asyncio.wait(self._chores)


@dataclass(frozen=True, slots=True)
class Database:
    """One database on one server. Making one connects to nothing."""

    server: Server
    engine: Engine
    name: str | None
    _pool: Pool
    is_watching: bool = False  # Its statements run on the kept connection.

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
        return await self._pool.run(self.name, statements, seconds, is_urgent, self.is_watching)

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

    @asynccontextmanager
    async def watch(self, nickname: str) -> AsyncIterator[Database]:
        """The server on its kept connection, which opens on first use and stays until the block ends."""
        database = self.database(nickname)
        try:
            yield replace(database, is_watching=True)
        finally:
            await database._pool.kept.close()

    async def close(self) -> None:
        await asyncio.gather(*(pool.close() for pool in self._pools.values()))
