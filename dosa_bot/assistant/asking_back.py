"""The questions that Dosa asks back, and how a reply makes the first question whole."""

import re
from collections.abc import Sequence

from dosa_bot.assistant import groups, intents, naming, pasted
from dosa_bot.assistant.naming import Mention
from dosa_bot.events import Clarify
from dosa_bot.inventory import Inventory
from dosa_bot.language import Language, Words
from dosa_bot.store.threads import OpenQuestion, Turn

SHARED = Words(
    ko="'{name}'에 해당하는 서버가 여럿입니다. 어느 것인가요?", en="'{name}' fits several servers. Which one?"
)
OPEN_SCOPE = Words(
    ko="'{name}'처럼 범위가 열린 변경은 하지 않습니다. 어느 서버인지 이름으로 알려 주세요.",
    en="I won't change anything on a scope as open as '{name}'. Which servers, by name?",
)
_WHICH = Words(ko="어느 서버를 볼까요?", en="Which server do you mean?")
UNKNOWN = Words(
    ko="여기서 볼 수 있는 서버 중에 '{name}' 서버는 없습니다. 어느 서버인가요?",
    en="I know no server called '{name}' here. Which one do you mean?",
)
_WHAT = Words(
    ko="무엇을 볼까요? 하나를 고르거나 직접 적어 주세요.",
    en="What should I look at? Pick one, or say it in your words.",
)
_TOPICS = Words(
    ko="지금 상태,느린 쿼리,락 대기,커넥션 현황", en="health now,slow queries,lock waits,connection counts"
)
_DDL = Words(
    ko="실행할 DDL을 붙여 주세요. 어떤 락을 잡는지, 테이블을 다시 쓰는지, 지금 무엇 뒤에서 기다리게 될지 확인하겠습니다.",
    en="Paste the DDL. I will check its lock, whether it rewrites the table, and what it would queue behind now.",
)
_MOST_OPTIONS = 10

_YES = re.compile(r"(?:(?:y|yes|yep|yeah|ok|right|네|넵|예|응|ㅇㅇ|ㅇㅋ|맞아|맞아요|맞습니다|그거) ?){1,3}")
_FILLER = re.compile(
    r"i|mean|meant|sorry|oh|no|it'?s|it|is|on|the|one|and|just|only|please|pls|아|아니|미안|_+"
)


class AskBack(Exception):
    """Ends routing with a question, whose reply goes between `before` and `after`."""

    def __init__(self, words: Words, open_question: OpenQuestion, topics: Words | None = None) -> None:
        self._words, self._topics = words, topics
        self.open_question = open_question

    def clarify(self, language: Language) -> Clarify:
        options = self._topics.say(language).split(",") if self._topics else self.open_question.options
        return Clarify(question=self._words.say(language), options=options)


def which_server(text: str, at: Mention, inventory: Inventory, why: Words = UNKNOWN) -> AskBack:
    """`text[at.start:at.end]` is where the server's name belongs."""
    name = text[at.start : at.end]
    everything = list(inventory.servers) if len(inventory.servers) <= _MOST_OPTIONS else []
    gap = "" if name else " "
    waiting = OpenQuestion(
        before=text[: at.start] + gap,
        after=gap + text[at.end :],
        options=at.servers[:_MOST_OPTIONS] or everything,
    )
    return AskBack(why.fill(name=name[:80]) if name else _WHICH, waiting)


def about_what(servers: Sequence[str]) -> AskBack:
    return AskBack(_WHAT, OpenQuestion(before=f"{', '.join(servers)}: ", after=""), _TOPICS)


def for_the_ddl(text: str) -> AskBack:
    return AskBack(_DDL, OpenQuestion(before=f"{text}\n\n", after=""))


def resume(text: str, inventory: Inventory, turns: Sequence[Turn]) -> str:
    """The question that Dosa asked back about, made whole, if `text` only supplies what it lacked."""
    waiting = turns[-1].open_question if turns else None
    if waiting is None:
        return text
    asked = turns[-1].answer
    if asked in (_DDL.ko, _DDL.en):
        reply = text if pasted.sql_in(text) else None
    elif asked in (_WHAT.ko, _WHAT.en):
        is_new = any(not each.is_weak for each in naming.mentions(text, inventory))
        reply = None if is_new and intents.read(text, inventory, []).intent != "data" else text
    else:
        reply = _servers_in(text, waiting, inventory)
    return text if reply is None else (waiting.before + reply + waiting.after).strip()


def _servers_in(text: str, waiting: OpenQuestion, inventory: Inventory) -> str | None:
    found = groups.find(text, inventory, is_unanchored=True) or naming.mentions(text, inventory)
    rest = naming.besides(text, found)
    if found and all(_YES.fullmatch(word) or _FILLER.fullmatch(word) for word in re.findall(r"[\w']+", rest)):
        return ", ".join(text[each.start : each.end] for each in found)
    if len(waiting.options) == 1 and _YES.fullmatch(rest.strip(" .!~")):
        return waiting.options[0]
    if picked := groups.picked(text, waiting.options, inventory):
        return picked
    if not found and len(text.split()) == 1 and any(naming.strangers(text, [], inventory)):
        return text  # Mistyped again: ask again, and keep the question.
    return None
