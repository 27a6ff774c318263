import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot.servers.perf.tuning.predicates import TableRef, read_predicates, read_tables


def read(sql, engine):
    return [
        " ".join(["|".join(table.name for table in each.tables) + f".{each.column}", each.kind])
        + (f" {each.wrap.kind} {each.wrap.name}".rstrip() if each.wrap else "")
        for each in read_predicates(sql, engine)
    ]


POSTGRESQL = {
    "SELECT * FROM Orders WHERE Email = $1 AND $2 < total ORDER BY id LIMIT $3": ["orders.email equality", "orders.total range", "orders.id order"],
    'SELECT 1 FROM "주문Log" WHERE "Kind" = ANY($1)': ["주문Log.Kind equality"],
    "SELECT 1 FROM t WHERE lower(email) = $1 AND at::date = $2 AND n + $3 > $4": ["t.email equality function lower", "t.at equality cast date", "t.n range arithmetic"],
    "SELECT 1 FROM t WHERE at > now() - interval $1 AND extract($2 from day) = $3": ["t.at range", "t.day equality function extract"],
    "SELECT 1 FROM t WHERE a LIKE '%x' AND b LIKE 'x%' AND c LIKE '%' || $1 AND d NOT LIKE 'x%'": ["t.a range wildcard LIKE", "t.b range pattern", "t.c range wildcard LIKE"],
    "SELECT 1 FROM t WHERE id = 1.0 AND a IN ($1 /*, ... */) AND b IS NULL": ["t.id equality number decimal", "t.a equality", "t.b equality"],
    "SELECT 1 FROM t WHERE a <> $1 AND b IS NOT NULL AND c NOT IN ($2) AND d = e": [],
    "SELECT 1 FROM a JOIN b x ON a.id = x.a_id WHERE code = $1": ["a|b.code equality", "a.id join", "b.a_id join"],
    "SELECT 1 FROM a WHERE EXISTS (SELECT 1 FROM b WHERE b.a_id = a.id)": ["b.a_id join"],
    "WITH c AS (SELECT * FROM t WHERE a = $1) SELECT * FROM c WHERE b = $2": ["t.a equality"],
    "UPDATE t SET a = $1 FROM u WHERE u.id = t.u_id AND u.k = $2": ["u.id join", "t.u_id join", "u.k equality"],
    "DELETE FROM t WHERE a = $1 OR a = $2": ["t.a equality"],
    "SELECT 1 FROM t WHERE a = $1 OR b <> $2": [],
    "SELECT 1 FROM t WHERE a IN (?, ?, …) AND b = ?…": ["t.a equality", "t.b equality"],
    "SELECT 1 FROM t WHERE a = $1 AND (b > $2 AND c IN ($3, $4,": ["t.a equality", "t.b range", "t.c equality"],
    "SELECT 1 FROM t WHERE a = 'x' AND b = 'cut he": ["t.a equality", "t.b equality"],
    "VACUUM t": [],
}  # fmt: skip
MYSQL = {
    "SELECT * FROM `shop` . `t` WHERE `lower` ( `email` ) = ? AND `k` IN (...) LIMIT ?, ...": ["t.email equality function lower", "t.k equality"],
    "SELECT DISTINCTROW `a` FROM `t` WHERE DATE ( `at` ) = ? AND `b` > NOW ( ) - INTERVAL ? SQL_TSI_DAY": ["t.at equality function date", "t.b range"],
    "SELECT COUNT ( * ) FROM `t` `x` WHERE `x` . `a` BETWEEN ? AND ? AND `x` . ...": ["t.a range"],
    "SELECT 1 FROM t WHERE phone = 01012345678 AND YEAR(at) = 2024": ["t.phone equality number integer", "t.at equality function year"],
    "SELECT 1 FROM t WHERE name LIKE CONCAT('%', ?) FOR UPDATE": ["t.name range wildcard LIKE"],
    "UPDATE a JOIN b USING (k) SET a.x = 1 WHERE b.y = 'z'": ["b.y equality", "a.k join", "b.k join"],
    "DELETE o FROM orders o WHERE o.state = 'x'": ["orders.state equality"],
}  # fmt: skip
CASES = [("postgresql", *case) for case in POSTGRESQL.items()] + [("mysql", *case) for case in MYSQL.items()]


@pytest.mark.parametrize(("engine", "sql", "expected"), CASES)
def test_predicates_are_read(engine, sql, expected):
    assert read(sql, engine) == expected


def test_tables_keep_their_schema_and_alias():
    tables = read_tables("WITH c AS (SELECT 1) SELECT 1 FROM shop.orders o, c, items", "postgresql")
    assert tables == [TableRef("shop", "orders", "o"), TableRef(None, "items", "items")]


@settings(max_examples=300)
@given(st.sampled_from(CASES), st.integers(0, 110), st.text("()'`\"?$1., …*/", max_size=4))
def test_a_damaged_statement_gives_only_columns_that_it_names(case, cut, damage):
    engine, sql, _ = case
    text = sql[:cut] + damage
    for predicate in read_predicates(text, engine):
        assert predicate.column.lower() in text.lower()


def test_starting_the_tools_does_not_import_sqlglot():
    code = "import sys, dosa_bot.servers.perf.tuning.advice, dosa_bot.servers.perf.ddl.review; sys.exit('sqlglot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("engine", ["postgresql", "mysql"])
@pytest.mark.parametrize(
    "rest",
    ["WHERE " + "date(" * 40 + "a" + ")" * 40 + " = 1", "JOIN u " * 40, "WHERE " + "(" * 4000],
    ids=range(3),
)
def test_text_that_makes_the_parser_backtrack_is_given_up_on(engine, rest):
    assert read(f"SELECT 1 FROM t {rest}", engine) == []


def test_nothing_of_a_statement_is_logged(caplog):
    assert read("LOCK TABLES kim_secret READ", "mysql") == []
    assert not caplog.records
