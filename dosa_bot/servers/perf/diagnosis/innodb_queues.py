"""Who blocks whom on InnoDB's rows, from a few waiters of each queue.

The server lists a queue of a thousand as half a million pairs, and stops all locking while it does.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dosa_bot.servers.perf.diagnosis.waits import MOST_BLOCKERS, Wait

# More than one, since an insert and an update that want the same row may wait for different holders.
_ASKED_IN_A_QUEUE = 8


@dataclass(frozen=True, slots=True)
class Locker:
    """A session's part in row locking."""

    id: str
    locking_transaction: int | None = None
    wanted_lock: str = ""
    row_wait_seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Blocking:
    waiter: int
    blocker: int


def queues_of(lockers: Sequence[Locker], flavor: str) -> list[list[Locker]]:
    """The waiters for each row, longest first."""
    # A lock's id has the tablespace, page and slot of its row. On MySQL the lock's own address follows.
    row = slice(-3, None) if flavor == "mariadb" else slice(-4, -1)
    queues = defaultdict(list)
    for each in sorted(
        lockers, key=lambda each: (-(each.row_wait_seconds or 0), each.locking_transaction or 0)
    ):
        if each.row_wait_seconds is not None:
            queues[tuple(each.wanted_lock.split(":")[row])].append(each)
    return list(queues.values())


def to_ask_about(queues: Sequence[Sequence[Locker]]) -> list[str]:
    return sorted(
        {str(each.locking_transaction or 0) for queue in queues for each in queue[:_ASKED_IN_A_QUEUE]}
    )


def row_waits(
    lockers: Sequence[Locker], queues: Sequence[Sequence[Locker]], blockings: Sequence[Blocking]
) -> Iterator[Wait]:
    # On MariaDB, transactions that have written nothing all have the id 0.
    sessions: dict[int | None, list[str]] = defaultdict(list)
    for locker in lockers:
        sessions[locker.locking_transaction].append(locker.id)
    ahead: dict[int | None, dict[str, None]] = defaultdict(dict)
    for blocking in blockings:
        ahead[blocking.waiter] |= dict.fromkeys(sessions[blocking.blocker])

    for queue in queues:
        fellows = {each.id for each in queue}
        asked = {each.id: ahead[each.locking_transaction] for each in queue[:_ASKED_IN_A_QUEUE]}
        holders = [*{other: None for others in asked.values() for other in others if other not in fellows}]
        for waiter in queue:
            listed = [other for other in asked.get(waiter.id, holders) if other != waiter.id]
            # A reader may conflict with no holder, and only with a writer that waits ahead of it.
            blockers = [other for other in listed if other not in fellows] or listed[:1] or holders
            yield Wait(waiter.id, tuple(blockers[:MOST_BLOCKERS]), "row", waiter.row_wait_seconds or 0)
