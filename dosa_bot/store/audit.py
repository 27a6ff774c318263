"""The audit log: every step of every write, with who took it. It is a Redis stream that only grows."""

import logging
from typing import Any, Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict, JsonValue, ValidationError
from redis.asyncio import Redis

from dosa_bot.language import Words

log = logging.getLogger(__name__)

STREAM = "dosa:audit"
KEPT_ENTRIES = 100_000

Step = Literal["requested", "refused", "approved", "rejected", "expired", "done", "failed", "unknown"]


class AuditEntry(BaseModel):
    """Its words are plain text from anywhere, so a page escapes them."""

    model_config = ConfigDict(frozen=True)

    version: Literal[1] = 1
    id: str = ""  # Its place in the log, known once it is read
    at: AwareDatetime
    approval: str  # The same in every step of one write
    step: Step
    user: str | None = None  # Who took the step; None is Dosa
    user_name: str | None = None
    channel: str | None = None  # None is the terminal
    tool: str
    servers: list[str] = []
    title: Words
    details: list[Words] = []  # The card's lines when it is requested; later, what happened or why not
    payload: dict[str, JsonValue] | None = None  # What will be sent, when it is requested
    link: str | None = None


class AuditLog:
    """Entries are added by `Approvals`, in the same atomic step as the change that they record."""

    def __init__(self, redis: Redis) -> None:
        self._redis = redis

    async def recent(self, count: int, before: str | None = None) -> list[AuditEntry]:
        """Newest first. `before` is an entry's `id`. Raises Redis's error when Redis is away."""
        records: Any = await self._redis.xrevrange(STREAM, f"({before}" if before else "+", "-", count)
        entries = []
        for entry_id, fields in records:
            try:
                entries.append(
                    AuditEntry.model_validate_json(fields["entry"]).model_copy(update={"id": entry_id})
                )
            except ValidationError:
                log.warning("Skipped an audit entry that this release cannot read")
        return entries
