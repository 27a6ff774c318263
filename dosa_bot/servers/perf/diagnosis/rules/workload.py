"""call_storm, temp_spill and write_burst."""

from collections.abc import Iterator

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.causes import NEEDS_DEPLOY, STATEMENT, Cause
from dosa_bot.servers.perf.diagnosis.sessions import shorten
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.diagnosis.workload import StatementLoad, Usage
from dosa_bot.units import duration, size

_TINY_CALL_SECONDS = 0.005
_PAGE_BYTES, _MOST_ROWS_IN_A_PAGE = 8192, 250
# An average over a day or more is a statement's usual rate, and a daily peak stays within a few times that.
_USUAL_AFTER_SECONDS = 86400
_SURGE_FACTOR = 5
# A busy application spreads its calls over many statements, and a loop does not.
_DOMINANT_SHARE = 0.3
_SPILLING_SHARE = 0.1
_LEAST_WORK_MEM_BYTES = 64 << 10
# A log that would be used up this soon forces checkpoints before their time.
_LOG_LASTS_SECONDS = 300
_FULL_LOG_SHARE = 0.6
_MANY_CHECKPOINTS = 3
_LOG_SIZE = {
    "postgresql": "max_wal_size",
    "mysql": "innodb_redo_log_capacity",
    "mariadb": "innodb_log_file_size",
}
_WRITES = ("insert", "update", "delete", "copy", "load", "replace", "merge", "create", "alter", "with")

_STORM = Words(
    ko="SQL 하나가 초당 {rate:,.0f}번 호출되고 있습니다. 평균 {mean}라서 슬로우 로그에는 남지 않습니다.",
    en="One statement is called {rate:,.0f} times a second. At {mean} each, no slow log shows it.",
)
_MEASURED = Words(
    ko="방금 {seconds} 동안 {calls:,.0f}회를 측정했습니다.",
    en="Measured just now: {calls:,.0f} calls in {seconds}.",
)
_USUALLY = Words(
    ko="통계가 쌓인 {age} 동안의 평균은 초당 {rate:,.0f}회입니다.",
    en="Over the {age} that statistics cover, it averaged {rate:,.0f} a second.",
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
    ko="{calls:,.0f}회 호출에 임시 파일 {bytes}.", en="Calls: {calls:,.0f}. Temporary files: {bytes}."
)
_SPILLED_TIMES = Words(
    ko="{calls:,.0f}회 중 {spills:,.0f}회 디스크 사용.",
    en="It went to disk in {spills:,.0f} of {calls:,.0f} calls.",
)
_SPILLING_NOW = Words(
    ko="세션 {id}의 임시 파일이 지금 {bytes}입니다.", en="Session {id} has {bytes} of temporary files now."
)
_DATABASE_SPILLED = Words(
    ko="최근 {seconds} 동안 임시 파일 {bytes}.", en="{bytes} of temporary files in the last {seconds}."
)
_SORT_LESS = Words(
    ko="정렬 순서에 맞는 인덱스를 두거나 행과 컬럼을 줄이세요. 아니면 그 세션에서만 {setting} 값을 올리세요.",
    en="Give it an index in that order, or fewer rows and columns. Or raise {setting} for that session alone.",
)
_MEMORY_RISK = Words(
    ko="서버 전체에 올리면 동시 실행 수만큼 메모리가 늘어 부족해질 수 있습니다.",
    en="Raised for the whole server, it is multiplied by the sessions and can exhaust memory.",
)
_BURST = Words(
    ko="쓰기가 몰려 {log} 로그가 초당 {rate}씩 쌓이고 있습니다.",
    en="A burst of writes is adding {rate} of {log} a second.",
)
_LOG_LASTS = Words(
    ko="방금 {seconds} 동안 측정한 값입니다. 이 속도면 {log} 로그 {bytes}가 {lasts} 만에 차서 체크포인트가 강제됩니다.",
    en="Measured just now over {seconds}. At that rate {bytes} of {log} lasts {lasts}, which forces checkpoints.",
)
_FORCED = Words(
    ko="최근 {seconds} 동안 강제 체크포인트 {count:,}회.",
    en="Forced checkpoints in the last {seconds}: {count:,}.",
)
_PACE_IT = Words(
    ko="그 작업을 작은 배치로 나눠 쉬어 가며 실행하세요. 평소 부하라면 {setting} 값을 올리세요.",
    en="Run that job in smaller batches with pauses. If this load is usual, raise {setting}.",
)
_LONGER_RECOVERY = Words(
    ko="로그를 키우면 디스크를 더 쓰고 장애 복구가 길어집니다.",
    en="A larger log takes more disk and lengthens crash recovery.",
)


def reads_much(usage: Usage, limits: Thresholds) -> bool:
    """Often, and to return few."""
    if usage.calls < max(limits.scan_calls, 1):
        return False
    read = usage.rows_examined or usage.pages * _MOST_ROWS_IN_A_PAGE
    # A scan that stops at its LIMIT reads half the table on average.
    return read / usage.calls >= limits.scan_rows / 2 and usage.rows / usage.calls <= limits.scan_rows / 10


