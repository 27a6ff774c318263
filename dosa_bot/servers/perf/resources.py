"""The server's MCP resources: the list of reports, each server's tables, and each table's structure."""

import json
import re
from typing import Any
from urllib.parse import quote, unquote

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from dosa_bot.errors import DosaError, UnknownServer
from dosa_bot.servers.perf.connections import Fleet
from dosa_bot.servers.perf.describe import describe
from dosa_bot.servers.perf.reports.library import Library
from dosa_bot.servers.toolset import Call
from dosa_bot.tool_protocol import HIDDEN_SERVERS, REPORTS_URI

_TABLES_URI = re.compile(
    r"dosa://servers/(?P<server>[^/?]+)/tables(?:/(?P<table>[^/?]*))?(?:\?database=(?P<database>[^&]*))?"
)
_TEMPLATES = [
    types.ResourceTemplate(
        uri_template="dosa://servers/{server}/tables{?database}",
        name="tables",
        description="A database's tables and views, with estimated rows and comments",
        mime_type="text/plain",
    ),
    types.ResourceTemplate(
        uri_template="dosa://servers/{server}/tables/{table}{?database}",
        name="table",
        description="A table's columns, types, nullability, defaults, keys and comments",
        mime_type="text/plain",
    ),
]


class Resources:
    def __init__(self, fleet: Fleet, library: Library) -> None:
        self._fleet = fleet
        self._library = library

    def handlers(self) -> dict[str, Any]:
        return {
            "on_list_resources": self._list,
            "on_list_resource_templates": self._list_templates,
            "on_read_resource": self._read,
        }

    def _servers(self, context: ServerRequestContext[Any]) -> list[str]:
        meta: dict[str, Any] = dict(context.meta or {})
        hidden = meta.get(HIDDEN_SERVERS, ())
        return [
            name for name, each in self._fleet.inventory.servers.items() if each.url and name not in hidden
        ]

    async def _list(self, context: ServerRequestContext[Any], _: object) -> types.ListResourcesResult:
        """Connects to nothing, so a server that is down does not hold up the list."""
        reports = types.Resource(uri=REPORTS_URI, name="reports", mime_type="application/json")
        tables = [
            types.Resource(
                uri=f"dosa://servers/{quote(name)}/tables", name=f"{name} tables", mime_type="text/plain"
            )
            for name in self._servers(context)
        ]
        return types.ListResourcesResult(resources=[reports, *tables])

    async def _list_templates(self, *_: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=_TEMPLATES)

    async def _read(
        self, context: ServerRequestContext[Any], request: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if request.uri == REPORTS_URI:
            text, mime_type = self._reports(), "application/json"
        elif asked := _TABLES_URI.fullmatch(request.uri):
            server, table, database = (unquote(part) if part else None for part in asked.groups())
            try:
                text, mime_type = await self._tables(context, server or "", database, table), "text/plain"
            except DosaError as error:
                raise MCPError(types.INVALID_PARAMS, str(error)) from None
        else:
            raise MCPError(types.INVALID_PARAMS, f"There is no resource {request.uri[:200]}.")
        contents = types.TextResourceContents(uri=request.uri, text=text, mime_type=mime_type)
        return types.ReadResourceResult(contents=[contents])

    def _reports(self) -> str:
        listing = [
            {
                "name": report.name,
                "engines": report.engines,
                "description": {"ko": report.description.ko, "en": report.description.en},
            }
            for report in self._library.reports.values()
        ]
        return json.dumps(listing, ensure_ascii=False)

    async def _tables(
        self, context: ServerRequestContext[Any], server: str, database: str | None, table: str | None
    ) -> str:
        if server not in self._servers(context):
            raise UnknownServer(name=server[:80], hint="")
        target = self._fleet.database(server, database)
        return (await describe(Call(), target, table, self._fleet.inventory.perf)).text
