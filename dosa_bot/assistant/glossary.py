"""The team's glossary, which maps business words to columns: a server's own, then the shared one."""

import asyncio
import re

from dosa_bot.assistant.dispatch import show_nothing
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.sources import SECONDS
from dosa_bot.events import Error, Gap
from dosa_bot.language import Words

_NAMES = ("glossary", "용어집")
_MOST_CHARACTERS = 200_000  # What `find_tables` takes
# In what `get_page_content` gives
_NONE = "There is no document called"
_LEFT_OUT = re.compile(r"^Left out for length, ask again: (\d+)", re.MULTILINE)
_FRAME = re.compile(
    r"\A.*|^\[p\d+\]$|^Left out for length.*|^The last page is.*|^\(Last changed.*", re.MULTILINE
)

_GLOSSARY = Words(ko="용어집 {name}", en="the glossary {name}")


async def read_glossary(inquiry: Inquiry, server: str) -> str:
    if not inquiry.tools.has("knowledge"):
        return ""
    documents = [f"{folder}/{name}" for folder in (inquiry.writer(server).name, "_shared") for name in _NAMES]
    read = await asyncio.gather(*(_read(inquiry, server, each) for each in documents))
    # With the notes out of reach, all four fail alike.
    for gap in {each.why: each for each in reversed(read) if isinstance(each, Gap)}.values():
        if gap not in inquiry.said:
            inquiry.emit(gap)
    return "\n".join(each for each in read if isinstance(each, str) and each)[:_MOST_CHARACTERS]


async def _read(inquiry: Inquiry, server: str, document: str) -> str | Gap:
    text, first = "", 1
    while len(text) < _MOST_CHARACTERS:
        arguments = {"doc_name": document, "pages": f"{first}-9999"}
        outcome = await inquiry.tools.call(
            "get_page_content", arguments, show_nothing, SECONDS["knowledge"], via="knowledge"
        )
        if outcome.is_error and _NONE not in outcome.text:
            why = next(event.message for event in outcome.events if isinstance(event, Error))
            return Gap(server=server, what=inquiry.say(_GLOSSARY, name=document), why=why)
        text += "" if outcome.is_error else _FRAME.sub("", outcome.text)
        more = _LEFT_OUT.search(outcome.text)
        if not more or int(more[1]) <= first:
            break
        first = int(more[1])
    return text
