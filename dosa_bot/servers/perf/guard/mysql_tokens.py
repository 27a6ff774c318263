"""Splits MySQL text into tokens as the server's lexer does, and refuses what the two might read differently."""

import re
from typing import Literal, NamedTuple

from dosa_bot.servers.perf.guard import refusals

_WORD = r"[0-9A-Za-z_$\u0080-\uffff]"
_TOKEN = re.compile(
    rf"""[ \t\r\n]*(?:
        (?P<comment>/\*.*?\*/|(?:\#|--(?=[ \t\r\n]|\Z))[^\n]*)
        |(?P<string>'(?:[^'\\]|\\.|'')*+'|"(?:[^"\\]|\\.|"")*+")
        |(?P<quoted>`(?:[^`]|``)*+`)
        |(?P<variable>@@?(?:{_WORD}|\.)*+)
        |(?P<number>(?:0x[0-9a-fA-F]++|0b[01]++|(?:[0-9]++(?:\.[0-9]*+)?+|(?<!{_WORD})(?<!`)\.[0-9]++)
            (?:[eE][-+]?[0-9]++)?+)(?!{_WORD}))
        |(?P<word>(?![0-9]++(?:\.|[eE][-+]?[0-9])){_WORD}++)
        |(?P<symbol>:=|(?!/\*)(?!(?<!{_WORD})(?<!`)\.[0-9])[-+*/%=<>!&|^~(),.;?:])
        |(?P<other>.*))""",
    re.VERBOSE | re.DOTALL,
)
_FORBIDDEN_HINT = re.compile("MAX_EXECUTION_TIME|SET_VAR|RESOURCE_GROUP", re.IGNORECASE)
_PLAIN_HINT = re.compile(rf"/\*\+(?:{_WORD}|[ \t\r\n(),@.]|`{_WORD}++`)*+\*/")


class Token(NamedTuple):
    kind: Literal["word", "name", "string", "number", "variable", "symbol"]
    text: str  # A word in capitals, or a name without its quotes
    start: int
    end: int
    name: str = ""  # A word or name as written


def without_comments(sql: str) -> str:
    """What is sent has no comments, so the server cannot find code in one. Plain optimizer hints stay."""
    if not ("/*" in sql or "--" in sql or "#" in sql):
        return sql

    def blank(token: re.Match[str]) -> str:
        comment = token["comment"]
        if comment is None:
            return token[0]
        if comment.startswith(("/*!", "/*M!")):
            raise refusals.NotARead(what="/*! … */")
        if comment.startswith("/*+") and (hint := _FORBIDDEN_HINT.search(comment)):
            raise refusals.NotARead(what=f"/*+ {hint[0].upper()} */")
        return token[0] if _PLAIN_HINT.fullmatch(comment) else " "

    return _TOKEN.sub(blank, sql)


def tokenize(sql: str) -> list[Token]:
    """`sql` comes from `without_comments`."""
    tokens: list[Token] = []
    for match in _TOKEN.finditer(sql):
        kind = match.lastgroup or "other"
        text, (start, end) = match[kind], match.span(kind)
        if kind == "word":
            # Beside a dot even a reserved word is a name. Python would also fold some letters into ASCII.
            follows_dot = bool(tokens) and tokens[-1].text == "." and tokens[-1].kind == "symbol"
            leads_dot = sql[end : end + 1] == "." and re.match(_WORD, sql[end + 1 : end + 2])
            if follows_dot and tokens[-1].end != start:
                raise refusals.Unreadable(problem=f"remove the space before '{text[:40]}'.")
            is_name = follows_dot or leads_dot or not text.isascii()
            tokens.append(
                Token("name", text, start, end, text)
                if is_name
                else Token("word", text.upper(), start, end, text)
            )
        elif kind == "quoted":
            name = text[1:-1].replace("``", "`")
            tokens.append(Token("name", name, start, end, name))
        elif kind in ("string", "number", "variable", "symbol"):
            tokens.append(Token(kind, text, start, end))  # type: ignore[arg-type]
        elif text and not (
            kind == "comment" and _PLAIN_HINT.fullmatch(text) and not _FORBIDDEN_HINT.search(text)
        ):
            raise refusals.Unreadable(problem=f"unexpected or unclosed {sql[start : start + 20]!r}.")
    return tokens


def keyword(token: Token) -> str:
    """The text of a word or symbol. A name or a string that spells one gives nothing."""
    return token.text if token.kind in ("word", "symbol") else ""
