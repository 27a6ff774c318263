"""The server's side of a write: plan it, apply it once, and find out afterwards whether it happened."""

import logging
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Concatenate, Generic, TypeVar
from uuid import uuid4

from pydantic import BaseModel, ValidationError

from dosa_bot import tool_protocol
from dosa_bot.errors import DosaError, Unexpected
from dosa_bot.language import Words
from dosa_bot.servers.toolset import BadCall, Call, Reply
from dosa_bot.tool_protocol import Outcome, Plan

log = logging.getLogger(__name__)

Payload = TypeVar("Payload", bound=BaseModel)

_NOT_FOUND = Words(ko="실행된 흔적이 없습니다.", en="There is no trace of it.")


class Unconfirmed(DosaError):
    """The write may have arrived. Any other `DosaError` from `apply` says that it surely did not happen."""

    ko = "실행되었는지 확인하지 못했습니다. {why}"
    en = "It is not known whether this happened. {why}"


@dataclass(frozen=True, slots=True)
class Proposal(Generic[Payload]):
    title: Words
    lines: Sequence[Words]
    servers: Sequence[str]
    payload: Payload


@dataclass(frozen=True, slots=True)
class Write(Generic[Payload]):
    """A write tool, for `Toolset.add_write`. `plan` gives it its name, description and arguments.

    `apply` and `verify` get the payload and the write's id. The payload has been outside this process, and
    time has passed, so `apply` checks its safety rules again. It marks what it creates with the id, by
    which `verify` finds it; `verify` changes nothing, and returns None where the write has left no trace.
    """

    payload: type[Payload]
    plan: Callable[Concatenate[Call, ...], Awaitable[Proposal[Payload]]]
    apply: Callable[[Call, Payload, str], Awaitable[Outcome]]
    verify: Callable[[Call, Payload, str], Awaitable[Outcome | None]]

    async def run(
        self, call: Call, meta: Mapping[str, Any], arguments: Callable[[], dict[str, Any]]
    ) -> Reply:
        phase = meta.get(tool_protocol.PHASE)
        if phase in ("apply", "verify"):
            step = self._apply if phase == "apply" else self._verify
            return _told(await step(call, *self._stored(meta)))
        if phase not in ("plan", None):
            raise BadCall(tool=self.plan.__name__, problem="the phase is plan, apply or verify.")
        proposal = await self.plan(call, **arguments())
        plan = Plan(
            title=proposal.title,
            lines=list(proposal.lines),
            servers=list(proposal.servers),
            payload=proposal.payload.model_dump(mode="json"),
        )
        preview = "\n".join(words.en for words in (plan.title, *plan.lines))
        if phase == "plan":
            return Reply(f"Not done yet:\n{preview}", meta={tool_protocol.PLAN: plan.model_dump(mode="json")})
        # A plain client asks its own user before it calls a tool that is not read only.
        return _told(await self._apply(call, proposal.payload, uuid4().hex), f"{preview}\n")

    def _stored(self, meta: Mapping[str, Any]) -> tuple[Payload, str]:
        write_id = meta.get(tool_protocol.WRITE_ID)
        if not isinstance(write_id, str) or not re.fullmatch(tool_protocol.WRITE_ID_PATTERN, write_id):
            raise BadCall(tool=self.plan.__name__, problem="a write id is 8 to 64 letters, digits, - or _.")
        try:
            return self.payload.model_validate(meta.get(tool_protocol.PAYLOAD)), write_id
        except ValidationError:
            raise BadCall(
                tool=self.plan.__name__, problem="the payload is not one that it planned."
            ) from None

    async def _apply(self, call: Call, payload: Payload, write_id: str) -> Outcome:
        try:
            return await self.apply(call, payload, write_id)
        except Unconfirmed as error:
            doubt = error
        except DosaError as error:
            return Outcome(state="not_done", summary=error.words)
        except Exception:
            log.exception("Write %s failed", self.plan.__name__)
            doubt = Unconfirmed(why=Unexpected().words)
        # Finding nothing this soon proves nothing: the request may still be on its way.
        found = await self._verify(call, payload, write_id)
        return found if found.state == "done" else Outcome(state="unknown", summary=doubt.words)

    async def _verify(self, call: Call, payload: Payload, write_id: str) -> Outcome:
        try:
            return await self.verify(call, payload, write_id) or Outcome(state="not_done", summary=_NOT_FOUND)
        except DosaError as error:
            why = error.words
        except Exception:
            log.exception("Verifying %s failed", self.plan.__name__)
            why = Unexpected().words
        return Outcome(state="unknown", summary=Unconfirmed(why=why).words)


def _told(outcome: Outcome, preview: str = "") -> Reply:
    text = f"{preview}[{outcome.state}] {outcome.summary.en} {outcome.link or ''}".rstrip()
    meta = {tool_protocol.OUTCOME: outcome.model_dump(mode="json")}
    return Reply(text, is_error=outcome.state != "done", meta=meta)
