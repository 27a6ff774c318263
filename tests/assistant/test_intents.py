import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import routing as labelled
from dosa_bot.assistant import pasted
from dosa_bot.events import Approval, Clarify, Error
from tests.assistant.bench import open_bench

ACCESS = labelled.labelled_access()
TUNING = labelled.labels("tuning.jsonl")


def plan_of(text):
    return labelled.route(text, ACCESS, []).plan


def test_the_tuning_set_is_routed_right_with_no_server_wrong_silently():
    judged = [(label["text"], labelled.judge(label, ACCESS)) for label in TUNING]
    missed = [text for text, marks in judged if not marks["all right"]]
    assert len(judged) >= 260 and len(missed) <= 0.03 * len(judged), missed
    assert [text for text, marks in judged if marks["wrong server, silently"]] == []
    assert sum(marks["left to the model"] for _, marks in judged) <= 0.03 * len(judged)


def test_a_wrong_label_is_counted():
    label = {"text": "why is pay-prd slow", "servers": ["order-prd"], "intent": "data"}
    marks = labelled.judge(label | {"window": ["2027-01-05T00:00", "2027-01-06T00:00"]}, ACCESS)
    assert [mark for mark, holds in marks.items() if holds] == ["wrong server, silently"]


async def test_the_benchmark_routes_threads_as_the_assistant_does():
    names = yaml.safe_load((labelled.QUESTIONS / "inventory.yaml").read_text(encoding="utf-8"))["servers"]
    async with open_bench(names, clock=lambda: labelled.NOW) as bench:
        for thread, label in enumerate(each for each in TUNING if "earlier" in each):
            turns = []
            for text in [*label["earlier"], label["text"]]:
                answer = await bench.ask(text, thread=str(thread))
                routed = labelled.route(text, ACCESS, turns)
                turns.append(routed.turn)
            if routed.plan is None:
                assert answer.of(Clarify), label
            elif routed.plan.intent != "act":  # A write may be a command, and this bench has no approvals.
                expected = (routed.plan.servers, routed.turn.window, routed.plan.intent)
                assert (answer[0].servers, answer[0].window, answer[0].intent) == expected, label


@pytest.mark.parametrize(
    ("text", "wants"),
    [
        ("월별 주문 금액 그래프로 그리고 특이한 점 알려줘", (True, True)),
        ("plot revenue per day on dw", (True, False)),
        ("dw 월별 매출 분석해줘", (False, True)),
        ("how many orders today", (False, False)),
    ],
)
def test_a_data_question_may_want_a_chart_an_analysis_both_or_neither(text, wants):
    plan = plan_of(text)
    assert (plan.intent, plan.wants_chart, plan.wants_analysis) == ("data", *wants)


@pytest.mark.parametrize(
    ("text", "sql", "wants_plan"),
    [
        ("이거 인덱스 타나요? `select * from m where phone=010`", "select * from m where phone=010", True),
        ("SELECT * FROM t WHERE a = ‘서울’ 돌려줘", "SELECT * FROM t WHERE a = '서울'", False),
        ("run ```sql\nselect 'it’s' from t;\n```", "select 'it’s' from t", False),
        ("select sum(a) as 합계 from t", "select sum(a) as 합계 from t", False),
        (
            "select a as 합계, b as 수 from t order by 합계",
            "select a as 합계, b as 수 from t order by 합계",
            False,
        ),
        ("select a from t where b > 1 why is this slow", "select a from t where b > 1", True),
        ("don't run it: `select a from t`", "select a from t", True),
        ("what does `select a from t` do", "select a from t", True),
        ("run `explain analyze select a from t`", "select a from t", True),
        ("run delete from t where a = 1", "delete from t where a = 1", True),
        ("select the slow ones from the list", None, False),
    ],
)
def test_pasted_sql_is_taken_whole_and_runs_only_when_asked(text, sql, wants_plan):
    plan = plan_of(f"pay-prd {text}")
    assert (plan.servers, plan.sql, plan.wants_plan) == (["pay-prd"], sql, wants_plan)


@settings(max_examples=150, derandomize=True)
@given(
    st.lists(st.sampled_from(["select ", " from ", "`", "```", "'", "‘", "락", "a", ";", "\n"])).map("".join)
)
def test_blanking_sql_moves_nothing(text):
    assert all(after in (before, " ") for before, after in zip(text, pasted.blanked(text), strict=True))


def test_a_rough_count_is_read_from_a_report():
    plan = plan_of("how many rows in order_items roughly on order-prd")
    assert (plan.intent, plan.reports, plan.table) == ("look_up", ["tables"], "order_items")


async def test_a_group_is_swept_and_no_other_server(bench):
    await bench.ask("are all the mysql ones ok?")
    assert sorted(bench.perf.calls) == [("diagnose", "member-prd"), ("diagnose", "member-stg")]


@pytest.mark.parametrize("is_command", [True, False])
@pytest.mark.parametrize("text", ["mute everything till monday", "mute prod dbs 2h", "mute member-* 2h"])
async def test_a_write_to_an_open_scope_is_declined(bench, text, is_command):
    await bench.ask("is order-prd ok", thread="t")
    answer = await bench.ask(text, thread="t", is_command=is_command)
    assert "Which servers, by name?" in answer.of(Clarify)[0].question
    assert not answer.of(Approval) and not answer.of(Error)


@pytest.mark.parametrize("text", ["order-prd 그거 좀 해줘", "can you do the thing on order-prd"])
async def test_each_option_answers_a_vague_question(bench, text):
    [clarify] = (await bench.ask(text)).of(Clarify)
    assert len(clarify.options) == 4 and bench.perf.calls == []
    for option in clarify.options:
        await bench.ask(text, thread=option)
        answer = await bench.ask(option, thread=option)
        assert answer[0].servers == ["order-prd"] and not answer.of(Clarify)
    assert {call[2] for call in bench.perf.calls if call[0] == "report"} == {
        "top_statements",
        "locks",
        "connections",
    }


async def test_a_question_about_ddl_asks_for_it(bench):
    [clarify] = (await bench.ask("orders에 컬럼 하나 추가할건데 지금 돌려도 되나요 ㅠ", thread="t")).of(
        Clarify
    )
    assert "DDL" in clarify.question and bench.perf.calls == []
    route = (await bench.ask("alter table orders add column memo text", thread="t"))[0]
    assert (route.servers, route.language) == (["order-prd"], "ko")
