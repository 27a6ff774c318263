"""The `$1` of a statement that PostgreSQL has normalised."""

import itertools
import re

_SKIPPED = (
    r"""(?P<kept>[eE]'(?:[^'\\]|\\.)*+'|'[^']*+'|"[^"]*+"|--[^\n]*|/\*.*?\*/"""
    r"|(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?P=tag))"
)
_PARAMETER = re.compile(rf"{_SKIPPED}|(?<![\w$])\$(?P<number>\d+)", re.DOTALL)
_MARK = re.compile(rf"{_SKIPPED}|\?(?:, …)?", re.DOTALL)
_AFTER_A_TYPE = re.compile(
    rf"""(?isx){_SKIPPED}
    |\b(?P<type>interval|date|timestamptz|time(?:stamp)?(?:\s+with(?:out)?\s+time\s+zone)?|uuid|numeric|jsonb?)
        \s+(?P<value>\$\d+|\?)(?:\s+(?:year|month|day|hour|minute|second)\b)?
    |(?P<extract>\bextract\s*\(\s*)(?:\$\d+|\?)(?=\s+from\b)"""
)


def count_parameters(sql: str) -> int:
    return max((int(found["number"][:6]) for found in _PARAMETER.finditer(sql) if found["number"]), default=0)


def renumbered(sql: str) -> str:
    """With no number skipped, since the server cannot find a type for a parameter that is never used."""
    numbers: dict[str, int] = {}
    return _PARAMETER.sub(
        lambda found: found["kept"] or f"${numbers.setdefault(found['number'], len(numbers) + 1)}", sql
    )


def with_marks_numbered(sql: str) -> str:
    """Each `?` of a driver, or of Dosa's own masks, as a parameter."""
    numbers = itertools.count(count_parameters(sql) + 1)
    return _MARK.sub(lambda found: found["kept"] or f"${next(numbers)}", sql)


def with_typed_parameters(sql: str) -> str:
    """Normalising leaves `interval $1` and `extract($1 from …)`, which are not SQL."""

    def mend(found: re.Match[str]) -> str:
        if found["extract"]:
            return f"{found['extract']}epoch"
        return found["kept"] or f"CAST({found['value']} AS {found['type']})"

    return _AFTER_A_TYPE.sub(mend, sql)
