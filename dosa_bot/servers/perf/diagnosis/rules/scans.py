"""missing_index and index_defeated."""

from collections.abc import Iterator

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.catalogue import TableStats
from dosa_bot.servers.perf.diagnosis.causes import NEEDS_DEPLOY, Cause
from dosa_bot.servers.perf.diagnosis.sessions import shorten
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.diagnosis.workload import Scan
from dosa_bot.servers.perf.tuning.index_findings import index_finding
from dosa_bot.units import duration

_MOST_FINDINGS = 3
_STATEMENT = Words(ko="SQL: {sql}", en="Statement: {sql}")
_COST = Words(
    ko="{calls:,.0f}회 호출, 평균 {mean}. 호출마다 약 {read:,.0f}행을 읽어 {rows:,.0f}행을 냅니다.",
    en="{calls:,.0f} calls at {mean} each, reading about {read:,.0f} rows to return {rows:,.0f}.",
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
        if evidence := _evidence(
            snapshot, scan, stats.get((scan.table.shape.schema or "", scan.table.shape.name))
        ):
            cause = _cause(snapshot, scan, evidence)
            causes.setdefault(cause.culprit, cause)
    yield from list(causes.values())[:_MOST_FINDINGS]


def _evidence(snapshot: Snapshot, scan: Scan, stats: TableStats | None) -> list[Words]:
    """Nothing, unless this is the table that the statement reads so much of."""
    total, limits = scan.load.total, snapshot.limits
    rows = max(scan.table.rows, stats.rows if stats else 0)
    # InnoDB's row count is an estimate, and often a tenth short.
    if rows < limits.scan_rows * 0.8:
        return []
    if not total.calls:  # Seen in a session, with no statistics of its own
        scans = stats.scanned_rows / rows if stats else 0
        age = duration(snapshot.workload.counters.age_seconds)
        return [_TABLE_SCANNED.fill(rows=rows, scans=scans, age=age)] if scans >= limits.scan_calls else []
    pages = total.pages / total.calls
    if stats and pages and pages < stats.pages * 0.3 and pages / stats.pages * rows < limits.scan_rows:
        return []
    read = total.rows_examined / total.calls or (
        min(pages / stats.pages, 1) * rows if stats and stats.pages else rows
    )
    cost = _COST.fill(
        calls=total.calls,
        mean=duration(total.seconds / total.calls),
        read=read,
        rows=total.rows / total.calls,
    )
    return [cost, scan.load.period]


def _cause(snapshot: Snapshot, scan: Scan, evidence: list[Words]) -> Cause:
    ko, en = (
        index_finding(
            snapshot.server.name, snapshot.engine, scan.table, scan.verdict, "warning", [], language
        )
        for language in ("ko", "en")
    )
    return Cause(
        kind=en.kind,
        severity="warning" if scan.load.is_recent(snapshot.limits) else "info",
        culprit=en.culprit,
        summary=Words(ko=ko.summary, en=en.summary),
        evidence=[
            _STATEMENT.fill(sql=shorten(scan.load.text)),
            *evidence,
            *(Words(ko=korean, en=english) for korean, english in zip(ko.evidence, en.evidence, strict=True)),
        ],
        next_step=Words(ko=ko.next_step, en=en.next_step),
        command=en.command,
        risk=Words(ko=ko.risk, en=en.risk) if ko.risk and en.risk else NEEDS_DEPLOY,
    )
