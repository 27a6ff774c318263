from contextlib import AsyncExitStack

import pytest

from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from tests.alerts.on_call import on_call
from tests.assistant.conftest import claude  # noqa: F401
from tests.slack.conftest import slack  # noqa: F401


@pytest.fixture
async def start(slack, redis_server, tmp_path, monkeypatch):  # noqa: F811
    """Starts a replica on the shared Redis, with the notes in `tmp_path`."""
    monkeypatch.setattr("dosa_bot.alerts.watch._REST_SECONDS", 10)
    async with connect_redis(Settings(redis_url=redis_server.url)) as redis:
        await redis.flushall()
    async with AsyncExitStack() as replicas:

        async def start(servers=None, rules=(), is_real=False, **settings):
            settings = {"redis_url": redis_server.url} | settings
            return await replicas.enter_async_context(
                on_call(slack, tmp_path, servers, dict(rules), is_real, settings)
            )

        yield start
