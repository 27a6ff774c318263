"""Which tables `find_tables` gives, what it says of them, and when it loads them."""

import asyncio
import re
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dosa_bot.servers.perf.data.finding import MAX_TEXT_BYTES
from dosa_bot.servers.perf.data.glossary import entries_for
from dosa_bot.servers.perf.data.keeping import MYSQL_MAX_AGE_SECONDS, Schemas
from dosa_bot.servers.perf.data.schema import Schema
from dosa_bot.servers.perf.data.words import words_of
from dosa_bot.tool_protocol import WITHHOLD_ROWS
from tests.servers.perf.client import SERVER
from tests.servers.perf.data.shop import TABLES, open_data_tools
from tests.servers.perf.shop import granted_account

QUESTIONS = {
    "월별 주문 금액 그래프로 그리고 특이한 점 알려줘": {"orders"},
    unicodedata.normalize("NFD", "파트너별 정산 내역을 보여줘"): {"tb_stl"},
    "도시별 주문금액은?": {"orders", "customers"},
    "orders by city": {"orders", "customers"},
    "order_items에서 제일 큰 quantity": {"order_items", "orders"},
    "how many gift cards expire soon": {"GiftCards"},
    "top 10 categories by customer": {"categories", "products", "order_items", "orders", "customers"},
}
GLOSSARIES = [
    "객단가 → orders.total",
    "\ufeff- 객단가: orders.total (status = 'paid')\r\n- 파트너: tb_stl\r\n",
    "| 용어 | 컬럼 |\n|---|---|\n| 객단가 | `orders.total` |\n| 파트너 | tb_stl.amt |",
    "| # | column | term |\n|-|-|-|\n| 1 | orders.total | 객단가 |",
    "1. **AOV, 객 단가** = avg(orders.total)",
    "# 용어집\n## 객단가\norders.total의 평균\n## 파트너\ntb_stl.amt",
    "- 객단가\n  - orders.total\n- 파트너\n  - tb_stl.amt",
    "객단가는 orders.total의 평균이다.",
    "객단가,orders.total",
    unicodedata.normalize("NFD", "객단가\uff1aorders.total"),
]
NO_TABLES = Schema([], [], "UTC", {}, {}, set(), [])


def tables_in(text):
    return set(re.findall(r"(?m)^(\S+).*\n ", text))


async def test_only_the_tables_of_a_question_and_those_that_join_them_are_given(tools):
    assert {question: tables_in(await tools.find(question)) for question in QUESTIONS} == QUESTIONS


async def test_the_text_holds_what_sql_needs_and_no_value_of_a_row(tools, shop):
    text = await tools.find("orders and order items of each customer")
    assert re.match(rf"(PostgreSQL|MySQL|MariaDB) \d+\.\d+.*, database {shop.name}, time zone \S+", text)
    assert f"3 of {len(TABLES)} tables; {len(TABLES) - 3} left out." in text
    for line in (
        r"orders \(~[23],\d\d\d rows\)",
        r" id int\S* PK",
        r" email varchar\(80\) unique",
        r" customer_id int\S*( indexed)? -> customers\(id\)",
        r" total int\S* -- 주문 금액 \(KRW\)",
        r" PK \(order_id, product_id\)",
        r" product_id int\S* -> products\(id\) \(inferred\)",
        r"Other candidates .*products.*",
    ):
        assert re.search(f"(?m)^{line}$", text), line
    assert "부산" not in text


async def test_with_no_match_a_small_schema_is_given_whole(tools):
    text = await tools.find("요즘 장사 어때")
    assert "No name or comment matches" in text
    assert len(tables_in(text)) == len(TABLES)
    assert "-> categories(id) (inferred)\n title" in text
    assert "customerId varchar(20) null\n" in text  # A text does not point to a number.


async def test_a_glossary_in_any_form_chooses_tables_and_only_its_used_lines_go_on(tools):
    for glossary in GLOSSARIES:
        text = await tools.find("지난달 객단가가 얼마야", glossary=glossary)
        assert tables_in(text) == {"orders"}, glossary
        [line] = text.partition("Glossary:\n")[2].splitlines()
        assert "orders.total" in line
    outdated = await tools.find("revenues", glossary="Revenue: orders.amount")
    assert "Revenue: orders.amount [not in the schema: orders.amount]" in outdated
    assert "Glossary" not in await tools.find("연락처", glossary="락: orders.id")
    assert "too long" in (await tools.call("find_tables", question="a", glossary="a" * 200_001)).text


@pytest.mark.parametrize(
    "forms",
    [
        ("order_items", "OrderItem", "ORDER ITEMS"),
        ("categories", "category"),
        ("addresses", "address"),
        ("statuses", "status"),
        ("warehouses", "warehouse"),
        ("courses", "course"),
        ("movies", "movie"),
        ("surveys", "survey"),
        ("boxes", "box"),
        ("userIDs", "user_id"),
    ],
)
def test_a_name_is_the_same_in_any_case_and_number(forms):
    assert len({tuple(words_of(form)) for form in forms}) == 1


@given(st.text("가매출 abC_.|:-#→`()\n\t1", max_size=80))
def test_whatever_else_a_glossary_holds_an_entry_is_found(noise):
    entries = entries_for("객단가는?", f"{noise}\n객단가 → orders.total", NO_TABLES)
    assert "객단가 → orders.total" in [entry.text for entry in entries]


