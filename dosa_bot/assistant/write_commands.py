"""What `/dosa mute`, `extend`, `unmute`, `mutes` and `note` do, once their words are read."""

import re

from dosa_bot.assistant import naming
from dosa_bot.assistant.approvals.wording import standing
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.errors import DosaError
from dosa_bot.events import Error, Intent, Route, Text
from dosa_bot.when import UnclearTime, find_duration, find_window

_EXTEND = re.compile(r"연장|\bextend\b", re.IGNORECASE)
_NOT_OR_WHY = re.compile(r"말[고아자]|하지\s?마|안\s?[해돼]|왜|\b(?:not|why)\b|n't", re.IGNORECASE)
_SENTENCE_WORDS = 8


class NoDatadog(DosaError):
    ko = "알람은 Datadog에서 끄는데, Datadog이 설정되어 있지 않습니다 (DD_API_KEY, DD_APP_KEY)."
    en = "Mutes are Datadog downtimes, and Datadog is not set up (DD_API_KEY and DD_APP_KEY)."


class HowLong(DosaError):
    ko = "얼마 동안 끌지 적어 주세요. 예: mute {server} 2h 배포"
    en = "Say for how long, such as: mute {server} 2h deploy"


async def mute(inquiry: Inquiry, servers: list[str], when_and_reason: str) -> None:
    _turn_to_datadog(inquiry, "act", servers)
    if not when_and_reason:
        raise HowLong(server=servers[0])
    await inquiry.ask_to_write("schedule_downtime", {"servers": servers, "when": when_and_reason})


async def unmute(inquiry: Inquiry, server: str | None, downtime_id: str | None) -> None:
    _turn_to_datadog(inquiry, "act", [server] if server else [])
    downtime_id = downtime_id or (None if server else _threads_downtime(inquiry))
    await inquiry.ask_to_write("cancel_downtime", {"server": server, "downtime_id": downtime_id})


async def list_mutes(inquiry: Inquiry, server: str | None) -> None:
    _turn_to_datadog(inquiry, "look_up", [server] if server else [])
    await inquiry.tools.call("list_downtimes", {"server": server}, inquiry.emit, via="datadog")


async def extend(inquiry: Inquiry, server: str, downtime_id: str | None, by: str) -> None:
    _turn_to_datadog(inquiry, "act", [server])
    await inquiry.ask_to_write("extend_downtime", {"server": server, "downtime_id": downtime_id, "by": by})


def asks_to_extend(inquiry: Inquiry) -> bool:
    """Such as "아 30분만 더 연장" under a mute. Anything less plain is left to the model."""
    text = inquiry.text
    if not (_EXTEND.search(text) and _threads_downtime(inquiry)) or len(text.split()) > _SENTENCE_WORDS:
        return False
    if _NOT_OR_WHY.search(text) or naming.mentions(text, inquiry.inventory):
        return False
    try:
        now = inquiry.asked_at.astimezone(inquiry.inventory.timezone)
        return bool(find_duration(text) or find_window(text, now, future=True))
    except UnclearTime:
        return False


async def extend_this_threads(inquiry: Inquiry) -> None:
    _turn_to_datadog(inquiry, "act", [])
    await inquiry.ask_to_write(
        "extend_downtime", {"by": inquiry.text, "downtime_id": _threads_downtime(inquiry)}
    )


async def add_note(inquiry: Inquiry, server: str, text: str) -> None:
    inquiry.emit(Route(servers=[server], intent="act", language=inquiry.language))
    arguments = {"server": server, "text": text}
    if not (inquiry.writes and inquiry.writes.needs_no_other_approver):
        await inquiry.ask_to_write("add_note", arguments)
        return
    request = await inquiry.writes.do_as_typed("add_note", arguments)
    said = inquiry.say(standing(request, inquiry.inventory.timezone))
    inquiry.emit(Text(text=said) if request.state == "done" else Error(message=said))


def _turn_to_datadog(inquiry: Inquiry, intent: Intent, servers: list[str]) -> None:
    inquiry.emit(Route(servers=servers, intent=intent, language=inquiry.language))
    if not inquiry.tools.has("datadog"):
        raise NoDatadog


def _threads_downtime(inquiry: Inquiry) -> str | None:
    return next((turn.downtime_id for turn in reversed(inquiry.turns) if turn.downtime_id), None)
