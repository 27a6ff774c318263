"""A profile in words: compact for a model to interpret, and plain for when there is no model."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal

from dosa_bot.figures.columns import Column
from dosa_bot.figures.numerals import compact, rounded
from dosa_bot.figures.profiling import Figure, Measure, Profile
from dosa_bot.language import Language, Words

_MOST_MEASURES, _MOST_LISTED, _MOST_CHANGES = 6, 5, 12

_NO_ROWS = Words(ko="결과가 없습니다.", en="There are no rows.")
_CUT = Words(
    ko="결과가 잘려 처음 {rows}행만 보았습니다. 합계, 비중, 추세는 계산하지 않았습니다.",
    en="The result was cut at {rows} rows, so no total, share or trend is given.",
)
_ROWS = Words(ko="결과는 {rows}행입니다.", en="Rows: {rows}.")
_TOTAL = Words(
    ko="{rows}행의 {name} 합계는 {total}입니다.", en="Over these {rows} rows, {name} adds up to {total}."
)
_RANGE = Words(
    ko="{name} 최고는 {high}, 최저는 {low}입니다.", en="The highest {name} is {high} and the lowest {low}."
)
_TRENDS = {
    1: Words(ko="{first}부터 {last}까지 증가 추세입니다.", en="It rises from {first} to {last}."),
    -1: Words(ko="{first}부터 {last}까지 감소 추세입니다.", en="It falls from {first} to {last}."),
    0: Words(
        ko="{first}부터 {last}까지 뚜렷한 추세는 없습니다.",
        en="There is no clear trend from {first} to {last}.",
    ),
}
_CHANGE = Words(
    ko="{period}에는 직전 기간 대비 {change}입니다.", en="{period} is {change} on the period before."
)
_SHARE = Words(
    ko="비중이 가장 큰 항목은 {name}({share})입니다.", en="The largest share is {name}, at {share}."
)
_OUTLIERS = Words(ko="눈에 띄게 벗어난 값: {values}.", en="Far from the rest: {values}.")
_MISSING = Words(ko="행이 없는 기간: {periods}.", en="There are no rows for {periods}.")
_UNFINISHED = Words(
    ko="{period} 기간은 아직 끝나지 않아 비교에서 뺐습니다.",
    en="{period} is not over yet, so it is not compared.",
)
_MORE = Words(ko="{listed} 외 {count}개", en="{listed} and {count} more")


def for_model(found: Profile) -> str:
    lines = [f"{found.row_count} rows. Columns: {'; '.join(map(_column, found.columns))}"]
    if not found.whole:
        lines.append("CUT: more rows exist. Figures cover these rows only; give no total, share or trend.")
    elif found.is_limited:
        lines.append("The query's LIMIT was reached: figures cover these rows only.")
    if found.has_total_rows:
        lines.append("Total rows are left out of these figures.")
    if found.missing:
        lines.append(f"No rows for: {_listed(found.missing, 'en')}")
    if found.unfinished:
        lines.append(f"{found.unfinished} is unfinished: counted in totals and shares, never compared.")
    lines += [f"{_short(each.name)}: {'; '.join(_facts(each))}" for each in found.measures[:_MOST_MEASURES]]
    return "\n".join(lines)


def _column(column: Column) -> str:
    facts: list[str] = [column.grain if column.kind == "time" else column.kind]
    if column.kind == "number" and not column.adds_up:
        facts.append("do not sum")
    if column.kind in ("text", "id"):
        facts.append(f"{len(set(column.cells) - {None})} distinct")
    if nulls := column.cells.count(None):
        facts.append(f"{nulls} null")
    return f"{_short(column.name)} ({', '.join(facts)})"


def _facts(measure: Measure) -> Iterator[str]:
    def exact(figure: Figure) -> str:
        return _at(f"{figure[1]:,f}", figure[0])

    if measure.total is not None:
        yield f"total {measure.total:,f}"
    yield f"high {exact(measure.high)}; low {exact(measure.low)}"
    if measure.median is not None:
        yield f"median {rounded(float(measure.median), 6)}"
    if measure.shares:
        yield "shares " + _listed(
            [f"{_short(name)} {_share(part, measure)}" for name, part in measure.shares], "en"
        )
    if measure.periods:
        first, last = measure.periods[0], measure.periods[-1]
        overall = f" ({(last[1] / first[1] - 1) * 100:+,.1f}%)" if first[1] > 0 and last[1] >= 0 else ""
        yield f"first {exact(first)} to last {exact(last)}{overall}"
    if measure.trend is not None:
        yield ("no clear trend", "trend rising", "trend falling")[measure.trend]
    if changes := measure.changes:
        heading = "change by period"
        if len(changes) > _MOST_CHANGES:
            ranked = sorted(changes, key=lambda each: each[1])
            heading, changes = (
                "largest and latest changes",
                sorted({*ranked[:2], *ranked[-2:], *changes[-3:]}),
            )
        yield f"{heading} " + ", ".join(f"{name} {change:+,.1f}%" for name, change in changes)
    if measure.outliers:
        far = [
            f"{exact((each.where, each.value))} vs usual {rounded(each.usual)}" for each in measure.outliers
        ]
        yield f"outliers {_listed(far, 'en')}"


def sentences(found: Profile, language: Language) -> list[str]:
    """A few plain sentences, about the first column of numbers. They are text, not Markdown."""
    return [each.say(language) for each in _sentences(found, language)]


def _sentences(found: Profile, language: Language) -> Iterable[Words]:
    def shown(figure: Figure) -> str:
        return _at(compact(float(figure[1]), language, 4), figure[0])

    rows = f"{found.row_count:,}"
    if not found.whole:
        yield _CUT.fill(rows=rows)
        return
    if found.row_count < 2 or not found.measures:
        yield _ROWS.fill(rows=rows) if found.row_count else _NO_ROWS
        return
    measure = found.measures[0]
    name = _short(measure.name)
    if measure.total is not None:
        yield _TOTAL.fill(rows=rows, name=name, total=f"{measure.total:,f}")
    yield _RANGE.fill(name=name, high=shown(measure.high), low=shown(measure.low))
    if measure.shares:
        yield _SHARE.fill(name=_short(measure.shares[0][0]), share=_share(measure.shares[0][1], measure))
    if measure.trend is not None:
        yield _TRENDS[measure.trend].fill(first=measure.periods[0][0], last=measure.periods[-1][0])
    if measure.changes and measure.changes[-1][0] == measure.periods[-1][0]:
        yield _CHANGE.fill(period=measure.changes[-1][0], change=f"{measure.changes[-1][1]:+,.1f}%")
    if measure.outliers:
        yield _OUTLIERS.fill(
            values=_listed([shown((each.where, each.value)) for each in measure.outliers], language)
        )
    if found.missing:
        yield _MISSING.fill(periods=_listed(found.missing, language))
    if found.unfinished:
        yield _UNFINISHED.fill(period=found.unfinished)


def _share(part: Decimal, measure: Measure) -> str:
    return f"{part / (measure.total or 1):.1%}"


def _at(value: str, where: str) -> str:
    return f"{value} ({_short(where)})" if where else value


def _short(text: str) -> str:
    """One short line, whatever the cell held."""
    line = " ".join(text.split())
    return line if len(line) <= 60 else line[:59] + "…"


def _listed(items: Sequence[str], language: Language) -> str:
    listed, more = ", ".join(items[:_MOST_LISTED]), len(items) - _MOST_LISTED
    return _MORE.say(language, listed=listed, count=more) if more > 0 else listed
