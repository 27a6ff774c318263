"""Outlines and pages as a model reads them, each within a budget of bytes and cut with a notice."""

import re
from collections.abc import Iterable, Sequence

from dosa_bot.errors import DosaError
from dosa_bot.servers.knowledge import work_history
from dosa_bot.servers.knowledge.formats.text import cut, one_line, weight
from dosa_bot.servers.knowledge.formats.tree import Section
from dosa_bot.servers.knowledge.storage.shelf import Document

_PAGE_RANGE = re.compile(r"(?:p\.?)?(\d{1,7})(?:[-~–](?:p\.?)?(\d{1,7}))?")
_LEAST_SHARE = 150


class BadPages(DosaError):
    ko = "{name}의 쪽은 1-{count}입니다. '1-3,7'처럼 지정해 주세요."
    en = "{name} has pages 1-{count}. Name some of them, like '1-3,7'."


def fitting(lines: Iterable[str], budget: int) -> list[str]:
    """The first lines, as many as fit."""
    kept = []
    for line in lines:
        budget -= weight(line) + 1
        if budget < 0:
            break
        kept.append(line)
    return kept


def outlines(documents: Sequence[Document], budget: int) -> str:
    """Each document gets an equal share, and what a short one leaves goes to the longer ones."""
    chosen = documents[: budget // _LEAST_SHARE]
    drawn = {}
    for index, document in enumerate(sorted(chosen, key=lambda each: len(each.tree.sections))):
        drawn[document.name] = outline(document, budget // (len(chosen) - index), summary_length=80)
        budget -= weight(drawn[document.name]) + 1
    rest = [f"Also: {names(documents[len(chosen) :], 600)}"] if len(chosen) < len(documents) else []
    return "\n".join([*(drawn[document.name] for document in chosen), *rest])


def outline(document: Document, budget: int, summary_length: int) -> str:
    """Summaries go first, then the deeper levels, then the last sections or a history's oldest."""
    tree = document.tree
    head = document.name + ("" if tree.pages else " (outline only, no text)")
    if tree.written_description:
        head += f": {one_line(tree.written_description, summary_length)}"
    budget -= weight(head) + 1
    for length in (summary_length, 0):
        lines = fitting((_line(section, length) for section in tree.sections), budget)
        if len(lines) == len(tree.sections):
            return "\n".join([head, *lines])
    budget -= 40  # For the notice
    if _is_history(document):
        lines = fitting((_line(section, 0) for section in reversed(tree.sections)), budget)[::-1]
    else:
        for depth in range(max(section.depth for section in tree.sections), -1, -1) if tree.sections else ():
            upper = [section for section in tree.sections if section.depth <= depth]
            shorter = fitting((_line(section, 0) for section in upper), budget)
            if len(upper) == 1 < len(lines):
                break  # A lone title says less than the first few sections.
            lines = shorter
            if len(lines) == len(upper):
                break
    return "\n".join(
        [head, *lines, f" ({len(tree.sections) - len(lines)} more sections; {tree.page_count} pages)"]
    )


def main_sections(document: Document, most: int) -> Sequence[Section]:
    """A history's latest, and any other document's first."""
    return document.tree.sections[-most:] if _is_history(document) else document.tree.sections[:most]


def catalogue(documents: Sequence[Document], budget: int) -> str:
    """Names with descriptions, or else names alone."""
    lines = fitting((f"{each.name}: {one_line(each.tree.description, 80)}" for each in documents), budget)
    return "\n".join(lines) if len(lines) == len(documents) else names(documents, budget)


def names(documents: Sequence[Document], budget: int) -> str:
    return listed([document.name for document in documents], budget)


def listed(items: Sequence[str], budget: int) -> str:
    kept = fitting((f"{item}," for item in items), budget)
    return " ".join(kept)[:-1] + (f" and {len(items) - len(kept)} more" if len(kept) < len(items) else "")


def page_content(document: Document, pages: str, budget: int) -> str:
    tree = document.tree
    if not tree.pages:
        return f"{document.name} came without its text, so its titles and summaries are all there is."
    wanted, is_past_end = _page_numbers(document, pages)
    there = [page for page in wanted if page in tree.pages]
    shown = fitting((f"[p{page}]\n{tree.pages[page]}" for page in there), budget)
    if there and not shown:
        shown = [f"[p{there[0]}]\n{cut(tree.pages[there[0]], budget)}\n(The rest of this page is cut.)"]
    notices = []
    if left := there[len(shown) :]:
        notices.append(f"Left out for length, ask again: {_ranges(left)}.")
    if missing := [page for page in wanted if page not in tree.pages]:
        notices.append(f"No text of their own (see their section's first page): {_ranges(missing)}.")
    if is_past_end:
        notices.append(f"The last page is {tree.page_count}.")
    return "\n".join([document.name, *shown, *notices])


def _is_history(document: Document) -> bool:
    return bool(work_history.NAME.fullmatch(document.name.partition("/")[2]))


def _line(section: Section, summary_length: int) -> str:
    line = f"{' ' * (section.depth + 1)}p{section.pages} {section.title}"
    if section.stated.windows:
        line += f" [{'; '.join(window.written for window in section.stated.windows)}]"
    says_more = summary_length and section.summary and section.summary[:40] not in section.title
    return f"{line}: {one_line(section.summary, summary_length)}" if says_more else line


def _page_numbers(document: Document, pages: str) -> tuple[list[int], bool]:
    count = document.tree.page_count
    parts = re.sub(r"\s*([-~–])\s*", r"\1", pages[:500]).replace(",", " ").split()
    ranges = [found for part in parts if (found := _PAGE_RANGE.fullmatch(part))]
    ends = [sorted((int(each[1]), int(each[2] or each[1]))) for each in ranges]
    wanted = {
        page for first, last in ends for page in range(max(first, 1), min(last, count, first + 5000) + 1)
    }
    if len(ranges) < len(parts) or not wanted:
        raise BadPages(name=document.name, count=count)
    return sorted(wanted), any(last > count for _, last in ends)


def _ranges(pages: list[int]) -> str:
    known = set(pages)
    firsts = [page for page in pages if page - 1 not in known]
    lasts = [page for page in pages if page + 1 not in known]
    spans = (str(a) if a == b else f"{a}-{b}" for a, b in zip(firsts, lasts, strict=True))
    return one_line(",".join(spans), 200)
