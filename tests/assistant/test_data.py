"""Questions about data, on the real perf and knowledge servers and real databases."""

import json
from contextlib import asynccontextmanager

import pytest

from dosa_bot.app import open_app
from dosa_bot.demo.daemon import free_port
from dosa_bot.events import Chart, Error, Gap, Sql, Table
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings
from tests.assistant.bench import ask, in_slack
from tests.standins.anthropic import Call, Turn

BY_CITY = "SELECT city, sum(amount) AS total FROM sales GROUP BY city ORDER BY city"
EVERY_ROW = "SELECT id, amount FROM sales ORDER BY id"
QUESTION = "shop 도시별 매출 그래프로 보여줘"


@pytest.fixture
async def shop(database, tmp_path):
    rows = ", ".join(f"({n}, '{('Busan', 'Daegu', 'Seoul')[n % 3]}', {1000 + n})" for n in range(300))
    await database.execute("CREATE TABLE sales (id int PRIMARY KEY, city varchar(20), amount int)")
    await database.execute(f"INSERT INTO sales VALUES {rows}")
    for name, text in {"shop/용어집": "매출 → sales.amount", "_shared/glossary": "도시 → sales.city"}.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / f"{name}.md").write_text(f"# Terms\n\n- {text}\n- 재고 → stock.left\n")

    @asynccontextmanager
    async def shop(claude=None, perf=None, **entry):
        servers = {"shop": {"url": database.url, "read_rows": True, **entry}}
        config = {"servers": servers, "knowledge": {"path": str(tmp_path)}, "perf": perf or {}}
        async with open_app(Settings(**claude.settings if claude else {}), parse_inventory(config)) as app:
            yield app

    return shop


def query(sql, tool="query_data"):
    return Turn(Call(tool, server="shop", sql=sql))


def last_message(claude, request=-1):
    return json.dumps(claude.requests[request]["messages"][-1], ensure_ascii=False)


async def test_an_answer_comes_from_the_reader_with_the_glossary_and_is_followed_up(shop, claude, database):
    prose = "합계는 344,850원이고 98,765명이 샀습니다.\n[[CHART t1 kind=bar]]\n서울이 가장 큽니다."
    claude.script(query(BY_CITY), Turn(prose, piece=3), query(BY_CITY.replace("sum", "max")), "이렇습니다.")
    async with shop(claude, readers={"shop-ro": database.url}) as app:
        answer = await ask(app.assistant, QUESTION, thread="t")
        [kept] = await app.redis.lrange("dosa:thread:t", 0, -1)
        further = await ask(app.assistant, "그럼 주별로는?", thread="t")

    first = last_message(claude, 0)
    assert "매출 → sales.amount" in first and "도시 → sales.city" in first
    assert "재고" not in first and "diagnose(" not in first
    shown = [kind for kind in answer.types if kind != "text"]
    assert shown == ["route", "sql", "chart", "table", "done"]
    assert answer.of(Sql) == [Sql(server="shop-ro", sql=BY_CITY)] and "리더 shop-ro에서" in answer.prose
    [chart], [table] = answer.of(Chart), answer.of(Table)
    assert (chart.id, table.id, chart.kind) == ("t1", "t1", "bar")
    assert chart.series[0].values == [114850, 114950, 115050]
    assert "[[" not in answer.prose and answer[answer.index(chart) + 1].text.lstrip().startswith("서")
    assert (answer[-1].model_calls, answer[-1].unsupported_figures) == (2, 1)
    assert json.loads(kept)["sql"] == BY_CITY
    assert not any(value in str(kept) for value in ("Busan", "114850", "344,850"))
    assert BY_CITY in last_message(claude, 2) and "find_tables(" in last_message(claude, 2)
    assert len(further.of(Chart)) == 1  # Though neither the asker nor the model named one


