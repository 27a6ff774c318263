"""Each report's rows, on the monitoring tier wherever that can see them."""

import pytest

from tests.servers.perf.client import open_perf
from tests.servers.perf.shop import ODD, by, named, waiting
from tests.testbed.databases import eventually

only_postgresql = pytest.mark.engines("postgresql")
only_mysql = pytest.mark.engines("mysql")


async def when_counted(perf, report, holds, **arguments):
    """PostgreSQL's counters arrive a moment after the session that made them has ended."""

    async def check():
        answer = await perf.report(report, **arguments)
        return holds(answer) and answer

    return await eventually(check)


async def test_tables_come_largest_first_and_partitions_count_as_their_table(shop, monitor):
    tables = by("table", await monitor.report("tables"))
    first, *_ = tables.values()
    assert first == {
        "table": named(shop, "orders"),
        "kind": "table",
        "rows": "2000",
        "comment": "주문 {원장}",
    }
    names = ["orders", "customers", "events", "coupons", "cities", "big_orders", ODD]
    assert set(tables) == {named(shop, name) for name in names}
    assert tables[named(shop, "events")]["rows"] == "3"
    assert tables[named(shop, "big_orders")]["kind"] == "view"


async def test_columns(shop, monitor):
    columns = by("column", await monitor.report("columns", table="orders"))
    assert list(columns) == ["id", "customer_id", "status", "total", "doubled"]
    assert [each["nullable"] for each in columns.values()] == ["no", "no", "yes", "yes", "yes"]
    assert columns["status"]["type"] in ("varchar(20)", "character varying(20)")
    assert "new" in columns["status"]["default"]
    assert (columns["total"]["default"], columns["total"]["comment"]) == (None, "금액, in won")
    assert columns["doubled"]["default"].startswith("generated as") and "* 2" in columns["doubled"]["default"]


async def test_indexes(monitor):
    first, *others = (await monitor.report("indexes", table="orders")).records
    assert (first["kind"], first["definition"]) == ("primary key", "(id)")
    assert {each["index"]: each["definition"] for each in others} == {
        "orders_customer": "(customer_id)",
        "orders_status": "(status, total DESC)",
        "orders_total": "(total)",
    }


async def test_constraints_include_the_keys_that_point_to_a_table(shop, monitor):
    own = by("constraint", await monitor.report("constraints", table="orders"))
    assert list(own) == ["orders_customer", "positive"]
    key = f"FOREIGN KEY (customer_id) REFERENCES {named(shop, 'customers')}(id) ON DELETE CASCADE"
    assert own["orders_customer"]["definition"] == key
    assert "> 0" in own["positive"]["definition"]
    inbound = by("table", await monitor.report("constraints", table="customers"))
    assert set(inbound) == {named(shop, "orders"), named(shop, ODD)}


async def test_a_unique_key_that_allows_null_identifies_no_row(shop, monitor):
    assert {each["table"]: each["problem"] for each in (await monitor.report("no_unique_key")).records} == {
        named(shop, ODD): "no unique key",
        named(shop, "coupons"): "unique key allows NULL",
    }


async def test_table_sizes(shop, monitor):
    first, *_ = (await monitor.report("table_sizes")).records
    assert (first["table"], first["rows"]) == (named(shop, "orders"), "2000")
    total, data, indexes = (float(first[part].removesuffix(" kB")) for part in ("total", "data", "indexes"))
    assert total == data + indexes and data > 64 and indexes > 64


async def test_a_key_is_as_full_as_its_column_whatever_feeds_it(shop, monitor):
    first, second = (await monitor.report("sequences")).records
    assert (first["column"], first["used_percent"]) == (named(shop, "orders") + ".id", "90.0")
    assert (first["last_value"], first["limit"]) == ("1932735283", "2147483647")
    widest = 2**63 - 1 if shop.engine == "postgresql" else 2**64 - 1
    assert (second["used_percent"], second["limit"]) == ("0.0", str(widest))
    assert (await monitor.report("sequences", table="customers")).records == [second]


async def test_cardinality(admin):
    columns = by("column", await admin.report("cardinality", table="orders"))
    assert [columns[name]["distinct"] for name in ("id", "customer_id", "status")] == ["2000", "1", "4"]


