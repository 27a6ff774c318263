"""What `execute_sql` gives back: exact values, within the caps."""

import pytest

from dosa_bot.tool_protocol import HIDDEN_SERVERS, WITHHOLD_ROWS
from tests.servers.perf.client import SERVER, open_perf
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


@pytest.mark.engines("postgresql")
async def test_a_giant_value_is_not_fetched(database):
    async with open_perf(database.url) as perf:
        answer = await perf.sql("SELECT repeat(repeat('x', 10000), 15000)")
    assert "a row is too large" in answer.text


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
