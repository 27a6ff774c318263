"""What `execute_sql` gives back: exact values, within the caps."""

import asyncio

import pytest

from dosa_bot.tool_protocol import HIDDEN_SERVERS, WITHHOLD_ROWS
from tests.servers.perf.client import SERVER, open_perf
from tests.testbed.databases import eventually
from tests.testbed.incidents import CUSTOMER_VALUE, create_orders, stage_lock_chain

AWKWARD = {
    "postgresql": {
        "DATE '2027-01-02'": "2027-01-02",
        "TIMESTAMP '2027-01-02 03:04:05.123456'": "2027-01-02 03:04:05.123456",
        "INTERVAL '1 month 2 days 00:00:03.5'": "1 mon 2 days 00:00:03.5",
        "'infinity'::timestamptz": "infinity",
        "'NaN'::numeric": "NaN",
        "0.1::float8 + 0.2::float8": "0.30000000000000004",
        "'\\x00ff'::bytea": "\\x00ff",
        "9007199254740993": "9007199254740993",
        '\'{"n": 9007199254740993, "이름": "김"}\'::jsonb': '{"n": 9007199254740993, "이름": "김"}',
        "12345678901234567890.123456789": "12345678901234567890.123456789",
    },
    "mysql": {
        "DATE '2027-01-02'": "2027-01-02",
        "TIMESTAMP '2027-01-02 03:04:05.123456'": "2027-01-02 03:04:05.123456",
        "CAST('0000-00-00' AS date)": "0000-00-00",
        "TIME '-838:59:59'": "-838:59:59",
        "x'00ff'": "0x00FF",
        "18446744073709551615": "18446744073709551615",
        "json_object('이름', 9007199254740993)": '{"이름": 9007199254740993}',
        "12345678901234567890.123456789": "12345678901234567890.123456789",
        "'😀'": "😀",
    },
}


def numbers(digits):
    ten = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
    return f"WITH ten AS ({ten}) SELECT t0.d FROM " + ", ".join(f"ten t{place}" for place in range(digits))


async def test_every_value_is_the_servers_own_text_and_columns_may_share_a_name(database):
    awkward = AWKWARD[database.engine]
    async with open_perf(database.url) as perf:
        answer = await perf.sql("SELECT " + ", ".join(f"{each} AS 값" for each in awkward))
    [table] = answer.of("table")
    assert (table.columns, table.rows, table.notice) == (
        ["값"] * len(awkward),
        [list(awkward.values())],
        None,
    )


async def test_null_an_empty_text_and_a_tab_stay_apart_in_the_models_text(database):
    async with open_perf(database.url) as perf:
        answer = await perf.sql("SELECT NULL AS a, '' AS b, 'NULL' AS c, 'x\ty\nz' AS d")
    assert answer.text == "a\tb\tc\td\n\\N\t\tNULL\tx\\ty\\nz"


@pytest.mark.parametrize(
    ("digits", "said"), [(2, None), (3, "the first 200 of 1,000 rows"), (6, "the first 200 of at least")]
)
async def test_a_result_says_when_it_was_cut_and_the_next_one_is_whole(database, digits, said):
    async with open_perf(database.url) as perf:
        [table] = (await perf.sql(numbers(digits))).of("table")
        assert (await perf.sql("SELECT 1 AS one")).records == [{"one": "1"}]
    assert len(table.rows) == min(10**digits, 200)
    assert said in table.notice if said else table.notice is None


@pytest.mark.parametrize(
    ("length", "said"), [(1000, "Cut: the first 5 of 100 rows"), (100_000, "end in …(cut)")]
)
async def test_wide_rows_are_cut_at_the_byte_cap(database, length, said):
    async with open_perf(database.url) as perf:
        answer = await perf.sql(numbers(2).replace("SELECT t0.d", f"SELECT 7, repeat('김', {length})"))
    assert said in answer.text
    assert answer.of("table")[0].rows[0][0] == "7"
    assert 14_000 < len(answer.text.encode()) <= 16_384


async def test_a_giant_row_is_not_fetched(database):
    async with open_perf(database.url) as perf:
        answer = await perf.sql("SELECT " + ", ".join(["repeat(repeat('x', 10000), 1500)"] * 10))
        assert (await perf.sql("\ufeffSELECT 1 AS one")).records == [{"one": "1"}]
    assert "a row is too large" in answer.text


async def test_an_applications_value_is_whole_even_if_it_looks_like_a_password(database):
    link = "https://shop.example/reset?password=again"
    await database.execute(f"CREATE TABLE links AS SELECT concat('{link}') AS link")
    async with open_perf(database.url, read_rows=True) as perf:
        assert (await perf.sql("SELECT link FROM links")).records == [{"link": link}]


async def test_a_setting_that_dosa_changed_for_itself_is_not_passed_off_as_the_servers(database):
    own, listed, servers = {
        "postgresql": (
            "SHOW lock_timeout",
            "SELECT name FROM pg_settings WHERE name ~ '^lock'",
            "SHOW work_mem",
        ),
        "mysql": ("SELECT @@lock_wait_timeout", "SHOW VARIABLES LIKE 'lock%'", "SELECT @@global.sql_mode"),
    }[database.engine]
    async with open_perf(database.url) as perf:
        for sql in (own, listed):
            assert "timeout: Dosa sets this for its own session" in (await perf.sql(sql)).text
        assert (await perf.sql(servers)).of("table")[0].notice is None


