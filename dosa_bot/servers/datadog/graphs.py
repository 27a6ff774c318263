"""Creates a server's dashboard, and adds a graph to any dashboard without losing what is on it."""

import asyncio
import hashlib
from dataclasses import dataclass, field

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from dosa_bot.errors import DosaError
from dosa_bot.language import Words
from dosa_bot.servers.datadog import dashboards
from dosa_bot.servers.datadog.account import Account, clipped, mark, plain
from dosa_bot.servers.datadog.catalogue import Target
from dosa_bot.servers.datadog.dashboards import Dashboard, Widget, leaves, queries_of
from dosa_bot.servers.datadog.metrics import MAX_QUERY
from dosa_bot.servers.toolset import BadCall, Call
from dosa_bot.servers.writes import Proposal, Write
from dosa_bot.tool_protocol import Outcome

_READ_ONLY_FIELDS = {"id", "url", "author_handle", "author_name", "created_at", "modified_at"}
_FREE_SIZE, _GRID_SIZE = {"width": 47, "height": 15}, {"width": 4, "height": 2}

_CREATE = Words(ko="{server} 대시보드 만들기", en="Create a dashboard for {server}")
_NAMED = Words(ko="제목: {title}", en="Title: {title}")
_SAME_TITLE = Words(
    ko="같은 제목의 대시보드가 이미 있습니다: {link}", en="A dashboard of this title exists already: {link}"
)
_CREATED = Words(
    ko="대시보드 '{title}' 생성 완료. 되돌리려면 Datadog에서 삭제해 주세요.",
    en="Created the dashboard '{title}'. To undo, delete it in Datadog.",
)
_ADD = Words(ko="'{dashboard}' 대시보드에 그래프 추가", en="Add a graph to the dashboard '{dashboard}'")
_KEPT = Words(
    ko="맨 끝에 추가하며, 기존 위젯은 그대로 둡니다.",
    en="It goes at the end; every other widget stays as it is.",
)
_ADDED = Words(
    ko="'{dashboard}' 대시보드에 그래프를 추가했습니다. 되돌리려면 Datadog에서 그 위젯을 삭제해 주세요.",
    en="Added the graph to '{dashboard}'. To undo, delete the widget in Datadog.",
)


class AlreadyGraphed(DosaError):
    ko = "'{dashboard}' 대시보드에 같은 그래프가 이미 있습니다: {link}"
    en = "The dashboard '{dashboard}' has this graph already: {link}"


