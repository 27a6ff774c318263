"""cleanup_blocked, vacuum_behind, stale_statistics, bloat and wraparound_risk."""

from collections.abc import Iterator
from dataclasses import dataclass

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.catalogue import TableStats
from dosa_bot.servers.perf.diagnosis.causes import ONLY_READS, Cause, others
from dosa_bot.servers.perf.diagnosis.rules.replication import DROP_SLOT_RISK, drop_slot
from dosa_bot.servers.perf.diagnosis.rules.sessions import ending_risk, who
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.units import duration, size

_WRAPAROUND_LIMIT = 2_100_000_000
# A working replica or consumer always trails a little.
_TRAILING_TRANSACTIONS = 100_000
_PURGE_BEHIND_FACTOR = 10

_BLOCKED = Words(
    ko="{holder}: 오래된 스냅샷을 쥐고 있어 {what} 정리가 막혀 있습니다.",
    en="{holder} holds an old snapshot, which keeps {what} from being cleaned up.",
)
_DEAD_ROWS_OF = Words(ko="{table}의 죽은 행", en="the dead rows of {table}")
_UNDO = Words(ko="언두 로그", en="the undo log")
_DEAD = Words(
    ko="{table}: 죽은 행 {dead:,}개, 살아 있는 행 약 {live:,.0f}개",
    en="{table}: {dead:,} dead rows, about {live:,.0f} live",
)
_HISTORY = Words(ko="History list length {length:,}", en="History list length: {length:,}")
_SLOT = Words(ko="복제 슬롯 {name}", en="Slot {name}")
_REPLICA = Words(ko="레플리카 {name}", en="Replica {name}")
_HOLDS_BACK = Words(
    ko="{label}: 트랜잭션 {age:,}개 이전의 스냅샷", en="{label}: a snapshot {age:,} transactions old"
)
_END_HOLDER = Words(
    ko="그것이 끝나기 전에는 정리를 돌려도 소용없습니다. 담당자에게 끝내 달라고 하거나 종료하세요.",
    en="No cleanup can help until it ends. Have its owner finish it, or end it.",
)
_MEND_SLOT = Words(
    ko="슬롯의 소비자를 되살리거나, 필요 없으면 슬롯을 지우세요.",
    en="Revive the slot's consumer, or drop the slot if it is not needed.",
)
_LOOK_ON_REPLICA = Words(
    ko="그 레플리카에서 `transactions` 리포트로 오래된 쿼리를 찾아 끝내세요.",
    en="Find the old query with the `transactions` report on that replica, and end it.",
)
_BEHIND = Words(
    ko="{table}에 죽은 행이 쌓였습니다. 막는 세션은 없고, vacuum이 밀린 것입니다.",
    en="Dead rows have piled up in {table}. Nothing holds them: vacuum is behind.",
)
_LAST_VACUUM = Words(ko="마지막 vacuum은 {ago} 전", en="Last vacuumed {ago} ago")
_NEVER_VACUUMED = Words(ko="vacuum 기록 없음", en="No vacuum is on record")
_AUTOVACUUM_OFF = Words(
    ko="이 테이블은 autovacuum이 꺼져 있습니다.", en="Autovacuum is switched off for this table."
)
_VACUUMING = Words(ko="지금 vacuum이 돌고 있습니다.", en="A vacuum is running on it now.")
_VACUUM_IT = Words(
    ko="VACUUM을 돌리고, 이 테이블의 autovacuum 설정을 확인하세요.",
    en="Vacuum it, then check the table's autovacuum settings.",
)
_ADDS_IO = Words(
    ko="읽기와 쓰기를 막지는 않지만 I/O가 늘어납니다.", en="It blocks neither reads nor writes, but adds I/O."
)
_PURGE_BEHIND = Words(
    ko="막는 세션은 없는데 InnoDB purge가 쓰기를 따라가지 못합니다.",
    en="Nothing holds it back, yet InnoDB's purge is behind the writes.",
)
_SLOW_WRITES = Words(
    ko="대량 변경의 속도를 늦추고 줄어드는지 보세요. 계속되면 innodb_purge_threads를 올리세요.",
    en="Slow down bulk changes and watch it fall. If it persists, raise innodb_purge_threads.",
)
_TAKES_RESTART = Words(ko="그 설정은 재시작이 필요합니다.", en="That setting takes a restart.")
_STALE = Words(
    ko="{table}의 통계가 낡아서 실행 계획이 틀어질 수 있습니다.",
    en="The statistics of {table} are stale, so its plans may be wrong.",
)
_CHANGED = Words(
    ko="마지막 ANALYZE 이후 {changed:,}행 변경, 현재 약 {rows:,.0f}행",
    en="{changed:,} rows changed since it was last analyzed; it has about {rows:,.0f}",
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
    en="About {wasted} of the {bytes} of {table} is empty space.",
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
_WRAPAROUND = Words(
    ko="{database}의 {what} 나이가 한도의 {percent:.0f}%입니다. 한도에 닿으면 서버가 쓰기를 거부합니다.",
    en="The {what} age of {database} is at {percent:.0f}% of the limit, where the server refuses writes.",
)
_AGES = Words(
    ko="트랜잭션 ID 나이 {xid:,}, multixact 나이 {multi:,}",
    en="Transaction id age {xid:,}; multixact age {multi:,}",
)
_FREEZE = Words(ko="가장 오래된 테이블부터 vacuum하세요.", en="Vacuum its tables, oldest first.")
_RELEASE_FIRST = Words(
    ko="{label}이(가) 동결을 막고 있습니다. 먼저 그것을 끝낸 뒤 가장 오래된 테이블부터 vacuum하세요.",
    en="Freezing is held back by {label}. End that first, then vacuum the tables, oldest first.",
)


@dataclass(frozen=True, slots=True)
class _Holder:
    name: str
    label: Words
    age: tuple[int, float]  # In transactions, then in seconds
    evidence: list[Words]
    next_step: Words
    command: str | None
    risk: Words


def _holders(snapshot: Snapshot, vacuumed_seconds_ago: float | None) -> Iterator[_Holder]:
    """What holds a snapshot for long, or has held one since before a vacuum that left the rows."""
    activity, limits = snapshot.activity, snapshot.limits
    old = min(
        limits.long_transaction_seconds,
        float("inf") if vacuumed_seconds_ago is None else vacuumed_seconds_ago,
    )
    for session in activity.sessions.values():
        is_here = snapshot.engine == "mysql" or session.database == activity.server.database
        seconds = session.transaction_seconds or 0
        if (
            session.role in ("client", "prepared")
            and is_here
            and session.snapshot_age is not None
            and seconds >= old
        ):
            evidence = [who(session), *session.statement_lines]
            command = activity.commands.end(session)
            yield _Holder(
                session.id,
                session.label,
                (session.snapshot_age, seconds),
                evidence,
                _END_HOLDER,
                command,
                ending_risk(session),
            )
    vacuum_failed = vacuumed_seconds_ago is not None and vacuumed_seconds_ago <= limits.recent_seconds
    floor = 1 if vacuum_failed else _TRAILING_TRANSACTIONS
    for slot in snapshot.catalogue.slots:
        if slot.snapshot_age and (slot.snapshot_age >= floor or not slot.is_active):
            label = _SLOT.fill(name=slot.name)
            evidence = [_HOLDS_BACK.fill(label=label, age=slot.snapshot_age)]
            advice = (
                (_LOOK_ON_REPLICA, None, ONLY_READS)
                if slot.is_active
                else (_MEND_SLOT, drop_slot(slot), DROP_SLOT_RISK)
            )
            yield _Holder(slot.name, label, (slot.snapshot_age, 0), evidence, *advice)
    for replica in snapshot.catalogue.replicas:
        if replica.snapshot_age and replica.snapshot_age >= floor:
            label = _REPLICA.fill(name=replica.name)
            evidence = [_HOLDS_BACK.fill(label=label, age=replica.snapshot_age)]
            yield _Holder(
                replica.name, label, (replica.snapshot_age, 0), evidence, _LOOK_ON_REPLICA, None, ONLY_READS
            )


def cleanup_causes(snapshot: Snapshot) -> Iterator[Cause]:
    limits = snapshot.limits
    dead = [
        table
        for table in snapshot.catalogue.tables
        if table.dead_rows >= max(limits.table_rows, 1)
        and table.dead_rows * 100 >= limits.dead_percent * ((table.live_rows or table.rows) + table.dead_rows)
    ]
    dead.sort(key=lambda each: (each.is_being_vacuumed, -each.dead_rows))
    history = snapshot.workload.counters.history_length
    if dead or history >= max(limits.history_length, 1):
        holders = _holders(snapshot, dead[0].vacuumed_seconds_ago if dead else None)
        if holder := max(holders, key=lambda each: each.age, default=None):
            yield _blocked(holder, dead, history)
        elif dead:
            yield _vacuum_behind(dead)
        elif history >= limits.history_length * _PURGE_BEHIND_FACTOR:
            evidence = [_HISTORY.fill(length=history)]
            yield Cause(
                kind="vacuum_behind",
                severity="warning",
                culprit="purge",
                summary=_PURGE_BEHIND,
                evidence=evidence,
                next_step=_SLOW_WRITES,
                risk=_TAKES_RESTART,
            )
    # Dead rows count as changes and as waste too, and the vacuum that they need mends both.
    covered = {table.label for table in dead}
    yield from _stale_statistics(snapshot, covered)
    yield from _bloat(snapshot, covered)
    yield from _wraparound(snapshot)


def _dead_rows(table: TableStats) -> Words:
    return _DEAD.fill(table=table.label, dead=table.dead_rows, live=table.live_rows or table.rows)


def _blocked(holder: _Holder, dead: list[TableStats], history: int) -> Cause:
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
        explains=frozenset((kind, holder.name) for kind in ("long_transaction", "runaway_query")),
    )


