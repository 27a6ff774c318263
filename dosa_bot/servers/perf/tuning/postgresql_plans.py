"""Gets a plan from PostgreSQL, and reads its JSON."""

import json
import re
import secrets
from dataclasses import dataclass, replace
from typing import Any

from dosa_bot.masking import mask_sql
from dosa_bot.servers.perf.connections import Database, Outcome, Rows, Statement
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.tuning.parameters import count_parameters
from dosa_bot.servers.perf.tuning.plans import Plan, Scan, Spill, Step

Node = dict[str, Any]
# The NULLs that stand in for parameters would prune every partition away.
_FORCE_GENERIC = (("plan_cache_mode", "force_generic_plan"), ("enable_partition_pruning", "off"))
_CONDITIONS = {
    "Index Cond": "on",
    "Recheck Cond": "on",
    "Hash Cond": "on",
    "Merge Cond": "on",
    "Join Filter": "filter",
    "Filter": "filter",
    "One-Time Filter": "if",
    "Sort Key": "by",
    "Group Key": "by",
}
_JOINS = ("Nested Loop", "Hash Join", "Merge Join")
_READS_ALL_FIRST = ("Sort", "Hash", "Aggregate", "SetOp", "Bitmap Heap Scan")
_NEEDS_ALL = ("Aggregate", "WindowAgg", "SetOp", "Unique", "Group")
_CAST_OF_A_VALUE = re.compile(
    r"(?<=\?)::(?:character varying|double precision|time\w* with\w* time zone|\w+)(?:\[\])?"
)


async def fetch_plan(database: Database, sql: str, *, analyze: bool, show_values: bool) -> Plan:
    statements = plan_statements(sql, analyze)
    return read_outcomes(await database.run(statements), show_values, is_generic=count_parameters(sql) > 0)


def plan_statements(sql: str, analyze: bool = False) -> list[Statement]:
    """To be sent in one batch, which leaves nothing on the connection."""
    options = "FORMAT JSON, VERBOSE" + ", ANALYZE" * analyze
    if not (count := count_parameters(sql)):
        return [Statement(f"EXPLAIN ({options}) {sql}", is_users=True)]
    # GENERIC_PLAN would do from version 16, but only over the simple protocol, which Dosa never uses.
    name, nulls = f"dosa_plan_{secrets.token_hex(6)}", ", ".join(["NULL"] * count)
    return [
        Statement(f"PREPARE {name} AS {sql}", is_users=True),
        Statement(f"EXPLAIN ({options}) EXECUTE {name}({nulls})", is_users=True, settings=_FORCE_GENERIC),
        Statement(f"DEALLOCATE {name}"),
    ]


def read_outcomes(outcomes: list[Outcome], show_values: bool = False, is_generic: bool = False) -> Plan:
    for outcome in outcomes:
        if not isinstance(outcome, Rows):
            raise outcome
        if outcome.rows:
            [document] = json.loads(outcome.rows[0][0] or "")
            top = document["Plan"]
            plan = Plan(
                cost=top["Total Cost"], milliseconds=document.get("Execution Time"), is_generic=is_generic
            )
            _read(top, _Above(), plan, show_values)
            return plan
    raise refusals.TooLong(limit="a plan of 8 MB")


@dataclass(frozen=True, slots=True)
class _Above:
    """What the nodes above ask of this one."""

    depth: int = 0
    share: float = 1  # Of its rows that are fetched before a LIMIT is met
    needed: float = float("inf")
    workers: int = 0
    is_cut_short: bool = False
    is_under_append: bool = False


