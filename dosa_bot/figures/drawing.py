"""Lines, bars and pies. Only the thread of `rendering` imports and calls this."""

import math
from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from dosa_bot.events import Chart, Series
from dosa_bot.figures.gaps import gaps_in
from dosa_bot.figures.numerals import compact
from dosa_bot.figures.sheet import (
    ALARM,
    FAINT,
    HEIGHT,
    LINE,
    MARGIN,
    TYPE,
    WIDTH,
    Sheet,
    colour,
    fit,
    width_of,
)
from dosa_bot.language import Language, Words

Values = NDArray[np.float64]

_NO_DATA = Words(ko="데이터 없음", en="No data")
_UNIT = Words(ko="단위: {unit}", en="Unit: {unit}")
_MORE = Words(ko="{all}개 계열 중 처음 {shown}개", en="First {shown} of {all} series")
_DATE = Words(ko="{at.month}월 {at.day}일", en="{at:%b} {at.day}")
_MOST_SERIES = 8
_MINUTE, _HOUR, _DAY = 60, 3600, 86400
_TICK_STEPS = (
    *(1, 5, 15, 30),
    *(_MINUTE * n for n in (1, 2, 5, 10, 15, 30)),
    *(_HOUR * n for n in (1, 2, 3, 6, 12)),
    *(_DAY * n for n in (1, 2, 7, 14)),
)


