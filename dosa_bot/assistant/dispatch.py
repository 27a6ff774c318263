"""The one way to a tool, for commands, gathering and the model alike. The access check is here."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

from mcp import types
from pydantic import BaseModel, TypeAdapter, ValidationError

from dosa_bot import tool_protocol
from dosa_bot.assistant.access import Access
from dosa_bot.assistant.links import Link, LinkDown
from dosa_bot.errors import DosaError
from dosa_bot.events import EVENT, Error, Event
from dosa_bot.inventory import Server
from dosa_bot.language import Language

Emit = Callable[[Event], None]

_CALL_SECONDS = 30.0
_REPEATED = "(Not run again: this is the result of the same call, made earlier for this question.)\n"


class NoSuchTool(DosaError):
    ko = "{tool} 기능은 지금 설정에서 쓸 수 없습니다."
    en = "There is no tool called {tool} in this set-up."


class ToolTimedOut(DosaError):
    ko = "{tool} 호출이 {seconds:g}초 안에 끝나지 않아 취소했습니다."
    en = "{tool} was cancelled after {seconds:g}s without an answer."


class ReportListing(BaseModel):
    name: str
    engines: list[str]
    description: dict[str, str]


_REPORTS = TypeAdapter(list[ReportListing])


@dataclass(frozen=True, slots=True)
class Outcome:
    text: str  # For the model
    events: Sequence[Event] = ()
    is_error: bool = False


def show_nothing(event: Event) -> None:
    """For a caller that arranges the outcome's events itself."""


class Dispatcher:
    """Serves one question."""

    def __init__(self, links: Sequence[Link], access: Access, language: Language) -> None:
        self._links = links
        self._access = access
        self._language = language
        self._calls: dict[str, asyncio.Future[Outcome]] = {}
        self._given_up: set[Link] = set()  # They kept this question waiting for a session once.
        self.touched: set[str] = set()
        self.may_read_rows = access.may_read_rows

    def has(self, link: str) -> bool:
        return any(each.name == link for each in self._links)

    async def tools(self) -> list[types.Tool]:
        """The tools that only read, in a fixed order. A server that is down offers none."""

        async def of(link: Link) -> list[types.Tool]:
            with suppress(LinkDown):
                if link not in self._given_up or link.is_open:
                    return await link.tools()
            return []

        offered = [tool for tools in await asyncio.gather(*map(of, self._links)) for tool in tools]
        return sorted(filter(_only_reads, offered), key=lambda tool: tool.name)

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        show: Emit,
        seconds: float = _CALL_SECONDS,
        via: str | None = None,
    ) -> Outcome:
        """Each event goes to `show` once, as soon as it is known. A failure is an outcome too.

        `via` names the MCP server that has the tool, so that no other is waited for.
        """
        try:
            checked, servers = self._check(arguments)
        except DosaError as error:
            return self._failure(error, show)
        key = json.dumps([tool, checked], sort_keys=True)
        if key in self._calls:
            earlier = await asyncio.shield(self._calls[key])
            return Outcome(_REPEATED + earlier.text, earlier.events, earlier.is_error)
        self.touched.update(server.name for server in servers)
        self._calls[key] = asyncio.create_task(self._run(tool, checked, servers, show, seconds, via))
        try:
            return await self._calls[key]
        except asyncio.CancelledError:
            del self._calls[key]  # It may be asked for again.
            raise

    def _check(self, arguments: Mapping[str, Any]) -> tuple[dict[str, Any], list[Server]]:
        """Put names in place of nicknames. A hidden server fails just as one that does not exist."""
        checked = {name: value for name, value in arguments.items() if value is not None}
        servers = []
        if "server" in checked:
            servers.append(self._access.visible.server(str(checked["server"])))
            checked["server"] = servers[0].name
        if "servers" in checked:
            given = checked["servers"] if isinstance(checked["servers"], list) else [checked["servers"]]
            several = [self._access.visible.server(str(each)) for each in given]
            checked["servers"] = [server.name for server in several]
            servers += several
        return checked, servers

    async def _run(
        self,
        tool: str,
        arguments: dict[str, Any],
        servers: list[Server],
        show: Emit,
        seconds: float,
        via: str | None,
    ) -> Outcome:
        meta = {
            tool_protocol.LANGUAGE: self._language,
            tool_protocol.WANT_EVENTS: True,
            tool_protocol.WITHHOLD_ROWS: self._access.must_withhold_rows(servers),
            tool_protocol.HIDDEN_SERVERS: sorted(self._access.hidden),
        }
        ahead: list[Event] = []
        is_over = False

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            # A notification may be overtaken by the result, which lists its event too.
            for event in [] if is_over else _events([message or ""], EVENT.validate_json):
                if event not in ahead:
                    ahead.append(event)
                    show(event)

        try:
            async with asyncio.timeout(seconds):
                link = await self._link_with(tool, via)
                result = await link.read(
                    lambda client: client.call_tool(
                        tool, arguments, progress_callback=on_progress, meta=cast(Any, meta)
                    )
                )
        except TimeoutError:
            return self._failure(ToolTimedOut(tool=tool, seconds=seconds), show, ahead)
        except DosaError as error:
            return self._failure(error, show, ahead)
        finally:
            is_over = True
        text = "\n".join(block.text for block in result.content if isinstance(block, types.TextContent))
        events = _events((result.meta or {}).get(tool_protocol.EVENTS, ()), EVENT.validate_python)
        if result.is_error and not any(isinstance(event, Error) for event in events):
            events.append(Error(message=text))
        for event in events:
            if event not in ahead:
                show(event)
        return Outcome(text, [*(event for event in ahead if event not in events), *events], result.is_error)

    async def _link_with(self, tool: str, via: str | None) -> Link:
        failure: DosaError = NoSuchTool(tool=tool[:64])
        links = [link for link in self._links if via in (None, link.name)]
        for link in sorted(links, key=lambda link: not link.is_open):
            try:
                if any(each.name == tool and _only_reads(each) for each in await link.tools()):
                    return link
            except LinkDown as error:
                failure = error
            except asyncio.CancelledError:
                self._given_up.add(link)
                raise
        raise failure

    def _failure(self, error: DosaError, show: Emit, ahead: Sequence[Event] = ()) -> Outcome:
        event = Error(message=error.say(self._language))
        show(event)
        return Outcome(error.say("en"), [*ahead, event], is_error=True)


async def list_reports(links: Sequence[Link], access: Access) -> list[ReportListing]:
    """The reports that run on a server this asker may see. None while the perf server is down."""
    engines = {server.engine for server in access.visible.servers.values()}
    for link in links:
        if link.name == "perf":
            with suppress(LinkDown, TimeoutError):
                async with asyncio.timeout(_CALL_SECONDS):
                    result = await link.read(lambda client: client.read_resource(tool_protocol.REPORTS_URI))
                text = "".join(getattr(content, "text", "") for content in result.contents)
                return [each for each in _REPORTS.validate_json(text) if engines.intersection(each.engines)]
    return []


def _only_reads(tool: types.Tool) -> bool:
    return bool(tool.annotations and tool.annotations.read_only_hint)


def _events(given: Sequence[Any], parse: Callable[[Any], Event]) -> list[Event]:
    """A remote server may be of a later release, with events that this one does not know."""
    events = []
    for each in given:
        with suppress(ValidationError):
            events.append(parse(each))
    return events
