"""The `diagnose` tool: takes a snapshot in stages, and says what is urgent before the slow stages run."""

import asyncio
from collections import defaultdict
from dataclasses import replace

from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database, Fleet
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.activity_reader import ActivityReader
from dosa_bot.servers.perf.diagnosis.catalogue_reader import find_unread_indexes, read_catalogue
from dosa_bot.servers.perf.diagnosis.judgement import activity_causes, all_causes, urgent_causes
from dosa_bot.servers.perf.diagnosis.probes import Blindness, Prober
from dosa_bot.servers.perf.diagnosis.replication_reader import read_replication
from dosa_bot.servers.perf.diagnosis.rules.locks import may_be_moving, moved_on, pileups
from dosa_bot.servers.perf.diagnosis.rules.sessions import refused_as_full
from dosa_bot.servers.perf.diagnosis.sharing import Shared
from dosa_bot.servers.perf.diagnosis.snapshot import Snapshot
from dosa_bot.servers.perf.diagnosis.verdict import unreached, verdict
from dosa_bot.servers.perf.diagnosis.workload_reader import WorkloadReader
from dosa_bot.servers.perf.failures import ConnectionsFull, DatabaseFailure
from dosa_bot.servers.toolset import Call, Reply

__all__ = ["Diagnostician", "activity_causes"]

_QUEUE_SAMPLES = 3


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

        later = await self._watch_queues(prober, activity)
        for cause in urgent_causes(activity, later, self._limits):
            await call.send_ahead(cause.finding(server, call.language))

        snapshot, blind = await self._snapshots.get(
            (server, database.name), lambda: self._complete(prober, activity)
        )
        snapshot = replace(snapshot, activity=activity)
        causes = all_causes(snapshot, later)
        blind = [*activity.blind.values(), *blind]
        return reply_with(call, lambda language: verdict(snapshot, causes, blind, language))

    async def _watch_queues(self, prober: Prober, activity: Activity) -> Activity | None:
        """A later sample in which a doubtful queue has a new head, if there comes one."""
        doubtful = [each for each in pileups(activity) if may_be_moving(each, activity, self._limits)]
        for _ in range(_QUEUE_SAMPLES if doubtful else 0):
            await asyncio.sleep(self._limits.sample_seconds / 2)
            try:
                later = await self.activity(prober)
            except DatabaseFailure:
                return None
            if any(moved_on(pileup, later, self._limits) for pileup in doubtful):
                return later
        return None

    async def _complete(self, prober: Prober, activity: Activity) -> tuple[Snapshot, list[Blindness]]:
        database, limits = prober.database, self._limits
        reader = self._workload_readers[database.server.name, database.name]
        readers = [self._fleet.database(name, database.name) for name in database.server.readers]
        (workload, counted), (replication, followed), (catalogue, listed) = await asyncio.gather(
            reader.read(prober, activity, limits),
            read_replication(prober, readers, limits),
            read_catalogue(prober, activity, limits),
        )
        catalogue = replace(catalogue, settings=counted.pairs("settings"))
        snapshot = Snapshot(database.server, limits, activity, workload, catalogue, replication)
        if snapshot.usage_seconds >= limits.unused_index_seconds:
            unread, usage = await find_unread_indexes(prober, readers, catalogue, limits)
            snapshot = replace(snapshot, catalogue=replace(catalogue, unread_indexes=unread))
            listed |= usage
        return snapshot, list((counted | followed | listed).blind.values())
