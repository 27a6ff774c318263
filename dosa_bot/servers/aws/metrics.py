"""Reads CloudWatch metrics at the finest resolution that it still keeps."""

import asyncio
import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from dosa_bot.events import Event, Window
from dosa_bot.language import Language, Words
from dosa_bot.servers import series
from dosa_bot.servers.aws.api import Api
from dosa_bot.servers.aws.catalogue import NAMESPACES, Probe
from dosa_bot.servers.aws.failures import Unseen
from dosa_bot.servers.aws.inquiry import Inquiry
from dosa_bot.servers.aws.resources import Resource
from dosa_bot.servers.series import DAY, WEEK, Point, Trace
from dosa_bot.units import duration

_PERIODS = (60, 300, 900, 3600, 6 * 3600, 86400)
_MOST_POINTS = 360
_MOST_CHARTS = 2
_QUERIES_A_CALL = 500
_PUBLISHING_DELAY = timedelta(minutes=10)

METRICS = Words(ko="CloudWatch 지표", en="CloudWatch metrics")
_BASELINES = Words(ko="전일·전주 지표", en="metrics of the day and week before")
_NO_DATA = Words(ko="이 기간의 데이터가 CloudWatch에 없습니다.", en="CloudWatch has no data for this window.")
_NO_DATA_FIX = Words(
    ko="그때 실행 중이었는지, 이 엔진에 있는 지표인지 확인해 주세요. 지표는 455일간 보관됩니다.",
    en="Check that it was running then and that its engine has the metric. Metrics are kept for 455 days.",
)
_HOLE = Words(ko="{start}부터 {end}까지 데이터가 없습니다.", en="There is no data from {start} to {end}.")
_HOLE_FIX = Words(
    ko="멈췄거나 과부하였던 인스턴스는 지표를 보내지 못합니다. 그 시각의 이벤트를 확인해 주세요.",
    en="An instance that is down or overwhelmed sends no metrics. Look at the events of that time.",
)
_ALL_OF = Words(ko="{subject}의 모든 지표", en="every metric of {subject}")
_TITLE = Words(ko="{name} 지표, {span} ({period} 간격)", en="Metrics of {name}, {span} (every {period})")


@dataclass(frozen=True, slots=True)
class Readings:
    period: int
    traces: dict[Probe, Trace]

    def of(self, subject: str) -> dict[str, Trace]:
        return {probe.metric.name: trace for probe, trace in self.traces.items() if probe.subject == subject}


def period_for(window: Window, now: datetime) -> int:
    """Too fine a period for old data gives nothing at all. An hour is left for rounding and the call."""
    age = now - window.start + timedelta(hours=1)
    finest = 60 if age < timedelta(days=15) else 300 if age < timedelta(days=63) else 3600
    wanted = max(finest, (window.end.timestamp() - window.start.timestamp()) / _MOST_POINTS)
    return next((period for period in _PERIODS if period >= wanted), _PERIODS[-1])


async def read_metrics(inquiry: Inquiry, resource: Resource, probes: list[Probe]) -> Readings:
    api, window, now, gaps = inquiry.api, inquiry.window, inquiry.now, inquiry.gaps
    period = period_for(window, now)
    wanted: list[tuple[Probe, str]] = [(probe, probe.metric.statistic) for probe in probes]
    # An average over several minutes flattens a spike.
    spikes = {
        probe: "Minimum" if probe.metric.low_is_bad else "Maximum"
        for probe in probes
        if period > 60 and probe.metric.statistic == "Average"
    }
    earlier = [series.shifted(window, back) for back in (DAY, WEEK)]
    current, day_before, week_before = await asyncio.gather(
        gaps.attempt(METRICS, _fetch(api, resource, [*wanted, *spikes.items()], window, period)),
        *(
            gaps.attempt(_BASELINES, _fetch(api, resource, wanted, each, period_for(each, now)))
            for each in earlier
        ),
    )
    if current is None:
        return Readings(period, {})
    traces = {
        probe: Trace(
            f"{probe.metric.name} {probe.label}",
            current[probe, statistic],
            probe.metric.unit.show,
            day_before=(day_before or {}).get((probe, statistic), ()),
            week_before=(week_before or {}).get((probe, statistic), ()),
            spikes=current.get((probe, spikes.get(probe, "")), ()),
            low_is_bad=probe.metric.low_is_bad,
        )
        for probe, statistic in wanted
        if (probe, statistic) in current
    }
    return Readings(period, traces)


