import re

import pytest

from dosa_bot.errors import DosaError
from dosa_bot.servers.perf.connections import Rows, Statement
from dosa_bot.servers.perf.failures import Rejected
from dosa_bot.servers.perf.guard.refusals import Refusal
from dosa_bot.servers.perf.tuning import postgresql_plans
from tests.servers.perf.client import open_perf
from tests.servers.perf.tuning.shop import everything, named, open_tools
from tests.testbed.incidents import CUSTOMER_VALUE

postgresql, mysql = pytest.mark.engines("postgresql"), pytest.mark.engines("mysql")


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT * FROM orders WHERE code = 'c7'", ["missing_index orders(code)"]),
        ("/* app */ explain SELECT * FROM orders o WHERE o.code = 'c7';", ["missing_index orders(code)"]),
        ("SELECT * FROM orders WHERE lower(phone) = '0107'", ["index_defeated orders(phone)"]),
        ("SELECT * FROM orders WHERE CAST(placed_at AS date) = '2026-02-01'", ["index_defeated orders(placed_at)"]),
        ("SELECT * FROM orders WHERE phone LIKE '%107'", ["index_defeated orders(phone)"]),
        ("SELECT * FROM orders WHERE id + 1 = 8", ["index_defeated orders(id)"]),
        ("SELECT * FROM orders o JOIN users u ON u.id = o.user_id WHERE name = 'Kim'", ["missing_index orders(user_id)"]),
        ("SELECT * FROM orders ORDER BY total DESC LIMIT 5", ["missing_index orders(total)"]),
        ("SELECT sum(total) FROM orders", ["big_scan orders"]),
        ("SELECT * FROM orders ORDER BY code", ["big_scan orders", "big_sort Sort"]),
        ("SELECT * FROM orders WHERE phone = '0107' AND state = 'paid'", []),
        ("SELECT * FROM orders LIMIT 10", []),
        ("SELECT * FROM orders ORDER BY id DESC LIMIT 10", []),
        ("SELECT * FROM users WHERE name = 'Kim'", []),
    ],
)  # fmt: skip
async def test_problems_are_named(tools, sql, expected):
    answer = await tools.explain(sql)
    assert named(answer) == expected, answer.text
    assert answer.records
    assert not answer.of("gap")
    assert ("No problem found" in answer.text) == (not expected)


async def test_a_comparison_across_types_defeats_the_index(shop, tools):
    column, value = ("id", "abs(7.0)") if shop.engine == "postgresql" else ("phone", "107")
    answer = await tools.explain(f"SELECT * FROM orders WHERE {column} = {value}")
    assert named(answer) == [f"index_defeated orders({column})"]


@postgresql
async def test_each_reading_of_a_table_is_judged_by_its_own_filter(tools):
    answer = await tools.explain(
        "SELECT * FROM orders o WHERE lower(o.phone) = '0107' AND user_id IN (SELECT user_id FROM orders WHERE total > 5 OFFSET 0)"
    )
    assert named(answer) == ["index_defeated orders(phone)", "big_scan orders"]


@mysql
async def test_a_defeated_index_is_named_on_the_table_that_is_looked_up(tools):
    answer = await tools.explain(
        "SELECT * FROM orders a STRAIGHT_JOIN orders b ON b.id = a.total WHERE lower(b.phone) = '0107'"
    )
    assert "index_defeated orders(phone)" in named(answer)


async def test_korean_for_people_and_english_for_the_model(tools):
    answer = await tools.explain("SELECT * FROM orders WHERE code = 'c7'", language="ko")
    [finding], [table] = answer.of("finding"), answer.of("table")
    assert all(re.search("[가-힣]", each) for each in (finding.summary, finding.risk, table.title))
    assert not re.search("[가-힣]", answer.text)


@pytest.mark.parametrize(
    ("sql", "verb"),
    [
        ("UPDATE orders SET total = 0 WHERE code = 'c7'", "UPDATE"),
        ("EXPLAIN ANALYZE DELETE FROM orders WHERE code = 'c7'", "DELETE"),
        ("INSERT INTO digits SELECT id FROM orders WHERE code = 'c7'", "INSERT"),
        ("SELECT * FROM orders WHERE code = 'c7' FOR UPDATE", "FOR UPDATE"),
    ],
)
async def test_a_write_is_run_only_as_the_select_that_finds_its_rows(shop, with_rows, sql, verb):
    answer = await with_rows.explain(sql, analyze=True)
    assert named(answer) == ["missing_index orders(code)"]
    assert f"finds the rows of this {verb}" in answer.text
    assert answer.of("sql")[0].sql.startswith("SELECT")
    assert await shop.execute("SELECT total, (SELECT count(*) FROM digits) FROM orders WHERE id = 7") == [
        (7, 10)
    ]


