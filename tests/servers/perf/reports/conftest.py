import pytest

from tests.servers.perf.client import open_perf
from tests.servers.perf.shop import create_shop, granted_account


@pytest.fixture(scope="module")
async def shop(instance):
    async with instance.new_database() as database:
        await create_shop(database)
        yield database


@pytest.fixture(scope="module")
async def monitor(shop):
    """The perf server, on an account with the monitoring tier alone."""
    _, url = await granted_account(shop)
    async with open_perf(url) as perf:
        yield perf


@pytest.fixture(scope="module")
async def admin(shop):
    async with open_perf(shop.url) as perf:
        yield perf
