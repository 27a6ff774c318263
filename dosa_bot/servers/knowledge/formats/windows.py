"""Recurring windows as people write them: `daily 00:30-02:00`, `매월 1일 2~5시`."""

import calendar
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from dosa_bot.events import Window

_DAY = 24 * 60
_LAST = -1
_TO = r"\s*(?:[-~–—∼〜～]|to|until|through|부터|에서)\s*"
_AND = r"\s*(?:,\s*and|[,·/&]|and|과|와|및)?\s*"

_KO_DAYS, _EN_DAYS = "월화수목금토일", ("mon", "tue", "wed", "thu", "fri", "sat", "sun")
_WEEKDAY = rf"(?:[{_KO_DAYS}](?:요일)?+|\b(?:{'|'.join(_EN_DAYS)})(?:(?:s|nes|rs|ur)?days?|s|rs?)?\b)"
_WEEKDAYS = rf"{_WEEKDAY}(?:(?:{_TO}|{_AND}){_WEEKDAY}){{0,6}}"
_DATE = r"(?:\d{1,2}(?:일|st|nd|rd|th)?(?![\d:시])|말일|마지막\s*날|last(?:\s+day)?)"
_DATES = rf"{_DATE}(?:(?:{_TO}|\s*(?:[,·&]|and|과|와|및)\s*)(?:the\s+)?{_DATE}){{0,9}}"
_NTHS = {
    1: "첫째|첫\\s*번째|첫|first|1st",
    2: "둘째|두\\s*번째|second|2nd",
    3: "셋째|세\\s*번째|third|3rd",
    4: "넷째|네\\s*번째|fourth|4th",
    _LAST: "마지막|last",
}
_NTH = rf"(?P<nth>{'|'.join(_NTHS.values())})\s*(?:주\s*)?(?P<weekdays>{_WEEKDAY})"
_MONTHLY = r"(?:매\s?[월달]|\bmonthly|\b(?:every|each)\s+month),?\s*(?:on\s+)?(?:the\s+|days?\s+)?"
_OF_MONTH = r"(?:\s+days?)?\s+of\s+(?:(?:the|each|every)\s+)?month"
_DAYS = (
    _MONTHLY + _NTH,
    _NTH + _OF_MONTH,
    rf"{_MONTHLY}(?P<dates>{_DATES})",
    rf"(?:\bthe\s+)?\b(?P<dates>{_DATES}){_OF_MONTH}",
    r"(?:매\s?주\s*|매일\s*|\bevery\s+)?(?P<work>평일|주중|\bweekdays?)(?:\s*매일)?",
    r"(?:매\s?주\s*|매\s?|\bevery\s+)?(?P<rest>주말|\bweekends?)",
    rf"(?:매\s?주\s*|\bweekly,?\s+(?:on\s+)?|\b(?:every|each)\s+)(?P<weekdays>{_WEEKDAYS})",
    r"매일|날마다|\bdaily|\bnightly|\b(?:every|each)\s?(?:day|night)",
    rf"(?<![가-힣\d])(?P<weekdays>{_WEEKDAYS})(?P<bare>)",
)
_PART = "새벽|아침|오전|낮|오후|저녁|밤"


def _clock(n: int) -> str:
    return (
        rf"(?:(?P<part{n}>{_PART})\s*)?(?:(?P<word{n}>자정|정오|midnight|noon)|(?<![\d:])(?P<hour{n}>\d{{1,2}})"
        rf"(?P<unit{n}>:(?P<minute{n}>\d\d)(?::00)?|\s?시(?!간)(?:\s*(?P<ko{n}>\d{{1,2}}(?=\s?분)|반)(?:\s?분)?)?)?"
        rf"(?![\d:])(?:\s?(?P<half{n}>[ap])\.?m(?![a-z])\.?)?)"
    )


