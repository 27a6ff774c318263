"""Old transactions, old statements and too many connections."""

from contextlib import suppress

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import BOTH, MYSQL, POSTGRESQL, SHORT_AGES, incident, look_alike
from tests.testbed.databases import DRIVER_ERRORS

SMALL_LIMIT = {"max_connections": 50}


async def open_pools(scene, sizes):
    sessions = [await scene.connect(name) for name, size in sizes.items() for _ in range(size)]
    for session in sessions:
        await session.execute("BEGIN", "SELECT total FROM orders WHERE id = 1", "COMMIT")
    return sessions


@incident(BOTH, "long_transaction", "{holder}", thresholds=SHORT_AGES)
async def update_never_committed(scene):
    await scene.load(*acts.orders(scene))
    await open_pools(scene, {"shop-api": 4})
    holder = await acts.hold(
        scene, "BEGIN", "UPDATE orders SET state = 'void' WHERE id = 7", application="datagrip"
    )
    await scene.confirm(views.in_transaction(scene, holder, 7))


@incident(BOTH, "runaway_query", "{report}", thresholds=SHORT_AGES)
async def join_without_a_condition(scene):
    await scene.load(*acts.orders(scene, 3000))
    report = await scene.connect("metabase")
    scene.names["report"] = report.id
    await report.execute(scene.pick("SET statement_timeout = '45s'", "SET max_execution_time = 45000"))
    report.start("SELECT sum(a.total + b.total + c.total) FROM orders a, orders b, orders c")
    await scene.confirm(views.running(scene, report, 6))


@incident(BOTH, "connection_saturation", "cart-service", settings=SMALL_LIMIT, statements_extension=False)
async def one_client_leaks_connections(scene):
    await scene.load(*acts.orders(scene))
    await open_pools(scene, {"shop-api": 8, "cart-service": 31, "mailer": 3})
    await scene.confirm(f"SELECT {views.connections(scene)} >= 43")


@incident(BOTH, "connection_saturation", settings={"max_connections": 25})
async def full_server_refuses_the_monitor(scene):
    await scene.load(*acts.orders(scene))
    with suppress(*DRIVER_ERRORS):
        for _ in range(30):
            await scene.connect()
    await scene.confirm(f"SELECT {views.connections(scene)} >= {scene.pick(22, 25)}")


@look_alike(BOTH, thresholds=SHORT_AGES, settings=SMALL_LIMIT)
async def idle_pool_within_the_limit(scene):
    await scene.load(*acts.orders(scene))
    sessions = await open_pools(scene, {"shop-api": 26, "mailer": 4})
    await scene.confirm(views.idle(scene, sessions[-1], 7))
    await scene.confirm(f"SELECT {views.connections(scene)} BETWEEN 30 AND 38")


@look_alike(POSTGRESQL, thresholds=SHORT_AGES, replica=True, statements_extension=False)
async def old_listener_and_wal_sender(scene):
    await scene.load(*acts.orders(scene))
    listener = await acts.hold(scene, "LISTEN order_paid", application="notifier")
    await scene.confirm(views.idle(scene, listener, 7))
    await scene.confirm(
        "SELECT 1 FROM pg_stat_activity WHERE backend_type = 'walsender' AND state = 'active'"
    )


@look_alike(MYSQL, thresholds=SHORT_AGES, replica=True)
async def old_event_scheduler_and_binlog_dump(scene):
    await scene.load(*acts.orders(scene))
    await scene.confirm(
        "SELECT count(*) = 2 FROM performance_schema.processlist WHERE command IN ('Daemon', 'Binlog Dump') AND time >= 7"
    )
