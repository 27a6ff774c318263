"""The client session to one MCP server: opened on first use, and again after it breaks."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from dosa_bot.errors import DosaError
from dosa_bot.inventory import McpServerEntry

log = logging.getLogger(__name__)
T = TypeVar("T")

_CONNECT_SECONDS = 20  # A stdio server has an interpreter to start.


class LinkDown(DosaError):
    ko = "{name} MCP 서버에 연결하지 못했습니다. 실행 중인지, mcp_servers 설정이 맞는지 봐 주세요."
    en = "The {name} MCP server cannot be reached. Check that it runs, and its entry in mcp_servers."


@asynccontextmanager
async def connect_to(entry: McpServerEntry) -> AsyncIterator[Client]:
    async with AsyncExitStack() as stack:
        if entry.url:
            headers = {"Authorization": f"Bearer {entry.token.get_secret_value()}"} if entry.token else {}
            # No read limit here: each call has its own deadline.
            http = httpx2.AsyncClient(headers=headers, timeout=httpx2.Timeout(4, read=None))
            await stack.enter_async_context(http)
            client = Client(streamable_http_client(entry.url, http_client=http))
        else:
            env = {name: value.get_secret_value() for name, value in entry.env.items()}
            client = Client(StdioServerParameters(command=entry.command[0], args=entry.command[1:], env=env))
        yield await stack.enter_async_context(client)


@dataclass
class _Session:
    client: Client | None = None
    tools: list[types.Tool] = field(default_factory=list)
    settled: asyncio.Event = field(default_factory=asyncio.Event)  # Open, or failed to open
    ended: asyncio.Event = field(default_factory=asyncio.Event)


class Link:
    def __init__(self, name: str, connect: Callable[[], AbstractAsyncContextManager[Client]]) -> None:
        self.name = name
        self._connect = connect
        self._session: _Session | None = None
        self._holders: set[asyncio.Task[None]] = set()

    @property
    def is_open(self) -> bool:
        return bool(self._session and self._session.client and not self._session.ended.is_set())

    async def tools(self) -> list[types.Tool]:
        session, _ = await self._open()
        return session.tools

    async def read(self, request: Callable[[Client], Awaitable[T]]) -> T:
        """Make a request that is safe to repeat: it is sent again if the server has restarted."""
        for _ in range(2):
            session, client = await self._open()
            try:
                return await request(client)
            except MCPError as error:
                log.warning("The %s MCP server failed a request with code %s", self.name, error.code)
                if error.code != types.CONNECTION_CLOSED:
                    break
                session.ended.set()
        raise LinkDown(name=self.name)

    async def aclose(self) -> None:
        if self._session:
            self._session.ended.set()
        if self._session and not self._session.settled.is_set():
            for holder in self._holders:
                holder.cancel()
        await asyncio.gather(*self._holders, return_exceptions=True)

    async def _open(self) -> tuple[_Session, Client]:
        if self._session is None or self._session.ended.is_set():
            self._session = _Session()
            holder = asyncio.create_task(self._hold(self._session))
            self._holders.add(holder)
            holder.add_done_callback(self._holders.discard)
        session = self._session
        await session.settled.wait()
        if session.client is None:
            raise LinkDown(name=self.name)
        return session, session.client

    async def _hold(self, session: _Session) -> None:
        # In a task of its own: a transport that breaks cancels whichever task entered it.
        try:
            async with asyncio.timeout(_CONNECT_SECONDS) as deadline, self._connect() as client:
                session.tools = (await client.list_tools()).tools
                deadline.reschedule(None)
                session.client = client
                session.settled.set()
                await session.ended.wait()
        except Exception as error:
            log.warning("The session with the %s MCP server ended: %r", self.name, error)
        finally:
            session.ended.set()
            session.settled.set()
