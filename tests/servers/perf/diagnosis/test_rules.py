"""Judgements that need no server."""

from dosa_bot.servers.briefing import brief
from dosa_bot.servers.perf.connections import Rows
from dosa_bot.servers.perf.diagnosis.activity import Limit
from dosa_bot.servers.perf.diagnosis.causes import rank
from dosa_bot.servers.perf.diagnosis.diagnose import activity_causes
from dosa_bot.servers.perf.diagnosis.innodb_queues import Blocking, Locker, queues_of, row_waits, to_ask_about
from dosa_bot.servers.perf.diagnosis.mysql_activity import with_xa_name
from dosa_bot.servers.perf.diagnosis.probes import Sample
from dosa_bot.servers.perf.diagnosis.rules.schema import is_covered_by
from dosa_bot.servers.perf.diagnosis.sessions import Session
from dosa_bot.servers.perf.diagnosis.waits import Lock, Wait, queues_by_root, waits_in
from dosa_bot.servers.perf.diagnosis.workload import Counters, Usage, Workload
from dosa_bot.servers.perf.reports.live import LIVE_REPORTS
from tests.servers.perf.diagnosis.snapshots import LIMITS, active, activity, idle, index, waits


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
    [cause] = rank(
        activity_causes(activity([idle("1", 200), idle("2", 900)], waits({"9": "1 2"})), None, LIMITS)
    )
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
    seen = activity(
        [*crowd, idle("3000")], waits({each.id: "3000" for each in crowd}), [Limit("server", "", 3000)]
    )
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


def test_the_servers_own_work_is_blamed_but_never_ended():
    vacuum = active(1, "autovacuum: VACUUM orders (to prevent wraparound)", role="autovacuum worker")
    seen = activity([vacuum, active(2, "ALTER TABLE orders")], waits({"2": "1", "3": "2"}, kind="table"))
    [ddl] = activity_causes(seen, None, LIMITS)
    [chain] = activity_causes(activity([idle(1, role="system user")], waits({"2": "1"})), None, LIMITS)
    assert (ddl.culprit, ddl.command) == ("1", "SELECT pg_cancel_backend(2);")
    assert (chain.culprit, chain.command) == ("1", None)


def test_a_waiter_whose_own_blocker_is_unseen_is_not_ended():
    [cause] = activity_causes(activity([active(1)], waits({"1": "", "2": "1"})), None, LIMITS)
    assert cause.command is None


def test_a_stuck_queue_is_not_taken_for_a_moving_one_on_the_same_table():
    stuck, moving = {str(n): "1" for n in range(10, 16)}, {str(n): "2" for n in range(20, 40)}
    first = activity([active(1, seconds=2)], waits(stuck, 2))
    later = activity([active(1, seconds=2.5), active(2)], waits(stuck | moving, 2.5))
    assert activity_causes(first, later, LIMITS) == []


def test_innodb_is_asked_about_a_few_waiters_of_each_row_and_the_rest_share_their_holder():
    lockers = [Locker("root", 1), *(Locker(f"s{n}", n, f"{n}:2:4:7:{n}", 5) for n in range(2, 1000))]
    queues = queues_of(lockers, "mysql")
    asked = to_ask_about(queues)
    blockings = [Blocking(int(each), ahead) for each in asked for ahead in range(1, int(each))]
    assert len(asked) < 10
    assert [each.blockers for each in row_waits(lockers, queues, blockings)] == [("root",)] * 998


def test_innodbs_background_work_does_not_hide_the_name_of_a_prepared_transaction():
    unattached = {each: idle(each, role="prepared") for each in ("trx 8", "trx 9")}
    sample = Sample({"prepared": Rows(rows=[["1", "5", "0", "pay-7"]])})
    sessions, waiting = with_xa_name(sample, unattached, {"2": Wait("2", ("trx 9",), "row", 5)})
    assert (list(sessions), waiting["2"].blockers) == (["pay-7"], ("pay-7",))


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
    wide = index("wide", "a,b")
    assert is_covered_by(index("narrow", "a"), wide)
    assert not is_covered_by(index("unique", "a", is_unique=True), wide)
    assert not is_covered_by(index("partial", "a", condition="x"), wide)
    assert not is_covered_by(index("second", "b"), wide)
    twin = index("twin", "a,b")
    assert is_covered_by(twin, wide) != is_covered_by(wide, twin)
