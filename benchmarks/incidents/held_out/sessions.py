"""Old transactions, old statements and too many connections."""

import asyncio

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import MYSQL, POSTGRESQL, SHORT_AGES, Cause, incident, look_alike

REFUND = "UPDATE orders SET state = 'refunded' WHERE id = 12"


@incident(POSTGRESQL, "long_transaction", "refund_0912", thresholds=SHORT_AGES)
async def coordinator_died_after_prepare(scene):
    await scene.load(*acts.orders(scene))
    await scene.run("BEGIN", REFUND, "PREPARE TRANSACTION 'refund_0912'")
    await scene.confirm("SELECT prepared < now() - interval '7 s' FROM pg_prepared_xacts")


@incident(
    MYSQL, "long_transaction", "{holder}", thresholds=SHORT_AGES, settings={"default_time_zone": "-09:00"}
)
async def autocommit_off_in_another_time_zone(scene):
    await scene.load(*acts.orders(scene))
    holder = await acts.hold(
        scene,
        "SET autocommit = 0",
        REFUND,
        "SELECT state FROM orders WHERE id = 12",
        application="admin-console",
    )
    await scene.keep_doing("UPDATE orders SET total = 5 WHERE id = 100 + {n}", pause=0.1)
    await scene.confirm(views.in_transaction(scene, holder, 7))


@incident(POSTGRESQL, "runaway_query", "{holder}", thresholds=SHORT_AGES)
async def report_runs_on_with_parallel_workers(scene):
    await scene.load(
        *acts.orders(scene, 60_000),
        "ALTER TABLE orders SET (parallel_workers = 2)",
        f"CREATE FUNCTION score(total int) RETURNS int PARALLEL SAFE COST 10000 LANGUAGE plpgsql AS 'BEGIN RETURN total + {acts.sleep(scene, 0.01)}; END'",
    )
    report = await acts.hold(scene, "SET statement_timeout = '45s'", application="superset")
    report.start("SELECT sum(score(total)) FROM orders")
    await scene.confirm(views.running(scene, report, 7))
    await scene.confirm(f"SELECT count(*) = 2 FROM pg_stat_activity WHERE leader_pid = {report.id}")


@incident(POSTGRESQL, "connection_saturation", "app")
async def nameless_client_reaches_its_role_limit(scene):
    await scene.load(*acts.orders(scene))
    await scene.admin.execute("ALTER ROLE app CONNECTION LIMIT 30")
    for _ in range(29):
        await scene.connect(application="")
    await scene.confirm(
        "SELECT count(*) >= 0.95 * max(rolconnlimit) FROM pg_stat_activity JOIN pg_roles ON rolname = usename WHERE usename = 'app'"
    )


@incident(MYSQL, "connection_saturation", "search-indexer", also=Cause("no_primary_key", "import_rows"))
async def scaled_out_workers_and_a_keyless_table(scene):
    await scene.load(
        *acts.orders(scene),
        "CREATE TABLE import_rows (line int, body varchar(32), KEY by_line (line))",
        f"INSERT INTO import_rows SELECT n, md5(n) FROM {scene.numbers(25_000)}",
    )
    for application, size in {"shop-api": 45, "search-indexer": 60, "mailer": 30}.items():
        for _ in range(size):
            await scene.connect(application)
    await scene.confirm(f"SELECT {views.connections(scene)} >= 0.88 * @@max_connections")
    await scene.confirm(views.has_no_key("import_rows"))


@look_alike(MYSQL, thresholds=SHORT_AGES, settings={"default_time_zone": "+09:00"})
async def short_transactions_in_another_time_zone(scene):
    await scene.load(*acts.orders(scene))

    async def pay(session, n):
        await session.execute("BEGIN", f"UPDATE orders SET state = 'sent' WHERE id = {n}")
        await asyncio.sleep(0.4)
        await session.execute("COMMIT")

    await scene.keep_doing(pay, sessions=4)
    await scene.until("SELECT count(*) > 10 FROM orders WHERE state = 'sent'")
    await scene.confirm(
        "SELECT coalesce(max(timer_wait), 0) < 3e12 FROM performance_schema.events_transactions_current WHERE state = 'ACTIVE'"
    )


@look_alike(POSTGRESQL, thresholds=SHORT_AGES)
async def autovacuum_takes_its_time(scene):
    await scene.load(
        *acts.orders(scene, 100_000),
        "ALTER TABLE orders SET (autovacuum_vacuum_cost_delay = 100, autovacuum_vacuum_cost_limit = 1, autovacuum_vacuum_scale_factor = 0.01)",
    )
    await scene.run("UPDATE orders SET state = 'sent' WHERE id % 25 = 0")
    # The setting is given on the command line, which only a restart can change.
    async with scene.stopped():
        scene.instance.daemon.settings["autovacuum_naptime"] = "1s"
    await scene.confirm(
        "SELECT 1 FROM pg_stat_activity WHERE backend_type = 'autovacuum worker' AND xact_start < now() - interval '7 s'"
    )