async def test_table_stats_count_scans_and_writes(shop, monitor):
    async with shop.instance.session(shop.name) as session:
        await session.execute("INSERT INTO cities VALUES ('Seoul'), ('Busan')", "DELETE FROM cities")
        await session.execute("SELECT max(doubled) FROM orders")
    answer = await when_counted(
        monitor, "table_stats", lambda answer: by("table", answer)[named(shop, "cities")]["deletes"] == "2"
    )
    assert by("table", answer)[named(shop, "cities")]["inserts"] == "2"
    answer = await when_counted(
        monitor, "table_stats", lambda each: int(each.records[0]["rows_scanned"]) >= 2000
    )
    assert answer.records[0]["table"] == named(shop, "orders") and answer.records[0]["analyzed_ago"]


async def test_an_index_that_nothing_uses_or_needs_comes_first(shop, monitor):
    async with shop.instance.session(shop.name) as session:
        await session.execute(
            "SELECT doubled FROM orders WHERE status = 'state1' ORDER BY total DESC LIMIT 1"
        )
    uses = "scans" if shop.engine == "postgresql" else "rows_read"
    answer = await when_counted(
        monitor, "index_usage", lambda each: by("index", each)["orders_status"][uses] != "0"
    )
    first = answer.records[0]
    assert (first["index"], first[uses], first["kind"]) == ("orders_total", "0", None)
    assert first["size"].endswith("kB") and first["counted_for"]
    assert by("index", answer)["orders_customer"]["kind"] == "foreign key"


async def test_views_triggers_and_routines(shop, monitor, admin):
    [view] = (await monitor.report("views")).records
    assert view["view"] == named(shop, "big_orders") and view["runs_as"].startswith(shop.instance.daemon.user)
    [trigger] = (await admin.report("triggers")).records
    assert list(trigger.values())[:3] == [named(shop, "orders"), "stamped", "BEFORE UPDATE"]
    [routine] = (await monitor.report("routines")).records
    assert routine["routine"].startswith(named(shop, "stamp")) and routine["kind"] == "function"


async def test_databases_schemas_tablespaces_and_extensions(shop, monitor):
    assert by("database", await monitor.report("databases"))[shop.name]["size"].endswith(("kB", "MB"))
    is_postgres = shop.engine == "postgresql"
    assert (
        by("schema", await monitor.report("schemas"))["public" if is_postgres else shop.name]["tables"] == "6"
    )
    tablespaces = by("tablespace", await monitor.report("tablespaces"))
    assert tablespaces["pg_default" if is_postgres else f"{shop.name}/orders"]["size"].endswith(("kB", "MB"))
    extensions = by("extension", await monitor.report("extensions"))
    assert extensions["pg_stat_statements" if is_postgres else "InnoDB"]["version"]


async def test_roles_come_strongest_first(shop, monitor):
    roles = (await monitor.report("roles")).records
    assert roles[0]["powers"].startswith("super")
    [own] = [each for each in roles if each["role"].partition("@")[0] == shop.accounts[0]]
    assert own["powers"] is None
    assert own["member_of"] == ("pg_monitor" if shop.engine == "postgresql" else None)


async def test_settings_come_changed_first_and_not_as_dosas_session_has_them(shop, monitor):
    is_postgres = shop.engine == "postgresql"
    async with open_perf(shop.url, perf={"max_rows": 1000, "max_bytes": 100_000}) as perf:
        settings = by("name", await perf.report("settings"))
    ours = settings["lock_timeout" if is_postgres else "innodb_lock_wait_timeout"]
    assert (ours["value"], ours["source"]) == ("0" if is_postgres else "50", "default")
    first = by("name", await monitor.report("settings", limit=25))
    assert first["port"]["value"] == str(shop.instance.daemon.port) and "command" in first["port"]["source"]


async def test_overview_and_waits_show_a_session_that_waits_for_a_row(shop, monitor):
    update = "UPDATE customers SET email = 'x' WHERE id = 2"
    async with waiting(shop, [update], update):
        overview = {each["item"]: each["value"] for each in (await monitor.report("overview")).records}
        waits = by("wait", await monitor.report("waits"))

    if shop.engine == "postgresql":
        assert (overview["role"], overview["waiting for locks"], overview["idle in transaction"]) == (
            "primary",
            "1",
            "1",
        )
        assert (
            waits["Lock:transactionid"]["oldest_statement"] == "UPDATE customers SET email = ? WHERE id = ?"
        )
    else:
        assert (overview["role"], overview["waiting for row locks"]) == ("writable", "1")
        assert (waits["row lock"]["period"], waits["row lock"]["count"]) == ("now", "1")


