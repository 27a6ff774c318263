"""What each column of a result holds, told from its name, its text and the SQL that made it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from decimal import Decimal
from typing import Literal

from dosa_bot.figures.periods import Grain, is_named, read_times

# An ordinal is a place in a cycle, such as an hour of the day.
Kind = Literal["number", "time", "ordinal", "id", "text", "empty"]

_NUMBER = re.compile(
    r"([-+]?)[$₩€£¥]?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(e[-+]?\d\d?)?%?", re.I | re.A
)
_NOT_A_VALUE = {
    "",
    "NaN",
    "Infinity",
    "-Infinity",
    "infinity",
    "-infinity",
    "0000-00-00",
    "0000-00-00 00:00:00",
}
_CLOCK = re.compile(r"\d\d:\d\d(?::\d\d)?")
_ID = "id|pid|oid|xid|uid|queryid|userid|no|code|key|zip|zipcode|phone|port|sku|번호|코드|아이디"
_ID_UNLESS_COUNTED = "number|status|type|version|rank|grade|level|tier|상태|순위|등급"
_CYCLE = "year|month|mon|quarter|week|weekday|day|dow|isodow|dayofweek|hour|hr|extract|part|월|분기|주차|일|요일|시|시간대"
_ADDS_UP = (
    "sum|total|count|cnt|n|num|amount|amt|revenue|sales|spent|cost|profit|qty|quantity|orders|items|calls|rows|"
    "bytes|size|sessions|errors|signups|합계|합|총액|금액|매출|매출액|건수|개수|횟수|수량|주문수|판매량|비용"
)
_NEVER_ADDS_UP = (
    r"avg|average|mean|median|min|max|stddev|rate|ratio|pct|percent|percentage|share|per|p\d\d|aov|growth|change|"
    r"cum|cumulative|running|rolling|balance|distinct|unique|prev|previous|율|률|단가|잔액|비중|대비"
)
_NEVER_ANYWHERE = re.compile(r"평균|누적|최대|최소|최고|최저|중앙|전월|전년|당[ _]|[건인]당|%")


@dataclass(frozen=True, slots=True, eq=False)
class Column:
    name: str
    kind: Kind
    cells: list[str | None]
    numbers: list[Decimal | None] = field(default_factory=list)
    times: list[datetime | None] = field(default_factory=list)
    grain: Grain = "moment"
    adds_up: bool = False  # Only where that is known: a sum of averages is a wrong figure.


def read_column(name: str, cells: list[str | None], zone: tzinfo | None, adds_up: bool | None) -> Column:
    """`adds_up` is what the SQL says, where it says anything."""
    texts = [None if cell is None or cell.strip() in _NOT_A_VALUE else cell.strip() for cell in cells]
    present = list(dict.fromkeys(text for text in texts if text))
    if not present:
        return Column(name, "empty", cells)
    matches = _all_numbers(present)
    # `sales_year` is a year, and `sales_per_year` is not.
    is_period = is_named(name, f"(?:{_CYCLE}|date|연도|년도)$") and not is_named(name, "per|this|last|prev")
    is_aggregate = adds_up is not None or (is_named(name, f"{_ADDS_UP}|{_NEVER_ADDS_UP}") and not is_period)
    if not (matches and is_aggregate) and (read := read_times(name, present, zone)):
        starts = dict(zip(present, read[0], strict=True))
        return Column(name, "time", cells, times=[starts.get(text or "") for text in texts], grain=read[1])
    if not matches:
        return Column(name, "ordinal" if all(map(_CLOCK.fullmatch, present)) else "text", cells)

    values = {each[0]: Decimal(each[1] + each[2].replace(",", "") + (each[3] or "")) for each in matches}
    numbers = [values.get(text or "") for text in texts]
    if all(value == value.to_integral_value() for value in values.values()):
        if not is_aggregate and is_named(name, _CYCLE) and all(0 <= each <= 53 for each in values.values()):
            return Column(name, "ordinal", cells, numbers)
        # `count(order_id)` counts, but `order_id` and `sales_id` name.
        is_id = is_named(name, f"(?:{_ID})$") or (not is_aggregate and is_named(name, _ID_UNLESS_COUNTED))
        if (is_id and not adds_up) or any(re.match(r"0\d", text) for text in present):
            return Column(name, "id", cells)
    if is_named(name, _NEVER_ADDS_UP) or _NEVER_ANYWHERE.search(name) or present[0].endswith("%"):
        adds_up = False
    elif adds_up is None:
        adds_up = is_named(name, _ADDS_UP)
    return Column(name, "number", cells, numbers, adds_up=adds_up)


def _all_numbers(texts: Sequence[str]) -> list[re.Match[str]]:
    matches = []
    for text in texts:
        if len(text) > 100 or not (match := _NUMBER.fullmatch(text)):
            return []
        matches.append(match)
    return matches


def join_year_and_month(columns: list[Column]) -> list[Column]:
    """`GROUP BY YEAR(at), MONTH(at)` is one period in two columns. It takes the month's name."""
    year = next((each for each in columns if each.kind == "time" and each.grain == "year"), None)
    month = next(
        (each for each in columns if each.kind == "ordinal" and is_named(each.name, "month|mon|월")), None
    )
    if (
        not year
        or not month
        or not month.numbers
        or any(n is not None and not 1 <= n <= 12 for n in month.numbers)
    ):
        return columns
    times = [
        at.replace(month=int(n)) if at and n else None
        for at, n in zip(year.times, month.numbers, strict=True)
    ]
    if not any(times):
        return columns
    joined = Column(
        month.name, "time", [f"{at:%Y-%m}" if at else None for at in times], times=times, grain="month"
    )
    return [joined if each is month else each for each in columns if each is not year]