def draw(chart: Chart, zone: tzinfo, language: Language) -> Figure:
    series = chart.series[:_MOST_SERIES]
    is_sideways = chart.kind == "bar" and bool(chart.categories) and not chart.is_ordered
    bars = len(chart.categories) * (1 if chart.is_stacked else len(series))
    legend_room = LINE * (len(series) // 2) if len(series) > 2 else 0
    sheet = Sheet(legend_room + (min(max(110 + 20 * bars, 200), 560) if is_sideways else HEIGHT))
    sheet.heading(chart.title)
    if chart.unit:
        sheet.heading(_UNIT.say(language, unit=chart.unit), TYPE, FAINT)
    left_out = len(series) < len(chart.series) and _MORE.say(
        language, shown=len(series), all=len(chart.series)
    )
    sheet.heading(" · ".join(each for each in (chart.notice, left_out) if each), TYPE, ALARM)

    xs, ys = _by_category(chart, series) if chart.categories else _by_time(chart, series)
    if not any(np.isfinite(each).any() for each in ys):
        sheet.write(WIDTH / 2, sheet.top / 2, _NO_DATA.say(language), 14, FAINT, "center")
    elif chart.kind == "pie" and chart.categories and np.nansum(ys[0]) > 0 and np.nanmin(ys[0]) >= 0:
        _pie(sheet, chart.categories, np.nan_to_num(ys[0]), language)
    else:
        if len(series) > 1 or (series[0].name not in chart.title and not chart.categories):
            sheet.legend([each.name for each in series])
        if is_sideways:
            _sideways(sheet, chart, ys, language)
        else:
            _upright(sheet, chart, xs, ys, zone, language)
    return sheet.figure


def _values(values: Sequence[float | None]) -> Values:
    array = np.array(values, dtype=float)
    return np.where(np.isfinite(array), array, np.nan)


def _by_category(chart: Chart, series: list[Series]) -> tuple[list[Values], list[Values]]:
    count = len(chart.categories)
    return [np.arange(count, dtype=float)] * len(series), [
        _values([*each.values, *[None] * count][:count]) for each in series
    ]


def _by_time(chart: Chart, series: list[Series]) -> tuple[list[Values], list[Values]]:
    """Seconds and values, with a NaN in each gap."""
    if chart.is_stacked:
        # Layers share their times. One that lacks a time which another has adds nothing there.
        times = sorted({at for each in series for at, _ in each.points})
        layers = [dict(each.points) for each in series]
        series = [Series(name="", points=[(at, each.get(at, 0)) for at in times]) for each in layers]
    xs, ys = [], []
    for each in series:
        points = sorted(each.points, key=lambda point: point[0].timestamp())
        gaps = each.gaps
        if gaps is None:
            # A long series may have been thinned, which leaves steps of up to a 24th of it.
            gaps = gaps_in(
                points, (points[-1][0] - points[0][0]).total_seconds() / 24 if len(points) > 60 else 0
            )
        ends = {at.timestamp() for at in gaps}
        x = np.array([at.timestamp() for at, _ in points])
        breaks = [index + 1 for index, at in enumerate(x) if at in ends]
        xs.append(np.insert(x, breaks, [x[index - 1] for index in breaks]))
        ys.append(np.insert(_values([value for _, value in points]), breaks, np.nan))
    return xs, ys


def _tops(chart: Chart, ys: list[Values]) -> list[Values]:
    return list(np.nancumsum(ys, axis=0)) if chart.is_stacked else ys


def _scale(tops: list[Values], language: Language) -> tuple[list[float], list[str]]:
    """Ticks that take in zero: an axis that starts higher makes a ripple look like a wave."""
    everything = np.concatenate([*tops, [0]])
    low, high = float(np.nanmin(everything)), float(np.nanmax(everything))
    locator = MaxNLocator(
        5, steps=[1, 2, 2.5, 5, 10], integer=bool(np.all(np.nan_to_num(everything) % 1 == 0))
    )
    ticks = [float(each) for each in locator.tick_values(low, high if high > low else 1)]
    return ticks, [compact(each, language, 4, like=max(map(abs, ticks))) for each in ticks]


def _upright(
    sheet: Sheet, chart: Chart, xs: list[Values], ys: list[Values], zone: tzinfo, language: Language
) -> None:
    tops = _tops(chart, ys)
    ticks, labels = _scale(tops, language)
    left = MARGIN + 4 + max(map(width_of, labels))
    mark = None if chart.categories else chart.mark
    if mark:
        sheet.top -= 8
    axes = sheet.plot(left, 30 if chart.categories and " " not in chart.categories[0] else 44, MARGIN + 8)
    axes.set_yticks(ticks, labels)
    axes.set_ylim(ticks[0] - (ticks[-1] - ticks[0]) / 200, ticks[-1])
    axes.grid(axis="y")
    if chart.kind == "bar" and chart.categories:
        _bars(axes, chart, ys, is_sideways=False)
    else:
        for index, (x, y, top) in enumerate(zip(xs, ys, tops, strict=True)):
            if chart.is_stacked:
                axes.fill_between(x, top - y, top, color=colour(index), linewidth=0.5, alpha=0.9)
            else:
                _line(axes, x, y, colour(index), chart.is_unfinished)
    if chart.categories:
        _category_axis(axes, chart.categories, WIDTH - left - MARGIN - 8)
    else:
        _time_axis(sheet, axes, np.concatenate(xs), mark, zone, language)


def _line(axes: Axes, x: Values, y: Values, ink: str, is_unfinished: bool) -> None:
    if is_unfinished:
        axes.plot(
            x[-2:],
            y[-2:],
            ":o",
            color=ink,
            markersize=4.5,
            markerfacecolor="white",
            markevery=[-1],
            clip_on=False,
        )
        x, y = x[:-1], y[:-1]
    known = np.pad(np.isfinite(y), 1)
    # A point between two gaps has no line to show it.
    dots = known[1:-1] if len(x) <= 31 else known[1:-1] & ~known[:-2] & ~known[2:]
    width = 1.8 if len(x) <= 200 else 1
    axes.plot(x, y, "-o", color=ink, linewidth=width, markersize=3.5, markevery=dots.tolist(), clip_on=False)


def _bars(axes: Axes, chart: Chart, ys: list[Values], is_sideways: bool) -> list[tuple[float, float]]:
    """Gives each bar's place and end. A series is one collection, which is many times faster than its patches."""
    ends = []
    breadth = 0.72 / (1 if chart.is_stacked else len(ys))
    for index, (y, top) in enumerate(zip(ys, _tops(chart, ys), strict=True)):
        boxes, alphas = [], []
        for place in np.flatnonzero(np.isfinite(y)):
            near = place - 0.36 + (0 if chart.is_stacked else index * breadth)
            foot, head = top[place] - y[place], top[place]
            corners = [(near, foot), (near, head), (near + breadth, head), (near + breadth, foot)]
            boxes.append([each[::-1] for each in corners] if is_sideways else corners)
            alphas.append(0.45 if chart.is_unfinished and place == len(y) - 1 else 1)
            ends.append((float(near + breadth / 2), float(head)))
        if boxes:
            faces = [(colour(index), alpha) for alpha in alphas]
            axes.add_collection(PolyCollection(boxes, facecolors=faces, linewidths=0), autolim=False)
    return ends


def _sideways(sheet: Sheet, chart: Chart, ys: list[Values], language: Language) -> None:
    """Names read across, and each bar has its value in place of an axis."""
    names = [fit(each, WIDTH * 0.36) for each in chart.categories]
    left = MARGIN + 6 + max(map(width_of, names))
    axes = sheet.plot(left, MARGIN, MARGIN + 46)
    axes.set_axis_off()
    ends = _bars(axes, chart, ys, is_sideways=True)
    if chart.is_stacked:
        ends = list(dict(ends).items())
    low, high = min(0, *(end for _, end in ends)), max(0, *(end for _, end in ends))
    axes.set_xlim(low, high if high > low else 1)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.axvline(0, color=FAINT, linewidth=0.8, clip_on=False)
    room = sheet.top - 10 - MARGIN
    for place, name in enumerate(names):
        sheet.write(left - 6, MARGIN + room * (1 - (place + 0.5) / len(names)) - 4, name, align="right")
    # Where values would overlap, the longest bar gives the scale.
    for middle, end in ends if room / len(ends) >= 12 else [max(ends, key=lambda each: abs(each[1]))]:
        axes.text(
            max(end, 0), middle, f" {compact(end, language)}", va="center_baseline", color=FAINT, size=10
        )


def _pie(sheet: Sheet, names: list[str], values: Values, language: Language) -> None:
    order = np.argsort(-values, kind="stable")
    axes = sheet.plot(MARGIN, MARGIN, WIDTH * 0.54)
    axes.set_axis_off()
    ring = {"width": 0.45, "edgecolor": "white", "linewidth": 1.5}
    inks = [colour(index) for index in range(len(order))]
    axes.pie(values[order], colors=inks, startangle=90, counterclock=False, radius=1.2, wedgeprops=ring)
    step, x = min(36, (sheet.top - MARGIN) / len(order)), WIDTH * 0.5
    for index, each in enumerate(order):
        y = (sheet.top + step * len(order)) / 2 - step * index - 13
        sheet.write(x, y, "■", ink=inks[index])
        sheet.write(x + 16, y, fit(names[each], WIDTH - MARGIN - x - 16))
        share = f"{values[each] / values.sum():.1%} · {compact(float(values[each]), language)}"
        sheet.write(x + 16, y - 14, share, 10, FAINT)


def _category_axis(axes: Axes, categories: list[str], room: float) -> None:
    count = len(categories)
    # Hours of one day need no date.
    days = {each.partition(" ")[0] for each in categories}
    if len(days) == 1 and all(" " in each for each in categories):
        axes.set_xlabel(fit(days.pop(), room), color=FAINT, size=10, loc="right")
        categories = [each.partition(" ")[2] for each in categories]
    widest = min(max(map(width_of, categories)), 110)
    every = math.ceil((widest + 12) * count / room)
    # A label at either end must not run off the page.
    places = [n for n in range(0, count, every) if room * (1 - (n + 0.5) / count) + MARGIN + 6 > widest / 2]
    places = [n for n in places if room * (n + 0.5) / count + WIDTH - room - MARGIN - 10 > widest / 2]
    axes.set_xticks(places, [fit(categories[n], 110) for n in places])
    axes.set_xlim(-0.5, count - 0.5)


def _time_axis(
    sheet: Sheet, axes: Axes, seconds: Values, mark: datetime | None, zone: tzinfo, language: Language
) -> None:
    start, end = float(seconds.min()), float(seconds.max())
    # A mark far outside the data would squeeze it into a sliver.
    if mark and start - (end - start) / 2 <= (at := mark.timestamp()) <= end + (end - start) / 2:
        start, end = min(start, at), max(end, at)
        axes.axvline(at, color=ALARM, linewidth=1.2, linestyle="--")
        clock = mark.astimezone(zone).strftime("%H:%M" if end - start <= _DAY else "%m-%d %H:%M")
        side = "right" if at - start > 0.9 * (end - start) else "center"
        axes.text(
            at, 1.02, clock, transform=axes.get_xaxis_transform(), color=ALARM, ha=side, va="bottom", size=10
        )
    slack = (end - start) / 60 or 10 * _MINUTE
    axes.set_xlim(start - slack, end + slack)

    first, last = datetime.fromtimestamp(start, zone), datetime.fromtimestamp(end, zone)
    span = end - start + 2 * slack
    step = next((each for each in _TICK_STEPS if span / each <= 6.5), _DAY * math.ceil(span / _DAY / 4))
    # Steps are taken on the clock, so that ticks stay on round times when summer time changes.
    midnight = first.replace(hour=0, minute=0, second=0, microsecond=0)
    skipped = int((first - midnight).total_seconds() // step)
    ticks = [midnight + timedelta(seconds=step * (skipped + n)) for n in range(-1, 9)]
    places = sorted({each.timestamp() for each in ticks if start - slack <= each.timestamp() <= end + slack})

    def name(place: float) -> str:
        at = datetime.fromtimestamp(place, zone)
        if step >= _DAY or (first.date() != last.date() and at.time() == midnight.time()):
            return f"{at:%Y-%m-%d}" if step > 14 * _DAY else _DATE.say(language, at=at)
        return f"{at:%H:%M}" if step >= _MINUTE else f"{at:%H:%M:%S}"

    axes.set_xticks(places, [name(each) for each in places])
    days = " – ".join(dict.fromkeys(f"{each:%Y-%m-%d}" for each in (first, last)))
    zones = "/".join(dict.fromkeys(f"{each:%Z}" for each in (first, last)))
    sheet.write(WIDTH - MARGIN, 9, f"{days} {zones}", 10, FAINT, "right")
