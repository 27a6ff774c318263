"""Lists dashboards, and reads what one shows."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter

from dosa_bot.language import Words
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.datadog.account import Account, blind, clipped, table
from dosa_bot.servers.datadog.api import Api, DatadogError, NotFound
from dosa_bot.servers.toolset import Call, Reply

PATH = "/api/v1/dashboard"
ID = r"^[a-z0-9]{3}-[a-z0-9]{3}-[a-z0-9]{3}$"
_PAGE = 500

_WHAT = Words(ko="Datadog 대시보드", en="Datadog dashboards")
_FOUND = Words(ko="Datadog 대시보드 {count}개", en="Datadog dashboards: {count}")
_TITLE = Words(ko="제목", en="title")
_LIST_COLUMNS = (Words.same("id"), _TITLE, Words(ko="링크", en="link"))
_WIDGET_COLUMNS = (_TITLE, Words(ko="종류", en="type"), Words(ko="쿼리", en="queries"))

Widget = dict[str, Any]


class Dashboard(BaseModel):
    """Keeps every field that it does not know, since a PUT replaces the whole."""

    model_config = ConfigDict(extra="allow")

    id: str
    title: str
    description: str | None = None
    layout_type: str = "ordered"
    reflow_type: str | None = None
    widgets: list[Widget] = []
    tabs: list[dict[str, Any]] | None = None

    def link(self, api: Api) -> str:
        return api.link(f"/dashboard/{self.id}")


def _inside_dashboards(answer: Any) -> Any:
    return answer.get("dashboards") if isinstance(answer, dict) else None


ONE = TypeAdapter(Dashboard)
_MANY: TypeAdapter[list[Dashboard]] = TypeAdapter(
    Annotated[list[Dashboard], BeforeValidator(_inside_dashboards)]
)


async def fetch_dashboards(api: Api) -> list[Dashboard]:
    """Without their widgets."""
    return await api.get_pages(PATH, _MANY, _PAGE, lambda page: {"start": page * _PAGE, "count": _PAGE})


async def fetch_dashboard(account: Account, call: Call, id_or_link: str) -> Dashboard:
    dashboard_id = re.sub(r"^https://[^/]+/dashboard/([^/?#]+).*", r"\1", id_or_link.strip())
    if re.fullmatch(ID, dashboard_id):
        dashboard = await account.api.get(f"{PATH}/{dashboard_id}", ONE)
        variables = json.dumps((dashboard.model_extra or {}).get("template_variables"), ensure_ascii=False)
        if not call.hidden_servers & (_named(account, dashboard) | account.fleet.named_in(query=variables)):
            return dashboard
    raise NotFound(what=f"dashboard {dashboard_id[:40]}")


def _named(account: Account, dashboard: Dashboard) -> set[str]:
    return account.fleet.named_in(f"{dashboard.title} {dashboard.description or ''}")


def leaves(widgets: list[Widget], group: str = "") -> Iterator[tuple[str, Widget]]:
    """Each widget, also inside groups, with its group's title."""
    for widget in widgets:
        definition = widget.get("definition") or {}
        if definition.get("type") == "group":
            yield from leaves(definition.get("widgets") or [], definition.get("title") or "")
        else:
            yield group, widget


def queries_of(node: object) -> Iterator[str]:
    """Each kind of widget keeps its queries at another depth."""
    if isinstance(node, list):
        for each in node:
            yield from queries_of(each)
    elif isinstance(node, dict):
        for key, value in node.items():
            if key in ("q", "query") and isinstance(value, str):
                yield value
            else:
                yield from queries_of(value)


@dataclass(frozen=True, slots=True)
class Dashboards:
    account: Account

    async def datadog_dashboards(
        self, call: Call, search: str = "", dashboard_id: str | None = None
    ) -> Reply:
        """List dashboards, by words of the title or a server's name. With dashboard_id (or its URL): that
        one's widgets and queries."""
        try:
            return await (self._read(call, dashboard_id) if dashboard_id else self._list(call, search))
        except NotFound:
            raise
        except DatadogError as error:
            return blind(call, _WHAT, error.words)

    async def _list(self, call: Call, search: str) -> Reply:
        api, words, servers = self.account.api, search.casefold().split(), self.account.fleet.named_in(search)
        rows = []
        for each in await fetch_dashboards(api):
            named = _named(self.account, each) if servers or call.hidden_servers else set()
            is_match = all(word in each.title.casefold() for word in words) or named & servers
            if is_match and not named & call.hidden_servers:
                rows.append([each.id, clipped(each.title, 120), each.link(api)])
        title = _FOUND.fill(count=len(rows))
        return reply_with(call, lambda language: [table(title, _LIST_COLUMNS, rows, language)])

    async def _read(self, call: Call, dashboard_id: str) -> Reply:
        dashboard = await fetch_dashboard(self.account, call, dashboard_id)
        rows = []
        for group, widget in leaves(dashboard.widgets):
            definition = widget.get("definition") or {}
            title = " / ".join(filter(None, (group, definition.get("title"))))
            queries = "; ".join(queries_of(definition))
            if not call.hidden_servers & self.account.fleet.named_in(title, queries):
                rows.append([clipped(title, 120), str(definition.get("type")), clipped(queries, 300)])
        heading = Words.same(f"{clipped(dashboard.title, 120)} {dashboard.link(self.account.api)}")
        return reply_with(call, lambda language: [table(heading, _WIDGET_COLUMNS, rows, language)])
