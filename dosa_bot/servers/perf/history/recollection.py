"""A server's pages, put together again for one window and the hour before it."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Self

from dosa_bot.servers.perf.diagnosis.causes import KINDS
from dosa_bot.servers.perf.history.journal import SAME_TROUBLE_SECONDS
from dosa_bot.servers.perf.history.pages import Blind, Page, Trouble, slack_seconds, unpack
from dosa_bot.store.history import HistoryStore

BEFORE_SECONDS = 3600
_UNSAVED_SECONDS = 60  # A calm server's page is saved once a minute.

Doing = tuple[str, str, str]  # Wait, client and statement; the last two are empty for the lesser ones
Span = tuple[float, float]


@dataclass(slots=True)
class Stretch:
    """One recorded minute, or several summed."""

    start: float
    end: float
    samples: int = 0
    connections: int = 0
    sessions: Counter[Doing] = field(default_factory=Counter)
    counted_seconds: int = 0
    calls: Counter[str] = field(default_factory=Counter)
    milliseconds: Counter[str] = field(default_factory=Counter)
    risen_from: dict[str, tuple[int, int]] = field(default_factory=dict)

    @property
    def load(self) -> float:
        """Average active sessions."""
        return self.sessions.total() / self.samples

    def load_by(self, key: Callable[[Doing], str]) -> list[tuple[str, float]]:
        """Heaviest first."""
        sums: Counter[str] = Counter()
        for doing, count in self.sessions.items():
            sums[key(doing)] += count
        return [(name, count / self.samples) for name, count in sums.most_common()]

    @classmethod
    def summing(cls, parts: Sequence["Stretch"]) -> Self:
        """Of one or more, oldest first."""
        whole = cls(parts[0].start, parts[-1].end, connections=max(each.connections for each in parts))
        for each in parts:
            whole.samples += each.samples
            whole.counted_seconds += each.counted_seconds
            whole.sessions.update(each.sessions)
            whole.calls.update(each.calls)
            whole.milliseconds.update(each.milliseconds)
            whole.risen_from = each.risen_from | whole.risen_from
        return whole


@dataclass(frozen=True, slots=True)
class Recollection:
    start: float
    end: float
    minutes: list[Stretch]  # In the window, oldest first
    earlier: list[Stretch]
    troubles: list[Trouble]  # Most important first
    blind: list[Blind]
    unsampled: list[Span]

    def in_steps(self, most: int) -> list[Stretch]:
        """The window in about `most` steps at most. One with no sample is left out."""
        step = 60 * max(-int((self.start - self.end) // (60 * most)), 1)
        steps: dict[float, list[Stretch]] = defaultdict(list)
        for minute in self.minutes:
            steps[minute.start // step].append(minute)
        return [Stretch.summing(each) for each in steps.values()]


async def recollect(store: HistoryStore, server: str, start: float, end: float, now: float) -> Recollection:
    """Raises Redis's error when Redis is away."""
    packed = await store.pages(server, start - BEFORE_SECONDS, end + 60)
    return await asyncio.to_thread(lambda: from_pages([*filter(None, map(unpack, packed))], start, end, now))


def from_pages(pages: Sequence[Page], start: float, end: float, now: float) -> Recollection:
    minutes = _minutes(pages)
    runs = [run for page in pages for run in page.sampled if run[1] >= start and run[0] <= end]
    slack = slack_seconds(max((page.interval for page in pages), default=0))
    troubles = _joined(each for page in pages for each in page.troubles)
    # What stopped one reading holds until the next, which may be a minute away.
    blind = [each for page in pages for each in page.blind if each.last + 60 >= start and each.first <= end]
    return Recollection(
        start,
        end,
        [each for each in minutes if runs and each.end > start and each.start < end],
        [each for each in minutes if start - BEFORE_SECONDS <= each.start and each.end <= start],
        sorted((each for each in troubles if each.last >= start and each.first <= end), key=_importance),
        blind,
        _with_failures(_unsampled(sorted(runs), start, end, slack, now), blind, start, end),
    )


def _minutes(pages: Sequence[Page]) -> list[Stretch]:
    """Two replicas share a minute when one takes over from the other."""
    parts: dict[int, list[Stretch]] = defaultdict(list)
    for page in pages:
        texts = page.texts
        for each in page.minutes:
            minute = Stretch(each.number * 60, each.number * 60 + 60, each.samples, each.connections)
            minute.counted_seconds = each.counted_seconds
            for wait, client, statement, count in each.load:
                minute.sessions[texts[wait], texts[client], texts[statement]] += count
            for statement, calls, milliseconds in each.calls:
                minute.calls[texts[statement]] += calls
                minute.milliseconds[texts[statement]] += milliseconds
            minute.risen_from = {texts[place]: (calls, spent) for place, calls, spent in each.risen_from}
            parts[each.number].append(minute)
    return [each[0] if len(each) == 1 else Stretch.summing(each) for _, each in sorted(parts.items())]


def _joined(troubles: Iterable[Trouble]) -> list[Trouble]:
    """One that ran across the hour is on two pages."""
    spells: dict[tuple[str, str], list[Trouble]] = defaultdict(list)
    for trouble in sorted(troubles, key=lambda each: each.first):
        same = spells[trouble.kind, trouble.culprit]
        if same and trouble.first - same[-1].last <= SAME_TROUBLE_SECONDS:
            same[-1] = same[-1].joined(trouble)
        else:
            same.append(trouble)
    return [each for same in spells.values() for each in same]


def _importance(trouble: Trouble) -> tuple[bool, int, int, int]:
    kind = KINDS.index(trouble.kind) if trouble.kind in KINDS else len(KINDS)
    # Of the three kinds of queue, the one that held up most sessions is the story.
    place = 0 if trouble.kind in ("ddl_lock_queue", "lock_chain", "hot_row") else kind + 1
    return trouble.severity != "critical", place, -trouble.waiting, trouble.first - trouble.last


def _with_failures(holes: list[Span], blind: Sequence[Blind], start: float, end: float) -> list[Span]:
    """A sample that failed is a gap, however short or recent the time without one."""
    failed = {
        (max(each.first, start), min(each.last, end))
        for each in blind
        if not each.what and each.last >= start
    }
    untold = [
        span for span in failed if not any(first <= span[1] and span[0] <= last for first, last in holes)
    ]
    return sorted(holes + untold)


def _unsampled(runs: Sequence[Span], start: float, end: float, slack: float, now: float) -> list[Span]:
    if not runs:
        return [(start, end)]
    holes, reached = [], start
    for first, last in runs:
        if first - reached > slack:
            holes.append((reached, first))
        reached = max(reached, last)
    if end - reached > slack and now - reached > slack + _UNSAVED_SECONDS:
        holes.append((reached, end))
    return holes
