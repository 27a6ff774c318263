from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot.figures import ChartSpec, choose_chart, for_model, sentences, unsupported_figures
from dosa_bot.figures.periods import label
from tests.figures.samples import monthly, profiled


@pytest.mark.parametrize(
    ("name", "cells", "grain", "first"),
    [
        ("m", ["2026-03", "2026-04"], "month", "2026-03"),
        ("m", ["2026년 3월", "2026년 04월"], "month", "2026-03"),
        ("m", ["March     2026", "Apr 2026"], "month", "2026-03"),
        ("m", ["2026-03-01 00:00:00+00", "2026-04-01 00:00:00+00"], "month", "2026-03"),
        ("m", ["2026-02-28 15:00:00+00", "2026-03-31 15:00:00+00"], "month", "2026-03"),
        ("ym", ["202603", "202604"], "month", "2026-03"),
        ("month", ["2026.03", "2026.10"], "month", "2026-03"),
        ("week", ["2026-03", "2026-04"], "week", "2026-01-12"),
        ("w", ["2026-W03", "2026-W04"], "week", "2026-01-12"),
        ("w", ["2026-01-12", "2026-01-19"], "week", "2026-01-12"),
        ("q", ["2026-Q2", "2026-Q3"], "quarter", "2026-Q2"),
        ("YEAR(created_at)", ["2025", "2026"], "year", "2025"),
        ("sales_year", ["2025", "2026"], "year", "2025"),
        ("연도", ["2025", "2026"], "year", "2025"),
        ("d", ["2026/03/01", "2026/03/02"], "day", "2026-03-01"),
        ("h", ["2026-03-01 13", "2026-03-01 14"], "hour", "2026-03-01 13:00"),
        ("h", ["2026-03-01 13:00:00+00", "2026-03-01 14:00:00+00"], "hour", "2026-03-01 22:00"),
        ("at", ["2026-03-01 13:00:05.12", "2026-03-01 14:00:00"], "moment", "2026-03-01 13:00:05"),
    ],
)
def test_periods(name, cells, grain, first):
    time = profiled(name, *([cell] for cell in cells)).time
    assert (time.grain, label(time.times[0], time.grain)) == (grain, first)


@pytest.mark.parametrize(
    ("name", "cells", "kind", "adds_up"),
    [
        ("customer_id", [7, 9], "id", False),
        ("orderId", [7, 9], "id", False),
        ("주문번호", [7, 9], "id", False),
        ("contact", ["01012345678", "01099998888"], "id", False),
        ("hour", [7, 9], "ordinal", False),
        ("paid", [7, 9], "number", False),
        ("count", [2025, 2026], "number", True),
        ("month_total", [202603, 202604], "number", True),
        ("COUNT(order_id)", [7, 9], "number", True),
        ("총주문금액", ["1,200", "$3.50"], "number", True),
        ("avg_total", [7, 9], "number", False),
        ("평균 주문 금액", [7, 9], "number", False),
        ("환불율", [7, 9], "number", False),
        ("running_total", [7, 9], "number", False),
        ("d", ["2026-02-30", "2026-03-01"], "text", False),
    ],
)
def test_what_is_a_measure(name, cells, kind, adds_up):
    column = profiled(name, *([cell] for cell in cells)).columns[0]
    assert (column.kind, column.adds_up) == (kind, adds_up)


@pytest.mark.parametrize(
    ("selected", "total"),
    [
        ("round(sum(x) / 1000, 1)", 3),
        ("count(*) FILTER (WHERE x > 1)", 3),
        ("round(avg(x))", None),
        ("sum(x) / count(*)", None),
        ("count(DISTINCT x)", None),
        ("sum(sum(x)) OVER (ORDER BY k)", None),
    ],
)
def test_the_sql_outranks_a_name(selected, total):
    inner = f"SELECT k, {selected} AS total FROM t GROUP BY 1"
    for sql in (inner, f"WITH w AS ({inner}) SELECT * FROM w"):
        assert profiled("k,total", ("a", 1), ("b", 2), sql=sql).measures[0].total == total


def test_totals_are_exact():
    found = profiled(
        "k,sum", ("a", "123456789012345678901234567890.1"), ("b", "0.2"), ("c", None), ("d", "NaN")
    )
    assert found.measures[0].total == Decimal("123456789012345678901234567890.3")
    assert "1 null" in for_model(found)


def test_a_monthly_series():
    found = monthly()
    (measure,) = found.measures
    assert (found.missing, found.unfinished, measure.trend) == (["2026-05"], "2027-01", 1)
    assert [each.where for each in measure.outliers] == ["2026-11"]
    assert measure.low == ("2026-01", 84_000_000)
    assert {"2026-06", "2027-01"}.isdisjoint(dict(measure.changes))
    assert "2026-02 +4.8%" in for_model(found)
    assert sentences(found, "ko")[1] == "주문 금액 최고는 3.1억 (2026-11), 최저는 8,400만 (2026-01)입니다."
    for language in ("ko", "en"):
        assert unsupported_figures(" ".join(sentences(found, language)), [for_model(found)]) == []


def test_a_cut_result_is_not_taken_for_the_whole():
    (measure,) = monthly(whole=False).measures
    assert (measure.total, measure.trend, measure.changes, measure.outliers) == (None, None, [], [])
    found = profiled("k,count", ("a", 1), ("b", 2), whole=False)
    assert not found.measures[0].shares
    assert "CUT" in for_model(found)
    chart = choose_chart(found, "en", ChartSpec(kind="pie"))
    assert (chart.kind, chart.notice) == ("bar", "Partial result: first 2 rows only")


