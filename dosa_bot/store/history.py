"""Where the recorder's pages are kept, under one cap for the fleet, and which replica records each server.

    dosa:history:pages:SERVER   hash: a page's start, in Unix milliseconds -> its bytes
    dosa:history:order          sorted set: "START SERVER" by start, so that the oldest is found with no scan
    dosa:history:sizes          hash: "START SERVER" -> bytes counted, and "total"
    dosa:history:lease:SERVER   the replica that records it

Every method raises Redis's error when Redis is away.
"""

from collections.abc import Sequence
from typing import Any

from redis.asyncio import Redis
from redis.client import NEVER_DECODE

from dosa_bot.inventory.entries import HistoryEntry

PAGE_SECONDS = 3600  # No page is longer.

_PAGES = "dosa:history:pages:"
_ORDER = "dosa:history:order"
_SIZES = "dosa:history:sizes"
_LEASE = "dosa:history:lease:"

_SAVE = """
local order, sizes = KEYS[2], KEYS[3]
local prefix, server, start, page, size, too_old, cap, life = unpack(ARGV)
local name = start .. ' ' .. server
local function uncount(page_name)
    local counted = redis.call('HGET', sizes, page_name)
    return redis.call('HINCRBY', sizes, 'total', counted and '-' .. counted or '0')
end
uncount(name)
local total = redis.call('HINCRBY', sizes, 'total', size)
redis.call('HSET', sizes, name, size)
redis.call('ZADD', order, start, name)
redis.call('HSET', KEYS[1], start, page)
-- A lowered cap is reached over several saves, so that no one of them holds Redis up.
for _ = 1, 200 do
    local oldest = redis.call('ZRANGE', order, 0, 0)[1]
    if not oldest then break end
    local its_start, its_server = string.match(oldest, '^(%d+) (.*)$')
    if total <= tonumber(cap) and tonumber(its_start) >= tonumber(too_old) then break end
    total = uncount(oldest)
    redis.call('HDEL', sizes, oldest)
    redis.call('ZREM', order, oldest)
    redis.call('HDEL', prefix .. its_server, its_start)
end
for _, key in ipairs(KEYS) do redis.call('EXPIRE', key, life) end
"""
_CLAIM = """
local held = {}
for place, key in ipairs(KEYS) do
    local holder = redis.call('GET', key)
    if not holder or holder == ARGV[1] then
        redis.call('SET', key, ARGV[1], 'PX', ARGV[2])
        held[#held + 1] = place
    end
end
return held
"""
_RELEASE = """
for _, key in ipairs(KEYS) do
    if redis.call('GET', key) == ARGV[1] then redis.call('DEL', key) end
end
"""


class HistoryStore:
    def __init__(self, redis: Redis, config: HistoryEntry) -> None:
        self._redis = redis
        self._life_seconds = round(config.days * 86400) + PAGE_SECONDS
        self._cap = round(config.megabytes * (1 << 20))
        self._save, self._claim, self._release = map(redis.register_script, (_SAVE, _CLAIM, _RELEASE))

    async def save(self, server: str, start: float, page: bytes) -> None:
        """Adds a page or replaces it, then drops the fleet's oldest while they are too old or too many."""
        # Redis's allocator rounds a value up by as much as a quarter, and each page has three index entries.
        size = len(page) * 5 // 4 + 256
        too_old = _ms(start - self._life_seconds)
        await self._save(
            [_PAGES + server, _ORDER, _SIZES],
            [_PAGES, server, _ms(start), page, size, too_old, self._cap, self._life_seconds],
        )

    async def pages(self, server: str, start: float, end: float) -> list[bytes]:
        """Those that may hold some of that time, oldest first."""
        key = _PAGES + server
        starts = sorted(map(int, await self._redis.hkeys(key)))
        wanted = [each for each in starts if _ms(start - PAGE_SECONDS) <= each <= _ms(end)]
        if not wanted:
            return []
        read: Any = self._redis.execute_command
        return [page for page in await read("HMGET", key, *wanted, **{NEVER_DECODE: True}) if page]

    async def claim(self, servers: Sequence[str], replica: str, seconds: float) -> set[str]:
        """Takes or renews each lease that no other replica holds, and returns those servers."""
        places = await self._claim([_LEASE + name for name in servers], [replica, _ms(seconds)])
        return {servers[place - 1] for place in places}

    async def release(self, servers: Sequence[str], replica: str) -> None:
        await self._release([_LEASE + name for name in servers], [replica])


def _ms(seconds: float) -> int:
    return round(seconds * 1000)
