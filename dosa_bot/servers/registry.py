"""Dosa's own MCP servers, by name. Each is imported only when it is opened."""

from contextlib import AbstractAsyncContextManager
from importlib import import_module
from typing import Any

from mcp.server.lowlevel import Server

from dosa_bot.inventory import Inventory
from dosa_bot.settings import Settings


def configured_servers(settings: Settings, inventory: Inventory) -> list[str]:
    """A service that is not configured is never contacted, and its tools are not offered."""
    is_configured = {
        "perf": any(server.url for server in inventory.servers.values()),
    }
    return [name for name, wanted in is_configured.items() if wanted]


def open_server(
    name: str, settings: Settings, inventory: Inventory
) -> AbstractAsyncContextManager[Server[Any]]:
    module = import_module(f"dosa_bot.servers.{name}.server")
    opened: AbstractAsyncContextManager[Server[Any]] = module.open_server(settings, inventory)
    return opened
