"""Shapes in a series: a spell beyond a line, and a steady fall towards zero."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby, pairwise
from statistics import correlation, fmean, linear_regression

from dosa_bot.servers.series import Point, Trace

_LEAST_POINTS = 10
# A trend is carried no further than this many times as long as it was watched.
_REACH = 48


@dataclass(frozen=True, slots=True)
class Spell:
    start: datetime
    end: datetime
    worst: Point
    is_ongoing: bool  # At the end of the series

    @property
    def seconds(self) -> float:
        return (self.end - self.start).total_seconds()


def find_spell(trace: Trace, period: int, level: float, least_seconds: float) -> Spell | None:
    """The spell that is still going on, or else the longest. One better point does not end a spell."""
    points = trace.points
    bad = [value <= level if trace.low_is_bad else value >= level for _, value in points]
    bridged = [
        each or (0 < index < len(bad) - 1 and bad[index - 1] and bad[index + 1])
        for index, each in enumerate(bad)
    ]
    spells = []
    for is_in, indexes in groupby(range(len(points)), bridged.__getitem__):
        run = list(indexes)
        if is_in and sum(bad[index] for index in run) * period >= least_seconds:
            start, last = points[run[0]][0], points[run[-1]][0]
            inside = [point for point in trace.spikes or points if start <= point[0] <= last]
            worst = Trace("", inside or points, low_is_bad=trace.low_is_bad).worst
            spells.append(Spell(start, last + timedelta(seconds=period), worst, run[-1] == len(points) - 1))
    return max(spells, key=lambda spell: (spell.is_ongoing, spell.seconds), default=None)


@dataclass(frozen=True, slots=True)
class Fall:
    per_second: float
    watched_seconds: float
    seconds_left: float


def find_fall(trace: Trace) -> Fall | None:
    """The soonest end that the last points, the window or the last day point to."""
    points = trace.points
    now, left = points[-1]
    # What came before a resize or a clean-up says nothing of what follows.
    jumps = [index for index, (a, b) in enumerate(pairwise(points), 1) if b[1] > 1.1 * a[1]]
    since = points[jumps[-1] :] if jumps else points
    rates = [_steady_rate(since), _steady_rate(since[-_LEAST_POINTS:])]
    if trace.day_before and not jumps:
        # It counts only if the window falls too, even without its largest step: one load is no trend.
        rate = (_mean(trace.day_before) - _mean(points)) / 86400
        drops = sorted(a[1] - b[1] for a, b in pairwise(points))
        own = sum(drops[:-1]) / max((now - points[0][0]).total_seconds(), 1)
        rates.append((rate, 86400) if 0 < rate <= 4 * own else None)
    falls = [Fall(rate, watched, left / rate) for rate, watched in filter(None, rates)]
    near = [fall for fall in falls if fall.seconds_left <= _REACH * fall.watched_seconds]
    return min(near, key=lambda fall: fall.seconds_left, default=None)


def _mean(points: Sequence[Point]) -> float:
    return fmean(value for _, value in points)


def _steady_rate(points: Sequence[Point]) -> tuple[float, float] | None:
    """How fast it falls and for how many seconds it has, unless it is a step, a saw-tooth or noise."""
    seconds = [(at - points[0][0]).total_seconds() for at, _ in points]
    values = [value for _, value in points]
    if len(points) < _LEAST_POINTS or values[-1] >= values[0] or correlation(seconds, values) > -0.9:
        return None
    return -linear_regression(seconds, values).slope, seconds[-1]


def is_idle_sawtooth(trace: Trace, period: int) -> bool:
    """With nothing to replay, an RDS for PostgreSQL replica's lag grows with the clock for five minutes."""
    if trace.worst[1] > 330:
        return False
    rises = [b[1] - a[1] for a, b in pairwise(trace.points) if b[1] > a[1]]
    return period > 60 or sum(abs(rise - period) <= 10 for rise in rises) >= 0.6 * len(rises) > 0
