"""One question being answered: what every step needs, and what has been said so far."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dosa_bot.assistant import reading, timing
from dosa_bot.assistant.approvals.asking import Writes
from dosa_bot.assistant.approvals.refusals import NotFromHere
from dosa_bot.assistant.dispatch import Dispatcher, Emit
from dosa_bot.events import (
    Approval,
    Chart,
    Checked,
    Clarify,
    Error,
    Event,
    Finding,
    Gap,
    Note,
    Progress,
    Route,
    Sql,
    Table,
    Text,
    Window,
)
from dosa_bot.inventory import Inventory, Server
from dosa_bot.language import Language, Words
from dosa_bot.questions import Post
from dosa_bot.store.episodes import Logbook
from dosa_bot.store.threads import OpenQuestion, Turn

_KEPT_CHARACTERS = 1500
_KEPT_SQL = 6000


@dataclass
class Inquiry:
    text: str
    language: Language
    asked_at: datetime
    inventory: Inventory  # Only what the asker may see
    turns: Sequence[Turn]
    above: Sequence[Post]
    tools: Dispatcher
    send: Emit
    writes: Writes | None = None
    logbook: Logbook | None = None
    window: Window | None = None  # None means now
    alert_at: datetime | None = None  # When the alert above this thread fired
    is_fleet: bool = False
    open_question: OpenQuestion | None = None
    last_sql: str | None = None  # Of application data
    wants_chart: bool = False
    holds_charts: bool = False  # Those of the evidence wait for the model to place them.
    said: list[Event] = field(default_factory=list)

    @property
    def is_live(self) -> bool:
        return timing.reaches(self.window, self.asked_at)

    @property
    def topic(self) -> str:
        """The question, with the earlier one or the alert that words such as "이거 무시해도됨?" lean on."""
        if reading.subjects_of(self.text):
            return self.text
        earlier = [turn.question for turn in self.turns[-1:] if reading.is_short(self.text)]
        before = earlier or [post.text for post in self.above[:1]]
        return "\n".join([self.text, *(text[:_KEPT_CHARACTERS] for text in before)])

    def writer(self, name: str) -> Server:
        servers = self.inventory.servers
        return servers[servers[name].writer or name]

    def emit(self, event: Event) -> None:
        self.said.append(event)
        self.send(event.model_copy(update={"mark": self.alert_at}) if isinstance(event, Chart) else event)
        if self.writes and (offer := self.writes.offer_for(event)):
            self.send(offer)

    async def ask_to_write(self, tool: str, arguments: Mapping[str, Any]) -> Approval:
        """Puts a card before an approver, and writes nothing."""
        if self.writes is None:
            raise NotFromHere
        approval = await self.writes.ask(tool, arguments)
        self.tools.touched.update(approval.servers)
        if approval not in self.said:
            self.emit(approval)
        return approval

    def say(self, words: Words, /, **values: object) -> str:
        return words.say(self.language, **values)

    def progress(self, words: Words, /, **values: object) -> None:
        self.emit(Progress(step=self.say(words, **values)))

    def prose(self) -> str:
        prose = ""
        for event in self.said:
            if isinstance(event, Text):
                prose = prose[: len(prose) - event.retract] + event.text
        return prose

    def paragraph(self, markdown: str) -> Text:
        return Text(text=f"\n\n{markdown}" if self.prose() else markdown)

    def as_turn(self) -> Turn:
        """What a follow-up needs. It measures again, so a table leaves only its title and SQL behind."""
        facts = "\n".join(filter(None, map(_digest, self.said)))
        # Prose about an application's rows repeats them.
        may_hold_rows = any(
            self.tools.may_read_rows(self.inventory.servers[name]) for name in self.tools.touched
        ) and any(isinstance(event, Sql) for event in self.said)
        prose = "" if may_hold_rows else self.prose()
        routed = [name for event in self.said if isinstance(event, Route) for name in event.servers]
        blamed = list(dict.fromkeys(event.server for event in self.said if isinstance(event, Finding)))
        return Turn(
            at=self.asked_at,
            language=self.language,
            question=self.text[:_KEPT_CHARACTERS],
            answer=f"{facts[:_KEPT_CHARACTERS]}\n{prose[:_KEPT_CHARACTERS]}".strip(),
            # After a sweep, "who is that client?" is about the one server that had a finding.
            servers=(blamed if len(blamed) == 1 else []) if self.is_fleet else routed,
            sql=self.last_sql and self.last_sql[:_KEPT_SQL],
            has_chart=bool(self.last_sql) and any(isinstance(event, Chart) for event in self.said),
            window=self.window,
            is_fleet=self.is_fleet,
            touched=sorted(self.tools.touched.union(routed)),
            open_question=self.open_question,
        )


def _digest(event: Event) -> str | None:
    match event:
        case Note():
            return f"Cited the note {event.document}: {event.section}"
        case Finding():
            facts = "; ".join(event.evidence[:3])
            return f"{event.kind} on {event.server}, culprit {event.culprit}: {event.summary} ({facts})"
        case Checked():
            return f"{event.server}: {event.summary}"
        case Gap(server=str()):
            return f"Not checked on {event.server}: {event.what}"
        case Sql():
            return f"Ran on {event.server}: {event.sql}"
        case Table():
            return f"Showed a table of {len(event.rows)} rows: {event.title}"
        case Approval():
            return f"Asked for approval, and did not do: {event.title}"
        case Clarify():
            return event.question
        case Error():
            return "Failed with an error."  # Its message may quote a value.
    return None
