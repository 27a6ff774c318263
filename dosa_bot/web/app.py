"""The routes."""

from collections.abc import Awaitable, Callable, Sequence

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Route

Endpoint = Callable[[Request], Awaitable[Response]]

# A body is read before its signature can be checked. Slack's longest message is far smaller.
_MAX_BODY_BYTES = 1024 * 1024


def create_web_app(slack_events: Endpoint | None, console: Sequence[BaseRoute] = ()) -> Starlette:
    routes = [Route("/healthz", _healthz)]
    if slack_events is not None:
        routes.append(Route("/slack/events", slack_events, methods=["POST"], max_body_size=_MAX_BODY_BYTES))
    return Starlette(routes=[*routes, *console])


async def _healthz(_: Request) -> Response:
    """Says only that the process answers: a restart would not bring Redis or a database back."""
    return PlainTextResponse("ok")
