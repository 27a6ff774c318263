"""long_transaction, runaway_query and connection_saturation."""

from collections import Counter
from collections.abc import Iterator, Sequence

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.activity import Activity, Limit
from dosa_bot.servers.perf.diagnosis.causes import ONLY_READS, Cause, others
from dosa_bot.servers.perf.diagnosis.sessions import Session
from dosa_bot.servers.perf.failures import ConnectionsFull
from dosa_bot.units import duration

# A queue that holds this share of the connections in use is why they ran out.
_PILE_UP_SHARE = 0.4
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
    ko="커밋 안 된 변경은 없습니다. 클라이언트의 연결만 끊깁니다.",
    en="It has no uncommitted changes. Its client loses the connection.",
)
_ASK_COORDINATOR = Words(
    ko="다른 참여자가 이미 커밋했다면 데이터가 어긋납니다. 트랜잭션 관리자를 먼저 확인하세요.",
    en="If another participant has committed, the data will disagree. Check the transaction manager first.",
)
_LONG = Words(
    ko="{label}: 트랜잭션이 {age}째 열려 있습니다.", en="{label} has been open for {age} in one transaction."
)
_CLOSE_IT = Words(
    ko="락을 쥐고 정리(vacuum, purge)를 막습니다. 담당자에게 커밋을 요청하거나 종료하세요.",
    en="It keeps its locks and can hold back cleanup. Have its owner commit, or end it.",
)
_RUNAWAY = Words(
    ko="{label}: SQL 하나가 {age}째 실행 중입니다.", en="{label} has run one statement for {age}."
)
_NOT_BLOCKED = Words(ko="락 대기는 아닙니다. 현재 상태: {wait}", en="It waits for no lock. Its state: {wait}")
_CANCEL_IT = Words(
    ko="필요한 작업이 아니면 취소하고, 실행 계획을 확인하세요.",
    en="Cancel it unless somebody needs it, then look at its plan.",
)
_LOSES_WORK = Words(ko="지금까지의 작업이 롤백됩니다.", en="The work that it has done so far is rolled back.")
_SATURATED = Words(
    ko="{scope} 커넥션 {allowed:,}개 중 {used:,}개 사용 중이고, {client}이(가) {held:,}개를 잡고 있습니다.",
    en="{used:,} of {scope} {allowed:,} connections are in use, {held:,} of them by {client}.",
)
_SCOPES = {
    "server": Words(ko="서버의", en="the server's"),
    "user": Words(ko="계정 {name}의", en="account {name}'s"),
    "database": Words(ko="데이터베이스 {name}의", en="database {name}'s"),
}
_HOLDS = Words(
    ko="{client}: {count:,}개 (실행 {active:,}, 트랜잭션 중 유휴 {open:,}, 유휴 {idle:,}), {hosts}",
    en="{client}: {count:,} ({active:,} active, {open:,} idle in a transaction, {idle:,} idle) from {hosts}",
)
_SHRINK_POOL = Words(
    ko="대부분 유휴 상태입니다. {client}의 풀 크기를 줄이거나 커넥션 누수를 확인하세요.",
    en="Most are idle: shrink the pool of {client}, or look for a leak in it.",
)
_SEE_ACTIVE = Words(
    ko="대부분 실행 중입니다. `active_queries` 리포트에서 {client}의 느린 SQL을 확인하세요.",
    en="Most are working: the `active_queries` report shows what is slow for {client}.",
)
_RESTART_RISK = Words(
    ko="클라이언트를 재시작하면 처리 중인 요청이 실패합니다.",
    en="Restarting the client fails the requests that it has in flight.",
)
_FULL = Words(
    ko="커넥션이 가득 차서 Dosa의 접속도 거부되었습니다.",
    en="Connections are full: the server refused Dosa too.",
)
_SERVER_SAID = Words(ko="서버 응답: {reason}", en="The server said: {reason}")


def who(session: Session) -> Words:
    return _WHO.fill(label=session.label, client=session.client, doing=session.doing)


def ending_risk(session: Session) -> Words:
    if session.role == "prepared":
        return _ASK_COORDINATOR
    if session.rows_written:
        return _ROLLS_BACK_ROWS.fill(rows=session.rows_written)
    return _ROLLS_BACK if session.has_written or session.state is None else _LOSES_CONNECTION


def explained_by(
    activity: Activity, holders: Sequence[str], waiters: Sequence[str]
) -> frozenset[tuple[str, str]]:
    """What a queue accounts for: the age of those in it, and the connections that they take."""
    symptoms = {
        (kind, each) for kind in ("long_transaction", "runaway_query") for each in [*holders, *waiters]
    }
    waiting = set(waiters)
    for limit in activity.limits:
        counted = activity.counted_against(limit)
        if counted and sum(each.id in waiting for each in counted) >= _PILE_UP_SHARE * len(counted):
            symptoms.add(("connection_saturation", _by_client(counted)[0][0]))
    return frozenset(symptoms)


