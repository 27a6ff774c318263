"""What the assistant and Dosa's own MCP servers add to MCP.

Any client gets a tool's result as compact text, once. The assistant also asks, in the request's `_meta`,
for the same result as events, which go to people without passing through the model. An event that
should not wait for the rest also travels ahead, as the message of a progress notification.

A write tool, listed with `read_only_hint` False, is called in phases:

    plan     with its arguments        changes nothing     -> PLAN, or an ordinary error
    apply    with PAYLOAD, WRITE_ID    does it             -> OUTCOME
    verify   with PAYLOAD, WRITE_ID    changes nothing     -> OUTCOME

`apply` and `verify` ignore the arguments. An error with no OUTCOME means that the call was refused before
anything was tried. With no phase, one call plans and applies.
"""

from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue

from dosa_bot.language import Words

# Request `_meta`
LANGUAGE = "dosa/language"  # "ko" or "en": the language of the events. The text is always English.
WANT_EVENTS = "dosa/want_events"
WITHHOLD_ROWS = "dosa/withhold_rows"  # True treats the server as `read_rows: false` for this call
HIDDEN_SERVERS = "dosa/hidden_servers"  # Names that this asker may not learn of: left out of every list
PHASE = "dosa/phase"  # "plan", "apply" or "verify"
PAYLOAD = "dosa/payload"  # `Plan.payload`, unchanged
WRITE_ID = "dosa/write_id"  # Unique to one approved write, and the same in its apply and verify
AUTHOR = "dosa/author"  # Who signs a note, in its plan. No argument: a model must not choose that.
WRITE_ID_PATTERN = r"[A-Za-z0-9_-]{8,64}"

# Result `_meta`: every event of the call in order, including those that were sent ahead
EVENTS = "dosa/events"
PLAN = "dosa/plan"
OUTCOME = "dosa/outcome"
IS_WHOLE = "dosa/is_whole"  # Only on a query of application data: its table holds every row and value

# In an HTTP request's ASGI `scope["state"]`: False makes that request read only
MAY_WRITE = "may_write"

# A resource of the perf server: a JSON list of {"name", "engines", "description": {"ko", "en"}}
REPORTS_URI = "dosa://reports"


class Plan(BaseModel):
    """What a write would do. Its words are plain text from anywhere, so a front end escapes them."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    title: Words
    lines: list[Words]
    servers: list[str]  # The inventory servers that it touches
    payload: dict[str, JsonValue]  # What will be sent, but for the mark of the write's id


class Undo(BaseModel):
    """Another write on the same MCP server, to be planned and approved like any other."""

    model_config = ConfigDict(frozen=True)

    label: Words
    tool: str
    arguments: dict[str, JsonValue]


class Outcome(BaseModel):
    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    # `not_done` is sure. After `unknown`, wait and verify; never apply again blindly.
    state: Literal["done", "not_done", "unknown"]
    summary: Words  # What happened, or why not
    link: str | None = None
    undo: Undo | None = None
