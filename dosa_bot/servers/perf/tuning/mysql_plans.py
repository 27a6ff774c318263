"""Gets a plan from MySQL or MariaDB. The tabular form is used because it prints no values."""

import re
from collections.abc import Sequence

from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Database, Statement
from dosa_bot.servers.perf.failures import DatabaseFailure, Rejected
from dosa_bot.servers.perf.guard.mysql import POLICY
from dosa_bot.servers.perf.guard.mysql_reading import read_query
from dosa_bot.servers.perf.guard.mysql_tokens import tokenize
from dosa_bot.servers.perf.tuning.catalogue import Record, fetch_all, records_of
from dosa_bot.servers.perf.tuning.plans import Plan, Scan, Spill, Step, shortened
from dosa_bot.servers.perf.tuning.predicates import TableRef

_ACCESS = {
    "ALL": "Table scan",
    "index": "Index scan",
    "range": "Index range scan",
    "ref": "Index lookup",
    "ref_or_null": "Index lookup",
    "eq_ref": "Unique-key lookup",
    "const": "Unique-key lookup",
    "index_merge": "Index merge",
}
_READ_WHILE_PLANNING = re.compile("impossible|no matching|not found|optimized away", re.IGNORECASE)
# Errors about names and syntax. Any other may have come from computing with a row's value.
_ERRORS_OF_THE_TEXT = frozenset(
    {
        1046,
        1052,
        1054,
        1055,
        1056,
        1060,
        1064,
        1066,
        1111,
        1140,
        1146,
        1176,
        1191,
        1222,
        1235,
        1241,
        1248,
        1267,
    }
)
_CONVERSION = re.compile(r"Cannot use (?:ref|range) access on index '(.+?)' due to .* on field '(.+?)'$")
_NUMBER = r"[\d.]+(?:e[-+]?\d+)?"
_TREE_LINE = re.compile(
    rf"(?P<indent> *)-> (?P<operation>.*?)(?: +\(cost=\S+ rows=(?P<rows>{_NUMBER})\))?"
    rf"(?: +\(actual time=\S+?\.\.(?P<time>{_NUMBER}) rows=(?P<actual>{_NUMBER}) loops=(?P<loops>{_NUMBER})\)"
    r"| +\(never executed\))?"
)
_SPILLS = {"Sort_merge_passes": "Sort", "Created_tmp_disk_tables": "Temporary table"}
_COUNTERS = Statement(f"SHOW SESSION STATUS WHERE variable_name IN {tuple(_SPILLS)}")


class PlanWithheld(DatabaseFailure):
    ko = (
        "MySQL은 유니크 키 조회, MIN/MAX, "
        "상수 서브쿼리를 계획하면서 행을 읽기 때문에 계획에 그 값이 드러납니다."
    )
    en = (
        "MySQL reads rows to plan a unique-key lookup, a MIN or MAX, or a constant subquery, so the plan "
        "would give their values away."
    )
    fix = Words(
        ko="{server}에 read_rows: true를 설정하면 계획 전체를 보여 줍니다.",
        en="With read_rows: true on {server}, the whole plan is shown.",
    )


async def fetch_plan(
    database: Database, sql: str, tables: Sequence[TableRef], *, analyze: bool, show_values: bool
) -> Plan:
    if not show_values and _calls_stored_function(sql):
        raise PlanWithheld
    is_mariadb = (await database.release()).flavor == "mariadb"
    command = "EXPLAIN" if is_mariadb else "EXPLAIN FORMAT=TRADITIONAL"
    try:
        rows = await database.fetch(Statement(f"{command} {sql}", is_users=True))
    except Rejected as failure:
        raise (
            failure if show_values or failure.values["code"] in _ERRORS_OF_THE_TEXT else PlanWithheld
        ) from None
    records = records_of(rows)
    if not show_values and any(map(_was_read_while_planning, records)):
        raise PlanWithheld
    plan = _read_table(records, sql, tables)
    # No other warning is kept: one of them spells out the statement, with the rows that were read for it.
    found = (_CONVERSION.search(warning) for warning in rows.warnings)
    plan.conversions = list(dict.fromkeys((each[1], each[2]) for each in found if each))
    if analyze:
        run = Statement(f"{'ANALYZE' if is_mariadb else 'EXPLAIN ANALYZE'} {sql}", is_users=True)
        before, measured, after = await fetch_all(database, [_COUNTERS, run, _COUNTERS])
        if is_mariadb:
            plan.steps = _read_table(measured, sql, tables).steps
        else:
            plan.steps = _read_tree(measured[0]["explain"])
            plan.milliseconds = plan.steps[0].milliseconds if plan.steps else None
        plan.spills = [Spill(_SPILLS[each["variable_name"]]) for each in after if each not in before]
    return plan


