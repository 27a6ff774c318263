"""A question about the demo shop's data, as Slack and a real browser show its answer."""

import pytest
from playwright.async_api import expect

from dosa_bot.app import open_app
from dosa_bot.demo import shop
from dosa_bot.demo.postgres import POSTGRESQL, Postgres
from dosa_bot.demo.programs import obtain
from dosa_bot.inventory import parse_inventory
from dosa_bot.servers.knowledge.examples import copy_examples
from dosa_bot.settings import Settings
from tests.slack.running import running_bot
from tests.standins.anthropic import AnthropicStandIn, Call, Turn
from tests.standins.slack import Slack
from tests.standins.slack_api import CHANNEL
from tests.testbed.browser import open_browser
from tests.web.test_ask_in_chromium import ask_page, send

QUESTION = "월별 주문 금액 그래프로 그리고 특이한 점 알려줘"
SQL = (
    "SELECT to_char(ordered_at AT TIME ZONE 'Asia/Seoul', 'YYYY-MM') AS 월, sum(total) AS 금액\n"
    "FROM orders GROUP BY 1 ORDER BY 1"
)
BEFORE, AFTER = "주문 금액은 꾸준히 늘었습니다.", "이번 달은 아직 집계 중이라 낮게 보입니다."


@pytest.fixture(scope="module")
async def server():
    async with Postgres(await obtain(POSTGRESQL)) as server:
        await shop.load_shop(server)
        yield server


@pytest.fixture
async def months(server):
    return [[month, str(total)] for month, total in await shop.as_admin(server, SQL)]


@pytest.fixture
async def dosa(server, tmp_path):
    """Gives a function that opens the app. Afterwards, the model must have been given what it needs."""
    copy_examples(tmp_path / "knowledge")

    def dosa(settings, **entry):
        entry |= {"url": shop.url_for(server, "dosa"), "aliases": ["주문"], "read_rows": True}
        config = {"timezone": "Asia/Seoul", "servers": {"order-prd": entry}}
        inventory = parse_inventory(config, tmp_path / "dosa.yaml")
        return open_app(Settings(**settings, **claude.settings), inventory)

    async with AnthropicStandIn() as claude:
        prose = f'{BEFORE}\n\n[[CHART t1 title="월별 주문 금액" unit=원]]\n\n{AFTER}'
        claude.script(Turn(Call("query_data", server="order-prd", sql=SQL)), Turn(prose, piece=5))
        yield dosa
    first, second = (str(request["messages"][-1]) for request in claude.requests)
    assert "total integer -- 주문 금액 (KRW)" in first and "취소된 주문 포함" in first
    assert "trend rising" in second and "is unfinished" in second
    assert claude.refusals == []


async def test_in_slack(dosa, months):
    async with (
        Slack(second=0.05) as slack,
        dosa(slack.settings("socket"), channels=[CHANNEL]) as app,
        running_bot(slack, app.settings, app.assistant, app.redis),
    ):
        answer = await slack.answer(await slack.mention(QUESTION))
    assert answer.code == [SQL]
    assert BEFORE in answer.text and AFTER in answer.text and "[[" not in answer.text
    [picture] = slack.pictures(answer)
    assert picture.content.startswith(b"\x89PNG")
    assert answer.tables == [[["월", "금액"], *months]]
    assert slack.refusals == []


async def test_in_chromium(dosa, months):
    async with (
        dosa({}) as app,
        open_browser() as browser,
        ask_page(browser, app.assistant, app.inventory, app.redis, locale="ko-KR") as page,
    ):
        await send(page, QUESTION)
        await expect(page.locator(".result td")).to_have_text([cell for row in months for cell in row])
        await expect(page.locator(".sql pre")).to_have_text(SQL)
        await expect(page.locator(".prose")).to_have_text([BEFORE, AFTER])
        await expect(page.locator(".turn img")).to_have_js_property("naturalWidth", 960)
