"""Statistics, dead rows, wasted space and wraparound."""

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import BOTH, MYSQL, POSTGRESQL, SHORT_AGES, incident, look_alike
from benchmarks.incidents.views import MB

SEGMENT = 1 << 20  # Transactions in one file of pg_xact: a jump to a file's start needs no file


def messages(scene, rows):
    return (
        "CREATE TABLE messages (id int PRIMARY KEY, body varchar(1000) NOT NULL)",
        f"INSERT INTO messages SELECT n, repeat(md5(concat(n)), 30) FROM {scene.numbers(rows)}",
    )


@incident(BOTH, "stale_statistics", "orders")
async def table_tripled_since_its_analyze(scene):
    await scene.load(
        *acts.orders(scene, 20_000), *scene.pick([], ["ALTER TABLE orders STATS_AUTO_RECALC = 0"])
    )
    await scene.run(f"INSERT INTO orders SELECT n, n, 'new', 0, NULL FROM {scene.numbers(65_000, 20_001)}")
    await scene.confirm(
        scene.pick(
            views.table_statistics("orders", "n_mod_since_analyze = 45000"),
            "SELECT n_rows < 25000 FROM mysql.innodb_table_stats WHERE table_name = 'orders'",
        )
    )


@incident(BOTH, "cleanup_blocked", "{holder}", thresholds=SHORT_AGES)
async def old_snapshot_holds_dead_rows(scene):
    await scene.load(*acts.orders(scene, 30_000))
    begin = scene.pick("BEGIN ISOLATION LEVEL REPEATABLE READ", "START TRANSACTION WITH CONSISTENT SNAPSHOT")
    holder = await acts.hold(scene, begin, "SELECT total FROM orders WHERE id = 1", application="bi-export")
    if scene.engine == "postgresql":
        await scene.run(*["UPDATE orders SET total = total + 1"] * 2)
        await scene.admin.execute("VACUUM ANALYZE orders")
        await scene.confirm(views.table_statistics("orders", "n_dead_tup >= 60000"))
    else:
        await acts.commit_many(scene, "UPDATE orders SET total = total + 1 WHERE id = n + 1", 13_000)
        await scene.confirm(f"SELECT {views.innodb_metric('trx_rseg_history_len')} >= 13000")
    await scene.confirm(views.in_transaction(scene, holder, 7))


@incident(POSTGRESQL, "vacuum_behind", "orders", statements_extension=False)
async def dead_rows_with_no_holder(scene):
    await scene.load(*acts.orders(scene, 40_000))
    await scene.run("UPDATE orders SET state = 'sent'")
    await scene.admin.execute("ANALYZE orders")
    await scene.confirm(views.table_statistics("orders", "n_dead_tup >= 35000 AND n_mod_since_analyze = 0"))


@incident(POSTGRESQL, "bloat", "messages")
async def purge_left_the_pages_nearly_empty(scene):
    await scene.load(*messages(scene, 40_000), "DELETE FROM messages WHERE id % 3 <> 0")
    await scene.confirm(
        views.table_statistics(
            "messages", f"n_dead_tup = 0 AND n_live_tup < 14000 AND pg_relation_size(relid) > {36 * MB}"
        )
    )


@incident(MYSQL, "bloat", "messages")
async def purge_left_the_file_mostly_free(scene):
    await scene.load(*messages(scene, 55_000), "DELETE FROM messages WHERE id <= 44000")
    await scene.admin.execute("SET information_schema_stats_expiry = 0")
    size = "FROM information_schema.tables WHERE table_name = 'messages'"
    await scene.until(f"SELECT data_free > {40 * MB} {size}")
    await scene.admin.execute("ANALYZE TABLE messages")
    await scene.confirm(f"SELECT data_free > 2 * data_length {size}")


@incident(
    POSTGRESQL, "wraparound_risk", "orders|{database}", settings={"autovacuum_freeze_max_age": 2_000_000_000}
)
async def table_unfrozen_for_too_long(scene):
    await scene.load(*acts.orders(scene))
    await acts.age_table(scene, "orders", "-x", 1500 * SEGMENT)
    await scene.confirm("SELECT age(relfrozenxid) > 1.5e9 FROM pg_class WHERE relname = 'orders'")


@look_alike(POSTGRESQL)
async def ordinary_age_before_a_freeze(scene):
    await scene.load(*acts.orders(scene))
    await acts.age_table(scene, "orders", "-x", 170 * SEGMENT)
    await scene.confirm("SELECT max(age(datfrozenxid)) BETWEEN 1.7e8 AND 2e8 FROM pg_database")


@look_alike(BOTH)
async def big_table_is_really_full(scene):
    await scene.load(*messages(scene, 40_000))
    await scene.confirm(
        scene.pick(
            views.table_statistics(
                "messages", f"n_live_tup = 40000 AND pg_relation_size(relid) BETWEEN {36 * MB} AND {48 * MB}"
            ),
            f"SELECT data_length > {36 * MB} AND data_free < {8 * MB} FROM information_schema.tables WHERE table_name = 'messages'",
        )
    )
