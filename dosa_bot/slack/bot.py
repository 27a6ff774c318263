"""The Bolt app, its connection to Slack and its workers."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from datetime import tzinfo
from functools import partial
from typing import Any

import aiohttp
from redis.asyncio import Redis
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.adapter.starlette.async_handler import AsyncSlackRequestHandler
from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from starlette.requests import Request
from starlette.responses import Response

from dosa_bot import figures
from dosa_bot.alerts.alert import Alert
from dosa_bot.alerts.watch import Watch
from dosa_bot.assistant import Assistant
from dosa_bot.assistant.approvals.desk import AnswererWithDesk
from dosa_bot.errors import ConfigError
from dosa_bot.settings import Settings
from dosa_bot.slack.alerting import Alerting, open_alerting
from dosa_bot.slack.answering import Answering
from dosa_bot.slack.api import Identity, SlackApi, SlackAway, SlackRefused
from dosa_bot.slack.carding import CARD_JOB, Carding
from dosa_bot.slack.clicks import Click, Clicks
from dosa_bot.slack.directory import Directory
from dosa_bot.slack.requests import JOB_KIND, from_choice, from_command, from_event
from dosa_bot.store.failover import open_failover
from dosa_bot.store.jobs import Job
from dosa_bot.store.send_budget import SendBudget
from dosa_bot.store.workers import Staffing, Submit, open_workers

log = logging.getLogger(__name__)
_BOLT_LOG = logging.getLogger("slack_bolt")
# Bolt reads SLACK_BOT_TOKEN for itself, and then warns that it has both that and our client.
_BOLT_LOG.addFilter(lambda record: "`token` will be unused" not in record.getMessage())

_CALL_SECONDS = 10
_BOT_TOKEN_FIX = "Copy the Bot User OAuth Token (xoxb-…) from the Slack app's OAuth & Permissions page."
_APP_TOKEN_FIX = (
    "Make an app-level token (xapp-…) with connections:write on the app's Basic Information page."
)


@dataclass(frozen=True)
class Bot:
    identity: Identity
    # For `/slack/events`. None in Socket Mode, where nothing is taken over HTTP.
    events_endpoint: Callable[[Request], Awaitable[Response]] | None
    # For `/alerts/{source}`. It returns once the alerts are queued.
    queue_alerts: Callable[[list[Alert]], Awaitable[None]] | None


def check_slack_settings(settings: Settings) -> str:
    """Return the bot's token, or raise the `ConfigError` that says what is missing."""
    token = settings.slack_bot_token.get_secret_value().strip() if settings.slack_bot_token else ""
    if not token.startswith("xoxb-"):
        problem = "this is not a bot token." if token else "it is not set."
        raise ConfigError(where="SLACK_BOT_TOKEN", problem=f"{problem} {_BOT_TOKEN_FIX}")
    if settings.slack_app_token is None and settings.slack_signing_secret is None:
        problem = (
            f"it is not set. {_APP_TOKEN_FIX} To take events over HTTP, set SLACK_SIGNING_SECRET instead."
        )
        raise ConfigError(where="SLACK_APP_TOKEN", problem=problem)
    return token


@asynccontextmanager
async def open_bot(
    settings: Settings,
    answerer: AnswererWithDesk,
    redis: Redis,
    timezone: tzinfo,
    *,
    staffing: Staffing | None = None,
    second: float = 1.0,
) -> AsyncIterator[Bot]:
    """Run the bot. Leaving stops taking questions, then finishes the answers under way."""
    token = check_slack_settings(settings)
    async with AsyncExitStack() as stack:
        timeout = aiohttp.ClientTimeout(total=_CALL_SECONDS)
        session = await stack.enter_async_context(aiohttp.ClientSession(timeout=timeout))
        # The SDK's own retry could post a message twice.
        client = AsyncWebClient(token, settings.slack_api_url, session=session, retry_handlers=[])
        failover = await stack.enter_async_context(open_failover(settings, redis))
        api = SlackApi(client, session, SendBudget(failover), second)
        identity = await _sign_in(api)
        directory = Directory(api, identity)
        staffing = staffing or Staffing(at_once=settings.dosa_workers)
        submit_card: Submit = _no_cards
        clicks = watch = alerting = None
        if desk := answerer.desk:
            watch = Watch(desk.inventory, failover, second)
            if isinstance(answerer, Assistant) and (
                desk.inventory.slack.alert_channels or settings.dosa_webhook_secret
            ):
                alerting = await stack.enter_async_context(
                    open_alerting(settings, watch, answerer, api, identity, directory, failover, staffing)
                )
            # A queue of their own, so that a card never waits behind questions.
            carding = Carding(api, identity, desk)
            cards = open_workers(
                failover, "cards", {CARD_JOB: carding}, replace(staffing, drain_seconds=2 * second)
            )
            submit_card = await stack.enter_async_context(cards)
            await stack.enter_async_context(carding.making_rounds(submit_card))
            clicks = Clicks(api, directory, desk, submit_card, alerting)
            stack.push_async_callback(clicks.drain)
        handlers = {JOB_KIND: Answering(api, identity, directory, answerer, timezone, submit_card, watch)}
        submit = await stack.enter_async_context(open_workers(failover, "questions", handlers, staffing))
        if clicks:
            stack.callback(clicks.give_notice, staffing.drain_seconds)
        app = _bolt_app(settings, client, identity, submit, clicks, alerting)
        stack.callback(asyncio.create_task(_warm_up_charts()).cancel)
        queue_alerts = alerting.take_webhook if alerting else None
        if settings.slack_app_token is None:
            yield Bot(identity, partial(_take_over_http, AsyncSlackRequestHandler(app)), queue_alerts)
            return
        socket = AsyncSocketModeHandler(app, settings.slack_app_token.get_secret_value().strip())
        stack.push_async_callback(socket.client.close)
        await _connect(socket)
        yield Bot(identity, None, queue_alerts)


