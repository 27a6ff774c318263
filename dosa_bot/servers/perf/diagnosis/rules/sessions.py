"""connection_saturation: more sessions than a limit has room for."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.activity import Activity, Limit
from dosa_bot.servers.perf.diagnosis.causes import ONLY_READS, Cause, first_few
from dosa_bot.servers.perf.diagnosis.sessions import Session
from dosa_bot.servers.perf.failures import ConnectionsFull

# Sessions that hold this share of the connections in use are why they ran out.
_PILE_UP_SHARE = 0.4
# An account that is allowed one or two connections is meant to use them all.
_LEAST_LIMIT = 3
_SATURATED = Words(
    ko="{scope} 커넥션 {allowed:,}개 중 {used:,}개가 사용 중이고, 그중 {held:,}개가 {client}의 것입니다.",
    en="{used:,} of {scope} {allowed:,} connections are in use, {held:,} of them by {client}.",
)
_BY_UNSEEN = Words(
    ko="{scope} 커넥션 {allowed:,}개 중 {used:,}개가 사용 중인데, 누가 쓰는지는 보이지 않습니다.",
    en="{used:,} of {scope} {allowed:,} connections are in use, and Dosa cannot see by whom.",
)
_LOOK_AS_ADMINISTRATOR = Words(
    ko="관리자 계정으로 접속해 그 세션들이 무엇을 하는지 보세요.",
    en="Log in as an administrator to see what those sessions are doing.",
)
_SCOPES = {
    "server": Words(ko="서버의", en="the server's"),
    "user": Words(ko="계정 {name}의", en="account {name}'s"),
    "database": Words(ko="데이터베이스 {name}의", en="database {name}'s"),
}
_HOLDS = Words(
    ko="{client}: {count:,}개(실행 {active:,}, 트랜잭션 중 유휴 {open:,}, 유휴 {idle:,}), 접속지 {hosts}",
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


def saturation_by(activity: Activity, session_ids: Collection[str]) -> frozenset[tuple[str, str]]:
    """The symptom that these sessions account for, if they are what fills the connections."""
    limit = _fullest(activity)
    counted = activity.counted_against(limit) if limit else []
    clients = _by_client(counted)
    is_theirs = clients and sum(each.id in session_ids for each in counted) >= _PILE_UP_SHARE * len(counted)
    return frozenset({("connection_saturation", clients[0][0])} if is_theirs else ())


def _fullest(activity: Activity) -> Limit | None:
    def matters(limit: Limit) -> bool:
        # Dosa's own account may well be at the limit that it was given.
        return limit.scope == "server" or (
            limit.allowed >= _LEAST_LIMIT
            and any(each.role != "dosa" for each in activity.counted_against(limit))
        )

    return max(
        filter(matters, activity.limits),
        key=lambda each: activity.used_of(each) / max(each.allowed, 1),
        default=None,
    )


def _by_client(sessions: Sequence[Session]) -> list[tuple[str, list[Session]]]:
    clients: dict[str, list[Session]] = {}
    for session in sessions:
        if session.role != "dosa":
            clients.setdefault(session.client_name, []).append(session)
    return sorted(clients.items(), key=lambda each: -len(each[1]))


def connection_causes(activity: Activity, limits: Thresholds) -> Iterator[Cause]:
    limit = _fullest(activity)
    if not limit or (used := activity.used_of(limit)) * 100 < limits.connections_percent * limit.allowed:
        return
    clients = _by_client(activity.counted_against(limit))
    client, held = clients[0] if clients else ("unknown", [])
    figures = {"used": used, "allowed": limit.allowed, "scope": _SCOPES[limit.scope].fill(name=limit.name)}
    if not any(each.state for each in held):
        next_step, risk = _LOOK_AS_ADMINISTRATOR, ONLY_READS
    elif sum(each.state == "active" for each in held) * 2 > len(held):
        next_step, risk = _SEE_ACTIVE, ONLY_READS
    else:
        next_step, risk = _SHRINK_POOL, _RESTART_RISK
    yield Cause(
        kind="connection_saturation",
        severity="critical",
        culprit=client,
        summary=(_SATURATED if held else _BY_UNSEEN).fill(client=client, held=len(held), **figures),
        evidence=[_holds(name, sessions) for name, sessions in clients[:3]],
        next_step=next_step.fill(client=client),
        risk=risk,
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
        hosts=first_few([host for host, _ in hosts.most_common()]),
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
