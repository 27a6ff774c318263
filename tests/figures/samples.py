"""Results and charts that the tests and the benchmark share."""

import math
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from dosa_bot.events import Chart, Series, Table
from dosa_bot.figures import ChartSpec, choose_chart, profile

SEOUL = ZoneInfo("Asia/Seoul")
NOW = datetime(2027, 1, 2, 12, tzinfo=SEOUL)
START = datetime(2027, 1, 1, 14, tzinfo=UTC)


def table(columns, *rows):
    cells = [[None if cell is None else str(cell) for cell in row] for row in rows]
    return Table(title="", columns=columns.split(","), rows=cells, id="t1")


def profiled(columns, *rows, whole=True, **more):
    return profile(table(columns, *rows), whole=whole, now=NOW, **more)


def monthly(**more):
    """Rises, has no May, spikes in November, and ends in a month that has just begun."""
    rows = [
        (f"2026-{n:02}", 310_000_000 if n == 11 else 80_000_000 + n * 4_000_000)
        for n in range(1, 13)
        if n != 5
    ]
    return profiled("월,주문 금액", *rows, ("2027-01", 6_500_000), **more)


def wave(name, count=120, phase=0, skip=()):
    points = [
        (START + timedelta(minutes=n), 30 + 12 * math.sin(n / 9 + phase) + 45 * (80 < n < 95))
        for n in range(count)
    ]
    return Series(name=name, points=[each for n, each in enumerate(points) if n not in skip])


def charts():
    cities = [
        "서울특별시",
        "경기도",
        "부산광역시",
        "A very long name of a place that goes on and on 02",
        "$5 and $x^{",
        None,
    ]
    by_status = [
        (f"2026-{n:02}", status, n * size)
        for n in range(1, 10)
        for status, size in (("결제", 900), ("환불", 150), ("취소", 220))
    ]
    return {
        "monthly": choose_chart(monthly(), "ko", ChartSpec(title="월별 주문 금액", unit="원")),
        "metric": Chart(
            title="CPUUtilization, 2027-01-01 23:00–2027-01-02 01:00 KST",
            unit="%",
            mark=START + timedelta(minutes=84),
            series=[wave("order-prd", skip=range(30, 45)), wave("order-prd-ro", phase=2)],
        ),
        "waits": Chart(
            title="order-prd 대기 이벤트별 부하",
            unit="세션",
            is_stacked=True,
            series=[
                wave(name, phase=n, skip=range(50, 60))
                for n, name in enumerate(
                    [
                        "CPU",
                        "Lock:transactionid",
                        "IO:DataFileRead",
                        "LWLock:BufferMapping",
                        "Client:ClientRead",
                    ]
                )
            ],
        ),
        "bars": choose_chart(
            profiled(
                "지역,매출",
                *((city, 912_000_000 // (n + 1) ** 2) for n, city in enumerate(cities)),
                whole=False,
            ),
            "ko",
        ),
        "pie": choose_chart(
            profiled(
                "status,orders", ("paid", 81234), ("배송 중", 20111), ("refunded", 4100), ("cancelled", 350)
            ),
            "en",
        ),
        "stacked": choose_chart(profiled("month,status,count", *by_status), "en", ChartSpec(kind="bar")),
    }
