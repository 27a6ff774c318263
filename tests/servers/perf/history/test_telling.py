"""`history` on made-up minutes, through the real journal and store."""

import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.inventory.entries import HistoryEntry
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.workload import Usage
from dosa_bot.servers.perf.failures import TimedOut
from dosa_bot.servers.perf.history.counters import Counted, growth
from dosa_bot.servers.perf.history.journal import Journal
from dosa_bot.servers.perf.history.pages import Trouble
from dosa_bot.servers.perf.history.pulse import Group, Pulse
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.history import HistoryStore
from tests.servers.perf.client import SERVER
from tests.servers.perf.history.recording import THREE_AM, between, history, write_minutes

LOOKUP, EXPORT = "SELECT * FROM orders WHERE id = $1", "SELECT * FROM payments"
USUAL = {LOOKUP: (6000, 60)}


def queue(first, last, waiting, fact):
    times = {"first": int(THREE_AM + first), "last": int(THREE_AM + last), "worst_at": int(THREE_AM + last)}
    return Trouble(
        kind="lock_chain",
        severity="critical",
        culprit="42",
        waiting=waiting,
        facts=[Words.same(fact)],
        **times,
    )


@pytest.mark.parametrize(
    ("during", "kind", "culprit", "figures"),
    [
        (USUAL | {EXPORT: (60, 300)}, "new_statement", "payments", ["0 → 1", "5s"]),
        ({LOOKUP: (36000, 360)}, "more_calls", "orders", ["100 → 600", "10ms → 10ms"]),
        ({LOOKUP: (6000, 360)}, "slower_calls", "orders", ["100 → 100", "10ms → 60ms"]),
    ],
)
async def test_ten_bad_minutes_of_a_whole_night_are_compared_with_the_hour_before(
    redis, during, kind, culprit, figures
):
    await write_minutes(redis, -180, 180, lambda minute: during if 0 <= minute < 10 else USUAL)
    for window in (between(-180, 180), between(4, 8)):
        answer = await history(redis, window)
        [found] = answer.of("finding")
        assert (found.kind, found.culprit) == (kind, culprit) and found.summary.startswith("12-20 03:00:00–")
        assert answer.of("table")[1].rows[0][1:3] == figures and not answer.of("gap")
        assert max(value for _, value in answer.of("chart")[0].series[0].points) == 6


async def test_a_cheap_statement_that_turned_slow_is_not_called_new(redis):
    await write_minutes(redis, -30, 0, lambda _: USUAL)
    journal = Journal(SERVER, HistoryStore(redis, HistoryEntry()), 10, THREE_AM)
    journal.add_pulse(THREE_AM, Pulse([Group(5, True, wait="CPU")]))
    journal.end_minute(
        THREE_AM + 60, Counted(60, [(EXPORT, Usage("", 60, 240))], [(EXPORT, Usage("", 60, 0.06))])
    )
    await journal.save()
    [found] = (await history(redis, between(0, 1))).of("finding")
    assert found.kind == "slower_calls" and "1ms → 4s" in found.evidence[1]


async def test_a_steady_time_says_what_was_seen(redis):
    await write_minutes(redis, -60, 30, lambda _: USUAL)
    answer = await history(redis, between(0, 30))
    assert not answer.of("finding") and not answer.of("gap")
    assert "averaged 1 (1 just before)" in answer.text and "No statement changed" in answer.text


async def test_time_with_no_samples_is_a_gap_also_inside_a_window(redis):
    await write_minutes(redis, 5, 10, lambda _: USUAL)
    await write_minutes(redis, 20, 25, lambda _: USUAL)
    partly, unseen = await history(redis, between(0, 30)), await history(redis, between(12, 18), "ko")
    assert (
        "03:00:00–03:05:00, 12-20 03:09:50–03:20:00, 12-20 03:24:50–03:30:00 KST" in partly.of("gap")[0].what
    )
    assert "has gaps" in partly.events[-1].summary and "No sample showed" not in partly.text
    assert [each.type for each in unseen.events] == ["gap", "checked"] and not unseen.events[-1].answered


