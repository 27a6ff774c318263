"""Spots one engine's SQL on the other, and says the right form.

Most such SQL fails, and a hint then explains the failure. A little runs and quietly means something else:
only that is refused on sight.
"""

import re

from dosa_bot.inventory import Engine
from dosa_bot.language import Words

_INSTEAD = Words(
    ko="{engine}에서는 {wrong} 대신 이렇게 씁니다: {right}",
    en="On {engine}, in place of {wrong} write {right}",
)
_NAMES = {"postgresql": "PostgreSQL", "mysql": "MySQL"}
_QUOTED = {
    "postgresql": re.compile(
        r"""(?s)--[^\n]*|/\*.*?(?:\*/|\Z)|\b[eE]'(?:[^'\\]|\\.|'')*+'|'(?:[^']|'')*+'|"[^"]*+"|`[^`]*+`"""
        r"|\$(\w*)\$.*?(?:\$\1\$|\Z)"
    ),
    "mysql": re.compile(
        r"""(?s)(?:--\s|#)[^\n]*|/\*.*?(?:\*/|\Z)|'(?:[^'\\]|\\.|'')*+'|"(?:[^"\\]|\\.)*+"|`[^`]*+`"""
    ),
}
# Up to a call's second argument, through two levels of brackets
_FIRST_ARGUMENT = r"\((?:[^(),]|\((?:[^()]|\([^()]*+\))*+\))*+, ?"
_UNIT = r"(?:second|minute|hour|day|week|month|quarter|year)s?\b"

