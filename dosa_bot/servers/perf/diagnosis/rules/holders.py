"""What keeps an old snapshot alive: a session, a replication slot or a replica."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.causes import ONLY_READS
from dosa_bot.servers.perf.diagnosis.rules.replication import DROP_SLOT_RISK, REVIVE_CONSUMER, drop_slot
from dosa_bot.servers.perf.diagnosis.rules.transactions import ending_risk, who
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot

# A working replica or consumer always trails a little.
_TRAILING_TRANSACTIONS, _TRAILING_SECONDS = 100_000, 30
_SLOT = Words(ko="복제 슬롯 {name}", en="slot {name}")
_REPLICA = Words(ko="레플리카 {name}", en="replica {name}")
_HOLDS_BACK = Words(
    ko="{label}: 트랜잭션 {age:,}개 이전의 스냅샷", en="{label}: a snapshot {age:,} transactions old"
)
_END_HOLDER = Words(
    ko="이 트랜잭션이 끝나기 전에는 정리를 돌려도 소용없습니다. 담당자에게 끝내 달라고 하거나 종료하세요.",
    en="No cleanup can help until it ends. Have its owner finish it, or end it.",
)
_LOOK_ON_REPLICA = Words(
    ko="그 레플리카에서 `transactions` 리포트로 오래된 쿼리를 찾아 끝내세요.",
    en="Find the old query with the `transactions` report on that replica, and end it.",
)


@dataclass(frozen=True, slots=True)
class Holder:
    name: str
    label: Words
    age: tuple[int, float]  # In transactions, then in seconds
    evidence: list[Words]
    next_step: Words
    command: str | None
    risk: Words


def oldest_holder(
    snapshot: Snapshot, vacuumed_seconds_ago: float | None = None, *, is_server_wide: bool = False
) -> Holder | None:
    """What has held a snapshot for long, or since before a vacuum that left the rows.

    `is_server_wide` counts those too that hold back only other databases, or the system tables.
    """
    ago = math.inf if vacuumed_seconds_ago is None else vacuumed_seconds_ago
    floor = 1 if ago <= snapshot.limits.recent_seconds else _TRAILING_TRANSACTIONS
    floor = max(floor, int(snapshot.workload.transactions_per_second * _TRAILING_SECONDS))
    holders = [
        *_sessions(snapshot, min(snapshot.limits.long_transaction_seconds, ago), is_server_wide),
        *_followers(snapshot, floor, is_server_wide),
    ]
    return max(holders, key=lambda each: each.age, default=None)


def _sessions(snapshot: Snapshot, least_seconds: float, is_server_wide: bool) -> Iterator[Holder]:
    activity = snapshot.activity
    for session in activity.sessions.values():
        is_here = is_server_wide or snapshot.engine == "mysql" or session.database == activity.server.database
        seconds = session.transaction_seconds or 0
        is_old = is_here and session.role in ("client", "prepared") and seconds >= least_seconds
        if is_old and session.snapshot_age is not None:
            evidence = [who(session), *session.statement_lines]
            advice = _END_HOLDER, activity.commands.end(session), ending_risk(session)
            yield Holder(session.id, session.label, (session.snapshot_age, seconds), evidence, *advice)


def _followers(snapshot: Snapshot, least_age: int, is_server_wide: bool) -> Iterator[Holder]:
    def holder(name: str, label: Words, age: int, advice: tuple[Words, str | None, Words]) -> Holder:
        label = label.fill(name=name)
        return Holder(name, label, (age, 0), [_HOLDS_BACK.fill(label=label, age=age)], *advice)

    on_replica = _LOOK_ON_REPLICA, None, ONLY_READS
    for slot in snapshot.replication.slots:
        age = max(slot.snapshot_age or 0, (slot.catalogue_age or 0) * is_server_wide)
        if age and not slot.is_active:
            yield holder(slot.name, _SLOT, age, (REVIVE_CONSUMER, drop_slot(slot), DROP_SLOT_RISK))
        elif age >= least_age:
            yield holder(slot.name, _SLOT, age, on_replica)
    for replica in snapshot.replication.replicas:
        if replica.snapshot_age and replica.snapshot_age >= least_age:
            yield holder(replica.name, _REPLICA, replica.snapshot_age, on_replica)
