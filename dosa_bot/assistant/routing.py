"""Decides in code which servers a question is about and what it is for, or that Dosa must ask."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from dosa_bot.assistant import asking_back, groups, intents, naming, pasted, reading
from dosa_bot.assistant.access import Access
from dosa_bot.assistant.asking_back import AskBack, resume, which_server
from dosa_bot.assistant.keywords import HANGUL, keywords
from dosa_bot.assistant.naming import Mention
from dosa_bot.events import Intent
from dosa_bot.inventory import Inventory
from dosa_bot.language import Language
from dosa_bot.questions import Post
from dosa_bot.store.threads import Turn

__all__ = ["AskBack", "Plan", "choose_language", "implied_servers", "resume", "route"]

_MOST_POSTS = 20
_MOST_IN_FULL = 4  # A larger group is swept, and too large to query.

_LEFT_OUT_BEFORE = re.compile(
    r"\b(?:except(?: for)?|excluding|but not|not|other than|apart from|instead of)\s+$"
)
_LEFT_OUT_AFTER = re.compile(r"(?:db|디비)?[은는을를이가]?\s?(?:말고(?!도)|빼고|제외|아니고|아니라)")
_READER = keywords("reader|replica|standby|리더|레플리카|리플리카|복제본|슬레이브|스탠바이")
_ALL_READERS = re.compile(r"(?:reader|replica|standby)s|\bother|들|다른|나머지")
_WRITER = keywords("writer|the primary|라이터|마스터")


@dataclass(frozen=True, slots=True)
class Plan:
    intent: Intent
    servers: list[str] = field(default_factory=list)
    is_fleet: bool = False  # `servers` are then a group, to be swept
    reports: list[str] = field(default_factory=list)
    lacks_reader: bool = False  # A reader was asked about, and the inventory lists none
    wants_chart: bool = False
    wants_analysis: bool = False
    sql: str | None = None  # Pasted in the question
    wants_plan: bool = False  # `sql` is to be explained or reviewed, never run
    table: str | None = None  # The one that `reports` are about
    is_sure: bool = True  # Otherwise `intent` is a fallback, which the model may settle


def choose_language(
    text: str, inventory: Inventory, turns: Sequence[Turn], above: Sequence[Post]
) -> Language:
    prose = naming.besides(text, naming.mentions(text, inventory))
    known: Language | None = turns[-1].language if turns else None
    if not known and any(re.search(f"[{HANGUL}]", post.text) for post in above[-_MOST_POSTS:]):
        known = "ko"
    return reading.language_of(prose, known) or ("ko" if re.search(f"[{HANGUL}]", text) else "en")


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
    """Raises `AskBack` rather than guess."""
    inventory = access.visible
    found = [groups.narrowed(text, each, inventory) for each in naming.mentions(text, inventory)]
    prose = naming.besides(text, found)
    plan = Plan(**asdict(intents.read(text, inventory, turns)))
    if above:
        plan = replace(plan, is_sure=True)  # Under someone's post, it may be an incident.
    implied = implied_servers(inventory, turns, above)
    is_named = any(not each.is_weak for each in found)
    grouped = groups.find(text, inventory, is_unanchored=not (is_named or implied))
    apart = [each for each in found if not any(_overlap(each, group) for group in grouped)]
    left_out = [each for each in apart if _is_left_out(text, each)]
    named = _likeliest(text, [each for each in apart if each not in left_out], plan, bool(implied or grouped))
    if named or len(inventory.entries) == len(inventory.servers) == 1:
        grouped = [each for each in grouped if not each.is_weak]  # `every database on order-prd`
    if not named and not grouped:
        named, grouped = _loosely(text, plan, implied, inventory)
    _refuse_strangers(text, found + grouped, access, _names(named) or implied, turns, is_named=bool(named))
    if plan.intent == "act":
        _refuse_open_scope(text, grouped, inventory, is_bounded=bool(named or plan.reports))

    servers = _settle(text, named, implied, inventory)
    if group := _group(text, grouped, inventory) or ([] if named else _swept_before(prose, turns, inventory)):
        members = _without(list(dict.fromkeys(servers + group)), _names(left_out), inventory)
        if plan.intent != "act" and members:
            return _for_a_group(text, plan, members, grouped, inventory)
    servers = servers or [name for name in implied if name not in _names(left_out)]
    if not servers and not above and intents.is_about_a_concept(prose):
        return Plan("look_up")
    if not servers:
        raise which_server(text, Mention(0, 0, []), inventory)
    if intents.lacks_ddl(text, prose) and plan.intent != "act" and not _has_ddl(turns, above):
        raise asking_back.for_the_ddl(text)
    if intents.is_vague(prose) and not above and all(turn.open_question for turn in turns):
        raise asking_back.about_what(servers)
    return _by_role(replace(plan, servers=servers), prose, inventory, is_named=bool(named))


def _by_role(plan: Plan, prose: str, inventory: Inventory, is_named: bool) -> Plan:
    servers = plan.servers
    writers = list(dict.fromkeys(inventory.servers[name].writer or name for name in servers))
    readers = [reader for name in writers for reader in inventory.servers[name].readers]
    # In `replica lag on pay-prd-ro1`, the replica is the one that is named.
    if is_named and set(servers) <= set(readers) and not _ALL_READERS.search(prose):
        readers = servers
    by_role = (writers if _WRITER.search(prose) else []) + (readers if _READER.search(prose) else [])
    if by_role:
        # "And the reader?" turns to it. A longer question, such as one about lag, needs both ends.
        is_turn = not is_named and len(prose.split()) <= 4
        servers = by_role if is_turn else list(dict.fromkeys(servers + by_role))
    lacks_reader = bool(_READER.search(prose)) and not readers
    return replace(plan, servers=servers, lacks_reader=lacks_reader)


def _likeliest(text: str, found: list[Mention], plan: Plan, has_others: bool) -> list[Mention]:
    """An alias that is an everyday word, as in `월별 주문 금액`, counts only where nothing else names a server."""
    named = [each for each in found if not each.is_weak]
    if plan.intent == "data":
        marked = [each for each in named if naming.is_marked(text, each)]
        return marked or ([] if has_others else named[:1] or found[:1])
    return naming.meant_as_servers(text, named) or ([] if has_others else found)


def _loosely(
    text: str, plan: Plan, implied: list[str], inventory: Inventory
) -> tuple[list[Mention], list[Mention]]:
    """A server, or else a group, that is only described. `and staging?` must not stay with the thread's."""
    if one := groups.by_a_word(text, inventory):
        if not one.servers or (plan.intent == "act" and set(implied).isdisjoint(one.servers)):
            raise which_server(text, one, inventory)
        return [one], []
    stage = groups.by_stage(text, inventory)
    if stage is None or not set(implied).isdisjoint(stage.servers):
        return [], []
    if not implied:
        return [], [stage]
    twins = [name for name in inventory.near(f"{implied[0].partition('-')[0]}-") if name in stage.servers]
    raise which_server(text, replace(stage, servers=twins or stage.servers), inventory, asking_back.SHARED)


