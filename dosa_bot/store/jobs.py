"""The job queue: a Redis stream with one consumer group, and the record of requests already taken.

Jobs of one lane run in order. Only a lane's oldest job is in the stream, so no worker ever waits for its
turn. The lane itself is a list: that job's entry id, then the jobs behind it.
"""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, JsonValue
from redis.asyncio import Redis
from redis.exceptions import ResponseError

REMEMBERED_SECONDS = 24 * 3600
_GROUP = "workers"


class Job(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    id: str  # The same however often the request is sent
    lane: str
    kind: str
    payload: dict[str, JsonValue]


@dataclass(frozen=True)
class Delivery:
    entry_id: str
    lane: str
    job_json: str
    attempt: int


# KEYS: the stream, the lane, then the record of the request.
_LANES = f"""
local function advance(lane)
  redis.call('LPOP', KEYS[2])
  local job = redis.call('LINDEX', KEYS[2], 0)
  if job then redis.call('LSET', KEYS[2], 0, redis.call('XADD', KEYS[1], '*', 'lane', lane, 'job', job)) end
end
local function keep_lane() redis.call('EXPIRE', KEYS[2], {REMEMBERED_SECONDS}) end
"""
_ADD = f"""{_LANES}
if not redis.call('SET', KEYS[3], 1, 'NX', 'EX', {REMEMBERED_SECONDS}) then return 0 end
local running = redis.call('LINDEX', KEYS[2], 0)
if not running then redis.call('RPUSH', KEYS[2], '') end
redis.call('RPUSH', KEYS[2], ARGV[2])
-- A lane whose running job is gone from the stream would otherwise wait for ever.
if not running or #redis.call('XRANGE', KEYS[1], running, running) == 0 then advance(ARGV[1]) end
keep_lane()
return 1
"""
_FINISH = f"""{_LANES}
redis.call('XACK', KEYS[1], '{_GROUP}', ARGV[2])
redis.call('XDEL', KEYS[1], ARGV[2])
if redis.call('LINDEX', KEYS[2], 0) == ARGV[2] then advance(ARGV[1]) end
keep_lane()
"""
# KEYS: the stream, the record of the request. With neither entry nor record, Redis has lost its data and
# nobody else can have the job.
_RENEW = f"""
local pending = redis.call('XPENDING', KEYS[1], '{_GROUP}', ARGV[2], ARGV[2], 1)[1]
if not pending then return 1 - redis.call('EXISTS', KEYS[2]) end
if pending[2] ~= ARGV[1] then return 0 end
redis.call('XCLAIM', KEYS[1], '{_GROUP}', ARGV[1], 0, ARGV[2], 'RETRYCOUNT', pending[4], 'JUSTID')
return 1
"""


class JobQueue:
    """One consumer's view of the queue called `name`."""

    def __init__(self, redis: Redis, name: str) -> None:
        self._redis = redis
        self._stream = f"dosa:jobs:{name}"
        self._consumer = secrets.token_hex(8)

    def _lane(self, lane: str) -> str:
        return f"{self._stream}:lane:{lane}"

    def _record(self, job: Job) -> str:
        return f"{self._stream}:handled:{job.id}"

    async def add(self, job: Job) -> bool:
        """Queue the job, unless one with its id was queued in the last day."""
        keys = (self._stream, self._lane(job.lane), self._record(job))
        return bool(await self._redis.eval(_ADD, 3, *keys, job.lane, job.model_dump_json()))

    async def join(self) -> None:
        """Make the stream and its group if they are missing, as they are after Redis restarts empty."""
        try:
            await self._redis.xgroup_create(self._stream, _GROUP, id="0", mkstream=True)
        except ResponseError as error:
            if "BUSYGROUP" not in str(error):
                raise

    async def take_new(self, count: int, wait_seconds: float) -> list[Delivery]:
        streams: Any = await self._redis.xreadgroup(
            _GROUP, self._consumer, {self._stream: ">"}, count=count, block=max(int(wait_seconds * 1000), 1)
        )
        return [
            Delivery(entry_id, fields["lane"], fields["job"], attempt=1)
            for _, entries in streams or []
            for entry_id, fields in entries
        ]

    async def take_abandoned(self, count: int, lease_seconds: float) -> list[Delivery]:
        """Take over the jobs whose workers have not renewed them for a whole lease."""
        lease = int(lease_seconds * 1000)
        pending: Any = await self._redis.xpending_range(self._stream, _GROUP, "-", "+", count, idle=lease)
        if not pending:
            return []
        attempts = {each["message_id"]: each["times_delivered"] + 1 for each in pending}
        entries: Any = await self._redis.xclaim(self._stream, _GROUP, self._consumer, lease, list(attempts))
        return [
            Delivery(entry_id, fields["lane"], fields["job"], attempts[entry_id])
            for entry_id, fields in entries
            if fields
        ]

    async def renew(self, delivery: Delivery, job: Job) -> bool:
        """Start the lease anew. False means that another worker has taken the job over."""
        keys = (self._stream, self._record(job))
        return bool(await self._redis.eval(_RENEW, 2, *keys, self._consumer, delivery.entry_id))

    async def finish(self, delivery: Delivery) -> None:
        """Delete the entry, so that the stream holds only unfinished work, and let the lane's next job in."""
        keys = (self._stream, self._lane(delivery.lane))
        await self._redis.eval(_FINISH, 2, *keys, delivery.lane, delivery.entry_id)

    async def depth(self) -> int:
        """How many lanes have unfinished work."""
        return int(await self._redis.xlen(self._stream))

    async def leave(self, lease_seconds: float) -> None:
        """Offer this consumer's unfinished jobs to the others at once, and forget consumers that are gone."""
        with suppress(ResponseError):  # It never joined.
            unfinished: Any = await self._redis.xpending_range(
                self._stream, _GROUP, "-", "+", 10_000, consumername=self._consumer
            )
            if entry_ids := [each["message_id"] for each in unfinished]:
                expired = int(lease_seconds * 1000) + 1
                await self._redis.xclaim(
                    self._stream, _GROUP, self._consumer, 0, entry_ids, idle=expired, justid=True
                )
            consumers: Any = await self._redis.xinfo_consumers(self._stream, _GROUP)
            for each in consumers:
                is_gone = each["name"] == self._consumer or each["idle"] > REMEMBERED_SECONDS * 1000
                if is_gone and not each["pending"]:
                    await self._redis.xgroup_delconsumer(self._stream, _GROUP, each["name"])
