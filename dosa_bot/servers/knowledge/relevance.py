"""Which sections bear on a question. A look-alike misleads, so only times, titles and exact names count."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta, tzinfo
from weakref import WeakKeyDictionary

from dosa_bot.events import Window
from dosa_bot.servers.knowledge.formats.text import fold
from dosa_bot.servers.knowledge.formats.tree import Section, Tree
from dosa_bot.servers.knowledge.formats.windows import Recurrence
from dosa_bot.servers.knowledge.storage.shelf import Document

# Notes and questions differ in language and spelling, so a DBA's subjects are known by all their names.
_SUBJECTS = {
    "cpu": "cpu|씨피유|시피유",
    "connection": "connections?|conns?|커넥션|컨넥션|접속|연결",
    "parameter": "param(?:eter)?s?|파라미터|파라메터|설정값",
    "instance": "instances?|인스턴스|스케일 ?[업다]|scale[ -]?(?:up|down)",
    "batch": "batch(?:es)?|배치",
    "deadlock": "deadlocks?|데드락|교착",
    "lock": "locks?|locked|blocking|(?<![가-힣])락|잠금|블로킹",
    "replication": "replica(?:tion|s)?|복제|리플리카|레플리카",
    "memory": "memory|oom|메모리",
    "disk": "disks?|storage|디스크|스토리지",
    "vacuum": "(?:auto)?vacuum|[배베]큠",
    "backup": "backups?|snapshots?|백업|스냅샷",
    "failover": "fail ?overs?|페일오버|장애 ?조치",
    "upgrade": "upgraded?|업그레이드",
    "index": "index(?:es)?|인덱스",
}
_SUBJECT = re.compile(
    "|".join(f"(?P<{name}>(?<![a-z_])(?:{words})(?![a-z_]))" for name, words in _SUBJECTS.items())
)
_WORD = re.compile(r"[a-z][a-z0-9_]{2,}|[가-힣]{2,}")
_PARTICLE = re.compile(r"(?<=..)(?:에서|으로|[은는이가을를의에와과도로])$")
_IDENTIFIER = re.compile(r"[a-z][a-z0-9]*(?:_[a-z0-9]+)+")
_COMMON = re.compile(
    "the|and|for|with|what|when|why|how|not|was|are|out|from|this|that|does|did|any|has|about|during|outside"
    "|alarms?|alerts?|notes?|server|database|history|changes?|changed|checks?|high|hours|time|page|now|today"
    "|경보|알람|알림|노트|서버|디비|이력|변경|확인|시간|작업|순서|방법|경우|오늘|어제|지금|대응|정상|문제|상태"
)
_LONGEST_QUESTION = 2000
_A_DAY = timedelta(hours=25)  # Over more than this, every daily window would match.
_A_MONTH = timedelta(days=32)


@dataclass(frozen=True, slots=True)
class Match:
    document: Document
    section: Section
    window: Recurrence | None
    run: Window | None  # The run of its window that takes up most of the asked time
    covers: bool
    rank: tuple[bool, float, date]


@dataclass(frozen=True, slots=True)
class _Terms:
    subjects: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()

    @classmethod
    def of(cls, text: str) -> "_Terms":
        folded = fold(text)
        words = (_PARTICLE.sub("", word) for word in _WORD.findall(_SUBJECT.sub(" ", folded)))
        subjects = frozenset(found.lastgroup or "" for found in _SUBJECT.finditer(folded))
        return cls(subjects, frozenset(word for word in words if not _COMMON.fullmatch(word)))


@dataclass(frozen=True, slots=True)
class _Indexed:
    section: Section
    own: _Terms
    inherited: frozenset[str]  # The subjects of the sections above it
    identifiers: frozenset[str]


_indexes: WeakKeyDictionary[Tree, list[_Indexed]] = WeakKeyDictionary()


class Question:
    def __init__(
        self, text: str, nicknames: Iterable[str], asked: Window, is_now: bool, zone: tzinfo
    ) -> None:
        """`nicknames` are the server's: they stand in every question about it, and in many titles."""
        self._text = fold(text[:_LONGEST_QUESTION])
        for nickname in sorted(map(fold, nicknames), key=len, reverse=True):
            self._text = re.sub(rf"(?<![a-z0-9_]){re.escape(nickname)}(?![a-z0-9_])", " ", self._text)
        self._terms = _Terms.of(self._text)
        self._identifiers = frozenset(_IDENTIFIER.findall(self._text))
        self._asked, self._zone = asked, zone
        self._length = timedelta(seconds=asked.end.timestamp() - asked.start.timestamp())
        last = asked.end - timedelta(seconds=1) if self._length else asked.end
        self._days = asked.start.astimezone(zone).date(), last.astimezone(zone).date()
        self._wants_that_days_work = not is_now and self._length <= _A_MONTH

    def matches(self, documents: Iterable[Document]) -> list[Match]:
        """The best first."""
        found = [
            match
            for document in documents
            if not document.is_conflict_copy
            for entry in _index(document.tree)
            if (match := self._match(document, entry))
        ]
        found.reverse()  # Of two entries of one day, the later one leads.
        return sorted(found, key=lambda match: match.rank, reverse=True)

    def _match(self, document: Document, entry: _Indexed) -> Match | None:
        stated = entry.section.stated
        score = self._score(entry)
        if (
            self._wants_that_days_work
            and stated.happened
            and self._days[0] <= stated.happened <= self._days[1]
        ):
            score += 1.5
        if not score and not stated.windows:
            return None
        runs = [
            (self._shared(run), each, run)
            for each in stated.windows
            for run in each.runs(self._asked, self._zone)
        ]
        _, window, run = max(runs, key=lambda each: each[0], default=(0, None, None))
        shared = sum(seconds for seconds, each, _ in runs if each is window)
        covers = bool(run) and (not self._length or shared > self._length.total_seconds() / 2)
        if run and self._length <= _A_DAY:
            score += 1
        if not score and not covers:
            return None
        window = window or next(iter(stated.windows), None)
        return Match(document, entry.section, window, run, covers, (covers, score, stated.date or date.min))

    def _shared(self, run: Window) -> float:
        return min(run.end, self._asked.end).timestamp() - max(run.start, self._asked.start).timestamp()

    def _score(self, entry: _Indexed) -> float:
        asked = self._terms
        # Korean is typed with endings attached, and often without spaces.
        words = sum(word in asked.words if word.isascii() else word in self._text for word in entry.own.words)
        if words == 1 and len(entry.own.words) + len(entry.own.subjects) > 2:
            words = 0  # One word of a long title is chance.
        return (
            3 * len(entry.identifiers & self._identifiers)
            + 2 * len(entry.own.subjects & asked.subjects)
            + len((entry.inherited - entry.own.subjects) & asked.subjects)
            + words
        )


def _index(tree: Tree) -> list[_Indexed]:
    if (known := _indexes.get(tree)) is None:
        known = _indexes[tree] = list(_indexed(tree))
    return known


def _indexed(tree: Tree) -> Iterator[_Indexed]:
    above: list[frozenset[str]] = []
    for section in tree.sections:
        del above[section.depth :]
        own = _Terms.of(f"{section.title} {section.stated.keywords}")
        # A manual mentions every parameter somewhere, so there only the title names one.
        named = fold(f"{section.title} {section.text}" if tree.kind == "md" else section.title)
        if section.text or section.stated.summary or section.stated.windows or section.stated.happened:
            # A section about certain hours is not wanted at others merely for where it is filed.
            inherited = frozenset[str]().union(*([] if section.stated.windows else above))
            yield _Indexed(section, own, inherited, frozenset(_IDENTIFIER.findall(named)))
        above.append(own.subjects)
