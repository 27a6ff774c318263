"""The guard on PostgreSQL: follows a statement's names through views, functions, policies and domains."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from dosa_bot.servers.perf import postgresql_parser as parser
from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.policy import (
    Access,
    Policy,
    Relation,
    Vetted,
    check_copies,
    inside,
    is_secret_setting,
    require_rows,
)
from dosa_bot.servers.perf.guard.postgresql_reading import (
    Name,
    Reading,
    parse_one,
    read_definition,
    read_statement,
)
from dosa_bot.servers.perf.guard.postgresql_rewriting import with_masks
from dosa_bot.servers.perf.quoting import identifier, literal

POLICY = Policy("postgresql")
_LOOKUP = Path(__file__).with_name("postgresql_lookup.sql").read_text()
_DEFINITIONS = Path(__file__).with_name("postgresql_definitions.sql").read_text()
_MASKED_NAMES = {name.partition(".")[2] for name in POLICY.masked}
_FIRST_USER_OID = 16384
# Planning a look-up takes longer than running it, so each connection does that once.
_PLANNED_ONCE = [("plan_cache_mode", "force_generic_plan")]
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
    inspection, reading = _Inspection(database, access), read_statement(statement)
    await inspection.follow(reading, where=None, search_path=None)
    return replace(inspection.vetted, sql=with_masks(sql, inspection.copies, reading.settings_by_column))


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


class _Inspection:
    """Nothing is cached: a view may have been replaced since the last statement."""

    def __init__(self, database: Database, access: Access) -> None:
        self._database = database
        self._access = access
        self._seen: set[tuple[str, str, str | None]] = set()
        self.vetted = Vetted("")
        self.copies: list[tuple[Relation, str]] = []

    async def follow(self, reading: Reading, where: str | None, search_path: str | None) -> None:
        """A function's own search path also holds for the functions that it calls."""
        if reading.search_path is not None:
            search_path = ", ".join(literal(schema, "postgresql") for schema in reading.search_path)
        found = await self._look_up(reading, search_path)
        with inside(where):
            if where and reading.settings_by_column:
                raise refusals.SecretSetting(name="current_setting(…)")
            relations = {each["given"]: each for each in found if each["how"] == "relation"}
            hiding = []
            for relation in reading.relations:
                known = relations.get(_quoted((relation.schema, relation.name)))
                if known and self._hides_more(relation, known, is_nested=where is not None):
                    hiding.append(known["oid"])
                # The server says that a table is missing, unless a function's owner finds what we cannot.
                elif where and not known:
                    raise refusals.NoSuchTable(name=relation.name)
            functions = [each["oid"] for each in _called(reading, found) if _needs_reading(each)]
        types = [each["oid"] for each in found if each["how"] == "type"]
        unseen = [
            self._unseen(kind, oids, search_path)
            for kind, oids in (("relation", hiding), ("function", functions), ("type", types))
        ]
        if not any(unseen):
            return
        definitions = await self._fetch_whole(
            Statement(_DEFINITIONS, values=[*map(_array, unseen)], settings=_PLANNED_ONCE)
        )
        for name, definition in definitions.rows:
            if definition is None:
                raise refusals.RemoteTable(name=name)
            with inside(name):
                nested = read_definition(definition)
            await self.follow(nested, name, search_path)

    async def _fetch_whole(self, statement: Statement) -> Rows:
        rows = await self._database.fetch(statement)
        if rows.is_cut:
            raise refusals.TooLong(limit=f"{statement.max_rows:,} objects")
        return rows

    async def _look_up(self, reading: Reading, search_path: str | None) -> list[Found]:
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
        settings = [*_PLANNED_ONCE, ("search_path", search_path)] if search_path else _PLANNED_ONCE
        rows = await self._fetch_whole(
            Statement(_LOOKUP, is_users=True, values=[*map(_array, values)], settings=settings)
        )
        return [{column: value or "" for column, value in record.items()} for record in rows.records()]

    def _unseen(self, kind: str, oids: list[str], search_path: str | None) -> set[str]:
        unseen = {oid for oid in oids if (kind, oid, search_path) not in self._seen}
        self._seen.update((kind, oid, search_path) for oid in unseen)
        return unseen

    def _hides_more(self, relation: Relation, known: Found, is_nested: bool) -> bool:
        """Judge a relation, and say whether it has a definition, policies or partitions to look into."""
        name = f"{known['schema']}.{known['name']}"
        listed_under = known["extension"] or (known["schema"] if int(known["oid"]) < _FIRST_USER_OID else "")
        if listed_under in POLICY.catalogues:
            self.vetted.catalogues.add(known["name"])
            if masks := POLICY.masks_for(listed_under, known["name"], self._access):
                if is_nested:
                    raise refusals.CannotMask(name=known["name"])
                check_copies(len(self.copies))
                self.vetted.masks |= masks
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
                self.vetted.reads_rows = True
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
    is_pure = function["kind"] == "i"  # Of the server's own functions, IMMUTABLE is true.
    if not is_pure and (name not in POLICY.functions["functions"] or name == "current_setting"):
        raise refusals.UnknownFunction(name=name)
    return False


def _quoted(name: Name) -> str:
    return ".".join(identifier(part, "postgresql") for part in name if part)


def _array(items: Iterable[str]) -> str:
    return "{" + ",".join('"' + item.replace("\\", "\\\\").replace('"', '\\"') + '"' for item in items) + "}"
