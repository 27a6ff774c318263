"""Rows as a Slack table block, cut to Slack's limits with a notice."""

import re
from collections.abc import Sequence

from dosa_bot.events import Table
from dosa_bot.language import Language, Words
from dosa_bot.slack.rich_text import Node, blocks, clip, inert, paragraph, span

_MAX_ROWS = 99  # And the header
_MAX_COLUMNS = 20
_MAX_CHARACTERS = 9_000  # Of Slack's 10,000; the caption shares the message
_CELL_CHARACTERS = range(200, 2_001)  # The fewer the cells, the more each may hold
_NUMBER = re.compile(r"-?[\d,]*\.?\d+%?")

_NO_ROWS = Words(ko="결과가 없습니다.", en="No rows.")
_ROWS_CUT = Words(ko="{total}행 중 {shown}행만 표시합니다.", en="Showing {shown} of {total} rows.")
_COLUMNS_CUT = Words(ko="{total}열 중 {shown}열만 표시합니다.", en="Showing {shown} of {total} columns.")
_CELLS_CUT = Words(ko="긴 값은 …로 줄였습니다.", en="Long values are cut at the ….")
_IN_FILE = Words(
    ko="생략한 내용은 스레드의 {name} 파일에 있습니다.", en="What is cut here is in {name}, in the thread."
)


def _fit(table: Table) -> tuple[list[list[str]], bool]:
    """The header and the rows that Slack has room for, and whether any of their cells is cut."""
    width = min(len(table.columns), _MAX_COLUMNS)
    whole = [_cells(table.columns, width), *(_cells(row, width) for row in table.rows[:_MAX_ROWS])]
    share = _MAX_CHARACTERS // max(len(whole) * width, 1)
    cell_length = min(max(share, _CELL_CHARACTERS[0]), _CELL_CHARACTERS[-1])
    rows: list[list[str]] = []
    room = _MAX_CHARACTERS
    for row in ([clip(cell, cell_length) for cell in row] for row in whole):
        if (room := room - sum(map(len, row))) < 0:
            break
        rows.append(row)
    return rows, rows != whole[: len(rows)]


def is_cut(table: Table) -> bool:
    rows, has_cut_cells = _fit(table)
    is_partial = has_cut_cells or len(rows) - 1 < len(table.rows) or len(table.columns) > _MAX_COLUMNS
    return bool(table.rows and table.columns) and is_partial


def draw_table(table: Table, language: Language, csv_name: str | None = None) -> list[Node]:
    """The caption, then the table: Slack may move a table to the end of its message."""
    rows, has_cut_cells = _fit(table)
    width = len(rows[0])
    notices = [clip(table.notice, 200)] if table.notice else []
    if not table.rows:
        notices.append(_NO_ROWS.say(language))
    if len(rows) - 1 < len(table.rows):
        notices.append(_ROWS_CUT.say(language, shown=len(rows) - 1, total=len(table.rows)))
    if width < len(table.columns):
        notices.append(_COLUMNS_CUT.say(language, shown=width, total=len(table.columns)))
    if has_cut_cells:
        notices.append(_CELLS_CUT.say(language))
    if csv_name:
        notices.append(_IN_FILE.say(language, name=csv_name))
    caption = [paragraph(span(clip(table.title, 200), "bold"))] if table.title else []
    caption += [paragraph(span(" ".join(notices), "italic"))] if notices else []
    return blocks(*caption) + ([_table_block(rows)] if table.rows and width else [])


def _cells(row: Sequence[str | None], width: int) -> list[str]:
    # Slack refuses an empty cell.
    cells = [
        "NULL" if value is None else inert(value[: _CELL_CHARACTERS.stop]) or " " for value in row[:width]
    ]
    return cells + [" "] * (width - len(cells))


def _table_block(rows: list[list[str]]) -> Node:
    return {
        "type": "table",
        "column_settings": [
            {"align": "right"}
            if all(cell == "NULL" or _NUMBER.fullmatch(cell[:40]) for cell in column[1:])
            else {"is_wrapped": True}
            for column in zip(*rows, strict=True)
        ],
        "rows": [[{"type": "raw_text", "text": cell} for cell in row] for row in rows],
    }
