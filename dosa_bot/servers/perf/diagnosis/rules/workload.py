"""call_storm, temp_spill, write_burst and deadlock."""

from collections.abc import Iterator

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.causes import NEEDS_DEPLOY, Cause
from dosa_bot.servers.perf.diagnosis.sessions import shorten
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.diagnosis.workload import StatementLoad, Usage
from dosa_bot.units import duration, size

_TINY_CALL_SECONDS = 0.005
_MOST_ROWS_IN_A_PAGE = 250
# A log that would be used up this soon forces checkpoints before their time.
_LOG_LASTS_SECONDS = 300
_FULL_LOG_SHARE = 0.6
_MANY_CHECKPOINTS = 3
_WRITES = ("insert", "update", "delete", "copy", "load", "replace", "merge", "create", "alter", "with")

_STATEMENT = Words(ko="SQL: {sql}", en="Statement: {sql}")
_STORM = Words(
    ko="SQL 하나가 초당 {rate:,.0f}번 호출되고 있습니다. 평균 {mean}라서 슬로우 로그에는 남지 않습니다.",
    en="One statement is called {rate:,.0f} times a second. At {mean} each, no slow log shows it.",
)
_MEASURED = Words(
    ko="방금 {seconds} 동안 {calls:,.0f}회를 측정했습니다.",
    en="Measured just now: {calls:,.0f} calls in {seconds}.",
)
_BATCH_IT = Words(
    ko="호출하는 코드에서 반복문(N+1)이나 재시도 폭주를 찾아, 묶어서 조회하거나 캐시하세요.",
    en="Look for a loop (N+1) or a retry storm in its caller, then batch or cache the calls.",
)
_SPILL = Words(
    ko="정렬이나 임시 테이블이 메모리를 넘쳐 디스크를 씁니다.",
    en="A sort or temporary table outgrows memory and goes to disk.",
)
_SPILLED_BYTES = Words(
    ko="{calls:,.0f}회 호출에 임시 파일 {bytes}.", en="{bytes} of temporary files in {calls:,.0f} calls."
)
_SPILLED_TIMES = Words(
    ko="{calls:,.0f}회 중 {spills:,.0f}회 디스크 사용.",
    en="{spills:,.0f} times on disk in {calls:,.0f} calls.",
)
_SPILLING_NOW = Words(
    ko="세션 {id}의 임시 파일이 지금 {bytes}입니다.", en="Session {id} has {bytes} of temporary files now."
)
_DATABASE_SPILLED = Words(
    ko="최근 {seconds} 동안 임시 파일 {bytes}.", en="{bytes} of temporary files in the last {seconds}."
)
_SORT_LESS = Words(
    ko="정렬 순서에 맞는 인덱스를 두거나 행과 컬럼을 줄이세요. 아니면 그 세션에서만 {setting}을(를) 올리세요.",
    en="Give it an index in that order, or fewer rows and columns. Or raise {setting} for that session alone.",
)
_MEMORY_RISK = Words(
    ko="서버 전체에 올리면 동시 실행 수만큼 메모리가 늘어 부족해질 수 있습니다.",
    en="Raised for the whole server, it is multiplied by the sessions and can exhaust memory.",
)
_BURST = Words(
    ko="쓰기가 몰려 {log}가 초당 {rate}씩 쌓이고 있습니다.",
    en="A burst of writes is adding {rate} of {log} a second.",
)
_LOG_LASTS = Words(
    ko="방금 {seconds} 동안 측정한 값입니다. 이 속도면 {log} {bytes}가 {lasts} 만에 차서 체크포인트가 강제됩니다.",
    en="Measured just now over {seconds}. At that rate {bytes} of {log} lasts {lasts}, which forces checkpoints.",
)
_FORCED = Words(
    ko="최근 {seconds} 동안 강제 체크포인트 {count:,}회.",
    en="Forced checkpoints in the last {seconds}: {count:,}.",
)
_PACE_IT = Words(
    ko="그 작업을 작은 배치로 나눠 쉬어 가며 실행하세요. 평소 부하라면 {setting}을(를) 올리세요.",
    en="Run that job in smaller batches with pauses. If this load is usual, raise {setting}.",
)
_LONGER_RECOVERY = Words(
    ko="로그를 키우면 디스크를 더 쓰고 장애 복구가 길어집니다.",
    en="A larger log takes more disk and lengthens crash recovery.",
)
_DEADLOCK = Words(
    ko="{ago} 전에 {table}에서 데드락이 났습니다.", en="There was a deadlock on {table} {ago} ago."
)
_DEADLOCKS = Words(
    ko="최근 {seconds} 동안 {database}에서 데드락이 {count:,}번 났습니다.",
    en="Deadlocks in {database} in the last {seconds}: {count:,}.",
)
_PARTY = Words(ko="({number}) {sql}", en="({number}) {sql}")
_VICTIM = Words(ko="서버가 ({number})을 롤백했습니다.", en="The server rolled back ({number}).")
_IN_THE_LOG = Words(
    ko="PostgreSQL은 해당 SQL을 서버 로그에만 남깁니다('deadlock detected').",
    en="PostgreSQL keeps the statements only in its log, under 'deadlock detected'.",
)
_SAME_ORDER = Words(
    ko="두 트랜잭션이 행을 같은 순서로 잠그게 하고, 실패한 쪽은 재시도하게 하세요.",
    en="Make both transactions lock their rows in the same order, and retry the one that loses.",
)


