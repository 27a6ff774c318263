"""A plan as both engines' readers give it, and as a table for people."""

from dataclasses import dataclass, field

from dosa_bot import units
from dosa_bot.events import Table
from dosa_bot.language import Language, Words
from dosa_bot.servers.perf.connections import Rows
from dosa_bot.servers.perf.results import fit

_MAX_STEPS = 60
_MAX_BYTES = 6000
_MAX_DETAIL = 200
_ALIKE_SHOWN = 2
_COLUMNS = [
    Words(ko="단계", en="step"),
    Words(ko="예상 행", en="est. rows"),
    Words(ko="실제 행", en="rows"),
    Words(ko="반복", en="loops"),
    Words(ko="시간", en="time"),
    Words(ko="상세", en="detail"),
]
_TITLE = Words(ko="실행 계획", en="Plan")
_COST = Words(ko="비용 {cost:,.0f}", en="cost {cost:,.0f}")
_TOOK = Words(ko="실행 시간 {time}", en="ran in {time}")
_ESTIMATED = Words(ko="추정치이며 실행하지 않음", en="estimates, not run")
_MORE_ALIKE = Words(ko="… 같은 단계 {count:,}개 더", en="… {count:,} more alike")
_CUT = Words(
    ko="{total:,}단계 중 처음 {shown}단계만 표시합니다.", en="Cut: the first {shown} of {total:,} steps."
)


@dataclass(frozen=True, slots=True)
class Step:
    depth: int
    operation: str
    detail: str = ""
    rows: float | None = None  # Estimated, for one loop
    actual_rows: float | None = None  # For one loop
    loops: float | None = None
    milliseconds: float | None = None
    is_cut_short: bool = False  # A LIMIT or a join may stop it, so fewer rows than estimated mean nothing.
    likeness: str = ""  # Equal for neighbours that differ only in their partition


@dataclass(frozen=True, slots=True)
class Scan:
    """One reading of a table."""

    schema: str | None
    table: str
    alias: str
    index: str = ""
    rows_read: float | None = None  # None: `share` of the table
    share: float = 1
    rows_kept: float | None = None  # By its own filter, where that is known
    rows_needed: float | None = None  # After joins and limits too
    condition: str = ""  # As the plan prints it, with its values


@dataclass(frozen=True, slots=True)
class Spill:
    operation: str
    disk_bytes: float | None = None


@dataclass(slots=True)
class Plan:
    steps: list[Step] = field(default_factory=list)
    scans: list[Scan] = field(default_factory=list)
    spills: list[Spill] = field(default_factory=list)
    sorted_rows: float = 0  # The largest sort or temporary table, by estimate
    cost: float | None = None
    milliseconds: float | None = None
    is_generic: bool = False
    # Index and column, where the server itself says that a conversion rules the index out
    conversions: list[tuple[str, str]] = field(default_factory=list)

    @property
    def was_run(self) -> bool:
        return any(step.actual_rows is not None for step in self.steps)

    def table(self, language: Language, notes: list[Words]) -> Table:
        rows = _rows(self.steps, language)
        used = [place for place in range(len(_COLUMNS)) if any(row[place] for row in rows)]
        columns = [_COLUMNS[place].say(language) for place in used]
        shown = fit(
            Rows(columns, [[row[place] for place in used] for row in rows]), _MAX_STEPS, _MAX_BYTES
        ).rows
        if len(shown) < len(rows):
            notes = [*notes, _CUT.fill(shown=len(shown), total=len(rows))]
        facts = [] if self.cost is None else [_COST.fill(cost=self.cost)]
        if self.milliseconds is not None:
            facts.append(_TOOK.fill(time=units.duration(self.milliseconds / 1000)))
        elif not self.was_run:
            facts.append(_ESTIMATED)
        about = "; ".join(each.say(language) for each in facts)
        title = _TITLE.say(language) + (f" ({about})" if about else "")
        notice = " ".join(each.say(language) for each in notes) or None
        return Table(title=title, columns=columns, rows=shown, notice=notice)


def _rows(steps: list[Step], language: Language) -> list[list[str]]:
    rows: list[list[str]] = []
    alike, previous = 0, None
    for step in steps:
        alike = alike + 1 if step.likeness and (step.depth, step.likeness) == previous else 1
        previous, indent = (step.depth, step.likeness), "· " * step.depth
        if alike > _ALIKE_SHOWN + 1:  # The line that counts them takes the place of the third.
            rows[-1] = [indent + _MORE_ALIKE.say(language, count=alike - _ALIKE_SHOWN), *[""] * 5]
            continue
        counts = [
            "" if each is None else f"{each:,.0f}" for each in (step.rows, step.actual_rows, step.loops)
        ]
        time = units.duration(step.milliseconds / 1000).say(language) if step.milliseconds else ""
        rows.append([indent + step.operation, *counts, time, shortened(step.detail, _MAX_DETAIL)])
    return rows


def shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
