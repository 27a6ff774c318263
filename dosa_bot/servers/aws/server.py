"""The DB AWS MCP server's tools."""

import asyncio
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, get_args

from mcp.server.lowlevel import Server
from pydantic import Field

from dosa_bot.events import Event
from dosa_bot.inventory import Inventory
from dosa_bot.language import Language, Words
from dosa_bot.servers.aws import alarms, happenings, insights, logs, notices, overview
from dosa_bot.servers.aws.api import Api
from dosa_bot.servers.aws.catalogue import probes
from dosa_bot.servers.aws.diagnosis import diagnose
from dosa_bot.servers.aws.failures import AWS
from dosa_bot.servers.aws.fleet import Fleet, accounts_of
from dosa_bot.servers.aws.inquiry import Inquiry
from dosa_bot.servers.aws.insights import By
from dosa_bot.servers.aws.log_sources import LogName
from dosa_bot.servers.aws.metrics import metric_events, note_missing, read_metrics
from dosa_bot.servers.aws.resources import Instance, Resource, Service
from dosa_bot.servers.aws.tables import Listing
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.series import DAY, WEEK
from dosa_bot.servers.toolset import Call, Reply, Toolset
from dosa_bot.settings import Settings

HOUR = timedelta(hours=1)
MetricNames = Annotated[list[Annotated[str, Field(min_length=1, max_length=255)]], Field(max_length=8)]

_NO_INSTANCES = Words(ko="{id}에는 DB 인스턴스가 없습니다.", en="{id} has no database instances.")
_USE_METRICS = Words(ko="aws_metrics로 지표를 확인하세요.", en="aws_metrics shows its metrics.")
_NO_EVENTS = Words(ko="{service}에는 이벤트 API가 없습니다.", en="{service} has no API for events.")
_USE_HEALTH = Words(ko="aws_health로 AWS의 공지를 확인하세요.", en="aws_health shows AWS's notices about it.")


