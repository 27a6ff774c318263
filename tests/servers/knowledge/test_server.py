import json
from datetime import date, datetime

import pytest

from dosa_bot import tool_protocol
from dosa_bot.servers.knowledge.examples import copy_examples
from dosa_bot.tool_protocol import AUTHOR
from tests.servers import writing
from tests.servers.knowledge.folders import SERVERS, URL, git, inventory_for, open_notes, put

AT_ONE = "2027-01-05T00:45+09:00/2027-01-05T01:15+09:00"
BATCH, OUTSIDE = "정산 배치 시간의 CPU 경보", "배치 시간 밖의 CPU 경보"


@pytest.fixture
def examples(folder):
    copy_examples(folder)


def titles(answer):
    return [note.section for note in answer.of("note")]


async def test_the_listings_are_small_and_writes_are_off_by_default(notes, library):
    tools = (await notes.client.list_tools()).tools
    assert len(tools) == 4
    assert sum(len(each.model_dump_json(by_alias=True, exclude_none=True).encode()) for each in tools) <= 1800
    async with open_notes(library.inventory, allow_writes=False) as read_only:
        assert "add_note" not in [each.name for each in (await read_only.client.list_tools()).tools]


async def test_the_batch_note_leads_for_an_alarm_in_its_window(examples, notes):
    answer = await notes.ask("정산DB 오늘 새벽 1시 CPU 경보 왜 울렸어?", AT_ONE, server="order-prd-ro")
    assert titles(answer) == [BATCH, OUTSIDE]
    note = answer.events[0]
    assert (note.server, note.document, note.date) == ("order-prd", "order-prd/cpu", date(2026, 9, 14))
    assert (note.covers, note.window, note.is_overdue) == (True, "매일 00:30-02:00", False)
    assert note.expected.startswith("CPU 70~90%")
    assert note.run.end == datetime.fromisoformat("2027-01-05T02:00+09:00")
    for part in ("covers the asked time", "1. 부하의 대부분이", "order-prd/changes", "_shared/on-call: Who"):
        assert part in answer.text
    assert {event.type for event in answer.events} == {"note"}


async def test_outside_its_window_the_note_says_so_and_does_not_lead(examples, notes):
    answer = await notes.ask("why is cpu high?")
    assert titles(answer) == [OUTSIDE, BATCH]
    assert not any(note.covers for note in answer.events) and "OUTSIDE its window" in answer.text


@pytest.mark.parametrize(
    ("question", "when", "expected"),
    [
        ("커넥션이 왜이렇게 많아", None, ["커넥션 경보"]),
        ("too many connections on order-prd", None, ["커넥션 경보"]),
        ("work_mem 언제 바꿨지", None, ["2026-06-12 work_mem"]),
        ("파라미터 뭐 바꿨었지", None, ["2026-08-24 idle_in", "2026-06-12 work_mem"]),
        ("what happened?", "2026-11-03T10:00+09:00/2026-11-03T11:00+09:00", ["2026-11-03 db.r6g"]),
        ("why slow?", "2027-01-01T03:00+09:00/2027-01-01T04:00+09:00", ["월 마감"]),
        ("주문 디비 경보 왜 울렸어? 연락처 좀", None, []),
        ("how big is the member table?", "2026-12-05T00:00+09:00/2026-12-12T00:00+09:00", []),
    ],
)
async def test_only_what_bears_on_the_question_is_cited(examples, notes, question, when, expected):
    found = titles(await notes.ask(question, when))
    assert len(found) == len(expected) and all(map(str.startswith, found, expected)), found


async def test_a_window_runs_across_midnight_in_the_inventorys_zone(notes, folder):
    put(folder, "order-prd/a.md", "# Export\nWindow: Mondays 23:00-02:00\nReview: 2026-12-31")
    [note] = (await notes.ask("?", "2027-01-04T16:00Z/2027-01-04T16:30Z")).events
    assert note.covers and note.is_overdue
    [note] = (await notes.ask("?", "2027-01-04T16:50Z/2027-01-04T18:00Z")).events
    assert note.run and not note.covers
    assert (await notes.ask("?", "2027-01-03T16:00Z/2027-01-03T16:30Z")).events == []


async def test_with_no_question_the_events_are_a_list(examples, notes):
    answer = await notes.call("list_documents", "ko", server="주문")
    assert {"문서": "cpu", "섹션": "월 마감", "시간대": "매월 1일 2~5시"}.items() <= answer.records[
        -3
    ].items()
    assert answer.records[-1]["문서"] == "_shared/on-call"
    assert "/dosa note pay-prd" in (await notes.call("list_documents", server="pay-prd")).events[0].notice


async def test_no_amount_of_notes_swells_the_reply(folder):
    servers = {f"db-{number}": {"url": URL} for number in range(500)}
    section = "## CPU 경보 {}\nWindow: daily 00:00-24:00\n" + "아주 긴 설명이다. " * 300 + "\n"
    for name in servers:
        put(folder, f"{name}/a.md", "# Elsewhere")
    for number in range(40):
        for owner in ("order-prd", "_shared"):
            put(folder, f"{owner}/note-{number}.md", "".join(map(section.format, range(3))))
    async with open_notes(inventory_for(folder, servers=SERVERS | servers)) as notes:
        answer, everything = await notes.ask("cpu?"), await notes.call("list_documents")
    assert "db-" not in answer.text and answer.of("note")[0].document.startswith("order-prd/")
    assert max(len(each.text.encode()) for each in (answer, everything)) < 9000


