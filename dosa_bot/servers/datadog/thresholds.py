"""Creates a threshold monitor for a server, from a template."""

import asyncio
import re
from dataclasses import dataclass
from datetime import UTC
from typing import Literal

from pydantic import BaseModel, ConfigDict, JsonValue, TypeAdapter

from dosa_bot.errors import DosaError
from dosa_bot.events import Window
from dosa_bot.language import Words
from dosa_bot.servers.datadog.account import Account
from dosa_bot.servers.datadog.catalogue import Metric, Target, show
from dosa_bot.servers.datadog.metrics import rolled_up, run_queries
from dosa_bot.servers.datadog.monitors import Monitor, fetch_monitors
from dosa_bot.servers.series import DAY
from dosa_bot.servers.toolset import BadCall, Call
from dosa_bot.servers.writes import Proposal, Write
from dosa_bot.tool_protocol import Outcome

_MONITOR = TypeAdapter(Monitor)
_CLOUD_DELAY_SECONDS = 900  # Without it, a monitor on CloudWatch data judges minutes that have yet to arrive.
_HANDLE = re.compile(r"@?[\w.+#-]+(@[\w.-]+)?")
_AMOUNT = re.compile(r"([0-9]{1,3}(?:,[0-9]{3})+|[0-9]{1,15}(?:\.[0-9]{1,6})?) ?(\S*)")
_SIZES = {"k": 1024, "m": 1024**2, "g": 1024**3, "t": 1024**4}
_FACTORS: dict[str | None, dict[str, float]] = {
    "%": {"": 1, "%": 1},
    "": {"": 1, "개": 1},
    "bytes": {prefix + suffix: size for prefix, size in _SIZES.items() for suffix in ("", "b", "ib")},
    "seconds": {"ms": 0.001, "s": 1, "초": 1, "m": 60, "min": 60, "분": 60, "h": 3600, "시간": 3600},
}
_EXAMPLES = {"%": "90%", "": "500", "bytes": "10GB", "seconds": "30s, 20ms"}

_TITLE = Words(ko="{server} 모니터 만들기", en="Create a monitor for {server}")
_ABOVE = Words(
    ko="{metric} {minutes}분 평균이 {amount} 초과", en="{metric} averages above {amount} for {minutes}m"
)
_BELOW = Words(
    ko="{metric} {minutes}분 평균이 {amount} 미만", en="{metric} averages below {amount} for {minutes}m"
)
_RULE = Words(
    ko="조건: 어느 인스턴스든 {rule}, 또는 데이터 끊김",
    en="Alerts when, on any instance, {rule}, or data stops",
)
_QUERY = Words(ko="쿼리: {query}", en="Query: {query}")
_NOTIFIES = Words(ko="알림 대상: {handles}", en="Notifies: {handles}")
_NOBODY = Words(
    ko="알림 대상이 없어 Datadog 화면에만 표시됩니다.", en="It notifies nobody, and shows only in Datadog."
)
_LATELY = Words(ko="지난 24시간 범위: {low} ~ {high}", en="In the last 24 hours it ran from {low} to {high}.")
_DONE = Words(
    ko="모니터 '{name}' 생성 완료. 되돌리려면 Datadog에서 삭제해 주세요.",
    en="Created the monitor '{name}'. To undo, delete it in Datadog.",
)


class BadThreshold(DosaError):
    ko = "'{given}': {metric} 임계값으로 읽을 수 없습니다. {example}처럼 적어 주세요."
    en = "'{given}' is no threshold for {metric}. Write it like {example}."


class NothingToWatch(DosaError):
    ko = (
        "지난 24시간 동안 `{query}` 데이터가 없어, 모니터를 만들어도 감시할 수 없습니다. "
        "`datadog_scope`와 연동을 확인해 주세요."
    )
    en = (
        "`{query}` had no data in the last 24 hours, so a monitor would watch nothing. Check `datadog_scope`."
    )


class AlreadyWatched(DosaError):
    ko = "같은 조건의 모니터가 이미 있습니다: {link}"
    en = "A monitor with this very condition exists already: {link}"


