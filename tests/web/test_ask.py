"""The Ask page's requests: replicas, who may read what, limits, and failures."""

import asyncio
import re
from contextlib import aclosing
from html import unescape

import pytest
from hypothesis import given, strategies

from dosa_bot.app import open_app
from dosa_bot.demo.daemon import free_port
from dosa_bot.events import Chart, Done, Offer, Series, Table, Text
from dosa_bot.inventory import parse_inventory
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.web.console.access import SESSION_COOKIE, Door
from dosa_bot.web.console.ask_draft import Draft
from dosa_bot.web.console.ask_prose import prose_html
from dosa_bot.web.console.ask_transcripts import ANSWER_SECONDS, MOST_RUNNING, Excerpt
from tests.servers.knowledge.folders import inventory_for
from tests.standins.anthropic import AnthropicStandIn, Call, Turn
from tests.testbed.databases import eventually
from tests.testbed.incidents import CUSTOMER_VALUE, create_orders
from tests.web.asking import THREAD, Scripted, answered, ask, changes, ending, page, replica
from tests.web.consoles import TOKEN, signed_in

ROWS = Table(title="members", columns=["email"], rows=[[CUSTOMER_VALUE]])
BARS = Chart(title="Orders", unit="", kind="bar", categories=["a"], series=[Series(name="n", values=[1])])


@pytest.fixture
def script():
    return Scripted()


@pytest.fixture
async def console(script, folder, redis):
    async with replica(script, inventory_for(folder), redis) as console:
        yield console


async def test_the_stream_the_reload_and_the_stop_may_land_on_another_replica(script, folder, redis, kim):
    async with replica(Scripted(), inventory_for(folder), redis) as other:
        answer = await ask(kim, "why slow?")
        script.say(Text(text="So far"))
        async with aclosing(changes(kim, answer, other.address)) as stream:
            assert "So far" in (await anext(stream))["html"]
            assert "So far" in (reloaded := await page(kim, other.address)) and "aria-busy" in reloaded
            assert script.closed == []
            await kim.post(f"{other.address}/ask/stop", params=answer)
            assert (await anext(stream))["ending"] == "stopped"
    assert script.closed == ["why slow?"]


async def test_a_conversation_is_its_sessions_alone_even_under_the_same_name(script, console, kim):
    answer = await ask(kim, "members")
    script.say(ROWS, BARS)

    async def chart_address():
        return re.search(r'img src="(/ask/chart[^"]+)', await page(kim))

    await eventually(chart_address)
    chart = unescape((await chart_address())[1])
    later = Door(Settings(dosa_console_token=TOKEN), True, clock=lambda: 2**33).sign_in("김철수", TOKEN, "")
    async with (
        signed_in(console, "Lee") as lee,
        console.client(Cookie=f"{SESSION_COOKIE}={later}") as namesake,
    ):
        for other in (lee, namesake):
            assert 'id="turns"></div>' in await page(other)
            assert await ending(other, answer) == "expired"
            assert (await other.get(chart)).status_code == 404
            await other.post("/ask/stop", params=answer)
        script.say(Done())
        assert await ending(kim, answer) == "done"
        await ask(lee, "and now?")
    assert (await kim.get(chart)).content.startswith(b"\x89PNG")
    assert script.questions[0].thread != script.questions[1].thread


async def test_rows_leave_redis_soon_and_the_question_can_be_asked_again(script, redis, kim):
    script.say(ROWS, Done())
    assert CUSTOMER_VALUE in await answered(kim, "list members")
    for key in await redis.keys("dosa:ask:*"):
        assert await redis.ttl(key) > 0
        if await redis.ttl(key) <= ANSWER_SECONDS:
            await redis.delete(key)
    later = await page(kim)
    assert CUSTOMER_VALUE not in later and "list members" in later and "This answer is gone" in later


async def test_asking_and_stopping_need_a_session_and_the_consoles_own_page(script, console, kim):
    answer = await ask(kim, "why slow?")
    async with console.client() as stranger:
        for path in ("/ask", "/ask/events", "/ask/chart"):
            assert (await stranger.get(path, params=answer)).headers["location"].startswith("/sign-in")
        del kim.headers["X-Dosa-Console"]
        for path in ("/ask", "/ask/stop"):
            assert (await stranger.post(path, params=answer, content="x")).status_code == 401
            assert (await kim.post(path, params=answer, content="x")).status_code == 403
    assert (len(script.questions), script.closed) == (1, [])


async def test_bad_questions_are_refused(script, kim):
    for thread, text, status in [(THREAD, " \n", 400), (THREAD, "x" * 10_001, 413), ("a:b", "x", 400)]:
        assert (await kim.post("/ask", params={"thread": thread}, content=text)).status_code == status
    await ask(kim, "락" * 10_000)
    assert [question.text for question in script.questions] == ["락" * 10_000]


async def test_a_session_has_few_questions_running_on_all_replicas_together(script, folder, redis, kim):
    async with replica(script, inventory_for(folder), redis) as other:
        answers = [await ask(kim, "x", thread=f"{each:016x}") for each in range(MOST_RUNNING)]
        one_more = await kim.post(f"{other.address}/ask", params={"thread": THREAD}, content="x")
        assert one_more.status_code == 429
    await kim.post("/ask/stop", params=answers[0])
    assert await ending(kim, answers[0]) == "stopped"
    await ask(kim, "x")


