"""Picks out of a sentence the words that speak of when, and leaves those that only look so."""

import re
from itertools import groupby

from dosa_bot.when.tokens import CONTENT, LEADS, SILENT, TRAILS, Clock, Kind, Length, Token
from dosa_bot.when.vocabulary import scan

_CODE = re.compile(r"```.*?(?:```|$)|`[^`]*`|https?://\S+")
_STATEMENT = re.compile(
    r"(?<![a-z_-])(?:select .{1,300}? from|select (?=[0-9*']|\w+[(,.])|update \S+ set|insert into|delete from"
    r"|alter table|create (?:unique )?(?:table|index)|where \S{1,80} ?(?:[<>=]|between))"
    r"(?:'[^']*'|\"[^\"]*\"|[^;가-힣])*"
)
# Inside a statement that was pasted bare. Prose may follow it, so the rest stays.
_SQL_VALUE = re.compile(
    r"'[^']*'|\"[^\"]*\"|/\*.{0,500}?\*/"
    r"|(?:[-=<>(,+*/]|\b(?:select|as|by|interval|where|and|or|between|join|from(?! [0-9]))\b) ?[\w./:]+"
)
# The middle of a long message is a pasted log or plan; people say when before it or after it.
_ENDS = 1500
_STILL_RUNNING = re.compile(" ?(?:[가-힣]+ )?(?:실행|돌|도는|열[려린]|잡|물고|대기|기다|안 ?끝)")
_CHART = "그래프|차트|추이|graph|chart|trend"
_CHARTED = re.compile(f" (?:(?!평균|기준|av|mean|roll|bucket|interval)\\w+ )?(?:{_CHART})")
_CHART_OF = re.compile(f"(?:{_CHART})(?: for)? $")
_SINCE_REACH = 30  # Characters: `since the deploy ~20m ago`


def time_words(text: str, future: bool) -> list[list[Token]]:
    """Each unbroken run of words that says something of when."""
    text = _without_code(text)
    runs: list[list[Token]] = []
    since: Token | None = None
    for is_other, group in groupby(scan(text), key=lambda token: token.kind == Kind.OTHER):
        if is_other:
            continue
        words = list(group)
        for piece in _apart_from_yardsticks(words):
            run = _trimmed(_without_plain_lengths(_without_plain_numbers(piece), text, future))
            if not _is_time(run, piece):
                continue
            if any(token.kind == Kind.EVERY for token in piece) and run[0].kind != Kind.LAST:
                if future:
                    runs.append(piece)
                continue
            if since and run[0].kind not in LEADS and run[0].start - since.end <= _SINCE_REACH:
                run.insert(0, since)
            runs.append(run)
        said = [token for token in words if token.kind not in SILENT]
        if said:
            since = said[-1] if said[-1].kind == Kind.SINCE else None
    return runs


def _without_code(text: str) -> str:
    def blank(match: re.Match[str]) -> str:
        return "$" * (len(match[0]) - 1) + " "

    prose = _STATEMENT.sub(lambda sql: _SQL_VALUE.sub(blank, sql[0]), _CODE.sub(blank, text))
    # Cut at spaces, so that no half of a word is read.
    start, end = prose.find(" ", _ENDS), prose.rfind(" ", 0, max(len(prose) - _ENDS, 0))
    return prose[:start] + "$" * (end - start) + prose[end:] if 0 < start < end else prose


def _apart_from_yardsticks(words: list[Token]) -> list[list[Token]]:
    """Drops the `10min` of `>10min`, the `3초` of `3초 넘는`, and the day in `slower than yesterday`."""
    pieces: list[list[Token]] = [[]]
    is_compared = False
    for token in words:
        if token.kind == Kind.COMPARED:
            pieces.append([])
            is_compared = True
        elif token.kind == Kind.YARDSTICK:
            piece = pieces.pop()
            pieces += [piece[:-1] if piece and piece[-1].kind == Kind.LENGTH else [], []]
        elif not is_compared:
            pieces[-1].append(token)
        elif token.kind == Kind.LENGTH or (token.is_weak and token.kind == Kind.CLOCK):
            is_compared = False
    return pieces


