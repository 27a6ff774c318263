"""The buttons of a question back."""

import asyncio

import pytest

from dosa_bot.events import Clarify
from tests.alerts.on_call import on_call
from tests.assistant.bench import finding
from tests.slack.running import Scripted
from tests.standins.slack_api import COLLEAGUE, GUEST, MEMBER, PUBLIC_WITHOUT_DOSA
from tests.standins.slack_blocks import nodes

WHICH = Clarify(question="Which server?", options=["order-prd", "pay-prd"])


@pytest.mark.parametrize(("way", "transport"), [("mention", "socket"), ("dm", "http"), ("command", "socket")])
async def test_a_press_is_that_persons_next_message_once(slack, start, way, transport):
    dosa = Scripted(WHICH, only_for="slow?")
    stops = [await start(dosa, transport) for _ in range(2)]
    asked = await slack.answer(await getattr(slack, way)("slow?"))
    assert [each["value"] for each in nodes(asked.blocks, "button")] == WHICH.options

    press, *_ = await asyncio.gather(*(slack.click(asked, "pay-prd") for _ in range(4)))
    answer = await slack.answer(press)
    await asyncio.gather(*(stop() for stop in stops))
    assert answer.text.startswith(f"@{MEMBER} pay-prd\nAbout pay-prd")
    first, second = dosa.questions
    assert (second.thread, second.asker.user, second.is_command) == (first.thread, MEMBER, False)
    under = asked.messages[0].get("thread_ts", asked.messages[0]["ts"])
    assert answer.messages[0].get("thread_ts") == (None if way == "dm" else under)


async def test_whoever_presses_asks_as_themselves_and_uses_up_nobody_elses_press(slack, start):
    dosa = Scripted(WHICH, only_for="slow?")
    await start(dosa)
    asked = await slack.answer(await slack.mention("slow?"))
    for user in (GUEST, COLLEAGUE):
        await slack.answer(await slack.click(asked, "pay-prd", user))
    askers = [(each.asker.user, each.asker.is_guest) for each in dosa.questions[1:]]
    assert askers == [(GUEST, True), (COLLEAGUE, False)]


async def test_a_reply_for_the_asker_alone_lists_the_options(slack, start):
    await start(Scripted(WHICH))
    answer = await slack.answer(await slack.command("slow?", channel=PUBLIC_WITHOUT_DOSA))
    assert "Which server?\norder-prd\npay-prd" in answer.text


async def test_a_press_completes_the_question_that_the_assistant_asked_back_about(slack, tmp_path):
    async with on_call(slack, tmp_path, None, {}, False, {}) as dosa:
        dosa.perf.events = {"member-prd": [finding("member-prd")]}
        asked = await slack.answer(await slack.mention("왜 이렇게 느려?"))
        assert [each["value"] for each in nodes(asked.blocks, "button")] == ["order-prd", "member-prd"]
        answer = await slack.answer(await slack.click(asked, "member-prd"))
    assert "4242" in answer.text and "다음 조치" in answer.text
