"""An answer is a stream of these events, which each front end draws in its own way.

Their text is already in the asker's language. It is plain text and may be anything that a database held,
so a front end escapes it. Only `Text` is Markdown.
"""

import datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from dosa_bot.language import Language, Words

Severity = Literal["critical", "warning", "info"]
Intent = Literal["diagnose", "look_up", "act", "data", "unclear"]
VerdictName = Literal["act_now", "expected", "could_not_tell"]

VERDICT_NAMES: dict[VerdictName, Words] = {
    "act_now": Words(ko="즉시 조치", en="Act now"),
    "expected": Words(ko="예상된 현상", en="Expected"),
    "could_not_tell": Words(ko="판단 불가", en="Could not tell"),
}


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Window(_Frozen):
    start: AwareDatetime
    end: AwareDatetime


class Route(_Frozen):
    type: Literal["route"] = "route"
    servers: list[str]
    window: Window | None = None  # None means now
    intent: Intent
    language: Language


class Progress(_Frozen):
    type: Literal["progress"] = "progress"
    step: str


class Verdict(_Frozen):
    """What to make of an alert. It comes before the findings, notes and gaps that it rests on."""

    type: Literal["verdict"] = "verdict"
    server: str
    verdict: VerdictName
    summary: str
    alert: str | None = None  # Its name, for readers who have not seen it
    ruled_out: list[str] = []
    not_visible: list[str] = []

    @property
    def name(self) -> Words:
        return VERDICT_NAMES[self.verdict]


class Finding(_Frozen):
    type: Literal["finding"] = "finding"
    server: str
    kind: str
    severity: Severity
    culprit: str
    summary: str
    evidence: list[str]
    next_step: str
    command: str | None = None  # The SQL of the next step, for a person to run
    risk: str | None = None


class Gap(_Frozen):
    """What could not be checked, why, and how to mend that."""

    type: Literal["gap"] = "gap"
    server: str | None = None
    what: str
    why: str
    fix: str | None = None


class Checked(_Frozen):
    """Ends one server's diagnosis: whether it answered, and what was seen there."""

    type: Literal["checked"] = "checked"
    server: str
    answered: bool
    summary: str


class Note(_Frozen):
    """A section of the team's notes that bears on the question. Its words are as the team wrote them."""

    type: Literal["note"] = "note"
    server: str | None  # The writer, also when a reader was asked about; None when no server was
    document: str
    section: str
    text: str
    date: datetime.date  # The one that it states, or else when its document last changed
    review_by: datetime.date | None = None
    is_overdue: bool = False
    window: str | None = None  # As written: `daily 00:30-02:00`
    expected: str | None = None
    covers: bool = False  # More than half of the asked time lies in its window
    run: Window | None = None  # The run of its window that overlaps the asked time most


class Text(_Frozen):
    """The next piece of the answer's prose."""

    type: Literal["text"] = "text"
    text: str
    # Characters to take off the end of the prose first: a stream that broke is written again.
    retract: int = 0


class Sql(_Frozen):
    type: Literal["sql"] = "sql"
    server: str
    sql: str


class Table(_Frozen):
    type: Literal["table"] = "table"
    title: str
    columns: list[str]
    rows: list[list[str | None]]  # Values as the server wrote them; None is NULL
    notice: str | None = None  # Says so when rows were left out
    id: str | None = None  # What the model calls it in a marker


class Series(_Frozen):
    name: str
    points: list[tuple[AwareDatetime, float]] = []
    values: list[float | None] = []  # In place of points: one for each of the chart's categories
    gaps: list[AwareDatetime] | None = (
        None  # The points after which data is missing; None goes by their spacing
    )


class Chart(_Frozen):
    type: Literal["chart"] = "chart"
    title: str
    unit: str
    series: list[Series]
    id: str | None = None
    kind: Literal["line", "bar", "pie"] = "line"  # Bars and pies need categories
    categories: list[str] = []
    is_ordered: bool = False  # The categories are periods or the like, and run left to right
    is_unfinished: bool = False  # The last of them is not over yet
    is_stacked: bool = False
    mark: AwareDatetime | None = None  # Such as when the alert fired
    notice: str | None = None  # Says so when it is not the whole result


class Clarify(_Frozen):
    type: Literal["clarify"] = "clarify"
    question: str
    options: list[str] = []


class Approval(_Frozen):
    """A write that waits for a decision. Nothing has been done."""

    type: Literal["approval"] = "approval"
    id: str
    title: str
    lines: list[str]
    servers: list[str]
    expires_at: AwareDatetime


class Offer(_Frozen):
    """A next step to press. Taking up a write leads to an approval."""

    type: Literal["offer"] = "offer"
    id: str
    label: str
    action: Literal["write", "check_again"] = "write"


class Error(_Frozen):
    type: Literal["error"] = "error"
    message: str
    next_step: str | None = None


class Done(_Frozen):
    """Ends every answer, whatever went wrong."""

    type: Literal["done"] = "done"
    model_calls: int = 0
    input_tokens: int = 0  # The whole prompt, cached or not
    cached_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    seconds: float = 0.0
    unsupported_figures: int = 0  # Numbers and ids in the model's prose that no evidence bears out


Event = Annotated[
    Route
    | Progress
    | Verdict
    | Finding
    | Gap
    | Checked
    | Note
    | Text
    | Sql
    | Table
    | Chart
    | Clarify
    | Approval
    | Offer
    | Error
    | Done,
    Field(discriminator="type"),
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)
