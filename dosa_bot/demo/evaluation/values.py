"""Whether a table or some prose holds the rows of a reference query."""

import re
from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from dosa_bot.events import Table

Value = int | Decimal | date | str  # A date stands for its month
Rows = Sequence[Sequence[Value]]

# Room for a total or for other groups. A dump of a table would hold nearly any number.
_SPARE_ROWS = 5
_NUMBER = re.compile(r"(?<![A-Za-z\d.])-?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def table_holds(table: Table, reference: Rows) -> bool:
    lines = [" | ".join(cell or "" for cell in row) for row in table.rows]
    return len(lines) <= len(reference) + _SPARE_ROWS and all(
        any(_has_row(line, row) for line in lines) for row in reference
    )


def prose_holds(prose: str, reference: Rows) -> bool:
    """A row's values stand in one clause, so that a figure beside the wrong label does not count."""
    clauses = re.split(r"\n|[.,;]\s|\sand\s", prose)
    return all(any(_has_row(clause, row) for clause in clauses) for row in reference)


def _has_row(text: str, row: Sequence[Value]) -> bool:
    return all(_has(text, value) for value in row)


def _has(text: str, value: Value) -> bool:
    if isinstance(value, str):
        return value in text
    if isinstance(value, date):
        year, month = value.year, value.month
        forms = rf"(?<!\d){year}\D{{0,3}}0?{month}(?!\d)|{_MONTHS[month - 1]}[a-z]*\W+{year}"
        return bool(re.search(forms, text, re.IGNORECASE))
    return any(_is_rounding(Decimal(each.replace(",", "")), value) for each in _NUMBER.findall(text))


def _is_rounding(shown: Decimal, value: int | Decimal) -> bool:
    places = len(f"{shown:f}".partition(".")[2])
    # Past six places, a float and a numeric differ.
    return abs(shown - value) <= Decimal("0.5").scaleb(-min(places, 6))
