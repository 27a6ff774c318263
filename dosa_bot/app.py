"""Wires the assistant to Redis, the model and the MCP servers."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from mcp import Client
from redis.asyncio import Redis

from dosa_bot.assistant import Assistant
from dosa_bot.assistant.links import Link, connect_to
from dosa_bot.assistant.prompts import Prompts
from dosa_bot.inventory import Inventory
from dosa_bot.servers.registry import configured_servers, open_server
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.threads import Threads


@dataclass(frozen=True, slots=True)
class App:
    settings: Settings
    inventory: Inventory
    redis: Redis
    assistant: Assistant


@asynccontextmanager
async def open_app(settings: Settings, inventory: Inventory) -> AsyncIterator[App]:
    """Contacts nothing: databases, Redis, the model and remote MCP servers are reached on first use."""
    prompts = Prompts.load(settings.dosa_prompts)
    async with AsyncExitStack() as stack:
        redis = await stack.enter_async_context(aclosing(connect_redis(settings)))
        links = []
        for name in configured_servers(settings, inventory):
            if entry := inventory.mcp_servers.get(name):
                link = Link(name, partial(connect_to, entry))
            else:
                server = await stack.enter_async_context(open_server(name, settings, inventory))
                link = Link(name, partial(Client, server))
            links.append(await stack.enter_async_context(aclosing(link)))
        threads = Threads(redis, timedelta(hours=settings.dosa_thread_hours))
        assistant = Assistant(settings, inventory, links, threads, prompts)
        await stack.enter_async_context(aclosing(assistant))
        yield App(settings, inventory, redis, assistant)
