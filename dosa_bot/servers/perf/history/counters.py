"""Turns a server's statement counters into what each statement did since the last reading."""

import json
import re
from dataclasses import dataclass, field

from dosa_bot.masking import mask_sql, scrub_credentials
from dosa_bot.servers.perf.connections import Database
from dosa_bot.servers.perf.diagnosis.probes import Prober
from dosa_bot.servers.perf.diagnosis.workload import Usage
from dosa_bot.servers.perf.history.pulse import abridged, read

KEPT_STATEMENTS = 12
_CANDIDATES = 20  # Some will turn out to be monitoring.
_KNOWN_TEXTS = 300
_LONGEST_SECONDS = 150  # Growth over a longer time belongs to no one minute.
_MONITORING = re.compile(
    r"^(begin|start transaction|set|show|rollback|savepoint)\b"
    r"|\b(pg_catalog|information_schema|performance_schema|pg_(stat\w+|locks|extension|roles|settings|has_role))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Counted:
    """By masked statement."""

    seconds: float
    heaviest: list[tuple[str, Usage]]
    # The reading before, of those that were not among the heaviest then and have at least doubled
    risen_from: list[tuple[str, Usage]] = field(default_factory=list)


def growth(before: dict[str, str], now: dict[str, str]) -> dict[str, Usage]:
    """Each value is "calls milliseconds since". A new `since` is a reset, even if the calls have caught up."""
    grown = {}
    for key, counts in now.items():
        if (earlier := before.get(key)) != counts:
            usage, since = _parse(key, counts)
            old, old_since = _parse(key, earlier) if earlier else (None, None)
            is_continued = old is not None and old_since == since and old.seconds <= usage.seconds
            grown[key] = usage.minus(old if is_continued else None)
    return grown


def _parse(key: str, counts: str) -> tuple[Usage, list[str]]:
    calls, milliseconds, *since = counts.split()
    return Usage(key, calls=int(calls), seconds=int(milliseconds) / 1000), since


class CounterReader:
    def __init__(self) -> None:
        self._read_at: float | None = None
        self._totals = "{}"  # As JSON, which takes a third of a dictionary's memory
        self._lesser: dict[str, Usage] = {}  # The last growth of those that were not kept
        self._texts: dict[str, str] = {}

    def forget(self) -> None:
        """The next reading may be of another server's counters."""
        self._read_at, self._lesser = None, {}

    async def read(self, database: Database, now: float) -> Counted | None:
        """None when there is no earlier reading to subtract. Raises `DatabaseFailure`."""
        seconds = None if self._read_at is None else now - self._read_at
        if seconds is not None and not 0 < seconds <= _LONGEST_SECONDS:
            seconds, self._lesser = None, {}
        # After the first reading, MySQL sends only those that ran since.
        rows = await read(database, "counters", {"seconds": None if seconds is None else round(seconds) + 30})
        totals: dict[str, str] = {}
        for [cell] in rows.rows:
            totals |= json.loads(cell or "{}")
        before = {} if seconds is None else json.loads(self._totals)
        self._read_at = now
        self._totals = json.dumps(before | totals if database.engine == "mysql" else totals)
        return None if seconds is None else await self._heaviest(database, seconds, growth(before, totals))

    async def _heaviest(self, database: Database, seconds: float, grown: dict[str, Usage]) -> Counted:
        earlier, self._lesser = self._lesser, grown
        working = (each for each in grown.values() if each.calls and self._texts.get(each.id) != "")
        top = sorted(working, key=lambda each: (-each.seconds, -each.calls))[:_CANDIDATES]
        await self._learn_texts(database, [each.id for each in top])
        heaviest = [(text, each) for each in top if (text := self._texts.get(each.id))][:KEPT_STATEMENTS]
        risen_from = [
            (text, earlier[each.id])
            for text, each in heaviest
            if each.id in earlier and each.seconds >= max(2 * earlier[each.id].seconds, 1)
        ]
        for _, each in heaviest:
            del self._lesser[each.id]
        return Counted(seconds, heaviest, risen_from)

    async def _learn_texts(self, database: Database, ids: list[str]) -> None:
        """Only once for each: PostgreSQL reads its whole file of texts to find one."""
        if len(self._texts) > _KNOWN_TEXTS:
            self._texts.clear()
        if unknown := [each for each in ids if each not in self._texts]:
            sample = await Prober.starting_now(database).sample(["statement_texts"], {"ids": unknown})
            if sample.blind:
                raise sample.blind["statement_texts"].failure
            for row in sample.rows["statement_texts"].records():
                masked = scrub_credentials(mask_sql(row["text"] or "", database.engine))
                self._texts[row["id"] or ""] = "" if _MONITORING.search(masked) else abridged(masked)
