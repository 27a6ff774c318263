"""Replicas that lag or have stopped, slots, and a writer that cannot write."""

from benchmarks.incidents import acts
from benchmarks.incidents.case import MYSQL, POSTGRESQL, SHORT_LAG, incident, look_alike
from benchmarks.incidents.scene import DATABASE, READER
from benchmarks.incidents.views import MB

WRITE = "UPDATE orders SET total = total + 1 WHERE id = {n}"
REPLICATED = {"replica": True, "thresholds": SHORT_LAG}


@incident(
    POSTGRESQL,
    "replication_lag",
    "reports_c",
    settings={"max_standby_streaming_delay": -1, "wal_receiver_status_interval": 1},
    **REPLICATED,
)
async def primary_sees_a_replica_held_up_by_a_conflict(scene):
    await scene.load(*acts.orders(scene), "CREATE TABLE daily_totals (day int PRIMARY KEY)")
    await acts.set_conninfo(scene, "application_name=reports_c")
    await scene.until(
        "SELECT state = 'streaming' FROM pg_stat_replication WHERE application_name = 'reports_c'"
    )
    scene.readers = {}
    report = await scene.connect("bi-export", on=scene.replica)
    await report.execute("BEGIN", "SELECT * FROM daily_totals")
    await scene.run("TRUNCATE daily_totals")
    await scene.keep_doing(WRITE, pause=0.05)
    await scene.confirm(
        "SELECT replay_lag > interval '4 s' AND replay_lsn < flush_lsn FROM pg_stat_replication"
    )


@incident(MYSQL, "replication_broken", "{reader}", **REPLICATED)
async def source_purged_the_log_that_the_replica_needs(scene):
    await scene.load(*acts.orders(scene))
    scene.asked = READER
    await scene.replica_admin.execute("STOP REPLICA IO_THREAD")
    for (dump,) in await scene.admin.execute(
        "SELECT id FROM performance_schema.processlist WHERE command = 'Binlog Dump'"
    ):
        await scene.admin.execute(f"KILL {dump}")
    await scene.until(
        "SELECT count(*) = 0 FROM performance_schema.processlist WHERE command LIKE 'Binlog Dump%' OR command = 'Killed'"
    )
    await scene.run(WRITE.format(n=1))
    await scene.admin.execute("FLUSH BINARY LOGS")
    newest, *_ = (await scene.admin.execute("SHOW BINARY LOGS"))[-1]
    await scene.admin.execute(f"PURGE BINARY LOGS TO '{newest}'")
    await scene.replica_admin.execute("START REPLICA IO_THREAD")
    await scene.confirm(
        "SELECT service_state = 'OFF' AND last_error_number <> 0 FROM performance_schema.replication_connection_status",
        scene.replica_admin,
    )


@incident(POSTGRESQL, "inactive_slot", "debezium", statements_extension=False)
async def change_capture_stopped_reading(scene):
    await scene.admin.execute("SELECT pg_create_logical_replication_slot('debezium', 'pgoutput')")
    await acts.write_wal(scene, 288)
    await scene.admin.execute("SELECT pg_create_logical_replication_slot('audit_feed', 'pgoutput')")
    await scene.load(*acts.orders(scene))
    await scene.confirm(
        f"SELECT NOT active AND pg_current_wal_lsn() - restart_lsn > {256 * MB} FROM pg_replication_slots WHERE slot_name = 'debezium'"
    )


@incident(POSTGRESQL, "role_changed", "{server}")
async def writer_was_switched_to_read_only(scene):
    await scene.load(*acts.orders(scene))
    await scene.admin.execute(
        "ALTER SYSTEM SET default_transaction_read_only = on", "SELECT pg_reload_conf()"
    )
    await scene.confirm(
        "SELECT current_setting('transaction_read_only') = 'on' AND NOT pg_is_in_recovery()",
        await scene.connect(),
    )


@look_alike(POSTGRESQL)
async def only_the_monitoring_account_is_read_only(scene):
    await scene.load(*acts.orders(scene))
    await scene.admin.execute(
        f"ALTER ROLE dosa IN DATABASE {DATABASE} SET default_transaction_read_only = on"
    )
    await scene.keep_doing(WRITE, pause=0.1)
    await scene.confirm(
        "SELECT current_setting('transaction_read_only') = 'on'", await scene.connect(user="dosa")
    )
    await scene.confirm("SELECT total = 4 FROM orders WHERE id = 3")


@look_alike(POSTGRESQL, **REPLICATED)
async def one_slot_is_read_and_another_is_new(scene):
    await scene.admin.execute("SELECT pg_create_physical_replication_slot('standby_a', true)")
    await scene.replica_admin.execute(
        "ALTER SYSTEM SET primary_slot_name = 'standby_a'", "SELECT pg_reload_conf()"
    )
    await scene.load(*acts.orders(scene))
    await scene.admin.execute("SELECT pg_create_logical_replication_slot('new_feed', 'pgoutput')")
    await scene.keep_doing(WRITE, pause=0.05)
    await scene.confirm(
        f"SELECT count(*) FILTER (WHERE active) = 1 AND max(pg_current_wal_lsn() - restart_lsn) < {32 * MB} FROM pg_replication_slots"
    )


@look_alike(MYSQL, **REPLICATED)
async def reader_keeps_up_with_steady_writes(scene):
    await scene.load(*acts.orders(scene))
    scene.asked = READER
    await scene.keep_doing(WRITE, pause=0.05)
    await scene.until("SELECT total = 81 FROM orders WHERE id = 80", scene.replica_admin)
    await scene.confirm(
        "SELECT max(last_applied_transaction_original_commit_timestamp) > now(6) - INTERVAL 2 SECOND FROM performance_schema.replication_applier_status_by_worker",
        scene.replica_admin,
    )
