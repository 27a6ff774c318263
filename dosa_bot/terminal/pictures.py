"""How each event looks. A `str` never reaches Rich, which would read it as markup."""

import re
from datetime import UTC

from markdown_it import MarkdownIt
from rich import box
from rich.console import Group, RenderableType
from rich.markdown import Markdown
from rich.panel import Panel
from rich.table import Table as Grid
from rich.text import Text as Line

from dosa_bot.events import (
    Chart,
    Checked,
    Clarify,
    Done,
    Error,
    Event,
    Finding,
    Gap,
    Note,
    Route,
    Sql,
    Table,
    Verdict,
)
from dosa_bot.language import Language, Words
from dosa_bot.terminal.bars import bars
from dosa_bot.when import say_window

# Control codes drive a terminal, and direction marks reorder what it shows.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"-?[\d,.]+%?")
# Rich drops whatever looks like HTML, such as `<table>`.
_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable("table")
_LEAST_COLUMN_WIDTH = 16

_SEVERITIES = {
    "critical": ("red", Words(ko="심각", en="CRITICAL")),
    "warning": ("yellow", Words(ko="주의", en="WARNING")),
    "info": ("blue", Words(ko="참고", en="INFO")),
}
_NEXT = Words(ko="조치", en="Next")
_RISK = Words(ko="위험", en="Risk")
_NOT_CHECKED = Words(ko="{what} 확인 못 함", en="could not check {what}")
_NOTE = Words(ko="노트", en="NOTE")
_OVERDUE = Words(
    ko="검토일({day})이 지나 지금과 다를 수 있습니다.", en="It may be out of date: review was due {day}."
)
_IN_WINDOW = Words(
    ko="물어본 시간은 이 시간대({window}) 안입니다.", en="The asked time is in its window ({window})."
)
_PARTLY_IN_WINDOW = Words(
    ko="물어본 시간은 이 시간대({window})와 일부만 겹칩니다.",
    en="Only part of the asked time is in its window ({window}).",
)
_OUT_OF_WINDOW = Words(
    ko="물어본 시간은 이 시간대({window}) 밖입니다.", en="The asked time is outside its window ({window})."
)
_NO_ROWS = Words(ko="(결과 없음)", en="(no rows)")
_SERIES = Words(ko="{name}: 최저 {low:g}, 최고 {high:g} {unit}", en="{name}: from {low:g} to {high:g} {unit}")
_SPENT = Words(
    ko=" · 모델 호출 {calls}회 · 토큰 {tokens:,}개 · ${cost:.4f}",
    en=" · model calls: {calls} · {tokens:,} tokens · ${cost:.4f}",
)


def inert(text: str) -> str:
    return _CONTROL.sub(lambda code: ascii(code[0])[1:-1], text.replace("\r\n", "\n"))


def line(text: str, style: str = "") -> Line:
    return Line(inert(text), style=style)


def prose(text: str) -> RenderableType:
    markdown = Markdown("", hyperlinks=False, code_theme="ansi_dark")
    markdown.parsed = _MARKDOWN.parse(inert(text))
    return markdown


def picture(event: Event, language: Language, width: int) -> RenderableType | None:
    match event:
        case Route() if event.window:
            return line(say_window(event.window, event.window.start.tzinfo or UTC).say(language), "bold")
        case Verdict():
            return line(f"{event.name.say(language)} · {event.server} · {event.summary}", "bold")
        case Note():
            return _note(event, language)
        case Finding():
            return _finding(event, language)
        case Gap():
            # A gap with no server is about the answer itself, and its reason says it all.
            head = f"{event.server}: {_NOT_CHECKED.say(language, what=event.what)}. " if event.server else ""
            fix = f"\n  {event.fix}" if event.fix else ""
            return Line.assemble(line(f"! {head}", "yellow"), line(event.why + fix))
        case Checked():
            return line(f"{event.server}: {event.summary}", "dim" if event.answered else "yellow")
        case Sql():
            return Group(line(f"-- {event.server}", "dim"), line(event.sql, "cyan"))
        case Table():
            return _table(event, language, width)
        case Chart():
            return _chart(event, language, width)
        case Clarify():
            return Group(line(event.question, "bold"), *(line(f"  {each}", "cyan") for each in event.options))
        case Error():
            return line("\n".join(filter(None, [f"✗ {event.message}", event.next_step])), "red")
        case Done():
            tokens = event.input_tokens + event.output_tokens
            spent = _SPENT.say(language, calls=event.model_calls, tokens=tokens, cost=event.cost_usd)
            return line(f"{event.seconds:.2f}s{spent if event.model_calls else ''}", "dim")
    return None


