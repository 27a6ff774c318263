"""A metric's series, summarised in code so that no model does arithmetic on points."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from statistics import fmean

from dosa_bot.events import Chart, Series, Table, Window
from dosa_bot.figures.gaps import gaps_in
from dosa_bot.language import Language, Words

Point = tuple[datetime, float]

DAY, WEEK = timedelta(days=1), timedelta(days=7)
CHART_POINTS = 120

_NO_DATA = Words(ko="데이터 없음", en="no data")
_UP_FROM = Words(ko="{before}에서 증가", en="up from {before}")
_DOWN_FROM = Words(ko="{before}에서 감소", en="down from {before}")
_LOWEST = Words(ko="최저 {value}", en="low {value}")
_COLUMNS = (
    Words(ko="지표", en="metric"),
    Words(ko="평균", en="mean"),
    Words(ko="최고", en="peak"),
    Words(ko="시각", en="at"),
    Words(ko="마지막", en="last"),
    Words(ko="전일 대비 평균", en="mean vs day before"),
    Words(ko="전주 대비 평균", en="mean vs week before"),
)


def number(value: float) -> str:
    """Three significant digits or the whole part, and never an exponent."""
    if value == 0 or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.{2 - math.floor(math.log10(abs(value)))}f}".rstrip("0").rstrip(".")


@dataclass(frozen=True, slots=True)
class Trace:
    """One metric of one thing. Points are oldest first; a missing one is left out, never zero."""

    name: str
    points: Sequence[Point]  # At least one
    show: Callable[[float], str] = number
    day_before: Sequence[Point] = ()
    week_before: Sequence[Point] = ()
    # Each period's worst sample, where `points` are averages that would flatten a spike
    spikes: Sequence[Point] = ()
    low_is_bad: bool = False

    @property
    def mean(self) -> float:
        return fmean(value for _, value in self.points)

    @property
    def worst(self) -> Point:
        """The peak, or the low of something that runs out. Of equals, the first."""
        return (min if self.low_is_bad else max)(self.spikes or self.points, key=lambda point: point[1])

    def change_from(self, earlier: Sequence[Point]) -> Words:
        """How the mean moved: `+35%`, `×4.2`."""
        if not earlier:
            return _NO_DATA
        now, before = self.mean, fmean(value for _, value in earlier)
        if now == before:
            return Words.same("0%")
        if before <= 0 or now < 0:
            return (_UP_FROM if now > before else _DOWN_FROM).fill(before=self.show(before))
        if now >= 2 * before:
            return Words.same(f"×{number(round(now / before, 1))}")
        percent = round(100 * (now / before - 1))
        return Words.same(f"{percent:+}%" if percent else "0%")


def shifted(window: Window, back: timedelta) -> Window:
    """The same hours on the clock, `back` earlier, also across a change to or from summer time."""
    return Window(start=window.start - back, end=window.end - back)


def thin(points: Sequence[Point], most: int = CHART_POINTS) -> list[Point]:
    """At most `most` (4 or more) of the points: both ends, and each stretch's highest and lowest."""
    if len(points) <= most:
        return list(points)
    inner, stretches = len(points) - 2, (most - 2) // 2
    kept = {0, len(points) - 1}
    for each in range(stretches):
        stretch = range(1 + inner * each // stretches, 1 + inner * (each + 1) // stretches)
        kept |= {pick(stretch, key=lambda index: points[index][1]) for pick in (min, max)}
    return [points[index] for index in sorted(kept)]


def clock(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%m-%d %H:%M}"


def span(window: Window, zone: tzinfo) -> str:
    """`2027-01-02 03:00–04:00 KST`"""
    start, end = window.start.astimezone(zone), window.end.astimezone(zone)
    first_zone = "" if start.tzname() == end.tzname() else f" {start:%Z}"
    last_day = "" if start.date() == end.date() else f"{end:%Y-%m-%d} "
    return f"{start:%Y-%m-%d %H:%M}{first_zone}–{last_day}{end:%H:%M %Z}"


def summary_table(title: str, traces: Sequence[Trace], zone: tzinfo, language: Language) -> Table:
    def row(trace: Trace) -> list[str | None]:
        worst_at, worst = trace.worst
        return [
            trace.name,
            trace.show(trace.mean),
            _LOWEST.say(language, value=trace.show(worst)) if trace.low_is_bad else trace.show(worst),
            clock(worst_at, zone),
            trace.show(trace.points[-1][1]),
            trace.change_from(trace.day_before).say(language),
            trace.change_from(trace.week_before).say(language),
        ]

    return Table(title=title, columns=[each.say(language) for each in _COLUMNS], rows=list(map(row, traces)))


def chart(title: str, unit: str, traces: Sequence[Trace], zone: tzinfo, scale: float = 1) -> Chart:
    """`scale` turns the traces' values into `unit`."""

    def line(trace: Trace) -> Series:
        points = trace.spikes or trace.points
        # Thinning spaces points unevenly, so gaps are found first, and the points on both sides stay.
        gaps = set(gaps_in(points))
        edges = [point for pair in pairwise(points) if pair[0][0] in gaps for point in pair]
        kept = sorted({*thin(points), *edges}, key=lambda point: point[0].timestamp())
        return Series(
            name=trace.name,
            points=[(at.astimezone(zone), value * scale) for at, value in kept],
            gaps=[at.astimezone(zone) for at, _ in kept if at in gaps],
        )

    return Chart(title=title, unit=unit, series=list(map(line, traces)))
