"""Judges a table's indexes against a statement's predicates.

This says what would serve the statement, and not whether that is worth having: the caller brings the
evidence that many rows are read.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dosa_bot.inventory import Engine
from dosa_bot.masking import mask_sql
from dosa_bot.servers.perf.tuning.predicates import Predicate, Wrap, signature

MAX_KEYS = 4
_TEXT = re.compile(r"(var)?char|character|(tiny|medium|long|ci)?text")
_INTEGER = re.compile(r"(small|big)?int(eger|[248])?$")
_NO_BTREE = re.compile(r"json$|xml|point|polygon|geometry|geography|tsvector|vector")
_TIME = re.compile("date|time")
# On PostgreSQL these are worth indexing as they stand. The rest are better moved to the other side.
_INDEXABLE_FUNCTIONS = frozenset(
    {"lower", "upper", "md5", "trim", "btrim", "left", "right", "substring", "coalesce", "replace", "->>"}
)


@dataclass(frozen=True, slots=True)
class Index:
    name: str
    keys: tuple[str, ...]  # A column's bare name, or an expression as the catalogue prints it
    is_unique: bool = False
    is_partial: bool = False
    is_usable: bool = True  # Valid and visible
    method: str = "btree"
    serves_like: bool = True  # On PostgreSQL that takes the C collation or a pattern operator class.


@dataclass(frozen=True, slots=True)
class TableShape:
    schema: str | None
    name: str
    columns: Mapping[str, str]  # Each one's type, as the catalogue prints it
    indexes: Sequence[Index] = ()
    distinct: Mapping[str, float] = field(default_factory=dict)  # Values in each column, where known


@dataclass(frozen=True, slots=True)
class Key:
    column: str
    expression: str = ""
    is_descending: bool = False
    is_for_like: bool = False


@dataclass(frozen=True, slots=True)
class Missing:
    keys: tuple[Key, ...]
    partly_served_by: Index | None = None  # It narrows the search by some of these columns already.
    rewrite: Predicate | None = None  # The index helps only once this predicate's wrap is gone.
    unusable_twin: Index | None = None  # The very index, but invalid or invisible: mend it instead.
    is_for_filter: bool = True  # Otherwise it is for a join or an order.
    is_arm: bool = False  # For one arm of an OR, whose other arms need their indexes too

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(key.column for key in self.keys)


@dataclass(frozen=True, slots=True)
class Defeated:
    index: Index
    column: str
    wrap: Wrap
    instead: Key | None = None  # An index on this would serve the statement as it is written.


Verdict = Missing | Defeated


def judge(predicates: Sequence[Predicate], table: TableShape, engine: Engine) -> Verdict | None:
    """The likeliest reason that the statement reads too much of this table. Pass all its predicates."""
    return next(iter(verdicts(predicates, table, engine)), None)


def verdicts(
    predicates: Sequence[Predicate],
    table: TableShape,
    engine: Engine,
    *,
    may_quote: bool = False,
    alias: str | None = None,
) -> list[Verdict]:
    """Likeliest first. Only with `may_quote` may a key hold constants. `alias` picks one use of the table."""
    found: list[Verdict] = []
    for own in _uses(predicates, table, engine):
        if alias is not None and own[0].tables[0].alias != alias:
            continue
        use = _Use(table, engine, may_quote)
        always = [each for each in own if not each.branch]
        found += use.judge(always, _is_driven(own, predicates))
        if not any(use.leading_index(each) for each in always if each.kind == "equality"):
            for branch in dict.fromkeys(each.branch for each in own if each.branch):
                found += use.judge([each for each in own if each.branch == branch], is_driven=False)
    return list(dict.fromkeys(found))


def serving_index(
    predicates: Sequence[Predicate], table: TableShape, engine: Engine
) -> tuple[Index, bool] | None:
    """The index that best narrows the search, and whether it is a unique key that is given whole."""
    use = _Use(table, engine, may_quote=False)
    for own in _uses(predicates, table, engine):
        always = [each for each in own if not each.branch]
        if unique := use.unique_key(always):
            return unique, True
        kinds = ("equality", "join", "range") if _is_driven(own, predicates) else ("equality", "range")
        searched = [each for kind in kinds for each in always if each.kind == kind]
        searched = searched or [each for each in always if each.is_limited][:1]
        if index := next(filter(None, map(use.leading_index, searched)), None):
            return index, False
    return None


def _is_driven(own: list[Predicate], predicates: Sequence[Predicate]) -> bool:
    """Whether another table is filtered, so that this one could be looked up by its join columns."""
    filters = [each for each in predicates if each.kind in ("equality", "range") or each.is_limited]
    columns = {each.column.lower() for each in own}
    return any(own[0].tables[0] not in each.tables or each.column.lower() not in columns for each in filters)


def _uses(predicates: Sequence[Predicate], table: TableShape, engine: Engine) -> list[list[Predicate]]:
    """The table's predicates, apart for each time that the statement reads it."""
    fold = str.lower if engine == "mysql" else str
    columns = {fold(name): name for name in table.columns}
    uses: dict[tuple[int, str], list[Predicate]] = {}
    for predicate in predicates:
        column = columns.get(fold(predicate.column))
        for named in predicate.tables:
            is_here = not (named.schema and table.schema) or fold(named.schema) == fold(table.schema)
            if column and is_here and fold(named.name) == fold(table.name):
                own = replace(predicate, tables=(named,), column=column)
                uses.setdefault((predicate.scope, named.alias), []).append(own)
    return list(uses.values())


