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


@asynccontextmanager
async def lock_chain(server: Postgres, seconds: float) -> AsyncIterator[None]:
    """A settlement batch forgets to commit. Enters once the last of its queue has waited `seconds`."""
    async with AsyncExitStack() as stack:
        url = url_for(server, "shop")
        batch = await _connect(url, "settlement-batch")
        stack.push_async_callback(batch.close)
        await batch.execute("BEGIN")
        await batch.execute(_SETTLING)
        watcher = await stack.enter_async_context(await _connect(server.url(), "demo"))
        for application, statements in _QUEUE:
            waiter = await _connect(url, application)
            stack.push_async_callback(_leave, waiter, asyncio.create_task(_run(waiter, statements)))
            waits = "SELECT 1 FROM pg_locks WHERE pid = %s AND NOT granted"
            while not await (await watcher.execute(waits, [waiter.info.backend_pid])).fetchone():  # noqa: ASYNC110
                await asyncio.sleep(0.02)
        await watcher.close()
        await asyncio.sleep(seconds)
        yield


async def _run(connection: psycopg.AsyncConnection[Any], statements: str) -> None:
    for statement in statements.split(";"):
        await connection.execute(statement.encode())


async def _leave(connection: psycopg.AsyncConnection[Any], work: asyncio.Task[None]) -> None:
    work.cancel()
    await asyncio.gather(work, return_exceptions=True)
    await connection.close()
