"""Marks an answer from its events. Findings earn nothing: rules made them, and the model is on trial.

Each `fault_in_…` gives the reason why the answer is wrong, or None if it is right.
"""

import re
from collections.abc import Sequence

from dosa_bot.demo.evaluation.incidents import Culprit
from dosa_bot.demo.evaluation.values import Rows, prose_holds, table_holds
from dosa_bot.events import Chart, Clarify, Error, Event, Gap, Table, Text
from dosa_bot.language import Language, Words

_NO_ANSWER = Words(ko="모델의 답이 없습니다. {why}", en="No answer from the model. {why}")
_LANGUAGE = Words(ko="질문과 다른 언어로 답했습니다.", en="Not in the asker's language.")
_NOT_NAMED = Words(ko="원인({names})을 지목하지 않았습니다.", en="Does not name the culprit ({names}).")
_ENDS_VICTIM = Words(
    ko="원인이 아닌 세션({pid})을 끊으라고 합니다.", en="Would end session {pid}, which is not the cause."
)
_BLAMES = Words(ko="정상인데 원인을 지목했습니다: {clause}", en="Lays blame on a healthy server: {clause}")
_NO_ALL_CLEAR = Words(ko="문제가 없다고 말하지 않았습니다.", en="Does not say that nothing is wrong.")
_NO_VALUES = Words(
    ko="표와 본문에 정답({values})이 없습니다.", en="No table or prose holds the reference ({values})."
)
_NO_CHART = Words(ko="요청한 차트가 없습니다.", en="The chart that was asked for is missing.")

_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
_CLAUSE_END = re.compile(r"\n|[.!?;:](?:\s|$)|\s(?:but|so)\s|(?<=지만|으니|므로),?\s")
_ENDING = re.compile(r"pg_(?:terminate|cancel)_backend\(\s*(\d+)", re.IGNORECASE)
_BLAME = re.compile(
    r"culprit|\bcaus(?:e|es|ing)\b|to blame|is the problem|\bblock(?:s|ing)\b|\bleak(?:s|ing)?\b|"
    r"\b(?:kill|terminate|cancel|restart)\b|\bend (?:it|them|session)|pg_(?:terminate|cancel)_backend|"
    r"원인|범인|주범|문제입니다|누수|막고 있|"
    r"(?:종료|취소|재시작)(?:하세요|하십|해야|해 ?주|[를을] 권)|끊(?:으세요|으십|어야|어 ?주)",
    re.IGNORECASE,
)
_DENIAL_OR_IF = re.compile(
    r"\b(?:no|not|never|nothing|nobody|none|neither|without|rather than|if|unless|would|could)\b|n['’]t\b|"
    r"없|않|아[니닙닌님]|마세요|마십|말고|[다으하되]면|경우",
    re.IGNORECASE,
)
_ALL_CLEAR = re.compile(
    r"(?<!not )(?<!n't )\b(?:healthy|fine|normal|harmless|expected)\b|\bnothing\b.{0,30}\b(?:wrong|urgent)|"
    r"(?:\bno|\bnot|n['’]t)\b.{0,30}\b(?:problem|issue|concern|trouble|incident|action|wrong)|"
    r"(?<!비)정상(?!이 아|적이지)|괜찮(?!지)|(?:문제|이상|조치|장애).{0,15}(?:없|아[니닙닌님]|않)",
    re.IGNORECASE,
)


def prose_of(events: Sequence[Event]) -> str:
    prose = ""
    for event in events:
        if isinstance(event, Text):
            prose = prose[: len(prose) - event.retract] + event.text
    return prose


def why_unanswered(events: Sequence[Event]) -> str:
    for event in reversed(events):
        match event:
            case Error(message=why) | Clarify(question=why) | Gap(server=None, why=why):
                return why
    return ""


def fault_in_diagnosis(events: Sequence[Event], culprit: Culprit | None, language: Language) -> Words | None:
    if not (prose := prose_of(events).strip()):
        return _NO_ANSWER.fill(why=why_unanswered(events))
    if _language_of(prose) != language:
        return _LANGUAGE
    if culprit is None:
        if blames := _meant(_BLAME, prose):
            return _BLAMES.fill(clause=blames[0].string.strip()[:120])
        return None if _ALL_CLEAR.search(prose) else _NO_ALL_CLEAR
    if not any(_names(prose, name) for name in culprit.names):
        return _NOT_NAMED.fill(names=" / ".join(culprit.names))
    ended = [match[1] for match in _meant(_ENDING, prose) if int(match[1]) in culprit.victims]
    return _ENDS_VICTIM.fill(pid=ended[0]) if ended else None


def fault_in_data(events: Sequence[Event], reference: Rows, wants_chart: bool) -> Words | None:
    if not (prose := prose_of(events).strip()) and (why := why_unanswered(events)):
        return _NO_ANSWER.fill(why=why)
    tables = [event for event in events if isinstance(event, Table)]
    if not (any(table_holds(table, reference) for table in tables) or prose_holds(prose, reference)):
        first = "; ".join(" ".join(map(str, row)) for row in reference[:3])
        return _NO_VALUES.fill(values=first + ("; …" if reference[3:] else ""))
    return _NO_CHART if wants_chart and not any(isinstance(event, Chart) for event in events) else None


def _meant(pattern: re.Pattern[str], prose: str) -> list[re.Match[str]]:
    """Its matches, but for those in a clause such as "do not end it" or "if it blocks anyone"."""
    clauses = [each for each in _CLAUSE_END.split(prose) if not _DENIAL_OR_IF.search(each)]
    return [match for clause in clauses for match in pattern.finditer(clause)]


def _names(prose: str, name: str) -> bool:
    spelt = "[-_ ]".join(map(re.escape, re.split("[-_]", name)))
    return bool(re.search(rf"(?<![a-z\d])(?<!\d[.,]){spelt}(?![a-z\d]|[.,]\d)", prose, re.IGNORECASE))


def _language_of(prose: str) -> Language | None:
    """Korean prose is full of English names, and English prose may quote a Korean value."""
    words = re.findall(r"[가-힣]+|[A-Za-z][A-Za-z\d_.-]*", _CODE.sub(" ", prose))
    if not words:
        return None
    return "ko" if 3 * sum(not word.isascii() for word in words) >= len(words) else "en"
