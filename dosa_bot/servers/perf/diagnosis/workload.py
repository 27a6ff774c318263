"""The part of a snapshot that comes from counters, and what stretch of time each figure speaks for."""

from collections.abc import Callable
from dataclasses import dataclass, field

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.tuning.catalogue import KnownTable
from dosa_bot.servers.perf.tuning.indexing import Verdict
from dosa_bot.units import duration

_COUNTED = (
    "calls",
    "seconds",
    "rows",
    "rows_examined",
    "pages",
    "temp_bytes",
    "spills",
    "written",
    "page_images",
)
_FEW_CALLS = 20
_RUNNING_NOW = Words(ko="지금도 실행되고 있습니다", en="it is running now")
_LAST_RAN = Words(ko="마지막 실행은 {ago} 전입니다", en="it last ran {ago} ago")
_NOT_SEEN = Words(ko="지금 실행 중인 것은 보지 못했습니다", en="it was not seen running now")
_JUST_NOW = Words(
    ko="방금 측정한 값입니다. 그 전까지의 평균 실행 시간은 {usual}입니다.",
    en="Measured just now. Until then its calls took {usual} on average.",
)
_OVER = Words(
    ko="통계가 쌓인 {age} 동안의 누적이며, {when}.",
    en="That is over the {age} that statistics cover; {when}.",
)


@dataclass(frozen=True, slots=True)
class Deadlock:
    seconds_ago: float
    table: str | None
    statements: list[str]  # Masked
    victim: int | None


@dataclass(frozen=True, slots=True)
class Counters:
    at_seconds: float = 0
    age_seconds: float = 0  # How long they have been counting
    is_age_exact: bool = False  # Otherwise at least that long
    deadlocks: int = 0
    transactions: int = 0  # PostgreSQL: those that wrote
    temp_bytes: int = 0
    forced_checkpoints: int = 0
    checkpoints_age_seconds: float | None = None  # They are reset apart from the rest.
    written_bytes: float | None = None  # The position in the WAL or redo log
    log_bytes: float = 0  # How much of it may be written between checkpoints
    unflushed_bytes: float = 0  # MySQL: redo since the last checkpoint
    history_length: int = 0  # MySQL
    last_deadlock: Deadlock | None = None  # MySQL

    def age_of(self, counter: str) -> float | None:
        if counter == "forced_checkpoints":
            return self.checkpoints_age_seconds
        return self.age_seconds if self.is_age_exact else None


@dataclass(frozen=True, slots=True)
class Usage:
    """One statement's counters."""

    id: str
    calls: float = 0
    seconds: float = 0
    rows: float = 0
    rows_examined: float = 0  # MySQL
    pages: float = 0  # PostgreSQL
    temp_bytes: float = 0  # PostgreSQL
    spills: float = 0  # MySQL
    written: float = 0  # WAL bytes on PostgreSQL, rows on MySQL
    page_images: float = 0  # PostgreSQL: whole pages among what was written
    age_seconds: float = 0
    quiet_seconds: float | None = None  # MySQL: since its last call

    def minus(self, before: "Usage | None") -> "Usage":
        if before is None or before.calls > self.calls:  # New, or reset in between
            return self
        return Usage(self.id, **{name: getattr(self, name) - getattr(before, name) for name in _COUNTED})


@dataclass(frozen=True, slots=True)
class StatementLoad:
    text: str  # Masked
    total: Usage
    sampled: Usage | None  # Between two samples, if a second was taken
    is_running: bool = False

    @property
    def is_current(self) -> bool:
        return self.is_running or bool(self.sampled and self.sampled.calls)

    def is_recent(self, limits: Thresholds) -> bool:
        quiet = self.total.age_seconds if self.total.quiet_seconds is None else self.total.quiet_seconds
        return self.is_current or quiet <= limits.recent_seconds

    def showing(self, is_bad: Callable[[Usage, Thresholds], bool], limits: Thresholds) -> Usage | None:
        """The counters in which it is bad. Months of quick calls can hide, in the total, what began tonight."""
        if is_bad(self.total, limits):
            return self.total
        return self.sampled if is_bad(self.at_its_present_cost, limits) else None

    @property
    def at_its_present_cost(self) -> Usage:
        """What the sample's calls cost, over more of them: a sample is too short for many slow calls."""
        if not (self.sampled and self.sampled.calls):
            return Usage(self.total.id)
        times = max(min(self.total.calls, _FEW_CALLS) / self.sampled.calls, 1)
        return Usage(self.total.id, **{name: getattr(self.sampled, name) * times for name in _COUNTED})

    def period_of(self, usage: Usage) -> Words:
        """So that a total is never read as a rate."""
        if usage is self.sampled:
            before = self.total.minus(usage)
            return _JUST_NOW.fill(usual=duration(before.seconds / max(before.calls, 1)))
        quiet = self.total.quiet_seconds
        when = (
            _RUNNING_NOW
            if self.is_current
            else _NOT_SEEN
            if quiet is None
            else _LAST_RAN.fill(ago=duration(quiet))
        )
        return _OVER.fill(age=duration(self.total.age_seconds), when=when)


@dataclass(frozen=True, slots=True)
class Scan:
    """A statement that reads much of a table, and what would spare it that."""

    load: StatementLoad
    table: KnownTable
    verdict: Verdict
    database: str | None = None


@dataclass(frozen=True, slots=True)
class Workload:
    counters: Counters = Counters()
    first: Counters | None = None  # The first of two samples
    remembered: Counters | None = None  # From an earlier diagnosis, within `recent_seconds`
    statements: list[StatementLoad] = field(default_factory=list)  # Those that stand out
    scans: list[Scan] = field(default_factory=list)
    temp_files: dict[str, float] = field(default_factory=dict)  # Bytes by session
    has_statement_statistics: bool = False

    @property
    def sample_seconds(self) -> float | None:
        return max(self.counters.at_seconds - self.first.at_seconds, 0.001) if self.first else None

    @property
    def transactions_per_second(self) -> float:
        seconds = self.sample_seconds
        return (
            (self.counters.transactions - self.first.transactions) / seconds if self.first and seconds else 0
        )

    def recent(self, counter: str, limits: Thresholds) -> tuple[int, float] | None:
        """How much a counter grew lately and in how many seconds, or None when that cannot be told."""
        now: int = getattr(self.counters, counter)
        age = self.counters.age_of(counter)
        if age is not None and age <= limits.recent_seconds:
            return now, age
        earlier = self.remembered or self.first
        if earlier and now >= getattr(earlier, counter):
            return now - getattr(earlier, counter), self.counters.at_seconds - earlier.at_seconds
        return None
