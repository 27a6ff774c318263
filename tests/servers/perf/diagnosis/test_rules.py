"""Judgements that need no server."""

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.briefing import brief
from dosa_bot.servers.perf.connections import Release
from dosa_bot.servers.perf.diagnosis.activity import Activity, Limit
from dosa_bot.servers.perf.diagnosis.catalogue import Index
from dosa_bot.servers.perf.diagnosis.causes import rank
from dosa_bot.servers.perf.diagnosis.diagnose import activity_causes
from dosa_bot.servers.perf.diagnosis.rules.schema import is_covered_by
from dosa_bot.servers.perf.diagnosis.sessions import Commands, Session
from dosa_bot.servers.perf.diagnosis.waits import Lock, Wait, queues_by_root, waits_in
from dosa_bot.servers.perf.diagnosis.workload import Counters, Usage, Workload
from dosa_bot.servers.perf.reports.live import LIVE_REPORTS

LIMITS = Thresholds()


def waits(blockers, seconds=10):
    return {
        waiter: Wait(waiter, tuple(ahead.split()), "row", seconds, "orders")
        for waiter, ahead in blockers.items()
    }


def activity(sessions, blockers, limits=(), is_rds=False, engine="postgresql"):
    by_id = {each.id: each for each in sessions}
    return Activity(
        Release(engine, (16,)),
        Commands(engine, is_rds),
        sessions=by_id,
        waits=waits(blockers),
        limits=list(limits),
    )


def idle(session_id, seconds=600):
    return Session(
        session_id,
        "client",
        application="batch",
        state="idle",
        state_seconds=seconds,
        transaction_seconds=seconds,
    )


def test_only_the_head_of_a_queue_is_a_root_and_a_deadlock_has_none():
    assert list(queues_by_root(waits({"30": "20", "20": "10", "1": "2", "2": "1"}))) == ["10"]


def test_a_reader_behind_waiting_ddl_waits_for_the_ddl_and_not_for_other_readers():
    locks = [
        Lock("holder", "t", "AccessShareLock", True, "table"),
        Lock("ddl", "t", "AccessExclusiveLock", False, "table", wait_seconds=9),
        Lock("reader", "t", "AccessShareLock", False, "table", wait_seconds=5),
    ]
    assert {each.session: each.blockers for each in waits_in(locks, {})} == {
        "ddl": ("holder",),
        "reader": ("ddl",),
    }


def test_of_several_holders_the_oldest_is_blamed_once():
    [cause] = rank(activity_causes(activity([idle("1", 200), idle("2", 900)], {"9": "1 2"}), None, LIMITS))
    assert (cause.culprit, cause.evidence[-1].en) == ("2", "Also holding it: 1")


def test_with_three_thousand_sessions_and_the_blocker_last_the_blocker_is_kept_and_the_rest_grouped():
    crowd = [
        Session(
            str(n),
            "client",
            application="api",
            state="active",
            state_seconds=90,
            statement=f"UPDATE orders SET c{n % 7} = ?",
        )
        for n in range(1, 3000)
    ]
    seen = activity([*crowd, idle("3000")], {each.id: "3000" for each in crowd}, [Limit("server", "", 3000)])
    [cause] = rank(activity_causes(seen, None, LIMITS))
    text = brief([cause.finding("order-prd", "en")])
    assert (cause.kind, cause.culprit) == ("lock_chain", "3000")
    assert "2,999 waiting" in text
    assert "As a result: 3,000 of the server's 3,000 connections" in text
    assert len(text.encode()) <= 1200
    [locks] = [each.draw(seen).rows.rows for each in LIVE_REPORTS if each.name == "locks"]
    assert (locks[0][0], locks[-1][0]) == ("3000", "└ 2849 more")


def test_the_servers_own_long_work_is_no_runaway():
    own = [
        Session(role, role, state="active", state_seconds=9999)
        for role in ("autovacuum worker", "walsender", "event_scheduler", "dosa")
    ]
    assert activity_causes(activity(own, {}), None, LIMITS) == []


def test_on_rds_mysql_a_session_is_ended_by_the_procedure():
    [cause] = activity_causes(activity([idle("7")], {}, is_rds=True, engine="mysql"), None, LIMITS)
    assert cause.command == "CALL mysql.rds_kill(7);"


def test_an_old_counter_says_nothing_of_now_until_it_is_seen_to_grow():
    old = Counters(at_seconds=100, age_seconds=86400, is_age_exact=True, deadlocks=40)
    assert Workload(old).recent("deadlocks", LIMITS) is None
    assert Workload(old, remembered=Counters(at_seconds=40, deadlocks=38)).recent("deadlocks", LIMITS) == (
        2,
        60,
    )
    assert Workload(old, remembered=Counters(at_seconds=40, deadlocks=99)).recent("deadlocks", LIMITS) is None


def test_a_statistics_reset_between_samples_gives_no_negative_rate():
    assert Usage("a", calls=5).minus(Usage("a", calls=900)).calls == 5


def test_an_index_is_redundant_only_beside_one_that_does_all_its_work():
    def index(name, keys, **more):
        return Index("s", "t", name, keys, method="BTREE", **more)

    wide = index("wide", "a,b")
    assert is_covered_by(index("narrow", "a"), wide)
    assert not is_covered_by(index("unique", "a", is_unique=True), wide)
    assert not is_covered_by(index("partial", "a", condition="x"), wide)
    assert not is_covered_by(index("second", "b"), wide)
    twin = index("twin", "a,b")
    assert is_covered_by(twin, wide) != is_covered_by(wide, twin)
