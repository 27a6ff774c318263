"""What the catalogue says of a statement's tables: columns, indexes and size. No row is read."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.quoting import literal
from dosa_bot.servers.perf.reports.files import read_folder
from dosa_bot.servers.perf.reports.probing import fill
from dosa_bot.servers.perf.tuning.indexing import Index, TableShape

QUERIES = read_folder(Path(__file__).parent / "sql")
_MAX_MYSQL_TABLES = 61  # As many as one join can hold
_RELATIONS = (
    "SELECT n.nspname, c.relname, c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
    "WHERE c.relname IN ({names})"
)
_SEARCH_PATH = Statement("SELECT pg_catalog.unnest(pg_catalog.current_schemas(false))", is_users=True)

Name = tuple[str | None, str]
Record = dict[str, str]


@dataclass(frozen=True, slots=True, eq=False)
class KnownTable:
    shape: TableShape
    rows: float
    partitions: Sequence[tuple[TableShape, float]] = ()  # Each with its rows

    def rows_of(self, name: Name) -> float:
        return next((rows for each, rows in self.partitions if (each.schema, each.name) == name), self.rows)


async def fetch_tables(database: Database, names: Iterable[Name]) -> dict[Name, KnownTable]:
    """Leaves out a name that is no table's. A partition's name gives its whole table."""
    wanted = list(dict.fromkeys(names))
    if database.engine == "postgresql":
        return await _from_postgresql(database, wanted)
    return await _from_mysql(database, wanted[:_MAX_MYSQL_TABLES])


async def fetch_all(database: Database, statements: Sequence[Statement]) -> list[list[Record]]:
    """Each statement's rows, with NULL as an empty text. Raises the first failure."""
    results = []
    for outcome in await database.run(statements) if statements else ():
        if not isinstance(outcome, Rows):
            raise outcome
        results.append(records_of(outcome))
    return results


def records_of(rows: Rows) -> list[Record]:
    return [{name.lower(): value or "" for name, value in each.items()} for each in rows.records()]


async def find_relations(database: Database, names: Sequence[Name]) -> dict[Name, str]:
    """PostgreSQL's oid for each name, found without a lock.

    The application's search_path may not be Dosa's, so a name that only one schema has is taken to mean that.
    """
    if not names:
        return {}
    listed = ", ".join(literal(name, "postgresql") for _, name in names)
    relations, path = await fetch_all(database, [Statement(_RELATIONS.format(names=listed)), _SEARCH_PATH])
    by_name: dict[str, dict[str, str]] = {}
    for each in relations:
        by_name.setdefault(each["relname"], {})[each["nspname"]] = each["oid"]
    found = {}
    for schema, name in names:
        oids = by_name.get(name, {})
        schemas = [schema] if schema else [*oids] if len(oids) == 1 else [each["unnest"] for each in path]
        if oid := next((oids[each] for each in schemas if each in oids), None):
            found[schema, name] = oid
    return found


async def _from_postgresql(database: Database, names: list[Name]) -> dict[Name, KnownTable]:
    if not (oids := await find_relations(database, names)):
        return {}
    sql = fill(QUERIES["tables"].variants[0].sql, {"oids": f"'{{{','.join(oids.values())}}}'"})
    [records] = await fetch_all(database, [Statement(sql)])
    families: dict[str, list[Record]] = {}
    for record in records:
        families.setdefault(record["root"], []).append(record)
    by_oid: dict[str, KnownTable] = {}
    for family in families.values():
        by_oid |= dict.fromkeys([each["oid"] for each in family], _postgresql_table(*family))
    return {name: by_oid[oid] for name, oid in oids.items() if oid in by_oid}


def _postgresql_table(root: Record, *members: Record) -> KnownTable:
    columns = json.loads(root["columns"] or "{}")

    def shape_of(record: Record) -> TableShape:
        indexes = [
            Index(**each | {"keys": tuple(each["keys"])}) for each in json.loads(record["indexes"] or "[]")
        ]
        return TableShape(record["schema"], record["name"], columns, indexes)

    partitions = [(shape_of(each), float(each["rows"])) for each in members if each["kind"] != "p"]
    rows = float(root["rows"]) + sum(count for _, count in partitions)
    # An index that each partition has for itself serves the whole table.
    keys = [{index.keys for index in shape.indexes} for shape, _ in partitions]
    shared = [i for shape, _ in partitions[:1] for i in shape.indexes if all(i.keys in each for each in keys)]
    counts = json.loads(root["distincts"] or "{}")
    distinct = {column: count if count > 0 else -count * rows for column, count in counts.items() if count}
    shape = shape_of(root)
    return KnownTable(replace(shape, indexes=[*shape.indexes, *shared], distinct=distinct), rows, partitions)


def mysql_filter(schema: str, name: str) -> str:
    """With both given as constants, information_schema opens that table alone."""
    return f"table_schema = {literal(schema, 'mysql')} AND table_name = {literal(name, 'mysql')}"


async def _from_mysql(database: Database, names: list[Name]) -> dict[Name, KnownTable]:
    located = {(schema, name): home for schema, name in names if (home := schema or database.name)}
    statements = []
    for (_, name), home in located.items():
        where = mysql_filter(home, name)
        statements += [
            Statement(
                f"SELECT table_rows FROM information_schema.tables WHERE {where} AND table_type <> 'VIEW'"
            ),
            Statement(f"SELECT column_name, column_type FROM information_schema.columns WHERE {where}"),
            Statement(f"SELECT * FROM information_schema.statistics WHERE {where} ORDER BY seq_in_index"),
        ]
    results = iter(await fetch_all(database, statements))
    found = {}
    for (schema, name), home in located.items():
        tables, columns, keys = next(results), next(results), next(results)
        if tables:
            types = {each["column_name"]: each["column_type"] for each in columns}
            shape = TableShape(home, name, types, mysql_indexes(keys))
            found[schema, name] = KnownTable(shape, float(tables[0]["table_rows"] or 0))
    return found


def mysql_indexes(statistics: Sequence[Record]) -> list[Index]:
    """From rows of information_schema.statistics in key order, whose columns differ by flavour."""
    parts: dict[str, list[Record]] = {}
    for part in sorted(statistics, key=lambda each: each["index_name"] != "PRIMARY"):
        parts.setdefault(part["index_name"], []).append(part)
    return [
        Index(
            name,
            tuple(each["column_name"] or each["expression"].replace("\\'", "'") for each in keys),
            is_unique=keys[0]["non_unique"] == "0",
            is_usable=keys[0].get("is_visible") != "NO" and keys[0].get("ignored") != "YES",
            method=keys[0]["index_type"].lower(),
        )
        for name, keys in parts.items()
    ]
