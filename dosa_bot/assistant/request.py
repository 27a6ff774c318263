"""The first message to the model: the question, with everything already known about it."""

import re
from collections.abc import Sequence

from dosa_bot.assistant.gathering import Evidence
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.inventory import Server

_OUR_TAGS = re.compile(r"<(?=\s*/?\s*(?:data|question)\b)", re.IGNORECASE)
_LANGUAGES = {"ko": "Korean", "en": "English"}
_NAMED_SERVERS = 30
_LAST_POSTS = 12
_POST_CHARACTERS = 1500


def fenced(source: str, text: str) -> str:
    """Text that others wrote, marked as such. Nothing in it can close the fence or pose as the question."""
    return f'<data source="{source}">\n{_OUR_TAGS.sub("&lt;", text)}\n</data>'


def first_message(inquiry: Inquiry, servers: Sequence[str], evidence: Sequence[Evidence]) -> str:
    inventory, zone = inquiry.inventory, inquiry.inventory.timezone
    listed = list(dict.fromkeys([*servers, *inventory.servers]))[:_NAMED_SERVERS]
    left_out = len(inventory.servers) - len(listed)
    parts = [
        f"Now: {inquiry.asked_at.astimezone(zone):%A %Y-%m-%d %H:%M:%S} ({zone.key})",
        "Servers: "
        + "; ".join(_describe(inventory.servers[name], inquiry) for name in listed)
        + (f"; and {left_out} more, which list_servers names" if left_out else ""),
    ]
    # The first post is usually the alert that the thread is about.
    if posts := [*inquiry.above[:1], *inquiry.above[1:][-_LAST_POSTS:]]:
        lines = [
            f"[{post.at.astimezone(zone):%Y-%m-%d %H:%M}] {post.author}: {_cut(post.text)}" for post in posts
        ]
        parts.append(fenced("posts above in this thread", "\n".join(lines)))
    if inquiry.turns:
        lines = [
            f"[{turn.at.astimezone(zone):%Y-%m-%d %H:%M:%S}] Asked: {turn.question}\nDosa: {turn.answer}"
            for turn in inquiry.turns
        ]
        parts.append(fenced("earlier turns; their figures are out of date", "\n".join(lines)))
    parts += [fenced(f"{each.source}, just now", each.text) for each in evidence]
    parts.append(f"<question>\n{_OUR_TAGS.sub('&lt;', inquiry.text)}\n</question>")
    about = f"The question is about {', '.join(servers)}. " if servers and not inquiry.is_fleet else ""
    parts.append(f"{about}Answer in {_LANGUAGES[inquiry.language]}.")
    return "\n\n".join(parts)


def _describe(server: Server, inquiry: Inquiry) -> str:
    facts = [
        server.engine or "no database connection",
        server.writer and f"reader of {server.writer}",
        inquiry.tools.may_read_rows(server) and "rows readable",
    ]
    return f"{server.name} ({', '.join(fact for fact in facts if fact)})"


def _cut(text: str) -> str:
    return text if len(text) <= _POST_CHARACTERS else f"{text[:_POST_CHARACTERS]} [cut]"
