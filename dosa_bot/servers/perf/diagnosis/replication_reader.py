"""Reads replication, and looks again where one reading could mislead."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.connections import Database, Rows
from dosa_bot.servers.perf.diagnosis.probes import Prober, Sample
from dosa_bot.servers.perf.diagnosis.replication import Applier, Replica, Replication, Slot
from dosa_bot.servers.perf.diagnosis.rules.replication import is_behind

_READERS_SECONDS = 1


async def read_replication(
    prober: Prober, readers: Sequence[Database], limits: Thresholds
) -> tuple[Replication, Sample]:
    sample = await prober.sample(["applier", "replicas", "slots"])
    replicas, appliers = sample.records("replicas", Replica), _appliers(prober, sample)
    # After a quiet spell, the first change in flight looks as old as the last commit.
    if appliers and appliers[0].behind_bytes and is_behind(appliers[0], limits):
        received = appliers[0].replayed_bytes + appliers[0].behind_bytes
        await asyncio.sleep(limits.sample_seconds / 2)
        later = _appliers(prober, await prober.sample(["applier"]))
        if later and later[0].replayed_bytes >= received:
            appliers = [replace(later[0], behind_bytes=0)]
    delays = []
    # Only a replica knows that it trails on purpose. One that does not answer is taken not to.
    if any(is_behind(each, limits) for each in replicas):
        deadline = min(prober.deadline, asyncio.get_running_loop().time() + _READERS_SECONDS)
        asked = await asyncio.gather(*(Prober(each, deadline).sample(["applier"]) for each in readers))
        delays = [
            each.delay_seconds for own in asked for each in _appliers(prober, own) or () if each.delay_seconds
        ]
    return Replication(replicas, appliers, sample.records("slots", Slot), delays), sample


def _appliers(prober: Prober, sample: Sample) -> list[Applier] | None:
    if "applier" not in sample.rows:
        return None
    if prober.database.engine == "mysql":
        return _channels(sample.rows["applier"])
    return sample.records("applier", Applier)


def _channels(status: Rows) -> list[Applier]:
    found = []
    for record in status.records():
        # MariaDB keeps the older names.
        field = {
            key.lower().replace("slave", "replica").replace("master", "source"): value or ""
            for key, value in record.items()
        }
        found.append(
            Applier(
                name=field.get("channel_name") or field.get("connection_name", ""),
                is_receiving=field["replica_io_running"] == "Yes",
                is_applying=field["replica_sql_running"] == "Yes",
                behind_seconds=float(field["seconds_behind_source"] or 0),
                delay_seconds=float(field["sql_delay"] or 0),
                is_waiting_out_delay=bool(field["sql_remaining_delay"]),
                error=field["last_sql_error"] or field["last_io_error"],
            )
        )
    return found
