"""Each kind, and what must not be taken for it, judged from a snapshot."""

import re
from pathlib import Path

import pytest

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.diagnosis.activity import Limit
from dosa_bot.servers.perf.diagnosis.catalogue import Key, TableSpace, Wraparound
from dosa_bot.servers.perf.diagnosis.causes import KINDS
from dosa_bot.servers.perf.diagnosis.judgement import all_causes, urgent_causes
from dosa_bot.servers.perf.diagnosis.replication import Applier, Replica, Slot
from dosa_bot.servers.perf.diagnosis.workload import Counters, Deadlock
from tests.servers.perf.diagnosis.snapshots import (
    LIMITS,
    LOOKUP,
    MB,
    YEAR,
    active,
    activity,
    idle,
    index,
    load,
    scan,
    snapshot,
    table,
    waits,
)

CROWD = [active(n) for n in range(10, 100)]
FULL = [Limit("server", "", 100)]
SCANNING = {"calls": 50, "seconds": 10, "rows": 50, "pages": 500_000}
ONE_SCAN = {"calls": 1, "seconds": 0.2, "rows": 1, "pages": 10_000}
QUICK = {"calls": 5000, "seconds": 0.5}
SPARE = index("spare", "c")
STANDBY = activity(is_standby=True)


def queue_behind(root):
    return activity([idle(root, 0.1), *CROWD[:8]], waits({each.id: root for each in CROWD[:8]}, 0.2))


def written(megabytes, log_megabytes):
    now = Counters(at_seconds=1, written_bytes=(1 + megabytes) * MB, log_bytes=log_megabytes * MB)
    return {"first": Counters(written_bytes=MB), "counters": now}


# Each is a kind, its culprit, and the snapshot in which it is the only finding.
INCIDENTS = [
    ("lock_chain", "1", snapshot(activity([idle(1), active(2)], waits({"2": "1"})))),
    ("ddl_lock_queue", "1", snapshot(activity([idle(1), active(2, "ALTER TABLE orders")], waits({"2": "1", "3": "2"}, kind="table")))),
    ("hot_row", "orders", snapshot(queue_behind("1"))),
    ("deadlock", "shop", snapshot(counters=Counters(at_seconds=1, deadlocks=2))),
    ("deadlock", "shop.orders", snapshot(counters=Counters(last_deadlock=Deadlock(60, "shop.orders", ["UPDATE a", "UPDATE b"], 2)))),
    ("long_transaction", "1", snapshot(activity([idle(1)]))),
    ("runaway_query", "1", snapshot(activity([active(1, seconds=90)]))),
    ("connection_saturation", "api", snapshot(activity(CROWD, limits=FULL))),
    # Dosa's own account at its limit must not hide the server's, nor must sessions that it cannot see.
    ("connection_saturation", "api", snapshot(activity([*CROWD, *(active(n, role="dosa", user="dosa") for n in range(4))], limits=[*FULL, Limit("user", "dosa", 4)]))),
    ("connection_saturation", "unknown", snapshot(activity([active(1, role="dosa")], limits=FULL, connections=95))),
    ("missing_index", "orders(email)", snapshot(tables=[table()], scans=[scan(load(now=ONE_SCAN, **SCANNING))])),
    # Its index was dropped tonight, after a year of quick calls.
    ("missing_index", "orders(email)", snapshot(tables=[table()], scans=[scan(load(now=ONE_SCAN, calls=1e9, pages=4e9))])),
    ("index_defeated", "orders(email)", snapshot(scans=[scan(load(LOOKUP.replace("email", "lower(email)"), ONE_SCAN, **SCANNING), ["email"])])),
    ("call_storm", LOOKUP, snapshot(statements=[load(now=QUICK, calls=YEAR * 50)])),
    ("call_storm", LOOKUP, snapshot(statements=[load(now=QUICK, calls=50_000, age_seconds=10)])),
    ("temp_spill", LOOKUP, snapshot(statements=[load(now={"calls": 1, "temp_bytes": 9 * MB}, calls=1e9)])),
    ("temp_spill", LOOKUP, snapshot(statements=[load(calls=20, spills=20, seconds=9, quiet_seconds=5)])),
    ("write_burst", "unknown", snapshot(**written(50, 1024))),
    ("stale_statistics", "public.orders", snapshot(tables=[table(changed_rows=900_000)])),
    ("cleanup_blocked", "1", snapshot(activity([idle(1, snapshot_age=9)]), tables=[table(dead_rows=900_000)])),
    ("cleanup_blocked", "1", snapshot(activity([idle(1, snapshot_age=0)], engine="mysql"), counters=Counters(history_length=50_000))),
    ("cleanup_blocked", "ro", snapshot(tables=[table(dead_rows=900_000)], replicas=[Replica("ro", snapshot_age=900_000)])),
    ("vacuum_behind", "public.orders", snapshot(tables=[table(dead_rows=900_000, changed_rows=900_000)])),
    # A replica that trails a busy source by a second holds nothing back.
    ("vacuum_behind", "public.orders", snapshot(counters=Counters(1, transactions=2000), tables=[table(dead_rows=900_000, vacuumed_seconds_ago=60)], replicas=[Replica("ro", snapshot_age=2000)])),
    ("vacuum_behind", "purge", snapshot(counters=Counters(history_length=500_000))),
    ("bloat", "public.orders", snapshot(spaces=[TableSpace("public", "orders", bytes=9000 * MB, needed_bytes=MB)])),
    ("wraparound_risk", "shop: orders", snapshot(wraparound=[Wraparound("shop", 1_500_000_000, 1, "orders")])),
    ("replication_lag", "db-ro", snapshot(STANDBY, "db-ro", appliers=[Applier(behind_bytes=MB, behind_seconds=90)])),
    ("replication_lag", "slow", snapshot(replicas=[Replica("late", None, MB, MB, 3600), Replica("slow", None, MB, MB, 90)], reader_delays=[3600])),
    ("replication_broken", "db-ro", snapshot(STANDBY, "db-ro", appliers=[Applier(is_receiving=False)])),
    ("replication_broken", "cdc", snapshot(slots=[Slot("cdc", "logical", False, is_lost=True)])),
    ("replication_broken", "synchronous replica", snapshot(activity([active(1, "COMMIT", 90, wait="IPC:SyncRep"), active(2)], waits({"2": "1"})))),
    ("inactive_slot", "cdc", snapshot(slots=[Slot("cdc", "logical", False, held_bytes=300 * MB)])),
    ("id_exhaustion", "public.orders.id", snapshot(keys=[Key("public", "orders", column="id", used=30_000, ceiling=32_767)])),
    ("invalid_index", "broken", snapshot(indexes=[index("broken", "a", is_valid=False)])),
    ("redundant_index", "narrow", snapshot(indexes=[index("narrow", "a"), index("wide", "a,b")])),
    # The index that takes over another's work is not to be dropped with it.
    ("redundant_index", "twin", snapshot(indexes=[index("twin", "c"), SPARE], unread_indexes=[SPARE])),
    ("unused_index", "spare", snapshot(indexes=[SPARE], unread_indexes=[SPARE])),
    ("no_primary_key", "public.orders", snapshot(keyless=[table()])),
    ("role_changed", "db", snapshot(STANDBY)),
    ("role_changed", "db-ro", snapshot(server="db-ro", appliers=[])),
    ("recent_restart", "db", snapshot(activity(uptime_seconds=30))),
    ("risky_setting", "fsync", snapshot(settings={"fsync": "off"})),
]  # fmt: skip

