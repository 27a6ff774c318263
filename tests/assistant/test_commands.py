import asyncio
from contextlib import aclosing

import pytest

from dosa_bot.assistant import sources, sweep
from dosa_bot.events import Checked, Clarify, Finding, Gap, Table
from dosa_bot.questions import Question
from tests.assistant.bench import TERMINAL, URL, Answer, finding, open_bench


def fleet(size):
    return {f"db-{number:03}": {"url": URL} for number in range(size)}


def unreachable(server):
    return [
        Gap(server=server, what="anything", why="refused"),
        Checked(server=server, answered=False, summary="-"),
    ]


@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("locks order-prd", ("report", "order-prd", "locks")),
        ("/dosa  Top-Statements 주문디비", ("report", "order-prd", "top_statements")),
        ("/locks ORDERS public.order_status", ("report", "order-prd", "locks", "public.order_status")),
        ("status `billing`", ("diagnose", "pay-prd")),
        ("상태 정산", ("diagnose", "pay-prd")),
        (
            "explain orders SELECT *\nFROM t WHERE a = ‘x’",
            ("explain", "order-prd", "SELECT *\nFROM t WHERE a = 'x'"),
        ),
        ("explain orders ```sql\nselect 'it’s'```", ("explain", "order-prd", "select 'it’s'")),
    ],
)
async def test_a_command_makes_its_one_call_and_needs_no_model(explained, claude, text, call):
    answer = await explained.ask(text)
    assert explained.perf.calls == [call]
    assert claude.requests == [] and not answer.of(Gap)


@pytest.mark.parametrize(
    "text",
    [
        "status of orders is bad, why?",
        "locks on orders",
        "locks orders why",
        "locks orders 보여줘",
        "help orders is slow",
        "explain orders locks to me",
    ],
)
async def test_any_other_text_is_a_question(explained, claude, text):
    claude.script("An answer.")
    assert (await explained.ask(text, is_command=True)).prose == "An answer."


@pytest.mark.parametrize("text", ["help", "", "/dosa"])
async def test_help_lists_commands_servers_and_the_servers_own_reports(bench, text):
    answer = await bench.ask(text)
    assert "`status [SERVER]`" in answer.prose and "`pay-prd`" in answer.prose
    assert ["top_statements", "Shows top_statements"] in answer.of(Table)[0].rows


async def test_help_speaks_korean(bench):
    assert ["locks", "locks 보기"] in (await bench.ask("도움말")).of(Table)[0].rows


@pytest.mark.parametrize("text", ["locks", "locks?", "locks ordr-prd", "locks 회원", "locks nonsense"])
async def test_a_command_with_a_doubtful_server_goes_on_after_the_reply(bench, text):
    assert (await bench.ask(text, thread="t", is_command=True)).of(Clarify)
    await bench.ask("order-prd", thread="t")
    await bench.ask("sessions", thread="t")
    assert bench.perf.calls == [("report", "order-prd", "locks"), ("report", "order-prd", "sessions")]


async def test_without_a_model_a_question_gets_its_report_and_one_line(bench):
    answer = await bench.ask("member-prd 커넥션 어디서 물고있어요")
    assert answer.types == ["route", "checked", "table", "gap", "done"]
    assert answer.of(Gap)[0].server is None and "ANTHROPIC_API_KEY" in answer.of(Gap)[0].why


async def test_a_finding_sent_ahead_is_shown_at_once_and_once(bench):
    bench.perf.events["order-prd"] = [finding("order-prd")]
    gate = bench.perf.gates["order-prd"] = asyncio.Event()
    answer = Answer()
    async for event in bench.assistant.answer(Question(text="status order-prd", asker=TERMINAL)):
        answer.append(event)
        if isinstance(event, Finding):
            gate.set()
    assert answer.types == ["route", "finding", "checked", "done"]


