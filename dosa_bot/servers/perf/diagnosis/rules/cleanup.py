"""cleanup_blocked and vacuum_behind."""

from collections.abc import Iterator

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.catalogue import TableStats
from dosa_bot.servers.perf.diagnosis.causes import ADDS_IO, Cause, others
from dosa_bot.servers.perf.diagnosis.rules.holders import Holder, oldest_holder
from dosa_bot.servers.perf.diagnosis.rules.transactions import ages_of
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.units import duration

# Past this many times its threshold, a pile is more than a busy server's ordinary backlog.
_BACKLOG_FACTOR = 10

_BLOCKED = Words(
    ko="{holder}의 오래된 스냅샷 때문에 {what} 정리가 막혀 있습니다.",
    en="{holder} holds an old snapshot, which keeps {what} from being cleaned up.",
)
_DEAD_ROWS_OF = Words(ko="{table}의 데드 튜플", en="the dead rows of {table}")
_UNDO = Words(ko="언두 로그", en="the undo log")
_DEAD = Words(
    ko="{table}: 데드 튜플 {dead:,}개, 살아 있는 행 약 {live:,.0f}개",
    en="{table}: {dead:,} dead rows, about {live:,.0f} live",
)
_HISTORY = Words(ko="History list length {length:,}", en="History list length: {length:,}")
_BEHIND = Words(
    ko="vacuum이 밀려 {table}에 데드 튜플이 쌓였습니다.",
    en="Vacuum is behind, and dead rows have piled up in {table}.",
)
_NO_HOLDER = Words(
    ko="정리를 막는 오래된 스냅샷은 찾지 못했습니다.", en="No old snapshot was found to hold it back."
)
_HOLDER_UNSEEN = Words(
    ko="세션을 볼 수 없어, 오래된 스냅샷이 막고 있는지는 알 수 없습니다.",
    en="Sessions are not visible, so an old snapshot may be what holds it back.",
)
_LAST_VACUUM = Words(ko="마지막 vacuum은 {ago} 전", en="Last vacuumed {ago} ago")
_NEVER_VACUUMED = Words(ko="vacuum 기록 없음", en="No vacuum is on record")
AUTOVACUUM_OFF = Words(
    ko="이 테이블은 autovacuum이 꺼져 있습니다.", en="Autovacuum is switched off for this table."
)
_VACUUMING = Words(ko="지금 vacuum이 돌고 있습니다.", en="A vacuum is running on it now.")
_VACUUM_IT = Words(
    ko="VACUUM을 돌리고, 이 테이블의 autovacuum 설정을 확인하세요.",
    en="Vacuum it, then check the table's autovacuum settings.",
)
_PURGE_BEHIND = Words(
    ko="InnoDB purge가 쓰기를 따라가지 못합니다.",
    en="InnoDB's purge is behind the writes.",
)
_SLOW_WRITES = Words(
    ko="대량 변경의 속도를 늦추고 줄어드는지 보세요. 계속되면 innodb_purge_threads를 올리세요.",
    en="Slow down bulk changes and watch it fall. If it persists, raise innodb_purge_threads.",
)
_TAKES_RESTART = Words(ko="그 설정은 재시작이 필요합니다.", en="That setting takes a restart.")


def full_of_dead_rows(snapshot: Snapshot) -> list[TableStats]:
    limits = snapshot.limits
    dead = [
        table
        for table in snapshot.catalogue.tables
        if table.dead_rows >= max(limits.table_rows, 1)
        and table.dead_rows * 100 >= limits.dead_percent * ((table.live_rows or table.rows) + table.dead_rows)
    ]
    return sorted(dead, key=lambda each: (each.is_being_vacuumed, -each.dead_rows))


def cleanup_causes(snapshot: Snapshot) -> Iterator[Cause]:
    limits, history = snapshot.limits, snapshot.workload.counters.history_length
    dead = full_of_dead_rows(snapshot)
    if not dead and history < max(limits.history_length, 1):
        return
    behind = [each for each in dead if not _is_churn(each, limits)]
    # Where autovacuum comes every minute, whatever was running at the time is older than the last vacuum.
    vacuumed_seconds_ago = (
        behind[0].vacuumed_seconds_ago if behind and not behind[0].is_autovacuumed else None
    )
    holding = _HOLDER_UNSEEN if "sessions" in snapshot.activity.blind else _NO_HOLDER
    if holder := oldest_holder(snapshot, vacuumed_seconds_ago):
        yield _blocked(holder, dead, history)
    elif behind:
        yield _vacuum_behind(behind, holding)
    elif history >= max(limits.history_length * _BACKLOG_FACTOR, 1):
        yield Cause(
            kind="vacuum_behind",
            severity="warning",
            culprit="purge",
            summary=_PURGE_BEHIND,
            evidence=[_HISTORY.fill(length=history), holding],
            next_step=_SLOW_WRITES,
            risk=_TAKES_RESTART,
        )


def _is_churn(table: TableStats, limits: Thresholds) -> bool:
    """A modest pile in a table that is looked after, or that is small and was vacuumed lately."""
    is_vacuumed = (
        table.vacuumed_seconds_ago is not None and table.vacuumed_seconds_ago <= limits.recent_seconds
    )
    is_tended = table.is_autovacuumed or (is_vacuumed and table.rows < limits.table_rows)
    return is_tended and table.dead_rows < limits.table_rows * _BACKLOG_FACTOR


def _dead_rows(table: TableStats) -> Words:
    return _DEAD.fill(table=table.label, dead=table.dead_rows, live=table.live_rows or table.rows)


def _blocked(holder: Holder, dead: list[TableStats], history: int) -> Cause:
    held = [*map(_dead_rows, dead[:1]), *others([each.label for each in dead[1:]])] or [
        _HISTORY.fill(length=history)
    ]
    return Cause(
        kind="cleanup_blocked",
        severity="warning",
        culprit=holder.name,
        summary=_BLOCKED.fill(
            holder=holder.label, what=_DEAD_ROWS_OF.fill(table=dead[0].label) if dead else _UNDO
        ),
        evidence=holder.evidence + held,
        next_step=holder.next_step,
        command=holder.command,
        risk=holder.risk,
        explains=ages_of([holder.name]),
    )


def _vacuum_behind(dead: list[TableStats], holding: Words) -> Cause:
    table = dead[0]
    ago = table.vacuumed_seconds_ago
    evidence = [_dead_rows(table), _NEVER_VACUUMED if ago is None else _LAST_VACUUM.fill(ago=duration(ago))]
    evidence += (
        [holding] + [AUTOVACUUM_OFF] * table.is_autovacuum_off + [_VACUUMING] * table.is_being_vacuumed
    )
    return Cause(
        kind="vacuum_behind",
        severity="info" if table.is_being_vacuumed else "warning",
        culprit=table.label,
        summary=_BEHIND.fill(table=table.label),
        evidence=evidence + others([each.label for each in dead[1:]]),
        next_step=_VACUUM_IT,
        command=f"VACUUM (ANALYZE) {table.quoted};",
        risk=ADDS_IO,
    )
