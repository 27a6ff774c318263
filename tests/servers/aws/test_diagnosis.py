import re

import pytest

from tests.servers.aws.conftest import NOW, ORDER, ask
from tests.standins.aws import GIB, REGION


def minutes_ago(at):
    return (NOW - at).total_seconds() / 60


async def test_a_quiet_cluster_is_checked_in_the_configured_zone(aws):
    answer = await ask("diagnose", server="order")

    [checked] = answer.events
    assert checked.answered
    assert checked.summary.startswith("AWS, 2027-01-02 11:00–12:00 KST: Nothing stands out in metrics")
    assert re.findall(r"order-\d \((\w+)", checked.summary) == ["writer", "reader", "reader"]


async def test_last_nights_cpu_is_blamed_on_the_statement_that_ran_then(aws):
    aws.set_metrics("order-1", CPUUtilization=aws.between(530, 510, 98, 20))
    aws.set_load(
        "order-1",
        aws.between(530, 510, 5.7, 0),
        wait="CPU",
        sql="SELECT * FROM member WHERE phone = '0101234'",
    )
    aws.set_load("order-1", aws.between(500, 480, 3.5, 0), wait="IO:DataFileRead", sql="VACUUM member")

    answer = await ask("diagnose", server="order", when="2027-01-02T03:00+09:00/2027-01-02T04:00+09:00")

    [finding] = answer.of("finding")
    assert (finding.kind, finding.severity) == ("cpu_saturation", "critical")
    assert finding.culprit == "SELECT * FROM member WHERE phone = ?"
    assert finding.summary == "CPU on order-1 (writer) reached 98%."
    assert finding.evidence == [
        "CPUUtilization: from 01-02 03:10 to 01-02 03:30 (20m), worst at 01-02 03:10",
        "Mean 46% in the window; against the day before ×2.3, the week before ×2.3",
        "100% of the load then was CPU",
        "95% of the load then was this statement: SELECT * FROM member WHERE phone = ?",
    ]


async def test_a_korean_phrase_gets_korean_events_and_english_text(aws):
    aws.set_metrics("order-2", AuroraReplicaLag=aws.between(10, 0, 2500, 18))

    answer = await ask("diagnose", server="order", when="지난 30분", language="ko")

    assert answer.events[0].summary == "order-2 (reader)의 복제가 2.5s까지 뒤처졌습니다."
    assert "order-2 (reader) fell 2.5s behind" in answer.text
    assert "11:30–12:00 KST" in answer.events[-1].summary


@pytest.mark.parametrize(
    ("metrics", "expected"),
    [
        pytest.param({"CPUUtilization": (10, 0, 99, 20)}, [("cpu_saturation", "critical")], id="cpu now"),
        pytest.param({"CPUUtilization": (50, 40, 99, 20)}, [("cpu_saturation", "warning")], id="cpu over"),
        pytest.param({"CPUUtilization": (50, 40, 88, 20)}, [("cpu_saturation", "info")], id="milder, over"),
        pytest.param({"CPUUtilization": (3, 2, 99, 20)}, [], id="one busy minute"),
        pytest.param({"FreeableMemory": (5, 0, GIB / 5, 6 * GIB)}, [("low_memory", "critical")], id="memory"),
        pytest.param({"FreeableMemory": (5, 0, GIB, 6 * GIB)}, [], id="a full buffer pool"),
        pytest.param({"WriteIOPS": (9, 0, 2880, 200)}, [("io_saturation", "critical")], id="iops"),
        pytest.param({"BurstBalance": (5, 0, 0, 99)}, [("io_credits_exhausted", "critical")], id="burst"),
        pytest.param({"ReadLatency": (9, 0, 0.05, 0.001)}, [("slow_storage", "warning")], id="latency"),
        pytest.param({"ReadLatency": (9, 0, 0.05, 0.001), "ReadIOPS": (9, 0, 1, 1)}, [], id="idle volume"),
        pytest.param(
            {"FreeStorageSpace": (10**5, 0, 8 * GIB, 0)}, [("storage_filling", "warning")], id="low"
        ),
        pytest.param({"FreeStorageSpace": (30, 0, 40 * GIB, 60 * GIB)}, [], id="one large load"),
    ],
)
async def test_metrics_are_told_from_their_look_alikes(aws, metrics, expected):
    aws.instance("pay")["Iops"] = 3000
    aws.set_metrics("pay", **{name: aws.between(*shape) for name, shape in metrics.items()})

    answer = await ask("diagnose", server="pay")

    assert [(each.kind, each.severity) for each in answer.of("finding")] == expected