def session_causes(
    activity: Activity, blamed: frozenset[tuple[str, str]], limits: Thresholds
) -> Iterator[Cause]:
    """`blamed` is what lock findings account for, so that it cannot crowd out a separate trouble."""
    free = [each for each in activity.sessions.values() if each.role in ("client", "prepared")]
    free = [
        each for each in free if each.id not in activity.waits and ("runaway_query", each.id) not in blamed
    ]
    runaways = [
        each for each in free if each.state == "active" and each.state_seconds >= limits.runaway_query_seconds
    ]
    if runaways:
        yield _runaway(activity, sorted(runaways, key=lambda each: (each.is_ddl, -each.state_seconds)))
    running = {each.id for each in runaways}
    old = [
        each
        for each in free
        if each.id not in running
        and each.transaction_seconds is not None
        and each.transaction_seconds >= limits.long_transaction_seconds
    ]
    if old:
        yield _long_transaction(activity, sorted(old, key=lambda each: -(each.transaction_seconds or 0)))
    fullest = max(
        activity.limits, key=lambda each: activity.used_of(each) / max(each.allowed, 1), default=None
    )
    if fullest and activity.used_of(fullest) * 100 >= limits.connections_percent * fullest.allowed:
        yield from _saturation(activity, fullest)


def _runaway(activity: Activity, sessions: list[Session]) -> Cause:
    session = sessions[0]
    return Cause(
        kind="runaway_query",
        # Somebody started an index build or a vacuum on purpose, and knows that it takes long.
        severity="info" if session.is_ddl and " select " not in session.statement.lower() else "warning",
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
    )


def _long_transaction(activity: Activity, sessions: list[Session]) -> Cause:
    session = sessions[0]
    return Cause(
        kind="long_transaction",
        severity="warning",
        culprit=session.id,
        summary=_LONG.fill(label=session.label, age=duration(session.transaction_seconds or 0)),
        evidence=[who(session), *session.statement_lines, *others([each.id for each in sessions[1:]])],
        next_step=_CLOSE_IT,
        command=activity.commands.end(session),
        risk=ending_risk(session),
    )


def _by_client(sessions: Sequence[Session]) -> list[tuple[str, list[Session]]]:
    clients: dict[str, list[Session]] = {}
    for session in sessions:
        clients.setdefault(session.client_name, []).append(session)
    return sorted(clients.items(), key=lambda each: -len(each[1]))


def _saturation(activity: Activity, limit: Limit) -> Iterator[Cause]:
    counted = activity.counted_against(limit)
    if counted and all(each.role == "dosa" for each in counted):
        return  # Dosa's own account, at the limit that it was given
    clients = _by_client([each for each in counted if each.role != "dosa"])
    client, held = clients[0] if clients else ("unknown", [])
    is_working = sum(each.state == "active" for each in held) * 2 > len(held)
    scope = _SCOPES[limit.scope].fill(name=limit.name)
    used = activity.used_of(limit)
    yield Cause(
        kind="connection_saturation",
        severity="critical",
        culprit=client,
        summary=_SATURATED.fill(used=used, allowed=limit.allowed, scope=scope, client=client, held=len(held)),
        evidence=[_holds(name, sessions) for name, sessions in clients[:3]],
        next_step=(_SEE_ACTIVE if is_working else _SHRINK_POOL).fill(client=client),
        risk=ONLY_READS if is_working else _RESTART_RISK,
    )


def _holds(client: str, sessions: list[Session]) -> Words:
    hosts = Counter(each.host or "?" for each in sessions)
    idle = [each for each in sessions if each.state == "idle"]
    in_transaction = sum(each.transaction_seconds is not None for each in idle)
    return _HOLDS.fill(
        client=client,
        count=len(sessions),
        active=sum(each.state == "active" for each in sessions),
        open=in_transaction,
        idle=len(idle) - in_transaction,
        hosts=", ".join(host for host, _ in hosts.most_common(3)) + (", …" if len(hosts) > 3 else ""),
    )


def refused_as_full(refusal: ConnectionsFull) -> Cause:
    """The refusal is itself the evidence."""
    return Cause(
        kind="connection_saturation",
        severity="critical",
        culprit="unknown",
        summary=_FULL,
        evidence=[_SERVER_SAID.fill(reason=refusal.values["reason"])],
        next_step=refusal.fix,
        risk=ONLY_READS,
    )
