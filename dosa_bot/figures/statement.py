"""What a query says about its result that the result's text cannot."""

from dataclasses import dataclass

import sqlglot
from sqlglot import exp


@dataclass(frozen=True, slots=True)
class Hints:
    adds_up: list[bool | None]  # For each column; None where the SQL does not say
    limit: int | None = None


def read_hints(sql: str, engine: str, names: list[str]) -> Hints:
    try:
        query = sqlglot.parse_one(sql, read="mysql" if engine == "mysql" else "postgres")
    except sqlglot.errors.SqlglotError:
        query = None
    if not isinstance(query, exp.Query):
        return Hints([None] * len(names))
    aliases = {each.alias.lower(): each for each in query.find_all(exp.Alias)}
    selected = query.selects if len(query.selects) == len(names) else [exp.column(name) for name in names]
    # A bare name may stand for an aggregate of a subquery.
    sources = [
        aliases.get(each.unalias().name.lower(), each) if isinstance(each.unalias(), exp.Column) else each
        for each in selected
    ]
    limit = query.args.get("limit")
    count = limit and (limit.args.get("expression") or limit.args.get("count"))
    return Hints([_adds_up(each) for each in sources], int(count.name) if count and count.is_int else None)


def _adds_up(selected: exp.Expr) -> bool | None:
    aggregates = list(selected.find_all(exp.AggFunc))
    if any(not each.right.is_number for each in selected.find_all(exp.Div)):
        return False
    if not aggregates:
        return None
    if selected.find(exp.Window, exp.Distinct):
        return False
    return all(isinstance(each, exp.Sum | exp.Count) for each in aggregates)
