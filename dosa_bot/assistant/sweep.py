"""Diagnoses the servers that the question was routed to, and reports the worst first."""

import asyncio
from collections.abc import Iterable
from contextlib import nullcontext
from typing import TypeVar, get_args

from dosa_bot.assistant import sources
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.sources import Evidence, Source
from dosa_bot.events import Finding, Gap, Route, Severity, Table, Text
from dosa_bot.language import Words

AT_ONCE = 16
# A server that keeps Dosa waiting costs only a socket, so it soon gives up its turn.
TURN_SECONDS = 0.25
MOST_WAITING = 128
AWS_AT_ONCE = 16  # Each is some ten calls, and AWS throttles by the account.
# Findings wait this long for the last servers, to be put in order. Later ones follow them.
GRACE_SECONDS = 1.5
_FINDINGS_IN_FULL = 8
_GAPS_IN_FULL = 5
_NAMED_HEALTHY = 20
_BRIEFED_SERVERS = 12

_SWEEPING = Words(ko="서버 {total}대 확인 중", en="Checking {total} servers")
_WAITING = Words(ko="아직 응답이 없는 {count}대를 기다리는 중", en="Waiting for {count} more")
_ANSWERED = Words(ko="**{total}대 중 {count}대가 응답했습니다.**", en="**{count} of {total} answered.**")
_TROUBLED = Words(ko="문제 발견 ({count}): {names}", en="With findings ({count}): {names}")
_SILENT = Words(ko="응답 없음 ({count}): {names}", en="No answer ({count}): {names}")
_PARTLY = Words(ko="일부만 확인 ({count}): {names}", en="Only partly checked ({count}): {names}")
_MINOR = Words(ko="참고 사항만 있음 ({count}): {names}", en="Nothing urgent ({count}): {names}")
_HEALTHY = Words(ko="이상 없음 ({count}): {names}", en="Nothing found ({count}): {names}")
_MORE_FINDINGS = Words(ko="그 밖의 발견", en="Further findings")
_FINDING_COLUMNS = Words(ko="서버,심각도,내용", en="server,severity,finding")
_MORE_GAPS = Words(ko="그 밖에 확인하지 못한 것", en="Also not checked")
_GAP_COLUMNS = Words(ko="서버,항목,이유", en="server,what,why")

_WORST_FIRST = (_TROUBLED, _SILENT, _PARTLY, _MINOR, _HEALTHY)

Kind = TypeVar("Kind", Finding, Gap)


async def sweep(inquiry: Inquiry) -> list[Evidence]:
    inquiry.is_fleet = True
    servers = inquiry.inventory.servers
    routed = dict.fromkeys(name for each in inquiry.said if isinstance(each, Route) for name in each.servers)
    # A reader's past is part of its writer's.
    names = [name for name in routed if inquiry.is_live or servers[name].writer not in routed]
    inquiry.progress(_SWEEPING, total=len(names))
    turns, sockets = asyncio.Semaphore(AT_ONCE), asyncio.Semaphore(MOST_WAITING)
    at_aws = asyncio.Semaphore(AWS_AT_ONCE)
    checks: dict[str, asyncio.Task[Evidence]] = {}

    async def start(name: str) -> None:
        async with turns:
            await sockets.acquire()
            checks[name] = group.create_task(_check(inquiry, name, at_aws))
            checks[name].add_done_callback(lambda _: sockets.release())
            await asyncio.wait([checks[name]], timeout=TURN_SECONDS)

    async with asyncio.TaskGroup() as group:
        await asyncio.wait([group.create_task(start(name)) for name in names])
        prompt, late = await asyncio.wait(checks.values(), timeout=GRACE_SECONDS)
        _show_findings(inquiry, [checks[name].result() for name in names if checks[name] in prompt])
        if late:
            inquiry.progress(_WAITING, count=len(late))
    _show_findings(inquiry, [checks[name].result() for name in names if checks[name] in late])

    outcomes = {
        name: checks[name].result() for name in sorted(names, key=lambda n: _rank(checks[n].result()))
    }
    _show_gaps(inquiry, _all(Gap, outcomes.values()))
    groups: dict[Words, list[str]] = {verdict: [] for verdict in _WORST_FIRST}
    for name, outcome in outcomes.items():
        groups[_verdict(outcome)].append(name)
    answered = _ANSWERED.fill(count=len(names) - len(groups[_SILENT]), total=len(names))
    lines = [_line(words, members) for words, members in groups.items() if members]
    inquiry.emit(Text(text=f"{inquiry.say(answered)}\n\n" + "\n".join(f"- {inquiry.say(n)}" for n in lines)))

    worst = [name for name, outcome in outcomes.items() if _verdict(outcome) != _HEALTHY][:_BRIEFED_SERVERS]
    return [
        Evidence(
            "every server" if len(routed) == len(servers) else "the group",
            "\n".join(each.en for each in [answered, *lines]),
        ),
        *(outcomes[name] for name in worst),
    ]


