"""The clock stands at noon on Saturday 2027-01-02 in Seoul."""

from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot.events import Checked, Clarify, Error, Gap
from tests.assistant.bench import NOW, open_bench

LAST_NIGHT = "order-prd 어제 새벽 1시 CPU 왜 튀었어?"
THAT_HOUR = "01-01 00:30 01-01 01:30"


def asked(answer):
    window = answer[0].window
    return window and f"{window.start:%m-%d %H:%M} {window.end:%m-%d %H:%M}"


async def test_the_past_is_a_gap_and_no_live_session_is_offered_for_it(bench):
    answer = await bench.ask("order-prd 어제 오후 3시에 락 누가 잡았어?")
    assert asked(answer) == "01-01 14:30 01-01 15:30"
    assert bench.perf.calls == []
    assert (answer.of(Gap)[0].server, answer.of(Gap)[0].what) == (
        "order-prd",
        "2027-01-01(금) 14:30 ~ 15:30 KST",
    )


@pytest.mark.parametrize(
    "text",
    [
        "why was it killed on orders yesterday 3pm",
        "주문 어제 15시에 커넥션 끊어졌어요",
        "주문 어제 15시에 누가 kill 했어?",
    ],
)
async def test_what_happened_is_no_request_to_act(bench, text):
    assert asked(await bench.ask(text)) == "01-01 14:30 01-01 15:30"
    assert bench.perf.calls == []


@pytest.mark.parametrize(("when", "start"), [("오늘", "00:00"), ("지난 30분", "11:30")])
async def test_a_window_up_to_now_is_live_and_its_earlier_part_a_gap(bench, when, start):
    answer = await bench.ask(f"order-prd {when} 왜 느려요")
    assert asked(answer) == f"01-02 {start} 01-02 12:00"
    assert answer.of(Checked)[0].answered and start in answer.of(Gap)[0].what


@pytest.mark.parametrize(
    "text",
    [
        "오늘밤 11시반부터 두시간 pay-prd랑 리더들 알람 좀 꺼줘",
        "please mute order-prd's alerts until 3",
        "pay-prd 추석 때 매출 합계",
        "pay-prd 아까 이거 느리던데 select * from t where at > '2026-12-01 03:00'",
        "기억해둬 정산은 매월 1일 2~5시 cpu 높은게 정상",
    ],
)
async def test_a_time_that_does_not_matter_is_not_asked_about(bench, text):
    answer = await bench.ask(text)
    assert not answer.of(Clarify) and asked(answer) is None


@pytest.mark.parametrize(
    ("first", "replies", "window"),
    [
        ("order-prd 아까 왜 느렸어?", ["10시쯤이요"], "01-02 09:30 01-02 10:30"),
        ("order-prd 아까 왜 느렸어?", ["며칠 전", "어제"], "01-01 00:00 01-02 00:00"),
        ("order-prd 아까 왜 느렸어?", ["지금"], None),
        ("order-prd 어제 3시에 왜 느렸어?", ["오후요"], "01-01 14:30 01-01 15:30"),
        ("어제 order-prd 3시에 왜 느렸어?", ["새벽 3시"], "01-01 02:30 01-01 03:30"),
        ("why was order-prd slow yesterday at 3?", ["pm"], "01-01 14:30 01-01 15:30"),
        ("ordr-prd 어제 3시에 왜 느렸어?", ["order-prd", "오후"], "01-01 14:30 01-01 15:30"),
    ],
)
async def test_an_unclear_time_is_asked_about_and_the_reply_continues(bench, first, replies, window):
    for text in (first, *replies[:-1]):
        assert (await bench.ask(text, thread="t")).types == ["route", "clarify", "done"]
    assert bench.perf.calls == []
    answer = await bench.ask(replies[-1], thread="t")
    assert (answer[0].servers, answer[0].intent, asked(answer)) == (["order-prd"], "diagnose", window)


@pytest.mark.parametrize(
    ("text", "window"),
    [
        ("and the reader?", THAT_HOUR),
        ("and billing?", THAT_HOUR),
        ("어떤 쿼리였어?", THAT_HOUR),
        ("is that normal?", THAT_HOUR),
        ("그때 pay-prd 락은?", THAT_HOUR),
        ("그럼 3시는?", "01-01 02:30 01-01 03:30"),
        ("what about 3pm?", "01-01 14:30 01-01 15:30"),
        ("오늘 새벽 1시는?", "01-02 00:30 01-02 01:30"),
        ("anything since then?", "01-01 00:30 01-02 12:00"),
        ("and now?", None),
        ("아직도 그래?", None),
        ("who is blocking?", None),
        ("pay-prd 느려요", None),
        ("status order-prd", None),
    ],
)
async def test_a_follow_up_keeps_or_drops_the_window(bench, text, window):
    await bench.ask(LAST_NIGHT, thread="t")
    for each in (text, "and the reader?"):
        answer = await bench.ask(each, thread="t")
        assert asked(answer) == window and not answer.of(Clarify)


async def test_a_window_up_to_now_goes_on_to_the_new_now():
    times = iter([NOW, NOW + timedelta(minutes=10)])
    async with open_bench(clock=lambda: next(times)) as bench:
        await bench.ask("order-prd 지난 30분 어때", thread="t")
        assert asked(await bench.ask("and the reader?", thread="t")) == "01-02 11:30 01-02 12:10"
    assert bench.perf.calls[-1] == ("diagnose", "order-prd-ro")


async def test_the_model_is_told_the_dates_and_that_now_is_no_evidence(explained, claude):
    claude.script("알 수 없습니다.")
    await explained.ask(LAST_NIGHT)
    message = claude.requests[0]["messages"][0]["content"]
    assert "The asked time is 2027-01-01(금) 00:30 ~ 01:30 KST" in message
    assert "[gap] could not check Fri 2027-01-01" in message and "just now" not in message


WORDS = [
    "어제",
    "3시",
    "25시",
    "오후",
    "pm",
    "아까",
    "그때",
    "지금",
    "at",
    "7",
    "\\1",
    "since then",
    "order-prd",
    "?",
]


@settings(max_examples=40)
@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join), max_size=3))
async def test_no_run_of_times_makes_the_assistant_fail(bench, texts):
    await bench.redis.flushall()
    for text in (LAST_NIGHT, *texts):
        assert not (await bench.ask(text, thread="t")).of(Error)
