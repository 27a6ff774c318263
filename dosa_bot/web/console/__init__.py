"""The web console: questions, a notepad for the team's notes, each server's timeline, and the audit log."""

import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, aclosing, asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from ipaddress import ip_address

from redis.asyncio import Redis
from starlette.routing import BaseRoute

from dosa_bot.inventory import Inventory
from dosa_bot.questions import Answerer
from dosa_bot.servers.knowledge.library import open_library
from dosa_bot.servers.perf.history.tool import Historian
from dosa_bot.settings import Settings
from dosa_bot.store.audit import AuditLog
from dosa_bot.store.history import HistoryStore
from dosa_bot.web.app import Endpoint, create_web_app
from dosa_bot.web.console.access import Door
from dosa_bot.web.console.ask import open_ask_page
from dosa_bot.web.console.routes import console_routes
from dosa_bot.web.server import serve_http


@dataclass(frozen=True, slots=True)
class Console:
    url: str
    sign_in_url: str = field(repr=False)  # Lets one person in without the token
    made_token: str | None = field(repr=False)  # None where the settings say who gets in


@asynccontextmanager
async def open_console(
    settings: Settings,
    inventory: Inventory,
    redis: Redis,
    listener: socket.socket,
    slack_events: Endpoint | None = None,
    webhooks: Sequence[BaseRoute] = (),
    assistant: Answerer | None = None,
) -> AsyncIterator[Console]:
    """Serve the console on `listener`, beside `/healthz`, Slack's events and the alerts' webhooks."""
    host, port = listener.getsockname()[:2]
    address = ip_address(host)
    door = Door(settings, is_on_loopback=address.is_loopback)
    shown = "localhost" if address.is_unspecified else f"[{host}]" if address.version == 6 else host
    url = (settings.dosa_console_url or f"http://{shown}:{port}").strip().rstrip("/")
    historian = Historian(inventory, HistoryStore(redis, inventory.history))
    async with open_library(inventory) as library, AsyncExitStack() as stack:
        ask = (
            await stack.enter_async_context(open_ask_page(settings, assistant, redis)) if assistant else None
        )
        app = create_web_app(
            slack_events, [*webhooks, *console_routes(door, library, AuditLog(redis), historian, ask)]
        )
        async with serve_http(app, listener), aclosing(ask) if ask else nullcontext():
            # A browser sends no fragment, so no log on the way holds the ticket.
            link = f"{url}/sign-in#ticket={door.ticket}" if door.ticket else url
            yield Console(url, link, door.made_token)
