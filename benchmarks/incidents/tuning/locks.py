"""Lock chains, DDL queues, hot rows and deadlocks."""

import asyncio

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import BOTH, MYSQL, POSTGRESQL, SHORT_AGES, SHORT_MEMORY, incident, look_alike

DEBIT, CREDIT = (f"UPDATE orders SET total = total + 1 WHERE id = {row}" for row in (1, 2))


@incident(BOTH, "lock_chain", "{holder}", statements_extension=False)
async def idle_root_three_deep(scene):
    await scene.load(*acts.orders(scene))
    await acts.hold(scene, "BEGIN", DEBIT)
    middle = await scene.connect("refund-worker")
    await middle.execute("BEGIN", CREDIT)
    await middle.start_waiting(DEBIT)
    await acts.queue(scene, CREDIT, CREDIT, CREDIT)


@incident(POSTGRESQL, "lock_chain", "payment_7731")
async def prepared_transaction_holds_a_row(scene):
    await scene.load(*acts.orders(scene))
    await scene.run("BEGIN", DEBIT, "PREPARE TRANSACTION 'payment_7731'")
    await acts.queue(scene, DEBIT, DEBIT)


@incident(MYSQL, "lock_chain", "{holder}")
async def gap_lock_stops_inserts(scene):
    await scene.load(*acts.orders(scene))
    await acts.hold(scene, "BEGIN", "SELECT * FROM orders WHERE id > 5000 FOR UPDATE")
    await acts.queue(scene, *(f"INSERT INTO orders VALUES ({n}, 1, 'new', 10, NULL)" for n in (1001, 1002)))


@incident(BOTH, "ddl_lock_queue", "{holder}", thresholds=SHORT_AGES)
async def alter_waits_for_a_forgotten_select(scene):
    await scene.load(*acts.orders(scene))
    holder = await acts.hold(scene, "BEGIN", "SELECT count(*) FROM orders", application="dbeaver")
    reads = [f"SELECT total FROM orders WHERE id = {n}" for n in range(6)]
    await acts.queue(scene, "ALTER TABLE orders ADD COLUMN memo varchar(100)", *reads)
    await scene.confirm(views.in_transaction(scene, holder, 7))


@incident(BOTH, "hot_row", "coupons")
async def everyone_takes_the_same_coupon(scene):
    await scene.load(
        "CREATE TABLE coupons (id int PRIMARY KEY, remaining int NOT NULL)",
        "INSERT INTO coupons VALUES (1, 100000), (2, 50)",
    )

    async def take(session, _):
        await session.execute("BEGIN", "UPDATE coupons SET remaining = remaining - 1 WHERE id = 1")
        await asyncio.sleep(0.04)
        await session.execute("COMMIT")

    await scene.keep_doing(take, sessions=16)
    await scene.until("SELECT remaining < 99970 FROM coupons WHERE id = 1")
    await scene.confirm(f"SELECT {views.lock_waiters(scene)} >= 8")


@incident(
    POSTGRESQL, "deadlock", "{database}", thresholds=SHORT_MEMORY, settings={"deadlock_timeout": "200ms"}
)
async def transfers_keep_deadlocking(scene):
    await scene.load(*acts.orders(scene))

    def transfer(source, target):
        statements = [f"UPDATE orders SET total = total + 1 WHERE id = {row}" for row in (source, target)]
        return lambda session, _: acts.transact(session, *statements)

    for rows in ((1, 2), (2, 1), (3, 4), (4, 3), (5, 6), (6, 5)):
        await scene.keep_doing(transfer(*rows))
    await scene.confirm(f"SELECT {views.deadlocks(scene)} >= 5")


@incident(MYSQL, "deadlock", "orders", thresholds=SHORT_MEMORY)
async def two_updates_just_deadlocked(scene):
    await scene.load(*acts.orders(scene))
    await acts.deadlock(scene, DEBIT, CREDIT)
    await scene.confirm(f"SELECT {views.deadlocks(scene)} >= 1")


@look_alike(BOTH, thresholds=SHORT_MEMORY)
async def deadlock_long_ago(scene):
    await scene.load(*acts.orders(scene))
    await acts.deadlock(scene, DEBIT, CREDIT)
    await asyncio.sleep(SHORT_MEMORY["recent_seconds"] + 2)
    await scene.confirm(f"SELECT {views.deadlocks(scene)} >= 1 AND {views.lock_waiters(scene)} = 0")


@look_alike(BOTH)
async def slow_update_blocks_nobody(scene):
    await scene.load(*acts.orders(scene))
    batch = await scene.connect("settlement-batch")
    batch.start(f"UPDATE orders SET total = total + 1 + {acts.sleep(scene, 0.1)} WHERE id <= 400")
    await scene.keep_doing("UPDATE orders SET state = 'sent' WHERE id = 600 + {n} % 300", pause=0.1)
    await scene.confirm(views.running(scene, batch, 4))


@look_alike(POSTGRESQL)
async def slow_alter_blocks_nobody(scene):
    await scene.load(*acts.orders(scene, 400))
    migration = await scene.connect("flyway")
    migration.start(f"ALTER TABLE orders ALTER total TYPE bigint USING total + {acts.sleep(scene, 0.1)}")
    await scene.confirm(views.running(scene, migration, 4))