# A pattern over the outline, the wrong form and the right one
_Rule = tuple[str, str, str]
_QUIETLY_WRONG: dict[Engine, list[_Rule]] = {
    "postgresql": [
        (rf"\bto_char ?{_FIRST_ARGUMENT}'%'", "to_char(t, '%Y-%m')", "to_char(t, 'YYYY-MM')"),
    ],
    "mysql": [
        (r"\|\|", "a || b", "CONCAT(a, b) / a OR b"),
        (rf"\bdate_format ?{_FIRST_ARGUMENT}'y'", "DATE_FORMAT(t, 'YYYY-MM')", "DATE_FORMAT(t, '%Y-%m')"),
        (
            r'\b(?:select|distinct|by|where|on|having) ?""|\b(?:sum|avg|min|max|count|date|year|month) ?\( ?""'
            r'|\b(?:and|or) ?"" ?[=<>!]|, ?""(?: ?, ?[\w.`"]+)*+ ?(?:as|from|desc|asc)\b',
            '"name"',
            "`name` / 'text'",
        ),
    ],
}
_FAILING: dict[Engine, list[_Rule]] = {
    "postgresql": [
        (r"``", "`name`", '"name"'),
        (r"\bdate_format ?\(", "DATE_FORMAT(t, '%Y-%m')", "to_char(t, 'YYYY-MM')"),
        (r"\bstr_to_date ?\(", "STR_TO_DATE(s, '%Y-%m-%d')", "to_date(s, 'YYYY-MM-DD')"),
        (r"\binterval -?\d", "INTERVAL 7 DAY", "INTERVAL '7 days'"),
        (r"\b(?:date_sub|date_add|adddate|subdate) ?\(", "DATE_SUB(t, …)", "t - INTERVAL '7 days'"),
        (r"\b(?:datediff|timestampdiff) ?\(", "DATEDIFF(a, b)", "a::date - b::date"),
        (r"\b(?:year|quarter|month|week|day|hour|dayofweek) ?\(", "YEAR(t)", "EXTRACT(YEAR FROM t)"),
        (r"\bcurdate ?\(", "CURDATE()", "current_date"),
        (r"\bifnull ?\(", "IFNULL(a, b)", "COALESCE(a, b)"),
        (r"\bif ?\(", "IF(c, a, b)", "CASE WHEN c THEN a ELSE b END"),
        (r"\bgroup_concat ?\(", "GROUP_CONCAT(x)", "string_agg(x::text, ',')"),
        (r"\blimit \d+ ?,", "LIMIT 20, 10", "LIMIT 10 OFFSET 20"),
        (r"\b(?:regexp|rlike) '", "x REGEXP 'p'", "x ~* 'p'"),
        (r"\bunix_timestamp ?\(", "UNIX_TIMESTAMP(t)", "EXTRACT(EPOCH FROM t)"),
        (r"\bfrom_unixtime ?\(", "FROM_UNIXTIME(n)", "to_timestamp(n)"),
        (r"\bconvert_tz ?\(", "CONVERT_TZ(t, …)", "t AT TIME ZONE 'Asia/Seoul'"),
        (r"\bjson_(?:extract|unquote) ?\(", "JSON_EXTRACT(j, '$.k')", "j ->> 'k'"),
        (r"\bas (?:un)?signed\b", "CAST(x AS SIGNED)", "x::bigint"),
        (r"\bwith rollup\b", "GROUP BY a WITH ROLLUP", "GROUP BY ROLLUP (a)"),
        (r"\brand ?\(", "RAND()", "random()"),
        (r"\bas '", "AS 'name'", 'AS "name"'),
    ],
    "mysql": [
        (r"::", "x::type", "CAST(x AS DATE / CHAR / SIGNED / DECIMAL(20, 2))"),
        (r"\bilike\b", "ILIKE", "LOWER(x) LIKE LOWER('p')"),
        (r"\bto_char ?\(", "to_char(t, 'YYYY-MM')", "DATE_FORMAT(t, '%Y-%m')"),
        (r"\bdate_trunc ?\(", "date_trunc('month', t)", "DATE_FORMAT(t, '%Y-%m-01')"),
        (r"\bto_(?:date|timestamp) ?\(", "to_date(s, …)", "STR_TO_DATE(s, '%Y-%m-%d')"),
        (rf"\binterval ?'.?'(?! ?{_UNIT})", "INTERVAL '7 days'", "INTERVAL 7 DAY"),
        (r"\bdate_part ?\(", "date_part('year', t)", "EXTRACT(YEAR FROM t)"),
        (r"\( ?epoch from\b", "EXTRACT(EPOCH FROM t)", "UNIX_TIMESTAMP(t)"),
        (r"\( ?(?:iso)?dow from\b", "EXTRACT(DOW FROM t)", "DAYOFWEEK(t) - 1"),
        (r"\b(?:string|array)_agg ?\(", "string_agg(x, ',')", "GROUP_CONCAT(x SEPARATOR ',')"),
        (r"\bfilter ?\( ?where\b", "count(*) FILTER (WHERE c)", "SUM(CASE WHEN c THEN 1 ELSE 0 END)"),
        (r"\bnulls (?:first|last)\b", "ORDER BY x NULLS LAST", "ORDER BY x IS NULL, x"),
        (r"\bdistinct on\b", "DISTINCT ON (k)", "ROW_NUMBER() OVER (PARTITION BY k ORDER BY …)"),
        (r"\bfull (?:outer )?join\b", "FULL JOIN", "LEFT JOIN … UNION … RIGHT JOIN"),
        (r"\bgenerate_series ?\(", "generate_series()", "WITH RECURSIVE"),
        (r"\bat time zone\b", "t AT TIME ZONE 'z'", "CONVERT_TZ(t, '+00:00', '+09:00')"),
        (r"\bfetch (?:first|next)\b", "FETCH FIRST 10 ROWS ONLY", "LIMIT 10"),
        (
            r"\bas (?:int|integer|bigint|text|numeric) ?\)",
            "CAST(x AS integer)",
            "CAST(x AS SIGNED / CHAR / DECIMAL)",
        ),
        (r"~\*? ?'", "x ~ 'p'", "x REGEXP 'p'"),
        (r"\brandom ?\(", "random()", "RAND()"),
        (r'\b(?:from|join) ?""|""\.|\.""', '"name"', "`name`"),
    ],
}


def quietly_wrong(sql: str, engine: Engine) -> list[Words]:
    return _hints(sql, engine, _QUIETLY_WRONG[engine])


def likely_causes(sql: str, engine: Engine) -> list[Words]:
    """For SQL that has failed. In SQL that works, these may be the application's own names."""
    return _hints(sql, engine, _FAILING[engine])


def _hints(sql: str, engine: Engine, rules: list[_Rule]) -> list[Words]:
    text = outline(sql, engine)
    return [
        _INSTEAD.fill(engine=_NAMES[engine], wrong=wrong, right=right)
        for pattern, wrong, right in rules
        if re.search(pattern, text)
    ]


def outline(sql: str, engine: Engine) -> str:
    """In lower case, with single spaces, no comments, and quotes emptied but for a mark on a date format."""

    def emptied(found: re.Match[str]) -> str:
        text = found[0]
        if text[0] in "-/#":
            return " "
        if text[0] in '"`':
            return text[0] * 2
        if re.search(r"%[YymdH]", text):
            return "'%'"
        return "'y'" if re.search("(?i)yy|mm|dd|hh", text) and "%" not in text else "''"

    return " ".join(_QUOTED[engine].sub(emptied, sql).lower().split())


def is_query(sql: str, engine: Engine) -> bool:
    return bool(re.match(r"[ (;]*(?:select|with|table|values)\b", outline(sql, engine)))
