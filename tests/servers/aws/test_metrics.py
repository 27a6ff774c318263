from datetime import timedelta

import pytest

from tests.servers.aws.conftest import NOW, ask


def an_hour(days_ago):
    start = NOW - timedelta(days=days_ago)
    return f"{start.isoformat()}/{(start + timedelta(hours=1)).isoformat()}"


async def test_a_metric_is_summarised_and_charted_for_each_instance(aws):
    aws.set_metrics("order-1", CPUUtilization=aws.between(60, 30, 60, 20))

    answer = await ask("metrics", server="order", metrics=["cpuutilization"])

    table, chart = answer.events
    assert table.title == "Metrics of order, 2027-01-02 11:00–12:00 KST (every 1m)"
    assert table.rows[0] == [
        "CPUUtilization order-1 (writer)",
        "40%",
        "60%",
        "01-02 11:00",
        "20%",
        "×2",
        "×2",
    ]
    assert [(each.name, len(each.points)) for each in chart.series] == [(f"order-{n}", 60) for n in (1, 2, 3)]
    assert len(answer.text) < 400


@pytest.mark.parametrize(
    ("days_ago", "every"), [(1, "1m"), (14, "1m"), (15, "5m"), (60, "5m"), (63, "1h"), (400, "1h")]
)
async def test_old_data_is_read_at_the_resolution_that_is_left(aws, days_ago, every):
    table, _ = (await ask("metrics", server="pay", metrics=["CPUUtilization"], when=an_hour(days_ago))).events

    assert table.title.endswith(f"(every {every})")
    assert table.rows[0][-2:] == ["0%", "0%"]


async def test_a_one_minute_spike_survives_a_week(aws):
    aws.set_metrics("pay", CPUUtilization=aws.between(3000, 2999, 100, 20))

    table, chart = (await ask("metrics", server="pay", metrics=["CPUUtilization"], when="last 7d")).events

    assert table.rows[0][1:4] == ["20%", "100%", "12-31 10:00"]
    assert max(value for _, value in chart.series[0].points) == 100
    assert len(chart.series[0].points) <= 120


@pytest.mark.parametrize("when", ["last 1h", "last 3d"])
async def test_a_count_taken_every_five_minutes_is_the_same_rate_at_any_resolution(aws, when):
    cluster = {"DBClusterIdentifier": "order"}
    aws.put_metrics("AWS/RDS", cluster, VolumeReadIOPs=lambda at: None if at.minute % 5 else 500)

    table, _ = (await ask("metrics", server="order", metrics=["VolumeReadIOPs"], when=when)).events

    assert table.rows[0][1] == "100/min"


async def test_units_are_converted_and_auroras_name_for_lag_is_found(aws):
    aws.set_metrics("order-1", CommitLatency=4)

    answer = await ask(
        "metrics", server="order", metrics=["ReplicaLag", "WriteLatency", "FreeableMemory", "CommitLatency"]
    )

    means = {row[0]: row[1] for row in answer.events[0].rows}
    assert means["AuroraReplicaLag order-2 (reader)"] == "18ms"
    assert means["WriteLatency order-1 (writer)"] == "2ms"
    assert means["CommitLatency order-1 (writer)"] == "4ms"
    assert means["FreeableMemory order-1 (writer)"] == "6 GB"
    assert [(each.unit, each.series[0].points[0][1]) for each in answer.of("chart")] == [
        ("ms", pytest.approx(18)),
        ("ms", pytest.approx(2)),
    ]
    assert [each.what for each in answer.of("gap")] == ["CommitLatency order-2, CommitLatency order-3"]


@pytest.mark.parametrize("arguments", [{"metrics": ["NoSuchMetric"]}, {"when": an_hour(500)}])
async def test_no_data_is_a_gap_and_never_zero(aws, arguments):
    [gap] = (await ask("metrics", server="pay", **arguments)).events

    assert (gap.type, gap.server) == ("gap", "pay")


@pytest.mark.parametrize("arguments", [{}, {"server": "pay", "resource": "pay"}, {"resource": "nothing"}])
async def test_exactly_one_known_target_is_needed(aws, arguments):
    answer = await ask("metrics", **arguments)

    assert answer.is_error and "resource" in answer.text


async def test_load_is_split_by_wait_sql_user_and_host(aws):
    aws.set_load(
        "pay",
        aws.between(30, 0, 5.4, 0),
        wait="io:wait/io/table/sql/handler",
        sql="SELECT 'secret'",
        user="batch",
        host="10.9.9.9",
    )
    aws.load[aws.instance("pay")["DbiResourceId"]][0][1]["db.sql_tokenized"]["statement"] = "COMMIT"

    table, chart = (await ask("load", server="pay")).events

    assert "3 active sessions on average, peak 5.7 at 01-02 11:30, 2 vCPUs" in table.title
    assert [(row[0], row[-1]) for row in table.rows if row[1:3] == ["90%", "2.7"]] == [
        ("wait", "wait/io/table/sql/handler"),
        ("sql", "SELECT ?"),
        ("user", "batch"),
        ("host", "10.9.9.9"),
    ]
    assert [each.name for each in chart.series] == ["total", "wait/io/table/sql/handler", "CPU"]


@pytest.mark.parametrize(("may_read_whole", "ending"), [(True, "note = ? ORDER BY id"), (False, "note = ?…")])
async def test_a_statement_cut_inside_a_literal_is_completed_and_never_leaks(aws, may_read_whole, ending):
    aws.set_load("pay", 5, wait="CPU", sql=f"SELECT * FROM t WHERE note = '{'secret ' * 100}' ORDER BY id")
    if not may_read_whole:
        aws.refuse("pi:GetDimensionKeyDetails", "NotAuthorizedException")

    answer = await ask("load", server="pay", by="sql")

    assert answer.events[0].rows[0][-1].endswith(ending)
    assert "secret" not in answer.everything


async def test_performance_insights_switched_off_is_a_gap_for_that_instance(aws):
    aws.instance("order-2")["PerformanceInsightsEnabled"] = False

    answer = await ask("load", server="order")

    assert len(answer.of("table")) == 2
    assert [(each.what, each.why) for each in answer.of("gap")] == [
        ("the load of order-2", "Performance Insights is switched off.")
    ]
