"""Writes that wait for a decision, and what became of them.

A record changes only from the revision that was read, together with its audit entry. So of any number of
clicks on any number of replicas, one takes a request out of `pending`. There is no falling back to this
process when Redis is away.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, JsonValue
from redis.asyncio import Redis

from dosa_bot.errors import DosaError
from dosa_bot.language import Language
from dosa_bot.questions import Asker
from dosa_bot.store import audit
from dosa_bot.store.audit import AuditEntry
from dosa_bot.store.failover import REDIS_FAILURES
from dosa_bot.tool_protocol import Outcome, Plan

KEPT_FOR = timedelta(days=7)
_DUE = "dosa:approvals:due"

State = Literal["pending", "running", "done", "failed", "unknown", "rejected", "expired"]

# KEYS: the record, the due list, the audit log. ARGV: id, revision read, record, audit entry, when due.
_CHANGE = f"""
if (redis.call('HGET', KEYS[1], 'revision') or '0') ~= ARGV[2] then return 0 end
if ARGV[3] ~= '' then
  redis.call('XADD', KEYS[3], 'MAXLEN', '~', {audit.KEPT_ENTRIES}, '*', 'entry', ARGV[4])
  redis.call('HSET', KEYS[1], 'revision', ARGV[2] + 1, 'record', ARGV[3])
  redis.call('EXPIRE', KEYS[1], {KEPT_FOR.total_seconds():.0f})
end
if ARGV[5] == '' then redis.call('ZREM', KEYS[2], ARGV[1]) else redis.call('ZADD', KEYS[2], ARGV[5], ARGV[1]) end
return 1
"""
_TAKE_DUE = """
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, 50)
for _, id in ipairs(due) do redis.call('ZADD', KEYS[1], ARGV[2], id) end
return due
"""


class RedisAway(DosaError):
    ko = "Redis에 연결할 수 없어 아무것도 실행하지 않았습니다. Redis가 돌아오면 다시 시도해 주세요."
    en = "Redis cannot be reached, so no approval can be recorded. Nothing was written. Try again when it is back."


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Origin(_Frozen):
    """Who asked for a write, and where its card goes."""

    asker: Asker
    language: Language
    thread: str | None = None  # As in `Question`
    place: str | None = None


class WriteRequest(_Frozen):
    version: Literal[1] = 1
    id: str
    revision: int = 0
    state: State = "pending"
    origin: Origin
    mcp_server: str
    tool: str
    plan: Plan
    asked_at: AwareDatetime
    expires_at: AwareDatetime
    decider: Asker | None = None
    decided_at: AwareDatetime | None = None
    outcome: Outcome | None = None

    @property
    def is_open(self) -> bool:
        return self.state in ("pending", "running")


class Suggestion(_Frozen):
    """The call behind a button that leads to a card."""

    version: Literal[1] = 1
    tool: str
    arguments: dict[str, JsonValue]
    language: Language
    thread: str | None = None


class Approvals:
    """Every method raises `RedisAway`."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def get(self, request_id: str) -> WriteRequest | None:
        with _reaching_redis():
            record = await self._redis.hget(_key(request_id), "record")
        return WriteRequest.model_validate_json(record) if record else None

    async def save(self, changed: WriteRequest, entry: AuditEntry, due: datetime) -> WriteRequest | None:
        """None if someone else has changed, or first saved, the revision that this was made from."""
        saved = changed.model_copy(update={"revision": changed.revision + 1})
        is_saved = await self._change(changed, saved.model_dump_json(), entry.model_dump_json(), due)
        return saved if is_saved else None

    async def look_again(self, request: WriteRequest, due: datetime | None) -> None:
        """Set when `take_due` next returns it, unless it has changed since."""
        await self._change(request, "", "", due)

    async def is_due_again(self, request_id: str) -> bool:
        with _reaching_redis():
            return await self._redis.zscore(_DUE, request_id) is not None

    async def take_due(self, now: datetime, again_at: datetime) -> list[str]:
        """The requests that need looking after. They come up again, in case whoever takes them dies."""
        with _reaching_redis():
            due: Any = await self._redis.eval(_TAKE_DUE, 1, _DUE, now.timestamp(), again_at.timestamp())
        return list(due)

    async def forget(self, request_id: str) -> None:
        with _reaching_redis():
            await self._redis.zrem(_DUE, request_id)

    async def log(self, entry: AuditEntry) -> None:
        """A step that changes nothing, such as a click that was refused."""
        with _reaching_redis():
            await self._redis.xadd(
                audit.STREAM, {"entry": entry.model_dump_json()}, maxlen=audit.KEPT_ENTRIES
            )

    async def suggest(self, offer_id: str, suggestion: Suggestion, keep_for: timedelta) -> None:
        with _reaching_redis():
            await self._redis.set(f"dosa:offer:{offer_id}", suggestion.model_dump_json(), px=keep_for)

    async def suggestion(self, offer_id: str) -> Suggestion | None:
        with _reaching_redis():
            record = await self._redis.get(f"dosa:offer:{offer_id}")
        return Suggestion.model_validate_json(record) if record else None

    async def _change(self, read: WriteRequest, record: str, entry: str, due: datetime | None) -> bool:
        keys = (_key(read.id), _DUE, audit.STREAM)
        values = (read.id, str(read.revision), record, entry, str(due.timestamp()) if due else "")
        with _reaching_redis():
            return bool(await self._redis.eval(_CHANGE, len(keys), *keys, *values))


def _key(request_id: str) -> str:
    return f"dosa:approval:{request_id}"


@contextmanager
def _reaching_redis() -> Iterator[None]:
    try:
        yield
    except REDIS_FAILURES as error:
        raise RedisAway from error
