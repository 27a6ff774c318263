import asyncio

import pytest

from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.perf.tuning.hypothetical import find_hypopg, try_index
from dosa_bot.servers.perf.tuning.indexing import Key, TableShape
from tests.servers.perf.tuning.shop import create_shop, everything, named, open_tools
from tests.testbed.databases import eventually
from tests.testbed.incidents import CUSTOMER_VALUE


@pytest.fixture(scope="module")
async def has_hypopg(shop):
    if shop.engine == "mysql" or not await shop.execute(
        "SELECT 1 FROM pg_available_extensions WHERE name = 'hypopg'"
    ):
        return False
    await shop.execute('CREATE SCHEMA "Add ons"', 'CREATE EXTENSION hypopg SCHEMA "Add ons"')
    return True


async def follow(shop, answer):
    """Run the advised DDL, and return the statements that undo it."""
    commands = [finding.command for finding in answer.of("finding")]
    await shop.execute(*commands)
    names = [command.split(" ON ")[0].split()[-1] for command in commands]
    return [f"DROP INDEX {name}" + " ON orders" * (shop.engine == "mysql") for name in names]


@pytest.mark.parametrize(
    ("sql", "culprit"),
    [
        ("SELECT * FROM orders WHERE total > 990 AND user_id = 91", "orders(user_id, total)"),
        ("SELECT * FROM orders WHERE user_id = 7 ORDER BY total DESC LIMIT 3", "orders(user_id, total)"),
        ("DELETE FROM orders WHERE code = 'c7' OR phone = '0108'", "orders(code)"),
        ("SELECT * FROM users u JOIN orders o ON o.user_id = u.id WHERE u.name = 'Kim'", "orders(user_id)"),
    ],
)
async def test_advice_runs_works_and_is_not_given_twice(shop, tools, has_hypopg, sql, culprit):
    answer = await tools.advise(sql)
    assert named(answer) == [f"missing_index {culprit}"], answer.text
    assert ("Checked with HypoPG: cost" if has_hypopg else "Unverified") in answer.text
    assert ("CONCURRENTLY" if shop.engine == "postgresql" else "LOCK=NONE") in answer.of("finding")[0].command
    undo = await follow(shop, answer)
    try:
        assert "_idx" in (await tools.explain(sql)).text
        assert (await tools.advise(sql)).text.startswith("No index to advise")
    finally:
        await shop.execute(*undo)


async def test_each_arm_of_an_or_gets_its_index(tools, has_hypopg):
    answer = await tools.advise("SELECT * FROM orders WHERE code = 'c7' OR total = 8")
    assert named(answer) == ["missing_index orders(code)", "missing_index orders(total)"]


async def test_a_small_table_needs_none(tools):
    assert named(await tools.advise("SELECT * FROM users WHERE name = 'Kim'")) == []


@pytest.mark.engines("postgresql")
async def test_a_filter_that_keeps_most_rows_needs_none(tools, has_hypopg):
    answer = await tools.advise("SELECT * FROM orders WHERE state = 'paid'")
    assert named(answer) == []
    assert ("HypoPG showed little gain" in answer.text) == has_hypopg


@pytest.mark.engines("postgresql")
async def test_an_expression_index_is_offered_for_a_defeated_one(shop, tools, has_hypopg):
    sql = "SELECT * FROM orders WHERE lower(phone) = $1"
    answer = await tools.advise(sql)
    assert ("Checked with HypoPG" in answer.text) == has_hypopg
    undo = await follow(shop, answer)
    assert named(await tools.advise(sql)) == named(await tools.explain(sql)) == []
    await shop.execute(*undo)


@pytest.mark.engines("postgresql")
async def test_a_partition_that_has_the_index_gets_no_second(shop, tools, has_hypopg):
    await shop.execute(
        "CREATE TABLE log (id int, code text) PARTITION BY HASH (id)",
        *(
            f"CREATE TABLE log_{n} PARTITION OF log FOR VALUES WITH (MODULUS 3, REMAINDER {n})"
            for n in range(3)
        ),
        "INSERT INTO log SELECT id, code FROM orders",
        "CREATE INDEX ON log_0 (code)",
        "ANALYZE log",
    )
    answer = await tools.advise("SELECT * FROM log WHERE code = $1")
    assert ("Checked with HypoPG" in answer.text) == has_hypopg
    await shop.execute(*answer.of("finding")[0].command.splitlines())
    assert await shop.execute("SELECT count(*) FROM pg_indexes WHERE tablename ~ '^log_'") == [(3,)]


