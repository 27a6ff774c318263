"""missing_index and index_defeated."""

from collections.abc import Iterator

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.catalogue import TableStats
from dosa_bot.servers.perf.diagnosis.causes import NEEDS_DEPLOY, STATEMENT, Cause
from dosa_bot.servers.perf.diagnosis.rules.sessions import saturation_by
from dosa_bot.servers.perf.diagnosis.rules.workload import reads_much
from dosa_bot.servers.perf.diagnosis.sessions import shape_of, shorten
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.diagnosis.workload import Scan
from dosa_bot.servers.perf.tuning.index_findings import index_finding
from dosa_bot.units import duration

_MOST_FINDINGS = 3
_ELSEWHERE = Words(ko="{database} 데이터베이스의 테이블입니다.", en="The table is in database {database}.")
_COST = Words(
    ko="{calls:,.0f}회 호출, 평균 {mean}. 호출마다 약 {read:,.0f}행을 읽어 {rows:,.0f}행을 반환합니다.",
    en="Calls: {calls:,.0f}, at {mean} each, reading about {read:,.0f} rows to return {rows:,.0f}.",
)
_TABLE_SCANNED = Words(
    ko="약 {rows:,.0f}행인 테이블을 통계가 쌓인 {age} 동안 {scans:,.0f}번쯤 전부 읽었습니다.",
    en="Its {rows:,.0f} or so rows were read whole about {scans:,.0f} times in the {age} that statistics cover.",
)


def scan_causes(snapshot: Snapshot) -> Iterator[Cause]:
    stats = {(each.schema, each.name): each for each in snapshot.catalogue.tables}
    causes: dict[str, Cause] = {}
    for scan in sorted(
        snapshot.workload.scans, key=lambda each: (not each.load.is_current, -each.load.total.seconds)
    ):
        shapes = [shape for shape, _ in scan.table.partitions] or [scan.table.shape]
        keys = [] if _is_elsewhere(snapshot, scan) else [(each.schema or "", each.name) for each in shapes]
        if evidence := _evidence(snapshot, scan, [stats[key] for key in keys if key in stats]):
            cause = _cause(snapshot, scan, evidence)
            causes.setdefault(cause.culprit, cause)
    yield from list(causes.values())[:_MOST_FINDINGS]


def _is_elsewhere(snapshot: Snapshot, scan: Scan) -> bool:
    """PostgreSQL counts every database's statements, and shows one database's tables."""
    return snapshot.engine == "postgresql" and scan.database not in (None, snapshot.activity.server.database)


def _evidence(snapshot: Snapshot, scan: Scan, parts: list[TableStats]) -> list[Words]:
    """Nothing, unless this is the table that the statement reads so much of."""
    limits = snapshot.limits
    counted, table_pages = sum(each.rows for each in parts), sum(each.pages for each in parts)
    rows = max(scan.table.rows, counted)
    # InnoDB's row count is an estimate, and often a tenth short.
    if rows < max(limits.scan_rows * 0.8, 1):
        return []
    usage = scan.load.showing(reads_much, limits)
    if not usage:  # Seen in a session, with no statistics of its own
        scans = sum(each.scanned_rows for each in parts) / rows
        age = duration(snapshot.workload.counters.age_seconds)
        return [_TABLE_SCANNED.fill(rows=rows, scans=scans, age=age)] if scans >= limits.scan_calls else []
    share = min(usage.pages / usage.calls / table_pages, 1) if usage.pages and table_pages else 1
    # Such as one small partition, or an index scan that serves most of the condition
    if share < 0.3 and share * rows < limits.scan_rows:
        return []
    cost = _COST.fill(
        calls=usage.calls,
        mean=duration(usage.seconds / usage.calls),
        read=usage.rows_examined / usage.calls or share * rows,
        rows=usage.rows / usage.calls,
    )
    return [cost, scan.load.period_of(usage)]


def _cause(snapshot: Snapshot, scan: Scan, evidence: list[Words]) -> Cause:
    ko, en = (
        index_finding(
            snapshot.server.name, snapshot.engine, scan.table, scan.verdict, "warning", [], language
        )
        for language in ("ko", "en")
    )
    shape = shape_of(scan.load.text)
    running = {
        each.id
        for each in snapshot.activity.clients
        if each.state == "active" and shape_of(each.statement) == shape
    }
    return Cause(
        kind=en.kind,
        severity="warning" if scan.load.is_recent(snapshot.limits) else "info",
        culprit=en.culprit,
        summary=Words(ko=ko.summary, en=en.summary),
        evidence=[
            STATEMENT.fill(sql=shorten(scan.load.text)),
            *[_ELSEWHERE.fill(database=scan.database)] * _is_elsewhere(snapshot, scan),
            *evidence,
            *(Words(ko=korean, en=english) for korean, english in zip(ko.evidence, en.evidence, strict=True)),
        ],
        next_step=Words(ko=ko.next_step, en=en.next_step),
        command=en.command,
        risk=Words(ko=ko.risk, en=en.risk) if ko.risk and en.risk else NEEDS_DEPLOY,
        explains=saturation_by(snapshot.activity, running - snapshot.activity.waits.keys()),
    )
