from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot import units
from dosa_bot.when import (
    UnclearTime,
    find_duration,
    find_window,
    read_duration,
    read_window,
    say_window,
    split_window,
)
from tests.when.test_reading import FUTURE, PAST

ZONES = st.sampled_from(
    [ZoneInfo(name) for name in ("Asia/Seoul", "UTC", "America/New_York", "Australia/Lord_Howe")]
)
# Clock changes, a new year and a leap day
TURNS = st.sampled_from(
    [
        datetime(*day, tzinfo=UTC)
        for day in ((2027, 3, 14), (2026, 11, 1), (2027, 4, 4), (2027, 1, 1), (2028, 3, 1))
    ]
)
NOWS = st.builds(
    lambda turn, minutes, zone: (turn + timedelta(minutes=minutes)).astimezone(zone),
    TURNS,
    st.integers(-3000, 3000),
    ZONES,
)
WORDS = sorted(
    {word for phrase, _ in PAST + FUTURE for word in phrase.split()}
    | {"매일", "보다", ">", "지금", "9999년", "0월", "select", "`"}
)
JUMBLES = st.builds(
    str.join, st.sampled_from([" ", ""]), st.lists(st.sampled_from(WORDS) | st.text(max_size=2), max_size=5)
)


@settings(max_examples=600)
@given(JUMBLES, NOWS, st.booleans())
def test_any_text_gives_a_window_on_the_right_side_of_now_or_a_question(text, now, future):
    for read in (read_window, find_window, lambda *given: split_window(*given)[0]):
        with suppress(UnclearTime):
            if window := read(text, now, future):
                assert window.start < window.end
                assert (
                    window.start.timestamp() >= now.timestamp()
                    if future
                    else window.end.timestamp() <= now.timestamp()
                )
    with suppress(UnclearTime):
        assert read_duration(text) == (find_duration(text) or read_duration(text)) > timedelta()


@given(NOWS, st.integers(1, 1439), st.sampled_from(["ko", "en"]))
def test_length_is_the_time_that_really_passes(now, minutes, language):
    said = units.duration(minutes * 60).say(language)
    back = find_window(f"p99 {'지난' if language == 'ko' else 'last'} {said} cpu", now)
    ahead = read_window(said, now, future=True)
    assert (
        back.end - back.start == ahead.end - ahead.start == read_duration(said) == timedelta(minutes=minutes)
    )
    assert back.end.timestamp() == ahead.start.timestamp() == now.timestamp()


@given(NOWS, st.integers(1, 10**6), st.integers(1, 10**6), ZONES)
def test_iso_range_comes_back_exactly(now, back, length, zone):
    end = now.astimezone(UTC) - timedelta(seconds=back)
    start = end - timedelta(seconds=length)
    window = read_window(f"{start.astimezone(zone).isoformat()}/{end.isoformat()}", now)
    assert (window.start, window.end) == (start, end)


@given(NOWS, st.integers(4, 23), st.integers(1, 59))
def test_both_languages_mean_the_same_clock(now, hour, minute):
    korean = read_window(f"어제 {'오후' if hour >= 12 else '오전'} {hour % 12 or 12}시 {minute}분", now)
    assert korean == read_window(
        f"yesterday {hour % 12 or 12}:{minute:02}{'pm' if hour >= 12 else 'am'}", now
    )
    middle = (korean.start + timedelta(minutes=15)).astimezone(now.tzinfo)
    assert (middle.date(), middle.hour, middle.minute) == (now.date() - timedelta(days=1), hour, minute)


@given(NOWS, st.integers(1, 3000), st.sampled_from(["ko", "en"]))
def test_what_dosa_printed_can_be_pasted_back(now, minutes, language):
    now = now.astimezone(ZoneInfo("Asia/Seoul"))
    window = read_window(f"{minutes}m", now)
    assert read_window(say_window(window, now.tzinfo).say(language), now) == window
