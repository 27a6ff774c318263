from datetime import timedelta

import pytest

from tests.servers.datadog.conftest import HIDE_SETTLE, NOW, preview, read
from tests.servers.writing import Refused, apply, plan, verify

EXTEND, CANCEL, PATH = "extend_downtime", "cancel_downtime", "/api/v2/downtime"
HOUR = timedelta(hours=1)
ORDERS = "dbclusteridentifier:order-prd"


async def mute(client, server, when):
    result = await client.call_tool("schedule_downtime", {"servers": [server], "when": when})
    assert not result.is_error


async def undo(client, outcome):
    planned = await plan(client, outcome.undo.tool, **outcome.undo.arguments)
    assert (await apply(client, outcome.undo.tool, planned.payload, "undo-0001")).state == "done"


async def test_list_shows_what_is_in_force_or_to_come(datadog, client):
    assert (await read(client, "list_downtimes"))[0] == "No downtime is active or scheduled."
    await mute(client, "order-prd", "tomorrow 2am-3am 점검")
    datadog.add_downtime("*")
    datadog.add_downtime(
        "dbinstanceidentifier:order-prd-1", end=NOW + HOUR, monitor_identifier={"monitor_id": 7}
    )
    datadog.add_downtime(ORDERS, end=NOW + HOUR, canceled=NOW.isoformat())
    datadog.add_downtime(ORDERS, NOW - 2 * HOUR, NOW - HOUR)
    datadog.add_downtime("dbclusteridentifier:order-prd-02", end=NOW + HOUR)

    _, [table] = await read(client, "list_downtimes", server="order-prd")

    assert [row[:5] for row in table.rows] == [
        [
            "order-prd",
            "active",
            "Wed 2027-01-06 16:20 to 17:20 KST",
            "dbinstanceidentifier:order-prd-1 (only monitors 7)",
            "",
        ],
        ["order-prd, order-prd-ro", "scheduled", "Thu 2027-01-07 02:00 to 03:00 KST", ORDERS, "점검"],
        ["", "active", "from Wed 2027-01-06 16:20 KST, with no end", "*", ""],
    ]


async def test_thirty_more_minutes_needs_no_id_and_keeps_the_start(datadog, client):
    await mute(client, "pay-prd", "오늘밤 11시반부터 두시간")
    datadog.add_downtime(ORDERS, end=NOW + HOUR)

    planned = await plan(client, EXTEND, by="아 30분만 더 연장")

    assert preview(planned, "ko")[:3] == [
        "pay-prd, pay-prd-ro 알람 끄기 연장",
        "현재 기간: 2027-01-06(수) 23:30 ~ 2027-01-07(목) 01:30 KST",
        "새 종료 시각: 2027-01-07(목) 02:00 KST (총 2시간 30분)",
    ]
    assert (await verify(client, EXTEND, planned.payload)).state == "not_done"
    datadog.fail("PATCH", PATH, "lose")
    outcome = await apply(client, EXTEND, planned.payload)
    assert outcome == await apply(client, EXTEND, planned.payload)
    assert datadog.live_downtimes[0]["schedule"] == {
        "start": "2027-01-06T14:30:00+00:00",
        "end": "2027-01-06T17:00:00+00:00",
    }

    await undo(client, outcome)
    assert datadog.live_downtimes[0]["schedule"]["end"] == "2027-01-06T16:30:00+00:00"


@pytest.mark.parametrize(
    ("by", "end"),
    [
        ("until 3am", "03:00"),
        ("새벽 1시까지", "01:00"),
        ("6시까지", "06:00"),
        ("by 1h", "02:30"),
        ("30분 줄여줘", "01:00"),
        ("reduce by 30m", "01:00"),
        ("30분만 더 연장해줄래", "02:00"),
        ("30m, unless it is over", "02:00"),
    ],
)
async def test_new_end_is_read_from_within_the_downtime(client, by, end):
    await mute(client, "order-prd", "tonight 11:30pm for 2h")
    assert f"New end: Thu 2027-01-07 {end} KST" in preview(await plan(client, EXTEND, by=by))[2]


