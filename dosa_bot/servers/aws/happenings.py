"""What AWS did to a resource, and what it plans to do: events and pending maintenance."""

import asyncio
from dataclasses import dataclass
from datetime import datetime, timedelta

from dosa_bot.language import Words
from dosa_bot.servers.aws.api import Account, Record
from dosa_bot.servers.aws.inquiry import Inquiry
from dosa_bot.servers.aws.masks import mask_report
from dosa_bot.servers.aws.resources import Resource
from dosa_bot.servers.aws.tables import Listing

_KEPT = timedelta(days=14) - timedelta(minutes=5)
# Up to here one call for the account beats one for each source, which RDS would soon throttle.
_SHORT_SECONDS = 3 * 3600

EVENTS = Words(ko="AWS 이벤트", en="AWS events")
_MAINTENANCE = Words(ko="대기 중인 유지 관리", en="Pending maintenance")
_EXPIRED = Words(ko="AWS는 이벤트를 14일만 보관합니다.", en="AWS keeps events for 14 days only.")
_CLOUDTRAIL = Words(
    ko="그 전의 변경은 CloudTrail에서 찾아 주세요.", en="Look in CloudTrail for earlier changes."
)
_EVENTS_TITLE = Words(ko="이벤트, {span}", en="Events, {span}")
_EVENT_COLUMNS = Words(ko="시각|대상|분류|내용", en="at|source|category|message")
_MAINTENANCE_COLUMNS = Words(
    ko="대상|작업|적용 예정|강제 적용|설명", en="resource|action|due|forced|description"
)

Source = tuple[str, str]  # AWS's type of source, and its id


@dataclass(frozen=True, slots=True, order=True)
class Happening:
    at: datetime
    source: str
    categories: tuple[str, ...]
    message: str


def _sources(resource: Resource) -> set[Source]:
    if resource.service == "elasticache":
        whole = "replication-group" if resource.nodes else "serverless-cache"
        return {(whole, resource.id), *(("cache-cluster", node.id) for node in resource.nodes)}
    sources = {("db-instance", each.id) for each in resource.instances}
    groups = {("db-parameter-group", name) for each in resource.instances for name in each.parameter_groups}
    if resource.is_cluster:
        sources.add(("db-cluster", resource.id))
    # RDS files the changes of a cluster's parameter group under the same type.
    groups.add(("db-parameter-group", resource.parameter_group or ""))
    # A default group cannot be changed.
    return sources | {group for group in groups if group[1] and not group[1].startswith("default.")}


async def read_events(inquiry: Inquiry, resources: list[Resource]) -> list[Happening] | None:
    """Oldest first. None if they could not be read."""
    start, end = max(inquiry.window.start, inquiry.now - _KEPT), inquiry.window.end
    if start > inquiry.window.start:
        inquiry.gaps.add(EVENTS, _EXPIRED, _CLOUDTRAIL)
    if start >= end:
        return None
    owners: dict[tuple[Account, str], dict[Source, Resource]] = {}
    for resource in resources:
        if resource.service in ("rds", "elasticache"):
            known = owners.setdefault((resource.account, resource.service), {})
            known.update(dict.fromkeys(_sources(resource), resource))

    async def read(account: Account, service: str, **source: str) -> list[Happening]:
        records = await inquiry.api.items(
            account, service, "DescribeEvents", "Events", StartTime=start, EndTime=end, **source
        )
        return [
            _happening(inquiry, each, owner)
            for each in records
            if (owner := owners[account, service].get((each["SourceType"], each["SourceIdentifier"])))
        ]

    if len(resources) > 1 or inquiry.seconds <= _SHORT_SECONDS:
        reads = [read(*where) for where in owners]
    else:
        reads = [
            read(*where, SourceType=kind, SourceIdentifier=name)
            for where, sources in owners.items()
            for kind, name in sources
        ]
    found = await asyncio.gather(*(inquiry.gaps.attempt(EVENTS, each) for each in reads))
    if all(each is None for each in found):
        return None
    return sorted({happening for each in found for happening in each or ()})


def _happening(inquiry: Inquiry, record: Record, owner: Resource) -> Happening:
    categories, message = tuple(record.get("EventCategories", ())), record.get("Message", "")
    # These may quote the engine's own error. The rest are AWS's fixed sentences.
    if {"read replica", "failure"} & set(categories) or "'" in message or '"' in message:
        message = mask_report(message, owner)
    redact = inquiry.fleet.screen.redact
    return Happening(record["Date"], redact(record["SourceIdentifier"]), categories, redact(message))


async def read_maintenance(inquiry: Inquiry, resources: list[Resource]) -> list[tuple[str, Record]] | None:
    """Each pending action, with the id of the cluster or instance that it is for."""

    async def read(account: Account) -> list[tuple[str, Record]]:
        ids = {name for each in databases if each.account == account for name in each.ids}
        records = await inquiry.api.items(
            account, "rds", "DescribePendingMaintenanceActions", "PendingMaintenanceActions"
        )
        return [
            (name, action)
            for each in records
            if (name := each["ResourceIdentifier"].rpartition(":")[2]) in ids
            for action in each["PendingMaintenanceActionDetails"]
        ]

    databases = [each for each in resources if each.service == "rds"]
    accounts = dict.fromkeys(each.account for each in databases)
    found = await asyncio.gather(*(inquiry.gaps.attempt(_MAINTENANCE, read(each)) for each in accounts))
    return None if all(each is None for each in found) else [row for each in found for row in each or ()]


def events_listing(inquiry: Inquiry, happenings: list[Happening]) -> Listing:
    # Newest first, and the nightly backups last, so that they are what a long list loses.
    ordered = sorted(happenings, key=lambda each: (each.categories != ("backup",), each.at), reverse=True)
    rows = [
        (inquiry.clock(each.at), each.source, ", ".join(each.categories), each.message) for each in ordered
    ]
    return Listing(_EVENTS_TITLE.fill(span=inquiry.span), _EVENT_COLUMNS, rows)


def maintenance_listing(inquiry: Inquiry, actions: list[tuple[str, Record]]) -> Listing:
    rows = [
        (
            name,
            action["Action"],
            inquiry.date(action.get("CurrentApplyDate") or action.get("AutoAppliedAfterDate")),
            inquiry.date(action.get("ForcedApplyDate")),
            action.get("Description", ""),
        )
        for name, action in actions
    ]
    return Listing(_MAINTENANCE, _MAINTENANCE_COLUMNS, rows)
