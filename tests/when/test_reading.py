import unicodedata
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from dosa_bot.when import (
    UnclearTime,
    find_duration,
    find_window,
    read_duration,
    read_window,
    say_moment,
    say_window,
    split_window,
)

SEOUL, NEW_YORK = ZoneInfo("Asia/Seoul"), ZoneInfo("America/New_York")
NOW = datetime(2027, 1, 6, 16, 20, tzinfo=SEOUL)  # A Wednesday
ONE_AM = NOW.replace(hour=1, minute=0)


def shown(window):
    return window and f"{window.start:%m-%d %H:%M} {window.end:%m-%d %H:%M}"


def cases(table):
    """`phrase; phrase = expected`, a line each."""
    rows = [line.rpartition(" = ") for line in table.strip().splitlines()]
    return [(phrase.strip(), expected) for phrases, _, expected in rows for phrase in phrases.split("; ")]


PAST = cases("""
    2h; last 2 hours; 지난 2시간; 최근 두시간; now-2h; 2시간 전부터; since 2h ago; ２Ｈ = 01-06 14:20 01-06 16:20
    now; 방금 = 01-06 16:05 01-06 16:20
    어제 새벽 3시; yesterday 3am; 3am yesterday; 어제 03시; at 3 in the morning yesterday = 01-05 02:30 01-05 03:30
    어제 오후 3시; 어제오후3시쯤; Yesterday at 3 PM.; 화요일 오후 세시; 1월 5일(화) 15시; Tue Jan 5 3pm = 01-05 14:30 01-05 15:30
    1시쯤; 오늘 1시; 낮 1시; 13:00 = 01-06 12:30 01-06 13:30
    14:05; 오후 2시 5분; 2:05pm = 01-06 13:50 01-06 14:20
    어젯밤 2시; last night 2am; 오늘 새벽 2시 = 01-06 01:30 01-06 02:30
    어제 밤 11시부터 새벽 2시까지; yesterday 23:00-02:00; last night 11pm to 2am; 어젯밤 11시부터 3시간 = 01-05 23:00 01-06 02:00
    yesterday 2-5pm; 어제 오후 2~5시; 어제 오후 2시에서 5시 사이; between 2 and 5pm yesterday = 01-05 14:00 01-05 17:00
    어제; yesterday; last tuesday; 1/5; 2027.1.5; 5 Jan 2027; 하루 전 = 01-05 00:00 01-06 00:00
    오늘; today; since midnight = 01-06 00:00 01-06 16:20
    last night; 간밤 = 01-05 18:00 01-06 06:00
    지난주; last week = 12-28 00:00 01-04 00:00
    past week; the last week; 최근 일주일; 지난 7일 = 12-30 16:20 01-06 16:20
    지난주 화요일 오후; tuesday last week afternoon = 12-29 12:00 12-29 18:00
    지난달; last month; 작년 12월; 12월; december = 12-01 00:00 01-01 00:00
    12월 25일부터 27일까지; Dec 25 to Dec 27; 2026-12-25/2026-12-27 = 12-25 00:00 12-28 00:00
    12월 25~27일; 12월 25일~27일; Dec 25-27; dec 25th to 27th; 12/25~27; 25 Dec to 27 Dec = 12-25 00:00 12-28 00:00
    12/30~1/2 = 12-30 00:00 01-03 00:00
    주말; last weekend = 01-02 00:00 01-04 00:00
    어제 이맘때; 어제 이 시간; this time yesterday; yesterday at this time = 01-05 15:50 01-05 16:50
    지난주 이맘때; same time last week = 12-30 15:50 12-30 16:50
    어제 오후 3시 전후 10분 = 01-05 14:50 01-05 15:10
    2027-01-02T01:00:00Z; 2027-01-02 10:00:00.123+09; 2027-01-01T20:00-05:00; 2027-01-02 01:00 UTC = 01-02 09:30 01-02 10:30
    2027-01-02T10:00:00+09:00/2027-01-02T02:00:00Z; 2027-01-02 10:00-11:00; 1월 2일 01:00~02:00 UTC = 01-02 10:00 01-02 11:00
""")
FUTURE = cases("""
    2h; for 2 hours; 두시간; 지금부터 2시간 동안; the next 2h; 앞으로 2시간 = 01-06 16:20 01-06 18:20
    오늘밤 11시반부터 두시간; tonight 11:30pm for 2h; 23:30-01:30; for 2h starting at 11:30pm = 01-06 23:30 01-07 01:30
    6시까지; until 6; from now until 6pm = 01-06 16:20 01-06 18:00
    till monday; through sunday; 일요일까지 = 01-06 16:20 01-11 00:00
    내일 아침 9시까지; until tomorrow 9am = 01-06 16:20 01-07 09:00
    10분 뒤부터 한시간; in 10 minutes for 1h = 01-06 16:30 01-06 17:30
    4시부터 한시간; 16:00~17:00 = 01-06 16:20 01-06 17:00
    오늘밤 2시부터 4시까지; tomorrow 2-4am = 01-07 02:00 01-07 04:00
    tonight = 01-06 18:00 01-07 06:00
    오늘 자정까지; until midnight = 01-06 16:20 01-07 00:00
    내일 자정까지; until midnight tomorrow; 목요일 자정까지 = 01-06 16:20 01-08 00:00
""")


