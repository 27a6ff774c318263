"""Moves a request from one state to the next, and tells the audit log and the thread."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from dosa_bot.inventory import Inventory
from dosa_bot.language import Words
from dosa_bot.questions import Asker
from dosa_bot.store.approvals import Approvals, State, WriteRequest
from dosa_bot.store.audit import AuditEntry, Step
from dosa_bot.store.threads import Threads, Turn

# Whoever changes a request shows its card. If they die first, another replica does so this much later.
GRACE = timedelta(seconds=60)

_STEPS: dict[State, Step] = {
    "pending": "requested",
    "running": "approved",
    "done": "done",
    "failed": "failed",
    "unknown": "unknown",
    "rejected": "rejected",
    "expired": "expired",
}


@dataclass(frozen=True, slots=True)
class Ledger:
    store: Approvals
    threads: Threads
    inventory: Inventory
    clock: Callable[[], datetime]

    async def move(self, request: WriteRequest, state: State, **fields: Any) -> WriteRequest | None:
        """None if someone else moved it first."""
        moved = request.model_copy(update={"state": state, **fields})
        people = {"pending": moved.origin.asker, "running": moved.decider, "rejected": moved.decider}
        entry = self._entry(moved, _STEPS[state], people.get(state))
        if state == "pending":
            entry = entry.model_copy(update={"details": moved.plan.lines, "payload": moved.plan.payload})
        elif moved.outcome:
            entry = entry.model_copy(update={"details": [moved.outcome.summary], "link": moved.outcome.link})
        saved = await self.store.save(moved, entry, self.clock() + GRACE)
        if saved and not saved.is_open and saved.origin.thread:
            await self.threads.remember(saved.origin.thread, self._turn(saved))
        return saved

    async def log_refusal(self, request: WriteRequest, person: Asker, why: Words) -> None:
        await self.store.log(self._entry(request, "refused", person).model_copy(update={"details": [why]}))

    def _entry(self, request: WriteRequest, step: Step, person: Asker | None) -> AuditEntry:
        return AuditEntry(
            at=self.clock(),
            approval=request.id,
            step=step,
            user=person.user if person else None,
            user_name=person.name if person else None,
            channel=(person or request.origin.asker).channel,
            tool=request.tool,
            servers=request.plan.servers,
            title=request.plan.title,
        )

    def _turn(self, request: WriteRequest) -> Turn:
        outcome, touched = request.outcome, request.plan.servers
        undo = outcome.undo if outcome else None
        downtime_id = str(undo.arguments["downtime_id"]) if undo and "downtime_id" in undo.arguments else None
        told = [
            f"The write ended as: {request.state}.",
            outcome.summary.en if outcome else "Nothing was written.",
            f"downtime_id: {downtime_id}" if downtime_id else "",
        ]
        known = [self.inventory.servers[name] for name in touched if name in self.inventory.servers]
        return Turn(
            at=self.clock(),
            language=request.origin.language,
            question=f"(approval card) {request.plan.title.en}",
            answer=" ".join(filter(None, told)),
            servers=[server.name for server in known if server.writer not in touched],
            touched=touched,
            is_unasked=True,
            downtime_id=downtime_id,
        )
