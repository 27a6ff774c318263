"""lock_chain, ddl_lock_queue and hot_row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.causes import NEEDS_DEPLOY, ONLY_READS, Cause, first_few
from dosa_bot.servers.perf.diagnosis.rules.commits import is_stalled
from dosa_bot.servers.perf.diagnosis.rules.locks import Pileup, may_be_moving, moved_on, pileups, table_of
from dosa_bot.servers.perf.diagnosis.rules.transactions import ending_risk, explained_by, who
from dosa_bot.servers.perf.diagnosis.sessions import Session, shorten
from dosa_bot.servers.perf.diagnosis.waits import Wait
from dosa_bot.units import duration

_MOST_ROOTS = 3
_DDL_MODES = ("AccessExclusiveLock", "EXCLUSIVE")
_LOCKS = {
    "row": Words(ko="행 락", en="a row lock"),
    "table": Words(ko="테이블 락", en="a table lock"),
    "transaction": Words(ko="트랜잭션 락", en="a transaction lock"),
    "advisory": Words(ko="advisory 락", en="an advisory lock"),
    "global": Words(ko="글로벌 락", en="a global lock"),
    "object": Words(ko="객체 락", en="an object lock"),
}
_LOCK_ON = Words(ko="{table}의 {lock}", en="{lock} on {table}")
_CHAIN = Words(
    ko="{root} 때문에 세션 {count:,}개가 {lock}을 최대 {wait}째 기다리고 있습니다.",
    en="{root} holds {lock}, with {count:,} waiting behind it for up to {wait}.",
)
_DDL_QUEUE = Words(
    ko="{root} 때문에 {table}의 DDL(세션 {ddl})이 {wait}째 대기 중이고, 세션 {count:,}개가 더 밀려 있습니다.",
    en="{root} has held up DDL on {table} (session {ddl}) for {wait}, with {count:,} more queued.",
)
_DDL_ALONE = Words(
    ko="{root} 때문에 {table}의 DDL(세션 {ddl})이 {wait}째 대기 중입니다. 아직 그 뒤에 밀린 세션은 없습니다.",
    en="{root} has held up DDL on {table} (session {ddl}) for {wait}. Nothing is queued behind it yet.",
)
_THE_DDL = Words(ko="대기 중인 DDL({client}): {sql}", en="The DDL, from {client}: {sql}")
_WAITERS = Words(
    ko="{client}의 세션 {count:,}개({ids}) 대기: {sql}", en="{count:,} waiting ({ids}) from {client}: {sql}"
)
_MORE_WAITERS = Words(ko="그 밖의 대기 세션 {count:,}개", en="{count:,} more waiting, with other statements")
_CO_HOLDERS = Words(ko="같은 락을 함께 잡은 세션: {ids}", en="Also holding it: {ids}")
_MORE_ROOTS = Words(ko="그 밖에 다른 세션을 막는 세션: {ids}", en="Blocking smaller queues: {ids}")
_INFERRED = Words(
    ko="락 보유자가 보이지 않아, 대기보다 먼저 시작된 가장 오래된 세션으로 추정했습니다.",
    en="The holder is not visible. This is the oldest session that began before the wait.",
)
_END_IT = Words(
    ko="담당자에게 커밋이나 롤백을 요청하고, 안 되면 종료하세요.",
    en="Have its owner commit or roll back, or end it.",
)
_LET_FINISH = Words(
    ko="아직 실행 중입니다. 끝날 때까지 기다릴 수 없으면 종료하세요.",
    en="It is still running. If the queue cannot wait for it to finish, end it.",
)
_SETTLE_IT = Words(
    ko="트랜잭션 관리자의 결정에 맞춰 커밋하거나 롤백하세요.",
    en="Commit it or roll it back, whichever its transaction manager decided.",
)
_LEAVE_IT = Words(
    ko="서버 내부 작업이니 종료하지 마세요. 레플리카라면 소스에서 끝나지 않은 DDL이나 트랜잭션을 찾으세요.",
    en="It is the server's own work, so do not end it. On a replica, look for unfinished DDL or a long "
    "transaction on the source.",
)
_SPARE_OWN_WORK = Words(
    ko="막고 있는 쪽은 서버 내부 작업입니다. DDL을 취소하고, 그 작업이 끝난 뒤 다시 실행하세요.",
    en="The blocker is the server's own work. Cancel the DDL, and run it again once that is over.",
)
_DDL_FAILS = Words(ko="그 DDL은 실패하므로 다시 실행해야 합니다.", en="The DDL fails, and must be run again.")
_ITSELF_WAITS = Words(
    ko="이 세션도 {lock}을 기다리는데, 그 락을 잡은 세션은 보이지 않습니다.",
    en="It is itself waiting for {lock}, whose holder Dosa cannot see.",
)
_CANCEL_DDL = Words(
    ko="DDL을 살리려면 막고 있는 쪽을 종료하세요. DDL을 취소해도 뒤의 대기는 바로 풀립니다: {cancel}",
    en="To let the DDL through, end the blocker. Cancelling the DDL also frees the queue at once: {cancel}",
)
_UNSEEN_HOLDER = Words(
    ko="세션 {count:,}개가 {lock}을 최대 {wait}째 기다리는데, 락을 잡은 세션이 보이지 않습니다.",
    en="Dosa cannot see who holds {lock}, with {count:,} waiting for it for up to {wait}.",
)
_LOOK_AT_OLDEST = Words(
    ko="`transactions` 리포트에서 가장 오래된 트랜잭션부터 확인하세요.",
    en="Start from the oldest in the `transactions` report.",
)
_HOT_ROW = Words(
    ko="{table}의 같은 행에 세션 {count:,}개가 몰려 차례로 처리되고 있습니다.",
    en="{count:,} sessions are taking turns on the same rows of {table}.",
)
_HOLDER_CHANGED = Words(
    ko="락 보유자가 샘플 사이에 바뀌었습니다({first} → {then}). 가장 긴 대기는 {wait}입니다.",
    en="The holder changed between samples ({first}, then {then}). The longest wait is {wait}.",
)
_SPREAD_IT = Words(
    ko="세션을 종료해도 소용없습니다. 그 행의 갱신을 트랜잭션 끝으로 옮기거나, 모아서 하거나, 여러 행으로 나누세요.",
    en="Ending a session does nothing. Update that row last in the transaction, batch the updates, or split the row.",
)


def lock_causes(activity: Activity, later: Activity | None, limits: Thresholds) -> Iterator[Cause]:
    stuck = []
    hot_tables = set()
    for pileup in pileups(activity):
        if later and may_be_moving(pileup, activity, limits) and (moved := moved_on(pileup, later, limits)):
            if pileup.table not in hot_tables:
                hot_tables.add(pileup.table)
                yield _hot_row(activity, pileup, moved, limits)
        # A commit that waits for a replica is no culprit: `stalled_commits` accounts for its queue.
        elif pileup.longest_seconds >= limits.lock_wait_seconds and not is_stalled(pileup.root, limits):
            stuck.append(pileup)
    rest = [each.root.id for each in stuck[_MOST_ROOTS:]]
    for place, pileup in enumerate(stuck[:_MOST_ROOTS], start=1):
        cause = _stuck(activity, pileup)
        is_last = rest and place == _MOST_ROOTS
        yield (
            replace(cause, evidence=[*cause.evidence, _MORE_ROOTS.fill(ids=first_few(rest))])
            if is_last
            else cause
        )

    roots = {each.root.id for each in stuck}
    unseen = [
        each
        for each in activity.waits.values()
        if not each.blockers and each.session not in roots and each.seconds >= limits.lock_wait_seconds
    ]
    # In a queue that moves, a holder is often gone between one view and the next.
    if unseen and not hot_tables:
        longest = max(unseen, key=lambda each: each.seconds)
        lock = _lock(longest, table_of(activity, longest))
        yield Cause(
            kind="lock_chain",
            severity="critical",
            culprit="unknown",
            summary=_UNSEEN_HOLDER.fill(count=len(unseen), lock=lock, wait=duration(longest.seconds)),
            evidence=_waiters(activity, unseen),
            next_step=_LOOK_AT_OLDEST,
            risk=ONLY_READS,
            explains=explained_by(activity, [], [each.session for each in unseen]),
        )


def _stuck(activity: Activity, pileup: Pileup) -> Cause:
    root, first = pileup.root, pileup.queue[0].wait
    ddl = next((each.wait for each in pileup.queue if each.depth == 1 and _is_ddl(activity, each.wait)), None)
    waits = [each.wait for each in pileup.queue if each.wait is not ddl]
    evidence = [who(root), *root.statement_lines]
    next_step, command, risk = _remedy(activity, root)
    if ddl:
        session = activity.session(ddl.session)
        table = table_of(activity, ddl) or "?"
        summary = (_DDL_QUEUE if waits else _DDL_ALONE).fill(
            root=root.label, table=table, ddl=session.id, wait=duration(ddl.seconds), count=len(waits)
        )
        evidence.append(_THE_DDL.fill(client=session.client_name, sql=shorten(session.statement, 120) or "?"))
        # DDL that arrives by replication cannot be cancelled without stopping that.
        if session.is_client and root.is_servers_own:
            next_step, command, risk = _SPARE_OWN_WORK, activity.commands.cancel(session), _DDL_FAILS
        elif session.is_client and waits:
            next_step = _CANCEL_DDL.fill(cancel=activity.commands.cancel(session))
    else:
        lock = _lock(first, pileup.table)
        summary = _CHAIN.fill(
            root=root.label, lock=lock, count=len(waits), wait=duration(pileup.longest_seconds)
        )
    if own := activity.waits.get(root.id):
        evidence.append(_ITSELF_WAITS.fill(lock=_lock(own, table_of(activity, own))))
        next_step, command, risk = _LOOK_AT_OLDEST, None, ONLY_READS
    evidence += _waiters(activity, waits)
    evidence += [_CO_HOLDERS.fill(ids=first_few(pileup.co_holders))] if pileup.co_holders else []
    evidence += [_INFERRED] if first.is_inferred else []
    return Cause(
        kind="ddl_lock_queue" if ddl else "lock_chain",
        severity="critical" if waits else "warning",
        culprit=root.id,
        summary=summary,
        evidence=evidence,
        next_step=next_step,
        command=command,
        risk=risk,
        explains=explained_by(
            activity, [root.id, *pileup.co_holders], [each.wait.session for each in pileup.queue]
        ),
    )


def _remedy(activity: Activity, root: Session) -> tuple[Words, str | None, Words]:
    if root.is_servers_own:
        return _LEAVE_IT, None, ONLY_READS
    step = _SETTLE_IT if root.role == "prepared" else _LET_FINISH if root.state == "active" else _END_IT
    return step, activity.commands.end(root), ending_risk(root)


def _is_ddl(activity: Activity, wait: Wait) -> bool:
    session = activity.session(wait.session)
    # Its text may be hidden, or open with something else: `BEGIN; ALTER TABLE …`, a DO block.
    wants_it_all = wait.kind == "table" and wait.mode in _DDL_MODES
    return wait.kind != "row" and (
        session.is_ddl or (wants_it_all and not session.statement.lower().startswith("lock"))
    )


def _hot_row(activity: Activity, pileup: Pileup, moved: Pileup, limits: Thresholds) -> Cause:
    table = pileup.table or "?"
    waits = [each.wait for each in pileup.queue]
    # PostgreSQL starts a wait anew with each holder, so the statement's age says more.
    slowest = max(max(each.seconds, activity.session(each.session).state_seconds) for each in waits)
    return Cause(
        kind="hot_row",
        severity="critical" if slowest >= limits.lock_wait_seconds else "warning",
        culprit=table,
        summary=_HOT_ROW.fill(table=table, count=len(waits) + 1),
        evidence=[
            _HOLDER_CHANGED.fill(first=pileup.root.id, then=moved.root.id, wait=duration(slowest)),
            *_waiters(activity, waits),
        ],
        next_step=_SPREAD_IT,
        risk=NEEDS_DEPLOY,
        explains=explained_by(activity, [], [each.session for each in waits]),
    )


def _lock(wait: Wait, table: str | None) -> Words:
    return _LOCK_ON.fill(lock=_LOCKS[wait.kind], table=table) if table else _LOCKS[wait.kind]


def _waiters(activity: Activity, waits: Sequence[Wait]) -> list[Words]:
    """The commonest statements, so that three thousand waiters take three lines."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for session in (activity.session(wait.session) for wait in waits):
        groups[session.client_name, shorten(session.statement, 120)].append(session.id)
    commonest = sorted(groups.items(), key=lambda each: -len(each[1]))[:2]
    lines = [
        _WAITERS.fill(count=len(ids), ids=first_few(ids), client=client, sql=sql or "?")
        for (client, sql), ids in commonest
    ]
    left = len(waits) - sum(len(ids) for _, ids in commonest)
    return lines + [_MORE_WAITERS.fill(count=left)] * (left > 0)
