"""Draws one answer as it arrives."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.spinner import Spinner

from dosa_bot.events import Done, Error, Event, Progress, Route, Text
from dosa_bot.language import Language
from dosa_bot.terminal.pictures import line, picture, prose

_C1_CONTROL = re.compile("[\x7f-\x9f]")  # JSON escapes the other control codes.


class _Screen:
    """Finished parts are printed. Prose may yet be taken back, so it stays in the live area until then."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._language: Language = "en"
        self._prose = ""
        self._spinner = Spinner("dots", style="dim")
        self._is_blank = True

    def __rich__(self) -> RenderableType:
        return Group(prose(self._prose), self._spinner) if self._prose else self._spinner

    def take(self, event: Event) -> None:
        if isinstance(event, Route):
            self._language = event.language
        match event:
            case Progress():
                self._spinner.text = line(event.step, "dim")
            case Text():
                self._prose = self._prose[: max(len(self._prose) - event.retract, 0)] + event.text
            case _:
                self.finish_prose()
                if drawn := picture(event, self._language, self._console.width):
                    self._print(drawn, is_apart=not isinstance(event, Done))

    def finish_prose(self) -> None:
        text, self._prose = self._prose, ""
        if text.strip():
            self._print(prose(text), is_apart=True)

    def _print(self, drawn: RenderableType, is_apart: bool) -> None:
        self._console.print(Group("", drawn) if is_apart and not self._is_blank else drawn)
        self._is_blank = False


async def draw_answer(events: AsyncGenerator[Event, None], console: Console | None = None) -> bool:
    """Returns False if the answer was an error."""
    console = console or Console()
    screen = _Screen(console)
    has_failed = False
    live = Live(screen, console=console, transient=True, refresh_per_second=10)
    try:
        if console.is_interactive:
            live.start()
        async with aclosing(events):
            async for event in events:
                has_failed |= isinstance(event, Error)
                screen.take(event)
    finally:
        screen.finish_prose()
        live.stop()
    return not has_failed


async def print_events(events: AsyncGenerator[Event, None]) -> bool:
    """One JSON object a line. Returns False if the answer was an error."""
    has_failed = False
    async with aclosing(events):
        async for event in events:
            has_failed |= isinstance(event, Error)
            print(_C1_CONTROL.sub(lambda code: f"\\u{ord(code[0]):04x}", event.model_dump_json()), flush=True)
    return not has_failed