@pytest.mark.parametrize(
    ("free_gib", "said"),
    [
        pytest.param(lambda ago: 30 + (ago - 1) / 6, "full in 3h.", id="steadily"),
        pytest.param(lambda ago: 30 + (ago - 1) / 6 if ago < 25 else 4, "full in 3h.", id="since a resize"),
        pytest.param(lambda ago: 30 + min(ago - 1, 12), "full in 30m.", id="suddenly"),
        pytest.param(lambda ago: 30.001 + (ago - 1) / 144, "full in 3d.", id="for days"),
        pytest.param(lambda ago: 50 + ago % 7, None, id="a saw-tooth of logs"),
    ],
)
async def test_storage_comes_with_the_time_until_full(aws, free_gib, said):
    aws.set_metrics("pay", FreeStorageSpace=lambda at: (free_gib(minutes_ago(at)) + 0.001) * GIB)

    findings = (await ask("diagnose", server="pay")).of("finding")

    assert [each.summary.rpartition(" is ")[2] for each in findings] == ([said] if said else [])


@pytest.mark.parametrize(
    ("engine", "lag", "kinds"),
    [
        ("mysql", lambda ago: 120, ["replication_lag"]),
        ("mysql", lambda ago: -1, ["replication_broken"]),
        ("postgres", lambda ago: 290 - ago % 5 * 60, []),
        ("postgres", lambda ago: 120 + ago % 3, ["replication_lag"]),
        ("postgres", lambda ago: max(0, 600 - ago * 60), ["replication_lag"]),
    ],
)
async def test_a_read_replica_lags_or_stops_but_an_idle_primary_is_neither(aws, engine, lag, kinds):
    aws.instance("pay")["Engine"] = engine
    aws.add_instance("pay-ro", engine, ReadReplicaSourceDBInstanceIdentifier="pay")
    aws.set_metrics("pay-ro", ReplicaLag=lambda at: lag(minutes_ago(at)))

    assert (await ask("diagnose", server="pay")).kinds == kinds


async def test_a_stopped_replica_is_one_finding_with_its_error_masked(aws):
    error = {
        "Status": "error",
        "Message": "Apply Error 1062: Duplicate entry 'kim@example.com' for key 'email'",
    }
    aws.add_instance("pay-ro", ReadReplicaSourceDBInstanceIdentifier="pay", StatusInfos=[error])
    aws.set_metrics("pay-ro", ReplicaLag=-1)

    [finding] = (await ask("diagnose", server="pay")).of("finding")

    assert finding.evidence == ["Apply Error 1062: Duplicate entry ? for key 'email'"]


async def test_a_lock_storm_shows_in_the_load_though_the_cpu_is_idle(aws):
    aws.set_load(
        "order-1", aws.between(8, 0, 60, 0), wait="Lock:transactionid", sql="UPDATE stock SET n = n - ?"
    )

    [finding] = (await ask("diagnose", server="order")).of("finding")

    assert (finding.kind, finding.culprit) == ("high_load", "UPDATE stock SET n = n - ?")
    assert "100% of the load then was Lock:transactionid" in finding.evidence


