"""The main job: a mention in Slack, a real lock chain, and the root cause in the thread."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from dosa_bot.app import open_app
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings
from tests.slack.running import running_bot, shop_config
from tests.standins.anthropic import AnthropicStandIn, Turn
from tests.standins.slack import Slack
from tests.standins.slack_api import GUEST, MEMBER, OUTSIDER, PUBLIC_WITHOUT_DOSA, SHARED_CHANNEL
from tests.standins.slack_blocks import live_parts
from tests.testbed.incidents import CUSTOMER_VALUE, stage_lock_chain

QUESTION = "order-prd에서 락 잡고있는놈 누구임"
EXPLANATION = "**정산 배치(settlement-batch)**가 커밋하지 않은 채 멈춰 있습니다."


async def everything_in(redis):
    readers = {
        "string": redis.get,
        "list": lambda key: redis.lrange(key, 0, -1),
        "stream": redis.xrange,
        "none": redis.get,  # It has just expired.
    }
    return str([(key, await readers[await redis.type(key)](key)) for key in await redis.keys()])


@pytest.fixture
async def slack():
    async with Slack(second=0.05) as slack:
        yield slack


@pytest.fixture
async def claude():
    async with AnthropicStandIn() as claude:
        yield claude


@pytest.fixture
async def chain(database):
    return await stage_lock_chain(database)


@pytest.fixture
async def start(slack, claude, database, redis_server):
    """Starts Dosa. Afterwards, whatever was asked, nothing may have leaked, pinged or been refused."""
    apps = []
    async with AsyncExitStack() as stack:

        async def start(transport="socket", has_key=True):
            model = claude.settings if has_key else {}
            settings = Settings(redis_url=redis_server.url, **slack.settings(transport), **model)
            app = await stack.enter_async_context(
                open_app(settings, parse_inventory(shop_config(database.url)))
            )
            await app.redis.flushall()
            await stack.enter_async_context(running_bot(slack, settings, app.assistant, app.redis))
            apps.append(app)
            return app

        yield start

        for outside in (
            slack.everything_received(),
            claude.everything_sent,
            await everything_in(apps[0].redis),
        ):
            assert CUSTOMER_VALUE not in outside
            assert database.instance.daemon.password not in outside
        assert [part for message in slack.from_dosa for part in live_parts(message)] == []
        assert (slack.refusals, claude.refusals) == ([], [])


def assert_names_the_blocker(answer, chain):
    verdict = answer.text.splitlines()[0]
    assert "order-prd" in verdict
    assert str(chain.blocker.id) in verdict
    assert "settlement-batch" in answer.text
    assert "email=?" in answer.text.replace("`", "").replace(" ", "")
    assert all(str(waiter.id) in answer.text for waiter in chain.waiters)
    ends_it = "pg_terminate_backend" if chain.blocker.instance.engine == "postgresql" else "KILL"
    assert ends_it in answer.code[0]
    assert str(chain.blocker.id) in answer.code[0]


@pytest.mark.parametrize("transport", ["socket", "http"])
async def test_the_blocker_is_named_before_the_model_speaks_and_measured_again_later(
    slack, claude, chain, start, transport
):
    thinking = asyncio.Event()
    claude.script(Turn(EXPLANATION, gate=thinking), "The queue has cleared.")
    app = await start(transport)

    post = await slack.mention(QUESTION)
    finding = await slack.shows(post, "다음 조치")
    assert_names_the_blocker(finding, chain)
    assert "정산 배치" not in finding.text

    thinking.set()
    answer = await slack.answer(post)
    assert [message["thread_ts"] for message in answer.messages] == [post["ts"]]
    assert "정산 배치(settlement-batch)가 커밋하지 않은 채 멈춰 있습니다." in answer.text
    assert "정산 배치(settlement-batch)" in answer.bold
    assert len(claude.requests) == 1
    assert "settlement-batch" in claude.everything_sent

    await chain.blocker.execute("COMMIT")
    await asyncio.gather(*(waiter.running for waiter in chain.waiters))
    if chain.blocker.instance.engine == "mysql":
        await asyncio.sleep(0.11)  # InnoDB refreshes its transaction list only after 0.1 s with no reader.
    later = await slack.answer(await slack.mention("and now?", thread=post))
    assert "order-prd" in later.text
    assert "The queue has cleared." in later.text
    assert later.code == []
    assert "settlement-batch" not in later.text
    assert "정산 배치" in str(claude.requests[-1]["messages"])
    assert "order-prd" in await everything_in(app.redis)


@pytest.mark.parametrize("has_key", [True, False], ids=["model down", "no key"])
async def test_without_the_model_the_finding_comes_with_one_line_about_that(
    slack, claude, chain, start, has_key
):
    claude.default = Turn(status=529)
    await start(has_key=has_key)
    answer = await slack.answer(await slack.mention(QUESTION))

    assert_names_the_blocker(answer, chain)
    assert len([line for line in answer.text.splitlines() if "설명" in line]) == 1
    assert bool(claude.requests) == has_key


async def test_a_report_by_command_is_a_table_even_where_dosa_is_no_member(slack, claude, chain, start):
    await start()
    answer = await slack.answer(await slack.command("locks order-prd", channel=PUBLIC_WITHOUT_DOSA))
    [[_, *rows]] = answer.tables
    assert any(str(chain.blocker.id) in cell for row in rows for cell in row)
    assert claude.requests == []


@pytest.mark.engines("postgresql")
async def test_guests_and_shared_channels_learn_nothing(slack, claude, chain, start):
    await start()
    for where, setting in [
        ({"user": GUEST}, "allow_guests"),
        ({"user": OUTSIDER, "channel": SHARED_CHANNEL}, "allow_guests"),
        ({"user": MEMBER, "channel": SHARED_CHANNEL}, "allow_shared_channels"),
    ]:
        assert setting in (await slack.answer(await slack.mention(QUESTION, **where))).text
    assert "settlement-batch" not in slack.everything_received()
    assert claude.requests == []
