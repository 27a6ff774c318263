"""Takes the SQL out of a question."""

import re

from dosa_bot.assistant.keywords import HANGUL

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_CHANGE = (
    r"insert\s+(?:ignore\s+)?into|replace\s+into|merge\s+into|delete\s+from|update\s+\S+\s+(?:\w+\s+)?set"
    r"|alter\s+table\s+(?:if\s+exists\s+|only\s+)?\S+\s+(?:add|drop|alter|modify|change|rename|set|validate"
    r"|convert|engine)"
    r"|create\s+(?:unique\s+)?index\s+(?:\S+\s+){0,5}?on\s+\S+\s*(?:using\s+\w+\s*)?(?=\()"
    r"|create\s+table\s+\S+\s*(?=\()|(?:drop\s+(?:table|index)|truncate\s+table)(?=\s+[a-z_\"`])"
)
# `select the slow ones from yesterday` is a sentence: a list of columns has no two bare words in a row.
_QUERY = (
    r"with\s+(?:recursive\s+)?\w+\s+as\s*(?=\()|select\s+(?:\d+\s*(?=;|$)|\w+(?=\(.*\)\s*;?$))"
    r"|select\s+(?!(?:the|an?(?!\s+(?:from|as)\s)|all|is|was|quer(?:y|ies)|statements?|for)\s)"
    rf"(?:'[^']*'|[^;{HANGUL}]|(?<=as\s)[{HANGUL}]+){{1,1000}}?\sfrom(?=\s)"
)
_OPENS = re.compile(
    r"(?:\s|\(|/\*.*?\*/|--[^\n]*\n)*(?:select|with|insert|update|delete|replace|merge|alter|create|drop"
    r"|truncate|reindex|vacuum|show|explain|table|values)\s+\S",
    re.IGNORECASE | re.DOTALL,
)
_CODE = re.compile(
    r"```(?:(?:sql|pgsql|mysql|postgresql)\s)?(.*?)(?:```|\Z)|(?<!`)`([^`\s]+\s[^`]*)`", re.DOTALL
)
_BARE = re.compile(
    rf"(?<![a-z_-])(?:{_CHANGE}|{_QUERY})"
    rf"(?:'[^']*'|‘[^’]*’|\"[^\"]*\"|“[^”]*”|(?<=(?:as|by)\s)[{HANGUL}]+"
    rf"|(?!\n\s*\n|\s(?:--|—)\s|\s(?:why|is\s(?:this|it|that)|can\s(?:you|i)|does\s(?:this|it)"
    rf"|will\s(?:this|it)|please|pls|(?:on|against)\s\w+-[a-z][\w-]*(?=\W*$))\b)[^;{HANGUL}])*",
    re.IGNORECASE,
)
_EXPLAIN = re.compile(
    r"explain\s+(?:\([^)]*\)\s*|analy[sz]e\s+|verbose\s+|format\s*=\s*\w+\s+)*", re.IGNORECASE
)
_READS = re.compile(
    r"(?:\s|\(|/\*.*?\*/|--[^\n]*\n)*(?:select|with|show|table|values)\b", re.IGNORECASE | re.DOTALL
)


def straighten(sql: str) -> str:
    """Slack curls quotes. Beside a straight one, a curly quote is a literal's own character."""
    return sql if "'" in sql else sql.translate(_STRAIGHT_QUOTES)


def sql_in(text: str) -> tuple[str, bool] | None:
    """The first statement, and whether it can only be explained: it is a change, or it began with EXPLAIN."""
    quoted = (each[1] or each[2] or "" for each in _CODE.finditer(text))
    sql = next((each for each in quoted if _OPENS.match(each)), None)
    if sql is None:
        bare = _BARE.search(text)
        if bare is None:
            return None
        sql = bare[0].rstrip().rstrip("?")
    sql = straighten(sql).strip().rstrip("; \n")
    if explain := _EXPLAIN.match(sql):
        return sql[explain.end() :], True
    return sql, not _READS.match(sql)


def blanked(text: str) -> str:
    """With spaces for code and SQL, so that a place in it is the same place in the text."""

    def blank(match: re.Match[str]) -> str:
        return " " * len(match[0])

    return _BARE.sub(blank, _CODE.sub(blank, text))
