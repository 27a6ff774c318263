"""The client session to one MCP server: opened on first use, and again after it breaks."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Protocol, TypeVar, cast

import httpx2
from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client

from dosa_bot.errors import DosaError
from dosa_bot.inventory import McpServerEntry

log = logging.getLogger(__name__)
T = TypeVar("T")

_CONNECT_SECONDS = 20  # A stdio server has an interpreter to start.
_MOST_PAGES = 50
_REFUSALS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)  # The server is well, and has run nothing.
SEPARATOR = "__"  # In the name of every other server's tool, and of none of Dosa's own


class OnProgress(Protocol):
    async def __call__(self, progress: float, total: float | None, message: str | None) -> None: ...


class LinkDown(DosaError):
    ko = "{name} MCP 서버에 연결하지 못했습니다. 실행 중인지, mcp_servers 설정이 맞는지 봐 주세요."
    en = "The {name} MCP server cannot be reached. Check that it runs, and its entry in mcp_servers."


class CutOff(DosaError):
    """After a request was sent, so it may have been acted on."""

    ko = "{name} MCP 서버와의 연결이 도중에 끊겼습니다."
    en = "The connection to the {name} MCP server broke in mid-call."


class NoSuchTool(DosaError):
    ko = "{tool} 기능은 지금 설정에서 쓸 수 없습니다."
    en = "There is no tool called {tool} in this set-up."


class ToolTimedOut(DosaError):
    ko = "{tool} 호출이 {seconds:g}초 안에 끝나지 않아 취소했습니다."
    en = "{tool} was cancelled after {seconds:g}s without an answer."


@asynccontextmanager
async def connect_to_own(name: str, entry: McpServerEntry) -> AsyncIterator[Client]:
    async with connect_to(entry) as client:
        # A vendor's server that is also called `datadog` would take a write's plan for the write itself.
        if getattr(client.server_info, "name", None) != f"dosa-{name}":
            raise ValueError(f"it is not Dosa's {name} server: list its `tools` in mcp_servers")
        yield client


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
    is_foreign = False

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

    def may_have(self, tool: str) -> bool:
        return SEPARATOR not in tool

    def lacking(self, offered: list[types.Tool]) -> list[str]:
        """The tools that the configuration lists and the server does not have."""
        return []

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        meta: Mapping[str, Any],
        on_progress: OnProgress | None = None,
    ) -> types.CallToolResult:
        """A call that changes nothing."""
        return await self.read(lambda client: _call(client, tool, arguments, meta, on_progress))

    async def revive(self) -> None:
        """Find out now, and not with a write in flight, that the server has died since it was last used."""
        await self.read(lambda client: client.list_tools(cache_mode="bypass"))

    async def call_once(
        self, tool: str, arguments: Mapping[str, Any], meta: Mapping[str, Any]
    ) -> types.CallToolResult:
        """A call that is never sent again."""
        session, client = await self._open()
        try:
            return await _call(client, tool, arguments, meta, None)
        except MCPError as error:
            if error.code == types.CONNECTION_CLOSED:
                session.ended.set()
            raise CutOff(name=self.name) from None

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
                session.tools = await _list_tools(client)
                deadline.reschedule(None)
                session.client = client
                session.settled.set()
                await session.ended.wait()
        except Exception as error:
            log.warning("The session with the %s MCP server ended: %r", self.name, error)
        finally:
            session.ended.set()
            session.settled.set()


def only_reads(tool: types.Tool) -> bool:
    return bool(tool.annotations and tool.annotations.read_only_hint)


def is_write(tool: types.Tool) -> bool:
    """A tool that says nothing of itself is neither, and is never called."""
    return bool(tool.annotations and tool.annotations.read_only_hint is False)


def text_of(result: types.CallToolResult) -> str:
    return "\n".join(block.text for block in result.content if isinstance(block, types.TextContent))


async def link_with(
    links: Sequence[Link], tool: str, is_fit: Callable[[types.Tool], bool], given_up: set[Link] | None = None
) -> Link:
    """A link that is still being waited for when this is cancelled is added to `given_up`."""
    failure: DosaError = NoSuchTool(tool=tool[:64])
    for link in sorted((link for link in links if link.may_have(tool)), key=lambda link: not link.is_open):
        try:
            if any(each.name == tool and is_fit(each) for each in await link.tools()):
                return link
        except LinkDown as error:
            failure = error
        except asyncio.CancelledError:
            if given_up is not None:
                given_up.add(link)
            raise
    raise failure


async def _list_tools(client: Client) -> list[types.Tool]:
    tools: list[types.Tool] = []
    cursor = None
    for _ in range(_MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += page.tools
        if not (cursor := page.next_cursor):
            break
    return tools


async def _call(
    client: Client,
    tool: str,
    arguments: Mapping[str, Any],
    meta: Mapping[str, Any],
    on_progress: OnProgress | None,
) -> types.CallToolResult:
    try:
        return await client.call_tool(
            tool, dict(arguments), progress_callback=on_progress, meta=cast(Any, meta)
        )
    except MCPError as error:
        if error.code not in _REFUSALS:
            raise
        return types.CallToolResult(content=[types.TextContent(text=error.message)], is_error=True)
