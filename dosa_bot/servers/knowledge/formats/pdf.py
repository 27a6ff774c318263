"""A PDF's text, and its tree: from its bookmarks, or else a section a page."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

from dosa_bot.language import Words
from dosa_bot.servers.knowledge.formats.pageindex import Node, paged_tree
from dosa_bot.servers.knowledge.formats.text import clean, one_line
from dosa_bot.servers.knowledge.formats.tree import Tree
from dosa_bot.servers.knowledge.refusals import DamagedPdf, LockedPdf, ScannedPdf, TooLarge

MAX_PAGES = 2000
_PDFIUM = threading.Lock()  # It is not thread-safe, even across documents.

Progress = Callable[[int, int], None]  # Done, of how many


def read_pdf(data: bytes, file: str, progress: Progress | None = None) -> Tree:
    import pypdfium2  # type: ignore[import-untyped]

    with _PDFIUM:
        try:
            with closing(pypdfium2.PdfDocument(data)) as pdf:
                if len(pdf) > MAX_PAGES:
                    raise TooLarge(file=file, limit=Words(ko=f"{MAX_PAGES}쪽", en=f"{MAX_PAGES} pages"))
                pages = dict(_pages(pdf, progress))
                marks = list(_bookmarks(pdf))
        except pypdfium2.PdfiumError as error:
            is_locked = error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY)
            raise (LockedPdf if is_locked else DamagedPdf)(file=file) from None
    # A scanner may stamp page numbers on its pictures.
    if not any(character.isalpha() for text in pages.values() for character in text):
        raise ScannedPdf(file=file)
    nodes = _by_bookmark(marks, pages) if marks else _by_page(pages)
    return replace(paged_tree(nodes, pages, is_markdown=False), source=file)


def _pages(pdf: Any, progress: Progress | None) -> Iterator[tuple[int, str]]:
    for index in range(len(pdf)):
        with closing(pdf[index]) as page, closing(page.get_textpage()) as text:
            yield index + 1, clean(text.get_text_bounded()).strip()
        if progress:
            progress(index + 1, len(pdf))


def _bookmarks(pdf: Any) -> Iterator[tuple[int, str, int]]:
    for mark in pdf.get_toc():
        target = mark.get_dest()
        index = target.get_index() if target else None
        if index is not None and index < len(pdf):
            yield mark.level, one_line(clean(mark.get_title()), 200), index + 1


def _by_bookmark(marks: list[tuple[int, str, int]], pages: Mapping[int, str]) -> list[tuple[int, Node]]:
    if marks[0][2] > 1:
        marks.insert(0, (marks[0][0], "Preface", 1))
    nodes = []
    for (level, title, start), (_, next_title, next_start) in zip(
        marks, [*marks[1:], (0, "", len(pages) + 1)], strict=True
    ):
        # It runs on to the next one's page, unless that page opens with the next title.
        is_shared = next_start in pages and next_title not in one_line(
            pages[next_start], len(next_title) + 20
        )
        nodes.append((level, _node(title, start, next_start - (not is_shared))))
    return nodes


def _by_page(pages: Mapping[int, str]) -> list[tuple[int, Node]]:
    """Each is named by its first line that is not a running header."""
    tops = {page: [line.strip() for line in text.split("\n", 3)[:3]] for page, text in pages.items()}
    repeats = Counter(line for lines in tops.values() for line in set(lines))
    nodes = []
    for page, lines in tops.items():
        own = (line for line in lines if repeats[line] <= 2 and any(map(str.isalpha, line)))
        nodes.append((0, _node(one_line(next(own, f"Page {page}"), 80), page, page)))
    return nodes


def _node(title: str, start: int, end: int) -> Node:
    return Node.model_validate({"title": title, "start_index": start, "end_index": end})
