"""The server's MCP resources."""

import json
from typing import Any

from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.shared.exceptions import MCPError

from dosa_bot.servers.perf.connections import Fleet
from dosa_bot.servers.perf.reports.library import Library
from dosa_bot.tool_protocol import REPORTS_URI


class Resources:
    def __init__(self, fleet: Fleet, library: Library) -> None:
        self._fleet = fleet
        self._library = library

    def handlers(self) -> dict[str, Any]:
        return {"on_list_resources": self._list, "on_read_resource": self._read}

    async def _list(self, context: ServerRequestContext[Any], _: object) -> types.ListResourcesResult:
        reports = types.Resource(uri=REPORTS_URI, name="reports", mime_type="application/json")
        return types.ListResourcesResult(resources=[reports])

    async def _read(
        self, context: ServerRequestContext[Any], request: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        if request.uri != REPORTS_URI:
            raise MCPError(types.INVALID_PARAMS, f"There is no resource {request.uri}.")
        listing = [
            {
                "name": report.name,
                "engines": report.engines,
                "description": {"ko": report.description.ko, "en": report.description.en},
            }
            for report in self._library.reports.values()
        ]
        text = json.dumps(listing, ensure_ascii=False)
        return types.ReadResourceResult(contents=[types.TextResourceContents(uri=request.uri, text=text)])