async def test_an_answer_cut_short_by_a_shutdown_or_a_crash_says_so(script, folder, redis, kim):
    leaving = Scripted()
    async with replica(leaving, inventory_for(folder), redis) as other:
        reply = await kim.post(f"{other.address}/ask", params={"thread": THREAD}, content="why slow?")
        answer = {"thread": THREAD, "answer": reply.json()["answer"]}
        leaving.say(Text(text="So far"))
        async with aclosing(changes(kim, answer)) as stream:
            await anext(stream)
    assert (leaving.closed, await ending(kim, answer)) == (["why slow?"], "interrupted")

    [key] = await redis.keys(f"*:{answer['answer']}")
    [(last, _)] = await redis.xrevrange(key, count=1)
    await redis.xdel(key, last)  # A crash writes no ending.
    assert await ending(kim, answer) == "interrupted"
    assert "So far" in (reloaded := await page(kim)) and "broke off" in reloaded


async def test_with_redis_away_it_answers_in_process(script, folder):
    away = {"redis_url": f"redis://127.0.0.1:{free_port()}"}
    async with (
        connect_redis(Settings(**away)) as redis,
        replica(script, inventory_for(folder), redis, **away) as console,
        signed_in(console, "Kim") as kim,
    ):
        script.say(Text(text="All the same"), Done())
        drawn = await answered(kim, "why slow?")
    assert "All the same" in drawn and "Redis does not answer" in drawn


async def test_unknown_events_and_offers_are_drawn_as_nothing(script, redis, kim):
    class Later:
        def model_dump_json(self):
            return '{"type": "from_a_later_release", "text": "unknown words"}'

    script.say(Text(text="Before"), Later(), Offer(id="1", label="End session"), Text(text="After"), Done())
    drawn = await answered(kim, "x")
    assert "Before" in drawn and "After" in drawn
    assert "unknown words" not in drawn and "End session" not in drawn


@pytest.mark.engines("postgresql")
async def test_every_server_answers_but_rows_and_writes_are_held_back(database, folder):
    await create_orders(database)
    servers = {
        "open": {"url": database.url, "read_rows": True},
        "listed": {"url": database.url, "read_rows": True, "channels": ["C0DBA0000"]},
        "closed": {"url": database.url},
    }
    slack = {"approvers": ["U012AB3CD"]}
    inventory = parse_inventory({"servers": servers, "slack": slack, "knowledge": {"path": str(folder)}})
    async with (
        AnthropicStandIn() as claude,
        open_app(Settings(**claude.settings), inventory) as app,
        replica(app.assistant, inventory, app.redis) as console,
        signed_in(console, "Kim") as kim,
    ):
        assert "Save CSV" in await answered(kim, "/connections listed")
        for server in ("closed", "listed", "open"):
            claude.script(Turn(Call("execute_sql", server=server, sql="SELECT email FROM orders")), "There.")
            drawn = await answered(kim, f"why is {server} slow")
            assert (CUSTOMER_VALUE in drawn + claude.everything_sent) == (server == "open")
        claude.script("I cannot.")
        assert "Nothing is changed from this page" in await answered(kim, "kill session 42 on open")
        assert '"add_note"' not in claude.everything_sent and '"execute_sql"' in claude.everything_sent
        assert "Ask in Slack or the terminal" in await answered(kim, "/note open The batch is normal")
    assert not await asyncio.to_thread((folder / "open").exists)


@given(
    strategies.lists(
        strategies.just(ROWS) | strategies.tuples(strategies.text("a😀"), strategies.integers(0, 9))
    )
)
def test_parts_sent_as_they_change_add_up_to_the_prose_as_retracted(pieces):
    draft, shown, prose = Draft("en"), [], ""
    for piece in pieces:
        event = piece if piece is ROWS else Text(text=piece[0], retract=piece[1])
        unchanged = draft.take(Excerpt([("1-0", event)], "1-0", None))
        shown[unchanged:] = [part for _, part in draft.parts[unchanged:]]
        if event is not ROWS:
            prose = prose[: max(len(prose) - event.retract, 0)] + event.text
    assert "".join(part.text for part in shown if part is not ROWS) == prose
    assert shown.count(ROWS) == pieces.count(ROWS)


_MARKUP = [
    "<b>",
    "<img src=x>",
    "[a](http://x)",
    "![a](/x)",
    "<http://x>",
    "[a]: /x",
    "[a]",
    "|a|\n|-:|\n",
    "```",
]


@given(strategies.lists(strategies.sampled_from([*_MARKUP, "**", "*", "`", "%", "가", '"', "# ", " ", "\n"])))
def test_markdown_gives_only_plain_tags(pieces):
    plain = r'/?(p|h3|strong|em|code|pre|ul|li|table|thead|tbody|tr|th|td|br /|hr /)( class="[^"]*")?'
    for tag in re.findall("<([^>]*)>", prose_html("".join(pieces))):
        assert re.fullmatch(plain, tag)


def test_bold_closes_before_a_korean_particle():
    assert prose_html("CPU **80%**가 **`a`**는 **정상**이고") == (
        "<p>CPU <strong>80%</strong>가 <strong><code>a</code></strong>는 <strong>정상</strong>이고</p>\n"
    )
