"""The `query_data` tool.

The server's planner judges the statement, so nothing is refused for a name that Dosa merely cannot resolve,
and sound SQL waits for neither the schema nor a second parser. Those only explain a failure.
"""

import asyncio
from dataclasses import replace

from dosa_bot.errors import DosaError
from dosa_bot.events import Error, Sql
from dosa_bot.inventory import Engine
from dosa_bot.inventory.entries import PerfEntry
from dosa_bot.language import Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.data import dialect
from dosa_bot.servers.perf.data.cost import check_plan
from dosa_bot.servers.perf.data.keeping import Schemas
from dosa_bot.servers.perf.data.plain_errors import UNKNOWN_NAME, explain_warnings, in_plain_words
from dosa_bot.servers.perf.data.schema import Schema
from dosa_bot.servers.perf.execution import THE_STATEMENT, WHOLE_RESULT, is_whole, unmet_needs
from dosa_bot.servers.perf.failures import DatabaseFailure, Rejected
from dosa_bot.servers.perf.guard import Access, refusals, run_vetted, vet
from dosa_bot.servers.perf.results import fit
from dosa_bot.servers.toolset import Call, Reply
from dosa_bot.tool_protocol import IS_WHOLE


class NotAQuery(DosaError):
    ko = "query_data는 SELECT만 실행합니다. SHOW는 `execute_sql`을, 실행 계획은 `explain`을 사용하세요."
    en = "query_data runs only a SELECT. Use `execute_sql` for SHOW, and `explain` for a plan."


class OtherDialect(DosaError):
    ko = "실행하지 않았습니다: 이 엔진에서는 오류 없이 다른 뜻으로 실행되는 표현이 있습니다.\n{hints}"
    en = "Not run: this engine would take part of it to mean something else, with no error.\n{hints}"


async def query_data(call: Call, database: Database, schemas: Schemas, sql: str, caps: PerfEntry) -> Reply:
    server = database.server.name
    shown = Sql(server=server, sql=sql)
    try:
        vetted = await vet(database, sql, Access.ROWS)
        await asyncio.to_thread(_check_text, sql, database.engine)
        await check_plan(database, vetted.sql, caps.max_rows_examined)
        rows = await run_vetted(database, vetted, Access.ROWS, caps.max_rows, caps.max_bytes)
        unmet = await unmet_needs(database, vetted.catalogues)
    except DosaError as error:
        if isinstance(error, DatabaseFailure) and not isinstance(error, Rejected):
            failure = error
            reply = reply_with(call, lambda language: [shown, failure.gap(server, THE_STATEMENT, language)])
        else:
            reply = await _explained(call, error, database, schemas, shown)
        return replace(reply, is_error=True, meta={IS_WHOLE: False})
    rows.notices += explain_warnings(rows.warnings)
    fitted = fit(rows, caps.max_rows, caps.max_bytes)
    reply = reply_with(
        call,
        lambda language: [
            shown,
            fitted.table("", language),
            *(each.gap(server, WHOLE_RESULT, language) for each in unmet),
        ],
    )
    return replace(reply, meta={IS_WHOLE: not unmet and is_whole(rows, fitted)})


def _check_text(sql: str, engine: Engine) -> None:
    # EXPLAIN ANALYZE would run a statement whose cost was never checked.
    if not dialect.is_query(sql, engine):
        raise NotAQuery
    if hints := dialect.quietly_wrong(sql, engine):
        raise OtherDialect(hints=_together([*hints, *dialect.likely_causes(sql, engine)]))


async def _explained(call: Call, error: DosaError, database: Database, schemas: Schemas, shown: Sql) -> Reply:
    """All that is wrong at once, since the writer has few tries."""
    problems = []
    if isinstance(error, refusals.NoSuchTable) or error.values.get("code") in UNKNOWN_NAME:
        try:
            schema = await schemas.get(database)
        except DatabaseFailure:
            pass  # The server's own error still names one.
        else:
            problems = await asyncio.to_thread(_unknown_names, shown.sql, database.engine, schema)
    plain = in_plain_words(error) if isinstance(error, Rejected) else None
    problems = problems or [plain or error.words]
    if isinstance(error, Rejected | refusals.Unreadable | refusals.UnknownFunction | refusals.NoSuchTable):
        problems += await asyncio.to_thread(dialect.likely_causes, shown.sql, database.engine)
    for_model = [*problems, error.words] if plain else problems
    return Reply(_together(for_model).en, [shown, Error(message=_together(problems).say(call.language))])


def _unknown_names(sql: str, engine: Engine, schema: Schema) -> list[Words]:
    from dosa_bot.servers.perf.data.trees import unknown_names

    return unknown_names(sql, engine, schema)


def _together(lines: list[Words]) -> Words:
    return Words(ko="\n".join(each.ko for each in lines), en="\n".join(each.en for each in lines))