async def test_a_queue_across_the_hour_is_one_trouble_told_at_its_worst(redis):
    troubles = [
        queue(-20, -10, 9, "nine waited"),
        queue(0, 30, 2, "two waited"),
        queue(1800, 1810, 1, "one waited"),
    ]
    await write_minutes(
        redis, -30, 40, lambda minute: {LOOKUP: (6000, 600)} if minute == 0 else USUAL, troubles
    )
    worst, later = (await history(redis, between(-30, 40))).of(
        "finding"
    )  # Not the slower calls that it caused
    assert worst.summary.startswith("12-20 02:59:40–03:00:30") and "nine waited" in worst.evidence[0]
    assert "one waited" in later.evidence[0]


async def test_about_now_it_compares_and_blames_nothing_that_is_over(redis):
    await write_minutes(
        redis,
        -60,
        5,
        lambda minute: USUAL | ({EXPORT: (60, 300)} if minute >= 2 else {}),
        [queue(10, 20, 2, "")],
    )
    answer = await history(redis, None, now=THREE_AM + 330)
    assert [each.type for each in answer.events] == ["table", "table", "checked"]
    assert answer.of("table")[1].rows == [["new", "0 → 1", "5s", EXPORT]]


async def test_what_cannot_be_read_is_a_gap(redis):
    await HistoryStore(redis, HistoryEntry()).save(SERVER, THREE_AM, zlib.compress(b'{"version": 2}'))
    assert not (await history(redis, between(0, 5))).events[-1].answered
    async with connect_redis(Settings(redis_url="redis://127.0.0.1:9")) as away:
        assert "Redis" in (await history(away, between(0, 5))).of("gap")[0].why


async def test_pages_wait_in_memory_while_redis_is_away(redis, monkeypatch):
    store = HistoryStore(redis, HistoryEntry())
    journal = Journal(SERVER, store, 10, THREE_AM - 10)
    journal.add_pulse(THREE_AM - 10, Pulse([Group(7)]))
    journal.end_minute(THREE_AM)

    async def refuse(*_):
        raise ConnectionRefusedError

    with monkeypatch.context() as patched:
        patched.setattr(store, "save", refuse)
        await journal.save()
    await journal.save()
    assert "up to 7 connections" in (await history(redis, between(-0.5, 0))).text


async def test_the_first_format_opens(redis):
    page = (
        f'{{"version":1,"start":{THREE_AM},"interval":10,"sampled":[[{THREE_AM:.0f},{THREE_AM + 50:.0f}]],'
        f'"texts":["","CPU","api","SELECT ?"],"minutes":[[{THREE_AM // 60:.0f},6,31,[[1,2,3,12]],60,[[3,600,9000]],[]]],'
        '"troubles":[],"blind":[]}'
    )
    await HistoryStore(redis, HistoryEntry()).save(SERVER, THREE_AM, zlib.compress(page.encode()))
    assert (await history(redis, between(0, 1))).of("table")[0].rows == [["2", "CPU", "api", "SELECT ?"]]


@given(*[st.integers(0, 10**12)] * 4, st.booleans())
def test_growth_is_never_negative_and_a_reset_counts_from_zero(
    calls, spent, then_calls, then_spent, is_reset
):
    before, now = {"a": f"{calls} {spent} 1"}, {"a": f"{then_calls} {then_spent} {2 if is_reset else 1}"}
    grown = growth(before, now).get("a", Usage("a"))
    is_from_zero = is_reset or then_calls < calls or then_spent < spent
    assert grown.seconds >= 0 and grown.calls == then_calls - (0 if is_from_zero else calls)


@pytest.mark.parametrize("is_back", [False, True])
async def test_a_failed_sample_is_a_gap_however_short_or_recent(redis, is_back):
    await write_minutes(redis, -10, 0, lambda _: USUAL)
    journal = Journal(SERVER, HistoryStore(redis, HistoryEntry()), 10, THREE_AM)
    journal.add_blind(THREE_AM, None, TimedOut(seconds=5))
    if is_back:
        journal.add_pulse(THREE_AM + 20, Pulse([Group(20)]))
    await journal.save()
    answer = await history(redis, None, now=THREE_AM + 60)
    [gap] = answer.of("gap")
    assert "03:00:00" in gap.what and gap.why == TimedOut(seconds=5).say("en")
    assert "No sample showed" not in answer.text
