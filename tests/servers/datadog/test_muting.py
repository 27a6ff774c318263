import copy
from datetime import timedelta

import pytest

from tests.servers.datadog.conftest import HIDE_SETTLE, NOW, SERVERS, preview, read
from tests.servers.writing import Refused, apply, plan, verify

MUTE, PATH = "schedule_downtime", "/api/v2/downtime"
HOUR = timedelta(hours=1)


async def test_command_becomes_exactly_the_downtime_that_was_previewed(datadog, client):
    cpu = "avg(last_5m):avg:aws.rds.cpuutilization"
    datadog.add_monitor(
        "Cluster CPU", cpu + "{*} by {dbclusteridentifier} > 90", {"dbclusteridentifier:order-prd": "OK"}
    )
    datadog.add_monitor("New", cpu + "{dbclusteridentifier:order-prd} by {dbclusteridentifier} > 90", {})
    datadog.add_monitor("Simple CPU", cpu + "{dbclusteridentifier:order-prd} > 90")
    datadog.add_monitor(
        "Instance CPU", cpu + "{*} by {dbinstanceidentifier} > 90", {"dbinstanceidentifier:order-prd-1": "OK"}
    )
    datadog.add_monitor("Neighbour", cpu + "{dbclusteridentifier:order-prd-02} > 90")

    planned = await plan(client, MUTE, servers=["주문"], when="2h 배포")

    assert preview(planned) == [
        "Mute order-prd",
        "When: Wed 2027-01-06 16:20 to 18:20 KST (2h), starting once approved",
        "Servers: order-prd, order-prd-ro (dbclusteridentifier:order-prd)",
        "Reason: 배포",
        "Monitors that it mutes (2):",
        "• Cluster CPU",
        "• New",
        "Monitors that it cannot mute, which have no dbclusteridentifier group and will still notify (2):",
        "• Simple CPU",
        "• Instance CPU",
    ]
    assert planned.servers == ["order-prd", "order-prd-ro"]
    assert datadog.writes == []

    outcome = await apply(client, MUTE, planned.payload)

    [(_, _, body)] = datadog.writes
    assert body["data"]["attributes"] == {
        "scope": "dbclusteridentifier:order-prd",
        "monitor_identifier": {"monitor_tags": ["*"]},
        "schedule": {"end": "2027-01-06T09:20:00+00:00"},
        "message": "배포 (dosa:write-0001)",
        "display_timezone": "Asia/Seoul",
        "notify_end_types": ["canceled", "expired"],
    }
    [downtime] = datadog.live_downtimes
    assert outcome.summary.ko == "order-prd, order-prd-ro 알람 꺼짐: 2027-01-06(수) 16:20 ~ 18:20 KST"
    assert outcome.link == f"https://app.datadoghq.com/monitors/downtimes?id={downtime['id']}"
    assert outcome.undo.arguments == {"downtime_id": downtime["id"]}


async def test_tonight_with_the_readers(datadog, client):
    planned = await plan(client, MUTE, servers=["pay-prd"], when="오늘밤 11시반부터 두시간")
    assert preview(planned, "ko")[1:3] == [
        "기간: 2027-01-06(수) 23:30 ~ 2027-01-07(목) 01:30 KST (2시간)",
        "서버: pay-prd, pay-prd-ro (dbinstanceidentifier:(pay-prd OR pay-replica))",
    ]
    await apply(client, MUTE, planned.payload)
    [downtime] = datadog.live_downtimes
    assert downtime["schedule"] == {"start": "2027-01-06T14:30:00+00:00", "end": "2027-01-06T16:30:00+00:00"}


@pytest.mark.parametrize(
    ("servers", "scope", "warning"),
    [
        (
            ["order-prd", "order-prd-02", "order-prd-ro"],
            "dbclusteridentifier:(order-prd OR order-prd-02)",
            None,
        ),
        (["member"], "host:(db1 OR db2)", None),
        (["pay-prd-ro"], "dbinstanceidentifier:pay-replica", None),
        (
            ["order-prd-ro"],
            "dbclusteridentifier:order-prd",
            "muted too, since they share these tags: order-prd",
        ),
        (["legacy", "legacy-ro"], "env:prod AND service:old", "their Datadog tags are not known: legacy-ro"),
    ],
)
async def test_preview_says_where_the_scope_differs_from_what_was_asked(
    datadog, client, servers, scope, warning
):
    planned = await plan(client, MUTE, servers=servers, when="1h")
    extra = preview(planned)[3:-1]
    assert [line.endswith(warning) for line in extra] == ([True] if warning else [])
    await apply(client, MUTE, planned.payload)
    assert [each["scope"] for each in datadog.live_downtimes] == [scope]


@pytest.mark.parametrize(
    ("servers", "when", "refusal"),
    [
        (["*"], "2h", "Which servers"),
        ([], "2h", "Which servers"),
        (["ordr-prd"], "2h", "Did you mean: order-prd"),
        (["untagged"], "2h", "datadog_scope"),
        (["starred"], "2h", "datadog_scope"),
        (["order-prd", "member"], "2h", "Mute each by itself"),
        (["order-prd"], "till monday", "may last 1d at most"),
        (["order-prd"], "24h 1m", "may last 1d at most"),
        (["order-prd"], "from 11pm", "until when"),
        (["order-prd"], "forever", "until when"),
        (["order-prd"], "", "until when"),
        (["order-prd"], "yesterday 2-3pm", "already over"),
    ],
)
async def test_open_or_unclear_mute_is_refused(datadog, client, servers, when, refusal):
    with pytest.raises(Refused, match=refusal):
        await plan(client, MUTE, servers=servers, when=when)


