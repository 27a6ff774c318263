"""Finds the servers that a sentence speaks of as a group: `prod dbs`, `운영 디비들`, `pay-*`."""

import re
from collections.abc import Iterator
from fnmatch import filter as fitting

from dosa_bot.assistant import naming, reading
from dosa_bot.assistant.keywords import HANGUL
from dosa_bot.assistant.naming import Mention
from dosa_bot.inventory import Inventory

# Words that mean the same. Those in Latin letters are also looked for in the servers' names.
_ALIKE = {
    word: words.split()
    for words in (
        "prd prod production live 운영 운영계 프로덕션 프로드 상용 라이브 리얼",
        "stg stage staging 스테이징 스테이지",
        "dev development 개발 개발계",
        "test 테스트",
        "postgresql postgres pg psql pgsql 포스트그레스 포스트그레 포스그레",
        "mysql mariadb maria 마이에스큐엘 마리아",
    )
    for word in words.split()
}
_READERS = ("replica", "reader", "standby", "리더", "레플리카", "리플리카", "복제본")
_WRITERS = ("writer", "primar", "라이터", "마스터")
_ROLES = {*_READERS, *_WRITERS, "primary"}
_QUANTIFIERS = {"all", "every", "each", "any", "which", "both", "모든", "전체", "전", "각", "어느", "어떤"}
_DETERMINERS = {"all", "every", "any", "which", "the", "our", "my"}
_IDLE = {"the", "of", "our", "my", "other", "rds", "aurora", "db", "database", "sql", "read", "디비", "우리"}
_NOUN = "db|database|server|instance|cluster|box|one|replica|reader|standby|writer"
_KOREAN_NOUN = "디비|서버|인스턴스|클러스터|데이터베이스|리더|레플리카|리플리카|복제본|라이터"
_ALL = rf"(?:전체|전부|모두|싹\s?다|다(?![{HANGUL}])|중(?:에서?)?(?![{HANGUL}]))"
_HEAD = re.compile(
    rf"(?<![a-z0-9_.-])(?P<noun>{_NOUN}|primarie)(?P<s>e?s)?(?![a-z0-9_]|[-.][a-z0-9])(?P<all>들|\s?{_ALL})?"
    rf"|(?P<korean>{_KOREAN_NOUN})(?P<many>들|\s?{_ALL})?"
    rf"|(?<![a-z0-9_.-])(?P<kind>{'|'.join(sorted(_ALIKE, key=len, reverse=True))})"
    rf"(?![a-z0-9_]|[-.][a-z0-9])(?=(?P<whole>들|s\b|\s?(?:쪽\s?)?{_ALL})?)"
)
_GLOB = re.compile(
    r"(?<![a-z0-9_*.-])(?:[a-z][\w-]*[-_]\*(?:[-_][a-z0-9]+)*|\*(?:[-_][a-z0-9]+)+\*?)(?![a-z0-9*])"
)
_EVERYWHERE = re.compile(
    r"\b(?:anywhere|everywhere|fleet(?:-?wide)?|across the board"
    r"|all of them|everything (?:ok|okay|fine|good|healthy|alright))\b"
    r"|전체\s?(?:상태|점검|현황)|어디든"
    r"|(?:문제|이상|장애)\s?있는\s?(?:데|곳|db|디비|서버)"
)
_EVERYTHING = re.compile(r"\beverything\b|^(?:all|\*)$|\b(?:mute|silence) all\b|전부|전체|모든|모두|싹")
_WORD = re.compile(r"[\w-]+")
_PARTICLE = re.compile(
    r".*(?:[은는이가을를랑와과에도서고데런떤른린한된인진던운쁜든]|지금|현재|오늘|어제|혹시|요즘|일단|그럼|[시분쯤전밤벽]|부터)"
)
_STAGE = re.compile(
    r"(?<![\w.-])(?:(prod|production|prd|staging|stg)(?![a-z0-9_]|[-.][a-z0-9])"
    r"|(운영|스테이징|프로덕션)(?=[쪽계은도]|에서|\s?(?:db|디비|서버|상태|어때|괜찮)))"
)
_BY_A_WORD = re.compile(r"(?<![a-z0-9_.-])([a-z]+) (?:db|database|cluster|디비)(?![a-z])")
_NOT_ENDED = re.compile(
    r"'s|\s+(?!(?:ok|okay|are|is|for|healthy|fine|good|except|but|please|pls|ha(?:ve|s)|with|and|now)\b)[a-z]"
)
_INSIDE = re.compile(r"에서|\s+(?:(?:is|was) (?:that|it|this)|errors?|locks?|issues?|problems?)\b")
_LOOKED_BACK = 60


def find(text: str, inventory: Inventory, is_unanchored: bool) -> list[Mention]:
    """A group that nothing fits has no servers. Where a server is named or implied, `all the replicas` are its own."""
    prose = naming.without_sql(text)
    found = []
    for glob in _GLOB.finditer(prose):
        fits = set(fitting(inventory.directory.called, glob[0]))
        found.append(Mention(*glob.span(), [name for name in inventory.servers if name.lower() in fits]))
    for group in _described(prose, inventory, is_unanchored):
        if found and found[-1].start < group.end and group.start < found[-1].end:
            found.pop()  # `all prod` was only the start of `all prod dbs`.
        found.append(group)
    if not found and (everywhere := _EVERYWHERE.search(prose)):
        return [Mention(*everywhere.span(), list(inventory.servers), is_weak=True)]
    return found


