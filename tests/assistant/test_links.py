"""The perf server at another address, as `mcp_servers` gives it."""

import asyncio
import os
import signal
import socket
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from starlette.responses import Response

from dosa_bot.app import open_app
from dosa_bot.demo.daemon import free_port
from dosa_bot.events import Error, Finding, Gap
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings
from tests.assistant.bench import URL, SmallPerf, ask, finding

STDIO_SERVER = """
import asyncio, os
from mcp.server.stdio import stdio_server
from dosa_bot.events import Checked
from dosa_bot.servers.toolset import Call, Reply, Toolset

async def diagnose(call: Call, server: str) -> Reply:
    return Reply("", [Checked(server=server, answered=True, summary=f"{os.environ['GREETING']} {os.getpid()}")])

async def main():
    tools = Toolset("perf")
    tools.add(diagnose)
    server = tools.server()
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

asyncio.run(main())
"""


def open_with(**entry):
    return open_app(
        Settings(), parse_inventory({"servers": {"shop": {"url": URL}}, "mcp_servers": {"perf": entry}})
    )


@asynccontextmanager
async def serve_http(port):
    perf = SmallPerf(["shop"])
    perf.events["shop"] = [finding("shop")]
    inner = perf.server().streamable_http_app(stateless_http=True)

    async def guarded(scope, receive, send):
        is_allowed = scope["type"] != "http" or (b"authorization", b"Bearer sesame") in scope["headers"]
        await (inner if is_allowed else Response(status_code=401))(scope, receive, send)

    server = uvicorn.Server(uvicorn.Config(guarded, log_config=None, interface="asgi3"))
    serving = asyncio.create_task(server.serve([socket.create_server(("127.0.0.1", port))]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving


async def test_an_http_server_is_a_gap_while_down_and_used_again_once_back():
    port = free_port()
    async with open_with(url=f"http://127.0.0.1:{port}/mcp", token="sesame") as app:
        for _ in range(2):
            down = await ask(app.assistant, "status")
            assert "perf MCP server cannot be reached" in down.of(Gap)[0].why and not down.of(Error)
            async with serve_http(port):
                assert len((await ask(app.assistant, "status")).of(Finding)) == 1


async def test_a_wrong_token_is_a_gap_that_does_not_quote_it():
    port = free_port()
    async with serve_http(port), open_with(url=f"http://127.0.0.1:{port}/mcp", token="wrong-token") as app:
        answer = await ask(app.assistant, "status")
    assert answer.of(Gap) and "wrong-token" not in answer.json


async def test_a_stdio_server_gets_its_environment_and_is_started_again_when_it_dies():
    async with open_with(command=[sys.executable, "-c", STDIO_SERVER], env={"GREETING": "hello"}) as app:
        greeting, first = (await ask(app.assistant, "status"))[-2].summary.split()
        os.kill(int(first), signal.SIGKILL)
        _, second = (await ask(app.assistant, "status"))[-2].summary.split()
    assert greeting == "hello" and second != first
    assert not Path(f"/proc/{second}").exists()


async def test_a_command_that_does_not_exist_is_a_gap(tmp_path):
    async with open_with(command=[str(tmp_path / "absent")]) as app:
        assert (await ask(app.assistant, "why is it slow?")).types == [
            "route",
            "gap",
            "checked",
            "gap",
            "done",
        ]
