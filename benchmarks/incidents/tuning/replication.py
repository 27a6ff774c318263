"""Replicas that lag or have stopped, slots, and a writer that cannot write."""

import asyncio
import os
import signal

from benchmarks.incidents import acts, views
from benchmarks.incidents.case import BOTH, MYSQL, POSTGRESQL, SHORT_LAG, incident, look_alike
from benchmarks.incidents.scene import READER
from benchmarks.incidents.views import MB

WRITE = "UPDATE orders SET total = total + 1 WHERE id = {n}"
REPLICATED = {"replica": True, "thresholds": SHORT_LAG}


@incident(POSTGRESQL, "replication_lag", "{reader}", **REPLICATED)
async def replay_stalls_on_the_replica(scene):
    await scene.load(*acts.orders(scene))
    scene.asked = READER
    # A suspended process stands in for one that waits on a stalled disk.
    replayer = await scene.replica_admin.value(
        "SELECT pid FROM pg_stat_activity WHERE backend_type = 'startup'"
    )
    os.kill(replayer, signal.SIGSTOP)
    scene.stack.callback(os.kill, replayer, signal.SIGCONT)
    await scene.keep_doing(WRITE, pause=0.05)
    await scene.until("SELECT total > 80 FROM orders WHERE id = 80")
    await scene.confirm(views.replica_behind(scene, 4), scene.replica_admin)


@incident(MYSQL, "replication_lag", "{reader}", **REPLICATED)
async def applier_is_slower_than_the_source(scene):
    await scene.load(*acts.orders(scene))
    scene.asked = READER
    await scene.admin.execute("SET GLOBAL binlog_format = STATEMENT")
    # Each takes half a second where the server is read-only, and no time on the source.
    await scene.keep_doing(
        "UPDATE orders SET total = total + 1 + sleep(@@global.read_only / 2) WHERE id = 1 + {n} % 2",
        pause=0.05,
    )
    await scene.confirm(views.replica_behind(scene, 5), scene.replica_admin)


@incident(POSTGRESQL, "replication_broken", "{reader}", **REPLICATED)
async def replica_can_no_longer_log_in(scene):
    await scene.load(*acts.orders(scene))
    scene.asked = READER
    await acts.set_conninfo(scene, "password=rotated")
    await scene.until("SELECT count(*) = 0 FROM pg_stat_replication")
    await scene.keep_doing(WRITE, pause=0.1)
    await scene.until("SELECT pg_last_xact_replay_timestamp() < now() - interval '4 s'", scene.replica_admin)
    await scene.confirm(
        "SELECT count(*) = 0 FROM pg_stat_wal_receiver WHERE status = 'streaming'", scene.replica_admin
    )


@incident(MYSQL, "replication_broken", "{reader}", **REPLICATED)
async def applier_stopped_on_a_duplicate_key(scene):
    await scene.load(*acts.orders(scene))
    scene.asked = READER
    insert = "INSERT INTO orders VALUES (5000, 1, 'new', 10, NULL)"
    await scene.replica_admin.execute(insert)
    await scene.run(insert)
    await scene.confirm(
        "SELECT 1 FROM performance_schema.replication_applier_status_by_worker WHERE last_error_number = 1062 AND service_state = 'OFF'",
        scene.replica_admin,
    )


@incident(POSTGRESQL, "inactive_slot", "retired_standby")
async def slot_outlived_its_standby(scene):
    await scene.admin.execute("SELECT pg_create_physical_replication_slot('retired_standby', true)")
    await acts.write_wal(scene, 304)
    await scene.load(*acts.orders(scene))
    await scene.confirm(
        f"SELECT NOT active AND pg_current_wal_lsn() - restart_lsn > {256 * MB} FROM pg_replication_slots"
    )


@incident(POSTGRESQL, "role_changed", "{server}", **REPLICATED)
async def writer_address_leads_to_a_standby(scene):
    await scene.load(*acts.orders(scene))
    scene.url, scene.readers = scene.url_of(scene.replica), {}
    await scene.confirm("SELECT pg_is_in_recovery()", scene.replica_admin)


@incident(MYSQL, "role_changed", "{server}")
async def writer_was_fenced_by_a_failover(scene):
    await scene.load(*acts.orders(scene))
    await scene.admin.execute("SET GLOBAL super_read_only = ON")
    await scene.confirm("SELECT @@read_only")


@look_alike(BOTH, **REPLICATED)
async def reader_of_an_idle_primary(scene):
    await scene.load(*acts.orders(scene))
    scene.asked = READER
    await scene.run(WRITE.format(n=1))
    await asyncio.sleep(SHORT_LAG["lag_seconds"] + 2)
    await scene.replicate()
    await scene.confirm(
        scene.pick(
            "SELECT pg_last_xact_replay_timestamp() < now() - interval '4 s' FROM pg_stat_wal_receiver WHERE status = 'streaming'",
            "SELECT @@read_only FROM performance_schema.replication_applier_status WHERE service_state = 'ON'",
        ),
        scene.replica_admin,
    )
