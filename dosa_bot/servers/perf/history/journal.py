"""Sums one server's samples into minutes and its minutes into pages, and saves them."""

import logging
from collections import Counter, deque
from collections.abc import Iterable

from dosa_bot.language import Words
from dosa_bot.servers.perf.diagnosis.workload import Usage
from dosa_bot.servers.perf.failures import DatabaseFailure
from dosa_bot.servers.perf.history.counters import Counted
from dosa_bot.servers.perf.history.pages import Blind, Minute, Page, Trouble, slack_seconds
from dosa_bot.servers.perf.history.pulse import Pulse, abridged
from dosa_bot.store.failover import REDIS_FAILURES
from dosa_bot.store.history import PAGE_SECONDS, HistoryStore

log = logging.getLogger(__name__)

KEPT_LOADS = 8
# The same finding after a shorter break is the same trouble. Standing ones are looked at once a minute.
SAME_TROUBLE_SECONDS = 130
# A page is written again every minute, so a crowded one ends early.
_MOST_TEXTS = 250
_MOST_TROUBLES = 30
_MOST_UNSAVED_PAGES = 6


class Journal:
    def __init__(self, server: str, store: HistoryStore, interval: float, now: float) -> None:
        self._server = server
        self._store = store
        self._page = Page(start=now, interval=interval)
        self._places = {"": 0}
        self._unsaved: deque[Page] = deque(maxlen=_MOST_UNSAVED_PAGES)  # Ended, and waiting for Redis
        self.minute = int(now // 60)
        self._samples = self._connections = 0
        self._load: Counter[tuple[str, str, str]] = Counter()

    def add_pulse(self, now: float, pulse: Pulse) -> None:
        runs, at = self._page.sampled, int(now)
        if runs and 0 <= at - runs[-1][1] <= slack_seconds(self._page.interval):
            runs[-1] = (runs[-1][0], at)
        else:
            runs.append((at, at))
        self._samples += 1
        self._connections = max(self._connections, pulse.connections)
        for each in pulse.active:
            self._load[each.wait, each.client[:64], abridged(each.statement)] += each.count

    def add_trouble(self, trouble: Trouble) -> None:
        troubles = self._page.troubles
        for place, known in enumerate(troubles):
            is_same = (known.kind, known.culprit) == (trouble.kind, trouble.culprit)
            if is_same and trouble.first - known.last <= SAME_TROUBLE_SECONDS:
                troubles[place] = known.joined(trouble)
                return
        troubles.append(trouble)

    def add_blind(self, now: float, what: Words | None, failure: DatabaseFailure) -> None:
        for known in self._page.blind:
            if (known.what, known.why) == (what, failure.words) and now - known.last <= SAME_TROUBLE_SECONDS:
                known.last = int(now)
                return
        ko = failure.gap(self._server, failure.words, "ko").fix
        en = failure.gap(self._server, failure.words, "en").fix
        advice = Words(ko=ko, en=en) if ko and en else None
        self._page.blind.append(
            Blind(first=int(now), last=int(now), what=what, why=failure.words, fix=advice)
        )

    def end_minute(self, now: float, counted: Counted | None = None) -> None:
        page = self._page
        if self._samples:
            minute = self._summed(self._places)
            if counted:
                minute = minute._replace(
                    counted_seconds=round(counted.seconds),
                    calls=self._rows(counted.heaviest),
                    risen_from=self._rows(counted.risen_from),
                )
            page.minutes.append(minute)
            page.texts = list(self._places)
        self.minute, self._samples, self._connections, self._load = int(now // 60), 0, 0, Counter()
        is_crowded = len(page.texts) > _MOST_TEXTS or len(page.troubles) > _MOST_TROUBLES
        if is_crowded or now // PAGE_SECONDS != page.start // PAGE_SECONDS:
            self._unsaved.append(page)
            self._page, self._places = Page(start=now, interval=page.interval), {"": 0}

    async def save(self) -> None:
        """With the minute so far. What Redis does not take now is offered again next time."""
        places = dict(self._places)
        minutes = [*self._page.minutes, *([self._summed(places)] if self._samples else [])]
        current = self._page.model_copy(update={"minutes": minutes, "texts": list(places)})
        try:
            while self._unsaved:
                await self._store.save(self._server, self._unsaved[0].start, self._unsaved[0].pack())
                self._unsaved.popleft()
            await self._store.save(self._server, current.start, current.pack())
        except REDIS_FAILURES as error:
            log.info("The history of %s waits for Redis (%s)", self._server, type(error).__name__)

    def _summed(self, places: dict[str, int]) -> Minute:
        ranked = self._load.most_common()
        load = Counter(dict(ranked[:KEPT_LOADS]))
        for (wait, _, _), count in ranked[KEPT_LOADS:]:
            load[wait, "", ""] += count
        rows = [
            (_place(places, wait), _place(places, client), _place(places, statement), count)
            for (wait, client, statement), count in load.items()
        ]
        # In one order from minute to minute, they compress better.
        return Minute(self.minute, self._samples, self._connections, sorted(rows))

    def _rows(self, usages: Iterable[tuple[str, Usage]]) -> tuple[tuple[int, int, int], ...]:
        return tuple(
            sorted(
                (_place(self._places, text), _rounded(each.calls), _rounded(each.seconds * 1000))
                for text, each in usages
            )
        )


def _place(places: dict[str, int], text: str) -> int:
    return places.setdefault(text, len(places))


def _rounded(value: float) -> int:
    """To three digits: the rest is noise, which does not compress."""
    return round(float(f"{value:.3g}"))
