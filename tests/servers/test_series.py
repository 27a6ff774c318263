from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.events import Window
from dosa_bot.servers.series import DAY, Trace, chart, number, shifted, span, summary_table, thin

START = datetime(2027, 1, 1, 18, tzinfo=UTC)
SEOUL, NEW_YORK = ZoneInfo("Asia/Seoul"), ZoneInfo("America/New_York")


def minutes(*values):
    return [(START + timedelta(minutes=index), value) for index, value in enumerate(values)]


def test_summary_names_the_peak_in_local_time_and_both_changes():
    trace = Trace("cpu", minutes(10, 90, 20), day_before=minutes(10, 10), week_before=minutes(50))

    assert summary_table("", [trace], SEOUL, "en").rows == [
        ["cpu", "40", "90", "01-02 03:01", "20", "×4", "-20%"]
    ]


def test_what_runs_out_is_summarised_by_its_low():
    trace = Trace("free", minutes(9, 7, 8), spikes=minutes(9, 1, 8), low_is_bad=True)

    assert summary_table("", [trace], UTC, "ko").rows[0][1:4] == ["8", "최저 1", "01-01 18:01"]
    assert [value for _, value in chart("", "", [trace], UTC, scale=2).series[0].points] == [18, 2, 16]


@pytest.mark.parametrize(
    ("earlier", "said"),
    [((), "no data"), ((0,), "up from 0"), ((5,), "0%"), ((5.001,), "0%"), ((4,), "+25%")],
)
def test_change_never_takes_a_missing_baseline_for_zero(earlier, said):
    assert Trace("", minutes(5)).change_from(minutes(*earlier)).en == said


@pytest.mark.parametrize(
    ("value", "text"),
    [(0, "0"), (10, "10"), (99.97, "100"), (0.00001234, "0.0000123"), (1234567.8, "1,234,568"), (-1, "-1")],
)
def test_numbers_have_no_exponent(value, text):
    assert number(value) == text


@given(st.lists(st.floats(-1e9, 1e9), min_size=1, max_size=200), st.integers(4, 40))
def test_thinning_keeps_the_ends_and_the_extremes(values, most):
    points = minutes(*values)
    kept = thin(points, most)

    assert len(kept) <= most
    assert kept == sorted(set(kept) & set(points))
    assert (kept[0], kept[-1]) == (points[0], points[-1])
    assert {min(values), max(values)} <= {value for _, value in kept}


def test_the_day_before_is_the_same_hours_on_the_clock_across_summer_time():
    start = datetime(2027, 3, 14, 9, tzinfo=NEW_YORK)
    window = Window(start=start, end=start + timedelta(hours=1))
    before = shifted(window, DAY)

    assert span(before, NEW_YORK) == "2027-03-13 09:00–10:00 EST"
    assert (
        span(Window(start=before.start, end=start), NEW_YORK) == "2027-03-13 09:00 EST–2027-03-14 09:00 EDT"
    )
