"""What a thread has asked and been told, kept for a while so that a follow-up makes sense."""

import asyncio
import logging
from datetime import timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError
from redis.asyncio import Redis
from redis.exceptions import RedisError

from dosa_bot.events import Window
from dosa_bot.language import Language

log = logging.getLogger(__name__)

KEPT_TURNS = 8
_PATIENCE_SECONDS = 1.0  # A finding waits for the thread's context, so this is short.


class OpenQuestion(BaseModel):
    """A question that lacks its server: `before`, a server's name and `after` make it whole."""

    before: str
    after: str
    options: list[str] = []


class Turn(BaseModel):
    version: Literal[1] = 1
    at: AwareDatetime
    language: Language
    question: str
    answer: str = ""  # A digest, with no table's rows
    sql: str | None = None  # The last query of application data that ran
    has_chart: bool = False  # Its result was charted
    servers: list[str] = []  # What a follow-up is about
    window: Window | None = None  # None means the time at which it was asked
    is_fleet: bool = False
    touched: list[str] = []  # Every server that the answer drew on
    open_question: OpenQuestion | None = None
    is_unasked: bool = False  # It records an alert or a card, and nobody's question
    downtime_id: str | None = None  # The one that a write made or changed


class Threads:
    """With Redis away, a thread has no past and gains none. Nothing raises."""

    def __init__(self, redis: Redis, keep_for: timedelta) -> None:
        self._redis = redis
        self._keep_for = keep_for

    async def recall(self, thread: str) -> list[Turn]:
        """Oldest first."""
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                records = await self._redis.lrange(_key(thread), 0, -1)
        except (RedisError, OSError) as error:
            log.warning("Answering without the thread's context: %s from Redis", type(error).__name__)
            return []
        turns = []
        for record in records:
            try:
                turns.append(Turn.model_validate_json(record))
            except ValidationError:
                log.warning("Skipped a thread's turn that this release cannot read")
        return turns

    async def remember(self, thread: str, turn: Turn) -> None:
        key = _key(thread)
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS), self._redis.pipeline() as pipeline:
                pipeline.rpush(key, turn.model_dump_json())
                pipeline.ltrim(key, -KEPT_TURNS, -1)
                pipeline.pexpire(key, self._keep_for)
                await pipeline.execute()
        except (RedisError, OSError) as error:
            log.warning("The thread's context was not saved: %s from Redis", type(error).__name__)


def _key(thread: str) -> str:
    return f"dosa:thread:{thread}"
