"""Turns a file into what the folder stores: Markdown for a note, PageIndex JSON for the rest."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path

from dosa_bot.servers.knowledge.formats.files import STORE_TREE, Source, check_note, check_size, pdf_beside
from dosa_bot.servers.knowledge.formats.markdown import read_markdown, with_summaries
from dosa_bot.servers.knowledge.formats.pageindex import write_pageindex
from dosa_bot.servers.knowledge.formats.pdf import Progress
from dosa_bot.servers.knowledge.formats.text import clean, cut, decode, one_line
from dosa_bot.servers.knowledge.formats.tree import SUMMARY_LENGTH, Tree
from dosa_bot.servers.knowledge.names import stem_from
from dosa_bot.servers.knowledge.refusals import Empty

_SUMMARISED_BYTES = 8000
_AT_ONCE = 4

Summarise = Callable[[str], Awaitable[str]]


@dataclass(frozen=True, slots=True)
class Draft:
    """A file that has been read and found sound, but not yet stored."""

    stem: str
    tree: Tree
    text: str | None  # A note's

    def stored(self, name: str) -> tuple[str, bytes]:
        """The suffix and the content."""
        if self.text is None:
            data = write_pageindex(self.tree, name, with_openings=False)
            check_size(f"{self.stem}.json", len(data))
            return ".json", data
        check_note(f"{self.stem}.md", data := self.text.encode())
        return ".md", data

    def unsummarised(self) -> dict[int, str]:
        """What a model would be sent, by section. A short section is its own summary."""
        return {
            index: cut(f"{section.title}\n\n{section.text}", _SUMMARISED_BYTES)
            for index, section in enumerate(self.tree.sections)
            if not section.stated.summary and len(section.text) > SUMMARY_LENGTH
        }

    async def summarised(self, summarise: Summarise, progress: Progress) -> "Draft":
        wanted = self.unsummarised()
        left, written = iter(wanted.items()), dict[int, str]()

        async def work() -> None:
            for index, text in left:
                written[index] = one_line(clean(await summarise(text)), 2 * SUMMARY_LENGTH)
                progress(len(written), len(wanted))

        workers = [asyncio.create_task(work()) for _ in range(_AT_ONCE)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
        return await asyncio.to_thread(self._with, {index: text for index, text in written.items() if text})

    def _with(self, summaries: dict[int, str]) -> "Draft":
        if self.text is not None:
            text = with_summaries(self.text, self.tree, summaries)
            return Draft(self.stem, read_markdown(text, self.stem), text)
        sections = [
            replace(each, stated=replace(each.stated, summary=summaries.get(index, each.stated.summary)))
            for index, each in enumerate(self.tree.sections)
        ]
        return replace(self, tree=replace(self.tree, sections=sections))


async def draft_of(source: Source, progress: Progress | None = None) -> Draft:
    """Raises `BadFile`. `progress` counts a PDF's pages, from another thread."""
    return await asyncio.to_thread(_draft, source, progress)


async def draft_from_disk(path: Path, pdf: Path | None = None, progress: Progress | None = None) -> Draft:
    """With no `pdf`, a tree without text takes the one beside it."""

    def read() -> Draft:
        file = path / STORE_TREE if (path / STORE_TREE).is_file() else path
        source = Source.read(file)
        if source.file.lower().endswith(".json") and (found := pdf or pdf_beside(file, source.tree())):
            source = replace(source, pdf=Source.read(found))
        return _draft(source, progress)

    return await asyncio.to_thread(read)


def _draft(source: Source, progress: Progress | None) -> Draft:
    # A browser may send a whole Windows path.
    source = replace(source, file=re.split(r"[/\\]", clean(source.file))[-1])
    tree = source.tree(progress)
    if not tree.sections:
        raise Empty(file=source.file)
    return Draft(stem_from(source.stem), tree, decode(source.data, source.file) if source.is_note else None)
