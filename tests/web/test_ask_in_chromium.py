"""The Ask page as a person uses it."""

from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from playwright.async_api import expect

from dosa_bot.app import open_app
from dosa_bot.events import (
    Chart,
    Clarify,
    Done,
    Finding,
    Gap,
    Note,
    Progress,
    Route,
    Series,
    Sql,
    Table,
    Text,
)
from dosa_bot.figures import to_csv
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings
from tests.servers.knowledge.folders import inventory_for
from tests.standins.anthropic import AnthropicStandIn, Call, Turn
from tests.testbed.databases import eventually
from tests.testbed.incidents import CUSTOMER_VALUE, stage_lock_chain
from tests.web.asking import Scripted, replica
from tests.web.test_in_chromium import sign_in, window

MARKUP = '<img src=/x onerror="alert(1)">'


@asynccontextmanager
async def ask_page(browser, assistant, inventory, redis, **options):
    async with replica(assistant, inventory, redis) as console, window(browser, **options) as page:
        await page.goto(f"{console.address}/ask")
        await sign_in(page, "김철수")
        yield page


async def send(page, text):
    await page.locator("#question").fill(text)
    await page.keyboard.press("Enter")
    await expect(page.locator(".turn h2").last).to_have_text(text)


@pytest.mark.parametrize("redis", ["redis"], indirect=True)
async def test_a_data_answer_is_drawn_in_order_as_text_and_survives_reloads(browser, folder, redis):
    script = Scripted()
    table = Table(title="월별 금액", columns=["월", MARKUP], rows=[["2026-11", "=1+1"], [MARKUP, None]])
    chart = Chart(
        title=MARKUP, unit="원", kind="bar", categories=["11월"], series=[Series(name="", values=[3])]
    )
    facts = dict.fromkeys(["server", "kind", "culprit", "summary", "next_step", "command", "risk"], MARKUP)
    async with ask_page(browser, script, inventory_for(folder), redis, locale="ko-KR") as page:
        await send(page, f"월별 주문 금액 {MARKUP}")
        script.say(Route(servers=["order-prd"], intent="data", language="ko"), Progress(step="SQL 실행 중"))
        await expect(page.locator(".steps")).to_have_text("SQL 실행 중")
        script.say(Text(text="**11월**이 "), Text(text="가장 큽니다."), chart, Text(text="틀린 말😀"))
        await expect(page.locator(".prose")).to_have_text(["11월이 가장 큽니다.", "틀린 말😀"])

        await page.locator("#question").fill("쓰다 만 질문")
        await page.reload()
        await expect(page.locator("#question")).to_have_value("쓰다 만 질문")
        await expect(page.locator("#stop")).to_be_visible()
        script.say(Text(text=f"[링크](/x) ![](/x) {MARKUP}\n\n|a|\n|-:|\n|1|", retract=5), table)
        script.say(Sql(server="order-prd", sql=f"SELECT '\u202e{MARKUP}'"), Gap(what=MARKUP, why=MARKUP))
        cited = dict.fromkeys(["server", "document", "section", "text", "window"], MARKUP)
        script.say(Note(date="2026-03-01", review_by="2026-09-01", is_overdue=True, **cited))
        script.say(Finding(severity="info", evidence=[MARKUP], **facts), Done())

        for _ in range(2):
            await expect(page.locator("#send")).to_be_visible()
            kinds = await page.locator(".parts > * > *").evaluate_all(
                "all => all.map(e => [...e.classList].pop())"
            )
            assert kinds == ["route", "prose", "chart", "prose", "result", "sql", "gap", "cited", "finding"]
            await expect(page.locator(".prose p")).to_have_text(
                ["11월이 가장 큽니다.", f"[링크](/x) ![](/x) {MARKUP}"]
            )
            await expect(page.locator(".result td")).to_have_text(["2026-11", "=1+1", MARKUP, "NULL"])
            await expect(page.locator(".sql pre")).to_have_text(f"SELECT '\\u202e{MARKUP}'")
            await expect(page.locator(".turn img")).to_have_js_property("naturalWidth", 960)
            await page.reload()
        async with page.expect_download() as saving:
            await page.get_by_text("CSV 저장").click()
        assert Path(await (await saving.value).path()).read_bytes() == to_csv(table)
    assert len(script.questions) == 1


