import asyncio
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot.errors import DosaError
from dosa_bot.servers.perf.connections import Database, Release
from dosa_bot.servers.perf.ddl import mysql
from dosa_bot.servers.perf.ddl.changes import Target
from dosa_bot.servers.perf.ddl.mysql_facts import Column, Relation
from tests.servers.perf.ddl.test_mysql import CASES
from tests.servers.perf.tuning.shop import create_shop, everything, open_tools
from tests.testbed.incidents import CUSTOMER_VALUE


@pytest.fixture(scope="module")
async def shop(scratch):
    await create_shop(scratch)
    if scratch.instance.name != "mariadb":
        yield scratch
        return
    # MariaDB records no metadata locks until it is told to.
    instrument = "performance_schema.setup_instruments"
    which = "name = 'wait/lock/metadata/sql/mdl'"
    was = await scratch.admin.value(f"SELECT enabled FROM {instrument} WHERE {which}")
    await scratch.execute(f"UPDATE {instrument} SET enabled = 'YES' WHERE {which}")
    yield scratch
    await scratch.execute(f"UPDATE {instrument} SET enabled = '{was}' WHERE {which}")


def retype(database, table):
    return f"ALTER TABLE {table} " + (
        "ALTER id TYPE bigint" if database.engine == "postgresql" else "MODIFY id bigint"
    )


async def test_a_blocking_rewrite_is_critical_only_on_a_large_table(shop, tools):
    answer = await tools.review(f"{retype(shop, 'users')}; {retype(shop, 'orders')};")
    assert [(each.culprit, each.severity) for each in answer.of("finding")] == [
        ("orders", "critical"),
        ("users", "info"),
    ]
    finding = answer.of("finding")[0]
    assert "rewrites the whole table" in finding.summary
    assert re.fullmatch(r"orders: about (19|20|21),\d{3} rows, [\d.]+ MB\.", finding.evidence[1])
    assert "more disk" in finding.risk


async def test_the_ddl_never_reaches_the_server(shop, tools, monkeypatch):
    sent, run = [], Database.run

    async def recording(database, statements, **options):
        sent.extend(statement.sql for statement in statements)
        return await run(database, statements, **options)

    monkeypatch.setattr(Database, "run", recording)
    answer = await tools.review(
        "ALTER TABLE orders ADD marker varchar(9) DEFAULT 'marker'; DROP TABLE users", language="ko"
    )
    assert sent
    assert not re.search("marker|DROP TABLE", " ".join(sent))
    assert "users의 데이터가 사라지며 되돌릴 수 없습니다." in answer.of("finding")[0].evidence


async def test_each_statement_meets_what_the_earlier_ones_left(shop, tools):
    answer = await tools.review(
        "\ufeff-- 새 테이블\r\nCREATE TABLE fresh (id int);\r\nCREATE INDEX i ON fresh (id);\r\n"
        "ALTER TABLE orders ADD x int; ALTER TABLE orders DROP x; CREATE INDEX again ON orders (phone);"
        "UPDATE orders SET total = 0; ALTER TABLE absent ADD x int"
    )
    assert answer.of("text")[0].text == "Statements that block no existing table: 1, 2."
    assert len(answer.of("finding")) == 3
    assert "refuse" not in answer.text
    assert "The index by_phone already starts with these columns" in answer.text
    assert [gap.what[:11] for gap in answer.of("gap")] == ["Statement 6", "Statement 7"]


async def test_it_names_the_session_that_it_would_really_wait_for(shop, tools):
    sql = "ALTER TABLE orders ADD x int"
    assert "No session is in its way" in (await tools.review(sql)).text
    holder, bystander, migrator = [await shop.connect() for _ in range(3)]
    await holder.execute("BEGIN", f"SELECT 1 FROM orders WHERE phone = '{CUSTOMER_VALUE}'")
    await bystander.execute("BEGIN", "SELECT 1 FROM users")
    answer = await tools.review(sql)
    await migrator.start_waiting(sql)
    behind_the_queue = await tools.review("ALTER TABLE orders ADD y int")
    await holder.execute("ROLLBACK")
    await asyncio.gather(migrator.running, bystander.execute("ROLLBACK"))
    await shop.execute("ALTER TABLE orders DROP x")

    assert re.findall(r"wait for session (\d+)", answer.text) == [str(holder.id)], answer.text
    assert "idle in transaction" in answer.text
    # MariaDB does not keep an idle session's last statement.
    assert ("SELECT ? FROM orders WHERE phone = ?" in answer.text) == (shop.instance.name != "mariadb")
    assert CUSTOMER_VALUE not in everything(answer)
    assert set(re.findall(r"wait for session (\d+)", behind_the_queue.text)) == {
        str(holder.id),
        str(migrator.id),
    }


async def test_a_blind_account_gets_a_gap_and_no_all_clear(shop):
    user, url = await shop.new_account()
    if shop.engine == "mysql":
        await shop.execute(f"GRANT REFERENCES ON {shop.name}.* TO {user}")
    async with open_tools(url, shop.name) as tools:
        answer = await tools.review(retype(shop, "orders"))
    assert answer.of("finding")[0].severity == "critical"
    assert [gap.what for gap in answer.of("gap")] == ["what it would queue behind"]
    assert "No session is in its way" not in answer.text


@pytest.mark.parametrize(
    "sql", ["", " ;", "ALTER TABLE 'orders", "DROP TABLE a\0", "DROP TABLE a;" * 101], ids=range(5)
)
async def test_bad_input_is_an_error(shop, tools, sql):
    with pytest.raises(DosaError):
        await tools.review(sql)


async def test_a_long_migration_shows_its_worst_and_counts_the_rest(shop, tools):
    steps = [f"ALTER TABLE orders ADD x{n} int" for n in range(14)]
    answer = await tools.review(";".join([*steps, retype(shop, "orders")]))
    assert answer.of("finding")[0].evidence[0].startswith("Statement 15")
    assert "rated info: statements 12, 13, 14." in answer.text


async def test_pasted_spaces_and_line_ends_change_nothing(shop, tools):
    sql = "-- it's new\nALTER TABLE orders ADD x int;\n-- gone\nDROP TABLE users"
    pasted = await tools.review(sql.replace(" TABLE ", "\xa0TABLE\u3000").replace("\n", "\r"))
    assert pasted.text == (await tools.review(sql)).text
    assert len(pasted.of("finding")) == 2


async def test_a_password_is_not_repeated(shop, tools):
    clause = "PASSWORD" if shop.engine == "postgresql" else "IDENTIFIED BY"
    assert "hunter2" not in everything(await tools.review(f"ALTER USER app {clause} 'hunter2'"))


@settings(max_examples=400)
@given(st.sampled_from(CASES), st.data())
def test_damaged_mysql_ddl_is_still_one_change(case, data):
    words = re.findall(r"'[^']*'|`[^`]*`|\w+|\S", case[0])
    kept = data.draw(
        st.lists(st.sampled_from(words), max_size=8) | st.integers(0, len(words)).map(lambda n: words[:n])
    )
    table = Relation(Target("shop.t", "t"), columns={"id": Column("int"), "name": Column("varchar(20)")})
    migration = mysql._Migration(Release("mysql", (8, 4, 0)), "shop", {("shop", "t"): table})
    assert len(migration.review(*mysql._split("ALTER TABLE t " + " ".join(kept)))) == 1
