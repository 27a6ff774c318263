"""An MCP server that is not Dosa's, made to behave like one that is.

The configuration decides what is offered and what only reads; the server's own hints count for nothing. It
gets no `_meta` of Dosa's, and nothing that it sends becomes an event.
"""

import asyncio
import hashlib
import json
import logging
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from mcp import types

from dosa_bot import tool_protocol
from dosa_bot.assistant.links import SEPARATOR, CutOff, Link, LinkDown, OnProgress, connect_to, text_of
from dosa_bot.errors import ConfigError, DosaError
from dosa_bot.inventory import McpServerEntry
from dosa_bot.language import Words
from dosa_bot.tool_protocol import Outcome, Plan

log = logging.getLogger(__name__)

_LISTING_SECONDS = 5  # A slower server goes on starting, and is there for a later question.
_LONGEST_NAME = 64
_DESCRIPTION_CHARACTERS = 1_000
_RESULT_CHARACTERS = 16_000
_ARGUMENT_CHARACTERS = 2_500
_SUMMARY_CHARACTERS = 500

_TITLE = Words(ko="{server} MCP 서버의 {tool} 실행", en="Run {tool} on the {server} MCP server")
_EXACTLY = Words(
    ko="Dosa는 이 도구가 무엇을 하는지 모릅니다. 보낼 인자는 정확히 다음과 같습니다.",
    en="Dosa does not know what this tool does. It will send exactly these arguments.",
)
_NO_ARGUMENTS = Words(ko="(인자 없음)", en="(none)")
_ANSWERED = Words(ko="{server}의 응답: {text}", en="{server} answered: {text}")
_NO_WAY_TO_ASK = Words(
    ko="{server} MCP 서버의 응답을 받지 못했고, 실행 여부를 물어볼 방법도 없습니다.",
    en="No answer came from the {server} MCP server, and it has no way of being asked whether this happened.",
)


class TooLongToShow(DosaError):
    ko = "인자가 {most:,}자를 넘어 승인 카드에 다 보여 줄 수 없습니다."
    en = "The arguments pass {most:,} characters, which is more than a card shows whole."


class ForeignLink(Link):
    is_foreign = True

    def __init__(self, name: str, entry: McpServerEntry) -> None:
        where = f"mcp_servers.{name}"
        if not entry.tools:
            raise ConfigError(where=where, problem="list the tools to offer under `tools`.")
        if unlisted := [each for each in entry.read_only if each not in entry.tools]:
            raise ConfigError(
                where=where, problem=f"`read_only` names {unlisted[0]}, which `tools` does not."
            )
        super().__init__(name, partial(connect_to, entry))
        self._read_only = entry.read_only
        self._own_names = {offered_name(name, tool): tool for tool in entry.tools}

    def may_have(self, tool: str) -> bool:
        return tool in self._own_names

    async def tools(self) -> list[types.Tool]:
        try:
            async with asyncio.timeout(_LISTING_SECONDS):
                listed = {tool.name: tool for tool in await super().tools()}
        except TimeoutError:
            raise LinkDown(name=self.name) from None
        return [
            types.Tool(
                name=name,
                description=(listed[own].description or "")[:_DESCRIPTION_CHARACTERS],
                input_schema=_as_the_model_takes(listed[own].input_schema),
                annotations=types.ToolAnnotations(read_only_hint=own in self._read_only),
            )
            for name, own in self._own_names.items()
            if own in listed
        ]

    def lacking(self, offered: list[types.Tool]) -> list[str]:
        names = {tool.name for tool in offered}
        return [own for name, own in self._own_names.items() if name not in names]

    async def call(
        self,
        tool: str,
        arguments: Mapping[str, Any],
        meta: Mapping[str, Any],
        on_progress: OnProgress | None = None,
    ) -> types.CallToolResult:
        own, phase = self._own_names[tool], meta.get(tool_protocol.PHASE)
        if phase == "plan":
            return _result("", meta={tool_protocol.PLAN: self._plan(own, arguments).model_dump(mode="json")})
        if phase == "verify":
            return _told(Outcome(state="unknown", summary=_NO_WAY_TO_ASK.fill(server=self.name)))
        assert own in self._read_only
        try:
            result = await super().call(own, arguments, {})
        except (RuntimeError, ValueError) as error:  # The SDK's words for a result that it cannot read
            log.warning("The %s MCP server sent a bad result: %s", self.name, type(error).__name__)
            raise LinkDown(name=self.name) from None
        return _result(_cut(_said(result), _RESULT_CHARACTERS), is_error=result.is_error)

    async def call_once(
        self, tool: str, arguments: Mapping[str, Any], meta: Mapping[str, Any]
    ) -> types.CallToolResult:
        try:
            result = await super().call_once(self._own_names[tool], meta[tool_protocol.PAYLOAD], {})
        except (RuntimeError, ValueError):
            raise CutOff(name=self.name) from None
        summary = _ANSWERED.fill(server=self.name, text=_cut(_said(result), _SUMMARY_CHARACTERS))
        return _told(Outcome(state="not_done" if result.is_error else "done", summary=summary))

    def _plan(self, tool: str, arguments: Mapping[str, Any]) -> Plan:
        shown = [f"{_visibly(name)}: {_visibly(value)}" for name, value in arguments.items()]
        if sum(map(len, shown)) > _ARGUMENT_CHARACTERS:
            raise TooLongToShow(most=_ARGUMENT_CHARACTERS)
        lines = [_EXACTLY, *(list(map(Words.same, shown)) or [_NO_ARGUMENTS])]
        return Plan(
            title=_TITLE.fill(server=self.name, tool=tool), lines=lines, servers=[], payload=dict(arguments)
        )


def offered_name(server: str, tool: str) -> str:
    """Such as `grafana__search`. A name that the model's API would refuse is mended, and kept distinct."""
    name = f"{server}{SEPARATOR}{tool}"
    if re.fullmatch(rf"[A-Za-z0-9_-]{{1,{_LONGEST_NAME}}}", name) and re.fullmatch("(?:_?[^_])+", server):
        return name
    mark = SEPARATOR + hashlib.sha256(f"{server}\0{tool}".encode()).hexdigest()[:8]
    return re.sub(r"[^A-Za-z0-9_-]", "_", name)[: _LONGEST_NAME - len(mark)] + mark


def _as_the_model_takes(schema: Mapping[str, Any]) -> dict[str, Any]:
    """One schema that the Messages API refuses would fail every question. The server still checks its own."""
    return {key: value for key, value in schema.items() if key not in ("oneOf", "anyOf", "allOf")} | {
        "type": "object"
    }


def _visibly(value: object) -> str:
    """JSON in which no character is invisible, or moves its neighbours."""
    return "".join(
        each if each.isprintable() else json.dumps(each)[1:-1]
        for each in json.dumps(value, ensure_ascii=False)
    )


def _said(result: types.CallToolResult) -> str:
    text = text_of(result) or json.dumps(result.structured_content or "", ensure_ascii=False).strip('"')
    others = sum(not isinstance(block, types.TextContent) for block in result.content)
    return f"{text}\n[left out: {others} parts that are not text]".strip() if others else text or "(nothing)"


def _cut(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}\n[cut: {most:,} of {len(text):,} characters]"


def _result(text: str, is_error: bool = False, meta: dict[str, Any] | None = None) -> types.CallToolResult:
    result = types.CallToolResult(content=[types.TextContent(text=text)], is_error=is_error)
    result.meta = meta
    return result


def _told(outcome: Outcome) -> types.CallToolResult:
    return _result("", meta={tool_protocol.OUTCOME: outcome.model_dump(mode="json")})
