"""`dosa serve` as a process."""

import asyncio
import signal

import pytest

from dosa_bot.commands.serve import run
from dosa_bot.demo.daemon import free_port
from dosa_bot.errors import ConfigError
from dosa_bot.settings import Settings
from tests.slack.running import dosa_serve, shop_config
from tests.standins.anthropic import AnthropicStandIn, Turn
from tests.testbed.databases import eventually


async def test_sigterm_lets_the_answer_finish_and_exits_cleanly(slack, tmp_path):
    config = shop_config(f"postgresql://dosa:hunter2@127.0.0.1:{free_port()}/orders")
    thinking = asyncio.Event()
    async with (
        AnthropicStandIn(Turn("It refuses connections.", gate=thinking)) as claude,
        dosa_serve(slack, "socket", tmp_path, config, **claude.settings) as process,
    ):
        post = await slack.mention("why is order-prd slow?")

        async def is_thinking():
            return claude.requests

        await eventually(is_thinking)
        process.send_signal(signal.SIGTERM)
        await slack.until(lambda: not slack.sockets)
        thinking.set()
        assert await process.wait() == 0

    assert "Not checked" in slack.shown(post).text
    assert "It refuses connections." in slack.shown(post).text
    log = (tmp_path / "log").read_text()
    assert [word for word in ("Traceback", "ERROR", "hunter2", slack.bot_token) if word in log] == []


async def test_without_slacks_token_it_says_where_to_get_one(tmp_path):
    config = tmp_path / "dosa.yaml"
    config.write_text("servers: {orders: {url: 'postgresql://dosa@127.0.0.1/orders'}}")
    with pytest.raises(ConfigError, match=r"SLACK_BOT_TOKEN.*OAuth & Permissions"):
        await run(Settings(dosa_config=config), "127.0.0.1", 0)