async def test_a_write_across_tables_keeps_its_join(shop, tools):
    for sql in {
        "postgresql": ["UPDATE orders o SET total = 0 FROM users u WHERE u.id = o.user_id AND u.name = 'Kim' RETURNING 1", "WITH k AS (SELECT 1) DELETE FROM orders USING users u WHERE u.id = orders.user_id AND u.name = 'Kim'"],
        "mysql": ["UPDATE IGNORE orders o JOIN users u ON u.id = o.user_id SET total = (SELECT 1 LIMIT 1) WHERE u.name = 'Kim'", "DELETE o FROM orders o JOIN users u ON u.id = o.user_id WHERE u.name = 'Kim'", "DELETE FROM o USING orders o, users u WHERE u.id = o.user_id AND u.name = 'Kim'"],
    }[shop.engine]:  # fmt: skip
        assert named(await tools.explain(sql)) == ["missing_index orders(user_id)"]


@pytest.mark.parametrize(
    "sql",
    ["", "DROP TABLE orders", "SELECT 1; DELETE FROM orders", "ANALYZE TABLE orders", "SELECT 'a\0'", "EXPLAIN", "UPDATE", "SELECT * FROM absent", "SELECT absent FROM orders", "DELETE FROM orders WHERE sleep(1) = pg_sleep(1)", "WITH d AS (DELETE FROM orders RETURNING 1) SELECT * FROM d", "SELECT " + "1," * 30_000],
    ids=lambda sql: repr(sql[:30]),
)  # fmt: skip
async def test_what_cannot_be_planned_is_an_error(with_rows, sql):
    with pytest.raises(DosaError):
        await with_rows.explain(sql, analyze=True)


async def test_analyze_needs_rows(tools, with_rows):
    sql = "SELECT * FROM orders WHERE code = 'c7'"
    for answer in (await tools.explain(sql, True), await with_rows.explain(sql, True, withhold_rows=True)):
        assert "read_rows" in answer.of("gap")[0].fix
        assert "rows" not in answer.records[0]
    assert (await with_rows.explain(sql, True)).records[0]["rows"] in ("1", "20,000")


async def test_a_sort_on_disk_is_named(shop, with_rows):
    answer = await with_rows.explain("SELECT repeat(code, 90) AS wide FROM orders ORDER BY wide, total", True)
    assert "temp_spill Sort" in named(answer)
    assert "temp_spill Sort" not in named(await with_rows.explain("SELECT * FROM users ORDER BY name", True))


@postgresql
async def test_a_bad_estimate_is_named_and_a_limit_is_not_one(with_rows):
    answer = await with_rows.explain("SELECT count(*) FROM orders WHERE upper(state) = 'PAID'", True)
    [finding] = [each for each in answer.of("finding") if each.kind == "bad_estimate"]
    assert finding.summary == "The planner expected 100 rows and got 20,000."
    assert finding.command == 'ANALYZE "public"."orders";'
    assert "missing_index" not in answer.text
    assert named(await with_rows.explain("SELECT * FROM orders LIMIT 1", True)) == []


@postgresql
async def test_a_run_past_the_limit_still_gives_the_estimated_plan(with_rows, monkeypatch):
    run = type(with_rows.database).run

    async def hurried(database, statements, **options):
        is_run = statements and "ANALYZE" in statements[0].sql
        return await run(database, statements, **({"seconds": 0.05} if is_run else options))

    monkeypatch.setattr(type(with_rows.database), "run", hurried)
    answer = await with_rows.explain("SELECT count(*) FROM orders a, orders b, orders c", True)
    assert "did not finish" in answer.of("gap")[0].why
    assert "estimates, not run" in answer.text