def _without_plain_numbers(words: list[Token]) -> list[Token]:
    """The 3 of `yesterday at 3` is an hour; the 20 of `hit 20 yesterday` or `at 20 yesterday` is not."""
    clocks = [(at, token) for at, token in enumerate(words) if isinstance(token.value, Clock)]
    if not clocks or not all(token.is_weak for _, token in clocks):
        return words
    first = clocks[0][0]
    lead = words[first - 1].kind if first else None
    is_small = all(isinstance(token.value, Clock) and token.value.hours[0] <= 12 for _, token in clocks)
    if lead in (Kind.SINCE, Kind.UNTIL) or (is_small and (lead or len(clocks) > 1)):
        return words
    return words[: first - (lead == Kind.FROM)] + words[clocks[-1][0] + 1 :]


def _without_plain_lengths(words: list[Token], text: str, future: bool) -> list[Token]:
    """Looking back, a length is mostly how long something took. Only its neighbours make it a window."""
    said = [token for token in words if token.kind not in SILENT]
    if future:
        return said
    kept: list[Token] = []
    for at, token in enumerate(said):
        before = "".join(each.kind for each in said[max(at - 2, 0) : at])
        after = said[at + 1] if at + 1 < len(said) else None
        if token.kind != Kind.LENGTH or re.search("[loy]$|[CZ]r$", before) or _is_bound(token, after, text):
            kept.append(token)
        elif kept and kept[-1].kind in (Kind.FOR, Kind.IN):
            kept.pop()
    return kept


def _is_bound(length: Token, after: Token | None, text: str) -> bool:
    if after is None or after.kind != Kind.DURING:
        return after.kind == Kind.AGO if after else _is_charted(length, text)
    is_long = not isinstance(length.value, Length) or length.value.elapsed.total_seconds() >= 60
    return is_long and not _STILL_RUNNING.match(text, after.end)


def _is_charted(length: Token, text: str) -> bool:
    """`24시간 cpu 그래프`, `cpu graph 24h`. Under an hour, it is more likely the step between points."""
    is_long = isinstance(length.value, Length) and length.value.elapsed.total_seconds() >= 3600
    is_last = not text[length.end :].strip(" ?!.")
    return is_long and bool(
        _CHARTED.match(text, length.end) or (is_last and _CHART_OF.search(text, 0, length.start))
    )


def _trimmed(said: list[Token]) -> list[Token]:
    """Without the little words at either end that belong to the rest of the sentence."""
    content = [at for at, token in enumerate(said) if token.kind in CONTENT]
    if not content:
        return []
    first, last = content[0], content[-1]
    if first and said[first - 1].kind in {*LEADS, Kind.ZONE}:
        first -= 1
    while last + 1 < len(said) and (said[last + 1].kind in TRAILS or _is_korean_before(said[last + 1])):
        last += 1
    return said[first : last + 1]


def _is_korean_before(token: Token) -> bool:
    """이전 follows its time, where `before` leads."""
    return token.kind == Kind.BEFORE and token.end - token.start == len("이전")


def _is_time(run: list[Token], words: list[Token]) -> bool:
    content = [token for token in run if token.kind in CONTENT]
    if not content or not all(token.is_weak for token in content):
        return bool(content)
    kinds = {token.kind for token in words}
    if all(token.kind in (Kind.CLOCK, Kind.VAGUE) for token in content):
        # Bare numbers: `till 5` is a time, `from 5 to 10` and `at 20` are seldom one.
        return content[0].kind == Kind.CLOCK and run[0].kind in (Kind.UNTIL, Kind.SINCE)
    return len(content) > 1 or bool(kinds & {Kind.AT, Kind.SINCE, Kind.UNTIL, Kind.ONWARD, Kind.UP_TO})
