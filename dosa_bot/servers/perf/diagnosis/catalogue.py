"""The slower part of a snapshot, as typed records: tables, indexes, keys and settings."""

import re
from dataclasses import dataclass, field

from dosa_bot.servers.perf.quoting import identifier


@dataclass(slots=True)
class Table:
    schema: str = ""
    name: str = ""
    quoted: str = ""  # As SQL must write it
    path: str | None = None  # InnoDB's own name for it, such as shop/orders#p#p0

    def __post_init__(self) -> None:
        if self.path:
            # MariaDB keeps the file name's escapes here.
            plain = re.sub("@([0-9a-f]{4})", lambda code: chr(int(code[1], 16)), self.path)
            self.schema, _, self.name = re.split("#[pP]#", plain)[0].partition("/")
        self.quoted = self.quoted or f"{identifier(self.schema, 'mysql')}.{identifier(self.name, 'mysql')}"

    @property
    def label(self) -> str:
        return f"{self.schema}.{self.name}"


@dataclass(slots=True)
class TableStats(Table):
    analyzed_rows: float | None = None
    live_rows: float = 0
    dead_rows: int = 0
    changed_rows: int = 0  # Since the last analyze
    scanned_rows: int = 0
    pages: int = 0
    index_bytes: int = 0  # MySQL
    last_key: float = 0  # MySQL
    vacuumed_seconds_ago: float | None = None
    is_autovacuumed: bool = False  # In the last few minutes
    is_autoanalyzed: bool = False
    is_autovacuum_off: bool = False
    is_being_vacuumed: bool = False

    @property
    def rows(self) -> float:
        # A statistics reset leaves no live rows, and the planner's figure may be stale.
        return max(self.live_rows, self.analyzed_rows or 0)


@dataclass(slots=True)
class TableSpace(Table):
    bytes: float = 0
    needed_bytes: float | None = None  # None when it cannot be estimated


@dataclass(slots=True)
class Key(Table):
    column: str = ""
    type: str = ""
    used: float = 0
    ceiling: float = 0
    is_readable: bool = True
    total: int = 0  # How many there are, when only some were read


@dataclass(slots=True)
class Index:
    schema: str
    table: str
    name: str
    keys: str = ""  # One comparable word a key, with commas between
    quoted: str = ""
    method: str = ""
    included: str = ""
    condition: str = ""  # Alike for the same expressions and predicate
    is_unique: bool = False
    is_valid: bool = True
    is_visible: bool = True
    is_nullable: bool = False
    is_required: bool = False  # By a constraint, a parent index or replication
    is_being_built: bool = False
    serves_foreign_key: bool = False
    scans: int = 0  # PostgreSQL
    bytes: int = 0


@dataclass(frozen=True, slots=True)
class Wraparound:
    database: str
    transaction_age: int
    multixact_age: int
    table: str | None = None


@dataclass(frozen=True, slots=True)
class Catalogue:
    tables: list[TableStats] = field(default_factory=list)
    spaces: list[TableSpace] = field(default_factory=list)
    keys: list[Key] = field(default_factory=list)
    keyless: list[TableStats] = field(default_factory=list)
    indexes: list[Index] = field(default_factory=list)
    unread_indexes: list[Index] = field(default_factory=list)  # Here and on the readers, for long enough
    wraparound: list[Wraparound] = field(default_factory=list)
    examined_tables: tuple[int, int] | None = None  # How many of how many, when not all
    settings: dict[str, str] = field(default_factory=dict)
