"""Masking for every engine that RDS runs. Those that Dosa has no lexer for quote as PostgreSQL does."""

import re

from dosa_bot.inventory import Engine
from dosa_bot.masking import mask_message, mask_sql
from dosa_bot.servers.aws.resources import Resource

# Oracle's q'[it's]' may hold a bare quote. An unfinished one runs to the end.
_ORACLE_QUOTE = re.compile(
    r"(?<!\w)n?q'(?:\[.*?\]'|\{.*?\}'|\(.*?\)'|<.*?>'|([^\[{(<\s]).*?\1'|.*)", re.IGNORECASE | re.DOTALL
)
_STATEMENT = re.compile(
    r"\b(?:select\s.{0,2000}?\bfrom|(?:insert|merge)\s+into|update\s+\S+\s+set|delete\s+from)\s",
    re.IGNORECASE | re.DOTALL,
)


def _plainly_quoted(text: str, resource: Resource) -> str:
    return _ORACLE_QUOTE.sub("'?'", text) if "oracle" in resource.engine else text


def mask_statement(sql: str, resource: Resource) -> str:
    return mask_sql(_plainly_quoted(sql, resource), resource.sql_engine or "postgresql")


def mask_report(message: str, resource: Resource) -> str:
    """For an error, a log line or anything else that an engine wrote."""
    return mask_prose(_plainly_quoted(message, resource), resource.sql_engine or "postgresql")


def mask_prose(text: str, engine: Engine) -> str:
    """An alert log or a letter may go on into a statement with no label before it."""
    masked = mask_message(text, engine)
    if statement := _STATEMENT.search(masked):
        return masked[: statement.start()] + mask_sql(masked[statement.start() :], engine)
    return masked
