"""stale_statistics and bloat."""

from collections.abc import Iterator

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.catalogue import TableStats
from dosa_bot.servers.perf.diagnosis.causes import Cause, others
from dosa_bot.servers.perf.diagnosis.rules.cleanup import AUTOVACUUM_OFF, full_of_dead_rows
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.units import size

# Less waste than this many times `bloat_bytes` can wait for the morning.
_MUCH_WASTE_FACTOR = 64
_STALE = Words(
    ko="{table}의 통계가 낡아서 실행 계획이 틀어질 수 있습니다.",
    en="The statistics of {table} are stale, so its plans may be wrong.",
)
_CHANGED = Words(
    ko="마지막 ANALYZE 이후 {changed:,}행 변경, 현재 약 {rows:,.0f}행",
    en="{changed:,} rows changed since it was last analyzed; it now has about {rows:,.0f}",
)
_ANALYZE_IT = Words(ko="통계를 다시 수집하세요.", en="Analyze it.")
_PLANS_CHANGE = {
    "postgresql": Words(
        ko="읽기와 쓰기를 막지 않습니다. 실행 계획이 바뀔 수 있습니다.",
        en="It blocks neither reads nor writes. Plans may change.",
    ),
    "mysql": Words(
        ko="실행 계획이 바뀔 수 있습니다. 그 테이블에 긴 쿼리가 없을 때 실행하세요.",
        en="Plans may change. Run it when no long query is using the table.",
    ),
}
_BLOATED = Words(
    ko="{table}의 {bytes} 중 약 {wasted}가 빈 공간입니다.",
    en="{table} takes {bytes}, and about {wasted} of that is empty space.",
)
_ESTIMATE = Words(
    ko="통계로 추정한 값이며, 행에 필요한 크기는 약 {needed}입니다.",
    en="An estimate from statistics: its rows need about {needed}.",
)
_REWRITE = {
    "postgresql": Words(
        ko="빈 공간은 새 행이 재사용합니다. 디스크를 돌려받아야 하면 pg_repack으로 다시 쓰세요.",
        en="New rows reuse the space. To get the disk back, rewrite the table with pg_repack.",
    ),
    "mysql": Words(
        ko="빈 공간은 새 행이 재사용합니다. 디스크를 돌려받아야 하면 한가할 때 재구성하세요.",
        en="New rows reuse the space. To get the disk back, rebuild the table at a quiet time.",
    ),
}
_REWRITE_RISK = Words(
    ko="테이블 복사본만큼 디스크가 더 필요하고 레플리카가 지연됩니다.",
    en="It needs disk for a copy of the table, and replicas lag meanwhile.",
)


def upkeep_causes(snapshot: Snapshot) -> Iterator[Cause]:
    # Dead rows count as changes and as waste too, and the vacuum that they need mends both.
    covered = {table.label for table in full_of_dead_rows(snapshot)}
    yield from _stale_statistics(snapshot, covered)
    yield from _bloat(snapshot, covered)


def _stale_statistics(snapshot: Snapshot, covered: set[str]) -> Iterator[Cause]:
    limits = snapshot.limits

    def analyzed(table: TableStats) -> float:
        return table.live_rows if table.analyzed_rows is None else table.analyzed_rows

    stale = [
        table
        for table in snapshot.catalogue.tables
        if table.label not in covered
        and not table.is_autoanalyzed
        and table.rows >= limits.table_rows  # No plan goes far wrong on a small table.
        and table.changed_rows >= max(limits.table_rows, analyzed(table) * limits.stale_percent / 100, 1)
    ]
    if stale:
        table, *rest = sorted(stale, key=lambda each: -each.changed_rows)
        yield Cause(
            kind="stale_statistics",
            severity="warning",
            culprit=table.label,
            summary=_STALE.fill(table=table.label),
            evidence=[
                _CHANGED.fill(changed=table.changed_rows, rows=table.live_rows),
                *[AUTOVACUUM_OFF] * table.is_autovacuum_off,
                *others([each.label for each in rest]),
            ],
            next_step=_ANALYZE_IT,
            command=f"ANALYZE {'TABLE ' * (snapshot.engine == 'mysql')}{table.quoted};",
            risk=_PLANS_CHANGE[snapshot.engine],
        )


def _bloat(snapshot: Snapshot, covered: set[str]) -> Iterator[Cause]:
    limits = snapshot.limits
    wasted = [
        (space.bytes - space.needed_bytes, space)
        for space in snapshot.catalogue.spaces
        if space.needed_bytes is not None and space.label not in covered
    ]
    wasted = [
        each
        for each in wasted
        if each[0] >= max(limits.bloat_bytes, each[1].bytes * limits.bloat_percent / 100)
    ]
    if wasted:
        (waste, space), *rest = sorted(wasted, key=lambda each: -each[0])
        yield Cause(
            kind="bloat",
            severity="warning" if waste >= limits.bloat_bytes * _MUCH_WASTE_FACTOR else "info",
            culprit=space.label,
            summary=_BLOATED.fill(table=space.label, wasted=size(waste), bytes=size(space.bytes)),
            evidence=[
                _ESTIMATE.fill(needed=size(space.bytes - waste)),
                *others([each.label for _, each in rest]),
            ],
            next_step=_REWRITE[snapshot.engine],
            command=f"ALTER TABLE {space.quoted} FORCE, ALGORITHM=INPLACE, LOCK=NONE;"
            if snapshot.engine == "mysql"
            else None,
            risk=_REWRITE_RISK,
        )
