"""`dosa mcp`: one of Dosa's MCP servers alone, over stdio or HTTP."""

import logging
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from dosa_bot.errors import ConfigError
from dosa_bot.inventory import load_inventory
from dosa_bot.servers import over_http
from dosa_bot.servers.registry import NEEDS, configured_servers, open_server
from dosa_bot.settings import Settings

log = logging.getLogger(__name__)


async def run(settings: Settings, name: str, host: str, port: int | None, allow_writes: bool) -> int:
    inventory = load_inventory(settings.dosa_config)
    if name not in configured_servers(settings, inventory):
        raise ConfigError(where=f"dosa mcp {name}", problem=f"it needs {NEEDS[name]}.")
    if port is not None:
        over_http.check_tokens(settings, host, allow_writes)
    # Over stdio it lives only as long as someone's editor, and must not keep a connection to every server.
    async with open_server(name, settings, inventory, allow_writes, records=port is not None) as server:
        if port is None:
            async with stdio_server() as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
        else:
            await _serve_http(server, settings, host, port)
    return 0


async def _serve_http(server: Server[Any], settings: Settings, host: str, port: int) -> None:
    # Over stdio a client waits for the first result, and needs no web server.
    from dosa_bot.commands.signals import until_signalled
    from dosa_bot.web.server import listen, serve_http

    app = over_http.http_app(server, settings)
    with listen(host, port) as listener:
        async with server.session_manager.run(), serve_http(app, listener):
            log.info("Serving MCP at http://%s:%d/mcp", host, port)
            await until_signalled()
