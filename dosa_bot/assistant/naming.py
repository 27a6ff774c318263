"""Finds the servers that a sentence names, and the words that only look like one."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from dosa_bot.assistant import pasted
from dosa_bot.assistant.keywords import HANGUL
from dosa_bot.inventory import Inventory

# Each character maps to one, so a position in the folded text is a position in the text.
_FOLDS = {ord(dash): "-" for dash in "‐‑‒–−"} | {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_START = re.compile(rf"(?<![a-z0-9])(?<![a-z0-9][-_.])[a-z0-9]|(?<![{HANGUL}])[^\W_a-z0-9]")
_GOES_ON = re.compile(r"[-_.]?[a-z0-9]")
_KIND = r"(?:db(?![a-z0-9])|디비|서버)"
_PARTICLES = (
    "에서|에게|으로|이랑|하고|부터|까지|처럼|보다|말고|빼고|에선|이나|이랑|관련|기준|이요|이야|인데|입니다|"
    "은|는|이|가|을|를|에|의|도|만|로|랑|와|과|나|쪽|꺼|거|좀|요|야|임|서|엔"
)
_KOREAN_END = re.compile(rf"{_KIND}|(?:{_PARTICLES}){{0,3}}(?![{HANGUL}a-z0-9]|[-_][a-z0-9])")
_LEFT_OVER = re.compile(rf"^\s*{_KIND}?(?:{_PARTICLES}){{0,3}}(?![{HANGUL}])")
_SERVER_BEFORE = re.compile(r"\b(?:on|against|than|like) (?:the )?$")
_SERVER_AFTER = re.compile(rf"\s?(?:{_KIND}|database|server|cluster|쪽|에서|에선|보다)(?![s들])")
_IS_THE_TOPIC = re.compile(r"[은는도]|\s(?:is|was|slow|ok|down|too)\b")
_JOINS = re.compile(rf"{_KIND}?\s*(?:[,/&+]|,? ?and|or|vs\.?|with|to|이?랑|하고|[와과]|이?나|및)\s*")
_TABLE_BEFORE = re.compile(r"(?:table|테이블)\s+$")
_TABLE_AFTER = re.compile(r"`?\s*(?:table|테이블)")
_WORD = re.compile(
    r"(?<![가-힣])[가-힣]+(?:db(?![a-z0-9])|디비|(?:-[a-z0-9]+)+)|[a-z0-9]+(?:[-_.][a-z0-9]+)*"
)
_STAGES = re.compile(r"(?:prd|prod|production|stg|stage|staging|dev|qa|uat|db|rds|ro|replica|reader)\d*")
_NOT_NAMES = re.compile(
    r"(?:inno|maria|mongo|dynamo|document|doc|rocks|duck|ti|influx|timescale|cockroach|create|drop|init|vacuum|the|my)db"
    r"|(?:non|pre|per|cross|multi|single|read|in)-[a-z]+|(?:db|prod|replica)-(?:level|side|wide|related|lag|like|only)"
    r"|(?:우리|저희|운영|전체|모든|어느|어떤|무슨|해당|지금|현재|리더|라이터|메인|이|그|저)(?:db|디비)"
)
_MOST_WORDS_COMPARED = 12


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    servers: list[str]  # Several for a shared alias; for a stranger, its near matches
    is_weak: bool = False  # An alias where a table's name would stand, or a plain word near a nickname


@lru_cache(maxsize=8)  # Every step of routing asks again.
def fold(text: str) -> str:
    return text.translate(_FOLDS).replace("İ", "i").lower()


@lru_cache(maxsize=8)
def without_sql(text: str) -> str:
    """Folded, with pasted SQL blanked out."""
    return pasted.blanked(fold(text))


def mentions(text: str, inventory: Inventory) -> list[Mention]:
    folded, prose = fold(text), without_sql(text)
    nicknames, lengths = inventory.directory.called, inventory.directory.lengths
    found: list[Mention] = []
    for start in (each.start() for each in _START.finditer(folded)):
        if found and start < found[-1].end:
            continue
        for end in (start + length for length in lengths if start + length <= len(folded)):
            nickname = folded[start:end]
            if nickname in nicknames and _ends_at(folded, end):
                names = list(nicknames[nickname])
                is_table = (
                    prose[start] == " "
                    or _TABLE_AFTER.match(folded, end)
                    or _TABLE_BEFORE.search(folded, max(start - 10, 0), start)
                )
                # `orders` may be a table or a server, but `order-prd` is no table.
                found.append(Mention(start, end, names, is_weak=bool(is_table) and "-" not in nickname))
                break
    return found


def meant_as_servers(text: str, names: list[Mention]) -> list[Mention]:
    """Without the 주문 of `pay-prd 주문 조회`: beside a sure name, a bare alias is an everyday word."""
    sure = {each.start for each in names if is_marked(text, each)}
    if not sure:
        return names
    folded = fold(text)
    for one, following in pairwise(names):
        if _JOINS.fullmatch(folded, one.end, following.start):  # `주문이랑 pay-prd`
            sure |= {one.start, following.start}
    return [each for each in names if each.start in sure or _IS_THE_TOPIC.match(folded, each.end)]


def is_marked(text: str, name: Mention) -> bool:
    """Surely a server: `order-prd`, `주문디비`, `on orders`. A bare `주문` or `orders` may be what is counted."""
    folded = fold(text)
    return bool(
        re.search(r"[-_.\d]|(?:db|디비|서버)$", folded[name.start : name.end])
        or _SERVER_AFTER.match(folded, name.end)
        or _SERVER_BEFORE.search(folded, max(name.start - 12, 0), name.start)
    )


def besides(text: str, found: list[Mention]) -> str:
    """The rest of the sentence: no names, no particles that hung on them, no SQL."""
    prose = without_sql(text)
    starts = [each.start for each in found] + [len(prose)]
    tails = [prose[each.end : stop] for each, stop in zip(found, starts[1:], strict=True)]
    return " ".join([prose[: starts[0]], *(_LEFT_OVER.sub("", tail) for tail in tails)])


def strangers(text: str, found: list[Mention], inventory: Inventory) -> Iterator[Mention]:
    """Words that seem meant as a server, yet name none."""
    compared = 0
    for match in _WORD.finditer(without_sql(text)):
        word = match[0]
        if len(word) < 3 or len(word) > 100 or _NOT_NAMES.fullmatch(word):
            continue
        if any(each.start < match.end() and match.start() < each.end for each in found):
            continue
        is_plain = word.isalpha()
        # Beside a server's name, `shop-api-prd` is more likely a client: only a near miss counts there.
        if _has_server_shape(word) and all(each.is_weak for each in found):
            yield Mention(*match.span(), near(word, inventory))
        elif len(word) >= 5 and not (is_plain and found) and compared < _MOST_WORDS_COMPARED:
            compared += 1
            if inventory.directory.near(word, cutoff=0.82):
                yield Mention(*match.span(), near(word, inventory), is_weak=is_plain)


def near(word: str, inventory: Inventory) -> list[str]:
    """Also the server whose name an endpoint or a longer name starts with."""
    stem = re.sub(rf"{_KIND}$", "", word.partition(".")[0]) or word
    close = [name for each in dict.fromkeys([word, stem]) for name in inventory.directory.near(each)]
    return list(dict.fromkeys(close))[:5]


def _has_server_shape(word: str) -> bool:
    parts = word.partition(".")[0].split("-")
    if len(parts) > 1:
        return any(_STAGES.fullmatch(part) for part in parts)
    return bool(re.fullmatch(r"[^\W_]+(?:db|디비)\d*|db\d+", word))


def _ends_at(folded: str, end: int) -> bool:
    if folded[end - 1].isascii():
        return not _GOES_ON.match(folded, end) or bool(re.match(_KIND, folded[end : end + 3]))
    return folded.endswith(("디비", "서버"), 0, end) or bool(_KOREAN_END.match(folded, end))
