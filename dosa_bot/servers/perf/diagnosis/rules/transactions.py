"""long_transaction and runaway_query, and what ending a session risks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.causes import ONLY_READS, Cause, others
from dosa_bot.servers.perf.diagnosis.rules.sessions import saturation_by
from dosa_bot.servers.perf.diagnosis.sessions import Session
from dosa_bot.units import duration

_WHO = Words(ko="{label}: {client}, {doing}", en="{label}: {client}, {doing}")
_ROLLS_BACK_ROWS = Words(
    ko="커밋되지 않은 변경({rows:,}행)이 롤백되고, 클라이언트는 오류를 받습니다.",
    en="Its uncommitted changes are rolled back (rows: {rows:,}), and its client gets an error.",
)
_ROLLS_BACK = Words(
    ko="커밋되지 않은 변경이 롤백되고, 클라이언트는 오류를 받습니다.",
    en="Its uncommitted changes are rolled back, and its client gets an error.",
)
_LOSES_CONNECTION = Words(
    ko="커밋되지 않은 변경은 없습니다. 클라이언트의 연결만 끊깁니다.",
    en="It has no uncommitted changes. Its client loses the connection.",
)
_STATEMENT_FAILS = Words(
    ko="실행 중인 SQL이 실패해 롤백되고, 클라이언트의 연결이 끊깁니다.",
    en="Its statement fails and is rolled back, and its client loses the connection.",
)
_ASK_COORDINATOR = Words(
    ko="다른 참여자가 이미 커밋했다면 데이터가 어긋납니다. 트랜잭션 관리자를 먼저 확인하세요.",
    en="If another participant has committed, the data will disagree. Check the transaction manager first.",
)
_LONG = Words(
    ko="{label}의 트랜잭션이 {age}째 열려 있습니다.", en="{label} has had a transaction open for {age}."
)
_UNSETTLED = Words(
    ko="{label}의 커밋이나 롤백이 {age}째 미뤄지고 있습니다.",
    en="{label} has been neither committed nor rolled back for {age}.",
)
_CLOSE_IT = Words(
    ko="락을 쥐고 정리(vacuum, purge)를 막습니다. 담당자에게 커밋을 요청하거나 종료하세요.",
    en="It keeps its locks and can hold back cleanup. Have its owner commit, or end it.",
)
_RUNAWAY = Words(
    ko="{label}에서 SQL 하나가 {age}째 실행 중입니다.", en="{label} has run one statement for {age}."
)
_NOT_BLOCKED = Words(ko="락 대기는 아닙니다. 현재 상태: {wait}", en="It waits for no lock. Its state: {wait}")
_CANCEL_IT = Words(
    ko="필요한 작업이 아니면 취소하고, 실행 계획을 확인하세요.",
    en="Cancel it unless somebody needs it, then look at its plan.",
)
_LOSES_WORK = Words(ko="지금까지의 작업이 롤백됩니다.", en="The work that it has done so far is rolled back.")
_BACKUP_FAILS = Words(
    ko="백업 세션입니다. 종료하면 백업이 실패해 처음부터 다시 받아야 합니다.",
    en="It is a backup, which fails and must be taken again from the start.",
)
_LET_IT_RUN = Words(
    ko="백업이나 유지보수 작업으로 보입니다. 예정된 작업이면 그대로 두세요.",
    en="It looks like a backup or maintenance. If it was planned, let it run.",
)


def who(session: Session) -> Words:
    return _WHO.fill(label=session.label, client=session.client, doing=session.doing)


def ending_risk(session: Session) -> Words:
    if session.role == "prepared":
        return _ASK_COORDINATOR
    if session.is_backup:
        return _BACKUP_FAILS
    if session.rows_written:
        return _ROLLS_BACK_ROWS.fill(rows=session.rows_written)
    if session.has_written or session.state is None:
        return _ROLLS_BACK
    return _STATEMENT_FAILS if session.state == "active" else _LOSES_CONNECTION


def explained_by(
    activity: Activity, holders: Sequence[str], waiters: Sequence[str]
) -> frozenset[tuple[str, str]]:
    """What a queue accounts for: the age of those in it, and the connections that they take."""
    return saturation_by(activity, set(waiters)) | ages_of([*holders, *waiters])


def ages_of(session_ids: Sequence[str]) -> frozenset[tuple[str, str]]:
    return frozenset((kind, each) for kind in ("long_transaction", "runaway_query") for each in session_ids)


def session_causes(
    activity: Activity, blamed: frozenset[tuple[str, str]], limits: Thresholds
) -> Iterator[Cause]:
    """`blamed` is what other findings account for, so that it cannot crowd out a separate trouble."""
    free = [each for each in activity.sessions.values() if each.role in ("client", "prepared")]
    free = [
        each for each in free if each.id not in activity.waits and ("runaway_query", each.id) not in blamed
    ]
    runaways = [
        each for each in free if each.state == "active" and each.state_seconds >= limits.runaway_query_seconds
    ]
    if runaways:
        yield _runaway(activity, sorted(runaways, key=lambda each: (_is_planned(each), -each.state_seconds)))
    running = {each.id for each in runaways}
    old = [
        each
        for each in free
        if each.id not in running
        and each.transaction_seconds is not None
        and each.transaction_seconds >= limits.long_transaction_seconds
    ]
    if old:
        old.sort(key=lambda each: (_is_planned(each), -(each.transaction_seconds or 0)))
        yield _long_transaction(activity, old)


def _is_planned(session: Session) -> bool:
    """Somebody started a backup, an index build or a vacuum on purpose, and knows that it takes long."""
    is_maintenance = session.is_ddl and " select " not in session.statement.lower()
    return session.is_backup or (is_maintenance and session.state == "active")


def _runaway(activity: Activity, sessions: list[Session]) -> Cause:
    session = sessions[0]
    cause = Cause(
        kind="runaway_query",
        severity="warning",
        culprit=session.id,
        summary=_RUNAWAY.fill(label=session.label, age=duration(session.state_seconds)),
        evidence=[
            who(session),
            *session.statement_lines,
            _NOT_BLOCKED.fill(wait=session.wait or "CPU"),
            *others([each.id for each in sessions[1:]]),
        ],
        next_step=_CANCEL_IT,
        command=activity.commands.cancel(session),
        risk=_LOSES_WORK,
        explains=saturation_by(activity, {each.id for each in sessions}),
    )
    return _excused(cause, session)


def _long_transaction(activity: Activity, sessions: list[Session]) -> Cause:
    session = sessions[0]
    summary = _UNSETTLED if session.role == "prepared" else _LONG
    cause = Cause(
        kind="long_transaction",
        severity="warning",
        culprit=session.id,
        summary=summary.fill(label=session.label, age=duration(session.transaction_seconds or 0)),
        evidence=[who(session), *session.statement_lines, *others([each.id for each in sessions[1:]])],
        next_step=_CLOSE_IT,
        command=activity.commands.end(session),
        risk=ending_risk(session),
    )
    return _excused(cause, session)


def _excused(cause: Cause, session: Session) -> Cause:
    if not _is_planned(session):
        return cause
    return replace(
        cause, severity="info", next_step=_LET_IT_RUN, command=None, risk=ONLY_READS, explains=frozenset()
    )