async def test_top_statements(shop, monitor):
    if shop.engine == "postgresql":
        reset, slow = "SELECT pg_stat_statements_reset()", "SELECT pg_sleep(0.03), 'secret' FROM customers"
    else:
        reset = "TRUNCATE performance_schema.events_statements_summary_by_digest"
        slow = "SELECT sleep(0.03), 'secret' FROM customers"
    await shop.execute(reset, slow, slow, slow)
    answer = await monitor.report("top_statements")
    [found] = [each for each in answer.records if "sleep" in each["statement"].lower()]
    assert (found["calls"], found["rows_per_call"], found["database"]) == ("3", "2", shop.name)
    assert float(found["mean_ms"]) >= 60 and "secret" not in answer.text
    shares = [float(each["percent"]) for each in answer.records]
    assert shares == sorted(shares, reverse=True)


@only_postgresql
async def test_a_published_table_with_no_key_comes_first(monitor):
    first, second = (await monitor.report("publications")).records
    assert (first["tables"], first["note"]) == (
        "public.coupons",
        "no replica identity: UPDATE and DELETE fail",
    )
    assert list(second.values()) == ["feed", "public.orders", "insert, update, delete, truncate", None]


@only_postgresql
async def test_bloat_and_dead_rows(database):
    async with database.instance.session(database.name) as session:
        for table in ("tight", "loose"):
            await session.execute(
                f"CREATE TABLE {table} (id int PRIMARY KEY, memo text)",
                f"INSERT INTO {table} SELECT n, repeat('x', 50) FROM generate_series(1, 10000) n",
            )
        await session.execute(
            "DELETE FROM loose WHERE id % 10 > 0", "CREATE TABLE fresh AS SELECT 'x' AS memo"
        )
    async with open_perf(database.url) as perf:
        first = (
            await when_counted(perf, "vacuum", lambda each: each.records[0]["dead_rows"] != "0")
        ).records[0]
        assert [first[key] for key in ("table", "dead_rows", "dead_percent", "autovacuum")] == [
            "public.loose",
            "9000",
            "90",
            "due",
        ]
        await database.execute("ANALYZE tight, loose")
        bloat = by("name", await perf.report("bloat"))
    assert list(bloat)[:2] == ["public.loose", "public.loose_pkey"]
    assert all(85 <= int(bloat[name]["wasted_percent"]) <= 92 for name in list(bloat)[:2])
    assert all(int(bloat[name]["wasted_percent"]) <= 5 for name in ("public.tight", "public.tight_pkey"))
    assert (bloat["public.fresh"]["wasted"], bloat["public.fresh"]["note"]) == (None, "not analyzed")


@only_mysql
async def test_free_space_in_a_tables_file(database):
    await database.execute(
        "CREATE TABLE tight (id int PRIMARY KEY)",
        "CREATE TABLE loose (id int PRIMARY KEY, memo varchar(100)) ENGINE = MyISAM",
        "INSERT INTO loose VALUES " + ", ".join(f"({number}, repeat('x', 100))" for number in range(1000)),
        "DELETE FROM loose WHERE id % 10 > 0",
    )
    async with open_perf(database.url) as perf:
        loose, tight = (await perf.report("bloat")).records
    assert loose["table"] == named(database, "loose") and 75 <= int(loose["free_percent"]) <= 90
    assert tight["free"] == "0 B"


@only_postgresql
async def test_a_running_vacuum(database):
    await database.execute("CREATE TABLE big AS SELECT generate_series(1, 100000) AS id")
    vacuum = await database.connect()
    vacuum.start("SET vacuum_cost_delay = 100", "SET vacuum_cost_limit = 1", "VACUUM big")
    async with open_perf(database.url) as perf:
        answer = await when_counted(perf, "vacuum_progress", lambda each: "scanning heap" in each.text)
    [running] = answer.records
    assert (running["pid"], running["table"], running["kind"]) == (str(vacuum.id), "public.big", "VACUUM")
    assert int(running["scanned_percent"]) < 100


@only_postgresql
async def test_thousands_of_sequences_are_not_all_locked_and_the_busy_one_is_found(database):
    async with database.instance.session(database.name) as session:
        await session.execute(
            ";".join(f"CREATE SEQUENCE s{number}" for number in range(1001)),
            "CREATE SEQUENCE countdown AS smallint INCREMENT -1",
            "SELECT setval('countdown', -16384)",
        )
    async with open_perf(database.url) as perf:
        answer = await perf.report("sequences")
    assert (answer.records[0]["sequence"], answer.records[0]["used_percent"]) == ("public.countdown", "50.0")
    assert "only the 1,000" in answer.of("gap")[0].why
