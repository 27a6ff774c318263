"""Finds commands that would end a session which no evidence names."""

import re
from collections.abc import Container, Iterator

_GAP = r"(?>\s|\xa0|/\*.*?\*/)"
_LITERAL = r"(?:[xbe]?'(?:[^'\n]|'')*'?|\"[^\"\n]*\"?|[‘“][^’”\n]*[’”]?|0x[0-9a-f]+)"
_COMMAND = re.compile(
    rf"""(?<![a-z0-9])(?:
        (?:pg\\?_catalog\.|mysql\.)?(?:pg\\?_(?:terminate|cancel)\\?_backend|rds\\?_kill(?:\\?_query)?)
            ["`*]*{_GAP}*\(
            (?P<argument>(?:[^()]|\((?:[^()]|\([^()]*\))*\))*)\)?
      | kill(?:{_GAP}+(?:hard|soft|query|connection|id|-\w+))*(?:
            (?:\*\*)?{_GAP}+(?P<wrap>\*\*|[`'"(]|)(?P<session>\d+)
            (?P<more>[-+*/,.]?\d+|\ [-+*/]\ \d+|[xe]\w+)?(?:(?P=wrap)|\))?
          | (?P<computed>\ ['"]\s*(?:,|\|\|)|\s+(?:@\w+|%s|\$\{{?\w+|\(\s*select\b[^;]*|(?-i:USER)\s+\S+))
        )
      | (?:rollback{_GAP}+prepared|xa{_GAP}+rollback){_GAP}*(?P<name>{_LITERAL}(?:\s*,\s*(?:{_LITERAL}|\d+))*)
    )""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL | re.ASCII,
)
_ONE_ID = re.compile(r"\s*(?:pid\s*=>\s*)?['`]?(\d+)['`]?(?:::\w+)?\s*(?:,\s*\d+\s*)?")
_PLACEHOLDER = re.compile(r"[^\d.@(:$]*|\.{3}")
_FED = re.compile(r"\b(?:from|loop|select\s.*\bselect)\b", re.I | re.S)
_BY_PID = re.compile(
    r"from\s+pg_stat_activity\s+where\s+pid\s*(?:=\s*(\d+)|in\s*\(([\d\s,]+)\))\s*(?:and\b|;|\Z)", re.I
)
_WIDENED = re.compile(r"\b(?:or|union)\b|\bfrom\b.*\bfrom\b", re.I | re.S)
_COUNTED = re.compile(
    r" (?:of\b|(?:[a-z-]+ ){0,2}(?:sessions|connections|queries|backends|transactions|processes)\b)"
)

# The rest of the statement, before and after the part that ends the session
_BEFORE = re.compile(
    r"(?:\bwith\s+\w+\s+as\s*\([^;]*\)\s*)?\b(?:select|call|perform)\s+"
    r"(?:(?:[\w.*]+\s*[,(]\s*)*['\"]?|[^;]*\bfrom\b[^;]*\b(?:where|and)\s+)\Z",
    re.I | re.A,
)
_SEMICOLON = re.compile(";?")
_AFTER = re.compile(
    r"(?:(?:\)|\s*,?\s*(?:'[^'\n]*'|[\w.]+)(?=\s*[,)]|\s+from\b)|\s+as\s+\w+)*?\s+from\s(?:'[^'\n]*'|[^;가-힣])*(?<![\s.]))?;?",
    re.I | re.A,
)


def unnamed_endings(text: str, sessions: Container[str]) -> Iterator[re.Match[str]]:
    return (each for each in _COMMAND.finditer(text) if not _is_harmless(each, sessions))


def withhold(prose: str, sessions: Container[str], notice: str) -> tuple[str, int]:
    """The prose with `notice` in place of each such statement, and how many there were."""
    kept, done = [], 0
    for command in unnamed_endings(prose, sessions):
        if command.start() < done:
            continue
        before = _BEFORE.search(prose, done, command.start())
        after = (_SEMICOLON if command["session"] and not before else _AFTER).match(prose, command.end())
        kept.append(prose[done : (before or command).start()])
        done = (after or command).end()
    return notice.join([*kept, prose[done:]]), len(kept)


def _is_harmless(command: re.Match[str], sessions: Container[str]) -> bool:
    text = command.string
    if name := command["name"]:
        return name in sessions or (name[0] == name[-1] == "'" and name[1:-1].replace("''", "'") in sessions)
    if session := command["session"]:
        if command[0].startswith(("kill", "Kill")) and _COUNTED.match(
            text, command.end()
        ):  # "kill 3 idle sessions"
            return True
        return session in sessions and not command["more"]
    if (argument := command["argument"]) is None:
        return False
    if one := _ONE_ID.fullmatch(argument):
        return one[1] in sessions
    statement = text[text.rfind(";", 0, command.start()) + 1 :]
    if not _FED.search(statement):
        return bool(_PLACEHOLDER.fullmatch(argument))  # It cannot run as it stands.
    chosen = _BY_PID.search(statement)
    if not chosen or argument.strip().lower() != "pid" or _WIDENED.search(statement):
        return False
    return all(each in sessions for each in re.findall(r"\d+", chosen[1] or chosen[2]))