def by_a_word(text: str, inventory: Inventory) -> Mention | None:
    """`member db` is one of the writers with that word in their name, and `in prod` may say which."""
    stage = by_stage(text, inventory)
    for match in _BY_A_WORD.finditer(naming.without_sql(text)):
        if match[1] not in {*_ALIKE, *_IDLE, *_ROLES} and (fits := _fitting(match[1], inventory)):
            names = stage.servers if stage else inventory.entries
            return Mention(
                *match.span(), [name for name in names if name in fits and name in inventory.entries]
            )
    return None


def by_stage(text: str, inventory: Inventory) -> Mention | None:
    """The `prod` of `how is prod?`, where the servers' names tell stages apart."""
    match = _STAGE.search(naming.without_sql(text))
    if match is None or not (fits := _fitting(match[0], inventory)):
        return None
    return Mention(*match.span(), [name for name in inventory.servers if name in fits])


def everything(text: str) -> Mention | None:
    """The scope of `mute everything`."""
    match = _EVERYTHING.search(naming.without_sql(text))
    if match is None:
        return None
    return Mention(match.end() - len(match[0].split()[-1]), match.end(), [])


def _described(prose: str, inventory: Inventory, is_unanchored: bool) -> Iterator[Mention]:
    """Reads back from each noun, through the words that narrow it. A group that none narrows is weak."""
    for head in _HEAD.finditer(prose):
        noun = head["noun"] or head["korean"] or ""
        is_many = bool(head["s"] or head["all"] or head["many"] or head["whole"])
        fits = [_fitting(head["kind"], inventory) or set()] if head["kind"] else []
        start, is_quantified = head.start(), False
        words = list(_WORD.finditer(prose, max(start - _LOOKED_BACK, 0), start))
        roles = [noun]
        while words and not prose[words[-1].end() : start].strip():
            last = words.pop()
            word = last[0]
            if word in _QUANTIFIERS:
                start, is_quantified = last.start(), True
                break
            if word in _ROLES:
                roles.append(word)
            elif word not in _IDLE:
                fit = _fitting(word, inventory)
                if fit is None and (fits or not is_many or not _seems_a_kind(word, words, inventory)):
                    break
                fits.append(fit or set())
            start = last.start()
        if head["kind"] and _NOT_ENDED.match(prose, head.end()):
            continue  # `all test users`
        is_role = any(role.startswith(_READERS + _WRITERS) for role in roles)
        if not (is_many or is_quantified) or (not fits and noun == "one"):
            continue
        is_of_a_kind = any(word in _ALIKE for word in prose[start : head.end()].split())
        if is_role and not (is_unanchored or is_of_a_kind):
            continue
        if not (is_unanchored or is_of_a_kind) and _is_aside(prose, head, is_quantified, bool(fits)):
            continue
        names = set.intersection(*fits) if fits else inventory.servers.keys()
        wants_readers = any(role.startswith(_READERS) for role in roles)
        members = [
            name
            for name, server in inventory.servers.items()
            if name in names and (not is_role or bool(server.writer) == wants_readers)
        ]
        yield Mention(start, head.end(), members, is_weak=not fits)


def _is_aside(prose: str, head: re.Match[str], is_quantified: bool, is_narrowed: bool) -> bool:
    """Where a server is already meant, `app servers` are its clients and `which database is that in` is inside it."""
    if is_quantified:
        return not head["s"] and bool(_INSIDE.match(prose, head.end()))
    if (head["all"] or head["many"] or "들") != "들" or prose.endswith("other ", 0, head.start()):
        return False
    return not is_narrowed or (head["noun"] or head["korean"]) in ("server", "서버")


def _fitting(word: str, inventory: Inventory) -> set[str] | None:
    """None where the word describes no server at all."""
    by_word = inventory.directory.by_word
    if word.startswith("non-") and (others := _fitting(word[4:], inventory)) is not None:
        return inventory.servers.keys() - others
    if word in _ALIKE:
        return set().union(*(by_word.get(each, ()) for each in _ALIKE[word]))
    for quantifier in ("모든", "전체"):  # 모든디비
        if word.startswith(quantifier) and word != quantifier:
            return _fitting(word.removeprefix(quantifier), inventory)
    return by_word.get(word)


def _seems_a_kind(word: str, before: list[re.Match[str]], inventory: Inventory) -> bool:
    """The `kafka` of `the kafka dbs`, which must not widen to every server."""
    if word in inventory.directory.called or reading.tells_of_trouble(word) or any(map(str.isdigit, word)):
        return False
    if word.isascii():
        return bool(before) and before[-1][0] in _DETERMINERS and not word.endswith(("est", "ing", "ed"))
    return not _PARTICLE.fullmatch(word)


def picked(reply: str, options: list[str], inventory: Inventory) -> str | None:
    """The one option that a reply such as `the prod one` or `운영이요` describes."""
    match = re.fullmatch(r"(?:the )?(\w+?)(?: one| ?쪽| ?거)?(?:이?요|입니다)?\W*", naming.fold(reply))
    fits = (_fitting(match[1], inventory) if match else None) or set()
    chosen = [name for name in options if name in fits]
    return chosen[0] if len(chosen) == 1 else None


def narrowed(text: str, shared: Mention, inventory: Inventory) -> Mention:
    """`운영 회원db` is the one of that alias's servers which runs in production."""
    folded = naming.fold(text)
    beside = (
        folded[: shared.start].split()[-1:] + re.sub(r"^(?:db|디비)", "", folded[shared.end :]).split()[:1]
    )
    for word in beside if len(shared.servers) > 1 else ():
        kind = re.sub(r"(?:db|디비|서버)?(?:에서|쪽|[에은는이가])?\W*$", "", word)
        fits = (_fitting(kind, inventory) if kind in _ALIKE else None) or set()
        if chosen := [name for name in shared.servers if name in fits]:
            return Mention(shared.start, shared.end, chosen, shared.is_weak)
    return shared