@pytest.mark.parametrize("when", [None, "last 12h"])
async def test_a_failover_comes_before_its_symptoms_and_absorbs_its_restarts(aws, when):
    aws.add_event(20, "order", "failover", "Completed failover to DB instance: order-1", "db-cluster")
    aws.add_event(20, "order-2", "availability", "DB instance restarted")
    aws.add_event(
        30,
        "order-1-params",
        "configuration change",
        "Updated parameter work_mem to 1048576",
        "db-parameter-group",
    )
    aws.add_event(10, "pay", "availability", "DB instance restarted")
    aws.add_alarm("order-cpu", "order-1", 15)
    aws.add_alarm("pay-cpu", "pay", 15)
    aws.add_alarm("TargetTracking-order-AlarmLow", "order-1", 15)

    answer = await ask("diagnose", server="order", when=when)

    assert answer.kinds == ["failover", "alarm_firing", "configuration_changed"]
    assert answer.events[0].summary == "order had a failover at 01-02 11:40."
    assert answer.events[1].evidence == ["order-cpu: CPUUtilization > 80 on order-1, 01-02 11:45 – ongoing"]


async def test_the_past_is_judged_by_its_own_alarms_and_not_by_todays_state(aws):
    aws.instance("pay")["DBInstanceStatus"] = "storage-full"
    aws.add_alarm("today", "pay", 5)
    aws.add_alarm("inside", "pay", 530, 520)
    aws.add_alarm("throughout", "pay", 600, 300)
    aws.add_alarm("before", "pay", 700, 600)

    past = await ask("diagnose", server="pay", when="2027-01-02T03:00+09:00/2027-01-02T04:00+09:00")

    assert [each.summary for each in past.of("finding")] == [
        "CloudWatch alarms fired (2): inside, throughout"
    ]
    assert (await ask("diagnose", server="pay")).kinds == ["instance_unavailable", "alarm_firing"]


@pytest.mark.parametrize(
    ("host", "instances"),
    [
        ("order-3.c111122223333.ap-northeast-2.rds.example", ["order-3"]),
        ("order.cluster-ro-c111122223333.ap-northeast-2.rds.example", ["order-2", "order-3"]),
        ("proxy.example", ["order-1", "order-2", "order-3"]),
    ],
)
async def test_a_reader_is_found_in_its_writers_cluster(aws, host, instances):
    servers = {"order": ORDER["order"] | {"readers": {"order-ro": f"postgresql://{host}/shop"}}}

    [checked] = (await ask("diagnose", servers, server="order-ro")).events

    assert (checked.server, re.findall(r"order-\d", checked.summary)) == ("order-ro", instances)


async def test_an_aurora_instance_has_the_role_that_its_cluster_gives_it(aws):
    servers = {"report": {"aws": {"region": REGION, "instance": "Order-2"}}}

    [checked] = (await ask("diagnose", servers, server="report")).events

    assert re.findall(r"order-\d \(\w+", checked.summary) == ["order-2 (reader"]


async def test_missing_and_stale_metrics_are_gaps(aws):
    for key in [key for key in aws.metrics if ("DBInstanceIdentifier", "order-3") in key[2]]:
        aws.metrics[key] = aws.between(10**5, 25, aws.metrics[key], None)
    aws.set_metrics("order-1", FreeableMemory=None)

    answer = await ask("diagnose", server="order")

    assert [(each.what, each.why) for each in answer.of("gap")] == [
        ("FreeableMemory order-1", "CloudWatch has no data for this window."),
        ("order-3", "There is no data from 01-02 11:34 to 01-02 12:00."),
    ]
    assert "not everything could" in answer.events[-1].summary


async def test_what_aws_no_longer_keeps_is_a_gap(aws):
    answer = await ask("diagnose", server="pay", when="2026-11-20T03:00+09:00/2026-11-20T04:00+09:00")

    assert [each.what for each in answer.of("gap")] == ["AWS events", "CloudWatch alarms", "the load of pay"]
    assert "CPU mean 20%" in answer.events[-1].summary


async def test_a_server_without_an_aws_entry_is_not_called_healthy(aws):
    gap, checked = (await ask("diagnose", ORDER | {"own": {"url": "mysql://db/x"}}, server="own")).events

    assert (gap.why, checked.answered, aws.calls) == ("own has no `aws` entry.", False, [])


@pytest.mark.parametrize("when", ["whenever", "2027-01-03T03:00+09:00/2027-01-03T04:00+09:00"])
async def test_an_unknown_or_future_time_is_refused(aws, when):
    answer = await ask("diagnose", server="order", when=when)

    assert answer.is_error and "internal" not in answer.text and not aws.calls
