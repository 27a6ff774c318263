import pytest

from tests.servers.perf.tuning.shop import create_shop, open_tools


@pytest.fixture(scope="module")
async def shop(instance):
    """Shared by a module's tests, which leave its two tables as they found them."""
    async with instance.new_database() as database:
        await create_shop(database)
        yield database


@pytest.fixture(scope="module")
async def tools(shop):
    async with open_tools(shop.url) as tools:
        yield tools


@pytest.fixture(scope="module")
async def with_rows(shop):
    async with open_tools(shop.url, read_rows=True) as tools:
        yield tools
