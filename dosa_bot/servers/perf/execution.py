"""The `execute_sql` tool."""

from dosa_bot.events import Event, Sql
from dosa_bot.inventory.entries import PerfEntry
from dosa_bot.language import Language, Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.failures import DatabaseFailure, Rejected
from dosa_bot.servers.perf.guard import access_of, run_vetted, vet
from dosa_bot.servers.perf.reports.files import Variant
from dosa_bot.servers.perf.reports.probing import probe
from dosa_bot.servers.perf.results import fit
from dosa_bot.servers.toolset import Call, Reply

_WHOLE_RESULT = Words(ko="결과의 일부", en="all that the statement asks for")
_THE_STATEMENT = Words(ko="요청한 SQL", en="the statement")
# These answer an account that lacks a privilege with fewer rows, and no error.
_QUIETLY_PARTIAL = {
    "activity": {"pg_stat_activity", "pg_stat_replication", "pg_stat_statements", "processlist"},
    "tables": {"tables", "columns", "statistics"},
}


async def execute_sql(call: Call, database: Database, sql: str, caps: PerfEntry) -> Reply:
    server, access = database.server.name, access_of(call, database)
    shown = Sql(server=server, sql=sql)
    try:
        vetted = await vet(database, sql, access)
        rows = await run_vetted(database, vetted, access, caps.max_rows, caps.max_bytes)
        unmet = await _unmet_needs(database, vetted.catalogues)
    except Rejected:
        raise  # The statement's own fault, which its writer can mend.
    except DatabaseFailure as error:
        failure = error
        reply = reply_with(call, lambda language: [shown, failure.gap(server, _THE_STATEMENT, language)])
        return Reply(reply.text, reply.events, is_error=True)
    fitted = fit(rows, caps.max_rows, caps.max_bytes)

    def events(language: Language) -> list[Event]:
        return [
            shown,
            fitted.table("", language),
            *(each.gap(server, _WHOLE_RESULT, language) for each in unmet),
        ]

    return reply_with(call, events)


async def _unmet_needs(database: Database, catalogues: set[str]) -> list[DatabaseFailure]:
    needs = [need for need, partial in _QUIETLY_PARTIAL.items() if partial & catalogues]
    if not needs:
        return []
    [probed] = await probe(
        database, [Variant(None, (), "SELECT 1", {"needs": " ".join(needs)}, is_shipped=True)]
    )
    return probed.failures
