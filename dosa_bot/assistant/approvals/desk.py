"""The life of a write: asked for, decided, sent once, and looked after until its card is final.

    pending ─ approved → running → done, failed or unknown
            ├ rejected
            └ expired

Only `Desk.decide` leaves `pending` for `running`, and only its caller may then `carry_out`. Whoever finds a
request that has been running for too long looks for its trace, and never sends it.
"""

import asyncio
import hashlib
import itertools
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol

from dosa_bot.assistant.access import Gate
from dosa_bot.assistant.approvals import refusals
from dosa_bot.assistant.approvals.history import add_to_history
from dosa_bot.assistant.approvals.ledger import GRACE, Ledger
from dosa_bot.assistant.approvals.phases import Phases, Planned, check_reach
from dosa_bot.assistant.links import Link
from dosa_bot.errors import DosaError
from dosa_bot.inventory import Inventory
from dosa_bot.language import Words
from dosa_bot.questions import Answerer, Asker
from dosa_bot.store.approvals import KEPT_FOR, Approvals, Origin, RedisAway, State, Suggestion, WriteRequest
from dosa_bot.store.threads import Threads
from dosa_bot.tool_protocol import Outcome

log = logging.getLogger(__name__)

_ENDINGS: dict[str, State] = {"done": "done", "not_done": "failed", "unknown": "unknown"}
_LOOKS = 3
_HISTORY_TRIED_FOR = timedelta(hours=1)
_NO_TRACE = Words(
    ko="실행 도중 응답이 끊겨 확인해 보니 실행되지 않았습니다. 다시 보내지 않았으니 필요하면 새로 요청해 주세요.",
    en="Dosa was cut off in mid-write, checked, and found that it did not happen. It was not sent again: ask anew.",
)


@dataclass(frozen=True, slots=True)
class Timing:
    open_for: timedelta = timedelta(minutes=15)
    call_seconds: float = 30
    settle_seconds: float = 10  # For a request that may still be on its way, before its trace is looked for
    clock: Callable[[], datetime] = lambda: datetime.now(UTC)


class AnswererWithDesk(Answerer, Protocol):
    @property
    def desk(self) -> "Desk | None":
        """None where nothing can be written."""


def derived_id(*parts: str) -> str:
    """Whatever repeats a request, such as a question taken over after a crash, comes to the same id."""
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]


def undo_id(request: WriteRequest) -> str:
    return derived_id(request.id, "undo")


