"""Vets a statement, runs it, and masks what the server says about it."""

import asyncio
import re

from dosa_bot.masking import HIDDEN, mask_message
from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.failures import DatabaseFailure, Rejected, TimedOut
from dosa_bot.servers.perf.guard import mysql, postgresql, refusals
from dosa_bot.servers.perf.guard.notices import notices_for
from dosa_bot.servers.perf.guard.policy import Access, Vetted
from dosa_bot.servers.toolset import Call

MAX_SQL_CHARACTERS = 50_000
_VETTING_SECONDS = 10  # For all the look-ups together
_CLIENTS_ENDING = re.compile(r"\\(?:[gG]|gx)[\s;]*\Z")
_GUARDS = {"postgresql": postgresql, "mysql": mysql}
# They point at no place in the text, yet say only what the statement lacks.
_ABOUT_THE_STATEMENT = ("42P18", "0A000")


def access_of(call: Call, database: Database) -> Access:
    return Access.ROWS if database.server.read_rows and not call.withhold_rows else Access.CATALOGUES


async def vet(database: Database, sql: str, access: Access) -> Vetted:
    """Raises a `Refusal` unless the statement is one harmless read within `access`."""
    if len(sql) > MAX_SQL_CHARACTERS:
        raise refusals.TooLong(limit=f"{MAX_SQL_CHARACTERS:,} characters")
    # The server would stop reading at a NUL, and half a surrogate pair cannot be sent at all.
    if "\0" in sql or (not sql.isascii() and sql != sql.encode(errors="replace").decode()):
        raise refusals.Unreadable(problem="it holds a character that is not text.")
    sql = _CLIENTS_ENDING.sub("", sql.removeprefix("\ufeff"))
    if command := re.match(r"\s*(\\\S{1,20})", sql):
        raise refusals.ClientCommand(command=command[1])
    try:
        async with asyncio.timeout(_VETTING_SECONDS):
            vetted: Vetted = await _GUARDS[database.engine].vet(database, sql, access)
    except TimeoutError:
        raise TimedOut(seconds=_VETTING_SECONDS) from None
    except refusals.Refusal as refusal:
        if "\xa0" in str(refusal):
            raise refusals.Unreadable(problem="it holds no-break spaces. Type plain ones.") from None
        raise
    vetted.asked = sql
    return vetted


async def run_vetted(
    database: Database, vetted: Vetted, access: Access, max_rows: int, max_bytes: int
) -> Rows:
    try:
        rows = await database.fetch(Statement(vetted.sql, max_rows, max_bytes, is_users=True))
    except DatabaseFailure as failure:
        raise masked_failure(failure, database, access) from None
    if vetted.mask_result:
        vetted.mask_result(rows)
    if access != Access.ROWS:
        rows.warnings = [mask_message(warning, database.engine) for warning in rows.warnings]
    rows.is_applications = vetted.reads_rows and not vetted.catalogues
    rows.notices = notices_for(vetted, rows, _GUARDS[database.engine].POLICY)
    return rows


async def run_guarded(call: Call, database: Database, sql: str, max_rows: int, max_bytes: int) -> Rows:
    access = access_of(call, database)
    return await run_vetted(database, await vet(database, sql, access), access, max_rows, max_bytes)


def masked_failure(failure: DatabaseFailure, database: Database, access: Access) -> DatabaseFailure:
    """A server's error may quote the value that it choked on."""
    if access == Access.ROWS or not isinstance(failure, Rejected):
        return failure
    code, reason = failure.values["code"], str(failure.values["reason"])
    is_about_text = failure.values.get("is_about_text")
    if code == 1064 or (code == "42601" and is_about_text):  # A syntax error quotes only the statement.
        return failure
    # PostgreSQL runs functions while it plans, and what they raise may hold a row's value in any form.
    if access == Access.PLANS and is_about_text is False and code not in _ABOUT_THE_STATEMENT:
        return Rejected(code=code, reason=HIDDEN)
    return Rejected(code=code, reason=mask_message(reason, database.engine))
