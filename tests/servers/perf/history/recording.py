"""A recorder whose clock a test moves, and made-up samples for one that needs no server."""

from contextlib import asynccontextmanager
from datetime import datetime
from zoneinfo import ZoneInfo

from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.perf.connections import Fleet
from dosa_bot.servers.perf.diagnosis.diagnose import Diagnostician
from dosa_bot.servers.perf.diagnosis.workload import Usage
from dosa_bot.servers.perf.history.counters import Counted
from dosa_bot.servers.perf.history.journal import Journal
from dosa_bot.servers.perf.history.pulse import Group, Pulse
from dosa_bot.servers.perf.history.recorder import Recorder
from dosa_bot.servers.perf.history.tool import Historian
from dosa_bot.servers.toolset import Call
from dosa_bot.store.history import HistoryStore
from tests.servers.perf.client import SERVER, Answer

SEOUL = ZoneInfo("Asia/Seoul")
THREE_AM = datetime(2026, 12, 20, 3, tzinfo=SEOUL).timestamp()


def inventory_of(url="postgresql://dosa@127.0.0.1:9/shop", history=None, **thresholds):
    perf = {"thresholds": {"lock_wait_seconds": 0, "sample_seconds": 0.01} | thresholds}
    return parse_inventory(
        {
            "servers": {SERVER: {"url": url, "allow_kill": True}},
            "perf": perf,
            "history": history,
            "timezone": SEOUL.key,
        }
    )


def between(first, last):
    """In minutes after three."""
    return "/".join(datetime.fromtimestamp(THREE_AM + 60 * each, SEOUL).isoformat() for each in (first, last))


async def history(redis, when, language="en", now=THREE_AM + 6 * 3600):
    inventory = inventory_of()
    historian = Historian(inventory, HistoryStore(redis, inventory.history), lambda: now)
    reply = await historian.history(Call(language), SERVER, when)
    return Answer(reply.text, list(reply.events), reply.is_error)


class Watch:
    def __init__(self, fleet, now):
        self.fleet, self.now, self.diagnostician, self.watcher = fleet, now, Diagnostician(fleet), None

    async def sample(self, times=1):
        """Returns the last rest. A diagnosis is waited for."""
        for _ in range(times):
            rest = await self.watcher.sample()
            if self.watcher.diagnosis:
                await self.watcher.diagnosis
            self.now += rest
        return rest


@asynccontextmanager
async def watching(inventory, redis, now=THREE_AM):
    watch = Watch(Fleet(inventory), now)
    recorder = Recorder(
        watch.fleet, watch.diagnostician, HistoryStore(redis, inventory.history), lambda: watch.now
    )
    try:
        async with recorder.watcher(SERVER) as watch.watcher:
            yield watch
    finally:
        await watch.fleet.close()


async def write_minutes(redis, first, last, statements, troubles=(), server=SERVER):
    """`statements(minute)` gives each one's calls and seconds in that minute after three."""
    journal = Journal(server, HistoryStore(redis, inventory_of().history), 10, THREE_AM + 60 * first)
    for minute in range(first, last):
        at, ran = THREE_AM + 60 * minute, statements(minute)
        groups = [
            Group(round(seconds / 60), True, wait="CPU", client="shop-api", statement=text)
            for text, (_, seconds) in ran.items()
            if round(seconds / 60)
        ]
        for second in range(0, 60, 10):
            journal.add_pulse(at + second, Pulse([Group(20), *groups]))
        for trouble in troubles:
            if at <= trouble.first < at + 60:
                journal.add_trouble(trouble)
        journal.end_minute(
            at + 60, Counted(60, [(text, Usage(text, *counts)) for text, counts in ran.items()])
        )
        if minute % 60 == 0:
            await journal.save()
    await journal.save()