@postgresql
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM orders WHERE code = $1 LIMIT $2",
        "UPDATE orders SET total = $1 WHERE code = $2",
        "SELECT extract($1 from placed_at), now() - interval $2 FROM orders WHERE code IN ($3 /*, ... */)",
        "SELECT '$9 ?' FROM orders WHERE code IN (?, ?, …)",
    ],
)
async def test_parameters_get_a_generic_plan_and_leave_nothing(tools, sql):
    answer = await tools.explain(sql)
    assert named(answer) == ["missing_index orders(code)"], answer.text
    assert "generic plan" in answer.text
    left = await tools.database.fetch("SELECT name FROM pg_prepared_statements WHERE name LIKE 'dosa_plan%'")
    assert left.rows == []


@postgresql
async def test_a_setting_holds_for_one_statement(tools):
    show = "SHOW plan_cache_mode"
    outcomes = await tools.database.run(
        [Statement(show, settings=[("plan_cache_mode", "force_generic_plan")]), Statement(show)]
    )
    assert [each.rows for each in outcomes] == [[["force_generic_plan"]], [["auto"]]]


@postgresql
async def test_a_parameter_of_no_known_type_asks_for_a_value(tools):
    answer = await tools.explain("SELECT * FROM orders WHERE code = $1 AND total > $2 + $3")
    assert "typical value" in answer.of("gap")[0].fix
    assert named(answer) == ["missing_index orders(code, total)"]


@postgresql
async def test_a_value_folded_into_the_plan_or_an_error_is_masked(shop, tools, with_rows):
    await shop.execute(
        "CREATE FUNCTION first_email() RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT email FROM users WHERE id = 1'"
    )
    sql = "SELECT * FROM orders WHERE code = first_email() ORDER BY code || first_email()"
    assert CUSTOMER_VALUE in (await with_rows.explain(sql)).text
    assert CUSTOMER_VALUE not in everything(await tools.explain(sql))
    assert CUSTOMER_VALUE not in everything(
        await tools.advise("SELECT * FROM orders WHERE coalesce(code, first_email()) = 'x'")
    )
    with pytest.raises(Rejected) as raised:
        await tools.explain("SELECT * FROM orders WHERE id = first_email()::int")
    assert CUSTOMER_VALUE not in str(raised.value)


@postgresql
async def test_a_view_is_seen_through(shop, tools):
    await shop.execute("CREATE VIEW sales AS SELECT code AS reference FROM orders")
    assert named(await tools.explain("SELECT * FROM sales WHERE reference = 'c7'")) == [
        "missing_index orders(code)"
    ]


@postgresql
async def test_partitions_are_folded_and_add_up(shop, tools):
    await shop.execute(
        'CREATE TABLE "주문Log" (id int, code text) PARTITION BY HASH (id)',
        *(
            f'CREATE TABLE log_{n} PARTITION OF "주문Log" FOR VALUES WITH (MODULUS 20, REMAINDER {n})'
            for n in range(20)
        ),
        'INSERT INTO "주문Log" SELECT id, code FROM orders',
        'ANALYZE "주문Log"',
    )
    answer = await tools.explain('SELECT * FROM "주문Log" WHERE code = $1')
    assert named(answer) == ["missing_index 주문Log(code)"]
    assert answer.records[-1]["step"] == "· … 18 more alike"
    generator, parent = answer.of("finding")[0].command.split(" \\gexec\n")
    await shop.execute(*(row[0] for row in await shop.execute(generator)), parent)
    assert await shop.execute("SELECT count(*) FROM pg_indexes WHERE tablename ~ '^log_'") == [(20,)]
    assert (
        (await tools.explain('SELECT * FROM "주문Log" WHERE id = $1'))
        .records[1]["step"]
        .startswith("· Seq Scan")
    )


def test_a_plan_too_large_to_fetch_is_refused():
    with pytest.raises(Refusal):
        postgresql_plans.read_outcomes([Rows(is_abandoned=True)])