LOOK_ALIKES = {
    "a backup": snapshot(activity([active(1, "COPY orders TO stdout", 900, application="pg_dump")])),
    "a backup between tables": snapshot(activity([idle(1, application="mysqldump")])),
    "an index build": snapshot(activity([active(1, "CREATE INDEX CONCURRENTLY ON orders (a)", 900)])),
    "an account of one connection": snapshot(activity([active(1, user="etl")], limits=[*FULL, Limit("user", "etl", 1)])),
    "a statement that is always this busy": snapshot(statements=[load(now=QUICK, calls=YEAR * 3000)]),
    "a busy mix of statements": snapshot(statements=[load(f"SELECT {n}", QUICK, calls=9000, age_seconds=9) for n in range(5)]),
    "a few spills in a year": snapshot(statements=[load(now=QUICK | {"calls": 5}, calls=1e7, seconds=1e6, temp_bytes=900 * MB, spills=50)]),
    "tiny temporary tables": snapshot(statements=[load(calls=900, spills=900, seconds=0.5, quiet_seconds=0)]),
    "spills that have stopped": snapshot(statements=[load(now={"calls": 40}, calls=90, temp_bytes=900 * MB)]),
    "scans long ago": snapshot(tables=[table()], scans=[scan(load(**SCANNING))]),
    "one small partition": snapshot(tables=[table(f"orders_{n}", 25_000) for n in range(40)], scans=[scan(load(now={"calls": 1, "pages": 250}, calls=100, pages=25_000), partitions=40)]),
    "writes that a large log absorbs": snapshot(**written(20, 64 * 1024)),
    "whole pages logged after a checkpoint": snapshot(**written(12, 1024), statements=[load("UPDATE orders", {"calls": 900, "page_images": 1300})]),
    "checkpoints counted before a reset": snapshot(first=Counters(written_bytes=MB, forced_checkpoints=900), counters=Counters(1, 60, True, forced_checkpoints=900, checkpoints_age_seconds=YEAR, written_bytes=3 * MB, log_bytes=1024 * MB)),
    "an old deadlock": snapshot(counters=Counters(last_deadlock=Deadlock(86400, "shop.orders", [], 1))),
    "a small hot table just vacuumed": snapshot(tables=[table(rows=10, dead_rows=12_000, vacuumed_seconds_ago=5)]),
    "a tiny hot table": snapshot(tables=[table(rows=10, changed_rows=90_000)]),
    "a table that autovacuum keeps up with": snapshot(activity([idle(1, 2, snapshot_age=90)]), replicas=[Replica("ro", snapshot_age=50)], tables=[table(rows=20_000, dead_rows=30_000, changed_rows=30_000, vacuumed_seconds_ago=1, is_autovacuumed=True)]),
    "a table that autoanalyze keeps up with": snapshot(tables=[table(rows=20_000, changed_rows=30_000, is_autoanalyzed=True)]),
    "a little waste": snapshot(spaces=[TableSpace("public", "orders", bytes=40 * MB, needed_bytes=MB)]),
    "statistics just reset": snapshot(counters=Counters(), statements=[load(now={"calls": 0}, age_seconds=0)], tables=[table(rows=0)], keys=[Key()]),
    "an idle primary": snapshot(STANDBY, "db-ro", appliers=[Applier(behind_bytes=0, behind_seconds=9000)]),
    "a delayed replica": snapshot(STANDBY, "db-ro", appliers=[Applier(behind_bytes=MB, behind_seconds=9000, delay_seconds=3600, is_waiting_out_delay=True)]),
    "a logical replica": snapshot(server="db-ro", appliers=[Applier("orders_subscription")]),
    "a slot with a reader": snapshot(slots=[Slot("cdc", "logical", True, held_bytes=300 * MB)]),
    "an index being built": snapshot(indexes=[index("new", "a", is_valid=False, is_being_built=True)]),
}  # fmt: skip


