"""What a person typed, without the markup that Slack and their keyboard added."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

# Only the shapes that Slack makes: a slash command's `a <b and c> d` arrives unescaped.
_TAG = re.compile(r"<([@#][A-Z][A-Z0-9]+|![a-z][^<>|\n]*|[a-z][a-z0-9+.-]*:[^<>|\s]+)(?:\|([^<>]*))?>")
_FENCED = re.compile(r"```\n?(.*?)\n?```(?!`)", re.DOTALL)
_AS_TYPED = str.maketrans("‘’“”\u00a0", "''\"\" ", "\u200b\u2060\ufeff")
_TEXT_KEYS = ("pretext", "title", "text", "value", "url", "fields", "elements", "blocks", "attachments")


def as_typed(text: str, bot_user: str) -> str:
    """Single backticks stay, because in MySQL they quote names."""
    text = re.sub(rf"<@{bot_user}(?:\|[^<>]*)?>(?:[:,]?[ \u00a0])?", "", text)
    text = _FENCED.sub(r"\n\1\n", _TAG.sub(_untag, text))
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return unicodedata.normalize("NFC", text.translate(_AS_TYPED)).strip()


def _untag(tag: re.Match[str]) -> str:
    target, label = tag.groups()
    if target[0] in "@#":
        return target[0] + (label or target[1:])
    if target[0] == "!":
        return label or f"@{target[1:]}"
    # Slack links whatever looks like an address, such as the column `o.id`; the label is what was typed.
    if label and (target.endswith(label) or target.startswith("tel:")):
        return label
    return f"{label} ({target})" if label else target


def whole_text(message: dict[str, Any]) -> str:
    """A message's words wherever they sit: monitoring bots leave `text` empty and fill attachments."""
    if "bot_id" not in message:
        # A person's blocks only repeat their text.
        message = {**message, "blocks": []}
    return "\n".join(dict.fromkeys(_strings(message)))


def author_of(message: dict[str, Any]) -> str:
    bot_name = message.get("username") or message.get("bot_profile", {}).get("name")
    return str(bot_name or message.get("user_profile", {}).get("real_name") or message.get("user", "?"))


def _strings(node: object) -> Iterator[str]:
    if isinstance(node, str) and node:
        yield node
    elif isinstance(node, list):
        for each in node:
            yield from _strings(each)
    elif isinstance(node, dict) and node.get("type") != "actions":
        found = [text for key in _TEXT_KEYS for text in _strings(node.get(key))]
        yield from found or _strings(node.get("fallback"))
