"""Keeps the schemas that were asked about lately, until they change."""

import time
from collections.abc import Callable
from typing import NamedTuple

from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.data.loading import Stamp, load_schema, read_stamp
from dosa_bot.servers.perf.data.schema import Schema
from dosa_bot.servers.perf.diagnosis.sharing import Shared

# Columns and indexed words, over all servers: about 100 MB. The schema in use is kept even if it has more.
MAX_ENTRIES = 300_000
# MySQL counts an ALTER as it starts, and an Aurora reader not at all, so a stamp can miss one there.
MYSQL_MAX_AGE_SECONDS = 300


class _Kept(NamedTuple):
    schema: Schema
    stamp: Stamp
    loaded_at: float
    entries: int


class Schemas:
    def __init__(self, max_entries: int = MAX_ENTRIES, clock: Callable[[], float] = time.monotonic) -> None:
        self._max_entries = max_entries
        self._clock = clock
        self._kept: dict[tuple[str, str | None], _Kept] = {}  # The least recently used first
        self._loads: Shared[_Kept] = Shared()

    async def get(self, database: Database) -> Schema:
        # The stamp is read first, so a change during the load shows at the next call.
        key, stamp = (database.server.name, database.name), await read_stamp(database)
        kept = self._kept.get(key)
        if not kept or kept.stamp != stamp or self._is_old(kept, database):
            kept = await self._loads.get((key, stamp), lambda: self._load(database, stamp))
        self._kept.pop(key, None)
        room = self._max_entries - kept.entries
        while self._kept and sum(each.entries for each in self._kept.values()) > room:
            del self._kept[next(iter(self._kept))]
        self._kept[key] = kept
        return kept.schema

    def _is_old(self, kept: _Kept, database: Database) -> bool:
        return database.engine == "mysql" and self._clock() - kept.loaded_at > MYSQL_MAX_AGE_SECONDS

    async def _load(self, database: Database, stamp: Stamp) -> _Kept:
        schema = await load_schema(database, stamp)
        entries = sum(len(each.columns) for each in schema.relations) + sum(map(len, schema.by_term.values()))
        return _Kept(schema, stamp, self._clock(), 1 + entries + len(schema.unoffered))
