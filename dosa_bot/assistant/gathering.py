"""Measures before the model is asked, and shows each finding as it arrives."""

import asyncio
from dataclasses import dataclass

from dosa_bot.assistant.dispatch import Emit, Outcome
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.events import Checked, Error, Event, Finding, Gap
from dosa_bot.language import Words

_CHECKING = Words(ko="{servers} 확인 중", en="Checking {servers}")
_DATABASE = Words(ko="데이터베이스 상태", en="the database's state")
_REPORT = Words(ko="{name} 리포트", en="the {name} report")
_NOT_CHECKED = Words(ko="확인하지 못했습니다.", en="Could not be checked.")
_NO_URL = Words(ko="접속 주소가 없습니다.", en="It has no address to connect to.")
_ADD_URL = Words(ko="dosa.yaml의 이 서버에 url을 적어 주세요.", en="Give this server a url in dosa.yaml.")

_DIAGNOSE_SECONDS = 15.0  # The perf server has its own, shorter, deadline: this is for when it hangs itself.


@dataclass(frozen=True, slots=True)
class Evidence:
    source: str  # The call that made it, so that the model does not make it again
    text: str


async def gather(inquiry: Inquiry, servers: list[str], reports: list[str]) -> list[Evidence]:
    inquiry.progress(_CHECKING, servers=", ".join(servers))
    async with asyncio.TaskGroup() as group:
        sources = [group.create_task(_from_database(inquiry, server, reports)) for server in servers]
    return [evidence for source in sources for evidence in source.result()]


async def diagnose(inquiry: Inquiry, server: str, show: Emit) -> Outcome:
    """Always ends in a `Checked`: whatever kept Dosa from seeing is a gap, never silence."""
    what = inquiry.say(_DATABASE)
    if inquiry.inventory.servers[server].url is None:
        gap = Gap(server=server, what=what, why=inquiry.say(_NO_URL), fix=inquiry.say(_ADD_URL))
        show(gap)
        outcome = Outcome(f"[gap] {server} has no url, so its database cannot be checked.", [gap])
    else:
        as_gap = _errors_as_gaps(server, what, show)
        outcome = await inquiry.tools.call("diagnose", {"server": server}, as_gap, _DIAGNOSE_SECONDS)
    events = [_as_gap(server, what, event) for event in outcome.events]
    if not any(isinstance(event, Checked) for event in events):
        events.append(Checked(server=server, answered=False, summary=inquiry.say(_NOT_CHECKED)))
        show(events[-1])
    return Outcome(outcome.text, events, outcome.is_error)


def has_answered(outcome: Outcome) -> bool:
    return any(isinstance(event, Checked) and event.answered for event in outcome.events)


async def _from_database(inquiry: Inquiry, server: str, reports: list[str]) -> list[Evidence]:
    # Reports follow the diagnosis: they would take its connections, and it may make them needless.
    diagnosis = await diagnose(inquiry, server, inquiry.emit)
    evidence = [Evidence(f"diagnose(server={server})", diagnosis.text)]
    kinds = {event.kind for event in diagnosis.events if isinstance(event, Finding)}
    for name in reports if has_answered(diagnosis) else []:
        if name == "locks" and kinds & {"lock_chain", "ddl_lock_queue"}:
            continue
        show = _errors_as_gaps(server, inquiry.say(_REPORT, name=name), inquiry.emit)
        report = await inquiry.tools.call("report", {"server": server, "name": name}, show)
        evidence.append(Evidence(f"report(server={server}, name={name})", report.text))
    return evidence


def _errors_as_gaps(server: str, what: str, show: Emit) -> Emit:
    return lambda event: show(_as_gap(server, what, event))


def _as_gap(server: str, what: str, event: Event) -> Event:
    if isinstance(event, Error):
        return Gap(server=server, what=what, why=event.message, fix=event.next_step)
    return event
