"""The probes behind each kind, on real servers."""

import pytest

from benchmarks.incidents import cases
from tests.servers.perf.client import open_perf
from tests.servers.perf.diagnosis.test_activity import tuned
from tests.servers.perf.shop import granted_account
from tests.testbed.databases import eventually
from tests.testbed.incidents import create_orders
from tests.testbed.matrix import CHOSEN, engine_of, start_instance, start_replica

# Those that wait for nothing to grow old, and need no rate.
QUICK = {
    "postgresql": {
        "table_tripled_since_its_analyze",
        "dead_rows_with_no_holder",
        "purge_left_the_pages_nearly_empty",
        "unique_build_failed_on_duplicates",
    },
    "mysql": {"two_updates_just_deadlocked"},
}
# The stagings use MySQL 8's own statements.
STAGED = [
    pytest.param(case, name, id=f"{case.name}-{name}")
    for name in CHOSEN
    for case in cases("tuning")
    if name != "mariadb" and case.engine == engine_of(name) and case.name in QUICK[case.engine]
]


def found(answer):
    return {each.kind: each for each in answer.of("finding")}


@pytest.mark.parametrize(("case", "name"), STAGED)
async def test_a_staged_incident_is_named(case, name):
    async with case.staged(name) as scene:
        assert case.fault(await case.diagnose(scene), scene.names) is None


async def test_the_monitoring_tier_sees_keys_and_indexes_under_odd_names_with_no_gap(database):
    is_postgres = database.engine == "postgresql"
    name, index, log = (
        ('"주문Log"', '"it\'s"', '"a.b""c"') if is_postgres else ("`주문Log`", "`it's`", '`a.b"c`')
    )
    key = "smallint GENERATED ALWAYS AS IDENTITY (START 28000)" if is_postgres else "smallint AUTO_INCREMENT"
    await database.execute(
        f"CREATE TABLE {name} (id {key} PRIMARY KEY, a int, b varchar(9))"
        + " AUTO_INCREMENT = 28000" * (not is_postgres),
        f"INSERT INTO {name} (a) VALUES (1)",
        f"CREATE INDEX {index} ON {name} (a)",
        f"CREATE INDEX wide ON {name} (a, b)",
        f"CREATE TABLE {log} (a int)",
        f"ANALYZE {'' if is_postgres else 'TABLE'} {name}",
    )
    _, url = await granted_account(database)
    async with open_perf(url, tuned(bloat_bytes=0)) as perf:
        answer = await perf.call("diagnose")
        await database.execute(found(answer)["redundant_index"].command)
        after = await perf.call("diagnose")
    assert answer.of("gap") == []
    assert found(answer)["id_exhaustion"].culprit.endswith(".주문Log.id")
    assert found(answer)["redundant_index"].culprit == "it's"
    assert 'a.b"c has no key' in answer.text
    assert "redundant_index" not in found(after)


@pytest.mark.engines("postgresql")
async def test_partitions_with_keys_of_their_own_are_not_keyless_and_unreadable_statistics_are_told(database):
    await database.execute(
        "CREATE TABLE events (id int NOT NULL, body text) PARTITION BY HASH (id)",
        "CREATE TABLE events_0 PARTITION OF events (PRIMARY KEY (id)) FOR VALUES WITH (MODULUS 1, REMAINDER 0)",
        "INSERT INTO events VALUES (1, 'a')",
        "ANALYZE events",
    )
    _, url = await granted_account(database)
    async with open_perf(url, tuned(bloat_bytes=0)) as perf:
        answer = await perf.call("diagnose")
        await database.execute("ALTER TABLE events_0 DROP CONSTRAINT events_0_pkey")
        after = await perf.call("diagnose")
    assert "no_primary_key" not in found(answer)
    assert "not estimated where column statistics cannot be read: public.events_0" in answer.text
    assert found(after)["no_primary_key"].culprit == "public.events"


