"""Findings, gaps and tables as the compact text that a model reads."""

from collections.abc import Callable, Iterable, Sequence

from dosa_bot.events import Checked, Event, Finding, Gap, Table, Text
from dosa_bot.language import Language
from dosa_bot.servers.toolset import Call, Reply

_CELL_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})


def reply_with(call: Call, events_in: Callable[[Language], Sequence[Event]]) -> Reply:
    """One result for both readers: English text for the model, events in the asker's language."""
    english = events_in("en")
    return Reply(brief(english), english if call.language == "en" else events_in(call.language))


def brief(events: Iterable[Event]) -> str:
    """SQL and charts are left out: the model wrote the one, and gets the other summarised."""
    return "\n".join(line for event in events for line in _lines(event) if line is not None)


def tsv_line(cells: Iterable[str | None]) -> str:
    """As COPY writes it, so that NULL, an empty text and the word NULL stay apart."""
    return "\t".join("\\N" if cell is None else cell.translate(_CELL_ESCAPES) for cell in cells)


def _lines(event: Event) -> list[str | None]:
    match event:
        case Finding():
            return [
                f"[{event.severity}] {event.kind} on {event.server}, culprit {event.culprit}: {event.summary}",
                *(f"- {fact}" for fact in event.evidence),
                f"next: {event.next_step}",
                event.command and f"command: {event.command}",
                event.risk and f"risk: {event.risk}",
            ]
        case Gap():
            where = f" on {event.server}" if event.server else ""
            return [
                f"[gap] could not check {event.what}{where}: {event.why}",
                event.fix and f"fix: {event.fix}",
            ]
        case Checked():
            return [f"{event.server}: {event.summary}"]
        case Table():
            return [event.title or None, tsv_line(event.columns), *map(tsv_line, event.rows), event.notice]
        case Text():
            return [event.text]
    return []