async def _fetch(
    api: Api, resource: Resource, wanted: list[tuple[Probe, str]], window: Window, period: int
) -> dict[tuple[Probe, str], list[Point]]:
    queries = [
        {
            "Id": f"m{index}",
            "MetricStat": {
                "Metric": {
                    "Namespace": NAMESPACES[resource.service],
                    "MetricName": probe.metric.name,
                    "Dimensions": [{"Name": name, "Value": value} for name, value in probe.dimensions],
                },
                "Period": period,
                "Stat": statistic,
            },
        }
        for index, (probe, statistic) in enumerate(wanted)
    ]
    step = min(period, 3600)
    start = datetime.fromtimestamp(window.start.timestamp() // step * step, UTC)
    end = datetime.fromtimestamp(math.ceil(window.end.timestamp() / step) * step, UTC)
    found: dict[tuple[Probe, str], list[Point]] = {}
    for first in range(0, len(queries), _QUERIES_A_CALL):
        results = await api.items(
            resource.account,
            "cloudwatch",
            "GetMetricData",
            "MetricDataResults",
            MetricDataQueries=queries[first : first + _QUERIES_A_CALL],
            StartTime=start,
            EndTime=end,
        )
        for result in results:
            if result.get("StatusCode") in ("Forbidden", "InternalError"):
                raise Unseen.from_code(result["StatusCode"], "cloudwatch:GetMetricData")
            probe, statistic = key = wanted[int(result["Id"][1:])]
            # A sum is given a minute, so that it means the same at every resolution.
            scale = probe.metric.scale * (60 / max(period, probe.metric.every) if statistic == "Sum" else 1)
            for at, value in zip(result["Timestamps"], result["Values"], strict=True):
                found.setdefault(key, []).append((at, value * scale))
    return {key: sorted(points) for key, points in found.items()}


def note_missing(inquiry: Inquiry, readings: Readings, probes: list[Probe], *, by_name: bool = False) -> None:
    """No data is a gap, never zero."""
    window, gaps = inquiry.window, inquiry.gaps
    if gaps.has(METRICS):
        return
    if not probes:
        gaps.add(METRICS, _NO_DATA, _NO_DATA_FIX)
    seen = {probe.metric for probe in readings.traces}
    for probe in probes:
        own = readings.of(probe.subject)
        if probe in readings.traces or (probe.metric.rank == "optional" and not by_name):
            continue
        if probe.metric.on in ("writer", "reader") and by_name and probe.metric in seen:
            continue  # It was looked for on both roles.
        what = Words.same(f"{probe.metric.name} {probe.subject}")
        gaps.add(what if own or by_name else _ALL_OF.fill(subject=probe.subject), _NO_DATA, _NO_DATA_FIX)
    for subject in dict.fromkeys(probe.subject for probe in readings.traces):
        times = sorted({at for trace in readings.of(subject).values() for at, _ in trace.points})
        start, end = max(
            zip([window.start, *times], [*times, window.end], strict=True), key=lambda pair: pair[1] - pair[0]
        )
        if end - start > _PUBLISHING_DELAY + timedelta(seconds=readings.period):
            why = _HOLE.fill(start=inquiry.clock(start), end=inquiry.clock(end))
            gaps.add(Words.same(subject), why, _HOLE_FIX)


def metric_events(inquiry: Inquiry, name: str, readings: Readings, language: Language) -> list[Event]:
    """The summary, and charts of the first metrics."""
    if not readings.traces:
        return []
    span, zone = inquiry.span, inquiry.zone
    title = _TITLE.say(language, name=name, span=span, period=duration(readings.period))
    events: list[Event] = [series.summary_table(title, list(readings.traces.values()), zone, language)]
    for metric in list(dict.fromkeys(probe.metric for probe in readings.traces))[:_MOST_CHARTS]:
        lines = [
            Trace(probe.subject, trace.points, spikes=trace.spikes)
            for probe, trace in readings.traces.items()
            if probe.metric == metric
        ]
        unit = metric.unit
        events.append(series.chart(f"{metric.name}, {span}", unit.chart, lines, zone, unit.chart_scale))
    return events
