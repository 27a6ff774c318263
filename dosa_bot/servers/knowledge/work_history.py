"""A server's work history: a note to which Dosa only ever adds dated entries."""

import re
from datetime import datetime

from dosa_bot.servers.knowledge.formats.text import clean, one_line

STEM = "work-history"
NAME = re.compile(rf"{STEM}(?:-\d+)?")  # A full one is continued in `work-history-2`.


def mark(entry_id: str) -> str:
    return f"\n<!-- dosa:{entry_id} -->\n"


def entry(text: str, author: str, at: datetime, entry_id: str) -> str:
    """The text is quoted, so that it cannot start a section or leave a code block open."""
    lines = clean(text).strip().split("\n")
    quoted = "\n".join(f"> {line}".rstrip() for line in lines)
    signature = one_line(clean(author).partition("<")[0], 80)
    return f"## {at:%Y-%m-%d %H:%M} {one_line(lines[0], 60)}\n\n{quoted}\n\n— {signature}\n{mark(entry_id)}"


def appended(history: str, *entries: str) -> str:
    return "\n\n".join(part.strip("\n") for part in (history, *entries) if part.strip()) + "\n"


def join(base: str, ours: str, theirs: str) -> str | None:
    """Both sides' entries, provided that one side did nothing but add some."""
    old = set(_entries(base))
    for adder, other in ((ours, theirs), (theirs, ours)):
        if old <= set(entries := _entries(adder)):
            known = old | set(_entries(other))
            return appended(other, *(each for each in entries if each not in known))
    return None


def _entries(history: str) -> list[str]:
    return [part.strip("\n") for part in re.split(r"(?m)^(?=## )", history) if part.strip()]
