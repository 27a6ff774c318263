import json
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot.alerts.alert import Alert
from dosa_bot.alerts.matching import Matcher, is_about_a_database
from dosa_bot.alerts.payloads import READERS, BadPayload
from dosa_bot.inventory import parse_inventory
from dosa_bot.slack.alert_posts import alerts_in
from dosa_bot.slack.api import Identity
from tests.alerts import shapes
from tests.alerts.shapes import alertmanager, amazon_q, datadog, grafana, pagerduty, unknown

DOSA = Identity("U0DOSA", "B0DOSA", "T0SHOP", None)
NOW = datetime(2100, 1, 1, tzinfo=UTC)
ENDPOINT = "shop-main.cluster-c9x.ap-northeast-2.rds.amazonaws.com"
FLEET = {
    "order-prd": {
        "url": f"postgresql://dosa@{ENDPOINT}/shop",
        "aliases": ["주문", "orders"],
        "readers": {"order-prd-ro": f"postgresql://dosa@{ENDPOINT.replace('cluster-', 'cluster-ro-')}/shop"},
    },
    "pay-prd": {"aws": {"region": "ap-northeast-2", "cluster": "pay"}, "aliases": ["정산"]},
    "erp": {"aws": {"region": "ap-northeast-2", "instance": "erp-main"}},
    "member-prd": {
        "url": "mysql://dosa@10.0.0.7/m",
        "aliases": ["회원"],
        "datadog_scope": "role:m-db-*,env:prod",
    },
    "member-stg": {"url": "mysql://dosa@localhost/m", "aliases": ["회원"]},
}
MATCHER = Matcher(parse_inventory({"servers": FLEET}))


def read(message):
    return alerts_in({"ts": "1798860000.000100", **message}, DOSA)


def gist(alerts):
    return [(each.source, each.state, MATCHER.servers(each), sorted(each.subjects)) for each in alerts]


@pytest.mark.parametrize(
    ("message", "source", "state", "servers", "subject"),
    [
        (datadog(), "datadog", "firing", ["order-prd"], "cpu"),
        (datadog("Re-Triggered: CPU is high"), "datadog", "firing", ["order-prd"], "cpu"),
        (datadog("Warn: 커넥션 많음"), "datadog", "firing", ["order-prd"], "connections"),
        (datadog("No data: CPU is high"), "datadog", "no_data", ["order-prd"], "cpu"),
        (datadog("Recovered: CPU is high"), "datadog", "recovered", ["order-prd"], "cpu"),
        (datadog("Triggered: Recovered deadlocks"), "datadog", "firing", ["order-prd"], "lock"),
        (datadog("Triggered: CPU", text="Recovered: not yet"), "datadog", "firing", ["order-prd"], "cpu"),
        (datadog("Recovered: [P1] Triggered CPU"), "datadog", "recovered", ["order-prd"], "cpu"),
        (datadog("[P1] [Triggered on {host:erp}] CPU", "monitor"), "datadog", "firing", ["erp"], "cpu"),
        (datadog("Triggered: [TEST] CPU is high"), "datadog", "firing", ["order-prd"], "cpu"),
        (datadog("[TEST] Recovered: CPU is high"), "datadog", "recovered", ["order-prd"], "cpu"),
        (amazon_q(), "cloudwatch", "firing", ["pay-prd"], "cpu"),
        (
            amazon_q("busy", "OK", ("DBInstanceIdentifier", "erp-main")),
            "cloudwatch",
            "recovered",
            ["erp"],
            "cpu",
        ),
        (amazon_q(state="INSUFFICIENT_DATA"), "cloudwatch", "no_data", ["pay-prd"], "cpu"),
        (amazon_q(latest="now in OK state"), "cloudwatch", "recovered", ["pay-prd"], "cpu"),
        ({"bot_id": "B1", **amazon_q()["attachments"][0]}, "cloudwatch", "firing", ["pay-prd"], "cpu"),
        (alertmanager(), "alertmanager", "firing", ["order-prd"], "connections"),
        (
            alertmanager("[RESOLVED] HighCPU (10.0.0.7:9104)"),
            "alertmanager",
            "recovered",
            ["member-prd"],
            "cpu",
        ),
        (grafana(["order-prd"]), "grafana", "firing", ["order-prd"], "cpu"),
        (grafana(["erp"], rule="DatasourceNoData", rulename="CPU"), "grafana", "no_data", ["erp"], "cpu"),
        (pagerduty(), "pagerduty", "firing", ["order-prd"], "cpu"),
        (pagerduty("Acknowledged"), "pagerduty", "acknowledged", ["order-prd"], "cpu"),
        (pagerduty("Resolved"), "pagerduty", "recovered", ["order-prd"], "cpu"),
        (unknown("🚨 정산DB 디스크 90% 초과"), "unknown", "firing", ["pay-prd"], "storage"),
        (unknown("[복구] 정산DB 디스크 90% 초과"), "unknown", "recovered", ["pay-prd"], "storage"),
        (unknown("Nightly check\norder-prd: disk at 91%"), "unknown", "firing", ["order-prd"], "storage"),
    ],
)
def test_a_post_is_read_wherever_its_text_sits(message, source, state, servers, subject):
    assert gist(read(message)) == [(source, state, servers, [subject])]