class NewMonitor(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    type: Literal["query alert"] = "query alert"
    name: str
    query: str
    message: str
    tags: list[str]
    options: dict[str, JsonValue]


@dataclass(frozen=True, slots=True)
class Thresholds:
    account: Account

    def write(self) -> Write[NewMonitor]:
        return Write(NewMonitor, self.create_monitor, self._apply, self._verify)

    async def create_monitor(
        self,
        call: Call,
        server: str,
        metric: str,
        threshold: str,
        minutes: int = 10,
        notify: list[str] | None = None,
    ) -> Proposal[NewMonitor]:
        """Create a Datadog monitor on a server's metric (a short name of datadog_metrics). threshold: with
        its unit, such as 90%, 10GB, 30s. notify: Datadog handles that the asker gave, such as @slack-dba."""
        if not 1 <= minutes <= 1440 or not all(_HANDLE.fullmatch(each) for each in notify or ()):
            raise BadCall(
                tool="create_monitor", problem="minutes is 1 to 1440, and a handle is like @slack-dba."
            )
        fleet = self.account.fleet
        target = Target.of(fleet, fleet.server(call, server))
        fleet.check_scope(call, target.scope)
        chosen = target.metric(metric, only_known=True)
        amount = _read_amount(threshold, chosen)
        critical = f"{amount / chosen.scale:.9f}".rstrip("0").rstrip(".")
        # Grouped by the server's own tags, or no downtime on them could mute it.
        watched = target.query(chosen, by_scope=True)
        query = f"avg(last_{minutes}m):{watched} {'<' if chosen.low_is_bad else '>'} {critical}"
        values, twins = await asyncio.gather(self._last_day(target, chosen), fetch_monitors(self.account.api))
        if not values:
            raise NothingToWatch(query=target.query(chosen))
        if twin := next((each for each in twins if each.query == query), None):
            raise AlreadyWatched(link=self._link(twin))

        handles = " ".join(f"@{each.removeprefix('@')}" for each in notify or ())
        rule = (_BELOW if chosen.low_is_bad else _ABOVE).fill(
            metric=chosen.label, minutes=minutes, amount=show(amount, chosen.unit)
        )
        name = f"[{target.server}] {rule.say(call.language)}"
        options: dict[str, JsonValue] = {
            "thresholds": {"critical": float(critical)},
            "notify_no_data": True,
            "no_data_timeframe": max(2 * minutes, 30),
            "require_full_window": False,
            "include_tags": True,
        }
        if chosen.name.startswith("aws."):
            options["evaluation_delay"] = _CLOUD_DELAY_SECONDS
        payload = NewMonitor(
            name=name,
            query=query,
            message=f"{name} {handles}".rstrip(),
            tags=["created_by:dosa"],
            options=options,
        )
        lines = [
            _RULE.fill(rule=rule),
            _LATELY.fill(low=show(min(values), chosen.unit), high=show(max(values), chosen.unit)),
            _NOTIFIES.fill(handles=handles) if handles else _NOBODY,
            _QUERY.fill(query=query),
        ]
        return Proposal(_TITLE.fill(server=target.server), lines, fleet.covered_by(target.scope), payload)

    async def _last_day(self, target: Target, metric: Metric) -> list[float]:
        now = self.account.now().astimezone(UTC)
        window = Window(start=now - DAY, end=now)
        queries = [rolled_up(target.query(metric), how, window) for how in ("min", "max")]
        lines = await run_queries(self.account.api, queries, window)
        return [value for line in lines for _, value in line.points(metric.scale)]

    async def _apply(self, call: Call, new: NewMonitor, write_id: str) -> Outcome:
        if already := await self._verify(call, new, write_id):
            return already
        body = new.model_dump() | {"tags": [*new.tags, _tag(write_id)]}
        return self._done(await self.account.api.write("POST", "/api/v1/monitor", _MONITOR, body))

    async def _verify(self, call: Call, new: NewMonitor, write_id: str) -> Outcome | None:
        found = await fetch_monitors(self.account.api, monitor_tags=_tag(write_id))
        return next((self._done(each) for each in found if _tag(write_id) in each.tags), None)

    def _done(self, monitor: Monitor) -> Outcome:
        return Outcome(state="done", summary=_DONE.fill(name=monitor.title), link=self._link(monitor))

    def _link(self, monitor: Monitor) -> str:
        return self.account.api.link(f"/monitors/{monitor.id}")


def _tag(write_id: str) -> str:
    """In hex, because Datadog lower-cases a tag and tidies its underscores."""
    return f"dosa_write:{write_id.encode().hex()}"


def _read_amount(text: str, metric: Metric) -> float:
    """A size or a time needs its unit: a bare 10 may be bytes or gigabytes."""
    match = _AMOUNT.fullmatch(text.strip().lower())
    factor = _FACTORS[metric.unit].get(match[2]) if match else None
    amount = float(match[1].replace(",", "")) * factor if match and factor else None
    # `0.9` for CPU is more likely meant as 90% than as 0.9%.
    if amount is None or (metric.unit == "%" and not 1 <= amount < 100) or (metric.low_is_bad and not amount):
        raise BadThreshold(given=text[:40], metric=metric.label, example=_EXAMPLES[metric.unit or ""])
    return amount
