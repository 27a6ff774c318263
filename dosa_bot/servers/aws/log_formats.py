"""Reads the engines' logs into entries, which still hold row values.

Text before a piece's first heading is dropped: it may begin inside a literal, where masking would take
the values for code.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import UTC, datetime

_TIME = r"(?P<at>\d{4}-\d\d-\d\d[T ] ?\d{1,2}:\d\d:\d\d)(?:\.\d+)?(?P<offset> ?[-+]\d\d(?::?\d\d)?)?"
# Whatever log_line_prefix puts between the time, the process id and the level
_POSTGRESQL = re.compile(
    rf"^{_TIME}(?P<who>[^\n]{{0,300}}?)\[(?P<pid>\d+)\][^\n]{{0,300}}?\b"
    r"(?P<level>[A-Z]{3,9}):  ",
    re.MULTILINE,
)
_DURATION = re.compile(r"duration: ([\d.]+) ms  (?:statement|(?:execute|parse|bind) [^:]*): (.*)", re.DOTALL)
_MYSQL_SLOW = re.compile(
    r"^(?:# Time: [^\n]*\n)?# User@Host: (?P<user>[^\[\n]*)[^\n]*\n(?:# Thread_id[^\n]*\n)?"
    r"# Query_time: (?P<seconds>[\d.]+) +Lock_time: (?P<lock>[\d.]+)"
    r"[^\n]*?Rows_examined: (?P<rows>\d+)[^\n]*\n"
    r"(?:#[^\n]*\n)*(?:use [^\n]*;\n)?SET [\w=,]*?timestamp=(?P<at>\d+)[\d.]*;\n",
    re.MULTILINE,
)
_MYSQL_BANNER = re.compile(r"^\S+, Version: [^\n]* started with:$", re.MULTILINE)
_MYSQL_ERROR = re.compile(rf"^{_TIME}Z? +\d+ \[(?P<level>\w+)\] ", re.MULTILINE)
_ORACLE = re.compile(rf"^{_TIME}\s*$", re.MULTILINE)

# PostgreSQL logs these at the same level as every connection and checkpoint.
NOTABLE = (
    "still waiting for",
    "terminated by signal",
    "occurring too frequently",
    "temporary file",
    "database system",
    "could not",
)


@dataclass(frozen=True, slots=True)
class Slow:
    at: datetime
    sql: str
    seconds: float
    user: str = ""
    rows_examined: int | None = None
    lock_seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Message:
    at: datetime
    level: str
    text: str
    sql: str = ""
    is_notable: bool = True


Entry = Slow | Message


def _records(heading: re.Pattern[str], pieces: Iterable[str]) -> Iterator[tuple[re.Match[str], str]]:
    for piece in pieces:
        found = list(heading.finditer(piece))
        for index, each in enumerate(found):
            end = found[index + 1].start() if index + 1 < len(found) else len(piece)
            yield each, piece[each.end() : end].strip()


def _moment(heading: re.Match[str]) -> datetime | None:
    """RDS logs in UTC, unless the line gives an offset."""
    text = re.sub(r"[T ] ?(\d):", r"T0\1:", heading["at"]) + (heading["offset"] or "Z").strip()
    try:
        return datetime.fromisoformat(text).astimezone(UTC)
    except (ValueError, OverflowError):
        return None


def read_postgresql(pieces: Iterable[str]) -> list[Entry]:
    """DETAIL, CONTEXT and their kind are dropped whole, since that is where rows and parameters go."""
    entries: list[Entry] = []
    latest: dict[str, int] = {}
    for heading, text in _records(_POSTGRESQL, pieces):
        at, level, pid = _moment(heading), heading["level"], heading["pid"]
        if at is None:
            continue
        if level == "STATEMENT" and pid in latest:
            before = entries[index := latest.pop(pid)]
            if isinstance(before, Message) and (at - before.at).total_seconds() <= 1:
                entries[index] = replace(before, sql=text)
        elif level == "LOG" and (slow := _DURATION.fullmatch(text)):
            user = re.search(r":([^:@]*)@", heading["who"])
            entries.append(Slow(at, slow[2], float(slow[1]) / 1000, user[1] if user else ""))
        elif level in ("LOG", "WARNING", "ERROR", "FATAL", "PANIC"):
            # Only the server's own opening words count, not those of a statement or plan that it quotes.
            opening = re.split(r"[:\"\n]", text, maxsplit=1)[0]
            is_notable = level != "LOG" or any(each in opening for each in NOTABLE)
            latest[pid] = len(entries)
            entries.append(Message(at, level, text, is_notable=is_notable))
    return entries


def read_mysql_slow(pieces: Iterable[str]) -> list[Entry]:
    return [
        Slow(
            datetime.fromtimestamp(int(heading["at"][:11]), UTC),
            _MYSQL_BANNER.split(text)[0].strip().removesuffix(";"),
            float(heading["seconds"]),
            heading["user"].strip(),
            int(heading["rows"]),
            float(heading["lock"]),
        )
        for heading, text in _records(_MYSQL_SLOW, pieces)
    ]


def read_mysql_errors(pieces: Iterable[str]) -> list[Entry]:
    """Only an entry's first line: a deadlock or crash report goes on to dump rows."""
    return [
        Message(at, heading["level"].upper(), text.partition("\n")[0].strip())
        for heading, text in _records(_MYSQL_ERROR, pieces)
        if (at := _moment(heading)) and text
    ]


def read_oracle_alerts(pieces: Iterable[str]) -> list[Entry]:
    return [
        Message(at, "", text)
        for heading, text in _records(_ORACLE, pieces)
        if (at := _moment(heading)) and text
    ]