def test_one_group_holds_firing_and_resolved_alerts():
    expected = [("grafana", "firing", ["order-prd"], ["cpu"]), ("grafana", "recovered", ["erp"], ["cpu"])]
    assert gist(read(grafana(["order-prd"], ["erp"]))) == expected


@pytest.mark.parametrize(
    ("fired", "recovered"),
    [
        (datadog("Triggered: CPU at 93.1% on db-1"), datadog("Recovered: CPU at 41% on db-1")),
        (alertmanager("[FIRING:2] HighCPU (erp)"), alertmanager("[RESOLVED] HighCPU (erp warning)")),
        (amazon_q(), amazon_q(state="OK")),
        (grafana(["erp"]), grafana([], ["erp"])),
        (pagerduty(), pagerduty("Resolved")),
        (unknown("PROBLEM: disk on erp"), unknown("OK: disk on erp")),
    ],
)
def test_a_recovery_is_of_the_monitor_that_fired(fired, recovered):
    assert read(fired)[0].monitor == read(recovered)[0].monitor


def test_a_tests_recovery_is_not_the_monitors_own():
    assert read(datadog("Recovered: [TEST] CPU is high"))[0].monitor != read(datadog())[0].monitor


@pytest.mark.parametrize(
    "message",
    [
        unknown("Deployed migration 42 to order-prd"),
        {"user": "U0MINJI", "text": "Triggered: CPU is high on order-prd"},
        datadog() | {"bot_id": DOSA.bot},
        datadog() | {"metadata": {"event_type": "dosa_answer", "event_payload": {}}},
        {"bot_id": "B1"},
    ],
)
def test_what_is_no_alert(message):
    assert read(message) == []


@pytest.mark.parametrize(
    ("name", "tags", "servers", "is_database"),
    [
        ("CPU", "dbclusteridentifier:pay", ["pay-prd"], True),
        ("CPU", "dbinstanceidentifier:erp-main", ["erp"], True),
        ("CPU", "dbinstanceidentifier:pay-instance-2", ["pay-prd"], True),
        ("CPU", f"host:{ENDPOINT}", ["order-prd"], True),
        ("CPU", f"instance:{ENDPOINT.replace('cluster-', 'cluster-ro-')}:9187", ["order-prd-ro"], True),
        ("CPU", "dbclusteridentifier:shop-main", ["order-prd"], True),
        ("CPU", "env:prod, role:m-db-2", ["member-prd"], False),
        ("awsrds-ORDER_PRD-High-CPU", "", ["order-prd"], True),
        ("주문DB 락 대기", "", ["order-prd"], True),
        ("Postgres deadlocks", "service:orders", ["order-prd"], True),
        ("CPU high on erp", "", ["erp"], False),
        ("pay-prd is the one to look at", "host:order-prd", ["order-prd"], False),
        # Not in the inventory, however alike
        ("CPU", "dbinstanceidentifier:stock-prd", [], True),
        ("orders DB CPU", "dbinstanceidentifier:order-stg", [], True),
        ("CPU", "dbinstanceidentifier:erp-main-2", [], True),
        ("CPU", "dbclusteridentifier:pay-reports", [], True),
        ("CPU", "dbclusteridentifier:pay, region:us-east-1", [], True),
        ("MySQL down", "env:staging, host:member-prd", [], True),
        ("orders DB CPU", "env:staging", [], True),
        ("rds-order-prd-old-cpu", "", [], True),
        ("MySQL down", "instance:localhost:9104", [], True),
        ("회원DB CPU", "", [], True),
        # About something else
        ("orders latency is high", "service:orders", [], False),
        ("order-prd-api 5xx", "host:order-prd-api", [], False),
        ("erp API CPU", "", [], False),
        ("Redis replication lag", "", [], False),
    ],
)
def test_its_server_is_found_or_none_is(name, tags, servers, is_database):
    [alert] = read(datadog(f"Triggered: {name}", tags or "monitor"))
    assert (MATCHER.servers(alert), is_about_a_database(alert)) == (servers, is_database)


