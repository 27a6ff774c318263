"""Metric queries of any age, summarised in code."""

import asyncio
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import partial

from pydantic import BaseModel, TypeAdapter

from dosa_bot.events import Event, Gap, Window
from dosa_bot.language import Language, Words
from dosa_bot.servers import series
from dosa_bot.servers.briefing import reply_with
from dosa_bot.servers.datadog.account import Account, blind, clipped
from dosa_bot.servers.datadog.api import Api, DatadogError, Rejected
from dosa_bot.servers.datadog.catalogue import Metric, Target, Unit, show
from dosa_bot.servers.series import Point, Trace
from dosa_bot.servers.toolset import BadCall, Call, Reply
from dosa_bot.when import read_window, say_moment, say_window

MAX_QUERY = 1000
_MAX_METRICS = 8
_MAX_SERIES = 12
_POINTS = 720  # Datadog averages on its own past 1,500
_CLOUD_DELAY = timedelta(minutes=30)  # CloudWatch metrics reach Datadog up to about 20 minutes late
_ONE_TERM = re.compile(r"(?:(?:avg|sum|min|max):)?[\w.]+\{[^}]*\}(?: ?by ?\{[^}]*\})?")
_CHART_UNITS = {"bytes": ("GB", 1024**-3), "seconds": ("s", 1), "%": ("%", 1)}

_WHAT = Words(ko="Datadog 지표", en="Datadog metrics")
_EARLIER = Words(ko="전일·전주 비교", en="the day and the week before")
_EMPTY = Words(
    ko="{window}에 `{query}` 데이터가 없습니다. 0이라는 뜻이 아닙니다.",
    en="`{query}` has no data in {window}. That does not mean zero.",
)
_EMPTY_FIX = Words(
    ko="태그(`datadog_scope`)와 Datadog 연동이 이 지표를 수집하는지 확인해 주세요.",
    en="Check the tags (`datadog_scope`), and that the Datadog integration collects this metric.",
)
_STOPPED = Words(ko="{moment} 이후로 데이터가 없습니다.", en="There is no data after {moment}.")
_CUT = Words(
    ko="{metric}: {total}개 중 가장 나쁜 {shown}개만 표시합니다.",
    en="{metric}: the worst {shown} of {total}.",
)
_AS_WRITTEN = Words(
    ko="쿼리를 그대로 실행했습니다. `.rollup(max)`가 없으면 짧은 스파이크는 평균에 묻힙니다.",
    en="The query ran as written. Without `.rollup(max)`, short spikes are averaged away.",
)


class _Unit(BaseModel):
    family: str | None = None
    name: str | None = None
    scale_factor: float = 1


class Line(BaseModel):
    """One series of an answer."""

    query_index: int = 0
    tag_set: list[str] = []
    pointlist: list[tuple[float, float | None]] = []
    unit: list[_Unit | None] | None = None

    def points(self, scale: float) -> list[Point]:
        return [
            (datetime.fromtimestamp(ms / 1000, UTC), value * scale)
            for ms, value in self.pointlist
            if value is not None and math.isfinite(value)
        ]


class _Answer(BaseModel):
    status: str
    error: str | None = None
    series: list[Line] = []


_ANSWER = TypeAdapter(_Answer)


async def run_queries(api: Api, queries: Sequence[str], window: Window) -> list[Line]:
    span = {"from": int(window.start.timestamp()), "to": int(window.end.timestamp())}
    answer = await api.get("/api/v1/query", _ANSWER, {**span, "query": ",".join(queries)})
    if answer.status != "ok":  # A query that does not parse comes back with HTTP 200.
        raise Rejected(why=clipped(answer.error or answer.status, 300))
    return answer.series


def rolled_up(query: str, how: str, window: Window) -> str:
    return f"{query}.rollup({how}, {_step_seconds(window)})"


def _step_seconds(window: Window) -> int:
    return 60 * math.ceil((window.end.timestamp() - window.start.timestamp()) / _POINTS / 60)


@dataclass(frozen=True, slots=True)
class _Reading:
    metric: Metric
    query: str
    traces: list[Trace]  # Worst first


