"""Reads a schema from the catalogue alone, so that no table is locked or opened."""

import asyncio
import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.data.choosing import index_terms
from dosa_bot.servers.perf.data.links import inferred_links
from dosa_bot.servers.perf.data.schema import Column, Index, Link, Relation, Schema
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.perf.quoting import Value
from dosa_bot.servers.perf.reports.files import read_folder
from dosa_bot.servers.perf.reports.probing import Probed, fill, probe

MAX_TABLES = 50_000
_QUERIES = read_folder(Path(__file__).parent / "sql")
_MAX_COMMENT = 200
_SESSION = {
    "postgresql": "SELECT pg_catalog.current_setting('TimeZone'), "
    "pg_catalog.array_to_json(pg_catalog.current_schemas(false))",
    "mysql": "SELECT if(@@time_zone = 'SYSTEM', @@system_time_zone, @@time_zone), json_array(database())",
}
# MySQL shows no time of a table's last change, and checking each column costs as much as loading them.
_MYSQL_DDL_COUNTS = Statement(
    "SHOW GLOBAL STATUS WHERE variable_name IN ('Com_alter_table', 'Com_rename_table', 'Com_create_view', "
    "'Com_create_index', 'Com_drop_index', 'Com_grant', 'Com_revoke')"
)

_Cells = list[list[str]]
_Name = tuple[str, str]


class TooManyTables(DatabaseFailure):
    ko = "스키마가 너무 커서 읽을 수 없습니다(테이블 {limit:,}개까지). `describe`로 테이블을 하나씩 보세요."
    en = "The schema is too large to load (at most {limit:,} tables). `describe` shows one table at a time."


class Stamp(NamedTuple):
    """Differs once the schema has changed."""

    time_zone: str
    search_path: str
    versions: str


async def read_stamp(database: Database) -> Stamp:
    variant = _QUERIES["stamp"].variant_for(await database.release())
    assert variant
    session, *versions = [
        _cells(outcome)
        for outcome in await database.run(
            [
                Statement(_SESSION[database.engine], is_users=True),
                Statement(fill(variant.sql, {"schema": "NULL", "table": "NULL"})),
                *[_MYSQL_DDL_COUNTS] * (database.engine == "mysql"),
            ]
        )
    ]
    return Stamp(session[0][0], session[0][1], str(versions))


async def load_schema(database: Database, stamp: Stamp) -> Schema:
    parts, gaps = [], []
    for name in ("tables", "columns", "indexes", "foreign_keys"):  # Each with a time limit of its own
        probed = await _probe(database, name)
        if probed.rows is None:
            raise probed.failures[-1]
        if probed.rows.is_cut:
            raise TooManyTables(limit=MAX_TABLES)
        parts.append(probed.rows)
        gaps += probed.failures
    return await asyncio.to_thread(_build, parts, stamp, gaps)


async def estimate_rows(database: Database, relations: Sequence[Relation]) -> dict[Relation, int]:
    """Asked each time, and only of a few tables: sizes change without the schema, and MySQL opens each."""
    if not relations:
        return {}
    values = {"schemas": [each.schema for each in relations], "names": [each.name for each in relations]}
    try:
        probed = await _probe(database, "estimates", values)
    except DatabaseFailure:
        return {}  # SQL can be written without them.
    counts = {(schema, name): int(count) for schema, name, count in _cells(probed.rows or Rows()) if count}
    return {each: counts[each.schema, each.name] for each in relations if (each.schema, each.name) in counts}


async def _probe(database: Database, name: str, values: Mapping[str, Value] | None = None) -> Probed:
    variant = _QUERIES[name].variant_for(await database.release())
    assert variant
    [probed] = await probe(database, [variant], values, max_rows=MAX_TABLES)
    return probed


def _cells(outcome: Rows | DatabaseFailure) -> _Cells:
    if isinstance(outcome, DatabaseFailure):
        raise outcome
    return [[cell or "" for cell in row] for row in outcome.rows]


def _build(parts: list[Rows], stamp: Stamp, gaps: list[DatabaseFailure]) -> Schema:
    tables, column_rows, index_rows, key_rows = map(_cells, parts)
    path = [each for each in json.loads(stamp.search_path) if each]
    # Shards have the same columns, which are then unpacked and kept once.
    read_columns = cache(_read_columns)
    columns = {(schema, name): read_columns(text) for schema, name, text in column_rows}
    indexes = {(schema, name): _read_indexes(text) for schema, name, text in index_rows}
    existing = {(schema, name) for schema, name, *_ in tables}

    relations: dict[_Name, Relation] = {}
    by_name: dict[str, list[Relation]] = defaultdict(list)
    families: dict[tuple[str, frozenset[str]], list[Relation]] = defaultdict(list)
    for schema, name, written_schema, written, kind, comment in sorted(tables):
        if not kind:
            continue
        if schema != next((each for each in path if (each, name) in existing), None):
            written = f"{written_schema}.{written}"
        own = columns.get((schema, name), ()), indexes.get((schema, name), ())
        relation = relations[schema, name] = Relation(schema, name, written, kind, _one_line(comment), *own)
        by_name[name.lower()].append(relation)
        family = families[re.sub(r"\d+", "0", name), frozenset(each.name for each in relation.columns)]
        family.append(relation)
        relation.family = family

    listed = list(relations.values())
    _attach(_declared_links(key_rows, relations))
    _attach(list(inferred_links(listed)))
    unoffered = {name.lower() for _, name in existing - relations.keys()}
    return Schema(listed, path, stamp.time_zone, dict(by_name), index_terms(listed), unoffered, gaps)


def _read_columns(text: str) -> tuple[Column, ...]:
    return tuple(
        Column(name, written, _short_type(kind), bool(is_nullable), bool(is_readable), _one_line(comment))
        for _, name, written, kind, is_nullable, is_readable, comment in sorted(json.loads(text))
    )


def _short_type(kind: str) -> str:
    kind = kind.replace("character varying", "varchar").replace(" without time zone", "")
    return _one_line(kind.replace("timestamp with time zone", "timestamptz"))


def _one_line(comment: str | None) -> str:
    line = " ".join((comment or "").split())
    return line if len(line) <= _MAX_COMMENT else f"{line[:_MAX_COMMENT]}…"


def _read_indexes(text: str) -> tuple[Index, ...]:
    found: dict[tuple[str, bool, bool], list[str]] = defaultdict(list)
    for name, is_primary, is_unique, _, column in sorted(json.loads(text), key=lambda part: part[3]):
        found[name, bool(is_primary), bool(is_unique)].append(column or "")
    return tuple(Index(tuple(columns), *flags) for (_, *flags), columns in found.items())


def _declared_links(rows: _Cells, relations: dict[_Name, Relation]) -> list[Link]:
    keys: dict[tuple[_Name, _Name, str], list[tuple[str, str]]] = defaultdict(list)
    for schema, table, key, column, target_schema, target, target_column in rows:
        keys[(schema, table), (target_schema, target), key].append((column, target_column))
    links = []
    for (source_name, target_name, _), pairs in keys.items():
        if source_name in relations and target_name in relations:
            own, theirs = zip(*pairs, strict=True)
            links.append(Link(relations[source_name], own, relations[target_name], theirs, is_inferred=False))
    return links


def _attach(links: list[Link]) -> None:
    for link in links:
        for end in {link.source, link.target}:
            end.links.append(link)
