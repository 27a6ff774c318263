"""`add_note`: a dated entry in a server's work history."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, Field

from dosa_bot.errors import DosaError
from dosa_bot.language import Words
from dosa_bot.masking import scrub_credentials
from dosa_bot.servers.knowledge import work_history
from dosa_bot.servers.knowledge.formats.text import clean, one_line
from dosa_bot.servers.knowledge.library import Library
from dosa_bot.servers.knowledge.storage.shelf import SHARED
from dosa_bot.servers.toolset import Call, Reply
from dosa_bot.servers.writes import Proposal, Write
from dosa_bot.tool_protocol import AUTHOR, Outcome

LONGEST = 2500  # What an approval card can show whole
_SYNC_SECONDS = 2.0

_TITLE = Words(ko="{server} 작업 이력에 노트 추가", en="Add a note to the work history of {server}")
_SIGNED = Words(ko="작성자: {author}, {at}", en="By {author}, {at}")
_WINDOW = Words(ko="반복 시간대로 인식: {window}", en="Read as a recurring window: {window}")
_SAVED = Words(ko="{name}에 기록했습니다.", en="Added to {name}.")
_NOT_PUSHED = Words(
    ko="{name}에 기록했지만 원격 저장소에는 아직 올라가지 않았습니다. {why}",
    en="Added to {name}, but not yet pushed to the remote. {why}",
)
_SLOW = Words(ko="원격 저장소의 응답이 느립니다.", en="The remote is slow to answer.")


class BadNote(DosaError):
    ko = "노트는 1자 이상 {most}자 이하로 써 주세요. 더 긴 글은 웹 콘솔에서 쓸 수 있습니다."
    en = "A note has 1 to {most} characters. Write a longer one in the web console."


class _Entry(BaseModel):
    server: str
    text: Annotated[str, Field(pattern=r"\S", max_length=LONGEST)]
    author: Annotated[str, Field(max_length=200)]
    at: AwareDatetime


@dataclass(frozen=True, slots=True)
class Adding:
    """A `WriteTool` that is a `Write` for whoever the request names."""

    library: Library
    clock: Callable[[], datetime]
    author: str = "MCP client"

    @property
    def plan(self) -> Callable[..., object]:
        return self.add_note

    async def run(
        self, call: Call, meta: Mapping[str, Any], arguments: Callable[[], dict[str, Any]]
    ) -> Reply:
        signed = Adding(self.library, self.clock, one_line(clean(str(meta.get(AUTHOR) or self.author)), 200))
        return await Write(_Entry, signed.add_note, self._apply, self._verify).run(call, meta, arguments)

    async def add_note(self, call: Call, server: str, text: str) -> Proposal[_Entry]:
        """Add a dated entry to a server's work history, when asked to remember something. Keep the asker's
        words. Write a recurring time like "daily 00:30-02:00" or "매월 1일 2~5시"."""
        folder = self.library.names.folder(server, call.hidden_servers)
        # Git never forgets, so a pasted password must not get in.
        text = scrub_credentials(clean(text[: 4 * LONGEST])).strip()
        if not 0 < len(text) <= LONGEST:
            raise BadNote(most=LONGEST)
        at = self.clock().astimezone(self.library.inventory.timezone).replace(microsecond=0)
        [section] = (await self.library.preview(work_history.entry(text, self.author, at, "plan"))).sections
        lines = [
            Words.same(text),
            *(_WINDOW.fill(window=window.written) for window in section.stated.windows),
            *section.stated.warnings,
            _SIGNED.fill(author=self.author, at=f"{at:%Y-%m-%d %H:%M %Z}"),
        ]
        entry = _Entry(server=folder, text=text, author=self.author, at=at)
        return Proposal(_TITLE.fill(server=folder), lines, [] if folder == SHARED else [folder], entry)

    async def _apply(self, call: Call, entry: _Entry, write_id: str) -> Outcome:
        folder = self.library.names.folder(entry.server, call.hidden_servers)
        name = await self.library.append(
            folder, entry.text, author=entry.author, at=entry.at, entry_id=write_id
        )
        return _done(name, await self._sync())

    async def _verify(self, call: Call, entry: _Entry, write_id: str) -> Outcome | None:
        folder = self.library.names.folder(entry.server, call.hidden_servers)
        trouble = await self._sync()  # Another replica may have written it.
        if name := await self.library.find_entry(folder, write_id):
            return _done(name, trouble)
        if trouble:
            raise _OutOfSight(why=trouble)
        return None

    async def _sync(self) -> Words | None:
        try:
            trouble = await asyncio.wait_for(self.library.sync(), _SYNC_SECONDS)
        except TimeoutError:
            return _SLOW
        return trouble.words if trouble else None


class _OutOfSight(DosaError):
    ko = en = "{why}"


def _done(name: str, trouble: Words | None) -> Outcome:
    return Outcome(state="done", summary=(_NOT_PUSHED if trouble else _SAVED).fill(name=name, why=trouble))
