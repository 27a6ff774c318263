"""PageIndex JSON: every variant is read, and the workspace shape is written."""

import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import from_json

from dosa_bot.servers.knowledge.formats.markdown import read_markdown
from dosa_bot.servers.knowledge.formats.statements import read_statements
from dosa_bot.servers.knowledge.formats.text import clean, decode, one_line
from dosa_bot.servers.knowledge.formats.tree import SUMMARY_LENGTH, Section, Tree, nest
from dosa_bot.servers.knowledge.refusals import NotJson, NotPageIndex

FORMAT = 1
_PAGES_OF_TEXT = 3  # As much of a section as matching and summarising look at

_Text = Annotated[
    str,
    BeforeValidator(lambda value: clean(value) if isinstance(value, str) else "" if value is None else value),
]
_NONE_IS_EMPTY = BeforeValidator(lambda value: [] if value is None else value)
_Number = Annotated[int, Field(ge=0, le=1_000_000)]


def _called(*names: str, **options: Any) -> Any:
    return Field(validation_alias=AliasChoices(*names), **options)


class Node(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    title: _Text
    start: _Number | None = _called("start_index", "page_index", default=None)
    end: _Number | None = _called("end_index", default=None)
    summary: _Text = _called("summary", "prefix_summary", default="")
    text: _Text = ""
    key_items: Annotated[list[_Text], _NONE_IS_EMPTY] = []
    nodes: Annotated[list["Node"], _NONE_IS_EMPTY] = _called("nodes", "child_nodes", default_factory=list)


class _Page(BaseModel):
    page: _Number = _called("page", "page_index")
    content: _Text = _called("content", "markdown")


class _File(BaseModel):
    type: _Text = ""
    doc_name: _Text = _called("doc_name", "name", default="")
    description: _Text = _called("doc_description", "description", "doc_title", default="")
    structure: list[Node] = _called("structure", "result", min_length=1)
    pages: Annotated[list[_Page], _NONE_IS_EMPTY] = []


def read_pageindex(
    data: bytes, file: str, beside: Mapping[str, bytes] = {}, pdf_pages: Mapping[int, str] | None = None
) -> Tree:
    """`beside` holds the local store's `doc.json` and `pages.json`."""
    given = _json(data, file)
    if not isinstance(given, dict):
        given = {"structure": given}
    if "doc.json" in beside and isinstance(about := _json(beside["doc.json"], "doc.json"), dict):
        given = about | given
    if "pages.json" in beside:
        given["pages"] = _json(beside["pages.json"], "pages.json")
    try:
        read = _File.model_validate(given)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise NotPageIndex(file=file, problem=f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    nodes = list(_flattened(read.structure, 0))
    has_ranges = any(node.start is not None for _, node in nodes)
    if not has_ranges:  # Made from Markdown: a section is a page.
        for number, (_, node) in enumerate(nodes, 1):
            node.start = node.end = number
    pages = pdf_pages or {page.page: page.content for page in read.pages}
    tree = paged_tree(nodes, pages, is_markdown=read.type == "md" or not has_ranges)
    return replace(tree, written_description=one_line(read.description, 600), source=read.doc_name)


def paged_tree(nodes: Sequence[tuple[int, Node]], pages: Mapping[int, str], is_markdown: bool) -> Tree:
    """`nodes` are in reading order, each with its depth."""
    starts: list[int] = []
    for _, node in nodes:
        starts.append(node.start or (starts[-1] if starts else 1))
    sections = []
    node_texts: dict[int, list[str]] = {}
    for index, ((depth, node), start) in enumerate(zip(nodes, starts, strict=True)):
        following = starts[index + 1] if index + 1 < len(starts) else max(pages, default=start)
        end = max(following if node.end is None else node.end, start)
        # Newer trees give a parent its children's pages too. In a PDF, neighbours may share a page.
        own_end = min(end, max(following - is_markdown, start)) if node.nodes else end
        own = range(start, min(own_end + 1, start + _PAGES_OF_TEXT))
        text = node.text or "\n".join(pages[page] for page in own if page in pages)
        sections.append(
            _section(node, Section(one_line(node.title, 200) or "…", depth, start, end), text, is_markdown)
        )
        if node.text and node.text not in node_texts.setdefault(start, []):
            node_texts[start].append(node.text)
    pages = pages or {page: "\n\n".join(texts) for page, texts in node_texts.items()}
    return Tree("md" if is_markdown else "pdf", nest(sections), pages)


def write_pageindex(tree: Tree, name: str, *, with_openings: bool = True) -> bytes:
    """A stored tree leaves the openings out, so that they are not later taken for written summaries."""
    structure: list[dict[str, Any]] = []
    parents: list[dict[str, Any]] = []
    for index, section in enumerate(tree.sections):
        node: dict[str, Any] = {
            "title": section.title,
            "node_id": f"{index:04}",
            "start_index": section.first_page,
            "end_index": section.last_page,
        }
        if summary := section.summary if with_openings else section.stated.summary:
            node["summary"] = summary
        if tree.kind == "pdf" and section.stated.keywords:
            node["key_items"] = section.stated.keywords.split("\n")
        del parents[section.depth :]
        (parents[-1].setdefault("nodes", []) if parents else structure).append(node)
        parents.append(node)
    document = {
        "dosa_format": FORMAT,
        "id": str(uuid.uuid5(uuid.NAMESPACE_URL, f"dosa:{name}")),
        "type": tree.kind,
        "path": name,
        "doc_name": tree.source or name.rpartition("/")[2],
        "doc_description": tree.description if with_openings else tree.written_description,
        "page_count": tree.page_count,
        "structure": structure,
        "pages": [{"page": page, "content": text} for page, text in sorted(tree.pages.items())],
    }
    return json.dumps(document, ensure_ascii=False, indent=2).encode() + b"\n"


def _json(data: bytes, file: str) -> Any:
    try:
        return from_json(decode(data, file))
    except ValueError as error:
        raise NotJson(file=file, problem=error) from None


def _flattened(nodes: list[Node], depth: int) -> Iterator[tuple[int, Node]]:
    for node in nodes:
        yield depth, node
        yield from _flattened(node.nodes, depth + 1)


def _section(node: Node, section: Section, text: str, is_markdown: bool) -> Section:
    if is_markdown and (read := read_markdown(text, section.title).sections):
        text, opening, stated = read[0].text, read[0].opening, read[0].stated
    else:
        # A page also holds its neighbours' text, so only the title and the summary can state a window.
        _, title, after = text.partition(section.title) if section.title else ("", "", "")
        text = (after if title else text).strip()
        opening, stated = one_line(text, SUMMARY_LENGTH), read_statements(section.title, [node.summary])
    summary, keywords = one_line(node.summary, 2000), "\n".join(node.key_items)
    stated = replace(stated, summary=summary or stated.summary, keywords=keywords or stated.keywords)
    return replace(section, text=text, opening=opening, stated=stated)
