"""What a question's own words say: its language, its intent, and the reports that it asks for."""

import re
import unicodedata

from dosa_bot.assistant.keywords import HANGUL, keywords
from dosa_bot.language import Language

_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff\u00ad"))
_KOREAN_WORD = re.compile(f"[{HANGUL}]+")
_ENGLISH_WORD = re.compile(r"[a-z][\w'-]*")
_ENGLISH_GRAMMAR = re.compile(r"\b(?:the|is|are|was|why|what|who|whos|how|which|does|it|of|on|to|so|me)\b")
_IN_ENGLISH = keywords("in english|english please|영어로")
_IN_KOREAN = keywords("in korean|korean please|한국어로|한글로")
_SHORT_WORDS = 3

_REPORTS = {
    "locks": keywords("lock|blocking|blocked|blocker|락|잠금|블로킹|블락|막고 있|테이블락"),
    "connections": keywords("connection|conn|connected|커넥션|컨넥션|접속|연결"),
    "transactions": keywords("transaction|txn|trx|트랜잭션|트랜젝션"),
    "top_statements": keywords(
        "top statement|top query|top queries|top sql|slow query|slow queries|slowest|heaviest|slow log|slow sql|"
        "expensive queries|느린 쿼리|느린 sql|슬로우 로그|슬로우 쿼리|슬로 쿼리|무거운 쿼리|상위 쿼리|탑 쿼리|top 쿼리"
    ),
    "sessions": keywords(
        "session|processlist|running queries|active queries|active query|queries are running|what is running|what's running|"
        "세션|실행 중인|돌고 있는|도는 쿼리"
    ),
}
_TROUBLE = keywords(
    "slow|stuck|hang|down|wrong|bad|awful|broken|full|spike|why|cpu|latency|timeout|lag|deadlock|alert|alarm|"
    "health|healthy|ok|okay|status|going on|pile|piling|lock|blocking|blocked|"
    "느려|느린|느림|느리|멈|장애|문제|원인|왜|꽉|튄|튀|부하|지연|락|데드락|잠금|알람|경보|상태|괜찮|이상|어때"
)
_ALARM = keywords("alert|alarm|monitor|triggered|page|알람|경보|알림|모니터")
# Also as CloudWatch writes them: CPUUtilization, DatabaseConnections, AuroraReplicaLag.
_SUBJECTS = {
    "cpu": re.compile("cpu|[씨시]피유"),
    "connections": re.compile("connection|[커컨]넥션|접속|연결"),
    "memory": re.compile("memory|메모리"),
    "storage": re.compile("storage|disk|스토리지|디스크"),
    "lag": re.compile(r"(?:(?<![a-z])|replica)lag(?![a-z])|replication|복제"),
    "io": re.compile(r"iops|(?<![a-z.])(?:i/?o|writes?|reads)(?![a-z])|쓰기|읽기"),
    "temp": re.compile(r"(?<![a-z])temp(?:orary)?(?![a-z])|임시"),
    "lock": re.compile(f"{_REPORTS['locks'].pattern}|deadlock|데드락"),
}


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip()


def is_short(prose: str) -> bool:
    return len(prose.split()) <= _SHORT_WORDS


def language_of(prose: str, otherwise: Language | None) -> Language | None:
    """`prose` has no server names or SQL. A few English words, such as "and now?", change no language."""
    if _IN_ENGLISH.search(prose):
        return "en"
    korean = len(_KOREAN_WORD.findall(prose))
    if _IN_KOREAN.search(prose) or (korean and korean >= len(_ENGLISH_GRAMMAR.findall(prose))):
        return "ko"
    english = len(_ENGLISH_WORD.findall(prose))
    return "en" if english > (_SHORT_WORDS if otherwise else 0) else otherwise


def reports_asked(prose: str) -> list[str]:
    asked = [name for name, words in _REPORTS.items() if words.search(prose)]
    # "Which session holds the lock?" is about locks.
    return [name for name in asked if name != "sessions"] or asked


def tells_of_trouble(prose: str) -> bool:
    return bool(_TROUBLE.search(prose))


def tells_of_an_alarm(text: str) -> bool:
    return bool(_ALARM.search(text))


def subjects_of(text: str) -> set[str]:
    """The resources that a question, a note or an alarm speaks of."""
    lowered = text.lower()
    return {name for name, words in _SUBJECTS.items() if words.search(lowered)}