def spills_much(usage: Usage, limits: Thresholds) -> bool:
    """For its number of calls: in a year, any statement spills a few times."""
    if not usage.calls:
        return False
    each = usage.temp_bytes / usage.calls
    is_habit = usage.calls >= limits.spill_count and each >= 1 << 20
    is_large = usage.temp_bytes >= limits.spill_bytes and each >= _LEAST_WORK_MEM_BYTES
    # MySQL gives no sizes, and MariaDB puts even a tiny table with a TEXT column on disk.
    is_often = usage.spills >= max(limits.spill_count, usage.calls * _SPILLING_SHARE) and not has_tiny_calls(
        usage
    )
    return is_habit or is_large or is_often


def has_tiny_calls(usage: Usage) -> bool:
    return usage.calls > 0 and usage.seconds / usage.calls <= _TINY_CALL_SECONDS


def culprit_of(text: str) -> str:
    """A long select list goes first, since the table says more."""
    head, found, tail = text.partition(" FROM ") if " FROM " in text else text.partition(" from ")
    return shorten(f"{shorten(head, 50)}{found}{tail}" if found else text, 140)


def workload_causes(snapshot: Snapshot) -> Iterator[Cause]:
    for rule in (_call_storm, _temp_spill, _write_burst):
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
    age = load.total.age_seconds
    usual = load.total.calls / age if age >= _USUAL_AFTER_SECONDS else None
    is_surge = usual is not None and rate >= usual * _SURGE_FACTOR
    is_dominant = sampled.calls >= _DOMINANT_SHARE * sum(each.calls for _, each in tiny)
    if rate < snapshot.limits.storm_calls_per_second or not (is_surge or is_dominant):
        return None
    return Cause(
        kind="call_storm",
        severity="warning" if is_surge or usual is None else "info",
        culprit=culprit_of(load.text),
        summary=_STORM.fill(rate=rate, mean=duration(sampled.seconds / sampled.calls)),
        evidence=[
            STATEMENT.fill(sql=shorten(load.text)),
            _MEASURED.fill(calls=sampled.calls, seconds=duration(seconds)),
            *([] if usual is None else [_USUALLY.fill(age=duration(age), rate=usual)]),
        ],
        next_step=_BATCH_IT,
        risk=NEEDS_DEPLOY,
    )


def _temp_spill(snapshot: Snapshot) -> Cause | None:
    workload, limits = snapshot.workload, snapshot.limits
    spilling = [(each, usage) for each in workload.statements if (usage := each.showing(spills_much, limits))]
    load, usage = max(
        spilling,
        key=lambda each: (each[0].is_current, each[0].is_recent(limits), each[1].temp_bytes + each[1].spills),
        default=(None, None),
    )
    writers = [(written, snapshot.activity.session(each)) for each, written in workload.temp_files.items()]
    written, session = max(
        (each for each in writers if not each[1].is_ddl), key=lambda each: each[0], default=(0, None)
    )
    grown, seconds = workload.recent("temp_bytes", limits) or (0, 0)
    has_statistics, is_recent = workload.has_statement_statistics, True

    if load and usage and (load.is_current or written < limits.spill_bytes):
        now = load.sampled
        is_mended = now and now.calls * _SPILLING_SHARE >= 1 and not (now.temp_bytes or now.spills)
        text, is_recent = load.text, load.is_recent(limits) and not is_mended
        words = _SPILLED_BYTES if usage.temp_bytes else _SPILLED_TIMES
        evidence = [
            words.fill(
                calls=usage.calls, bytes=size(usage.temp_bytes), spills=min(usage.spills, usage.calls)
            ),
            load.period_of(usage),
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
        evidence=[STATEMENT.fill(sql=shorten(text)), *evidence] if text else evidence,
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
    # After each checkpoint, ordinary small writes log whole pages for a while.
    small = [each.sampled for each in workload.statements if each.sampled and has_tiny_calls(each.sampled)]
    lasting = rate if is_pressed else rate - sum(each.page_images for each in small) * _PAGE_BYTES / seconds
    if lasting < max(floor, 1) or (now.log_bytes / lasting > _LOG_LASTS_SECONDS and not is_pressed):
        return None
    text = _top_writer(snapshot)
    log = "WAL" if snapshot.engine == "postgresql" else "redo"
    lasts = _LOG_LASTS.fill(
        seconds=duration(seconds), bytes=size(now.log_bytes), log=log, lasts=duration(now.log_bytes / rate)
    )
    return Cause(
        kind="write_burst",
        severity="warning",
        culprit=culprit_of(text) or "unknown",
        summary=_BURST.fill(rate=size(rate), log=log),
        evidence=[STATEMENT.fill(sql=shorten(text))] * bool(text)
        + [lasts]
        + [_FORCED.fill(count=forced, seconds=duration(forced_within))] * bool(forced),
        next_step=_PACE_IT.fill(setting=_LOG_SIZE[snapshot.activity.release.flavor]),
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
