from contextlib import AsyncExitStack

import pytest

from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from dosa_bot.store.workers import Staffing
from tests.slack.running import running_bot
from tests.standins.slack import Slack


@pytest.fixture
async def slack():
    async with Slack(second=0.02) as slack:
        yield slack
        # At fifty times the speed, a busy machine can bunch calls up; Dosa then waits as it is told.
        assert [each for each in slack.refusals if not each.endswith("ratelimited")] == []


@pytest.fixture
async def start(slack, redis_server):
    """Starts a replica on the shared Redis. Awaiting what it returns stops that replica."""
    async with connect_redis(Settings(redis_url=redis_server.url)) as redis:
        await redis.flushall()

    async with AsyncExitStack() as replicas:

        async def start(answerer, transport="socket", redis_url=redis_server.url, **staffing):
            settings = Settings(redis_url=redis_url, **slack.settings(transport))
            staffing = Staffing(**{"at_once": 8, "lease_seconds": 4, "drain_seconds": 2} | staffing)
            replica = await replicas.enter_async_context(AsyncExitStack())
            redis = await replica.enter_async_context(connect_redis(settings))
            await replica.enter_async_context(
                running_bot(slack, settings, answerer, redis, staffing=staffing)
            )
            return replica.aclose

        yield start
