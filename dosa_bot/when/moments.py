"""Every stretch of time that one mention, such as `어제 새벽 3시` or `20m ago`, may mean.

All instants here are in UTC: Python subtracts and compares two times of one zone by the wall clock.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from typing import TypeVar

from dosa_bot.when import days
from dosa_bot.when.days import Days
from dosa_bot.when.tokens import Clock, Kind, Length, Part, Token
from dosa_bot.when.vocabulary import NIGHT

_AROUND_AN_HOUR = timedelta(minutes=30)
_AROUND_A_MINUTE = timedelta(minutes=15)
_DAY = timedelta(days=1)

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Span:
    start: datetime
    end: datetime
    point: datetime | None = None  # Set where the span is only the surroundings of an instant


@dataclass(frozen=True, slots=True)
class Mention:
    spans: list[Span]  # Oldest first
    is_nearest: bool = True  # False where picking among the spans would be a guess


def value_of(tokens: Sequence[Token], kind: Kind, expected: type[T]) -> T | None:
    """Raises `ValueError` where a kind was said twice, or could not be read."""
    values = [token.value for token in tokens if token.kind == kind]
    if not values:
        return None
    if len(values) > 1 or not isinstance(values[0], expected):
        raise ValueError("not one value")
    return values[0]


def mention(
    tokens: Sequence[Token], now: datetime, zone: tzinfo, after: datetime | None = None, is_end: bool = False
) -> Mention:
    """`after` is the start of the range that this mention ends, which lends its day."""
    kinds = {token.kind for token in tokens}
    if kinds & {Kind.NOW, Kind.JUST_NOW}:
        return Mention([Span(now - _AROUND_A_MINUTE, now, now if Kind.NOW in kinds else None)])
    # `Mon Dec 28` and `12월 28일 월요일` name one day twice.
    named = [token.value for token in tokens if isinstance(token.value, Days)]
    part, clock = value_of(tokens, Kind.PART, Part), value_of(tokens, Kind.CLOCK, Clock)
    if length := value_of(tokens, Kind.LENGTH, Length):
        shift = -length.elapsed if Kind.AGO in kinds else length.elapsed
        if length.grain == _DAY and not shift % _DAY:
            named.append(days.relative(shift.days))
        elif named or part or clock:
            raise ValueError("two moments")
        else:
            margin = max(length.grain / 2, _AROUND_A_MINUTE)
            return Mention([Span(now + shift - margin, now + shift + margin, now + shift)])
    if not (named or part or clock):
        raise ValueError("a zone alone")

    local = now.astimezone(zone)
    if Kind.THIS_TIME in kinds and not clock:
        return _at_this_time(named, local, zone)
    named = named or [days.any_day()]
    floats, is_today = all(each.floats for each in named), any(each.is_today for each in named)
    today = (after.astimezone(zone) if after and floats else local).date()
    stretches = sorted(set.intersection(*(set(each.near(today)) for each in named)))
    if not (part or clock):
        return Mention([Span(_wall(first, 0, zone), _wall(last, 0, zone)) for first, last in stretches])
    if any(last - first != _DAY for first, last in stretches):
        raise ValueError("a time of day, but of which day?")
    dates = [first for first, _ in stretches]
    if is_today and part == NIGHT and local.hour < NIGHT.end - 24:
        dates.insert(0, today - _DAY)  # At 01:00, "tonight" may be the night under way.
    if clock:
        hours = _hours(clock, part)
        is_dated = any(token.kind in (Kind.DAY, Kind.LENGTH) for token in tokens) and not is_today
        if is_dated and hours == [12, 24]:
            hours = [12]
        elif is_dated and is_end and hours == [0, 24]:
            hours = [24]  # `내일 자정까지` takes tomorrow in.
        spans = [_around(day, hour, clock, zone) for day in dates for hour in hours]
        return Mention(spans, is_nearest=not is_dated or len(hours) == 1)
    assert part
    return Mention([Span(_wall(day, part.start, zone), _wall(day, part.end, zone)) for day in dates])


def _at_this_time(named: list[Days], local: datetime, zone: tzinfo) -> Mention:
    """`어제 이맘때` is 24 hours ago, and `this time last week` is on today's weekday."""
    if len(named) != 1:
        raise ValueError("this time of which day?")
    spans = []
    for first, last in named[0].near(local.date()):
        if last - first not in (_DAY, 7 * _DAY):
            raise ValueError("no one day")
        day = first if last - first == _DAY else first + local.weekday() * _DAY
        point = _wall(day, local.hour + local.minute / 60, zone)
        spans.append(Span(point - _AROUND_AN_HOUR, point + _AROUND_AN_HOUR, point))
    return Mention(spans)


def _hours(clock: Clock, part: Part | None) -> list[int]:
    if part is None:
        return list(clock.hours)
    # `밤 11:30` is on the 12-hour clock after all, and `last night 2am` is on the next date.
    for step in (24, 12):
        said = {hour % step for hour in clock.hours}
        if fitting := [hour for hour in part.clock_hours if hour % step in said]:
            return fitting[:1]
        if max(clock.hours) > 12:
            break
    raise ValueError("that hour is not in that part of the day")


def _around(day: date, hour: int, clock: Clock, zone: tzinfo) -> Span:
    hours = hour + (clock.minute or 0) / 60 + clock.second / 3600
    margin = _AROUND_A_MINUTE if clock.minute else _AROUND_AN_HOUR
    point = _wall(day, hours, zone)
    # When the clocks go back, a time comes twice, and its surroundings take in both.
    return Span(point - margin, max(point, _wall(day, hours, zone, fold=1)) + margin, point)


def _wall(day: date, hours: float, zone: tzinfo, fold: int = 0) -> datetime:
    local = datetime.combine(day, time(), zone) + timedelta(seconds=round(hours * 3600))
    return local.replace(fold=fold).astimezone(UTC)
