"""The DB Perf MCP server: its tools, as a model sees them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from pydantic import PositiveInt

from dosa_bot.events import Sql, Table
from dosa_bot.inventory import Inventory
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Fleet
from dosa_bot.servers.perf.guard import run_guarded
from dosa_bot.servers.perf.reports.library import Library
from dosa_bot.servers.perf.resources import Resources
from dosa_bot.servers.perf.results import fit
from dosa_bot.servers.toolset import Call, Reply, Toolset
from dosa_bot.settings import Settings


class PerfTools:
    def __init__(self, fleet: Fleet, library: Library) -> None:
        self._fleet = fleet
        self._library = library

    async def list_servers(self, call: Call) -> Reply:
        """The servers, with their engine, default database, aliases, and whether SQL may read their rows."""
        rows = [
            [
                server.name,
                server.url.engine,
                server.url.database,
                f"reader of {server.writer}" if server.writer else "writer",
                ", ".join(server.aliases),
                "yes" if server.read_rows and not call.withhold_rows else "no",
            ]
            for server in self._fleet.inventory.servers.values()
            if server.url and server.name not in call.hidden_servers
        ]
        columns = ["server", "engine", "database", "role", "aliases", "read_rows"]
        return reply_with(call, lambda _: [Table(title="", columns=columns, rows=rows)])

    async def report(
        self,
        call: Call,
        server: str,
        name: str,
        database: str | None = None,
        table: str | None = None,
        limit: PositiveInt | None = None,
    ) -> Reply:
        """A ready-made report; prefer it to writing catalogue SQL. `table` narrows one about tables."""
        return await self._library.run(call, self._fleet.database(server, database), name, table, limit)

    async def execute_sql(self, call: Call, server: str, sql: str, database: str | None = None) -> Reply:
        """Run one read-only statement in the server's own dialect, for at most 5 s. Unless the server has
        read_rows, only catalogues and statistics can be read. Returns tab-separated text; \\N is NULL."""
        target, caps = self._fleet.database(server, database), self._fleet.inventory.perf
        rows = await run_guarded(call, target, sql, caps.max_rows, caps.max_bytes)
        fitted = fit(rows, caps.max_rows, caps.max_bytes)
        shown = Sql(server=target.server.name, sql=sql)
        return reply_with(call, lambda language: [shown, fitted.table("", language)])


@asynccontextmanager
async def open_server(settings: Settings, inventory: Inventory) -> AsyncIterator[Server[Any]]:
    library = await Library.load(inventory)
    fleet = Fleet(inventory)
    tools = PerfTools(fleet, library)
    toolset = Toolset("perf")
    toolset.add(tools.list_servers)
    toolset.add(tools.report, more=f"Names: {', '.join(library.reports)}.")
    toolset.add(tools.execute_sql)
    try:
        yield toolset.server(**Resources(fleet, library).handlers())
    finally:
        with anyio.CancelScope(shield=True):
            await fleet.close()
