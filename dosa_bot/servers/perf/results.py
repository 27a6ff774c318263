"""Turns rows into a table that fits the caps, and says so when it does not hold everything."""

from dataclasses import dataclass

from dosa_bot.events import Table
from dosa_bot.language import Language, Words
from dosa_bot.masking import scrub_credentials
from dosa_bot.servers.briefing import tsv_line
from dosa_bot.servers.perf.connections import Rows

_CUT = Words(
    ko="결과가 잘렸습니다: {total}행 중 처음 {shown:,}행만 표시합니다. 조건을 좁히거나 집계하세요.",
    en="Cut: the first {shown:,} of {total} rows. Filter or aggregate to see the rest.",
)
_STOPPED = Words(
    ko="결과가 잘렸습니다: {shown:,}행까지만 읽었습니다.", en="Cut: reading stopped after row {shown:,}."
)
_MORE_THAN = Words(ko="최소 {count:,}", en="at least {count:,}")
_VALUE_CUT = Words(ko="너무 긴 값은 …(cut)에서 잘랐습니다.", en="Values too long to fit end in …(cut).")
_TOO_WIDE = Words(
    ko="결과가 잘렸습니다: 행 하나가 너무 큽니다. 컬럼을 줄이거나 left()로 자르세요.",
    en="Cut: a row is too large to fetch. Select fewer columns, or shorten them with left().",
)
_NO_ROWS = Words(ko="결과가 없습니다.", en="No rows.")
_ROOM_FOR_NOTICES_BYTES = 300


@dataclass(frozen=True, slots=True)
class Fitted:
    columns: list[str]
    rows: list[list[str | None]]
    notices: list[Words]

    def table(self, title: str, language: Language) -> Table:
        notice = " ".join(each.say(language) for each in self.notices) or None
        return Table.model_construct(title=title, columns=self.columns, rows=self.rows, notice=notice)


def fit(result: Rows, max_rows: int, max_bytes: int) -> Fitted:
    room = max_bytes - _ROOM_FOR_NOTICES_BYTES - len(tsv_line(result.columns).encode())
    rows: list[list[str | None]] = []
    notices, most = [], 2 * max_bytes
    for row in result.rows[:max_rows]:
        # Far more than can be shown is dropped first: a value may run to megabytes.
        row = [f"{cell[:most]}…(cut)" if cell and len(cell) > most else cell for cell in row]
        if not result.is_applications:
            row = [cell and scrub_credentials(cell) for cell in row]
        length = len(tsv_line(row).encode()) + 1
        if length > room:
            if not rows:
                rows.append(_shortened(row, room))
                notices.append(_VALUE_CUT)
            break
        room -= length
        rows.append(row)

    if result.is_abandoned and not result.rows:
        notices.append(_TOO_WIDE)
    elif result.is_abandoned and result.seen == len(rows):
        notices.append(_STOPPED.fill(shown=len(rows)))
    elif result.seen > len(rows):
        total = _MORE_THAN.fill(count=result.seen) if result.is_abandoned else f"{result.seen:,}"
        notices.append(_CUT.fill(shown=len(rows), total=total))
    elif not rows:
        notices.append(_NO_ROWS)
    return Fitted(result.columns, rows, [*notices, *result.notices, *map(Words.same, result.warnings)])


def _shortened(row: list[str | None], room: int) -> list[str | None]:
    """Short values stay whole, and the long ones share what room is left."""
    shortened = list(row)
    by_length = sorted(range(len(row)), key=lambda place: len(row[place] or ""))
    for done, place in enumerate(by_length):
        share, cell = max(room, 0) // (len(row) - done), row[place]
        if cell and (length := len(tsv_line([cell]).encode())) > share:
            kept = cell[: max(share - 10, 0) * len(cell) // length]
            while len(tsv_line([kept]).encode()) > max(share - 10, 0):
                kept = kept[: len(kept) * 9 // 10]
            shortened[place] = f"{kept}…(cut)"
        room -= len(tsv_line([shortened[place]]).encode()) + 1
    return shortened
