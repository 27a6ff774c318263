"""SHOW ENGINE INNODB STATUS, which quotes statements and dumps the bytes of locked rows."""

import re

from dosa_bot.masking import mask_sql

_SECTION = re.compile(r"^-{3,}\n([A-Z][A-Z/ ]+)\n[-=]{3,}$", re.MULTILINE)
_COUNTERS_ONLY = {
    "BACKGROUND THREAD",
    "SEMAPHORES",
    "FILE I/O",
    "INSERT BUFFER AND ADAPTIVE HASH INDEX",
    "LOG",
    "BUFFER POOL AND MEMORY",
    "INDIVIDUAL BUFFER POOL INFO",
    "ROW OPERATIONS",
}
_SESSION_LINE = re.compile(r"(MySQL|MariaDB) thread id \d+")
_OWN_LINE = re.compile(
    r"(---)?TRANSACTION \(?\w+\)?,|\*\*\* (\(\d+\) |WE ROLL|WAITING|CONFLICTING)|mysql tables in use|"
    r"(LOCK WAIT |ROLLING BACK )?\d+ lock struct|(RECORD LOCKS|TABLE LOCK) |------- TRX HAS BEEN|-{10,}$|"
    r"Trx (id counter|read view)|Purge done for|History list length|LIST OF TRANSACTIONS|"
    r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d (0x[0-9a-f]+|\d+)( Transaction:)?$|Foreign key constraint fails for"
)


def sections(status: str) -> dict[str, str]:
    """Each section under its title, with statements masked and rows left out."""
    _, *parts = _SECTION.split(status)
    return {
        title: body.strip("\n") if title in _COUNTERS_ONLY else _without_values(body)
        for title, body in zip(parts[::2], parts[1::2], strict=True)
    }


def mask_status(status: str) -> str:
    return "\n".join(f"--- {title} ---\n{body}" for title, body in sections(status).items())


def _without_values(body: str) -> str:
    kept: list[str] = []
    statement: list[str] | None = None  # A session's line is followed by its statement.
    for line in [*body.split("\n"), "-" * 10]:
        if _SESSION_LINE.match(line) or _OWN_LINE.match(line):
            if masked := mask_sql("\n".join(statement or []), "mysql"):
                kept.append(masked)
            statement = [] if _SESSION_LINE.match(line) else None
            kept.append(line)
        elif statement is not None:
            statement.append(line)
    return "\n".join(kept[:-1])
