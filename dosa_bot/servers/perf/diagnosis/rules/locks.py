"""lock_chain, ddl_lock_queue and hot_row."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.causes import NEEDS_DEPLOY, ONLY_READS, Cause
from dosa_bot.servers.perf.diagnosis.rules.sessions import ending_risk, explained_by, who
from dosa_bot.servers.perf.diagnosis.sessions import Session, shorten, table_in
from dosa_bot.servers.perf.diagnosis.waits import Queued, Wait, queues_by_root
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
    ko="{root}: {lock}을 잡고 있어 {count:,}개 세션이 최대 {wait}째 대기 중입니다.",
    en="{root} holds {lock}, with {count:,} waiting behind it for up to {wait}.",
)
_DDL_QUEUE = Words(
    ko="{root}: {table}의 DDL(세션 {ddl})을 {wait}째 막고 있고, 그 뒤에 {count:,}개 세션이 대기 중입니다.",
    en="{root} has held up DDL on {table} (session {ddl}) for {wait}, with {count:,} queued behind the DDL.",
)
_THE_DDL = Words(ko="대기 중인 DDL: {client}: {sql}", en="The DDL, from {client}: {sql}")
_WAITERS = Words(
    ko="대기 {count:,}개 ({ids}), {client}: {sql}", en="{count:,} waiting ({ids}) from {client}: {sql}"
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
_CANCEL_DDL = Words(
    ko="DDL을 취소하면({cancel}) 뒤의 대기가 바로 풀립니다. DDL을 끝내야 한다면 막고 있는 쪽을 종료하세요.",
    en="Cancelling the DDL frees the queue at once ({cancel}). To let the DDL through, end the blocker.",
)
_UNSEEN_HOLDER = Words(
    ko="{count:,}개 세션이 {lock}을 최대 {wait}째 기다리는데, 락을 잡은 세션이 보이지 않습니다.",
    en="{count:,} sessions have waited up to {wait} for {lock} whose holder Dosa cannot see.",
)
_LOOK_AT_OLDEST = Words(
    ko="`transactions` 리포트에서 가장 오래된 트랜잭션부터 확인하세요.",
    en="Start from the oldest in the `transactions` report.",
)
_HOT_ROW = Words(
    ko="{table}의 같은 행에 {count:,}개 세션이 몰려 차례로 처리되고 있습니다.",
    en="{count:,} sessions are taking turns on the same rows of {table}.",
)
_HOLDER_CHANGED = Words(
    ko="락 보유자가 샘플 사이에 바뀌었습니다({first} → {then}). 최대 대기 {wait}.",
    en="The holder changed between samples ({first}, then {then}). The longest wait is {wait}.",
)
_SPREAD_IT = Words(
    ko="세션을 종료해도 소용없습니다. 그 행의 갱신을 트랜잭션 끝으로 옮기거나, 모아서 하거나, 여러 행으로 나누세요.",
    en="Ending a session does nothing. Update that row last in the transaction, batch the updates, or split the row.",
)


@dataclass(frozen=True, slots=True)
class Pileup:
    root: Session
    queue: Sequence[Queued]
    co_holders: Sequence[str]
    table: str | None

    @property
    def longest_seconds(self) -> float:
        return max(each.wait.seconds for each in self.queue)

    @property
    def on_rows(self) -> int:
        return sum(each.wait.kind == "row" for each in self.queue)


def pileups(activity: Activity) -> list[Pileup]:
    """Largest first. Of several roots with the same queue behind them, the oldest is blamed."""
    queues = queues_by_root(activity.waits)

    def weight(root: str) -> tuple[int, float]:
        session = activity.session(root)
        return len(queues[root]), session.transaction_seconds or session.state_seconds

    found: list[Pileup] = []
    co_holders: dict[str, list[str]] = {}
    blamed: dict[str, str] = {}
    for root in sorted(queues, key=weight, reverse=True):
        queue = queues[root]
        if all(each.wait.session in blamed for each in queue):
            co_holders[blamed[queue[0].wait.session]].append(root)
            continue
        blamed = {each.wait.session: root for each in queue} | blamed
        co_holders[root] = []
        found.append(Pileup(activity.session(root), queue, co_holders[root], _table(activity, queue[0].wait)))
    return found


def _table(activity: Activity, wait: Wait) -> str | None:
    on_a_table = wait.kind in ("row", "table", "transaction")
    return wait.table or (table_in(activity.session(wait.session).statement) if on_a_table else None)


def may_be_moving(pileup: Pileup, activity: Activity, limits: Thresholds) -> bool:
    """Whether only a second sample can tell a stuck queue from one that moves."""
    root, enough = pileup.root, limits.lock_wait_seconds
    if pileup.on_rows < limits.hot_row_waiters or root.role == "prepared":
        return False
    if root.state == "idle" and root.state_seconds >= enough:
        return False
    if activity.release.flavor == "postgresql":
        # A wait on the root's own transaction starts again with each new holder.
        return pileup.queue[0].wait.seconds < enough
    return (root.transaction_seconds or 0) - pileup.longest_seconds < enough


def moved_on(pileup: Pileup, later: Activity, limits: Thresholds) -> Pileup | None:
    """The same table's queue in a later sample, if somebody else now heads it."""
    root = later.sessions.get(pileup.root.id)
    for other in pileups(later):
        if other.table == pileup.table and other.on_rows >= limits.hot_row_waiters / 2:
            is_same = root and other.root.id == root.id
            # In a pool the same session may be back, in a new transaction.
            is_younger = root and (root.transaction_seconds or 0) < (pileup.root.transaction_seconds or 0)
            return other if not is_same or is_younger else None
    return None