@pytest.mark.parametrize("redis", ["fakeredis"], indirect=True)
async def test_on_a_phone_composing_does_not_send_and_a_button_answers_in_the_thread(browser, folder, redis):
    script, phone = Scripted(), {"viewport": {"width": 360, "height": 700}, "is_mobile": True}
    async with ask_page(browser, script, inventory_for(folder), redis, **phone) as page:
        await page.locator("#question").fill("왜 느")
        keyboard = await page.context.new_cdp_session(page)
        await keyboard.send("Input.imeSetComposition", {"text": "려", "selectionStart": 1, "selectionEnd": 1})
        enter = {"type": "rawKeyDown", "key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229}
        await keyboard.send("Input.dispatchKeyEvent", enter)
        await keyboard.send("Input.insertText", {"text": "려"})
        await page.keyboard.press("Shift+Enter")
        await page.keyboard.type("?")
        await page.keyboard.press("Enter")
        script.say(Clarify(question="어느 서버인가요?", options=["order-prd", "pay-prd"]), Done())
        await expect(page.locator(".turn footer")).to_contain_text("Done")

        await page.locator(".clarify button").last.click()
        script.say(Table(title="wide", columns=["column"] * 30, rows=[["value"] * 30]))
        await expect(page.locator(".result")).to_be_visible()
        await expect(page.locator(".clarify button").first).to_be_disabled()
        assert await page.evaluate("document.documentElement.scrollWidth") == 360
        await page.keyboard.press("Escape")
        await expect(page.locator("#announcer")).to_have_text("Stopped.")
    assert [question.text for question in script.questions] == ["왜 느려\n?", "pay-prd"]
    assert len({question.thread for question in script.questions}) == 1


def shop(database, folder, **entry):
    return parse_inventory(
        {
            "servers": {"order-prd": {"url": database.url, **entry}, "other": {"url": database.url}},
            "slack": {"approvers": ["U012AB3CD"]},
            "knowledge": {"path": str(folder)},
            "perf": {"thresholds": {"lock_wait_seconds": 0}},
        }
    )


@pytest.mark.engines("postgresql")
async def test_the_blocker_is_named_and_a_follow_up_looks_again(browser, database, folder):
    chain, inventory = await stage_lock_chain(database), shop(database, folder, allow_kill=True)
    async with (
        open_app(Settings(), inventory) as app,
        ask_page(browser, app.assistant, inventory, app.redis) as page,
    ):
        await send(page, "order-prd에서 락 잡고있는놈 누구임")
        await expect(page.locator(".finding pre").first).to_contain_text(f"({chain.blocker.id})")
        await expect(page.locator("#send")).to_be_visible()
        assert CUSTOMER_VALUE not in await page.content()
        await chain.blocker.execute("ROLLBACK")
        for waiter in chain.waiters:
            await waiter.running
        await send(page, "지금은?")
        await expect(page.locator(".turn").last.locator(".checked")).to_contain_text("order-prd")
        await expect(page.locator(".turn").last).not_to_contain_text("lock_chain")


ENDLESS = {
    "postgresql": (
        "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 1e12) SELECT max(n) FROM c",
        "SELECT 1 FROM pg_stat_activity WHERE datname = '{}' AND state = 'active' AND query ~ 'RECURSIV[E]'",
    ),
    "mysql": (
        "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c WHERE n < 900) "
        "SELECT max(a.n + b.n + d.n + e.n) FROM c a, c b, c d, c e",
        "SELECT 1 FROM performance_schema.processlist WHERE db = '{}' AND info REGEXP 'RECURSIV[E]'",
    ),
}


async def test_stop_cancels_the_query_on_the_database(browser, database, folder):
    inventory, (endless, watching) = shop(database, folder, read_rows=True), ENDLESS[database.engine]

    async def is_over():
        return not await database.execute(watching.format(database.name))

    async with (
        AnthropicStandIn() as claude,
        open_app(Settings(**claude.settings), inventory) as app,
        ask_page(browser, app.assistant, inventory, app.redis) as page,
    ):
        claude.script(Turn(Call("execute_sql", server="order-prd", sql=endless)))
        await send(page, "how many orders in order-prd")
        await eventually(lambda: database.execute(watching.format(database.name)))
        await page.locator("#stop").click()
        await eventually(is_over, seconds=3)  # Well before its own limit
        await expect(page.locator("#announcer")).to_have_text("Stopped.")
        await expect(page.locator(".failure, .result")).to_have_count(0)