@pytest.mark.engines("postgresql")
@pytest.mark.parametrize(
    "setting", ["track_activities = off", "track_counts = off", "pg_stat_statements.track = none"]
)
async def test_statistics_that_are_switched_off_are_a_gap(database, setting):
    await database.execute(f"ALTER DATABASE {database.name} SET {setting}")
    async with open_perf((await granted_account(database))[1], tuned()) as perf:
        [gap] = (await perf.call("diagnose")).of("gap")
    assert setting.split()[0] in gap.why


@pytest.mark.engines("mysql")
async def test_an_old_writer_with_a_shared_tablespace_full_digests_and_a_stopped_channel(server_name):
    settings = {"performance_schema_digests_size": 2, "innodb_data_file_path": "ibdata1:12M:autoextend"}
    async with start_instance(server_name, **settings) as instance, instance.new_database() as database:
        await database.execute(
            "SET GLOBAL innodb_file_per_table = OFF",
            "CREATE TABLE small (id int PRIMARY KEY)",
            "SET GLOBAL innodb_file_per_table = ON",
            "CHANGE MASTER TO MASTER_HOST = '127.0.0.1'"
            if server_name == "mariadb"
            else "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1'",
        )
        assert await database.admin.value(
            "SELECT data_free > 1e6 FROM information_schema.tables WHERE table_name = 'small'"
        )
        async with open_perf(database.url, tuned(bloat_bytes=1e6)) as perf:
            answer = await perf.call("diagnose")
    assert "bloat" not in found(answer)
    assert found(answer)["replication_broken"].severity == "warning"
    assert "new statements are not counted" in answer.of("gap")[0].why


async def test_a_long_queue_on_one_row_is_counted_whole_from_its_first_few(database):
    await create_orders(database)
    update = "UPDATE orders SET total = 0 WHERE id = {}"
    *queue, middle, root = [await database.connect() for _ in range(32)]
    await root.execute("BEGIN", update.format(1))
    await middle.execute("BEGIN", update.format(2))
    await middle.start_waiting(update.format(1))
    for session in queue:
        session.start(update.format(2))
    async with open_perf(database.url, tuned(hot_row_waiters=99)) as perf:

        async def whole():
            return [
                each for each in (await perf.call("diagnose")).of("finding") if "31 waiting" in each.summary
            ]

        [finding] = await eventually(whole)
    assert finding.culprit == str(root.id)


@pytest.mark.engines("postgresql")
async def test_a_standby_is_never_told_to_end_its_replay_and_a_writer_misses_its_synchronous_one(server_name):
    async with (
        start_instance(server_name) as primary,
        primary.session() as admin,
        primary.session() as writer,
    ):
        await admin.execute("CREATE TABLE orders (id int PRIMARY KEY)")
        async with start_replica(primary) as replica, replica.session() as reader:
            await writer.execute("BEGIN", "ALTER TABLE orders ADD memo text", "SELECT pg_switch_wal()")
            await eventually(
                lambda: reader.execute("SELECT 1 FROM pg_locks WHERE mode = 'AccessExclusiveLock'")
            )
            await reader.start_waiting("SELECT * FROM orders")
            async with open_perf(primary.url(), tuned(), readers={"ro": replica.url()}) as perf:
                chain = found(await perf.call("diagnose", server="ro"))["lock_chain"]
        await admin.execute("ALTER SYSTEM SET synchronous_standby_names = 'gone'", "SELECT pg_reload_conf()")
        await eventually(
            lambda: writer.execute("SELECT 1 WHERE current_setting('synchronous_standby_names') <> ''")
        )
        await admin.execute("CHECKPOINT")  # The checkpointer is who tells the sessions to wait.
        writer.start("COMMIT")
        await eventually(lambda: admin.execute("SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"))
        async with open_perf(primary.url(), tuned()) as perf:
            stall = (await perf.call("diagnose")).of("finding")[0]
    assert (chain.command, "startup" in chain.evidence[0]) == (None, True)
    assert (stall.kind, stall.culprit) == ("replication_broken", "synchronous replica")
