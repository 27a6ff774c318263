"""How long a chart, a profile and the checks on prose take, and how long drawing stalls the event loop."""

import asyncio
import time
from functools import partial
from statistics import median
from timeit import repeat

from dosa_bot.events import Chart
from dosa_bot.figures import (
    Splitter,
    choose_chart,
    for_model,
    profile,
    render_png,
    to_csv,
    unsupported_figures,
    warm_up,
)
from tests.figures.samples import NOW, SEOUL, charts, table, wave

PROSE = (
    "Session 4821 has held the lock for 2h 5m. 주문 금액은 1.2억입니다. Run `KILL 4821;` then.\n[[CHART]]\n"
    * 30
)


async def _drawn(chart):
    """Seconds to the picture, and the event loop's longest stall meanwhile."""
    start, stall = time.perf_counter(), 0
    task = asyncio.create_task(render_png(chart, SEOUL, "ko"))
    while not task.done():
        before = time.perf_counter()
        await asyncio.wait([task], timeout=0.005)
        stall = max(stall, time.perf_counter() - before - 0.005)
    await task
    return time.perf_counter() - start, stall


def _analyse(result):
    found = profile(result, whole=True, now=NOW)
    return for_model(found), choose_chart(found, "en")


def _split():
    splitter = Splitter({"4821"}, "en")
    for start in range(0, len(PROSE), 8):
        splitter.feed(PROSE[start : start + 8])


def _report(name, work):
    print(f"{name}: {median(repeat(work, number=1, repeat=5)) * 1000:.1f} ms")


async def main():
    start = time.perf_counter()
    await warm_up()
    print(f"warm-up: {(time.perf_counter() - start) * 1000:.0f} ms")
    dense = Chart(
        title="8 series of 1,440 points", unit="%", series=[wave(f"s{n}", 1440, n) for n in range(8)]
    )
    for name, chart in {**charts(), "dense": dense}.items():
        seconds, stalls = zip(*[await _drawn(chart) for _ in range(7)], strict=True)
        print(
            f"chart, {name}: {median(seconds) * 1000:.0f} ms; the loop stalls {max(stalls) * 1000:.0f} ms at most"
        )
    for count in (100, 10_000):
        rows = [
            (f"{2000 + n // 120}-{n // 10 % 12 + 1:02}", f"k{n % 10}", n * 37 % 9973) for n in range(count)
        ]
        result = table("month,kind,total", *rows)
        _report(f"profile and choice, {count:,} rows", partial(_analyse, result))
        _report(f"CSV, {count:,} rows", partial(to_csv, result))
        _report(
            f"check on figures, {count:,} rows",
            partial(unsupported_figures, PROSE, ["\t".join(row) for row in result.rows]),
        )
    _report(f"splitter, {len(PROSE):,} characters in chunks of 8", _split)


if __name__ == "__main__":
    asyncio.run(main())
