"""Lock chains, DDL queues, hot rows and deadlocks."""

import asyncio

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import BOTH, MYSQL, POSTGRESQL, SHORT_MEMORY, incident, look_alike

SHIP = "UPDATE orders SET state = 'sent' WHERE id = 1"


@incident(POSTGRESQL, "lock_chain", "{holder}")
async def advisory_lock_left_on_a_pooled_connection(scene):
    await scene.load(*acts.orders(scene))
    await acts.hold(scene, "SELECT pg_advisory_lock(4242)", "SELECT 1", application="scheduler")
    await acts.queue(scene, *["SELECT pg_advisory_xact_lock(4242)"] * 3)


@incident(MYSQL, "lock_chain", "{backup}")
async def backup_holds_the_global_read_lock(scene):
    await scene.load(*acts.orders(scene))
    async with scene.instance.session() as admin:
        await admin.execute("GRANT RELOAD ON *.* TO app")
    backup = await scene.connect("mysqldump")
    scene.names["backup"] = backup.id
    await backup.execute("FLUSH TABLES WITH READ LOCK")
    await acts.queue(
        scene, SHIP, "INSERT INTO orders VALUES (1001, 1, 'new', 10, NULL)", "DELETE FROM orders WHERE id = 9"
    )


@incident(MYSQL, "lock_chain", "{holder}", settings={"max_connections": 40})
async def pile_up_behind_a_busy_batch_fills_the_server(scene):
    await scene.load(*acts.orders(scene))
    batch = await acts.hold(scene, "BEGIN", "UPDATE orders SET total = 0 WHERE id <= 50")
    batch.start("SELECT sleep(0.1) FROM orders WHERE id <= 450")
    waiters = [await scene.connect() for _ in range(33)]
    for n, waiter in enumerate(waiters):
        waiter.start(f"UPDATE orders SET state = 'sent' WHERE id = {1 + n % 4}")
    await scene.confirm(views.waiting(scene, waiters[-1]))
    await scene.confirm(f"SELECT {views.connections(scene)} >= 35")


@incident(POSTGRESQL, "ddl_lock_queue", "{holder}", statements_extension=False)
async def create_index_waits_for_an_open_write(scene):
    await scene.load(*acts.orders(scene))
    await acts.hold(scene, "BEGIN", "INSERT INTO orders VALUES (1001, 1, 'new', 10, NULL)")
    writes = [f"UPDATE orders SET state = 'sent' WHERE id = {n}" for n in (1, 2, 3)]
    await acts.queue(scene, "/* V42__index.sql */ create index ix_state on orders (state)", *writes)


@incident(MYSQL, "ddl_lock_queue", "{holder}")
async def table_swap_waits_for_a_running_report(scene):
    await scene.load(*acts.orders(scene), "CREATE TABLE orders_new LIKE orders")
    report = await acts.hold(scene, application="redash")
    report.start("SELECT sum(total + sleep(0.1)) FROM orders WHERE id <= 450")
    await scene.until(views.running(scene, report, 1))
    await acts.queue(
        scene,
        "RENAME TABLE orders TO orders_old, orders_new TO orders",
        "SELECT state FROM orders WHERE id = 3",
        SHIP,
    )


@incident(POSTGRESQL, "hot_row", "재고")
async def flash_sale_locks_one_stock_row(scene):
    await scene.load(
        *acts.orders(scene),
        "CREATE TABLE 재고 (item int PRIMARY KEY, quantity int NOT NULL)",
        f"INSERT INTO 재고 SELECT n, 9000 FROM {scene.numbers(200)}",
    )

    async def buy(session, n):
        await session.execute("BEGIN", "SELECT quantity FROM 재고 WHERE item = 77 FOR UPDATE")
        await asyncio.sleep(0.15)
        await session.execute(
            f"INSERT INTO orders VALUES (1000 + {n}, 1, 'new', 10, NULL)",
            "UPDATE 재고 SET quantity = quantity - 1 WHERE item = 77",
            "COMMIT",
        )

    await scene.keep_doing(buy, sessions=30)
    await scene.until("SELECT quantity < 8970 FROM 재고 WHERE item = 77")
    await scene.confirm(f"SELECT {views.lock_waiters(scene)} >= 15")


@incident(MYSQL, "deadlock", "cart_items", thresholds=SHORT_MEMORY)
async def delete_then_insert_into_one_gap(scene):
    await scene.load(
        *acts.orders(scene),
        "CREATE TABLE cart_items (cart_id int, item int, PRIMARY KEY (cart_id, item))",
        "INSERT INTO cart_items VALUES (1, 1), (100, 1)",
    )
    sessions = {cart: await scene.connect() for cart in (40, 41)}
    await asyncio.gather(
        *(
            acts.transact(
                session,
                f"DELETE FROM cart_items WHERE cart_id = {cart}",
                f"INSERT INTO cart_items VALUES ({cart}, 7)",
            )
            for cart, session in sessions.items()
        )
    )
    await scene.confirm(f"SELECT {views.deadlocks(scene)} = 1")


@look_alike(BOTH)
async def three_workers_take_turns_on_a_row(scene):
    await scene.load(*acts.orders(scene))

    async def add(session, _):
        await session.execute("BEGIN", "UPDATE orders SET total = total + 1 WHERE id = 1")
        await asyncio.sleep(0.05)
        await session.execute("COMMIT")

    await scene.keep_doing(add, sessions=3, pause=0.02)
    await scene.until(f"SELECT {views.lock_waiters(scene)} > 0")
    await scene.confirm(f"SELECT total > 70 AND {views.lock_waiters(scene)} <= 2 FROM orders WHERE id = 1")
