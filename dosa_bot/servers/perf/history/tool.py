"""The `history` tool. It reads Redis alone, so it also answers for a server that is down."""

import asyncio
import time
from collections.abc import Callable
from datetime import datetime
from functools import partial

from dosa_bot.errors import DosaError
from dosa_bot.events import Checked, Event, Gap
from dosa_bot.inventory import Inventory
from dosa_bot.language import Language, Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.history.comparison import compare
from dosa_bot.servers.perf.history.recollection import recollect
from dosa_bot.servers.perf.history.telling import Telling
from dosa_bot.servers.toolset import Call, Reply
from dosa_bot.store.failover import REDIS_FAILURES
from dosa_bot.store.history import HistoryStore
from dosa_bot.when import read_window

_NOW_SECONDS = 300
_THE_RECORD = Words(ko="기록된 이력", en="the recorded history")
_UNREAD = Words(
    ko="기록을 읽지 못해 그때의 상태를 알 수 없습니다.",
    en="There is no record to read, so its state then is unknown.",
)


class NoRecord(DosaError):
    fix: Words


class NotRecorded(NoRecord):
    ko = "이 서버는 기록하지 않습니다."
    en = "This server is not recorded."
    fix = Words(
        ko="dosa.yaml에서 이 서버에 url을 주고 `record: false`를 지우세요.",
        en="In dosa.yaml, give it a url and no `record: false`.",
    )


class RecordAway(NoRecord):
    ko = "기록이 있는 Redis가 응답하지 않습니다."
    en = "Redis, which holds the record, does not answer."
    fix = Words(ko="REDIS_URL과 Redis 상태를 확인하세요.", en="Check REDIS_URL and the Redis server.")


class Historian:
    def __init__(
        self, inventory: Inventory, store: HistoryStore, clock: Callable[[], float] = time.time
    ) -> None:
        self._inventory, self._store, self._clock = inventory, store, clock

    async def history(self, call: Call, server: str, when: str | None = None) -> Reply:
        """What was recorded in a past window: blockers, load by wait, and statements that changed against the
        time before. `when` is a phrase or ISO START/END; without it, the last 5 minutes' changes."""
        name, when = self._inventory.server(server).name, (when or "").strip()
        try:
            telling_in = await self.recall(name, when)
        except NoRecord as error:
            return reply_with(call, partial(_unread, name, error))
        tell = Telling.of_the_past if when else Telling.of_now
        return await asyncio.to_thread(reply_with, call, lambda language: tell(telling_in(language)))

    async def recall(self, name: str, when: str) -> Callable[[Language], Telling]:
        inventory, now = self._inventory, self._clock()
        zone, server = inventory.timezone, inventory.servers[name]
        start, end = now - _NOW_SECONDS, now
        if when:
            window = read_window(when, datetime.fromtimestamp(now, zone))
            start, end = window.start.timestamp(), min(window.end.timestamp(), now)
        if not (server.url and server.record):
            raise NotRecorded
        try:
            recalled = await recollect(self._store, name, start, end, now)
        except REDIS_FAILURES:
            raise RecordAway from None
        compared = await asyncio.to_thread(compare, recalled)
        return partial(Telling, name, recalled, compared, zone, inventory.history.days)


def _unread(server: str, error: NoRecord, language: Language) -> list[Event]:
    return [
        Gap(
            server=server,
            what=_THE_RECORD.say(language),
            why=error.say(language),
            fix=error.fix.say(language),
        ),
        Checked(server=server, answered=False, summary=_UNREAD.say(language)),
    ]
