"""What Slack accepts as a message, and what a reader sees of one."""

import json
import re


class Refusal(Exception):
    def __init__(self, code, why=""):
        super().__init__(f"{code} {why}".strip())
        self.code = code


def _need(condition, why):
    if not condition:
        raise Refusal("invalid_blocks", why)


def _shape(node, required, optional=""):
    keys = set(node) - {"type"}
    _need(set(required.split()) <= keys <= set(f"{required} {optional}".split()), f"keys of {node}")


def _text(node, limit):
    _need(isinstance(node["text"], str) and 0 < len(node["text"]) <= limit, f"length of {node['type']}")


def _text_object(node):
    _need(node["type"] in ("plain_text", "mrkdwn"), node["type"])
    _shape(node, "text", "emoji" if node["type"] == "plain_text" else "verbatim")
    _text(node, 3000)


def _span(node):
    fields = {"text": "text", "user": "user_id", "link": "url", "broadcast": "range"}
    _need(node["type"] in fields, node["type"])
    _shape(node, fields[node["type"]], "style text")
    _need(set(node.get("style", {})) <= {"bold", "italic", "strike", "code"}, "style")
    if node["type"] == "text":
        _text(node, 12_000)


def _rich_element(node):
    _need(node.get("elements"), f"empty {node['type']}")
    if node["type"] == "rich_text_list":
        _shape(node, "elements style", "indent offset border")
        _need(node["style"] in ("bullet", "ordered"), "list style")
        _need(0 <= node.get("indent", 0) <= 8 and node.get("offset", 0) >= 0, "list indent or offset")
        for item in node["elements"]:
            _need(item["type"] == "rich_text_section", "a list holds sections")
            _rich_element(item)
    else:
        _need(
            node["type"] in ("rich_text_section", "rich_text_quote", "rich_text_preformatted"), node["type"]
        )
        _shape(node, "elements")
        for each in node["elements"]:
            _span(each)


def _table(block):
    _shape(block, "rows", "column_settings block_id")
    rows = block["rows"]
    _need(0 < len(rows) <= 100 and 0 < len(rows[0]) <= 20, "table size")
    _need(all(len(row) == len(rows[0]) for row in rows), "uneven rows")
    _need(len(block.get("column_settings", [])) <= 20, "column_settings")
    for cell in (cell for row in rows for cell in row):
        _need(cell["type"] == "raw_text", cell["type"])
        _text(cell, 10_000)
    _need(sum(len(cell["text"]) for row in rows for cell in row) <= 10_000, "table characters")


def _button(node):
    _need(node["type"] == "button", node["type"])
    _shape(node, "text action_id", "value style url")
    _need(node["text"]["type"] == "plain_text", "a button's label is plain text")
    _text(node["text"], 75)
    _need(node.get("style", "primary") in ("primary", "danger"), "button style")
    _need(0 < len(node.get("value", "-")) <= 2000 and len(node.get("url", "")) <= 3000, "button value or url")


def _block(block):
    match block["type"]:
        case "rich_text":
            _shape(block, "elements", "block_id")
            _need(block["elements"], "empty rich_text")
            for each in block["elements"]:
                _rich_element(each)
        case "context":
            _shape(block, "elements", "block_id")
            _need(0 < len(block["elements"]) <= 10, "context size")
            for each in block["elements"]:
                _text_object(each)
        case "section":
            _shape(block, "text", "block_id")
            _text_object(block["text"])
        case "table":
            _table(block)
        case "image":
            # An `image_url` would make Slack fetch an address.
            _shape(block, "slack_file alt_text", "block_id")
            _need(set(block["slack_file"]) == {"id"}, "slack_file")
            _need(re.fullmatch(r"F[A-Z0-9]{8,}", block["slack_file"]["id"]), "slack_file id")
            _need(0 < len(block["alt_text"]) <= 2000, "length of alt_text")
        case "actions":
            _shape(block, "elements", "block_id")
            actions = [each.get("action_id") for each in block["elements"]]
            _need(0 < len(actions) == len(set(actions)) <= 25, "actions size, or a repeated action_id")
            for each in block["elements"]:
                _button(each)
        case other:
            _need(False, f"the stand-in has no schema for {other}")


def check_message(message):
    blocks = message.get("blocks") or []
    if not blocks and not message.get("text"):
        raise Refusal("no_text")
    if len(message.get("text", "").encode()) > 4000:
        raise Refusal("msg_too_long")
    _need(len(blocks) <= 50, "more than 50 blocks")
    for block in blocks:
        _block(block)
    if sum(block["type"] == "table" for block in blocks) > 1:
        raise Refusal("only_one_table_allowed")
    # Undocumented; users meet it at about 13,000.
    if len(json.dumps([each for each in blocks if each["type"] != "table"], ensure_ascii=False)) > 13_000:
        raise Refusal("msg_blocks_too_long")
    if metadata := message.get("metadata"):
        is_flat = all(
            not isinstance(each, dict | list) for each in metadata.get("event_payload", {0: {}}).values()
        )
        if not (re.fullmatch(r"\w+", metadata.get("event_type", "")) and is_flat):
            raise Refusal("invalid_metadata_format")


def nodes(tree, kind=None):
    """Every object in some blocks, or those of one type."""
    if isinstance(tree, dict):
        if kind in (None, tree.get("type")):
            yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for each in tree:
            yield from nodes(each, kind)


def seen(node):
    """Blocks as a reader sees them, without their styles."""
    if isinstance(node, list):
        return "\n".join(map(seen, node))
    match node["type"]:
        case "table":
            return "\n".join(" | ".join(cell["text"] for cell in row) for row in node["rows"])
        case "user":
            return f"@{node['user_id']}"
        case "section":
            return node["text"]["text"]
        case "image":
            return f"[image: {node['alt_text']}]"
        case "button":
            return f"[{node['text']['text']}]"
        case "rich_text" | "rich_text_list":
            return seen(node["elements"])
    return node["text"] if "text" in node else "".join(map(seen, node["elements"]))


def live_parts(message):
    """Whatever in a message might ping or link, on the most suspicious reading of Slack."""
    blocks = message.get("blocks", [])
    found = [
        node for node in nodes(blocks) if node.get("type") in ("link", "broadcast", "usergroup", "mrkdwn")
    ]
    found += re.findall(r"<[^>]*>|@(?:channel|here|everyone)|\w\.[a-z]{2,}", message.get("text", ""))
    return found + re.findall(r"(?i:https?://|\bwww\.\w)|<![a-z]+[>|^]|<@U[A-Z0-9]{2,}>", seen(blocks))
