"""`dosa serve` as a process."""

import asyncio
import signal

from dosa_bot.demo.daemon import free_port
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