_HOURS = (
    rf"{_clock(1)}(?:{_TO}|\s+and\s+)(?:(?:익일|다음\s?날)\s*)?{_clock(2)}(?:\s*까지)?"
    r"(?:\s*\(?(?P<zone>(?:utc|gmt)(?:[-+]\d\d?(?::00)?)?|(?-i:[A-Z]{1,2}[SDE]?T)(?![a-z])"
    r"|(?-i:[A-Z][a-z]+/[A-Z][A-Za-z_]+))\)?)?"
)
_JOIN = r"(?:마다|에는|에|은|는)?[\s,]*(?:(?:from|at|between|on)\s+)?"
_ANY_HOURS = re.compile(_HOURS, re.IGNORECASE)
_BEFORE = [re.compile(rf"(?:{days}){_JOIN}$", re.IGNORECASE) for days in _DAYS]
_AFTER = [re.compile(rf"{_JOIN}(?:the\s+)?(?:{days})(?![a-z가-힣])", re.IGNORECASE) for days in _DAYS]
_PLAINLY_RECURS = re.compile(r"days\b|마다", re.IGNORECASE)
# A window that these qualify would be read as wider than it is.
_QUALIFIED = re.compile(r"제외|빼고|격주|격월|매년|분기|\b(?:except|excluding|every other|biweekly)\b", re.I)
_FILLER = re.compile(r"\([^()]*\)|\b(?:and|on|the|all day)\b|(?:하루\s?)?종일|사이|및|[\s,;./]", re.I)
_ZONES = {"UTC": "UTC", "GMT": "UTC", "KST": "Asia/Seoul", "JST": "Asia/Tokyo"}
_LONGEST_LINE = 1000


@dataclass(frozen=True, slots=True)
class Recurrence:
    written: str
    start_minute: int
    minutes: int
    weekdays: frozenset[int] = frozenset()  # Empty for any, as `dates` is
    dates: frozenset[int] = frozenset()
    nth: int | None = None
    zone: tzinfo | None = None  # Where it names its own

    def runs(self, asked: Window, zone: tzinfo) -> Iterator[Window]:
        """Each run that touches the asked time. A run belongs to the day on which it starts."""
        own = self.zone or zone
        first, last = asked.start.astimezone(own).date(), asked.end.astimezone(own).date()
        for offset in range(-2, min((last - first).days, 366) + 1):
            day = first + timedelta(days=offset)
            if self._is_on(day):
                local = datetime.combine(day, time(), own) + timedelta(minutes=self.start_minute)
                start, end = local.astimezone(UTC), (local + timedelta(minutes=self.minutes)).astimezone(UTC)
                if end > asked.start and (start < asked.end or start == asked.start):
                    yield Window(start=start, end=end)

    def _is_on(self, day: date) -> bool:
        if self.weekdays and day.weekday() not in self.weekdays:
            return False
        days_left = calendar.monthrange(day.year, day.month)[1] - day.day
        if self.nth:
            return days_left < 7 if self.nth == _LAST else (day.day + 6) // 7 == self.nth
        return not self.dates or day.day in self.dates or (_LAST in self.dates and days_left == 0)


def read_windows(text: str) -> list[Recurrence]:
    """The whole text is one or more windows. Empty if any of it is not understood."""
    if len(text) > _LONGEST_LINE or _QUALIFIED.search(text):
        return []
    try:
        found = list(_scan(text, is_prose=False)) or list(_whole_days(text))
    except ValueError:
        return []
    for each in found:
        text = text.replace(each.written, " ", 1)
    return [] if _FILLER.sub("", text) else found


def find_windows(sentence: str) -> list[Recurrence]:
    """Those in running text, which must say that they recur and give their hours."""
    if len(sentence) > _LONGEST_LINE or not _ANY_HOURS.search(sentence) or _QUALIFIED.search(sentence):
        return []
    try:
        return list(_scan(sentence, is_prose=True))
    except ValueError:
        return []


def _scan(text: str, is_prose: bool) -> Iterator[Recurrence]:
    done = position = 0
    days: re.Match[str] | None = None
    while hours := _ANY_HOURS.search(text, position):
        if not any(hours[f"{group}{n}"] for group in ("unit", "half", "word") for n in (1, 2)):
            position = hours.start() + 1  # `1~3일`, `80-90%`
            continue
        start, end = hours.span()
        if before := _days_before(text, done, start):
            days, start = before, before.start()
        elif days and not _FILLER.sub("", text[done:start]):
            pass  # `daily 01:00-02:00, 13:00-14:00`
        elif days := next(filter(None, (each.match(text, end) for each in _AFTER)), None):
            end = days.end()
        done = position = end
        if not is_prose or (days and ("bare" not in days.groupdict() or _PLAINLY_RECURS.search(days[0]))):
            yield _recurrence(text[start:end].strip(), days, *_span(hours), _zone(hours["zone"]))


def _whole_days(text: str) -> Iterator[Recurrence]:
    text = re.sub(r"(?i)\s?(?:(?:하루\s?)?종일|all day)$", "", text)
    if days := _days_before(text, 0, len(text)):
        yield _recurrence(days[0].strip(), days, 0, _DAY, None)


