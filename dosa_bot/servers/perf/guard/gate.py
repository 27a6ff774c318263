"""Vets a statement, runs it, and masks what the server says about it."""

from dosa_bot.servers.masking import mask_message
from dosa_bot.servers.perf.connections import Database, Rows, Statement
from dosa_bot.servers.perf.failures import DatabaseFailure, Rejected
from dosa_bot.servers.perf.guard import mysql, postgresql, refusals
from dosa_bot.servers.perf.guard.policy import Access, Vetted
from dosa_bot.servers.toolset import Call

MAX_SQL_CHARACTERS = 50_000


def access_of(call: Call, database: Database) -> Access:
    return Access.ROWS if database.server.read_rows and not call.withhold_rows else Access.CATALOGUES


async def vet(database: Database, sql: str, access: Access) -> Vetted:
    """Raises a `Refusal` unless the statement is one harmless read within `access`."""
    if len(sql) > MAX_SQL_CHARACTERS:
        raise refusals.TooLong(limit=f"{MAX_SQL_CHARACTERS:,} characters")
    # The server would stop reading at a NUL, and half a surrogate pair cannot be sent at all.
    if "\0" in sql or (not sql.isascii() and sql != sql.encode(errors="replace").decode()):
        raise refusals.Unreadable(problem="it holds a character that is not text.")
    engine = postgresql if database.engine == "postgresql" else mysql
    vetted: Vetted = await engine.vet(database, sql, access)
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
    return rows


async def run_guarded(call: Call, database: Database, sql: str, max_rows: int, max_bytes: int) -> Rows:
    access = access_of(call, database)
    return await run_vetted(database, await vet(database, sql, access), access, max_rows, max_bytes)


def masked_failure(failure: DatabaseFailure, database: Database, access: Access) -> DatabaseFailure:
    """A server's error may quote the value that it choked on."""
    if access == Access.ROWS or not isinstance(failure, Rejected):
        return failure
    code, reason = failure.values["code"], str(failure.values["reason"])
    if code in (1064, "42601"):  # A syntax error quotes only the statement.
        return failure
    return Rejected(code=code, reason=mask_message(reason, database.engine))
