"""Finds the tables that a statement reads too much of, and why."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dosa_bot.inventory import Engine
from dosa_bot.servers.perf.quoting import identifier
from dosa_bot.servers.perf.tuning.catalogue import KnownTable
from dosa_bot.servers.perf.tuning.index_ddl import qualified
from dosa_bot.servers.perf.tuning.indexing import Defeated, Missing, Verdict, serving_index, verdicts
from dosa_bot.servers.perf.tuning.plans import Scan
from dosa_bot.servers.perf.tuning.predicates import Wrap, read_predicates
from dosa_bot.servers.perf.tuning.study import Study

# Past this share of the rows read, a scan is as cheap as an index.
_SELECTIVE_SHARE = 0.2


@dataclass(frozen=True, slots=True)
class Reading:
    """How a statement reads one table."""

    table: KnownTable
    verdicts: Sequence[Verdict]  # Likeliest first
    rows_read: float
    rows_needed: float | None = None
    index: str = ""
    is_planned: bool = True  # Otherwise this is what the catalogue alone suggests.
    is_generic: bool = False

    @property
    def cause(self) -> Verdict | None:
        """The first verdict, unless the statement needs so many of the rows that no index would help."""
        verdict = next(iter(self.verdicts), None)
        # For a parameter or a wrapped column, the planner's estimate is only a fixed guess.
        is_guessed = isinstance(verdict, Missing) and (self.is_generic or verdict.rewrite is not None)
        share = 0.34 if is_guessed else _SELECTIVE_SHARE
        is_selective = self.rows_needed is None or self.rows_needed <= share * self.rows_read
        return verdict if isinstance(verdict, Defeated) or is_selective else None


def readings(study: Study, engine: Engine, *, may_quote: bool) -> list[Reading]:
    """Largest first. It may parse, so call it off the event loop."""
    found = _planned(study, engine, may_quote) if study.plan else _unplanned(study, engine, may_quote)
    return sorted(found, key=lambda each: -each.rows_read)


def _unplanned(study: Study, engine: Engine, may_quote: bool) -> Iterator[Reading]:
    for table in dict.fromkeys(study.tables.values()):
        found = verdicts(study.predicates, table.shape, engine, may_quote=may_quote)
        if found and not serving_index(study.predicates, table.shape, engine):
            yield Reading(table, found, table.rows, is_planned=False)


def _planned(study: Study, engine: Engine, may_quote: bool) -> Iterator[Reading]:
    assert study.plan
    uses: dict[tuple[KnownTable, str], list[Scan]] = {}
    aliases = {each.alias for each in study.named}
    for scan in study.plan.scans:
        if table := study.tables.get((scan.schema, scan.table)):
            # PostgreSQL numbers an alias for each partition, and for each time that it is used again.
            alias = scan.alias if scan.alias in aliases else re.sub(r"_\d+$", "", scan.alias)
            uses.setdefault((table, alias), []).append(scan)
    for (table, alias), scans in uses.items():
        sizes = {scan: _rows_read(scan, table) for scan in scans}
        largest = max(scans, key=sizes.__getitem__)
        scans = scans if table.partitions else [largest]
        found = verdicts(study.predicates, table.shape, engine, may_quote=may_quote, alias=alias)
        found = _conversions(study, table, found) or found or _from_condition(largest, table, engine)
        is_for_filter = not found or isinstance(found[0], Defeated) or found[0].is_for_filter
        needed = [scan.rows_kept if is_for_filter else scan.rows_needed for scan in scans]
        yield Reading(
            table,
            found,
            sum(sizes[scan] for scan in scans),
            None if None in needed else sum(filter(None, needed)),
            largest.index,
            is_generic=study.plan.is_generic,
        )


def _rows_read(scan: Scan, table: KnownTable) -> float:
    rows = table.rows_of((scan.schema, scan.table))
    return rows * scan.share if scan.rows_read is None else scan.rows_read


def _from_condition(scan: Scan, table: KnownTable, engine: Engine) -> list[Verdict]:
    """The plan's filter shows what the text does not: a view's columns, and the server's own casts."""
    if not scan.condition:
        return []
    source = f"{qualified(table.shape, engine)} AS {identifier(scan.alias, engine)}"
    return verdicts(
        read_predicates(f"SELECT 1 FROM {source} WHERE {scan.condition}", engine), table.shape, engine
    )


def _conversions(study: Study, table: KnownTable, found: list[Verdict]) -> list[Verdict]:
    """Such as a join of columns that differ in type or collation."""
    if study.plan is None or any(isinstance(each, Defeated) for each in found):
        return []
    return [
        Defeated(index, column, Wrap("cast"))
        for name, column in study.plan.conversions
        for index in table.shape.indexes
        if index.name == name and column in index.keys
    ]