def _calls_stored_function(sql: str) -> bool:
    built_in = [POLICY.functions[kind] for kind in ("functions", "other_functions")]
    return any(
        schema or not is_bare or not any(name.lower() in names for names in built_in)
        for schema, name, is_bare in read_query(tokenize(sql)).functions
    )


def _was_read_while_planning(record: Record) -> bool:
    is_constant = record["type"] in ("const", "system") or record["select_type"] == "SUBQUERY"
    return is_constant or bool(_READ_WHILE_PLANNING.search(record["extra"]))


def _read_table(records: list[Record], sql: str, tables: Sequence[TableRef]) -> Plan:
    plan = Plan()
    is_limited = bool(re.search(r"(?i)\bLIMIT\s+\d+\s*$", sql))
    # With nothing to filter, group or add up, a scan stops at the LIMIT.
    is_stopped = is_limited and "(" not in sql and not records[0]["extra"]
    fan_outs: dict[str, float] = {}  # For each SELECT, the rows that its join has given so far
    for record in records:
        alias, access, extra, index = record["table"], record["type"], record["extra"], record["key"]
        words = [
            record["select_type"] not in ("SIMPLE", "PRIMARY")
            and f"{record['select_type']} #{record['id']}:",
            _ACCESS.get(access, access) or "No table",
            index and f"using {index}",
            alias and f"on {alias}",
        ]
        details = [
            record["ref"] and f"on {record['ref']}",
            record["possible_keys"] and not index and f"could use {record['possible_keys']}",
            record.get("partitions") and f"{record['partitions'].count(',') + 1} partitions",
            extra,
        ]
        rows, actual = _leading_number(record["rows"]), _leading_number(record.get("r_rows", ""))
        plan.steps.append(
            Step(
                0 if record["select_type"] in ("SIMPLE", "PRIMARY") else 1,
                " ".join(word for word in words if word),
                "; ".join(detail for detail in details if detail),
                rows,
                actual,
                is_cut_short=is_limited,
            )
        )
        share, lookups = float(record.get("filtered") or 100) / 100, fan_outs.get(record["id"], 1)
        fan_outs[record["id"]] = lookups * (rows or 1) * share
        if "temporary" in extra or ("filesort" in extra and not is_limited):
            plan.sorted_rows = max(plan.sorted_rows, (rows or 0) * share)
        if rows is not None and not alias.startswith("<") and not (is_stopped and record is records[0]):
            # Walking an index for its order, it expects to meet the LIMIT soon, and may read everything.
            read = None if access == "index" and "where" in extra else rows
            if access in ("ref", "eq_ref") and "where" in extra and not is_limited:
                read = rows * lookups  # Its filter is applied too late to spare the lookups.
            named = next((each for each in tables if each.alias == alias), TableRef(None, alias, alias))
            # Up to a third may be a fixed guess, and so may all. Between them it comes from a histogram.
            kept = rows * share if 0.34 < share < 1 else None
            plan.scans.append(Scan(named.schema, named.name, alias, index, read, rows_kept=kept))
    return plan


def _leading_number(text: str) -> float | None:
    return float(found[0]) if (found := re.match(_NUMBER, text)) else None


def _read_tree(tree: str) -> list[Step]:
    steps: list[Step] = []
    stopped_below = None  # The depth of the LIMIT that is above this line
    for line in filter(None, map(_TREE_LINE.fullmatch, tree.splitlines())):
        depth = len(line["indent"]) // 4
        if stopped_below is not None and depth <= stopped_below:
            stopped_below = None
        operation, _, detail = line["operation"].partition(": ")
        numbers = [_leading_number(line[name] or "") for name in ("rows", "actual", "loops", "time")]
        rows, actual, loops, time = numbers
        # Without a histogram a filter's estimate is a fixed share, which no ANALYZE TABLE would mend.
        is_unsure = stopped_below is not None or " on " not in operation
        steps.append(Step(depth, shortened(operation, 120), detail, rows, actual, loops, time, is_unsure))
        if operation == "Limit" and stopped_below is None:
            stopped_below = depth
    return steps
