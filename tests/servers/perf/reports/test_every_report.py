"""What holds for all the shipped reports."""

import re
from pathlib import Path

import pytest

from dosa_bot.servers.perf.connections import Release
from dosa_bot.servers.perf.reports.probing import NEEDS
from dosa_bot.servers.perf.reports.shipped import SHIPPED
from tests.servers.perf.client import open_perf
from tests.servers.perf.shop import ODD, by, create_shop, granted_account, named, waiting
from tests.testbed.incidents import CUSTOMER_VALUE
from tests.testbed.matrix import start_instance

ENGINE_NAMES = {"postgresql": "PostgreSQL", "mysql": "MySQL"}


async def run_all(perf, engine, **arguments):
    """With a table, only the reports that take one."""
    answers = {
        name: await perf.report(name, **arguments) for name in SHIPPED if engine in SHIPPED[name].engines
    }
    answers = {name: each for name, each in answers.items() if "cannot be narrowed" not in each.text}
    assert [each.text for each in answers.values() if each.is_error or "Server error" in each.text] == []
    return answers


def with_gaps(answers):
    return {name for name, answer in answers.items() if answer.of("gap")}


async def test_the_monitoring_tier_lacks_only_what_would_open_rows_or_allow_writes(shop, monitor):
    expected = {"bloat", "cardinality"} if shop.engine == "postgresql" else {"triggers"}
    assert with_gaps(await run_all(monitor, shop.engine)) == expected
    assert "dosa grants" not in (await monitor.call("diagnose")).text


async def test_no_report_holds_a_value_or_a_secret_even_with_read_rows(shop):
    update = f"UPDATE customers SET email = '{CUSTOMER_VALUE}' WHERE id = 1"
    await shop.new_account()
    async with waiting(shop, [update], update), open_perf(shop.url, read_rows=True) as perf:
        answers = await run_all(perf, shop.engine)

    assert with_gaps(answers) == set()
    secrets = rf"{CUSTOMER_VALUE}|state[0-3]|account-password|SCRAM-SHA|\$A\$005|\*[0-9A-F]{{40}}"
    assert [name for name, answer in answers.items() if re.search(secrets, answer.text)] == []


async def test_an_account_that_cannot_see_is_told_so(shop, admin):
    _, url = await shop.new_account()
    async with open_perf(url) as perf:
        blind = await run_all(perf, shop.engine)
    seeing = await run_all(admin, shop.engine)
    for name in set(blind) - with_gaps(blind) - {"overview", "settings"}:
        assert len(blind[name].records) == len(seeing[name].records), name
    assert {"top_statements", "waits", "replication", "sequences"} <= with_gaps(blind)
    for name in with_gaps(blind):
        assert "No rows" not in blind[name].text and all(gap.fix for gap in blind[name].of("gap")), name


async def test_no_report_queues_behind_a_waiting_alter(shop, admin):
    held = ["SELECT count(*) FROM orders"]
    if shop.engine == "postgresql":
        held += ["ALTER SEQUENCE order_numbers CACHE 1", "REINDEX INDEX customers_pkey"]
    async with waiting(shop, held, "ALTER TABLE orders ADD COLUMN memo int"):
        answers = await run_all(admin, shop.engine)
        narrowed = await run_all(admin, shop.engine, table="orders")

    assert with_gaps(answers) == with_gaps(narrowed) == set()
    assert answers["table_sizes"].records[0]["table"] == named(shop, "orders")
    if shop.engine == "postgresql":
        assert answers["table_sizes"].records[0]["note"].startswith("locked")
        assert by("sequence", answers["sequences"])["public.order_numbers"]["note"] == "locked"
        assert by("index", answers["indexes"])["orders_status"]["definition"].startswith(
            "(status, total) (locked"
        )


@pytest.mark.parametrize("spelling", ["{table}", '"{table}"', "{schema}.`{table}`"])
async def test_a_report_narrows_to_an_oddly_named_table(shop, admin, spelling):
    table = spelling.format(schema="public" if shop.engine == "postgresql" else shop.name, table=ODD)
    answers = await run_all(admin, shop.engine, table=table)
    assert with_gaps(answers) == set()
    assert {
        each.get("table", each.get("name")) for answer in answers.values() for each in answer.records
    } == {named(shop, ODD)}


@pytest.mark.parametrize("table", ["ordres", "x' OR '1'='1", "a\\", "%(limit)s"])
async def test_a_table_that_does_not_exist_is_not_a_clean_result(shop, admin, table):
    answers = await run_all(admin, shop.engine, table=table)
    assert len(answers) >= 12
    for answer in answers.values():
        assert not answer.of("table") and "no table of that name" in answer.text


@pytest.mark.engines("mysql")
async def test_a_server_with_no_performance_schema_another_charset_and_a_secret_setting(server_name):
    settings = {"performance_schema": "OFF", "character_set_server": "latin1", "report_password": "hunter2"}
    async with start_instance(server_name, **settings) as instance, instance.new_database() as database:
        await create_shop(database)
        user, _ = await granted_account(database)
        # With no database in the URL, reports cover them all.
        async with open_perf(instance.url(None, user, "account-password")) as perf:
            answers = await run_all(perf, "mysql")
    assert with_gaps(answers) == {"index_usage", "table_stats", "top_statements", "waits", "triggers"}
    assert not answers["index_usage"].of("table")
    assert answers["tables"].records[0]["table"] == named(database, "orders")
    assert by("name", answers["settings"])["report_password"]["value"] == "(hidden)"


@pytest.mark.parametrize("flavor", ["postgresql", "mysql", "mariadb"])
@pytest.mark.parametrize("is_aurora", [False, True])
def test_every_need_and_placeholder_of_a_report_exists(flavor, is_aurora):
    release = Release(flavor, (99,), is_aurora)
    for report in SHIPPED.values():
        if variant := report.variant_for(release):
            needs = variant.listed("needs")
            assert all(NEEDS[name].variant_for(release) for name in needs), report.name
            known = {"schema", "table", "limit", "secret_setting", "hidden", *needs}
            assert set(re.findall(r"%\((\w+)\)s", variant.sql)) <= known, report.name


def test_the_manual_lists_every_report_with_its_engines():
    manual = (Path(__file__).parents[4] / "docs/reports.md").read_text(encoding="utf-8")
    listed = {
        name: cells
        for name, *cells in re.findall(r"^\| `(\w+)` \| (.*?) \| (yes|no) \|", manual, re.MULTILINE)
    }
    for name, report in SHIPPED.items():
        engines = "both" if len(report.engines) == 2 else ENGINE_NAMES[report.engines[0]]
        takes_table = "%(table)s" in report.variant_for(Release(report.engines[0], (99,))).sql
        assert listed.pop(name) == [engines, "yes" if takes_table else "no"], name
        assert report.description.ko != report.description.en
    assert set(listed) == {"sessions", "active_queries", "locks", "transactions", "connections"}
