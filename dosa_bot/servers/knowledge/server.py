"""Puts the knowledge tools together."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

from mcp.server.lowlevel import Server

from dosa_bot.inventory import Inventory
from dosa_bot.servers.knowledge.adding import Adding
from dosa_bot.servers.knowledge.library import open_library
from dosa_bot.servers.knowledge.reading import Reading
from dosa_bot.servers.toolset import Toolset
from dosa_bot.settings import Settings


@asynccontextmanager
async def open_server(
    settings: Settings,
    inventory: Inventory,
    allow_writes: bool = False,
    *,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
) -> AsyncIterator[Server[Any]]:
    async with open_library(inventory) as library:
        reading = Reading(library, clock)
        toolset = Toolset("knowledge", allow_writes)
        toolset.add(reading.list_documents)
        toolset.add(reading.get_document_structure)
        toolset.add(reading.get_page_content)
        toolset.add_write(Adding(library, clock))
        yield toolset.server()
