import asyncio
import copy

import pytest

from tests.servers.datadog.conftest import HIDE_SETTLE, read
from tests.servers.writing import Refused, apply, plan, verify

LIST, CREATE, ADD = "datadog_dashboards", "create_dashboard", "add_graph"
PLACE = {"layout": {"x": 0, "y": 3, "width": 6, "height": 4}}


def graph(title, query):
    return {"definition": {"type": "timeseries", "title": title, "requests": [{"q": query}]}}


async def test_dashboard_is_created_once_then_listed_and_read(datadog, client):
    for each in range(510):
        datadog.add_dashboard(f"Web {each}")
    planned = await plan(client, CREATE, server="pay-prd")
    assert (await verify(client, CREATE, planned.payload)).state == "not_done"
    datadog.fail("POST", "/api/v1/dashboard", "error")
    outcome = await apply(client, CREATE, planned.payload)
    assert outcome == await apply(client, CREATE, planned.payload)

    _, [found] = await read(client, LIST, search="pay-prd")
    assert [row[1:] for row in found.rows] == [["pay-prd database", outcome.link]]
    _, [widgets] = await read(client, LIST, dashboard_id=f"{outcome.link}/pay-prd?live=true")
    scope = "dbinstanceidentifier:pay-prd OR dbinstanceidentifier:pay-replica"
    assert widgets.rows[0] == [
        "CPU",
        "timeseries",
        f"max:aws.rds.cpuutilization{{{scope}}} by {{dbinstanceidentifier}}",
    ]
    assert len(widgets.rows) == 7


async def test_graph_keeps_every_widget_and_field_even_those_added_since_the_preview(datadog, client):
    unknown = {"definition": {"type": "invented_next_year", "knobs": [1, None]}}
    more = {
        "template_variables": [{"name": "env", "prefix": "env"}],
        "restricted_roles": ["r"],
        "new_field": None,
    }
    key = datadog.add_dashboard("Team", [graph("Old", "avg:a.b{*}"), unknown], **more)
    planned = await plan(client, ADD, dashboard_id=key, server="order-prd", metric="cpu")
    datadog.dashboards[key]["widgets"].append({"id": 5, **graph("A colleague's", "avg:c.d{*}")})
    before = copy.deepcopy(datadog.dashboards[key])
    assert (await verify(client, ADD, planned.payload)).state == "not_done"

    datadog.fail("PUT", "/api/v1/dashboard", "lose")
    assert (await apply(client, ADD, planned.payload)).state == "done"
    assert (await apply(client, ADD, planned.payload)).state == "done"

    *kept, added = datadog.dashboards[key]["widgets"]
    assert datadog.dashboards[key] | {"widgets": kept} == before
    assert (added["definition"]["title"], planned.servers) == ("order-prd CPU", ["order-prd", "order-prd-ro"])
    with pytest.raises(Refused, match="has this graph already"):
        await plan(client, ADD, dashboard_id=key, server="order-prd", metric="cpu")


async def test_graphs_approved_at_once_all_arrive(datadog, client):
    key = datadog.add_dashboard("Team")
    plans = [await plan(client, ADD, dashboard_id=key, query=f"avg:a.m{each}{{*}}") for each in range(4)]
    await asyncio.gather(
        *(apply(client, ADD, each.payload, f"write-000{at}") for at, each in enumerate(plans))
    )
    assert len(datadog.dashboards[key]["widgets"]) == 4


@pytest.mark.parametrize("layout", [{"layout_type": "free"}, {"reflow_type": "fixed"}])
async def test_graph_goes_below_the_rest_and_onto_a_tab(datadog, client, layout):
    tabs = [{"id": "00000000-0000-0000-0000-000000000001", "name": "Main", "widget_ids": [9]}]
    key = datadog.add_dashboard("Team", [{"id": 9} | graph("Old", "avg:a.b{*}") | PLACE], tabs=tabs, **layout)
    await client.call_tool(ADD, {"dashboard_id": key, "query": "avg:c.d{*}"})
    _, added = datadog.dashboards[key]["widgets"]
    assert added["layout"]["y"] == 7
    assert datadog.dashboards[key]["tabs"][0]["widget_ids"] == [9, added["id"]]


async def test_hidden_server_is_left_out_of_lists_and_widgets(datadog, client):
    own = datadog.add_dashboard("정산DB 현황")
    inside = [
        graph("Orders", "avg:a.b{dbclusteridentifier:order-prd}"),
        graph("Other", "avg:a.b{dbclusteridentifier:ledger}"),
    ]
    shared = datadog.add_dashboard(
        "Fleet", [{"definition": {"type": "group", "title": "DB", "widgets": inside}}]
    )

    assert [row[0] for row in (await read(client, LIST, HIDE_SETTLE))[1][0].rows] == [shared]
    assert [row[0] for row in (await read(client, LIST, HIDE_SETTLE, dashboard_id=shared))[1][0].rows] == [
        "DB / Orders"
    ]
    assert "Datadog has no dashboard" in (await read(client, LIST, HIDE_SETTLE, dashboard_id=own))[0]
    with pytest.raises(Refused, match="Datadog has no dashboard"):
        await plan(client, ADD, HIDE_SETTLE, dashboard_id=own, server="order-prd", metric="cpu")
    with pytest.raises(Refused, match="may be asked about"):
        await plan(client, ADD, HIDE_SETTLE, dashboard_id=shared, query="avg:a.b{*} by {host}")
