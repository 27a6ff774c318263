"""A server's timeline: what `history` would say of a time, with its load drawn as stacked bars."""

import asyncio
import math
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from starlette.responses import Response

from dosa_bot.servers.perf.history.telling import Telling
from dosa_bot.servers.perf.history.tool import Historian, NoRecord
from dosa_bot.web.console.visit import Visit
from dosa_bot.when import UnclearTime

_USUAL = "last 3 hours"
_MOST_BARS = 180
_MOST_TROUBLES = 50
_TICKS = 4


@dataclass(frozen=True, slots=True)
class Box:
    """In percent of the plot, from its top left."""

    x: float
    width: float
    y: float = 0
    height: float = 100
    tone: str = ""
    label: str = ""


@dataclass(frozen=True, slots=True)
class Plot:
    top: int  # Sessions
    waits: list[str]
    bars: list[Box]
    troubles: list[Box]
    gaps: list[Box]
    ticks: list[str]


async def timeline(historian: Historian, visit: Visit) -> Response:
    server = visit.library.inventory.server(visit.request.path_params["server"])
    name, when = server.name, visit.asked("when").strip() or _USUAL
    page = partial(visit.page, "timeline.html", server=server.writer or name, shown=name, when=when)
    try:
        telling = (await historian.recall(name, when))(visit.language)
    except (NoRecord, UnclearTime) as error:
        fix = error.fix.say(visit.language) if isinstance(error, NoRecord) else ""
        problem = f"{error.say(visit.language)} {fix}".strip()
        return await page(200 if fix else 400, problem=problem)
    values = await asyncio.to_thread(
        lambda: {
            "plot": _plot(telling),
            "checked": telling.checked(),
            "findings": telling.findings(_MOST_TROUBLES),
            "left_out": max(len(telling.recalled.troubles) - _MOST_TROUBLES, 0),
            "gaps": telling.gaps(),
            "tables": [each for each in (telling.changes(), telling.busiest()) if each],
        }
    )
    return await page(200, problem="", **values)


def _plot(telling: Telling) -> Plot:
    recalled = telling.recalled
    length = max(recalled.end - recalled.start, 1)

    def across(first: float, last: float) -> tuple[float, float]:
        left, right = (min(max(100 * (each - recalled.start) / length, 0), 100) for each in (first, last))
        return round(left, 2), round(max(right - left, 0.3), 2)

    def clock(at: float) -> str:
        return f"{datetime.fromtimestamp(at, telling.zone):{'%m-%d %H:%M' if length > 43200 else '%H:%M'}}"

    waits, steps = telling.load_by_wait(_MOST_BARS)
    top = math.ceil(max((step.load for step, _ in steps), default=0)) or 1
    bars = []
    for step, loads in steps:
        y = 100.0
        for place, wait in enumerate(waits):
            if height := 100 * loads.get(wait, 0) / top:
                y -= height
                label = f"{clock(step.start)} {wait}: {loads[wait]:.2f}"
                bars.append(
                    Box(*across(step.start, step.end), round(y, 2), round(height, 2), f"wait-{place}", label)
                )
    return Plot(
        top,
        waits,
        bars,
        [
            Box(*across(each.first, each.last), tone=each.severity, label=each.kind)
            for each in recalled.troubles
        ],
        [Box(*across(*span)) for span in recalled.unsampled],
        [clock(recalled.start + length * place / _TICKS) for place in range(_TICKS + 1)],
    )
