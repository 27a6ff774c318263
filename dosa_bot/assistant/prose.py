"""The model's prose on its way to the asker: markers become tables and charts, and its claims are checked."""

import asyncio
from collections.abc import Iterable
from dataclasses import dataclass

from dosa_bot.assistant.exhibits import Exhibits
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.model import Spending
from dosa_bot.assistant.sessions import sessions_in
from dosa_bot.events import Event, Text
from dosa_bot.figures import Marker, Splitter, unsupported_figures


@dataclass(slots=True)
class Tally(Spending):
    unsupported_figures: int = 0


class Prose:
    def __init__(self, inquiry: Inquiry, exhibits: Exhibits) -> None:
        self._inquiry = inquiry
        self._exhibits = exhibits
        self._sessions: set[str] = set()
        self._splitter = Splitter(self._sessions, inquiry.language)
        self._evidence: list[str] = []
        self._earlier = ""  # What the model wrote in its earlier turns
        self._turn = ""
        self._is_new_paragraph = True
        self._has_placed = False

    @property
    def has_begun(self) -> bool:
        """Whether the model's current turn has shown anything."""
        return bool(self._turn) or self._has_placed

    @property
    def has_words(self) -> bool:
        return bool(self._turn.strip())

    def rests_on(self, text: str, live: Iterable[Event] = ()) -> None:
        """`text` is what the model was given to read, and `live` what it says of the present."""
        self._evidence.append(text)
        self._sessions.update(sessions_in(live))

    def write(self, chunk: str) -> None:
        self._show(self._splitter.feed(chunk))

    def flush(self) -> None:
        """Once a stream has ended."""
        self._show(self._splitter.finish())

    def next_turn(self) -> None:
        self._earlier += f"{self._turn}\n"
        self._begin()

    def unwrite(self) -> None:
        """A table or chart that the turn placed stays: it is true, whatever was said of it."""
        self._splitter.reset()
        if self._turn:
            self._inquiry.emit(Text(text="", retract=len(self._turn)))
        self._begin()

    async def count_unsupported(self) -> int:
        prose = (self._earlier + self._turn).strip()
        return len(await asyncio.to_thread(unsupported_figures, prose, self._evidence)) if prose else 0

    def _begin(self) -> None:
        self._turn, self._is_new_paragraph, self._has_placed = "", True, False

    def _show(self, pieces: Iterable[str | Marker]) -> None:
        for piece in pieces:
            if isinstance(piece, str):
                self._say(piece)
            elif event := self._exhibits.place(piece):
                self._inquiry.emit(event)
                self._is_new_paragraph = self._has_placed = True
            else:
                self._say("\n")  # With nothing between them, its neighbours could join into a command.

    def _say(self, text: str) -> None:
        if self._is_new_paragraph:
            if not (text := text.lstrip()):
                return
            text = self._inquiry.paragraph(text).text
        self._is_new_paragraph = False
        self._turn += text
        self._inquiry.emit(Text(text=text))
