"""What becomes a question, and what the assistant is told about it."""

import asyncio
import math
import time

import pytest

from dosa_bot.errors import ConfigError
from dosa_bot.settings import Settings
from dosa_bot.slack.bot import open_bot
from dosa_bot.store.connection import connect_redis
from tests.slack.running import SEOUL, Scripted
from tests.standins.slack_api import (
    BOT_USER,
    CHANNEL,
    COLLEAGUE,
    GUEST,
    MEMBER,
    OUTSIDER,
    PRIVATE_WITHOUT_DOSA,
    PUBLIC_WITHOUT_DOSA,
    SHARED_CHANNEL,
)

both_transports = pytest.mark.parametrize("transport", ["socket", "http"])


@both_transports
async def test_a_mention_is_answered_once_in_its_thread_however_it_is_repeated(slack, start, transport):
    dosa = Scripted()
    await start(dosa, transport)
    await start(dosa, transport)
    post = await slack.mention("a < b?")
    await asyncio.gather(*(slack.send_event(post, retry=n, type="app_mention") for n in (1, 2)))
    await slack.answer(post)
    await slack.send_event(post, retry=3, type="app_mention")
    await slack.send_event(post, type="app_mention", text=f"<@{BOT_USER}> edited", edited={"user": MEMBER})
    await slack.send_event(
        {"type": "message", "subtype": "message_changed", "channel": CHANNEL, "message": post}
    )
    await slack.answer(await slack.mention("last", thread=post))

    assert [question.text for question in dosa.questions] == ["a < b?", "last"]
    [message] = slack.shown(post).messages
    assert message["thread_ts"] == post["ts"]


async def test_chatter_bots_and_other_events_are_acknowledged_and_left_alone(slack, start):
    dosa = Scripted()
    await start(dosa)
    root = slack.post("no mention")
    mention = f"<@{BOT_USER}> hello"
    for event in [
        root,
        slack.post(mention, thread=root, bot_id="B0OTHER") | {"type": "app_mention"},
        slack.post(mention, thread=root, subtype="channel_topic"),
        slack.post("reminder", user="USLACKBOT", channel=slack.direct_channel(MEMBER)),
        root | {"type": "app_mention", "text": mention, "ts": f"{time.time() - 90_000:.6f}", "edited": {}},
        {"type": "reaction_added", "user": MEMBER},
    ]:
        assert await slack.send_event(event) == 1
    await slack.answer(await slack.mention("real", thread=root))
    assert [question.text for question in dosa.questions] == ["real"]


async def test_a_request_that_could_not_be_queued_is_not_acknowledged_so_slack_sends_it_again(
    slack, start, monkeypatch
):
    await start(Scripted(), "http")
    post = slack.post(f"<@{BOT_USER}> hello")
    with monkeypatch.context() as patch:
        patch.setattr("dosa_bot.store.jobs.JobQueue.add", None)
        assert not await slack.deliver("events_api", {"type": "event_callback", "event": post})
    await slack.send_event(post, retry=1)
    assert "About hello" in (await slack.answer(post)).text


async def test_a_mention_in_a_thread_brings_the_posts_above_but_not_dosas(slack, start):
    dosa = Scripted()
    await start(dosa)
    alert = slack.post(
        "", user=None, bot_id="B0DD", username="Datadog", attachments=[{"text": "CPU &gt; 90%"}]
    )
    await slack.answer(await slack.mention("why?", thread=alert))
    slack.post("I deployed", user=COLLEAGUE, thread=alert)
    await slack.answer(await slack.mention("and now?", thread=alert))

    first, second = dosa.questions
    above = [(post.author, post.text) for post in second.above]
    assert above == [("Datadog", "CPU > 90%"), (MEMBER, "why?"), (COLLEAGUE, "I deployed")]
    assert first.thread == second.thread


async def test_a_very_long_thread_brings_its_first_post_and_its_latest(slack, start):
    dosa = Scripted()
    await start(dosa)
    root = slack.post("root")
    for number in range(450):
        slack.post(str(number), thread=root)
    await slack.answer(await slack.mention("sum up", thread=root))
    assert [post.text for post in dosa.questions[0].above] == ["root", *map(str, range(421, 450))]


async def test_a_thread_that_cannot_be_read_is_said_to_be_unread(slack, start):
    await start(Scripted())
    slack.fail("conversations.replies", "missing_scope")
    answer = await slack.answer(await slack.mention("why?", thread=slack.post("alert")))
    assert "About why?" in answer.text
    assert "Not checked: the thread above" in answer.text


async def test_direct_messages_need_no_mention_and_keep_their_context(slack, start):
    dosa = Scripted()
    await start(dosa)
    [reply] = (await slack.answer(await slack.dm("locks?"))).messages
    await slack.answer(await slack.dm("and now?"))
    await slack.answer(await slack.dm("why?", thread=reply))
    await slack.answer(await slack.dm("mine", user=COLLEAGUE))

    assert "thread_ts" not in reply
    *own, colleagues = [question.thread for question in dosa.questions]
    assert len(set(own)) == 1
    assert colleagues not in own


