"""replication_broken, as a writer feels it: commits that no synchronous replica confirms."""

from collections.abc import Iterator

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.causes import Cause, first_few
from dosa_bot.servers.perf.diagnosis.rules.locks import pileups
from dosa_bot.servers.perf.diagnosis.rules.transactions import explained_by
from dosa_bot.servers.perf.diagnosis.sessions import Session
from dosa_bot.units import duration

_STALLED = Words(
    ko="동기 레플리카가 응답하지 않아 커밋이 최대 {wait}째 멈춰 있습니다.",
    en="No synchronous replica is answering, and commits have hung for up to {wait}.",
)
_COMMITTING = Words(
    ko="응답을 기다리는 세션 {count:,}개({ids})", en="{count:,} waiting for its answer ({ids})"
)
_BEHIND_THEM = Words(
    ko="그 세션들의 락을 기다리는 세션 {count:,}개", en="{count:,} more waiting for their locks"
)
_REVIVE = Words(
    ko="세션을 종료해도 소용없습니다. 동기 레플리카를 되살리고, 안 되면 {setting} 설정을 해제하세요.",
    en="Ending a session does nothing. Revive the synchronous replica or, failing that, clear {setting}.",
)
_UNPROTECTED = Words(
    ko="동기 복제를 끈 동안의 커밋은 페일오버 때 잃을 수 있습니다.",
    en="A failover can lose what is committed while replication is not synchronous.",
)


def is_stalled(session: Session, limits: Thresholds) -> bool:
    return session.awaits_replica and session.state_seconds >= limits.lock_wait_seconds


def stalled_commits(activity: Activity, limits: Thresholds) -> Iterator[Cause]:
    committing = {each.id: each for each in activity.clients if each.awaits_replica}
    if not any(is_stalled(each, limits) for each in committing.values()):
        return
    queued = {
        each.wait.session
        for pileup in pileups(activity)
        if pileup.root.id in committing
        for each in pileup.queue
    }
    is_postgres = activity.commands.engine == "postgresql"
    setting = "synchronous_standby_names" if is_postgres else "rpl_semi_sync_*_enabled"
    yield Cause(
        kind="replication_broken",
        severity="critical",
        culprit="synchronous replica",
        summary=_STALLED.fill(wait=duration(max(each.state_seconds for each in committing.values()))),
        evidence=[
            _COMMITTING.fill(count=len(committing), ids=first_few([*committing])),
            *[_BEHIND_THEM.fill(count=len(queued))] * bool(queued),
        ],
        next_step=_REVIVE.fill(setting=setting),
        risk=_UNPROTECTED,
        explains=explained_by(activity, [], [*committing, *queued]),
    )
