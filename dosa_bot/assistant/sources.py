"""Where the evidence on a server comes from, for the time that was asked about."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from dosa_bot.assistant import reading, timing
from dosa_bot.assistant.dispatch import Emit, show_nothing
from dosa_bot.assistant.inquiry import Inquiry
from dosa_bot.assistant.links import NoSuchTool
from dosa_bot.events import Checked, Error, Event, Gap, Table, Window
from dosa_bot.inventory import Server
from dosa_bot.language import Words
from dosa_bot.when import say_window

# Each server has its own, shorter, deadlines: these are for when it hangs itself.
SECONDS = {"perf": 15.0, "aws": 10.0, "datadog": 10.0, "knowledge": 5.0}
# A question about now can do without its comparison, so a Redis that hangs costs it no more than this.
COMPARISON_SECONDS = 1.5

_DATABASE = Words(ko="데이터베이스 상태", en="the database's state")
_RECORD = Words(ko="기록된 이력", en="the recorded history")
_REPORT = Words(ko="{name} 리포트", en="the {name} report")
_AWS = Words(ko="AWS 지표와 이벤트", en="AWS's metrics and events")
_METRICS = Words(ko="Datadog 지표", en="Datadog metrics")
_MONITORS = Words(ko="Datadog 모니터", en="Datadog monitors")
_NOTES = Words(ko="팀 노트", en="the team's notes")
_NOT_CHECKED = Words(ko="{what}: 확인하지 못했습니다.", en="Could not check {what}.")
_NO_HISTORY = Words(
    ko="그 시간의 기록이 없습니다. 데이터베이스는 지금 상태만 보여 줍니다.",
    en="There is no record of that time. The database shows only its present state.",
)
_ADD_HISTORY = Words(
    ko="dosa.yaml의 이 서버에 record를 켜거나, aws나 datadog_scope(DD_API_KEY, DD_APP_KEY 필요)를 적어 주세요.",
    en="In dosa.yaml, give this server `record: true`, `aws`, or `datadog_scope` with DD_API_KEY and DD_APP_KEY.",
)
_ASK_BY_NAME = Words(
    ko="서버 이름으로 물어보면 Datadog 지표를 봅니다.", en="Ask about it by name for its Datadog metrics."
)
_ASK_FOR_RECORD = Words(
    ko="서버 이름으로 물어보면 기록된 이력을 봅니다.", en="Ask about it by name for its recorded history."
)
_NOT_READ = Words(ko="지금 상태만 확인했습니다.", en="Only its present state was checked.")
_TOO_LONG_TO_SHOW = ("question", "glossary")
_USUAL_METRICS = ("cpu", "connections", "memory")
_DATADOG_METRICS = {name: name for name in (*_USUAL_METRICS, "storage")} | {"lag": "replica_lag"}
_CLOUDWATCH = {
    "cpu": "CPUUtilization",
    "connections": "DatabaseConnections",
    "memory": "FreeableMemory",
    "storage": "FreeStorageSpace",
    "lag": "ReplicaLag",
    "io": "WriteIOPS",
}
_CLOUDWATCH_OF_AURORA = {"storage": "FreeLocalStorage", "lag": "AuroraReplicaLag"}


@dataclass(frozen=True, slots=True)
class Evidence:
    source: str  # The call that made it, so that the model does not make it again
    text: str
    server: str | None = None
    events: Sequence[Event] = ()
    has_failed: bool = False

    @property
    def is_recorded(self) -> bool:
        return self.source.startswith("history(")

    @property
    def has_answered(self) -> bool:
        return any(isinstance(event, Checked) and event.answered for event in self.events)


@dataclass(frozen=True, slots=True)
class Source:
    link: str
    tool: str
    server: str
    what: Words  # What goes unchecked if it fails
    arguments: Mapping[str, Any]

    @property
    def label(self) -> str:
        given = {"server": self.server, **self.arguments}
        shown = [
            f"{name}={value}" for name, value in given.items() if value and name not in _TOO_LONG_TO_SHOW
        ]
        return f"{self.tool}({', '.join(shown)})" + ("" if given.get("when") else ", just now")

    async def read(self, inquiry: Inquiry, show: Emit = show_nothing) -> Evidence:
        """Whatever kept Dosa from seeing is a gap, never silence, and a diagnosis ends in a `Checked`."""

        def as_gap(event: Event) -> Event:
            if isinstance(event, Error):
                what = inquiry.say(self.what)
                return Gap(server=self.server, what=what, why=event.message, fix=event.next_step)
            return event

        outcome = await inquiry.tools.call(
            self.tool,
            {"server": self.server, **self.arguments},
            lambda event: show(as_gap(event)),
            SECONDS[self.link],
            via=self.link,
        )
        events = list(map(as_gap, outcome.events))
        if self.tool.endswith("diagnose") and not any(isinstance(event, Checked) for event in events):
            events.append(_unchecked(inquiry, self.server, self.what))
            show(events[-1])
        text = f"[gap] could not check {self.what.en}: {outcome.text}" if outcome.is_error else outcome.text
        return Evidence(self.label, text, self.server, events, outcome.is_error)

    def missed(self, inquiry: Inquiry, why: Words) -> Evidence:
        gap = Gap(server=self.server, what=inquiry.say(self.what), why=inquiry.say(why))
        return Evidence(self.label, f"[gap] could not check {self.what.en}: {why.en}", self.server, [gap])


class _Record(Source):
    """What the recorder saw. Its evidence has no text where there is nothing to tell."""

    async def read(self, inquiry: Inquiry, show: Emit = show_nothing) -> Evidence:
        nothing = Evidence(self.label, "", self.server)
        if inquiry.window is None:
            with suppress(TimeoutError):
                evidence = await asyncio.wait_for(super().read(inquiry), COMPARISON_SECONDS)
                if evidence.has_answered:  # The diagnosis says what was and was not seen of the present.
                    return replace(
                        evidence, events=[each for each in evidence.events if isinstance(each, Table)]
                    )
            return nothing
        evidence = await super().read(inquiry)
        if not evidence.text.endswith(NoSuchTool(tool=self.tool).say("en")):
            return evidence
        # A perf server elsewhere, which records nothing
        server = inquiry.inventory.servers[self.server]
        has_other = inquiry.writer(self.server).aws or _is_in_datadog(inquiry, server)
        return nothing if has_other else _unseen(inquiry, server, inquiry.window, _NO_HISTORY, _ADD_HISTORY)


def database(inquiry: Inquiry, server: Server) -> Source | None:
    """Its present state or, for a time that is over, its record."""
    if not inquiry.is_live:
        return record(inquiry, server)
    return Source("perf", "diagnose", server.name, _DATABASE, {}) if server.url else None


def record(inquiry: Inquiry, server: Server) -> Source | None:
    return (
        _Record("perf", "history", server.name, _RECORD, _when(inquiry))
        if server.url and server.record
        else None
    )


def report(server: str, name: str, table: str | None) -> Source:
    return Source("perf", "report", server, _REPORT.fill(name=name), {"name": name, "table": table})


def aws(inquiry: Inquiry, server: Server) -> Source | None:
    if inquiry.writer(server.name).aws is None:
        return None
    return Source("aws", "aws_diagnose", server.name, _AWS, _when(inquiry))


def aws_charts(inquiry: Inquiry, server: Server) -> list[Source]:
    """The diagnosis draws nothing, so a chart that was asked for takes a call of its own."""
    entry = inquiry.writer(server.name).aws
    if not (entry and inquiry.wants_chart):
        return []
    names = _CLOUDWATCH | (_CLOUDWATCH_OF_AURORA if entry.cluster else {})
    subjects = reading.subjects_of(inquiry.topic)
    metrics = [metric for subject, metric in names.items() if subject in subjects]
    return [Source("aws", "aws_metrics", server.name, _AWS, {"metrics": metrics or None, **_when(inquiry)})]


def datadog(inquiry: Inquiry, server: Server) -> list[Source]:
    """For a server that AWS has no record of, and a question that the database alone cannot answer."""
    if not _is_in_datadog(inquiry, server):
        return []
    subjects = reading.subjects_of(inquiry.topic)
    is_about_an_alarm = reading.tells_of_an_alarm(inquiry.topic)
    sources = []
    if inquiry.window or inquiry.wants_chart or is_about_an_alarm or subjects & {"cpu", "memory", "storage"}:
        asked = [metric for subject, metric in _DATADOG_METRICS.items() if subject in subjects]
        arguments = {"metrics": list(dict.fromkeys([*asked, *_USUAL_METRICS])), **_when(inquiry)}
        sources.append(Source("datadog", "datadog_metrics", server.name, _METRICS, arguments))
    if is_about_an_alarm and inquiry.is_live:  # A monitor tells only its present state.
        sources.append(Source("datadog", "datadog_monitors", server.name, _MONITORS, {}))
    return sources


def notes(inquiry: Inquiry, servers: Sequence[str]) -> list[Source]:
    arguments = {**_when(inquiry), "question": inquiry.topic}
    writers = dict.fromkeys(inquiry.writer(name).name for name in servers if inquiry.tools.has("knowledge"))
    return [Source("knowledge", "list_documents", name, _NOTES, arguments) for name in writers]


def no_history(inquiry: Inquiry, server: Server) -> list[Evidence]:
    """The gap that stands in for a server's record of the asked window."""
    if inquiry.window is None:
        return []
    if record(inquiry, server):  # Which `database` has read, unless the window runs up to now
        return [_unseen(inquiry, server, inquiry.window, _NOT_READ, _ASK_FOR_RECORD)] * inquiry.is_live
    fix = _ASK_BY_NAME if _is_in_datadog(inquiry, server) else _ADD_HISTORY
    return [_unseen(inquiry, server, inquiry.window, _NO_HISTORY, fix)]


def _unseen(inquiry: Inquiry, server: Server, window: Window, why: Words, fix: Words) -> Evidence:
    span = say_window(window, inquiry.inventory.timezone)
    gap = Gap(server=server.name, what=inquiry.say(span), why=inquiry.say(why), fix=inquiry.say(fix))
    text = f"[gap] could not check {span.en} on {server.name}: {why.en}"
    return Evidence(f"history of {server.name}", text, server.name, [gap])


def _is_in_datadog(inquiry: Inquiry, server: Server) -> bool:
    writer = inquiry.writer(server.name)
    return bool(writer.datadog_scope and not writer.aws and inquiry.tools.has("datadog"))


def _when(inquiry: Inquiry) -> dict[str, str]:
    return {"when": timing.as_argument(inquiry.window)} if inquiry.window else {}


def _unchecked(inquiry: Inquiry, server: str, what: Words) -> Checked:
    return Checked(server=server, answered=False, summary=inquiry.say(_NOT_CHECKED, what=what))
