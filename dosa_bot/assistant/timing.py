"""Decides in code what time a question is about. None stands for now."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta

from dosa_bot.assistant import intents, naming, reading
from dosa_bot.assistant.keywords import keywords
from dosa_bot.events import Window
from dosa_bot.inventory import Inventory
from dosa_bot.store.threads import Turn
from dosa_bot.when import UnclearTime, find_window
from dosa_bot.when.refusals import MorningOrAfternoon

_JUST_NOW = timedelta(minutes=1)
_NEARBY = timedelta(hours=6)
_REPLY_WORDS = 5

_NOW = keywords("now|currently|still|at the moment|지금|현재|아직|이제|여전히")
_SINCE_THEN = re.compile(r"since then|그\s?(?:때\s?부터|때?\s?이후|뒤로|후로)")
_THEN = re.compile(
    r"(?:at )?(?:that|the same) time|back then|그\s?때|그\s?시[간각]대?|당시|같은\s?시[간각]대?"
)
_LOOKS_BACK = re.compile(
    r"\b(?:was|were|did|had|happened|that|then)\b|[았었였했됐랬렸났왔갔졌찼쳤]|그[거게건]"
)
_PRESENT = re.compile(r"\b(?:is|are|whos|who's|what's)\b|고\s?있")
_HALF = r"오전|오후|새벽|아침|낮|저녁|밤"
_CLOCK = r"\d{1,2}(?::\d\d|\s?시(?!간)(?:\s?(?:반|\d+분))?|(?![\d/월일-]))"
_HALF_REPLY = re.compile(
    rf"(?:({_HALF})\s?)?({_CLOCK})?\s?(?:([ap])\.?m)?\s?(?:쯤)?(?:이?요|입니다|야|임)?\W*"
)
_ANOTHER_HOUR = re.compile(
    rf"(?:(?:and|what about|how about|at|around|그럼|그러면|{_HALF})\s*)*{_CLOCK}\s?(?:[ap]m)?[쯤에는은엔요]*\W*"
)


def window_of(text: str, inventory: Inventory, turns: Sequence[Turn], now: datetime) -> Window | None:
    """Raises `UnclearTime` only where the answer depends on the time."""
    now, folded = now.astimezone(inventory.timezone), naming.fold(text)
    found = naming.mentions(text, inventory)
    prose = naming.besides(text, found)
    intent = intents.read(text, inventory, turns).intent
    if intent in ("data", "act"):  # Its dates belong to the SQL, or to the write tool.
        return None
    kept = _kept(turns, now)
    if kept and _ANOTHER_HOUR.fullmatch(folded) and not reaches(kept, now):
        return _hour_near(kept, text, now)
    try:
        own = find_window(_THEN.sub(" ", _SINCE_THEN.sub(" ", folded)) if kept else text, now)
    except UnclearTime:
        if naming.without_sql(text) == folded and not intents.is_about_a_concept(prose):
            raise
        return None
    if own or not kept:
        return own
    if _SINCE_THEN.search(prose):
        return Window(start=kept.start, end=now)
    return None if _NOW.search(prose) or _starts_afresh(prose, is_named=bool(found)) else kept


def reaches(window: Window | None, now: datetime) -> bool:
    """Only then is the database's present state evidence."""
    return window is None or now - window.end < _JUST_NOW


def as_argument(window: Window) -> str:
    return "/".join(each.isoformat(timespec="seconds") for each in (window.start, window.end))


def resume(text: str, inventory: Inventory, turns: Sequence[Turn], now: datetime) -> str:
    """The question that Dosa asked back about, made whole, if `text` only supplies its time."""
    refusal = _asked_back(turns[-1], inventory) if turns else None
    if refusal is None or len(text.split()) > _REPLY_WORDS or reading.tells_of_trouble(text):
        return text
    half = _HALF_REPLY.fullmatch(text.lower())
    if isinstance(refusal, MorningOrAfternoon) and half and (half[1] or half[3]):
        # The day was clear, and stays.
        def settled(clock: re.Match[str]) -> str:
            hour = half[2] or clock[0]
            return f"{half[1]} {hour}" if half[1] else f"{hour}{half[3]}m"

        said = re.sub(rf"(?<![\d/-]){_CLOCK}(?!.*{_CLOCK})", settled, refusal.phrase)
    elif _NOW.search(text) or _names_a_time(text, now.astimezone(inventory.timezone)):
        said = text
    else:
        return text
    question = " ".join(turns[-1].question.split())
    first, *others = refusal.phrase.split(" … ")
    for part in others:
        question = question.replace(part, "", 1)
    return question.replace(first, f"{said.replace(' … ', ' ').rstrip('.?!')} ", 1)


def _asked_back(turn: Turn, inventory: Inventory) -> UnclearTime | None:
    try:
        find_window(turn.question, turn.at.astimezone(inventory.timezone))
    except UnclearTime as refusal:
        return refusal if turn.answer == refusal.say(turn.language) else None
    return None


def _names_a_time(text: str, now: datetime) -> bool:
    try:
        return find_window(text, now) is not None
    except UnclearTime:
        return True  # Unclear again: ask again, and keep the question.


def _kept(turns: Sequence[Turn], now: datetime) -> Window | None:
    last = next((turn for turn in reversed(turns) if not turn.open_question), None)
    if last is None or last.window is None:
        return None
    return Window(start=last.window.start, end=now) if reaches(last.window, last.at) else last.window


def _starts_afresh(prose: str, is_named: bool) -> bool:
    """`pay-prd 느려요` and `who is blocking?` are about now, whatever the thread was about."""
    if _THEN.search(prose) or _LOOKS_BACK.search(prose):
        return False
    if reading.reports_asked(prose):
        return is_named or bool(_PRESENT.search(prose))
    return is_named and reading.tells_of_trouble(prose)


def _hour_near(kept: Window, text: str, now: datetime) -> Window | None:
    """After a question about yesterday, `그럼 2시는?` is about yesterday too."""
    end = kept.end.astimezone(now.tzinfo)
    with suppress(UnclearTime):
        window = find_window(text, min(end + _NEARBY, now))
        if window and window.end >= kept.start - _NEARBY:
            return window
    midnight = (end - _JUST_NOW).replace(hour=23, minute=59, second=59)
    return find_window(text, min(midnight, now)) or kept
