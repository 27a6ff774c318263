"""The queue behind each root blocker, and whether it is stuck or moves."""

from collections.abc import Sequence
from dataclasses import dataclass

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.sessions import Session, table_in
from dosa_bot.servers.perf.diagnosis.waits import Queued, Wait, queues_by_root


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
        for each in queue:
            blamed.setdefault(each.wait.session, root)
        co_holders[root] = []
        found.append(
            Pileup(activity.session(root), queue, co_holders[root], table_of(activity, queue[0].wait))
        )
    return found


def table_of(activity: Activity, wait: Wait) -> str | None:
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
    queues = [
        each
        for each in pileups(later)
        if each.table == pileup.table and each.on_rows >= limits.hot_row_waiters / 2
    ]
    for same in (each for each in queues if each.root.id == pileup.root.id):
        # In a pool the same session may be back, in a new transaction.
        return same if (same.root.transaction_seconds or 0) < (pileup.root.transaction_seconds or 0) else None
    return next(iter(queues), None)
