"""What changed against the time before: the load, and which statement is new, called more, or slower."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from dosa_bot.servers.perf.history.recollection import BEFORE_SECONDS, Recollection, Stretch

# A change must keep this share of one session busy, and be this many times what it was.
_LEAST_SESSIONS = 0.05
_LEAST_FACTOR = 1.5


@dataclass(frozen=True, slots=True)
class Rate:
    calls: float  # A second
    sessions: float  # Seconds of work a second

    @property
    def call_seconds(self) -> float:
        return self.sessions / self.calls if self.calls else 0


@dataclass(frozen=True, slots=True)
class Change:
    statement: str
    before: Rate
    during: Rate
    first: float
    last: float

    @property
    def added_sessions(self) -> float:
        return self.during.sessions - self.before.sessions

    @property
    def kind(self) -> Literal["new_statement", "more_calls", "slower_calls"]:
        before, during = self.before, self.during
        if not before.calls:
            return "new_statement"
        is_slower = during.call_seconds * before.calls > before.call_seconds * during.calls
        return "slower_calls" if is_slower else "more_calls"


@dataclass(frozen=True, slots=True)
class Comparison:
    during: Stretch
    before: Stretch | None
    is_surge: bool  # `during` is the part of the window in which the load stood out.
    changes: list[Change]  # Most added work first

    @property
    def has_counters(self) -> bool:
        return bool(self.before and self.before.counted_seconds and self.during.counted_seconds)


def compare(recalled: Recollection) -> Comparison | None:
    if not recalled.minutes:
        return None
    everything = [*recalled.earlier, *recalled.minutes]
    surge = _surge(recalled, everything)
    focus = surge or recalled.minutes
    earlier = [each for each in everything if focus[0].start - BEFORE_SECONDS <= each.start < focus[0].start]
    during, before = Stretch.summing(focus), Stretch.summing(earlier) if earlier else None
    changes = []
    if before and before.counted_seconds and during.counted_seconds:
        for statement in during.calls:
            ran = [each for each in focus if statement in each.calls]
            usual = _usual(statement, earlier, before, during)
            change = Change(statement, usual, _rate(statement, during), ran[0].start, ran[-1].end)
            if change.added_sessions >= max(_LEAST_SESSIONS, usual.sessions * (_LEAST_FACTOR - 1)):
                changes.append(change)
    return Comparison(during, before, bool(surge), sorted(changes, key=lambda each: -each.added_sessions))


def _surge(recalled: Recollection, minutes: Sequence[Stretch]) -> list[Stretch]:
    """The minutes around the window's peak, if it stands out: a night's average would hide ten bad minutes.

    They may begin before the window, or a surge would be compared with its own start.
    """
    usual = median(each.load for each in (recalled.earlier if len(recalled.earlier) >= 5 else minutes))
    first = last = max(range(len(recalled.earlier), len(minutes)), key=lambda place: minutes[place].load)
    peak = minutes[first].load
    if peak < 2 * usual + 1:
        return []
    high = usual + (peak - usual) / 3
    while first > 0 and minutes[first - 1].load >= high and minutes[first - 1].end == minutes[first].start:
        first -= 1
    while (
        last + 1 < len(minutes)
        and minutes[last + 1].load >= high
        and minutes[last + 1].start == minutes[last].end
    ):
        last += 1
    return list(minutes[first : last + 1])


def _rate(statement: str, stretch: Stretch) -> Rate:
    seconds = stretch.counted_seconds
    return Rate(stretch.calls[statement] / seconds, stretch.milliseconds[statement] / 1000 / seconds)


def _usual(statement: str, earlier: Sequence[Stretch], before: Stretch, during: Stretch) -> Rate:
    """A cheap statement is not kept, so its figures from just before it jumped stand in."""
    risen_from = (before.risen_from | during.risen_from).get(statement)
    if risen_from and 2 * sum(statement in each.calls for each in earlier) < len(earlier):
        calls, milliseconds = risen_from
        return Rate(calls / 60, milliseconds / 60_000)
    return _rate(statement, before)
