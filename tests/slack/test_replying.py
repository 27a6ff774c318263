"""How an answer gets to Slack, whatever goes wrong on the way."""

import asyncio
import math

import pytest

from dosa_bot.demo.daemon import free_port
from dosa_bot.events import Progress, Table, Text
from dosa_bot.store.workers import MAX_ATTEMPTS
from tests.slack.running import FINDING, Scripted
from tests.standins.slack_api import CHANNEL, PUBLIC_WITHOUT_DOSA
from tests.standins.slack_blocks import live_parts, seen

SENTENCES = [
    f"{n}번째 문단입니다. " + "정산 배치가 주문 테이블의 락을 잡고 있습니다. " * 16 + "끝." for n in range(21)
]
STATEMENTS = [f"SELECT `id`\nFROM orders\nWHERE total < {n} && id > 0;" for n in range(21)]
LONG_ANSWER = "".join(
    f"{words}\n\n```sql\n{sql}\n```\n" for words, sql in zip(SENTENCES, STATEMENTS, strict=True)
)


def streamed(text):
    return [Text(text=text[start : start + 37]) for start in range(0, len(text), 37)]


async def test_the_finding_comes_first_and_the_explanation_grows_in_the_same_message(slack, start):
    thinking, writing = asyncio.Event(), asyncio.Event()
    await start(Scripted(FINDING, thinking, Text(text="The batch forgot"), writing, Text(text=" to commit.")))
    post = await slack.mention("who?")
    await slack.shows(post, FINDING.command)
    thinking.set()
    await slack.shows(post, "The batch forgot")
    writing.set()

    answer = await slack.answer(post)
    assert len(answer.messages) == 1
    assert answer.text.splitlines()[-2] == "The batch forgot to commit."
    assert answer.text.splitlines()[-1].startswith("order-prd · as of 20")
    for call in slack.calls_to("chat.postMessage"):
        assert (call.arguments["unfurl_links"], call.arguments["unfurl_media"]) == (False, False)
        assert live_parts(call.arguments) == []


async def test_a_slow_answer_shows_progress_which_then_goes(slack, start):
    measured = asyncio.Event()
    await start(Scripted(Progress(step="Reading locks"), measured, FINDING))
    post = await slack.mention("who?")
    await slack.until(lambda: any("Reading locks" in seen(each["blocks"]) for each in slack.from_dosa))
    measured.set()
    answer = await slack.answer(post)
    await slack.until(lambda: slack.from_dosa == answer.messages)


async def test_the_finding_does_not_wait_for_a_progress_post_that_hangs(slack, start):
    measured = asyncio.Event()
    await start(Scripted(measured, FINDING))
    hanging = slack.gates["chat.postMessage"] = asyncio.Event()
    post = await slack.mention("who?")
    await slack.until(lambda: slack.calls_to("chat.postMessage"))
    del slack.gates["chat.postMessage"]
    measured.set()
    answer = await slack.answer(post)

    hanging.set()
    await slack.until(lambda: slack.calls_to("chat.delete") and slack.from_dosa == answer.messages)


@pytest.mark.parametrize("way", ["mention", "command"])
async def test_a_long_korean_answer_arrives_whole(slack, start, way):
    assert len(LONG_ANSWER) > 9000
    await start(Scripted(FINDING, *streamed(LONG_ANSWER)))
    channel = CHANNEL if way == "mention" else PUBLIC_WITHOUT_DOSA
    answer = await slack.answer(await getattr(slack, way)("길게", channel=channel))
    assert answer.code == [FINDING.command, *STATEMENTS]
    assert [line for line in answer.text.splitlines() if "문단" in line] == SENTENCES


async def test_messages_that_a_retraction_empties_are_deleted(slack, start):
    broken = asyncio.Event()
    await start(Scripted(Text(text=LONG_ANSWER), broken, Text(text="Short.", retract=len(LONG_ANSWER))))
    post = await slack.mention("why?")
    await slack.shows(post, STATEMENTS[-1])
    broken.set()
    [message] = (await slack.answer(post)).messages
    assert seen(message["blocks"]).startswith("Short.\norder-prd")


async def test_a_private_reply_sends_its_finding_early_and_its_overflow_as_direct_messages(slack, start):
    thinking = asyncio.Event()
    tables = [Table(title=f"t{n}", columns=["n"], rows=[[str(n)]]) for n in range(7)]
    await start(Scripted(FINDING, thinking, *tables))
    command = await slack.command("everything", channel=PUBLIC_WITHOUT_DOSA)
    await slack.shows(command, FINDING.command)
    thinking.set()

    answer = await slack.answer(command)
    assert [table[1][0] for table in answer.tables] == list("0123456")
    assert answer.code == [FINDING.command]
    assert "The rest is in your direct messages." in seen(command.responses[-1]["blocks"])
    assert {message["channel"] for message in slack.from_dosa} == {slack.direct_channel(command.user)}


async def test_a_command_is_answered_privately_where_dosa_may_not_post(slack, start):
    await start(Scripted(FINDING))
    slack.fail("chat.postMessage", "restricted_action", times=math.inf)
    assert (await slack.answer(await slack.command("locks"))).code == [FINDING.command]


