"""A conversation's questions and their answers' events, kept where any replica can draw them again."""

import secrets
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal, cast

from pydantic import AwareDatetime, BaseModel, ValidationError
from redis.asyncio import Redis

from dosa_bot.events import EVENT, Event
from dosa_bot.store.failover import REDIS_FAILURES, Failover
from dosa_bot.web.console.refusals import Refusal

Ending = Literal["done", "stopped", "interrupted", "expired"]

ANSWER_SECONDS = 15 * 60  # An answer may hold an application's rows.
MOST_RUNNING = 3
_KEPT_QUESTIONS = 50
_LEASE_SECONDS = 15
_START = "0-0"


class TooManyRunning(Refusal):
    status = 429
    ko = "다른 탭에서 질문 {most}개에 답하는 중입니다. 끝나기를 기다리거나 하나를 중단해 주세요."
    en = "{most} of your questions are being answered in other tabs. Wait for one, or stop it."


class Asked(BaseModel):
    version: Literal[1] = 1
    id: str
    at: AwareDatetime
    text: str


@dataclass(frozen=True, slots=True)
class Excerpt:
    events: list[tuple[str, Event]]  # Each with its place in the transcript
    last: str
    ending: Ending | None  # None while more may come


@dataclass(frozen=True, slots=True)
class Transcript:
    """One answer. Whoever writes it holds a lease, so that a reader can tell a slow answer from a crash."""

    redis: Redis
    key: str
    tally: str  # Its asker's running answers

    async def add(self, events: Sequence[str], ending: Ending | None = None) -> bool:
        """Also renews the lease, or with an ending gives it up. Returns whether a stop was asked for."""
        async with self.redis.pipeline() as pipeline:
            for event in events:
                pipeline.xadd(self.key, {"event": event})
            if ending:
                pipeline.xadd(self.key, {"ending": ending})
                pipeline.delete(f"{self.key}:lease")
                pipeline.zrem(self.tally, self.key)
            else:
                pipeline.set(f"{self.key}:lease", 1, ex=_LEASE_SECONDS)
                pipeline.zadd(self.tally, {self.key: time.time() + _LEASE_SECONDS})
                pipeline.expire(self.tally, _LEASE_SECONDS)
            pipeline.expire(self.key, ANSWER_SECONDS)
            pipeline.exists(f"{self.key}:stop")
            return bool((await pipeline.execute())[-1])

    async def ask_to_stop(self) -> None:
        if await self.redis.exists(f"{self.key}:lease"):
            await self.redis.set(f"{self.key}:stop", 1, ex=ANSWER_SECONDS)

    async def read(self, after: str = _START, wait_ms: int | None = None) -> Excerpt:
        # The lease first: the ending is written as it goes, so none and no ending means a crash.
        is_leased = await self.redis.exists(f"{self.key}:lease")
        reply = await self.redis.xread({self.key: after}, block=wait_ms if is_leased else None)
        streams = cast(list[tuple[str, list[tuple[str, dict[str, str]]]]], reply)
        entries = streams[0][1] if streams else []
        events = []
        for place, fields in entries:
            with suppress(ValidationError):  # A replica of a later release may know more events.
                events.append((place, EVENT.validate_json(fields.get("event", ""))))
        last, fields = entries[-1] if entries else (after, {})
        ending = cast(Ending | None, fields.get("ending"))
        if not (ending or is_leased):
            ending = "expired" if last == _START else "interrupted"
        return Excerpt(events, last, ending)


@dataclass(frozen=True, slots=True)
class Conversation:
    """With Redis away, a new answer lives in this process from start to end."""

    stores: Failover
    owner: str
    thread: str

    @property
    def name(self) -> str:
        return f"{self.owner}:{self.thread}"

    async def begin(self, text: str, keep_seconds: int) -> tuple[Asked, Transcript]:
        asked = Asked(id=secrets.token_hex(8), at=datetime.now(UTC), text=text)

        async def begin_in(redis: Redis) -> Transcript:
            transcript = self._transcript(redis, asked.id)
            async with redis.pipeline() as pipeline:
                pipeline.zremrangebyscore(transcript.tally, 0, time.time())
                pipeline.zadd(transcript.tally, {transcript.key: time.time() + _LEASE_SECONDS})
                pipeline.expire(transcript.tally, _LEASE_SECONDS)
                pipeline.zcard(transcript.tally)
                running = (await pipeline.execute())[-1]
            if running > MOST_RUNNING:
                await redis.zrem(transcript.tally, transcript.key)
                raise TooManyRunning(most=MOST_RUNNING)
            await transcript.add([])
            async with redis.pipeline() as pipeline:
                pipeline.rpush(self._key, asked.model_dump_json())
                pipeline.ltrim(self._key, -_KEPT_QUESTIONS, -1)
                pipeline.expire(self._key, keep_seconds)
                await pipeline.execute()
            return transcript

        await self.stores.local.dbsize()  # In process, expired answers are freed only when looked at.
        return asked, await self.stores.run(begin_in)

    async def recall(self) -> tuple[list[tuple[Asked, Excerpt]], bool]:
        """Oldest first, and whether that is all of it."""
        turns, is_whole = await self._recall_from(self.stores.local), True
        if self.stores.shared:
            try:
                turns += await self._recall_from(self.stores.shared)
            except REDIS_FAILURES:
                is_whole = False
        return sorted(turns, key=lambda turn: turn[0].at), is_whole

    async def transcript(self, answer: str) -> Transcript:
        local = self._transcript(self.stores.local, answer)
        if self.stores.shared is None or await local.redis.exists(local.key, f"{local.key}:lease"):
            return local
        return self._transcript(self.stores.shared, answer)

    async def _recall_from(self, redis: Redis) -> list[tuple[Asked, Excerpt]]:
        turns = []
        for record in await redis.lrange(self._key, 0, -1):
            with suppress(ValidationError):
                asked = Asked.model_validate_json(record)
                turns.append((asked, await self._transcript(redis, asked.id).read()))
        return turns

    @property
    def _key(self) -> str:
        return f"dosa:ask:{self.name}"

    def _transcript(self, redis: Redis, answer: str) -> Transcript:
        return Transcript(redis, f"{self._key}:{answer}", f"dosa:ask:{self.owner}")