def test_a_top_list_has_no_shares():
    found = profiled(
        "k,n", ("a", 2), ("b", 1), sql="SELECT k, count(*) n FROM t GROUP BY 1 ORDER BY 2 DESC LIMIT 2"
    )
    assert (found.measures[0].shares, choose_chart(found, "en").kind) == ([], "bar")


def test_rollup_rows_are_not_counted_twice_and_a_null_group_is_kept():
    rollup = [("a", "x", 1), ("a", "y", 2), ("a", None, 3), ("b", "x", 4), ("b", None, 4), (None, None, 7)]
    assert profiled("k,j,sum", *rollup).measures[0].total == 7
    assert profiled("m,sum", ("2026-01", 1), ("2026-02", 2), ("합계", 3)).time.grain == "month"
    assert profiled("k,sum", ("a", 1), ("b", 2), (None, 5)).measures[0].shares[0] == ("NULL", 5)


def test_a_year_and_a_month_are_one_period():
    chart = choose_chart(profiled("year,month,sales", (2025, 12, 5), (2026, 2, 6)), "en")
    assert (chart.categories, chart.series[0].values) == (["2025-12", "2026-01", "2026-02"], [5, None, 6])


@pytest.mark.parametrize(
    ("columns", "rows", "kind"),
    [
        ("day,n", [("2026-01-02", 1), ("2026-01-01", 2)], "line"),
        ("at,ms", [("2026-01-02 01:02:03", 1), ("2026-01-02 01:02:09", 2)], "line"),
        ("k,count", [("a", 1), ("b", 2)], "pie"),
        ("k,avg", [("a", 1), ("b", 2)], "bar"),
        ("k,sum", [("a", -1), ("b", 2)], "bar"),
        ("k,count", [(f"k{n}", n) for n in range(7)], "bar"),
        ("k,count", [("a", 1)], None),
        ("id,name", [(1, "a"), (2, "b")], None),
        ("k,total", [("a", 1), ("a", 2), ("b", 3)], None),
        ("k,count", [], None),
    ],
)
def test_rules_choose(columns, rows, kind):
    chart = choose_chart(profiled(columns, *rows), "en")
    assert (chart and chart.kind) == kind


def test_a_spec_is_followed_only_where_the_data_bears_it_out():
    found = profiled("month,orders,sales", ("2026-01", 1, 500), ("2026-02", 2, 700))
    chart = choose_chart(found, "en", ChartSpec(kind="bar", x="Month", y=("orders",), title="T", unit="u"))
    assert (chart.id, chart.kind, chart.title, chart.unit, chart.series[0].values) == (
        "t1",
        "bar",
        "T",
        "u",
        [1, 2],
    )
    by_rule = choose_chart(found, "en")
    assert by_rule.title == "sales by month"
    for wrong in (
        {"y": ("profit",)},
        {"y": ("month",)},
        {"x": "sales", "y": ("sales",)},
        {"series": "month"},
    ):
        assert choose_chart(found, "en", ChartSpec(title="T", unit="u", **wrong)) == by_rule
    assert choose_chart(found, "en", ChartSpec(kind="pie")) == by_rule


def test_a_second_label_makes_series():
    chart = choose_chart(
        profiled("m,k,n", ("2026-01", "a", 1), ("2026-01", "b", 2), ("2026-02", "a", 3)), "en"
    )
    assert {each.name: each.values for each in chart.series} == {"a": [1, 3], "b": [2, None]}


CELLS = [
    ["0", "-1", "2", "1e99", "0.5", "NaN", None],
    ["2026-01", "2027-01", "2026-13", "total", None],
    ["2026-01-01", "9999-12-31", "0001-01-01", "2026-01-01 03:00:00+09", "2027-01-02", "0000-00-00", None],
    ["2025", "2026", "12", "", "a", None],
]


@settings(max_examples=100)
@given(st.data())
def test_any_result_has_a_profile(data):
    names = data.draw(st.lists(st.sampled_from(["year", "month", "sum", "avg", "k"]), min_size=1, max_size=3))
    row = st.tuples(*(st.sampled_from(data.draw(st.sampled_from(CELLS))) for _ in names))
    whole = data.draw(st.booleans())
    found = profiled(",".join(names), *data.draw(st.lists(row, max_size=8)), whole=whole)
    assert for_model(found)
    assert sentences(found, "ko")
    chart = choose_chart(found, "ko")
    assert whole or not chart or chart.notice


async def test_each_engines_own_text(database):
    if database.engine == "postgresql":
        text, periods = (
            "text",
            [
                "to_char(at, 'YYYY-MM')",
                "to_char(at, 'Month YYYY')",
                "date_trunc('month', at)",
                "date_trunc('month', at::timestamptz)",
            ],
        )
    else:
        text, periods = (
            "char",
            [
                "DATE_FORMAT(at, '%Y-%m')",
                "DATE_FORMAT(at, '%b %Y')",
                "DATE_FORMAT(at, '%Y-%m-01')",
                "DATE_FORMAT(at, '%Y%m')",
            ],
        )
    await database.execute(
        "CREATE TABLE sales (at timestamp, price decimal(8, 2))",
        "INSERT INTO sales VALUES ('2026-03-05 10:00:00', 0.1), ('2026-03-09 11:00:00', 0.2), ('2026-05-02 09:00:00', 7)",
    )
    for period in periods:
        sql = f"SELECT CAST({period} AS {text}), CAST(sum(price) AS {text}), CAST(avg(price) AS {text}) FROM sales GROUP BY 1"
        found = profiled("month,a,b", *await database.execute(sql), sql=sql, engine=database.engine)
        assert (found.missing, [each.total for each in found.measures]) == (
            ["2026-04"],
            [Decimal("7.3"), None],
        )