class Tools:
    def __init__(self, api: Api, inventory: Inventory, clock: Callable[[], datetime]) -> None:
        self._api, self._inventory, self._clock = api, inventory, clock

    def _inquiry(self, call: Call, when: str | None, usual: timedelta = HOUR) -> Inquiry:
        return Inquiry.about(
            Fleet(self._api, self._inventory, call.hidden_servers), when, self._clock(), usual
        )

    async def aws_diagnose(self, call: Call, server: str, when: str | None = None) -> Reply:
        """Findings from RDS/Aurora metrics, load, events and alarms of a server's writer and readers: CPU,
        memory, storage, I/O, lag, failover. Works for the past. In every aws tool, `when` is the user's own
        phrase ("last 2h", "어제 새벽 3시") or ISO START/END; default the last hour.
        """
        inquiry = self._inquiry(call, when)
        return reply_with(call, (await diagnose(inquiry, inquiry.fleet.server(server))).events)

    async def aws_metrics(
        self,
        call: Call,
        server: str | None = None,
        resource: str | None = None,
        metrics: MetricNames | None = None,
        when: str | None = None,
    ) -> Reply:
        """CloudWatch metrics per node: mean, peak and when, change against a day and a week before, and
        charts. `metrics` are CloudWatch names (CPUUtilization); default the key ones. Give `server`
        (inventory name) or `resource` (an id or ARN from aws_resources), here and in the other aws tools.
        """
        inquiry = self._inquiry(call, when)
        if (target := await _target(inquiry, server, resource)) is None:
            return _reply(call, inquiry)
        wanted = probes(target, metrics)
        readings = await read_metrics(inquiry, target, wanted)
        note_missing(inquiry, readings, wanted, by_name=bool(metrics))
        name = _name(inquiry, target)
        return _reply(call, inquiry, more=lambda language: metric_events(inquiry, name, readings, language))

    async def aws_load(
        self,
        call: Call,
        server: str | None = None,
        resource: str | None = None,
        by: By | None = None,
        when: str | None = None,
    ) -> Reply:
        """Performance Insights: which waits, SQL, users and hosts made each instance's load, also in the
        past. Default all four.
        """
        inquiry = self._inquiry(call, when)
        if (target := await _database(inquiry, server, resource)) is None:
            return _reply(call, inquiry)
        groups: list[By] = [by] if by else list(get_args(By))

        async def read(instance: Instance) -> insights.Load | None:
            load = await insights.read_load(inquiry, target, instance, groups)
            return load and await insights.with_whole_statements(inquiry, target, instance, load)

        loads = await asyncio.gather(*map(read, target.instances))

        def events(language: Language) -> list[Event]:
            return [
                event
                for instance, load in zip(target.instances, loads, strict=True)
                if load
                for event in insights.load_events(inquiry, instance, load, groups, language)
            ]

        return _reply(call, inquiry, more=events)

    async def aws_logs(
        self,
        call: Call,
        log: LogName,
        server: str | None = None,
        resource: str | None = None,
        contains: str = "",
        when: str | None = None,
    ) -> Reply:
        """RDS/Aurora slow-query or error log (Oracle: alert log), grouped by fingerprint, values masked.
        `contains` keeps groups with that text.
        """
        inquiry = self._inquiry(call, when)
        if (target := await _database(inquiry, server, resource)) is None:
            return _reply(call, inquiry)
        name = _name(inquiry, target)
        reading = logs.read_log(inquiry, target, name, log, contains)
        return _reply(call, inquiry, await inquiry.gaps.attempt(logs.WHAT.fill(id=name, log=log), reading))

    async def aws_events(
        self, call: Call, server: str | None = None, resource: str | None = None, when: str | None = None
    ) -> Reply:
        """Events (failover, restart, parameter change), CloudWatch alarms that fired, pending maintenance.
        With no server or resource: all. Default the last day.
        """
        inquiry = self._inquiry(call, when, DAY)
        if server or resource:
            target = await _target(inquiry, server, resource)
            targets = [target] if target else []
            if target and target.service not in ("rds", "elasticache"):
                inquiry.gaps.add(happenings.EVENTS, _NO_EVENTS.fill(service=target.service), _USE_HEALTH)
        else:
            targets = await inquiry.fleet.resources(inquiry.gaps)
        accounts = list(dict.fromkeys(each.account for each in targets))
        events, pending, fired = await asyncio.gather(
            happenings.read_events(inquiry, targets),
            happenings.read_maintenance(inquiry, targets),
            asyncio.gather(*(alarms.read_alarms(inquiry, each) for each in accounts)),
        )
        own_alarms = [
            alarm
            for account, each in zip(accounts, fired, strict=True)
            for alarm in alarms.alarms_on(
                inquiry, [one for one in targets if one.account == account], each or []
            )
        ]
        return _reply(
            call,
            inquiry,
            None if events is None else happenings.events_listing(inquiry, events),
            None if all(each is None for each in fired) else alarms.alarms_listing(inquiry, own_alarms),
            None if pending is None else happenings.maintenance_listing(inquiry, pending),
        )

    async def aws_resources(
        self,
        call: Call,
        server: str | None = None,
        resource: str | None = None,
        service: Service | None = None,
        contains: str = "",
    ) -> Reply:
        """Describe one server or resource (class, version, storage, nodes, pending changes), or with neither,
        list all. rds includes Aurora and Oracle.
        """
        inquiry = self._inquiry(call, None)
        if server or resource:
            target = await _target(inquiry, server, resource)
            return _reply(
                call, inquiry, *(overview.resource_details(inquiry.fleet, target) if target else ())
            )
        found = await inquiry.fleet.resources(inquiry.gaps, [service] if service else get_args(Service))
        is_blind = not found and bool(inquiry.gaps)
        return _reply(
            call, inquiry, None if is_blind else overview.resource_list(inquiry.fleet, found, contains)
        )

    async def aws_health(self, call: Call, when: str | None = None) -> Reply:
        """AWS Health: outages, scheduled changes and notices for the data services. Call it to learn whether
        AWS itself is at fault. Default the last week.
        """
        inquiry = self._inquiry(call, when, WEEK)
        return _reply(call, inquiry, await notices.read_health(inquiry))

    async def aws_support_cases(self, call: Call, case: str | None = None, when: str | None = None) -> Reply:
        """AWS Support cases: open ones and those of the last 30 days, or one `case` in detail."""
        inquiry = self._inquiry(call, when, 30 * DAY)
        return _reply(call, inquiry, await notices.read_cases(inquiry, case))


async def _target(inquiry: Inquiry, server: str | None, resource: str | None) -> Resource | None:
    return await inquiry.gaps.attempt(AWS, inquiry.fleet.target(server, resource, inquiry.gaps))


async def _database(inquiry: Inquiry, server: str | None, resource: str | None) -> Resource | None:
    target = await _target(inquiry, server, resource)
    if target and not target.instances:
        inquiry.gaps.add(AWS, _NO_INSTANCES.fill(id=_name(inquiry, target)), _USE_METRICS)
        return None
    return target


def _name(inquiry: Inquiry, target: Resource) -> str:
    return inquiry.gaps.server or inquiry.fleet.screen.redact(target.id)


def _reply(
    call: Call,
    inquiry: Inquiry,
    *listings: Listing | None,
    more: Callable[[Language], Sequence[Event]] = lambda _: (),
) -> Reply:
    def events(language: Language) -> list[Event]:
        seen = [*(each.say(language) for each in listings if each), *more(language)]
        return [*seen, *inquiry.gaps.say(language)]

    return reply_with(call, events)


@asynccontextmanager
async def open_server(
    settings: Settings, inventory: Inventory, clock: Callable[[], datetime] = lambda: datetime.now(UTC)
) -> AsyncIterator[Server[Any]]:
    with Api() as api:
        tools, toolset = Tools(api, inventory, clock), Toolset("aws")
        for name in vars(Tools):
            if name.startswith("aws_"):
                toolset.add(getattr(tools, name))
        warming = asyncio.gather(
            *(
                api.warm_up(each, "rds", "cloudwatch", "pi")
                for each in accounts_of(inventory.servers.values())
            )
        )
        try:
            yield toolset.server()
        finally:
            warming.cancel()
            await asyncio.gather(warming, return_exceptions=True)
