"""`dosa serve`: the Slack bot, its workers and the web routes, until a signal ends them."""

import asyncio
import logging
import signal

from dosa_bot.app import open_app
from dosa_bot.inventory import load_inventory
from dosa_bot.settings import Settings
from dosa_bot.slack.bot import check_slack_settings, open_bot
from dosa_bot.web.app import create_web_app
from dosa_bot.web.server import listen, serve_http

log = logging.getLogger(__name__)

_STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT)


async def run(settings: Settings, host: str, port: int) -> int:
    inventory = load_inventory(settings.dosa_config)
    check_slack_settings(settings)
    with listen(host, port) as listener:
        async with open_app(settings, inventory) as app:
            await app.assistant.warm_up()
            async with (
                open_bot(settings, app.assistant, app.redis, inventory.timezone) as bot,
                serve_http(create_web_app(bot.events_endpoint), listener),
            ):
                way = "at /slack/events" if bot.events_endpoint else "in Socket Mode"
                log.info("Listening on %s:%d, and to Slack %s.", host, listener.getsockname()[1], way)
                if settings.redis_url is None:
                    log.info("REDIS_URL is not set: run one replica only. A restart forgets every thread.")
                await _until_signalled()
                log.info("Finishing the answers under way. A second signal stops at once.")
    return 0


async def _until_signalled() -> None:
    loop = asyncio.get_running_loop()
    signalled = asyncio.Event()
    for each in _STOP_SIGNALS:
        loop.add_signal_handler(each, signalled.set)
    try:
        await signalled.wait()
    finally:
        for each in _STOP_SIGNALS:
            loop.remove_signal_handler(each)
