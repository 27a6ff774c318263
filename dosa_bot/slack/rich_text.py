"""Slack's rich text blocks, in which text is only ever text.

Slack parses nothing inside a rich text element: a ping or a link needs an element of its own kind, and no
event's text becomes one. So SQL needs no escaping, and bold needs no spaces around it.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

Node = dict[str, Any]

# Slack refuses a message's blocks at about 13,000 "characters" and does not say how it counts them.
# Bytes of JSON is the harshest reading.
MESSAGE_BYTES = 11_000
_BLOCK_BYTES = MESSAGE_BYTES - 100
LABEL_CHARACTERS = 75

_JOINER = "\u2060"  # Invisible
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ADDRESS = re.compile(
    r"(?<=[a-z0-9])(?<!sql)(?<!postgres)(?<!redis)(?<!rediss):(?=//)|(?<=www)\.(?=\w)", re.I
)
_TAG_START = re.compile(r"<(?=![a-z]|[@#][A-Z][A-Z0-9]{2})")
_BROADCAST = re.compile(r"@(?=channel|here|everyone)", re.IGNORECASE)


def inert(text: str, *, is_code: bool = False) -> str:
    """A second guard, against whatever Slack's apps do with text that looks like an address or a ping."""
    text = _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n"))
    # Visibly, so that nobody copies an address that only looks whole.
    text = _TAG_START.sub(f"<{_JOINER}", _ADDRESS.sub(r"[\g<0>]", text))
    # In code, `@channel` may be a MySQL variable.
    return text if is_code else _BROADCAST.sub(f"@{_JOINER}", text)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def span(text: str, *styles: str) -> Node:
    node: Node = {"type": "text", "text": inert(text, is_code="code" in styles)}
    return node | {"style": dict.fromkeys(styles, True)} if styles else node


def _holding(kind: str, spans: tuple[Node, ...]) -> Node:
    whole = "".join(each.get("text", "") for each in spans)
    if inert(whole, is_code=True) != whole:  # An address or a ping, hidden by a change of style in its middle
        spans = (span(whole),)
    # Slack refuses an empty text, and an element with nothing in it.
    return {"type": kind, "elements": [each for each in spans if each.get("text") != ""] or [span(" ")]}


def paragraph(*spans: Node) -> Node:
    return _holding("rich_text_section", spans)


def quote(*spans: Node) -> Node:
    return _holding("rich_text_quote", spans)


def code(text: str) -> Node:
    return _holding("rich_text_preformatted", ({"type": "text", "text": inert(text, is_code=True)},))


def listing(items: list[Node], *, first_number: int | None = None, depth: int = 0) -> Node:
    style = {"style": "bullet"} if first_number is None else {"style": "ordered", "offset": first_number - 1}
    return {"type": "rich_text_list", "indent": min(depth, 6), "elements": items, **style}


def blocks(*elements: Node) -> list[Node]:
    """One block, or as many as it takes for each to fit in a message."""
    return list(_split({"type": "rich_text", "elements": list(elements)}, _BLOCK_BYTES)) if elements else []


def small_print(text: str) -> Node:
    return {"type": "context", "elements": [_plain(clip(inert(text), 300))]}


def button(label: str, action: str, **fields: str) -> Node:
    return {
        "type": "button",
        "text": _plain(clip(inert(label), LABEL_CHARACTERS)),
        "action_id": action,
        **fields,
    }


def buttons(*elements: Node) -> list[Node]:
    return [{"type": "actions", "elements": list(elements)}] if elements else []


def _plain(text: str) -> Node:
    return {"type": "plain_text", "text": text, "emoji": False}


def weight(node: object) -> int:
    return len(json.dumps(node, ensure_ascii=False).encode())


def _split(node: Node, room: int) -> Iterator[Node]:
    """Cut only what cannot fit whole, so that a code block stays one wherever it can."""
    if weight(node) <= room:
        yield node
    elif "text" in node:
        yield from (node | {"text": text} for text in _cut(node["text"], room - weight(node | {"text": ""})))
    else:
        room -= weight(node | {"elements": []}) + 8
        group: list[Node] = []
        used = 0
        for piece in (piece for child in node["elements"] for piece in _split(child, room - 2)):
            if group and used + weight(piece) + 2 > room:
                yield node | {"elements": group}
                if "offset" in node:
                    node = node | {"offset": node["offset"] + len(group)}
                group, used = [], 0
            group.append(piece)
            used += weight(piece) + 2
        yield node | {"elements": group}


def _cut(text: str, room: int) -> Iterator[str]:
    """Pieces that end with a line if they can, else with a word."""
    while text:
        head = text[:room]
        while (excess := weight(head) - room) > 0:
            head = head[: -(excess // 4 + 1)]
        if len(head) < len(text):
            half = len(head) // 2
            head = head[: head.rfind("\n", half) + 1 or head.rfind(" ", half) + 1 or len(head)]
        yield head
        text = text[len(head) :]


def text_of(node: Node) -> str:
    if "text" in node:
        return node["text"] if isinstance(node["text"], str) else text_of(node["text"])
    if "alt_text" in node:
        return str(node["alt_text"])
    if "rows" in node:
        return "\n".join(" | ".join(map(text_of, row)) for row in node["rows"])
    between = "\n" if node["type"] in ("rich_text", "rich_text_list") else ""
    return between.join(map(text_of, node.get("elements", [])))


def notification(page: list[Node]) -> str:
    """A message's `text`, which a phone shows on its lock screen. Unlike rich text, Slack does parse it."""
    line = clip(
        next((each for block in page for each in text_of(block).splitlines() if each.strip()), "…"), 300
    )
    line = re.sub(r"@|\.(?=[^\W\d])", rf"\g<0>{_JOINER}", line)
    return line.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def without_layout(page: list[Node]) -> list[Node]:
    """The same words in the simplest blocks, for when Slack refuses the layout."""
    words = "\n".join(text_of(block) for block in page if block["type"] != "actions")
    sections = [{"type": "section", "text": _plain(text)} for text in _cut(words, 3000)]
    return sections + [block for block in page if block["type"] == "actions"]
