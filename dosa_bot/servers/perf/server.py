"""The DB Perf MCP server: its tools, as a model sees them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import anyio
from mcp.server.lowlevel import Server
from pydantic import PositiveInt
from redis.asyncio import Redis

from dosa_bot.events import Table
from dosa_bot.inventory import Inventory
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.perf.connections import Fleet
from dosa_bot.servers.perf.data.tools import add_data_tools
from dosa_bot.servers.perf.ddl.review import review_ddl
from dosa_bot.servers.perf.describe import describe
from dosa_bot.servers.perf.diagnosis.diagnose import Diagnostician
from dosa_bot.servers.perf.ending import end_session_write
from dosa_bot.servers.perf.execution import execute_sql
from dosa_bot.servers.perf.guard.refusals import PlanWanted
from dosa_bot.servers.perf.history.recorder import Recorder, recorded_servers
from dosa_bot.servers.perf.history.tool import Historian
from dosa_bot.servers.perf.reports.library import Library
from dosa_bot.servers.perf.resources import Resources
from dosa_bot.servers.perf.tuning.advice import advise_indexes
from dosa_bot.servers.perf.tuning.explain import explain
from dosa_bot.servers.toolset import Call, Reply, Toolset
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.history import HistoryStore


class PerfTools:
    def __init__(self, fleet: Fleet, library: Library, diagnostician: Diagnostician) -> None:
        self._fleet = fleet
        self._config = fleet.inventory.perf
        self._diagnostician = diagnostician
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

    async def diagnose(self, call: Call, server: str, database: str | None = None) -> Reply:
        """Call this first when a server is slow, stuck or alerting. It checks locks, sessions, statements,
        tables, indexes, replication and settings as they are now, and ranks causes before symptoms."""
        return await self._diagnostician.diagnose(call, self._fleet.database(server, database))

    async def execute_sql(self, call: Call, server: str, sql: str, database: str | None = None) -> Reply:
        """Run one read-only statement in the server's own dialect, for at most 5 s. Unless the server has
        read_rows, only catalogues and statistics can be read. Returns tab-separated text; \\N is NULL."""
        target = self._fleet.database(server, database)
        try:
            return await execute_sql(call, target, sql, self._config)
        except PlanWanted as wanted:
            return await explain(call, target, wanted.sql, wanted.analyze, self._config.thresholds)

    async def describe(
        self, call: Call, server: str, table: str | None = None, database: str | None = None
    ) -> Reply:
        """A table's columns, types, defaults, keys, indexes and comments; with no table, the tables."""
        return await describe(call, self._fleet.database(server, database), table, self._config)

    async def explain(
        self, call: Call, server: str, sql: str, database: str | None = None, analyze: bool = False
    ) -> Reply:
        """The plan of a SELECT, UPDATE or DELETE, with its problems named. $1 and ? may stay. It runs
        nothing, unless `analyze` is asked for and the server has read_rows."""
        return await explain(
            call, self._fleet.database(server, database), sql, analyze, self._config.thresholds
        )

    async def advise_indexes(
        self, call: Call, server: str, sql: str | None = None, database: str | None = None
    ) -> Reply:
        """Indexes worth creating for one statement or, with no sql, for the recorded workload."""
        return await advise_indexes(
            call, self._fleet.database(server, database), sql, self._config.thresholds
        )

    async def review_ddl(self, call: Call, server: str, sql: str, database: str | None = None) -> Reply:
        """Whether DDL is safe to run now: its lock, rewrite, size, what it would queue behind, and the
        safer form. The DDL is never run."""
        return await review_ddl(call, self._fleet.database(server, database), sql, self._config.thresholds)


@asynccontextmanager
async def open_server(
    settings: Settings,
    inventory: Inventory,
    allow_writes: bool = False,
    redis: Redis | None = None,
    records: bool = False,
) -> AsyncIterator[Server[Any]]:
    """`redis` is the caller's own, if it has one: with no REDIS_URL, no other connection sees the same record."""
    fleet = await asyncio.to_thread(Fleet, inventory)  # It imports the drivers.
    diagnostician = Diagnostician(fleet)
    library = await Library.load(inventory.perf, diagnostician)
    tools = PerfTools(fleet, library, diagnostician)
    toolset = Toolset("perf", allow_writes)
    toolset.add(tools.list_servers)
    toolset.add(tools.diagnose)
    toolset.add(tools.report, more=f"Names: {', '.join(library.reports)}.")
    for tool in (tools.execute_sql, tools.describe, tools.explain, tools.advise_indexes, tools.review_ddl):
        toolset.add(tool)
    if any(server.read_rows for server in inventory.servers.values()):
        add_data_tools(toolset, fleet)
    if any(server.allow_kill for server in inventory.servers.values()):
        toolset.add_write(end_session_write(fleet, diagnostician))
    stack = AsyncExitStack()
    stack.push_async_callback(fleet.close)
    try:
        if recorded_servers(inventory):
            if redis is None:
                redis = connect_redis(settings)
                stack.push_async_callback(redis.aclose)
            store = HistoryStore(redis, inventory.history)
            toolset.add(Historian(inventory, store).history)
            if records:
                await stack.enter_async_context(Recorder(fleet, diagnostician, store).running())
        yield toolset.server(**Resources(fleet, library).handlers())
    finally:
        with anyio.CancelScope(shield=True):
            await stack.aclose()
