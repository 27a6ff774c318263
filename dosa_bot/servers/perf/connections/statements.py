"""What goes to a connection, and what comes back."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from dosa_bot.language import Words
from dosa_bot.servers.perf.failures import DatabaseFailure

STATEMENT_SECONDS = 5.0
CONNECT_SECONDS = 3.0
APPLICATION_NAME = "dosa"
LARGEST_ROW_BYTES = 0xFFFFFF  # MySQL sends a longer one in several packets of this size.
# Past its caps a result is still counted for this long: a short tail is cheaper than a new connection.
_TAIL_ROWS = 5000
_TAIL_BYTES = 1 << 20


@dataclass(frozen=True, slots=True)
class Release:
    flavor: Literal["postgresql", "mysql", "mariadb"]
    version: tuple[int, ...]
    is_aurora: bool = False

    def __str__(self) -> str:
        name = {"postgresql": "PostgreSQL", "mysql": "MySQL", "mariadb": "MariaDB"}[self.flavor]
        return f"{'Aurora ' if self.is_aurora else ''}{name} {'.'.join(map(str, self.version))}"


@dataclass(frozen=True, slots=True)
class Statement:
    sql: str
    max_rows: int = 50_000
    max_bytes: int = 64 << 20
    # Names resolve as they would for the account. Otherwise PostgreSQL looks in pg_catalog alone, so that
    # nobody's function or operator can stand in for one that Dosa's own SQL calls.
    is_users: bool = False
    # PostgreSQL only: values for $1, $2 …. A statement that has them is planned once a connection.
    values: Sequence[str] = ()
    # PostgreSQL only: names and values of settings that hold for this statement alone.
    settings: Sequence[tuple[str, str]] = ()


@dataclass(slots=True)
class Rows:
    """Values are the server's own text, so nothing is rounded, shifted or re-encoded on the way."""

    columns: list[str] = field(default_factory=list)
    rows: list[list[str | None]] = field(default_factory=list)
    seen: int = 0  # Those kept and those only counted
    is_abandoned: bool = False  # The server had more than was seen
    warnings: list[str] = field(default_factory=list)
    notices: list[Words] = field(default_factory=list)  # What a reader must know to take them rightly
    is_applications: bool = False  # Rows that may be read, so not even a password's look-alike is altered
    _bytes: int = 0

    @property
    def is_cut(self) -> bool:
        return self.is_abandoned or self.seen > len(self.rows)

    def records(self) -> list[dict[str, str | None]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def take(self, row: list[str | None], statement: Statement) -> None:
        """Keep the row if the caps allow, and give up on a result that goes far past them."""
        if self.seen < statement.max_rows and self._bytes < statement.max_bytes:
            self.rows.append(row)
        self.seen += 1
        self._bytes += sum(map(len, filter(None, row)))
        self.is_abandoned = (
            self.seen > statement.max_rows + _TAIL_ROWS or self._bytes > statement.max_bytes + _TAIL_BYTES
        )


Outcome = Rows | DatabaseFailure


class RowTooLarge(Exception):
    """A driver holds a whole row in memory before it hands it over, so reading is stopped within the row."""


class Connection(Protocol):
    release: Release

    @property
    def is_idle(self) -> bool:
        """Whether it is open, outside any transaction, and fit for the next caller."""

    async def run(
        self, statements: Sequence[Statement], seconds: float, deliver: Callable[[Outcome], None]
    ) -> None:
        """Deliver one outcome a statement, in order, stopping after a result that was abandoned."""

    async def abort(self, spare: asyncio.Lock) -> None:
        """End on the server whatever is running, and close. Hold `spare` to open a session for that."""

    async def close(self) -> None: ...
