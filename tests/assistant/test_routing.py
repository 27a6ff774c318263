import unicodedata
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dosa_bot.assistant import naming, reading
from dosa_bot.events import Clarify, Error, Gap
from dosa_bot.inventory import parse_inventory
from dosa_bot.questions import Post
from tests.assistant.bench import FLEET, URL, finding, open_bench

ONE = {"order-prd": {"url": URL}}
INVENTORY = parse_inventory({"servers": FLEET})


@pytest.mark.parametrize(
    ("text", "servers", "language"),
    [
        ("order-prd에서 락 잡고있는놈 누구임", ["order-prd"], "ko"),
        ("주문디비 지금 왜케 느려요??", ["order-prd"], "ko"),
        ("주문디비지금왜느려", ["order-prd"], "ko"),
        (unicodedata.normalize("NFD", "주문에서 락 걸렸나요"), ["order-prd"], "ko"),
        ("정산DB 오늘 새벽 1시쯤 cpu 튄거 배치맞죠?", ["pay-prd"], "ko"),
        ("**order-prd**에서 뭐가 느려", ["order-prd"], "ko"),
        ("지금order-prd느림", ["order-prd"], "ko"),
        ("is _ORDER‑PRD_ ok?", ["order-prd"], "en"),
        ("what is wrong with `order-prd-ro`.", ["order-prd-ro"], "en"),
        ("why is 주문디비 slow", ["order-prd"], "en"),
        ("why is the 주문Log table locked on pay-prd", ["pay-prd"], "en"),
        ("order-prd랑 pay-prd 비교해줘", ["order-prd", "pay-prd"], "ko"),
        ("order-prd랑 리더들 상태 봐줘", ["order-prd", "order-prd-ro"], "ko"),
        ("pay-prd에서 orders 테이블 락 있어?", ["pay-prd"], "ko"),
        ("pay-prd 주문내역 조회가 느려요", ["pay-prd"], "ko"),
        ("pay-prd 이거 인덱스 타나요? select * from orders where shop = 'x-prd'", ["pay-prd"], "ko"),
        ("회원db member-stg 느려요", ["member-stg"], "ko"),
        ("is settlement-batch holding InnoDB locks on member-prd, read-only?", ["member-prd"], "en"),
        ("order-prd에서 shop-api-prd가 락 잡고있나?", ["order-prd"], "ko"),
        ("status of orders is bad, why?", ["order-prd"], "en"),
    ],
)
async def test_servers_and_language_are_read_as_typed(bench, text, servers, language):
    route = (await bench.ask(text))[0]
    assert (route.servers, route.language) == (servers, language)


@pytest.mark.parametrize(
    ("text", "first_options"),
    [
        ("whos blocking on ordr-prd", ["order-prd"]),
        ("order-prd-02에서 락 누구", ["order-prd"]),
        ("why is order_prd slow", ["order-prd"]),
        ("why is biling slow", ["pay-prd"]),
        ("compare pay-prd with ordr-prd", ["order-prd"]),
        ("is order-prd.cluster-abc.rds.example.com up?", ["order-prd"]),
        ("회원db 커넥션 꽉찼다는데", ["member-prd", "member-stg"]),
        ("why is it slow?", list(INVENTORY.servers)),
    ],
)
async def test_a_doubtful_server_gets_a_question_back_and_nothing_is_run(bench, text, first_options):
    [clarify] = (await bench.ask(text)).of(Clarify)
    assert clarify.options[: len(first_options)] == first_options
    assert bench.perf.calls == []


@pytest.mark.parametrize(
    "text", ["why is it slow?", "is the order table locked", "우리db 느려요", "any long-running txns?"]
)
async def test_with_one_server_that_one_is_meant(text):
    async with open_bench(ONE) as bench:
        assert (await bench.ask(text))[0].servers == ["order-prd"]


@pytest.mark.parametrize(
    "text", ["why is ordr-prd slow?", "locks on pay-prd?", "정산DB 느려요", "order-prd2 locks"]
)
async def test_with_one_server_another_name_is_still_asked_about(text):
    async with open_bench(ONE) as bench:
        assert [each.options for each in (await bench.ask(text)).of(Clarify)] == [["order-prd"]]


@pytest.mark.parametrize(
    ("first", "reply"),
    [
        ("회원db 커넥션 어디서 물고있어요", "member-stg"),
        ("커넥션 어디서 물고있어요", "member-stg요"),
        ("membr-stg 커넥션 어디서 물고있어요", "I meant member-stg."),
    ],
)
async def test_a_name_alone_continues_the_question(bench, first, reply):
    await bench.ask(first, thread="t")
    route = (await bench.ask(reply, thread="t"))[0]
    assert (route.servers, route.language) == (["member-stg"], "ko")
    assert ("report", "member-stg", "connections") in bench.perf.calls


