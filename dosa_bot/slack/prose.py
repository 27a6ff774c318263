"""The model's Markdown as rich text. A link or an image becomes its words and its address, as text."""

import itertools
import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from dosa_bot.events import Table
from dosa_bot.language import Language
from dosa_bot.slack.rich_text import Node, blocks, code, listing, paragraph, quote, span
from dosa_bot.slack.tables import draw_table

# Without references and entities, `[a]: b` and `a &lt b` stay as they were written.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": 50})
    .enable(["table", "strikethrough"])
    .disable(["reference", "entity", "lheading"])
)
_STYLES = {"strong": "bold", "em": "italic", "s": "strike"}

# CommonMark does not end bold between punctuation and a letter, which is where Korean puts its particles:
# `**4812(batch)**가`. A stand-in letter beside the stars lets it, and is taken out after parsing.
_LETTER, _STAR = "\ufdd0", "\ufdd1"
_BEFORE_HANGUL = re.compile(r"(?<=[^\w\s*])(?=\*\*[가-힣])")
_AFTER_HANGUL = re.compile(r"(?<=[가-힣]\*\*)(?=[^\w\s*.,:;!?)])")
# The stars of `count(*)`, `o.*`, `2*3` and `/* hint */` are SQL, not italics.
_SQL_STAR = re.compile(
    r"(?<=\()\*(?=\))|(?<=\w\.)\*(?=[, ])|(?<=[\w)])\*(?=[A-Za-z0-9(])|(?<=/)\*(?!\*)|(?<!\*)\*(?=/)"
)
_RESTORE = str.maketrans({_LETTER: None, _STAR: "*"})


def draw_prose(markdown: str, language: Language) -> list[Node]:
    try:
        return _draw(markdown, language)
    except RecursionError:  # The parser sets no limit to bold inside bold.
        return blocks(paragraph(span(markdown)))


def _draw(markdown: str, language: Language) -> list[Node]:
    guarded = _SQL_STAR.sub(_STAR, _AFTER_HANGUL.sub(_LETTER, _BEFORE_HANGUL.sub(_LETTER, markdown)))
    drawn: list[Node] = []
    for node in SyntaxTreeNode(_MARKDOWN.parse(guarded)).children:
        if node.type == "table":
            header, *rows = _table_rows(node)
            drawn += draw_table(Table(title="", columns=header, rows=[list(row) for row in rows]), language)
        else:
            drawn += blocks(*_elements(node, depth=0))
    return drawn


def _elements(node: SyntaxTreeNode, depth: int) -> Iterator[Node]:
    match node.type:
        case "paragraph":
            yield paragraph(*_spans(node))
        case "heading":
            yield paragraph(*_spans(node, "bold"))
        case "fence" | "code_block":
            yield code(node.content.translate(_RESTORE).removesuffix("\n"))
        case "bullet_list" | "ordered_list":
            yield from _list(node, depth)
        case "table":
            yield code("\n".join(" | ".join(row) for row in _table_rows(node)))
        case "blockquote":
            for each in (each for child in node.children for each in _elements(child, depth)):
                yield quote(*each["elements"]) if each["type"] == "rich_text_section" else each


def _list(node: SyntaxTreeNode, depth: int) -> Iterator[Node]:
    """Slack's lists are flat, so whatever is nested in an item ends the list, which then starts again."""
    numbers = itertools.count(max(int(node.attrs.get("start", 1)), 1))
    items: list[Node] = []
    first_number = None
    for item, number in zip(node.children, numbers, strict=False):
        inside = [each for child in item.children for each in _elements(child, depth + 1)]
        if not items and node.type == "ordered_list":
            first_number = number
        items.append(inside.pop(0) if inside and inside[0]["type"] == "rich_text_section" else paragraph())
        if inside or item is node.children[-1]:
            yield listing(items, first_number=first_number, depth=depth)
            yield from inside
            items = []


def _table_rows(table: SyntaxTreeNode) -> list[list[str]]:
    rows = [row for part in table.children for row in part.children]
    return [["".join(text for text, _ in _runs(cell, ())) for cell in row.children] for row in rows]


def _spans(node: SyntaxTreeNode, *styles: str) -> list[Node]:
    return [
        span("".join(text for text, _ in runs), *style)
        for style, runs in itertools.groupby(_runs(node, styles), key=lambda run: run[1])
    ]


def _runs(node: SyntaxTreeNode, styles: tuple[str, ...]) -> Iterator[tuple[str, tuple[str, ...]]]:
    for child in node.children:
        match child.type:
            case "text" | "text_special":
                yield child.content.translate(_RESTORE), styles
            case "code_inline":
                yield child.content.translate(_RESTORE), (*styles, "code")
            case "softbreak" | "hardbreak":
                yield "\n", styles
            case "link" | "image":
                yield from _runs(child, styles)
                if child.markup != "autolink":
                    address = _MARKDOWN.normalizeLinkText(
                        str(child.attrs.get("href", child.attrs.get("src")))
                    )
                    yield f" ({address.translate(_RESTORE)})", styles
            case kind:
                yield from _runs(child, (*styles, _STYLES[kind]) if kind in _STYLES else styles)
