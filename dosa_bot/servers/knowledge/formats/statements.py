"""What a section says about itself, on lines such as `Window: daily 00:30-02:00` or `검토일: 2027-06-30`."""

import datetime
import re
from collections.abc import Iterable
from dataclasses import dataclass

from dosa_bot.language import Words
from dosa_bot.servers.knowledge.formats.text import one_line
from dosa_bot.servers.knowledge.formats.windows import Recurrence, find_windows, read_windows

_LABELS = {
    "summary": "summary|description|요약",
    "window": "windows?|시간대|반복",
    "expected": "expected|expect|예상|정상(?: ?범위)?",
    "date": "date|updated|날짜|작성일|수정일",
    "review": "review(?: by| date)?|재?검토(?:일| ?기한)?",
    "keywords": "keywords|키워드",
}
_ANY_LABEL = "|".join(f"(?P<{name}>{words})" for name, words in _LABELS.items())
_STATEMENT = re.compile(rf"[\s>*_+-]*+(?:{_ANY_LABEL})[*_\s]*+[:：](?:\*\*|__)?(.*)", re.IGNORECASE)
_DATE = re.compile(r"(?<!\d)(\d{4})\s?[-./년]\s?(\d{1,2})\s?[-./월]\s?(\d{1,2})(?!\d)")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<![ap]\.m\.)\s+")
_MEANT_AS_A_TIME = re.compile(
    r"\d|^(?:every|each|hourly|yearly|biweekly|quarterly)\b|\bexcept\b|^매\s?[시일주월달년]|격[일주월]|제외",
    re.IGNORECASE,
)
_LONGEST = 600

_BAD_WINDOW = Words(
    ko="'{title}'의 시간대 '{value}'을(를) 읽지 못했습니다. '매일 00:30-02:00'처럼 써 주세요.",
    en="The window '{value}' in '{title}' is not understood. Write it like 'daily 00:30-02:00'.",
)
_BAD_DATE = Words(
    ko="'{title}'의 날짜 '{value}'을(를) 읽지 못했습니다. 2027-06-30처럼 써 주세요.",
    en="The date '{value}' in '{title}' is not understood. Write it like 2027-06-30.",
)


@dataclass(frozen=True, slots=True)
class Statements:
    summary: str = ""
    windows: tuple[Recurrence, ...] = ()
    expected: str = ""
    date: datetime.date | None = None
    happened: datetime.date | None = None  # A date in the title: the section records that day's work
    review: datetime.date | None = None
    keywords: str = ""
    warnings: tuple[Words, ...] = ()


def is_statement(line: str) -> bool:
    return bool(_STATEMENT.match(line))


def read_statements(title: str, lines: Iterable[str]) -> Statements:
    """`lines` are the section's own, without its code blocks."""
    said: dict[str, list[str]] = {name: [] for name in _LABELS}
    prose = []
    for line in lines:
        if found := _STATEMENT.match(line):
            label = next(name for name in _LABELS if found[name])
            said[label].append(one_line(found.groups()[-1], _LONGEST).rstrip("\\ "))
        else:
            prose.append(line)
    warnings = []

    def understood(value: str, result: object, warning: Words) -> None:
        # Anything else is `Window: none`, or a sentence that happens to start with a label.
        if not result and _MEANT_AS_A_TIME.search(value):
            warnings.append(warning.fill(title=title, value=one_line(value, 60)))

    def date(label: str) -> datetime.date | None:
        value = next(iter(said[label]), "")
        understood(value, day := _date_in(value), _BAD_DATE)
        return day

    windows: list[Recurrence] = []
    for value in said["window"]:
        understood(value, read := read_windows(value.strip("`*\"'“”‘’ ")), _BAD_WINDOW)
        windows += read
    expected = " ".join(said["expected"])
    if not said["window"]:
        windows, sentence = _in_prose([*said["summary"], *prose, title])
        expected = expected or sentence
    happened = _date_in(title)
    return Statements(
        summary=next(iter(said["summary"]), ""),
        windows=tuple(windows),
        expected=expected,
        date=date("date") or happened,
        happened=happened,
        review=date("review"),
        keywords=" ".join(said["keywords"]),
        warnings=tuple(warnings),
    )


def _in_prose(lines: list[str]) -> tuple[list[Recurrence], str]:
    """The windows that sentences mention, and those sentences, which say what happens then."""
    windows: dict[str, Recurrence] = {}
    sentences = []
    for line in lines:
        for sentence in _SENTENCE_END.split(line) if re.search(r"\d[:시]|\d ?[apAP]\.?[mM]", line) else ():
            plain = " ".join(re.sub(r"[*`]", "", sentence).lstrip(">-+ \t").split())
            if new := {each.written: each for each in find_windows(plain) if each.written not in windows}:
                windows |= new
                sentences.append(plain)
    return list(windows.values()), one_line(" ".join(sentences), _LONGEST)


def _date_in(text: str) -> datetime.date | None:
    found = _DATE.search(text)
    try:
        return datetime.date(*map(int, found.groups())) if found else None
    except ValueError:
        return None
