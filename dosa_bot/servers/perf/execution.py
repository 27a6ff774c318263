"""The `execute_sql` tool."""

import asyncio
from dataclasses import replace

from dosa_bot.events import Event, Sql
from dosa_bot.inventory.entries import PerfEntry
from dosa_bot.language import Language, Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database, Rows
from dosa_bot.servers.perf.data.cost import check_plan
from dosa_bot.servers.perf.data.dialect import is_query
from dosa_bot.servers.perf.failures import DatabaseFailure, Rejected
from dosa_bot.servers.perf.guard import access_of, run_vetted, vet
from dosa_bot.servers.perf.reports.files import Variant
from dosa_bot.servers.perf.reports.probing import probe
from dosa_bot.servers.perf.results import Fitted, fit
from dosa_bot.servers.toolset import Call, Reply
from dosa_bot.tool_protocol import IS_WHOLE

WHOLE_RESULT = Words(ko="결과의 일부", en="all that the statement asks for")
THE_STATEMENT = Words(ko="요청한 SQL", en="the statement")
_VALUE_CUT_BY_MYSQL = ("Warning 1260:", "Warning 1301:")  # By group_concat_max_len or max_allowed_packet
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
        is_data = vetted.reads_rows and await asyncio.to_thread(is_query, sql, database.engine)
        if is_data:  # Or this tool would be a way round the limit on `query_data`.
            await check_plan(database, vetted.sql, caps.max_rows_examined)
        rows = await run_vetted(database, vetted, access, caps.max_rows, caps.max_bytes)
        unmet = await unmet_needs(database, vetted.catalogues)
    except Rejected:
        raise  # The statement's own fault, which its writer can mend.
    except DatabaseFailure as error:
        failure = error
        reply = reply_with(call, lambda language: [shown, failure.gap(server, THE_STATEMENT, language)])
        return Reply(reply.text, reply.events, is_error=True)
    fitted = fit(rows, caps.max_rows, caps.max_bytes)

    def events(language: Language) -> list[Event]:
        return [
            shown,
            fitted.table("", language),
            *(each.gap(server, WHOLE_RESULT, language) for each in unmet),
        ]

    meta = {IS_WHOLE: not unmet and is_whole(rows, fitted)} if is_data else {}
    return replace(reply_with(call, events), meta=meta)


def is_whole(rows: Rows, fitted: Fitted) -> bool:
    if rows.is_cut or len(fitted.rows) < len(rows.rows):
        return False
    is_shortened = fitted.rows != rows.rows and any(
        cell and cell.endswith("…(cut)") for cell in fitted.rows[0]
    )
    return not is_shortened and not any(each.startswith(_VALUE_CUT_BY_MYSQL) for each in rows.warnings)


async def unmet_needs(database: Database, catalogues: set[str]) -> list[DatabaseFailure]:
    needs = [need for need, partial in _QUIETLY_PARTIAL.items() if partial & catalogues]
    if not needs:
        return []
    [probed] = await probe(
        database, [Variant(None, (), "SELECT 1", {"needs": " ".join(needs)}, is_shipped=True)]
    )
    return probed.failures
