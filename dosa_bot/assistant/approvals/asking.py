"""The writes that one question asks for, by a command or through the model, and those that it offers."""

import asyncio
import json
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from dosa_bot.assistant.approvals.desk import Desk, derived_id
from dosa_bot.assistant.approvals.refusals import AlreadyDecided, TooManyWrites
from dosa_bot.events import Approval, Event, Finding, Offer
from dosa_bot.language import Language, Words
from dosa_bot.questions import Question
from dosa_bot.store.approvals import Origin, RedisAway, Suggestion, WriteRequest

_MOST_REQUESTS = 5
_MOST_OFFERS = 5
_OFFERED_FOR = timedelta(hours=1)
_ENDABLE = ("lock_chain", "ddl_lock_queue", "long_transaction", "runaway_query")
_END = Words(ko="{server} 세션 {id} 종료…", en="End session {id} on {server}…")
_CANCEL = Words(ko="{server} 세션 {id}의 쿼리 취소…", en="Cancel the statement of session {id} on {server}…")


class Writes:
    """Serves one question."""

    def __init__(self, desk: Desk, question: Question, language: Language) -> None:
        self._desk = desk
        self._origin = Origin(
            asker=question.asker, language=language, thread=question.thread, place=question.place
        )
        self._question_id = question.id or secrets.token_hex(16)
        self._is_command = question.is_command
        self._asked: set[str] = set()
        self._offers: dict[str, asyncio.Task[None]] = {}

    @property
    def needs_no_other_approver(self) -> bool:
        """A Slack approver's own `/dosa` needs no card. The terminal always asks."""
        asker = self._origin.asker
        return self._is_command and asker.via == "slack" and self._desk.may_approve_own(asker)

    @property
    def can_be_approved(self) -> bool:
        return self._desk.can_be_approved(self._origin.asker)

    async def ask(self, tool: str, arguments: Mapping[str, Any]) -> Approval:
        request = await self._desk.ask(self._id(tool, arguments), self._origin, tool, arguments)
        return as_event(request)

    async def do_as_typed(self, tool: str, arguments: Mapping[str, Any]) -> WriteRequest:
        """Only for a command whose asker typed the very text that is written. That is their approval."""
        desk = self._desk
        request = await desk.ask(self._id(tool, arguments), self._origin, tool, arguments, needs_card=False)
        with suppress(AlreadyDecided):  # The question was taken over after a crash.
            request = await desk.carry_out(await desk.decide(request.id, self._origin.asker, approves=True))
            with suppress(RedisAway):
                await desk.put_away(request)
        return request

    def offer_for(self, event: Event) -> Offer | None:
        """The button under a finding. It is stored meanwhile, since the finding must not wait for Redis."""
        if not isinstance(event, Finding) or event.kind not in _ENDABLE or not event.culprit.isdecimal():
            return None
        server = self._desk.inventory.servers.get(event.server)
        # By its command, since a prepared transaction may be called 42 as well.
        command = re.search(
            rf"(cancel_backend|query)?[ (]{event.culprit}\)?;$", event.command or "", re.IGNORECASE
        )
        if not (server and server.allow_kill and command and self.can_be_approved):
            return None
        offer_id = derived_id(self._question_id, event.server, event.culprit)
        if offer_id in self._offers or len(self._offers) >= _MOST_OFFERS:
            return None
        only_cancel, language = bool(command[1]), self._origin.language
        arguments = {"server": event.server, "session": int(event.culprit), "only_cancel": only_cancel}
        label = (_CANCEL if only_cancel else _END).say(language, server=event.server, id=event.culprit)
        return self.offer("end_session", arguments, label, _OFFERED_FOR, offer_id)

    def offer(
        self, tool: str, arguments: Mapping[str, Any], label: str, keep_for: timedelta, offer_id: str = ""
    ) -> Offer:
        offer_id, origin = offer_id or derived_id(self._question_id, "offer", tool), self._origin
        suggestion = Suggestion(
            tool=tool, arguments=dict(arguments), language=origin.language, thread=origin.thread
        )
        self._offers[offer_id] = asyncio.create_task(self._keep(offer_id, suggestion, keep_for))
        return Offer(id=offer_id, label=label)

    async def finish(self) -> None:
        await asyncio.gather(*self._offers.values())

    async def _keep(self, offer_id: str, suggestion: Suggestion, keep_for: timedelta) -> None:
        with suppress(RedisAway):  # Whoever presses the button is told.
            await self._desk.store.suggest(offer_id, suggestion, keep_for)

    def _id(self, tool: str, arguments: Mapping[str, Any]) -> str:
        request_id = derived_id(self._question_id, tool, json.dumps(arguments, sort_keys=True))
        if request_id not in self._asked and len(self._asked) >= _MOST_REQUESTS:
            raise TooManyWrites(most=_MOST_REQUESTS)
        self._asked.add(request_id)
        return request_id


def as_event(request: WriteRequest) -> Approval:
    language = request.origin.language
    return Approval(
        id=request.id,
        title=request.plan.title.say(language),
        lines=[line.say(language) for line in request.plan.lines],
        servers=request.plan.servers,
        expires_at=request.expires_at,
    )
