"""Reads a MySQL stored function's body, statement by statement."""

from collections.abc import Sequence

from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.mysql_reading import Reading, read_query
from dosa_bot.servers.perf.guard.mysql_tokens import Token, keyword

# Each of these is followed by an expression, which the second word ends.
_CONDITIONS = {"IF": "THEN", "ELSEIF": "THEN", "WHEN": "THEN", "CASE": "WHEN", "WHILE": "DO", "UNTIL": "END"}
_TAKE_ONLY_NAMES = ("END", "LEAVE", "ITERATE", "OPEN", "FETCH", "CLOSE")
_ENDS_NO_BLOCK = (["IF"], ["CASE"], ["WHILE"], ["LOOP"], ["REPEAT"])


def read_function(tokens: Sequence[Token], name: str) -> Reading:
    """A stored function that only computes, selects, and assigns to its own variables."""
    words = _words(tokens)
    # The body is whatever follows the header, so the header must hold no statement of its own.
    start = next((place for place, word in enumerate(words) if word in ("BEGIN", "RETURN")), len(words))
    if start == len(words) or {"IF", "CASE", "WHILE", "LOOP", "REPEAT", "FOR", ";"} & {*words[:start]}:
        raise refusals.OpaqueFunction(name=name, why="BEGIN … END")
    parameters = _between_commas(tokens[words.index("(") + 1 : start])
    body = _Body(name, {each[0].name.lower() for each in parameters if each})
    for piece in between_semicolons(tokens[start:]):
        while piece:
            piece = body.read(piece)
    return body.reading


class _Body:
    def __init__(self, name: str, parameters: set[str]) -> None:
        self._name = name
        self._blocks = [parameters]  # Outside its block, a variable's name would mean a server setting.
        self.reading = Reading()

    def read(self, piece: list[Token]) -> list[Token]:
        """Reads what the piece starts with, and returns the rest."""
        words = _words(piece)
        first = words[0]
        if words[1:2] == [":"]:  # A label
            return piece[2:]
        if first in ("BEGIN", "ELSE", "LOOP", "REPEAT"):
            self._blocks += [set()] if first == "BEGIN" else []
            return piece[1:]
        if first in _CONDITIONS and (end := _end_of_condition(words)):
            read_query(piece[1:end], self.reading)
            return piece[end + 1 :] if words[end] in ("THEN", "DO") else piece[end:]
        if first == "DECLARE" and words[2:6] == ["HANDLER", "FOR", "NOT", "FOUND"]:
            return piece[6:]
        if first == "END" and words[1:2] not in _ENDS_NO_BLOCK:
            self._blocks = self._blocks[:-1] or [set()]
        for expression in self._expressions(piece, words):
            read_query(expression, self.reading)
        return []

    def _expressions(self, piece: list[Token], words: list[str]) -> list[list[Token]]:
        parts = _between_commas(piece[1:])
        match words[0]:
            case "RETURN":
                return [piece[1:]]
            case "DECLARE" if words[2:4] == ["CURSOR", "FOR"]:
                return [piece[4:]]
            case "DECLARE" if "FOR" not in words:  # Not a handler
                self._blocks[-1].update(part[0].name.lower() for part in parts)
                return [piece[words.index("DEFAULT") + 1 :]] if "DEFAULT" in words else []
            case "SET" if all(
                self._is_own(part[0]) and _words(part[1:2]) in (["="], [":="]) for part in parts
            ):
                return [part[2:] for part in parts]
            case "SELECT" if "INTO" in words:
                start = end = words.index("INTO")
                while words[end : end + 1] in (["INTO"], [","]) and self._is_own(piece[end + 1]):
                    end += 2
                # A variable may be called DUMPFILE, and the list may go on to one of the session's.
                if "DUMPFILE" not in words and words[end : end + 1] != [","]:
                    return [[*piece[:start], *piece[end:]]]
            # Only with a fixed message: another could carry a row's value.
            case "SIGNAL" if all(part[-1].kind in ("string", "number") for part in parts):
                return []
            case word if word in _TAKE_ONLY_NAMES and all(each.name or each.text == "," for each in piece):
                return []
        raise refusals.OpaqueFunction(name=self._name, why=piece[0].text[:40])

    def _is_own(self, token: Token) -> bool:
        return bool(token.name) and any(token.name.lower() in block for block in self._blocks)


def _words(tokens: Sequence[Token]) -> list[str]:
    return [keyword(token) for token in tokens]


def _end_of_condition(words: list[str]) -> int | None:
    """A variable called `end` or `do` makes it end too early, so that the rest is refused. Never too late."""
    cases = 0
    for place, word in enumerate(words[1:], 1):
        if word == _CONDITIONS[words[0]] and not cases:
            return place
        cases = max(cases + (word == "CASE") - (word == "END"), 0)
    return None


def between_semicolons(tokens: Sequence[Token]) -> list[list[Token]]:
    pieces: list[list[Token]] = [[]]
    for token in tokens:
        if keyword(token) == ";":
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces


def _between_commas(tokens: Sequence[Token]) -> list[list[Token]]:
    """Up to the bracket that closes the list. Commas in inner brackets do not count."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token, word in zip(tokens, _words(tokens), strict=True):
        depth += (word == "(") - (word == ")")
        if depth < 0:
            break
        if word == "," and depth == 0:
            parts.append([])
        else:
            parts[-1].append(token)
    return parts
