"""What sqlglot's tree tells of a statement. sqlglot is slow to import, so this is imported late, in a thread."""

import difflib
import math
from collections import defaultdict
from collections.abc import Iterable

from sqlglot import exp

from dosa_bot.inventory import Engine
from dosa_bot.language import Words
from dosa_bot.servers.perf.data.schema import Relation, Schema
from dosa_bot.servers.perf.data.words import words_of
from dosa_bot.servers.perf.tuning.syntax_trees import parse

_NO_TABLE = Words(ko="{name} 테이블이 없습니다.{hint}", en="There is no table {name}.{hint}")
_NO_COLUMN = Words(
    ko="{tables}에 {name} 컬럼이 없습니다.{hint}", en="There is no column {name} in {tables}.{hint}"
)
_NEAR = Words(ko=" 비슷한 이름: {names}", en=" Did you mean: {names}?")
_ELSEWHERE = Words(ko=" 그 컬럼이 있는 테이블: {names}", en=" It is in: {names}.")
_COLUMNS = Words(ko=" 있는 컬럼: {names}", en=" The columns are: {names}.")
_SYSTEM_SCHEMAS = ("pg_catalog", "information_schema", "mysql", "performance_schema", "sys")
_BUILT_IN_NAMES = frozenset(
    {
        "ctid",
        "xmin",
        "xmax",
        "tableoid",
        "user",
        "current_role",
        "current_schema",
        "utc_date",
        "utc_timestamp",
    }
)
_MOST_NAMES = 5
_MOST_LISTED = 30


def unknown_names(sql: str, engine: Engine, schema: Schema) -> list[Words]:
    """Every name that is surely wrong, where a server stops at the first."""
    if (tree := parse(sql, engine)) is None:
        return []
    defined = {each.alias.lower() for each in tree.find_all(exp.CTE)}
    # What each alias may stand for. None is a source whose columns are not known.
    sources: dict[str, list[Relation | None]] = defaultdict(list)
    wrong_tables: dict[tuple[str, str], None] = {}
    for table in tree.find_all(exp.Table):
        name = table.name.lower()
        found = None if name in defined and not table.db else _resolve(table, schema)
        sources[table.alias_or_name.lower()].append(found)
        is_elsewhere = table.db.lower() in _SYSTEM_SCHEMAS or name.startswith("pg_") or name == "dual"
        if engine == "mysql" and table.db and schema.search_path and table.db not in schema.search_path:
            is_elsewhere = True
        if name and not (found or is_elsewhere or name in defined or name in schema.unoffered):
            wrong_tables[table.db, table.name] = None
    has_opaque_source = any(
        None in each for alias, each in sources.items() if alias not in defined
    ) or tree.find(exp.Unnest, exp.Lateral, exp.Values)
    for subquery in tree.find_all(exp.Subquery):
        sources[subquery.alias.lower()].append(None)

    aliases = {each.alias.lower() for each in tree.find_all(exp.Alias)} | _BUILT_IN_NAMES | sources.keys()
    aliases |= {name.name.lower() for each in tree.find_all(exp.TableAlias) for name in each.columns}
    everything = list(dict.fromkeys(each for found in sources.values() for each in found if each))
    wrong_columns: dict[str, list[Relation]] = {}
    for column in tree.find_all(exp.Column):
        meant = sources.get(column.table.lower(), [None])
        if column.is_star or (
            None in meant if column.table else has_opaque_source or column.name.lower() in aliases
        ):
            continue
        tables = [each for each in meant if each] if column.table else everything
        if tables and not any(_has(each, column.name, engine) for each in tables):
            wrong_columns[column.name] = tables

    problems = [_no_table(*each, schema) for each in list(wrong_tables)[:_MOST_NAMES]]
    return problems + [_no_column(*each) for each in list(wrong_columns.items())[:_MOST_NAMES]]


def _resolve(table: exp.Table, schema: Schema) -> Relation | None:
    found = schema.named(table.name, table.db)
    reachable = (each for each in found if table.db or each.schema in schema.search_path)
    return next((each for each in reachable if each.name == table.name), None)


def _has(relation: Relation, name: str, engine: Engine) -> bool:
    return (
        bool(relation.column(name))
        if engine == "mysql"
        else any(each.name == name for each in relation.columns)
    )


def _no_table(schema_name: str, name: str, schema: Schema) -> Words:
    near = [schema.named(each)[0].written for each in _near(name, schema.by_name)]
    hint = _NEAR.fill(names=", ".join(near)) if near else ""
    return _NO_TABLE.fill(name=".".join(filter(None, (schema_name, name)))[:80], hint=hint)


def _no_column(name: str, tables: list[Relation]) -> Words:
    columns = {each.name.lower(): each.written for table in tables for each in table.columns}
    joined = dict.fromkeys(link.other(table) for table in tables for link in table.links)
    holders = [each.written for each in joined if each.column(name) and each not in tables]
    if near := _near(name, columns):
        hint = _NEAR.fill(names=", ".join(columns[each] for each in near))
    elif holders:
        hint = _ELSEWHERE.fill(names=", ".join(holders[:_MOST_NAMES]))
    else:
        listed = list(columns.values())
        hint = _COLUMNS.fill(names=", ".join(listed[:_MOST_LISTED] + ["…"] * (len(listed) > _MOST_LISTED)))
    return _NO_COLUMN.fill(
        name=name[:80], tables=", ".join(each.written for each in tables[:_MOST_NAMES]), hint=hint
    )


def _near(name: str, known: Iterable[str]) -> list[str]:
    """A slip of the fingers, or a word too many or too few: `total_amount` for `total`."""
    words, known = set(words_of(name[:80])), list(known)
    if close := difflib.get_close_matches(name[:80].lower(), known, cutoff=0.7):
        return close
    return [
        each for each in known if (own := set(words_of(each)) - {"id"}) and (own <= words or words <= own)
    ][:3]


def early_limits(sql: str) -> dict[str, float]:
    """The rows after which MySQL stops a SELECT, by its tables' aliases. The outermost is under `""`."""
    limits: dict[str, float] = defaultdict(float)
    tree = parse(sql, "mysql")
    for select in tree.find_all(exp.Select) if tree else ():
        counts = [each.expression for key in ("limit", "offset") if (each := select.args.get(key))]
        reads_all = any(each.parent_select is select for each in select.find_all(exp.AggFunc, exp.Window))
        stops = counts and all(each and each.is_int for each in counts) and not reads_all
        aliases = [each.alias_or_name for each in select.find_all(exp.Table) if each.parent_select is select]
        for alias in aliases + [""] * (select is tree):
            limits[alias] = max(limits[alias], sum(int(each.name) for each in counts) if stops else math.inf)
    return dict(limits)
