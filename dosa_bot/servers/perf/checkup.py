"""Checks each database server's connection, privileges and extensions, and the team's own reports."""

import asyncio
from typing import Literal

from dosa_bot.errors import ConfigError, DosaError
from dosa_bot.inventory import Inventory
from dosa_bot.language import Words
from dosa_bot.servers.checks import Checkup, Problem
from dosa_bot.servers.perf.connections import Database, Fleet, Release
from dosa_bot.servers.perf.failures import DatabaseFailure, LoginRefused, NoSuchDatabase
from dosa_bot.servers.perf.guard.gate import access_of, vet
from dosa_bot.servers.perf.reports.files import SqlFile, Variant, read_folder
from dosa_bot.servers.perf.reports.probing import NEEDS, fill, probe
from dosa_bot.servers.perf.reports.shipped import probe_reports
from dosa_bot.servers.toolset import Call

_AT_ONCE = 32
_OLDEST = {"postgresql": (14,), "mysql": (8, 0, 20), "mariadb": (10, 6)}
_Severity = Literal["broken", "warning"]

# Each is a file in reports/needs/, which has the wording of the cause and of the fix.
_NEEDS: dict[str, tuple[_Severity, Words]] = {
    "activity": ("broken", Words(ko="세션과 락", en="Sessions and locks")),
    "every_table": ("broken", Words(ko="테이블과 인덱스", en="Tables and indexes")),
    "performance_schema": ("broken", Words.same("performance_schema")),
    "rows": ("broken", Words.same("read_rows")),
    "ending": ("warning", Words.same("allow_kill")),
    "pg_stat_statements": ("warning", Words(ko="쿼리 통계", en="Statement statistics")),
    "statement_digests": ("warning", Words(ko="쿼리 통계", en="Statement statistics")),
    "metadata_locks": ("warning", Words(ko="메타데이터 락", en="Metadata locks")),
    "counters": ("warning", Words(ko="테이블 통계", en="Table statistics")),
    "all_settings": ("warning", Words(ko="설정", en="Settings")),
    "sequence_values": ("warning", Words(ko="시퀀스", en="Sequences")),
    "routines": ("warning", Words(ko="함수와 프로시저", en="Functions and procedures")),
}
# What they lack follows from this one, and is not said again.
_FOLLOWS_FROM = {
    "all_settings": "activity",
    **dict.fromkeys(("statement_digests", "metadata_locks", "counters"), "performance_schema"),
}
# These fail outright without their privileges.
_REPORTS = {"replication": Words(ko="복제", en="Replication"), "roles": Words(ko="계정 목록", en="Accounts")}
_ABOUT = {
    "postgresql": "SELECT session_user, pg_is_in_recovery(), EXISTS (SELECT FROM pg_roles "
    "WHERE (rolsuper OR rolname IN ('pg_write_all_data', 'rds_superuser')) AND pg_has_role(oid, 'USAGE'))",
    "mysql": "SELECT current_user(), concat(@@read_only) NOT IN ('0', 'OFF') OR @@innodb_read_only, EXISTS ("
    "SELECT 1 FROM information_schema.user_privileges WHERE replace(grantee, '''', '') = current_user() "
    "AND privilege_type IN ('SUPER', 'DROP', 'DELETE', 'UPDATE'))",
}

_CONNECTION = Words(ko="접속", en="Connection")
_VERSION = Words(ko="버전", en="Version")
_ACCOUNT = Words(ko="계정", en="Account")
_ROLE = Words(ko="역할", en="Role")
_OWN_FILES = Words(ko="리포트 파일", en="Report files")
_OWN_REPORT = Words(ko="{name} 리포트", en="The {name} report")
_SUMMARY = Words(ko="{release}, {user} 계정", en="{release}, as {user}")
_TOO_OLD = Words(
    ko="Dosa는 {oldest} 이상을 지원합니다. 일부 리포트가 실패할 수 있습니다.",
    en="Dosa supports {oldest} and later. Some reports may fail.",
)
_TOO_STRONG = Words(
    ko="이 계정은 데이터를 바꿀 수 있습니다. Dosa는 읽기만 하지만 필요 이상의 권한입니다.",
    en="This account can change data. Dosa only reads, but it is more than Dosa needs.",
)
_OWN_ACCOUNT = Words(
    ko="url에 Dosa 전용 계정을 적고 `dosa grants {server}`의 SQL을 실행하세요.",
    en="Put an account of Dosa's own in the url, and run the SQL from `dosa grants {server}`.",
)
_LOGIN_FIX = Words(
    ko="dosa.yaml의 url을 확인하세요. 계정이나 권한이 아직 없다면 `dosa grants {server}`의 SQL을 실행하세요.",
    en="Check its url in dosa.yaml. If the account is new, run the SQL from `dosa grants {server}`.",
)
_WRITABLE_READER = Words(
    ko="리더로 등록되어 있지만 쓰기가 가능합니다.", en="It is listed as a reader, but it takes writes."
)
_READ_ONLY_WRITER = Words(
    ko="라이터로 등록되어 있지만 읽기 전용입니다.", en="It is listed as a writer, but it is read only."
)
_CHECK_URL = Words(
    ko="페일오버가 있었다면 dosa.yaml의 url이 맞는 엔드포인트를 가리키는지 확인하세요.",
    en="After a failover, check that its url in dosa.yaml names the right endpoint.",
)
_OWN_REPORT_FIX = Words(
    ko="SQL을 고치세요. 한 엔진 전용이면 이름을 {name}.postgresql.sql이나 {name}.mysql.sql로 바꾸세요.",
    en="Mend its SQL. If it is for one engine, call the file {name}.postgresql.sql or {name}.mysql.sql.",
)


