"""What a plan shows besides indexes: big scans, bad estimates, and sorts on disk."""

from collections.abc import Iterator

from dosa_bot import units
from dosa_bot.events import Finding
from dosa_bot.inventory import Engine
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Language, Words
from dosa_bot.servers.perf.tuning.catalogue import KnownTable
from dosa_bot.servers.perf.tuning.index_ddl import qualified
from dosa_bot.servers.perf.tuning.index_findings import what_is_read
from dosa_bot.servers.perf.tuning.plans import Plan, Step
from dosa_bot.servers.perf.tuning.problems import Reading

_OFF_BY = 10
_OFF_BY_ROWS = 1000

_BIG_SCAN = Words(ko="{table}에서 많은 행을 읽습니다.", en="It reads many rows of {table}.")
_NARROW = Words(
    ko="도움이 될 B-tree 인덱스는 찾지 못했습니다. 조건을 좁히거나, 키 순서로 나눠 읽거나, "
    "리더에서 실행하세요.",
    en="Dosa found no B-tree index that would help. Narrow the condition, page by key, "
    "or run it on a reader.",
)
_MISJUDGED = Words(
    ko="옵티마이저가 {expected:,.0f}행을 예상했지만 실제로는 {actual:,.0f}행이었습니다.",
    en="The planner expected {expected:,.0f} rows and got {actual:,.0f}.",
)
_REFRESH = {
    "postgresql": Words(
        ko="통계를 갱신하세요. 그래도 어긋나면 서로 연관된 컬럼이나 식에 CREATE STATISTICS를 쓰세요.",
        en="Refresh the statistics. If it stays wrong, "
        "use CREATE STATISTICS on related columns or expressions.",
    ),
    "mysql": Words(ko="통계를 갱신하세요.", en="Refresh the statistics."),
}
_REFRESH_RISK = Words(
    ko="표본만 읽지만, 이 테이블을 쓰는 다른 문장의 계획도 바뀔 수 있습니다.",
    en="It reads only a sample, but may change the plans of other statements on the table.",
)
_SPILLED = Words(
    ko="{operation} 단계가 메모리에 들어가지 않아 디스크를 썼습니다.",
    en="{operation} did not fit in memory and went to disk.",
)
_WROTE = Words(ko="임시 파일 {size}", en="{size} of temporary files")
_MORE_MEMORY = Words(
    ko="행이나 컬럼을 줄이거나, 그 순서의 인덱스를 만들거나, 이 세션에서만 {setting} 값을 올리세요.",
    en="Handle fewer rows or columns, index that order, or raise {setting} for this session alone.",
)
_BIG_SORT = Words(
    ko="약 {rows:,.0f}행을 정렬하거나 임시 테이블에 담습니다. 디스크를 쓰는지는 ANALYZE로 알 수 있습니다.",
    en="It sorts or sets aside about {rows:,.0f} rows. ANALYZE would show whether that goes to disk.",
)
_MEMORY = {"postgresql": "work_mem", "mysql": "sort_buffer_size / tmp_table_size"}


def big_scan(server: str, reading: Reading, language: Language) -> Finding:
    table = reading.table.shape.name
    return Finding(
        server=server,
        kind="big_scan",
        severity="info",
        culprit=table,
        summary=_BIG_SCAN.say(language, table=table),
        evidence=[what_is_read(reading, language)],
        next_step=_NARROW.say(language),
    )


def plan_findings(
    server: str,
    engine: Engine,
    plan: Plan,
    tables: list[KnownTable],
    thresholds: Thresholds,
    language: Language,
) -> Iterator[Finding]:
    # The deepest, since every step above inherits its error.
    if step := max(filter(_is_misjudged, plan.steps), key=lambda each: each.depth, default=None):
        verb = "ANALYZE" if engine == "postgresql" else "ANALYZE TABLE"
        named = [each for each in tables if f" on {each.shape.name} " in f"{step.operation} "] or tables
        yield Finding(
            server=server,
            kind="bad_estimate",
            severity="warning",
            culprit=step.operation,
            summary=_MISJUDGED.say(language, expected=step.rows, actual=step.actual_rows),
            evidence=[step.detail] if step.detail else [],
            next_step=_REFRESH[engine].say(language),
            command=f"{verb} {', '.join(qualified(each.shape, engine) for each in named)};"
            if named
            else None,
            risk=_REFRESH_RISK.say(language) if named else None,
        )
    more_memory = _MORE_MEMORY.say(language, setting=_MEMORY[engine])
    if spill := max(plan.spills, key=lambda each: each.disk_bytes or 0, default=None):
        yield Finding(
            server=server,
            kind="temp_spill",
            severity="warning",
            culprit=spill.operation,
            summary=_SPILLED.say(language, operation=spill.operation),
            evidence=[_WROTE.say(language, size=units.size(spill.disk_bytes))] if spill.disk_bytes else [],
            next_step=more_memory,
        )
    elif not plan.was_run and plan.sorted_rows >= thresholds.scan_rows:
        yield Finding(
            server=server,
            kind="big_sort",
            severity="info",
            culprit="Sort",
            summary=_BIG_SORT.say(language, rows=plan.sorted_rows),
            evidence=[],
            next_step=more_memory,
        )


def _is_misjudged(step: Step) -> bool:
    if step.rows is None or step.actual_rows is None:
        return False
    low, high = sorted((step.rows, step.actual_rows))
    is_excused = step.is_cut_short and step.actual_rows < step.rows
    return not is_excused and high >= max(_OFF_BY * low, _OFF_BY_ROWS)
