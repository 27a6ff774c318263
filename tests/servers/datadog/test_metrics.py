from datetime import timedelta

import pytest

from dosa_bot import tool_protocol
from tests.servers.datadog.conftest import HIDE_SETTLE, NOW, read

METRICS, CPU = "datadog_metrics", "aws.rds.cpuutilization"
WRITER = ["dbclusteridentifier:order-prd", "dbinstanceidentifier:order-prd-1"]
READER = ["dbclusteridentifier:order-prd", "dbinstanceidentifier:order-prd-2"]


async def test_summary_compares_each_instance_with_a_day_and_a_week_before(datadog, client):
    datadog.add_series(CPU, WRITER, lambda at: 60 if at > NOW - timedelta(hours=5) else 20)
    datadog.add_series(CPU, READER, lambda at: 5 if at > NOW - timedelta(days=2) else None)
    datadog.add_series("aws.rds.aurora_replica_lag", READER, lambda at: 2500)

    text, [table, *charts] = await read(client, METRICS, server="주문", metrics=["cpu", "replica_lag"])

    assert table.title == "order-prd, Wed 2027-01-06 15:20 to 16:20 KST"
    assert table.rows == [
        ["CPU order-prd-1", "60%", "60%", "01-06 15:20", "60%", "×3", "×3"],
        ["CPU order-prd-2", "5%", "5%", "01-06 15:20", "5%", "0%", "no data"],
        ["Replica lag order-prd-2", "2.5s", "2.5s", "01-06 15:20", "2.5s", "0%", "0%"],
    ]
    assert [(chart.unit, chart.series[0].points[0][1]) for chart in charts] == [("%", 60), ("s", 2.5)]
    assert len(text) < 400 and len(datadog.requests) == 3


async def test_one_minute_spike_survives_an_old_long_window(datadog, client):
    spike = NOW.replace(year=2026, month=10, day=3, hour=3, minute=7)
    datadog.add_series(CPU, WRITER, lambda at: 99 if at == spike else 10)
    datadog.add_series("aws.rds.freeable_memory", WRITER, lambda at: 2**28 if at == spike else 2**33)

    _, [table, chart, _] = await read(
        client, METRICS, server="order-prd", metrics=["cpu", "memory"], when="2026-10-01/2026-10-05"
    )

    assert [row[1:4] for row in table.rows] == [
        ["10%", "99%", "10-03 03:00"],
        ["8 GB", "low 256 MB", "10-03 03:00"],
    ]
    assert max(value for _, value in chart.series[0].points) == 99
    assert len(chart.series[0].points) <= 120


async def test_missing_or_stopped_data_is_a_gap_in_the_askers_language(datadog, client):
    datadog.add_series(CPU, WRITER, lambda at: 10 if at <= NOW - timedelta(minutes=45) else None)

    text, [table, _, stopped, *empty] = await read(
        client, METRICS, {tool_protocol.LANGUAGE: "ko"}, server="order-prd"
    )

    assert table.rows[0][1] == "10%"
    assert stopped.why == "2027-01-06(수) 15:35 KST 이후로 데이터가 없습니다."
    assert [(gap.type, gap.what) for gap in empty] == [("gap", "커넥션"), ("gap", "여유 메모리")]
    assert "That does not mean zero" in text


async def test_agent_metrics_are_summed_over_databases(datadog, client):
    for database in ("a", "b"):
        datadog.add_series("postgresql.connections", ["host:db1", f"db:{database}"], lambda at: 40)
    datadog.add_series("postgresql.connections", ["host:db2"], lambda at: 3)
    _, [table, _] = await read(client, METRICS, server="member", metrics=["connections"])
    assert [row[:2] for row in table.rows] == [["Connections db1", "80"], ["Connections db2", "3"]]


async def test_free_query_takes_datadogs_unit_and_keeps_the_worst_series(datadog, client):
    for each in range(20):
        unit = {"family": "bytes", "name": "kibibyte", "scale_factor": 1024.0}
        datadog.add_series("app.heap", [f"host:web{each}"], lambda at, each=each: 1024 * each, unit)

    _, [table, _] = await read(client, METRICS, query="avg:app.heap{*} by {host}", when="10m")
    assert (table.rows[0][2], len(table.rows)) == ("19 MB", 12)
    assert "the worst 12 of 20" in table.notice

    _, [table, _] = await read(
        client, METRICS, query="avg:app.heap{host:web1},avg:app.heap{host:web2}", when="10m"
    )
    assert len(table.rows) == 2 and "ran as written" in table.notice


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (
            {"query": "avg:broken{"},
            "[gap] could not check Datadog metrics: Datadog rejected the request: Error parsing",
        ),
        ({"server": "order-prd", "when": "추석 때"}, "I cannot tell when"),
        ({"server": "order-prd", "metrics": ["cpu{*}"]}, "It has: cpu, connections"),
        ({"server": "untagged"}, "datadog_scope"),
        ({}, "give a server"),
    ],
)
async def test_bad_input_names_its_cause(client, arguments, told):
    assert told in (await read(client, METRICS, **arguments))[0]


@pytest.mark.parametrize(
    "selector",
    [
        "{*}",
        "{*} by {dbclusteridentifier}",
        "{dbclusteridentifier:ledger}",
        "{dbclusteridentifier:led*}",
        "{!dbclusteridentifier:order-prd}",
        "{engine:aurora}",
        "{dbclusteridentifier:order-prd OR engine:aurora}",
        "{dbclusteridentifier:order-prd} + avg:x.y{*}",
        "",
    ],
)
async def test_free_query_cannot_reach_a_hidden_server(datadog, client, selector):
    text, _ = await read(client, METRICS, HIDE_SETTLE, query=f"avg:{CPU}{selector}")
    assert "may be asked about" in text
    assert datadog.requests == []


async def test_free_query_within_a_visible_server_runs(datadog, client):
    datadog.add_series(CPU, WRITER, lambda at: 7)
    _, [table, _] = await read(client, METRICS, HIDE_SETTLE, query=f"avg:{CPU}{{{','.join(WRITER)}}}")
    assert table.rows[0][1] == "7"
