"""The columns that a statement filters, joins and sorts by, and what stands between each and an index."""

from dataclasses import dataclass
from typing import Literal

from dosa_bot.inventory import Engine

Kind = Literal["equality", "range", "join", "order"]


@dataclass(frozen=True, slots=True)
class TableRef:
    """A table as the statement writes it. PostgreSQL's unquoted names are folded to lower case."""

    schema: str | None
    name: str
    alias: str  # Its name, when it has no other


@dataclass(frozen=True, slots=True)
class Wrap:
    """What may keep an index from serving a column. Whether it does depends on the column's type.

    `name` is the function's or the type's, and for a number `integer` or `decimal`. A `pattern` is a LIKE
    that is not known to start with a wildcard.
    """

    kind: Literal["function", "cast", "arithmetic", "wildcard", "pattern", "number"]
    name: str = ""
    expression: str = ""  # Such as LOWER(email). It may hold the statement's constants: mask it to show it.


@dataclass(frozen=True, slots=True)
class Predicate:
    tables: tuple[TableRef, ...]  # Several when the column is unqualified in a join
    column: str
    kind: Kind
    wrap: Wrap | None = None
    scope: int = 0  # Which SELECT of the statement
    branch: int = 0  # Which arm of an OR; 0 holds for every row
    is_descending: bool = False
    is_limited: bool = False  # An ORDER BY with a LIMIT


def read_predicates(sql: str, engine: Engine) -> list[Predicate]:
    """Takes a statement as typed, normalised, masked or cut short, and returns what can be read of it.

    The first call imports sqlglot, so call it off the event loop.
    """
    from dosa_bot.servers.perf.tuning import predicate_reading

    return predicate_reading.read_predicates(sql, engine)


def read_tables(sql: str, engine: Engine) -> list[TableRef]:
    """Every table that the statement names. Call it off the event loop."""
    from dosa_bot.servers.perf.tuning import predicate_reading

    return predicate_reading.read_tables(sql, engine)


def signature(expression: str, engine: Engine) -> str:
    """Alike for an expression as typed and as the catalogue prints it, with `?` for a parameter."""
    from dosa_bot.servers.perf.tuning import syntax_trees

    return syntax_trees.signature(expression, engine)
