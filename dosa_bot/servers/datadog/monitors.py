"""Monitors: which are about a server, what state they are in, and which a downtime would mute."""

import asyncio
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic import AliasPath, BaseModel, Field, TypeAdapter

from dosa_bot.language import Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.datadog.account import Account, Cell, blind, clipped, some, table
from dosa_bot.servers.datadog.api import Api, DatadogError
from dosa_bot.servers.datadog.fleet import Fleet
from dosa_bot.servers.datadog.scopes import Scope, filters_of
from dosa_bot.servers.toolset import Call, Reply
from dosa_bot.when import say_moment

_PAGE = 1000
_WORST_FIRST = ["Alert", "Warn", "No Data", "Unknown", "Skipped", "Ignored", "OK"]

_WHAT = Words(ko="Datadog 모니터", en="Datadog monitors")
_TITLE = Words(
    ko="{of} 모니터: {total}개 중 {bad}개가 OK가 아닙니다", en="Monitors of {of}: {bad} of {total} not OK"
)
_NONE = Words(
    ko="해당하는 모니터가 없습니다. 알람이 없다고 해서 정상이라는 뜻은 아닙니다.",
    en="No monitor matches, so the lack of an alert says nothing.",
)
_MUTED = Words(ko="음소거", en="muted")
_COLUMNS = (
    Words.same("id"),
    Words(ko="모니터", en="monitor"),
    Words(ko="상태", en="state"),
    Words(ko="그룹", en="groups"),
    Words(ko="시작", en="since"),
    Words(ko="음소거", en="muted"),
    Words(ko="쿼리", en="query"),
)


class Group(BaseModel):
    status: str = "Unknown"
    last_triggered_ts: int | None = None
    last_nodata_ts: int | None = None


class _Silence(BaseModel):
    scope: list[str] = ["*"]


class Monitor(BaseModel):
    id: int
    name: str = ""
    query: str = ""
    tags: list[str] = []
    overall_state: str = "Unknown"
    groups: dict[str, Group] | None = Field(default=None, validation_alias=AliasPath("state", "groups"))
    matching_downtimes: list[_Silence] | None = None

    @property
    def title(self) -> str:
        return clipped(self.name, 120)


_MONITORS = TypeAdapter(list[Monitor])


async def fetch_monitors(api: Api, **params: Any) -> list[Monitor]:
    return await api.get_pages(
        "/api/v1/monitor", _MONITORS, _PAGE, lambda page: {"page": page, "page_size": _PAGE, **params}
    )


@dataclass(frozen=True, slots=True)
class Watch:
    """A monitor as far as it concerns some servers."""

    monitor: Monitor
    groups: dict[str, Group]

    @property
    def state(self) -> str:
        """Of these groups alone: another server's alert is not this one's."""
        if not self.groups:
            return "No Data" if self.monitor.groups else self.monitor.overall_state
        return min((group.status for group in self.groups.values()), key=_rank)

    def is_muted_by(self, scope: Scope) -> bool:
        """A downtime matches the tags of a monitor's groups, and not those of its query or its own."""
        if any(scope.reaches(Scope.of_group(name.split(","))) for name in self.groups):
            return True
        by = re.search(r"\bby\s*[{(]([^})]*)", self.monitor.query)
        is_grouped = bool(by) and set(scope.tags) <= set(re.findall(r"[\w./-]+", by[1] if by else ""))
        return is_grouped and any(each and scope.reaches(each) for each in filters_of(self.monitor.query))


def _rank(state: str) -> int:
    return _WORST_FIRST.index(state if state in _WORST_FIRST else "Unknown")


def watches(
    monitors: list[Monitor], fleet: Fleet, hidden: frozenset[str], servers: Collection[str] | None
) -> Iterator[Watch]:
    """Those about `servers`, or all, without what belongs to a hidden server."""
    owners: dict[str, set[str]] = {}  # The same group comes up in monitor after monitor.
    for monitor in monitors:
        named = fleet.named_in(monitor.name, monitor.query) | fleet.owners(monitor.tags)
        if named & hidden:
            continue
        is_named = servers is None or not named.isdisjoint(servers)
        groups = {}
        for name, group in (monitor.groups or {}).items():
            if name not in owners:
                owners[name] = fleet.owners(name.split(","))
            is_ours = (
                servers is None or not owners[name].isdisjoint(servers) or (is_named and not owners[name])
            )
            if is_ours and not owners[name] & hidden:
                groups[name] = group
        if groups or (is_named and (servers is not None or not monitor.groups)):
            yield Watch(monitor, groups)


@dataclass(frozen=True, slots=True)
class Monitors:
    account: Account

    async def datadog_monitors(self, call: Call, server: str | None = None, search: str = "") -> Reply:
        """Monitors about a server, or all, with their state now, worst first. search: words of the name, or
        an id."""
        fleet = self.account.fleet
        entry = fleet.server(call, server) if server else None
        name = entry.name if entry else None
        try:
            monitors = await fetch_monitors(self.account.api, group_states="all", with_downtimes="true")
        except DatadogError as error:
            return blind(call, _WHAT, error.words, name)
        words = search.casefold().split()
        monitors = [each for each in monitors if all(w in f"{each.id} {each.name}".casefold() for w in words)]
        chosen = watches(monitors, fleet, call.hidden_servers, fleet.with_readers(entry) if entry else None)
        found = await asyncio.to_thread(sorted, chosen, key=lambda each: _rank(each.state))
        if not found:
            return blind(call, _WHAT, _NONE, name)
        bad = sum(each.state != "OK" for each in found)
        title = _TITLE.fill(of=name or "Datadog", bad=bad, total=len(found))
        rows = [self._row(each) for each in found]
        return reply_with(call, lambda language: [table(title, _COLUMNS, rows, language)])

    def _row(self, watch: Watch) -> list[Cell]:
        state, monitor = watch.state, watch.monitor
        worst = {name: group for name, group in watch.groups.items() if group.status == state}
        times = [
            each.last_nodata_ts if state == "No Data" else each.last_triggered_ts for each in worst.values()
        ]
        since = min(filter(None, times), default=None) if state != "OK" else None
        silences = [" AND ".join(each.scope) for each in monitor.matching_downtimes or ()]
        scopes = list(filter(None, map(Scope.parse, silences)))
        is_muted = "*" in silences or (
            bool(worst)
            and all(any(s.reaches(Scope.of_group(name.split(","))) for s in scopes) for name in worst)
        )
        return [
            str(monitor.id),
            monitor.title,
            state,
            some([name for name in worst if name != "*"], 3) if state != "OK" else "",
            say_moment(datetime.fromtimestamp(since, UTC), self.account.zone) if since else "",
            _MUTED if is_muted else "",
            clipped(monitor.query, 160),
        ]
