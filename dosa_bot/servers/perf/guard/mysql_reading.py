"""Reads a MySQL query: refuses what writes or locks, and lists the tables and functions that it names.

It reads tokens rather than a third party's parse tree. A tree can quietly drop what its grammar does not
know, while every table follows FROM, JOIN, TABLE or a comma, and every call is a name and a bracket.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.mysql_tokens import Token, keyword
from dosa_bot.servers.perf.guard.policy import Relation, is_secret_setting

_MAX_DEPTH = 60
_WRITES = frozenset({"INTO", "UPDATE", "DELETE", "INSERT", "REPLACE", "LOCK", "PROCEDURE", ":=", ";"})
_STRING_FUNCTIONS = ("INSERT", "REPLACE")
_FROM_IS_AN_ARGUMENT = frozenset({"EXTRACT", "TRIM", "SUBSTRING", "SUBSTR", "MID"})
# All are reserved on every server, so none can be an alias that makes a later comma look harmless.
_ENDS_FROM = frozenset({"WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "UNION", "SELECT"})
_STARTS_QUERY = frozenset({"SELECT", "WITH", "VALUES", "TABLE"})
_NOT_AN_ALIAS = _ENDS_FROM | frozenset(
    "CROSS EXCEPT FOR FORCE IGNORE INNER INTERSECT JOIN LEFT NATURAL ON RIGHT STRAIGHT_JOIN USE USING WINDOW".split()  # noqa: SIM905
)
_END = Token("symbol", "", 0, 0)


@dataclass(slots=True)
class Reading:
    relations: list[Relation] = field(default_factory=list)
    # Schema, name, and whether it is written as a bare word, which a built-in function answers to first.
    functions: set[tuple[str | None, str, bool]] = field(default_factory=set)


@dataclass(slots=True)
class _Level:
    """What is known between one pair of brackets."""

    ctes: set[str]
    from_is_argument: bool = False
    in_from: bool = False
    wants_table: bool = False
    in_with: bool = False
    wants_cte: bool = False
    is_recursive: bool = False
    next_cte: str | None = None  # Visible once its body closes
    is_cte_body: bool = False


def read_query(tokens: Sequence[Token], reading: Reading | None = None) -> Reading:
    reader = _Reader(tokens, reading or Reading())
    while reader.place < len(tokens):
        reader.step()
    return reader.reading


class _Reader:
    def __init__(self, tokens: Sequence[Token], reading: Reading) -> None:
        self._tokens = [*tokens, _END, _END, _END]  # The padding also stands before the first token.
        self._words = [keyword(token) for token in self._tokens]
        self._levels = [_Level(ctes=set())]
        self.reading = reading
        self.place = 0

    def step(self) -> None:
        place, level = self.place, self._levels[-1]
        token, word, following = self._tokens[place], self._words[place], self._words[place + 1]
        self.place += 1
        if word in _WRITES and not (word in _STRING_FUNCTIONS and following == "("):
            raise refusals.NotARead(what="FOR UPDATE" if self._words[place - 1] == "FOR" else word)
        if (word, following) in (("FOR", "SHARE"), ("NEXT", "VALUE")):
            raise refusals.NotARead(what=f"{word} {following}")
        # `@@` before a quoted name would hide that name from this check.
        is_setting = token.kind == "variable" and token.text.startswith("@@")
        if is_setting and (token.text[-1] in "@." or is_secret_setting(token.text)):
            raise refusals.SecretSetting(name=token.text)

        if word == "(":
            self._open(level, place)
        elif word == ")":
            self._close()
        elif level.wants_cte and token.name:
            self._name_cte(level, token, word)
        elif level.wants_table and word not in _STARTS_QUERY:
            self._name_table(level, place)
        else:
            self._follow_clauses(level, place)
            if token.name and following == "(":
                self._name_function(place)

    def _open(self, level: _Level, place: int) -> None:
        if len(self._levels) > _MAX_DEPTH:
            raise refusals.TooLong(limit=f"{_MAX_DEPTH} levels")
        before = self._words[place - 1]
        inner = _Level(
            set(level.ctes),
            from_is_argument=before in _FROM_IS_AN_ARGUMENT,
            in_from=level.wants_table,
            wants_table=level.wants_table,
            is_cte_body=level.in_with and before == "AS",
        )
        level.wants_table = False
        if level.in_with and before == ")":  # WITH c AS (…) (SELECT …)
            level.in_with = False
        self._levels.append(inner)

    def _close(self) -> None:
        if len(self._levels) == 1:
            raise refusals.Unreadable(problem="a bracket is closed that was never opened.")
        closed, level = self._levels.pop(), self._levels[-1]
        if closed.is_cte_body and level.next_cte:
            level.ctes.add(level.next_cte)

    def _name_cte(self, level: _Level, token: Token, word: str) -> None:
        if word == "RECURSIVE":
            level.is_recursive = True
            return
        level.wants_cte, level.next_cte = False, token.name
        if level.is_recursive:
            level.ctes.add(token.name)

    def _name_table(self, level: _Level, place: int) -> None:
        first, word = self._tokens[place], self._words[place]
        is_window = self._words[place + 1 : place + 3] == ["AS", "("]  # WINDOW v AS (), w AS ()
        if is_window or (word in ("LATERAL", "JSON_TABLE") and self._words[place + 1] == "("):
            level.wants_table = False
            return
        if not first.name:
            raise refusals.Unreadable(problem=f"expected a table's name at {first.text[:40]!r}.")
        level.wants_table = False
        is_qualified = self._words[place + 1] == "."
        last = self._tokens[place + 2] if is_qualified else first
        self.place = place + (3 if is_qualified else 1)
        if not last.name or self._words[self.place] in (".", "("):
            raise refusals.Unreadable(problem=f"expected a table's name at {first.name[:40]!r}.")
        if is_qualified or not (word == "DUAL" or first.name in level.ctes):
            has_alias = bool(self._tokens[self.place].name) and self._words[self.place] not in _NOT_AN_ALIAS
            schema = first.name if is_qualified else None
            self.reading.relations.append(Relation(schema, last.name, first.start, last.end, has_alias))

    def _follow_clauses(self, level: _Level, place: int) -> None:
        word, before = self._words[place], self._words[place - 1]
        if word == "WITH" and (place == 0 or before == "("):  # Not WITH ROLLUP
            level.in_with = level.wants_cte = True
            level.in_from = level.wants_table = False
        elif word == ",":
            level.wants_table, level.wants_cte = level.in_from, level.in_with
        elif word == "TABLE" or (word == "FROM" and not level.from_is_argument):
            level.in_from = level.wants_table = True
            level.in_with = False
        elif before == "FOR":
            pass  # USE INDEX FOR JOIN, FOR ORDER BY
        elif word == "JOIN" or (word == "STRAIGHT_JOIN" and level.in_from):
            level.in_from = level.wants_table = True
        elif word in _ENDS_FROM or (word == "VALUES" and (level.wants_table or level.in_with)):
            level.in_from = level.wants_table = level.in_with = False
            level.from_is_argument &= word != "SELECT"

    def _name_function(self, place: int) -> None:
        token, before = self._tokens[place], self._words[place - 1]
        if before == ".":
            self.reading.functions.add((self._tokens[place - 2].name, token.name, False))
        elif before not in ("AS", ")"):  # A type, an operator, or an alias with its columns
            self.reading.functions.add((None, token.name, token.kind == "word"))
