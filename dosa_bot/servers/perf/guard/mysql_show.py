"""The SHOW statements that may run, and the masking of what they return."""

import re
from collections.abc import Callable, Sequence

from dosa_bot.masking import HIDDEN, mask_message, mask_sql
from dosa_bot.servers.perf.connections import Rows
from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.mysql_tokens import Token, keyword
from dosa_bot.servers.perf.guard.policy import Access, is_secret_setting
from dosa_bot.servers.perf.innodb_status import mask_status

_ALLOWED = re.compile(
    r"""SHOW\ (?:(?:FULL|EXTENDED|GLOBAL|SESSION|LOCAL|STORAGE|ALL)\ )*(?P<what>
        BINARY\ LOGS|BINARY\ LOG\ STATUS|BINLOG\ STATUS|MASTER\ (?:LOGS|STATUS)|CHARACTER\ SET|CHARSET|COLLATION
        |COLUMNS|FIELDS|CREATE\ (?:DATABASE|SCHEMA|EVENT|FUNCTION|PROCEDURE|SEQUENCE|TABLE|TRIGGER|VIEW)
        |DATABASES|SCHEMAS|ENGINES|ENGINE\ INNODB\ (?:STATUS|MUTEX)|ERRORS|WARNINGS|EVENTS|GRANTS
        |(?:FUNCTION|PROCEDURE|TABLE)\ STATUS|INDEX|INDEXES|KEYS|OPEN\ TABLES|PLUGINS|PRIVILEGES|PROCESSLIST
        |COUNT\ \(\ \*\ \)\ (?:ERRORS|WARNINGS)|ENGINE\ PERFORMANCE_SCHEMA\ STATUS
        |(?:CLIENT|INDEX|TABLE|USER)_STATISTICS|WSREP_(?:MEMBERSHIP|STATUS)
        |(?:REPLICA|SLAVE)S?\ (?:STATUS|HOSTS)|REPLICAS|STATUS|TABLES|TRIGGERS|VARIABLES)(?:\ |$)""",
    re.VERBOSE,
)


def read_show(
    tokens: Sequence[Token], access: Access
) -> tuple[Sequence[Token], Callable[[Rows], None] | None]:
    """Returns the tokens of its WHERE clause, which may hold any expression, and the mask for its result."""
    words = [keyword(token) for token in tokens]
    shown = _ALLOWED.match(" ".join(words))
    if shown is None:
        raise refusals.UnlistedCatalogue(name=" ".join(words[:3]).strip()[:80])
    condition = tokens[words.index("WHERE") :] if "WHERE" in words else []
    what = shown["what"]
    if what == "VARIABLES":
        if any(token.name.lower() == "value" for token in condition):
            raise refusals.CannotMask(name="performance_schema.global_variables")
        return condition, _hide_secret_settings
    if access == Access.ROWS:
        return condition, None
    if what == "PROCESSLIST":
        return condition, _masking("info", lambda text: mask_sql(text, "mysql"))
    if what == "ENGINE INNODB STATUS":
        return condition, _masking("status", mask_status)
    if what in ("ERRORS", "WARNINGS") or what.startswith(("REPLICA", "SLAVE")):
        return condition, _masking("message|.*_error", lambda text: mask_message(text, "mysql"))
    return condition, None


def _masking(columns: str, mask: Callable[[str], str]) -> Callable[[Rows], None]:
    def apply(result: Rows) -> None:
        for place, column in enumerate(result.columns):
            if re.fullmatch(columns, column, re.IGNORECASE):
                for row in result.rows:
                    row[place] = (cell := row[place]) and mask(cell)

    return apply


def _hide_secret_settings(result: Rows) -> None:
    for row in result.rows:
        if row[1] and is_secret_setting(row[0] or ""):
            row[1] = HIDDEN
