"""Dates, times and periods as the two engines and their formatting functions write them."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from itertools import pairwise
from typing import Literal

Grain = Literal["year", "quarter", "month", "week", "day", "hour", "minute", "moment"]

MOST_PERIODS = 5000
MONTH_NAMES = "january february march april may june july august september october november december"

_MONTH_NUMBERS = {key: n for n, name in enumerate(MONTH_NAMES.split(), 1) for key in (name, name[:3])}
_MONTHS: dict[Grain, int] = {"year": 12, "quarter": 3, "month": 1}
_SECONDS: dict[Grain, int] = {"week": 604800, "day": 86400, "hour": 3600, "minute": 60}
_LABELS: dict[Grain, str] = {"year": "%Y", "month": "%Y-%m", "week": "%Y-%m-%d", "day": "%Y-%m-%d"}

_YEAR = r"(?P<year>(?:19|2[01])\d\d)"
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[ T]\d\d[\d:.+Z-]*)?")
_SHAPES: list[tuple[Grain | None, str]] = [
    (None, rf"{_YEAR}[-/.년] ?(?P<month>\d\d?)[-/.월] ?(?P<day>\d\d?)[일.]?(?: (?P<hour>\d\d?)(?:시|:(?P<minute>\d\d)(?::(?P<second>\d\d))?)?)?"),  # noqa: E501
    (None, rf"(?P<day>\d\d?)[ -]+(?P<name>[a-z]+)[ ,-]+{_YEAR}"),
    (None, rf"(?P<name>[a-z]+) +(?P<day>\d\d?),? +{_YEAR}"),
    ("month", rf"{_YEAR}[-/년] ?(?P<month>\d\d?)월?"),
    ("month", rf"(?P<month>\d\d?)[-/]{_YEAR}"),
    ("month", rf"(?P<name>[a-z]+)[ ,-]+{_YEAR}"),
    ("month", rf"{_YEAR}[ -](?P<name>[a-z]+)"),
    ("quarter", rf"{_YEAR}[ -]?q(?P<quarter>[1-4])"),
    ("quarter", rf"{_YEAR}[년 -]+(?P<quarter>[1-4])(?:분기|q)"),
    ("quarter", rf"q(?P<quarter>[1-4])[ -]{_YEAR}"),
    ("week", rf"{_YEAR}-?w(?P<week>\d\d?)"),
    ("year", rf"{_YEAR}년"),
]  # fmt: skip
# These could as well be amounts or months, so they count only under a name that says what they are.
_SHAPES_BY_NAME: list[tuple[str, Grain | None, str]] = [
    ("week|wk|주|주차", "week", rf"{_YEAR}-?(?P<week>\d\d)"),
    ("quarter|qtr|분기", "quarter", rf"{_YEAR}-?(?P<quarter>[1-4])"),
    ("year|yr|yyyy|y|extract|part|char|format|연도|년도|년|연", "year", rf"{_YEAR}(?:\.0+)?"),
    ("month|mon|ym|yyyymm|period|char|format|월|연월|년월", "month", rf"{_YEAR}\.?(?P<month>\d\d)"),
    ("date|day|dt|ymd|yyyymmdd|char|format|일|일자|날짜", None, rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)"),
]


def is_named(name: str, words: str) -> bool:
    """Whether a column's name has one of `words`. Korean joins words, so there it is how one ends."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
    return bool(re.search(rf"(?<![a-z])(?:{words})별?(?![a-z가-힣])", spaced))


def read_times(name: str, cells: Sequence[str], zone: tzinfo | None) -> tuple[list[datetime], Grain] | None:
    """Each cell's start and their common grain, if every cell is a time.

    Periods are wall-clock times with no zone. Only moments have one: their own, or else `zone`.
    """
    named = [(grain, shape) for words, grain, shape in _SHAPES_BY_NAME if is_named(name, words)]
    try:
        if all(map(_ISO.fullmatch, cells)):
            return _settled([datetime.fromisoformat(cell) for cell in cells], zone)
    except ValueError:
        return None
    for grain, shape in named + _SHAPES:
        pattern = re.compile(shape, re.IGNORECASE)
        try:
            starts = [_start(pattern.fullmatch(cell)) for cell in cells]
        except (ValueError, KeyError):
            continue
        return (starts, grain) if grain else _settled(starts, zone)
    return None


def _start(match: re.Match[str] | None) -> datetime:
    if not match:
        raise ValueError
    parts = {key: text for key, text in match.groupdict().items() if text}
    month = _MONTH_NUMBERS[parts.pop("name").lower()] if "name" in parts else 1
    numbers = {key: int(text) for key, text in parts.items()}
    if "week" in numbers:
        return datetime.fromisocalendar(numbers["year"], numbers["week"], 1)
    if "quarter" in numbers:
        month = numbers.pop("quarter") * 3 - 2
    return datetime(**{"month": month, "day": 1, **numbers}, tzinfo=None)  # noqa: DTZ001


def _settled(times: list[datetime], zone: tzinfo | None) -> tuple[list[datetime], Grain] | None:
    if not all(1 < each.year < 9999 for each in times):  # Stand-ins for "never", with no period beside them
        return None
    # `date_trunc` cuts days in the session's zone, so those stay as written.
    written = [each.replace(tzinfo=None) for each in times]
    if (grain := _grain(written)) not in ("hour", "minute", "moment"):
        return written, grain
    local = [each.astimezone(zone) if each.tzinfo else each.replace(tzinfo=zone) for each in times]
    clock = [each.replace(tzinfo=None) for each in local]
    grain = _grain(clock)
    changes_offset = len({each.utcoffset() for each in local}) > 1 and grain in ("hour", "minute")
    return (local, "moment") if grain == "moment" or changes_offset else (clock, grain)


def _grain(times: list[datetime]) -> Grain:
    distinct = sorted(set(times))
    steps = {later - earlier for earlier, later in pairwise(distinct)}
    if any(each.second or each.microsecond for each in distinct):
        return "moment"
    if any(each.minute for each in distinct):
        return "minute" if timedelta(minutes=1) in steps else "moment"
    if any(each.hour for each in distinct):
        return "hour" if timedelta(hours=1) in steps else "moment"
    if steps and all(each.day == 1 for each in distinct):
        months = {each.month for each in distinct}
        return "year" if months == {1} else "quarter" if months <= {1, 4, 7, 10} else "month"
    return "week" if timedelta(days=7) in steps and all(step.days % 7 == 0 for step in steps) else "day"


def after(start: datetime, grain: Grain) -> datetime:
    """When the period ends and the next begins. A moment has no length."""
    if grain in _MONTHS:
        year, month = divmod(start.year * 12 + start.month - 1 + _MONTHS[grain], 12)
        return start.replace(year=year, month=month + 1)
    return start + timedelta(seconds=_SECONDS.get(grain, 0))


def every_period(starts: Sequence[datetime], grain: Grain) -> list[datetime] | None:
    """All periods from the first of `starts` to the last. None for moments, and past `MOST_PERIODS`."""
    if grain == "moment":
        return None
    periods, last = [min(starts)], max(starts)
    while periods[-1] < last:
        if len(periods) == MOST_PERIODS:
            return None
        periods.append(after(periods[-1], grain))
    return periods


def label(start: datetime, grain: Grain) -> str:
    if grain == "quarter":
        return f"{start.year}-Q{(start.month + 2) // 3}"
    return start.strftime(_LABELS.get(grain, "%Y-%m-%d %H:%M:%S" if start.second else "%Y-%m-%d %H:%M"))
