"""A result's statistics, worked out exactly so that no model does arithmetic on rows."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Context, Decimal
from functools import reduce
from statistics import median
from typing import TypeVar

from dosa_bot.events import Table
from dosa_bot.figures.columns import Column, join_year_and_month, read_column
from dosa_bot.figures.periods import after, every_period, label

Key = TypeVar("Key", bound=Hashable)
Figure = tuple[str, Decimal]  # A value, after the period or category that it belongs to

_EXACT = Context(prec=400)
_TOTAL_LABELS = {None, "total", "all", "합계", "총계", "소계", "전체"}
_FEWEST_FOR_OUTLIERS = 6


@dataclass(frozen=True, slots=True)
class Outlier:
    where: str
    value: Decimal
    usual: float


@dataclass(frozen=True, slots=True)
class Measure:
    """One column of numbers. Of a cut result, only the low and the high of its rows are known."""

    name: str
    low: Figure
    high: Figure
    median: Decimal | None = None
    total: Decimal | None = None
    shares: list[Figure] = field(default_factory=list)  # Each category's part of the total, largest first
    periods: list[Figure] = field(default_factory=list)  # The finished ones, oldest first
    changes: list[Figure] = field(default_factory=list)  # Percent, against the period just before
    trend: int | None = None  # 1 rising, -1 falling, 0 neither
    outliers: list[Outlier] = field(default_factory=list)  # Farthest first


@dataclass(frozen=True, slots=True)
class Profile:
    table: Table
    whole: bool
    columns: list[Column]
    row_count: int
    is_limited: bool = False  # The query's own LIMIT was reached, so the rows are not all there is.
    has_total_rows: bool = False  # They are left out of `columns`.
    time: Column | None = None
    category: Column | None = None
    measures: list[Measure] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    unfinished: str | None = None


def profile(
    table: Table, *, whole: bool, now: datetime, sql: str = "", engine: str = "postgresql"
) -> Profile:
    """`now` is in the configured zone. `sql` tells an average from a sum where the column's name does not."""
    adds_up: list[bool | None] = [None] * len(table.columns)
    limit = None
    if sql:
        from dosa_bot.figures.statement import read_hints  # sqlglot is slow to import.

        hints = read_hints(sql, engine, table.columns)
        adds_up, limit = hints.adds_up, hints.limit

    def read(rows: Sequence[Sequence[str | None]]) -> list[Column]:
        return [
            read_column(name, [row[n] for row in rows], now.tzinfo, adds_up[n])
            for n, name in enumerate(table.columns)
        ]

    columns = read(table.rows)
    if totals := _total_rows(columns):
        columns = read([row for n, row in enumerate(table.rows) if n not in totals])
    columns = join_year_and_month(columns)
    time = next((each for each in columns if each.kind == "time"), None)
    category = next(
        (each for kind in ("text", "ordinal", "id") for each in columns if each.kind == kind), None
    )
    found = Profile(
        table,
        whole,
        columns,
        len(table.rows) - len(totals),
        limit == len(table.rows),
        bool(totals),
        time,
        category,
    )
    if time and time.grain != "moment":
        starts = {each for each in time.times if each}
        is_open = max(starts) <= now.replace(tzinfo=None) < after(max(starts), time.grain)
        # A top ten of days has left the other days out, not found them empty.
        expected = every_period(list(starts), time.grain) if whole and not found.is_limited else None
        found = replace(
            found,
            missing=[label(each, time.grain) for each in expected or () if each not in starts],
            unfinished=label(max(starts), time.grain) if is_open else None,
        )
    return replace(found, measures=[_measure(each, found) for each in columns if each.kind == "number"])


def exact_sum(values: Iterable[Decimal | None]) -> Decimal:
    return reduce(_EXACT.add, filter(None, values), Decimal(0))


def _total_rows(columns: list[Column]) -> set[int]:
    """The rows that ROLLUP or a UNION added, which would double every sum."""
    keys = [each.cells for each in columns if each.kind not in ("number", "empty")]
    values = next((each.numbers for each in columns if each.adds_up), None)
    if not keys or not values or len(values) < 3:
        return set()
    blanks = [[(cell and cell.lower()) in _TOTAL_LABELS for cell in row] for row in zip(*keys, strict=True)]
    partly = {n for n, row in enumerate(blanks) if any(row)}
    for grand in [n for n in partly if all(blanks[n]) and values[n]][-3:]:
        for totals in ({grand}, partly):
            if values[grand] == exact_sum(value for n, value in enumerate(values) if n not in totals):
                return totals
    return set()


