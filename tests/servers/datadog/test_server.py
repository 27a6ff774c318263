import asyncio
import json
import sys

import httpx2
import pytest

from dosa_bot.errors import ConfigError
from tests.servers.datadog.conftest import NOW, read
from tests.servers.writing import apply, plan, verify
from tests.standins.datadog import API_KEY, APP_KEY
from tests.standins.datadog_rules import Refusal, check_model

READS = ["datadog_metrics", "datadog_monitors", "list_downtimes", "datadog_dashboards"]


async def test_listing_is_small_and_only_reads_by_default(client, connect):
    tools = (await client.list_tools()).tools
    listing = [
        {"name": each.name, "description": each.description, "input_schema": each.input_schema}
        for each in tools
    ]
    assert len(json.dumps(listing, separators=(",", ":")).encode()) <= 5000
    assert [each.name for each in tools if each.annotations.read_only_hint] == READS
    async with connect(allow_writes=False) as reader:
        assert [each.name for each in (await reader.list_tools()).tools] == READS


@pytest.mark.parametrize(
    ("tool", "permission"),
    list(
        zip(READS, ["timeseries_query", "monitors_read", "monitors_downtime", "dashboards_read"], strict=True)
    ),
)
async def test_refused_key_is_a_gap_that_names_the_permission(connect, tool, permission):
    async with connect(dd_app_key="wrong-secret") as client:
        text, [gap] = await read(client, tool, **({"server": "order-prd"} if tool == READS[0] else {}))
    assert gap.type == "gap" and permission in gap.why
    assert "wrong-secret" not in text


@pytest.mark.parametrize("how", [429, 502, "drop"])
async def test_read_is_tried_again(datadog, client, how):
    datadog.fail("GET", "/api/v2/downtime", how)
    assert (await read(client, "list_downtimes"))[0] == "No downtime is active or scheduled."


@pytest.mark.parametrize(("how", "why"), [(429, "Try again in 40s"), ("junk", "unreadable body")])
async def test_long_rate_limit_or_a_proxys_page_is_a_gap(datadog, client, how, why):
    datadog.fail("GET", "/api/v2/downtime", how, reset=40)
    _, [gap] = await read(client, "list_downtimes")
    assert why in gap.why


async def test_with_datadog_away_apply_is_surely_not_done_and_verify_does_not_know(client, connect):
    planned = await plan(client, "schedule_downtime", servers=["order-prd"], when="2h")
    async with connect(dd_host="http://127.0.0.1:9") as cut_off:
        outcomes = await asyncio.gather(
            *(step(cut_off, "schedule_downtime", planned.payload) for step in (apply, verify))
        )
    assert [each.state for each in outcomes] == ["not_done", "unknown"]


async def test_write_cut_short_is_found_by_a_later_server(datadog, client, connect):
    planned = await plan(client, "schedule_downtime", servers=["order-prd"], when="2h")
    held = datadog.fail("POST", "/api/v2/downtime", "hold")
    applying = asyncio.create_task(apply(client, "schedule_downtime", planned.payload))
    await held.reached.wait()
    applying.cancel()
    async with connect() as restarted:
        assert (await verify(restarted, "schedule_downtime", planned.payload)).state == "done"
    assert len(datadog.writes) == 1


@pytest.mark.parametrize(
    ("site", "app"),
    [
        ("datadoghq.eu", "app.datadoghq.eu"),
        ("https://app.datadoghq.eu/", "app.datadoghq.eu"),
        ("US5.datadoghq.com ", "us5.datadoghq.com"),
    ],
)
async def test_links_follow_the_site_as_people_paste_it(datadog, connect, site, app):
    key = datadog.add_dashboard("Team")
    async with connect(dd_site=site, dd_api_key=f"{API_KEY}\n") as client:
        assert f"https://{app}/dashboard/{key}" in (await read(client, "datadog_dashboards"))[0]


@pytest.mark.parametrize(
    "setting", [{"dd_app_key": None}, {"dd_site": "eu"}, {"dd_host": "api.datadoghq.eu"}]
)
async def test_bad_setting_is_named(connect, setting):
    with pytest.raises(ConfigError, match=next(iter(setting)).upper()):
        async with connect(**setting):
            pass


@pytest.mark.parametrize(
    "change",
    [
        {"scopes": "a:b"},
        {"scope": ["a:b"]},
        {"notify_end_types": ["cancelled"]},
        {"schedule": {"end": "soon"}},
    ],
)
def test_stand_in_refuses_what_the_official_models_do_not_hold(change):
    attributes = {"scope": "a:b", "monitor_identifier": {"monitor_tags": ["*"]}}
    check_model("v2", "DowntimeCreateRequest", {"data": {"type": "downtime", "attributes": attributes}})
    with pytest.raises(Refusal):
        check_model(
            "v2", "DowntimeCreateRequest", {"data": {"type": "downtime", "attributes": attributes | change}}
        )


async def test_stand_ins_answers_fit_the_official_models(datadog):
    datadog.add_downtime("host:a", end=NOW.replace(hour=20))
    datadog.add_monitor("CPU", "avg(last_5m):avg:a.b{*} by {host} > 1", {"host:a": "Alert"})
    datadog.add_series("a.b", ["host:a"], lambda at: at.minute or None)
    datadog.add_dashboard("Team")
    async with httpx2.AsyncClient(
        base_url=datadog.url, headers={"DD-API-KEY": API_KEY, "DD-APPLICATION-KEY": APP_KEY}
    ) as http:
        check_model("v2", "ListDowntimesResponse", (await http.get("/api/v2/downtime")).json())
        check_model(
            "v1",
            "Monitor",
            (await http.get("/api/v1/monitor?group_states=all&with_downtimes=true")).json()[0],
        )
        check_model("v1", "DashboardSummary", (await http.get("/api/v1/dashboard")).json())
        check_model(
            "v1",
            "MetricsQueryResponse",
            (await http.get("/api/v1/query?from=0&to=600&query=avg:a.b{*}")).json(),
        )


async def test_stand_in_runs_as_a_process_of_its_own(connect):
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-m", "tests.standins.datadog", stdout=asyncio.subprocess.PIPE
    )
    try:
        url = json.loads(await process.stdout.readline())["DD_HOST"]
        async with connect(dd_host=url) as client, httpx2.AsyncClient(base_url=url) as http:
            await http.post(
                "/_standin/fail", json={"method": "POST", "path": "/api/v1/dashboard", "how": "lose"}
            )
            assert not (await client.call_tool("create_dashboard", {"server": "order-prd"})).is_error
            assert len((await http.get("/_standin/state")).json()["dashboards"]) == 1
    finally:
        process.terminate()
        await process.wait()
