"""A database's structure as text to SQL needs it. It holds no value from any row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from dosa_bot.servers.perf.failures import DatabaseFailure


class Column(NamedTuple):
    name: str
    written: str  # As SQL must spell it
    type: str
    is_nullable: bool
    is_readable: bool
    comment: str


class Index(NamedTuple):
    columns: tuple[str, ...]  # An expression is an empty text.
    is_primary: bool
    is_unique: bool


@dataclass(slots=True, eq=False)
class Relation:
    """A table or a view."""

    schema: str
    name: str
    written: str  # As SQL must spell it, with its schema where the name alone would not find it
    kind: str
    comment: str
    columns: tuple[Column, ...]
    indexes: tuple[Index, ...]
    links: list["Link"] = field(default_factory=list, repr=False)  # From it and to it
    # Itself and the tables that differ from it only in a number or a schema: shards, tenants, months
    family: Sequence["Relation"] = field(default=(), repr=False)

    @property
    def primary_key(self) -> tuple[str, ...]:
        return next((index.columns for index in self.indexes if index.is_primary), ())

    def column(self, name: str) -> Column | None:
        return next((each for each in self.columns if each.name.lower() == name.lower()), None)

    def spelled(self, names: Sequence[str]) -> str:
        return ", ".join(column.written if (column := self.column(name)) else name for name in names)


class Link(NamedTuple):
    source: Relation
    columns: tuple[str, ...]
    target: Relation
    target_columns: tuple[str, ...]
    is_inferred: bool

    def other(self, relation: Relation) -> Relation:
        return self.target if relation is self.source else self.source


@dataclass(slots=True)
class Schema:
    relations: list[Relation]
    search_path: list[str]
    time_zone: str
    by_name: dict[str, list[Relation]]  # In lower case
    by_term: dict[str, dict[Relation, float]]  # How strongly a word points to each table
    unoffered: set[str]  # Names of partitions and the like, which SQL may still use
    gaps: list[DatabaseFailure]

    def named(self, name: str, schema: str | None = None) -> list[Relation]:
        """In any case and, if none is given, any schema; the one that SQL would find comes first."""
        found = self.by_name.get(name.lower(), [])
        if schema:
            return [each for each in found if each.schema.lower() == schema.lower()]
        path = {each: place for place, each in enumerate(self.search_path)}
        return sorted(found, key=lambda each: (each.name != name, path.get(each.schema, len(path))))
