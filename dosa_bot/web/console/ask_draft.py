"""An answer so far: its parts in reading order, and what their templates need."""

import base64
import re
from dataclasses import dataclass, field

from dosa_bot.events import Done, Error, Event, Progress, Route, Table, Text
from dosa_bot.figures import to_csv
from dosa_bot.language import Language
from dosa_bot.web.console.ask_prose import prose_html
from dosa_bot.web.console.ask_transcripts import ANSWER_SECONDS, Ending, Excerpt
from dosa_bot.when import say_window

_NUMBER = re.compile(r"-?[\d,.]+%?")
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")


@dataclass
class Draft:
    language: Language
    parts: list[tuple[str, Event]] = field(default_factory=list)  # Each with its place in the transcript
    steps: list[str] = field(default_factory=list)
    done: Done | None = None
    ending: Ending | None = None

    @property
    def wants_a_change(self) -> bool:
        """And has not been refused one."""
        events = [event for _, event in self.parts]
        is_refused = any(isinstance(event, Error) for event in events)
        return not is_refused and any(isinstance(event, Route) and event.intent == "act" for event in events)

    def take(self, excerpt: Excerpt) -> int:
        """Returns how many of the parts are as they were."""
        unchanged = len(self.parts)
        for place, event in excerpt.events:
            match event:
                case Progress():
                    self.steps.append(event.step)
                case Done():
                    self.done = event
                case Text():
                    unchanged = min(unchanged, self._retract(event.retract), self._write(place, event.text))
                case _:
                    self.language = event.language if isinstance(event, Route) else self.language
                    self.parts.append((place, event))
        self.ending = excerpt.ending
        return unchanged

    def _retract(self, count: int) -> int:
        """It reaches back past tables and charts, which stay."""
        at = len(self.parts)
        while count > 0 and at:
            at -= 1
            place, part = self.parts[at]
            if isinstance(part, Text):
                self.parts[at] = (place, Text(text=part.text[:-count]))
                count -= len(part.text)
        return at

    def _write(self, place: str, text: str) -> int:
        if self.parts and isinstance(last := self.parts[-1][1], Text):
            place, text = self.parts.pop()[0], last.text + text
        self.parts.append((place, Text(text=text)))
        return len(self.parts) - 1


def in_true_order(html: str) -> str:
    """Direction marks would show a command otherwise than it is copied."""
    return _DIRECTION_MARKS.sub(lambda mark: ascii(mark[0])[1:-1], html)


def _numeric_columns(table: Table) -> set[int]:
    columns = enumerate(zip(*table.rows, strict=False))
    return {at for at, cells in columns if all(cell is None or _NUMBER.fullmatch(cell) for cell in cells)}


def _csv_address(table: Table) -> str:
    """The file is in the page, so it can be saved after the answer has left Redis."""
    return f"data:text/csv;base64,{base64.b64encode(to_csv(table)).decode()}"


FOR_TEMPLATES = {
    "prose_html": prose_html,
    "numeric_columns": _numeric_columns,
    "csv_address": _csv_address,
    "say_window": say_window,
    "kept_minutes": ANSWER_SECONDS // 60,
}
