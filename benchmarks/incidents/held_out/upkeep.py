"""Statistics, dead rows, wasted space and wraparound."""

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import POSTGRESQL, SHORT_AGES, incident
from benchmarks.incidents.views import MB


@incident(POSTGRESQL, "stale_statistics", "prices")
async def table_reloaded_and_never_analysed(scene):
    await scene.load(*acts.orders(scene), "CREATE TABLE prices (item int PRIMARY KEY, won int NOT NULL)")
    await scene.run(f"INSERT INTO prices SELECT n, n % 900 FROM {scene.numbers(50_000)}", application="etl")
    await scene.confirm(views.table_statistics("prices", "n_mod_since_analyze = 50000"))
    await scene.confirm("SELECT count(*) = 0 FROM pg_stats WHERE tablename = 'prices'")


@incident(
    POSTGRESQL,
    "cleanup_blocked",
    "analytics_b",
    thresholds=SHORT_AGES,
    replica=True,
    settings={"hot_standby_feedback": "on", "wal_receiver_status_interval": 1},
)
async def replica_feedback_holds_dead_rows(scene):
    await scene.load(*acts.orders(scene, 25_000))
    await acts.set_conninfo(scene, "application_name=analytics_b")
    scene.readers = {}
    report = await scene.connect("bi-export", on=scene.replica)
    await report.execute("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT count(*) FROM orders")
    await scene.confirm(
        "SELECT backend_xmin IS NOT NULL FROM pg_stat_replication WHERE application_name = 'analytics_b'"
    )
    await scene.run(*["UPDATE orders SET total = total + 1"] * 2)
    await scene.admin.execute("VACUUM ANALYZE orders")
    await scene.confirm(views.table_statistics("orders", "n_dead_tup >= 50000"))
    await scene.confirm(views.in_transaction(scene, report, 7), scene.replica_admin)


@incident(POSTGRESQL, "vacuum_behind", "outbox")
async def queue_table_is_mostly_dead_rows(scene):
    await scene.load(
        *acts.orders(scene),
        "CREATE TABLE outbox (id int PRIMARY KEY, topic text)",
        f"INSERT INTO outbox SELECT n, 'order.paid' FROM {scene.numbers(90_000)}",
    )
    await scene.run("DELETE FROM outbox WHERE id <= 75000")
    await scene.keep_doing("DELETE FROM outbox WHERE id = 75000 + {n}", pause=0.05)
    await scene.confirm(views.table_statistics("outbox", "n_dead_tup >= 75000 AND n_live_tup > 10000"))


@incident(POSTGRESQL, "bloat", "carts")
async def repeated_rewrites_left_the_table_swollen(scene):
    await scene.load(
        "CREATE TABLE carts (id int PRIMARY KEY, version int NOT NULL, items text NOT NULL)",
        f"INSERT INTO carts SELECT n, 0, repeat(md5(n::text), 12) FROM {scene.numbers(20_000)}",
        "BEGIN",
        *["UPDATE carts SET version = version + 1"] * 4,
        "COMMIT",
    )
    await scene.confirm(
        views.table_statistics(
            "carts", f"n_dead_tup = 0 AND n_live_tup = 20000 AND pg_relation_size(relid) > {36 * MB}"
        )
    )


@incident(
    POSTGRESQL,
    "wraparound_risk",
    "orders|{database}",
    settings={"autovacuum_multixact_freeze_max_age": 2_000_000_000},
)
async def multixacts_are_old_and_transactions_young(scene):
    await scene.load(*acts.orders(scene))
    segment, per_segment = 20_000, 65_536
    # The server reads the offset of its next multixact, so that file must be there.
    offsets = scene.instance.daemon.folder / f"data/pg_multixact/offsets/{segment:04X}"
    offsets.write_bytes(bytes(4 * per_segment))
    offsets.chmod(0o666)
    await acts.age_table(scene, "orders", "-m", f"{segment * per_segment},1")
    await scene.confirm(
        "SELECT mxid_age(relminmxid) > 1.3e9 AND age(relfrozenxid) < 1e6 FROM pg_class WHERE relname = 'orders'"
    )
