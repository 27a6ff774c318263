"""Watches one server in three depths: its pulse, then its sessions and locks, then a whole diagnosis."""

import asyncio
import logging
import math
import time
from collections.abc import Callable

from dosa_bot.events import Finding
from dosa_bot.inventory.thresholds import Thresholds
from dosa_bot.language import Words
from dosa_bot.servers.perf.connections import Database, Fleet
from dosa_bot.servers.perf.diagnosis.activity import Activity
from dosa_bot.servers.perf.diagnosis.activity_reader import ActivityReader
from dosa_bot.servers.perf.diagnosis.causes import Cause, rank
from dosa_bot.servers.perf.diagnosis.diagnose import Diagnostician, activity_causes
from dosa_bot.servers.perf.diagnosis.probes import Blindness, Prober
from dosa_bot.servers.perf.diagnosis.rules import locks
from dosa_bot.servers.perf.diagnosis.rules.sessions import refused_as_full
from dosa_bot.servers.perf.failures import ConnectionsFull, DatabaseFailure, LoginRefused
from dosa_bot.servers.perf.history.counters import Counted, CounterReader
from dosa_bot.servers.perf.history.journal import Journal
from dosa_bot.servers.perf.history.pages import Trouble
from dosa_bot.servers.perf.history.pulse import FILES, Pulse, take_pulse
from dosa_bot.servers.toolset import Call

log = logging.getLogger(__name__)

SLOW_SECONDS = 1.0  # A pulse that takes longer is a sign that the server struggles.
DIAGNOSE_EVERY_SECONDS = 300
_LONGEST_REST = 6  # In intervals
_REST_AFTER_REFUSED_LOGIN_SECONDS = 300  # Repeated failures can lock the account, or block the host.
_LOOK_AT_TROUBLE_SECONDS = 60
_LOOK_AT_CALM_SECONDS = 600
_SURGE_SESSIONS = 4
_UNSEEN_HOLDER = ("lock_chain", "unknown")
_UPTIME_ERROR_SECONDS = 15  # A look may take this long.
# The watcher follows these from sample to sample, which a diagnosis cannot.
_FOLLOWED = {
    "lock_chain",
    "ddl_lock_queue",
    "hot_row",
    "long_transaction",
    "runaway_query",
    "connection_saturation",
}


