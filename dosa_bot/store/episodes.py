"""Episodes: the alerts about one trouble on one server, what Dosa found, and what it has yet to say.

A server's episodes are one record, which changes only from the revision that was read. So of two replicas
that hear of a trouble at once, one opens its episode and the other joins it.
"""

from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any, Literal, TypeVar

from pydantic import AwareDatetime, BaseModel
from redis.asyncio import Redis

from dosa_bot.events import VerdictName
from dosa_bot.language import Language
from dosa_bot.store.audit import AuditLog

T = TypeVar("T")

KEPT_FOR = timedelta(days=7)
# Longer than Alertmanager's four hours between repeats, and short of the next night's batch.
LAPSES_AFTER = timedelta(hours=6)
_MOST_EPISODES = 100
_DUE = "dosa:alerts:due"

# KEYS: the record, the due list. ARGV: server, revision read, record, when due.
_CHANGE = f"""
if (redis.call('HGET', KEYS[1], 'revision') or '0') ~= ARGV[2] then return 0 end
redis.call('HSET', KEYS[1], 'revision', ARGV[2] + 1, 'record', ARGV[3])
redis.call('EXPIRE', KEYS[1], {KEPT_FOR.total_seconds():.0f})
if ARGV[4] == '' then redis.call('ZREM', KEYS[2], ARGV[1]) else redis.call('ZADD', KEYS[2], ARGV[4], ARGV[1]) end
return 1
"""
_TAKE_DUE = """
local due = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, 50)
for _, server in ipairs(due) do redis.call('ZADD', KEYS[1], ARGV[2], server) end
return due
"""
# ARGV: the cap, the amount.
_SPEND = """
if tonumber(redis.call('GET', KEYS[1]) or 0) >= tonumber(ARGV[1]) then return 0 end
redis.call('INCRBYFLOAT', KEYS[1], ARGV[2])
redis.call('EXPIRE', KEYS[1], 7200)
return 1
"""


class Thread(BaseModel):
    channel: str
    ts: str | None = None  # None until Dosa has posted what a webhook sent


class Monitor(BaseModel):
    name: str
    source: str
    state: Literal["firing", "no_data", "recovered"]
    at: AwareDatetime
    subjects: list[str] = []
    will_recover: bool = True  # False where no recovery can be counted on

    @property
    def tells_of_its_end(self) -> bool:
        """Alertmanager and its kin send recoveries only if they are set to."""
        return self.will_recover and self.source in ("datadog", "cloudwatch", "pagerduty")


class Look(BaseModel):
    """A measurement under way. It is posted if it is the first, was asked for, or finds something new."""

    number: int
    is_asked: bool = False


class Episode(BaseModel):
    id: str
    server: str  # The writer
    servers: list[str]  # Those to measure
    thread: Thread
    context: str  # The key under which its thread's turns are kept
    language: Language
    opened_at: AwareDatetime
    heard_at: AwareDatetime
    closed_at: AwareDatetime | None = None
    reopenings: int = 0
    alert_count: int = 0
    monitors: dict[str, Monitor] = {}
    text: str = ""  # Of its latest new monitor's alert

    verdict: VerdictName | None = None
    posted_verdict: VerdictName | None = None  # The last that its thread was told
    summary: str = ""
    causes: list[tuple[str, str]] = []  # Each kind and culprit that has been posted
    analyses: int = 0
    looks: int = 0
    looked_at: AwareDatetime | None = None
    linked: list[Thread] = []

    # What is owed. Whichever replica comes next can see to it.
    next_look_at: AwareDatetime | None = None
    is_look_asked: bool = False
    look: Look | None = None
    links_owed: list[Thread] = []
    is_line_owed: bool = False

    @property
    def title(self) -> str:
        return next(iter(self.monitors.values())).name

    @property
    def due_at(self) -> datetime | None:
        return self.opened_at if self.look or self.links_owed or self.is_line_owed else self.next_look_at

    def is_open(self, now: datetime) -> bool:
        return self.closed_at is None and now - self.heard_at < LAPSES_AFTER


class Casebook(BaseModel):
    """One server's record."""

    version: Literal[1] = 1
    episodes: list[Episode] = []  # Oldest first
    recovered: dict[str, AwareDatetime] = {}  # By monitor, for a trigger that arrives after its recovery

    def episode(self, episode_id: str) -> Episode | None:
        return next((each for each in self.episodes if each.id == episode_id), None)


class Episodes:
    """Every method raises Redis's error when Redis is away."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def change(self, server: str, now: datetime, edit: Callable[[Casebook], T]) -> T:
        """`edit` changes the record in place. It is called again if another replica got there first."""
        while True:
            revision, record = await self._redis.hmget(_key(server), ["revision", "record"])
            book = _read(record)
            result = edit(book)
            book.episodes = [each for each in book.episodes if now - each.heard_at < KEPT_FOR][
                -_MOST_EPISODES:
            ]
            if (changed := book.model_dump_json()) == record:
                return result
            due = min((each.due_at.timestamp() for each in book.episodes if each.due_at), default="")
            if await self._redis.eval(_CHANGE, 2, _key(server), _DUE, server, revision or 0, changed, due):
                return result

    async def of(self, servers: Iterable[str]) -> list[Episode]:
        async with self._redis.pipeline(transaction=False) as pipeline:
            for server in servers:
                pipeline.hget(_key(server), "record")
            return [episode for record in await pipeline.execute() for episode in _read(record).episodes]

    async def take_due(self, now: datetime, again_at: datetime) -> list[str]:
        """The servers whose episodes owe something. They come up again, in case whoever takes them dies."""
        due: Any = await self._redis.eval(_TAKE_DUE, 1, _DUE, now.timestamp(), again_at.timestamp())
        return list(due)

    async def is_first(self, what: str, within: timedelta) -> bool:
        return bool(await self._redis.set(f"dosa:alerts:said:{what}", 1, nx=True, px=within))

    async def spend(self, what: str, hour: datetime, amount: float, cap: float = 1e12) -> bool:
        """Add to what this hour of the clock has used, unless that has reached the cap."""
        key = f"dosa:alerts:spent:{what}:{hour.timestamp() // 3600:.0f}"
        return bool(await self._redis.eval(_SPEND, 1, key, f"{cap:f}", f"{amount:f}"))


class Logbook:
    """What a shift leaves behind."""

    def __init__(self, redis: Redis, is_shared: bool) -> None:
        self.episodes = Episodes(redis)
        self.audit = AuditLog(redis)
        self.is_shared = is_shared  # False without a Redis server


def _read(record: Any) -> Casebook:
    return Casebook.model_validate_json(record) if record else Casebook()


def _key(server: str) -> str:
    return f"dosa:episodes:{server}"
