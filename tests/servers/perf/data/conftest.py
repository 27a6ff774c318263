import pytest

from tests.servers.perf.data.shop import create_shop, open_data_tools


@pytest.fixture(scope="module")
async def shop(instance):
    """Shared by a module's tests, which leave it as they found it."""
    async with instance.new_database() as database:
        await create_shop(database)
        yield database


@pytest.fixture(scope="module")
async def tools(shop):
    async with open_data_tools(shop.url) as tools:
        yield tools
