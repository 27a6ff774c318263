"""What every Datadog tool works with."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from dosa_bot.errors import DosaError
from dosa_bot.events import Gap, Table
from dosa_bot.language import Language, Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.datadog.api import Api
from dosa_bot.servers.datadog.fleet import Fleet
from dosa_bot.servers.toolset import Call, Reply

MAX_ROWS = 40
_LEFT_OUT = Words(ko="{total}건 중 {shown}건만 표시합니다.", en="Showing {shown} of {total}.")
_AND_MORE = Words(ko="{names} 외 {count}개", en="{names} and {count} more")
# In Datadog's text, `@name` notifies, `{{ }}` is a template and `[ ]( )` a link.
_HARMLESS = str.maketrans("@{}[]<>", "＠｛｝［］＜＞")

Cell = str | Words | None


class Altered(DosaError):
    ko = "승인된 내용이 현재 설정과 맞지 않아 보내지 않았습니다. 다시 요청해 주세요."
    en = "What was approved does not fit the present configuration, so it was not sent. Ask again."


@dataclass(frozen=True, slots=True)
class Account:
    api: Api
    fleet: Fleet
    zone: ZoneInfo
    longest_downtime: timedelta
    clock: Callable[[], datetime]

    def now(self) -> datetime:
        return self.clock().astimezone(self.zone).replace(microsecond=0)


def plain(text: str, most: int) -> str:
    """One line that Datadog will show as it is, and that holds no write's mark."""
    return clipped(text, most).translate(_HARMLESS).replace("(dosa:", "(dosa ")


def clipped(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 1]}…"


def mark(write_id: str) -> str:
    """Left on what a write creates, so that it is found again when the answer was lost."""
    return f"(dosa:{write_id})"


def some(names: Sequence[str], most: int = 8) -> Words:
    shown = ", ".join(names[:most])
    return _AND_MORE.fill(names=shown, count=len(names) - most) if len(names) > most else Words.same(shown)


def table(
    title: Words, columns: Sequence[Words], rows: Sequence[Sequence[Cell]], language: Language
) -> Table:
    return Table(
        title=title.say(language),
        columns=[each.say(language) for each in columns],
        rows=[
            [cell.say(language) if isinstance(cell, Words) else cell for cell in row]
            for row in rows[:MAX_ROWS]
        ],
        notice=_LEFT_OUT.say(language, shown=MAX_ROWS, total=len(rows)) if len(rows) > MAX_ROWS else None,
    )


def blind(call: Call, what: Words, why: Words, server: str | None = None) -> Reply:
    """What could not be read is a gap in the answer, and never an empty list."""
    return reply_with(
        call, lambda language: [Gap(server=server, what=what.say(language), why=why.say(language))]
    )
