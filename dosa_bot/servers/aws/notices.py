"""What AWS itself has to say: Health events and Support cases. Both need a Business support plan."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from datetime import datetime

from dosa_bot.language import Words
from dosa_bot.servers.aws.api import Account, Record
from dosa_bot.servers.aws.failures import Gaps
from dosa_bot.servers.aws.fleet import accounts_of
from dosa_bot.servers.aws.inquiry import Inquiry
from dosa_bot.servers.aws.masks import mask_prose
from dosa_bot.servers.aws.tables import Listing, shorten

_SERVICES = ("RDS", "ELASTICACHE", "ES", "KAFKA", "MQ")
_BENEATH = ("EC2", "EBS", "MULTIPLE_SERVICES")  # Only their public outages bear on a database.
_EVENTS_A_CALL = 10
_MOST_EVENTS = 30
_APOSTROPHE = re.compile(r"(?<=[A-Za-z])'(?=(?:ve|re|ll|d|m)\b(?!'))")

_HEALTH = Words.same("AWS Health")
_SUPPORT = Words(ko="AWS Support 케이스", en="AWS Support cases")
_HEALTH_TITLE = Words(
    ko="AWS Health, {span} 및 진행·예정 중인 건", en="AWS Health, {span}, and all that is open or upcoming"
)
_HEALTH_COLUMNS = Words(
    ko="상태|유형|리전|시작|종료|대상|설명", en="status|type|region|start|end|affects|description"
)
_CASES_TITLE = Words(
    ko="AWS Support 케이스, {span} 및 미해결 건", en="AWS Support cases, {span}, and all open ones"
)
_CASE_COLUMNS = Words(
    ko="케이스|상태|심각도|생성|제목|마지막 메시지", en="case|status|severity|opened|subject|last message"
)


async def _screen_is_complete(inquiry: Inquiry, what: Words) -> bool:
    """Free text may name a hidden server by any of its instances, which only a listing reveals."""
    if inquiry.fleet.hidden_servers:
        unlisted = Gaps()
        await inquiry.fleet.resources(
            unlisted, ["rds"], accounts_of(inquiry.fleet.inventory.servers.values())
        )
        if failure := unlisted.first:
            inquiry.gaps.add(what, failure.why, failure.fix)
            return False
    return True


async def _from_every_home(
    inquiry: Inquiry, what: Words, key: str, read: Callable[[Account], Awaitable[list[Record]]]
) -> list[Record] | None:
    homes = dict.fromkeys(account.home for account in inquiry.fleet.accounts)
    is_safe, found = await asyncio.gather(
        _screen_is_complete(inquiry, what),
        asyncio.gather(*(inquiry.gaps.attempt(what, read(home)) for home in homes)),
    )
    if not is_safe or all(each is None for each in found):
        return None
    return list({record[key]: record for each in found for record in each or ()}.values())


async def read_health(inquiry: Inquiry) -> Listing | None:
    events = await _from_every_home(inquiry, _HEALTH, "arn", lambda home: _health_events(inquiry, home))
    if events is None:
        return None
    screen, rows = inquiry.fleet.screen, []
    for event in sorted(events, key=_health_rank):
        entities = [each for each in event.get("entities", ()) if not screen.may_be_about_hidden(each)]
        # Past the first few, an event's entities were not read, so it might be about a hidden server.
        if ("entities" not in event and inquiry.fleet.hidden_servers) or (
            event.get("entities") and not entities
        ):
            continue
        rows.append(
            (
                event["statusCode"],
                event["eventTypeCode"],
                event.get("region", ""),
                *(inquiry.date(event.get(name)) for name in ("startTime", "endTime")),
                shorten(", ".join(each.rpartition(":")[2] for each in entities), 300),
                shorten(" ".join(screen.redact(event.get("description", "")).split()), 600),
            )
        )
    return Listing(_HEALTH_TITLE.fill(span=inquiry.span), _HEALTH_COLUMNS, rows, _MOST_EVENTS)


def _health_rank(event: Record) -> tuple[bool, bool, float]:
    return (
        event["statusCode"] == "closed",
        event["eventTypeCategory"] != "issue",
        -event["startTime"].timestamp(),
    )


async def _health_events(inquiry: Inquiry, home: Account) -> list[Record]:
    api, window = inquiry.api, inquiry.window
    regions = [each.region for each in inquiry.fleet.accounts if each.home == home]

    async def listed(**which: object) -> list[Record]:
        wanted = {"services": [*_SERVICES, *_BENEATH], **which}
        return await api.items(home, "health", "DescribeEvents", "events", filter=wanted, maxResults=100)

    async def explain(batch: list[Record]) -> None:
        by_arn = {event["arn"]: event for event in batch}
        details, entities = await asyncio.gather(
            api.items(home, "health", "DescribeEventDetails", "successfulSet", eventArns=[*by_arn]),
            api.items(
                home, "health", "DescribeAffectedEntities", "entities", filter={"eventArns": [*by_arn]}
            ),
        )
        for each in details:
            by_arn[each["event"]["arn"]]["description"] = each["eventDescription"]["latestDescription"]
        for arn, event in by_arn.items():
            named = (each.get("entityValue", "") for each in entities if each["eventArn"] == arn)
            event["entities"] = [each for each in named if each not in ("", "UNKNOWN", "AWS_ACCOUNT")]

    current, closed = await asyncio.gather(
        listed(eventStatusCodes=["open", "upcoming"]),
        listed(
            eventStatusCodes=["closed"], endTimes=[{"from": window.start}], startTimes=[{"to": window.end}]
        ),
    )
    events = [
        each
        for each in sorted([*current, *closed], key=_health_rank)
        if each.get("region", "global") in ("global", *regions)
        and (each["service"] in _SERVICES or each.get("eventScopeCode") == "PUBLIC")
    ]
    firsts = range(0, min(len(events), _MOST_EVENTS), _EVENTS_A_CALL)
    await asyncio.gather(*(explain(events[first : first + _EVENTS_A_CALL]) for first in firsts))
    return events


async def read_cases(inquiry: Inquiry, case: str | None) -> Listing | None:
    async def read(home: Account) -> list[Record]:
        def cases(**which: object) -> Awaitable[list[Record]]:
            return inquiry.api.items(home, "support", "DescribeCases", "cases", maxResults=100, **which)

        if case:
            return await cases(displayId=case, includeResolvedCases=True)
        start, end = inquiry.window.start.isoformat(), inquiry.window.end.isoformat()
        still_open, dated = await asyncio.gather(
            cases(), cases(includeResolvedCases=True, afterTime=start, beforeTime=end)
        )
        return [*still_open, *dated]

    found = await _from_every_home(inquiry, _SUPPORT, "caseId", read)
    if found is None:
        return None
    rows = []
    for each in sorted(found, key=lambda each: each["timeCreated"], reverse=True):
        messages = each.get("recentCommunications", {}).get("communications", ())
        bodies = [
            message["body"] for message in sorted(messages, key=lambda one: one["timeCreated"], reverse=True)
        ]
        if any(map(inquiry.fleet.screen.may_be_about_hidden, (each["subject"], *bodies))):
            continue
        # People paste statements, errors and connection strings into a case.
        said = [shorten(" ".join(_masked(body).split()), 2000 if case else 200) for body in bodies]
        opened = inquiry.date(datetime.fromisoformat(each["timeCreated"]))
        facts = each["displayId"], each["status"], each.get("severityCode", ""), opened
        rows.append((*facts, _masked(each["subject"]), " ⟵ ".join(said if case else said[:1])))
    return Listing(_SUPPORT if case else _CASES_TITLE.fill(span=inquiry.span), _CASE_COLUMNS, rows, 20)


def _masked(prose: str) -> str:
    # An apostrophe opens no value: "we've" would otherwise take the rest of the letter with it.
    return mask_prose(_APOSTROPHE.sub("’", prose), "postgresql")
