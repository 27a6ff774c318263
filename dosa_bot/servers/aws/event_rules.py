"""Pure rules that judge a resource's state, events and alarms."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo

from dosa_bot.events import Severity
from dosa_bot.language import Words
from dosa_bot.servers.aws import metric_words
from dosa_bot.servers.aws.alarms import EARLIER, STILL, Alarm
from dosa_bot.servers.aws.happenings import Happening
from dosa_bot.servers.aws.masks import mask_report
from dosa_bot.servers.aws.resources import Resource
from dosa_bot.servers.aws.tables import shorten
from dosa_bot.servers.aws.verdicts import Verdict
from dosa_bot.servers.series import clock

_SERVING = ("available", "backing-up", "backtracking", "configuring-", "storage-optimization")
_DOWN = (
    "fail",
    "inaccessible",
    "incompatible",
    "insufficient",
    "rebooting",
    "starting",
    "stop",
    "storage-full",
)
_MOST_EVIDENCE = 5

_STATUS = Words(ko="{id}의 상태가 {status}입니다.", en="{id} is in the state {status}.")
_STATUS_NEXT = Words(
    ko="이벤트에서 이유를 확인하세요. storage-full이면 스토리지를 늘려야 합니다.",
    en="Its events say why. If it is storage-full, add storage.",
)
_ALARM = Words(
    ko="CloudWatch 경보 {count}개가 울렸습니다: {names}", en="CloudWatch alarms fired ({count}): {names}"
)
_ALARM_SPELL = Words(
    ko="{name}: {subject}의 {condition}, {since} ~ {until}",
    en="{name}: {condition} on {subject}, {since} – {until}",
)
_ALARM_NEXT = Words(
    ko="경보가 보는 지표를 전일·전주와 비교해 보세요.",
    en="Compare the alarm's metric with the day and week before.",
)


@dataclass(frozen=True, slots=True)
class _Rule:
    kind: str
    severity: Severity
    applies: Callable[[Happening], object]
    summary: Words
    next_step: Words


# An event belongs to the first rule that applies.
_RULES = (
    _Rule(
        "failover",
        "critical",
        lambda event: "failover" in event.categories,
        Words(ko="{at}에 {id}에서 페일오버가 있었습니다.", en="{id} had a failover at {at}."),
        Words(
            ko="앱이 새 라이터에 연결됐는지 보고, 이전 라이터의 오류 로그에서 원인을 찾으세요.",
            en="Check that clients reached the new writer. The old writer's error log may say why.",
        ),
    ),
    _Rule(
        "instance_failure",
        "critical",
        lambda event: {"failure", "recovery", "low storage"} & set(event.categories),
        Words(ko="{at}에 AWS가 {id}의 장애를 보고했습니다.", en="AWS reported a fault on {id} at {at}."),
        Words(
            ko="그 시각의 오류 로그와 AWS Health를 확인하세요.",
            en="Read the error log and AWS Health for that time.",
        ),
    ),
    _Rule(
        "recent_restart",
        "warning",
        lambda event: "availability" in event.categories and re.search("restart|shut ?down", event.message),
        Words(ko="{at}에 {id}이(가) 종료되거나 재시작됐습니다.", en="{id} shut down or restarted at {at}."),
        Words(
            ko="계획된 일이 아니라면 그 직전의 오류 로그와 가용 메모리를 확인하세요.",
            en="If nobody planned it, read the error log and freeable memory just before it.",
        ),
    ),
    _Rule(
        "configuration_changed",
        "info",
        lambda event: {"configuration change", "maintenance"} & set(event.categories),
        Words(
            ko="{at}에 {id}의 설정 변경이나 유지 관리가 있었습니다.",
            en="{id} was changed or maintained at {at}.",
        ),
        Words(
            ko="증상이 이 변경 뒤에 시작됐는지 확인하세요.",
            en="See whether the symptoms began after this change.",
        ),
    ),
)


def judge_state(resource: Resource) -> Iterator[Verdict]:
    states = {each.id: each.status for each in resource.instances} or {resource.id: resource.status}
    for name, status in states.items():
        if not status.startswith(_SERVING):
            severity: Severity = "critical" if status.startswith(_DOWN) else "info"
            summary = _STATUS.fill(id=name, status=status)
            yield Verdict("instance_unavailable", severity, name, summary, [], _STATUS_NEXT)
    for each in resource.instances:
        if each.replication_error is not None:
            error = Words.same(shorten(mask_report(each.replication_error, resource), 500))
            summary = metric_words.BROKEN.fill(id=each.id)
            yield Verdict(
                "replication_broken", "critical", each.id, summary, [error], metric_words.BROKEN_NEXT
            )


def judge_events(happenings: list[Happening], zone: tzinfo) -> Iterator[Verdict]:
    left = happenings
    failovers: list[datetime] = []
    for rule in _RULES:
        own = [each for each in left if rule.applies(each)]
        left = [each for each in left if not rule.applies(each)]
        if rule.kind == "failover":
            failovers = [each.at for each in own]
        if rule.kind == "recent_restart":  # A failover restarts its instances.
            own = [each for each in own if all(abs(each.at - at) > timedelta(minutes=5) for at in failovers)]
        if own:
            last = own[-1]
            evidence = [
                Words.same(f"{clock(each.at, zone)} {each.source}: {shorten(each.message, 300)}")
                for each in own[-_MOST_EVIDENCE:]
            ]
            summary = rule.summary.fill(id=last.source, at=clock(last.at, zone))
            yield Verdict(rule.kind, rule.severity, last.source, summary, evidence, rule.next_step)


def judge_alarms(alarms: list[Alarm], zone: tzinfo, is_about_now: bool) -> Iterator[Verdict]:
    if not alarms:
        return
    shown = alarms[:_MOST_EVIDENCE]
    evidence = [
        _ALARM_SPELL.fill(
            name=each.name,
            subject=each.subject,
            condition=each.condition,
            since=clock(each.since, zone) if each.since else EARLIER,
            until=clock(each.until, zone) if each.until else STILL,
        )
        for each in shown
    ]
    is_over = is_about_now and all(each.until for each in alarms)
    summary = _ALARM.fill(count=len(alarms), names=", ".join(each.name for each in shown))
    yield Verdict(
        "alarm_firing", "info" if is_over else "warning", alarms[0].name, summary, evidence, _ALARM_NEXT
    )