@pytest.mark.parametrize(("phrase", "expected"), PAST)
def test_past(phrase, expected):
    assert shown(read_window(phrase, NOW)) == expected
    assert shown(read_window(unicodedata.normalize("NFD", f" {phrase}\n"), NOW)) == expected


@pytest.mark.parametrize(("phrase", "expected"), FUTURE)
def test_future(phrase, expected):
    assert shown(read_window(phrase, NOW, future=True)) == expected
    assert shown(find_window(f"pay-prd랑 리더들 {phrase} 알람 좀 꺼줘", NOW, future=True)) == expected


@pytest.mark.parametrize(
    ("phrase", "future", "expected"),
    [
        ("오늘밤 11시", False, "01-05 22:30 01-05 23:30"),
        ("last night", False, "01-05 18:00 01-06 01:00"),
        ("어제 새벽", False, "01-05 00:00 01-05 06:00"),
        ("11시반", False, "01-05 23:15 01-05 23:45"),
        ("지난 2시간", False, "01-05 23:00 01-06 01:00"),
        ("오늘밤 2시부터 한시간", True, "01-06 02:00 01-06 03:00"),
        ("오늘밤 11시반부터 두시간", True, "01-06 23:30 01-07 01:30"),
        ("tonight", True, "01-06 01:00 01-06 06:00"),
    ],
)
def test_just_after_midnight(phrase, future, expected):
    assert shown(read_window(phrase, ONE_AM, future)) == expected


@pytest.mark.parametrize(
    ("now", "phrase", "future", "hours"),
    [
        ("2027-03-14 04:00", "last 3h", False, 3),
        ("2027-03-15 09:00", "yesterday", False, 23),
        ("2026-11-02 09:00", "yesterday", False, 25),
        ("2026-11-02 09:00", "yesterday 1:30am", False, 1.5),
        ("2027-03-13 22:00", "tomorrow 1am for 2h", True, 2),
        ("2027-03-13 22:00", "tomorrow 1-4am", True, 2),
        ("2026-10-31 22:00", "until 6am", True, 9),
    ],
)
def test_daylight_saving_changes_keep_real_lengths(now, phrase, future, hours):
    window = read_window(phrase, datetime.fromisoformat(now).replace(tzinfo=NEW_YORK), future)
    assert window.end - window.start == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("phrase", "future", "question"),
    [
        ("어제 3시", False, r"am or pm\? It could be Tue 2027-01-05 03:00 KST or Tue 2027-01-05 15:00 KST"),
        ("내일 9시까지", True, "am or pm"),
        ("오늘 오후 6시", False, "has not come yet"),
        ("1월 9일", False, "has not come yet"),
        ("오늘 오전", True, "already over"),
        *(
            (each, True, "From when until when")
            for each in ("11pm", "from 11pm", "tomorrow 2h", "2~3시간", "0m", "매일 밤", "until morning")
        ),
        *(
            (each, False, "cannot tell when")
            for each in (
                "",
                "25시",
                "2월 30일",
                "13pm 1",
                "새벽 15시",
                "until 3pm",
                "last week 3pm",
                "Mon Jan 5",
                "2h 2h",
                "999999y",
                "2027-01-02T11:00/2027-01-02T10:00",
                "yesterday-ish",
                "2h " * 100,
            )
        ),
    ],
)
def test_what_would_be_a_guess_is_asked_about(phrase, future, question):
    with pytest.raises(UnclearTime, match=question):
        read_window(phrase, NOW, future)