async def _check(inquiry: Inquiry, name: str, at_aws: asyncio.Semaphore) -> Evidence:
    """The database, and AWS where the database cannot say: it has no url, or a window was asked about."""
    server = inquiry.inventory.servers[name]
    wants_history = not server.writer and bool(inquiry.window or not server.url)
    history = sources.aws(inquiry, server) if wants_history else None

    async def read(source: Source) -> Evidence:
        async with at_aws if source is history else nullcontext():
            return await source.read(inquiry)

    parts = await asyncio.gather(*map(read, filter(None, [sources.database(inquiry, server), history])))
    if wants_history and not history:
        parts += sources.no_history(inquiry, server)
    return Evidence(
        "; ".join(each.source for each in parts),
        "\n".join(each.text for each in parts),
        name,
        [event for each in parts for event in each.events],
    )


def _all(kind: type[Kind], outcomes: Iterable[Evidence]) -> list[Kind]:
    return [event for outcome in outcomes for event in outcome.events if isinstance(event, kind)]


def _rank(outcome: Evidence) -> tuple[int, bool]:
    is_critical = any(each.severity == "critical" for each in _all(Finding, [outcome]))
    return _WORST_FIRST.index(_verdict(outcome)), not is_critical


def _verdict(outcome: Evidence) -> Words:
    findings = _all(Finding, [outcome])
    if not outcome.has_answered:
        return _SILENT
    if any(each.severity != "info" for each in findings):
        return _TROUBLED
    if _all(Gap, [outcome]):
        return _PARTLY
    return _MINOR if findings else _HEALTHY


def _line(words: Words, names: list[str]) -> Words:
    shown = names[:_NAMED_HEALTHY] if words in (_MINOR, _HEALTHY) else names
    more = ", …" if len(shown) < len(names) else ""
    return words.fill(count=len(names), names=", ".join(f"`{name}`" for name in shown) + more)


def _show_findings(inquiry: Inquiry, outcomes: list[Evidence]) -> None:
    findings = sorted(_all(Finding, outcomes), key=lambda each: get_args(Severity).index(each.severity))
    in_full = [each for each in findings[:_FINDINGS_IN_FULL] if each.severity != "info"]
    for finding in in_full:
        inquiry.emit(finding)
    rest = [(each.server, each.severity, each.summary) for each in findings[len(in_full) :]]
    _show_table(inquiry, _MORE_FINDINGS, _FINDING_COLUMNS, rest)


def _show_gaps(inquiry: Inquiry, gaps: list[Gap]) -> None:
    for gap in gaps[:_GAPS_IN_FULL]:
        inquiry.emit(gap)
    rest = [(each.server or "", each.what, each.why) for each in gaps[_GAPS_IN_FULL:]]
    _show_table(inquiry, _MORE_GAPS, _GAP_COLUMNS, rest)


def _show_table(inquiry: Inquiry, title: Words, columns: Words, rows: Iterable[tuple[str, str, str]]) -> None:
    if cells := [list[str | None](row) for row in rows]:
        inquiry.emit(Table(title=inquiry.say(title), columns=inquiry.say(columns).split(","), rows=cells))
