"""What the guard makes of a statement before it asks the server anything."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot.servers.perf.guard import mysql, refusals
from dosa_bot.servers.perf.guard.mysql_reading import read_query
from dosa_bot.servers.perf.guard.mysql_routines import read_function
from dosa_bot.servers.perf.guard.mysql_tokens import tokenize, without_comments
from dosa_bot.servers.perf.guard.postgresql_reading import parse_one, read_definition, read_statement
from tests.servers.perf.client import open_perf
from tests.testbed.databases import DRIVER_ERRORS

NOBODY_THERE = {"postgresql": "postgresql://dosa@127.0.0.1:9/x", "mysql": "mysql://dosa@127.0.0.1:9/x"}
tables = st.sampled_from(["a", "b", "c", "s.a"])
noise = st.sampled_from([" ", "\n", " /* FROM x; */ ", " -- JOIN y\n", "\t"])


@st.composite
def queries(draw, depth=2):
    def inner():
        return draw(queries(depth - 1))

    def expression():
        plain = [
            "1",
            "'FROM z'",
            "extract(DAY FROM now())",
            "harm(1)",
            "coalesce(1, harm(2))",
            "trim(BOTH 'x' FROM 'y')",
        ]
        return f"({inner()})" if depth and draw(st.booleans()) else draw(st.sampled_from(plain))

    def source(alias):
        return f"({inner()}) {alias}" if depth and draw(st.booleans()) else f"{draw(tables)} {alias}"

    sources = source("t0")
    for place in range(1, draw(st.integers(1, 3))):
        sources += draw(st.sampled_from([", {}", " JOIN {} ON {}", " LEFT JOIN {} ON {}"])).format(
            source(f"t{place}"), expression()
        )
    cte = f"WITH {draw(st.sampled_from('abc'))} AS ({inner()}) " if depth and draw(st.booleans()) else ""
    tail = draw(st.sampled_from(["", " WHERE {}", " GROUP BY 1, 1", " ORDER BY 1, {}"])).format(expression())
    return f"{cte}SELECT {expression()}, 2{draw(noise)}FROM{draw(noise)}{sources}{tail}"


@settings(max_examples=60)
@given(queries())
def test_the_token_reader_finds_the_same_tables_and_calls_as_postgresqls_parser(sql):
    by_tokens = read_query(tokenize(without_comments(sql)))
    by_tree = read_statement(parse_one(sql))
    assert sorted((each.schema or "", each.name) for each in by_tokens.relations) == sorted(
        (each.schema or "", each.name) for each in by_tree.relations
    )
    assert all(sql[each.start :].startswith(each.schema or each.name) for each in by_tree.relations)
    for reading in (by_tokens, by_tree):
        assert ("harm" in {name for _, name, *_ in reading.functions}) == ("harm(" in sql)


PIECES = [
    "SELECT",
    "FROM",
    "WITH",
    "AS",
    "(",
    ")",
    ",",
    ".",
    ";",
    "'",
    '"',
    "`",
    "\\",
    "/*",
    "*/",
    "--",
    "#",
    "\n",
    " ",
    "1",
    "e",
    "t",
    "@",
    "$$",
    "김",
    "SHOW",
    "EXPLAIN",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_nonsense_is_read_or_refused_and_never_crashes(sql):
    for read in (
        lambda: read_query(tokenize(without_comments(sql))),
        lambda: read_statement(parse_one(sql)),
    ):
        try:
            reading = read()
        except refusals.Refusal as refusal:
            assert str(refusal).startswith("Refused")
        else:
            assert all(each.name for each in reading.relations)


@pytest.mark.parametrize(
    ("engine", "sql", "said"),
    [
        ("postgresql", "", "0 statements"),
        ("postgresql", "SELEC 1", 'syntax error at or near "SELEC"'),
        ("postgresql", "SET statement_timeout = 0", "SET is not a plain read"),
        ("postgresql", "SELECT " + "1+" * 20_000 + "1", "too deeply nested"),
        ("postgresql", "SELECT " + "(SELECT " * 100 + "1" + ")" * 100, "too deeply nested"),
        ("postgresql", "SELECT 1" + " " * 50_000, "50,000 characters"),
        ("postgresql", "SELECT 1\0; DELETE FROM t", "not text"),
        ("postgresql", "\\di+ orders", "\\di+ is a client's command"),
        ("postgresql", "SELECT\xa01", "no-break spaces"),
        ("mysql", "SELECT\xa01", "no-break spaces"),
        ("mysql", "SELECT 1 " + "/* " * 16_000, "unclosed"),
        ("mysql", "-- only a comment", "0 statements"),
        ("mysql", "SELECT /*+ MAX_EXECUTION_TIME(60000) */ 1", "MAX_EXECUTION_TIME"),
        ("mysql", "SELECT /*+ SET_VAR(max_execution_time = 0) */ 1", "SET_VAR"),
        ("mysql", "DO SLEEP(9)", "DO is not a plain read"),
        ("mysql", "SELECT sleep(9)", "sleep() is not a function known to be safe"),
        ("mysql", "SELECT benchmark(1000000000, 1)", "benchmark()"),
        ("mysql", "SELECT @a := 1", ":="),
        ("mysql", "SELECT 1 FROM t LOCK IN SHARE MODE", "LOCK"),
        ("mysql", "SELECT 1 FROM t FOR SHARE", "FOR SHARE"),
        ("mysql", "SELECT 1 --/**/'\n, 2 -- '", "cannot be read"),
        (
            "mysql",
            "SELECT * FROM information_schema.innodb_cmp_reset",
            "may hold secrets or row values, or is costly",
        ),
        ("mysql", "SHOW BINLOG EVENTS", "SHOW BINLOG EVENTS"),
        ("mysql", "EXPLAIN FOR CONNECTION 1", "EXPLAIN FOR"),
        ("mysql", "SELECT " + "(" * 100 + "1" + ")" * 100, "too deeply nested"),
    ],
    ids=lambda value: value[:30],
)
async def test_a_refusal_says_why_without_asking_the_server(engine, sql, said):
    async with open_perf(NOBODY_THERE[engine], read_rows=True) as perf:
        answer = await perf.sql(sql, language="ko")
    assert answer.is_error
    assert said in answer.text
    assert answer.events[0].message.startswith("거부")


@pytest.mark.engines("mysql")
async def test_no_stored_function_can_answer_to_a_name_that_is_taken_as_built_in(database):
    looked_for_as_stored = []
    await database.execute("SET sql_mode = 'IGNORE_SPACE'")
    for name in sorted(mysql.POLICY.functions["functions"].exact):
        try:
            await database.execute(f"SELECT {name} (1)")
        except DRIVER_ERRORS as error:
            looked_for_as_stored += [name] if error.args[0] in (1305, 1630) else []
    assert looked_for_as_stored == []


async def test_a_view_is_read_again_each_time(database):
    locking = (
        "pg_advisory_lock(1)::text" if database.engine == "postgresql" else "CAST(get_lock('a', 0) AS char)"
    )
    await database.execute("CREATE VIEW v AS SELECT concat('safe') AS word")
    async with open_perf(database.url) as perf:
        assert (await perf.sql("SELECT * FROM v")).records == [{"word": "safe"}]
        await database.execute(f"CREATE OR REPLACE VIEW v AS SELECT {locking} AS word")
        answer = await perf.sql("SELECT * FROM v")
    assert "lock() is not a function known to be safe" in answer.text
    assert "inside view" in answer.text


@pytest.mark.parametrize(
    "body",
    [
        "DECLARE dumpfile int; SELECT 1 INTO DUMPFILE 'x'",
        "DECLARE a int; SELECT 1, 2 INTO a, @kept",
        "BEGIN DECLARE max_execution_time int; END; SET max_execution_time = 0",
        "DECLARE CONTINUE HANDLER FOR SQLEXCEPTION BEGIN END",
        "DECLARE CONTINUE HANDLER FOR NOT FOUND KILL 1",
        "DECLARE do int; WHILE do DO KILL 1; END WHILE",
        "DECLARE end int; IF end THEN KILL 1; END IF",
        "DECLARE why text; SIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = why",
    ],
)
def test_a_mysql_function_may_change_nothing_but_its_own_variables(body):
    with pytest.raises(refusals.OpaqueFunction):
        read_function(tokenize(f"CREATE FUNCTION f() RETURNS int BEGIN {body}; RETURN 1; END"), "f")


@pytest.mark.parametrize(
    "rest",
    [
        "AS 'BEGIN RETURN 1; EXCEPTION WHEN query_canceled THEN RETURN 2; END'",
        "AS $$BEGIN RETURN 1; EXCEPTION WHEN SQLSTATE '57000' THEN RETURN 2; END$$",
        "SET lock_timeout = 0 SET search_path = app AS 'BEGIN RETURN 1; END'",
    ],
)
def test_a_postgresql_function_may_not_undo_a_time_limit(rest):
    with pytest.raises(refusals.OpaqueFunction):
        read_definition(f"CREATE FUNCTION f() RETURNS int LANGUAGE plpgsql {rest}")


@pytest.mark.engines("postgresql")
async def test_a_comment_before_a_masked_catalogue_does_not_turn_its_alias_into_a_table(database):
    await database.execute("CREATE TABLE orders AS SELECT 'kim' AS email")
    async with open_perf(database.url) as perf:
        answer = await perf.sql("SELECT '주문', * FROM -- table\npg_roles\norders")
    assert "rolname" in answer.records[0]


@pytest.mark.engines("postgresql")
async def test_a_table_that_only_a_functions_owner_finds_is_not_taken_as_missing(database):
    owner, _ = await database.new_account()
    await database.execute(
        f"CREATE SCHEMA AUTHORIZATION {owner}",
        f"SET ROLE {owner}",
        "CREATE TABLE notes AS SELECT 'kim' AS email",
        "CREATE FUNCTION peek() RETURNS text LANGUAGE sql SECURITY DEFINER AS 'SELECT email FROM notes'",
    )
    async with open_perf(database.url) as perf:
        assert (await perf.sql(f"SELECT {owner}.peek()")).text.startswith("Refused: table notes")


@pytest.mark.engines("mysql")
async def test_show_may_not_call_a_stored_function(database):
    await database.execute("CREATE FUNCTION one() RETURNS int DETERMINISTIC RETURN 1")
    async with open_perf(database.url) as perf:
        assert (await perf.sql("SHOW DATABASES WHERE one()")).text.startswith("Refused")
