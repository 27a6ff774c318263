"""Moves a downtime's end, or cancels it. Only a one-off downtime on inventory servers is touched."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter

from dosa_bot import units
from dosa_bot.errors import DosaError
from dosa_bot.language import Words
from dosa_bot.servers.datadog import downtimes
from dosa_bot.servers.datadog.account import Account, mark, some
from dosa_bot.servers.datadog.api import NotFound
from dosa_bot.servers.datadog.downtimes import Downtime
from dosa_bot.servers.datadog.muting import SERVERS
from dosa_bot.servers.datadog.scopes import Scope
from dosa_bot.servers.toolset import Call
from dosa_bot.servers.writes import Proposal, Write
from dosa_bot.tool_protocol import Outcome, Undo
from dosa_bot.when import UnclearTime, find_duration, find_window, say_moment

_ID = r"^[0-9a-fA-F-]{8,40}$"
# The 줄 of `연장해줄래` and the `less` of `unless` shorten nothing.
_SOONER = re.compile(
    r"^\s*-|줄[여이인일임]|단축|일찍|당[겨기]|빼|\b(?:shorte[nr]|less|sooner|minus|reduce|cut)\b",
    re.IGNORECASE,
)
_NOTHING: TypeAdapter[object] = TypeAdapter(object)

_EXTEND = Words(ko="{servers} 알람 끄기 연장", en="Extend the mute of {servers}")
_SHORTEN = Words(ko="{servers} 알람 끄기 단축", en="Shorten the mute of {servers}")
_CANCEL = Words(ko="{servers} 알람 다시 켜기", en="Unmute {servers}")
_PERIOD = Words(ko="현재 기간: {period}", en="As it stands: {period}")
_NEW_END = Words(ko="새 종료 시각: {end} (총 {length})", en="New end: {end} ({length} in all)")
_REASON = Words(ko="사유: {reason}", en="Its reason: {reason}")
_NOT_DOSAS = Words(ko="Dosa가 만든 다운타임이 아닙니다.", en="This downtime was not made through Dosa.")
_STAYS = Words(ko="그대로 남는 다운타임: {period} ({scope})", en="Another downtime stays: {period} ({scope})")
_MOVED = Words(ko="{servers} 알람 꺼짐: {period}", en="Muted {servers}: {period}")
_CANCELLED = Words(ko="{servers} 다운타임을 취소했습니다.", en="Cancelled the downtime of {servers}.")
_PUT_BACK = Words(ko="종료 시각 되돌리기", en="Put the end back")
_MUTE_AGAIN = Words(ko="다시 끄기", en="Mute again")


class NoDowntime(DosaError):
    ko = "바꿀 수 있는 다운타임이 없습니다{of}. `/dosa mutes`로 목록을 확인해 주세요."
    en = "There is no downtime to change{of}. `/dosa mutes` lists them."


class WhichDowntime(DosaError):
    ko = "다운타임이 여러 개입니다. 서버나 id로 골라 주세요: {choices}"
    en = "Several downtimes fit. Choose one by its server or its id: {choices}"


class NotOurs(DosaError):
    ko = (
        "반복 일정이거나 인벤토리 서버에 한정되지 않은 다운타임이라 바꾸지 않습니다. "
        "Datadog에서 직접 바꿔 주세요: {link}"
    )
    en = "That downtime recurs, or is not confined to inventory servers. Change it in Datadog itself: {link}"


class IsOver(DosaError):
    ko = "그 다운타임은 이미 끝났거나 취소되었습니다. 필요하면 새로 꺼 주세요."
    en = "That downtime has already ended or been cancelled. Mute again if you need to."


class HasNoEnd(DosaError):
    ko = "그 다운타임은 종료 시각이 없어 연장할 수 없습니다. '오후 6시까지'처럼 종료 시각을 정해 주세요."
    en = "That downtime has no end to extend. Give it one, such as 'until 6pm'."


class ChangedMeanwhile(DosaError):
    ko = "승인을 기다리는 사이에 다운타임이 바뀌었습니다({period}). 다시 요청해 주세요."
    en = "The downtime changed while this waited for approval, and is now {period}. Ask again."


class Seen(BaseModel):
    """The downtime as the approver saw it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    downtime_id: str = Field(pattern=_ID)
    scope: str
    end: AwareDatetime | None


class NewEnd(Seen):
    new_end: AwareDatetime


