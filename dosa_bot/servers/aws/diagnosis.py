"""One server as AWS sees it, in two rounds of parallel calls: what it is, then how it did."""

import asyncio
from dataclasses import dataclass

from dosa_bot.events import Checked, Event
from dosa_bot.inventory import Server
from dosa_bot.language import Language, Words
from dosa_bot.servers.aws import event_rules
from dosa_bot.servers.aws.alarms import alarms_on, read_alarms
from dosa_bot.servers.aws.catalogue import probes
from dosa_bot.servers.aws.failures import AWS, Gaps
from dosa_bot.servers.aws.happenings import read_events
from dosa_bot.servers.aws.inquiry import Inquiry
from dosa_bot.servers.aws.insights import Load, read_load
from dosa_bot.servers.aws.metric_rules import Seen, judge_metrics
from dosa_bot.servers.aws.metrics import note_missing, read_metrics
from dosa_bot.servers.aws.resources import Instance, Resource
from dosa_bot.servers.aws.verdicts import Verdict
from dosa_bot.servers.series import Trace, number

_UNSEEN = Words(ko="AWS, {span}: 확인하지 못했습니다.", en="AWS, {span}: could not be checked.")
_SEEN = Words(ko="AWS, {span}: {outcome} {figures}", en="AWS, {span}: {outcome} {figures}")
_FOUND = Words(ko="발견 {count}건.", en="{count} found.")
_NOTHING = Words(
    ko="지표, 이벤트, 경보에 특이 사항이 없습니다.", en="Nothing stands out in metrics, events or alarms."
)
_PARTLY = Words(
    ko="확인한 범위에는 특이 사항이 없지만, 확인하지 못한 것이 있습니다.",
    en="Nothing stands out in what could be seen, but not everything could.",
)
_FIGURES = {
    "CPUUtilization": Words(ko="CPU 평균 {mean}·최고 {peak}", en="CPU mean {mean}, peak {peak}"),
    "DatabaseConnections": Words(ko="커넥션 최고 {peak}", en="connections peak {peak}"),
    "DBLoad": Words(ko="활성 세션 최고 {peak}", en="active sessions peak {peak}"),
}


@dataclass(frozen=True, slots=True)
class Diagnosis:
    server: str
    span: str
    verdicts: list[Verdict]
    gaps: Gaps
    seen: list[Seen]

    def events(self, language: Language) -> list[Event]:
        findings = [each.finding(self.server, language) for each in self.verdicts]
        answered = bool(self.verdicts or any(each.traces for each in self.seen))
        outcome = _FOUND.fill(count=len(findings)) if findings else _PARTLY if self.gaps else _NOTHING
        figures = " ".join(_figures(each, language) for each in self.seen if each.traces)
        summary = (_SEEN if answered else _UNSEEN).say(
            language, span=self.span, outcome=outcome, figures=figures
        )
        checked = Checked(server=self.server, answered=answered, summary=summary.strip())
        return [*findings, *self.gaps.say(language), checked]


def _figures(seen: Seen, language: Language) -> str:
    traces = seen.traces | ({"DBLoad": Trace("", seen.load.total, number)} if seen.load else {})
    parts = [
        words.say(language, mean=trace.show(trace.mean), peak=trace.show(trace.worst[1]))
        for name, words in _FIGURES.items()
        if (trace := traces.get(name))
    ]
    return f"{seen.instance.id} ({seen.instance.role}, {seen.instance.size}): {', '.join(parts)}."


async def diagnose(inquiry: Inquiry, server: Server) -> Diagnosis:
    inquiry.gaps.server = server.name
    resource = await inquiry.gaps.attempt(AWS, inquiry.fleet.of_server(server))
    verdicts, seen = await _examine(inquiry, resource) if resource else ([], [])
    return Diagnosis(server.name, inquiry.span, verdicts, inquiry.gaps, seen)


async def _examine(inquiry: Inquiry, resource: Resource) -> tuple[list[Verdict], list[Seen]]:
    async def load(instance: Instance) -> Load | None:
        # For the past, nothing else shows what sessions waited for. For now, the database itself does.
        if instance.insights_id is None and inquiry.is_about_now:
            return None
        return await read_load(inquiry, resource, instance, ["wait", "sql"])

    wanted = probes(resource)
    readings, happenings, fired, loads = await asyncio.gather(
        read_metrics(inquiry, resource, wanted),
        read_events(inquiry, [resource]),
        read_alarms(inquiry, resource.account),
        asyncio.gather(*map(load, resource.instances)),
    )
    note_missing(inquiry, readings, wanted)
    zone, is_about_now = inquiry.zone, inquiry.is_about_now
    seen = [
        Seen(each, resource.engine, readings.of(each.id), readings.period, own_load, zone, is_about_now)
        for each, own_load in zip(resource.instances, loads, strict=True)
    ]
    verdicts = list(event_rules.judge_state(resource)) if inquiry.reaches_now else []
    # RDS's own word on a stopped replica has the error, which the metric lacks.
    told = {(each.kind, each.culprit) for each in verdicts}
    verdicts += [
        *(
            verdict
            for each in seen
            for verdict in judge_metrics(each)
            if (verdict.kind, verdict.culprit) not in told
        ),
        *event_rules.judge_events(happenings or [], zone),
        *event_rules.judge_alarms(alarms_on(inquiry, [resource], fired or []), zone, is_about_now),
    ]
    return sorted(verdicts, key=lambda verdict: verdict.rank), seen
