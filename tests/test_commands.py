"""The `dosa` command, as a process."""

import asyncio
import os
import re
import sys
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from dosa_bot.demo.daemon import free_port
from dosa_bot.demo.programs import run
from tests.testbed.databases import eventually

DOSA = str(Path(sys.executable).with_name("dosa"))
READ_TOKEN, WRITE_TOKEN = "r" * 32, "w" * 32


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "dosa.yaml").write_text(
        "servers:\n  order-prd:\n    url: postgresql://dosa@127.0.0.1:9/shop\n"
    )
    return tmp_path


async def dosa(folder, *arguments, **environment):
    pipe = asyncio.subprocess.PIPE
    return await asyncio.create_subprocess_exec(
        DOSA,
        *arguments,
        cwd=folder,
        env=os.environ | environment,
        stdin=asyncio.subprocess.DEVNULL,
        stdout=pipe,
        stderr=pipe,
    )


@asynccontextmanager
async def http_client(url, token):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        yield client


async def test_the_demo_names_the_real_blocker_and_leaves_nothing_behind(tmp_path):
    scratch = Path(tempfile.mkdtemp())
    scratch.chmod(0o755)  # Root runs PostgreSQL as another account.
    process = await dosa(tmp_path, "demo", TMPDIR=str(scratch), LANG="C.UTF-8", COLUMNS="200")
    output, errors = (each.decode() for each in await process.communicate())
    assert process.returncode == 0, errors
    [blocker] = set(re.findall(r"Session (\d+) holds a row lock on public.orders, with 4 waiting", output))
    assert f"SELECT pg_terminate_backend({blocker});" in output
    assert "settlement-batch" in output
    assert "no explanation" in output
    with pytest.raises(ProcessLookupError):
        os.kill(int(blocker), 0)
    scratch.rmdir()  # Fails unless it is empty.


async def test_a_program_that_is_being_waited_for_ends_with_its_caller(tmp_path):
    running = asyncio.create_task(run("sh", "-c", "sleep 60 & echo $$ > pid; wait", cwd=tmp_path))

    async def started():
        return (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()

    pid = int(await eventually(started))
    running.cancel()
    await asyncio.wait([running], timeout=20)  # Its output stays open until the child has gone too.
    assert running.cancelled()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


async def test_the_perf_server_runs_alone_over_stdio_and_only_reads(folder):
    async with Client(StdioServerParameters(command=DOSA, args=["mcp", "perf"], cwd=folder)) as client:
        tools = (await client.list_tools()).tools
        result = await client.call_tool("list_servers", {})
    assert {"diagnose", "report", "execute_sql", "describe", "explain", "advise_indexes", "review_ddl"} < {
        tool.name for tool in tools
    }
    assert all(tool.annotations.read_only_hint for tool in tools)
    assert "order-prd\tpostgresql\tshop" in result.content[0].text
    assert result.structured_content is None


async def test_over_http_each_token_gets_only_what_it_is_for(folder):
    port = free_port()
    url = f"http://127.0.0.1:{port}/mcp"
    process = await dosa(
        folder,
        "mcp",
        "knowledge",
        "--http",
        str(port),
        "--allow-writes",
        DOSA_MCP_TOKEN=READ_TOKEN,
        DOSA_MCP_WRITE_TOKEN=WRITE_TOKEN,
    )
    try:
        assert b"Serving MCP" in await process.stderr.readline()
        async with httpx2.AsyncClient() as http:
            for headers in ({}, {"Authorization": "Bearer wrong"}):
                assert (await http.post(url, json={}, headers=headers)).status_code == 401
        for token, may_write in ((READ_TOKEN, False), (WRITE_TOKEN, True)):
            async with http_client(url, token) as client:
                assert ("add_note" in {tool.name for tool in (await client.list_tools()).tools}) == may_write
    finally:
        process.terminate()
    assert await process.wait() == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["mcp", "perf", "--http", "9", "--host", "0.0.0.0"], "DOSA_MCP_TOKEN"),
        (["mcp", "perf", "--http", "9", "--allow-writes"], "DOSA_MCP_WRITE_TOKEN"),
        (["mcp", "datadog"], "DD_API_KEY and DD_APP_KEY"),
    ],
)
async def test_a_server_that_would_be_unsafe_or_useless_does_not_start(folder, arguments, said):
    process = await dosa(folder, *arguments)
    errors = (await process.communicate())[1].decode()
    assert process.returncode == 1
    assert said in errors
    assert "Traceback" not in errors