async def check_databases(inventory: Inventory) -> list[Checkup]:
    checkups, reports = [], {}
    if folder := inventory.perf.reports:
        try:
            reports = await asyncio.to_thread(read_folder, folder, is_shipped=False)
        except (ConfigError, OSError) as error:
            problem = Problem("broken", _OWN_FILES, Words.same(str(error)))
            checkups.append(Checkup("perf.reports", problems=[problem]))
    fleet, turns = Fleet(inventory), asyncio.Semaphore(_AT_ONCE)

    async def check(name: str) -> Checkup:
        async with turns:
            return await _check_server(fleet.database(name), reports)

    try:
        names = [name for name, server in inventory.servers.items() if server.url]
        return [*await asyncio.gather(*map(check, names)), *checkups]
    finally:
        await fleet.close()


async def _check_server(database: Database, reports: dict[str, SqlFile]) -> Checkup:
    checkup = Checkup(database.server.name)
    try:
        release = await database.release()
        [[user, *flags]] = (await database.fetch(_ABOUT[database.engine])).rows
        checkup.summary = _SUMMARY.fill(release=release, user=user)
        checkup.problems += await _unmet_needs(database, release)
        checkup.problems += _oddities(database, release, *(flag in ("t", "1") for flag in flags))
        checkup.problems += await _refused_reports(database, release, reports)
    except (LoginRefused, NoSuchDatabase) as failure:
        fix = _LOGIN_FIX.fill(server=checkup.name)
        checkup.problems.append(Problem("broken", _CONNECTION, failure.words, fix))
    except DatabaseFailure as failure:
        checkup.problems.append(_problem("broken", _CONNECTION, failure, database))
    return checkup


async def _unmet_needs(database: Database, release: Release) -> list[Problem]:
    is_wanted = {"rows": database.server.read_rows, "ending": database.server.allow_kill}
    wanted = [name for name in _NEEDS if is_wanted.get(name, True)]
    names = [name for name in wanted if NEEDS[name].variant_for(release)]
    asks = [Variant(None, (), "SELECT 1", {"needs": name}, is_shipped=True) for name in names]
    results = zip(names, await probe(database, asks), strict=True)
    unmet = {name: probed.failures[0] for name, probed in results if probed.failures}
    problems = [
        _problem(*_NEEDS[name], failure, database)
        for name, failure in unmet.items()
        if _FOLLOWS_FROM.get(name) not in unmet
    ]
    if "activity" not in unmet:
        for name, probed in (await probe_reports(database, list(_REPORTS), max_rows=1)).items():
            problems += [_problem("warning", _REPORTS[name], each, database) for each in probed.failures]
    return problems


def _oddities(database: Database, release: Release, is_read_only: bool, can_write: bool) -> list[Problem]:
    server, problems = database.server, []
    if release.version < (oldest := _OLDEST[release.flavor]):
        problems.append(Problem("warning", _VERSION, _TOO_OLD.fill(oldest=Release(release.flavor, oldest))))
    if is_read_only != bool(server.writer):
        why = _READ_ONLY_WRITER if is_read_only else _WRITABLE_READER
        problems.append(Problem("warning", _ROLE, why, _CHECK_URL))
    if can_write:
        problems.append(Problem("warning", _ACCOUNT, _TOO_STRONG, _OWN_ACCOUNT.fill(server=server.name)))
    return problems


async def _refused_reports(
    database: Database, release: Release, reports: dict[str, SqlFile]
) -> list[Problem]:
    """The team's reports are put to the guard, and not run: they may be slow."""
    problems = []
    for name, report in reports.items():
        if variant := report.variant_for(release):
            sql = fill(variant.sql, {"schema": "NULL", "table": "NULL", "limit": "1"})
            try:
                await vet(database, sql, access_of(Call(), database))
            except DosaError as refusal:
                what, fix = _OWN_REPORT.fill(name=name), _OWN_REPORT_FIX.fill(name=name)
                problems.append(Problem("warning", what, refusal.words, None if variant.flavor else fix))
    return problems


def _problem(severity: _Severity, what: Words, failure: DatabaseFailure, database: Database) -> Problem:
    ko, en = (failure.gap(database.server.name, what, language).fix for language in ("ko", "en"))
    return Problem(severity, what, failure.words, Words(ko=ko, en=en) if ko and en else None)
