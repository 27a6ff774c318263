"""A chart as a picture, as the line that stands in for it meanwhile, and as a table where there can be none."""

import math

from dosa_bot.events import Chart, Series, Table
from dosa_bot.figures.numerals import rounded
from dosa_bot.language import Language, Words
from dosa_bot.slack.rich_text import Node, clip, inert, small_print

_MOST_CATEGORIES = 31  # With more, each series is summed up in one row.
_ALT_CHARACTERS = 1_000

_CHART = Words(ko="차트: {title}", en="Chart: {title}")
_DRAWING = Words(ko="📊 {title} · 그리는 중…", en="📊 {title} · Drawing…")
_SUMMARY_COLUMNS = Words(ko="항목,최소,최대,마지막", en="Series,Lowest,Highest,Last")
_UNFINISHED = Words(ko="마지막 기간은 아직 끝나지 않았습니다.", en="The last period is not over yet.")


def draw_picture(chart: Chart, file_id: str, language: Language) -> Node:
    """Its alt text gives a screen reader the figures."""
    table = chart_figures(chart, language)
    rows = [" | ".join(table.columns), *(" | ".join(cell or "–" for cell in row) for row in table.rows)]
    words = "\n".join(filter(None, [_CHART.say(language, title=table.title), table.notice, *rows]))
    return {"type": "image", "slack_file": {"id": file_id}, "alt_text": clip(inert(words), _ALT_CHARACTERS)}


def draw_placeholder(chart: Chart, language: Language) -> Node:
    return small_print(_DRAWING.say(language, title=clip(chart.title, 200)))


def chart_figures(chart: Chart, language: Language) -> Table:
    columns = _SUMMARY_COLUMNS.say(language).split(",")
    rows: list[list[str | None]]
    if 0 < len(chart.categories) <= _MOST_CATEGORIES:
        columns = ["", *(series.name for series in chart.series)]
        rows = [
            [category, *(_figure(next(iter(series.values[at:]), None)) for series in chart.series)]
            for at, category in enumerate(chart.categories)
        ]
    else:
        rows = [[series.name, *_summary(series)] for series in chart.series]
    notices = [chart.notice, _UNFINISHED.say(language) if chart.is_unfinished else None]
    return Table(
        title=f"{chart.title} ({chart.unit})" if chart.unit else chart.title,
        columns=columns,
        rows=rows,
        notice=" ".join(filter(None, notices)) or None,
    )


def _summary(series: Series) -> list[str]:
    given = series.values or [value for _, value in series.points]
    values = [value for value in given if value is not None and math.isfinite(value)]
    return [_figure(each) for each in (min(values), max(values), given[-1])] if values else []


def _figure(value: float | None) -> str:
    """Missing is not zero."""
    if value is None or not math.isfinite(value):
        return ""
    return rounded(value, 10)
