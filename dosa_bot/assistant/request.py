"""The first message to the model: the question, with everything already known about it."""

import re
from collections.abc import Sequence

from dosa_bot.assistant.gathering import Gathered
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.timing import as_argument
from dosa_bot.assistant.weighing import Standing
from dosa_bot.inventory import Server
from dosa_bot.when import say_window

_OUR_TAGS = re.compile(r"<(?=\s*/?\s*(?:data|question)\b)", re.IGNORECASE)
_LANGUAGES = {"ko": "Korean", "en": "English"}
_NAMED_SERVERS = 30
_LAST_POSTS = 12
_POST_CHARACTERS = 1500
_LIVE = "It runs up to now; evidence marked just now shows only its end."
_PAST = "It is over: the sessions and locks of this moment are no evidence for it."
_WHAT_FOLLOWS: dict[Standing, str] = {
    "agrees": "If the workload fits too, cite the note with its date and finish without more tools.",
    "outranked": "Lead with that evidence. Do not call it normal or expected.",
    "could_not_tell": "Unless a tool settles it, that is your verdict: cite the note, and say what is missing.",
    "outside": "Do not offer it as the reason.",
}


def fenced(source: str, text: str) -> str:
    """Text that others wrote, marked as such. Nothing in it can close the fence or pose as the question."""
    return f'<data source="{source}">\n{_OUR_TAGS.sub("&lt;", text)}\n</data>'


def first_message(inquiry: Inquiry, servers: Sequence[str], gathered: Gathered) -> str:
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
            f"[{turn.at.astimezone(zone):%Y-%m-%d %H:%M:%S}] Asked: {turn.question}\n"
            + (f"Window: {as_argument(turn.window)}\n" if turn.window else "")
            + f"Dosa: {turn.answer}"
            + (f"\nIts SQL: {turn.sql}" if turn.sql and turn.sql not in turn.answer else "")
            for turn in inquiry.turns
        ]
        parts.append(fenced("earlier turns; their figures are out of date", "\n".join(lines)))
    parts += [fenced(each.source, each.text) for each in gathered.evidence]
    parts += [
        f"Code weighed the notes on {each.server}: {each.line.en} {_WHAT_FOLLOWS[each.standing]}"
        for each in gathered.rulings
    ]
    parts.append(f"<question>\n{_OUR_TAGS.sub('&lt;', inquiry.text)}\n</question>")
    about = f"The question is about {', '.join(servers)}. " if servers and not inquiry.is_fleet else ""
    if window := inquiry.window:
        about += (
            f"The asked time is {say_window(window, zone).say(inquiry.language)} (when={as_argument(window)}). "
            f"Name it with its date. {_LIVE if inquiry.is_live else _PAST} "
        )
    parts.append(f"{about}Answer in {_LANGUAGES[inquiry.language]}.")
    return "\n\n".join(parts)


def _describe(server: Server, inquiry: Inquiry) -> str:
    facts = [
        server.engine or "no database connection",
        inquiry.writer(server.name).aws is not None and "on AWS",
        server.writer and f"reader of {server.writer}",
        inquiry.tools.may_read_rows(server) and "rows readable",
    ]
    return f"{server.name} ({', '.join(fact for fact in facts if fact)})"


def _cut(text: str) -> str:
    return text if len(text) <= _POST_CHARACTERS else f"{text[:_POST_CHARACTERS]} [cut]"
