"""Serves one MCP server over HTTP, and decides from its bearer token what a request may do."""

import hmac
import ipaddress
from typing import Any

from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings
from pydantic import SecretStr
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from dosa_bot.errors import ConfigError
from dosa_bot.settings import Settings
from dosa_bot.tool_protocol import MAY_WRITE

_SHORTEST_TOKEN = 16
_MAKE_ONE = (
    f"Set it to a secret of {_SHORTEST_TOKEN} characters or more, such as `openssl rand -hex 32` prints."
)


def check_tokens(settings: Settings, host: str, allow_writes: bool) -> None:
    read, write = settings.dosa_mcp_token, settings.dosa_mcp_write_token
    if read is None and not _is_loopback(host):
        raise ConfigError(where="DOSA_MCP_TOKEN", problem=f"--host {host} needs a token. {_MAKE_ONE}")
    if allow_writes and write in (None, read):
        problem = f"--allow-writes over HTTP needs a token of its own, which only the bot holds. {_MAKE_ONE}"
        raise ConfigError(where="DOSA_MCP_WRITE_TOKEN", problem=problem)
    for name, token in (("DOSA_MCP_TOKEN", read), ("DOSA_MCP_WRITE_TOKEN", write)):
        if token is not None and len(token) < _SHORTEST_TOKEN:
            raise ConfigError(where=name, problem=f"it is too short. {_MAKE_ONE}")


def http_app(server: Server[Any], settings: Settings) -> ASGIApp:
    read, write = settings.dosa_mcp_token, settings.dosa_mcp_write_token
    # With no token, the check on Host and Origin is all that keeps a web page from calling a loopback port.
    hosts = ["127.0.0.1:*", "localhost:*", "[::1]:*"]
    security = TransportSecuritySettings(
        enable_dns_rebinding_protection=read is None,
        allowed_hosts=hosts,
        allowed_origins=[f"http://{host}" for host in hosts],
    )
    inner = server.streamable_http_app(stateless_http=True, transport_security=security)

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan":
            given = Headers(scope=scope).get("authorization", "")
            may_write = _is_bearer_of(write, given)
            if not (may_write or read is None or _is_bearer_of(read, given)):
                refusal = PlainTextResponse("A bearer token is needed.", 401, {"WWW-Authenticate": "Bearer"})
                return await refusal(scope, receive, send)
            scope["state"] = {**scope.get("state", {}), MAY_WRITE: may_write}
        return await inner(scope, receive, send)

    return app


def _is_bearer_of(token: SecretStr | None, authorization: str) -> bool:
    scheme, _, given = authorization.partition(" ")
    if token is None or scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(given.encode(), token.get_secret_value().encode())


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