async def test_one_threads_questions_wait_their_turn_on_any_replica_while_others_go_on(slack, start):
    slow = asyncio.Event()
    dosa = Scripted(slow, only_for="first")
    await start(dosa)
    await start(dosa)
    first = await slack.mention("first")
    second = await slack.mention("second", thread=first)
    await slack.answer(await slack.mention("elsewhere"))
    assert "second" not in [question.text for question in dosa.questions]

    slow.set()
    assert (await slack.answer(second)).messages[0]["ts"] > slack.shown(first).messages[0]["ts"]


async def test_the_asker_is_described_truthfully(slack, start):
    dosa = Scripted()
    await start(dosa)
    slack.channels["C0INVITED"] = {"is_member": True, "is_pending_ext_shared": True}
    cases = [
        (MEMBER, CHANNEL, False, False),
        (GUEST, CHANNEL, True, False),
        (OUTSIDER, SHARED_CHANNEL, True, True),
        (MEMBER, SHARED_CHANNEL, False, True),
        (MEMBER, "C0INVITED", False, True),
        ("U0NOBODY", CHANNEL, True, False),
    ]
    for user, channel, *_ in cases:
        await slack.answer(await slack.mention("hi", user=user, channel=channel))
    askers = [question.asker for question in dosa.questions]
    assert [(each.user, each.channel, each.is_guest, each.is_shared_channel) for each in askers] == cases
    assert len(slack.calls_to("users.info")) == 4


async def test_a_channel_that_was_just_shared_is_known_from_the_event(slack, start):
    dosa = Scripted()
    await start(dosa)
    await slack.answer(await slack.mention("before"))
    slack.channels[CHANNEL]["is_ext_shared"] = True
    await slack.answer(await slack.mention("after"))
    assert [question.asker.is_shared_channel for question in dosa.questions] == [False, True]


@pytest.mark.parametrize(
    ("method", "error", "flag"),
    [("users.info", 503, "is_guest"), ("conversations.info", "missing_scope", "is_shared_channel")],
)
async def test_when_slack_cannot_tell_the_worst_is_assumed_and_not_remembered(
    slack, start, method, error, flag
):
    dosa = Scripted()
    await start(dosa)
    slack.fail(method, error, times=math.inf)
    assert "Slack did not say" in (await slack.answer(await slack.mention("one"))).text
    slack.fail(method, error, times=0)
    await slack.answer(await slack.mention("two"))
    assert [getattr(question.asker, flag) for question in dosa.questions] == [True, False]


@both_transports
async def test_a_command_is_answered_in_the_channel_and_its_thread_carries_on(slack, start, transport):
    dosa = Scripted()
    await start(dosa, transport)
    answer = await slack.answer(await slack.command("locks orders"))
    await slack.answer(await slack.mention("and now?", thread=answer.messages[0]))

    assert answer.text.startswith(f"@{MEMBER} /dosa locks orders\nAbout locks orders")
    command, follow_up = dosa.questions
    assert (command.is_command, follow_up.is_command, follow_up.thread) == (True, False, command.thread)


@pytest.mark.parametrize(
    ("text", "channel"),
    [("status", PUBLIC_WITHOUT_DOSA), ("status", PRIVATE_WITHOUT_DOSA), ("help", CHANNEL)],
)
async def test_help_and_commands_where_dosa_is_no_member_are_for_the_asker_alone(slack, start, text, channel):
    dosa = Scripted()
    await start(dosa)
    answer = await slack.answer(await slack.command(text, channel=channel))
    assert f"About {text}" in answer.text
    assert {message["response_type"] for message in answer.messages} == {"ephemeral"}
    assert (dosa.questions[0].asker.channel, dosa.questions[0].asker.is_shared_channel) == (channel, False)
    assert slack.from_dosa == []


async def test_questions_come_again_after_slack_renews_the_socket(slack, start):
    await start(Scripted())
    [old] = await slack.until(lambda: slack.sockets)
    await old.send_json({"type": "disconnect", "reason": "refresh_requested"})
    await slack.until(lambda: slack.sockets and old not in slack.sockets)
    assert "About hello" in (await slack.answer(await slack.mention("hello"))).text


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"slack_bot_token": None}, "SLACK_BOT_TOKEN: it is not set"),
        ({"slack_bot_token": "xapp-hunter2"}, "SLACK_BOT_TOKEN: this is not a bot token"),
        ({"slack_bot_token": "xoxb-hunter2"}, r"SLACK_BOT_TOKEN: Slack refused it \(invalid_auth\)"),
        ({"slack_app_token": "xapp-hunter2"}, r"SLACK_APP_TOKEN: Slack refused it \(invalid_auth\)"),
        ({"slack_app_token": None}, "SLACK_APP_TOKEN: .* SLACK_SIGNING_SECRET"),
    ],
)
async def test_a_wrong_token_is_named_and_never_printed(slack, wrong, message):
    settings = Settings(**slack.settings() | wrong)
    async with connect_redis(settings) as redis:
        with pytest.raises(ConfigError, match=message) as raised:
            async with open_bot(settings, Scripted(), redis, SEOUL):
                pass
    assert "hunter2" not in str(raised.value)
    slack.refusals.clear()
