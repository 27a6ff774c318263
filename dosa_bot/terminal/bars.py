"""A chart of categories, as bars made of characters."""

from rich.bar import Bar
from rich.table import Table as Grid
from rich.text import Text as Line

from dosa_bot.figures.numerals import compact
from dosa_bot.language import Language

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red")
_MOST_BAR_WIDTH, _MOST_LABEL_WIDTH = 48, 24


def bars(
    categories: list[Line],
    series: list[tuple[Line, list[float | None]]],
    is_pie: bool,
    language: Language,
    width: int,
) -> Grid:
    """One line for each value, on one scale that takes in zero."""
    known = [value for _, values in series for value in values if value is not None]
    low, high = min([0, *known]), max([0, *known])
    total = sum(known)
    grid = Grid.grid(padding=(0, 1))
    for _ in range(1 if len(series) == 1 else 2):
        grid.add_column(max_width=_MOST_LABEL_WIDTH, overflow="fold")
    grid.add_column(justify="right", no_wrap=True)
    grid.add_column()
    for at, category in enumerate(categories):
        for nth, (name, values) in enumerate(series):
            labels = [category] if len(series) == 1 else [Line() if nth else category, name]
            if at >= len(values) or (value := values[at]) is None:
                grid.add_row(*labels, Line("-", "dim"))
                continue
            share = f" {value / total:>6.1%}" if is_pie and total else ""
            bar = Bar(
                high - low or 1,
                min(value, 0) - low,
                max(value, 0) - low,
                width=min(_MOST_BAR_WIDTH, width // 3),
                color=_COLOURS[nth % len(_COLOURS)],
            )
            grid.add_row(*labels, Line(compact(value, language, 4) + share), bar)
    return grid