def _vacuum_behind(dead: list[TableStats]) -> Cause:
    table = dead[0]
    ago = table.vacuumed_seconds_ago
    evidence = [_dead_rows(table), _NEVER_VACUUMED if ago is None else _LAST_VACUUM.fill(ago=duration(ago))]
    evidence += [_AUTOVACUUM_OFF] * table.is_autovacuum_off + [_VACUUMING] * table.is_being_vacuumed
    return Cause(
        kind="vacuum_behind",
        severity="info" if table.is_being_vacuumed else "warning",
        culprit=table.label,
        summary=_BEHIND.fill(table=table.label),
        evidence=evidence + others([each.label for each in dead[1:]]),
        next_step=_VACUUM_IT,
        command=f"VACUUM (ANALYZE) {table.quoted};",
        risk=_ADDS_IO,
    )


def _stale_statistics(snapshot: Snapshot, covered: set[str]) -> Iterator[Cause]:
    limits = snapshot.limits

    def analyzed(table: TableStats) -> float:
        return table.live_rows if table.analyzed_rows is None else table.analyzed_rows

    stale = [
        table
        for table in snapshot.catalogue.tables
        if table.label not in covered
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
                *[_AUTOVACUUM_OFF] * table.is_autovacuum_off,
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
            severity="warning",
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


def _wraparound(snapshot: Snapshot) -> Iterator[Cause]:
    if not snapshot.catalogue.wraparound:
        return
    # Databases age together. Of those alike, the one whose tables can be named is of most use.
    oldest = max(max(each.transaction_age, each.multixact_age) for each in snapshot.catalogue.wraparound)
    alike = [
        each
        for each in snapshot.catalogue.wraparound
        if max(each.transaction_age, each.multixact_age) >= oldest * 0.9
    ]
    worst = max(alike, key=lambda each: (bool(each.table), each.transaction_age))
    age = max(worst.transaction_age, worst.multixact_age)
    holder = max(_holders(snapshot, None), key=lambda each: each.age, default=None)
    holder = holder if holder and holder.age[0] >= snapshot.limits.wraparound_age / 2 else None
    what = "multixact" if worst.multixact_age > worst.transaction_age else "transaction id"
    rest = [each.database for each in snapshot.catalogue.wraparound if each is not worst]
    yield Cause(
        kind="wraparound_risk",
        severity="critical",
        culprit=f"{worst.database}: {worst.table}" if worst.table else worst.database,
        summary=_WRAPAROUND.fill(database=worst.database, what=what, percent=age * 100 / _WRAPAROUND_LIMIT),
        evidence=[
            _AGES.fill(xid=worst.transaction_age, multi=worst.multixact_age),
            *(holder.evidence if holder else []),
            *others(rest),
        ],
        next_step=_RELEASE_FIRST.fill(label=holder.label) if holder else _FREEZE,
        command=holder.command if holder else f"VACUUM (FREEZE) {worst.table};" if worst.table else None,
        risk=holder.risk if holder else _ADDS_IO,
        explains=frozenset({("long_transaction", holder.name)} if holder else ()),
    )
