"""Lengths of time: `2h`, `1h30m`, `half an hour`, `90분`, `한 시간 반`, `이틀`."""

import re
from datetime import timedelta

from dosa_bot.when.tokens import Length

NATIVE_NUMBERS = {
    word: number
    for number, word in enumerate(
        ["한", "두", "세", "네", "다섯", "여섯", "일곱", "여덟", "아홉", "열", "열한", "열두"], start=1
    )
}
NATIVE = "|".join(sorted(NATIVE_NUMBERS, key=len, reverse=True))
# A short Korean word ends at a space or a particle: 전 is not 전체, nor 반 반영.
WORD_END = r"(?=[^가-힣]|$|[에은는이을를의도만쯤경께엔요인였간치째씩정동]|부터|까지|으로|보다|[전후뒤더넘반])"

_ONES = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
_TEENS = ["ten", "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen"]
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_SINO = "일이삼사오육칠팔구"
_NUMBERS: dict[str, float] = {word: number for number, word in enumerate([*_ONES, *_TEENS], start=1)}
_NUMBERS |= {word: 10 * number for number, word in enumerate(_TENS, start=2)}
_NUMBERS |= {"a": 1, "an": 1, "another": 1, "half a": 0.5, "half an": 0.5, "a half": 0.5, "half": 0.5}
_NUMBERS |= {word: number for number, word in enumerate(_SINO, start=1)} | NATIVE_NUMBERS
_NUMBERS |= {f"{word}십": 10 * number for number, word in enumerate(["", *_SINO[1:]], start=1)} | {"반": 0.5}
_DAY_COUNTS = {"하루": 1, "이틀": 2, "사흘": 3, "나흘": 4, "닷새": 5, "열흘": 10, "보름": 15}
_UNITS = {
    "seconds?|secs?|s|초": timedelta(seconds=1),
    "minutes?|mins?|m|분": timedelta(minutes=1),
    "hours?|hrs?|h|시간": timedelta(hours=1),
    "days?|d|일": timedelta(days=1),
    "weeks?|wks?|w|주일|주": timedelta(days=7),
    "months?|mo|개월|달": timedelta(days=30),
    "years?|yrs?|y|년": timedelta(days=365),
}
_UNIT_WORDS = "(?:second|sec|minute|min|hour|hr|day|week|wk|month|year|yr)s?"
_ENGLISH_COUNT = "|".join(sorted((each for each in _NUMBERS if each.isascii()), key=len, reverse=True))
_DIGITS = r"[0-9]{1,6}(?:\.[0-9]{1,3})?"
_ONE = (
    rf"(?:{_DIGITS}(?: (?:more|extra))?[ -]?{_UNIT_WORDS}|{_DIGITS} ?(?:mo|[smhdwy])"
    rf"|(?:(?:{_ENGLISH_COUNT})(?:(?<=ty)[ -](?:{'|'.join(_ONES)}))?|[0-9]{{1,2}}(?= and))(?: and a half)?"
    rf"(?: more| extra)?[ -]{_UNIT_WORDS})(?![a-z_])(?: and a half)?"
    rf"|(?:{_DIGITS} ?(?:시간|개월)|(?:{NATIVE}|반) ?시간)(?: ?반{WORD_END})?"
    rf"|(?:{_DIGITS} ?(?:초|분|주일|주|달)|{_DIGITS}[일년]|(?:{NATIVE}) ?[달주]|[일이삼] ?주일"
    rf"|(?:[{_SINO[1:]}]?십[{_SINO}]?|오) ?분|일 ?년){WORD_END}"
    rf"|{'|'.join(_DAY_COUNTS)}"
)
LENGTH = rf"(?:{_ONE})(?:(?: ?| and )(?:{_ONE})){{0,3}}(?![0-9]| rows)"

_EACH = re.compile(_ONE)
_COUNT_AND_UNIT = re.compile(
    rf"(.+?)(?: more| extra)?[ -]?(?:{'|'.join(f'({unit})' for unit in _UNITS)})( ?반| and a half)?"
)


def read_length(text: str) -> Length:
    """Takes what `LENGTH` matched."""
    elapsed, grain = timedelta(), timedelta.max
    for piece in _EACH.findall(text):
        count, unit = _count_and_unit(piece)
        if unit >= grain:
            raise ValueError("two lengths side by side are not their sum")
        elapsed, grain = elapsed + count * unit, unit
    if not elapsed:
        raise ValueError("no time at all")
    return Length(elapsed, grain)


def _count_and_unit(piece: str) -> tuple[float, timedelta]:
    if piece in _DAY_COUNTS:
        return _DAY_COUNTS[piece], timedelta(days=1)
    match = _COUNT_AND_UNIT.fullmatch(piece)
    if match is None:
        raise ValueError("no unit")
    count, *units, half = match.groups()
    unit = next(length for said, length in zip(units, _UNITS.values(), strict=True) if said)
    return _count(count) + (0.5 if half else 0), unit


def _count(said: str) -> float:
    """`twenty-five`, `이십오` and `two and a half` are sums."""
    parts = [said] if said in _NUMBERS else re.split(" and |(?<=ty)[ -]|(?<=십)(?=.)", said)
    return sum(_NUMBERS.get(part) or float(part) for part in parts)
