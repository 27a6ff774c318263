"""Performance Insights: average active sessions, and who or what they were."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from dosa_bot.events import Event
from dosa_bot.language import Language, Words
from dosa_bot.servers import series
from dosa_bot.servers.aws.failures import Unseen
from dosa_bot.servers.aws.inquiry import Inquiry
from dosa_bot.servers.aws.masks import mask_statement
from dosa_bot.servers.aws.resources import Instance, Resource
from dosa_bot.servers.aws.tables import Listing, shorten
from dosa_bot.servers.series import Point, Trace, number

By = Literal["wait", "sql", "user", "host"]

_GROUPS: dict[By, tuple[str, str]] = {
    "wait": ("db.wait_event", "name"),
    "sql": ("db.sql_tokenized", "statement"),
    "user": ("db.user", "name"),
    "host": ("db.host", "name"),
}
_LOAD = "db.load.avg"
_PERIODS = (60, 300, 3600, 86400)
_MOST_POINTS = 350
_TOP = 8
_CUT_AT_BYTES = 495  # AWS cuts at 500, and may drop a character that the cut splits.

_WHAT = Words(ko="{id}의 부하 내역", en="the load of {id}")
_OFF = Words(ko="Performance Insights가 꺼져 있습니다.", en="Performance Insights is switched off.")
_SWITCH_ON = Words(
    ko="인스턴스 설정에서 켜 주세요. 재시작은 필요 없습니다.",
    en="Switch it on in the instance's settings; that needs no restart.",
)
_NO_DATA = Words(
    ko="이 기간의 데이터가 Performance Insights에 없습니다.",
    en="Performance Insights has no data for this window.",
)
_RETENTION = Words(
    ko="기본 보관 기간은 7일입니다. 더 오래된 기간은 CloudWatch 지표로 확인해 주세요.",
    en="It keeps 7 days by default. For older times, use CloudWatch metrics.",
)
_TITLE = Words(
    ko="{id} 부하, {span}: 활성 세션 평균 {mean}, 최고 {peak}({at}), vCPU {vcpus}개",
    en="Load of {id}, {span}: {mean} active sessions on average, peak {peak} at {at}, {vcpus} vCPUs",
)
_COLUMNS = Words(ko="기준|비중|세션|최고|시각|이름", en="by|share|sessions|peak|at|name")
_CHART = Words(ko="{id} 부하, {span}", en="Load of {id}, {span}")
_SESSIONS = Words(ko="활성 세션", en="active sessions")
_TOTAL = Words(ko="전체", en="total")


@dataclass(frozen=True, slots=True)
class Share:
    by: By
    name: str  # SQL is masked
    points: list[Point]
    cut_digest: str | None = None  # The digest's id, if its text is incomplete


@dataclass(frozen=True, slots=True)
class Load:
    period: int
    total: list[Point]
    shares: list[Share]

    def top(self, by: By, start: datetime, end: datetime) -> list[tuple[Share, float]]:
        """Each with its part of the whole load between two times, largest first."""

        step = timedelta(seconds=self.period)

        def amount(points: list[Point]) -> float:
            return sum(value for at, value in points if start - step < at < end)

        whole = amount(self.total)
        parts = [(each, amount(each.points) / whole) for each in self.shares if whole and each.by == by]
        return sorted((part for part in parts if part[1]), key=lambda part: -part[1])

    def top_overall(self, by: By) -> list[tuple[Share, float]]:
        return self.top(by, self.total[0][0], self.total[-1][0] + timedelta(seconds=self.period))


async def read_load(
    inquiry: Inquiry, resource: Resource, instance: Instance, groups: list[By]
) -> Load | None:
    return await inquiry.gaps.attempt(_WHAT.fill(id=instance.id), _read(inquiry, resource, instance, groups))


async def _read(inquiry: Inquiry, resource: Resource, instance: Instance, groups: list[By]) -> Load:
    if instance.insights_id is None:
        raise Unseen(_OFF, _SWITCH_ON)
    period = next((each for each in _PERIODS if inquiry.seconds / each <= _MOST_POINTS), _PERIODS[-1])
    results = await inquiry.api.items(
        resource.account,
        "pi",
        "GetResourceMetrics",
        "MetricList",
        ServiceType="RDS",
        Identifier=instance.insights_id,
        MetricQueries=[
            {"Metric": _LOAD, "GroupBy": {"Group": _GROUPS[by][0], "Limit": _TOP}} for by in groups
        ],
        StartTime=inquiry.window.start,
        EndTime=inquiry.window.end,
        PeriodInSeconds=period,
        PeriodAlignment="START_TIME",  # As CloudWatch stamps its points
    )
    # Each query repeats the total, which has no dimensions, and a series may go on over several pages.
    lines: dict[tuple[tuple[str, str], ...], dict[datetime, float]] = {}
    for result in results:
        line = lines.setdefault(tuple(sorted(result["Key"].get("Dimensions", {}).items())), {})
        line.update((each["Timestamp"], each["Value"]) for each in result["DataPoints"] if "Value" in each)
    total = sorted(lines.pop((), {}).items())
    if not total:
        raise Unseen(_NO_DATA, _RETENTION)
    shares = [
        _share(resource, by, dict(dimensions), sorted(line.items()))
        for dimensions, line in lines.items()
        for by in groups
        if line and dimensions[0][0].startswith(f"{_GROUPS[by][0]}.")
    ]
    return Load(period, total, shares)


def _share(resource: Resource, by: By, dimensions: dict[str, str], points: list[Point]) -> Share:
    group, field = _GROUPS[by]
    name = dimensions.get(f"{group}.{field}") or dimensions.get(f"{group}.id", "?")
    if by == "sql":
        # A digest still holds literals where the engine could not normalise the statement.
        is_cut = len(name.encode()) >= _CUT_AT_BYTES
        masked = mask_statement(name, resource)
        masked = masked.removesuffix("…") + "…" if is_cut else masked
        return Share(by, masked, points, dimensions.get(f"{group}.id") if is_cut else None)
    kind = dimensions.get(f"{group}.type")
    return Share(by, f"{kind}:{name}" if kind and not name.startswith((kind, "wait/")) else name, points)


async def with_whole_statements(inquiry: Inquiry, resource: Resource, instance: Instance, load: Load) -> Load:
    """Only a sample of a digest has its whole text. Where that cannot be had, the cut one stays."""
    which = {"ServiceType": "RDS", "Identifier": instance.insights_id}

    async def whole(share: Share) -> Share:
        if share.cut_digest is None or share not in heaviest:
            return share
        with suppress(Unseen):
            samples = await inquiry.api.call(
                resource.account,
                "pi",
                "DescribeDimensionKeys",
                **which,
                Metric=_LOAD,
                GroupBy={"Group": "db.sql", "Limit": 1},
                Filter={"db.sql_tokenized.id": share.cut_digest},
                StartTime=inquiry.window.start,
                EndTime=inquiry.window.end,
            )
            for sample in samples.get("Keys", ()):
                details = await inquiry.api.call(
                    resource.account,
                    "pi",
                    "GetDimensionKeyDetails",
                    **which,
                    Group="db.sql",
                    GroupIdentifier=sample["Dimensions"]["db.sql.id"],
                    RequestedDimensions=["statement"],
                )
                for detail in details.get("Dimensions", ()):
                    if detail.get("Status") == "AVAILABLE":
                        return replace(share, name=mask_statement(detail["Value"], resource), cut_digest=None)
        return share

    heaviest = [share for share, _ in load.top_overall("sql")[:3]]
    return Load(load.period, load.total, await asyncio.gather(*map(whole, load.shares)))


def load_events(
    inquiry: Inquiry, instance: Instance, load: Load, groups: list[By], language: Language
) -> list[Event]:
    total = Trace(_TOTAL.say(language), load.total)
    rows = []
    for by in groups:
        for share, part in load.top_overall(by):
            if part >= 0.01:
                at, peak = Trace("", share.points).worst
                sessions, name = number(part * total.mean), shorten(share.name, 2000)
                rows.append((by, f"{part:.0%}", sessions, number(peak), inquiry.clock(at), name))
    at, peak = total.worst
    title = _TITLE.fill(
        id=f"{instance.id} ({instance.role})",
        span=inquiry.span,
        mean=number(total.mean),
        peak=number(peak),
        at=inquiry.clock(at),
        vcpus=instance.vcpus or "?",
    )
    lines = [
        total,
        *(Trace(shorten(each.name, 40), each.points) for each, _ in load.top_overall(groups[0])[:5]),
    ]
    heading = _CHART.say(language, id=instance.id, span=inquiry.span)
    return [
        Listing(title, _COLUMNS, rows).say(language),
        series.chart(heading, _SESSIONS.say(language), lines, inquiry.zone),
    ]