def reads_much(usage: Usage, limits: Thresholds) -> bool:
    """Often, and to return few."""
    if usage.calls < max(limits.scan_calls, 1):
        return False
    read = usage.rows_examined or usage.pages * _MOST_ROWS_IN_A_PAGE
    # A scan that stops at its LIMIT reads half the table on average.
    return read / usage.calls >= limits.scan_rows / 2 and usage.rows / usage.calls <= limits.scan_rows / 10


def spills_much(usage: Usage, limits: Thresholds) -> bool:
    is_habit = (
        usage.temp_bytes and usage.calls >= limits.spill_count and usage.temp_bytes / usage.calls >= 1 << 20
    )
    return (
        bool(is_habit)
        or usage.temp_bytes >= max(limits.spill_bytes, 1)
        or usage.spills >= max(limits.spill_count, 1)
    )


def has_tiny_calls(usage: Usage) -> bool:
    return usage.calls > 0 and usage.seconds / usage.calls <= _TINY_CALL_SECONDS


def culprit_of(text: str) -> str:
    """A long select list goes first, since the table says more."""
    head, found, tail = text.partition(" FROM ") if " FROM " in text else text.partition(" from ")
    return shorten(f"{shorten(head, 50)}{found}{tail}" if found else text, 140)


def workload_causes(snapshot: Snapshot) -> Iterator[Cause]:
    for rule in (_call_storm, _temp_spill, _write_burst, _deadlock):
        if cause := rule(snapshot):
            yield cause


def _call_storm(snapshot: Snapshot) -> Cause | None:
    seconds = snapshot.workload.sample_seconds
    tiny = [
        (load, load.sampled)
        for load in snapshot.workload.statements
        if load.sampled and has_tiny_calls(load.sampled)
    ]
    if not (seconds and tiny):
        return None
    load, sampled = max(tiny, key=lambda each: each[1].calls)
    rate = sampled.calls / seconds
    if rate < snapshot.limits.storm_calls_per_second:
        return None
    return Cause(
        kind="call_storm",
        severity="warning",
        culprit=culprit_of(load.text),
        summary=_STORM.fill(rate=rate, mean=duration(sampled.seconds / sampled.calls)),
        evidence=[
            _STATEMENT.fill(sql=shorten(load.text)),
            _MEASURED.fill(calls=sampled.calls, seconds=duration(seconds)),
        ],
        next_step=_BATCH_IT,
        risk=NEEDS_DEPLOY,
    )


def _temp_spill(snapshot: Snapshot) -> Cause | None:
    workload, limits = snapshot.workload, snapshot.limits
    spilling = [load for load in workload.statements if spills_much(load.total, limits)]
    load = max(
        spilling,
        key=lambda each: (each.is_current, each.is_recent(limits), each.total.temp_bytes + each.total.spills),
        default=None,
    )
    writers = [(written, snapshot.activity.session(each)) for each, written in workload.temp_files.items()]
    written, session = max(
        (each for each in writers if not each[1].is_ddl), key=lambda each: each[0], default=(0, None)
    )
    grown, seconds = workload.recent("temp_bytes", limits) or (0, 0)
    has_statistics, is_recent = workload.has_statement_statistics, True

    if load and (load.is_current or written < limits.spill_bytes):
        total, text, is_recent = load.total, load.text, load.is_recent(limits)
        words = _SPILLED_BYTES if total.temp_bytes else _SPILLED_TIMES
        evidence = [
            words.fill(calls=total.calls, bytes=size(total.temp_bytes), spills=total.spills),
            load.period,
        ]
    elif session and (written >= limits.spill_bytes or (grown >= limits.spill_bytes and not has_statistics)):
        text, evidence = session.statement, [_SPILLING_NOW.fill(id=session.id, bytes=size(written))]
    elif grown >= limits.spill_bytes and not has_statistics:
        # With statement statistics, what no statement accounts for is maintenance, such as an index build.
        text, evidence = "", [_DATABASE_SPILLED.fill(bytes=size(grown), seconds=duration(seconds))]
    else:
        return None
    setting = "work_mem" if snapshot.engine == "postgresql" else "tmp_table_size / sort_buffer_size"
    return Cause(
        kind="temp_spill",
        severity="warning" if is_recent else "info",
        culprit=culprit_of(text) or snapshot.activity.server.database or "unknown",
        summary=_SPILL,
        evidence=[_STATEMENT.fill(sql=shorten(text)), *evidence] if text else evidence,
        next_step=_SORT_LESS.fill(setting=setting),
        risk=_MEMORY_RISK,
    )


