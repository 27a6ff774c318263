"""Reads counters, a second time if the first reading calls for it, and looks closer at what stands out."""

import asyncio
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.masking import mask_sql
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.diagnosis import innodb_counters
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.probes import Blindness, Prober, Sample, SwitchedOff
from dosa_bot.servers.perf.diagnosis.rules.workload import has_tiny_calls, reads_much, spills_much
from dosa_bot.servers.perf.diagnosis.sessions import Session, shape_of
from dosa_bot.servers.perf.diagnosis.workload import Counters, Scan, StatementLoad, Usage, Workload
from dosa_bot.servers.perf.failures import DatabaseFailure, TimedOut
from dosa_bot.servers.perf.reports.probing import PROBE_SECONDS
from dosa_bot.servers.perf.tuning.catalogue import fetch_tables
from dosa_bot.servers.perf.tuning.indexing import judge
from dosa_bot.servers.perf.tuning.predicates import read_predicates

_COUNTERS = ("counters", "innodb", "statements")
_MOST_OF_A_KIND = 8
_BUSY_WITHIN_SECONDS = 1
_SCANNED_TABLES = Words(ko="많이 읽히는 테이블의 인덱스", en="the indexes of heavily read tables")
# Monitoring, Dosa's own included, and statements that are no application's workload.
_NOT_WORKLOAD = re.compile(
    r"^(?![( ]*(select|with|insert|update|delete|replace|merge|copy|load|call|table)\b)"
    r"|\b(pg_catalog|information_schema|performance_schema|pg_(stat|class|index|locks|settings|database|extension|has_role)\w*)\b",
    re.IGNORECASE,
)


class _DigestsFull(DatabaseFailure):
    ko = "SQL별 통계 테이블이 가득 차서 새로운 SQL은 집계되지 않습니다."
    en = "The table of statement digests is full, so new statements are not counted."
    fix = Words(
        ko="performance_schema.events_statements_summary_by_digest를 TRUNCATE하세요. 누적 통계만 지워집니다.",
        en="Truncate performance_schema.events_statements_summary_by_digest, which clears only those counters.",
    )


@dataclass(frozen=True, slots=True)
class _Text:
    id: str
    text: str = ""
    database: str | None = None
    sample: str = ""  # Holds values: it is parsed, and never shown


@dataclass(frozen=True, slots=True)
class _TempFiles:
    session: str
    bytes: float


class WorkloadReader:
    """Reads one database's workload, and remembers its counters: PostgreSQL does not date them."""

    def __init__(self) -> None:
        self._remembered: deque[Counters] = deque(maxlen=200)

    async def read(self, prober: Prober, activity: Activity, limits: Thresholds) -> tuple[Workload, Sample]:
        sample = await prober.sample([*_COUNTERS, "temp_files", "settings"])
        counters, usages = _counted(sample)
        first, sampled = None, None
        # No rate is high while nobody works.
        if _working(activity) and prober.seconds_left > limits.sample_seconds * 2 + 1:
            await asyncio.sleep(limits.sample_seconds)
            second = await prober.sample([name for name in _COUNTERS if name in sample.rows])
            sample |= second
            if second.rows.keys() >= sample.rows.keys() & {*_COUNTERS}:
                first, earlier = counters, usages
                counters, usages = _counted(sample)
                sampled = {key: usage.minus(earlier.get(key)) for key, usage in usages.items()}

        overflow = usages.pop("overflow", None)
        if overflow and (overflow.quiet_seconds or 0) <= limits.recent_seconds:
            sample.mark_blind("statements", _DigestsFull())
        if sample.pairs("settings").get("pg_stat_statements.track") == "none":
            sample.mark_blind("statements", SwitchedOff(setting="pg_stat_statements.track"))

        texts: list[_Text] = []
        if ids := _standing_out(usages, sampled, limits):
            sample |= await prober.sample(["statement_texts"], {"ids": ids})
            texts = sample.records("statement_texts", _Text)
        engine = prober.database.engine
        running = {shape_of(each.statement) for each in activity.clients if each.state == "active"}
        loads = {
            text: StatementLoad(
                masked, usages[text.id], sampled[text.id] if sampled else None, shape_of(masked) in running
            )
            for text in texts
            if not _NOT_WORKLOAD.search(masked := mask_sql(text.text, engine))
        }
        suspects = {text: load for text, load in loads.items() if load.showing(reads_much, limits)}
        suspects = suspects if usages else _seen_in_sessions(activity)
        scans: list[Scan] = []
        # One database that Dosa may not open must not hide the others' scans.
        for home in sorted(
            {text.database or "" for text in suspects}, key=lambda each: each != prober.database.name
        ):
            own = {text: load for text, load in suspects.items() if (text.database or "") == home}
            try:
                async with asyncio.timeout(prober.seconds_left):
                    scans += await _scans_of(replace(prober.database, name=home or prober.database.name), own)
            except (DatabaseFailure, TimeoutError) as error:
                failure = error if isinstance(error, DatabaseFailure) else TimedOut(seconds=PROBE_SECONDS)
                sample.blind["scans"] = Blindness(_SCANNED_TABLES, failure)
        temp_files = {each.session: each.bytes for each in sample.records("temp_files", _TempFiles)}
        remembered = self._remember(counters, limits)
        statements = list(loads.values())
        return Workload(counters, first, remembered, statements, scans, temp_files, bool(usages)), sample

    def _remember(self, counters: Counters, limits: Thresholds) -> Counters | None:
        """Returns the oldest reading that is still recent."""
        while (
            self._remembered and counters.at_seconds - self._remembered[0].at_seconds > limits.recent_seconds
        ):
            self._remembered.popleft()
        oldest = self._remembered[0] if self._remembered and counters.at_seconds else None
        if counters.at_seconds and len(self._remembered) != self._remembered.maxlen:
            self._remembered.append(counters)
        return oldest