@pytest.mark.parametrize(
    ("by", "refusal"), [("23h", "at most"), ("999999y", "at most"), ("a bit", "cannot tell")]
)
async def test_extension_cannot_pass_the_maximum(client, by, refusal):
    await mute(client, "order-prd", "2h")
    with pytest.raises(Refused, match=refusal):
        await plan(client, EXTEND, by=by)


async def test_two_approvals_of_one_extension_extend_once(datadog, client):
    await mute(client, "order-prd", "2h")
    planned = await plan(client, EXTEND, by="30m", server="order-prd")
    stretched = planned.payload | {"new_end": "2030-01-01T00:00:00Z"}
    assert "at most" in (await apply(client, EXTEND, stretched)).summary.en

    await apply(client, EXTEND, planned.payload)
    second = await apply(client, EXTEND, planned.payload, "write-0002")
    assert (second.state, "changed while this waited" in second.summary.en) == ("not_done", True)


async def test_unmute_takes_the_active_one_and_can_be_undone(datadog, client, clock):
    await mute(client, "order-prd", "tomorrow 2am-3am")
    await mute(client, "order-prd", "2h 배포")
    clock.now += HOUR

    planned = await plan(client, CANCEL, server="order-prd")

    assert preview(planned)[1] == "As it stands: Wed 2027-01-06 16:20 to 18:20 KST"
    assert preview(planned)[-1].startswith("Another downtime stays: Thu 2027-01-07 02:00")
    assert (await verify(client, CANCEL, planned.payload)).state == "not_done"
    datadog.fail("DELETE", PATH, "lose")
    outcome = await apply(client, CANCEL, planned.payload)
    assert [each["status"] for each in datadog.live_downtimes] == ["scheduled"]

    await undo(client, outcome)
    again = datadog.live_downtimes[-1]
    assert (again["schedule"]["end"], again["message"]) == (
        "2027-01-06T09:20:00+00:00",
        "배포 (dosa:undo-0001)",
    )


async def test_none_or_several_is_asked_about(datadog, client):
    with pytest.raises(Refused, match=r"no downtime to change \(order-prd\)"):
        await plan(client, CANCEL, server="order-prd")
    await mute(client, "order-prd", "2h")
    await mute(client, "member", "1h")
    with pytest.raises(Refused, match=r"Several downtimes fit.*order-prd.*; member"):
        await plan(client, CANCEL)


@pytest.mark.parametrize(
    ("scope", "more"),
    [
        ("*", {}),
        ("dbclusteridentifier:*", {}),
        ("env:prod", {}),
        ("dbclusteridentifier:(order-prd OR someone-elses)", {}),
        (ORDERS, {"schedule": {"recurrences": [{"duration": "1h", "rrule": "FREQ=DAILY"}]}}),
    ],
)
async def test_wider_or_recurring_downtime_is_left_alone(datadog, client, scope, more):
    key = datadog.add_downtime(scope, end=NOW + HOUR, **more)
    with pytest.raises(Refused, match="Change it in Datadog itself"):
        await plan(client, CANCEL, downtime_id=key)
    payload = {"downtime_id": key, "scope": scope, "end": (NOW + HOUR).isoformat()}
    assert (await apply(client, CANCEL, payload)).state == "not_done"
    assert datadog.writes == []


async def test_hidden_servers_downtime_looks_like_none(datadog, client):
    key = datadog.add_downtime("dbclusteridentifier:(ledger OR order-prd)", end=NOW + HOUR)
    datadog.add_downtime("host:batch", end=NOW + HOUR, message="정산DB 이관")
    assert (await read(client, "list_downtimes", HIDE_SETTLE))[0] == "No downtime is active or scheduled."
    for each in (key, "00000000-0000-0000-0000-000000000000", "../../v1/monitor"):
        with pytest.raises(Refused, match="Datadog has no downtime"):
            await plan(client, CANCEL, HIDE_SETTLE, downtime_id=each)
    assert not any("monitor" in path for _, path, _, _ in datadog.requests)