@pytest.mark.parametrize(
    ("question", "expected"),
    cases("""
        정산DB 오늘 새벽 1시쯤 cpu 튄거 배치맞죠? = 01-06 00:30 01-06 01:30
        지난달에 오더 파라미터 뭐 바꿨었지 = 12-01 00:00 01-01 00:00
        is it the db? checkout p99 is awful since the deploy ~20m ago = 01-06 16:00 01-06 16:20
        어제 주문디비 오후 3시에 왜 느렸어; 어제 오후 3시 10분 넘는 쿼리 = 01-05 14:30 01-05 15:30
        why was delete from orders slow at 3am yesterday = 01-05 02:30 01-05 03:30
        어제 3초 넘는 쿼리; cpu over 90 yesterday; cpu hit 20 yesterday; cpu hit 9 yesterday = 01-05 00:00 01-06 00:00
        went from 10 to 20 yesterday; yesterday's 5s queries on order-prd-02 = 01-05 00:00 01-06 00:00
        queries over 5s in the last hour; 1시간 동안 cpu; top 5 tables for the past 60 min = 01-06 15:20 01-06 16:20
        아까 3시에 반영한거; connections jumped from 10 to 90 at 3pm = 01-06 14:30 01-06 15:30
        지금 10분 전부터 느려요; 10분 전부터 락 걸려서 지금 느려요 = 01-06 16:10 01-06 16:20
        01-05 15:00 cpu; 27.01.05 15:00 cpu; 20270105 15시 cpu; 어제 PM 3시; 어제 오후 3시 넘어서 느려졌어 = 01-05 14:30 01-05 15:30
        slow yesterday at 1500; around 3pm-ish yesterday; y'day 3pm; yesterdy 3pm; 화욜 오후 3시에 = 01-05 14:30 01-05 15:30
        yesterday 06:00Z; 5 Jan 2027 06:00:00 +0000; yesterday 01:00 -0500; yesterday 0600 utc = 01-05 14:30 01-05 15:30
        jan 5 1am eastern; jan 4 10pm pacific time = 01-05 14:30 01-05 15:30
        어제 14시30 락; 어제 오후 2시 30 쯤 락; yesterday at 14.30; yesterday at 14h30 = 01-05 14:15 01-05 14:45
        어젠 왜 느렸어; 전일 cpu 어땠어; connections peaked at 1400 yesterday; yesterday eastern replica lag; 어제 당일 배송 주문 = 01-05 00:00 01-06 00:00
        엊저녁에 느렸어 = 01-05 17:00 01-05 22:00
        전주 cpu 어땠어 = 12-28 00:00 01-04 00:00
        전월 cpu = 12-01 00:00 01-01 00:00
        사십오분 전 cpu; forty five minutes ago; forty-five mins ago; 45 mins back = 01-06 15:20 01-06 15:50
        two and a half hours ago; 2 and a half hours ago = 01-06 13:20 01-06 14:20
        24시간 cpu 그래프; 하루 커넥션 추이; cpu graph 24h; 24h cpu chart = 01-05 16:20 01-06 16:20
        새벽에 cpu 튄거 = 01-06 00:00 01-06 06:00
        점심때 느렸어 = 01-06 11:00 01-06 14:00
        지난 7일 매일 주문수 = 12-30 16:20 01-06 16:20
    """),
)
def test_time_is_found_in_a_sentence(question, expected):
    assert shown(find_window(question, NOW)) == expected


@pytest.mark.parametrize(
    "question",
    [
        "주문디비 지금 왜케 느려요??",
        "order-prd-02 p99 높아요",
        "today-db and sun-prd-01 on db.r5.2xlarge 8.0.36 at 10.0.0.1:5432",
        "which prod dbs have txns open >10min",
        "3초 넘는 쿼리",
        "10분 동안 실행중인 쿼리",
        "2시간째 안 끝나요",
        "this query ran for 5 minutes and takes forever",
        "이거 인덱스 타나요? `select * from member where phone=01012345678 and at > '2026-12-01 03:00'`",
        "select a as mon, 1/2 from t where d > ‘2026-12-01’ and y > now() - interval 1 day and z = today 왜 느려",
        "기억해둬 정산은 매월 1일 2~5시 cpu 높은게 정상",
        "월별 주문 금액 그래프로 그리고 특이한 점 알려줘",
        "어제보다 느려",
        "is it slower than last week",
        "내일 새벽에 돌려도 되나요",
        "good morning, 3/4 of the pool sat idle and it may be the 2nd replica",
        "connections went from 5 to 10",
        "낮은 cpu, 두 시스템, 30초 전체, 연락처",
        "전일 대비 주문수, 전월 대비 매출",
        "1시간 평균 그래프, 5분 cpu 그래프, chart it by 1h",
        "load is at 14.30 on mysql 5.7 and id 20270105 is stuck, 10분 넘어서 도는 쿼리",
        "what is the server time now, 지금 서버 시간, five to 10 connections",
        "see https://example.com/2027-01-02/3pm",
    ],
)
def test_what_only_looks_like_a_time_is_none(question):
    assert find_window(question, NOW) is None