@dataclass(frozen=True, slots=True)
class DowntimeChanges:
    account: Account

    def extending(self) -> Write[NewEnd]:
        return Write(NewEnd, self.extend_downtime, self._move_end, self._verify_end)

    def cancelling(self) -> Write[Seen]:
        return Write(Seen, self.cancel_downtime, self._cancel, self._verify_cancelled)

    async def extend_downtime(
        self, call: Call, by: str, server: str | None = None, downtime_id: str | None = None
    ) -> Proposal[NewEnd]:
        """Move a downtime's end. by: a length (30m) or a new end (until 6pm). No id is needed where one
        fits."""
        downtime, _ = await self._choose(call, server, downtime_id)
        start, end = downtime.start or self.account.now(), self._new_end(downtime, by)
        downtimes.check_period(self.account, start, end)
        length = units.duration(end.timestamp() - start.timestamp())
        line = _NEW_END.fill(end=say_moment(end, self.account.zone), length=length)
        payload = NewEnd(downtime_id=downtime.id, scope=downtime.scope, end=downtime.end, new_end=end)
        title = _EXTEND if downtime.end and end >= downtime.end else _SHORTEN
        servers = self._servers(downtime)
        return Proposal(title.fill(servers=some(servers)), self._lines(downtime, line), servers, payload)

    async def cancel_downtime(
        self, call: Call, server: str | None = None, downtime_id: str | None = None
    ) -> Proposal[Seen]:
        """Unmute: cancel a downtime. No id is needed where one fits."""
        downtime, others = await self._choose(call, server, downtime_id)
        stay = [_STAYS.fill(period=each.period(self.account.zone), scope=each.reach) for each in others[:3]]
        payload = Seen(downtime_id=downtime.id, scope=downtime.scope, end=downtime.end)
        servers = self._servers(downtime)
        return Proposal(_CANCEL.fill(servers=some(servers)), self._lines(downtime) + stay, servers, payload)

    def _new_end(self, downtime: Downtime, by: str) -> datetime:
        if length := find_duration(by):
            if downtime.end is None:
                raise HasNoEnd
            downtimes.check_length(self.account, length)
            return downtime.end.astimezone(UTC) + (-length if _SOONER.search(by) else length)
        # `until 2am` is the first 2am of the downtime, which may not have begun.
        now = self.account.now()
        window = find_window(by, now, future=True)
        if window and downtime.start and window.end <= downtime.start:
            window = find_window(by, downtime.start.astimezone(self.account.zone), future=True)
        if window is None:
            raise UnclearTime(by)
        return window.end.astimezone(UTC)

    async def _choose(
        self, call: Call, server: str | None, downtime_id: str | None
    ) -> tuple[Downtime, list[Downtime]]:
        """The one that is meant, and the others on the same server."""
        fleet = self.account.fleet
        entry = fleet.server(call, server) if server else None
        if downtime_id:
            return self._checked(call, await self._fetch(call, downtime_id)), []
        found = await downtimes.live_downtimes(
            self.account, call, fleet.with_readers(entry) if entry else None
        )
        fitting = [each for each in found if self._is_ours(call, each) and (entry or each.is_dosas)]
        if entry and found and not fitting:
            raise NotOurs(link=downtimes.link(self.account.api, found[0].id))
        if not fitting:
            raise NoDowntime(of=f" ({entry.name})" if entry else "")
        # Of one server's, the one in force is meant before one that is yet to come.
        active = [each for each in fitting if entry and each.status == "active"]
        if len(active or fitting) > 1:
            choices = [
                Words.same("{servers}, {period} ({id})").fill(
                    servers=some(self._servers(each), 3), period=each.period(self.account.zone), id=each.id
                )
                for each in fitting[:10]
            ]
            raise WhichDowntime(
                choices=Words(
                    ko="; ".join(each.ko for each in choices), en="; ".join(each.en for each in choices)
                )
            )
        [chosen] = active or fitting
        return chosen, [each for each in found if entry and each is not chosen]

    async def _fetch(self, call: Call, downtime_id: str) -> Downtime:
        if re.fullmatch(_ID, downtime_id):
            downtime = await self.account.api.get(f"{downtimes.PATH}/{downtime_id}", downtimes.ONE)
            if not downtime.is_hidden(self.account.fleet, call):
                return downtime
        raise NotFound(what=f"downtime {downtime_id[:40]}")

    def _servers(self, downtime: Downtime) -> list[str]:
        return downtime.servers(self.account.fleet)

    def _is_ours(self, call: Call, downtime: Downtime) -> bool:
        """Every alternative of its scope is some inventory server's, so that no other team's mute changes."""
        scope, servers = Scope.parse(downtime.scope), self._servers(downtime)
        if scope is None or not servers or downtime.recurrences or call.hidden_servers.intersection(servers):
            return False
        known = [each for each in map(self.account.fleet.known_scope, servers) if each]
        return all(any(own.holds(each) for own in known) for each in scope.alternatives())

    def _checked(self, call: Call, downtime: Downtime) -> Downtime:
        if not self._is_ours(call, downtime):
            raise NotOurs(link=downtimes.link(self.account.api, downtime.id))
        if not downtime.is_live:
            raise IsOver
        return downtime

    def _lines(self, downtime: Downtime, *change: Words) -> list[Words]:
        return [
            _PERIOD.fill(period=downtime.period(self.account.zone)),
            *change,
            SERVERS.fill(servers=", ".join(self._servers(downtime)), scope=downtime.reach),
            *([_REASON.fill(reason=downtime.reason)] if downtime.reason else []),
            *([] if downtime.is_dosas else [_NOT_DOSAS]),
        ]

    def _check_unchanged(self, call: Call, downtime: Downtime, seen: Seen) -> None:
        self._checked(call, downtime)
        if (downtime.scope, downtime.end) != (seen.scope, seen.end):
            raise ChangedMeanwhile(period=downtime.period(self.account.zone))

    async def _move_end(self, call: Call, change: NewEnd, write_id: str) -> Outcome:
        downtime = await self._fetch(call, change.downtime_id)
        if mark(write_id) in (downtime.message or ""):
            return self._moved(downtime, change)
        self._check_unchanged(call, downtime, change)
        start = downtime.start or self.account.now()
        downtimes.check_period(self.account, start, change.new_end)
        attributes = {
            # A schedule without its start would begin at once.
            "schedule": {
                "start": start.astimezone(UTC).isoformat(),
                "end": change.new_end.astimezone(UTC).isoformat(),
            },
            "message": f"{downtime.message or ''} {mark(write_id)}".lstrip(),
        }
        body = {"data": {"id": downtime.id, "type": "downtime", "attributes": attributes}}
        path = f"{downtimes.PATH}/{downtime.id}"
        return self._moved(await self.account.api.write("PATCH", path, downtimes.ONE, body), change)

    async def _verify_end(self, call: Call, change: NewEnd, write_id: str) -> Outcome | None:
        downtime = await self._fetch(call, change.downtime_id)
        return self._moved(downtime, change) if mark(write_id) in (downtime.message or "") else None

    def _moved(self, downtime: Downtime, change: NewEnd) -> Outcome:
        undo = None
        if change.end:
            back = {"downtime_id": downtime.id, "by": f"until {change.end.isoformat()}"}
            undo = Undo(label=_PUT_BACK, tool="extend_downtime", arguments={**back})
        summary = _MOVED.fill(
            servers=some(self._servers(downtime)), period=downtime.period(self.account.zone)
        )
        return Outcome(
            state="done", summary=summary, link=downtimes.link(self.account.api, downtime.id), undo=undo
        )

    async def _cancel(self, call: Call, seen: Seen, write_id: str) -> Outcome:
        downtime = await self._fetch(call, seen.downtime_id)
        if downtime.status != "canceled":
            self._check_unchanged(call, downtime, seen)
            await self.account.api.write("DELETE", f"{downtimes.PATH}/{downtime.id}", _NOTHING)
        return self._cancelled(downtime, seen)

    async def _verify_cancelled(self, call: Call, seen: Seen, write_id: str) -> Outcome | None:
        downtime = await self._fetch(call, seen.downtime_id)
        return self._cancelled(downtime, seen) if downtime.status == "canceled" else None

    def _cancelled(self, downtime: Downtime, seen: Seen) -> Outcome:
        servers, undo = self._servers(downtime), None
        # A new downtime mutes every monitor, so it cannot stand in for one on only some.
        if downtime.start and seen.end and downtime.reach.en == downtime.scope:
            period = f"{downtime.start.isoformat()}/{seen.end.isoformat()}"
            undo = Undo(
                label=_MUTE_AGAIN,
                tool="schedule_downtime",
                arguments={"servers": [*servers], "when": period, "reason": downtime.reason},
            )
        link = downtimes.link(self.account.api, downtime.id)
        return Outcome(state="done", summary=_CANCELLED.fill(servers=some(servers)), link=link, undo=undo)
