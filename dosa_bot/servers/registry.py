"""Dosa's own MCP servers, by name. Each is imported only when it is opened."""

from contextlib import AbstractAsyncContextManager
from importlib import import_module
from typing import Any

from mcp.server.lowlevel import Server
from redis.asyncio import Redis

from dosa_bot.inventory import Inventory
from dosa_bot.settings import Settings

# What a server needs before it is of any use. Notes need nothing.
NEEDS = {
    "perf": "a server with a `url` in dosa.yaml",
    "aws": "a server with an `aws` entry in dosa.yaml",
    "datadog": "DD_API_KEY and DD_APP_KEY",
}


def configured_servers(settings: Settings, inventory: Inventory) -> list[str]:
    """A service that is not configured is never contacted, and its tools are not offered."""
    is_configured = {
        "perf": any(server.url for server in inventory.servers.values()),
        "aws": any(server.aws for server in inventory.servers.values()),
        "datadog": bool(settings.dd_api_key and settings.dd_app_key),
        "knowledge": True,
    }
    return [name for name, wanted in is_configured.items() if wanted]


def open_server(
    name: str,
    settings: Settings,
    inventory: Inventory,
    allow_writes: bool = False,
    redis: Redis | None = None,
    records: bool = False,
) -> AbstractAsyncContextManager[Server[Any]]:
    """`redis` and `records` are for the perf server's history."""
    module = import_module(f"dosa_bot.servers.{name}.server")
    options: dict[str, object] = {} if name == "aws" else {"allow_writes": allow_writes}  # It has none.
    if name == "perf":
        options |= {"redis": redis, "records": records}
    opened: AbstractAsyncContextManager[Server[Any]] = module.open_server(settings, inventory, **options)
    return opened
