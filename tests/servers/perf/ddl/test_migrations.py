"""Whole migrations, as Rails, Django, Flyway and Prisma write them."""

import pytest

from tests.servers.perf.tuning.shop import create_shop

on_postgresql, on_mysql = pytest.mark.engines("postgresql"), pytest.mark.engines("mysql")
BACKFILL = "ALTER TABLE orders ADD x int; UPDATE orders SET x = 0 WHERE x IS NULL;"
VALIDATE = "ALTER TABLE orders ADD CONSTRAINT c CHECK (id > 0) NOT VALID; {} ALTER TABLE orders VALIDATE CONSTRAINT c"


@pytest.fixture(scope="module")
async def shop(scratch):
    await create_shop(scratch)
    return scratch


def severities(answer):
    return [each.severity for each in answer.of("finding")]


@on_postgresql
async def test_a_backfill_keeps_the_lock_of_its_transaction(shop, tools):
    answer = await tools.review(f"BEGIN; {BACKFILL} SET CONSTRAINTS ALL IMMEDIATE; COMMIT")
    assert severities(answer) == ["critical", "info"] and len(answer.of("gap")) == 1
    assert "COMMIT between them" in answer.of("finding")[0].next_step
    bookkeeping = "BEGIN; ALTER TABLE orders ADD x int; INSERT INTO users VALUES (0); COMMIT"
    assert severities(await tools.review(bookkeeping)) == ["info"]


@on_postgresql
async def test_a_file_with_no_begin_may_still_run_as_one_transaction(shop, tools):
    assert "runs as one transaction" in (await tools.review(BACKFILL)).of("gap")[0].why
    answer = await tools.review(VALIDATE.format(""))
    assert severities(answer) == ["warning", "info"] and "runs as one transaction" in answer.text
    assert severities(await tools.review(VALIDATE.format("COMMIT;"))) == ["info", "info"]


async def test_a_new_tables_foreign_key_reads_nothing_of_a_large_parent(shop, tools):
    steps = "CREATE TABLE n (o int); {} ALTER TABLE n ADD CONSTRAINT f FOREIGN KEY (o) REFERENCES orders (id)"
    answer = await tools.review(f"BEGIN; {steps.format('')}; CREATE INDEX i ON n (o); COMMIT")
    assert set(severities(answer)) == {"info"} and "whole table" not in answer.text
    assert (
        "new and empty" not in (await tools.review(steps.format("INSERT INTO n SELECT id FROM orders;"))).text
    )


@on_postgresql
async def test_retyping_a_small_parent_reads_its_large_child(shop, tools):
    await shop.execute(
        "CREATE TABLE tiny (id int PRIMARY KEY)", "ALTER TABLE orders ADD tiny_id int REFERENCES tiny"
    )
    session = await shop.connect()
    scans = "SELECT pg_stat_get_xact_numscans('orders'::regclass)"
    await session.execute("BEGIN")
    before = await session.value(scans)
    await session.execute(sql := "ALTER TABLE tiny ALTER id TYPE bigint")
    assert await session.value(scans) > before
    await session.execute("ROLLBACK")
    answer = await tools.review(sql)
    assert severities(answer) == ["critical"] and "It also reads orders" in answer.text


@on_postgresql
async def test_what_else_goes_with_a_drop_is_told(shop, tools):
    await shop.execute("CREATE VIEW totals AS SELECT total FROM orders")
    assert (
        "drops the view public.totals" in (await tools.review("ALTER TABLE orders DROP total CASCADE")).text
    )
    assert "The data in orders is lost" in (await tools.review("DROP TABLE IF EXISTS absent, orders")).text


@on_postgresql
async def test_an_enum_of_the_same_migration_is_known(shop, tools):
    made = """CREATE TYPE "Role" AS ENUM ('A'); ALTER TABLE orders """
    added = await tools.review(made + """ADD role "Role" NOT NULL DEFAULT 'A'""")
    assert severities(added) == ["info"] and not added.of("gap")
    assert severities(await tools.review(made + 'ALTER state TYPE "Role" USING state::"Role"')) == [
        "critical"
    ]


@on_mysql
async def test_a_copy_from_a_bracketed_select_is_not_called_harmless(shop, tools):
    answer = await tools.review("CREATE TABLE c AS (SELECT * FROM orders)")
    assert answer.of("gap") and not answer.of("text")


@on_mysql
@pytest.mark.parametrize(
    ("setting", "severity"),
    [
        ("FOREIGN_KEY_CHECKS = 0, UNIQUE_CHECKS = 0", "info"),
        ("@old = @@FOREIGN_KEY_CHECKS, SESSION FOREIGN_KEY_CHECKS = 0", "info"),
        ("FOREIGN_KEY_CHECKS = 0; SET FOREIGN_KEY_CHECKS = 1, UNIQUE_CHECKS = 1", "critical"),
        ("GLOBAL FOREIGN_KEY_CHECKS = 0", "critical"),
    ],
)
async def test_foreign_key_checks_are_followed_anywhere_in_a_set(shop, tools, setting, severity):
    answer = await tools.review(
        f"SET {setting}; ALTER TABLE orders ADD FOREIGN KEY (id) REFERENCES users (id)"
    )
    assert severities(answer) == [severity]


@on_postgresql
async def test_a_new_parent_is_as_large_as_what_was_attached_to_it(shop, tools):
    answer = await tools.review(
        "CREATE TABLE sales (LIKE orders) PARTITION BY RANGE (id);"
        "ALTER TABLE sales ATTACH PARTITION orders DEFAULT; CREATE INDEX ON sales (code)"
    )
    assert severities(answer) == ["critical", "critical"]