async def test_a_hidden_servers_documents_do_not_exist(examples, notes, folder):
    put(folder, "order-prd/broken.json", "{")
    hidden = ["order-prd", "order-prd-ro"]

    async def said(tool, **arguments):
        answer = await notes.call(tool, hidden=hidden, **arguments)
        return answer.text + "".join(event.model_dump_json() for event in answer.events)

    assert "order-prd" not in await said("list_documents")
    for name in (
        "주문/cpu",
        "order-prd/cpu",
        "ORDER-PRD-RO/cpu",
        "order-prd/cpuu",
        "cpu",
        "order-prd/broken",
    ):
        answer = await notes.call("get_page_content", hidden=hidden, doc_name=name, pages="1")
        assert answer.text == f"There is no document called '{name}'."
    for name in ("주문", "order-pr"):
        assert (
            await notes.ask("cpu", server=name, hidden=hidden)
        ).text == f"There is no server called '{name}'."
    with pytest.raises(writing.Refused, match="no server"):
        await writing.plan(
            notes.client, "add_note", {tool_protocol.HIDDEN_SERVERS: hidden}, server="주문", text="x"
        )
    assert "Did you mean: order-prd/cpu" in (await notes.call("get_document_structure", doc_name="cpu")).text


async def test_an_outline_leads_to_pages(examples, notes):
    outline = await notes.call("get_document_structure", doc_name="order-prd/cpu.md")
    assert "p4 월 마감 [매월 1일 2~5시]: 정산 배치에 이어" in outline.text
    pages = (await notes.call("get_page_content", doc_name="order-prd/cpu", pages="2, 4 - 9")).text
    assert (
        "[p2]" in pages and "[p3]" not in pages and "## 월 마감" in pages and "The last page is 4." in pages
    )
    for bad in ("", "all", "0", "99"):
        answer = await notes.call("get_page_content", doc_name="order-prd/cpu", pages=bad)
        assert answer.is_error and "has pages 1-4" in answer.text


async def test_pages_that_do_not_fit_are_named(notes, folder):
    put(folder, "order-prd/long.md", "a line of text\n" * 3000)
    put(folder, "order-prd/bare.json", json.dumps([{"title": "A", "start_index": 1, "end_index": 9}]))
    answer = await notes.call("get_page_content", doc_name="order-prd/long", pages="1-6,9")
    assert "Left out for length, ask again: 4-6,9." in answer.text
    assert (
        "without its text" in (await notes.call("get_page_content", doc_name="order-prd/bare", pages=1)).text
    )


async def test_a_broken_file_is_a_gap_and_a_password_is_withheld(notes, folder):
    put(folder, "order-prd/cpu.md", "# CPU\nUse postgresql://app:hunter2@db/x")
    put(folder, "order-prd/old.md", "정산".encode("cp949"))
    answer = await notes.ask("cpu?", language="ko")
    assert "UTF-8 텍스트가 아닙니다" in answer.of("gap")[0].why and "not UTF-8" in answer.text
    others = [
        await notes.call("list_documents", server="order-prd"),
        await notes.call("get_document_structure", doc_name="order-prd/cpu"),
        await notes.call("get_page_content", doc_name="order-prd/cpu", pages="1"),
    ]
    assert titles(answer) == ["CPU"] and "hunter2" not in f"{answer}{others}"


async def test_a_password_is_withheld_where_a_summary_is_cut(notes, folder):
    for length in range(40, 160, 4):
        put(folder, "order-prd/cpu.md", f"# CPU\n{'x' * length} postgresql://app:hunter2hunter2@db/x")
        assert "hunt" not in str(await notes.call("list_documents", server="order-prd"))


async def test_add_note_is_planned_applied_once_and_then_cited(notes, folder):
    text = "정산은 매월 1일 2~5시 cpu 높은게 정상\n# not a section\n```"
    plan = await writing.plan(notes.client, "add_note", {AUTHOR: "김도사"}, server="order-prd-ro", text=text)
    assert [line.en for line in plan.lines[:2]] == [text, "Read as a recurring window: 매월 1일 2~5시"]
    assert plan.servers == ["order-prd"]
    assert (await writing.verify(notes.client, "add_note", plan.payload)).state == "not_done"
    assert not folder.exists()
    for step in (writing.apply, writing.apply, writing.verify):
        assert (await step(notes.client, "add_note", plan.payload)).state == "done"
    assert git(folder, "log", "--format=%an") == "김도사"
    await notes.call("add_note", server="order-prd", text="Raised the pool; password=hunter2")
    [note] = (await notes.ask("느려", "2027-01-01T03:00+09:00/2027-01-01T04:00+09:00")).events
    assert (note.covers, note.date, note.document) == (True, date(2027, 1, 5), "order-prd/work-history")
    assert "dosa:" not in note.text and "pool" not in note.text
    assert "hunter2" not in git(folder, "log", "-p")


@pytest.mark.parametrize("text", [" \n", "x" * 2501])
async def test_an_empty_or_huge_note_is_refused(notes, text):
    with pytest.raises(writing.Refused, match="1 to 2500 characters"):
        await writing.plan(notes.client, "add_note", server="order-prd", text=text)
