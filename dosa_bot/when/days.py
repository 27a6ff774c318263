"""The calendar days that a word such as 어제, Tuesday or 12/25 may mean."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

Stretch = tuple[date, date]  # The first day, and the day after the last

# "Jan 5", said on Jan 2, is a day to come and not one of nearly a year ago.
_NEAREST_YEAR = timedelta(days=300)


@dataclass(frozen=True, slots=True)
class Days:
    near: Callable[[date], list[Stretch]]  # The candidates, given today
    floats: bool = False  # Names no one day by itself: the nearest that fits is meant
    is_today: bool = False


def _from(first: date, count: int = 1) -> Stretch:
    return first, first + timedelta(days=count)


def _monday(today: date, weeks: int) -> date:
    return today + timedelta(days=7 * weeks - today.weekday())


def _first_of_month(today: date, months: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 + months, 12)
    return date(year, month + 1, 1)


def relative(days: int) -> Days:
    return Days(lambda today: [_from(today + timedelta(days=days))], is_today=days == 0)


def any_day() -> Days:
    return Days(lambda today: [_from(today + timedelta(days=each)) for each in (-2, -1, 0, 1)], floats=True)


def in_week(weeks: int, weekday: int = 0, count: int = 7) -> Days:
    """Weeks start on Monday."""
    return Days(lambda today: [_from(_monday(today, weeks) + timedelta(days=weekday), count)])


def weekly(weekday: int, count: int = 1, direction: int = 0) -> Days:
    """With a direction, the nearest one that way which does not hold today."""

    def near(today: date) -> list[Stretch]:
        each = [in_week(weeks, weekday, count).near(today)[0] for weeks in (-1, 0, 1)]
        if direction < 0:
            return [one for one in each if one[1] <= today][-1:]
        return [one for one in each if one[0] > today][:1] if direction else each

    return Days(near, floats=not direction)


def in_month(months: int, day: int | None = None) -> Days:
    def near(today: date) -> list[Stretch]:
        first = _first_of_month(today, months)
        return [(first, _first_of_month(first, 1)) if day is None else _from(first.replace(day=day))]

    return Days(near)


def monthly(day: int) -> Days:
    return Days(
        lambda today: _existing([in_month(each, day) for each in (-2, -1, 0, 1, 2)], today), floats=True
    )


def in_year(years: int, month: int | None = None, day: int | None = None) -> Days:
    def near(today: date) -> list[Stretch]:
        if month is None:
            return [(date(today.year + years, 1, 1), date(today.year + years + 1, 1, 1))]
        return in_month(0, day).near(date(today.year + years, month, 1))

    return Days(near)


def whole_year(year: int) -> Days:
    return Days(lambda today: in_year(year - today.year).near(today))


def on_date(year: int | None, month: int, day: int | None) -> Days:
    """A whole month where no day is given."""
    if year is not None:
        return Days(lambda today: in_year(year - today.year, month, day).near(today))

    def near(today: date) -> list[Stretch]:
        each = _existing([in_year(years, month, day) for years in (-1, 0, 1)], today)
        return [one for one in each if day is None or abs(one[0] - today) <= _NEAREST_YEAR]

    return Days(near, floats=True)


def _existing(choices: list[Days], today: date) -> list[Stretch]:
    found = []
    for choice in choices:
        with suppress(ValueError):  # Not every month has a 31st
            found += choice.near(today)
    return found
