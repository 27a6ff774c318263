import asyncio
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text
from pylopdf_fonts_ko import sans_path

from dosa_bot.events import Chart, Series
from dosa_bot.figures import render_png
from dosa_bot.figures.drawing import draw
from dosa_bot.figures.numerals import compact
from dosa_bot.servers.series import thin
from tests.figures.samples import SEOUL, START, charts, wave

# matplotlib warns of a missing glyph.
pytestmark = pytest.mark.filterwarnings("error::UserWarning")
CHARTS = charts()


def texts(figure):
    return [each for each in figure.findobj(Text) if each.get_text() and each.get_visible()]


@pytest.mark.parametrize(
    ("name", "language", "expected"),
    [
        ("monthly", "ko", {"월별 주문 금액", "단위: 원", "1억", "2027-01: 아직 집계 중"}),
        ("monthly", "en", {"Unit: 원", "100M"}),
        ("metric", "en", {"23:30", "Jan 2", "00:24", "2027-01-01 – 2027-01-02 KST"}),
        ("waits", "ko", {"Lock:transactionid"}),
        ("bars", "ko", {"$5 and $x^{", " 9.12억", "일부 결과: 처음 6행만"}),
        ("pie", "en", {"76.8% · 81.2k"}),
        ("stacked", "en", {"환불"}),
    ],
)
def test_every_label_is_drawn_on_the_page(name, language, expected):
    figure = draw(CHARTS[name], SEOUL, language)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    assert expected <= {each.get_text() for each in texts(figure)}
    for each in texts(figure):
        assert all(
            figure.bbox.contains(*corner)
            for corner in each.get_window_extent(canvas.get_renderer()).corners()
        ), each


def test_the_font_has_every_hangul_syllable():
    assert set(range(ord("가"), ord("힣") + 1)) <= set(FT2Font(str(sans_path())).get_charmap())


def test_gaps_stay_gaps_and_thinning_makes_none():
    def breaks(series):
        return np.isnan(
            draw(Chart(title="", unit="", series=[series]), SEOUL, "en").axes[0].lines[0].get_ydata()
        ).sum()

    assert breaks(wave("a", 60, skip={20, 40})) == 2
    assert breaks(wave("a").model_copy(update={"gaps": [START]})) == 1
    for count in (121, 200, 1440):
        assert breaks(Series(name="a", points=thin(wave("a", count).points))) == 0
    assert breaks(Series(name="a", points=thin(wave("a", 1440, skip=range(500, 600)).points))) == 1


def test_charts_with_next_to_nothing():
    def shown(**fields):
        return {each.get_text() for each in texts(draw(Chart(title="", unit="", **fields), SEOUL, "en"))}

    assert "No data" in shown(series=[])
    assert "No data" in shown(series=[Series(name="a", points=[(START, float("nan"))])])
    assert "23:00" in shown(series=[Series(name="a", points=[(START, 0)])], mark=START + timedelta(days=9))
    assert "0" in shown(kind="pie", categories=["a", "b"], series=[Series(name="a", values=[0, 0])])


@pytest.mark.parametrize(
    ("value", "ko", "en"),
    [
        (9999, "9,999", "9,999"),
        (12345, "1.23만", "12.3k"),
        (-99_999_999, "-1억", "-100M"),
        (0.000012, "0.000012", "0.000012"),
    ],
)
def test_large_numbers(value, ko, en):
    assert (compact(value, "ko"), compact(value, "en")) == (ko, en)


def test_callers_on_several_threads_get_the_same_picture():
    with ThreadPoolExecutor(3) as callers:
        (picture,) = set(callers.map(lambda _: asyncio.run(render_png(CHARTS["pie"], SEOUL, "en")), range(3)))
    assert picture.startswith(b"\x89PNG")


def test_a_machine_with_no_home_and_no_fonts():
    script = """
import asyncio, sys
from dosa_bot.figures import warm_up
assert "matplotlib" not in sys.modules
asyncio.run(warm_up())
assert "matplotlib.pyplot" not in sys.modules
"""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "MPL"))}
    bare = kept | {"HOME": f"{os.devnull}/home", "PATH": ""}
    done = subprocess.run(
        [sys.executable, "-W", "error::UserWarning", "-c", script], env=bare, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