@pytest.mark.parametrize(
    "question",
    [
        "아까 느렸어",
        "며칠 전에 튀었어",
        "추석 때 오후 3시",
        "2~3시간 전에",
        "1-2 hours ago",
        "3시랑 5시에 튀었어",
        "어제는 괜찮았는데 지금 느려요",
        "on 25/12 at 3pm",
        "yesterday 3pm CST",
        "3시 이전",
        "10시 10분 전",
        "1.5 14시 cpu",
        "0105 14시 cpu",
        "12월 말 cpu",
        "엊그저께 느렸어",
        "열다섯 시간 전에",
        "2 nights ago",
        "seventeen days ago",
        "the night before last",
        "mid december",
        "ten past 3pm",
        "yesterday 3pm London time",
        "yesterday 14:00 Europe/Berlin",
        "어제 오후 3시 미국 시간",
    ],
)
def test_unreadable_time_in_a_sentence_is_not_taken_for_now(question):
    with pytest.raises(UnclearTime) as raised:
        find_window(question, NOW)
    assert raised.value.phrase.split(" … ")[0] in question
    assert raised.value.phrase in raised.value.say("ko")


def test_time_beside_a_long_paste_is_found():
    log = "word " * 400 + "2027-01-02 10:00:00 LOG " * 500 + "word " * 400
    for question in (f"어제 이랬어요 {log}", f"{log} 어제 이랬어요"):
        assert shown(find_window(question, NOW)) == "01-05 00:00 01-06 00:00"


@pytest.mark.parametrize(
    ("text", "expected", "rest"),
    [
        ("2h", "01-06 16:20 01-06 18:20", ""),
        ("2h for the Deploy", "01-06 16:20 01-06 18:20", "for the Deploy"),
        ("2시간만 야간 배치", "01-06 16:20 01-06 18:20", "야간 배치"),
        ("오늘밤 11시반부터 두시간 DB 점검", "01-06 23:30 01-07 01:30", "DB 점검"),
        ("until 6pm, release 1.2", "01-06 16:20 01-06 18:00", "release 1.2"),
        ("2h starting at 11pm deploy", "01-06 23:00 01-07 01:00", "deploy"),
        ("2h tomorrow 3am", "01-07 03:00 01-07 05:00", ""),
        ("2h 내일 배포 준비", "01-06 16:20 01-06 18:20", "내일 배포 준비"),
    ],
)
def test_commands_time_is_split_from_its_reason(text, expected, rest):
    window, reason = split_window(text, NOW, future=True)
    assert (shown(window), reason) == (expected, rest)


@pytest.mark.parametrize("text", ["2h tomorrow", "2h tonight", "2시간 내일"])
def test_a_day_after_a_length_is_not_taken_for_the_reason(text):
    with pytest.raises(UnclearTime, match="From when until when"):
        split_window(text, NOW, future=True)


@pytest.mark.parametrize(
    ("text", "minutes"),
    cases("""
        90분; 한시간 반; 1시간 30분; 1h30m; 1.5h; an hour and a half; 1 hour and 30 minutes = 90
        30분만 더; 반시간; 삼십분; half an hour; 30 more minutes; +30m; by 30 min = 30
        이틀; 2 days = 2880
    """),
)
def test_duration(text, minutes):
    assert read_duration(text) == timedelta(minutes=int(minutes))


@pytest.mark.parametrize("text", ["", "30", "3시", "-30m", "100ms", "2h ago", "0m", "조금"])
def test_anything_else_is_no_duration(text):
    with pytest.raises(UnclearTime, match="how long"):
        read_duration(text)


def test_duration_is_found_in_a_sentence():
    assert find_duration("아 30분만 더 연장") == timedelta(minutes=30)
    assert find_duration("order-prd-02 6시까지 연장") is None


def test_window_is_said_with_its_dates_and_zones():
    night = read_window("23:30-01:30", NOW, future=True)
    assert say_window(night, SEOUL).ko == "2027-01-06(수) 23:30 ~ 2027-01-07(목) 01:30 KST"
    assert say_moment(night.start, ZoneInfo("Asia/Dubai")).en == "Wed 2027-01-06 18:30 UTC+04"
    change = read_window("2026-11-01T05:30Z/2026-11-01T06:30Z", NOW)
    assert say_window(change, NEW_YORK).en == "Sun 2026-11-01 01:30 EDT to 01:30 EST"


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("1/5 cpu", "01-05 00:00 01-06 00:00"),
        ("at 3?", "01-06 14:30 01-06 15:30"),
        ("what happened at 3?", "01-06 14:30 01-06 15:30"),
        ("cpu spike at 1430", "01-06 14:15 01-06 14:45"),
        ("어제 이맘때 cpu 어땠어", "01-05 15:50 01-05 16:50"),
        ("how was it this time yesterday", "01-05 15:50 01-05 16:50"),
        ("connections peaked at 1430", None),
        ("load is at 3?", None),
        ("3/4 of cpu is gone", None),
        ("이 시간에 원래 느려요?", None),
    ],
)
def test_a_bare_figure_is_a_time_only_where_its_neighbours_say_so(question, expected):
    assert shown(find_window(question, NOW)) == expected
