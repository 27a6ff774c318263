"""Tables of a size that a model and a phone can take. What is cut says so."""

from collections.abc import Sequence
from dataclasses import dataclass

from dosa_bot.events import Table
from dosa_bot.language import Language, Words

_MOST_CHARACTERS = 12_000
_NONE = Words(ko="없음.", en="None.")
_CUT = Words(ko="{total}개 중 {shown}개만 표시합니다.", en="Showing {shown} of {total}.")


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


@dataclass(frozen=True, slots=True)
class Listing:
    title: Words
    columns: Words  # Separated by `|`
    rows: Sequence[Sequence[str | Words]]
    most: int = 50

    def say(self, language: Language) -> Table:
        shown: list[list[str | None]] = []
        room, total = _MOST_CHARACTERS, len(self.rows)
        for row in self.rows[: self.most]:
            cells = [cell.say(language) if isinstance(cell, Words) else cell for cell in row]
            room -= sum(map(len, cells))
            if room < 0 and shown:
                break
            shown.append([*cells])
        notice = _CUT.say(language, shown=len(shown), total=total) if len(shown) < total else None
        return Table(
            title=self.title.say(language),
            columns=self.columns.say(language).split("|"),
            rows=shown,
            notice=notice if total else _NONE.say(language),
        )
