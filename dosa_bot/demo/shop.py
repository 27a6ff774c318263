"""The demo's shop, and the incident in it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

from dosa_bot.demo.postgres import Postgres

DATABASE = "shop"
_SETTLING = "UPDATE orders SET status = 'settled' WHERE id BETWEEN 4100 AND 4300"
# The first holds a product while it waits for an order, so the last two wait behind it and not the batch.
_QUEUE = (
    (
        "checkout",
        "BEGIN; UPDATE products SET stock = stock - 1 WHERE id = 7; UPDATE orders SET total = 54000 WHERE id = 4211; COMMIT",
    ),
    ("shop-api", "UPDATE orders SET status = 'cancelled' WHERE id = 4150"),
    ("shop-api", "UPDATE products SET stock = stock - 2 WHERE id = 7"),
    ("shop-api", "UPDATE products SET stock = stock - 1 WHERE id = 7"),
)


def url_for(server: Postgres, user: str) -> str:
    return f"postgresql://{user}:{server.password}@127.0.0.1:{server.port}/{DATABASE}"


async def _connect(url: str, application: str = "") -> psycopg.AsyncConnection[Any]:
    return await psycopg.AsyncConnection.connect(url, autocommit=True, application_name=application)


async def load_shop(server: Postgres) -> None:
    async with await _connect(server.url()) as admin:
        await admin.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(DATABASE)))
        for user in ("shop", "dosa"):
            await admin.execute(
                sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}").format(sql.Identifier(user), server.password)
            )
    async with await _connect(server.url(DATABASE)) as admin:
        await admin.execute(await asyncio.to_thread(Path(__file__).with_name("shop.sql").read_bytes))
        await admin.execute("VACUUM ANALYZE")
    # Loading is no part of the workload. A session's counts arrive as it ends, so reset from the next one.
    async with await _connect(server.url(DATABASE)) as admin:
        await admin.execute("ANALYZE; SELECT pg_stat_statements_reset()")


class Clients:
    """The shop's applications. Closing the stack ends their sessions, the last first, and commits nothing."""

    def __init__(self, server: Postgres, stack: AsyncExitStack) -> None:
        self.server, self.stack = server, stack

    async def open(self, application: str, *statements: str) -> psycopg.AsyncConnection[Any]:
        session = await _connect(url_for(self.server, "shop"), application)
        self.stack.push_async_callback(session.close)
        for statement in statements:
            await session.execute(statement.encode())
        return session

    async def start(self, application: str, statements: str) -> int:
        """Leaves the statements running, and gives the session's id."""
        session = await self.open(application)
        self.stack.push_async_callback(_leave, session, asyncio.create_task(_run(session, statements)))
        return session.info.backend_pid

    async def queue(self, application: str, statements: str) -> int:
        """Returns once the statements wait for a lock."""
        pid = await self.start(application, statements)
        await until(self.server, f"EXISTS (SELECT FROM pg_locks WHERE pid = {pid} AND NOT granted)")
        return pid


async def as_admin(server: Postgres, *statements: str) -> list[tuple[Any, ...]]:
    """The rows of the last statement."""
    async with await _connect(server.url(DATABASE), "demo") as admin:
        for statement in statements:
            cursor = await admin.execute(statement.encode())
        return await cursor.fetchall() if cursor.description else []


async def until(server: Postgres, condition: str) -> None:
    async with asyncio.timeout(60):
        while await as_admin(server, f"SELECT {condition}") != [(True,)]:  # noqa: ASYNC110
            await asyncio.sleep(0.02)


@asynccontextmanager
async def lock_chain(server: Postgres, seconds: float) -> AsyncIterator[tuple[int, list[int]]]:
    """A settlement batch forgets to commit. Enters once the last of its queue has waited `seconds`,
    with the ids of the batch's session and of the waiting ones."""
    async with AsyncExitStack() as stack:
        clients = Clients(server, stack)
        batch = await clients.open("settlement-batch", "BEGIN", _SETTLING)
        waiters = [await clients.queue(application, statements) for application, statements in _QUEUE]
        await asyncio.sleep(seconds)
        yield batch.info.backend_pid, waiters


async def _run(connection: psycopg.AsyncConnection[Any], statements: str) -> None:
    for statement in statements.split(";"):
        await connection.execute(statement.encode())


async def _leave(connection: psycopg.AsyncConnection[Any], work: asyncio.Task[None]) -> None:
    work.cancel()
    await asyncio.gather(work, return_exceptions=True)
    await connection.close()