def _by(keys: Sequence[Key], column: Column) -> dict[Key, Decimal]:
    """The column's value for each key; nothing if that would take adding what does not add up."""
    grouped: dict[Key, Decimal] = {}
    for key, value in zip(keys, column.numbers, strict=True):
        if value is None:
            continue
        if key in grouped and not column.adds_up:
            return {}
        grouped[key] = _EXACT.add(grouped.get(key, 0), value)
    return grouped


def _measure(column: Column, found: Profile) -> Measure:
    time, category = found.time, found.category
    when = [label(at, time.grain) if at else "NULL" for at in time.times] if time else []
    what = ["NULL" if cell is None else cell for cell in category.cells] if category else []
    places = [" ".join(each) for each in zip(*filter(None, (when, what)), strict=True)] or [
        ""
    ] * found.row_count
    rows = [(n, value) for n, value in enumerate(column.numbers) if value is not None]
    # A period that has only begun is always the lowest.
    rows = [(n, value) for n, value in rows if not when or when[n] != found.unfinished] or rows
    figures = [(places[n], value) for n, value in rows]
    measure = Measure(
        column.name, min(figures, key=lambda each: each[1]), max(figures, key=lambda each: each[1])
    )
    if not found.whole:
        return measure

    total = exact_sum(column.numbers) if column.adds_up else None
    measure = replace(measure, total=total, median=median(value for _, value in figures))
    if total and what and not found.is_limited:
        parts = _by(what, column)
        if len(parts) > 1 and min(parts.values()) >= 0:
            measure = replace(measure, shares=sorted(parts.items(), key=lambda each: -each[1]))
    if time and (by_time := _by(time.times, column)):
        series = sorted(
            (at, value) for at, value in by_time.items() if at and label(at, time.grain) != found.unfinished
        )
        if len(series) > 1 and not (found.is_limited and _has_holes(series, time)):
            return _over_time(measure, series, time)
    usual = float(measure.median or 0)
    return replace(measure, outliers=_outliers(figures, [usual] * len(figures)))


def _has_holes(series: list[tuple[datetime, Decimal]], time: Column) -> bool:
    return len(every_period([at for at, _ in series], time.grain) or ()) != len(series)


def _over_time(measure: Measure, series: list[tuple[datetime, Decimal]], time: Column) -> Measure:
    periods = [(label(at, time.grain), value) for at, value in series]
    changes = [
        (name, (value / before - 1) * 100)
        for (earlier, before), (at, value), (name, _) in zip(series, series[1:], periods[1:], strict=False)
        if before > 0 and value >= 0 and after(earlier, time.grain) == at
    ]
    measure = replace(measure, periods=periods, changes=changes)
    if len(series) < 4:
        return measure
    # A line through medians, which one spike cannot tilt.
    xs = [(at - series[0][0]).total_seconds() for at, _ in series]
    ys = [float(value) for _, value in series]
    half = len(xs) // 2
    slope = median((ys[n + half] - ys[n]) / (xs[n + half] - xs[n]) for n in range(len(xs) - half))
    base = median(y - slope * x for x, y in zip(xs, ys, strict=True))
    line = [base + slope * x for x in xs]
    noise = median(abs(y - on_line) for y, on_line in zip(ys, line, strict=True))
    moves = abs(slope * xs[-1]) > max(3 * noise, 0.05 * abs(median(ys)))
    return replace(measure, trend=(1 if slope > 0 else -1) if moves else 0, outliers=_outliers(periods, line))


def _outliers(figures: list[Figure], usual: list[float]) -> list[Outlier]:
    """Over 3.5 robust deviations from the usual value, and over a fifth of it."""
    if len(figures) < _FEWEST_FOR_OUTLIERS:
        return []
    distances = [abs(float(value) - each) for (_, value), each in zip(figures, usual, strict=True)]
    bound = 3.5 * 1.4826 * median(distances)
    far = [n for n, distance in enumerate(distances) if distance > max(bound, 0.2 * abs(usual[n]), 1e-9)]
    if len(far) > len(figures) / 4:  # That many are a pattern, such as weekends.
        return []
    return [Outlier(*figures[n], usual[n]) for n in sorted(far, key=lambda n: -distances[n])]
