"""Statements that scan, spill, repeat or write too much."""

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import BOTH, MYSQL, POSTGRESQL, incident, look_alike
from benchmarks.incidents.views import MB


def members(scene):
    return (
        "CREATE TABLE members (id int PRIMARY KEY, email varchar(60) NOT NULL, phone varchar(12) NOT NULL)",
        f"INSERT INTO members SELECT n, concat('User', n, '@mail.example'), concat('0', 1020000000 + n) FROM {scene.numbers(120_000)}",
    )


@incident(BOTH, "missing_index", "orders customer_id")
async def orders_by_customer_scan(scene):
    await scene.load(*acts.orders(scene, 150_000))
    await scene.keep_doing("SELECT id, total FROM orders WHERE customer_id = {n}", pause=0.08)
    await scene.confirm(views.scanned(scene, "orders", 15, 150_000))


@incident(POSTGRESQL, "index_defeated", "members email")
async def lower_hides_the_index(scene):
    await scene.load(*members(scene), "CREATE INDEX ix_members_by_email ON members (email)")
    await scene.keep_doing("SELECT id FROM members WHERE lower(email) = 'user{n}@mail.example'", pause=0.08)
    await scene.confirm(views.scanned(scene, "members", 15, 120_000))


@incident(MYSQL, "index_defeated", "members phone")
async def text_compared_with_a_number(scene):
    await scene.load(*members(scene), "CREATE INDEX ix_members_by_phone ON members (phone)")
    await scene.keep_doing("SELECT id, email FROM members WHERE phone = 10200001{n:02}", pause=0.08)
    await scene.confirm(views.scanned(scene, "members", 15, 120_000))


@incident(BOTH, "call_storm", "orders", alone=True)
async def one_lookup_for_each_row(scene):
    await scene.load(*acts.orders(scene))
    await scene.keep_doing("SELECT state, total FROM orders WHERE id = {n}", sessions=6)
    await scene.confirm_rate(f"SELECT {views.calls(scene, 'orders')}", at_least=1500)


@incident(BOTH, "temp_spill", "page_views")
async def grouping_spills_to_disk(scene):
    await scene.load(
        "CREATE TABLE page_views (id int PRIMARY KEY, agent varchar(400) NOT NULL)",
        f"INSERT INTO page_views SELECT n, repeat(md5(concat(n)), 12) FROM {scene.numbers(20_000)}",
    )
    await scene.admin.execute(
        scene.pick("ALTER ROLE app SET work_mem = '1MB'", "SET GLOBAL tmp_table_size = 1048576")
    )
    top_agents = "SELECT agent, count(*) FROM page_views GROUP BY agent ORDER BY 2 DESC LIMIT 10"
    await scene.keep_doing(top_agents, pause=0.02)
    spilled = scene.pick(
        f"calls >= 12 AND temp_blks_written * 8192 > {80 * MB}", "sum_created_tmp_disk_tables >= 12"
    )
    await scene.confirm(f"SELECT 1 {views.statements_on(scene, 'page_views')} AND {spilled}")


async def flood_audit_log(scene):
    await scene.load(
        f"CREATE TABLE audit_log (id {scene.pick('bigserial', 'bigint AUTO_INCREMENT')} PRIMARY KEY, body text)",
        f"INSERT INTO audit_log (body) SELECT 'signed in' FROM {scene.numbers(200_000)}",
    )
    insert = f"INSERT INTO audit_log (body) SELECT repeat(md5(concat(n)), 56) FROM {scene.numbers(500)}"
    await scene.keep_doing(insert, sessions=2, pause=0.04, application="audit-import")
    await scene.confirm_rate(f"SELECT {views.log_bytes(scene)}", at_least=12 * MB)


@incident(POSTGRESQL, "write_burst", "audit_log", settings={"max_wal_size": "64MB"}, alone=True)
async def import_forces_checkpoints(scene):
    await flood_audit_log(scene)
    await scene.confirm("SELECT pg_read_file('../log') LIKE '%checkpoints are occurring too frequently%'")


@incident(MYSQL, "write_burst", "audit_log", alone=True)
async def import_fills_the_redo_log(scene):
    await flood_audit_log(scene)
    await scene.until(
        f"SELECT {views.status('Innodb_redo_log_logical_size')} > @@innodb_redo_log_capacity / 2"
    )


@look_alike(BOTH)
async def small_table_is_scanned_often(scene):
    await scene.load(*acts.orders(scene, 800))
    await scene.keep_doing("SELECT id FROM orders WHERE customer_id = {n}", pause=0.01)
    await scene.confirm(views.scanned(scene, "orders", 200, 800))


@look_alike(BOTH)
async def steady_reads_and_writes_by_key(scene):
    await scene.load(*acts.orders(scene, 120_000))
    await scene.keep_doing("SELECT state FROM orders WHERE id = {n}", sessions=3, pause=0.02)
    await scene.keep_doing("UPDATE orders SET state = 'sent' WHERE id = {n}", sessions=2, pause=0.05)
    await scene.confirm_rate(f"SELECT {views.calls(scene, 'orders')}", at_least=30, at_most=300)
