"""One question being answered: what every step needs, and what has been said so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from dosa_bot.assistant.dispatch import Dispatcher, Emit
from dosa_bot.events import Checked, Clarify, Error, Event, Finding, Gap, Progress, Route, Sql, Table, Text
from dosa_bot.inventory import Inventory
from dosa_bot.language import Language, Words
from dosa_bot.questions import Post
from dosa_bot.store.threads import OpenQuestion, Turn

_KEPT_CHARACTERS = 1500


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
    is_fleet: bool = False
    open_question: OpenQuestion | None = None
    said: list[Event] = field(default_factory=list)

    def emit(self, event: Event) -> None:
        self.said.append(event)
        self.send(event)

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
            is_fleet=self.is_fleet,
            touched=sorted(self.tools.touched.union(routed)),
            open_question=self.open_question,
        )


def _digest(event: Event) -> str | None:
    match event:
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
        case Clarify():
            return event.question
        case Error():
            return "Failed with an error."  # Its message may quote a value.
    return None
