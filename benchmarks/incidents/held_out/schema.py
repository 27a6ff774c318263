"""Keys, indexes, settings, and an account that sees no table."""

from contextlib import suppress

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import MYSQL, POSTGRESQL, SHORT_DISUSE, blind, incident, look_alike
from benchmarks.incidents.scene import PASSWORD
from benchmarks.incidents.views import MB
from tests.testbed.databases import DRIVER_ERRORS


@incident(POSTGRESQL, "id_exhaustion", "invoices invoice_id")
async def int_column_fed_by_a_bigint_sequence(scene):
    await scene.load(
        "CREATE SEQUENCE document_numbers START 2050000000",
        "CREATE TABLE invoices (invoice_id int PRIMARY KEY DEFAULT nextval('document_numbers'), won int)",
        f"INSERT INTO invoices (won) SELECT n FROM {scene.numbers(500)}",
    )
    await scene.confirm("SELECT last_value > 2e9 AND max_value > 9e18 FROM pg_sequences")


async def use_up_small_key(scene):
    await scene.load(
        "CREATE TABLE sellers (seller_id smallint unsigned AUTO_INCREMENT PRIMARY KEY, name varchar(20))",
        "INSERT INTO sellers (name) VALUES ('first')",
    )
    cached = "SELECT auto_increment < 10 FROM information_schema.tables WHERE table_name = 'sellers'"
    await scene.until(cached)
    await scene.run("INSERT INTO sellers VALUES (61000, 'imported')")
    await scene.until(cached)
    await scene.confirm("SELECT max(seller_id) > 0.9 * 65535 FROM sellers")


@incident(MYSQL, "id_exhaustion", "sellers seller_id")
async def small_key_outran_the_cached_figure(scene):
    await use_up_small_key(scene)


@blind(MYSQL)
async def account_sees_sessions_but_no_table(scene):
    await use_up_small_key(scene)
    await scene.admin.execute(
        f"CREATE USER watcher IDENTIFIED BY '{PASSWORD}'",
        "GRANT PROCESS, REPLICATION CLIENT ON *.* TO watcher",
        "GRANT SELECT ON performance_schema.* TO watcher",
    )
    scene.url = scene.instance.url(None, "watcher", PASSWORD)
    await scene.confirm(
        "SELECT count(*) = 0 FROM information_schema.tables WHERE table_name = 'sellers'",
        await scene.stack.enter_async_context(scene.instance.session(user="watcher", password=PASSWORD)),
    )


@incident(POSTGRESQL, "invalid_index", "by_state_total")
async def concurrent_build_timed_out(scene):
    await scene.load(*acts.orders(scene, 15_000))
    writer = await acts.hold(scene, "BEGIN", "UPDATE orders SET total = 1 WHERE id = 1")
    with suppress(*DRIVER_ERRORS):
        await scene.run(
            "SET lock_timeout = '200ms'", "CREATE INDEX CONCURRENTLY by_state_total ON orders (state, total)"
        )
    await writer.execute("COMMIT")
    await scene.confirm(
        "SELECT NOT indisvalid AND NOT indisready FROM pg_index WHERE indexrelid = 'by_state_total'::regclass"
    )


@incident(MYSQL, "redundant_index", "a_reference")
async def plain_index_repeats_a_unique_one(scene):
    await scene.load(
        *acts.orders(scene, 40_000),
        "ALTER TABLE orders ADD KEY a_reference (reference), ADD UNIQUE KEY one_reference (reference)",
    )
    await scene.confirm(
        f"SELECT {views.index_columns(scene, 'a_reference')} = {views.index_columns(scene, 'one_reference')}"
    )


async def read_by_customer(scene, *more_indexes, on=None):
    await scene.load(
        *acts.orders(scene, 70_000), "CREATE INDEX by_customer ON orders (customer_id)", *more_indexes
    )
    await scene.keep_doing("SELECT id FROM orders WHERE customer_id = {n}", pause=0.05, on=on)
    await scene.confirm(f"SELECT {views.counters_age(scene)} > 7")


@incident(MYSQL, "unused_index", "by_total_state", thresholds=SHORT_DISUSE)
async def index_is_written_but_never_read(scene):
    await read_by_customer(scene, "CREATE INDEX by_total_state ON orders (total, state)")
    await scene.run(*(f"UPDATE orders SET total = 0 WHERE id = {n}" for n in range(1, 40)))
    await scene.confirm(
        f"SELECT {views.index_reads(scene, 'by_customer')} > 0 AND {views.index_reads(scene, 'by_total_state')} = 0 "
        f"AND {views.index_bytes(scene, 'by_total_state')} > {MB}"
    )


@look_alike(POSTGRESQL, thresholds=SHORT_DISUSE, replica=True)
async def index_is_read_only_on_the_reader(scene):
    await read_by_customer(scene, on=scene.replica)
    await scene.confirm(
        f"SELECT {views.index_reads(scene, 'by_customer')} = 0 AND {views.index_bytes(scene, 'by_customer')} > {MB}"
    )
    await scene.confirm(f"SELECT {views.index_reads(scene, 'by_customer')} > 20", scene.replica_admin)


@look_alike(POSTGRESQL)
async def indexes_share_columns_but_differ(scene):
    await scene.load(
        *acts.orders(scene, 40_000),
        "CREATE UNIQUE INDEX one_reference ON orders (reference)",
        "CREATE INDEX by_reference_total ON orders (reference text_pattern_ops, total)",
        "CREATE INDEX by_customer ON orders (customer_id)",
        "CREATE INDEX open_by_customer_total ON orders (customer_id, total) WHERE state = 'new'",
        "CREATE INDEX by_total_customer ON orders (total, customer_id)",
    )
    await scene.confirm(
        "SELECT count(DISTINCT indkey::text) = 6 FROM pg_index WHERE indrelid = 'orders'::regclass AND indisvalid"
    )


@incident(POSTGRESQL, "no_primary_key", "주문Log")
async def copy_of_a_table_lost_its_key(scene):
    await scene.load(
        *acts.orders(scene, 20_000),
        'CREATE TABLE "주문Log" AS SELECT * FROM orders',
        'CREATE INDEX ON "주문Log" (id)',
    )
    await scene.confirm(views.has_no_key("주문Log"))


@incident(POSTGRESQL, "risky_setting", "autovacuum")
async def autovacuum_left_off_after_a_migration(scene):
    await scene.load(*acts.orders(scene))
    await scene.admin.execute("ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()")
    await scene.confirm("SELECT current_setting('autovacuum') = 'off'")
