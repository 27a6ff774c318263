"""Redis while it answers, and the same commands in this process while it does not."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from redis.asyncio import Redis
from redis.exceptions import RedisError

from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis

log = logging.getLogger(__name__)
T = TypeVar("T")

REDIS_FAILURES = (RedisError, OSError)
# Slack wants its acknowledgement in three seconds, and the request is queued before that.
_PATIENCE_SECONDS = 2.0


class Failover:
    """Only for state whose loss costs no more than a repeat: the queue and the send budget."""

    def __init__(self, shared: Redis | None, local: Redis, rest_seconds: float = 5) -> None:
        self.shared = shared
        self.local = local
        self._rest_seconds = rest_seconds
        self._rests_until = 0.0

    async def run(self, operation: Callable[[Redis], Awaitable[T]]) -> T:
        # After a failure Redis is left alone for a while, so that a hung one slows one call and not each.
        if self.shared is not None and time.monotonic() >= self._rests_until:
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    return await operation(self.shared)
            except REDIS_FAILURES as error:
                log.warning("Redis is away (%s); working in this process alone.", type(error).__name__)
                self._rests_until = time.monotonic() + self._rest_seconds
        return await operation(self.local)


@asynccontextmanager
async def open_failover(settings: Settings, redis: Redis) -> AsyncIterator[Failover]:
    if settings.redis_url is None:
        yield Failover(None, redis)
        return
    async with connect_redis(settings.model_copy(update={"redis_url": None})) as local:
        yield Failover(redis, local)