class NewDashboard(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    title: str
    widgets: list[dict[str, JsonValue]]


class NewGraph(BaseModel):
    """The graph alone: the rest of the dashboard is read again as it is applied."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    dashboard_id: str = Field(pattern=dashboards.ID)
    widget: dict[str, JsonValue]


@dataclass(frozen=True, slots=True)
class Graphs:
    account: Account
    # Datadog has no conditional PUT, so two of our own read-and-replace rounds must not overlap.
    _turn: asyncio.Lock = field(default_factory=asyncio.Lock)

    def creating(self) -> Write[NewDashboard]:
        return Write(NewDashboard, self.create_dashboard, self._create, self._verify_created)

    def adding(self) -> Write[NewGraph]:
        return Write(NewGraph, self.add_graph, self._add, self._verify_added)

    async def create_dashboard(self, call: Call, server: str, title: str = "") -> Proposal[NewDashboard]:
        """Create a Datadog dashboard of a server's key metrics."""
        target = self._target(call, server)
        title = plain(title, 120) or f"{target.server} database"
        graphs = {metric.label.say(call.language): target.query(metric) for metric in target.metrics.values()}
        lines = [
            _NAMED.fill(title=title),
            *(Words.same(f"• {name}: {query}") for name, query in graphs.items()),
        ]
        twins = [each for each in await dashboards.fetch_dashboards(self.account.api) if each.title == title]
        lines += [_SAME_TITLE.fill(link=each.link(self.account.api)) for each in twins[:1]]
        payload = NewDashboard(title=title, widgets=[_timeseries(*each) for each in graphs.items()])
        return Proposal(_CREATE.fill(server=target.server), lines, [target.server], payload)

    async def add_graph(
        self,
        call: Call,
        dashboard_id: str,
        server: str | None = None,
        metric: str | None = None,
        query: str | None = None,
        title: str = "",
    ) -> Proposal[NewGraph]:
        """Add a graph to a Datadog dashboard: a server's metric (as in datadog_metrics), or a whole query."""
        fleet = self.account.fleet
        if server and metric and not query:
            target = self._target(call, server)
            chosen = target.metric(metric)
            query, name = target.query(chosen), f"{target.server} {chosen.label.say(call.language)}"
        elif query and not metric and len(query) <= MAX_QUERY:
            query = name = " ".join(query.split())
            fleet.check_query(call, query)
        else:
            raise BadCall(tool="add_graph", problem="give a server and a metric, or a query.")
        dashboard = await dashboards.fetch_dashboard(self.account, call, dashboard_id)
        name, heading = plain(title, 120) or clipped(name, 120), clipped(dashboard.title, 120)
        widget = _timeseries(name, query)
        link = dashboard.link(self.account.api)
        if _shows(dashboard, widget):
            raise AlreadyGraphed(dashboard=heading, link=link)
        lines = [Words.same(f"• {name}: {query}"), _KEPT, Words.same(link)]
        payload = NewGraph(dashboard_id=dashboard.id, widget=widget)
        return Proposal(_ADD.fill(dashboard=heading), lines, sorted(fleet.named_in(query=query)), payload)

    def _target(self, call: Call, server: str) -> Target:
        target = Target.of(self.account.fleet, self.account.fleet.server(call, server))
        self.account.fleet.check_scope(call, target.scope)
        return target

    async def _create(self, call: Call, new: NewDashboard, write_id: str) -> Outcome:
        if already := await self._verify_created(call, new, write_id):
            return already
        body = new.model_dump() | {
            "layout_type": "ordered",
            "description": f"Made by DB Dosa {mark(write_id)}",
        }
        return self._created(await self.account.api.write("POST", dashboards.PATH, dashboards.ONE, body))

    async def _verify_created(self, call: Call, new: NewDashboard, write_id: str) -> Outcome | None:
        found = await dashboards.fetch_dashboards(self.account.api)
        return next(
            (self._created(each) for each in found if mark(write_id) in (each.description or "")), None
        )

    def _created(self, dashboard: Dashboard) -> Outcome:
        summary = _CREATED.fill(title=dashboard.title)
        return Outcome(state="done", summary=summary, link=dashboard.link(self.account.api))

    async def _add(self, call: Call, new: NewGraph, write_id: str) -> Outcome:
        async with self._turn:
            dashboard = await dashboards.fetch_dashboard(self.account, call, new.dashboard_id)
            if not _is_on(dashboard, new, write_id):
                body = dashboard.model_dump(exclude=_READ_ONLY_FIELDS, exclude_unset=True)
                widget = new.widget | {"id": _widget_id(write_id)} | _place(dashboard)
                body["widgets"] = [*dashboard.widgets, widget]
                if dashboard.tabs:  # A widget that is on no tab is not shown.
                    body["tabs"][-1].setdefault("widget_ids", []).append(widget["id"])
                await self.account.api.write("PUT", f"{dashboards.PATH}/{dashboard.id}", dashboards.ONE, body)
        return self._added(dashboard)

    async def _verify_added(self, call: Call, new: NewGraph, write_id: str) -> Outcome | None:
        dashboard = await dashboards.fetch_dashboard(self.account, call, new.dashboard_id)
        return self._added(dashboard) if _is_on(dashboard, new, write_id) else None

    def _added(self, dashboard: Dashboard) -> Outcome:
        summary = _ADDED.fill(dashboard=clipped(dashboard.title, 120))
        return Outcome(state="done", summary=summary, link=dashboard.link(self.account.api))


def _timeseries(title: str, query: str) -> Widget:
    request = {
        "response_format": "timeseries",
        "display_type": "line",
        "queries": [{"data_source": "metrics", "name": "query1", "query": query}],
        "formulas": [{"formula": "query1"}],
    }
    return {"definition": {"type": "timeseries", "title": title, "show_legend": True, "requests": [request]}}


def _widget_id(write_id: str) -> int:
    """Six bytes, which JavaScript holds exactly."""
    return int.from_bytes(hashlib.sha256(write_id.encode()).digest()[:6])


def _shows(dashboard: Dashboard, widget: Widget) -> bool:
    def gist(each: Widget) -> tuple[object, list[str]]:
        return (each.get("definition") or {}).get("title"), list(queries_of(each))

    return any(gist(each) == gist(widget) for _, each in leaves(dashboard.widgets))


def _is_on(dashboard: Dashboard, new: NewGraph, write_id: str) -> bool:
    ids = [each.get("id") for _, each in leaves(dashboard.widgets)]
    return _widget_id(write_id) in ids or _shows(dashboard, new.widget)


def _place(dashboard: Dashboard) -> Widget:
    """Below the rest, on a dashboard whose widgets each have a place; one that flows must give none."""
    layouts = [each["layout"] for each in dashboard.widgets if each.get("layout")]
    is_free = dashboard.layout_type == "free"
    if not (is_free or layouts or dashboard.reflow_type == "fixed"):
        return {}
    bottom = max((each["y"] + each["height"] for each in layouts), default=0)
    return {"layout": {"x": 0, "y": bottom, **(_FREE_SIZE if is_free else _GRID_SIZE)}}
