"""Real servers as fixtures. One that cannot be had fails the run."""

import os
from contextlib import AsyncExitStack

import hypothesis
import pytest

from dosa_bot.demo.programs import obtain
from dosa_bot.settings import Settings
from dosa_bot.store.connection import connect_redis
from tests.testbed.daemons import RedisServer
from tests.testbed.matrix import CHOSEN, REDIS, engine_of, start_instance

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")

# No test may reach a real service with the developer's own keys, or look for instance credentials.
for name in list(os.environ):
    if (
        name.startswith(("ANTHROPIC_", "SLACK_", "DD_", "AWS_", "OTEL_", "REDIS_", "DOSA_", "PG"))
        and name != "DOSA_TEST_SERVERS"
    ):
        del os.environ[name]
os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)


def pytest_generate_tests(metafunc):
    if "server_name" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("engines")
        names = [name for name in CHOSEN if not marker or engine_of(name) in marker.args]
        metafunc.parametrize("server_name", names, scope="module")


@pytest.fixture(scope="session", autouse=True)
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
async def running_instances():
    """Starts each server on first use, and keeps it for the whole run."""
    instances = {}
    async with AsyncExitStack() as stack:

        async def get(name):
            if name not in instances:
                instances[name] = await stack.enter_async_context(start_instance(name))
            return instances[name]

        yield get


@pytest.fixture(scope="module")
async def instance(running_instances, server_name):
    """Each chosen server in turn. A test that restarts or fills one starts its own with `start_instance`."""
    return await running_instances(server_name)


@pytest.fixture
async def database(instance):
    async with instance.new_database() as database:
        yield database


@pytest.fixture(scope="session")
async def redis_server():
    async with RedisServer(await obtain(REDIS)) as server:
        yield server


@pytest.fixture(params=["redis", "fakeredis"])
async def redis(request, redis_server):
    client = connect_redis(Settings(redis_url=redis_server.url if request.param == "redis" else None))
    await client.flushall()
    yield client
    await client.aclose()
