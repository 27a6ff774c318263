"""The `diagnose` tool: takes a snapshot in stages, and says what is urgent before the slow stages run."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database, Fleet
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.activity_reader import ActivityReader
from dosa_bot.servers.perf.diagnosis.catalogue_reader import find_unread_indexes, read_catalogue
from dosa_bot.servers.perf.diagnosis.causes import Cause, rank
from dosa_bot.servers.perf.diagnosis.probes import Blindness, Prober
from dosa_bot.servers.perf.diagnosis.rules import locks
from dosa_bot.servers.perf.diagnosis.rules.cleanup import cleanup_causes
from dosa_bot.servers.perf.diagnosis.rules.replication import replication_causes
from dosa_bot.servers.perf.diagnosis.rules.scans import scan_causes
from dosa_bot.servers.perf.diagnosis.rules.schema import schema_causes
from dosa_bot.servers.perf.diagnosis.rules.server import server_causes
from dosa_bot.servers.perf.diagnosis.rules.sessions import refused_as_full, session_causes
from dosa_bot.servers.perf.diagnosis.rules.workload import workload_causes
from dosa_bot.servers.perf.diagnosis.sharing import Shared
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.diagnosis.verdict import unreached, verdict
from dosa_bot.servers.perf.diagnosis.workload_reader import WorkloadReader
from dosa_bot.servers.perf.failures import ConnectionsFull, DatabaseFailure
from dosa_bot.servers.toolset import Call, Reply

_RULES = (workload_causes, scan_causes, cleanup_causes, schema_causes, replication_causes, server_causes)
_QUEUE_SAMPLES = 3


def activity_causes(activity: Activity, later: Activity | None, limits: Thresholds) -> list[Cause]:
    found = list(locks.lock_causes(activity, later, limits))
    blamed = frozenset(symptom for cause in found for symptom in cause.explains)
    return [*found, *session_causes(activity, blamed, limits)]


def other_causes(snapshot: Snapshot) -> Iterator[Cause]:
    for rule in _RULES:
        yield from rule(snapshot)


class Diagnostician:
    def __init__(self, fleet: Fleet) -> None:
        self._fleet = fleet
        self._limits = fleet.inventory.perf.thresholds
        self._activity_readers: dict[str, ActivityReader] = defaultdict(ActivityReader)
        self._workload_readers: dict[tuple[str, str | None], WorkloadReader] = defaultdict(WorkloadReader)
        self._activities: Shared[Activity] = Shared()
        self._snapshots: Shared[tuple[Snapshot, list[Blindness]]] = Shared()

    async def activity(self, prober: Prober) -> Activity:
        database = prober.database
        reader = self._activity_readers[database.server.name]
        return await self._activities.get((database.server.name, database.name), lambda: reader.read(prober))

    async def diagnose(self, call: Call, database: Database) -> Reply:
        server, prober = database.server.name, Prober.starting_now(database)
        try:
            activity = await self.activity(prober)
        except DatabaseFailure as error:
            failure, found = error, [refused_as_full(error)] if isinstance(error, ConnectionsFull) else []
            return reply_with(call, lambda language: unreached(server, found, failure, language))

        first = activity_causes(activity, await self._watch_queues(prober, activity), self._limits)
        # Nothing that the later stages find outranks a queue, or changes what is said of it.
        for cause in rank(first):
            if cause.severity == "critical" and cause.kind != "connection_saturation":
                await call.send_ahead(cause.finding(server, call.language))

        snapshot, blind = await self._snapshots.get(
            (server, database.name), lambda: self._complete(prober, activity)
        )
        snapshot = replace(snapshot, activity=activity)
        causes = rank([*first, *other_causes(snapshot)])
        blind = [*activity.blind.values(), *blind]
        return reply_with(call, lambda language: verdict(snapshot, causes, blind, language))

    async def _watch_queues(self, prober: Prober, activity: Activity) -> Activity | None:
        """A later sample in which a doubtful queue has a new head, if there comes one."""
        doubtful = [
            each for each in locks.pileups(activity) if locks.may_be_moving(each, activity, self._limits)
        ]
        for _ in range(_QUEUE_SAMPLES if doubtful else 0):
            await asyncio.sleep(self._limits.sample_seconds / 2)
            try:
                later = await self.activity(prober)
            except DatabaseFailure:
                return None
            if any(locks.moved_on(pileup, later, self._limits) for pileup in doubtful):
                return later
        return None

    async def _complete(self, prober: Prober, activity: Activity) -> tuple[Snapshot, list[Blindness]]:
        database, limits = prober.database, self._limits
        reader = self._workload_readers[database.server.name, database.name]
        (workload, counted), (catalogue, listed) = await asyncio.gather(
            reader.read(prober, activity, limits), read_catalogue(prober, activity, limits)
        )
        catalogue = replace(catalogue, settings=counted.pairs("settings"))
        snapshot = Snapshot(database.server, limits, activity, workload, catalogue)
        readers = [self._fleet.database(name, database.name) for name in database.server.readers]
        if snapshot.usage_seconds >= limits.unused_index_seconds:
            unread, usage = await find_unread_indexes(prober, readers, catalogue, limits)
            snapshot = replace(snapshot, catalogue=replace(catalogue, unread_indexes=unread))
            listed |= usage
        return snapshot, list((counted | listed).blind.values())
