"""Reports on sessions and locks. They are drawn from the same reading that diagnosis judges."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from dosa_bot.inventory import Engine
from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Rows
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.rules.locks import pileups
from dosa_bot.servers.perf.diagnosis.sessions import Session, shorten
from dosa_bot.servers.perf.diagnosis.waits import Queued
from dosa_bot.servers.perf.reports.probing import Probed

_DEEPEST_INDENT = 6

Row = list[object]


@dataclass(frozen=True, slots=True)
class LiveReport:
    name: str
    description: Words
    columns: str
    rows: Callable[[Activity], Iterable[Row]]
    engines: tuple[Engine, ...] = ("postgresql", "mysql")

    def draw(self, activity: Activity) -> Probed:
        rows = [[None if cell is None else str(cell) for cell in row] for row in self.rows(activity)]
        failures = {str(each.failure): each.failure for each in activity.blind.values()}
        return Probed(Rows(self.columns.split(), rows, len(rows)), list(failures.values()))


def _state(session: Session) -> str | None:
    if session.role == "prepared":
        return "prepared"
    is_open = session.state == "idle" and session.transaction_seconds is not None
    return "idle in transaction" if is_open else session.state


def _statement(session: Session) -> str:
    return shorten(session.statement, 300)


def _others(activity: Activity) -> list[Session]:
    return [each for each in activity.sessions.values() if each.role != "dosa"]


def _sessions(activity: Activity) -> Iterator[Row]:
    def interest(session: Session) -> tuple[bool, bool, float]:
        return (
            not session.is_client,
            _state(session) == "idle",
            -(session.transaction_seconds or session.state_seconds),
        )

    for each in sorted(_others(activity), key=interest):
        yield [
            each.id,
            each.client,
            each.database,
            _state(each),
            each.state_seconds,
            each.transaction_seconds,
            _statement(each),
        ]


def _active_queries(activity: Activity) -> Iterator[Row]:
    running = [each for each in _others(activity) if each.state == "active" and each.statement]
    for each in sorted(running, key=lambda each: (not each.is_client, -each.state_seconds)):
        wait = activity.waits.get(each.id)
        blockers = ", ".join(wait.blockers[:3]) if wait else ""
        yield [
            each.id,
            each.client,
            each.database,
            each.state_seconds,
            each.wait or "CPU",
            blockers,
            _statement(each),
        ]


def _transactions(activity: Activity) -> Iterator[Row]:
    blocked = {pileup.root.id: len(pileup.queue) for pileup in pileups(activity)}
    opened = [each for each in _others(activity) if each.transaction_seconds is not None]
    for each in sorted(opened, key=lambda each: -(each.transaction_seconds or 0)):
        wrote = (
            f"yes (rows: {each.rows_written})" if each.rows_written else "yes" if each.has_written else "no"
        )
        yield [
            each.id,
            each.client,
            each.transaction_seconds,
            _state(each),
            wrote,
            blocked.get(each.id, 0),
            _statement(each),
        ]


def _connections(activity: Activity) -> Iterator[Row]:
    def counts(sessions: list[Session]) -> Row:
        states = [_state(each) for each in sessions]
        return [*map(states.count, ("active", "idle in transaction", "idle"))]

    groups: dict[str, list[Session]] = defaultdict(list)
    for limit in activity.limits:
        counted = activity.counted_against(limit)
        if limit.scope == "server":
            for session in counted:
                groups[session.client].append(session)
        if counted or limit.scope == "server":
            name = "(all)" if limit.scope == "server" else f"({limit.scope} {limit.name})"
            yield [name, f"{activity.used_of(limit)} of {limit.allowed}", *counts(counted)]
    for client, sessions in sorted(groups.items(), key=lambda each: -len(each[1])):
        yield [client, len(sessions), *counts(sessions)]


def _locks(activity: Activity) -> Iterator[Row]:
    def row(label: str, session: Session) -> Row:
        wait = activity.waits.get(session.id)
        lock = wait and " ".join(filter(None, (wait.kind, wait.table)))
        waited = wait and wait.seconds
        return [
            label,
            session.client,
            _state(session),
            session.transaction_seconds,
            lock,
            waited,
            _statement(session),
        ]

    found = pileups(activity)
    # Every root comes before the cut, however long the first queue is.
    share = max(150 // max(len(found), 1), 3)
    shown = set()
    for pileup in found:
        yield row(pileup.root.id, pileup.root)
        for holder in pileup.co_holders[:share]:
            yield row(f"{holder} (holds it too)", activity.session(holder))
        behind: dict[str, list[Queued]] = defaultdict(list)
        for queued in pileup.queue[:share]:
            behind[queued.behind].append(queued)
        stack = behind[pileup.root.id][::-1]
        while stack:
            queued = stack.pop()
            indent = "│ " * min(queued.depth - 1, _DEEPEST_INDENT)
            yield row(f"{indent}└ {queued.wait.session}", activity.session(queued.wait.session))
            stack += behind[queued.wait.session][::-1]
        if left := len(pileup.queue[share:]):
            yield [f"└ {left} more", *[None] * 6]
        shown |= {pileup.root.id, *(each.wait.session for each in pileup.queue)}
    for waiter in [each for each in activity.waits if each not in shown]:
        yield row(f"? └ {waiter}", activity.session(waiter))


LIVE_REPORTS = (
    LiveReport(
        "sessions",
        Words(ko="모든 세션. 일하고 있는 것부터.", en="Every session, those at work first."),
        "id client database state since_seconds transaction_seconds statement",
        _sessions,
    ),
    LiveReport(
        "active_queries",
        Words(ko="지금 실행 중인 SQL. 오래된 것부터.", en="Statements running now, oldest first."),
        "id client database running_seconds wait blocked_by statement",
        _active_queries,
    ),
    LiveReport(
        "locks",
        Words(
            ko="누가 누구를 기다리는지, 원인 세션부터 트리로.",
            en="Who waits for whom, as a tree under each root blocker.",
        ),
        "id client state transaction_seconds waits_for waited_seconds statement",
        _locks,
    ),
    LiveReport(
        "transactions",
        Words(ko="열려 있는 트랜잭션. 오래된 것부터.", en="Open and prepared transactions, oldest first."),
        "id client open_seconds state wrote blocks statement",
        _transactions,
    ),
    LiveReport(
        "connections",
        Words(
            ko="한도 대비 사용량과 클라이언트별 커넥션.",
            en="Connections against each limit, and by client and state.",
        ),
        "client connections active idle_in_transaction idle",
        _connections,
    ),
)
