"""`dosa serve`: the Slack bot, its workers, the recorder and the web console, until a signal ends them."""

import logging
from contextlib import AsyncExitStack

from dosa_bot.app import open_app
from dosa_bot.commands.signals import until_signalled
from dosa_bot.inventory import load_inventory
from dosa_bot.settings import Settings
from dosa_bot.slack.alerting import check_webhook_settings
from dosa_bot.slack.bot import check_slack_settings, open_bot
from dosa_bot.web.console import open_console
from dosa_bot.web.console.access import check_console_settings
from dosa_bot.web.server import listen
from dosa_bot.web.webhooks import webhook_routes

log = logging.getLogger(__name__)


async def run(settings: Settings, host: str, port: int) -> int:
    inventory = load_inventory(settings.dosa_config)
    check_console_settings(settings)
    check_webhook_settings(settings, inventory)
    # Half of Slack's settings is a mistake, not a wish for the console alone.
    has_slack = any((settings.slack_bot_token, settings.slack_app_token, settings.slack_signing_secret))
    if has_slack:
        check_slack_settings(settings)
    async with AsyncExitStack() as stack:
        listener = stack.enter_context(listen(host, port))
        app = await stack.enter_async_context(open_app(settings, inventory, records=True))
        events, way = None, "with the console only: SLACK_BOT_TOKEN is not set"
        webhooks = []
        if has_slack:
            await app.assistant.warm_up()
            bot = await stack.enter_async_context(
                open_bot(settings, app.assistant, app.redis, inventory.timezone)
            )
            events = bot.events_endpoint
            webhooks = webhook_routes(settings.dosa_webhook_secret, bot.queue_alerts)
            way = "and to Slack at /slack/events" if events else "and to Slack in Socket Mode"
        console = await stack.enter_async_context(
            open_console(settings, inventory, app.redis, listener, events, webhooks, app.assistant)
        )
        if console.made_token:
            # For the person at the terminal, and so not through the log.
            print(f"Console: {console.sign_in_url}")
            print(f"That link works once. Until Dosa restarts, the token is {console.made_token}", flush=True)
        log.info("Listening on %s:%d, %s.", host, listener.getsockname()[1], way)
        if has_slack and settings.redis_url is None:
            log.info("REDIS_URL is not set: run one replica only. A restart forgets threads and history.")
        await until_signalled()
        log.info("Finishing the work under way. A second signal stops at once.")
    return 0
