"""Downtimes as Datadog holds them, and the list of those in force or to come."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from typing import Annotated, Any

from pydantic import AliasPath, AwareDatetime, BaseModel, BeforeValidator, Field, TypeAdapter

from dosa_bot import units
from dosa_bot.errors import DosaError
from dosa_bot.events import Text, Window
from dosa_bot.language import Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.datadog.account import Account, Cell, blind, clipped, some, table
from dosa_bot.servers.datadog.api import Api, DatadogError
from dosa_bot.servers.datadog.fleet import Fleet
from dosa_bot.servers.datadog.scopes import Scope
from dosa_bot.servers.toolset import Call, Reply
from dosa_bot.when import say_moment, say_window

PATH = "/api/v2/downtime"
_PAGE = 100
_MARK = re.compile(r"\s*\(dosa:[\w-]+\)")

_WHAT = Words(ko="Datadog 다운타임", en="Datadog downtimes")
_NONE = Words(ko="진행 중이거나 예약된 다운타임이 없습니다.", en="No downtime is active or scheduled.")
_ENDLESS = Words(ko="{start}부터, 종료 시각 없음", en="from {start}, with no end")
_RECURRING = Words(ko="반복 일정", en="recurring")
_STATES = {"active": Words(ko="진행 중", en="active"), "scheduled": Words(ko="예약됨", en="scheduled")}
_ONLY = Words(ko="{scope} (모니터 {monitors}만)", en="{scope} (only monitors {monitors})")
_COLUMNS = (
    Words(ko="서버", en="servers"),
    Words(ko="상태", en="state"),
    Words(ko="기간", en="when"),
    Words(ko="범위", en="scope"),
    Words(ko="사유", en="reason"),
    Words.same("id"),
)


class TooLong(DosaError):
    ko = (
        "다운타임은 최대 {most}까지인데 {length}을 요청했습니다. "
        "더 짧게 요청하거나 `datadog.max_downtime_hours`를 늘려 주세요."
    )
    en = (
        "A downtime may last {most} at most, not {length}. "
        "Ask for less, or raise `datadog.max_downtime_hours`."
    )


class EndHasPassed(DosaError):
    ko = "종료 시각({end})이 이미 지났습니다. 다시 요청해 주세요."
    en = "Its end, {end}, has already passed. Ask again."


def _at(*path: str, default: Any = None) -> Any:
    return Field(default=default, validation_alias=AliasPath("attributes", *path))


class Downtime(BaseModel):
    id: str
    scope: str = _at("scope", default="*")
    status: str = _at("status", default="")
    message: str | None = _at("message")
    start: AwareDatetime | None = _at("schedule", "start")
    end: AwareDatetime | None = _at("schedule", "end")
    recurrences: list[Any] | None = _at("schedule", "recurrences")
    monitor_id: int | None = _at("monitor_identifier", "monitor_id")
    monitor_tags: list[str] = _at("monitor_identifier", "monitor_tags", default=["*"])

    @property
    def is_live(self) -> bool:
        """A cancelled one stays in Datadog's list for two days."""
        return self.status in _STATES

    @property
    def is_dosas(self) -> bool:
        return bool(_MARK.search(self.message or ""))

    @property
    def reason(self) -> str:
        return clipped(_MARK.sub("", self.message or ""), 120)

    @property
    def reach(self) -> Words:
        only = str(self.monitor_id or ", ".join(self.monitor_tags))
        return Words.same(self.scope) if only == "*" else _ONLY.fill(scope=self.scope, monitors=only)

    def period(self, zone: tzinfo) -> Words:
        if self.recurrences or not self.start:
            return _RECURRING
        if self.end is None:
            return _ENDLESS.fill(start=say_moment(self.start, zone))
        return say_window(Window(start=self.start, end=self.end), zone)

    def servers(self, fleet: Fleet) -> list[str]:
        scope = Scope.parse(self.scope)
        return fleet.covered_by(scope) if scope else []

    def named(self, fleet: Fleet) -> set[str]:
        """Also the servers of which it takes in only a part, such as one instance."""
        return fleet.named_in(query=f"{{{self.scope}}} {' '.join(self.monitor_tags)}")

    def is_hidden(self, fleet: Fleet, call: Call) -> bool:
        hidden = call.hidden_servers
        return bool(hidden and hidden & (self.named(fleet) | fleet.named_in(self.message or "")))


def _inside_data(answer: Any) -> Any:
    return answer.get("data") if isinstance(answer, dict) else None


ONE: TypeAdapter[Downtime] = TypeAdapter(Annotated[Downtime, BeforeValidator(_inside_data)])
_MANY: TypeAdapter[list[Downtime]] = TypeAdapter(Annotated[list[Downtime], BeforeValidator(_inside_data)])


async def fetch_downtimes(api: Api) -> list[Downtime]:
    # `current_only` would leave out those that are scheduled.
    return await api.get_pages(
        PATH, _MANY, _PAGE, lambda page: {"page[offset]": page * _PAGE, "page[limit]": _PAGE}
    )


async def live_downtimes(account: Account, call: Call, servers: list[str] | None = None) -> list[Downtime]:
    """Those in force or to come that bear on `servers`, or all. The active ones come first."""

    def bears(downtime: Downtime) -> bool:
        if servers is None or (
            downtime.scope == "*" and not downtime.monitor_id and downtime.monitor_tags == ["*"]
        ):
            return True
        return not downtime.named(account.fleet).union(downtime.servers(account.fleet)).isdisjoint(servers)

    found = [each for each in await fetch_downtimes(account.api) if each.is_live]
    found = [each for each in found if bears(each) and not each.is_hidden(account.fleet, call)]
    return sorted(found, key=lambda each: (each.status, each.start or datetime.max.replace(tzinfo=UTC)))


def check_period(account: Account, start: datetime, end: datetime) -> None:
    if end.timestamp() <= max(start.timestamp(), account.now().timestamp()):
        raise EndHasPassed(end=say_moment(end, account.zone))
    check_length(account, timedelta(seconds=end.timestamp() - start.timestamp()))


def check_length(account: Account, length: timedelta) -> None:
    if length > account.longest_downtime:
        most = units.duration(account.longest_downtime.total_seconds())
        raise TooLong(most=most, length=units.duration(length.total_seconds()))


def link(api: Api, downtime_id: str) -> str:
    return api.link(f"/monitors/downtimes?id={downtime_id}")


@dataclass(frozen=True, slots=True)
class Downtimes:
    account: Account

    async def list_downtimes(self, call: Call, server: str | None = None) -> Reply:
        """Datadog downtimes (mutes) that are active or scheduled, for a server or all."""
        fleet = self.account.fleet
        entry = fleet.server(call, server) if server else None
        try:
            found = await live_downtimes(self.account, call, fleet.with_readers(entry) if entry else None)
        except DatadogError as error:
            return blind(call, _WHAT, error.words, entry.name if entry else None)
        if not found:
            return reply_with(call, lambda language: [Text(text=_NONE.say(language))])
        # The databases' own come before the rest of the organisation's.
        rows = sorted((self._row(call, each) for each in found), key=lambda row: row[0] == Words.same(""))
        return reply_with(call, lambda language: [table(_WHAT, _COLUMNS, rows, language)])

    def _row(self, call: Call, downtime: Downtime) -> list[Cell]:
        fleet = self.account.fleet
        servers = downtime.servers(fleet) or sorted(downtime.named(fleet))
        return [
            some([name for name in servers if name not in call.hidden_servers]),
            _STATES[downtime.status],
            downtime.period(self.account.zone),
            downtime.reach,
            downtime.reason,
            downtime.id,
        ]
