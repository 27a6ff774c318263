"""Finds the predicates in a statement's tree, for both engines."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import replace

from sqlglot import exp

from dosa_bot.inventory import Engine
from dosa_bot.servers.perf.tuning.predicates import Kind, Predicate, TableRef, Wrap
from dosa_bot.servers.perf.tuning.syntax_trees import DIALECTS, parse, unqualified

_SCOPES = (exp.Select, exp.Update, exp.Delete)
_ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.IntDiv, exp.Neg, exp.DateAdd, exp.DateSub)
_OPERATORS: dict[type[exp.Expr], str] = {
    exp.DPipe: "||",
    exp.JSONExtract: "->",
    exp.JSONExtractScalar: "->>",
    exp.Collate: "COLLATE",
    exp.AtTimeZone: "AT TIME ZONE",
}

# By alias. None is a subquery or a CTE, whose columns have no index.
Sources = dict[str, TableRef | None]


def read_predicates(sql: str, engine: Engine) -> list[Predicate]:
    tree = parse(sql, engine)
    if tree is None:
        return []
    sources = _sources_by_scope(tree)
    found: list[Predicate] = []
    for number, scope in enumerate(tree.find_all(*_SCOPES)):
        try:
            found += _Scope(scope, number, sources, engine).predicates()
        except (RecursionError, AttributeError, TypeError, ValueError):  # A stump leaves holes in a tree.
            continue
    return list(dict.fromkeys(found))


def read_tables(sql: str, engine: Engine) -> list[TableRef]:
    tree = parse(sql, engine)
    scopes = _sources_by_scope(tree).values() if tree else ()
    return list(dict.fromkeys(table for sources in scopes for table in sources.values() if table))


def _sources_by_scope(tree: exp.Expr) -> dict[int, Sources]:
    ctes = {cte.alias for cte in tree.find_all(exp.CTE)}
    scopes: dict[int, Sources] = {id(scope): {} for scope in tree.find_all(*_SCOPES)}
    for node in tree.find_all(exp.Table, exp.Subquery, bfs=False):
        scope = node.find_ancestor(*_SCOPES)
        if scope is None or node.arg_key in ("tables", "expressions"):  # DELETE o FROM …, FOR UPDATE OF o
            continue
        if isinstance(node, exp.Table) and node.name and (node.db or node.name not in ctes):
            scopes[id(scope)][node.alias_or_name] = TableRef(node.db or None, node.name, node.alias_or_name)
        elif isinstance(node, exp.Table) or node.alias:
            scopes[id(scope)][node.alias_or_name] = None
    return scopes


class _Scope:
    def __init__(self, node: exp.Expr, number: int, sources: dict[int, Sources], engine: Engine) -> None:
        self._node = node
        self._number = number
        self._all_sources = sources
        self._sources = sources[id(node)]
        self._engine = engine
        self._branches = itertools.count(1)

    def predicates(self) -> Iterator[Predicate]:
        if where := self._node.args.get("where"):
            yield from self._condition(where.this)
        for join in self._node.find_all(exp.Join):
            if join.find_ancestor(*_SCOPES) is self._node:
                if condition := join.args.get("on"):
                    yield from self._condition(condition)
                for name in join.args.get("using") or ():
                    for table in filter(None, self._sources.values()):
                        yield Predicate((table,), name.name, "join", scope=self._number)
        if order := self._node.args.get("order"):
            yield from self._order(order)

    def _order(self, order: exp.Expr) -> Iterator[Predicate]:
        """An index gives the order only if it can give all of it."""
        keys = [list(self._side(each.this, "order")) for each in order.expressions]
        if all(keys) and len({key.tables for [key] in keys}) == 1:
            is_limited = bool(self._node.args.get("limit"))
            for [key], each in zip(keys, order.expressions, strict=True):
                yield replace(key, is_descending=bool(each.args.get("desc")), is_limited=is_limited)

    def _condition(self, node: exp.Expr) -> Iterator[Predicate]:
        node = node.unnest()
        if isinstance(node, exp.And):
            for part in node.flatten():
                yield from self._condition(part)
        elif isinstance(node, exp.Or):
            yield from self._alternatives([list(self._condition(part)) for part in node.flatten()])
        elif not node.args.get("negate"):
            yield from self._comparison(node)

    def _alternatives(self, arms: list[list[Predicate]]) -> Iterator[Predicate]:
        if not all(arms):  # One arm that no index can serve makes a scan of the whole.
            return
        shared = [each for each in arms[0] if not each.branch and all(each in arm for arm in arms)]
        yield from shared
        for arm in [] if shared else arms:
            branch = next(self._branches)
            yield from (replace(each, branch=each.branch or branch) for each in arm)

    def _comparison(self, node: exp.Expr) -> Iterator[Predicate]:
        left, right = node.this, node.args.get("expression")
        match node:
            case exp.EQ() | exp.NullSafeEQ() | exp.GT() | exp.GTE() | exp.LT() | exp.LTE() if right:
                is_equal = isinstance(node, exp.EQ | exp.NullSafeEQ)
                for side, other in ((left, right), (right, left)):
                    if not (columns := self._columns(other)):
                        yield from self._side(side, "equality" if is_equal else "range", _number(other))
                    elif is_equal and self._is_join(self._columns(side), columns):
                        yield from self._side(side, "join")
            case exp.In():
                first = next(iter(node.expressions), None)
                for side in left.expressions if isinstance(left, exp.Tuple) else [left]:
                    yield from self._side(side, "equality", _number(first))
                if (query := node.args.get("query")) and isinstance(inner := query.unnest(), exp.Select):
                    yield from self._selected_by(inner)
            case exp.Between():
                yield from self._side(left, "range", _number(node.args["low"]))
            case exp.Is() if isinstance(right, exp.Null | exp.Boolean):
                yield from self._side(left, "equality")
            case exp.Escape():
                yield from self._comparison(left)
            case exp.Like() | exp.ILike() if right:
                start = next((each for each in right.dfs() if _is_value(each)), None)
                if isinstance(start, exp.Literal) and start.name.startswith(("%", "_")):
                    wrap = Wrap("wildcard", "LIKE")
                else:
                    wrap = Wrap("wildcard", "ILIKE") if isinstance(node, exp.ILike) else Wrap("pattern")
                yield from self._side(left, "range", wrap)

    def _selected_by(self, query: exp.Select) -> Iterator[Predicate]:
        """`x IN (SELECT y …)` joins on y."""
        number = next(n for n, each in enumerate(query.root().find_all(*_SCOPES)) if each is query)
        for selected in query.expressions[:1]:
            yield from _Scope(query, number, self._all_sources, self._engine)._side(selected, "join")

    def _is_join(self, left: list[exp.Column], right: list[exp.Column]) -> bool:
        if left and left[0].table != right[0].table:
            return True
        return bool(left) and not left[0].table and len(self._sources) > 1

    def _columns(self, node: exp.Expr) -> list[exp.Column]:
        return [each for each in node.find_all(exp.Column) if each.find_ancestor(*_SCOPES) is self._node]

    def _side(self, node: exp.Expr, kind: Kind, otherwise: Wrap | None = None) -> Iterator[Predicate]:
        columns = self._columns(node)
        if len({each.name for each in columns}) != 1:
            return
        column, node = columns[0], node.unnest()
        candidates = [self._sources.get(column.table)] if column.table else self._sources.values()
        if tables := tuple(filter(None, candidates)):
            is_wildcard = otherwise is not None and otherwise.kind == "wildcard"
            wrap = otherwise if node is column or is_wildcard else self._wrap(node)
            yield Predicate(tables, column.name, kind, wrap, self._number)

    def _wrap(self, node: exp.Expr) -> Wrap:
        text = unqualified(node, self._engine)
        if isinstance(node, exp.Cast):
            if not isinstance(inner := node.this.unnest(), exp.Column):
                return replace(self._wrap(inner), expression=text)
            return Wrap("cast", node.to.sql(DIALECTS[self._engine]).lower(), text)
        if isinstance(node, _ARITHMETIC):
            return Wrap("arithmetic", expression=text)
        called = re.match(r'[`"]?([\w.]+)[`"]?\(', text)
        name = _OPERATORS.get(type(node)) or (called[1] if called else node.key).lower()
        return Wrap("function", name, text)


def _is_value(node: exp.Expr) -> bool:
    return isinstance(node, exp.Literal | exp.Placeholder | exp.Parameter | exp.Column)


def _number(node: exp.Expr | None) -> Wrap | None:
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.REAL_TYPES):
        return Wrap("number", "decimal")
    if node is not None and node.is_number:
        return Wrap("number", "integer" if re.fullmatch(r"-?\d+", node.sql()) else "decimal")
    return None
