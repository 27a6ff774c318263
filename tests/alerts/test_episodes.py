import asyncio
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from dosa_bot.alerts import grouping
from dosa_bot.alerts.alert import Alert
from dosa_bot.alerts.looking import begin_look
from dosa_bot.alerts.watch import Watch
from dosa_bot.assistant import Assistant
from dosa_bot.events import Error, Table
from dosa_bot.inventory import parse_inventory
from dosa_bot.questions import Asker
from dosa_bot.settings import Settings
from dosa_bot.store.episodes import Casebook, Episodes, Logbook, Thread
from dosa_bot.store.failover import Failover
from dosa_bot.store.threads import Threads
from tests.assistant.bench import PROMPTS, ask

START = datetime(2027, 1, 2, 3, 0, tzinfo=UTC)
INVENTORY = parse_inventory({"servers": {"order-prd": {"url": "postgresql://dosa@127.0.0.1:9/shop"}}})


def minute(count):
    return START + timedelta(minutes=count)


async def audience(channel):
    return Asker(via="slack", user="U0DOSA", channel=channel)


class Night:
    """A watch whose clock is the time of the last alert."""

    def __init__(self, redis):
        self.now = START
        self.episodes = partial(Episodes(redis).of, ["order-prd"])
        self.watch = Watch(INVENTORY, Failover(None, redis), clock=lambda: self.now)

    async def hear(self, at, name="CPU", state="firing", happened=None, source="datadog"):
        self.now = minute(at)
        when = minute(at if happened is None else happened)
        alert = Alert.of(source, name, state, when, [("host", "order-prd")])
        return await self.watch.file([alert], Thread(channel="C1", ts=str(at)), audience)

    async def look(self):
        def look(episode):
            begin_look(self.now, episode)
            episode.analyses += 1
            episode.look, episode.links_owed, episode.is_line_owed = None, [], False

        await self.watch.amend("order-prd", (await self.episodes())[-1].id, look)


@pytest.fixture
def night(redis):
    return Night(redis)


async def test_replicas_that_hear_at_once_open_one_episode_which_expires(redis, night):
    await asyncio.gather(*(Night(redis).hear(count / 100, f"monitor-{count}") for count in range(12)))
    [episode] = await night.episodes()
    assert (episode.alert_count, len(episode.monitors), len(episode.links_owed)) == (12, 12, 3)
    assert 0 < await redis.ttl("dosa:episodes:order-prd") <= 7 * 86400
    assert (await redis.hget("dosa:episodes:order-prd", "record")).startswith('{"version":1,')


@pytest.mark.parametrize(
    ("heard", "closed_at"),
    [
        pytest.param([(0,), (240,)], [None], id="a repeat hours later"),
        pytest.param([(0,), (24 * 60,)], [None, None], id="the next night's"),
        pytest.param([(0,), (20, "Locks")], [None], id="another monitor"),
        pytest.param([(0,), (90, "Locks")], [None, None], id="another trouble"),
        pytest.param([(0,), (1, "Locks"), (2, "CPU", "recovered")], [None], id="one of two recovers"),
        pytest.param(
            [(0,), (1, "Locks"), (2, "CPU", "recovered"), (3, "Locks", "recovered")], [3], id="both do"
        ),
        pytest.param([(0, "[TEST] CPU"), (1,), (2, "CPU", "recovered")], [2], id="a test holds nothing open"),
        pytest.param([(0,), (1, "CPU", "no_data")], [None], id="no data is no recovery"),
        pytest.param([(0, "CPU", "acknowledged")], [], id="an acknowledgement"),
        pytest.param([(0,), (1, "CPU", "recovered"), (5,)], [None], id="flapping"),
        pytest.param([(0,), (1, "CPU", "recovered"), (30,)], [1, None], id="again later"),
        pytest.param([(0, "CPU", "recovered")], [], id="a recovery alone"),
        pytest.param([(5, "CPU", "recovered"), (6, "CPU", "firing", 2)], [5], id="the recovery comes first"),
        pytest.param([(5, "CPU", "recovered"), (6,)], [None], id="a new alert after it"),
        pytest.param([(0,), (5, "CPU", "recovered"), (6, "CPU", "firing", 0)], [5], id="a late copy"),
        pytest.param([(5,), (6, "CPU", "recovered", 2)], [None], id="an old recovery"),
    ],
)
async def test_alerts_fall_into_episodes(night, heard, closed_at):
    for each in heard:
        await night.hear(*each)
    assert [each.closed_at for each in await night.episodes()] == [at and minute(at) for at in closed_at]


async def test_a_repeat_is_measured_after_a_rest_and_a_new_symptom_at_once(night):
    await night.hear(0)
    await night.look()
    await night.hear(0.2)
    await night.look()
    assert (await night.episodes())[0].looks == 1
    assert await night.watch.take_due() == []
    night.now = minute(1)
    assert len(await night.watch.take_due()) == 1
    await night.look()
    await night.hear(1.1, "Locks")
    await night.look()
    assert (await night.episodes())[0].looks == 3


async def test_a_question_is_about_the_alerts_own_time(night):
    fired = Alert.of("datadog", "CPU", "firing", minute(0), [("host", "order-prd")])

    async def asked(at):
        night.now = minute(at)
        window = (await night.watch.occasion([fired])).window
        return window.start, window.end

    assert await asked(300) == (minute(-10), minute(20))
    await night.hear(0)
    assert await asked(45) == (minute(-10), minute(45))
    await night.hear(50, state="recovered")
    assert await asked(300) == (minute(-10), minute(50))


def test_blockers_that_take_turns_stop_being_news_and_a_new_kind_never_does():
    book, alert = Casebook(), Alert.of("datadog", "Locks", "firing", START)
    grouping.take(book, grouping.Arrival(alert, "a", ["a"], Thread(channel="C1"), "en", START, timedelta()))
    [episode] = book.episodes
    episode.verdict, episode.causes, episode.analyses = "act_now", [("lock_chain", "1")], 1
    assert not grouping.is_news(episode, "act_now", {("lock_chain", "1")})
    assert grouping.is_news(episode, "act_now", {("lock_chain", "2")})
    episode.analyses = 5
    assert not grouping.is_news(episode, "act_now", {("lock_chain", "9")})
    assert grouping.is_news(episode, "act_now", {("failover", "db")})


async def test_a_handoff_takes_no_silence_for_a_recovery(redis, night):
    await night.hear(0, "Disk")
    await night.hear(60, "Memory", source="alertmanager")
    await night.hear(40 * 60, "Locks", source="alertmanager")
    await night.hear(45 * 60)
    await night.hear(45 * 60 + 5, state="recovered")
    threads, logbook = Threads(redis, timedelta(hours=1)), Logbook(redis, is_shared=True)
    assistant = Assistant(
        Settings(), INVENTORY, [], threads, PROMPTS, lambda: minute(48 * 60), logbook=logbook
    )

    async def listed(command):
        return [
            [(row[3], row[2]) for row in table.rows] for table in (await ask(assistant, command)).of(Table)
        ]

    unheard = [(name, "no recovery was heard of") for name in ("Disk", "Memory", "Locks")]
    assert await listed("handoff") == [[unheard[0], unheard[2]], [("CPU", "recovered after 5m")]]
    assert await listed("handoff 2h") == [unheard[:1]]
    assert (await listed("handoff since 3 days ago"))[0] == unheard
    assert "handoff 12h" in (await ask(assistant, "handoff banana")).of(Error)[0].message
