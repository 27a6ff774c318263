"""A database's tables, or one table's columns, keys and comments."""

import asyncio
import difflib
from collections.abc import Sequence
from dataclasses import replace

from dosa_bot.errors import DosaError
from dosa_bot.events import Event
from dosa_bot.inventory.entries import PerfEntry
from dosa_bot.language import Language, Words
from dosa_bot.servers.briefing import brief, reply_with
from dosa_bot.servers.perf.connections import Database, Rows
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.perf.quoting import split_table_name
from dosa_bot.servers.perf.reports.probing import Probed, Unmet
from dosa_bot.servers.perf.reports.shipped import probe_reports
from dosa_bot.servers.perf.results import Fitted, fit
from dosa_bot.servers.toolset import Call, Reply

_USUAL_CAPS = PerfEntry()
_MOST_COLUMNS = 4096  # No engine allows more, so only the cap on bytes cuts a table's columns.
_MOST_NAMES = 20_000
_TABLES = Words(ko="테이블 목록", en="the list of tables")
_STRUCTURE = Words(ko="{table}의 구조", en="the structure of {table}")
_TITLES = {
    "indexes": Words(ko="인덱스", en="Indexes"),
    "constraints": Words(ko="제약 조건", en="Constraints"),
}
_HEADING = Words(ko="{table} ({kind}, 약 {rows}행)", en="{table} ({kind}, about {rows} rows)")
_NEAR = Words(ko=" 비슷한 이름: {names}", en=" Did you mean: {names}?")


class NoSuchTable(DosaError):
    ko = "{server}에 '{name}' 테이블이 없습니다.{hint}"
    en = "{server} has no table called '{name}'.{hint}"


class SeveralTables(DosaError):
    ko = "'{name}' 테이블이 여러 스키마에 있습니다. 하나를 고르세요: {names}"
    en = "More than one schema has a table called '{name}'. Name one: {names}"


async def describe(call: Call, database: Database, table: str | None, caps: PerfEntry = _USUAL_CAPS) -> Reply:
    server, table = database.server.name, (table or "").strip()
    sections: list[tuple[Words, Fitted]] = []
    try:
        if table:
            sections, failures = await _structure(database, table, caps.max_bytes)
        else:
            sections, failures = await _tables(database, caps)
    except DatabaseFailure as failure:
        failures = [failure]
    what = _STRUCTURE.fill(table=table[:80]) if table else _TABLES

    def events(language: Language) -> Sequence[Event]:
        return [
            *(fitted.table(title.say(language), language) for title, fitted in sections),
            *(failure.gap(server, what, language) for failure in failures),
        ]

    return reply_with(call, events)


_Described = tuple[list[tuple[Words, Fitted]], list[DatabaseFailure]]


async def _tables(database: Database, caps: PerfEntry) -> _Described:
    probed = (await probe_reports(database, ["tables"], max_rows=caps.max_rows))["tables"]
    if probed.rows is None or (probed.failures and not probed.rows.rows):
        return [], probed.failures
    title = Words.same(f"{database.server.name}: tables")
    return [(title, fit(probed.rows, caps.max_rows, caps.max_bytes))], probed.failures


async def _structure(database: Database, table: str, max_bytes: int) -> _Described:
    parts = await probe_reports(database, ["tables", "columns", *_TITLES], table, _MOST_COLUMNS)
    failures = list({str(each): each for part in parts.values() for each in part.failures}.values())
    found = _records(parts["tables"])
    if not found:
        # The table's absence is one unmet need. With any other failure, it may exist unseen.
        if len(failures) <= 1 and all(isinstance(each, Unmet) for each in failures):
            raise NoSuchTable(server=database.server.name, name=table[:80], hint=await _near(database, table))
        return [], failures
    if len(found) > 1:
        raise SeveralTables(name=table[:80], names=", ".join(str(each["table"]) for each in found[:20]))

    [about] = found
    sections = []
    for name, title in _TITLES.items():
        if (rows := parts[name].rows) and rows.rows:
            fitted = fit(_without_repeats(rows, about["table"]), _MOST_COLUMNS, max_bytes // 3)
            max_bytes -= len(brief([fitted.table(title.en, "en")]).encode())
            sections.append((title, fitted))
    if rows := parts["columns"].rows:
        heading = _heading(about)
        room = max_bytes - len(heading.en.encode())
        sections.insert(0, (heading, fit(_without_repeats(rows, about["table"]), _MOST_COLUMNS, room)))
    return sections, failures


def _records(probed: Probed) -> list[dict[str, str | None]]:
    return probed.rows.records() if probed.rows else []


def _heading(about: dict[str, str | None]) -> Words:
    if about["rows"] is None:
        heading = Words.same(f"{about['table']} ({about['kind']})")
    else:
        heading = _HEADING.fill(table=about["table"], kind=about["kind"], rows=f"{int(about['rows']):,}")
    comment = f": {' '.join(about['comment'].split())[:500]}" if about["comment"] else ""
    return Words(ko=heading.ko + comment, en=heading.en + comment)


def _without_repeats(rows: Rows, table: str | None) -> Rows:
    """Drops each column that is empty, or that only names the table again."""
    kept = [
        place
        for place, column in enumerate(rows.columns)
        if any(row[place] != (table if column == "table" else None) for row in rows.rows)
    ]
    narrowed = [[row[place] for place in kept] for row in rows.rows]
    return replace(rows, columns=[rows.columns[place] for place in kept], rows=narrowed)


async def _near(database: Database, table: str) -> Words | str:
    listed = _records((await probe_reports(database, ["tables"], max_rows=_MOST_NAMES))["tables"])
    names = {split_table_name(str(each["table"]))[1].lower(): str(each["table"]) for each in listed}
    near = await asyncio.to_thread(difflib.get_close_matches, split_table_name(table)[1][:80].lower(), names)
    return _NEAR.fill(names=", ".join(names[each] for each in near)) if near else ""
