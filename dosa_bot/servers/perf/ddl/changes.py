"""What one statement of a migration would do, in terms that both engines share."""

from dataclasses import dataclass, field
from enum import IntEnum

from dosa_bot.errors import DosaError
from dosa_bot.language import Words
from dosa_bot.servers.perf.guard import refusals

MAX_STATEMENTS = 100


class NothingToReview(DosaError):
    ko = "검토할 문장이 없습니다. ALTER TABLE이나 CREATE INDEX 같은 DDL을 보내 주세요."
    en = "There is nothing to review. Send DDL, such as ALTER TABLE or CREATE INDEX."


def check_count(statements: int) -> None:
    if statements > MAX_STATEMENTS:
        raise refusals.TooLong(limit=f"{MAX_STATEMENTS} statements")


class Work(IntEnum):
    """Cheapest first."""

    CATALOGUE = 0
    SCAN = 1
    INDEX = 2
    REWRITE = 3


class Blocks(IntEnum):
    NOTHING = 0
    WRITES = 1
    EVERYTHING = 2


@dataclass(frozen=True, slots=True)
class Target:
    """A table that the statement locks."""

    key: str  # PostgreSQL's oid, or `schema.name` on MySQL. Empty for one that this migration creates.
    name: str
    rows: float | None = None
    size_bytes: float | None = None


@dataclass(frozen=True, slots=True)
class Hold:
    target: Target
    lock: str  # PostgreSQL's mode, or MySQL's LOCK=
    blocks: Blocks  # While the work goes on
    # The lock whose holders it must wait out, where that is stronger than the one that it keeps
    waits_like: str = ""


@dataclass(slots=True)
class Change:
    sql: str
    holds: list[Hold] = field(default_factory=list)  # The first is on the table that is changed.
    work: Work = Work.CATALOGUE
    also_reads: list[Target] = field(default_factory=list)  # While it holds its locks
    is_open_ended: bool = False  # It works on rows, under the locks of earlier statements.
    if_wrapped: Words | None = None  # A caution for a tool that runs the file as one transaction
    algorithm: str = ""  # MySQL's
    failure: Words | None = None  # Why the server would refuse it
    cautions: list[Words] = field(default_factory=list)  # Lost data, a broken application
    unknowns: list[Words] = field(default_factory=list)  # With any, the lock and work are lower bounds.
    safer: list[Words] = field(default_factory=list)
    command: str | None = None
    has_lock_timeout: bool = False
    is_made_concurrent: bool = False  # By its safer form, which then needs no time-out
    awaits_snapshots: bool = False  # PostgreSQL's concurrent index builds do.

    @property
    def blocks(self) -> Blocks:
        return max((hold.blocks for hold in self.holds if hold.target.key), default=Blocks.NOTHING)

    def needs(self, work: Work) -> None:
        self.work = max(self.work, work)


UNKNOWN_FORM = Words(ko="Dosa가 모르는 구문입니다: {what}", en="Dosa has no rule for {what}.")
NOT_DDL = Words(
    ko="DDL이 아니라 행을 읽거나 바꾸는 문장입니다. `explain`으로 확인하세요.",
    en="It is not DDL: it reads or changes rows. `explain` shows how it finds them.",
)
NO_TABLE = Words(
    ko="{name} 이름의 객체가 없거나 이 계정에 보이지 않습니다.",
    en="{name} does not exist, or this account cannot see it.",
)
NO_COLUMN = Words(ko="{column} 컬럼이 없습니다.", en="There is no column {column}.")
HAS_COLUMN = Words(ko="{column} 컬럼이 이미 있습니다.", en="The column {column} already exists.")
LOSES_DATA = Words(
    ko="{name}의 데이터가 사라지며 되돌릴 수 없습니다.", en="The data in {name} is lost for good."
)
BREAKS_CLIENTS = Words(
    ko="아직 {name} 이름을 쓰는 코드는 그 즉시 실패합니다.",
    en="Code that still uses the name {name} fails at once.",
)
DUPLICATE_INDEX = Words(
    ko="{index} 인덱스가 이미 같은 컬럼으로 시작합니다.",
    en="The index {index} already starts with these columns.",
)
LOSES_INDEX = Words(
    ko="{index} 인덱스를 쓰던 문장은 느려집니다. 리더에서도 쓰이지 않는지 확인하세요.",
    en="Statements that use {index} will slow down. Check that readers do not use it either.",
)
