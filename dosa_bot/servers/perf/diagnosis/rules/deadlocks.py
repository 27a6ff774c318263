"""deadlock."""

from collections.abc import Iterator

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.causes import NEEDS_DEPLOY, Cause
from dosa_bot.servers.perf.diagnosis.sessions import shorten
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.units import duration

_DEADLOCK = Words(
    ko="{ago} 전에 {table}에서 데드락이 났습니다.", en="There was a deadlock on {table} {ago} ago."
)
_DEADLOCKS = Words(
    ko="최근 {seconds} 동안 {database}에서 데드락이 {count:,}번 났습니다.",
    en="Deadlocks in {database} in the last {seconds}: {count:,}.",
)
_PARTY = Words(ko="({number}) {sql}", en="({number}) {sql}")
_VICTIM = Words(ko="서버가 ({number})번을 롤백했습니다.", en="The server rolled back ({number}).")
_IN_THE_LOG = Words(
    ko="PostgreSQL은 해당 SQL을 서버 로그에만 남깁니다('deadlock detected').",
    en="PostgreSQL keeps the statements only in its log, under 'deadlock detected'.",
)
_SAME_ORDER = Words(
    ko="두 트랜잭션이 행을 같은 순서로 잠그게 하고, 실패한 쪽은 재시도하게 하세요.",
    en="Make both transactions lock their rows in the same order, and retry the one that loses.",
)


def deadlock_causes(snapshot: Snapshot) -> Iterator[Cause]:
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
        return
    yield Cause(
        kind="deadlock",
        severity="warning",
        culprit=culprit,
        summary=summary,
        evidence=evidence,
        next_step=_SAME_ORDER,
        risk=NEEDS_DEPLOY,
    )