async def test_an_unusable_twin_is_mended_and_not_copied(shop, tools):
    hide = {
        "postgresql": "UPDATE pg_index SET indisvalid = false WHERE indexrelid = 'by_code'::regclass",
        "mysql": f"ALTER TABLE orders ALTER INDEX by_code {'IGNORED' if shop.instance.name == 'mariadb' else 'INVISIBLE'}",
    }
    await shop.execute("CREATE INDEX by_code ON orders (code)", hide[shop.engine])
    [finding] = (await tools.advise("SELECT * FROM orders WHERE code = 'c7'")).of("finding")
    await shop.execute("DROP INDEX by_code" + " ON orders" * (shop.engine == "mysql"))
    assert finding.command is None
    assert finding.next_step.startswith("by_code is that index")


@pytest.mark.engines("postgresql")
@pytest.mark.parametrize("ending", ["finishes", "times out", "is cancelled"])
async def test_no_hypothetical_index_is_left_behind(shop, tools, has_hypopg, ending, monkeypatch):
    hypopg = await find_hypopg(tools.database)
    assert (hypopg is not None) == has_hypopg
    await shop.execute(
        "CREATE OR REPLACE FUNCTION slow() RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT pg_sleep(60)::text'"
    )
    sql = "SELECT * FROM orders WHERE code = " + ("'c7'" if ending == "finishes" else "slow()")
    run = Database.run
    with monkeypatch.context() as patch:
        if ending == "times out":
            patch.setattr(Database, "run", lambda database, batch: run(database, batch, seconds=0.1))
        orders = TableShape("public", "orders", {})
        trial = asyncio.create_task(
            try_index(tools.database, hypopg or "public", sql, 400, orders, [Key("code")])
        )
        if ending == "is cancelled":
            await eventually(
                lambda: shop.execute("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'")
            )
            trial.cancel()
        elif not has_hypopg:
            patch.setattr(Database, "run", lambda database, batch: run(database, batch, seconds=0.1))
        [outcome] = await asyncio.gather(trial, return_exceptions=True)
    if ending == "finishes" and has_hypopg:
        assert outcome.helps
    else:
        assert isinstance(outcome, DatabaseFailure | asyncio.CancelledError)
    plans = await asyncio.gather(*(tools.explain("SELECT * FROM orders WHERE code = 'c7'") for _ in range(3)))
    assert [plan.records[0]["step"] for plan in plans] == ["Seq Scan on orders"] * 3


async def test_the_workload_is_advised_without_duplicates_or_values(database):
    await create_shop(database)
    if database.engine == "postgresql":
        await database.execute("CREATE EXTENSION pg_stat_statements")
    await database.execute(
        *[f"SELECT * FROM orders WHERE code = '{CUSTOMER_VALUE}' /* {CUSTOMER_VALUE} */"] * 3,
        f"UPDATE orders SET state = 'x' WHERE code = '{CUSTOMER_VALUE}' AND total > 5",
        f"SELECT id FROM orders WHERE concat(phone, '{CUSTOMER_VALUE}') = 'x'",
        "SELECT * FROM orders WHERE phone = '0107'",
    )
    async with open_tools(database.url, read_rows=True) as tools:
        answer = await tools.advise()
    assert sorted(named(answer)) == ["index_defeated orders(phone)", "missing_index orders(code, total)"], (
        answer.text
    )
    assert "3×" in answer.text
    assert CUSTOMER_VALUE not in everything(answer)


async def test_a_workload_that_cannot_be_seen_is_a_gap(shop):
    _, url = await shop.new_account()
    async with open_tools(url) as tools:
        answer = await tools.advise()
    assert answer.of("gap")
    assert "No index to advise" not in answer.text