async def _warm_up_charts() -> None:
    try:
        await figures.warm_up()
    except Exception:
        log.exception("Charts cannot be drawn, so answers will have tables in their place.")


async def _no_cards(job: Job) -> bool:
    return False


async def _take_over_http(handler: AsyncSlackRequestHandler, request: Request) -> Response:
    try:
        return await handler.handle(request)
    except (ValueError, TypeError, AttributeError, KeyError, RecursionError):
        # Bolt parses a body before it checks the signature, so anyone can send it nonsense.
        return Response(status_code=400)


def _unreachable() -> ConfigError:
    return ConfigError(
        where="Slack", problem="it cannot be reached. Check the network, and SLACK_API_URL if set."
    )


async def _sign_in(api: SlackApi) -> Identity:
    try:
        return Identity.from_auth_test(await api.read("auth.test"))
    except SlackRefused as refusal:
        problem = f"Slack refused it ({refusal.code}). {_BOT_TOKEN_FIX}"
        raise ConfigError(where="SLACK_BOT_TOKEN", problem=problem) from None
    except SlackAway:
        raise _unreachable() from None


async def _connect(socket: AsyncSocketModeHandler) -> None:
    # Left to itself, the SDK would try a wrong token for ever.
    try:
        socket.client.wss_uri = await socket.client.issue_new_wss_url()
    except SlackApiError as error:
        problem = f"Slack refused it ({error.response.get('error')}). {_APP_TOKEN_FIX}"
        raise ConfigError(where="SLACK_APP_TOKEN", problem=problem) from None
    except (aiohttp.ClientError, TimeoutError):
        raise _unreachable() from None
    await socket.client.connect()  # type: ignore[no-untyped-call]


def _bolt_app(
    settings: Settings,
    client: AsyncWebClient,
    identity: Identity,
    submit: Submit,
    clicks: Clicks | None,
    alerting: Alerting | None,
) -> AsyncApp:
    secret = settings.slack_signing_secret
    app = AsyncApp(
        name="dosa",
        client=client,
        logger=_BOLT_LOG,
        signing_secret=secret.get_secret_value().strip() if secret else None,
        request_verification_enabled=settings.slack_app_token is None,
        # Slack is acknowledged only once the request is in the queue; otherwise it sends it again.
        process_before_response=True,
    )

    @app.event(re.compile(".*"))  # An event that nothing listens to is not acknowledged.
    async def on_event(body: dict[str, Any]) -> None:
        if body["event"]["type"] in ("app_mention", "message") and (
            request := from_event(body, identity.user)
        ):
            await submit(request.as_job())
        elif alerting and body["event"]["type"] == "message":
            await alerting.take_message(body["event"])

    @app.command(re.compile(".*"))  # A second Dosa in one workspace needs a command of another name.
    async def on_command(command: dict[str, Any], ack: AsyncAck) -> None:
        await submit(from_command(command, identity.user).as_job())
        await ack()

    @app.action(re.compile("dosa_.*"))
    async def on_click(body: dict[str, Any], ack: AsyncAck) -> None:
        if request := from_choice(body):
            await submit(request.as_job())
        elif clicks and (click := Click.from_payload(body)):
            clicks.take(click)
        await ack()

    return app
