from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.events import Window
from dosa_bot.servers.knowledge.formats.windows import find_windows, read_windows

SEOUL = ZoneInfo("Asia/Seoul")
EVERY_DAY = list(range(1, 32))
# January 2027 starts on a Friday.
SUNDAYS, MONDAYS = [3, 10, 17, 24, 31], [4, 11, 18, 25]
WEEKENDS = sorted([*SUNDAYS, 2, 9, 16, 23, 30])
WEEKDAYS = [day for day in EVERY_DAY if day not in WEEKENDS]


def in_january(window):
    month = Window(start=datetime(2027, 1, 1, tzinfo=SEOUL), end=datetime(2027, 2, 1, tzinfo=SEOUL))
    runs = [(run.start.astimezone(SEOUL), run.end.astimezone(SEOUL)) for run in window.runs(month, SEOUL)]
    [hours] = {f"{start:%H:%M}-{end:%H:%M}" for start, end in runs}
    return hours, [start.day for start, _ in runs if start.month == 1]


@pytest.mark.parametrize(
    ("text", "hours", "days"),
    [
        ("daily 00:30-02:00", "00:30-02:00", EVERY_DAY),
        ("00:30 – 02:00 every night", "00:30-02:00", EVERY_DAY),
        ("00:30~02:00", "00:30-02:00", EVERY_DAY),
        ("Every day between 11pm and 2am", "23:00-02:00", EVERY_DAY),
        ("daily 2-5pm", "14:00-17:00", EVERY_DAY),
        ("daily 10-2 p.m.", "10:00-14:00", EVERY_DAY),
        ("daily 15:30-17:00 UTC", "00:30-02:00", EVERY_DAY),
        ("daily 00:30-02:00 (KST)", "00:30-02:00", EVERY_DAY),
        ("daily 22:00-24:00 (the export)", "22:00-00:00", EVERY_DAY),
        ("매일 새벽 1시 반부터 3시까지", "01:30-03:00", EVERY_DAY),
        ("매일 밤 11시~2시", "23:00-02:00", EVERY_DAY),
        ("매일 23시 30분 ~ 익일 1시", "23:30-01:00", EVERY_DAY),
        ("매일 자정~2시", "00:00-02:00", EVERY_DAY),
        ("매일 오후 2~5시", "14:00-17:00", EVERY_DAY),
        ("매월 1일 2~5시", "02:00-05:00", [1]),
        ("매달 1~3일 02:00-05:00", "02:00-05:00", [1, 2, 3]),
        ("매월 1일, 15일 2시~5시", "02:00-05:00", [1, 15]),
        ("매월 29일~말일 22~23시", "22:00-23:00", [29, 30, 31]),
        ("매월 말일", "00:00-00:00", [31]),
        ("매월 둘째 주 월요일 2~5시", "02:00-05:00", [11]),
        ("monthly on the 1st 02:00-05:00", "02:00-05:00", [1]),
        ("the 1st and 15th of every month, 2am to 5am", "02:00-05:00", [1, 15]),
        ("last day of the month 22:00-23:00", "22:00-23:00", [31]),
        ("last Friday of each month 22:00-23:00", "22:00-23:00", [29]),
        ("매주 일요일 03:00-04:00", "03:00-04:00", SUNDAYS),
        ("매주 토요일 밤 1시~3시", "01:00-03:00", SUNDAYS),
        ("Sundays 03:00-04:00", "03:00-04:00", SUNDAYS),
        ("03:00-04:00 on Sundays", "03:00-04:00", SUNDAYS),
        ("매주 일,월 3~4시", "03:00-04:00", sorted(SUNDAYS + MONDAYS)),
        ("Sun-Mon 03:00-04:00", "03:00-04:00", sorted(SUNDAYS + MONDAYS)),
        ("월~금 9~18시", "09:00-18:00", WEEKDAYS),
        ("평일 오전 9시~6시", "09:00-18:00", WEEKDAYS),
        ("weekends all day", "00:00-00:00", WEEKENDS),
    ],
)
def test_windows_as_people_write_them(text, hours, days):
    [window] = read_windows(text)
    assert in_january(window) == (hours, days)


@pytest.mark.parametrize(
    "text",
    [
        "격주 일요일 2~5시",
        "every other Sunday 02:00-05:00",
        "daily 00:30-02:00 (except Sundays)",
        "평일 9~6시",
        "daily 25:00-26:00",
        "매월 32일 2~5시",
        "daily 02:00",
        "daily 02:00-03:00 CST",
        "daily 02:00-03:00 Asia/Nowhere",
        "1월 1일 2~5시",
    ],
)
def test_what_could_be_misread_is_not_read(text):
    assert read_windows(text) == []


def test_several_windows_share_their_days():
    assert [in_january(each) for each in read_windows("Mondays 01:00-02:00, 13:00-14:00; daily 5-6am")] == [
        ("01:00-02:00", MONDAYS),
        ("13:00-14:00", MONDAYS),
        ("05:00-06:00", EVERY_DAY),
    ]


@pytest.mark.parametrize(
    ("sentence", "written"),
    [
        ("정산은 매월 1일 2~5시 cpu 높은게 정상", ["매월 1일 2~5시"]),
        ("The batch runs daily from 00:30 to 02:00 and uses 80-90% CPU.", ["daily from 00:30 to 02:00"]),
        ("일요일마다 3~4시에 백업", ["일요일마다 3~4시"]),
        ("On Sunday 03:00-04:00 it was down.", []),
        ("6월 12일 02:00~03:00 장애", []),
        ("매일 2~3시간 걸린다", []),
    ],
)
def test_a_sentence_must_say_that_it_recurs(sentence, written):
    assert [each.written for each in find_windows(sentence)] == written


def test_a_run_keeps_its_clock_times_when_summer_time_begins():
    zone = ZoneInfo("America/New_York")
    moment = datetime(2027, 3, 14, 3, 30, tzinfo=zone)
    [run] = read_windows("daily 01:00-04:00")[0].runs(Window(start=moment, end=moment), zone)
    assert run.end - run.start == timedelta(hours=2)


@given(st.integers(0, 1439), st.integers(1, 1439), st.integers(0, 1439))
def test_a_daily_window_holds_exactly_its_minutes(start, length, minute):
    end = (start + length) % 1440
    [window] = read_windows(f"daily {start // 60:02}:{start % 60:02}-{end // 60:02}:{end % 60:02}")
    moment = datetime(2027, 3, 1, tzinfo=SEOUL) + timedelta(minutes=minute)
    assert bool(list(window.runs(Window(start=moment, end=moment), SEOUL))) == (
        (minute - start) % 1440 < length
    )


PIECES = (
    "매일 매월 매주 월 일 말일 첫째 1 31 0 99 시 분 반 ~ - : 30 , last of month mon pm 밤 UTC +99 ( ) the"
)


@given(st.lists(st.sampled_from([*PIECES.split(), " ", "2~5시"]), max_size=12).map("".join))
def test_any_text_gives_sound_windows_or_none(text):
    for window in [*read_windows(text), *find_windows(text)]:
        assert window.written in text and 0 < window.minutes <= 1440