@dataclass(frozen=True, slots=True)
class Metrics:
    account: Account

    async def datadog_metrics(
        self,
        call: Call,
        server: str | None = None,
        metrics: list[str] | None = None,
        query: str | None = None,
        when: str = "last 1h",
    ) -> Reply:
        """Mean, peak and change against a day and a week before, with a chart, for each instance of a server.
        Any age. metrics: cpu, connections, memory, storage, replica_lag, read_latency, write_latency,
        deadlocks, or Datadog names. Or a whole Datadog query instead. when: the asker's phrase, or ISO
        START/END."""
        fleet, zone = self.account.fleet, self.account.zone
        window = read_window(when, self.account.now())
        name = fleet.server(call, server).name if server else None
        if query and not metrics and len(query) <= MAX_QUERY:
            fleet.check_query(call, query)
            asked = [(Metric(Words.same(clipped(query, 120)), query), query.strip())]
        elif server and not query and len(metrics or ()) <= _MAX_METRICS:
            target = Target.of(fleet, fleet.server(call, server))
            fleet.check_scope(call, target.scope)
            chosen = dict.fromkeys(
                target.metric(each) for each in metrics or ("cpu", "connections", "memory")
            )
            asked = [(metric, target.query(metric)) for metric in chosen]
        else:
            problem = f"give a server and up to {_MAX_METRICS} metrics, or a query ({MAX_QUERY} characters)."
            raise BadCall(tool="datadog_metrics", problem=problem)

        # Arithmetic on each period's highest values would be another sum than the one that was asked for.
        is_rolled = all(_ONE_TERM.fullmatch(text) for _, text in asked)
        means = [rolled_up(text, "avg", window) if is_rolled else text for _, text in asked]
        worsts = [rolled_up(text, "min" if m.low_is_bad else "max", window) for m, text in asked if is_rolled]
        local = Window(start=window.start.astimezone(zone), end=window.end.astimezone(zone))
        lines, *earlier = await asyncio.gather(
            self._lines(call, means + worsts, window),
            *(self._lines(call, means, series.shifted(local, back)) for back in (series.DAY, series.WEEK)),
        )
        if isinstance(lines, DatadogError):
            return blind(call, _WHAT, lines.words, name)
        before = [[] if isinstance(each, DatadogError) else each for each in earlier]
        failure = next((each for each in earlier if isinstance(each, DatadogError)), None)

        def summarise() -> Reply:
            spikes_at = len(asked) if is_rolled else None
            readings = [_reading(at, *each, lines, spikes_at, before) for at, each in enumerate(asked)]
            return reply_with(call, partial(self._events, name, window, readings, is_rolled, failure))

        return await asyncio.to_thread(summarise)

    async def _lines(self, call: Call, queries: list[str], window: Window) -> list[Line] | DatadogError:
        try:
            lines = await run_queries(self.account.api, queries, window)
        except DatadogError as error:
            return error
        hidden = call.hidden_servers
        return [line for line in lines if not (hidden and hidden & self.account.fleet.owners(line.tag_set))]

    def _events(
        self,
        server: str | None,
        window: Window,
        readings: list[_Reading],
        is_rolled: bool,
        failure: DatadogError | None,
        language: Language,
    ) -> list[Event]:
        zone = self.account.zone
        said = say_window(window, zone).say(language)
        silence = max(_CLOUD_DELAY, timedelta(seconds=3 * _step_seconds(window)))
        rows: list[Trace] = []
        charts: list[Event] = []
        gaps: list[Event] = []
        notices = [] if is_rolled else [_AS_WRITTEN.say(language)]
        for reading in readings:
            label, traces = reading.metric.label.say(language), reading.traces[:_MAX_SERIES]
            if not traces:
                why = _EMPTY.say(language, query=reading.query, window=said)
                gaps.append(Gap(server=server, what=label, why=why, fix=_EMPTY_FIX.say(language)))
                continue
            if len(reading.traces) > len(traces):
                notices.append(_CUT.say(language, metric=label, shown=len(traces), total=len(reading.traces)))
            for trace in traces:
                rows.append(replace(trace, name=f"{label} {trace.name}".strip()))
                if window.end - trace.points[-1][0] > silence:
                    why = _STOPPED.say(language, moment=say_moment(trace.points[-1][0], zone))
                    gaps.append(Gap(server=server, what=rows[-1].name, why=why))
            unit, scale = _CHART_UNITS.get(reading.metric.unit or "", ("", 1))
            named = [replace(trace, name=trace.name or label) for trace in traces]
            charts.append(series.chart(f"{server or ''} {label}".strip(), unit, named, zone, scale))
        if not rows:
            return gaps
        if failure:
            gaps.append(Gap(server=server, what=_EARLIER.say(language), why=failure.say(language)))
        summary = series.summary_table(f"{server or 'Datadog'}, {said}", rows, zone, language)
        return [summary.model_copy(update={"notice": " ".join(notices) or None}), *charts, *gaps]


def _reading(
    at: int, metric: Metric, query: str, lines: list[Line], spikes_at: int | None, before: list[list[Line]]
) -> _Reading:
    # A query that ran as written may be several, and all that came back is its own.
    own = [line for line in lines if spikes_at is None or line.query_index == at]
    if metric.unit is None and own:
        unit, scale = _reported_unit(own[0])
        metric = replace(metric, unit=unit, scale=scale)
    day, week, now = ({(line.query_index, *line.tag_set): line for line in each} for each in (*before, lines))
    is_several = len({line.query_index for line in own}) > 1
    if is_several:
        metric = replace(metric, unit="", scale=1)

    def points(among: dict[tuple[object, ...], Line], index: int, like: Line) -> list[Point]:
        line = among.get((index, *like.tag_set))
        return line.points(metric.scale) if line else []

    traces = [
        Trace(
            name=(f"#{line.query_index + 1} " if is_several else "")
            + ",".join(tag.partition(":")[2] or tag for tag in line.tag_set),
            points=means,
            show=partial(show, unit=metric.unit),
            day_before=points(day, line.query_index, line),
            week_before=points(week, line.query_index, line),
            spikes=() if spikes_at is None else points(now, spikes_at + at, line),
            low_is_bad=metric.low_is_bad,
        )
        for line in own
        if (means := line.points(metric.scale))
    ]
    return _Reading(
        metric, query, sorted(traces, key=lambda each: each.worst[1], reverse=not metric.low_is_bad)
    )


def _reported_unit(line: Line) -> tuple[Unit, float]:
    match line.unit:
        case [_Unit(name="percent"), None] | [_Unit(name="percent")]:
            return "%", 1
        case [_Unit(family="bytes" | "time") as unit, None] | [_Unit(family="bytes" | "time") as unit]:
            return "bytes" if unit.family == "bytes" else "seconds", unit.scale_factor
    return "", 1
