"""Reads a MySQL stored function's body, statement by statement."""

from collections.abc import Sequence

from dosa_bot.servers.perf.guard import refusals
from dosa_bot.servers.perf.guard.mysql_reading import Reading, read_query
from dosa_bot.servers.perf.guard.mysql_tokens import Token, keyword


def read_function(tokens: Sequence[Token], name: str) -> Reading:
    """A stored function that only computes and selects: RETURN, DECLARE, IF, and SET or INTO its own variables."""
    words = [keyword(token) for token in tokens]
    # The body is whatever follows the header, so the header must hold no statement of its own.
    start = next((place for place, word in enumerate(words) if word in ("BEGIN", "RETURN")), len(words))
    if start == len(words) or {"IF", "CASE", "WHILE", "LOOP", "REPEAT", "FOR", ";"} & {*words[:start]}:
        raise refusals.OpaqueFunction(name=name, why="BEGIN … END")
    reading, variables = Reading(), set()
    for piece in between_semicolons(tokens[start:]):
        words = [keyword(token) for token in piece]
        while words[:1] in (["BEGIN"], ["ELSE"]) or (words[:1] in (["IF"], ["ELSEIF"]) and "THEN" in words):
            skipped = words.index("THEN") + 1 if words[0] in ("IF", "ELSEIF") else 1
            read_query(piece[1:skipped], reading)
            piece, words = piece[skipped:], words[skipped:]
        if words in ([], ["END"], ["END", "IF"]):
            continue
        if words[0] == "DECLARE" and "FOR" not in words:  # Not a handler or a cursor
            variables.add(piece[1].name.lower())
            piece = piece[words.index("DEFAULT") + 1 :] if "DEFAULT" in words else []
        elif words[0] == "SET" and piece[1].name.lower() in variables and words[2] in ("=", ":="):
            piece = piece[3:]
            if _has_comma_outside_brackets(words):  # SET mine = 1, GLOBAL x = 2
                raise refusals.OpaqueFunction(name=name, why="SET")
        elif words[0] == "SELECT" and "INTO" in words:
            into = words.index("INTO")
            if piece[into + 1].name.lower() in variables:
                piece = [*piece[:into], *piece[into + 2 :]]
        elif words[0] == "RETURN":
            piece = piece[1:]
        else:
            raise refusals.OpaqueFunction(name=name, why=piece[0].text[:40])
        read_query(piece, reading)
    return reading


def between_semicolons(tokens: Sequence[Token]) -> list[list[Token]]:
    pieces: list[list[Token]] = [[]]
    for token in tokens:
        if keyword(token) == ";":
            pieces.append([])
        else:
            pieces[-1].append(token)
    return pieces


def _has_comma_outside_brackets(words: list[str]) -> bool:
    depth = 0
    for word in words:
        depth += (word == "(") - (word == ")")
        if word == "," and depth == 0:
            return True
    return False
