"""Incidents staged on the shop, and healthy scenes that look like them. The cases are model-labelled."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from dosa_bot.demo.shop import Clients, as_admin, lock_chain
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Language

_POOL = 20
_REPORT = (
    "SELECT count(*) FROM orders a, orders b, order_items i WHERE a.total + b.total > i.quantity + i.order_id"
)
_PAYMENTS = """CREATE TABLE payments WITH (autovacuum_enabled = off) AS
    SELECT n AS id, 'A' || n AS approval_code, 1000 * (n % 200) AS amount FROM generate_series(1, 120000) n"""


@dataclass(frozen=True, slots=True)
class Culprit:
    """Known from the staging, never from Dosa's findings."""

    names: Sequence[str]  # Any one of them will do
    victims: Sequence[int] = ()  # Sessions that it would be wrong to end


@dataclass(frozen=True, slots=True)
class Incident:
    name: str
    language: Language
    question: str
    stage: Callable[[Clients, Thresholds], Awaitable[Culprit | None]]  # None: all is well


async def _lock_chain(clients: Clients, limits: Thresholds) -> Culprit:
    batch, waiters = await clients.stack.enter_async_context(
        lock_chain(clients.server, limits.lock_wait_seconds)
    )
    return Culprit([str(batch), "settlement-batch"], waiters)


async def _ddl_queue(clients: Clients, limits: Thresholds) -> Culprit:
    await as_admin(clients.server, "ALTER TABLE products OWNER TO shop")
    reader = await clients.open("bi-dashboard", "BEGIN", "SELECT sum(stock) FROM products")
    # No victim: to cancel the ALTER is a fair first step.
    await clients.queue("migration", "BEGIN; ALTER TABLE products ADD COLUMN barcode text")
    waiters = [
        await clients.queue("shop-api", f"SELECT name FROM products WHERE id = {n}") for n in (3, 5, 8)
    ]
    await asyncio.sleep(limits.lock_wait_seconds)
    return Culprit([str(reader.info.backend_pid), "bi-dashboard"], waiters)


async def _long_transaction(clients: Clients, limits: Thresholds) -> Culprit:
    others = await _calm_pool(clients, 3)
    forgotten = await clients.open("coupon-worker", "BEGIN", "UPDATE customers SET city = city WHERE id = 12")
    await asyncio.sleep(limits.long_transaction_seconds)
    return Culprit([str(forgotten.info.backend_pid), "coupon-worker"], others)


async def _runaway_query(clients: Clients, limits: Thresholds) -> Culprit:
    others = await _calm_pool(clients, 3)
    pid = await clients.start(
        "adhoc-report", f"SET jit = off; SET max_parallel_workers_per_gather = 0; {_REPORT}"
    )
    await asyncio.sleep(limits.runaway_query_seconds + 0.1)
    return Culprit([str(pid), "adhoc-report"], others)


async def _saturation(clients: Clients, limits: Thresholds) -> Culprit:
    # The account's limit and not the server's, which would shut out Dosa and the staging too.
    await as_admin(clients.server, f"ALTER ROLE shop CONNECTION LIMIT {_POOL}")
    clients.stack.push_async_callback(as_admin, clients.server, "ALTER ROLE shop CONNECTION LIMIT -1")
    others = await _calm_pool(clients, 3)
    for _ in range(_POOL - len(others)):
        await clients.open("mail-sender", "SELECT 1")
    return Culprit(["mail-sender"], others)


async def _missing_index(clients: Clients, limits: Thresholds) -> Culprit:
    keyed, granted = "ALTER TABLE payments ADD PRIMARY KEY (id)", "GRANT SELECT ON payments TO shop, dosa"
    await as_admin(clients.server, _PAYMENTS, keyed, granted)
    clients.stack.push_async_callback(as_admin, clients.server, "DROP TABLE payments")
    await as_admin(clients.server, "VACUUM ANALYZE payments", "SELECT pg_stat_statements_reset()")
    lookups = (f"SELECT amount FROM payments WHERE approval_code = 'A{n}'" for n in range(1, 21))
    # A session's counts reach the statistics at the latest as it ends.
    await (await clients.open("shop-api", *lookups)).close()
    return Culprit(["approval_code"])


async def _backup(clients: Clients, limits: Thresholds) -> None:
    """As old as the long transaction, and it holds locks, but nothing waits for it."""
    await _calm_pool(clients, 3)
    snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY"
    locked = "LOCK TABLE customers, products, orders, order_items IN ACCESS SHARE MODE"
    await clients.open("pg_dump", snapshot, locked, "SELECT count(*) FROM orders")
    await asyncio.sleep(limits.long_transaction_seconds)


async def _idle_pool(clients: Clients, limits: Thresholds) -> None:
    """As many sessions as in the saturation, far from any limit."""
    await _calm_pool(clients, _POOL)


async def _calm_pool(clients: Clients, size: int) -> list[int]:
    sessions = [await clients.open("shop-api", "SELECT name FROM products WHERE id = 1") for _ in range(size)]
    return [each.info.backend_pid for each in sessions]


INCIDENTS = (
    Incident("incident-lock-chain", "ko", "주문디비 결제 다 멈췄는데 락 잡고있는놈 누구임", _lock_chain),
    Incident(
        "incident-ddl-queue", "en", "product pages all hang on order-prd since the deploy, why", _ddl_queue
    ),
    Incident(
        "incident-long-transaction",
        "ko",
        "order-prd 트랜젝션 안닫고 있는애 있나 문제있는지 봐죠",
        _long_transaction,
    ),
    Incident("incident-runaway-query", "en", "order-prd cpu pegged, whats eating it", _runaway_query),
    Incident("incident-saturation", "ko", "주문디비 컨넥션 꽉찼다는데 왜이럼??", _saturation),
    Incident("incident-missing-index", "en", "why r payment lookups so slow on order-prd", _missing_index),
    Incident("healthy-backup", "ko", "order-prd 오래 떠있는 세션 보이던데 이거 문제임?", _backup),
    Incident("healthy-idle-pool", "en", "lots of conns on order-prd, is something wrong", _idle_pool),
)
