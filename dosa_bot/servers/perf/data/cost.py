"""Has the server plan a statement, which checks its names and types, and refuses one that would read too much."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Mapping

from dosa_bot.errors import DosaError
from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Database, Statement
from dosa_bot.servers.perf.guard.mysql_tokens import keyword, tokenize
from dosa_bot.servers.perf.tuning import postgresql_plans
from dosa_bot.servers.perf.tuning.catalogue import Name, Record, fetch_tables, records_of
from dosa_bot.servers.perf.tuning.predicates import read_tables

# PostgreSQL's cost covers joins, sorts and LIMIT. Scanning and grouping a row of usual width costs this much.
_COST_OF_A_ROW = 0.05
# Dosa's connections allow a column that is neither grouped nor aggregated, which gives any row's value.
_STRICT_GROUPING = " /*+ SET_VAR(sql_mode = 'IGNORE_SPACE,ONLY_FULL_GROUP_BY') */ "
_EQUALITY_FILTERED = 10  # MySQL's guess, in percent, at what an equality with no index keeps

_FILTER = Words(
    ko="{table}(약 {rows:,.0f}행)의 범위를 인덱스가 있는 컬럼({columns})으로 좁히세요. "
    "컬럼을 함수로 감싸면 인덱스를 못 씁니다.",
    en="Narrow {table} (about {rows:,.0f} rows) by a range on an indexed column ({columns}), with no function around it.",
)
_NO_INDEX = Words(
    ko="{table}(약 {rows:,.0f}행)에는 범위를 좁힐 인덱스가 없습니다.",
    en="{table} (about {rows:,.0f} rows) has no index to narrow it by.",
)
_MULTIPLIES = Words(
    ko="조인이나 서브쿼리가 행 수를 크게 불립니다. 모든 조인에 키 조건을 주고, 조인 전에 집계하세요.",
    en="A join or subquery multiplies the rows: give every join a condition on a key, and aggregate before joining.",
)
_OR_LIMIT = Words(
    ko="정렬이나 집계가 없다면 LIMIT도 도움이 됩니다.", en="A LIMIT helps if nothing is sorted or aggregated."
)


class TooCostly(DosaError):
    ko = "실행하지 않았습니다: 실행 계획상 약 {rows:,.0f}행을 읽는 부담이며, 한도는 {limit:,}행입니다. {advice}"
    en = "Not run: its plan is as costly as reading about {rows:,.0f} rows, and the limit is {limit:,}. {advice}"


async def check_plan(database: Database, sql: str, limit: int) -> None:
    """`sql` has been vetted, for an asker who may read rows."""
    if database.engine == "postgresql":
        plan = await postgresql_plans.fetch_plan(database, sql, analyze=False, show_values=True)
        rows = (plan.cost or 0) / _COST_OF_A_ROW
        # A scan with no count of its own reads the whole table.
        scanned: dict[Name, float] = {
            (each.schema, each.table): each.rows_read or math.inf for each in plan.scans
        }
    else:
        steps = await _mysql_steps(database, sql)
        if (rows := _mysql_rows(steps, {})) <= limit:
            return
        rows, scanned = await asyncio.to_thread(_look_closer, steps, sql)
    if rows > limit:
        raise TooCostly(rows=rows, limit=limit, advice=await _advice(database, scanned, limit))


async def _advice(database: Database, scanned: dict[Name, float], limit: int) -> Words:
    tables = await fetch_tables(database, scanned)
    read = {name: min(scanned[name], table.rows) for name, table in tables.items()}
    advice = [_OR_LIMIT]
    if read:
        table = tables[max(read, key=lambda name: read[name])]
        columns = ", ".join(dict.fromkeys(index.keys[0] for index in table.shape.indexes if index.keys))
        advice.insert(
            0,
            (_FILTER if columns else _NO_INDEX).fill(
                table=table.shape.name, rows=table.rows, columns=columns
            ),
        )
        if sum(read.values()) < limit / 5:
            advice.insert(0, _MULTIPLIES)
    return Words(ko=" ".join(each.ko for each in advice), en=" ".join(each.en for each in advice))


async def _mysql_steps(database: Database, sql: str) -> list[Record]:
    # MariaDB's strict grouping would refuse columns that a grouped key determines.
    is_mariadb = (await database.release()).flavor == "mariadb"
    explain = f"EXPLAIN {sql}" if is_mariadb else f"EXPLAIN FORMAT=TRADITIONAL {_strictly_grouped(sql)}"
    return records_of(await database.fetch(Statement(explain, is_users=True)))


def _strictly_grouped(sql: str) -> str:
    depth = 0
    for token in tokenize(sql):
        depth += {"(": 1, ")": -1}.get(keyword(token), 0)
        if keyword(token) == "SELECT" and not depth:
            return sql[: token.end] + _STRICT_GROUPING + sql[token.end :]
    return sql


def _look_closer(steps: list[Record], sql: str) -> tuple[float, dict[Name, float]]:
    """MySQL's estimates ignore a LIMIT, which only the statement shows."""
    from dosa_bot.servers.perf.data.trees import early_limits

    names = {each.alias: (each.schema, each.name) for each in read_tables(sql, "mysql")}
    scanned = {names[step["table"]]: float(step["rows"] or 0) for step in steps if step["table"] in names}
    return _mysql_rows(steps, early_limits(sql)), scanned


def _mysql_rows(steps: list[Record], limits: Mapping[str, float]) -> float:
    selects: dict[str, list[Record]] = defaultdict(list)
    for step in steps:
        if step["rows"]:
            selects[step["id"]].append(step)
    total, outer_rows = 0.0, 1.0
    for joined in selects.values():
        first = joined[0]
        examined, produced = _join_rows(joined)
        is_outermost = first["select_type"] in ("SIMPLE", "PRIMARY") and "" in limits
        wanted = limits.get("" if is_outermost else first["table"], math.inf)
        if wanted < produced and "temporary" not in first["extra"]:
            sorted_first = float(first["rows"]) if "filesort" in first["extra"] else 0
            examined, produced = sorted_first + examined * wanted / produced, wanted
        if first["select_type"].startswith(("DEPENDENT", "UNCACHEABLE")):
            examined *= outer_rows
        elif first["select_type"] != "SUBQUERY":
            outer_rows = produced
        total += examined
    return total


def _join_rows(steps: list[Record]) -> tuple[float, float]:
    """The rows that one SELECT examines, and those that it gives."""
    examined, produced = 0.0, 1.0
    for step in steps:
        rows, kept = float(step["rows"]), float(step.get("filtered") or 100)
        if step["ref"] and any(sign in step["extra"] for sign in ("FirstMatch", "Not exists")):
            rows = 1
        if "hash join" in step["extra"] and kept <= _EQUALITY_FILTERED:
            examined, produced = examined + rows, max(produced, rows)
        else:
            examined, produced = examined + produced * rows, max(produced * rows * kept / 100, 1)
    return examined, produced
