"""The chart for a result: the model's, if the data bears it out, and otherwise one chosen by rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from dosa_bot.events import Chart, Series
from dosa_bot.figures.columns import Column
from dosa_bot.figures.markers import ChartSpec
from dosa_bot.figures.periods import every_period, label
from dosa_bot.figures.profiling import Profile
from dosa_bot.language import Language, Words

MOST_SLICES, MOST_BARS, MOST_SERIES = 6, 20, 8
_MOST_PERIOD_BARS = 62

_KINDS: tuple[Literal["line", "bar", "pie"], ...] = ("line", "bar", "pie")
_TITLE = Words(ko="{x}별 {y}", en="{y} by {x}")
_CUT = Words(ko="일부 결과: 처음 {rows}행만", en="Partial result: first {rows} rows only")
_FIRST = Words(ko="{all}개 중 처음 {shown}개", en="First {shown} of {all}")
_LARGEST = Words(ko="{all}개 계열 중 큰 {shown}개", en="Largest {shown} of {all} series")
_UNFINISHED = Words(ko="{period}: 아직 집계 중", en="{period} is not over yet")

Key = datetime | str


@dataclass(frozen=True, slots=True)
class _Layout:
    kind: Literal["line", "bar", "pie"]
    x: Column
    ys: list[Column]
    series: Column | None = None


def choose_chart(found: Profile, language: Language, spec: ChartSpec | None = None) -> Chart | None:
    """None when no chart would be true to the rows. The chart has the table's id."""
    spec = spec or ChartSpec()
    named = _named(found, spec)
    if named is not None:
        for layout in _layouts(found, spec.kind.lower(), *named):
            if chart := _chart(found, layout, language, spec):
                return chart
    # The title and the unit of a wrong spec may be about other columns, so they go with it.
    return choose_chart(found, language) if spec != ChartSpec() else None


def _named(found: Profile, spec: ChartSpec) -> tuple[Column | None, list[Column], Column | None] | None:
    columns = {each.name.casefold(): each for each in reversed(found.columns)}
    if any(name.casefold() not in columns for name in (spec.x, spec.series, *spec.y) if name):
        return None
    x, series = (columns[name.casefold()] if name else None for name in (spec.x, spec.series))
    return x, list(dict.fromkeys(columns[name.casefold()] for name in spec.y if name)), series


def _layouts(
    found: Profile, kind: str, x: Column | None, ys: list[Column], series: Column | None
) -> Iterator[_Layout]:
    """What to try, best first. Rules fill in whatever the spec left open."""
    labels = [
        each for kind in ("time", "ordinal", "text", "id") for each in found.columns if each.kind == kind
    ]
    for across in [x] if x else [each for each in labels if each is not series]:
        numbers = ys or _alike(
            [each for each in found.columns if each.kind == "number" and each is not across]
        )
        if not numbers or across in numbers or any(each.kind != "number" for each in numbers):
            continue
        by_rule = (
            ("line", "bar")
            if across.kind == "time"
            else ("pie", "bar")
            if across.kind == "text"
            else ("bar",)
        )
        kinds = [each for each in _KINDS if each == kind] + [
            each for name in by_rule for each in _KINDS if each == name
        ]
        for split in (
            [series]
            if series
            else [None, *(each for each in labels if each is not across and each.kind != "id")]
        ):
            if not (split and len(ys) > 1):
                yield from (_Layout(each, across, numbers[:1] if split else numbers, split) for each in kinds)


def _alike(numbers: list[Column]) -> list[Column]:
    """The column with the largest values, and those that can share its axis."""
    peaks = {each: max(abs(value) for value in each.numbers if value is not None) for each in numbers}
    if not peaks:
        return []
    lead = max(numbers, key=lambda each: (each.adds_up, peaks[each]))
    return [each for each in numbers if each.adds_up == lead.adds_up and peaks[each] * 10 >= peaks[lead]][:4]


def _keys(column: Column) -> list[Key | None]:
    return (
        list(column.times)
        if column.kind == "time"
        else ["NULL" if cell is None else cell for cell in column.cells]
    )


