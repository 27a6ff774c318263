"""The catalogue facts that a migration's cost depends on. Only names from it are sent to the server."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from dosa_bot.servers.perf import postgresql_parser as parser
from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.ddl.changes import Target
from dosa_bot.servers.perf.ddl.queue import QUERIES
from dosa_bot.servers.perf.postgresql_parser import Node, kind_of, names
from dosa_bot.servers.perf.quoting import literal
from dosa_bot.servers.perf.reports.probing import fill
from dosa_bot.servers.perf.tuning.catalogue import Name, Record, fetch_all, find_relations

# By bare name, in any schema: where namesakes differ, the costlier answer is given.
_FUNCTIONS = (
    "SELECT proname, bool_or(provolatile = 'v') AS is_volatile FROM pg_proc WHERE proname IN ({}) GROUP BY 1"
)
_TYPES = """
SELECT typname, oid, typtype = 'd' AS is_domain, nullif(typbasetype, 0) AS base,
       typnotnull OR EXISTS (SELECT 1 FROM pg_constraint WHERE contypid = t.oid) AS is_constrained,
       array_to_string(array(SELECT castsource FROM pg_cast
                             WHERE casttarget = t.oid AND castmethod = 'b'), ' ') AS alike,
       typarray
FROM pg_type t WHERE typname IN ({}) ORDER BY typnamespace = 'pg_catalog'::regnamespace
"""


@dataclass(slots=True)
class Column:
    type: str = ""  # An oid
    modifier: int = -1
    is_not_null: bool = False
    has_own_collation: bool = False
    is_checked: bool = False
    is_indexed: bool = False
    is_in_expression: bool = False  # Of an index that has an expression or a WHERE
    view: str | None = None
    referenced_by: list[str] = field(default_factory=list)  # Oids


@dataclass(slots=True)
class Constraint:
    is_valid: bool
    references: str | None = None  # An oid
    proves_not_null: str | None = None  # Of this column
    columns: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Relation:
    """The review changes it as it goes, so that each statement meets what the earlier ones left."""

    target: Target
    kind: str = "r"
    persistence: str = "p"
    tablespace: str = ""
    default_partition: str = ""
    parent: str = ""  # Of a partition
    columns: dict[str, Column] = field(default_factory=dict)
    constraints: dict[str, Constraint] = field(default_factory=dict)
    indexes: dict[str, list[str]] = field(default_factory=dict)

    def is_proven_not_null(self, name: str) -> bool:
        is_checked = any(each.is_valid and each.proves_not_null == name for each in self.constraints.values())
        return is_checked or self.columns.get(name, Column()).is_not_null


@dataclass(slots=True)
class Facts:
    version: tuple[int, ...]
    relations: dict[Name, Relation]  # An index's name gives its table.
    by_oid: dict[str, Relation]
    is_volatile: dict[str, bool]
    types: dict[str, Record]


def name_of(node: Node) -> Name:
    """Of a RangeVar, or of a dotted list."""
    if kind_of(node) == "RangeVar":
        return node.schemaname or None, node.relname
    *schema, name = names(node.items)
    return (schema[-1] if schema else None), name


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in parser.children(node):
        yield from walk(child)


async def fetch_facts(database: Database, statements: Sequence[Node]) -> Facts:
    wanted: set[Name] = set()
    functions, types = {""}, {""}
    for node in (node for statement in statements for node in walk(statement)):
        match kind_of(node):
            case "RangeVar":
                wanted.add(name_of(node))
            case "DropStmt":
                for listed in (each.list for each in node.objects if each.HasField("list")):
                    parts = names(listed.items)
                    # A trigger's or a policy's name follows its table's.
                    wanted |= {(None, part) for part in parts} | set(itertools.pairwise(parts))
            case "FuncCall":
                functions.add(names(node.funcname)[-1])
            case "TypeName" if node.names:
                types.add(names(node.names)[-1])
    oids = await find_relations(database, list(wanted))
    tables, volatility, known_types = await fetch_all(
        database,
        [
            _for_oids("tables", list(oids.values())),
            Statement(_FUNCTIONS.format(", ".join(literal(each, "postgresql") for each in functions))),
            Statement(_TYPES.format(", ".join(literal(each, "postgresql") for each in types))),
        ],
    )
    [sizes] = await database.run([_for_oids("sizes", [each["oid"] for each in tables])])
    exact = {row[0]: row[1] for row in sizes.rows} if isinstance(sizes, Rows) else {}
    by_oid = {each["oid"]: _relation(each, exact.get(each["oid"])) for each in tables}
    by_named = {each["named"]: by_oid[each["oid"]] for each in tables}
    return Facts(
        (await database.release()).version,
        {name: by_named[oid] for name, oid in oids.items() if oid in by_named},
        by_oid,
        {each["proname"]: each["is_volatile"] == "t" for each in volatility},
        {each["typname"]: each for each in known_types},
    )


def _for_oids(query: str, oids: list[str]) -> Statement:
    return Statement(fill(QUERIES[query].variants[0].sql, {"oids": f"'{{{','.join(oids)}}}'"}))


def _relation(record: Record, exact_bytes: str | None) -> Relation:
    # The estimate is 0 until the first VACUUM or ANALYZE, which is not to say empty.
    size = float(exact_bytes) if exact_bytes else float(record["bytes"] or 0) or None
    return Relation(
        Target(record["oid"], record["name"], float(record["rows"]) if record["rows"] else None, size),
        record["kind"],
        record["persistence"],
        record["tablespace"],
        record["default_partition"],
        record["parent"],
        {name: Column(**each) for name, each in json.loads(record["columns"] or "{}").items()},
        {name: Constraint(**each) for name, each in json.loads(record["constraints"] or "{}").items()},
        json.loads(record["indexes"] or "{}"),
    )
