"""Decides in code which servers a question is about, or that Dosa must ask."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from dosa_bot.assistant import naming, reading
from dosa_bot.assistant.access import Access
from dosa_bot.assistant.keywords import HANGUL, keywords
from dosa_bot.assistant.naming import Mention
from dosa_bot.events import Clarify, Intent
from dosa_bot.inventory import Inventory
from dosa_bot.language import Language, Words
from dosa_bot.questions import Post
from dosa_bot.store.threads import OpenQuestion, Turn

_WHICH = Words(ko="어느 서버를 볼까요?", en="Which server do you mean?")
_SHARED = Words(
    ko="'{name}'에 해당하는 서버가 여럿입니다. 어느 것인가요?", en="'{name}' fits several servers. Which one?"
)
_UNKNOWN = Words(
    ko="여기서 볼 수 있는 서버 중에 '{name}' 서버는 없습니다. 어느 서버인가요?",
    en="I know no server called '{name}' here. Which one do you mean?",
)
_MOST_OPTIONS = 10
_MOST_POSTS = 20

_FLEET = keywords(
    "which db|which database|which server|which prod|any db|any database|any server|anywhere|fleet|"
    "all db|all database|all server|all the db|all the server|every db|every database|every server|"
    "전체 서버|전체 db|전체 디비|전체 상태|모든 서버|모든 db|모든 디비|서버 전체|서버 전부|"
    "어느 서버|어느 db|어느 디비|어떤 서버|어떤 db|어떤 디비"
)
_READER = keywords("reader|replica|standby|리더|레플리카|복제본|슬레이브")
_WRITER = keywords("writer|the primary|라이터|마스터")
_YES = re.compile(r"(?:(?:y|yes|yep|yeah|ok|right|네|넵|예|응|ㅇㅇ|ㅇㅋ|맞아|맞아요|맞습니다|그거) ?){1,3}")
_FILLER = re.compile(r"i|mean|meant|sorry|oh|no|it'?s|it|is|on|the|one|and|please|아|아니|미안|_+")


@dataclass(frozen=True, slots=True)
class Plan:
    intent: Intent
    servers: list[str] = field(default_factory=list)
    is_fleet: bool = False  # `servers` is then every visible one
    reports: list[str] = field(default_factory=list)
    lacks_reader: bool = False  # A reader was asked about, and the inventory lists none


class ServerUnclear(Exception):
    """Ends routing with a question back. `text[start:end]` is where the server's name belongs."""

    def __init__(
        self, text: str, at: Mention, inventory: Inventory, *, is_shared_alias: bool = False
    ) -> None:
        name = text[at.start : at.end]
        self._words = (_SHARED if is_shared_alias else _UNKNOWN).fill(name=name[:80]) if name else _WHICH
        everything = list(inventory.servers) if len(inventory.servers) <= _MOST_OPTIONS else []
        gap = "" if name else " "
        self.open_question = OpenQuestion(
            before=text[: at.start] + gap,
            after=gap + text[at.end :],
            options=at.servers[:_MOST_OPTIONS] or everything,
        )

    def clarify(self, language: Language) -> Clarify:
        return Clarify(question=self._words.say(language), options=self.open_question.options)


def choose_language(
    text: str, inventory: Inventory, turns: Sequence[Turn], above: Sequence[Post]
) -> Language:
    prose = naming.besides(text, naming.mentions(text, inventory))
    known: Language | None = turns[-1].language if turns else None
    if not known and any(re.search(f"[{HANGUL}]", post.text) for post in above[-_MOST_POSTS:]):
        known = "ko"
    return reading.language_of(prose, known) or ("ko" if re.search(f"[{HANGUL}]", text) else "en")


def resume(text: str, inventory: Inventory, turns: Sequence[Turn]) -> str:
    """The question that Dosa asked back about, made whole, if `text` only supplies its server."""
    waiting = turns[-1].open_question if turns else None
    if waiting is None:
        return text
    found = naming.mentions(text, inventory)
    rest = naming.besides(text, found)
    if found and all(_YES.fullmatch(word) or _FILLER.fullmatch(word) for word in re.findall(r"[\w']+", rest)):
        names = ", ".join(text[each.start : each.end] for each in found)
    elif len(waiting.options) == 1 and _YES.fullmatch(rest.strip(" .!~")):
        names = waiting.options[0]
    elif not found and len(text.split()) == 1 and any(naming.strangers(text, [], inventory)):
        names = text  # Mistyped again: ask again, and keep the question.
    else:
        return text
    return (waiting.before + names + waiting.after).strip()


