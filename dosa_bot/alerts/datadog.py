"""Datadog's titles and tags, which are the same in its Slack posts and its webhooks."""

import re
from dataclasses import dataclass

from dosa_bot.alerts.alert import State, Tag

_TRANSITION = r"(?:re-?)?(?:triggered|warn(?:ing)?|no[ _]data)|renotify|recovered"
_TITLE = re.compile(
    rf"(?P<marks>(?:\[(?:P\d|TEST)\] ?)*)"
    rf"(?:\[(?P<bracketed>{_TRANSITION})(?: on \{{(?P<group>[^}}]*)\}})?\]|(?P<leading>{_TRANSITION}):) ?(?P<name>.*)",
    re.IGNORECASE,
)
_TAG = re.compile(r"(?<![\w./-])([^\W\d][\w./-]*):([\w*][\w.:/*-]*)")


@dataclass(frozen=True, slots=True)
class Title:
    state: State
    name: str
    tags: list[Tag]


def read_title(line: str) -> Title | None:
    """Only what leads the title is its state: a monitor may well be called "Recovered transactions"."""
    if not (title := _TITLE.fullmatch(line)):
        return None
    group = f" on {title['group']}" if title["group"] else ""
    name = f"{title['marks']}{title['name']}{group}"
    return Title(state_of(title["bracketed"] or title["leading"]), name, tags_in(name))


def is_transition(word: str) -> bool:
    return bool(re.fullmatch(_TRANSITION, word.strip(), re.IGNORECASE))


def state_of(transition: str) -> State:
    word = transition.strip().lower()
    return "recovered" if word == "recovered" else "no_data" if word.endswith("data") else "firing"


def tags_in(text: str) -> list[Tag]:
    return [(key, value.rstrip(".:")) for key, value in _TAG.findall(text)]
