"""Schedules a downtime: always with an end, and on the tags of named servers."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, timedelta
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ConfigDict

from dosa_bot import units
from dosa_bot.errors import DosaError
from dosa_bot.events import Window
from dosa_bot.language import Words
from dosa_bot.servers.datadog import downtimes
from dosa_bot.servers.datadog.account import Account, Altered, mark, plain, some
from dosa_bot.servers.datadog.api import DatadogError
from dosa_bot.servers.datadog.downtimes import Downtime
from dosa_bot.servers.datadog.monitors import fetch_monitors, watches
from dosa_bot.servers.datadog.scopes import Scope, union
from dosa_bot.servers.toolset import Call
from dosa_bot.servers.writes import Proposal, Write
from dosa_bot.tool_protocol import Outcome, Undo
from dosa_bot.when import read_window, say_window, split_window

_EVERYTHING = {"*", "all", "everything", "전체", "전부", "모두", "다"}
_MAX_LISTED = 20
_MAX_REASON = 300
# Datadog refuses a start in the past, and its clock is not ours.
_AS_GOOD_AS_NOW = timedelta(seconds=10)

_TITLE = Words(ko="{servers} 알람 끄기", en="Mute {servers}")
_WHEN = Words(ko="기간: {window} ({length})", en="When: {window} ({length})")
_WHEN_APPROVED = Words(
    ko="기간: {window} ({length}), 승인하는 즉시 시작", en="When: {window} ({length}), starting once approved"
)
SERVERS = Words(ko="서버: {servers} ({scope})", en="Servers: {servers} ({scope})")
_ALSO = Words(
    ko="요청하지 않았지만 같은 태그라서 함께 꺼지는 서버: {servers}",
    en="Not asked for, but muted too, since they share these tags: {servers}",
)
_READERS_LEFT = Words(
    ko="Datadog 태그를 알 수 없어 꺼지지 않을 수 있는 리더: {servers}",
    en="Readers that may stay unmuted, since their Datadog tags are not known: {servers}",
)
_REASON = Words(ko="사유: {reason}", en="Reason: {reason}")
_MUTES = Words(ko="꺼지는 모니터 {count}개:", en="Monitors that it mutes ({count}):")
_MUTES_NONE = Words(
    ko="이 태그로 그룹을 나눈 모니터가 없어서, 꺼지는 모니터가 없습니다.",
    en="It mutes no monitor: none has a group with these tags.",
)
_CANNOT = Words(
    ko="끌 수 없는 모니터 {count}개 ({keys} 그룹이 없어 계속 울립니다):",
    en="Monitors that it cannot mute, which have no {keys} group and will still notify ({count}):",
)
_MORE = Words(ko="• 외 {count}개", en="• and {count} more")
_UNSEEN = Words(
    ko="어떤 모니터가 꺼질지 확인하지 못했습니다. {why}", en="Could not see which monitors it mutes. {why}"
)
_OVERLAP = Words(
    ko="이미 있는 다운타임: {period} ({scope})", en="There is already a downtime: {period} ({scope})"
)
_DONE = Words(ko="{servers} 알람 꺼짐: {period}", en="Muted {servers}: {period}")
_UNDO = Words(ko="알람 다시 켜기", en="Unmute")


class WhichServers(DosaError):
    ko = "전체 알람은 끌 수 없습니다. 어느 서버의 알람을 끌까요?"
    en = "I do not mute everything. Which servers should be muted?"


class NotOneScope(DosaError):
    ko = (
        "{servers}: Datadog 태그의 종류가 달라 다운타임 하나로 묶을 수 없습니다. 서버마다 따로 요청해 주세요."
    )
    en = (
        "{servers} are tagged by different keys in Datadog, so one downtime cannot hold them. "
        "Mute each by itself."
    )


class _Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Schedule(_Sent):
    start: AwareDatetime | None  # None: at once
    end: AwareDatetime


class _AnyMonitor(_Sent):
    monitor_tags: tuple[Literal["*"]] = ("*",)  # The scope does the narrowing.


class _Attributes(_Sent):
    scope: str
    monitor_identifier: _AnyMonitor = _AnyMonitor()
    schedule: Schedule
    message: str
    display_timezone: str
    # By default a monitor that is still alerting stays silent when its downtime is cancelled.
    notify_end_types: tuple[Literal["canceled"], Literal["expired"]] = ("canceled", "expired")


class NewDowntime(_Sent):
    servers: list[str]  # As asked for
    attributes: _Attributes


@dataclass(frozen=True, slots=True)
class Muting:
    account: Account

    def write(self) -> Write[NewDowntime]:
        return Write(NewDowntime, self.schedule_downtime, self._apply, self._verify)

    async def schedule_downtime(
        self, call: Call, servers: list[str], when: str, reason: str = ""
    ) -> Proposal[NewDowntime]:
        """Mute the Datadog monitors of servers and their readers. when: the asker's phrase with an end, such
        as 2h, until 6pm, tonight 11pm for 2h."""
        account, fleet, now = self.account, self.account.fleet, self.account.now()
        asked, scope = self._scope(call, servers)
        # With no reason of its own, `when` is the rest of a command: `2h 배포`.
        window, reason = (read_window(when, now, True), reason) if reason else split_window(when, now, True)
        downtimes.check_period(account, window.start, window.end)
        length = units.duration((window.end - window.start).total_seconds())
        is_at_once = window.start.timestamp() <= now.timestamp()
        reason = plain(reason, _MAX_REASON)
        covered = fleet.covered_by(scope)
        meant = dict.fromkeys(each for name in asked for each in fleet.with_readers(fleet.server(call, name)))
        lines = [
            (_WHEN_APPROVED if is_at_once else _WHEN).fill(
                window=say_window(window, account.zone), length=length
            ),
            SERVERS.fill(servers=", ".join(covered), scope=scope.for_downtime()),
        ]
        if unasked := [name for name in covered if name not in meant]:
            lines.append(_ALSO.fill(servers=", ".join(unasked)))
        if left := [name for name in meant if name not in covered and name not in call.hidden_servers]:
            lines.append(_READERS_LEFT.fill(servers=", ".join(left)))
        if reason:
            lines.append(_REASON.fill(reason=reason))
        for more in await asyncio.gather(
            self._monitor_lines(call, scope, [*covered, *left]), self._overlap_lines(call, covered, window)
        ):
            lines += more
        schedule = Schedule(
            start=None if is_at_once else window.start.astimezone(UTC), end=window.end.astimezone(UTC)
        )
        attributes = _Attributes(
            scope=scope.for_downtime(), schedule=schedule, message=reason, display_timezone=account.zone.key
        )
        payload = NewDowntime(servers=asked, attributes=attributes)
        return Proposal(_TITLE.fill(servers=some(asked)), lines, covered, payload)

    def _scope(self, call: Call, nicknames: list[str]) -> tuple[list[str], Scope]:
        fleet = self.account.fleet
        if not nicknames or any(each.strip().lower() in _EVERYTHING for each in nicknames):
            raise WhichServers
        servers = {server.name: server for server in (fleet.server(call, each) for each in nicknames)}
        # A reader that is named beside its writer is already taken in, as far as it can be.
        heads = [server for server in servers.values() if server.writer not in servers]
        scope = union(each for server in heads for each in fleet.cluster_scopes(server))
        if scope is None:
            raise NotOneScope(servers=some(list(servers)))
        fleet.check_scope(call, scope)
        return list(servers), scope

    async def _monitor_lines(self, call: Call, scope: Scope, servers: list[str]) -> list[Words]:
        try:
            monitors = await fetch_monitors(self.account.api, group_states="all")
        except DatadogError as error:
            return [_UNSEEN.fill(why=error.words)]

        def sort() -> tuple[list[str], list[str]]:
            muted: list[str] = []
            others: list[str] = []
            for watch in watches(monitors, self.account.fleet, call.hidden_servers, servers):
                (muted if watch.is_muted_by(scope) else others).append(watch.monitor.title)
            return muted, others

        muted, others = await asyncio.to_thread(sort)
        lines = [_MUTES.fill(count=len(muted)), *_bullets(muted)] if muted else [_MUTES_NONE]
        if others:
            lines += [_CANNOT.fill(count=len(others), keys="+".join(scope.tags)), *_bullets(others)]
        return lines

    async def _overlap_lines(self, call: Call, servers: list[str], window: Window) -> list[Words]:
        try:
            found = await downtimes.live_downtimes(self.account, call, servers)
        except DatadogError:
            return []  # Only a courtesy: two downtimes at once do no harm.
        return [
            _OVERLAP.fill(period=each.period(self.account.zone), scope=each.reach)
            for each in found
            if each.start and each.start < window.end and (each.end is None or each.end > window.start)
        ][:3]

    async def _apply(self, call: Call, new: NewDowntime, write_id: str) -> Outcome:
        if already := await self._verify(call, new, write_id):
            return already
        attributes, now = new.attributes, self.account.now().astimezone(UTC)
        if attributes.scope != self._scope(call, new.servers)[1].for_downtime():
            raise Altered
        start, end = attributes.schedule.start, attributes.schedule.end
        downtimes.check_period(self.account, start or now, end)
        schedule = {"end": end.astimezone(UTC).isoformat()}
        if start and start > now + _AS_GOOD_AS_NOW:
            schedule["start"] = start.astimezone(UTC).isoformat()
        message = f"{plain(attributes.message, _MAX_REASON)} {mark(write_id)}".lstrip()
        sent = attributes.model_dump(mode="json") | {"schedule": schedule, "message": message}
        body = {"data": {"type": "downtime", "attributes": sent}}
        return self._done(await self.account.api.write("POST", downtimes.PATH, downtimes.ONE, body))

    async def _verify(self, call: Call, new: NewDowntime, write_id: str) -> Outcome | None:
        found = await downtimes.fetch_downtimes(self.account.api)
        return next((self._done(each) for each in found if mark(write_id) in (each.message or "")), None)

    def _done(self, downtime: Downtime) -> Outcome:
        servers = downtime.servers(self.account.fleet)
        return Outcome(
            state="done",
            summary=_DONE.fill(servers=some(servers), period=downtime.period(self.account.zone)),
            link=downtimes.link(self.account.api, downtime.id),
            undo=Undo(label=_UNDO, tool="cancel_downtime", arguments={"downtime_id": downtime.id}),
        )


def _bullets(titles: list[str]) -> list[Words]:
    lines = [Words.same(f"• {title}") for title in titles[:_MAX_LISTED]]
    return [*lines, _MORE.fill(count=len(titles) - _MAX_LISTED)] if len(titles) > _MAX_LISTED else lines