class _Use:
    def __init__(self, table: TableShape, engine: Engine, may_quote: bool) -> None:
        self._table = table
        self._engine = engine
        self._may_quote = may_quote
        self._indexes = [each for each in table.indexes if each.is_usable]

    def judge(self, predicates: list[Predicate], is_driven: bool) -> Iterator[Verdict]:
        if self.unique_key(predicates):
            return
        predicates = [replace(each, wrap=self._hindrance(each)) for each in predicates]
        equal = [each for each in predicates if each.kind == "equality" and self._is_clear(each)]
        searched = [each for each in predicates if each.kind in ("equality", "range")]
        joins = [each for each in predicates if each.kind == "join" and is_driven]
        hindered = [each for each in searched + joins if not self._is_clear(each)]
        defeated = [verdict for each in hindered if (verdict := self._defeated(each, equal))]
        yield from defeated

        joins = [each for each in joins if not each.wrap]
        if joins and not any(map(self.leading_index, joins)):
            yield from self._missing(joins[:1] + equal, [])
        hidden = {verdict.column for verdict in defeated}
        usable = [each for each in searched if each.column not in hidden and self._can_be_key(each)]
        if not defeated:
            # A function of a time, such as its date, becomes a range when it is rewritten.
            points = [each for each in usable if each.kind == "equality" and not self._is_period(each)]
            spans = [each for each in usable if each not in points]
            order = [each for each in predicates if each.kind == "order" and not each.wrap]
            is_top_n = bool(order) and order[0].is_limited
            yield from self._missing(points, spans[:1] or (order if is_top_n else []))

    def unique_key(self, predicates: list[Predicate]) -> Index | None:
        equal = [replace(each, wrap=self._hindrance(each)) for each in predicates if each.kind == "equality"]
        whole = (each for each in self._indexes if self._depth(each, equal) == len(each.keys))
        return next((each for each in whole if each.is_unique and not each.is_partial), None)

    def _hindrance(self, predicate: Predicate) -> Wrap | None:
        wrap, column_type = predicate.wrap, self._type(predicate)
        is_postgres, is_text = self._engine == "postgresql", _TEXT.match(column_type)
        match wrap:
            case Wrap(kind="number") if is_postgres:
                return wrap if wrap.name == "decimal" and _INTEGER.match(column_type) else None
            case Wrap(kind="number"):
                return wrap if is_text else None
            case Wrap(kind="pattern") if not is_postgres:
                return None
            case Wrap(kind="cast") if is_postgres:
                is_varying = column_type.startswith(("text", "varchar", "character varying"))
                is_same = wrap.name == column_type or (is_varying and wrap.name in ("text", "varchar"))
                return None if is_same else wrap
        return wrap

    def _type(self, predicate: Predicate) -> str:
        return self._table.columns[predicate.column].lower()

    def _is_period(self, predicate: Predicate) -> bool:
        return bool(predicate.wrap and _TIME.match(self._type(predicate)))

    def _matches(self, index: Index, key: str, predicate: Predicate) -> bool:
        wrap = predicate.wrap
        if wrap is None:
            return key == predicate.column and (index.method == "btree" or predicate.kind != "order")
        if wrap.kind in ("wildcard", "pattern"):
            is_trigram = index.method in ("gin", "gist") and predicate.column in key
            return is_trigram or (wrap.kind == "pattern" and key == predicate.column and index.serves_like)
        if not wrap.expression or key in self._table.columns:
            return False
        wanted = re.escape(signature(wrap.expression, self._engine)).replace(r"\?", ".+")
        return bool(re.fullmatch(wanted, signature(key, self._engine)))

    def _is_clear(self, predicate: Predicate) -> bool:
        return not predicate.wrap or any(
            self._matches(index, key, predicate) for index in self._indexes for key in index.keys
        )

    def _depth(self, index: Index, predicates: Sequence[Predicate]) -> int:
        """How many of the index's leading keys these predicates give."""
        given = [any(self._matches(index, key, each) for each in predicates) for key in index.keys]
        return [*given, False].index(False) if index.method != "fulltext" else 0

    def leading_index(self, predicate: Predicate) -> Index | None:
        plain = [replace(predicate, wrap=self._hindrance(predicate))]
        return next(
            (each for each in self._indexes if not each.is_partial and self._depth(each, plain)), None
        )

    def _defeated(self, predicate: Predicate, equal: list[Predicate]) -> Defeated | None:
        assert predicate.wrap
        for index in self._indexes:
            if index.method == "btree" and predicate.column in index.keys[: self._depth(index, equal) + 1]:
                key = self._key(predicate)
                instead = key if key.expression or key.is_for_like else None
                return Defeated(index, predicate.column, predicate.wrap, instead)
        return None

    def _key(self, predicate: Predicate) -> Key:
        wrap, key = predicate.wrap, Key(predicate.column, is_descending=predicate.is_descending)
        if wrap is None or self._engine == "mysql":
            return key
        if wrap.kind == "function" and wrap.name in _INDEXABLE_FUNCTIONS:
            is_constant_free = mask_sql(wrap.expression, self._engine) == wrap.expression
            if not re.search(r"\$\d|\?|%s", wrap.expression) and (self._may_quote or is_constant_free):
                return replace(key, expression=wrap.expression)
        return replace(key, is_for_like=wrap.kind == "pattern")

    def _can_be_key(self, predicate: Predicate) -> bool:
        wrap, column_type = predicate.wrap, self._type(predicate)
        if wrap and wrap.kind == "wildcard":
            return False
        if wrap and (self._is_clear(predicate) or self._key(predicate).expression):
            return True
        return not (_NO_BTREE.match(column_type) or (wrap and column_type.startswith("json")))

    def _missing(self, points: list[Predicate], tail: list[Predicate]) -> Iterator[Missing]:
        """Equalities first, the most selective leading, then one range or the order."""
        points = sorted(points, key=lambda each: (each.kind != "join", -self._distinct(each)))
        by_key = {self._key(each): each for each in points}
        given = {key.column for key in by_key}
        tail = [each for each in tail if each.column not in given]
        if len({each.is_descending for each in tail}) == 1:  # An index reads backwards as well.
            tail = [replace(each, is_descending=False) for each in tail]
        by_key = dict([*by_key.items(), *((self._key(each), each) for each in tail)][:MAX_KEYS])
        wanted = list(by_key.values())
        first = [each for each in wanted if each in points] or wanted[:1]

        def serves(index: Index) -> bool:
            index = self._as_stored(index)
            return self._depth(index, wanted) >= len(wanted) and self._depth(index, first) >= len(first)

        # A partial index is taken to have been made for the statement that its keys fit.
        if not wanted or any(serves(index) for index in self._indexes):
            return
        if any(index.is_partial and self._depth(index, wanted) == len(index.keys) for index in self._indexes):
            return
        hindered = (each for key, each in by_key.items() if not (key.expression or key.is_for_like))
        yield Missing(
            tuple(by_key),
            partly_served_by=next(filter(None, map(self.leading_index, first)), None),
            rewrite=next((each for each in hindered if not self._is_clear(each)), None),
            unusable_twin=next(filter(serves, self._table.indexes), None),
            is_for_filter=all(each.kind in ("equality", "range") for each in wanted),
            is_arm=bool(wanted[0].branch),
        )

    def _as_stored(self, index: Index) -> Index:
        """InnoDB ends every index with the primary key."""
        primary = [each.keys for each in self._indexes if self._engine == "mysql" and each.name == "PRIMARY"]
        return replace(index, keys=tuple(dict.fromkeys(index.keys + primary[0]))) if primary else index

    def _distinct(self, predicate: Predicate) -> float:
        is_flag = self._type(predicate).startswith(("bool", "tinyint", "enum", "bit"))
        return self._table.distinct.get(predicate.column, 2 if is_flag else 200)