@pytest.mark.parametrize(("kind", "culprit", "seen"), INCIDENTS, ids=[each[0] for each in INCIDENTS])
def test_an_incident_gets_its_kind_and_culprit_in_both_languages(kind, culprit, seen):
    later = queue_behind("2")
    [cause] = causes = all_causes(seen, later)
    assert (cause.kind, cause.culprit) == (kind, culprit)
    assert urgent_causes(seen.activity, later, LIMITS) in ([], causes)
    for language in ("ko", "en"):
        finding = cause.finding("db", language)
        for line in (finding.summary, finding.next_step, finding.risk):
            assert bool(re.search("[가-힣]", line)) == (language == "ko"), line
        for line in (finding.summary, finding.next_step, finding.risk, *finding.evidence):
            assert not re.search(r"[{}]|\([가는를과으]\)|\b1 (sessions|calls|rows)", line), line


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_raises_no_alarm(name):
    assert [each.kind for each in all_causes(LOOK_ALIKES[name]) if each.severity != "info"] == []


def test_every_kind_is_tested_and_documented_with_every_threshold():
    manual = (Path(__file__).parents[4] / "docs/diagnosis.md").read_text()
    assert {kind for kind, _, _ in INCIDENTS} == set(KINDS)
    assert [name for name in [*KINDS, *Thresholds.model_fields] if f"`{name}`" not in manual] == []


def test_a_scan_that_fills_the_connections_is_as_grave_as_that():
    seen = snapshot(
        activity(CROWD, limits=FULL), tables=[table()], scans=[scan(load(now=ONE_SCAN, **SCANNING))]
    )
    [cause] = all_causes(seen)
    assert (cause.kind, cause.severity) == ("missing_index", "critical")
    assert cause.evidence[-1].en.startswith("As a result: 90 of the server's 100 connections")


def test_a_second_old_transaction_does_not_vanish_with_the_one_that_blocks_cleanup():
    seen = snapshot(activity([idle(1, 900, snapshot_age=9), idle(2)]), tables=[table(dead_rows=900_000)])
    assert [(each.kind, each.culprit) for each in all_causes(seen)] == [
        ("cleanup_blocked", "1"),
        ("long_transaction", "2"),
    ]


def test_what_is_sent_ahead_is_what_the_result_holds_whatever_else_is_found():
    seen = snapshot(
        activity(
            [idle(1, snapshot_age=2_000_000_000), *CROWD], waits({each.id: "1" for each in CROWD[:45]}), FULL
        ),
        tables=[table(dead_rows=900_000)],
        scans=[scan(load(now=ONE_SCAN, **SCANNING))],
        wraparound=[Wraparound("shop", 2_000_000_000, 1)],
    )
    assert [each.kind for each in all_causes(seen)] == [
        "lock_chain",
        "wraparound_risk",
        "cleanup_blocked",
        "missing_index",
    ]
    assert urgent_causes(seen.activity, None, LIMITS) == all_causes(seen)[:1]


def test_a_logical_slot_that_holds_back_freezing_is_dealt_with_before_any_vacuum():
    slot = Slot("cdc", "logical", False, catalogue_age=1_500_000_000)
    [cause] = all_causes(snapshot(slots=[slot], wraparound=[Wraparound("shop", 1_500_000_000, 1, "orders")]))
    assert cause.command == "SELECT pg_drop_replication_slot('cdc');"


def test_the_copy_that_a_failed_reindex_left_is_dropped_and_not_rebuilt():
    [cause] = all_causes(snapshot(indexes=[index("ix_ccnew", "a", is_valid=False)]))
    assert cause.command == "DROP INDEX CONCURRENTLY ix_ccnew;"