def _read(node: Node, above: _Above, plan: Plan, show_values: bool) -> None:
    kind, children = node["Node Type"], node.get("Plans", [])
    loops = node.get("Actual Loops")
    rows = node["Plan Rows"] * _parallel_divisor(above.workers)
    plan.steps.append(
        Step(
            above.depth,
            _operation(node),
            _detail(node, show_values),
            node["Plan Rows"],
            node.get("Actual Rows") if loops else None,
            loops,
            node.get("Actual Total Time"),
            above.is_cut_short or kind in ("BitmapAnd", "BitmapOr"),  # These two count no rows.
            kind if above.is_under_append and "Relation Name" in node and not children else "",
        )
    )
    if "Relation Name" in node and loops != 0:
        plan.scans.append(_scan(node, above, rows))
    if spill := _spill(node):
        plan.spills.append(spill)
    if kind == "Sort" and above.share == 1:
        plan.sorted_rows = max(plan.sorted_rows, rows)

    below = replace(above, depth=above.depth + 1, is_under_append=kind.endswith("Append"))
    if kind == "Limit":
        offered = max(children[-1]["Plan Rows"], 1)
        # Its cost tells how far it reads, which counts an OFFSET too.
        start, end = children[-1]["Startup Cost"], children[-1]["Total Cost"]
        share = min(max((node["Total Cost"] - start) / max(end - start, 0.01), rows / offered), 1)
        below = replace(below, share=share, needed=min(above.needed, share * offered), is_cut_short=True)
    elif kind in _JOINS:
        below = replace(below, needed=min(above.needed, rows))
        below = replace(below, is_cut_short=above.is_cut_short or kind == "Merge Join")
    elif kind.startswith("Gather"):
        below = replace(below, workers=node["Workers Planned"])
    if kind in _READS_ALL_FIRST:
        below = replace(below, share=1, is_cut_short=False)
    if kind in _NEEDS_ALL:
        below = replace(below, needed=float("inf"))
    for child in children:
        role = child["Parent Relationship"]
        if role in ("InitPlan", "SubPlan"):
            _read(child, _Above(below.depth, is_cut_short=True), plan, show_values)
        else:
            stops_early = kind == "Nested Loop" and role == "Inner" and node["Join Type"] in ("Semi", "Anti")
            _read(child, replace(below, is_cut_short=below.is_cut_short or stops_early), plan, show_values)


def _parallel_divisor(workers: int) -> float:
    """A parallel node's estimate is one process's part, and the leader takes less the more workers it has."""
    return workers + max(1 - 0.3 * workers, 0)


def _scan(node: Node, above: _Above, rows: float) -> Scan:
    bitmap: Node = next(
        (each for each in node.get("Plans", []) if each["Node Type"].startswith("Bitmap")), {}
    )
    conditions = [node[key] for key in ("Index Cond", "Recheck Cond", "Filter") if key in node]
    read: float | None = None
    if loops := node.get("Actual Loops"):
        read = (node["Actual Rows"] + node.get("Rows Removed by Filter", 0)) * loops
        rows = node["Actual Rows"] * loops
    elif bitmap:
        read = bitmap["Plan Rows"]
    elif "Index Cond" in node or node["Node Type"] in ("Tid Scan", "Tid Range Scan", "Sample Scan"):
        read = rows * above.share
    kept = rows if loops else rows * above.share
    return Scan(
        node["Schema"],
        node["Relation Name"],
        node["Alias"],
        node.get("Index Name") or bitmap.get("Index Name", ""),
        read,
        above.share,
        kept,
        min(kept, above.needed),
        " AND ".join(conditions),
    )


def _spill(node: Node) -> Spill | None:
    parts = [node, *node.get("Workers", [])]
    kilobytes = sum(each["Sort Space Used"] for each in parts if each.get("Sort Space Type") == "Disk")
    if kilobytes := kilobytes + sum(each.get("Disk Usage", 0) for each in parts):
        return Spill(_operation(node), kilobytes * 1024)
    return Spill(f"Hash ({node['Hash Batches']} batches)") if node.get("Hash Batches", 1) > 1 else None


def _operation(node: Node) -> str:
    words = [
        node.get("Subplan Name") and f"{node['Subplan Name']}:",
        node["Parallel Aware"] and "Parallel",
        node.get("Strategy") == "Hashed" and "Hash",
        node["Node Type"],
        node.get("Join Type", "Inner") != "Inner" and f"({node['Join Type']})",
        node.get("Scan Direction") == "Backward" and "Backward",
        "Index Name" in node and f"using {node['Index Name']}",
    ]
    if source := node.get("Relation Name") or node.get("CTE Name") or node.get("Function Name"):
        words += [f"on {source}", node.get("Alias", source) != source and node["Alias"]]
    return " ".join(word for word in words if word)


def _detail(node: Node, show_values: bool) -> str:
    parts = []
    for key, word in _CONDITIONS.items():
        if value := node.get(key):
            text = value if isinstance(value, str) else ", ".join(value)
            # The planner folds functions into constants, so a literal here may have come from a row.
            text = text if show_values else _CAST_OF_A_VALUE.sub("", mask_sql(text, "postgresql"))
            parts.append(f"{word} {text}")
    if removed := node.get("Rows Removed by Filter"):
        parts.insert(0, f"removed {removed:,.0f}")
    if pruned := node.get("Subplans Removed"):
        parts.append(f"{pruned} partitions pruned")
    return "; ".join(parts)
