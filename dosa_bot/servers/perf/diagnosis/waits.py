"""Who waits for whom. The work grows with the number of waiters, and not with its square."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

LockKind = Literal["row", "table", "transaction", "advisory", "global", "object"]


def _matrix(rows: dict[str, str], suffix: str = "") -> dict[str, set[str]]:
    """Each mode with the modes that it excludes. Exclusion goes both ways, so one is enough to write."""
    conflicts = defaultdict(set)
    for mode, others in rows.items():
        for other in others.split():
            conflicts[mode + suffix].add(other + suffix)
            conflicts[other + suffix].add(mode + suffix)
    return conflicts


_POSTGRESQL = {
    "AccessExclusive": "AccessShare RowShare RowExclusive ShareUpdateExclusive Share ShareRowExclusive Exclusive "
    "AccessExclusive",
    "Exclusive": "RowShare RowExclusive ShareUpdateExclusive Share ShareRowExclusive Exclusive",
    "ShareRowExclusive": "RowExclusive ShareUpdateExclusive Share ShareRowExclusive",
    "Share": "RowExclusive ShareUpdateExclusive",
    "ShareUpdateExclusive": "ShareUpdateExclusive",
}
_WRITES = "SHARED_WRITE SHARED_WRITE_LOW_PRIO"
_MYSQL = {
    "EXCLUSIVE": f"INTENTION_EXCLUSIVE SHARED SHARED_HIGH_PRIO SHARED_READ {_WRITES} SHARED_UPGRADABLE "
    "SHARED_READ_ONLY SHARED_NO_WRITE SHARED_NO_READ_WRITE EXCLUSIVE",
    "SHARED_NO_READ_WRITE": f"SHARED_READ {_WRITES} SHARED_UPGRADABLE SHARED_READ_ONLY SHARED_NO_WRITE "
    "SHARED_NO_READ_WRITE",
    "SHARED_NO_WRITE": f"{_WRITES} SHARED_UPGRADABLE SHARED_NO_WRITE",
    "SHARED_READ_ONLY": _WRITES,
    "SHARED_UPGRADABLE": "SHARED_UPGRADABLE",
    "SHARED": "INTENTION_EXCLUSIVE",
}
_CONFLICTS = {**_matrix(_POSTGRESQL, "Lock"), **_matrix(_MYSQL)}
# A queue of readers behind thousands of holders needs no more of them to find the oldest.
MOST_BLOCKERS = 20


@dataclass(frozen=True, slots=True)
class Lock:
    session: str
    resource: str
    mode: str
    is_granted: bool
    kind: LockKind
    table: str | None = None
    wait_seconds: float = 0


@dataclass(frozen=True, slots=True)
class Wait:
    session: str
    blockers: tuple[str, ...]  # Empty when the holder cannot be seen
    kind: LockKind
    seconds: float
    table: str | None = None
    mode: str | None = None
    is_inferred: bool = False


def _excludes(mode: str, other: str) -> bool:
    # MariaDB's many BACKUP_ modes are not listed: there, whoever holds another mode is in the way.
    return other in _CONFLICTS[mode] if mode in _CONFLICTS else other != mode


def waits_in(locks: Iterable[Lock], ages: Mapping[str, float]) -> list[Wait]:
    """A waiter is blocked by the holders that it conflicts with, or else by the first such waiter."""
    holders: dict[str, dict[str, list[Lock]]] = defaultdict(lambda: defaultdict(list))
    queues: dict[str, list[Lock]] = defaultdict(list)
    for lock in sorted(locks, key=lambda each: -ages.get(each.session, 0)):
        (holders[lock.resource][lock.mode] if lock.is_granted else queues[lock.resource]).append(lock)

    waits = []
    for resource, queue in queues.items():
        queue.sort(key=lambda each: -each.wait_seconds)
        first_by_mode = {lock.mode: lock for lock in reversed(queue)}
        for waiter in queue:
            held = (each for mode, each in holders[resource].items() if _excludes(waiter.mode, mode))
            blockers = [lock.session for each in held for lock in each[:MOST_BLOCKERS]]
            blockers = [each for each in blockers if each != waiter.session]
            if not blockers:
                ahead = [
                    lock
                    for mode, lock in first_by_mode.items()
                    if lock.session != waiter.session and _excludes(waiter.mode, mode)
                ]
                blockers = [max(ahead, key=lambda each: each.wait_seconds).session] if ahead else []
            unique = tuple(dict.fromkeys(blockers))
            waits.append(
                Wait(waiter.session, unique, waiter.kind, waiter.wait_seconds, waiter.table, waiter.mode)
            )
    return waits


@dataclass(frozen=True, slots=True)
class Queued:
    wait: Wait
    behind: str
    depth: int


def queues_by_root(waits: Mapping[str, Wait]) -> dict[str, list[Queued]]:
    """Each session that makes others wait and waits for nobody, with all behind it, nearest first."""
    blocked: dict[str, list[Wait]] = defaultdict(list)
    for wait in sorted(waits.values(), key=lambda each: -each.seconds):
        for blocker in wait.blockers:
            blocked[blocker].append(wait)
    queues = {}
    # A deadlock has no root; the server breaks it without our help.
    for root in [each for each in blocked if each not in waits or not waits[each].blockers]:
        queue: dict[str, Queued] = {}
        ahead = deque([(root, 0)])
        while ahead:
            blocker, depth = ahead.popleft()
            for wait in blocked.get(blocker, ()):
                if wait.session not in queue:
                    queue[wait.session] = Queued(wait, blocker, depth + 1)
                    ahead.append((wait.session, depth + 1))
        queues[root] = list(queue.values())
    return queues
