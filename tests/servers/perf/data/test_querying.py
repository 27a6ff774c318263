"""What `query_data` runs, what it refuses, and how it says why."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.servers.perf.connections import pool
from dosa_bot.servers.perf.data.dialect import likely_causes, quietly_wrong
from dosa_bot.servers.perf.quoting import literal
from tests.servers.perf.data.shop import ORDERS, open_data_tools

WRONG_NAMES = {
    "SELECT * FROM ordrs": ["no table ordrs. Did you mean: orders"],
    "SELECT o.totl, c.citty FROM orders o JOIN customers c ON c.id = o.customer_id": [
        "no column totl in orders. Did you mean: total?",
        "no column citty in customers. Did you mean: city?",
    ],
    "SELECT sum(total_amount) FROM orders": ["Did you mean: total?"],
    "SELECT email FROM orders": ["It is in: customers."],
    "SELECT price FROM orders": ["The columns are: id, customer_id, status, total, ordered_at."],
    "SELECT * FROM giftcards": ["Did you mean: GiftCards?"],
    "WITH t AS (SELECT total AS n FROM orders) SELECT t.m FROM t": ["a column that does not exist"],
}
OTHER_DIALECT = {
    "postgresql": {
        "SELECT DATE_FORMAT(ordered_at, '%Y-%m') FROM orders": "to_char(t, 'YYYY-MM')",
        "SELECT to_char(date(ordered_at), '%Y-%m') FROM orders": "to_char(t, 'YYYY-MM')",
        "SELECT `total` FROM `orders`": '"name"',
        "SELECT 1 FROM orders WHERE ordered_at > now() - INTERVAL 7 DAY": "INTERVAL '7 days'",
        "SELECT IFNULL(total, 0) FROM orders": "COALESCE",
        "SELECT id FROM orders LIMIT 5, 5": "OFFSET",
    },
    "mysql": {
        "SELECT date_trunc('month', ordered_at) FROM orders": "DATE_FORMAT(t, '%Y-%m-01')",
        "SELECT DATE_FORMAT(ordered_at, 'YYYY-MM') FROM orders": "DATE_FORMAT(t, '%Y-%m')",
        "SELECT total::text FROM orders": "CAST(",
        "SELECT 1 FROM orders WHERE status ILIKE 'p%'": "LOWER(x) LIKE",
        "SELECT 1 FROM orders WHERE ordered_at > now() - INTERVAL '7 days'": "INTERVAL 7 DAY",
        "SELECT status || '!' FROM orders": "CONCAT(a, b)",
        'SELECT sum("total") FROM orders': "`name`",
        'SELECT id, "total" FROM orders': "`name`",
    },
}
SOUND = {
    "postgresql": [
        "SELECT n, o.ctid FROM generate_series(1, 2) n, LATERAL (SELECT ctid FROM orders LIMIT 1) o",
        "/* 월별 */ SELECT to_char(ordered_at, 'YYYY-MM') || '`' FROM orders GROUP BY 1;",
    ],
    "mysql": [
        'SELECT count(*) AS "건수" FROM orders WHERE status IN ("paid", "a || b") AND status <> "x"',
        "# 월별\nSELECT DATE_FORMAT(ordered_at, '%Y-%m') AS m FROM orders GROUP BY m;",
        "SELECT c.email, count(*) FROM customers c JOIN orders o ON o.customer_id = c.id GROUP BY c.id",
    ],
}


async def test_a_result_comes_with_its_sql_and_says_whether_it_is_whole(tools):
    sql = "SELECT status, count(*) AS n FROM orders GROUP BY status"
    answer = await tools.query(sql)
    assert [event.type for event in answer.events] == ["sql", "table"]
    assert (answer.events[0].sql, answer.records) == (sql, [{"status": "paid", "n": str(ORDERS)}])
    wholeness = {
        sql: True,
        "SELECT id FROM orders WHERE id < 0": True,
        "SELECT id FROM orders LIMIT 200": True,
        "SELECT id FROM orders LIMIT 201": False,
        "SELECT repeat('x', 500) FROM orders LIMIT 100": False,
        "SELECT repeat('x', 50000)": False,
    }
    assert {each: (await tools.query(each)).is_whole for each in wholeness} == wholeness


async def test_every_unknown_name_is_given_with_what_was_meant(tools):
    for sql, parts in WRONG_NAMES.items():
        answer = await tools.query(sql)
        assert (answer.is_error, answer.is_whole, answer.events[0].sql) == (True, False, sql)
        assert all(part in answer.text.replace("`", "").replace('"', "") for part in parts), answer.text


async def test_the_other_engines_sql_gets_the_right_form_and_sound_sql_runs(tools, shop):
    for sql, form in OTHER_DIALECT[shop.engine].items():
        answer = await tools.query(sql)
        assert answer.is_error, sql
        assert form in answer.text, sql
    for sql in SOUND[shop.engine]:
        answer = await tools.query(sql)
        assert answer.is_whole, answer.text


@given(
    st.lists(st.sampled_from(["||", "::", "`", '"', "'", "\\", " ilike ", "ifnull(", "--", "/*", "$$", "\n"]))
)
def test_nothing_inside_a_text_is_taken_for_dialect(parts):
    for engine in ("postgresql", "mysql"):
        sql = f"SELECT {literal(''.join(parts), engine)} FROM t"
        assert quietly_wrong(sql, engine) + likely_causes(sql, engine) == []


async def test_a_costly_plan_is_not_run_but_one_that_stops_early_is(shop):
    async with open_data_tools(shop.url, max_rows_examined=500) as tools:
        for sql in (
            "SELECT sum(total) FROM orders",
            "SELECT sum(total) FROM orders LIMIT 1",
            "SELECT * FROM orders ORDER BY total LIMIT 5",
            "SELECT * FROM orders LIMIT 5 OFFSET 2900",
        ):
            answer = await tools.query(sql)
            assert answer.is_error, sql
            assert all(part in answer.text for part in ("Not run", "Narrow orders", "(id")), answer.text
        for sql in (
            "SELECT * FROM orders LIMIT 5",
            "SELECT * FROM orders ORDER BY id DESC LIMIT 5",
            "SELECT upper(status) FROM orders WHERE total > 1 LIMIT 5",
            "SELECT avg(total) FROM (SELECT total FROM orders LIMIT 20) t",
            "SELECT sum(total) FROM orders WHERE id BETWEEN 5 AND 50",
        ):
            assert (await tools.query(sql)).is_whole, sql


async def test_a_join_with_no_condition_is_refused_however_it_is_sent(tools):
    sql = "SELECT sum(a.total + b.total) FROM orders a, orders b, orders c"
    assert "multiplies the rows" in (await tools.query(sql)).text
    assert "only a SELECT" in (await tools.query(f"EXPLAIN ANALYZE {sql}")).text
    assert (await tools.query(f"{sql} WHERE a.id = b.id AND b.id = c.id")).is_whole
    assert "not a plain read" in (await tools.query("DELETE FROM orders")).text


async def test_errors_are_in_plain_words_and_the_model_also_gets_the_servers_line(tools, shop):
    errors = {
        "SELECT id FROM orders, customers": ("여러 테이블", "ambiguous"),
        "SELECT (SELECT id FROM customers)": ("여러 행", "more than"),
    }
    if shop.instance.name != "mariadb":
        errors["SELECT status, total FROM orders GROUP BY status"] = ("GROUP BY에 넣거나", "GROUP BY clause")
        errors["WITH t AS (SELECT id, sum(total) FROM orders) SELECT * FROM t"] = (
            "GROUP BY에 넣거나",
            "orders.id",
        )
    if shop.engine == "postgresql":
        errors["SELECT 1 / total FROM orders"] = ("0으로 나눴습니다", "division by zero")
        errors["SELECT 1 FROM orders WHERE status = 1"] = ("타입이 맞지 않", "operator does not exist")
    for sql, (korean, servers_line) in errors.items():
        answer = await tools.query(sql, language="ko")
        assert answer.is_error, sql
        assert korean in answer.of("error")[0].message
        assert servers_line in answer.text.partition("Server error")[2]


@pytest.mark.engines("mysql")
async def test_a_mismatch_of_types_that_mysql_lets_pass_is_told(tools):
    answer = await tools.query("SELECT count(*) FROM orders WHERE status = 1", language="ko")
    assert "타입이 맞지 않는 값" in answer.of("table")[0].notice
    assert "Truncated incorrect" in answer.text


async def test_a_missing_privilege_is_a_gap(shop):
    user, _ = await shop.new_account()
    await shop.execute(f"GRANT SELECT (id) ON orders TO {user}")
    async with open_data_tools(shop.instance.url(shop.name, user, "account-password")) as tools:
        answer = await tools.query("SELECT total FROM orders", language="ko")
    assert "권한이 없습니다" in answer.of("gap")[0].why
    assert "denied" in answer.text


@pytest.mark.engines("postgresql")
async def test_a_time_out_is_a_gap(tools, monkeypatch):
    monkeypatch.setitem(pool.Database.run.__kwdefaults__, "seconds", 0.5)
    endless = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    answer = await tools.query(endless, language="ko")
    assert (answer.is_error, answer.is_whole) == (True, False)
    assert "끝나지 않아 취소" in answer.of("gap")[0].why
