"""A document as PageIndex sees it: sections with summaries, over numbered pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from dosa_bot.language import Words
from dosa_bot.servers.knowledge.formats.statements import Statements

SUMMARY_LENGTH = 160


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    depth: int  # 0 at the top
    first_page: int
    last_page: int  # Of its subsections too
    text: str = ""  # Its own, without its heading or subsections
    opening: str = ""
    stated: Statements = field(default_factory=Statements)
    line: int | None = None  # In a note, where it starts, from 1
    body_line: int | None = None  # and the first line after its heading

    @property
    def summary(self) -> str:
        return self.stated.summary or self.opening

    @property
    def pages(self) -> str:
        one = self.first_page == self.last_page
        return str(self.first_page) if one else f"{self.first_page}-{self.last_page}"


@dataclass(frozen=True, eq=False)
class Tree:
    kind: Literal["md", "pdf"]
    sections: Sequence[Section]  # In reading order
    pages: Mapping[int, str]  # Empty for a tree that came without its text
    written_description: str = ""
    source: str = ""  # The file that it was made from

    @property
    def page_count(self) -> int:
        return max((*self.pages, *(section.last_page for section in self.sections)), default=0)

    @property
    def description(self) -> str:
        if self.written_description or not self.sections:
            return self.written_description
        return self.sections[0].summary or self.sections[0].title

    @property
    def warnings(self) -> list[Words]:
        return [warning for section in self.sections for warning in section.stated.warnings]


def nest(sections: Sequence[Section]) -> list[Section]:
    """Close up skipped levels, stretch each range over its subsections, and hand review dates down."""
    nested: list[Section] = []
    last_pages = [section.last_page for section in sections]
    parents: list[int] = []
    for index, section in enumerate(sections):
        while parents and sections[parents[-1]].depth >= section.depth:
            parents.pop()
        stated = section.stated
        if parents and not stated.review and (review := nested[parents[-1]].stated.review):
            stated = replace(stated, review=review)
        for parent in parents:
            last_pages[parent] = max(last_pages[parent], section.last_page)
        nested.append(replace(section, depth=len(parents), stated=stated))
        parents.append(index)
    return [
        section if section.last_page == last else replace(section, last_page=last)
        for section, last in zip(nested, last_pages, strict=True)
    ]
