"""The perf server behind a real MCP client session."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

from mcp import Client

from dosa_bot import tool_protocol
from dosa_bot.events import EVENT
from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.perf.server import open_server
from dosa_bot.settings import Settings

SERVER = "order-prd"


@dataclass
class Answer:
    text: str
    events: list
    is_error: bool

    def of(self, kind):
        return [event for event in self.events if event.type == kind]

    @property
    def records(self):
        """The one table's rows, by column name."""
        assert len(self.of("table")) == 1, self.text
        [table] = self.of("table")
        return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


@dataclass
class Perf:
    client: Client

    async def call(self, tool, language="en", meta=None, **arguments):
        meta = {tool_protocol.WANT_EVENTS: True, tool_protocol.LANGUAGE: language, **(meta or {})}
        server = {} if tool == "list_servers" else {"server": SERVER}
        result = await self.client.call_tool(tool, server | arguments, meta=meta)
        events = [EVENT.validate_python(event) for event in result.meta[tool_protocol.EVENTS]]
        return Answer(result.content[0].text, events, result.is_error)

    async def sql(self, sql, **arguments):
        return await self.call("execute_sql", sql=sql, **arguments)

    async def report(self, name, **arguments):
        return await self.call("report", name=name, **arguments)


@asynccontextmanager
async def open_perf(url, perf=None, **entry):
    """`entry` goes into the server's inventory entry, and `perf` is that section of dosa.yaml."""
    inventory = parse_inventory({"servers": {SERVER: {"url": url, **entry}}, "perf": perf})
    async with open_server(Settings(), inventory) as server, Client(server) as client:
        yield Perf(client)
