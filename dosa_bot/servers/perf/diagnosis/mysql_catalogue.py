"""MySQL opens a table to say anything about it, so on a large server only some tables are examined."""

import asyncio
from collections import Counter
from dataclasses import replace

from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.catalogue import (
    Catalogue,
    Index,
    Key,
    Table,
    TableSpace,
    TableStats,
)
from dosa_bot.servers.perf.diagnosis.probes import Prober, Sample
from dosa_bot.servers.perf.diagnosis.sessions import table_in

MOST_TABLES = 300
_GROWTH_BYTES = 4 << 20  # InnoDB keeps this much free in each file, so in each partition.


async def read_tables(prober: Prober, activity: Activity, limits: Thresholds) -> tuple[Catalogue, Sample]:
    sample = await prober.sample(["table_names", "analyzed"], {"most": MOST_TABLES})
    everything = {each.label: each for each in sample.records("table_names", Table)}
    analyzed = {each.label: each.analyzed_rows for each in sample.records("analyzed", TableStats)}
    # Opening a table that has a queue would mean joining that queue.
    waiting = [each for each in activity.waits.values() if each.kind == "table"]
    queued = {each.table or table_in(activity.session(each.session).statement) for each in waiting}
    total = len(everything)
    everything = {label: each for label, each in everything.items() if not {label, each.name} & queued}
    chosen = list(everything)
    if is_large := len(everything) > MOST_TABLES:
        sample |= await prober.sample(["busiest"], {"most": MOST_TABLES // 2})
        ranked = [*(each.label for each in sample.records("busiest", Table)), *analyzed, *everything]
        chosen = [label for label in dict.fromkeys(ranked) if label in everything][:MOST_TABLES]
    else:
        sample.blind.pop("analyzed", None)  # InnoDB's own count of changes says as much.
    if not chosen:
        return Catalogue(), sample
    values = {"labels": chosen, "names": sorted({everything[label].name for label in chosen})}
    batches = (["tables", "keys"], ["indexes"] if is_large or queued else ["indexes", "changes"])
    for part in await asyncio.gather(*(prober.sample(batch, values) for batch in batches)):
        sample |= part

    changes: dict[str, int] = {}
    for part_changed in sample.records("changes", TableStats):  # One for each partition
        changes[part_changed.label] = changes.get(part_changed.label, 0) + part_changed.changed_rows
    tables = {each.label: each for each in sample.records("tables", TableStats)}
    for label, table in tables.items():
        table.analyzed_rows = analyzed.get(label)
        drift = 0 if table.analyzed_rows is None else abs(table.live_rows - table.analyzed_rows)
        table.changed_rows = max(changes.get(label, 0), int(drift))
    indexes = sample.records("indexes", Index)
    keyed = {f"{each.schema}.{each.table}" for each in indexes if each.is_unique and not each.is_nullable}
    spaces, filed = await _spaces(prober, sample.records("tables", TableSpace), limits)
    catalogue = Catalogue(
        tables=list(tables.values()),
        spaces=spaces,
        keys=[
            replace(key, used=tables[key.label].last_key)
            for key in sample.records("keys", Key)
            if key.label in tables
        ],
        keyless=[]
        if "indexes" in sample.blind
        else [tables[label] for label in tables if label not in keyed],
        indexes=indexes,
        examined_tables=(len(chosen), total) if len(chosen) < total else None,
    )
    return catalogue, sample | filed


async def _spaces(
    prober: Prober, spaces: list[TableSpace], limits: Thresholds
) -> tuple[list[TableSpace], Sample]:
    """A table in a shared tablespace reports all of that one's free space, which no rebuild gives back."""
    roomy = [each for each in spaces if each.bytes - (each.needed_bytes or 0) >= limits.bloat_bytes]
    sample = await prober.sample(["table_files"]) if roomy else Sample()
    files = Counter(each.label for each in sample.records("table_files", Table))
    return [
        replace(each, needed_bytes=(each.needed_bytes or 0) + files[each.label] * _GROWTH_BYTES)
        for each in roomy
        if each.label in files
    ], sample
