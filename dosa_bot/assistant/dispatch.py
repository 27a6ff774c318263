"""The one way to a tool that reads, for commands, gathering and the model alike. Each call's access is checked."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from mcp import types
from pydantic import BaseModel, TypeAdapter, ValidationError

from dosa_bot import tool_protocol
from dosa_bot.assistant.access import Access
from dosa_bot.assistant.links import (
    SEPARATOR,
    Link,
    LinkDown,
    ToolTimedOut,
    is_write,
    link_with,
    only_reads,
    text_of,
)
from dosa_bot.errors import DosaError
from dosa_bot.events import EVENT, Error, Event, Gap
from dosa_bot.inventory import Server
from dosa_bot.language import Language, Words

Emit = Callable[[Event], None]

_CALL_SECONDS = 30.0
_REPEATED = "(Not run again: this is the result of the same call, made earlier for this question.)\n"
_LACKING = Words(
    ko="mcp_servers에 적힌 도구가 이 MCP 서버에 없습니다: {tools}",
    en="This MCP server lacks tools that mcp_servers lists: {tools}",
)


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
    is_whole: bool | None = None  # None unless it was a query of application data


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
        return any(each.name == link and not each.is_foreign for each in self._links)

    def may_know_of(self, servers: Sequence[str], channel: str | None) -> bool:
        """Of a change that was made from this channel. One that names no server might be about any."""
        if not servers:
            return not self._access.hidden or (channel is not None and channel == self._access.channel)
        return self._access.hidden.isdisjoint(servers)

    async def tools(self, with_writes: bool = False, show: Emit = show_nothing) -> list[types.Tool]:
        """In a fixed order. A server that is down offers none; if it is not Dosa's, `show` gets that gap."""

        async def of(link: Link) -> list[types.Tool]:
            try:
                tools = await link.tools() if link not in self._given_up or link.is_open else []
            except LinkDown as error:
                if link.is_foreign:
                    show(self._gap(link.name, error.words))
                return []
            if lacking := link.lacking(tools):
                show(self._gap(link.name, _LACKING.fill(tools=", ".join(lacking))))
            return tools

        listed = [tool for tools in await asyncio.gather(*map(of, self._links)) for tool in tools]
        offered = [tool for tool in listed if only_reads(tool) or (with_writes and is_write(tool))]
        return sorted(offered, key=lambda tool: tool.name)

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
            # To another's tool, `server` may mean anything.
            checked, servers = (dict(arguments), []) if SEPARATOR in tool else self._access.resolve(arguments)
        except DosaError as error:
            return self._failure(error, show)
        key = json.dumps([tool, checked], sort_keys=True)
        if key in self._calls:
            earlier = await asyncio.shield(self._calls[key])
            return replace(earlier, text=_REPEATED + earlier.text)
        self.touched.update(server.name for server in servers)
        self._calls[key] = asyncio.create_task(self._run(tool, checked, servers, show, seconds, via))
        try:
            return await self._calls[key]
        except asyncio.CancelledError:
            del self._calls[key]  # It may be asked for again.
            raise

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
                links = [link for link in self._links if via in (None, link.name)]
                link = await link_with(links, tool, only_reads, self._given_up)
                result = await link.call(tool, arguments, meta, on_progress)
        except (TimeoutError, LinkDown) as silence:
            failure = silence if isinstance(silence, LinkDown) else ToolTimedOut(tool=tool, seconds=seconds)
            if SEPARATOR in tool:
                show(self._gap(tool, failure.words))
            return self._failure(failure, show, ahead)
        except DosaError as error:
            return self._failure(error, show, ahead)
        finally:
            is_over = True
        text = text_of(result)
        events = _events((result.meta or {}).get(tool_protocol.EVENTS, ()), EVENT.validate_python)
        if result.is_error and not any(isinstance(event, Error) for event in events):
            events.append(Error(message=text))
        for event in events:
            if event not in ahead:
                show(event)
        events = [*(event for event in ahead if event not in events), *events]
        return Outcome(text, events, result.is_error, (result.meta or {}).get(tool_protocol.IS_WHOLE))

    def _gap(self, what: str, why: Words) -> Gap:
        return Gap(what=what, why=why.say(self._language))

    def _failure(self, error: DosaError, show: Emit, ahead: Sequence[Event] = ()) -> Outcome:
        event = Error(message=error.say(self._language))
        show(event)
        return Outcome(error.say("en"), [*ahead, event], is_error=True)


async def list_reports(links: Sequence[Link], access: Access) -> list[ReportListing]:
    """The reports that run on a server this asker may see. None while the perf server is down."""
    engines = {server.engine for server in access.visible.servers.values()}
    for link in links:
        if link.name == "perf" and not link.is_foreign:
            with suppress(LinkDown, TimeoutError):
                async with asyncio.timeout(_CALL_SECONDS):
                    result = await link.read(lambda client: client.read_resource(tool_protocol.REPORTS_URI))
                text = "".join(getattr(content, "text", "") for content in result.contents)
                return [each for each in _REPORTS.validate_json(text) if engines.intersection(each.engines)]
    return []


def _events(given: Sequence[Any], parse: Callable[[Any], Event]) -> list[Event]:
    """A remote server may be of a later release, with events that this one does not know."""
    events = []
    for each in given:
        with suppress(ValidationError):
            events.append(parse(each))
    return events
