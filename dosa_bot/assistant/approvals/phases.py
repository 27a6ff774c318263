"""Calls a write tool in its three phases. See `tool_protocol`."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mcp import types

from dosa_bot import tool_protocol
from dosa_bot.assistant.access import Access
from dosa_bot.assistant.approvals.refusals import NotPlanned, OutOfReach
from dosa_bot.assistant.links import CutOff, Link, ToolTimedOut, is_write, link_with, text_of
from dosa_bot.errors import DosaError
from dosa_bot.language import Language, Words
from dosa_bot.tool_protocol import Outcome, Plan

_UNANSWERED = Words(
    ko="실행되었는지 확인하지 못했습니다. {why}", en="It is not known whether this happened. {why}"
)


@dataclass(frozen=True, slots=True)
class Planned:
    """All that applying or verifying a write takes."""

    mcp_server: str
    tool: str
    plan: Plan


@dataclass(frozen=True, slots=True)
class Phases:
    links: Sequence[Link]
    seconds: float  # For each call

    async def plan(
        self, tool: str, arguments: Mapping[str, Any], access: Access, language: Language, author: str
    ) -> Planned:
        meta = _meta("plan", access, language) | {tool_protocol.AUTHOR: author}
        try:
            async with asyncio.timeout(self.seconds):
                link = await link_with(self.links, tool, is_write)
                checked = arguments if link.is_foreign else access.resolve(arguments)[0]
                result = await link.call(tool, checked, meta)
        except TimeoutError:
            raise ToolTimedOut(tool=tool, seconds=self.seconds) from None
        if result.is_error or tool_protocol.PLAN not in (result.meta or {}):
            raise NotPlanned(why=_reason(result))
        plan = Plan.model_validate((result.meta or {})[tool_protocol.PLAN])
        check_reach(plan, access)
        return Planned(link.name, tool, plan)

    async def apply(self, planned: Planned, write_id: str, access: Access, language: Language) -> Outcome:
        """Sent once, whatever happens."""
        is_sent = False
        try:
            async with asyncio.timeout(self.seconds):
                link = await self._link(planned)
                await link.revive()
                is_sent = True
                result = await link.call_once(
                    planned.tool, {}, _stored("apply", planned, write_id, access, language)
                )
        except TimeoutError:
            why = ToolTimedOut(tool=planned.tool, seconds=self.seconds).words
            return _unknown(why) if is_sent else Outcome(state="not_done", summary=why)
        except CutOff as error:
            return _unknown(error.words)
        except DosaError as error:
            return Outcome(state="not_done", summary=error.words)
        return _outcome(result) or Outcome(state="not_done", summary=_reason(result))

    async def verify(self, planned: Planned, write_id: str, access: Access, language: Language) -> Outcome:
        try:
            async with asyncio.timeout(self.seconds):
                link = await self._link(planned)
                result = await link.call(
                    planned.tool, {}, _stored("verify", planned, write_id, access, language)
                )
        except TimeoutError:
            return _unknown(ToolTimedOut(tool=planned.tool, seconds=self.seconds).words)
        except DosaError as error:
            return _unknown(error.words)
        return _outcome(result) or _unknown(_reason(result))

    async def _link(self, planned: Planned) -> Link:
        return await link_with(
            [each for each in self.links if each.name == planned.mcp_server], planned.tool, is_write
        )


def check_reach(plan: Plan, access: Access) -> None:
    if not all(name in access.visible.servers for name in plan.servers):
        raise OutOfReach


def _meta(phase: str, access: Access, language: Language) -> dict[str, Any]:
    return {
        tool_protocol.PHASE: phase,
        tool_protocol.LANGUAGE: language,
        tool_protocol.WANT_EVENTS: True,
        tool_protocol.WITHHOLD_ROWS: True,  # A card is kept in Redis and in the audit log.
        tool_protocol.HIDDEN_SERVERS: sorted(access.hidden),
    }


def _stored(
    phase: str, planned: Planned, write_id: str, access: Access, language: Language
) -> dict[str, Any]:
    stored = {tool_protocol.PAYLOAD: planned.plan.payload, tool_protocol.WRITE_ID: write_id}
    return _meta(phase, access, language) | stored


def _outcome(result: types.CallToolResult) -> Outcome | None:
    given = (result.meta or {}).get(tool_protocol.OUTCOME)
    return Outcome.model_validate(given) if given else None


def _reason(result: types.CallToolResult) -> Words:
    """The text is English, and the error event is in the asker's language."""
    events = (result.meta or {}).get(tool_protocol.EVENTS, ())
    said = next((each["message"] for each in events if each.get("type") == "error"), None)
    return Words(ko=said or text_of(result), en=text_of(result))


def _unknown(why: Words) -> Outcome:
    return Outcome(state="unknown", summary=_UNANSWERED.fill(why=why))
