"""Gathers all that can be known of one statement: its plan if the server gives one, and its tables."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field

from dosa_bot.language import Words
from dosa_bot.servers.perf import failures
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.guard import Access, masked_failure, refusals, vet
from dosa_bot.servers.perf.tuning import mysql_plans, postgresql_plans
from dosa_bot.servers.perf.tuning.catalogue import KnownTable, Name, fetch_tables
from dosa_bot.servers.perf.tuning.finding_select import Select, finding_select
from dosa_bot.servers.perf.tuning.plans import Plan
from dosa_bot.servers.perf.tuning.predicates import Predicate, TableRef, read_predicates, read_tables
from dosa_bot.servers.perf.tuning.samples import fetch_sample

THE_PLAN = Words(ko="실행 계획", en="the plan")
_THE_RUN = Words(ko="실제 실행(ANALYZE)", en="the real run (ANALYZE)")
_THE_INDEXES = Words(ko="테이블의 인덱스", en="the tables' indexes")
# Indeterminate or ambiguous type, or no operator for the type that was guessed
_UNTYPED = ("42P18", "42725", "42P08", "42883", "42804")


class RunsTheStatement(failures.DatabaseFailure):
    ko = "ANALYZE는 문장을 실제로 실행하는데, 여기서는 행을 읽을 수 없습니다."
    en = "ANALYZE runs the statement, and rows may not be read here."
    fix = Words(
        ko="dosa.yaml의 {server}에 read_rows: true를 두고, Slack에서는 `channels`의 채널에서 물어보세요.",
        en="It needs read_rows: true on {server} in dosa.yaml and, in Slack, one of its `channels`.",
    )


class NeedsValues(failures.DatabaseFailure):
    ko = "파라미터의 값이 있어야 합니다({reason})."
    en = "The parameters need values ({reason})."
    fix = Words(
        ko="각 파라미터 자리에 실제와 비슷한 값을 넣어 주세요.", en="Put a typical value in place of each."
    )


@dataclass(slots=True)
class Study:
    select: Select  # Of the text that was given, so it may be shown to whoever gave it
    predicates: Sequence[Predicate] = ()
    named: Sequence[TableRef] = ()
    plan: Plan | None = None
    vetted_sql: str = ""  # What was planned. It may be a sample, with another session's values.
    is_sampled: bool = False
    tables: dict[Name, KnownTable] = field(default_factory=dict)
    gaps: list[tuple[Words, failures.DatabaseFailure]] = field(default_factory=list)


async def study_statement(
    database: Database, sql: str, access: Access, analyze: bool = False, may_run: bool = True
) -> Study:
    """Raises what is wrong with the statement, or that the server is away. Anything less is a gap."""
    study = await asyncio.to_thread(_read, sql, database)
    await database.release()
    try:
        await _plan(study, database, sql, access, may_run and (analyze or study.select.analyze))
    except failures.Rejected as failure:
        masked = masked_failure(failure, database, Access.PLANS if study.is_sampled else access)
        if study.is_sampled:  # Even a syntax error would quote the sample.
            masked = (
                failures.Rejected(code=failure.values["code"], reason="?") if masked is failure else masked
            )
        elif study.select.lacks_values and failure.values["code"] in _UNTYPED:
            masked = NeedsValues(reason=masked.values["reason"])
        else:
            raise masked from None
        study.gaps.append((THE_PLAN, masked))
    except failures.DatabaseFailure as failure:
        study.gaps.append((THE_PLAN, failure))
    await _fetch_catalogue(study, database)
    return study


async def study_text(database: Database, sql: str) -> Study:
    """For a recorded statement that cannot be planned: one cut short, say."""
    engine = database.engine
    study = await asyncio.to_thread(
        lambda: Study(Select(sql), read_predicates(sql, engine), read_tables(sql, engine))
    )
    await _fetch_catalogue(study, database)
    return study


def _read(sql: str, database: Database) -> Study:
    select, engine = finding_select(sql, database.engine), database.engine
    return Study(select, read_predicates(select.sql, engine), read_tables(select.sql, engine))


async def _fetch_catalogue(study: Study, database: Database) -> None:
    names = [(each.schema, each.name) for each in study.named]
    names += [(each.schema, each.table) for each in study.plan.scans] if study.plan else []
    try:
        study.tables = await fetch_tables(database, names)
    except failures.DatabaseFailure as failure:
        study.gaps.append((_THE_INDEXES, failure))


async def _plan(study: Study, database: Database, sql: str, access: Access, analyze: bool) -> None:
    select = study.select
    if select.lacks_values and database.engine == "mysql":
        select, study.is_sampled = await fetch_sample(database, sql), True
        # Only a value shows that a number is compared with a text.
        study.predicates = await asyncio.to_thread(read_predicates, select.sql, "mysql")
    try:
        study.vetted_sql = (await vet(database, select.sql, access)).sql
    except refusals.Unreadable:
        if study.is_sampled:
            raise refusals.Unreadable(problem="its sample cannot be read.") from None
        raise

    async def fetch(analyze: bool) -> Plan:
        options = {"analyze": analyze, "show_values": access == Access.ROWS}
        if database.engine == "mysql":
            return await mysql_plans.fetch_plan(database, study.vetted_sql, study.named, **options)
        return await postgresql_plans.fetch_plan(database, study.vetted_sql, **options)

    if analyze and access != Access.ROWS:
        study.gaps.append((_THE_RUN, RunsTheStatement()))
    elif analyze and study.select.lacks_values:
        study.gaps.append((_THE_RUN, NeedsValues(reason="ANALYZE")))
    elif analyze:
        try:
            study.plan = await fetch(analyze=True)
        except failures.TimedOut as failure:
            study.gaps.append((_THE_RUN, failure))
    study.plan = study.plan or await fetch(analyze=False)
