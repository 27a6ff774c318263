"""A note's tree, derived from its headings."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from dosa_bot.servers.knowledge.formats.statements import is_statement, read_statements
from dosa_bot.servers.knowledge.formats.text import one_line
from dosa_bot.servers.knowledge.formats.tree import SUMMARY_LENGTH, Section, Tree, nest

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_PAGE_LENGTH = 4000
# People type `#제목`. `#dba-alerts` is a channel and `#1234` a ticket.
_TIGHT_HEADING = re.compile(r"^(#{2,6}(?=[^\s#])|#(?=[^\W\da-z_])|#{1,6}(?=[\u00a0\u3000]))", re.MULTILINE)
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w ]+:)(?:.*\n){1,50}?---[ \t]*(?:\n|\Z)")
_COMMENT_LINE = re.compile(r"<!--.*-->\s*")
_LINE_MARK = re.compile(r"^[\s>]*+(?:[-*+]\s+)?")
_RULE = re.compile(r"[\s|:*_=>-]*")


@dataclass(frozen=True, slots=True)
class _Heading:
    title: str
    level: int
    start: int
    body: int


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Late: most servers have no notes to parse.

    return MarkdownIt("commonmark").disable("inline").disable("text_join")


@cache
def _inline_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False})


def read_markdown(text: str, stem: str) -> Tree:
    """`text` is clean. What stands before the first heading is a section named after the file."""
    lines = text.split("\n")
    front = found[0].rstrip("\n").count("\n") + 1 if (found := _FRONT_MATTER.match(text)) else 0
    headings, code = _structure("\n" * front + "\n".join(lines[front:]))
    first = headings[0].start if headings else len(lines)
    if any(line.strip() and not _COMMENT_LINE.fullmatch(line) for line in lines[front:first]):
        headings.insert(0, _Heading(stem, 7, front, front))
    sections: list[Section] = []
    pages: dict[int, str] = {}
    for heading, end in zip(headings, [*(each.start for each in headings[1:]), len(lines)], strict=False):
        own = [n for n in range(heading.body, end) if n in code or not _COMMENT_LINE.fullmatch(lines[n])]
        body = "\n".join(lines[n].rstrip() for n in own).strip("\n")
        prose = [lines[n] for n in own if n not in code]
        above = [] if sections else lines[:front]
        top = f"{'#' * heading.level} {heading.title}\n\n" if heading.level < 7 else ""
        first_page = len(pages) + 1
        pages.update(enumerate(_paged(f"{top}{body}".rstrip()), first_page))
        section = Section(
            title=heading.title,
            depth=heading.level,
            first_page=first_page,
            last_page=len(pages),
            text=body,
            opening=_opening(prose),
            stated=read_statements(heading.title, [*prose, *above]),
            line=heading.start + 1,
            body_line=heading.body + 1,
        )
        sections.append(section)
    return Tree("md", nest(sections), pages)


def with_summaries(text: str, tree: Tree, summaries: Mapping[int, str]) -> str:
    """The note with a `Summary:` line under the heading of each section that is given by its index."""
    lines = text.split("\n")
    for index in sorted(summaries, reverse=True):
        at = (tree.sections[index].body_line or 1) - 1
        label = "요약" if re.search("[가-힣]", summaries[index]) else "Summary"
        before, after = [""] if at else [], [""] if lines[at].strip() else []
        lines[at:at] = [*before, f"{label}: {summaries[index]}", *after]
    return "\n".join(lines)


def _structure(text: str) -> tuple[list[_Heading], set[int]]:
    """The headings, and the numbers of the lines that are code or a comment."""
    tokens = _parser().parse(_TIGHT_HEADING.sub(r"\1 ", text))
    headings: list[_Heading] = []
    code: set[int] = set()
    for index, token in enumerate(tokens):
        if token.map and token.type == "heading_open" and token.level == 0:
            title = tokens[index + 1].content
            # A rule typed right under a paragraph or a `Review:` line is not meant as an underline.
            if token.markup != "-" or not ("\n" in title or is_statement(title)):
                headings.append(_Heading(_plain(title, 200) or "…", int(token.tag[1]), *token.map))
        elif token.map and (token.type == "fence" or (token.block and token.content.startswith("<!--"))):
            code.update(range(*token.map) if token.map[1] - token.map[0] > 1 else ())
    return headings, code


def _opening(prose: list[str]) -> str:
    opening = ""
    for line in prose:
        if not is_statement(line) and not _RULE.fullmatch(line):
            opening += " " + _LINE_MARK.sub("", line)
            if len(opening) > 2 * SUMMARY_LENGTH:
                break
    return _plain(opening, SUMMARY_LENGTH)


def _plain(inline: str, most: int) -> str:
    inline = one_line(inline, 4 * most)
    if re.search(r"[*`\[\\&]|(?<!\w)_", inline):
        inline = "".join(part.content for part in _inline_parser().parseInline(inline)[0].children or ())
    return one_line(inline, most)


def _paged(text: str) -> Iterator[str]:
    """A long section takes several pages, so that each can be asked for."""
    start = 0
    while len(text) - start > _PAGE_LENGTH:
        most = start + _PAGE_LENGTH
        end = text.rfind("\n", start + _PAGE_LENGTH // 2, most) + 1 or most
        yield text[start:end].rstrip("\n")
        start = end
    yield text[start:]
