"""A strict Datadog on loopback. Every body is checked against the official client's models.

    async with Datadog() as datadog:                 # give Dosa `Settings(**datadog.settings())`
        datadog.add_monitor("CPU", query, groups={"host:a": "Alert"})
        datadog.add_series("aws.rds.cpuutilization", ["host:a"], lambda at: 12.0)
        datadog.fail("POST", "/api/v2/downtime", "lose")    # it happens, and no answer comes
        datadog.live_downtimes, datadog.writes, datadog.refusals

Another process needs only `datadog.environment()`. `python -m tests.standins.datadog` prints the same as
JSON and serves until it is ended; it takes `fail`'s arguments at POST /_standin/fail, and shows what it
holds at GET /_standin/state.
"""

import asyncio
import copy
import itertools
import json
import re
import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from statistics import fmean

from aiohttp import web

from tests.standins.datadog_rules import Refusal, check_model, check_scope, matches, parse_queries

API_KEY, APP_KEY = "stand-in-api-key", "stand-in-app-key"


@dataclass
class Fault:
    method: str
    path: str
    how: int | str
    times: int
    reset: int
    reached: asyncio.Event = field(default_factory=asyncio.Event)
    release: asyncio.Event = field(default_factory=asyncio.Event)


class Datadog:
    def __init__(self, clock=lambda: datetime.now(UTC), delay=0):
        self.clock, self.delay = clock, delay
        self.downtimes, self.monitors, self.dashboards, self.series = {}, {}, {}, []
        self.requests = []  # (method, path, query string as a dict, body)
        self.refusals = []  # Why each 400 was given
        self._faults = []
        self._ids = itertools.count(1001)

    async def __aenter__(self):
        app = web.Application(middlewares=[self._guard])
        app.add_routes(
            [
                web.get("/api/v1/query", self._query),
                web.get("/api/v1/monitor", self._list_monitors),
                web.post("/api/v1/monitor", self._create_monitor),
                web.get("/api/v2/downtime", self._list_downtimes),
                web.post("/api/v2/downtime", self._create_downtime),
                web.get("/api/v2/downtime/{id}", self._get_downtime),
                web.patch("/api/v2/downtime/{id}", self._update_downtime),
                web.delete("/api/v2/downtime/{id}", self._cancel_downtime),
                web.get("/api/v1/dashboard", self._list_dashboards),
                web.post("/api/v1/dashboard", self._put_dashboard),
                web.get("/api/v1/dashboard/{id}", self._get_dashboard),
                web.put("/api/v1/dashboard/{id}", self._put_dashboard),
                web.get("/_standin/state", self._state),
                web.post("/_standin/fail", self._fail),
            ]
        )
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        return self

    async def __aexit__(self, *_):
        for fault in self._faults:
            fault.release.set()
        await self._runner.cleanup()

    def settings(self):
        return {"dd_host": self.url, "dd_api_key": API_KEY, "dd_app_key": APP_KEY}

    def environment(self):
        return {name.upper(): value for name, value in self.settings().items()}

    def fail(self, method, path, how, times=1, reset=0):
        """Spoil the next requests whose path starts so. `how` is a status, or:

        "drop"   cut the connection before doing it      "lose"   do it, then cut the connection
        "error"  do it, then answer 500                  "junk"   do it, then answer 200 with HTML
        "hold"   do it, set `.reached`, and answer only on `.release.set()`: the moment to end a process
        """
        self._faults.append(Fault(method, path, how, times, reset))
        return self._faults[-1]

    @property
    def writes(self):
        return [(method, path, body) for method, path, _, body in self.requests if method != "GET"]

    @property
    def live_downtimes(self):
        shown = [self._downtime(each) for each in self.downtimes]
        return [
            {"id": each["id"], **each["attributes"]}
            for each in shown
            if each["attributes"]["status"] in ("active", "scheduled")
        ]

    def add_series(self, metric, tags, value_at, unit=None):
        """`value_at` gives each minute's sample, or None."""
        self.series.append((metric, tags, value_at, unit))

    def add_monitor(self, name, query, groups=None, tags=(), **more):
        """`groups` maps each group's name to its status. A simple alert has the one group `*`."""
        groups = {"*": "OK"} if groups is None else groups
        since = int(self.clock().timestamp()) - 600
        states = {
            key: {"name": key, "status": each, "last_triggered_ts": since} for key, each in groups.items()
        }
        overall = next((each for each in ("Alert", "Warn", "OK") if each in groups.values()), "No Data")
        number = next(self._ids)
        self.monitors[number] = {"type": "query alert", **more} | {
            "id": number,
            "name": name,
            "query": query,
            "tags": [tag.lower() for tag in tags],
            "overall_state": overall,
            "state": {"groups": states},
        }
        return number

    def add_downtime(self, scope, start=None, end=None, **attributes):
        key = str(uuid.uuid4())
        schedule = {
            "start": (start or self.clock()).astimezone(UTC).isoformat(),
            "end": end and end.astimezone(UTC).isoformat(),
        }
        self.downtimes[key] = {
            "scope": scope,
            "schedule": schedule,
            "message": None,
            "canceled": None,
            "monitor_identifier": {"monitor_tags": ["*"]},
        } | attributes
        return key

    def add_dashboard(self, title, widgets=(), **more):
        key = f"abc-{next(self._ids):06}"
        key = f"{key[:7]}-{key[7:]}"
        self._store_dashboard(
            key, {"title": title, "layout_type": "ordered", "widgets": list(widgets)} | more
        )
        return key

    @web.middleware
    async def _guard(self, request, handler):
        if request.path.startswith("/_standin/"):
            return await handler(request)
        body = await request.json() if request.can_read_body else None
        self.requests.append((request.method, request.path, dict(request.query), copy.deepcopy(body)))
        await asyncio.sleep(self.delay)
        if (request.headers.get("DD-API-KEY"), request.headers.get("DD-APPLICATION-KEY")) != (
            API_KEY,
            APP_KEY,
        ):
            return web.json_response({"errors": ["Forbidden"]}, status=403)
        due = (
            f
            for f in self._faults
            if f.times and f.method == request.method and request.path.startswith(f.path)
        )
        fault = next(due, None)
        how = fault and fault.how
        if fault:
            fault.times -= 1
        if isinstance(how, int):
            headers = {"X-RateLimit-Reset": str(fault.reset)} if how == 429 else {}
            return web.json_response({"errors": [f"Stand-in {how}"]}, status=how, headers=headers)
        try:
            if body is not None and request.content_type != "application/json":
                raise Refusal("the body must be application/json")
            answer = None if how == "drop" else await handler(request)
        except Refusal as refusal:
            self.refusals.append(str(refusal))
            return web.json_response({"errors": [str(refusal)]}, status=400)
        if how == "hold":
            fault.reached.set()
            await fault.release.wait()
        if how in ("drop", "lose"):
            request.transport.abort()
        if how == "error":
            return web.json_response({"errors": ["Internal Server Error"]}, status=500)
        if how == "junk":
            return web.Response(text="<html>Gateway</html>", content_type="text/html")
        return web.Response(status=204) if answer is None else web.json_response(answer)

    async def _state(self, request):
        held = {"monitors": self.monitors, "dashboards": self.dashboards, "refusals": self.refusals}
        return web.json_response({"live_downtimes": self.live_downtimes, "writes": self.writes} | held)

    async def _fail(self, request):
        self.fail(**await request.json())
        return web.Response(status=204)

    async def _query(self, request):
        query = _parameters(request, "from", "to", "query")
        start, end = int(query["from"]), int(query["to"])
        if not start < end < 10**11:
            raise Refusal("from and to are seconds, and from comes first")
        terms = parse_queries(query["query"])
        if terms is None:
            return {"status": "error", "error": f"Error parsing query: {query['query']}"}
        lines = []
        for index, term in enumerate(terms):
            # Without a rollup, or with too fine a one, Datadog averages down on its own.
            step = max(term.step or (end - start) // 300, -(-(end - start) // 1500), 60)
            how = {"max": max, "min": min, "sum": sum}
            groups = {}
            for metric, tags, value_at, unit in self.series:
                if metric == term.metric and matches(term.filter, tags):
                    keys = tuple(
                        next((t for t in tags if t.startswith(f"{key}:")), f"{key}:N/A") for key in term.by
                    )
                    groups.setdefault(keys, ([], unit))[0].append(value_at)
            for keys, (sources, unit) in groups.items():
                points = []
                for at in range(-(-start // step) * step, end, step):
                    minutes = [
                        datetime.fromtimestamp(each, UTC) for each in range(at, min(at + step, end), 60)
                    ]
                    samples = [[v for v in map(source, minutes) if v is not None] for source in sources]
                    rolled = [how.get(term.rollup, fmean)(each) for each in samples if each]
                    points.append(
                        [at * 1000.0, float(how.get(term.across, fmean)(rolled)) if rolled else None]
                    )
                if any(value is not None for _, value in points):
                    line = {
                        "metric": term.metric,
                        "query_index": index,
                        "tag_set": list(keys),
                        "pointlist": points,
                    }
                    lines.append(line | {"unit": unit and [unit, None]})
        return {"status": "ok", "series": lines}

    async def _list_monitors(self, request):
        query = _parameters(request, "group_states", "with_downtimes", "monitor_tags", "page", "page_size")
        size, page = int(query.get("page_size", 100)), int(query.get("page", 0))
        if size > 1000:
            raise Refusal("page_size is at most 1000")
        wanted = set(filter(None, query.get("monitor_tags", "").split(",")))
        found = [dict(each) for each in self.monitors.values() if wanted <= set(each["tags"])]
        found = found[page * size : (page + 1) * size] if "page" in query else found
        for monitor in found:
            if "with_downtimes" in query:
                monitor["matching_downtimes"] = [
                    {"id": 1, "scope": each["scope"].split(" AND ")}
                    for each in self.live_downtimes
                    if each["status"] == "active"
                    and any(matches(each["scope"], group.split(",")) for group in monitor["state"]["groups"])
                ]
            if "group_states" not in query:
                del monitor["state"]
        return found

    async def _create_monitor(self, request):
        body = check_model("v1", "Monitor", await request.json())
        rule = re.fullmatch(r"avg\(last_\d+[mhd]\):(.+) [<>]=? (\d+(?:\.\d+)?)", body["query"])
        if not rule or parse_queries(rule[1]) is None:
            raise Refusal("The value provided for parameter 'query' is invalid")
        if float(rule[2]) != body["options"]["thresholds"]["critical"]:
            raise Refusal("Alert threshold does not match that used in the query")
        return self.monitors[self.add_monitor(**body, groups={})]

    def _downtime(self, key):
        if key not in self.downtimes:
            raise web.HTTPNotFound(text='{"errors":["Downtime not found"]}', content_type="application/json")
        attributes, now = self.downtimes[key], self.clock()
        start, end = (_instant(attributes["schedule"].get(edge)) for edge in ("start", "end"))
        status = "ended" if end and end <= now else "scheduled" if start and start > now else "active"
        status = "canceled" if attributes["canceled"] else status
        return {"id": key, "type": "downtime", "attributes": attributes | {"status": status}}

    def _times(self, schedule, kept_start=None):
        start, end = _instant(schedule.get("start")), _instant(schedule.get("end"))
        if any(each and each.utcoffset() != timedelta() for each in (start, end)):
            raise Refusal("times must have a UTC offset of zero")
        if (start and start != kept_start and start < self.clock()) or (end and end <= self.clock()):
            raise Refusal("Downtime cannot be scheduled in the past")
        if start and end and end <= start:
            raise Refusal("the end must come after the start")
        return start or self.clock(), end

    async def _list_downtimes(self, request):
        query = _parameters(request, "current_only", "page[offset]", "page[limit]")
        offset, limit = int(query.get("page[offset]", 0)), int(query.get("page[limit]", 30))
        found = [self._downtime(each) for each in self.downtimes]
        if query.get("current_only") == "true":
            found = [each for each in found if each["attributes"]["status"] == "active"]
        return {
            "data": found[offset : offset + limit],
            "meta": {"page": {"total_filtered_count": len(found)}},
        }

    async def _create_downtime(self, request):
        attributes = check_model("v2", "DowntimeCreateRequest", await request.json())["data"]["attributes"]
        scope = check_scope(attributes.pop("scope"))
        key = self.add_downtime(scope, *self._times(attributes.pop("schedule", {})), **attributes)
        return {"data": self._downtime(key)}

    async def _get_downtime(self, request):
        return {"data": self._downtime(request.match_info["id"])}

    async def _update_downtime(self, request):
        key = request.match_info["id"]
        held = self._downtime(key)["attributes"]
        sent = check_model("v2", "DowntimeUpdateRequest", await request.json())["data"]
        if sent["id"] != key or held["status"] in ("canceled", "ended"):
            raise Refusal("this downtime cannot be updated")
        if schedule := sent["attributes"].get("schedule"):
            start, end = self._times(schedule, _instant(held["schedule"]["start"]))
            sent["attributes"]["schedule"] = {
                "start": start.astimezone(UTC).isoformat(),
                "end": end and end.isoformat(),
            }
        self.downtimes[key] |= sent["attributes"]
        return {"data": self._downtime(key)}

    async def _cancel_downtime(self, request):
        self.downtimes[self._downtime(request.match_info["id"])["id"]]["canceled"] = self.clock().isoformat()

    async def _list_dashboards(self, request):
        query = _parameters(request, "start", "count")
        start, count = int(query.get("start", 0)), int(query.get("count", 100))
        kept = ("id", "title", "description", "layout_type", "url", "modified_at")
        found = list(self.dashboards.values())[start : start + count]
        return {"dashboards": [{key: each.get(key) for key in kept} for each in found]}

    async def _get_dashboard(self, request):
        if request.match_info["id"] not in self.dashboards:
            raise web.HTTPNotFound(text='{"errors":["Dashboard not found"]}', content_type="application/json")
        return self.dashboards[request.match_info["id"]]

    async def _put_dashboard(self, request):
        held = await self._get_dashboard(request) if request.method == "PUT" else {}
        body = await request.json()
        # What Datadog itself gave out is taken back, though the client's models may be too old to know it.
        own = {
            key: value
            for key, value in body.items()
            if key in ("title", "layout_type") or held.get(key) != value
        }
        own["widgets"] = [each for each in body["widgets"] if each not in held.get("widgets", ())]
        check_model("v1", "Dashboard", own)
        is_placed = body["layout_type"] == "free" or body.get("reflow_type") == "fixed"
        if any(("layout" in each) != is_placed for each in body["widgets"]):
            raise Refusal(
                "every widget needs a layout on a fixed dashboard, and none may have one on another"
            )
        return self._store_dashboard(held.get("id") or self.add_dashboard(body["title"]), body)

    def _store_dashboard(self, key, body):
        """Replaces everything, as Datadog's PUT does."""
        widgets = [{"id": next(self._ids)} | each for each in body["widgets"]]
        own = {
            "id": key,
            "url": f"/dashboard/{key}",
            "modified_at": self.clock().isoformat(),
            "widgets": widgets,
        }
        self.dashboards[key] = body | own
        return self.dashboards[key]


def _instant(text):
    return text and datetime.fromisoformat(text)


def _parameters(request, *known):
    if unknown := set(request.query) - set(known):
        raise Refusal(f"unknown parameters {sorted(unknown)}")
    return request.query


async def _serve():
    async with Datadog() as datadog:
        print(json.dumps(datadog.environment()), flush=True)
        await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_serve())
