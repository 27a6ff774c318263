"""The guard on PostgreSQL: follows a statement's names through views, functions, policies and domains."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dosa_bot.servers.perf import postgresql_parser as parser
from dosa_bot.servers.perf.connections import Database, Statement
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.policy import (
    Access,
    Policy,
    Relation,
    Vetted,
    inside,
    is_secret_setting,
    require_rows,
    splice,
)
from dosa_bot.servers.perf.guard.postgresql_reading import (
    Name,
    Reading,
    parse_one,
    read_definition,
    read_statement,
)
from dosa_bot.servers.perf.quoting import identifier

POLICY = Policy("postgresql")
_LOOKUP = Path(__file__).with_name("postgresql_lookup.sql").read_text()
_DEFINITIONS = Path(__file__).with_name("postgresql_definitions.sql").read_text()
_MASKED_NAMES = {name.partition(".")[2] for name in POLICY.masked}
_FIRST_USER_OID = 16384
_SHOW_ALL = "SELECT name, setting, unit, short_desc AS description FROM pg_catalog.pg_settings"

Found = dict[str, str]


async def vet(database: Database, sql: str, access: Access) -> Vetted:
    statement = parse_one(sql)
    match parser.kind_of(statement):
        case "VariableShowStmt" if statement.name == "all":
            return await vet(database, _SHOW_ALL, access)
        case "VariableShowStmt":
            if is_secret_setting(statement.name):
                raise refusals.SecretSetting(name=statement.name)
            return Vetted(sql)
        case "ExplainStmt":
            statement = _explained(statement, access)
    inspection = _Inspection(database, access)
    await inspection.follow(read_statement(statement, sql), where=None)
    return Vetted(splice(sql, [_in_from(sql, *each) for each in inspection.copies]), inspection.catalogues)


def _explained(explain: parser.Node, access: Access) -> parser.Node:
    statement = parser.unwrap(explain.query)
    kind = parser.kind_of(statement)
    if kind in ("UpdateStmt", "DeleteStmt") or (kind == "SelectStmt" and access != Access.ROWS):
        analyze = any(
            option.defname == "analyze"
            and option.arg.string.sval not in ("false", "off")
            and not (option.arg.HasField("integer") and option.arg.integer.ival == 0)
            for option in map(parser.unwrap, explain.options)
        )
        raise refusals.PlanWanted(parser.deparse(statement), analyze)
    return statement


def _in_from(sql: str, relation: Relation, copy: str) -> tuple[Relation, str]:
    """`TABLE x` takes only a name."""
    if short := re.search(r"(?i)\bTABLE\s+$", sql[: relation.start]):
        return replace(relation, start=short.start()), f"SELECT * FROM {copy}"
    return relation, copy


class _Inspection:
    """Nothing is cached: a view may have been replaced since the last statement."""

    def __init__(self, database: Database, access: Access) -> None:
        self._database = database
        self._access = access
        self._seen: set[tuple[str, str]] = set()
        self.catalogues: set[str] = set()
        self.copies: list[tuple[Relation, str]] = []

    async def follow(self, reading: Reading, where: str | None) -> None:
        found = await self._look_up(reading)
        with inside(where):
            relations = {each["given"]: each for each in found if each["how"] == "relation"}
            # One that is not found is left to the server, which says so.
            hiding = [
                known["oid"]
                for relation in reading.relations
                if (known := relations.get(_quoted((relation.schema, relation.name))))
                and self._hides_more(relation, known, is_nested=where is not None)
            ]
            functions = [each["oid"] for each in _called(reading, found) if _needs_reading(each)]
        types = [each["oid"] for each in found if each["how"] == "type"]
        unseen = [
            self._unseen("relation", hiding),
            self._unseen("function", functions),
            self._unseen("type", types),
        ]
        if not any(unseen):
            return
        definitions = await self._database.fetch(Statement(_DEFINITIONS, values=[*map(_array, unseen)]))
        for name, definition in definitions.rows:
            if definition is None:
                raise refusals.RemoteTable(name=name)
            with inside(name):
                nested = read_definition(definition)
            await self.follow(nested, name)

    async def _look_up(self, reading: Reading) -> list[Found]:
        if not (
            reading.relations or reading.functions or reading.fields or reading.operators or reading.types
        ):
            return []
        functions = {name for _, name in reading.functions}
        values = (
            {_quoted((each.schema, each.name)) for each in reading.relations},
            functions,
            reading.fields,
            reading.operators,
            map(_quoted, reading.types),
            {each.name for each in reading.relations} & _MASKED_NAMES,
            [name for name in functions | reading.fields if name in POLICY.functions["functions"]],
        )
        rows = await self._database.fetch(Statement(_LOOKUP, is_users=True, values=[*map(_array, values)]))
        return [{column: value or "" for column, value in record.items()} for record in rows.records()]

    def _unseen(self, kind: str, oids: list[str]) -> set[str]:
        unseen = {oid for oid in oids if (kind, oid) not in self._seen}
        self._seen.update((kind, oid) for oid in unseen)
        return unseen

    def _hides_more(self, relation: Relation, known: Found, is_nested: bool) -> bool:
        """Judge a relation, and say whether it has a definition, policies or partitions to look into."""
        name = f"{known['schema']}.{known['name']}"
        listed_under = known["extension"] or (known["schema"] if int(known["oid"]) < _FIRST_USER_OID else "")
        if listed_under in POLICY.catalogues:
            self.catalogues.add(known["name"])
            if masks := POLICY.masks_for(listed_under, known["name"], self._access):
                if is_nested:
                    raise refusals.CannotMask(name=known["name"])
                source = f"{known['schema']}.{identifier(known['name'], 'postgresql')}"
                self.copies.append(
                    (relation, POLICY.masked_copy(relation, source, json.loads(known["columns"]), masks))
                )
            return False
        match known["kind"]:
            case "v":
                return True
            case "S":
                return False  # A sequence's position is a statistic.
            case "r" | "p" | "m":
                require_rows(name, self._access)
                return known["flag"] == "t"
            case "f":
                raise refusals.RemoteTable(name=name)
        raise refusals.UnlistedCatalogue(name=name)


def _called(reading: Reading, found: list[Found]) -> list[Found]:
    """Every function that the statement could end up calling: which overload wins depends on types."""
    called = [each for each in found if each["how"] in ("field", "operator", "cast")]
    for schema, name in reading.functions:
        candidates = [
            each
            for each in found
            if each["how"] == "function"
            and each["name"] == name
            and (each["schema"] == schema if schema else each["flag"] == "t")
        ]
        if not candidates and name not in POLICY.functions["functions"]:
            raise refusals.UnknownFunction(name=name)
        called += candidates
    return called


def _needs_reading(function: Found) -> bool:
    name = function["name"]
    if function["extension"]:
        # Its makers' word is taken for IMMUTABLE. An application's is not: nothing enforces it.
        return function["kind"] != "i" and name not in POLICY.functions["extension_functions"]
    is_aurora = name.startswith("aurora_") and function["schema"] == "pg_catalog"
    if int(function["oid"]) >= _FIRST_USER_OID and not is_aurora:
        return True
    # An operator may be built on the server's comparison functions, which no list names.
    is_pure = function["how"] in ("operator", "cast") and function["kind"] == "i"
    if not is_pure and (name not in POLICY.functions["functions"] or name == "current_setting"):
        raise refusals.UnknownFunction(name=name)
    return False


def _quoted(name: Name) -> str:
    return ".".join(identifier(part, "postgresql") for part in name if part)


def _array(items: Iterable[str]) -> str:
    return "{" + ",".join('"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"' for item in items) + "}"
