"""The queries of application data that one answer runs: their SQL, their results, and the tries left."""

import asyncio
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from dosa_bot.assistant.dispatch import Outcome
from dosa_bot.assistant.exhibits import Exhibits
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.errors import DosaError
from dosa_bot.events import Error, Event, Gap, Sql, Table, Text
from dosa_bot.figures import Profile, for_model, profile
from dosa_bot.language import Words

MENDS = 2
# The profile covers every row, so of a long result the model needs only a sample.
_ALL_ROWS, _FIRST_ROWS, _LAST_ROWS, _ROW_CHARACTERS = 40, 15, 5, 4000

_FAILED = Words(
    ko="이 SQL은 실패해서 결과가 없습니다.\n{why}", en="This SQL failed, so it has no result.\n{why}"
)
_REPHRASE = Words(
    ko="테이블과 컬럼 이름을 넣어 다시 묻거나, SQL을 직접 붙여 넣어 주세요.",
    en="Ask again with the names of the tables and columns, or paste the SQL.",
)


@dataclass
class Queries:
    inquiry: Inquiry
    exhibits: Exhibits
    readers: dict[str, str] = field(default_factory=dict)  # Where each server's queries go instead
    glossaries: dict[str, str] = field(default_factory=dict)
    _turn: int = 0
    _failed_turns: set[int] = field(default_factory=set)
    _failures: list[Event] = field(default_factory=list)  # Of the latest turn that ran any query
    _is_new_turn: bool = True

    @property
    def is_out_of_tries(self) -> bool:
        return len(self._failed_turns) > MENDS

    def next_turn(self) -> None:
        self._turn += 1
        self._is_new_turn = True

    def completed(self, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The model's arguments, with what code decides."""
        completed = dict(arguments)
        if tool in ("find_tables", "query_data") and (named := str(arguments.get("server", ""))):
            with suppress(DosaError):  # The dispatcher says that it is unknown.
                named = self.inquiry.inventory.server(named).name
            completed["server"] = server = self.readers.get(named, named)
            if tool == "find_tables" and self.glossaries.get(server):
                completed["glossary"] = self.glossaries[server]
        return completed

    async def take(self, outcome: Outcome) -> str:
        """Shows the SQL that ran and holds its table. Gives what the model reads of it."""
        if self._is_new_turn:
            self._failures, self._is_new_turn = [], False
        sql = next(event for event in outcome.events if isinstance(event, Sql))
        gaps = [event for event in outcome.events if isinstance(event, Gap)]
        table = next((event for event in outcome.events if isinstance(event, Table)), None)
        if table or gaps:  # A gap, such as a time-out, is news for the asker even if a later try works.
            self._show([sql])
            self._show(gaps)
        else:
            why = next(event.message for event in outcome.events if isinstance(event, Error))
            say = self.inquiry.say
            self._failures += [sql, Error(message=say(_FAILED, why=why), next_step=say(_REPHRASE))]
        if table is None:
            self._failed_turns.add(self._turn)
            return f"{outcome.text}\nTries left: {MENDS + 1 - len(self._failed_turns)}."
        inventory = self.inquiry.inventory
        found = await asyncio.to_thread(
            profile,
            table,
            whole=bool(outcome.is_whole),
            now=self.inquiry.asked_at.astimezone(inventory.timezone),
            sql=sql.sql,
            engine=inventory.servers[sql.server].engine or "postgresql",
        )
        self.inquiry.last_sql = sql.sql
        unseen = (f"[gap] could not check {gap.what}: {gap.why}" for gap in gaps)
        return "\n".join([_brief(self.exhibits.hold_result(found), sql.server, found), *unseen])

    def finish(self, with_insight: bool) -> None:
        """Shows what the model did not place, and then any SQL that it did not mend."""
        for event in (*self.exhibits.rest(with_insight), *self._failures):
            self.inquiry.emit(self.inquiry.paragraph(event.text) if isinstance(event, Text) else event)

    def _show(self, events: Iterable[Event]) -> None:
        for event in events:
            if event not in self.inquiry.said:
                self.inquiry.emit(event)


def is_of_data(outcome: Outcome) -> bool:
    return outcome.is_whole is not None and any(isinstance(event, Sql) for event in outcome.events)


def _brief(name: str, server: str, found: Profile) -> str:
    table = found.table
    rows = table.rows
    sample = rows if len(rows) <= _ALL_ROWS else [*rows[:_FIRST_ROWS], *rows[-_LAST_ROWS:]]
    room = _ROW_CHARACTERS // max(len(sample), 1)
    lines = [_line(row, room) for row in sample]
    if len(sample) < len(rows):
        lines.insert(_FIRST_ROWS, f"… {len(rows) - len(sample)} rows that only the asker sees")
    markers = f"[[TABLE {name}]]" + (f" or [[CHART {name}]]" if found.whole else "; it cannot be charted")
    head = f"Result {name}, from {server}. Place it with {markers}."
    return "\n".join([head, for_model(found), "\t".join(table.columns), *lines, table.notice or ""]).strip()


def _line(row: list[str | None], room: int) -> str:
    each = max(room // len(row), 40) if row else 0
    cells = ("\\N" if cell is None else " ".join(cell.split()) for cell in row)
    return "\t".join(cell if len(cell) <= each else f"{cell[:each]}…" for cell in cells)
