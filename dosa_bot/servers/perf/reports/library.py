"""The shipped reports and the team's own, and running one for a person to read."""

import asyncio
import difflib
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from dosa_bot import units
from dosa_bot.errors import ConfigError, DosaError
from dosa_bot.events import Event
from dosa_bot.inventory.entries import PerfEntry
from dosa_bot.language import Language, Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Database, Rows
from dosa_bot.servers.perf.diagnosis.diagnose import Diagnostician
from dosa_bot.servers.perf.diagnosis.probes import Prober
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.perf.guard import run_guarded
from dosa_bot.servers.perf.quoting import literal, split_table_name
from dosa_bot.servers.perf.reports.files import SqlFile, read_folder
from dosa_bot.servers.perf.reports.live import LIVE_REPORTS, LiveReport
from dosa_bot.servers.perf.reports.probing import Probed, fill, mask_columns, probe
from dosa_bot.servers.perf.results import fit
from dosa_bot.servers.toolset import Call, Reply

_THE_REPORT = Words(ko="{name} 리포트", en="the {name} report")


class NoSuchReport(DosaError):
    ko = "'{name}' 리포트는 없습니다. 가능한 리포트: {names}"
    en = "There is no report called '{name}'. Try: {names}"


class NotOnThisEngine(DosaError):
    ko = "{server}({release})에는 '{name}' 리포트가 해당되지 않습니다."
    en = "The '{name}' report does not apply to {server}, which runs {release}."


class TakesNoTable(DosaError):
    ko = "'{name}' 리포트는 테이블로 좁힐 수 없습니다. 테이블 없이 실행하세요."
    en = "The '{name}' report cannot be narrowed to a table. Run it without one."


class Library:
    def __init__(self, caps: PerfEntry, reports: dict[str, SqlFile], diagnostician: Diagnostician) -> None:
        self._caps = caps
        self._diagnostician = diagnostician
        self.reports: dict[str, SqlFile | LiveReport] = {each.name: each for each in LIVE_REPORTS} | reports

    @classmethod
    async def load(cls, caps: PerfEntry, diagnostician: Diagnostician) -> "Library":
        reports = await asyncio.to_thread(read_folder, Path(__file__).parent / "sql")
        if caps.reports:
            try:
                own = await asyncio.to_thread(read_folder, caps.reports, is_shipped=False)
            except OSError as error:
                problem = f"{error.filename} cannot be read: {error.strerror}."
                raise ConfigError(where="dosa.yaml, perf.reports", problem=problem) from None
            for name, report in own.items():
                # A shipped variant still serves the engines that the team's does not.
                report.variants += reports[name].variants if name in reports else []
            reports |= own
        return cls(caps, reports, diagnostician)

    async def run(
        self, call: Call, database: Database, name: str, table: str | None, limit: int | None
    ) -> Reply:
        report = self._find(name)
        max_rows = min(limit or self._caps.max_rows, self._caps.max_rows)
        try:
            if isinstance(report, SqlFile):
                probed = await self._from_file(call, database, report, table, max_rows)
            elif table:
                raise TakesNoTable(name=report.name)
            else:
                probed = report.draw(await self._diagnostician.activity(Prober.starting_now(database)))
        except DatabaseFailure as failure:
            probed = Probed(failures=[failure])

        def events(language: Language) -> Sequence[Event]:
            server, what = database.server.name, _THE_REPORT.fill(name=report.name)
            shown: list[Event] = [failure.gap(server, what, language) for failure in probed.failures]
            # "No rows" from an account that cannot see would read as "all is well".
            if probed.rows and (probed.rows.rows or not probed.failures):
                fitted = fit(_with_units(probed.rows, language), max_rows, self._caps.max_bytes)
                shown.insert(0, fitted.table(f"{server}: {report.name}", language))
            return shown

        return reply_with(call, events)

    def _find(self, name: str) -> SqlFile | LiveReport:
        wanted = unicodedata.normalize("NFC", name).strip().lower()
        if report := self.reports.get(wanted) or self.reports.get(wanted.replace("-", "_")):
            return report
        near = difflib.get_close_matches(wanted[:80], self.reports, n=3)
        raise NoSuchReport(name=name[:80], names=", ".join(near or self.reports))

    async def _from_file(
        self, call: Call, database: Database, report: SqlFile, table: str | None, max_rows: int
    ) -> Probed:
        release = await database.release()
        variant = report.variant_for(release)
        if variant is None:
            raise NotOnThisEngine(name=report.name, server=database.server.name, release=release)
        if table and "%(table)s" not in variant.sql:
            raise TakesNoTable(name=report.name)
        schema, table = split_table_name(table) if table else (None, None)
        # One more than is shown, so that a cut is noticed.
        values = {"schema": schema, "table": table, "limit": max_rows + 1}
        if variant.is_shipped:
            [probed] = await probe(database, [variant], values, max_rows=max_rows)
        else:
            sql = fill(variant.sql, {name: literal(value, database.engine) for name, value in values.items()})
            rows = await run_guarded(call, database, sql, max_rows, self._caps.max_bytes)
            probed = Probed(mask_columns(rows, variant, database.engine))
        if probed.rows and probed.rows.is_cut and "%(limit)s" in variant.sql:
            probed.rows.is_abandoned = True
        return probed


def _with_units(result: Rows, language: Language) -> Rows:
    """A column called `…_bytes` or `…_seconds` is shown in readable units, without that ending."""
    converters: dict[str, Callable[[float], str]] = {
        "_bytes": units.size,
        "_seconds": lambda seconds: units.duration(seconds).say(language),
    }
    columns, rows = list(result.columns), [list(row) for row in result.rows]
    for place, column in enumerate(result.columns):
        ending = column[column.rfind("_") :].lower()
        if convert := converters.get(ending):
            try:
                cells = [cell and convert(float(cell)) for cell in (row[place] for row in rows)]
            except (ValueError, OverflowError):
                continue
            columns[place] = column[: -len(ending)]
            for row, cell in zip(rows, cells, strict=True):
                row[place] = cell
    return Rows(columns, rows, result.seen, result.is_abandoned, result.warnings)
