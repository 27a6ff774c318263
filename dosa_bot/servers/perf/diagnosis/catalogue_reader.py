"""Reads tables, indexes and keys."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.diagnosis import mysql_catalogue
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.catalogue import (
    Catalogue,
    Index,
    Key,
    TableSpace,
    TableStats,
    Wraparound,
)
from dosa_bot.servers.perf.diagnosis.causes import first_few
from dosa_bot.servers.perf.diagnosis.probes import Prober, Sample
from dosa_bot.servers.perf.failures import Denied

# Cheapest first, since the deadline falls on the last.
_TABLES = ["wraparound", "tables", "keyless", "bloat", "indexes", "keys"]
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
    # A reader's tables are its writer's to answer for.
    if activity.server.is_standby or prober.database.server.writer:
        return Catalogue(), Sample()
    if prober.database.engine == "mysql":
        return await mysql_catalogue.read_tables(prober, activity, limits)

    floors = {name: int(getattr(limits, name)) for name in _FLOORS}
    sample = await prober.sample(_TABLES, floors)
    catalogue = Catalogue(
        tables=sample.records("tables", TableStats),
        spaces=sample.records("bloat", TableSpace),
        keys=sample.records("keys", Key),
        keyless=sample.records("keyless", TableStats),
        indexes=sample.records("indexes", Index),
        wraparound=sample.records("wraparound", Wraparound),
    )
    if unread := [each.label for each in catalogue.keys if not each.is_readable]:
        sample.mark_blind("keys", Denied(reason=first_few(unread)))
    return catalogue, sample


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
    values = {"names": sorted({each.table for each in doubted})}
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
