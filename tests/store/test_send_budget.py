import asyncio

import pytest

from dosa_bot.demo.daemon import free_port
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.failover import Failover, open_failover
from dosa_bot.store.send_budget import Limit, Priority, SendBudget
from tests.testbed.databases import eventually

HOURLY = Limit("update", interval_seconds=3600, burst=10)


@pytest.fixture
def budget(redis):
    return SendBudget(Failover(None, redis))


async def granted(budget, priority, limit=HOURLY):
    return (await asyncio.gather(*(budget.take(limit, priority) for _ in range(15)))).count(0)


async def test_progress_runs_out_first_and_findings_last_across_replicas(redis):
    order = (Priority.PROGRESS, Priority.ANSWER, Priority.FINDING)
    assert [await granted(SendBudget(Failover(None, redis)), each) for each in order] == [4, 4, 2]


async def test_findings_are_the_first_to_go_when_the_budget_refills(budget):
    await granted(budget, Priority.FINDING)
    waits = [
        await budget.take(HOURLY, each) for each in (Priority.FINDING, Priority.ANSWER, Priority.PROGRESS)
    ]
    assert [round(wait / 3600) for wait in waits] == [1, 3, 7]


async def test_a_pause_stops_even_findings_and_only_on_its_own_limit(budget):
    await budget.pause(HOURLY, 600)
    assert await budget.take(HOURLY, Priority.FINDING) == pytest.approx(600, abs=60)
    assert await budget.take(Limit("post", 3600, 3), Priority.FINDING) == 0


async def test_a_refilled_budget_leaves_no_key(budget, redis):
    assert await budget.take(Limit("post", 0.01, 1), Priority.PROGRESS) == 0

    async def is_gone():
        return not await redis.keys()

    await eventually(is_gone)


async def test_the_limit_holds_in_process_while_redis_is_away():
    settings = Settings(redis_url=f"redis://127.0.0.1:{free_port()}")
    async with connect_redis(settings) as redis, open_failover(settings, redis) as failover:
        assert await granted(SendBudget(failover), Priority.FINDING) == 10
