import io
import json
import os
from contextlib import contextmanager
from datetime import date

import pytest
from rich.cells import cell_len
from rich.console import Console

from dosa_bot.events import (
    Checked,
    Clarify,
    Done,
    Error,
    Finding,
    Gap,
    Note,
    Progress,
    Route,
    Sql,
    Table,
    Text,
    Window,
)
from dosa_bot.terminal import chat, draw_answer, print_events
from tests.assistant.bench import finding, open_bench

HOSTILE = "[/bold][red]x:smile:\x1b]0;title\x07\x9b2J\r<b>"
EVERY_PLACE = [
    Progress(step=HOSTILE),
    Finding(
        severity="info",
        evidence=[HOSTILE],
        **dict.fromkeys(["server", "kind", "culprit", "summary", "next_step", "command", "risk"], HOSTILE),
    ),
    Gap(server=HOSTILE, what=HOSTILE, why=HOSTILE, fix=HOSTILE),
    Checked(server=HOSTILE, answered=True, summary=HOSTILE),
    Note(
        server=None,
        date=date(2026, 9, 14),
        **dict.fromkeys(["document", "section", "text", "window"], HOSTILE),
    ),
    Sql(server=HOSTILE, sql=HOSTILE),
    Table(title=HOSTILE, columns=[HOSTILE], rows=[[HOSTILE]], notice=HOSTILE),
    Text(text=HOSTILE + " &#27;[2J [link](http://example.com)"),
    Clarify(question=HOSTILE, options=[HOSTILE]),
    Error(message=HOSTILE, next_step=HOSTILE),
]


async def stream(*events):
    for event in (*events, Done()):
        yield event


async def drawn(*events, width=80, **options):
    console = Console(file=io.StringIO(), width=width, **options)
    await draw_answer(stream(*events), console)
    return console.file.getvalue()


@pytest.mark.parametrize("event", EVERY_PLACE[1:], ids=lambda event: event.type)
async def test_text_from_a_database_is_neither_markup_nor_an_escape_code(event):
    output = await drawn(event, width=200)
    assert r"[/bold][red]x:smile:\x1b]0;title\x07\x9b2J\r<b>" in output
    assert not set(output) & set("\x1b\x07\x9b\r")


async def test_the_asked_time_and_a_notes_dates_are_spelled_out():
    window = Window(start="2027-01-02T00:30+09:00", end="2027-01-02T01:30+09:00")
    note = Note(
        server="pay-prd",
        document="pay-prd/cpu",
        section="월 마감",
        text="정상",
        date=date(2025, 9, 14),
        review_by=date(2026, 9, 14),
        is_overdue=True,
        window="매월 1일 2~5시",
    )
    output = await drawn(Route(servers=["pay-prd"], window=window, intent="diagnose", language="ko"), note)
    assert output.startswith("2027-01-02(토) 00:30 ~ 01:30 UTC+09:00\n")
    assert "노트 · pay-prd/cpu · 2025-09-14" in output
    assert "(매월 1일 2~5시) 밖입니다" in output and "검토일(2026-09-14)" in output


async def test_a_real_terminal_gets_no_foreign_escape_code_either():
    output = await drawn(*EVERY_PLACE, force_terminal=True, force_interactive=True)
    assert not any(code in output for code in ("\x1b]", "\x07", "\x9b", "\x1b[2J"))


async def test_json_is_one_faithful_event_a_line(capsys):
    assert not await print_events(stream(*EVERY_PLACE))
    output = capsys.readouterr().out
    assert [json.loads(line) for line in output.splitlines()][:-1] == [
        e.model_dump(mode="json") for e in EVERY_PLACE
    ]
    assert "\x9b" not in output


async def test_labels_follow_the_language_and_retracted_prose_is_gone():
    route = Route(servers=["order-prd"], intent="diagnose", language="ko")
    output = await drawn(
        route, finding("order-prd"), Text(text="Kill 99"), Text(text="배치입니다.", retract=7)
    )
    assert "심각 · order-prd" in output and "배치입니다." in output and "Kill" not in output


@pytest.mark.parametrize("width", [40, 80, 200])
async def test_a_wide_table_loses_no_value_at_any_width(width):
    columns = [f"column_{number}" for number in range(9)]
    row = [*(f"값{number}_1234567" for number in range(8)), None]
    output = await drawn(
        Table(title="sessions", columns=columns, rows=[row], notice="1 of 9 rows"), width=width
    )
    assert all(text in output for text in [*columns, *row[:8], "NULL", "1 of 9 rows"])
    assert max(map(cell_len, output.splitlines())) <= width


@contextmanager
def piped(text):
    reading, writing = os.pipe()
    os.write(writing, text)
    os.close(writing)
    with os.fdopen(reading) as pipe:
        yield pipe


async def test_chat_is_one_thread_that_ends_at_quit(monkeypatch):
    console = Console(file=io.StringIO())
    with piped("주문 왜 느려요\n\nand now?\r\n/locks\n/quit\nstatus\n".encode()) as pipe:
        monkeypatch.setattr("sys.stdin", pipe)
        async with open_bench() as bench:
            await chat(bench.assistant, console)
    assert bench.perf.calls == [("diagnose", "order-prd")] * 2 + [("report", "order-prd", "locks")]
    assert "locks on order-prd" in console.file.getvalue()