def _lines(layout: _Layout) -> dict[str, dict[Key, Decimal | None]]:
    """Each series' value at each x. Nothing if two rows claim one place: to add them would be a guess."""
    lines: dict[str, dict[Key, Decimal | None]] = {}
    for y in layout.ys:
        names = layout.series.cells if layout.series else [y.name] * len(y.cells)
        for name, key, value in zip(names, _keys(layout.x), y.numbers, strict=True):
            if key is None:
                continue
            line = lines.setdefault("NULL" if name is None else name, {})
            if key in line:
                return {}
            line[key] = value
    return lines


def _chart(found: Profile, layout: _Layout, language: Language, spec: ChartSpec) -> Chart | None:
    kind, x, lines = layout.kind, layout.x, _lines(layout)
    keys = list(dict.fromkeys(key for key in _keys(x) if key is not None))
    if not lines or len(keys) < 2 or not _suits(found, layout, len(keys)):
        return None
    notices = [] if found.whole else [_CUT.fill(rows=f"{found.row_count:,}")]
    if len(lines) > MOST_SERIES:
        if all(len(line) == 1 for line in lines.values()):  # A list of records, not a set of series
            return None
        notices.append(_LARGEST.fill(shown=MOST_SERIES, all=len(lines)))
        ranked = sorted(lines, key=lambda name: -max(abs(float(each or 0)) for each in lines[name].values()))
        lines = {name: lines[name] for name in ranked[:MOST_SERIES]}
    if layout.series and all(len(line) == 1 for line in lines.values()):
        return None

    times = sorted(key for key in keys if isinstance(key, datetime))
    periods = every_period(times, x.grain) if times else None
    categories: list[str] = []
    if times and not periods:
        if kind != "line" or x.grain != "moment":
            return None
        series = [
            Series(
                name=name, points=[(at, float(value)) for at in times if (value := line.get(at)) is not None]
            )
            for name, line in lines.items()
        ]
    else:
        if periods:
            if kind != "line" and len(periods) > _MOST_PERIOD_BARS:
                return None
            keys = list(periods)
        elif x.numbers:
            places = dict(zip(_keys(x), x.numbers, strict=True))
            keys.sort(key=lambda key: (places[key] is None, places[key] or 0))
        most = _MOST_PERIOD_BARS if x.kind in ("time", "ordinal") else MOST_BARS
        if kind == "bar" and len(keys) > most:
            notices.append(_FIRST.fill(shown=most, all=f"{len(keys):,}"))
            keys = keys[:most]
        categories = [label(key, x.grain) if isinstance(key, datetime) else key for key in keys]
        series = [
            Series(
                name=name, values=[None if (value := line.get(key)) is None else float(value) for key in keys]
            )
            for name, line in lines.items()
        ]
    is_unfinished = x is found.time and found.unfinished is not None
    if found.unfinished:
        notices.append(_UNFINISHED.fill(period=found.unfinished))
    names = ", ".join(each.name for each in layout.ys)
    return Chart(
        id=found.table.id,
        title=spec.title or _TITLE.say(language, x=x.name.removesuffix("별"), y=names),
        unit=spec.unit,
        kind=kind,
        categories=categories,
        series=series,
        is_ordered=x.kind in ("time", "ordinal"),
        is_unfinished=is_unfinished,
        is_stacked=kind == "bar" and layout.series is not None and found.whole and _are_parts(layout.ys[0]),
        notice=" · ".join(each.say(language) for each in notices) or None,
    )


def _are_parts(column: Column) -> bool:
    return column.adds_up and any(column.numbers) and all((value or 0) >= 0 for value in column.numbers)


def _suits(found: Profile, layout: _Layout, places: int) -> bool:
    if layout.kind == "line":
        return layout.x.kind in ("time", "ordinal", "number")
    if layout.kind == "bar":
        return True
    is_one_whole = found.whole and not found.is_limited and not layout.series and len(layout.ys) == 1
    return is_one_whole and places <= MOST_SLICES and layout.x.kind != "time" and _are_parts(layout.ys[0])
