"""Every word of the time grammar, and the scanner that cuts a text into them.

The first rule that matches wins. A word that no rule knows is passed over whole, which keeps `02` in
`order-prd-02` and `99` in `p99` from being read.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from dosa_bot.when import days, doubts
from dosa_bot.when.days import Days
from dosa_bot.when.lengths import LENGTH, NATIVE, NATIVE_NUMBERS, WORD_END, read_length
from dosa_bot.when.tokens import Clock, Kind, Length, Part, Token, Value

Reader = Callable[[re.Match[str]], Value | tuple[Value, ...]]

NIGHT = Part(18, 30, range(18, 30))
_DAWN = Part(0, 6, range(9))
_EVENING = Part(17, 22, range(16, 25))
_PARTS = {
    "새벽|dawn|early morning": _DAWN,
    "아침": Part(6, 10, range(4, 12)),
    "오전|morning|am(?= ?[0-9]{1,2}[시:])": Part(0, 12, range(12)),
    "점심(?: ?시간)?|lunch(?: ?time)?": Part(11, 14, range(11, 15)),
    "낮(?![은아게다고추춰았음지네을])": Part(9, 18, range(8, 19)),
    "오후|afternoon|pm(?= ?[0-9]{1,2}[시:])": Part(12, 18, range(12, 24)),
    "저녁|evening": _EVENING,
    f"밤(?:새|사이|중)?{WORD_END}|야간|night": NIGHT,
}
_RELATIVE_DAYS = {
    "그끄저께|그끄제": -3,
    "그저께|그제|(?:the )?day before yesterday": -2,
    "내일 ?모레|모레|(?:the )?day after tomorrow": 2,
    f"어제|어젠|어저께|작일|전일{WORD_END}|yest(?:er?d[ay]{{1,2}})?(?:'s)?|y'?day": -1,
    "오늘|금일|today(?:'s)?": 0,
    "내일|명일|낼(?= ?(?:[0-9]|새벽|아침|오전|오후|저녁|밤|까지))|tomorrow(?:'s)?|tmrw?": 1,
}
_SHIFTS = {"지지난": -2, "저저번": -2, "지난": -1, "저번": -1, "last": -1, "previous": -1, "작년": -1}
_SHIFTS |= {"이번": 0, "this": 0, "올해": 0, "금년": 0, "다음": 1, "담": 1, "next": 1, "내년": 1}
_SHIFT = "(지지난|저저번|지난|저번|이번|다음|담|last|previous|this|next)"
_DIRECTION = "(지난|저번|이번|다음|last|this|next)"
_WEEKDAY = "([월화수목금토일](?=요일|욜)|mon|tue|wed|thu|fri|sat|sun)(?:요일|욜|(?:s|nes|rs|ur)?day|s|rs?)?"
_WEEKDAYS = ["월mon", "화tue", "수wed", "목thu", "금fri", "토sat", "일sun"]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"({'|'.join(_MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?"
_ZONES = {
    "kst|한국 ?시간(?:으로)?|(?:korean?|seoul) time": "Asia/Seoul",
    "jst|일본 ?시간(?:으로)?|(?:japan|tokyo) time": "Asia/Tokyo",
    "sgt": "Asia/Singapore",
    "p[sd]?t|pacific time|(?<=[0-9m] )pacific": "America/Los_Angeles",
    "e[sd]?t|eastern time|(?<=[0-9m] )eastern": "America/New_York",
    "ces?t": "Europe/Berlin",
}
_MERIDIEM = r" ?([ap])(?:m|\.m\.?)(?:-?ish)?"
_NTH = "([0-9]{1,2})(?:st|nd|rd|th)"
_DATE = "([0-9]{4})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{1,2})"
_KOREAN_MONTH = "(?:([0-9]{4}|[0-9]{2})년 ?|(작년|올해|금년|내년) ?)?([0-9]{1,2})월"
_HH_MM = r"([0-9]{1,2}):([0-9]{2})(?::([0-9]{2})(?:[.,][0-9]{1,9})?)?"
_OFFSET = "([+-])([0-9]{1,2})(?::?([0-9]{2}))?(?![:0-9])"
_THRESHOLD = "넘|이상|초과|미만|이하|걸[리린려렸]|짜리|간격|단위"
_MEASURED = "cpu|씨피유|장애|알람|incident|outage|spike|왜|what happened"
_TIME_OF_DAY = "새벽|아침|오전|낮|오후|저녁|밤|자정|정오|[0-9]{1,2}(?:시(?!간)|:)"
_KOREAN_CLOCK = (
    f"(?:([0-9]{{1,2}})시(?!간|스|도|즌|리즈)|({NATIVE}) ?시(?!간|도){WORD_END})"
    f"(?: ?(반){WORD_END}| ?([0-9]{{1,2}})분(?! ?(?:{_THRESHOLD}|동안|간))(?: ?([0-9]{{1,2}})초)?| ?정각"
    "| ?([0-5][0-9])(?= ?(?:쯤|경|에|부터|까지|~|$))|([0-5][0-9])(?= ))?"
)
# After these, `at 1430` is when; after `peaked` or `stuck`, it is how many.
_AFTER_AN_EVENT = "|".join(
    f"(?<={word} at )"
    for word in (
        "spike",
        "happened",
        "slow",
        "outage",
        "incident",
        "alert",
        "down",
        "wrong",
        "failover",
        "blip",
    )
)
_BARE_HOUR = (
    r"(?:[01]?[0-9]|2[0-4])(?=$|[?!]|[.,](?![0-9])| ?(?:[-~]|부터|에서)"
    "| (?:to|and|till?|until|for|in the|at night|on|last|this|yesterday|today|tonight|tomorrow|utc|kst)"
    "(?![a-z]))"
    "|(?:(?<=until |since )|(?<=till ))(?:1[0-2]|[1-9])(?= (?:[가-힣]|please|pls))"
)


@dataclass(frozen=True, slots=True)
class _Rule:
    kinds: str
    pattern: re.Pattern[str]
    read: Reader | None
    is_weak: bool


def _rule(kinds: str, pattern: str, read: Reader | None = None, *, weak: bool = False) -> _Rule:
    # An English word ends where a name could not go on: `today` is not in `today-db` or `today_sales`.
    ending = r"(?:(?<![a-z0-9])|(?![a-z0-9_]|(?<=[a-z])\(|[-.][a-z_]|\.[0-9]|(?<=[a-z]{3})-[0-9]))"
    return _Rule(kinds, re.compile(f"(?:{pattern}){ending}"), read, weak)


def _always(*values: Value) -> Reader:
    return lambda _: values


def _number(digits: str | None) -> int | None:
    return int(digits) if digits else None


def _weekday(name: str) -> int:
    return next(number for number, names in enumerate(_WEEKDAYS) if name in names)


def _clock(hour: str, minute: int | None = None, second: str | None = None, half: str | None = None) -> Clock:
    number = NATIVE_NUMBERS.get(hour) or int(hour)
    if number > 24 or (minute or 0) > 59 or int(second or 0) > 59 or (half == "a" and number > 12):
        raise ValueError("no such time")
    if half and number <= 12:
        hours: tuple[int, ...] = (number % 12 + (12 if half == "p" else 0),)
    elif hour.startswith("0") or number > 12:
        hours = (number,)
    else:
        hours = (number, number + 12)
    return Clock(hours, minute, int(second or 0))


def _digital_clock(hour: str, minute: str, second: str | None, half: str | None = None) -> Clock:
    """`10:30` is on the 24-hour clock, as logs write it; `3:30` may be either."""
    return _clock(hour if len(hour) == 1 or half else f"0{hour}", int(minute), second, half)


def _offset(sign: str | None, hours: str | None, minutes: str | None) -> tzinfo:
    east = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    return timezone(-east if sign == "-" else east) if east else UTC


def _timestamp(match: re.Match[str]) -> tuple[Value, ...]:
    year, month, day, hour, minute, second, *offset = match.groups()
    date = days.on_date(int(year), int(month), int(day))
    return date, _digital_clock(f"0{hour}", minute, second), _offset(*offset) if offset else None


def _korean_date(match: re.Match[str]) -> Days:
    year, shift, month, day = match.groups()[:4]
    if shift:
        return days.in_year(_SHIFTS[shift], int(month), _number(day))
    return days.on_date(_full_year(year), int(month), _number(day))


def _until_day(first: Days, last: str) -> tuple[Value, ...]:
    return first, None, days.monthly(int(last))


def _full_year(digits: str | None) -> int | None:
    return int(digits) + (2000 if len(digits) == 2 else 0) if digits else None


def _english_date(year: str | None, month: str, day: str | None) -> Days:
    return days.on_date(_number(year), _MONTHS.index(month) + 1, _number(day))


def _one(unit: str) -> Length:
    return read_length(f"1 {unit}")


def _in_direction(word: str | None, weekday: int, count: int = 1) -> Days:
    return days.weekly(weekday, count, _SHIFTS[word] if word else 0)


_RULES = [
    # A minus is an offset only where it cannot be a range: not in `2027-01-02 10:00-11:00`.
    _rule("DCZ", rf"{_DATE}(?:t| (?=[0-9:]{{8}}|[0-9:]+ ?[+z])){_HH_MM}(?: ?z| ?{_OFFSET})", _timestamp),
    _rule("DC", rf"{_DATE}t{_HH_MM}", _timestamp),
    _rule("D", rf"{_DATE}\.?", lambda m: days.on_date(int(m[1]), int(m[2]), int(m[3]))),
    _rule("D", "(?:20)?(2[0-9])(?:[-.]|(?<=20..))(0[1-9]|1[0-2])[-.]?([0-3][0-9])",
          lambda m: days.on_date(_full_year(m[1]), int(m[2]), int(m[3])), weak=True),
    # As Dosa's own findings write it: `01-05 14:00`.
    _rule("D", "(0[1-9]|1[0-2])-([0-3][0-9])(?= [0-9]{1,2}(?:시(?!간)|:))",
          lambda m: days.on_date(None, int(m[1]), int(m[2]))),
    _rule("DtD", f"{_KOREAN_MONTH} ?([0-9]{{1,2}})일? ?[-~] ?([0-9]{{1,2}})일",
          lambda m: _until_day(_korean_date(m), m[5])),
    _rule("DtD", rf"{_MONTH}\.? {_NTH}?(?: ?[-–~] ?| to ){_NTH}?(?!:|{_MERIDIEM}| {_MONTH})",
          lambda m: _until_day(_english_date(None, m[1], m[2]), m[3])),
    _rule("DtD", "([0-9]{1,2})/([0-9]{1,2}) ?~ ?([0-9]{1,2})(?![/:시])일?",
          lambda m: _until_day(days.on_date(None, int(m[1]), int(m[2])), m[3])),
    _rule("D", f"{_KOREAN_MONTH}(?: ?([0-9]{{1,2}})일)?", _korean_date),
    _rule("D", rf"{_MONTH}\.? ([0-9]{{1,2}})(?:st|nd|rd|th)?(?!:|{_MERIDIEM})(?:,? (20[0-9]{{2}}))?",
          lambda m: _english_date(m[4], m[1], m[2])),
    _rule("D", rf"([0-9]{{1,2}})(?:st|nd|rd|th)? (?:of )?{_MONTH}(?! be| have| not)(?:,? (20[0-9]{{2}}))?",
          lambda m: _english_date(m[3], m[2], m[1])),
    _rule("D", f"{_MONTH}(?: (20[0-9]{{2}}))?", lambda m: _english_date(m[2], m[1], None), weak=True),
    # `1/5 cpu` is a day, where `3/4 of the pool` is a share.
    _rule("D", f"(?<! [ia][ts] )([0-9]{{1,2}})/([0-9]{{1,2}})(?= (?:\\S+ )?(?:{_MEASURED}))"
               "(?! (?:of|full|정도|이상|[0-9]|cpu (?:used|usage|is|사용)))",
          lambda m: days.on_date(None, int(m[1]), int(m[2]))),
    _rule("D", "([0-9]{1,2})/([0-9]{1,2})(?:/([0-9]{4}|[0-9]{2}))?",
          lambda m: days.on_date(_full_year(m[3]), int(m[1]), int(m[2])), weak=True),
    _rule("D", rf"{_NTH}(?! (?!at|from|between|around|to|and|of|in)[a-z]{{2}})",
          lambda m: days.monthly(int(m[1])), weak=True),
    _rule("D", f"([0-9]{{1,2}})일(?= ?(?:에|날|부터|까지|쯤|~|{_TIME_OF_DAY}))날?",
          lambda m: days.monthly(int(m[1]))),
    _rule("D", "(20[0-9]{2})년", lambda m: days.whole_year(int(m[1]))),
    _rule("V", doubts.VAGUE),
    _rule("V", doubts.DAYS_NOT_KNOWN, weak=True),
    _rule("V", doubts.ZONES_NOT_KNOWN, weak=True),
    _rule("J", "방금(?: ?전)?|조금 ?전|좀 ?전|just now|a moment ago|moments ago"),
    _rule("e", "아까|earlier"),

    _rule("DP", "어젯밤|간밤|지난 ?밤|last night(?:'s)?", _always(days.relative(-1), NIGHT)),
    _rule("DP", "엊저녁", _always(days.relative(-1), _EVENING)),
    _rule("DP", "tonight(?:'s)?|tonite", _always(days.relative(0), NIGHT)),
    _rule("P", "overnight|밤새|밤사이", _always(NIGHT)),
    _rule("D", "this(?= (?:early )?morning| afternoon| evening)", _always(days.relative(0))),
    *(_rule("D", words, _always(days.relative(count))) for words, count in _RELATIVE_DAYS.items()),
    _rule("lU", "(?:the last|(?:the |this )?past) (minute|hour|day|week|month|year)|last (hour|minute)",
          lambda m: (None, _one(m[1] or m[2]))),
    _rule("xU", "the next (hour|day|week)|next (hour)", lambda m: (None, _one(m[1] or m[2]))),
    _rule("D", f"{_SHIFT} ?(?:주|week) ?{_WEEKDAY}",
          lambda m: days.in_week(_SHIFTS[m[1]], _weekday(m[2]), 1)),
    _rule("D", f"{_WEEKDAY} {_SHIFT} week", lambda m: days.in_week(_SHIFTS[m[2]], _weekday(m[1]), 1)),
    _rule("D", f"{_SHIFT} ?주 ?주말", lambda m: days.in_week(_SHIFTS[m[1]], 5, 2)),
    _rule("D", f"(?:{_DIRECTION} ?)?(?:주말|weekend)", lambda m: _in_direction(m[1], 5, 2)),
    _rule("D", f"{_DIRECTION} ?{_WEEKDAY}", lambda m: _in_direction(m[1], _weekday(m[2]))),
    _rule("D", f"{_SHIFT} ?(?:주{WORD_END}|week(?:'s)?)", lambda m: days.in_week(_SHIFTS[m[1]])),
    _rule("D", f"{_SHIFT} ?(?:달|month(?:'s)?)(?: ?([0-9]{{1,2}})일)?",
          lambda m: days.in_month(_SHIFTS[m[1]], _number(m[2]))),
    _rule("D", f"([전금])주{WORD_END}", lambda m: days.in_week(-(m[1] == "전"))),
    _rule("D", f"(?:(전월)|금월|이달){WORD_END}", lambda m: days.in_month(-bool(m[1]))),
    _rule("D", "(작년|올해|금년|내년)|(last|this|next) year", lambda m: days.in_year(_SHIFTS[m[1] or m[2]])),
    _rule("D", f"(?=[a-z]{{3,6}}day|.요일|.욜){_WEEKDAY}(?:'s|날)?", lambda m: days.weekly(_weekday(m[1]))),
    _rule("D", _WEEKDAY, lambda m: days.weekly(_weekday(m[1])), weak=True),
    _rule("_", r"\([월화수목금토일]\)"),

    _rule("?", "good (?:morning|afternoon|evening|night)"),
    *(_rule("P", words, _always(part), weak=True) for words, part in _PARTS.items()),
    _rule("T", "이맘 ?때|이 ?시[간각]대?(?=쯤|에| |$)|(?:this|same) time(?= yesterday| last)"
               "|(?<=day at )this time", weak=True),
    _rule("C", "정오|noon|midday", _always(Clock((12,)))),
    _rule("C", "자정|midnight", _always(Clock((0, 24)))),
    _rule("CZ", rf"{_HH_MM}(?:z|(?= ?\+[0-9]{{2}}:?[0-9]{{2}}| -[01][0-9][03]0) ?{_OFFSET})",
          lambda m: (_digital_clock(f"0{m[1]}", m[2], m[3]), _offset(m[4], m[5], m[6]))),
    # `1400` and `14.30` are figures, except where only a clock can stand.
    _rule("C", r"(?=[0-9]{4} ?(?:utc|gmt|kst)|(?<=day at )|(?<=at )..h)([012][0-9])[.h]?([0-5][0-9])(?!%)",
          lambda m: _digital_clock(m[1], m[2], None)),
    _rule("C", rf"(?:{_AFTER_AN_EVENT})([01][0-9]|2[0-3])([0-5][0-9])(?=$|[?!]|[.,](?![0-9])| (?:yest|today|on))",
          lambda m: _digital_clock(m[1], m[2], None)),
    _rule("C", rf"(?:{_AFTER_AN_EVENT}|(?<=^at )|(?<=^and at )|(?<=about at ))(1[0-2]|[1-9])(?= ?[?]*$)",
          lambda m: _clock(m[1])),
    _rule("C", "(?<=around )([0-9]|1[0-2])-?ish(?=$|[?!.,]| yest| to| this| last)", lambda m: _clock(m[1])),
    _rule("C", rf"{_HH_MM}(?:{_MERIDIEM}|-?ish)?(?!:[0-9])", lambda m: _digital_clock(*m.groups())),
    _rule("C", rf"([0-9]{{1,2}})(?:\.([0-9]{{2}}))?{_MERIDIEM}",
          lambda m: _clock(m[1], _number(m[2]), half=m[3])),
    _rule("C", f"half past ([0-9]{{1,2}})(?:{_MERIDIEM})?", lambda m: _clock(m[1], 30, half=m[2])),
    _rule("C", "([0-9]{1,2}) ?o'?clock", lambda m: _clock(m[1])),
    _rule("C", _KOREAN_CLOCK,
          lambda m: _clock(m[1] or m[2], 30 if m[3] else _number(m[4] or m[6] or m[7]), m[5])),
    _rule("U", f"[0-9]{{1,3}} ?(?:[-~]|to|or) ?{LENGTH}"),  # `2~3시간` is no one length.
    _rule("U", LENGTH, lambda m: read_length(m[0])),
    _rule("C", _BARE_HOUR, lambda m: _clock(m[0]), weak=True),
    _rule("Z", f"(?:utc|gmt)(?:{_OFFSET})?(?:로| ?기준)?", lambda m: _offset(*m.groups()), weak=True),
    *(_rule("Z", words, _always(ZoneInfo(name)), weak=True) for words, name in _ZONES.items()),
    _rule("V", doubts.UNCOUNTED),

    _rule("h", f"(?:후|뒤){WORD_END}|later|from now(?! (?:on|to|till?|until|for))"),
    _rule("l", f"지난|최근|직전|last|past|previous|now ?- ?(?={LENGTH})"),
    _rule("N", "지금|현재|당장|(?:right )?now(?: on)?"),
    _rule("y", "전후로?|앞뒤로?|±"),
    _rule("a", f"전{WORD_END}|ago"),
    _rule("a", "(?:(?<=min |hrs )|(?<=mins |utes |hour |ours |days ))back(?! (?:then|to|in|on|up))"),
    _rule("x", "앞으로|향후|next"),
    _rule("i", f"in(?= (?:about |~)?{LENGTH})"),
    _rule("r", "for"),
    _rule("d", f"동안|[간치]{WORD_END}|이내|내(?=에| )"),
    _rule("s", "since"),
    _rule("f", "from|between|after|starting(?: from)?"),
    _rule("o", f"(?:이후|이래)(?:로|부터)?|부터|에서(?= ?(?:{_TIME_OF_DAY}))"),
    _rule("w", "until|till?|up to"),
    _rule("g", "through|thru"),
    _rule("t", f"to|and|[-–—/]|[와과랑](?= .{{1,16}}사이)|~(?! ?{LENGTH} ago)"),
    _rule("k", "까지"),
    _rule("b", "before|prior to|이전"),
    _rule("*", "매일|매주|매월|매달|매년|매시간?|마다|every|each|daily|nightly|weekly|monthly"),
    _rule("<", "than|compared (?:to|with)|vs|versus|[<>]=?|(?:over|under|above|at least)(?= [0-9a])"),
    _rule("@", "(?:(?<=[시정])|(?<=[시정] ))넘어서?(?![가-힣])"),  # `3시 넘어서` is no threshold.
    _rule(">", f"보다|대비|{_THRESHOLD}|or (?:more|longer)"),
    _rule("@", "at|on|in|around|during|에는?|엔|쯤|즈음|무렵|[경께때](?![가-힣])|[경께](?=에|부터)"),
    _rule("_", "the|of|about|approx|roughly|only|just|[,~]"),
    _rule("_", f"사이|정도|약|딱|대략|종일|[의은는만더]{WORD_END}"),
    _rule("?", r"[a-z0-9_$#@][a-z0-9_$]*(?:[-.:/,@][a-z0-9_]+)*|[가-힣]+|\S"),
]  # fmt: skip
_ANY_RULE = re.compile(
    "|".join(f"(?P<r{at}>{rule.pattern.pattern})" for at, rule in enumerate(_RULES)) + r"|\S"
)


def scan(text: str) -> list[Token]:
    """Takes lower-case text with single spaces. A date or a clock that cannot be, such as 25시, is vague."""
    tokens = []
    for found in _ANY_RULE.finditer(text):
        rule = _RULES[int((found.lastgroup or "r-1")[1:])]
        start, end = found.span()
        match = rule.read and rule.pattern.match(text, start)
        try:
            read = rule.read(match) if rule.read and match else None
        except (ValueError, OverflowError):
            kind = Kind.LENGTH if rule.kinds == "U" else Kind.VAGUE
            tokens.append(Token(kind, start, end, is_weak=rule.is_weak))
            continue
        values = read if isinstance(read, tuple) else (read,)
        tokens += [
            Token(Kind(kind), start, end, value, rule.is_weak)
            for kind, value in zip(rule.kinds, values, strict=False)
        ]
    return tokens
