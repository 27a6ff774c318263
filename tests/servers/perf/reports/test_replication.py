"""The replication reports, on a real replica of each engine."""

from dataclasses import replace

import pytest

from dosa_bot.servers.perf.connections import Release
from dosa_bot.servers.perf.reports.probing import probe
from dosa_bot.servers.perf.reports.shipped import SHIPPED
from tests.servers.perf.client import open_perf
from tests.servers.perf.reports.test_every_report import run_all, with_gaps
from tests.servers.perf.shop import by, create_shop, granted_account, open_database
from tests.testbed.databases import eventually
from tests.testbed.incidents import CUSTOMER_VALUE
from tests.testbed.matrix import start_replica


async def source_row(perf, holds):
    async def check():
        answer = await perf.report("replication")
        assert not answer.of("gap") and CUSTOMER_VALUE not in answer.text, answer.text
        return holds(answer.records[0]) and answer.records[0]

    return await eventually(check)


@pytest.mark.engines("postgresql")
async def test_a_postgresql_replica_that_is_idle_then_paused_then_cut_off(instance, database):
    await create_shop(database)
    user, url = await granted_account(database)
    async with (
        start_replica(instance) as replica,
        replica.session() as standby,
        open_perf(url) as on_primary,
        open_perf(replica.url(database.name, user, "account-password")) as on_replica,
    ):
        idle = await source_row(on_replica, lambda row: row["behind"] == "0 B")
        assert list(idle.values()) == [
            "source",
            f"127.0.0.1:{instance.daemon.port}",
            "streaming",
            "0 B",
            "0s",
        ]
        assert (await source_row(on_primary, lambda row: row["behind"] == "0 B"))["lag"] == "0s"

        answers = await run_all(on_replica, "postgresql")
        assert with_gaps(answers) == {"bloat", "cardinality", "vacuum", "vacuum_progress"}
        assert by("name", answers["settings"])["primary_conninfo"]["value"] == "(hidden)"
        assert by("item", answers["overview"])["role"]["value"] == "replica"

        await database.execute("CREATE TABLE replayed ()")
        await eventually(lambda: standby.value("SELECT pg_last_xact_replay_timestamp()"))
        await standby.execute("SELECT pg_wal_replay_pause()")
        await database.execute("CREATE TABLE burst AS SELECT generate_series(1, 30000)")
        paused = await source_row(on_replica, lambda row: row["behind"].endswith("MB"))
        assert paused["state"] == "replay paused" and paused["lag"] not in (None, "0s")
        assert (await source_row(on_primary, lambda row: row["behind"].endswith("MB")))["role"] == "replica"

        await standby.execute(
            "SELECT pg_wal_replay_resume()",
            "ALTER SYSTEM SET primary_conninfo = ''",
            "SELECT pg_reload_conf()",
        )
        cut_off = await source_row(on_replica, lambda row: row["state"] == "not connected")
        assert (cut_off["behind"], cut_off["lag"]) == (None, None)


@pytest.mark.engines("postgresql")
async def test_a_slot_with_no_reader_and_a_disabled_subscription(database):
    _, url = await granted_account(database)
    await database.execute(
        "SELECT pg_create_physical_replication_slot('left_behind', true)",
        "CREATE SUBSCRIPTION feed CONNECTION 'host=127.0.0.1 password=hunter2' PUBLICATION feed WITH (connect = false, slot_name = NONE)",
        "CREATE TABLE burst AS SELECT generate_series(1, 30000)",
    )
    try:
        async with open_perf(url) as perf:
            slot = by("slot", await perf.report("slots"))["left_behind"]
            peers = by("peer", await perf.report("replication"))
    finally:
        await database.execute("SELECT pg_drop_replication_slot('left_behind')", "DROP SUBSCRIPTION feed")
    assert (slot["kind"], slot["active"]) == ("physical", "no") and slot["retained"].endswith("MB")
    assert peers["slot left_behind"]["state"] == "not connected"
    assert peers["subscription feed"]["state"] == "disabled"


@pytest.mark.engines("mysql")
async def test_a_mysql_replica_that_is_idle_then_held_up_then_broken(instance):
    is_mariadb = instance.daemon.is_mariadb
    async with start_replica(instance) as replica, instance.new_database() as database:
        await database.execute("CREATE TABLE members (email varchar(100) PRIMARY KEY)")
        user, url = await granted_account(database)
        await database.execute("CREATE TABLE caught_up (id int)")
        async with replica.session() as local:
            await eventually(
                lambda: local.execute(
                    "SELECT 1 FROM information_schema.tables WHERE table_name = 'caught_up'"
                )
            )
            await local.execute("SET GLOBAL time_zone = '+09:00'", f"USE {database.name}")
            async with (
                open_perf(replica.url(None, user, "account-password")) as perf,
                open_perf(url) as on_primary,
            ):
                assert "127.0.0.1:" in (await on_primary.report("replication")).text
                idle = await source_row(perf, lambda row: row["lag"] == "0s")
                assert (
                    idle["applier_error"] is None and "127.0.0.1" in idle["source" if is_mariadb else "peer"]
                )

                insert = f"INSERT INTO members VALUES ('{CUSTOMER_VALUE}')"
                await local.execute("BEGIN", insert)
                await database.execute(insert)
                held_up = await source_row(perf, lambda row: row["lag"] != "0s")
                assert held_up["lag"].endswith("s") and "h" not in held_up["lag"]

                await local.execute("COMMIT")
                broken = await source_row(perf, lambda row: row["applier_error"] and row["lag"] is None)
    assert "1062" in broken["applier_errno" if is_mariadb else "applier_error"]
    assert broken["applying"] == "No" if is_mariadb else broken["state"] == "applier stopped"


async def test_auroras_variant_runs_on_a_table_shaped_as_its_manual_says(database):
    if database.engine == "postgresql":
        source, stand_in = "aurora_replica_status()", "public.status"
        columns = "server_id text, session_id text, replica_lag_in_msec real, feedback_xmin xid"
        rows = "('one', 'MASTER_SESSION_ID', NULL, NULL), ('two', 'f1c2', 2500, '770')"
    elif database.instance.daemon.is_mariadb:
        return
    else:
        source, stand_in = "information_schema.replica_host_status", "status"
        columns = "server_id varchar(100), session_id varchar(100), replica_lag_in_milliseconds double, last_update_timestamp datetime(6)"
        rows = "('one', 'MASTER_SESSION_ID', 0, now()), ('two', 'f1c2', 2500, now())"
    await database.execute(f"CREATE TABLE status ({columns})", f"INSERT INTO status VALUES {rows}")
    variant = SHIPPED["replication"].variant_for(Release(database.engine, (99,), is_aurora=True))
    async with open_database(database.url) as target:
        [probed] = await probe(target, [replace(variant, sql=variant.sql.replace(source, stand_in))])
    assert probed.failures == []
    peers = {each["peer"]: each for each in probed.rows.records()}
    assert (peers["two"]["role"], float(peers["two"]["lag_seconds"])) == ("reader", 2.5)
    assert (peers["one"]["role"], peers["one"]["lag_seconds"]) == ("writer", None)