@pytest.mark.parametrize(
    ("typo", "meant"),
    [("ordr-prd-417", "order-prd-417"), ("pya-stg-033", "pay-stg-033"), ("biling", "ledger")],
)
def test_a_near_match_is_found_among_a_thousand_servers(typo, meant):
    servers = {
        f"{name}-{number:03}": {"url": URL} for name in ("order-prd", "pay-stg") for number in range(500)
    }
    inventory = parse_inventory({"servers": servers | {"ledger": {"url": URL, "aliases": ["billing"]}}})
    assert naming.near(typo, inventory)[0] == meant


async def test_yes_takes_the_only_option_and_a_second_typo_keeps_the_question():
    async with open_bench(ONE) as bench:
        await bench.ask("who holds the connections on ordr-prd", thread="t")
        assert (await bench.ask("oder-prd", thread="t")).of(Clarify)
        await bench.ask("yes", thread="t")
    assert bench.perf.calls == [("diagnose", "order-prd"), ("report", "order-prd", "connections")]


async def test_a_new_question_drops_the_one_that_was_asked_back(bench):
    await bench.ask("connections on ordr-prd?", thread="t")
    await bench.ask("why is pay-prd slow", thread="t")
    assert bench.perf.calls == [("diagnose", "pay-prd")]


async def test_follow_ups_keep_the_servers_and_the_language_and_measure_again(bench):
    await bench.ask("order-prd 왜 느려요", thread="t")
    for text, server, language in [
        ("and now?", "order-prd", "ko"),
        ("??", "order-prd", "ko"),
        ("and the reader?", "order-prd-ro", "ko"),
        ("라이터는?", "order-prd", "ko"),
        ("could you tell me what changed since then?", "order-prd", "en"),
        ("and billing?", "pay-prd", "en"),
    ]:
        bench.perf.calls.clear()
        route = (await bench.ask(text, thread="t"))[0]
        assert (route.servers, route.language) == ([server], language), text
        assert bench.perf.calls == [("diagnose", server)]
    assert (await bench.ask("and now?", thread="another")).of(Clarify)


async def test_a_reader_that_is_not_listed_is_a_gap(bench):
    await bench.ask("is pay-prd ok?", thread="t")
    assert "no readers" in (await bench.ask("and the reader?", thread="t")).of(Gap)[0].why


async def test_a_client_from_the_last_answer_is_not_taken_for_a_server(bench):
    bench.perf.events["order-prd"] = [finding("order-prd", summary="shop-api-prd blocks 2")]
    await bench.ask("status order-prd", thread="t")
    assert (await bench.ask("what is shop-api-prd doing?", thread="t"))[0].servers == ["order-prd"]


async def test_under_an_alert_its_server_is_meant(bench):
    alert = Post(
        author="Datadog", at=datetime.now(UTC), text="[Triggered] CPU on dbclusteridentifier:pay-prd"
    )
    assert (await bench.ask("이거 무시해도됨?", above=[alert]))[0].servers == ["pay-prd"]


async def test_a_question_about_the_group_sweeps_it(bench):
    assert (await bench.ask("which prod dbs have txns open >10min", thread="t")).prose.startswith("**4 of 4")
    assert (await bench.ask("and now?", thread="t")).prose.startswith("**4 of 4")


@pytest.mark.parametrize(
    ("text", "reports"),
    [
        ("연락처 블록체인 clock", []),
        ("락이 걸렸나", ["locks"]),
        ("which session holds the lock", ["locks"]),
        ("느린쿼리 보여줘", ["top_statements"]),
    ],
)
def test_a_keyword_is_not_found_inside_another_word(text, reports):
    assert reading.reports_asked(text) == reports


async def test_an_over_long_question_is_refused_before_any_work(bench):
    [error] = (await bench.ask("order-prd 느려요 " * 100_000)).of(Error)
    assert "10,000자" in error.message and bench.perf.calls == []


@given(
    st.sampled_from(list(INVENTORY.servers)),
    st.sampled_from(["", "지금 ", "on ", "(", "**", "`", "왜"]),
    st.sampled_from(["", "에서", "랑", "?", ".", "**의", "`", "'s", ": slow"]),
    st.sampled_from([str.upper, str.lower]),
)
def test_a_name_is_found_whatever_stands_around_it(name, before, after, case):
    assert [each.servers for each in naming.mentions(before + case(name) + after, INVENTORY)] == [[name]]


PIECES = [
    *FLEET,
    "회원",
    "db",
    "status",
    "locks",
    "explain",
    "select ",
    "`",
    " ",
    "\n",
    "-",
    "에서",
    "/",
    "{x}",
    "İ",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=7).map("".join))
async def test_no_text_makes_the_assistant_fail(bench, text):
    assert not (await bench.ask(text, thread="t", is_command=True)).of(Error)