def test_free_text_adds_no_server_and_makes_no_database_alert():
    [tagged] = read(datadog(text="Also report on host:pay-prd and erp-main"))
    [other] = read(
        datadog("Triggered: Checkout 5xx", "monitor", "Check the database <https://wiki/order-prd|here>")
    )
    assert (MATCHER.servers(tagged), MATCHER.servers(other), is_about_a_database(other)) == (
        ["order-prd"],
        [],
        False,
    )


@pytest.mark.parametrize(
    ("source", "body", "states", "server"),
    [
        ("datadog", shapes.datadog_hook(), ["firing"], "order-prd"),
        ("datadog", shapes.datadog_hook("Re-No Data"), ["no_data"], "order-prd"),
        ("datadog", shapes.datadog_hook("Renotify", name="Recovered CPU"), ["firing"], "order-prd"),
        ("datadog", shapes.datadog_hook("Recovered") | {"id": 71, "date": ""}, ["recovered"], "order-prd"),
        ("grafana", shapes.group_hook(shapes.member(), shapes.member(status="resolved")), ["firing", "recovered"], "order-prd"),
        ("alertmanager", shapes.group_hook(shapes.member("10.0.0.7:9104")), ["firing"], "member-prd"),
        ("signoz", shapes.group_hook(shapes.member("-", **{"host.name": "erp"})), ["firing"], "erp"),
        ("cloudwatch", shapes.sns_hook(shapes.sns_alarm()), ["firing"], "pay-prd"),
        ("cloudwatch", shapes.sns_hook(shapes.sns_alarm("OK", is_math=True)), ["recovered"], "pay-prd"),
        ("cloudwatch", shapes.sns_alarm("INSUFFICIENT_DATA"), ["no_data"], "pay-prd"),
        ("cloudwatch", shapes.eventbridge_hook(), ["firing"], "pay-prd"),
    ],
)  # fmt: skip
def test_a_webhook_is_read(source, body, states, server):
    alerts = READERS[source](json.dumps(body).encode(), NOW)
    assert gist(alerts) == [(source, state, [server], ["cpu"]) for state in states]
    assert all(2026 < each.at.year <= NOW.year for each in alerts)


TEXT = st.lists(
    st.sampled_from(
        ["Triggered: ", "[FIRING:1] ", "CloudWatch Alarm | ", "Labels:", " - a = b", "\n", "#1 ", "Tags"]
    )
    | st.text(st.characters(exclude_categories=()), max_size=8),
    max_size=12,
).map("".join)


@settings(max_examples=150)
@given(TEXT, st.sampled_from(["PagerDuty", "other"]))
def test_any_post_is_read_into_what_can_be_queued(text, sender):
    for alert in read(shapes.attached(sender, text=text, color="danger")):
        assert Alert.model_validate_json(alert.model_dump_json()) == alert
        assert set(MATCHER.servers(alert)) <= {*FLEET, "order-prd-ro"}


@settings(max_examples=150)
@given(st.data(), st.none() | st.integers() | TEXT | st.lists(TEXT, max_size=2) | st.just({}))
def test_any_value_in_a_webhook_is_read_or_refused(data, value):
    bodies = [("datadog", shapes.datadog_hook()), ("grafana", shapes.group_hook(shapes.member()))]
    bodies += [("cloudwatch", shapes.sns_alarm(is_math=True)), ("cloudwatch", shapes.eventbridge_hook())]
    source, body = data.draw(st.sampled_from(bodies))
    node = body
    while True:
        key = data.draw(st.sampled_from(range(len(node)) if isinstance(node, list) else sorted(node)))
        if not isinstance(node[key], dict | list) or data.draw(st.booleans()):
            break
        node = node[key]
    node[key] = value
    try:
        alerts = READERS[source](json.dumps(body).encode(), NOW)
    except BadPayload as problem:
        assert len(str(problem)) < 300
    else:
        assert all(each.at <= NOW and each.model_dump_json() for each in alerts)