async def test_leaving_an_answer_cancels_its_tool_call(bench):
    bench.perf.events["order-prd"] = [finding("order-prd")]
    bench.perf.gates["order-prd"] = asyncio.Event()
    async with aclosing(bench.assistant.answer(Question(text="status order-prd", asker=TERMINAL))) as events:
        async for event in events:
            if isinstance(event, Finding):
                break
    assert bench.perf.running == 0


async def test_a_sweep_puts_the_worst_first_and_never_counts_the_unseen_as_healthy(monkeypatch):
    monkeypatch.setattr(sweep, "GRACE_SECONDS", 60)
    monkeypatch.setattr(sweep, "TURN_SECONDS", 60)
    servers = fleet(199) | {"aws-only": {"aws": {"region": "ap-northeast-2", "cluster": "c"}}}
    async with open_bench(servers) as bench:
        events = bench.perf.events
        events |= {f"db-{number:03}": unreachable(f"db-{number:03}") for number in range(20, 31)}
        events |= {
            "db-031": RuntimeError("secret"),
            "db-040": [Gap(server="db-040", what="locks", why="denied")],
        }
        events |= {f"db-{number:03}": [finding(f"db-{number:03}", "warning")] for number in range(10)}
        events["db-198"] = [finding("db-198")]
        answer = await bench.ask("status")

    assert answer.of(Finding)[0].server == "db-198"
    assert len(answer.of(Finding)) + len(answer.of(Table)[0].rows) == 11
    assert len(answer.of(Gap)) + len(answer.of(Table)[1].rows) == 14
    headline, _, troubled, silent, partly, healthy = answer.prose.split("\n")
    assert headline == "**187 of 200 answered.**"
    assert troubled.startswith("- With findings (11): `db-198`")
    assert silent.count("`") == 2 * 13 and "aws-only" in silent and "db-031" in silent
    assert partly.endswith("`db-040`") and healthy.startswith("- Nothing found (175)")
    assert 1 < bench.perf.most_running <= sweep.AT_ONCE
    assert "secret" not in answer.json


async def test_housekeeping_does_not_make_a_server_troubled():
    async with open_bench(fleet(3)) as bench:
        bench.perf.events = {
            "db-000": [finding("db-000", "info", "unused_index")],
            "db-001": [finding("db-001")],
        }
        answer = await bench.ask("status")
    assert answer.prose.split("\n")[2:] == [
        "- With findings (1): `db-001`",
        "- Nothing urgent (1): `db-000`",
        "- Nothing found (1): `db-002`",
    ]
    assert [each.server for each in answer.of(Finding)] == ["db-001"]
    assert answer.of(Table)[0].rows[0][:2] == ["db-000", "info"]


async def test_hanging_servers_do_not_hold_up_a_sweep(monkeypatch):
    monkeypatch.setattr(sweep, "TURN_SECONDS", 0.01)
    monkeypatch.setattr(sweep, "GRACE_SECONDS", 0.01)
    gate, answer = asyncio.Event(), Answer()
    async with open_bench(fleet(41)) as bench:
        bench.perf.gates = dict.fromkeys(fleet(40), gate)
        bench.perf.events = {"db-040": [finding("db-040")], "db-000": [finding("db-000")]}
        async for event in bench.assistant.answer(Question(text="status", asker=TERMINAL)):
            answer.append(event)
            if isinstance(event, Finding):
                gate.set()
    assert [each.server for each in answer.of(Finding)] == ["db-040", "db-000"]
    assert answer.prose.startswith("**41 of 41")


async def test_a_diagnosis_that_never_returns_is_a_gap(bench, monkeypatch):
    monkeypatch.setitem(sources.SECONDS, "perf", 0.01)
    bench.perf.gates["pay-prd"] = asyncio.Event()
    answer = await bench.ask("status pay-prd")
    assert answer.types == ["route", "gap", "checked", "done"]
    assert not answer.of(Checked)[0].answered