async def test_sql_is_mended_twice_and_no_more(shop, claude):
    wrong = [BY_CITY.replace("amount", name) for name in ("amout", "amoun", "mount")]
    async with shop(claude) as app:
        claude.script(*map(query, [*wrong[:2], BY_CITY]), "[[TABLE]][[CHART t9]]")
        mended = await ask(app.assistant, QUESTION)
        claude.script(*map(query, wrong))
        failed = await ask(app.assistant, QUESTION)
    assert mended.types == ["route", "sql", "table", "chart", "text", "done"]
    assert mended.of(Sql)[0].sql == BY_CITY
    assert failed.types == ["route", "sql", "error", "done"] and failed[-1].model_calls == 3
    assert failed.of(Sql)[0].sql == wrong[2] and "amount" in failed.of(Error)[0].message


async def test_a_long_result_is_sampled_and_a_cut_one_is_neither_totalled_nor_charted(shop, claude):
    claude.script(query(EVERY_ROW), "잘렸습니다. [[CHART t1]]")
    async with shop(claude) as app:
        answer = await ask(app.assistant, QUESTION)
    read = last_message(claude)
    assert "CUT" in read and "1014" in read and "1100" not in read and "amount: total" not in read
    assert not answer.of(Chart) and "잘려" in answer.of(Gap)[0].why
    assert len(answer.of(Table)[0].rows) == 200


async def test_execute_sql_is_no_way_round_the_cost_limit(shop, claude):
    claude.script(
        query("SELECT count(*) FROM sales a, sales b WHERE a.amount < b.amount", "execute_sql"), "No."
    )
    async with shop(claude, perf={"max_rows_examined": 1000}) as app:
        answer = await ask(app.assistant, QUESTION)
    assert "the limit is 1,000" in last_message(claude) and not answer.of(Table)


async def test_when_the_model_fails_the_result_is_still_charted_and_profiled(shop, claude):
    async with shop(claude) as app:
        claude.script(query(BY_CITY), Turn(status=401), Turn(status=401))
        late = await ask(app.assistant, QUESTION)
        early = await ask(app.assistant, QUESTION)
    assert late.types == ["route", "sql", "gap", "chart", "text", "table", "done"]
    assert "344,850" in late.prose
    assert early.types == ["route", "gap", "text", "done"] and "amount" in early.prose


async def test_without_a_model(shop, database):
    down = f"{database.engine}://dosa:x@127.0.0.1:{free_port()}/shop"
    async with shop(readers={"shop-ro": down}) as app:
        pasted = await ask(app.assistant, f"shop chart this ```{BY_CITY}```")
        planned = await ask(app.assistant, f"shop 이 쿼리 실행 계획 보여줘 ```{BY_CITY}```")
        no_rows = await ask(app.assistant, f"shop run ```{BY_CITY}```", in_slack())
        mistyped = await ask(app.assistant, "shop run ```SELECT amout FROM sales```")
        no_sql = await ask(app.assistant, QUESTION)
    assert pasted.of(Chart)[0].kind == "pie" and pasted.of(Sql)[0].server == "shop"
    assert "No reader answered" in pasted.prose and "adds up to 344,850" in pasted.prose
    for explained in (planned, no_rows):
        assert "114850" not in explained.json and not explained.of(Error)
        assert explained.of(Table) or "sales" in explained.prose
    assert no_rows.of(Gap)[0].what == "the SQL's result"
    assert "amount" in mistyped.of(Error)[0].message
    assert "sales" in no_sql.prose and "ANTHROPIC_API_KEY" in no_sql.of(Gap)[0].why and not no_sql.of(Sql)


@pytest.mark.parametrize(("server", "fix"), [("order-prd", "read_rows: true"), ("member-prd", "channels")])
async def test_where_rows_are_not_allowed_it_says_so_at_once(explained, claude, server, fix):
    answer = await explained.ask(f"{server} 월별 매출 알려줘", in_slack())
    assert answer.types == ["route", "gap", "done"] and fix in answer.of(Gap)[0].fix
    assert claude.requests == explained.perf.calls == []