def _counted(sample: Sample) -> tuple[Counters, dict[str, Usage]]:
    counters = sample.record("counters", Counters)
    if "innodb" in sample.rows:
        status = "".join(row[-1] or "" for row in sample.rows["innodb"].rows)
        counters = innodb_counters.read_counters(
            status, sample.pairs("settings"), asyncio.get_running_loop().time()
        )
    return counters, {usage.id: usage for usage in sample.records("statements", Usage)}


def _working(activity: Activity) -> list[Session]:
    """Those in a queue are not working."""
    free = [each for each in activity.clients if each.id not in activity.waits and each.state]
    return [each for each in free if each.state == "active" or each.state_seconds <= _BUSY_WITHIN_SECONDS]


def _standing_out(
    usages: dict[str, Usage], sampled: dict[str, Usage] | None, limits: Thresholds
) -> list[str]:
    def top(among: Iterable[Usage], by: Callable[[Usage], float]) -> list[str]:
        return [each.id for each in sorted(among, key=by, reverse=True)[:_MOST_OF_A_KIND] if by(each) > 0]

    now = [each for each in (sampled or {}).values() if each.calls and each.id in usages]
    present = [StatementLoad("", usages[each.id], each).at_its_present_cost for each in now]
    scanning = {each.id for each in [*usages.values(), *present] if reads_much(each, limits)}
    spilling = {each.id for each in [*usages.values(), *present] if spills_much(each, limits)}
    chosen = [
        *top((each for each in now if each.id in scanning), lambda each: each.seconds),
        *top((usages[key] for key in scanning), lambda each: each.seconds),
        *top((each for each in now if each.id in spilling), lambda each: each.temp_bytes + each.spills),
        *top((usages[key] for key in spilling), lambda each: each.temp_bytes + each.spills),
        *top(filter(has_tiny_calls, now), lambda each: each.calls),
        *top(now, lambda each: each.written),
    ]
    return list(dict.fromkeys(chosen))


def _seen_in_sessions(activity: Activity) -> dict[_Text, StatementLoad]:
    """With no statement statistics, what sessions are running is the only sight of the workload."""
    working = [each for each in _working(activity) if not _NOT_WORKLOAD.search(each.statement)]
    common = Counter((each.statement, each.database) for each in working).most_common(_MOST_OF_A_KIND)
    return {_Text("", sql, home): StatementLoad(sql, Usage(""), None, True) for (sql, home), _ in common}


async def _scans_of(database: Database, suspects: dict[_Text, StatementLoad]) -> list[Scan]:
    engine = database.engine
    # A sample that was cut short says less than the digest does.
    sql = {text: text.text if text.sample.endswith("...") else text.sample or text.text for text in suspects}
    predicates = {text: await asyncio.to_thread(read_predicates, sql[text], engine) for text in suspects}
    names = {
        text: [(table.schema, table.name) for each in read for table in each.tables]
        for text, read in predicates.items()
    }
    tables = await fetch_tables(database, chain(*names.values()))
    scans = []
    for text, load in suspects.items():
        for table in dict.fromkeys(tables[name] for name in names[text] if name in tables):
            if verdict := await asyncio.to_thread(judge, predicates[text], table.shape, engine):
                scans.append(Scan(load, table, verdict, database.name))
    return scans