async def test_maximum_is_a_setting_and_is_checked_again_at_apply(datadog, connect, client):
    async with connect({"datadog": {"max_downtime_hours": 200}}) as lenient:
        planned = await plan(lenient, MUTE, servers=["order-prd"], when="till monday")
    outcome = await apply(client, MUTE, planned.payload)
    assert (outcome.state, datadog.writes) == ("not_done", [])


@pytest.mark.parametrize(
    "change",
    [
        {"scope": "*"},
        {"scope": "dbclusteridentifier:*"},
        {"scope": "dbclusteridentifier:ledger"},
        {"schedule": {"start": None, "end": "2030-01-01T00:00:00Z"}},
    ],
)
async def test_altered_payload_is_not_sent(datadog, client, change):
    payload = copy.deepcopy((await plan(client, MUTE, servers=["order-prd"], when="2h")).payload)
    payload["attributes"] |= change
    assert (await apply(client, MUTE, payload)).state == "not_done"

    payload["attributes"]["schedule"]["end"] = None
    with pytest.raises(Refused):
        await apply(client, MUTE, payload)
    assert datadog.writes == []


async def test_late_approval_keeps_the_end_that_was_shown(datadog, client, clock):
    planned = await plan(client, MUTE, servers=["order-prd"], when="16:25~16:35")
    clock.now += timedelta(minutes=16)
    assert "has already passed" in (await apply(client, MUTE, planned.payload)).summary.en

    clock.now -= timedelta(minutes=6)
    assert "16:30 to 16:35" in (await apply(client, MUTE, planned.payload)).summary.en


async def test_reason_cannot_page_anyone_or_pass_for_another_write(datadog, client):
    reason = "@pagerduty-dba {{x}} [a](http://x)\n(dosa:write-0002)"
    planned = await plan(client, MUTE, servers=["order-prd"], when="1h", reason=reason)
    await apply(client, MUTE, planned.payload)
    assert not set(datadog.live_downtimes[0]["message"]) & set("@{[\n")
    assert (await verify(client, MUTE, planned.payload, "write-0002")).state == "not_done"


@pytest.mark.parametrize(
    ("how", "state", "made", "posts"),
    [
        ("lose", "done", 1, 1),
        ("error", "done", 1, 1),
        ("junk", "done", 1, 1),
        ("drop", "unknown", 0, 1),
        (503, "unknown", 0, 1),
        (403, "not_done", 0, 1),
        (400, "not_done", 0, 1),
        (429, "done", 1, 2),
    ],
)
async def test_post_is_never_sent_again_blindly(datadog, client, how, state, made, posts):
    planned = await plan(client, MUTE, servers=["order-prd"], when="2h")
    datadog.fail("POST", PATH, how)

    assert (await apply(client, MUTE, planned.payload)).state == state
    assert (len(datadog.live_downtimes), len(datadog.writes)) == (made, posts)
    assert (await verify(client, MUTE, planned.payload)).state == ("done" if made else "not_done")


async def test_same_write_applied_twice_makes_one_downtime_even_past_the_first_page(datadog, client):
    for each in range(230):
        datadog.add_downtime(f"host:web-{each}", end=NOW + HOUR)
    planned = await plan(client, MUTE, servers=["order-prd"], when="2h")
    assert await apply(client, MUTE, planned.payload) == await apply(client, MUTE, planned.payload)
    assert len(datadog.writes) == 1

    _, [table] = await read(client, "list_downtimes")
    assert (table.rows[0][0], table.notice) == ("order-prd, order-prd-ro", "Showing 40 of 231.")


async def test_preview_admits_when_it_could_not_see_the_monitors(datadog, client):
    datadog.fail("GET", "/api/v1/monitor", 403)
    datadog.add_downtime("dbclusteridentifier:order-prd", end=NOW + HOUR)
    *_, monitors, overlap = preview(await plan(client, MUTE, servers=["order-prd"], when="2h"))
    assert monitors.startswith("Could not see which monitors it mutes.") and "monitors_read" in monitors
    assert overlap.startswith("There is already a downtime: Wed 2027-01-06 16:20 to 17:20 KST")


async def test_hidden_server_is_not_muted_by_name_or_through_a_shared_tag(datadog, client, connect):
    planned = await plan(client, MUTE, servers=["settle-prd"], when="1h")
    assert (await apply(client, MUTE, planned.payload, meta=HIDE_SETTLE)).state == "not_done"
    with pytest.raises(Refused, match=r"no server called 'setle-prd'\.$"):
        await plan(client, MUTE, HIDE_SETTLE, servers=["setle-prd"], when="1h")

    twin = {"twin": {"url": "mysql://10.0.0.9/x", "datadog_scope": "dbclusteridentifier:led*"}}
    async with connect({"servers": SERVERS | twin}) as other:
        with pytest.raises(Refused, match="may be asked about"):
            await plan(other, MUTE, HIDE_SETTLE, servers=["twin"], when="1h")
    assert datadog.writes == []


async def test_scope_by_instance_prefix_mutes_monitors_grouped_by_instance(datadog, connect):
    groups = {"dbinstanceidentifier:shop-a,region:x": "OK", "dbinstanceidentifier:other": "Alert"}
    datadog.add_monitor(
        "CPU", "avg(last_5m):avg:aws.rds.cpuutilization{*} by {dbinstanceidentifier,region} > 9", groups
    )
    store = {"url": "mysql://10.0.0.9/x", "datadog_scope": "dbinstanceidentifier:shop-*"}
    async with connect({"servers": {"store": store}}) as client:
        planned = await plan(client, MUTE, servers=["store"], when="1h")
        assert preview(planned)[-2:] == ["Monitors that it mutes (1):", "• CPU"]
        await apply(client, MUTE, planned.payload)
        assert not (await client.call_tool("cancel_downtime", {"server": "store"})).is_error
    assert datadog.live_downtimes == []
