"""A table as a CSV file that a spreadsheet shows and never runs."""

import csv
import io
import re

from dosa_bot.events import Table

_NEGATIVE = re.compile(r"-\d+(?:\.\d+)?(?:[eE][-+]?\d+)?", re.ASCII)
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[-=+@－＝＋＠]")
# A spreadsheet would drop a phone number's first zero, and a bigint's digits after the 15th.
_LOSES_DIGITS = re.compile(r"0\d+|-?\d{16,}", re.ASCII)


def to_csv(table: Table) -> bytes:
    """UTF-8 with the byte order mark, without which Excel garbles Hangul. NULL is an empty cell."""
    file = io.StringIO()
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    writer.writerow(map(_cell, table.columns))
    writer.writerows(map(_cell, row) for row in table.rows)
    return file.getvalue().encode("utf-8-sig", errors="replace")


def _cell(text: str | None) -> str:
    if text and (_LOSES_DIGITS.fullmatch(text) or (_FORMULA.match(text) and not _NEGATIVE.fullmatch(text))):
        return f"'{text}"
    return text or ""
