"""What is stored: up to an hour of one server, as compressed JSON. Times are Unix seconds.

A minute refers to waits, clients and statements by their place in the page's `texts`. Statements are masked
before they get here.
"""

import logging
import zlib
from typing import Literal, NamedTuple

from pydantic import BaseModel, ValidationError

from dosa_bot.events import Severity
from dosa_bot.language import Words

log = logging.getLogger(__name__)


class Minute(NamedTuple):
    number: int  # Since 1970
    samples: int
    connections: int  # The most
    # Wait, client, statement, and its active sessions summed over the samples. The lesser ones keep only
    # their wait.
    load: list[tuple[int, int, int, int]]
    counted_seconds: int = 0  # How long `calls` were counted for; 0 when they could not be
    calls: tuple[tuple[int, int, int], ...] = ()  # The heaviest: statement, calls, milliseconds
    # The same for the minute before, of those that have just jumped into the heaviest
    risen_from: tuple[tuple[int, int, int], ...] = ()


class Trouble(BaseModel):
    """A finding, for as long as it was seen. It has no command: that would outlive its session."""

    kind: str
    severity: Severity
    culprit: str
    client: str | None = None  # Of the session to blame
    first: int
    last: int
    worst_at: int  # When `facts` were true
    waiting: int = 0  # Sessions that waited for a lock then
    facts: list[Words]

    @property
    def weight(self) -> tuple[bool, int, int]:
        return self.severity == "critical", self.waiting, self.worst_at

    def joined(self, other: "Trouble") -> "Trouble":
        ends = {"first": min(self.first, other.first), "last": max(self.last, other.last)}
        return max(self, other, key=lambda each: each.weight).model_copy(update=ends)


class Blind(BaseModel):
    """A time in which something could not be read."""

    first: int
    last: int
    what: Words | None  # None is the whole server.
    why: Words
    fix: Words | None = None


class Page(BaseModel):
    version: Literal[1] = 1
    start: float
    interval: float
    sampled: list[tuple[int, int]] = []  # The first and last sample of each unbroken run
    texts: list[str] = [""]
    minutes: list[Minute] = []
    troubles: list[Trouble] = []
    blind: list[Blind] = []

    def pack(self) -> bytes:
        return zlib.compress(self.model_dump_json().encode())


def unpack(packed: bytes) -> Page | None:
    try:
        return Page.model_validate_json(zlib.decompress(packed))
    except (zlib.error, ValidationError):
        log.warning("Skipped a page of history that this release cannot read")
        return None


def slack_seconds(interval: float) -> float:
    """Samples further apart than this have a gap between them."""
    return 2 * interval + 10
