"""Notes folders, their git, and the knowledge server behind a real MCP client session."""

import subprocess
from contextlib import asynccontextmanager
from datetime import datetime

from mcp import Client

from dosa_bot import tool_protocol
from dosa_bot.events import EVENT
from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.knowledge.server import open_server
from dosa_bot.settings import Settings
from tests.servers.perf.client import Answer

URL = "postgresql://dosa@127.0.0.1:9/x"
SERVERS = {
    "order-prd": {"url": URL, "aliases": ["주문", "정산"], "readers": {"order-prd-ro": URL}},
    "pay-prd": {"url": URL},
    "회원": {"url": URL},
}
NOW = datetime.fromisoformat("2027-01-05T09:00+09:00")


def inventory_for(folder, remote=None, servers=SERVERS):
    knowledge = {"path": str(folder), "remote": remote and str(remote)}
    return parse_inventory({"timezone": "Asia/Seoul", "servers": servers, "knowledge": knowledge})


def put(folder, path, content):
    file = folder / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def git(folder, *arguments, **options):
    person = ["-c", "user.name=Lee", "-c", "user.email=lee@example.com", "-c", "core.quotePath=false"]
    command = ["git", "-C", str(folder), *person, "-c", "commit.gpgSign=false", *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout.strip()


def bare_remote(folder, branch="main"):
    git(folder, "init", "--bare", f"--initial-branch={branch}", "remote.git")
    return folder / "remote.git"


def push_as_a_person(remote, files):
    """None deletes a file."""
    clone = remote.parent / "person"
    git(clone, "pull") if clone.exists() else git(remote.parent, "clone", remote, clone)
    for path, content in files.items():
        (clone / path).unlink() if content is None else put(clone, path, content)
    git(clone, "add", ".")
    git(clone, "commit", "-m", "Edit by hand")
    git(clone, "push", "origin", "HEAD")
    return clone


class Notes:
    def __init__(self, client):
        self.client = client

    async def call(self, tool, language="en", hidden=(), **arguments):
        meta = {
            tool_protocol.WANT_EVENTS: True,
            tool_protocol.LANGUAGE: language,
            tool_protocol.HIDDEN_SERVERS: list(hidden),
        }
        result = await self.client.call_tool(tool, arguments, meta=meta)
        events = [EVENT.validate_python(event) for event in result.meta[tool_protocol.EVENTS]]
        return Answer(result.content[0].text, events, result.is_error)

    async def ask(self, question, when=None, server="order-prd", **options):
        return await self.call("list_documents", server=server, question=question, when=when, **options)


@asynccontextmanager
async def open_notes(inventory, allow_writes=True, now=NOW):
    async with (
        open_server(Settings(), inventory, allow_writes, clock=lambda: now) as server,
        Client(server) as client,
    ):
        yield Notes(client)
