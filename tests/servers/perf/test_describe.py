"""`describe`, and the resources that serve it."""

from urllib.parse import quote

import pytest
from mcp.shared.exceptions import MCPError

from dosa_bot.servers.perf.describe import NoSuchTable, SeveralTables, describe
from dosa_bot.servers.toolset import Call
from dosa_bot.tool_protocol import HIDDEN_SERVERS
from tests.servers.perf.client import SERVER, open_perf
from tests.servers.perf.reports.conftest import monitor, shop  # noqa: F401
from tests.servers.perf.shop import ODD, granted_account, named, open_database

# ruff: noqa: F811


@pytest.fixture(scope="module")
async def target(shop):
    _, url = await granted_account(shop)
    async with open_database(url) as target:
        yield target


async def test_a_table_has_its_columns_keys_and_comments(shop, target):
    reply = await describe(Call(language="ko"), target, " orders ")
    columns, indexes, constraints = reply.events
    assert columns.title == f"{named(shop, 'orders')} (table, 약 2,000행): 주문 {{원장}}"
    assert columns.columns == ["column", "type", "nullable", "default", "comment"]
    assert [row[0] for row in columns.rows] == ["id", "customer_id", "status", "total", "doubled"]
    assert (indexes.title, indexes.rows[0][1:]) == ("인덱스", ["primary key", "(id)"])
    assert [row[0] for row in constraints.rows] == ["orders_customer", "positive"]
    assert "about 2,000 rows" in reply.text and "금액, in won" in reply.text


async def test_keys_that_point_to_a_table_name_their_own(shop, target):
    constraints = (await describe(Call(), target, "customers")).events[-1]
    assert {row[0] for row in constraints.rows} == {named(shop, "orders"), named(shop, ODD)}


async def test_each_listed_name_can_be_described(target):
    [tables] = (await describe(Call(), target, None)).events
    assert len(tables.rows) == 7
    for name, *_ in tables.rows:
        assert (await describe(Call(), target, name)).events[0].title.startswith(f"{name} (")


async def test_a_mistyped_name_gets_a_suggestion(shop, target):
    with pytest.raises(NoSuchTable, match=f"Did you mean: {named(shop, 'orders')}"):
        await describe(Call(), target, "Ordres")
    for name in ("order_numbers", "😀", ".", "x" * 5000):
        with pytest.raises(NoSuchTable):
            await describe(Call(), target, name)


@pytest.mark.engines("postgresql")
async def test_a_name_is_taken_as_typed_then_folded_and_never_guessed_between_schemas(database):
    await database.execute(
        'CREATE TABLE "Items" (quoted int); CREATE TABLE items (plain int); CREATE TABLE users (id int)',
        "CREATE SCHEMA archive; CREATE TABLE archive.users (old_id int)",
    )
    async with open_database(database.url) as target:
        for name, column in (("Items", "quoted"), ("ITEMS", "plain"), ("Archive.Users", "old_id")):
            assert (await describe(Call(), target, name)).events[0].rows[0][0] == column
        with pytest.raises(SeveralTables, match=r"archive\.users, public\.users"):
            await describe(Call(), target, "users")


@pytest.mark.engines("mysql")
async def test_a_table_that_the_account_cannot_see_is_a_gap_and_not_a_missing_table(shop):
    _, url = await shop.new_account()
    async with open_database(url) as target:
        for table in (None, "orders"):
            events = (await describe(Call(), target, table)).events
            assert {each.type for each in events} == {"gap"} and "REFERENCES" in events[0].fix


async def test_a_very_wide_table_is_cut_with_a_notice(database):
    columns = ", ".join(f"a_rather_long_name_for_column_{number} int" for number in range(600))
    await database.execute(f"CREATE TABLE wide (id int PRIMARY KEY, {columns})")
    async with open_database(database.url) as target:
        reply = await describe(Call(), target, "wide")
    assert len(reply.text.encode()) <= 16_384 and "Cut:" in reply.text and "primary key" in reply.text


async def test_resources_give_the_tables_and_each_tables_columns(shop, monitor):
    client = monitor.client
    _, tables = (await client.list_resources()).resources
    assert named(shop, ODD) in (await client.read_resource(tables.uri)).contents[0].text
    template = (await client.list_resource_templates()).resource_templates[1].uri_template
    uri = template.replace("{?database}", "").format(server=SERVER, table=quote(named(shop, ODD)))
    assert "memo\ttext\tyes" in (await client.read_resource(uri)).contents[0].text
    async with open_perf(shop.instance.url()) as elsewhere:
        assert (
            "memo" in (await elsewhere.client.read_resource(f"{uri}?database={shop.name}")).contents[0].text
        )


async def test_a_resource_that_does_not_exist_or_is_hidden_is_an_error(monitor):
    for uri in ("dosa://other", "dosa://servers/other/tables", f"dosa://servers/{SERVER}/tables/other"):
        with pytest.raises(MCPError, match="other"):
            await monitor.client.read_resource(uri)
    hiding = {HIDDEN_SERVERS: [SERVER]}
    assert len((await monitor.client.list_resources(meta=hiding)).resources) == 1
    with pytest.raises(MCPError, match="no server called"):
        await monitor.client.read_resource(f"dosa://servers/{SERVER}/tables", meta=hiding)
