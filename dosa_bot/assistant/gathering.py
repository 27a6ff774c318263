"""Measures before the model is asked: every source at once, shown as database, its record, metrics, then notes."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dosa_bot.assistant import sources
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.sources import Evidence, Source
from dosa_bot.assistant.weighing import Ruling, weigh
from dosa_bot.events import Chart, Event, Finding
from dosa_bot.language import Words

# History mostly shows symptoms, so it waits this long for the database to name a cause.
LEAD_SECONDS = 1.5
# Once the database has a critical finding, its explanation waits only this long for the other sources.
GRACE_SECONDS = 2.0

_CHECKING = Words(ko="{servers} 확인 중", en="Checking {servers}")
_LEFT_BEHIND = Words(
    ko="응답이 늦어, 급한 문제부터 답하려고 기다리지 않았습니다.",
    en="It was slow to answer, and the critical finding could not wait.",
)


@dataclass(frozen=True, slots=True)
class Gathered:
    evidence: Sequence[Evidence] = ()
    rulings: Sequence[Ruling] = ()


async def gather(
    inquiry: Inquiry, names: Sequence[str], reports: Sequence[str], table: str | None = None
) -> Gathered:
    inquiry.progress(_CHECKING, servers=", ".join(names))
    history, blind = _history(inquiry, names)
    records = filter(None, (sources.record(inquiry, inquiry.inventory.servers[name]) for name in names))
    async with asyncio.TaskGroup() as group:
        live = [group.create_task(_from_database(inquiry, name, reports, table)) for name in names]
        recorded = {group.create_task(_after(live, inquiry, each)): each for each in records}
        leads = [*live, *recorded]
        recorded |= {group.create_task(_after(leads, inquiry, each)): each for each in history}
        noted = {group.create_task(each.read(inquiry)): each for each in sources.notes(inquiry, names)}
        measured = [evidence for task in live for evidence in await task]
        if others := [*recorded, *noted]:
            is_urgent = any(each.severity == "critical" for each in _findings(measured))
            _, late = await asyncio.wait(others, timeout=GRACE_SECONDS if is_urgent else None)
            for task in late:
                task.cancel()

    def result(task: asyncio.Task[Evidence], source: Source) -> Evidence:
        return source.missed(inquiry, _LEFT_BEHIND) if task.cancelled() else task.result()

    past = [each for each in (*(result(*each) for each in recorded.items()), *blind) if each.text]
    notes = [result(*each) for each in noted.items()]
    for evidence in (*past, *notes):
        _show(inquiry, evidence)
    measured += past
    return Gathered([*measured, *notes], weigh(inquiry, measured, notes))


async def gather_live(inquiry: Inquiry, names: Sequence[str], reports: Sequence[str]) -> Gathered:
    """Enough for a request to act, which needs a session's id but no history."""
    inquiry.progress(_CHECKING, servers=", ".join(names))
    async with asyncio.TaskGroup() as group:
        live = [group.create_task(_from_database(inquiry, name, reports)) for name in names]
    return Gathered([evidence for task in live for evidence in task.result()])


def _history(inquiry: Inquiry, names: Sequence[str]) -> tuple[list[Source], list[Evidence]]:
    """The sources to read, and a gap for each server that has none."""
    history: list[Source] = []
    blind: list[Evidence] = []
    for server in (inquiry.inventory.servers[name] for name in names):
        if server.writer in names:  # A writer's history takes in its readers.
            continue
        aws = sources.aws(inquiry, server)
        own = [aws, *sources.aws_charts(inquiry, server)] if aws else sources.datadog(inquiry, server)
        history += own
        blind += [] if own or sources.record(inquiry, server) else sources.no_history(inquiry, server)
    return history, blind


async def _from_database(
    inquiry: Inquiry, name: str, reports: Sequence[str], table: str | None = None
) -> list[Evidence]:
    source = sources.database(inquiry, inquiry.inventory.servers[name])
    if source is None or not inquiry.is_live:
        return []
    # Reports follow the diagnosis: they would take its connections, and it may make them needless.
    evidence = [diagnosis := await source.read(inquiry, inquiry.emit)]
    kinds = {each.kind for each in _findings(evidence)}
    for report in reports if diagnosis.has_answered else ():
        if report != "locks" or not kinds & {"lock_chain", "ddl_lock_queue"}:
            evidence.append(await sources.report(name, report, table).read(inquiry, inquiry.emit))
    return evidence


async def _after(leads: Sequence[asyncio.Task[Any]], inquiry: Inquiry, source: Source) -> Evidence:
    evidence = await source.read(inquiry)
    await asyncio.wait(leads, timeout=LEAD_SECONDS)
    _show(inquiry, evidence)
    return evidence


def _show(inquiry: Inquiry, evidence: Evidence) -> None:
    """What has not been said yet. Of the charts, the first is the one that was asked about."""
    charts: list[Event] = [event for event in evidence.events if isinstance(event, Chart)]
    further = charts if inquiry.holds_charts else charts[1:]
    # A trouble that still stands was said by the diagnosis, with its remedy.
    said = {(each.server, each.kind, each.culprit) for each in inquiry.said if isinstance(each, Finding)}
    further += [
        each
        for each in _findings([evidence])
        if evidence.is_recorded and (each.server, each.kind, each.culprit) in said
    ]
    for event in evidence.events:
        if event not in further and event not in inquiry.said:
            inquiry.emit(event)


def _findings(evidence: Sequence[Evidence]) -> list[Finding]:
    return [event for each in evidence for event in each.events if isinstance(event, Finding)]