def _write_burst(snapshot: Snapshot) -> Cause | None:
    workload, limits = snapshot.workload, snapshot.limits
    now, first, seconds = workload.counters, workload.first, workload.sample_seconds
    if not (first and seconds and now.written_bytes and first.written_bytes and now.log_bytes):
        return None
    rate = (now.written_bytes - first.written_bytes) / seconds
    forced, forced_within = workload.recent("forced_checkpoints", limits) or (0, 0)
    is_pressed = (
        now.forced_checkpoints > first.forced_checkpoints
        or (forced >= _MANY_CHECKPOINTS and forced_within / forced < _LOG_LASTS_SECONDS / 2)
        or now.unflushed_bytes >= now.log_bytes * _FULL_LOG_SHARE
    )
    # A large log takes a high rate in its stride. Under pressure, a lower rate is already too much.
    floor = limits.write_bytes_per_second / (8 if is_pressed else 1)
    if rate <= 0 or rate < floor or (now.log_bytes / rate > _LOG_LASTS_SECONDS and not is_pressed):
        return None
    text = _top_writer(snapshot)
    is_postgres = snapshot.engine == "postgresql"
    log = "WAL" if is_postgres else "redo"
    lasts = _LOG_LASTS.fill(
        seconds=duration(seconds), bytes=size(now.log_bytes), log=log, lasts=duration(now.log_bytes / rate)
    )
    return Cause(
        kind="write_burst",
        severity="warning",
        culprit=culprit_of(text) or "unknown",
        summary=_BURST.fill(rate=size(rate), log=log),
        evidence=[_STATEMENT.fill(sql=shorten(text))] * bool(text)
        + [lasts]
        + [_FORCED.fill(count=forced, seconds=duration(forced_within))] * bool(forced),
        next_step=_PACE_IT.fill(setting="max_wal_size" if is_postgres else "innodb_redo_log_capacity"),
        risk=_LONGER_RECOVERY,
        explains=frozenset({("call_storm", culprit_of(text))}),
    )


def _top_writer(snapshot: Snapshot) -> str:
    def written(load: StatementLoad) -> float:
        return load.sampled.written if load.sampled else 0

    # A statement that outlasts the sample is in no statistics yet.
    clients = [each for each in snapshot.activity.clients if each.id not in snapshot.activity.waits]
    writing = [each for each in clients if each.statement.lower().startswith(_WRITES)]
    oldest = max(
        (each for each in writing if each.state == "active"),
        key=lambda each: each.state_seconds,
        default=None,
    )
    load = max(snapshot.workload.statements, key=written, default=None)
    if load and written(load) and not (oldest and oldest.state_seconds > 2):
        return load.text
    latest = oldest or min(writing, key=lambda each: each.state_seconds, default=None)
    return latest.statement if latest else ""


def _deadlock(snapshot: Snapshot) -> Cause | None:
    last = snapshot.workload.counters.last_deadlock
    count, seconds = snapshot.workload.recent("deadlocks", snapshot.limits) or (0, 0)
    if last and last.seconds_ago <= snapshot.limits.recent_seconds:
        culprit = last.table or "unknown"
        summary = _DEADLOCK.fill(table=culprit, ago=duration(last.seconds_ago))
        evidence = [
            _PARTY.fill(number=number, sql=shorten(sql)) for number, sql in enumerate(last.statements[:3], 1)
        ]
        evidence += [_VICTIM.fill(number=last.victim)] if last.victim else []
    elif count:
        culprit = snapshot.activity.server.database or "unknown"
        summary, evidence = (
            _DEADLOCKS.fill(count=count, database=culprit, seconds=duration(seconds)),
            [_IN_THE_LOG],
        )
    else:
        return None
    return Cause(
        kind="deadlock",
        severity="warning",
        culprit=culprit,
        summary=summary,
        evidence=evidence,
        next_step=_SAME_ORDER,
        risk=NEEDS_DEPLOY,
    )