def _days_before(text: str, start: int, end: int) -> re.Match[str] | None:
    found = filter(None, (each.search(text, max(start, end - 80), end) for each in _BEFORE))
    return min(found, key=lambda days: days.start(), default=None)


def _recurrence(
    written: str, days: re.Match[str] | None, start: int, minutes: int, zone: tzinfo | None
) -> Recurrence:
    said = {name: value.lower() for name, value in (days.groupdict() if days else {}).items() if value}
    weekdays = _listed(said.get("weekdays", ""), _WEEKDAY, cycle=range(7))
    weekdays |= frozenset(range(5) if "work" in said else (5, 6) if "rest" in said else ())
    dates = _listed(said.get("dates", ""), _DATE, cycle=range(1, 32))
    nth = next((n for n, words in _NTHS.items() if re.fullmatch(words, said.get("nth", ""))), None)
    return Recurrence(written, start, minutes, weekdays, dates, nth, zone)


def _listed(text: str, item: str, cycle: range) -> frozenset[int]:
    """`월,수`, `fri-mon` or `25일~말일` as numbers."""
    numbers: list[int] = []
    for through, word in re.findall(rf"({_TO})?(?:the\s+)?({item})", text):
        number = _number(word)
        if number != _LAST and number not in cycle:
            raise ValueError(word)
        if through and numbers:
            twice = [*cycle, *cycle]
            first = 0 if numbers[-1] == _LAST else twice.index(numbers[-1])
            numbers += twice[first : twice.index(cycle[-1] if number == _LAST else number, first)]
        numbers.append(number)
    return frozenset(numbers)


def _number(word: str) -> int:
    if digits := re.match(r"\d+", word):
        return int(digits[0])
    if word[0] in _KO_DAYS:
        return _KO_DAYS.index(word[0])
    return _EN_DAYS.index(word[:3]) if word[:3] in _EN_DAYS else _LAST


def _span(hours: re.Match[str]) -> tuple[int, int]:
    """The start and the length, in minutes."""
    (start, start_is_sure), (end, end_is_sure) = _minute(hours, 1), _minute(hours, 2)
    is_spoken = any(hours[f"{group}{n}"] for group in ("part", "half", "word") for n in (1, 2))
    # An end that says no half of the day takes the nearer reading: `밤 11시~2시`, `2-5pm`.
    if is_spoken and not end_is_sure:
        end = start + ((end - start) % 720 or 720)
    elif is_spoken and not start_is_sure:
        start = (end - ((end - start) % 720 or 720)) % _DAY
    elif not (start_is_sure or end_is_sure or hours["minute1"]) and end < start:
        raise ValueError("9~6시 may be a working day or 21 hours")
    if start == end:
        raise ValueError("no length")
    return start, (end - start) % _DAY or _DAY


def _minute(hours: re.Match[str], n: int) -> tuple[int, bool]:
    """Minutes after the day's start, and whether the half of the day is certain."""
    if word := hours[f"word{n}"]:
        return (720 if word.lower() in ("정오", "noon") else 0), True
    hour, part, half = int(hours[f"hour{n}"]), hours[f"part{n}"], (hours[f"half{n}"] or "").lower()
    minute = 30 if hours[f"ko{n}"] == "반" else int(hours[f"minute{n}"] or hours[f"ko{n}"] or 0)
    if hour > 24 or minute > 59:
        raise ValueError("no such time")
    is_sure = bool(part or half) or not 1 <= hour <= 12 or hours[f"hour{n}"].startswith("0")
    if hour <= 12 and part == "밤" and hour % 12 < 6:
        hour = hour % 12 + 24  # Friday night at one is on Saturday.
    elif hour <= 12 and (half == "p" or part in ("오후", "저녁", "밤") or (part == "낮" and hour < 7)):
        hour = hour % 12 + 12
    elif hour == 12 and (half == "a" or part in ("새벽", "오전")):
        hour = 0
    return hour * 60 + minute, is_sure


def _zone(name: str | None) -> tzinfo | None:
    if not name:
        return None
    if offset := re.fullmatch(r"(?i)(?:utc|gmt)([-+]\d+)(?::00)?", name):
        name = f"Etc/GMT{-int(offset[1]):+}"
    elif "/" not in name:
        name = _ZONES.get(name.upper(), "unknown")  # CST alone is three different zones.
    try:
        return ZoneInfo(name)
    except ZoneInfoNotFoundError:
        raise ValueError(name) from None
