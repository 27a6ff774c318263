"""The sessions that a change would queue behind, were it run now."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.ddl.changes import Change, Hold
from dosa_bot.servers.perf.ddl.postgresql_locks import conflicts
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.perf.reports.files import read_folder
from dosa_bot.servers.perf.reports.probing import probe
from dosa_bot.servers.perf.tuning.catalogue import Record, records_of

QUERIES = read_folder(Path(__file__).parent / "sql")
# A statement that is over sooner is ordinary traffic.
_OLD_SNAPSHOT_SECONDS = 1


@dataclass(slots=True)
class Queue:
    """With failures, the holders are only those that could be seen."""

    is_postgres: bool
    holders: list[Record] = field(default_factory=list)
    failures: list[DatabaseFailure] = field(default_factory=list)

    def ahead_of(self, change: Change) -> list[Record]:
        holds = [hold for hold in change.holds if hold.target.key]
        ahead: dict[str, Record] = {}
        for holder in self.holders:
            if any(self._stands_in_way(holder, hold, change) for hold in holds):
                ahead.setdefault(holder["session"], holder)
        return list(ahead.values())

    def _stands_in_way(self, holder: Record, hold: Hold, change: Change) -> bool:
        if holder["mode"] == "Snapshot":
            return change.awaits_snapshots and float(holder["seconds"] or 0) >= _OLD_SNAPSHOT_SECONDS
        if not self.is_postgres:  # Every DDL needs the table to itself, if only for a moment.
            return holder["key"] in (hold.target.key, "")
        return holder["key"] == hold.target.key and conflicts(hold.waits_like or hold.lock, holder["mode"])


async def fetch_queue(database: Database, changes: Sequence[Change]) -> Queue:
    queue = Queue(database.engine == "postgresql")
    if keys := {hold.target.key for change in changes for hold in change.holds if hold.target.key}:
        variant = QUERIES["holders"].variant_for(await database.release())
        assert variant
        try:
            [probed] = await probe(database, [variant], {"keys": "\n".join(keys)})
        except DatabaseFailure as failure:
            queue.failures = [failure]
        else:
            queue.holders, queue.failures = (
                records_of(probed.rows) if probed.rows else [],
                probed.failures[:1],
            )
    return queue
