"""The sessions that evidence names: the only ones that the model may give a command to end."""

import re
from collections.abc import Iterable, Iterator

from dosa_bot.events import Event, Finding, Table

# "session 12", "3 waiting (12, 13, 14)", "Also holding it: 12", but no count or duration
_IN_A_FINDING = re.compile(
    r"(?:[Ss]ession |세션 |\(|: )(\d+(?:, \d+)*+)(?![,.]?\d| ?[a-z%]{1,3}\b|[개초분시일건행])"
)
_IN_A_COMMAND = re.compile(r"(?i:prepared|xa rollback) +(.+?);?$|(\d+)")
_ID_COLUMN = re.compile(
    r"(?:\w+_)?(?:pids?|gid|session|session_id|processlist_id|thread_id|connection_id)"
    r"|id|blocked_by|blocker|blocking|waiter|세션",
    re.IGNORECASE,
)


def sessions_in(events: Iterable[Event]) -> Iterator[str]:
    """Also the names of prepared transactions. `events` are of the present, and hold no application rows."""
    for event in events:
        if isinstance(event, Finding):
            yield event.culprit
            yield from (name or number for name, number in _IN_A_COMMAND.findall(event.command or ""))
            for ids in _IN_A_FINDING.findall("\n".join([event.summary, *event.evidence])):
                yield from ids.split(", ")
        elif isinstance(event, Table):
            wanted = [at for at, name in enumerate(event.columns) if _ID_COLUMN.fullmatch(name)]
            for cell in filter(None, (row[at] for row in event.rows for at in wanted)):
                yield from re.findall(r"\d+", cell) if re.fullmatch(r"[\d{}, ]+", cell) else [cell]
