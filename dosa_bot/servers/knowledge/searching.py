"""Exact search, for a person who knows a word of what they are looking for."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dosa_bot.servers.knowledge.formats.text import fold, one_line
from dosa_bot.servers.knowledge.storage.shelf import Document


@dataclass(frozen=True, slots=True)
class Hit:
    document: str
    section: str
    page: int
    line: int | None  # Of the section's heading, in a note
    excerpt: str


def search(documents: Iterable[Document], query: str) -> Iterator[Hit]:
    """The sections that hold every word, in their text, title or summary or in the document's name."""
    words = fold(query).split()[:20]
    for document in documents if words else ():
        tree = document.tree
        wanted = [word for word in words if word not in document.name.casefold()]
        following = [section.first_page for section in tree.sections[1:]]
        for section, next_page in zip(tree.sections, [*following, tree.page_count + 1], strict=False):
            own = range(section.first_page + 1, min(next_page, section.first_page + len(tree.pages)))
            pages = {section.first_page: section.text or section.summary}
            if document.text is None:
                pages |= {page: tree.pages[page] for page in own if page in tree.pages}
            folded = "\n".join((section.title, section.summary, *pages.values())).casefold()
            if all(word in folded for word in wanted):
                page, excerpt = _excerpt(pages, wanted[0] if wanted else words[0])
                yield Hit(document.name, section.title, page, section.line, excerpt)
                if not wanted:
                    break  # The name alone matched.


def _excerpt(pages: dict[int, str], word: str) -> tuple[int, str]:
    for page, text in reversed(pages.items()):
        if (at := text.casefold().find(word)) >= 0:
            return page, ("…" if at > 40 else "") + one_line(text[max(at - 40, 0) :], 160)
    return min(pages), one_line(pages[min(pages)], 160)
