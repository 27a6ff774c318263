"""`POST /alerts/{source}`: alerts from monitoring systems that do not go through a Slack channel."""

import base64
import hashlib
import hmac
import logging
import re
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime

from pydantic import SecretStr
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

from dosa_bot.alerts.alert import Alert
from dosa_bot.alerts.payloads import READERS, BadPayload, Subscription

log = logging.getLogger(__name__)

MOST_BYTES = 1024 * 1024
_SNS_TOPIC = re.compile(r"arn:aws[a-z-]*:sns:[a-z0-9-]+:\d{12}:[\w.-]{1,256}", re.ASCII)
_SNS_ADDRESS = re.compile(
    r"https://sns\.[a-z]{2}(?:-[a-z]+)+-\d\.amazonaws\.com(?:\.cn)?/\?[\w=&:%.-]{1,2000}", re.ASCII
)

QueueAlerts = Callable[[list[Alert]], Awaitable[None]]


def webhook_routes(secret: SecretStr | None, queue: QueueAlerts | None) -> list[BaseRoute]:
    """None without a secret."""
    if secret is None or queue is None:
        return []
    expected = _digest(secret.get_secret_value().strip().encode())

    async def take(request: Request) -> Response:
        if not hmac.compare_digest(_digest(_presented(request)), expected):
            # SNS sends its password only after this challenge.
            challenge = {"WWW-Authenticate": 'Basic realm="dosa"'}
            return PlainTextResponse(
                "Send the webhook secret as a bearer token or a password.", 401, challenge
            )
        source = request.path_params["source"]
        if source not in READERS:
            return PlainTextResponse(f"The sources are: {', '.join(READERS)}.", 404)
        try:
            alerts = READERS[source](await request.body(), datetime.now(UTC))
            if isinstance(alerts, Subscription):
                return _show(alerts)
        except BadPayload as problem:
            log.warning("Refused a %s webhook: %r", source, str(problem))
            return PlainTextResponse(f"This is not a {source} alert: {problem}.", 400)
        await queue(alerts)
        return PlainTextResponse(f"Queued: {len(alerts)}")

    return [Route("/alerts/{source}", take, methods=["POST"], max_body_size=MOST_BYTES)]


def _digest(secret: bytes) -> bytes:
    """So that comparing takes as long whatever the length."""
    return hashlib.sha256(secret).digest()


def _presented(request: Request) -> bytes:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials.strip().encode("latin-1")
    try:
        return base64.b64decode(credentials).partition(b":")[2] if scheme.lower() == "basic" else b""
    except ValueError:
        return b""


def _show(subscription: Subscription) -> Response:
    if not (_SNS_TOPIC.fullmatch(subscription.topic) and _SNS_ADDRESS.fullmatch(subscription.url)):
        raise BadPayload("TopicArn or SubscribeURL is not SNS's")
    log.warning(
        "SNS asks to send %s here. If that topic is yours, confirm by opening %s",
        subscription.topic,
        subscription.url,
    )
    return PlainTextResponse("An operator has to confirm this subscription. Its address is in Dosa's log.")