@mysql
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM users WHERE email = '{email}'",
        "SELECT * FROM users WHERE id = 1 AND name = '{name}'",
        "SELECT * FROM users u JOIN orders o ON o.user_id = u.id WHERE u.email = '{email}'",
        "SELECT * FROM orders o LEFT JOIN users u ON u.email = '{email}'",
        "SELECT * FROM orders WHERE (SELECT name FROM users WHERE id = 1) = '{name}'",
        "SELECT * FROM orders WHERE phone = (SELECT email FROM users WHERE name = '{name}')",
        "SELECT * FROM orders WHERE EXISTS (SELECT 1 FROM users WHERE name = '{name}')",
        "SELECT * FROM orders WHERE total = 1 OR EXISTS (SELECT 1 FROM users WHERE email = '{email}')",
        "SELECT * FROM orders, (SELECT count(*) AS n FROM users WHERE name = '{name}') d WHERE d.n > 0",
        "SELECT max(email) FROM users WHERE email = '{email}'",
        "SELECT * FROM users WHERE id = 1 AND exp(999 * (name = '{name}')) > 0",
        "SELECT * FROM orders WHERE first_name() = '{name}'",
    ],
)
async def test_a_plan_does_not_confirm_a_guess(shop, tools, sql, caplog):
    await shop.execute(
        "CREATE FUNCTION IF NOT EXISTS first_name() RETURNS text DETERMINISTIC RETURN (SELECT name FROM users WHERE id = 1)"
    )
    caplog.clear()
    right = await tools.explain(sql.format(email=CUSTOMER_VALUE, name="Kim"))
    wrong = await tools.explain(sql.format(email="nobody@customer.example", name="Kam"))
    assert right.text == wrong.text
    assert CUSTOMER_VALUE not in right.text + caplog.text


@mysql
async def test_a_withheld_plan_still_names_the_lookup_and_the_problem(tools, with_rows):
    sql = "SELECT * FROM users u JOIN orders o ON o.user_id = u.id WHERE u.id = 1"
    answer = await tools.explain(sql)
    assert [each["access"] for each in answer.records] == [
        "unique-key lookup (PRIMARY)",
        "no index fits its conditions",
    ]
    assert named(answer) == ["missing_index orders(user_id)"]
    assert (await with_rows.explain(sql)).records[0]["step"] == "Unique-key lookup using PRIMARY on u"


@mysql
async def test_a_digest_is_planned_by_its_sample_which_stays_unseen(shop, tools):
    await shop.execute(
        f"SELECT total, state FROM orders WHERE phone = 1077777 AND code IN ('{CUSTOMER_VALUE}', 'b')"
    )
    for sql in (
        "SELECT `total` , `state` FROM `orders` WHERE `phone` = ? AND CODE IN (...)",
        "select total, state from orders where phone = ? and code in (?, ?)",
    ):
        answer = await tools.explain(sql)
        if shop.instance.name == "mariadb":
            assert "keeps no samples" in answer.of("gap")[0].why
        else:
            assert named(answer) == ["index_defeated orders(phone)"], answer.text
        assert not re.search(f"{CUSTOMER_VALUE}|1077777", everything(answer))
    unseen = await tools.explain("SELECT id FROM orders WHERE total = ?")
    assert "typical value" in unseen.of("gap")[0].fix
    assert named(unseen) == ["missing_index orders(total)"]


async def test_an_account_that_cannot_plan_gets_a_gap_and_the_catalogues_view(shop):
    user, url = await shop.new_account()
    await shop.execute(
        f"GRANT pg_monitor TO {user}"
        if shop.engine == "postgresql"
        else f"GRANT REFERENCES ON {shop.name}.* TO {user}"
    )
    async with open_tools(url, shop.name) as tools:
        answer = await tools.explain("SELECT * FROM orders WHERE code = 'c7'")
    assert "lacks a privilege" in answer.of("gap")[0].why
    assert named(answer) == ["missing_index orders(code)"]
    assert "with no plan" in answer.text


async def test_it_does_not_queue_behind_a_lock(shop, tools):
    async with shop.instance.session(shop.name) as holder:
        await holder.execute(
            *(["BEGIN", "LOCK orders"] if shop.engine == "postgresql" else ["LOCK TABLES orders WRITE"])
        )
        answer = await tools.explain("SELECT * FROM orders WHERE code = 'c7'")
        await holder.execute("ROLLBACK" if shop.engine == "postgresql" else "UNLOCK TABLES")
    assert "queue for a lock" in answer.of("gap")[0].why


async def test_the_tools_answer_over_mcp(shop):
    sql = "SELECT * FROM orders WHERE code = 'c7'"
    async with open_perf(shop.url) as perf:
        answers = [await perf.call(tool, sql=sql) for tool in ("explain", "advise_indexes")]
        answers.append(await perf.sql(f"EXPLAIN {sql}"))
        review = await perf.call("review_ddl", sql=answers[0].of("finding")[0].command)
    assert [named(answer) for answer in answers] == [["missing_index orders(code)"]] * 3
    assert "it builds an index. Meanwhile reads and writes go on." in review.text
