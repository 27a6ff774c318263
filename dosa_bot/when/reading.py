"""Reads a text that is a time, or finds the time in a sentence."""

import re
import unicodedata
from datetime import datetime, timedelta
from itertools import takewhile

from dosa_bot.events import Window
from dosa_bot.when.phrases import resolve
from dosa_bot.when.refusals import NotYet, UnclearDuration, UnclearSpan, UnclearTime
from dosa_bot.when.sentences import time_words
from dosa_bot.when.tokens import CONTENT, SILENT, TRAILS, Kind, Length, Token
from dosa_bot.when.vocabulary import scan

_MAX_PHRASE = 200
# One character for one, so that a place in the folded text is the same place in the typed one.
_FOLD = str.maketrans(
    {chr(0xFEE0 + code): chr(code).lower() for code in range(0x21, 0x7F)}
    | {chr(code): chr(code).lower() for code in range(ord("A"), ord("Z") + 1)}
    | {"‘": "'", "’": "'", "“": '"', "”": '"', "∼": "~", "〜": "~"}
)
_PLAN = re.compile("내일|낼|명일|모레|다음|담주|내년|오늘 ?밤|후$|뒤$|tomorrow|tmr|toni|next")
_BESIDE_A_LENGTH = {*SILENT, Kind.FOR, Kind.DURING, Kind.NEXT}
_ONLY_LENGTH = re.compile(r"(?:\+|by |extend(?: by)? )?(.*?)(?: more| longer| ?연장)?")


def read_window(text: str, now: datetime, future: bool = False) -> Window:
    """The whole text is a phrase, an ISO instant or `START/END`. Anything else raises `UnclearTime`.

    An instant becomes the window around it. Looking ahead, the phrase must have an end.
    """
    typed = _tidy(text)
    tokens = scan(typed.translate(_FOLD).rstrip(".?!")) if len(typed) <= _MAX_PHRASE else []
    return resolve(tokens, typed, now, future)


def find_window(question: str, now: datetime, future: bool = False) -> Window | None:
    """The window that a sentence speaks of; None where it names no time, or only now.

    Raises `UnclearTime` where it names one that cannot be read, or several: ask, and do not carry on as if
    it had said now.
    """
    typed = _tidy(question)
    folded = typed.translate(_FOLD)
    runs = time_words(folded, future)
    timed = [run for run in runs if any(token.kind in CONTENT - {Kind.NOW} for token in run)]
    if not timed:
        return None
    phrase = " … ".join(typed[run[0].start : run[-1].end] for run in timed)
    try:
        # The words of one time may stand apart: `어제 주문디비 오후 3시에`.
        window = resolve([token for run in timed for token in _without_idle_now(run)], phrase, now, future)
    except NotYet:
        if _PLAN.search(phrase.translate(_FOLD)):
            return None  # `내일 돌려도 되나요`: a plan is judged by how things stand now.
        raise
    if len(timed) < len(runs) and not window.start.timestamp() <= now.timestamp() <= window.end.timestamp():
        raise UnclearTime(" … ".join(typed[run[0].start : run[-1].end] for run in runs))
    return window


def split_window(text: str, now: datetime, future: bool = False) -> tuple[Window, str]:
    """The time that a command's arguments open with, and the rest: `2h 배포` gives two hours and `배포`."""
    typed = _tidy(text)
    folded = typed.translate(_FOLD)
    tokens = list(takewhile(lambda token: token.kind != Kind.OTHER, scan(folded[:_MAX_PHRASE])))
    tokens = _without_reason(tokens, folded)
    if not tokens:
        raise (UnclearSpan if future else UnclearTime)(typed)
    end = tokens[-1].end
    return resolve(tokens, typed[:end], now, future), typed[end:].lstrip(" ,")


def read_duration(text: str) -> timedelta:
    """The whole text is a length: `2h`, `90분`, `한시간 반`, `30분만 더`."""
    typed = _tidy(text)
    match = _ONLY_LENGTH.fullmatch(typed.translate(_FOLD)) if len(typed) <= _MAX_PHRASE else None
    said = [token for token in scan(match[1] if match else "") if token.kind not in _BESIDE_A_LENGTH]
    if len(said) != 1 or not isinstance(said[0].value, Length):
        raise UnclearDuration(typed)
    return said[0].value.elapsed


def find_duration(sentence: str) -> timedelta | None:
    """The length in `아 30분만 더 연장`; None where the sentence names no time, or a time of another kind."""
    runs = time_words(_tidy(sentence).translate(_FOLD), future=True)
    said = [token for run in runs for token in run if token.kind not in {*_BESIDE_A_LENGTH, Kind.NOW}]
    return said[0].value.elapsed if len(said) == 1 and isinstance(said[0].value, Length) else None


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _without_reason(tokens: list[Token], text: str) -> list[Token]:
    """A reason's first words may look like more of the time: `2h for the deploy`, `2h 야간 배치`."""

    def closes(token: Token) -> bool:
        is_particle = token.kind in SILENT and text[token.start - 1] != " "
        return is_particle or token.kind in TRAILS

    is_bare_length = not any(token.kind in (Kind.CLOCK, Kind.FROM, Kind.ONWARD, Kind.AGO) for token in tokens)
    # The `tonight` of `2h tonight` is no reason: that mute is not meant to start now.
    ends_in_day = bool(tokens) and tokens[-1].end == len(text) and any(t.kind == Kind.DAY for t in tokens)
    if is_bare_length and not ends_in_day and tokens and tokens[0].kind == Kind.LENGTH:
        return [tokens[0], *takewhile(closes, tokens[1:])]
    while tokens and tokens[-1].kind not in CONTENT and not closes(tokens[-1]):
        tokens.pop()
    return tokens


def _without_idle_now(run: list[Token]) -> list[Token]:
    """The 지금 of `지금 10분 전부터` adds nothing, where that of `지금부터` starts a range."""
    is_idle = run[0].kind == Kind.NOW and run[1].kind not in (Kind.ONWARD, Kind.TO, Kind.UNTIL, Kind.THROUGH)
    return run[1:] if is_idle else run
