"""The `explain` tool: a compact plan, with its problems named."""

import asyncio

from dosa_bot.events import Event, Finding, Sql, Table, Text
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Language, Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.guard import Access, access_of
from dosa_bot.servers.perf.tuning.index_findings import index_finding, what_is_read
from dosa_bot.servers.perf.tuning.indexing import Index, serving_index
from dosa_bot.servers.perf.tuning.plan_findings import big_scan, plan_findings
from dosa_bot.servers.perf.tuning.problems import readings
from dosa_bot.servers.perf.tuning.study import Study, study_statement
from dosa_bot.servers.toolset import Call, Reply

_USUAL = Thresholds()
_STANDS_FOR = Words(
    ko="이 {verb} 문이 다룰 행을 찾는 SELECT의 계획입니다. 쓰기, 락, 트리거, 외래 키 비용은 빠져 있습니다.",
    en="This is the plan of the SELECT that finds the rows of this {verb}. It leaves out the cost of writes, "
    "locks, triggers and foreign keys.",
)
_GENERIC = Words(
    ko="파라미터 값을 모르는 일반 계획입니다. 실제 값에 따라 계획과 읽는 파티션이 달라질 수 있습니다.",
    en="A generic plan, made without the parameters' values. Real values may get another, "
    "or fewer partitions.",
)
_SAMPLED = Words(
    ko="서버가 보관한 샘플의 값으로 계획했습니다.", en="Planned with the values of the server's own sample."
)
_NO_PROBLEM = Words(ko="이 계획에서는 문제를 찾지 못했습니다.", en="No problem found in this plan.")
_FROM_CATALOGUE = Words(ko="카탈로그로 본 접근 방법", en="Access, judged from the catalogue")
_COLUMNS = [Words(ko="테이블", en="table"), Words(ko="행", en="rows"), Words(ko="접근", en="access")]
_UNIQUE = Words(ko="유니크 키 조회({index})", en="unique-key lookup ({index})")
_INDEXED = Words(ko="{index} 사용 가능", en="can use {index}")
_UNINDEXED = Words(ko="조건에 맞는 인덱스 없음", en="no index fits its conditions")


async def explain(
    call: Call, database: Database, sql: str, analyze: bool = False, thresholds: Thresholds = _USUAL
) -> Reply:
    server, engine = database.server.name, database.engine
    study = await study_statement(database, sql, planning_access(call, database), analyze)
    found = await asyncio.to_thread(readings, study, engine, may_quote=not study.is_sampled)
    tables = list(dict.fromkeys(study.tables.values()))
    served = await asyncio.to_thread(
        lambda: [serving_index(study.predicates, each.shape, engine) for each in tables if not study.plan]
    )

    floor = min(thresholds.table_rows, thresholds.scan_rows)

    def events(language: Language) -> list[Event]:
        findings: list[Finding] = []
        for reading in found:
            is_big = reading.rows_read >= thresholds.scan_rows
            if reading.cause and min(reading.rows_read, reading.table.rows) >= floor:
                evidence = [what_is_read(reading, language)]
                findings.append(
                    index_finding(
                        server,
                        engine,
                        reading.table,
                        reading.cause,
                        "warning" if is_big else "info",
                        evidence,
                        language,
                    )
                )
            elif is_big and reading.table.rows >= floor:
                findings.append(big_scan(server, reading, language))
        findings.sort(key=lambda each: each.kind == "big_scan")  # Those with a cause come first.
        body: list[Event] = []
        if study.plan:
            findings += plan_findings(server, engine, study.plan, tables, thresholds, language)
            body.append(study.plan.table(language, _notes(study)))
        elif tables:
            rows: list[list[str | None]] = [
                [table.shape.name, f"{table.rows:,.0f}", _access(index).say(language)]
                for table, index in zip(tables, served, strict=True)
            ]
            columns = [each.say(language) for each in _COLUMNS]
            body.append(Table(title=_FROM_CATALOGUE.say(language), columns=columns, rows=rows))
        gaps = [failure.gap(server, what, language) for what, failure in study.gaps]
        verdict = [] if findings or gaps else [Text(text=_NO_PROBLEM.say(language))]
        return [*findings, *gaps, Sql(server=server, sql=study.select.sql), *body, *verdict]

    return reply_with(call, events)


def planning_access(call: Call, database: Database) -> Access:
    return Access.ROWS if access_of(call, database) == Access.ROWS else Access.PLANS


def _notes(study: Study) -> list[Words]:
    notes = [_STANDS_FOR.fill(verb=study.select.stands_for)] if study.select.stands_for else []
    if study.select.lacks_values:
        notes.append(_SAMPLED if study.is_sampled else _GENERIC)
    return notes


def _access(served: tuple[Index, bool] | None) -> Words:
    if served is None:
        return _UNINDEXED
    index, is_unique = served
    return (_UNIQUE if is_unique else _INDEXED).fill(index=index.name)