def implied_servers(inventory: Inventory, turns: Sequence[Turn], above: Sequence[Post]) -> list[str]:
    """What a question that names no server is about: the thread's, else the only one."""
    for turn in reversed(turns):
        if turn.servers:
            return turn.servers
    for post in reversed(above[-_MOST_POSTS:]):
        found = naming.mentions(reading.tidy(post.text[:4000]), inventory)
        if names := _names([each for each in found if len(each.servers) == 1 and not each.is_weak]):
            return names
    return list(inventory.entries) if len(inventory.entries) == 1 else []


def route(text: str, access: Access, turns: Sequence[Turn], above: Sequence[Post]) -> Plan:
    """Raises `ServerUnclear` rather than guess."""
    inventory = access.visible
    found = naming.mentions(text, inventory)
    prose = naming.besides(text, found)
    intent, reports = reading.intent_of(prose), reading.reports_asked(prose)
    implied = implied_servers(inventory, turns, above)
    named = [each for each in found if not each.is_weak] or ([] if implied else found)
    _refuse_strangers(text, found, access, _names(named) or implied, turns, is_named=bool(named))

    was_fleet = bool(turns) and turns[-1].is_fleet and reading.is_short(prose)
    if not named and len(inventory.servers) > 1 and (was_fleet or _FLEET.search(prose)):
        return Plan("diagnose", list(inventory.servers), is_fleet=True)
    servers = _settle(text, named, implied, inventory) if named else implied
    if not servers and not above and reading.is_about_a_concept(prose):
        return Plan("look_up")
    if not servers:
        raise ServerUnclear(text, Mention(0, 0, []), inventory)

    writers = list(dict.fromkeys(inventory.servers[name].writer or name for name in servers))
    readers = [reader for name in writers for reader in inventory.servers[name].readers]
    by_role = (writers if _WRITER.search(prose) else []) + (readers if _READER.search(prose) else [])
    if by_role:
        # "And the reader?" turns to it. A longer question, such as one about lag, needs both ends.
        is_turn = not named and len(prose.split()) <= 4
        servers = by_role if is_turn else list(dict.fromkeys(servers + by_role))
    lacks_reader = bool(_READER.search(prose)) and not readers
    return Plan("diagnose" if intent == "unclear" else intent, servers, False, reports, lacks_reader)


def _names(found: Sequence[Mention]) -> list[str]:
    return list(dict.fromkeys(name for each in found for name in each.servers))


def _settle(text: str, named: list[Mention], implied: list[str], inventory: Inventory) -> list[str]:
    """A shared alias means the one of its servers that is named beside it, or that the thread is about."""
    certain = _names([each for each in named if len(each.servers) == 1])
    for each in named:
        if set(certain).isdisjoint(each.servers):
            in_thread = [name for name in implied if name in each.servers]
            if len(in_thread) != 1:
                raise ServerUnclear(text, each, inventory, is_shared_alias=True)
            certain += in_thread
    return certain


def _refuse_strangers(
    text: str, found: list[Mention], access: Access, meant: list[str], turns: Sequence[Turn], is_named: bool
) -> None:
    inventory = access.visible
    # A client or host that an earlier answer spoke of is no mistyped server.
    told = naming.fold(" ".join(turn.answer for turn in turns if not turn.open_question))
    for each in naming.strangers(text, found, inventory):
        word = naming.fold(text[each.start : each.end])
        if re.search(rf"(?<![a-z0-9-]){re.escape(word)}(?![a-z0-9-])", told):
            continue
        if not (each.is_weak and set(each.servers) & set(meant)):
            raise ServerUnclear(text, each, inventory)
    if access.hidden and not is_named:
        # Answering about another server instead would mislead. The reply is the one for an unknown name.
        for each in naming.mentions(text, access.whole):
            if not each.is_weak:
                options = naming.near(naming.fold(text[each.start : each.end]), inventory)
                raise ServerUnclear(text, Mention(each.start, each.end, options), inventory)
