"""An answer as far as it has come, laid out as pages that each fit in one message."""

from collections.abc import Mapping
from datetime import datetime, tzinfo
from itertools import groupby

from dosa_bot.events import Clarify, Done, Event, Finding, Offer, Progress, Route, Text, Verdict
from dosa_bot.language import Language, Words
from dosa_bot.slack.cards import Card, draw_card, draw_choices, draw_offers
from dosa_bot.slack.prose import draw_prose
from dosa_bot.slack.rich_text import MESSAGE_BYTES, Node, clip, small_print, text_of, weight
from dosa_bot.units import duration

Page = list[Node]

_MAX_BLOCKS = 48  # Of Slack's 50; the last page also has the status line
_NAMED_SERVERS = 5
_WORKING = Words(ko="확인하는 중…", en="Looking…")
_AS_OF = Words(ko="{time} 기준", en="as of {time}")
_MORE_SERVERS = Words(ko=" 외 {count}대", en=" and {count} more")


class Draft:
    def __init__(self, timezone: tzinfo, language: Language) -> None:
        self.language = language
        self.parts: list[Card | str] = []  # A string is a stretch of prose
        self.finding_count = 0
        self.done: Done | None = None
        self.timezone = timezone
        self._started = datetime.now(timezone)
        self._route: Route | None = None
        self._step: str | None = None

    def add(self, event: Event) -> None:
        self._step = None
        match event:
            case Route():
                self._route, self.language = event, event.language
            case Progress():
                self._step = event.step
            case Done():
                self.done = event
            case Text():
                self._retract(event.retract)
                if self.parts and isinstance(self.parts[-1], str):
                    self.parts[-1] += event.text
                elif event.text:
                    self.parts.append(event.text)
            case _:
                self.parts.append(event)
                self.finding_count += isinstance(event, Finding | Verdict)

    def _retract(self, count: int) -> None:
        for index in reversed(range(len(self.parts))):
            if count > 0 and isinstance(prose := self.parts[index], str):
                self.parts[index] = prose[:-count]
                count -= len(prose)

    def draw(
        self, parts: slice = slice(None), attached: Mapping[int, list[Node]] | None = None
    ) -> list[Node]:
        """`attached` is how the parts that have files look. Without it, the reply is for the asker alone, and
        has no thread in which to answer a question back."""
        drawn: list[Node] = []
        numbered = list(enumerate(self.parts))[parts]
        for are_offers, run in groupby(numbered, key=lambda each: isinstance(each[1], Offer)):
            if are_offers:
                drawn += draw_offers([part for _, part in run if isinstance(part, Offer)])
                continue
            for at, part in run:
                if isinstance(part, str):
                    drawn += draw_prose(part, self.language)
                elif isinstance(part, Clarify) and attached is not None:
                    drawn += draw_choices(part, self.language)
                else:
                    drawn += (attached or {}).get(at) or draw_card(part, self.language)
        return drawn

    def status(self) -> Node:
        """The step under way; at the end, which servers and what time the answer is about."""
        if self.done is None:
            return small_print(f"⏳ {self._step or _WORKING.say(self.language)}")
        subject = [self._servers(self._route.servers)] if self._route and self._route.servers else []
        took = duration(self.done.seconds).say(self.language)
        return small_print(" · ".join([*subject, self._time(), *([took] if self.done.seconds else [])]))

    def _servers(self, names: list[str]) -> str:
        more = len(names) - _NAMED_SERVERS
        named = clip(", ".join(names[:_NAMED_SERVERS]), 180)
        return named + (_MORE_SERVERS.say(self.language, count=more) if more > 0 else "")

    def _time(self) -> str:
        if self._route is None or self._route.window is None:
            return _AS_OF.say(self.language, time=f"{self._started:%Y-%m-%d %H:%M:%S %Z}")
        start, end = (
            each.astimezone(self.timezone) for each in (self._route.window.start, self._route.window.end)
        )
        return f"{start:%Y-%m-%d %H:%M} – {end:%Y-%m-%d %H:%M %Z}"


def paginate(body: list[Node], status: Node | None) -> list[Page]:
    """A message has at most one table, at its end, and the block before it is kept with it as its caption."""
    pages: list[Page] = [[]]
    for block, following in zip(body, [*body[1:], None], strict=False):
        page = pages[-1]
        needed = _size(block)
        if following and following["type"] == "table" and needed + _size(following) <= MESSAGE_BYTES:
            needed += _size(following)
        is_full = len(page) >= _MAX_BLOCKS + (block["type"] == "table")
        if page and (
            is_full or page[-1]["type"] == "table" or sum(map(_size, page)) + needed > MESSAGE_BYTES
        ):
            pages.append([])
        pages[-1].append(block)
    if status:
        pages[-1].append(status)
    return pages


def _size(block: Node) -> int:
    if block["type"] == "table":
        return sum(len(text_of(cell)) for row in block["rows"] for cell in row)
    return weight(block)
