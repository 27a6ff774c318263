"""Wires the assistant to Redis, the model and the MCP servers."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from mcp import Client
from redis.asyncio import Redis

from dosa_bot.assistant import Assistant
from dosa_bot.assistant.approvals.desk import Desk, Timing
from dosa_bot.assistant.foreign import ForeignLink
from dosa_bot.assistant.links import Link, connect_to_own
from dosa_bot.assistant.prompts import Prompts
from dosa_bot.inventory import Inventory
from dosa_bot.servers.registry import NEEDS, configured_servers, open_server
from dosa_bot.settings import Settings
from dosa_bot.store.approvals import Approvals
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.episodes import Logbook
from dosa_bot.store.threads import Threads


@dataclass(frozen=True, slots=True)
class App:
    settings: Settings
    inventory: Inventory
    redis: Redis
    assistant: Assistant


@asynccontextmanager
async def open_app(
    settings: Settings, inventory: Inventory, timing: Timing | None = None, records: bool = False
) -> AsyncIterator[App]:
    """Databases, Redis, the model and remote MCP servers are reached on first use. `records` starts the recorder."""
    prompts = Prompts.load(settings.dosa_prompts)
    async with AsyncExitStack() as stack:
        redis = await stack.enter_async_context(aclosing(connect_redis(settings)))
        links = await _open_links(settings, inventory, stack, redis, records)
        threads = Threads(redis, timedelta(hours=settings.dosa_thread_hours))
        desk = Desk(inventory, links, Approvals(redis), threads, timing or Timing())
        logbook = Logbook(redis, is_shared=settings.redis_url is not None)
        assistant = Assistant(settings, inventory, links, threads, prompts, desk=desk, logbook=logbook)
        await stack.enter_async_context(aclosing(assistant))
        yield App(settings, inventory, redis, assistant)


async def _open_links(
    settings: Settings, inventory: Inventory, stack: AsyncExitStack, redis: Redis, records: bool
) -> list[Link]:
    # An entry under one of Dosa's own names is that server elsewhere, unless it lists `tools`.
    entries = inventory.mcp_servers
    elsewhere = [name for name in (*NEEDS, "knowledge") if name in entries and not entries[name].tools]
    others = [ForeignLink(name, entry) for name, entry in entries.items() if name not in elsewhere]
    links = [Link(name, partial(connect_to_own, name, entries[name])) for name in elsewhere]
    for name in configured_servers(settings, inventory):
        if name not in elsewhere:
            # Only the desk calls a write tool.
            server = await stack.enter_async_context(
                open_server(name, settings, inventory, allow_writes=True, redis=redis, records=records)
            )
            links.append(Link(name, partial(Client, server)))
        elif name == "perf" and records and entries[name].command:
            # On stdio it only reads the record. At a url it records for itself.
            await stack.enter_async_context(open_server(name, settings, inventory, redis=redis, records=True))
    return [await stack.enter_async_context(aclosing(link)) for link in (*links, *others)]