async def test_two_replicas_answer_a_crowd_in_one_channel_within_slacks_limits(slack, start):
    slack.second = 0.05
    for _ in range(2):
        await start(Scripted(FINDING))
    posts = await asyncio.gather(*(slack.mention(str(n)) for n in range(14)))
    for post in posts:
        assert (await slack.answer(post)).code == [FINDING.command]
    # With no budget, ten would be refused at once, and most of them several times.
    assert len(slack.refusals) < 5


async def test_retry_after_is_obeyed(slack, start):
    await start(Scripted(FINDING))
    slack.fail("chat.postMessage", 429, retry_after=10)
    await slack.answer(await slack.mention("who?"))
    refused, *_, accepted = slack.calls_to("chat.postMessage")
    assert accepted.at - refused.at >= 9.9 * slack.second


@pytest.mark.parametrize(("error", "after_acting"), [(503, False), (503, True), ("internal_error", True)])
async def test_a_post_whose_reply_was_lost_is_there_once(slack, start, error, after_acting):
    stop = await start(Scripted(FINDING))
    slack.fail("chat.postMessage", error, after_acting=after_acting)
    post = await slack.mention("who?")
    await slack.answer(post)
    await stop()
    assert slack.shown(post).code == [FINDING.command]
    assert len(slack.from_dosa) == 1


async def test_a_failed_post_is_sent_again_even_where_dosa_cannot_look_for_it(slack, start):
    await start(Scripted(FINDING))
    slack.fail("chat.postMessage", 503)
    slack.fail("conversations.replies", "missing_scope")
    assert (await slack.answer(await slack.mention("who?"))).code == [FINDING.command]


async def test_an_answer_whose_layout_is_refused_arrives_as_plain_text(slack, start):
    await start(Scripted(FINDING))
    slack.fail("chat.postMessage", "invalid_blocks")
    assert FINDING.command in (await slack.answer(await slack.mention("who?"))).text


async def test_an_answer_that_someone_deleted_midway_is_posted_again(slack, start):
    thinking = asyncio.Event()
    await start(Scripted(FINDING, thinking, Text(text="Because.")))
    post = await slack.mention("who?")
    await slack.shows(post, FINDING.command)
    slack.messages.remove(*slack.shown(post).messages)
    thinking.set()
    assert "Because." in (await slack.answer(post)).text
    slack.refusals.remove("chat.update: message_not_found")


async def test_a_bug_in_the_assistant_keeps_the_finding_and_shows_no_traceback(slack, start):
    await start(Scripted(FINDING, RuntimeError("password=hunter2")))
    answer = await slack.answer(await slack.mention("who?"))
    assert FINDING.command in answer.text
    assert "internal error" in answer.text
    assert "hunter2" not in slack.everything_received()


async def test_with_redis_away_a_mention_is_still_answered_once(slack, start):
    dosa = Scripted()
    stop = await start(dosa, redis_url=f"redis://127.0.0.1:{free_port()}")
    assert "About hello" in (await slack.answer(await slack.mention("hello"))).text
    await stop()
    assert len(dosa.questions) == 1


async def test_stopping_lets_the_answer_under_way_finish(slack, start):
    thinking = asyncio.Event()
    stop = await start(Scripted(FINDING, thinking, Text(text="Because.")), drain_seconds=60)
    post = await slack.mention("who?")
    await slack.shows(post, FINDING.command)
    stopping = asyncio.create_task(stop())
    await slack.until(lambda: not slack.sockets)
    thinking.set()
    await stopping
    assert "Because." in slack.shown(post).text


@pytest.mark.parametrize("way", ["mention", "dm", "command"])
async def test_another_replica_finishes_an_interrupted_answer_in_the_same_message(slack, start, way):
    stop = await start(Scripted(FINDING, Text(text="Half a"), asyncio.Event()), drain_seconds=0)
    asked = await getattr(slack, way)("who?")
    await slack.shows(asked, "Half a")
    begun = [message["ts"] for message in slack.shown(asked).messages]
    await stop()

    await start(Scripted(FINDING, Text(text="A whole answer.")))
    answer = await slack.answer(asked)
    assert [message["ts"] for message in slack.from_dosa] == begun
    assert "A whole answer." in answer.text
    assert "Half a" not in answer.text


async def test_an_answer_that_was_finished_just_before_a_crash_is_not_repeated(slack, start, monkeypatch):
    dosa = Scripted()
    with monkeypatch.context() as patch:
        patch.setattr("dosa_bot.store.jobs.JobQueue.finish", None)
        stop = await start(dosa)
        post = await slack.mention("first")
        await slack.answer(post)
        await stop()
    await start(dosa)
    await slack.answer(await slack.mention("second", thread=post))
    assert [question.text for question in dosa.questions] == ["first", "second"]


async def test_a_question_that_every_worker_dies_on_is_given_up_with_its_finding_kept(slack, start):
    post = None
    for attempt in range(MAX_ATTEMPTS):
        stop = await start(Scripted(FINDING, Text(text=f"Try {attempt}"), asyncio.Event()), drain_seconds=0)
        post = post or await slack.mention("누구?")
        await slack.shows(post, f"Try {attempt}")
        await stop()
    await start(Scripted())

    answer = await slack.answer(post)
    assert answer.code == [FINDING.command]
    assert "여러 번 중단되어" in answer.text
    assert "⏳" not in answer.text
