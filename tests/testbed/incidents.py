"""Incidents that many tests share."""

from dataclasses import dataclass

from tests.testbed.databases import Session

CUSTOMER_VALUE = "kim@customer.example"  # Must never be seen outside the database


@dataclass
class LockChain:
    blocker: Session
    waiters: list[Session]


async def create_orders(database):
    await database.execute(
        "CREATE TABLE orders (id int PRIMARY KEY, email varchar(100), total int)",
        f"INSERT INTO orders VALUES (1, '{CUSTOMER_VALUE}', 100), (2, 'lee@customer.example', 200), (3, NULL, 300)",
    )


async def stage_lock_chain(database, waiters=2):
    """An idle transaction of `settlement-batch` holds a row of `orders`, and others queue for it."""
    await create_orders(database)
    blocker = await database.connect(application="settlement-batch")
    await blocker.execute("BEGIN", f"UPDATE orders SET total = 0, email = '{CUSTOMER_VALUE}' WHERE id = 1")
    chain = LockChain(blocker, [await database.connect() for _ in range(waiters)])
    for waiter in chain.waiters:
        await waiter.start_waiting("UPDATE orders SET total = total + 1 WHERE id = 1")
    return chain