def _overlap(one: Mention, other: Mention) -> bool:
    return one.start < other.end and other.start < one.end


def _is_left_out(text: str, name: Mention) -> bool:
    folded = naming.fold(text)
    before = _LEFT_OUT_BEFORE.search(folded, max(name.start - 20, 0), name.start)
    return bool(before or _LEFT_OUT_AFTER.match(folded, name.end))


def _without(names: list[str], left_out: list[str], inventory: Inventory) -> list[str]:
    gone = {each for name in left_out for each in (name, *inventory.servers[name].readers)}
    return [name for name in names if name not in gone]


def _refuse_open_scope(text: str, grouped: list[Mention], inventory: Inventory, is_bounded: bool) -> None:
    """`everything` is bounded by a server's name, and `세션 전부` by its sessions."""
    scope = grouped[0] if grouped else None if is_bounded else groups.everything(text)
    if scope:
        raise which_server(text, scope, inventory, asking_back.OPEN_SCOPE)


def _group(text: str, grouped: list[Mention], inventory: Inventory) -> list[str]:
    for each in grouped:
        if not each.servers:
            raise which_server(text, each, inventory)
    return _names([each for each in grouped if not each.is_weak] or grouped)


def _swept_before(prose: str, turns: Sequence[Turn], inventory: Inventory) -> list[str]:
    """After a sweep, `and now?` sweeps the same servers."""
    if not (turns and turns[-1].is_fleet and reading.is_short(prose)):
        return []
    touched = set(turns[-1].touched)
    return [name for name in inventory.servers if name in touched]


def _for_a_group(
    text: str, plan: Plan, members: list[str], grouped: list[Mention], inventory: Inventory
) -> Plan:
    if plan.intent == "data" or plan.sql:
        writers = [name for name in members if inventory.servers[name].writer not in members]
        if len(writers) > _MOST_IN_FULL:
            at = replace(grouped[0] if grouped else Mention(0, 0, []), servers=writers)
            raise which_server(text, at, inventory, asking_back.SHARED)
        return replace(plan, servers=writers)
    if len(members) == 1 or (plan.intent == "look_up" and len(members) <= _MOST_IN_FULL):
        return replace(plan, servers=members, is_sure=True)
    return replace(plan, servers=members, is_fleet=True, is_sure=True)


def _has_ddl(turns: Sequence[Turn], above: Sequence[Post]) -> bool:
    earlier = [*(turn.question for turn in turns), *(post.text[:4000] for post in above[-_MOST_POSTS:])]
    return any(found[1] for found in map(pasted.sql_in, earlier) if found)


def _names(found: Sequence[Mention]) -> list[str]:
    return list(dict.fromkeys(name for each in found for name in each.servers))


def _settle(text: str, named: list[Mention], implied: list[str], inventory: Inventory) -> list[str]:
    """A shared alias means the one of its servers that is named beside it, or that the thread is about."""
    certain = _names([each for each in named if len(each.servers) == 1])
    for each in named:
        if set(certain).isdisjoint(each.servers):
            in_thread = [name for name in implied if name in each.servers]
            if len(in_thread) != 1:
                raise which_server(text, each, inventory, asking_back.SHARED)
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
            raise which_server(text, each, inventory)
    if access.hidden and not is_named:
        # Answering about another server instead would mislead. The reply is the one for an unknown name.
        for each in naming.mentions(text, access.whole):
            if not each.is_weak:
                options = naming.near(naming.fold(text[each.start : each.end]), inventory)
                raise which_server(text, Mention(each.start, each.end, options), inventory)
