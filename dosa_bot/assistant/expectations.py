"""What a note's `Expected:` line allows. Words that it cannot be sure of allow nothing."""

import re
from dataclasses import dataclass

from dosa_bot.assistant import reading

_SENTENCE_END = re.compile(r"[.;](?!\d)")
_CLAUSE_END = re.compile(r",(?!\d)|\bbut\b|지만")
_DENIAL = re.compile(
    r"\b(?:no|not|never|without|none|flat|unchanged|low|abnormal)\b|n't|없|않|아[니님닙닌]|안 |그대로|낮|비정상"
)
_RISE = re.compile(r"\d|high|높")
_PERCENTS = re.compile(r"(?:(\d+(?:\.\d+)?)\s?%?\s?(?:[-~–]|to|에서)\s?)?(\d+(?:\.\d+)?)\s?%")
_OR_MORE = re.compile(r"이상|넘|above|over|at least|or more|%\s?\+|>")
_FIGURE = re.compile(r"\d")
# `매월 1일 2~5시` and `daily 00:30-02:00` say when, not how much.
_TIMES = re.compile(r"(?:\d+\s?[-~]\s?)?\d+(?::\d\d|\s?(?:시(?!간)|일|[ap]m\b|st\b|nd\b|rd\b|th\b))")


@dataclass(frozen=True, slots=True)
class Expectation:
    subjects: frozenset[str]  # What may be high
    limited: frozenset[str]  # Of those, the ones with a limit that code cannot compare
    cpu: tuple[float, float] | None  # Its range in percent, where the note gives one


def read_expectation(expected: str) -> Expectation:
    subjects: set[str] = set()
    limited: set[str] = set()
    cpu = None
    for sentence in _SENTENCE_END.split(_TIMES.sub(" ", expected.lower())):
        for clause in _CLAUSE_END.split(sentence):
            # A denial may govern a whole list: `no lock waits, lag or new connections`.
            if _DENIAL.search(clause) or (_DENIAL.search(sentence) and not _RISE.search(clause)):
                continue
            named = reading.subjects_of(clause) - {"lock"}  # No note makes a queue of waiters harmless.
            subjects |= named
            if "cpu" in named and (percents := _PERCENTS.search(clause, max(clause.find("cpu"), 0))):
                cpu = _range(percents, clause)
                named -= {"cpu"}
            limited |= named if _FIGURE.search(clause) else set()
    return Expectation(frozenset(subjects), frozenset(limited), cpu)


def _range(percents: re.Match[str], clause: str) -> tuple[float, float]:
    last = float(percents[2])
    if percents[1]:
        return float(percents[1]), last
    return (last, 100) if _OR_MORE.search(clause) else (0, last)