class Watcher:
    def __init__(
        self,
        fleet: Fleet,
        database: Database,
        journal: Journal,
        diagnostician: Diagnostician,
        diagnosing: asyncio.Semaphore,
        clock: Callable[[], float],
    ) -> None:
        self._fleet, self._database, self._journal = fleet, database, journal
        self._diagnostician, self._diagnosing, self._clock = diagnostician, diagnosing, clock
        self._limits = fleet.inventory.perf.thresholds
        self._interval = self._rest = fleet.inventory.history.interval
        self._reader, self._counters = ActivityReader(), CounterReader()
        self._life: str | None = None
        self._usual_load: float | None = None
        self._is_save_due = True
        self.diagnosis: asyncio.Task[None] | None = None
        self._diagnosed_at = -math.inf
        # As of the last look
        self._looked_at = -math.inf
        self._signs: set[str] = set()
        self._found: dict[tuple[str, str], str] = {}
        self._is_full = False
        self._blind: list[Blindness] = []
        self._crowded_at = math.inf  # The connections at which some limit may be near
        self._started_at = math.inf

    async def sample(self) -> float:
        """Returns the seconds from this sample to the next."""
        now, began = self._clock(), time.monotonic()
        try:
            pulse = await take_pulse(self._database)
        except DatabaseFailure as failure:
            self._miss(now, failure)
        else:
            await self._note(now, pulse, is_struggling=time.monotonic() - began > SLOW_SECONDS)
        if self._is_save_due:
            self._is_save_due = False
            await self._journal.save()
        return self._rest

    async def aclose(self) -> None:
        if self.diagnosis and self.diagnosis.cancel():
            await asyncio.wait([self.diagnosis])
        await self._journal.save()

    def _miss(self, now: float, failure: DatabaseFailure) -> None:
        if now // 60 != self._journal.minute:
            self._journal.end_minute(now)
        self._journal.add_blind(now, None, failure)
        if isinstance(failure, ConnectionsFull):
            self._journal.add_trouble(_trouble(refused_as_full(failure), now))
        self._is_save_due = True
        self._back_off()
        if isinstance(failure, LoginRefused):
            self._rest = _REST_AFTER_REFUSED_LOGIN_SECONDS

    def _back_off(self) -> None:
        self._rest = min(self._rest * 2, self._interval * _LONGEST_REST)

    async def _note(self, now: float, pulse: Pulse, is_struggling: bool) -> None:
        if is_struggling:
            self._back_off()
        else:
            self._rest = self._interval
        is_new_life = pulse.groups[0].life != self._life
        if is_new_life:
            self._life, self._looked_at = pulse.groups[0].life, -math.inf
            self._counters.forget()
        if is_new_life or now // 60 != self._journal.minute:
            counted = None if is_struggling else await self._count(now)
            if now // 60 != self._journal.minute:
                self._journal.end_minute(now, counted)
            self._is_save_due = True
        self._journal.add_pulse(now, pulse)

        known = set(self._found)
        if self._should_look(now, pulse):
            await self._look(now, pulse)
        for each in self._blind:
            self._journal.add_blind(now, each.what, each.failure)
        is_bad = (
            self._is_surging(pulse) or bool(self._found.keys() - known) or "critical" in self._found.values()
        )
        # A diagnosis takes working connections, which a full or struggling server needs for itself.
        is_rested = now - self._diagnosed_at >= DIAGNOSE_EVERY_SECONDS and not self._diagnosing.locked()
        if is_bad and is_rested and not self._is_full and not is_struggling:
            await self._diagnosing.acquire()
            self._diagnosed_at = now
            self.diagnosis = asyncio.create_task(self._diagnose(now))
            self.diagnosis.add_done_callback(lambda _: self._diagnosing.release())

    async def _count(self, now: float) -> Counted | None:
        try:
            return await self._counters.read(self._database, now)
        except DatabaseFailure as failure:
            self._journal.add_blind(now, FILES["counters"].description, failure)
            return None

    def _is_surging(self, pulse: Pulse) -> bool:
        load = sum(each.count for each in pulse.active)
        usual = load if self._usual_load is None else self._usual_load
        self._usual_load = usual + (load - usual) * self._interval / 3600
        return load >= 2 * usual + _SURGE_SESSIONS

    def _should_look(self, now: float, pulse: Pulse) -> bool:
        signs = pulse.signs(self._limits)
        # A queue can change its head at any moment. The rest only grow older.
        if "queue" in signs or signs != self._signs or pulse.connections >= self._crowded_at:
            return True
        is_troubled = signs or self._found or self._blind
        return now - self._looked_at >= (_LOOK_AT_TROUBLE_SECONDS if is_troubled else _LOOK_AT_CALM_SECONDS)

    async def _look(self, now: float, pulse: Pulse) -> None:
        limits = self._limits
        try:
            activity, later = await self._reader.read(Prober.starting_now(self._database)), None
            if any(locks.may_be_moving(each, activity, limits) for each in locks.pileups(activity)):
                await asyncio.sleep(limits.sample_seconds)
                later = await self._reader.read(Prober.starting_now(self._database))
        except DatabaseFailure as failure:
            self._journal.add_blind(now, FILES["pulse"].description, failure)
            self._back_off()
            return
        unranked = activity_causes(activity, later, limits)
        self._is_full = any(each.kind == "connection_saturation" for each in unranked)
        causes = [each for each in rank(unranked) if each.severity != "info"]
        for cause in causes:
            # A queue that ends in mid-reading has waiters and no holder. One that is real is there again.
            is_torn = (cause.kind, cause.culprit) == _UNSEEN_HOLDER and not activity.blind
            if not is_torn or _UNSEEN_HOLDER in self._found:
                self._journal.add_trouble(_trouble(cause, now, activity))
        found: dict[tuple[str, str], str] = {(each.kind, each.culprit): each.severity for each in causes}
        self._is_save_due |= found != self._found
        self._looked_at, self._signs, self._found = now, pulse.signs(limits), found
        self._blind = list(activity.blind.values())
        self._crowded_at = pulse.connections + _headroom(activity, limits)
        self._note_restart(now, activity.server.uptime_seconds)

    def _note_restart(self, now: float, uptime: float | None) -> None:
        if uptime is None:
            return
        known, self._started_at = self._started_at, time.monotonic() - uptime
        # One longer ago would be on a page that does not cover its time.
        if self._started_at - known > _UPTIME_ERROR_SECONDS and uptime < _LOOK_AT_CALM_SECONDS:
            at = int(now - uptime)
            times = {"first": at, "last": at, "worst_at": at}
            self._journal.add_trouble(
                Trouble(kind="recent_restart", severity="warning", culprit="server", facts=[], **times)
            )
            self._is_save_due = True

    async def _diagnose(self, now: float) -> None:
        database = self._fleet.database(self._database.server.name)
        try:
            # Asked at once, the two languages share one reading.
            replies = await asyncio.gather(
                self._diagnostician.diagnose(Call("ko"), database),
                self._diagnostician.diagnose(Call("en"), database),
            )
        except Exception:
            log.exception("The recorder's diagnosis of %s failed", database.server.name)
            return
        korean, english = (
            {(each.kind, each.culprit): each for each in reply.events if isinstance(each, Finding)}
            for reply in replies
        )
        for key, en in english.items():
            if key in korean and en.severity != "info" and en.kind not in _FOLLOWED:
                ko, at = korean[key], int(now)
                lines = zip([ko.summary, *ko.evidence], [en.summary, *en.evidence], strict=False)
                facts = [Words(ko=first, en=second) for first, second in lines]
                times = {"first": at, "last": at, "worst_at": at}
                self._journal.add_trouble(
                    Trouble(kind=en.kind, severity=en.severity, culprit=en.culprit, facts=facts, **times)
                )
                self._is_save_due = True


def _trouble(cause: Cause, now: float, activity: Activity | None = None) -> Trouble:
    blamed = activity.sessions.get(cause.culprit) if activity else None
    return Trouble(
        kind=cause.kind,
        severity=cause.severity,
        culprit=cause.culprit,
        client=blamed.client_name if blamed else None,
        first=int(now),
        last=int(now),
        worst_at=int(now),
        waiting=len(activity.waits) if activity else 0,
        facts=[cause.summary, *cause.evidence],
    )


def _headroom(activity: Activity, limits: Thresholds) -> float:
    """How many more connections could bring some limit, of the server, an account or a database, near."""
    rooms = [
        limit.allowed * limits.connections_percent / 100 - activity.used_of(limit)
        for limit in activity.limits
    ]
    return min((room for room in rooms if room > 0), default=math.inf)