async def test_an_audit_of_passwords_finds_its_accounts_through_the_mask(database):
    user, _ = await database.new_account()
    sql = f"SELECT 1 FROM pg_authid WHERE rolname = '{user}' AND rolpassword LIKE 'SCRAM-SHA-256$%'"
    if database.engine == "mysql":
        await database.execute(f"ALTER USER {user} IDENTIFIED BY ''")
        sql = f"SELECT 1 FROM mysql.user WHERE user = '{user}' AND authentication_string = ''"
    async with open_perf(database.url) as perf:
        assert len((await perf.sql(sql)).records) == 1


@pytest.mark.engines("mysql")
async def test_two_bars_mean_what_they_mean_on_the_server(database):
    usual = await database.admin.value("SELECT @@global.sql_mode")
    await database.execute("SET GLOBAL sql_mode = 'ANSI'")
    try:
        async with open_perf(database.url) as perf:
            assert (await perf.sql("SELECT 'a' || 'b' AS joined")).records == [{"joined": "ab"}]
    finally:
        await database.execute(f"SET GLOBAL sql_mode = '{usual}'")


@pytest.mark.engines("mysql")
async def test_a_cancelled_request_ends_a_statement_that_is_inside_a_stored_function(database):
    await database.execute(
        "CREATE FUNCTION crawl() RETURNS int DETERMINISTIC BEGIN DECLARE n int; SELECT count(*) INTO n "
        f"FROM {', '.join(f'information_schema.collations c{place}' for place in range(5))} "
        "WHERE c0.id + c1.id + c2.id + c3.id + c4.id = 7; RETURN n; END"
    )
    crawling = f"SELECT 1 FROM information_schema.processlist WHERE db = '{database.name}' AND info LIKE 'SELECT count%'"
    sessions = f"SELECT count(*) FROM information_schema.processlist WHERE db = '{database.name}'"

    async def is_alone():
        return await database.admin.value(sessions) == 1

    async with open_perf(database.url, read_rows=True) as perf:
        # MySQL's own time limit does not end an EXPLAIN.
        request = asyncio.create_task(perf.sql("EXPLAIN SELECT 1 FROM (SELECT crawl() AS n) t WHERE n = 1"))
        await eventually(lambda: database.execute(crawling))
        request.cancel()
        await eventually(is_alone)


async def test_rows_are_withheld_from_an_asker_who_may_not_have_them(database):
    await create_orders(database)
    async with open_perf(database.url, read_rows=True) as perf:
        assert CUSTOMER_VALUE in (await perf.sql("SELECT * FROM orders")).text
        assert (
            "holds application rows"
            in (await perf.sql("SELECT * FROM orders", meta={WITHHOLD_ROWS: True})).text
        )
        assert (await perf.call("list_servers")).records[0]["read_rows"] == "yes"
        assert (await perf.call("list_servers", meta={HIDDEN_SERVERS: [SERVER]})).records == []


async def test_other_sessions_statements_keep_their_shape_in_a_catalogue(database):
    chain = await stage_lock_chain(database, waiters=1)
    view = (
        "query AS text FROM pg_stat_activity WHERE pid"
        if database.engine == "postgresql"
        else "info AS text FROM information_schema.processlist WHERE id"
    )
    async with open_perf(database.url) as perf:
        answer = await perf.sql(f"SELECT {view} = {chain.waiters[0].id}")
    assert answer.records == [{"text": "UPDATE orders SET total = total + ? WHERE id = ?"}]


async def test_a_masked_statement_loses_its_leading_comments_and_says_that_it_is_masked(database):
    column, view = (
        ("query", "pg_stat_activity")
        if database.engine == "postgresql"
        else ("info", "information_schema.processlist")
    )
    session = await database.connect()
    await create_orders(database)
    await database.execute("BEGIN", "UPDATE orders SET total = 1")
    await session.start_waiting("/* kim */ -- name: Reset\nUPDATE orders SET total = 0 WHERE 'kim' <> ''")
    async with open_perf(database.url) as perf:
        answer = await perf.sql(f"SELECT {column} AS text FROM {view} WHERE {column} LIKE 'UPDATE%WHERE%'")
    assert answer.records == [{"text": "UPDATE orders SET total = ? WHERE ?…"}]
    assert f"{column}: masked, also for filters" in answer.text


async def test_a_catalogue_that_hides_sessions_from_this_account_comes_with_a_gap(database):
    _, url = await database.new_account()
    async with open_perf(url) as perf:
        answer = await perf.sql(
            "SELECT count(*) FROM "
            + ("pg_stat_activity" if database.engine == "postgresql" else "information_schema.processlist")
        )
    [gap] = answer.of("gap")
    assert answer.of("table")
    assert "dosa grants order-prd" in gap.fix


async def test_an_unknown_argument_or_database_is_named(database):
    async with open_perf(database.url) as perf:
        assert "query: Extra inputs" in (await perf.sql("SELECT 1", query="x")).text
        assert "does not exist" in (await perf.sql("SELECT 1", database="nope")).text