def lock_causes(activity: Activity, later: Activity | None, limits: Thresholds) -> Iterator[Cause]:
    stuck = []
    hot_tables = set()
    for pileup in pileups(activity):
        if later and may_be_moving(pileup, activity, limits) and (moved := moved_on(pileup, later, limits)):
            if pileup.table not in hot_tables:
                hot_tables.add(pileup.table)
                yield _hot_row(activity, pileup, moved)
        elif pileup.longest_seconds >= limits.lock_wait_seconds:
            stuck.append(pileup)
    rest = [_MORE_ROOTS.fill(ids=_ids([each.root.id for each in stuck[_MOST_ROOTS:]]))] * (
        len(stuck) > _MOST_ROOTS
    )
    for place, pileup in enumerate(stuck[:_MOST_ROOTS], start=1):
        yield _stuck(activity, pileup, rest if place == _MOST_ROOTS else [])

    unseen = [
        each
        for each in activity.waits.values()
        if not each.blockers and each.seconds >= limits.lock_wait_seconds
    ]
    if unseen and not stuck and not hot_tables:
        longest = max(unseen, key=lambda each: each.seconds)
        lock = _lock(longest, _table(activity, longest))
        yield Cause(
            kind="lock_chain",
            severity="critical",
            culprit="unknown",
            summary=_UNSEEN_HOLDER.fill(count=len(unseen), lock=lock, wait=duration(longest.seconds)),
            evidence=_waiters(activity, unseen),
            next_step=_LOOK_AT_OLDEST,
            risk=ONLY_READS,
        )


def _stuck(activity: Activity, pileup: Pileup, more: list[Words]) -> Cause:
    root, first = pileup.root, pileup.queue[0].wait
    ddl = next((each.wait for each in pileup.queue if each.depth == 1 and _is_ddl(activity, each.wait)), None)
    waits = [each.wait for each in pileup.queue if each.wait is not ddl]
    evidence = [who(root), *root.statement_lines]
    if ddl:
        session = activity.session(ddl.session)
        table = _table(activity, ddl) or "?"
        summary = _DDL_QUEUE.fill(
            root=root.label, table=table, ddl=session.id, wait=duration(ddl.seconds), count=len(waits)
        )
        evidence.append(_THE_DDL.fill(client=session.client_name, sql=shorten(session.statement, 120) or "?"))
        next_step = _CANCEL_DDL.fill(cancel=activity.commands.cancel(session))
    else:
        lock = _lock(first, pileup.table)
        summary = _CHAIN.fill(
            root=root.label, lock=lock, count=len(waits), wait=duration(pileup.longest_seconds)
        )
        next_step = _END_IT
    evidence += _waiters(activity, waits)
    evidence += [_CO_HOLDERS.fill(ids=_ids(pileup.co_holders))] if pileup.co_holders else []
    evidence += [_INFERRED] if first.is_inferred else []
    return Cause(
        kind="ddl_lock_queue" if ddl else "lock_chain",
        severity="critical" if waits else "warning",
        culprit=root.id,
        summary=summary,
        evidence=evidence + more,
        next_step=next_step,
        command=activity.commands.end(root),
        risk=ending_risk(root),
        explains=explained_by(
            activity, [root.id, *pileup.co_holders], [each.wait.session for each in pileup.queue]
        ),
    )


def _is_ddl(activity: Activity, wait: Wait) -> bool:
    session = activity.session(wait.session)
    is_hidden = session.state is None
    return wait.kind != "row" and (
        session.is_ddl or (is_hidden and wait.kind == "table" and wait.mode in _DDL_MODES)
    )


def _hot_row(activity: Activity, pileup: Pileup, moved: Pileup) -> Cause:
    table = pileup.table or "?"
    waits = [each.wait for each in pileup.queue]
    changed = _HOLDER_CHANGED.fill(
        first=pileup.root.id, then=moved.root.id, wait=duration(pileup.longest_seconds)
    )
    return Cause(
        kind="hot_row",
        severity="critical",
        culprit=table,
        summary=_HOT_ROW.fill(table=table, count=len(waits) + 1),
        evidence=[changed, *_waiters(activity, waits)],
        next_step=_SPREAD_IT,
        risk=NEEDS_DEPLOY,
        explains=explained_by(activity, [], [each.session for each in waits]),
    )


def _lock(wait: Wait, table: str | None) -> Words:
    return _LOCK_ON.fill(lock=_LOCKS[wait.kind], table=table) if table else _LOCKS[wait.kind]


def _waiters(activity: Activity, waits: Sequence[Wait]) -> list[Words]:
    """The commonest statements, so that three thousand waiters take three lines."""
    sessions = [activity.session(wait.session) for wait in waits]
    groups = Counter((each.client_name, shorten(each.statement, 120)) for each in sessions).most_common(2)
    lines = []
    for (client, sql), count in groups:
        ids = [
            each.id for each in sessions if (each.client_name, shorten(each.statement, 120)) == (client, sql)
        ]
        lines.append(_WAITERS.fill(count=count, ids=_ids(ids), client=client, sql=sql or "?"))
    left = len(sessions) - sum(count for _, count in groups)
    return lines + [_MORE_WAITERS.fill(count=left)] * (left > 0)


def _ids(ids: Sequence[str]) -> str:
    return ", ".join(ids[:5]) + (", …" if len(ids) > 5 else "")
