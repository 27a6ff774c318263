"""Reads MySQL's DDL by its tokens, since no parser at hand knows all of ALTER TABLE."""

from collections.abc import Sequence
from dataclasses import dataclass

from dosa_bot.servers.perf.ddl.changes import Work
from dosa_bot.servers.perf.guard.mysql_tokens import Token
from dosa_bot.servers.perf.tuning.finding_select import top_level_words


class Clause:
    """A cursor over tokens. What stands inside brackets matches no word."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = list(tokens)
        self.words = top_level_words(tokens)

    def take(self, *phrases: str) -> str:
        """Step over the first of these phrases that comes next, and return it."""
        for phrase in phrases:
            wanted = phrase.split()
            if self.words[: len(wanted)] == wanted:
                self._skip(len(wanted))
                return phrase
        return ""

    def name(self) -> str:
        name = self.tokens[0].name or self.tokens[0].text.strip("'\"") if self.tokens else ""
        self._skip(1)
        return name

    def table(self, home: str | None) -> tuple[str, str]:
        first = self.name()
        return (first, self.name()) if self.take(".") else (home or "", first)

    def has(self, phrase: str) -> bool:
        return f" {phrase} " in f" {' '.join(word or '?' for word in self.words)} "

    def after(self, *phrases: str) -> "Clause":
        """What follows the first of these phrases, which is nothing if there is none."""
        rest = Clause(self.tokens)
        while rest.tokens and not rest.take(*phrases):
            rest._skip(1)
        rest.take("=")
        return rest

    def bracketed(self) -> "Clause":
        """The inside of the next pair of brackets, which it steps over."""
        if "(" not in self.words or ")" not in self.words:
            return Clause([])
        start, end = self.words.index("("), self.words.index(")")
        inside = Clause(self.tokens[start + 1 : end])
        self._skip(end + 1)
        return inside

    def split(self) -> list["Clause"]:
        commas = [place for place, word in enumerate(self.words) if word == ","]
        spans = zip([-1, *commas], [*commas, len(self.words)], strict=True)
        return [Clause(self.tokens[start + 1 : end]) for start, end in spans if end > start + 1]

    def _skip(self, count: int) -> None:
        del self.tokens[:count], self.words[:count]


@dataclass(frozen=True, slots=True)
class Way:
    """How the server can carry out one action."""

    in_place: Work | None  # The work when it is done in place. None: it cannot be.
    is_instant: bool = False
    blocks_writes: bool = False  # Even in place


INSTANT = Way(Work.CATALOGUE, is_instant=True)
IN_CATALOGUE = Way(Work.CATALOGUE)
REBUILD = Way(Work.REWRITE)
COPY = Way(None)
