"""Reads tables, indexes, keys and replication."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.connections import Database, Rows
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.catalogue import (
    Applier,
    Catalogue,
    Index,
    Key,
    Replica,
    Slot,
    TableSpace,
    TableStats,
    Wraparound,
)
from dosa_bot.servers.perf.diagnosis.probes import FILES, Blindness, Prober, Sample
from dosa_bot.servers.perf.failures import Denied

_FLOORS = ("table_rows", "bloat_bytes", "unused_index_bytes", "wraparound_age")


@dataclass(frozen=True, slots=True)
class _Reads:
    schema: str
    table: str
    name: str
    scans: int


@dataclass(frozen=True, slots=True)
class _ForeignKey:
    schema: str
    table: str
    key: str


async def read_catalogue(prober: Prober, activity: Activity, limits: Thresholds) -> tuple[Catalogue, Sample]:
    floors = {name: int(getattr(limits, name)) for name in _FLOORS}
    # Cheapest first, since the deadline falls on the last. A reader's tables are its writer's to answer for.
    batches = [["applier", "replicas", "slots"]]
    if not (activity.server.is_standby or prober.database.server.writer):
        batches = [[*batches[0], "wraparound", "tables", "keyless", "indexes"], ["bloat", "keys"]]
    sample = Sample()
    for part in await asyncio.gather(*(prober.sample(batch, floors) for batch in batches)):
        sample |= part

    tables, indexes = sample.records("tables", TableStats), sample.records("indexes", Index)
    keyless = sample.records("keyless", TableStats)
    keys, spaces = sample.records("keys", Key), sample.records("bloat", TableSpace)
    is_mysql, appliers = prober.database.engine == "mysql", None
    if "applier" in sample.rows:
        appliers = _channels(sample.rows["applier"]) if is_mysql else sample.records("applier", Applier)
    if is_mysql:
        keyless = _without_keys(keyless, indexes, tables) if "indexes" not in sample.blind else []
    for name, unread in (
        ("keys", [each.label for each in keys if not each.is_readable]),
        ("bloat", [each.label for each in spaces if each.needed_bytes is None and not each.is_readable]),
    ):
        if unread:
            more = f" +{len(unread) - 2}" if len(unread) > 2 else ""
            sample.blind[name] = Blindness(
                FILES[name].description, Denied(reason=", ".join(unread[:2]) + more)
            )
    catalogue = Catalogue(
        tables=tables,
        spaces=spaces,
        keys=keys,
        keyless=keyless,
        indexes=indexes,
        wraparound=sample.records("wraparound", Wraparound),
        replicas=sample.records("replicas", Replica),
        appliers=appliers,
        slots=sample.records("slots", Slot),
    )
    return catalogue, sample


def _channels(status: Rows) -> list[Applier]:
    channels = []
    for record in status.records():
        # MariaDB keeps the older names.
        field = {
            key.lower().replace("slave", "replica").replace("master", "source"): value or ""
            for key, value in record.items()
        }
        channels.append(
            Applier(
                name=field.get("channel_name") or field.get("connection_name", ""),
                is_receiving=field["replica_io_running"] == "Yes",
                is_applying=field["replica_sql_running"] == "Yes",
                behind_seconds=float(field["seconds_behind_source"] or 0),
                delay_seconds=float(field["sql_delay"] or 0),
                error=field["last_sql_error"] or field["last_io_error"],
            )
        )
    return channels


def _without_keys(
    everything: list[TableStats], indexes: list[Index], large: list[TableStats]
) -> list[TableStats]:
    keyed = {(each.schema, each.table) for each in indexes if each.is_unique and not each.is_nullable}
    known = {(each.schema, each.name): each for each in large}
    return [known.get(key, each) for each in everything if (key := (each.schema, each.name)) not in keyed]


async def find_unread_indexes(
    prober: Prober, readers: Sequence[Database], catalogue: Catalogue, limits: Thresholds
) -> tuple[list[Index], Sample]:
    """An index counts as unread only once this server and each of its readers has said so."""
    # MySQL gives only the size of all of a table's indexes cheaply.
    sizes = {(each.schema, each.name): each.index_bytes for each in catalogue.tables}
    doubted = [
        each
        for each in catalogue.indexes
        if not (each.is_unique or each.is_required or each.serves_foreign_key or each.scans)
        and (each.bytes or sizes.get((each.schema, each.table), 0)) >= limits.unused_index_bytes
    ]
    if not doubted:
        return [], Sample()
    values = {"tables": json.dumps(sorted({each.table for each in doubted}), ensure_ascii=False)}
    own, *elsewhere = await asyncio.gather(
        prober.sample(["index_reads", "foreign_keys"], values),
        *(replace(prober, database=reader).sample(["index_reads"], values) for reader in readers),
    )
    if blind := next((sample for sample in (own, *elsewhere) if sample.blind), None):
        return [], blind
    reads = [each for sample in (own, *elsewhere) for each in sample.records("index_reads", _Reads)]
    read = {(each.schema, each.table, each.name) for each in reads if each.scans}
    foreign = set(own.records("foreign_keys", _ForeignKey))
    return [
        each
        for each in doubted
        if (each.schema, each.table, each.name) not in read
        and _ForeignKey(each.schema, each.table, each.keys.partition(":")[0]) not in foreign
    ], own
