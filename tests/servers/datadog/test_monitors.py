import pytest

from tests.servers.datadog.conftest import HIDE_SETTLE, preview, read
from tests.servers.writing import Refused, apply, plan, verify

LIST, CREATE = "datadog_monitors", "create_monitor"
CPU = "avg(last_5m):avg:aws.rds.cpuutilization"
WRITER = ["dbclusteridentifier:order-prd", "dbinstanceidentifier:order-prd-1"]


@pytest.fixture
def monitors(datadog):
    for each in range(1100):
        datadog.add_monitor(f"Web {each}", "avg(last_5m):avg:app.errors{service:web} > 1")
    groups = {"dbclusteridentifier:order-prd": "OK", "dbclusteridentifier:ledger": "Alert"}
    datadog.add_monitor("Fleet CPU", CPU + "{*} by {dbclusteridentifier} > 90", groups)
    datadog.add_monitor("주문DB 느린 쿼리", "logs(x)", {"*": "Warn"})
    datadog.add_monitor("Batch", CPU + "{dbclusteridentifier:ledger} > 90", {"*": "Alert"})
    datadog.add_monitor("정산 지연", "logs(y)", {"*": "Alert"})


async def test_state_is_that_of_the_servers_own_groups(datadog, client, monitors):
    datadog.add_downtime("dbclusteridentifier:order-prd")
    _, [table] = await read(client, LIST, server="order-prd")
    assert table.title == "Monitors of order-prd: 1 of 2 not OK"
    assert [row[1:6] for row in table.rows] == [
        ["주문DB 느린 쿼리", "Warn", "", "Wed 2027-01-06 16:10 KST", ""],
        ["Fleet CPU", "OK", "", "", "muted"],
    ]
    _, [table] = await read(client, LIST, server="정산", search="fleet")
    assert [row[2:6] for row in table.rows] == [
        ["Alert", "dbclusteridentifier:ledger", "Wed 2027-01-06 16:10 KST", ""]
    ]


async def test_hidden_server_leaves_no_monitor_group_or_state(client, monitors):
    text, [table] = await read(client, LIST, HIDE_SETTLE)
    assert table.title == "Monitors of Datadog: 1 of 1102 not OK"
    assert not any(word in text for word in ("ledger", "정산", "Batch", "Alert"))


async def test_no_monitor_is_a_gap_and_not_good_news(client, monitors):
    _, [gap] = await read(client, LIST, server="pay-prd")
    assert (gap.type, gap.server) == ("gap", "pay-prd")


async def test_new_monitor_is_made_once_and_can_be_muted(datadog, client):
    datadog.add_series("aws.rds.cpuutilization", WRITER, lambda at: 20 + at.hour)
    planned = await plan(client, CREATE, server="order-prd", metric="cpu", threshold=90, notify=["slack-dba"])
    assert preview(planned)[1:4] == [
        "Alerts when, on any instance, CPU averages above 90% for 10m, or data stops",
        "In the last 24 hours it ran from 20% to 43%.",
        "Notifies: @slack-dba",
    ]
    assert (await verify(client, CREATE, planned.payload, "Write__01")).state == "not_done"

    datadog.fail("POST", "/api/v1/monitor", "lose")
    outcome = await apply(client, CREATE, planned.payload, "Write__01")
    assert outcome == await apply(client, CREATE, planned.payload, "Write__01")

    [monitor] = datadog.monitors.values()
    assert outcome.link == f"https://app.datadoghq.com/monitors/{monitor['id']}"
    assert monitor["options"]["evaluation_delay"] == 900
    assert (
        f"• {monitor['name']}"
        == preview(await plan(client, "schedule_downtime", servers=["order-prd"], when="1h"))[-1]
    )
    assert "Monitors that it mutes (1):" in preview(
        await plan(client, "schedule_downtime", servers=["order-prd"], when="1h")
    )
    with pytest.raises(Refused, match="exists already"):
        await plan(client, CREATE, server="order-prd", metric="cpu", threshold="90%")


@pytest.mark.parametrize(
    ("server", "metric", "threshold", "name", "ending"),
    [
        ("order-prd", "replica_lag", "30s", "aws.rds.aurora_replica_lag", "> 30000"),
        ("pay-prd", "replica_lag", "2분", "aws.rds.replica_lag", "> 120"),
        ("pay-prd", "storage", "10 GB", "aws.rds.free_storage_space", "< 10737418240"),
        ("pay-prd", "write_latency", "20ms", "aws.rds.write_latency", "> 0.02"),
        ("member", "storage", "85%", "system.disk.in_use", "> 0.85"),
        ("member", "connections", "1,500", "postgresql.connections", "> 1500"),
    ],
)
async def test_threshold_is_converted_to_the_metrics_own_unit(
    datadog, client, server, metric, threshold, name, ending
):
    datadog.add_series(name, [*WRITER, "dbinstanceidentifier:pay-prd", "host:db1"], lambda at: 1)
    planned = await plan(client, CREATE, server=server, metric=metric, threshold=threshold)
    assert (await apply(client, CREATE, planned.payload)).state == "done"
    [monitor] = datadog.monitors.values()
    assert monitor["query"].endswith(ending)


@pytest.mark.parametrize(
    ("arguments", "refusal"),
    [
        ({"metric": "memory", "threshold": "10"}, "like 10GB"),
        ({"metric": "cpu", "threshold": "0.9"}, "like 90%"),
        ({"metric": "cpu", "threshold": "900"}, "like 90%"),
        ({"metric": "cpu", "threshold": "90", "notify": ["@a {{b}}"]}, "a handle is like"),
        ({"metric": "cpu", "threshold": "90"}, "would watch nothing"),
    ],
)
async def test_monitor_that_would_mislead_is_refused(client, arguments, refusal):
    with pytest.raises(Refused, match=refusal):
        await plan(client, CREATE, server="order-prd", **arguments)
