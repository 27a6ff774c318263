"""CloudWatch alarms that were firing in a window."""

import asyncio
import json
from dataclasses import dataclass
from datetime import datetime

from dosa_bot.language import Words
from dosa_bot.servers.aws.api import Account, Record
from dosa_bot.servers.aws.catalogue import NAMESPACES
from dosa_bot.servers.aws.inquiry import Inquiry
from dosa_bot.servers.aws.resources import Resource
from dosa_bot.servers.aws.tables import Listing
from dosa_bot.servers.series import DAY, number

_HISTORY_DAYS = 30
_PAGE = 100
_SIGNS = {
    "GreaterThanThreshold": ">",
    "GreaterThanOrEqualToThreshold": "≥",
    "LessThanThreshold": "<",
    "LessThanOrEqualToThreshold": "≤",
}

ALARMS = Words(ko="CloudWatch 경보", en="CloudWatch alarms")
_EXPIRED = Words(ko="경보 기록은 30일만 보관됩니다.", en="Alarm history is kept for 30 days only.")
_USE_METRICS = Words(ko="그 시각의 지표를 확인해 주세요.", en="Look at the metrics of that time.")
_TITLE = Words(ko="울린 경보, {span}", en="Alarms that fired, {span}")
_COLUMNS = Words(ko="경보|대상|조건|시작|종료", en="alarm|on|condition|from|until")
EARLIER = Words(ko="기간 이전", en="before the window")
STILL = Words(ko="계속", en="ongoing")


@dataclass(frozen=True, slots=True)
class Fired:
    """An alarm of the account, and its last spell in the window."""

    alarm: Record
    since: datetime | None  # None: from before the window
    until: datetime | None  # None: not over yet


@dataclass(frozen=True, slots=True)
class Alarm:
    name: str
    subject: str
    condition: str
    since: datetime | None
    until: datetime | None


async def read_alarms(inquiry: Inquiry, account: Account) -> list[Fired] | None:
    """For the whole account, since CloudWatch cannot filter alarms by resource."""
    if (inquiry.now - inquiry.window.start).days >= _HISTORY_DAYS:
        inquiry.gaps.add(ALARMS, _EXPIRED, _USE_METRICS)
    return await inquiry.gaps.attempt(ALARMS, _read(inquiry, account))


async def _read(inquiry: Inquiry, account: Account) -> list[Fired]:
    async def describe(**which: object) -> dict[str, Record]:
        found = await inquiry.api.items(
            account, "cloudwatch", "DescribeAlarms", "MetricAlarms", MaxRecords=_PAGE, **which
        )
        return {each["AlarmName"]: each for each in found}

    window = inquiry.window
    # An alarm that fired all through the window shows only by its later recovery.
    firing, history = await asyncio.gather(
        describe(StateValue="ALARM"),
        inquiry.api.items(
            account,
            "cloudwatch",
            "DescribeAlarmHistory",
            "AlarmHistoryItems",
            HistoryItemType="StateUpdate",
            StartDate=window.start,
            EndDate=min(inquiry.now, window.end + DAY),
            MaxRecords=_PAGE,
        ),
    )
    spells: dict[str, tuple[datetime | None, datetime | None]] = {}
    began: dict[str, datetime] = {}
    for change in sorted(history, key=lambda each: each["Timestamp"]):
        name, at, states = change["AlarmName"], change["Timestamp"], json.loads(change["HistoryData"])
        if states.get("newState", {}).get("stateValue") == "ALARM":
            began[name] = at
        elif states.get("oldState", {}).get("stateValue") == "ALARM":
            since = began.pop(name, None)
            if since is None or since <= window.end:
                spells[name] = since, at
    spells |= {name: (since, None) for name, since in began.items() if since <= window.end}
    for name, alarm in firing.items():
        since = alarm.get("StateTransitionedTimestamp") or alarm["StateUpdatedTimestamp"]
        if since <= window.end or inquiry.reaches_now:
            spells[name] = since, None
    names = [name for name in spells if name not in firing]
    for batch in await asyncio.gather(
        *(describe(AlarmNames=names[first : first + _PAGE]) for first in range(0, len(names), _PAGE))
    ):
        firing |= batch
    return [Fired(firing[name], *spell) for name, spell in spells.items() if name in firing]


def alarms_on(inquiry: Inquiry, resources: list[Resource], fired: list[Fired]) -> list[Alarm]:
    subjects = {
        (NAMESPACES[resource.service], *dimension): name
        for resource in resources
        for name, dimensions in (
            *((each.id, each.dimensions) for each in resource.nodes),
            (resource.id, resource.dimensions),
        )
        for dimension in dimensions.items()
        if dimension[0] not in ("ClientId", "Broker ID")
    }
    found, redact = [], inquiry.fleet.screen.redact
    for each in fired:
        alarm = each.alarm
        # An alarm on an expression lists its metrics instead of having one.
        metrics = [
            query["MetricStat"]["Metric"] for query in alarm.get("Metrics", ()) if "MetricStat" in query
        ]
        watched = [
            (subject, metric["MetricName"])
            for metric in metrics or [alarm]
            for dimension in metric.get("Dimensions", ())
            if (subject := subjects.get((metric["Namespace"], dimension["Name"], dimension["Value"])))
        ]
        # Autoscaling's own alarms fire whenever the load is low.
        if watched and not alarm["AlarmName"].startswith("TargetTracking-"):
            subject, condition = watched[0]
            if not metrics and (sign := _SIGNS.get(alarm.get("ComparisonOperator", ""))):
                condition = f"{condition} {sign} {number(alarm['Threshold'])}"
            found.append(
                Alarm(redact(alarm["AlarmName"]), redact(subject), condition, each.since, each.until)
            )
    return sorted(found, key=lambda alarm: (alarm.until is not None, alarm.name))


def alarms_listing(inquiry: Inquiry, alarms: list[Alarm]) -> Listing:
    rows = [
        (
            each.name,
            each.subject,
            each.condition,
            inquiry.clock(each.since) if each.since else EARLIER,
            inquiry.clock(each.until) if each.until else STILL,
        )
        for each in alarms
    ]
    return Listing(_TITLE.fill(span=inquiry.span), _COLUMNS, rows)