class Desk:
    def __init__(
        self, inventory: Inventory, links: Sequence[Link], store: Approvals, threads: Threads, timing: Timing
    ) -> None:
        self.inventory = inventory
        self.store = store
        self._timing = timing
        self._now = timing.clock
        self._gate = Gate(inventory)
        self._phases = Phases(links, timing.call_seconds)
        self._ledger = Ledger(store, threads, inventory, timing.clock)

    def may_approve_own(self, asker: Asker) -> bool:
        return asker.is_approver and (asker.via == "terminal" or not self.inventory.slack.second_person)

    def can_be_approved(self, asker: Asker) -> bool:
        return asker.has_approver_near and (asker.via == "terminal" or bool(self.inventory.slack.approvers))

    async def ask(
        self,
        request_id: str,
        origin: Origin,
        tool: str,
        arguments: Mapping[str, Any],
        needs_card: bool = True,
    ) -> WriteRequest:
        """Plan a write and keep it for a decision. This changes nothing outside Redis."""
        asker = origin.asker
        access = self._gate.admit(asker)
        if asker.via == "slack" and not self.inventory.slack.approvers:
            raise refusals.NoApprovers
        if earlier := await self.store.get(request_id):
            return earlier
        planned = await self._phases.plan(tool, arguments, access, origin.language, asker.signature)
        if needs_card and not asker.has_approver_near:
            unseen = refusals.NoKeyboard if asker.via == "terminal" else refusals.CardUnseen
            raise unseen(title=planned.plan.title)
        request = WriteRequest(
            id=request_id,
            origin=origin,
            mcp_server=planned.mcp_server,
            tool=tool,
            plan=planned.plan,
            asked_at=self._now(),
            expires_at=self._now() + self._timing.open_for,
        )
        return await self._ledger.move(request, "pending") or await self._known(request_id)

    async def take_up(self, offer_id: str, asker: Asker, place: str | None) -> WriteRequest:
        """Ask for what a button offers, in the name of whoever pressed it."""
        offered = await self.store.suggestion(offer_id)
        if offered is None:
            raise refusals.Forgotten
        for turn in itertools.count():
            request_id = derived_id(offer_id, str(turn))
            if (earlier := await self.store.get(request_id)) is None:
                break
            if (await self._expired_if_late(earlier)).is_open:
                raise refusals.AlreadyAsked
        origin = Origin(asker=asker, language=offered.language, thread=offered.thread, place=place)
        return await self.ask(request_id, origin, offered.tool, offered.arguments)

    async def decide(self, request_id: str, decider: Asker, approves: bool) -> WriteRequest:
        """Returns to exactly one caller, who then carries out what they approved. Any other gets the reason."""
        request = await self._known(request_id)
        try:
            self._check_decider(request, decider, approves)
        except DosaError as refusal:
            await self._ledger.log_refusal(request, decider, refusal.words)
            raise
        request = await self._expired_if_late(request)
        if request.state == "pending":
            state: State = "running" if approves else "rejected"
            if decided := await self._ledger.move(request, state, decider=decider, decided_at=self._now()):
                return decided
            request = await self._known(request_id)
        if request.decider is None:
            raise refusals.TooLate
        raise refusals.AlreadyDecided(name=request.decider.signature, user=request.decider.user)

    async def carry_out(self, approved: WriteRequest) -> WriteRequest:
        assert approved.state == "running" and approved.decider is not None
        access = self._gate.admit(approved.decider)
        outcome = await self._phases.apply(_planned(approved), approved.id, access, approved.origin.language)
        if outcome.state == "unknown":
            await asyncio.sleep(self._timing.settle_seconds)
            outcome = await self._find_out(approved)
        try:
            return await self._finish(approved, outcome)
        except RedisAway:
            # It stays `running` there, and is verified once Redis is back.
            log.warning("Write %s ended as %s, which Redis could not be told.", approved.id, outcome.state)
            return approved.model_copy(update={"state": _ENDINGS[outcome.state], "outcome": outcome})

    async def take_due(self) -> list[str]:
        """The requests to `catch_up`, show and `put_away`."""
        return await self.store.take_due(self._now(), self._now() + GRACE)

    async def catch_up(self, request_id: str) -> WriteRequest | None:
        """The request as it should stand by now: expired, or settled if whoever sent it has died."""
        request = await self.store.get(request_id)
        if request is None:
            await self.store.forget(request_id)
            return None
        if request.state == "running" and self._now() >= self._abandoned_at(request):
            return await self._finish(request, await self._find_out(request))
        return await self._expired_if_late(request)

    async def put_away(self, shown: WriteRequest) -> None:
        """Call this once its card shows this state."""
        due: datetime | None = None
        if shown.is_open:
            due = shown.expires_at if shown.state == "pending" else self._abandoned_at(shown)
        elif shown.decider and await self.store.is_due_again(shown.id):
            with suppress(DosaError):
                is_added = await add_to_history(self._phases, shown, self._gate.admit(shown.decider))
                if not is_added and self._now() < shown.expires_at + _HISTORY_TRIED_FOR:
                    due = self._now() + GRACE
        await self.store.look_again(shown, due)

    def _check_decider(self, request: WriteRequest, decider: Asker, approves: bool) -> None:
        asker = request.origin.asker
        if not decider.is_approver or decider.via != asker.via:
            raise refusals.NotAnApprover
        check_reach(request.plan, self._gate.admit(decider))
        if approves and decider.user == asker.user and not self.may_approve_own(decider):
            raise refusals.NeedsSecondPerson

    async def _known(self, request_id: str) -> WriteRequest:
        if (request := await self.store.get(request_id)) is None:
            raise refusals.Forgotten
        return request

    async def _expired_if_late(self, request: WriteRequest) -> WriteRequest:
        if request.state != "pending" or self._now() < request.expires_at:
            return request
        return await self._ledger.move(request, "expired") or await self._known(request.id)

    def _abandoned_at(self, running: WriteRequest) -> datetime:
        assert running.decided_at is not None
        return running.decided_at + timedelta(seconds=self._timing.call_seconds + self._timing.settle_seconds)

    async def _find_out(self, request: WriteRequest) -> Outcome:
        try:
            access = self._gate.admit(request.decider or request.origin.asker)
        except DosaError as error:  # The configuration has changed since.
            return Outcome(state="unknown", summary=error.words)
        for look in range(_LOOKS):
            await asyncio.sleep(self._timing.settle_seconds if look else 0)
            outcome = await self._phases.verify(
                _planned(request), request.id, access, request.origin.language
            )
            if outcome.state != "unknown":
                break
        return Outcome(state="not_done", summary=_NO_TRACE) if outcome.state == "not_done" else outcome

    async def _finish(self, request: WriteRequest, outcome: Outcome) -> WriteRequest:
        if undo := outcome.undo:
            origin = request.origin
            way_back = Suggestion(
                tool=undo.tool, arguments=undo.arguments, language=origin.language, thread=origin.thread
            )
            await self.store.suggest(undo_id(request), way_back, KEPT_FOR)
        # Two may settle one request, if its sender was only slow. The one who saw it done is right.
        while request.state == "running" or (outcome.state == "done" and request.state != "done"):
            moved = await self._ledger.move(request, _ENDINGS[outcome.state], outcome=outcome)
            # Redis may have restarted empty meanwhile.
            request = moved or await self.store.get(request.id) or request.model_copy(update={"revision": 0})
        return request


def _planned(request: WriteRequest) -> Planned:
    return Planned(request.mcp_server, request.tool, request.plan)
