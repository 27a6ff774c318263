"""Questions about a time that is over, through the assistant, on real servers."""

import asyncio
import json
import time

import pytest
from mcp import Client

from dosa_bot.app import open_app
from dosa_bot.events import Chart, Checked, Finding, Gap, Offer, Table
from dosa_bot.servers.registry import open_server
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from tests.assistant.bench import ask
from tests.servers.perf.history.recording import THREE_AM, inventory_of, watching, write_minutes
from tests.testbed.databases import eventually
from tests.testbed.incidents import CUSTOMER_VALUE, stage_lock_chain


@pytest.fixture
async def shared(redis_server):
    async with connect_redis(Settings(redis_url=redis_server.url)) as redis:
        await redis.flushall()
        yield redis


async def end(chain):
    await chain.blocker.execute("ROLLBACK")
    await asyncio.gather(*(waiter.running for waiter in chain.waiters))
    await chain.blocker.close()
    await asyncio.sleep(0.11)  # InnoDB refreshes its list of transactions only after 0.1 s with no reader.


async def test_another_process_names_the_blocker_that_is_gone(database, claude, shared, redis_server):
    inventory = inventory_of(database.url)
    async with watching(inventory, shared) as watch:
        await watch.sample(8)
        chain = await stage_lock_chain(database)
        await watch.sample(3)
        await end(chain)
        await watch.sample(3)
    claude.script("정산 배치가 락을 잡고 있었습니다.", "그때입니다.")

    async with open_app(Settings(redis_url=redis_server.url, **claude.settings), inventory) as app:
        answer = await ask(app.assistant, "order-prd 2026-12-20 새벽 3시에 왜 느렸어?", thread="t")
        again = await ask(app.assistant, "그게 어떤 클라이언트였어?", thread="t")

    found = answer.of(Finding)[0]
    assert answer.types[:2] == ["route", "finding"]
    assert (found.kind, found.culprit, found.command) == ("lock_chain", str(chain.blocker.id), None)
    assert "12-20 03:01:20–03:01:40 KST" in found.summary and "settlement-batch" in found.summary
    assert answer.of(Chart) and not answer.of(Offer) and answer[-1].model_calls == 1
    assert any("no sample" in each.why or "샘플이 없습니다" in each.why for each in answer.of(Gap))
    message = claude.requests[0]["messages"][0]["content"]
    assert "history(server=order-prd" in message and "diagnose(" not in message
    assert "# What was recorded" in claude.requests[0]["system"][1]["text"]
    assert again[0].window == answer[0].window and again.of(Finding)[0] == found
    assert CUSTOMER_VALUE not in answer.json + claude.everything_sent


async def test_with_no_redis_a_service_answers_from_its_own_record(database):
    chain = await stage_lock_chain(database)
    inventory = inventory_of(database.url, history={"interval": 0.5})
    async with open_app(Settings(), inventory, records=True) as app:

        async def once_recorded():
            await asyncio.sleep(0.11)  # For InnoDB, as in `end`
            answer = await ask(app.assistant, "what happened on order-prd in the last 10 minutes?")
            return answer if any("Timeline" in each.title for each in answer.of(Table)) else None

        during = await eventually(once_recorded)
        await end(chain)

        async def once_over():
            answer = await once_recorded()
            return None if answer.of(Offer) else answer

        after = await eventually(once_over)
        now = await ask(app.assistant, "why is order-prd slow now?")

    [live] = [each for each in during.of(Finding) if each.kind == "lock_chain"]
    [past] = [each for each in after.of(Finding) if each.culprit == live.culprit]
    assert live.culprit == past.culprit == str(chain.blocker.id) and live.command and not past.command
    assert "lock_chain" not in [each.kind for each in now.of(Finding)]


@pytest.mark.engines("postgresql")
async def test_a_question_about_now_gets_the_comparison_after_the_live_findings(
    database, shared, redis_server
):
    await stage_lock_chain(database)
    now = int((time.time() - THREE_AM) // 60)
    await write_minutes(
        shared, now - 40, now, lambda minute: {"SELECT ?": (600, 300 if minute >= now - 3 else 60)}
    )
    async with open_app(Settings(redis_url=redis_server.url), inventory_of(database.url)) as app:
        answer = await ask(app.assistant, "why is order-prd slow now?")
    assert answer.types[1] == "finding" and answer.of(Finding)[0].kind == "lock_chain"
    assert ["slower", "10 → 10", "100ms → 500ms", "SELECT ?"] in [each.rows[0] for each in answer.of(Table)]
    assert len(answer.of(Checked)) == 1


async def test_with_nothing_recorded_the_past_is_one_gap():
    async with open_app(Settings(), inventory_of()) as app:
        answer = await ask(app.assistant, "why was order-prd slow yesterday at 3am?")
    [gap] = [each for each in answer.of(Gap) if each.server]
    assert "REDIS_URL" in gap.fix and not answer.of(Finding) and not answer.of(Checked)[0].answered


async def test_the_listing_is_short():
    async with open_server("perf", Settings(), inventory_of()) as server, Client(server) as client:
        [tool] = [each for each in (await client.list_tools()).tools if each.name == "history"]
    listing = tool.model_dump(mode="json", by_alias=True, exclude_none=True)
    assert len(json.dumps(listing, separators=(",", ":"))) <= 500
