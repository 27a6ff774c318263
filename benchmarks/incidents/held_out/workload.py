"""Statements that scan, spill, repeat or write too much."""

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import BOTH, MYSQL, POSTGRESQL, incident, look_alike
from benchmarks.incidents.views import MB


@incident(POSTGRESQL, "missing_index", "shipments tracking_no")
async def join_filters_on_an_unindexed_column(scene):
    await scene.load(
        *acts.orders(scene),
        "CREATE SCHEMA logistics",
        "CREATE TABLE logistics.shipments (id int PRIMARY KEY, order_id int NOT NULL, tracking_no text NOT NULL)",
        f"INSERT INTO logistics.shipments SELECT n, 1 + n % 1000, 'KR' || n FROM {scene.numbers(160_000)}",
    )
    await scene.keep_doing(
        "/* tracking#show */ SELECT o.state, s.id FROM orders o JOIN logistics.shipments s ON s.order_id = o.id WHERE s.tracking_no = 'KR{n}'",
        pause=0.08,
    )
    await scene.confirm(views.scanned(scene, "shipments", 15, 160_000))


@incident(MYSQL, "missing_index", "logins token")
async def update_finds_its_row_by_scanning(scene):
    await scene.load(
        "CREATE TABLE logins (id int PRIMARY KEY, token char(32) NOT NULL, seen datetime)",
        f"INSERT INTO logins SELECT n, md5(n), NULL FROM {scene.numbers(110_000)}",
    )
    await scene.keep_doing("UPDATE logins SET seen = now() WHERE token = md5({n})", pause=0.08)
    await scene.confirm(views.scanned(scene, "logins", 12, 110_000))


@incident(MYSQL, "index_defeated", "visits visited_at")
async def date_wraps_an_indexed_timestamp(scene):
    await scene.load(
        "CREATE TABLE visits (id int PRIMARY KEY, visited_at datetime NOT NULL, page int NOT NULL, KEY by_time (visited_at))",
        f"INSERT INTO visits SELECT n, '2012-01-01' + INTERVAL n HOUR, n % 90 FROM {scene.numbers(120_000)}",
    )
    await scene.keep_doing(
        "SELECT v.id, v.page FROM visits v WHERE DATE(v.visited_at) = '2020-03-01'", pause=0.08
    )
    await scene.confirm(views.scanned(scene, "visits", 15, 120_000))


@incident(POSTGRESQL, "index_defeated", "orders customer_id")
async def column_cast_to_text(scene):
    await scene.load(*acts.orders(scene, 130_000), "CREATE INDEX by_customer ON orders (customer_id, state)")
    await scene.keep_doing(
        "SELECT id, total FROM orders WHERE customer_id::text = '{n}' ORDER BY total DESC", pause=0.08
    )
    await scene.confirm(views.scanned(scene, "orders", 15, 130_000))


@incident(MYSQL, "call_storm", "jobs", alone=True)
async def workers_poll_an_empty_queue_without_pause(scene):
    await scene.load(
        *acts.orders(scene),
        "CREATE TABLE jobs (id int PRIMARY KEY, state varchar(10) NOT NULL, KEY by_state (state))",
        f"INSERT INTO jobs SELECT n, 'done' FROM {scene.numbers(2000)}",
    )
    await scene.keep_doing("SELECT sum(total) FROM orders WHERE id > {n}", pause=0.05)
    await scene.keep_doing(
        "SELECT id FROM jobs WHERE state = 'ready' ORDER BY id LIMIT 1", sessions=8, application="worker"
    )
    await scene.confirm_rate(f"SELECT {views.calls(scene, 'jobs')}", at_least=1500)


@incident(POSTGRESQL, "temp_spill", "reviews")
async def window_sort_outgrows_work_mem(scene):
    await scene.load(
        "CREATE TABLE reviews (id int PRIMARY KEY, item int NOT NULL, stars int NOT NULL, body text NOT NULL)",
        f"INSERT INTO reviews SELECT n, n % 40, n % 5, repeat(md5(n::text), 8) FROM {scene.numbers(50_000)}",
    )
    await scene.keep_doing(
        "WITH ranked AS (SELECT item, body, row_number() OVER (PARTITION BY item ORDER BY stars DESC, id) AS place FROM reviews) "
        "SELECT item, body FROM ranked WHERE place <= 3",
        pause=0.1,
    )
    await scene.confirm(
        f"SELECT 1 {views.statements_on(scene, 'reviews')} AND calls >= 12 AND temp_blks_written * 8192 > {100 * MB}"
    )


@incident(MYSQL, "write_burst", "documents", alone=True)
async def backfill_rewrites_wide_rows(scene):
    await scene.load(
        *acts.orders(scene),
        "CREATE TABLE documents (id int PRIMARY KEY, body varchar(4000) NOT NULL)",
        f"INSERT INTO documents SELECT n, repeat(md5(n), 100) FROM {scene.numbers(6000)}",
    )
    await scene.keep_doing("SELECT state FROM orders WHERE id = {n}", pause=0.02)
    await scene.keep_doing(
        "UPDATE documents SET body = repeat(md5({n}), 100) WHERE id BETWEEN {n} % 20 * 300 + 1 AND {n} % 20 * 300 + 300",
        sessions=2,
        pause=0.04,
        application="backfill",
    )
    await scene.confirm_rate(f"SELECT {views.log_bytes(scene)}", at_least=12 * MB)


@look_alike(BOTH)
async def analyst_scanned_a_big_table_twice(scene):
    await scene.load(*acts.orders(scene, 130_000))
    await scene.run(*["SELECT id FROM orders WHERE reference = 'none'"] * 2, application="dbeaver")
    await scene.keep_doing("SELECT total FROM orders WHERE id = {n}", pause=0.02)
    await scene.confirm(views.scanned(scene, "orders", 2, 130_000))
    await scene.until(f"SELECT {views.calls(scene, 'reference')} = 2")