def _finding(finding: Finding, language: Language) -> RenderableType:
    colour, severity = _SEVERITIES[finding.severity]
    facts = _labelled([("•", fact, "") for fact in finding.evidence])
    steps = [(_NEXT.say(language), finding.next_step, "")]
    steps += [("", finding.command, "bold cyan")] if finding.command else []
    steps += [(_RISK.say(language), finding.risk, "")] if finding.risk else []
    # No side borders: a command can then be copied as it stands.
    return Panel(
        Group(line(finding.summary, "bold"), facts, Line(), _labelled(steps)),
        title=line(f"{severity.say(language)} · {finding.server} · {finding.kind}", f"bold {colour}"),
        title_align="left",
        border_style=colour,
        box=box.HORIZONTALS,
        padding=0,
    )


def _note(note: Note, language: Language) -> RenderableType:
    """Quieter than a finding, and as the team typed it."""
    parts = [line(note.section, "bold"), line(note.text.strip())]
    if note.window:
        words = _IN_WINDOW if note.covers else _PARTLY_IN_WINDOW if note.run else _OUT_OF_WINDOW
        parts.append(line(words.say(language, window=note.window), "dim"))
    if note.is_overdue:
        parts.append(line(_OVERDUE.say(language, day=note.review_by), "yellow"))
    title = line(f"{_NOTE.say(language)} · {note.document} · {note.date}")
    return Panel(
        Group(*parts), title=title, title_align="left", border_style="dim", box=box.HORIZONTALS, padding=0
    )


def _labelled(rows: list[tuple[str, str, str]]) -> Grid:
    grid = Grid.grid(padding=(0, 1))
    grid.add_column(style="dim", no_wrap=True)
    grid.add_column(overflow="fold")
    for label, text, style in rows:
        grid.add_row(line(label), line(text, style))
    return grid


def _table(table: Table, language: Language, width: int) -> RenderableType:
    names = [line(name, "bold") for name in table.columns]
    rows = [[line("NULL", "dim") if cell is None else line(cell) for cell in row] for row in table.rows]
    widths = [max(cell.cell_len for cell in column) for column in zip(names, *rows, strict=False)]
    body: RenderableType
    if not rows:
        body = line(_NO_ROWS.say(language), "dim")
    elif sum(min(each, _LEAST_COLUMN_WIDTH) + 2 for each in widths) > width:
        body = _records(names, rows)
    else:
        body = grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for at, (name, needed) in enumerate(zip(names, widths, strict=False)):
            is_numeric = all(row[at] is None or _NUMBER.fullmatch(row[at] or "") for row in table.rows)
            is_narrow = needed <= _LEAST_COLUMN_WIDTH
            grid.add_column(
                name, justify="right" if is_numeric else "left", overflow="fold", no_wrap=is_narrow
            )
        for row in rows:
            grid.add_row(*row)
    notice = [line(table.notice, "yellow")] if table.notice else []
    return Group(line(table.title, "bold"), body, *notice)


def _records(names: list[Line], rows: list[list[Line]]) -> Grid:
    """One column a line, as psql's `\\x` shows rows that are too wide."""
    grid = Grid(box=box.HORIZONTALS, show_header=False, border_style="dim", pad_edge=False)
    grid.add_column(overflow="fold", max_width=30)
    grid.add_column(overflow="fold")
    for row in rows:
        for name, cell in zip(names, row, strict=False):
            grid.add_row(name, cell)
        grid.add_section()
    return grid


def _chart(chart: Chart, language: Language, width: int) -> RenderableType:
    notice = [line(chart.notice, "yellow")] if chart.notice else []
    if chart.categories:
        named = [(line(series.name, "dim"), series.values) for series in chart.series]
        drawn = bars(list(map(line, chart.categories)), named, chart.kind == "pie", language, width)
        return Group(
            line(f"{chart.title} ({chart.unit})" if chart.unit else chart.title, "bold"), drawn, *notice
        )
    values = {series.name: [value for _, value in series.points] for series in chart.series if series.points}
    ranges = [
        line(_SERIES.say(language, name=name, low=min(each), high=max(each), unit=chart.unit))
        for name, each in values.items()
    ]
    return Group(line(chart.title, "bold"), *ranges, *notice)