async def test_shards_are_folded_and_a_wide_table_keeps_the_asked_column_within_the_budget(database):
    filler = ", ".join(f"attribute_of_some_length_{n} int" for n in range(400))
    await database.execute(
        f"CREATE TABLE profiles (id int PRIMARY KEY, {filler}, shoe_size int)",
        *(f"CREATE TABLE visits_{n} (id int, page int)" for n in range(5)),
    )
    async with open_data_tools(database.url) as tools:
        text = await tools.find("shoe size in profiles, and visits 3")
        unmatched = await tools.find("zebra")
    assert tables_in(text) == {"profiles", "visits_3"}
    assert all(part in text for part in (" shoe_size", "more columns", "same columns in 4 more"))
    assert len(text.encode()) <= MAX_TEXT_BYTES
    assert not tables_in(unmatched)
    assert unmatched.endswith("profiles, visits_0")


async def test_a_schema_is_loaded_once_for_all_askers_and_again_after_each_kind_of_change(database):
    is_mysql = database.engine == "mysql"
    await database.execute("CREATE TABLE a (id int PRIMARY KEY, x int)")
    schemas = Schemas()
    async with open_data_tools(database.url) as tools:
        target = tools.fleet.database(SERVER)
        last, *others = await asyncio.gather(*(schemas.get(target) for _ in range(5)))
        await database.execute("INSERT INTO a VALUES (1, 1)", "CREATE TEMPORARY TABLE scratch (id int)")
        assert all(each is last for each in [*others, await schemas.get(target)])
        for change in (
            "ALTER TABLE a RENAME COLUMN x TO y",
            "ALTER TABLE a COMMENT 'new'" if is_mysql else "COMMENT ON TABLE a IS 'new'",
            "CREATE INDEX a_y ON a (y)",
            "CREATE TABLE b (id int)",
            "DROP TABLE b",
        ):
            await database.execute(change)
            before, last = last, await schemas.get(target)
            assert last is not before, change
    [table] = last.relations
    assert ([each.name for each in table.columns], table.comment, len(table.indexes)) == (
        ["id", "y"],
        "new",
        2,
    )


async def test_the_least_recently_used_schema_makes_room_and_mysqls_grows_old(shop, tools, database):
    now = 0
    schemas = Schemas(max_entries=10, clock=lambda: now)
    target = tools.fleet.database(SERVER)
    first = await schemas.get(target)
    assert await schemas.get(target) is first
    await schemas.get(tools.fleet.database(SERVER, database.name))
    second = await schemas.get(target)
    assert second is not first
    now += MYSQL_MAX_AGE_SECONDS + 1
    assert (await schemas.get(target) is second) == (shop.engine == "postgresql")


async def test_a_locked_table_does_not_hold_up_loading_on_a_least_privileged_account(shop):
    _, url = await granted_account(shop, read_rows=True)
    async with shop.instance.session(shop.name) as holder, open_data_tools(url) as tools:
        locking = ["LOCK TABLES orders WRITE"] if shop.engine == "mysql" else ["BEGIN", "LOCK orders"]
        await holder.execute(*locking)
        text = await tools.find("orders")
    assert all(part in text for part in ("rows)", "-> customers(id)\n", "주문 금액"))


@pytest.mark.engines("postgresql")
async def test_names_are_spelled_as_sql_needs_them_and_partitions_count_as_their_table(database):
    await database.execute(
        "CREATE SCHEMA billing",
        "CREATE TYPE stage AS ENUM ('due', 'paid')",
        'CREATE TABLE billing.invoices ("order" int, "dueAt" stage) PARTITION BY LIST ("order")',
        "CREATE TABLE billing.invoices_a PARTITION OF billing.invoices DEFAULT",
        "INSERT INTO billing.invoices SELECT generate_series(1, 50)",
        "ANALYZE billing.invoices",
    )
    _, url = await database.new_account()
    async with open_data_tools(database.url) as tools, open_data_tools(url) as stranger:
        text = (await tools.call("find_tables", question="invoices")).text
        assert "no SELECT privilege on 2 of 2 columns" in await stranger.find("invoices")
    assert text.splitlines()[1:] == [
        "All 1 tables.",
        "billing.invoices (~50 rows)",
        ' "order" integer null',
        " \"dueAt\" enum('due','paid') null",
    ]


async def test_both_tools_refuse_where_rows_are_not_allowed_and_an_absent_server_is_a_gap():
    url = "postgresql://dosa@127.0.0.1:9/shop"
    async with open_data_tools(url, read_rows=False) as closed, open_data_tools(url) as opened:
        for tool, arguments in {"find_tables": {"question": "a"}, "query_data": {"sql": "TABLE a"}}.items():
            off = await closed.call(tool, **arguments)
            elsewhere = await opened.call(tool, meta={WITHHOLD_ROWS: True}, **arguments)
            absent = await opened.call(tool, **arguments)
            assert all(each.is_error for each in (off, elsewhere, absent))
            assert "read_rows: true" in off.text
            assert "`channels`" in elsewhere.text
            assert "cannot be reached" in absent.of("gap")[0].why
        listed = (await opened.client.list_tools()).tools
    assert sum(len(each.model_dump_json(by_alias=True, exclude_none=True)) for each in listed) <= 900
