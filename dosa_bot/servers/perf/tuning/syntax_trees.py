"""sqlglot's trees for statements as servers keep them: normalised, masked or cut short.

sqlglot takes long to import, so only `predicates` imports this, and late.
"""

import logging
import re
from collections.abc import Iterator
from functools import lru_cache

import sqlglot
from sqlglot import exp
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers

from dosa_bot.inventory import Engine
from dosa_bot.servers.perf.tuning.parameters import with_typed_parameters

# Its warnings quote the statement, literals and all.
logging.getLogger("sqlglot").disabled = True

DIALECTS: dict[Engine, str] = {"postgresql": "postgres", "mysql": "mysql"}
_MAX_CHARACTERS = 50_000
_MAX_RETRIES = 4
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"[^"]*+"|`[^`]*+`"""
_LANDMARK = re.compile(
    rf"""(?isx){_QUOTED}|--[^\n]*|/\*.*?\*/|(?P<bracket>[()])|(?P<unclosed>['"`]|/\*)
    |(?P<clause>\b(?:AND|OR|WHERE|GROUP|HAVING|ORDER|LIMIT|FOR|LOCK|UNION|(?:LEFT\ |INNER\ )?JOIN)\b)"""
)
# What MySQL's digests and Dosa's masks write in place of values and keywords
_STAND_INS = re.compile(
    rf"""(?x)(?P<kept>{_QUOTED})|(?P<list>\(\.\.\.\))|(?P<distinct>\bDISTINCTROW\b)
    |,\ ?(?:\.\.\.|…)|\ ?(?:\.\.\.|…)|\bSQL_TSI_"""
)


def parse(sql: str, engine: Engine) -> exp.Expr | None:
    """The tree of the statement, or of as much of its start as can be read."""
    text = _STAND_INS.sub(
        lambda found: found["kept"] or (found["list"] and "(?)") or (found["distinct"] and "DISTINCT") or "",
        sql[:_MAX_CHARACTERS],
    )
    if engine == "postgresql":
        text = with_typed_parameters(text)
    for attempt in _whole_then_shorter(text):
        try:
            # Unbounded, its backtracking doubles with each nested call or bare JOIN.
            tree = sqlglot.parse(attempt, read=DIALECTS[engine], max_nodes=len(attempt) + 2000)[0]
        except Exception:  # On odd text it raises more than its own errors.
            continue
        return normalize_identifiers(tree, "postgres") if tree and engine == "postgresql" else tree
    return None


def _whole_then_shorter(text: str) -> Iterator[str]:
    yield text
    depth, end = 0, len(text)
    cuts = []
    for found in _LANDMARK.finditer(text):
        if found["unclosed"]:
            end = found.start()
            break
        if found["clause"]:
            cuts.append((found.start(), depth))
        depth += {"(": 1, ")": -1}.get(found["bracket"], 0)
    if depth or end < len(text):
        yield text[:end].rstrip(", ") + " ?" * (end < len(text) and text[end] == "'") + ")" * depth
    for place, opened in reversed(cuts[-_MAX_RETRIES:]):
        yield text[:place] + ")" * opened


def unqualified(expression: exp.Expr, engine: Engine) -> str:
    copy = expression.copy()
    for column in copy.find_all(exp.Column):
        for part in ("table", "db", "catalog"):
            column.set(part, None)
    return copy.sql(DIALECTS[engine], comments=False)


@lru_cache(maxsize=1024)
def signature(expression: str, engine: Engine) -> str:
    tree = parse(f"SELECT {expression}", engine)
    if tree is None or not tree.expressions:
        return expression
    top = tree.expressions[0].unnest()
    # The catalogue adds brackets, and casts to text, that nobody types.
    for node in reversed(list(top.walk())):
        is_added_cast = isinstance(node, exp.Cast) and (
            node.to.is_type(*exp.DataType.TEXT_TYPES) or isinstance(node.this, exp.Literal)
        )
        if node is not top and (is_added_cast or isinstance(node, exp.Paren)):
            node.replace(node.this)
    # Once more, since `x ->> 'a'` has another tree than `x ->> 'a'::text`.
    again = parse(f"SELECT {unqualified(top, engine)}", engine)
    text = unqualified(again.expressions[0] if again and again.expressions else top, engine)
    return re.sub(r"""["`\s]|\b_utf8\w*""", "", re.sub(r"\$\d+|%s", "?", text)).lower()
