"""MySQL opens a table to say anything about it, so on a large server only some tables are examined."""

import asyncio
from dataclasses import replace

from dosa_bot.servers.perf.connections import Rows
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.catalogue import (
    Applier,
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


async def read_tables(prober: Prober, activity: Activity) -> tuple[Catalogue, Sample]:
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
    catalogue = Catalogue(
        tables=list(tables.values()),
        spaces=sample.records("tables", TableSpace),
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
    return catalogue, sample


def channels(status: Rows) -> list[Applier]:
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
                error=field["last_sql_error"] or field["last_io_error"],
            )
        )
    return found
